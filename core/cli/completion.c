/* skyweft completion: the option tables as a script for bash. */
#include <ctype.h>

#include "cli/commands.h"

/* The tables come before it, as the functions _skyweft_flags and _skyweft_values. It replays the
 * words before the cursor, to know which values are still due. */
static const char completer[] =
    "_skyweft() {\n"
    "  local word=$2 command='' flags='' due=() ended='' i=1\n"
    "  if ((COMP_CWORD > 1)) && [[ \" $(_skyweft_subcommands) \" == *\" ${COMP_WORDS[1]} \"* ]]; "
    "then\n"
    "    command=${COMP_WORDS[i++]}\n"
    "  fi\n"
    "  for (( ; i < COMP_CWORD; i++)); do\n"
    "    if ((${#due[@]})); then\n"
    "      due=(\"${due[@]:1}\")\n"
    "    elif [[ ${COMP_WORDS[i]} == -- ]]; then\n"
    "      ended=yes\n"
    "    elif [[ ! $ended ]]; then\n"
    "      _skyweft_values \"$command ${COMP_WORDS[i]/#--/-}\"\n"
    "    fi\n"
    "  done\n"
    "  COMPREPLY=()\n"
    "  if ((${#due[@]})) && [[ ${due[0]} != FILE ]]; then\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"${due[0]}\" -- \"$word\")\n"
    "  elif ((${#due[@]} == 0)) && [[ ! $ended && $word == -* ]]; then\n"
    "    _skyweft_flags \"$command\"\n"
    "    [[ $word != --* ]] || flags=${flags// -/ --}\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$flags\" -- \"$word\")\n"
    "  else\n"
    "    compopt -o filenames 2>/dev/null\n"
    "    mapfile -t COMPREPLY < <(\n"
    "      ((COMP_CWORD > 1)) || compgen -W \"$(_skyweft_subcommands)\" -- \"$word\"\n"
    "      compgen -f -- \"$word\"\n"
    "    )\n"
    "  fi\n"
    "}\n"
    "\n"
    "complete -F _skyweft skyweft\n";

static int item_length(const char *item, const char *separators) {
  return (int)strcspn(item, separators);
}

/* Only the first spelling is offered. The values are completed after any. */
static void print_flags(const char *name, const skw_option_table *table) {
  printf("  '%s') flags='", name);
  for (size_t i = 0; i < table->count; i++) {
    const skw_option *option = &table->options[i];
    if (option->names && option->kind != SKW_OPTION_REFUSED)
      printf(" -%.*s", item_length(option->names, " "), option->names);
  }
  printf("%s' ;;\n", skw_options_find(table, "help") ? "" : " -help");
}

/* Its choices, or else FILE for text, or else nothing. */
static void print_value(const skw_option *option, const char *value) {
  const char *end = value + item_length(value, " ");
  printf(" '");
  if (value[item_length(value, " |")] == '|') {
    for (const char *choice = value; choice < end; choice = skw_next_item(choice, " |"))
      if (!isupper((unsigned char)*choice))
        printf("%.*s ", item_length(choice, " |"), choice);
  } else if (option->kind == SKW_OPTION_TEXT) {
    printf("FILE");
  }
  printf("'");
}

static void print_values(const char *name, const skw_option_table *table) {
  for (size_t i = 0; i < table->count; i++) {
    const skw_option *option = &table->options[i];
    if (!option->values || !*option->values)
      continue;
    for (const char *flag = option->names; *flag; flag = skw_next_item(flag, " "))
      printf("%s'%s -%.*s'", flag == option->names ? "  " : " | ", name, item_length(flag, " "),
             flag);
    printf(") due=(");
    for (const char *value = option->values; *value && *value != '[';
         value = skw_next_item(value, " "))
      print_value(option, value);
    printf(" ) ;;\n");
  }
}

static void print_function(const char *function,
                           void (*print_cases)(const char *name, const skw_option_table *table)) {
  printf("%s() {\n  case $1 in\n", function);
  print_cases("", skw_image_command.table);
  for (const skw_command *const *command = skw_subcommands; *command; command++)
    print_cases((*command)->name, (*command)->table);
  printf("  esac\n}\n\n");
}

static void print_script(void) {
  printf("# Completion for bash, as printed by `skyweft completion`.\n\n");
  printf("_skyweft_subcommands() {\n  echo");
  for (const skw_command *const *command = skw_subcommands; *command; command++)
    printf(" %s", (*command)->name);
  printf("\n}\n\n");
  print_function("_skyweft_flags", print_flags);
  print_function("_skyweft_values", print_values);
  printf("%s", completer);
}

static const skw_option_table table = {
    "skyweft completion", "",
    "Prints the completion script for bash. To use it at once: source <(skyweft completion)", NULL,
    0};

static skw_status run(skw_words arguments) {
  return skw_print_document(&table, arguments, print_script);
}

const skw_command skw_completion_command = {"completion", "Print the completion script for bash",
                                            &table, run};
