#include "cli/terminal.h"
#include "skyweft/job.h"
#include "support/support.h"

/* A job that is a quarter done after 20 seconds, and reports every second. */
static const char *watch(bool live) {
  FILE *out = fopen(test_path("out"), "w");
  skw_terminal terminal = skw_terminal_open(out, out);
  terminal.live = live;
  terminal.start = terminal.shown = 0;
  for (int second = 0; second <= 20; second++) {
    skw_terminal_advance(&terminal, second, SKW_STAGE_WHOLE_JOB, second, 80);
    skw_terminal_advance(&terminal, second, "gridding", 0, 0);
  }
  skw_terminal_log(&terminal, SKW_LOG_WARNING, "a\033b");
  cr_assert_eq(fclose(out), 0);
  return test_read_file(test_path("out"), NULL);
}

Test(terminal, a_log_gets_a_plain_line_every_ten_seconds) {
  cr_assert_str_eq(watch(false), "12%, gridding, 10 s, about 70 s left\n"
                                 "25%, gridding, 20 s, about 60 s left\nskyweft: warning: a?b\n");
}

Test(terminal, a_live_line_is_wiped_before_a_message) {
  ASSERT_CONTAINS(
      watch(true),
      "\r[=====               ] 25%, gridding, 20 s, about 60 s left\033[K\r\033[Kskyweft: ");
}
