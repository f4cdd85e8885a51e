/* Every kernel under Oclgrind, which finds races and accesses out of bounds. It interprets them, so
 * the problems are tiny. */
#include <stdlib.h>

#include "../../backends/accel/accel.h"
#include "trials.h"

static void choose_oclgrind(void) {
  require_backend("opencl");
  setenv("OCL_ICD_VENDORS", "/usr/lib/oclgrind/liboclgrind-rt-icd.so", 1);
  setenv("OCLGRIND_DATA_RACES", "1", 1);
  setenv("OCLGRIND_MAX_ERRORS", "1000000000", 1);
  setenv("OCLGRIND_LOG", test_path("oclgrind.log"), 1);
  /* Version 21.10 does not know an intrinsic that LLVM leaves when it inlines. */
  setenv("OCLGRIND_BUILD_OPTIONS", "-fno-inline", 1);
  setenv("XDG_CACHE_HOME", test_path("cache"), 1);
}

#ifdef __SANITIZE_ADDRESS__
#define ONLY_SLOWER true /* the sanitizers do not see into Oclgrind */
#else
#define ONLY_SLOWER false
#endif

TestSuite(oclgrind, .init = choose_oclgrind, .fini = close_processor, .disabled = ONLY_SLOWER);

/* Its findings change no status. Those in VkFFT's kernels are let pass: they work in place with
 * only local fences, which is sound because what they load goes through local memory first. */
static const char *findings(void) {
  return test_shell_ok("awk '/^[^ \\t]/ { finding = $0; getline; "
                       "if (finding !~ /^Read-write data race at global/ || $2 != \"VkFFT_main\") "
                       "print finding, $0 }' oclgrind.log")
      .out;
}

static void assert_nothing_found(const skw_processor *processor) {
  ASSERT_CONTAINS(processor->info.name, "Oclgrind");
  const char *ours = findings();
  cr_assert_str_empty(ours, "%.2000s", ours);
}

static void grid_and_degrid(const skw_processor *processor, layering kind, double depth) {
  skw_problem problem;
  force_layers(processor, kind, 64);
  ASSERT_OK(skw_problem_create((skw_problem_shape){20, 18, 0.1, depth, 80, 1}, &problem));
  for (size_t row = 0; row < problem.rows; row++) { /* one tile, and one crowded patch */
    double *uvw = problem.uvw + 3 * row;
    uvw[0] = 30 + 0.6 * fabs(uvw[0]);
    uvw[1] = 30 + 0.6 * fabs(uvw[1]);
    uvw[2] = fabs(uvw[2]) + 1;
  }
  assert_accurate(processor, &problem, 1e-2);
  skw_problem_destroy(&problem);
}

Test(oclgrind, the_gridder_has_no_races) {
  const skw_processor *processor = open_processor("opencl", NULL);
  grid_and_degrid(processor, COLLAPSED_LAYERS, 20);
  ASSERT_CONTAINS(test_log(), "collapsed layers");
  assert_nothing_found(processor);
}

Test(oclgrind, the_other_groups_have_no_races) {
  static const char *const cases[] = {"predict/Gaussians",
                                      "idg/a few",
                                      "fft/small kernel",
                                      "filter squares",
                                      "search of joined",
                                      "gather",
                                      "stamp",
                                      "ties",
                                      "stop at a negative",
                                      "subtract with",
                                      "round that meets a"};
  const skw_processor *processor = open_processor("opencl", NULL);
  for (size_t c = 0; c < sizeof cases / sizeof *cases; c++)
    assert_conforms(processor, cases[c]);
  assert_nothing_found(processor);
}

Test(oclgrind, the_kernels_for_a_cpu_have_no_races) {
  setenv("SKYWEFT_OPENCL_SHAPES", "cpu", 1);
  const skw_processor *processor = open_processor("opencl", NULL);
  cr_assert(processor->device->traits.is_cpu);
  grid_and_degrid(processor, PLAIN_LAYERS, 20);
  assert_conforms(processor, "stop at a negative");
  assert_nothing_found(processor);
}

/* Proves that the set-up above would report a fault. */
Test(oclgrind, a_write_out_of_bounds_is_found) {
  const skw_processor *processor = open_processor("opencl", NULL);
  skw_buffer *buffer = NULL;
  ASSERT_OK(skw_buffer_create(processor, 1024, &buffer));
  buffer->bytes += 16;
  ASSERT_OK(skw_buffer_zero(processor, buffer, buffer->bytes));
  ASSERT_OK(processor->backend.device->wait(processor->device));
  skw_buffer_release(processor, buffer);
  ASSERT_CONTAINS(findings(), "zero_words");
}

static void assert_opens_with_kernels(const char *source) {
  const size_t earlier = strlen(test_log());
  assert_conforms(open_processor("opencl", NULL), "device/copy");
  ASSERT_CONTAINS(test_log() + earlier, source);
}

/* This needs no particular driver, and Oclgrind compiles fastest. */
Test(oclgrind, the_program_is_cached_and_a_bad_cache_is_harmless) {
  assert_opens_with_kernels("were compiled");
  assert_opens_with_kernels("were in the cache");
  test_shell_ok("printf damage | dd of=$(echo cache/skyweft/*.bin) bs=1 seek=999 conv=notrunc");
  assert_opens_with_kernels("were compiled");
  assert_opens_with_kernels("were in the cache");
  test_shell_ok("rm -r cache && touch cache");
  assert_opens_with_kernels("were compiled");
}
