#include "cli/commands.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "runtime/context.h"

const skw_command *const skw_subcommands[] = {
    &skw_info_command,    &skw_simulate_command,   &skw_mosaic_command,
    &skw_devices_command, &skw_check_command,      &skw_bench_command,
    &skw_manual_command,  &skw_completion_command, NULL,
};

const skw_command *skw_find_subcommand(const char *name) {
  for (const skw_command *const *command = skw_subcommands; *command; command++)
    if (strcmp((*command)->name, name) == 0)
      return *command;
  return NULL;
}

skw_status skw_print_document(const skw_option_table *table, skw_words arguments,
                              void (*print)(void)) {
  SKW_TRY(skw_options_parse(table, arguments, NULL, NULL, 0, NULL));
  print();
  if (fflush(stdout) != 0 || ferror(stdout))
    return skw_fail(SKW_ERROR_OUTPUT, "cannot write to standard output: %s", strerror(errno));
  return SKW_OK;
}

static void print_main_help(void) {
  skw_options_print_help(skw_image_command.table, stdout);
  (void)printf("\nSubcommands, each with its own -help:\n");
  for (const skw_command *const *command = skw_subcommands; *command; command++)
    (void)printf("  skyweft %-21s %s\n", (*command)->name, (*command)->summary);
}

static bool wants_version(skw_words words) {
  for (int i = 0; i < words.left; i++)
    if (*words.next[i] == '-' && strcmp(skw_flag_name(words.next[i]), "version") == 0)
      return true;
  return false;
}

/* A first word that is neither a flag nor a file may be a mistyped subcommand. */
static skw_status check_first_word(const char *word) {
  if (*word == '-' || access(word, F_OK) == 0)
    return SKW_OK;
  for (const skw_command *const *command = skw_subcommands; *command; command++) {
    const char *name = (*command)->name;
    if (skw_edit_distance(word, strlen(word), name, strlen(name)) <= 2)
      return skw_fail(SKW_ERROR_ARGUMENT, "there is no file or subcommand '%s'; did you mean %s?",
                      word, name);
  }
  return SKW_OK;
}

static skw_status run_default(skw_words words) {
  if (words.left == 0 || skw_options_want_help(words) || strcmp(*words.next, "help") == 0) {
    print_main_help();
    return SKW_OK;
  }
  if (wants_version(words)) {
    (void)printf("skyweft version %s\n", skw_version());
    return SKW_OK;
  }
  SKW_TRY(check_first_word(*words.next));
  return skw_image_command.run(words);
}

static skw_status dispatch(skw_words words) {
  const skw_command *command = words.left > 0 ? skw_find_subcommand(*words.next) : NULL;
  if (!command)
    return run_default(words);
  skw_words_take(&words);
  if (!skw_options_want_help(words))
    return command->run(words);
  skw_options_print_help(command->table, stdout);
  return SKW_OK;
}

int skw_command_main(int argc, char **argv) {
  const skw_status status = dispatch((skw_words){(const char *const *)argv + 1, argc - 1});
  if (status == SKW_OK)
    return 0;
  (void)fflush(stdout);
  if (*skw_last_error()) /* among the ranks of a cluster, only one reports */
    (void)fprintf(stderr, "skyweft: error: %s\n", skw_last_error());
  return status == SKW_ERROR_ARGUMENT ? 2 : 1;
}
