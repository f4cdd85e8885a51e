/* The program that calls the library may have chosen a locale with a decimal comma. */
#include <locale.h>
#include <stdlib.h>

#include "runtime/settings.h"
#include "sky/sources.h"
#include "support/support.h"

/* Makes its own, since a bare system has none. localedef warns of the categories that it lacks. */
static void choose_a_decimal_comma(void) {
  test_write_file("charmap", "<code_set_name> ANSI_X3.4-1968\n<escape_char> /\nCHARMAP\n"
                             "<U0000>..<U007F> /x00\nEND CHARMAP\n");
  test_write_file("source", "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\n"
                            "grouping -1\nEND LC_NUMERIC\n");
  const test_result made = test_shell("localedef -c -f ./charmap -i ./source ./comma");
  setenv("LOCPATH", test_path(""), 1);
  cr_assert_not_null(setlocale(LC_NUMERIC, "comma"), "%s", made.err);
  cr_assert_str_eq(test_format("%g", 0.5), "0,5");
}

Test(locale, settings_keep_their_decimal_point) {
  choose_a_decimal_comma();
  const skw_settings *settings =
      skw_context_settings(test_context_with((skw_context_options){.memory_percent = 50.5}));
  cr_assert(settings->gpu_fraction == 0.9 && settings->memory_percent == 50.5);
  cr_assert_str_eq(test_format("%g", 0.5), "0,5");
}

Test(locale, source_lists_keep_their_decimal_point) {
  choose_a_decimal_comma();
  skw_sky sky = {0};
  ASSERT_OK(skw_sky_read(test_write_file("a.csv", "ra_deg,dec_deg,flux_jy\n10,20,1.25\n"), &sky));
  ASSERT_OK(skw_sky_write(test_path("a.txt"), &sky));
  skw_sky_release(&sky);
  ASSERT_CONTAINS(test_read_file(test_path("a.txt"), NULL), ",1.25,");
}
