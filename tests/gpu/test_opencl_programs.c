/* How the OpenCL plugin builds its programs and FFT plans. Oclgrind compiles fastest, and its
 * extra options can spoil a build. */
#include <stdlib.h>

#include "trials.h"

TestSuite(programs, .init = choose_oclgrind, .fini = close_processor);

static void assert_opens_with_kernels(const char *source) {
  const size_t earlier = strlen(test_log());
  open_unproven("opencl");
  ASSERT_CONTAINS(test_log() + earlier, source);
}

Test(programs, the_program_is_cached_and_a_bad_cache_is_harmless) {
  assert_opens_with_kernels("were compiled");
  assert_opens_with_kernels("were in the cache");
  test_shell_ok("printf damage | dd of=$(echo cache/skyweft/*.bin) bs=1 seek=999 conv=notrunc");
  assert_opens_with_kernels("were compiled");
  assert_opens_with_kernels("were in the cache");
  test_shell_ok("rm -r cache && touch cache");
  assert_opens_with_kernels("were compiled");
}

static skw_status plan(const skw_processor *processor, uint32_t width, uint32_t height,
                       uint32_t batch) {
  const skw_fft_request request = {sizeof request, 0, width, height, batch};
  skw_fft *fft = NULL;
  SKW_TRY(processor->backend.fft->create(processor->device, &request, &fft));
  processor->backend.fft->destroy(fft);
  return SKW_OK;
}

Test(programs, batches_of_one_size_share_them) {
  const skw_processor *processor = open_unproven("opencl");
  for (uint32_t batch = 2; batch <= 4; batch++)
    ASSERT_OK(plan(processor, 12, 6, batch));
  ASSERT_FAILS(plan(processor, 34, 1, 1), SKW_ERROR_UNSUPPORTED, "34 x 1");
  close_processor();
  /* Our own, and one for each axis and direction. */
  ASSERT_CONTAINS(test_log(), " 5 programs compiled");
}

/* The pragma makes this compiler as strict as Clang 22, which refuses clFFT's own kernels. */
Test(programs, clfft_stands_in_when_vkfft_does_not_build) {
  const char *strict = test_write_file(
      "strict.h", "#pragma clang diagnostic error \"-Wincompatible-pointer-types\"");
  setenv("OCLGRIND_BUILD_OPTIONS",
         test_format(OCLGRIND_OPTIONS " -DVkFFT_main=1 -include %s", strict), 1);
  const skw_processor *processor = open_unproven("opencl");
  assert_conforms(processor, "fft/rows");
  ASSERT_CONTAINS(test_log(), "warning: opencl: clFFT takes an FFT of 210 x 1");
  ASSERT_CONTAINS(test_log(), "CL_BUILD_PROGRAM_FAILURE");

  setenv("SKYWEFT_OPENCL_FFT", "vkfft", 1);
  ASSERT_FAILS(plan(open_unproven("opencl"), 8, 1, 1), SKW_ERROR_DEVICE, "expected identifier");
}

Test(programs, a_plan_that_gives_a_wrong_answer_is_refused) {
  const skw_processor *processor = open_unproven("opencl");
  setenv("OCLGRIND_BUILD_OPTIONS", OCLGRIND_OPTIONS " -Dget_local_id=get_group_id", 1);
  ASSERT_FAILS(plan(processor, 210, 1, 1), SKW_ERROR_DEVICE, "clFFT: error 9999 (a wrong answer)");
  ASSERT_CONTAINS(test_log(), "VkFFT gave error 9999 (a wrong answer)");
}
