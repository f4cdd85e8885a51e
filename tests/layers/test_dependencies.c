/* Dependencies point one way, and the large libraries stay in plugins. */
#include "support/support.h"

/* The lines under `folders` that include a header whose path matches `pattern`. */
static const char *includes(const char *root, const char *folders, const char *pattern) {
  const test_result found =
      test_shell("cd '%s' && grep -rnE '^ *# *include *[\"<](%s)' %s", root, pattern, folders);
  cr_assert_leq(found.status, 1, "%s", found.err);
  return found.out;
}

/* Each layer of the core may include only itself, and those after it. */
static const char *upward_includes(const char *root) {
  static const char *const layers[] = {"cli", "imaging", "sky", "vis", "io", "runtime", "include"};
  const char *above = "\\.\\./", *found = "";
  for (size_t i = 0; i < sizeof layers / sizeof *layers; i++) {
    found = test_format("%s%s", found, includes(root, test_format("core/%s", layers[i]), above));
    above = test_format("%s|%s/", above, layers[i]);
  }
  return found;
}

/* The libraries that these files of the build are linked to. */
static const char *needed_by(const char *files) {
  return test_shell_ok("cd '%s/lib' && readelf -d %s | grep NEEDED", SKW_BUILD_DIR, files).out;
}

Test(dependencies, in_the_core_point_down) {
  cr_assert_str_empty(includes(SKW_SOURCE_DIR, "core/sky", "vis/"));
  cr_assert_str_empty(upward_includes(SKW_SOURCE_DIR));
}

Test(dependencies, that_point_up_would_be_found) {
  test_shell_ok("cp -r '%s/core' . && echo '#include \"vis/reader.h\"' >core/runtime/wrong.h",
                SKW_SOURCE_DIR);
  ASSERT_CONTAINS(upward_includes(test_path("")), "core/runtime/wrong.h:1:");
}

Test(dependencies, of_a_plugin_are_only_the_public_headers) {
  cr_assert_str_empty(includes(SKW_SOURCE_DIR, "backends plugins kernels_cl kernels_cu",
                               "((.*/)?core|cli|imaging|sky|vis|io|runtime)/"));
  cr_assert_null(strstr(needed_by("skyweft/*.so"), "libskyweft"));
}

Test(dependencies, of_the_library_leave_out_those_of_plugins) {
  static const char *const large[] = {"cuda", "cufft", "OpenCL", "clFFT", "fftw",
                                      "casa", "hdf5",  "mpi",    "stdc++"};
  const char *needed = needed_by("libskyweft.so");
  ASSERT_CONTAINS(needed, "libcfitsio");
  for (size_t i = 0; i < sizeof large / sizeof *large; i++)
    cr_assert_null(strstr(needed, test_format("[lib%s", large[i])), "%s", needed);
}
