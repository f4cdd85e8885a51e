/* Dependencies point one way, and the large libraries stay in plugins. */
#include "support/support.h"

/* The lines under `folders` that include a header whose path matches `pattern`. */
static const char *includes(const char *root, const char *folders, const char *pattern) {
  const test_result found =
      test_shell("cd '%s' && grep -rnE '^ *# *include *[\"<](%s)' %s", root, pattern, folders);
  cr_assert_leq(found.status, 1, "%s", found.err);
  return found.out;
}

/* Each folder of the core may use only itself, and those before it. */
#define LAYERS                                                                                     \
  "include runtime math io gridding devices cluster vis sky effects simulate clean "               \
  "calibrate operator products mosaic report job flags check api cli"

static const char *upward_includes(const char *root) {
  return test_shell_ok("cd '%s/core' && grep -rnE '^ *# *include *\"' . | awk -F'[/\"]' '"
                       "BEGIN { n = split(\"" LAYERS
                       "\", names, \" \"); while (n) place[names[n]] = n--;"
                       "  place[\"..\"] = 99 }"
                       "{ split($0, quoted, \"\\\"\"); split(quoted[2], used, \"/\") }"
                       "!($2 in place) || place[used[1]] > place[$2]'",
                       root)
      .out;
}

/* The symbols that an object takes from a later folder than its own, in such an order. */
static const char *upward_symbols(const char *order) {
  return test_shell_ok("cd '%s/core/CMakeFiles/skyweft-objects.dir' && "
                       "(cd '%s/core' && find . -name '*.c' ! -name main.c) | sed 's/$/.o/' | "
                       "xargs nm -Ag | awk '"
                       "BEGIN { n = split(\"%s\", names, \" \"); while (n) place[names[n]] = n-- }"
                       "{ split($1, path, \"/\") }"
                       "$2 == \"U\" { user[$1 $3] = place[path[2]]; name[$1 $3] = $3; next }"
                       "{ owner[$3] = place[path[2]] }"
                       "END { for (use in user) if (owner[name[use]] > user[use]) print use }'",
                       SKW_BUILD_DIR, SKW_SOURCE_DIR, order)
      .out;
}

/* The libraries that these files of the build are linked to. */
static const char *needed_by(const char *files) {
  return test_shell_ok("cd '%s/lib' && readelf -d %s | grep NEEDED", SKW_BUILD_DIR, files).out;
}

Test(dependencies, in_the_core_point_down) {
  cr_assert_str_empty(includes(SKW_SOURCE_DIR, "core/sky", "vis/"));
  cr_assert_str_empty(upward_includes(SKW_SOURCE_DIR));
  cr_assert_str_empty(upward_symbols(LAYERS));
}

Test(dependencies, that_point_up_would_be_found) {
  test_shell_ok("cp -r '%s/core' . && echo '#include \"vis/reader.h\"' >core/runtime/wrong.h",
                SKW_SOURCE_DIR);
  ASSERT_CONTAINS(upward_includes(test_path("")), "runtime/wrong.h:1:");
  ASSERT_CONTAINS(upward_symbols("math runtime"), ".o:skw_allocate");
}

/* The CPU backend has a folder `clean` of its own. */
Test(dependencies, of_a_plugin_are_only_the_public_headers) {
  cr_assert_str_empty(includes(
      SKW_SOURCE_DIR, "backends plugins kernels_cl kernels_cu",
      test_shell_ok("printf '((.*/)?core|%%s)/' $(echo " LAYERS " | sed 's/ clean//; y/ /|/')")
          .out));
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
