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

TestSuite(cuda, .init = load_standin);

Test(cuda, towers_are_accurate_when_split_among_small_batches) {
  assert_shape_accurate(open_processor("cuda", "32MB"),
                        (skw_problem_shape){256, 256, 0.1, 3000, 3000, 1}, 1e-4);
  ASSERT_CONTAINS(test_log(), "collapsed layers");
}
