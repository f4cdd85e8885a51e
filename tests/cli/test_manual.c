/* The tables, --help, the man page and the list in docs/wsclean.md say the same. */
#include "cli/commands.h"
#include "flags/job_flags.h"
#include "io/text.h"
#include "support/support.h"

static void list_spellings(const skw_option *option, skw_text *list) {
  const char *name = option->names;
  for (int i = 0; *name; i++) {
    const int length = (int)strcspn(name, " ");
    skw_text_print(list, "%s`-%.*s`", i == 0 ? " " : i == 1 ? " (" : ", ", length, name);
    name += length + (name[length] != 0);
  }
  skw_text_print(list, strchr(option->names, ' ') ? ")" : "");
}

/* A row for each heading, or for each run of hints or refusals that share their reason. */
static void list_flags(skw_text *list) {
  const char *reason = NULL;
  skw_text_print(list, "| Status | Group, or reason | Flags |\n|---|---|---");
  for (size_t i = 0; i < skw_job_flags.count; i++) {
    const skw_option *option = &skw_job_flags.options[i];
    const char *status = option->kind == SKW_OPTION_HEADING   ? "implemented"
                         : option->kind == SKW_OPTION_HINT    ? "hint"
                         : option->kind == SKW_OPTION_REFUSED ? "refused"
                                                              : NULL;
    if (status && (!reason || strcmp(reason, option->help) != 0)) {
      reason = option->help;
      skw_text_print(list, " |\n| %s | %s |", status, reason);
    }
    if (option->names)
      list_spellings(option, list);
  }
  skw_text_print(list, " |\n");
}

Test(manual, the_docs_list_every_flag) {
  skw_text list = {0};
  list_flags(&list);
  const char *page = test_read_file(SKW_SOURCE_DIR "/docs/wsclean.md", NULL);
  const bool agrees = page && strstr(page, list.chars);
  if (agrees)
    skw_text_release(&list);
  else
    ASSERT_OK(skw_text_save(&list, SKW_BUILD_DIR "/flags.md"));
  cr_assert(agrees,
            "replace the table of flags in docs/wsclean.md with " SKW_BUILD_DIR "/flags.md");
}

Test(manual, help_shows_what_is_accepted_and_no_spelling_is_taken_twice) {
  const char *help = test_shell_ok("skyweft --help | tr '\\n' ' '").out;
  for (size_t i = 0; i < skw_job_flags.count; i++) {
    const skw_option *option = &skw_job_flags.options[i];
    if (!option->names)
      continue;
    char *first = strtok(test_format("%s", option->names), " ");
    const bool shown = strstr(help, test_format(" -%s ", first)) != NULL;
    cr_assert_eq(shown, option->kind != SKW_OPTION_REFUSED, "-%s", first);
    for (const char *name = first; name; name = strtok(NULL, " "))
      cr_assert_eq(skw_options_find(&skw_job_flags, name), option, "-%s", name);
  }
}

static void assert_described(const char *page, const skw_option_table *table) {
  ASSERT_CONTAINS(page, table->about);
  for (size_t i = 0; i < table->count; i++) {
    const skw_option *option = &table->options[i];
    ASSERT_CONTAINS(page, option->help);
    for (const char *name = option->names; name && *name; name = skw_next_item(name, " ")) {
      const char *end = *skw_next_item(name, " ") ? "," : " ";
      ASSERT_CONTAINS(page, test_format(" -%.*s%s", (int)strcspn(name, " "), name, end));
    }
  }
}

Test(manual, the_man_page_renders_without_warnings_and_has_every_flag) {
  const char *man = "skyweft manual | LC_ALL=C.UTF-8 man --warnings=w -l -";
  cr_assert_str_eq(test_shell_ok("export MANWIDTH=80; %s", man).err, "");
  const char *page = test_shell_ok("export MANWIDTH=999; %s | tr -s ' \\n' ' '", man).out;
  assert_described(page, &skw_job_flags);
  for (const skw_command *const *command = skw_subcommands; *command; command++)
    assert_described(page, (*command)->table);
}

Test(command, answers_under_any_name_and_fails_on_standard_error) {
  const test_result version =
      test_shell_ok("ln -s \"$(command -v skyweft)\" wsclean; ./wsclean --version");
  cr_assert_str_eq(version.out, test_format("skyweft version %s\n", skw_version()));
  const test_result typo = test_shell("skyweft devcies");
  cr_assert_eq(typo.status, 2);
  cr_assert_str_eq(typo.out, "");
  ASSERT_CONTAINS(typo.err, "did you mean devices?");
}
