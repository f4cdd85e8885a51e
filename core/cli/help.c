/* An option table as --help shows it. */
#include <string.h>

#include "flags/options.h"

enum { HELP_COLUMN = 32, LINE_WIDTH = 100 };

/* Continues a line that has reached `column`, and returns the column that it ends at. */
static int print_word(FILE *stream, const char *prefix, const char *word, int column, int indent) {
  const int length = (int)strcspn(word, " ");
  if (column > indent && column + 1 + (int)strlen(prefix) + length > LINE_WIDTH) {
    (void)fputc('\n', stream);
    column = 0;
  }
  const int gap = column < indent ? indent - column : column > indent;
  return column + fprintf(stream, "%*s%s%.*s", gap, "", prefix, length, word);
}

static void print_wrapped(FILE *stream, const char *text, int column, int indent) {
  for (; *text; text = skw_next_item(text, " "))
    column = print_word(stream, "", text, column, indent);
  (void)fputc('\n', stream);
}

static void print_option(const skw_option *option, FILE *stream) {
  int column = fprintf(stream, "  -%.*s%s%s", (int)strcspn(option->names, " "), option->names,
                       option->values ? " " : "", option->values ? option->values : "");
  if (column >= HELP_COLUMN - 1) {
    (void)fputc('\n', stream);
    column = 0;
  }
  print_wrapped(stream, option->help, column, HELP_COLUMN);
}

static void print_hints(const skw_option_table *table, FILE *stream) {
  int column = 0;
  for (size_t i = 0; i < table->count; i++) {
    if (table->options[i].kind != SKW_OPTION_HINT)
      continue;
    if (column == 0)
      (void)fputs("\nAccepted, with no effect:\n", stream);
    column = print_word(stream, "-", table->options[i].names, column, 2);
  }
  if (column > 0)
    (void)fputc('\n', stream);
}

void skw_options_print_help(const skw_option_table *table, FILE *stream) {
  (void)fprintf(stream, "Usage: %s%s%s\n\n", table->command, *table->usage ? " " : "",
                table->usage);
  print_wrapped(stream, table->about, 0, 0);
  const char *heading = "Flags";
  for (size_t i = 0; i < table->count; i++) {
    const skw_option *option = &table->options[i];
    if (option->kind == SKW_OPTION_HEADING) {
      heading = option->help;
    } else if (option->kind != SKW_OPTION_HINT && option->kind != SKW_OPTION_REFUSED) {
      if (heading)
        (void)fprintf(stream, "\n%s:\n", heading);
      heading = NULL;
      print_option(option, stream);
    }
  }
  print_hints(table, stream);
}
