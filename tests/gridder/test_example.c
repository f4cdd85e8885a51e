/* The program in the manual builds against the shared library, and prints what the manual says. */
#include "support/support.h"

#ifdef __SANITIZE_ADDRESS__
#define FLAGS "-fsanitize=address,undefined"
#else
#define FLAGS ""
#endif

Test(example, runs_as_written) {
  test_shell_ok("sed -n '/^```c$/,/^```$/{/^```/!p}' '%s/docs/library.md' >example.c",
                SKW_SOURCE_DIR);
  test_shell_ok("cc -Wall -Werror " FLAGS
                " example.c -I'%s/core/include' -L'%s/lib' -Wl,-rpath,'%s/lib' -lskyweft",
                SKW_SOURCE_DIR, SKW_BUILD_DIR, SKW_BUILD_DIR);
  cr_assert_str_eq(test_shell_ok("./a.out").out, "2.000\n");
}
