/* skyweft manual: the option tables as a man page. */
#include "cli/commands.h"
#include "runtime/context.h"

/* Left alone, roff would typeset these, and an example could not be pasted into a shell. */
static void print_escaped(const char *text, size_t length) {
  static const char special[] = "-\\'`~^";
  static const char *const escapes[] = {"\\-", "\\e", "\\(aq", "\\(ga", "\\(ti", "\\(ha"};
  for (size_t i = 0; i < length; i++) {
    const char *found = strchr(special, text[i]);
    if (found)
      printf("%s", escapes[found - special]);
    else
      putchar(text[i]);
  }
}

static void print_text(const char *before, const char *text, const char *after) {
  printf("%s", before);
  print_escaped(text, strlen(text));
  printf("%s", after);
}

static void print_line(const char *text) {
  print_text("\\&", text, "\n");
}

static void print_usage(const skw_option_table *table) {
  print_text("\\fB", table->command, "\\fR");
  print_text(*table->usage ? " " : "", table->usage, "\n");
}

static void print_spellings(const skw_option *option) {
  for (const char *name = option->names; *name; name = skw_next_item(name, " ")) {
    printf("%s\\fB\\-", name == option->names ? "" : ", ");
    print_escaped(name, strcspn(name, " "));
    printf("\\fR");
  }
  if (option->values && *option->values)
    print_text(" \\fI", option->values, "\\fR");
  putchar('\n');
}

static bool has_effect(const skw_option *option) {
  return option->kind != SKW_OPTION_HINT && option->kind != SKW_OPTION_REFUSED;
}

/* The headings are subsections, or plain paragraphs where the table is a subsection itself. */
static void print_flags(const skw_option_table *table, const char *heading_request) {
  for (size_t i = 0; i < table->count; i++) {
    const skw_option *option = &table->options[i];
    if (option->kind == SKW_OPTION_HEADING) {
      print_text(heading_request, option->help, "\n");
    } else if (has_effect(option)) {
      puts(".TP");
      print_spellings(option);
      print_line(option->help);
    }
  }
}

/* Neighbours that have the same reason share it. */
static void print_by_reason(const skw_option_table *table, skw_option_kind kind,
                            const char *heading) {
  const char *reason = NULL;
  for (size_t i = 0; i < table->count; i++) {
    const skw_option *option = &table->options[i];
    if (option->kind != kind)
      continue;
    const bool shared = reason && strcmp(reason, option->help) == 0;
    if (!reason)
      printf(".SS %s\n", heading);
    else if (!shared)
      print_line(reason);
    puts(shared ? ".TQ" : ".TP");
    print_spellings(option);
    reason = option->help;
  }
  if (reason)
    print_line(reason);
}

static void print_page(void) {
  const skw_option_table *job = skw_image_command.table;
  printf(".TH SKYWEFT 1 \"\" \"skyweft %s\"\n.nh\n.ad l\n", skw_version());
  puts(".SH NAME\nskyweft \\- image and clean radio-interferometric visibilities\n.SH SYNOPSIS");
  print_usage(job);
  for (const skw_command *const *command = skw_subcommands; *command; command++) {
    puts(".br");
    print_usage((*command)->table);
  }
  puts(".SH DESCRIPTION");
  print_line(job->about);
  puts(".SH OPTIONS");
  print_flags(job, ".SS ");
  print_by_reason(job, SKW_OPTION_HINT, "Accepted, with no effect");
  print_by_reason(job, SKW_OPTION_REFUSED, "Not supported");
  puts(".SH SUBCOMMANDS");
  for (const skw_command *const *command = skw_subcommands; *command; command++) {
    printf(".SS %s\n", (*command)->table->command);
    print_line((*command)->table->about);
    print_flags((*command)->table, ".PP\n.B ");
  }
  puts(".SH EXIT STATUS\n0 for success, 2 for a mistake in the arguments, and 1 for any other "
       "failure.\n.SH SEE ALSO\nThe pages in \\fIshare/doc/skyweft/docs\\fR under the "
       "installation's "
       "prefix:\n\\fIimaging.md\\fR has recipes, and \\fIdevices.md\\fR has the environment "
       "variables.");
}

static const skw_option_table table = {
    "skyweft manual", "", "Prints the man page, in roff. To read it: skyweft manual | man -l -",
    NULL, 0};

static skw_status run(skw_words arguments) {
  return skw_print_document(&table, arguments, print_page);
}

const skw_command skw_manual_command = {"manual", "Print the man page", &table, run};
