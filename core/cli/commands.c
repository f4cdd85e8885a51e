#include "cli/commands.h"

#include <string.h>

#include "runtime/error.h"

static const skw_command *const commands[] = {
    &skw_info_command,
    &skw_simulate_command,
    &skw_devices_command,
    &skw_check_command,
    NULL,
};

static const skw_command *find_command(const char *name) {
  for (const skw_command *const *command = commands; *command; command++)
    if (strcmp((*command)->name, name) == 0)
      return *command;
  return NULL;
}

static skw_status dispatch(skw_words words) {
  const skw_command *command = words.left > 0 ? find_command(*words.next) : NULL;
  if (!command)
    return skw_fail(SKW_ERROR_ARGUMENT, "no such subcommand");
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
  (void)fprintf(stderr, "skyweft: error: %s\n", skw_last_error());
  return status == SKW_ERROR_ARGUMENT ? 2 : 1;
}
