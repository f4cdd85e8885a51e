/* The kit for plugin authors: the installed tree, the example, and the first ABI. */
#include "support/support.h"

#define EXAMPLE SKW_SOURCE_DIR "/plugins/example"
#define HEADERS SKW_SOURCE_DIR "/core/include"
#define FIRST_ABI SKW_SOURCE_DIR "/tests/abi/v1"

#ifdef __SANITIZE_ADDRESS__
#define SANITIZERS "-fsanitize=address,undefined"
#else
#define SANITIZERS ""
#endif

/* Moving the tree afterwards shows that nothing in it depends on where it is. */
static void install(void) {
  test_shell_ok("cmake --install '%s' --prefix \"$PWD/first\" && mv first 'the prefix'",
                SKW_BUILD_DIR);
}

Test(kit, the_example_builds_against_the_install_and_conforms) {
  install();
  test_shell_ok("cp -r '%s' source && cmake -GNinja -S source -B out "
                "-DCMAKE_PREFIX_PATH=\"$PWD/the prefix\" && cmake --build out",
                EXAMPLE);
  const char *text =
      test_shell_ok("SKYWEFT_PLUGIN_PATH=out 'the prefix/bin/skyweft' check -backend example").out;
  ASSERT_CONTAINS(text, "Left to the cpu backend: fft clean");
  ASSERT_CONTAINS(text, "ok    gridder/cell and tile edges");
  test_shell_ok("'the prefix/bin/skyweft' check -backend cpu -only device/");
}

Test(kit, a_caller_builds_with_pkg_config) {
  test_shell_ok("cmake --install '%s' --prefix \"$PWD/prefix\"", SKW_BUILD_DIR);
  test_write_file("main.c", "#include <skyweft/skyweft.h>\n"
                            "#include <stdio.h>\n"
                            "int main(void) {\n"
                            "  skw_context *context;\n"
                            "  if (skw_context_create(NULL, &context) != SKW_OK) return 1;\n"
                            "  skw_context_destroy(context);\n"
                            "  return puts(skw_version()) < 0;\n"
                            "}\n");
  for (int cpp = 0; cpp < 2; cpp++)
    ASSERT_CONTAINS(
        test_shell_ok("export PKG_CONFIG_PATH=$(dirname $(find $PWD -name skyweft.pc)) && "
                      "%s -Wall -Wpedantic -Werror %s main.c $(pkg-config --cflags --libs skyweft) "
                      "&& LD_LIBRARY_PATH=$(pkg-config --variable=libdir skyweft) ./a.out",
                      cpp ? "c++ -x c++" : "cc -std=c11", SANITIZERS)
            .out,
        skw_version());
}

/* Checks the example, after an edit by sed, as built against these headers. */
static test_result check_example(const char *edit, const char *headers, const char *only) {
  test_shell_ok("sed '%s' '%s/example.c' | cc -shared -fPIC -I '%s' -x c - -lm "
                "-o skyweft-backend-example.so",
                edit, EXAMPLE, headers);
  return test_shell("SKYWEFT_PLUGIN_PATH=$PWD skyweft check -backend example -only '%s'", only);
}

Test(kit, wrong_plugins_fail_the_check) {
  const char *const faults[][3] = {
      {"s/cosf(angle), sinf/cosf(angle), -sinf/", "one sample", "image: the error is"},
      {"s/-squared /0 /", "one sample", "the error"},
      {"s/(required != 0)/(required == 1)/", "unknown features", "must refuse"},
      {"s/memset(values, 0, /& 1 + /", "one sample", "overwritten"}};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
    const test_result result = check_example(faults[i][0], HEADERS, faults[i][1]);
    cr_assert_eq(result.status, 1, "%s passed", faults[i][0]);
    ASSERT_CONTAINS(result.out, faults[i][2]);
  }
}

Test(kit, a_foreign_abi_is_refused_with_the_reason) {
  const test_result result = check_example("s/= SKW_BACKEND_ABI/= 99/", HEADERS, "");
  cr_assert_eq(result.status, 1);
  ASSERT_CONTAINS(result.err, "was built for ABI version 99, and this skyweft needs version 1");
}

Test(kit, a_plugin_built_with_the_first_headers_still_works) {
  const test_result result = check_example("", FIRST_ABI, "residual");
  cr_assert_eq(result.status, 0, "%s%s", result.out, result.err);
}

Test(kit, the_headers_have_only_grown_since_the_first_abi) {
  const char *compare = test_format("python3 '%s/../compare.py' '%s'", FIRST_ABI, FIRST_ABI);
  test_shell_ok("%s '%s'", compare, HEADERS);
  test_shell_ok("cp -r '%s' changed && sed -i 's/^  uint32_t index;/  int more;&/' "
                "changed/skyweft/backend.h",
                HEADERS);
  ASSERT_CONTAINS(test_shell("%s changed", compare).err, "struct skw_device_request");
}
