/* The OpenCL plugin on PoCL. Each new FFT size compiles for seconds, so there are few. */
#include <stdlib.h>

#include "trials.h"

static void choose_pocl(void) {
  require_backend("opencl");
  setenv("OCL_ICD_VENDORS", "pocl.icd", 1);
}

TestSuite(opencl, .init = choose_pocl, .fini = close_processor);

Test(opencl, conforms) {
  static const char *const cases[] = {"device/",          "predict/",    "clean/",
                                      "fft/small kernel", "fft/unknown", "gridder/no samples",
                                      "idg/a few",        "factor/"};
  const skw_processor *processor = open_processor("opencl", NULL);
  for (size_t c = 0; c < sizeof cases / sizeof *cases; c++)
    assert_conforms(processor, cases[c]);
}

Test(opencl, both_kinds_of_layer_hold_the_tightest_tolerance) {
  const skw_processor *processor = open_processor("opencl", "64MB");
  const skw_problem_shape shape = {128, 128, 0.1, 600, 3000, 1};
  force_layers(processor, COLLAPSED_LAYERS, 128);
  assert_shape_accurate(processor, shape, 1e-6);
  force_layers(processor, PLAIN_LAYERS, 128);
  assert_shape_accurate(processor, shape, 1e-6);
  ASSERT_CONTAINS(test_log(), "collapsed layers");
  ASSERT_CONTAINS(test_log(), "plain layers");
}

Test(opencl, the_kernels_of_a_gpu_can_be_forced) {
  setenv("SKYWEFT_OPENCL_SHAPES", "gpu", 1);
  const skw_processor *processor = open_processor("opencl", "64MB");
  ASSERT_CONTAINS(test_log(), "for a GPU");
  force_layers(processor, COLLAPSED_LAYERS, 128);
  assert_shape_accurate(processor, (skw_problem_shape){128, 128, 0.1, 600, 3000, 1}, 1e-6);
  assert_conforms(processor, "clean/minor cycle");
  assert_conforms(processor, "clean/round of");
}

Test(opencl, a_job_matches_the_cpu) {
  simulate_sky();
  test_shell_ok("skyweft " JOB " -backend opencl -name gpu sky.uvfits");
  cr_assert_lt(difference_from_cpu("gpu", "", "dirty"), 2e-4);
  cr_assert_lt(image_difference("gpu-image.fits", "cpu-image.fits"), 0.01);
}

Test(opencl, two_devices_and_the_cpu_give_the_same_image) {
  simulate_sky();
  const test_result run =
      test_shell_ok("POCL_DEVICES='pthread pthread' skyweft " JOB
                    " -devices opencl:0,opencl:1,cpu -name all sky.uvfits 2>&1");
  ASSERT_CONTAINS(run.out, "opencl:1");
  cr_assert_lt(difference_from_cpu("all", "", "dirty"), 2e-4);
}

Test(opencl, with_no_driver_it_names_the_remedy) {
  const test_result run =
      test_shell("mkdir none && OCL_ICD_VENDORS=$PWD/none skyweft check -backend opencl");
  cr_assert_neq(run.status, 0);
  ASSERT_CONTAINS(run.err, "no OpenCL driver (ICD)");
  ASSERT_CONTAINS(run.err, "pocl-opencl-icd");
}

Test(opencl, a_registered_driver_that_does_not_load_is_named_with_the_cause) {
  test_shell_ok("mkdir vendors && echo libgone.so.1 >vendors/gone.icd");
  static const char *const registries[] = {"vendors", "vendors/gone.icd", "libgone.so.1"};
  for (size_t r = 0; r < sizeof registries / sizeof *registries; r++)
    test_assert_refused(
        test_shell("OCL_ICD_VENDORS=%s skyweft check -backend opencl", registries[r]),
        "libgone.so.1: cannot open shared object file");
  const test_result beside = test_shell_ok(
      "cp /etc/OpenCL/vendors/pocl.icd vendors && OCL_ICD_VENDORS=vendors skyweft devices 2>&1");
  ASSERT_CONTAINS(beside.out, "did not load: vendors/gone.icd: libgone.so.1");
  ASSERT_CONTAINS(beside.out, "opencl:0");
}

Test(opencl, a_switch_that_cannot_be_obeyed_is_refused) {
  test_assert_refused(test_shell("SKYWEFT_OPENCL_FFT=fftw skyweft check -backend opencl"),
                      "SKYWEFT_OPENCL_FFT=fftw: expected vkfft or clfft");
}
