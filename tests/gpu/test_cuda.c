/* The CUDA plugin, just as it ships, on the stand-in driver. */
#include <dlfcn.h>
#include <stdlib.h>

#include "trials.h"

#ifndef STANDIN_CUFFT
#define STANDIN_CUFFT ""
#endif
#define ON_STANDIN "LD_LIBRARY_PATH=" SKW_BUILD_DIR "/standin "

/* Once both libraries are in the process, the plugin finds them by name. */
static void load_standin(void) {
  require_backend("cuda");
  cr_assert_not_null(dlopen(STANDIN_CUFFT, RTLD_NOW), "%s", dlerror());
}

TestSuite(cuda, .init = load_standin, .fini = close_processor);

Test(cuda, conforms) {
  assert_conforms(open_processor("cuda", NULL), "");
}

/* A missing barrier or a missing wait may show in only one order. */
Test(cuda, conforms_with_threads_and_streams_in_the_other_order) {
  setenv("SKW_STANDIN_REVERSED", "1", 1);
  assert_conforms(open_processor("cuda", NULL), "");
}

Test(cuda, towers_split_among_small_batches_are_accurate) {
  const skw_processor *processor = open_processor("cuda", "32MB");
  force_layers(processor, COLLAPSED_LAYERS, 128);
  assert_shape_accurate(processor, (skw_problem_shape){200, 160, 0.1, 3000, 2000, 1}, 1e-4);
  ASSERT_CONTAINS(test_log(), "collapsed layers");
}

Test(cuda, plain_layers_are_accurate) {
  const skw_processor *processor = open_processor("cuda", "32MB");
  force_layers(processor, PLAIN_LAYERS, 128);
  assert_shape_accurate(processor, (skw_problem_shape){96, 64, 0.1, 600, 1000, 2}, 1e-4);
  ASSERT_CONTAINS(test_log(), "plain layers");
}

/* Floats alone would be wrong in the second digit here. */
Test(cuda, screens_of_many_thousand_turns_hold_the_tightest_tolerance) {
  const skw_processor *processor = open_processor("cuda", NULL);
  skw_problem problem;
  ASSERT_OK(skw_problem_create((skw_problem_shape){64, 64, 0.4, 20, 400, 3}, &problem));
  problem.geometry.centre_l = 0.3;
  problem.wavenumbers[1] = problem.wavenumbers[2] = problem.wavenumbers[3] = 1;
  for (size_t row = 0; row < problem.rows; row++) { /* far along the line of sight */
    problem.uvw[3 * row] += 1e6 * 0.3;
    problem.uvw[3 * row + 2] += 1e6 * sqrt(1 - 0.3 * 0.3);
  }
  assert_accurate(processor, &problem, 1e-6);
  skw_problem_destroy(&problem);
}

Test(cuda, phases_beyond_float_pairs_are_refused) {
  const skw_processor *processor = open_processor("cuda", NULL);
  const skw_block block = {1, 1, (double[]){1e7, 0, 0}, (double[]){1e3}, NULL, NULL};
  skw_component_request request = {sizeof request, 0,   1e-6, &block, 1, &(skw_component){.l = 0.5},
                                   (float[]){1},   NULL};
  ASSERT_OK(skw_buffer_create(processor, sizeof(skw_complex), &request.values));
  ASSERT_FAILS(processor->backend.predict->from_components(processor->device, &request),
               SKW_ERROR_UNSUPPORTED, "use the cpu backend");
  skw_buffer_release(processor, request.values);
}

/* The second upload may overtake queued work only if that work does not read its buffer. */
Test(cuda, long_transfers_keep_their_order_with_queued_work) {
  enum { COUNT = 2500003, BYTES = COUNT * sizeof(uint32_t) };
  setenv("SKW_STANDIN_REVERSED", "1", 1);
  const skw_processor *processor = open_processor("cuda", NULL);
  uint32_t *sent = test_allocate(BYTES, 1), *found = test_allocate(BYTES, 1);
  for (uint32_t i = 0; i < COUNT; i++)
    sent[i] = i;
  skw_buffer *first = NULL, *second = NULL;
  ASSERT_OK(skw_buffer_create(processor, BYTES, &first));
  ASSERT_OK(skw_buffer_create(processor, BYTES, &second));
  ASSERT_OK(skw_buffer_zero(processor, second, BYTES));
  ASSERT_OK(skw_buffer_upload(processor, first, sent, BYTES));
  ASSERT_OK(skw_buffer_copy(processor, second, first, BYTES));
  ASSERT_OK(skw_buffer_upload(processor, first, found, BYTES));
  ASSERT_OK(skw_buffer_download(processor, found, second, BYTES));
  cr_assert_arr_eq(found, sent, BYTES);
  ASSERT_FAILS(skw_buffer_upload(processor, first, sent, BYTES + 1), SKW_ERROR_ARGUMENT, "hold");
  skw_buffer_release(processor, first);
  skw_buffer_release(processor, second);
}

Test(cuda, the_limit_holds_and_the_pool_gives_way) {
  const skw_processor *processor = open_processor("cuda", "16MB");
  skw_buffer *first = NULL, *again = NULL, *larger = NULL;
  ASSERT_OK(skw_buffer_create(processor, 9000000, &first));
  ASSERT_FAILS(skw_buffer_create(processor, 9000000, &again), SKW_ERROR_MEMORY, "no room");
  skw_buffer_release(processor, first);
  ASSERT_OK(skw_buffer_create(processor, 8900000, &again));
  cr_assert_eq(again, first);
  skw_buffer_release(processor, again);
  ASSERT_OK(skw_buffer_create(processor, 15000000, &larger));
  skw_buffer_release(processor, larger);
}

Test(cuda, a_convolution_too_large_for_the_device_uses_host_memory) {
  enum { SIDE = 256, PIXELS = SIDE * SIDE };
  const skw_processor *processor = open_processor("cuda", "1MB");
  float *image = test_allocate(PIXELS, sizeof *image), *sum = test_allocate(PIXELS, sizeof *sum);
  for (size_t i = 0; i < PIXELS; i++)
    image[i] = (float)(i % 7);
  skw_mirror kernel, in, out;
  ASSERT_OK(skw_mirror_input(processor, (float[]){0, 2, 0}, 3 * sizeof(float), &kernel));
  ASSERT_OK(skw_mirror_input(processor, image, PIXELS * sizeof *image, &in));
  ASSERT_OK(skw_mirror_input(processor, sum, PIXELS * sizeof *sum, &out));
  const skw_fft_group *fft = processor->backend.fft;
  const skw_convolution_request request = {sizeof request, 0, SIDE, SIDE, 3, 1, kernel.buffer};
  skw_convolution *convolution = NULL;
  ASSERT_OK(fft->create_convolution(processor->device, &request, &convolution));
  ASSERT_OK(fft->convolve(convolution, out.buffer, in.buffer, 0.5F));
  ASSERT_OK(skw_mirror_fetch(&out));
  cr_assert_lt(skw_relative_error(sum, image, PIXELS), 1e-6);
  ASSERT_CONTAINS(test_log(), "stays in host memory");
  fft->destroy_convolution(convolution);
  skw_mirror_close(&kernel);
  skw_mirror_close(&in);
  skw_mirror_close(&out);
}

/* Making a gridder reserves all that its passes need. The uv plane here is full. */
Test(cuda, an_image_of_8192_pixels_fits_in_8_gigabytes) {
  const skw_processor *processor = open_processor("cuda", "7.2GB");
  skw_buffer *others[6] = {0};
  skw_problem problem;
  skw_trial trial;
  ASSERT_OK(skw_problem_create((skw_problem_shape){8192, 8192, 0.05, 3000, 50000, 4}, &problem));
  for (size_t i = 0; i < 6; i++)
    ASSERT_OK(skw_buffer_create(processor, problem.pixels * sizeof(float), &others[i]));
  ASSERT_OK(skw_trial_open(processor, &problem, 1e-4, NULL, &trial));
  cr_assert_null(strstr(test_log(), "host memory"));
  skw_trial_close(processor, &trial);
  for (size_t i = 0; i < 6; i++)
    skw_buffer_release(processor, others[i]);
  skw_problem_destroy(&problem);
}

static double bytes_moved(const char *log) {
  return figure_before(log, " bytes uploaded") + figure_before(log, " downloaded");
}

static double bytes_moved_by_cycles(int cycles) {
  const skw_processor *processor = open_processor("cuda", NULL);
  skw_problem problem;
  skw_trial trial;
  ASSERT_OK(skw_problem_create((skw_problem_shape){64, 64, 0.1, 300, 1000, 5}, &problem));
  ASSERT_OK(skw_trial_open(processor, &problem, 1e-4, NULL, &trial));
  for (int cycle = 0; cycle < cycles; cycle++)
    ASSERT_OK(processor->backend.gridder->residual(trial.gridder, &trial.pass));
  skw_trial_close(processor, &trial);
  skw_problem_destroy(&problem);
  const size_t earlier = strlen(test_log());
  close_processor();
  return bytes_moved(test_log() + earlier);
}

Test(cuda, residual_passes_move_no_bytes) {
  const double once = bytes_moved_by_cycles(1);
  cr_assert_gt(once, 1000 * 28, "the samples, values and weights must go up once");
  cr_assert_eq(bytes_moved_by_cycles(3), once);
}

static const char *cleaning_log(int cycles) {
  const test_result run =
      test_shell_ok(ON_STANDIN "skyweft -size 512 512 -scale 5asec -niter 1000 -mgain 0.3 -verbose "
                               "-nmiter %d -backend cuda sky.uvfits",
                    cycles);
  const char *log = test_format("%s%s", run.out, run.err);
  cr_assert_eq(figure_before(log, " major cycles; stop"), cycles);
  return log;
}

Test(cuda, a_major_cycle_of_a_job_moves_far_less_than_an_image) {
  test_shell_ok("skyweft simulate -size 512 -scale 5asec -times 16 -channels 16 sky.uvfits");
  const double each = (bytes_moved(cleaning_log(4)) - bytes_moved(cleaning_log(2))) / 2;
  cr_assert(each > 0 && each < 512 * 512 * sizeof(float) / 4.0, "%g bytes", each);
}

Test(cuda, jobs_match_the_cpu) {
  static const char *const jobs[] = {"", "-mgain 1",
                                     "-multiscale -niter 60 -channels-out 2 -join-channels"};
  simulate_sky();
  for (size_t j = 0; j < sizeof jobs / sizeof *jobs; j++) {
    test_shell_ok(ON_STANDIN "skyweft " JOB " %s -backend cuda -name gpu sky.uvfits", jobs[j]);
    const double difference = difference_from_cpu("gpu", jobs[j], j == 2 ? "MFS-image" : "image");
    cr_assert_lt(difference, 0.01, "%s: %g", jobs[j], difference);
  }
}

/* A wait for each subminor loop, or for each digit of a median, would take several times as many.
 */
Test(cuda, a_multiscale_job_seldom_waits_for_the_device) {
  test_shell_ok("skyweft simulate -size 96 -scale 10asec -times 6 -channels 2 -points 3 "
                "-gaussians 2 sky.uvfits");
  const test_result run = test_shell_ok(
      ON_STANDIN
      "skyweft -size 96 96 -scale 10asec -niter 400 -mgain 0.8 -nmiter 2 -multiscale "
      "-multiscale-scales 0,6,14 -multiscale-gain 0.05 -verbose -backend cuda sky.uvfits");
  const char *log = test_format("%s%s", run.out, run.err);
  cr_assert_eq(figure_before(log, " major cycles; stop"), 2);
  cr_assert_leq(figure_before(log, " round trips"), 48, "%s", log);
  cr_assert_leq(figure_before(log, " launches"), 400, "%s", log);
}

Test(cuda, an_image_larger_than_the_device_still_runs) {
  simulate_sky();
  test_shell_ok(ON_STANDIN "SKW_STANDIN_MEBIBYTES=3 skyweft -size 1024 1024 -scale 10asec -backend "
                           "cuda -name big sky.uvfits");
  test_shell_ok("skyweft -size 1024 1024 -scale 10asec -backend cpu -name cpu sky.uvfits");
  cr_assert_lt(image_difference("big-dirty.fits", "cpu-dirty.fits"), 2e-4);
}

Test(cuda, a_job_goes_on_whichever_allocation_the_driver_refuses) {
  simulate_sky();
  for (int refused = 6; refused < 40; refused += 8) {
    test_shell_ok(ON_STANDIN "SKW_STANDIN_FAIL_cuMemAlloc=%d skyweft " JOB
                             " -niter 5 -backend cuda -name gpu sky.uvfits",
                  refused);
    cr_assert_lt(difference_from_cpu("gpu", "-niter 5", "dirty"), 2e-4);
  }
}

Test(cuda, the_budget_is_of_the_memory_that_is_free) {
  simulate_sky();
  const test_result run = test_shell_ok(ON_STANDIN "SKW_STANDIN_TAKEN=7168 skyweft " JOB
                                                   " -dry-run -backend cuda sky.uvfits");
  ASSERT_CONTAINS(test_format("%s%s", run.out, run.err), "up to 0.9 GB");
}

Test(cuda, a_card_that_fills_up_during_a_job_only_slows_it) {
  simulate_sky();
  const test_result run = test_shell_ok(ON_STANDIN "SKW_STANDIN_TAKEN_LATER=8190 skyweft " JOB
                                                   " -backend cuda -name gpu sky.uvfits");
  ASSERT_CONTAINS(test_format("%s%s", run.out, run.err), "stays in host memory");
  cr_assert_lt(difference_from_cpu("gpu", "", "image"), 0.01);
}

Test(cuda, a_device_that_computes_nothing_fails_the_job) {
  static const char *const cases[][2] = {{"0", "a trial image"}, {"24", "the PSF's centre"}};
  simulate_sky();
  for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
    const test_result run = test_shell(ON_STANDIN "SKW_STANDIN_LAUNCHES_KEPT=%s skyweft " JOB
                                                  " -backend cuda -name gpu sky.uvfits",
                                       cases[c][0]);
    cr_assert_eq(run.status, 1);
    ASSERT_CONTAINS(run.err, cases[c][1]);
    cr_assert_not(test_exists(test_path("gpu-dirty.fits")));
  }
}

Test(cuda, channels_are_dealt_whole_to_the_cards) {
  const char *job = "-channels-out 4 -niter 20";
  simulate_sky();
  const test_result run = test_shell_ok(ON_STANDIN "SKW_STANDIN_DEVICES=2 skyweft " JOB
                                                   " %s -j 4 -backend cuda -name gpu sky.uvfits",
                                        job);
  const char *log = test_format("%s%s", run.out, run.err);
  ASSERT_CONTAINS(log, "4 runners for 4 groups");
  cr_assert_null(strstr(log, "cuda:1 takes"));
  cr_assert_lt(difference_from_cpu("gpu", job, "MFS-image"), 0.01);
}

Test(cuda, a_device_that_is_lost_ends_the_job_with_the_cause) {
  static const char *const faults[] = {"cuModuleLoadData=1", "cuEventCreate=2",
                                       "cuMemcpyAsync=3",    "cufftMakePlanMany64=1",
                                       "cufftExecC2C=2",     "cuLaunchKernel=40"};
  simulate_sky();
  for (size_t f = 0; f < sizeof faults / sizeof *faults; f++) {
    const test_result run = test_shell(ON_STANDIN "SKW_STANDIN_FAIL_%s skyweft " JOB
                                                  " -backend cuda -name gpu sky.uvfits",
                                       faults[f]);
    cr_assert(run.status > 0 && run.status < 128, "%s: status %d\n%s", faults[f], run.status,
              run.err);
    ASSERT_CONTAINS(run.err, " could not ");
    cr_assert_not(test_exists(test_path("gpu-image.fits")));
  }
}

Test(cuda, devices_gives_the_cause_and_the_remedy) {
  static const char *const cases[][3] = {
      {"SKW_STANDIN_DEVICES=2", "0000:3b:00.0", "0000:3c:00.0"},
      {"SKW_STANDIN_VERSION=10020", "too old: it has CUDA 10.2", "update the driver"},
      {"SKW_STANDIN_DEVICES=0", "sees no GPU", "CUDA_VISIBLE_DEVICES"},
      {"SKW_STANDIN_ARCHITECTURE=35", "no kernel image for this card", "SKW_CUDA_ARCHITECTURES=35"},
      {"LD_LIBRARY_PATH=.", "no NVIDIA driver", "install it"},
  };
  test_write_file("libcuda.so.1", ""); /* hides a real driver too */
  for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
    const char *listing =
        test_shell_ok(ON_STANDIN "OCL_ICD_VENDORS=. %s skyweft devices -json", cases[c][0]).out;
    ASSERT_CONTAINS(listing, cases[c][1]);
    ASSERT_CONTAINS(listing, cases[c][2]);
  }
}

Test(cuda, the_gpu_check_reports_success_and_failure) {
  const char *command = ON_STANDIN "OCL_ICD_VENDORS=. %s " SKW_SOURCE_DIR
                                   "/bench/gpu-check --quick --skyweft skyweft --out check";
  test_write_file("compute-sanitizer", "#!/bin/sh\n"); /* a real one would refuse the stand-in */
  test_shell_ok("chmod +x compute-sanitizer");
  test_shell_ok(command, "PATH=$PWD:$PATH");
  ASSERT_CONTAINS(test_read_file(test_path("check/report.md"), NULL),
                  "| cuda: start-up against the CPU's | passed |");
  cr_assert_eq(test_shell(command, "SKW_STANDIN_DEVICES=0").status, 1);
  ASSERT_CONTAINS(test_read_file(test_path("check/report.md"), NULL), "sees no GPU");
}

/* An array that is indexed at run time shows as a stack frame. */
Test(cuda, no_kernel_spills_registers_on_any_architecture) {
  const char *report = test_read_file(SKW_BUILD_DIR "/backends/cuda/kernels.txt", NULL);
  cr_assert_not_null(report);
  ASSERT_CONTAINS(report, "Function properties for spread_patches");
  const char *clean = " 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";
  for (const char *entry = report; (entry = strstr(entry + 1, "Function properties"));) {
    const char *figures = strchr(entry, '\n') + 1;
    cr_assert_eq(strncmp(figures + strspn(figures, " ") - 1, clean, strlen(clean)), 0, "%.120s",
                 entry);
  }
}
