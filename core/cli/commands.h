/* The subcommands. Each is a file that defines one skw_command, listed in commands.c. */
#ifndef SKW_CLI_COMMANDS_H
#define SKW_CLI_COMMANDS_H

#include "flags/options.h"

typedef struct skw_command {
  const char *name;
  const char *summary; /* one line, for the main help */
  const skw_option_table *table;
  /* Gets the arguments after its name. The caller answers -help, and prints a failure's message. */
  skw_status (*run)(skw_words arguments);
} skw_command;

extern const skw_command skw_info_command;
extern const skw_command skw_simulate_command;
extern const skw_command skw_mosaic_command;
extern const skw_command skw_devices_command;
extern const skw_command skw_check_command;
extern const skw_command skw_bench_command;
extern const skw_command skw_manual_command;
extern const skw_command skw_completion_command;
/* What runs when no subcommand is named. */
extern const skw_command skw_image_command;

/* All but that one, and then NULL. */
extern const skw_command *const skw_subcommands[];
/* The subcommand of this name, or NULL. */
const skw_command *skw_find_subcommand(const char *name);

/* Runs a subcommand that takes no arguments, and only prints to standard output. */
skw_status skw_print_document(const skw_option_table *table, skw_words arguments,
                              void (*print)(void));

/* The whole command line program. Returns its exit status. */
SKW_EXPORT int skw_command_main(int argc, char **argv);

#endif
