/* What bash offers at a press of Tab. */
#include "support/support.h"

/* Calls the function that the script registers, as bash does when the cursor ends the line. */
static const char press_tab[] =
    "source <(skyweft completion)\n"
    "read -ra registered < <(complete -p skyweft)\n"
    "COMP_WORDS=(skyweft \"$@\") COMP_CWORD=$#\n"
    "\"${registered[2]}\" skyweft \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"\n"
    "printf '%s\\n' \"${COMPREPLY[@]}\" | LC_ALL=C sort | paste -sd,\n";

Test(completion, offers_flags_subcommands_choices_and_files) {
  static const char *const cases[][2] = {
      {"-nit", "-niter"},
      {"-niter 5 --auto-", "--auto-mask,--auto-mask-nmiter,--auto-threshold"},
      {"-no-reo", "-no-reorder"},
      {"-iuw", ""},
      {"si", "simulate"},
      {"d", "data.ms,devices"},
      {"-png d", "data.ms"},
      {"simulate -fe", "-feeds"},
      {"simulate -nit", ""},
      {"info -", "-all,-help"},
      {"simulate -feeds ''", "circular,linear"},
      {"--multiscale-shape g", "gaussian"},
      {"-predict-method ''", "cheapest,direct,gridded"},
      {"-weight b", "briggs"},
      {"-backend ''", "auto,cpu,cuda,opencl"},
      {"-fitsmask m", "my mask.fits"},
      {"-size 512 ''", ""},
      {"-size 512 512 m", "my mask.fits"},
      {"-shift 1h -", ""},
      {"-weight uniform m", "my mask.fits"},
      {"-name -size m", "my mask.fits"},
      {"-- -", "-odd.ms"}};
  test_write_file("tab", press_tab);
  test_shell_ok("mkdir data.ms && touch 'my mask.fits' ./-odd.ms");
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const test_result offered = test_shell_ok("bash tab %s", cases[i][0]);
    cr_assert_str_eq(offered.err, "");
    cr_assert_str_eq(offered.out, test_format("%s\n", cases[i][1]), "skyweft %s offers %s",
                     cases[i][0], offered.out);
  }
}

Test(completion, a_script_that_is_cut_short_is_an_error) {
  const test_result full = test_shell("skyweft completion >/dev/full");
  cr_assert_eq(full.status, 1);
  ASSERT_CONTAINS(full.err, "cannot write to standard output");
  cr_assert_eq(test_shell("skyweft completion zsh").status, 2);
}
