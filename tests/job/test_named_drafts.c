/* Outputs where a file cannot be nameless, as on NFS. */
#include <fcntl.h>
#include <unistd.h>

#include "io/text.h"
#include "support/support.h"

/* Hidden, so that it takes the C library's place only in the core. Without /proc, a nameless file
 * could never be given a name. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("hidden"))) int access(const char *path, int mode) {
  return strstr(path, "/proc/") == path ? -1 : faccessat(AT_FDCWD, path, mode, 0);
}

Test(named_drafts, pass_over_those_of_another_host_with_the_same_process_id) {
  const char *taken[3];
  for (int i = 0; i < 3; i++)
    taken[i] = test_write_file(test_format("out.%d-%d.part", (int)getpid(), i), "theirs");
  skw_text text = {0};
  skw_text_print(&text, "ours");
  ASSERT_OK(skw_text_save(&text, test_path("out")));
  cr_assert_str_eq(test_read_file(test_path("out"), NULL), "ours");
  for (int i = 0; i < 3; i++)
    cr_assert_str_eq(test_read_file(taken[i], NULL), "theirs");
  cr_assert_str_eq(test_shell_ok("ls | grep -c part").out, "3\n");
}
