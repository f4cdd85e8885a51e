#include "sky/tables/format_line.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

bool skw_format_line_find(const char *line, char names[SKW_MAX_LINE]) {
  static const char word[] = "format";
  const size_t letters = strlen(word);
  line += strspn(line, "#\"( \t");
  size_t length = strlen(line);
  if (length >= SKW_MAX_LINE)
    return false;
  if (strncasecmp(line, word, letters) == 0) {
    const char *sign = line + letters + strspn(line + letters, " \t");
    if (*sign == '=')
      (void)snprintf(names, SKW_MAX_LINE, "%s", sign + 1 + strspn(sign + 1, " \t("));
    return *sign == '=';
  }
  while (length > 0 && strchr("\",;\t ", line[length - 1]))
    length--;
  if (length < letters || strncasecmp(line + length - letters, word, letters) != 0)
    return false;
  length -= letters;
  const size_t before = length;
  while (length > 0 && strchr(")= \t", line[length - 1]))
    length--;
  (void)snprintf(names, SKW_MAX_LINE, "%.*s", (int)length, line);
  return memchr(line + length, '=', before - length) != NULL;
}

static bool is_name_letter(char letter) {
  return isalnum((unsigned char)letter) || letter == '_';
}

/* A name ends at any other character, but a title that we know may hold them, as in "Ra (deg)". */
static size_t name_length(const char *at, char usual) {
  char title[sizeof((skw_table_column){0}).title];
  const size_t whole = strcspn(at, (char[]){usual, '=', '#', 0});
  size_t length = 0;
  while (is_name_letter(at[length]) || (at[length] == ':' && length > 0))
    length++;
  (void)snprintf(title, sizeof title, "%.*s", (int)whole, at);
  return whole < sizeof title && skw_title_find(title, SKW_WRITER_UNKNOWN, &(double){0}) ? whole
                                                                                         : length;
}

/* From after the '=', which it overwrites, to the end of the value. */
static skw_status read_default(char **place, char usual, skw_table_column *column) {
  char *at = *place + strspn(*place, " \t"), *value = *place - 1;
  column->is_fixed = strncasecmp(at, "fixed", 5) == 0;
  at += column->is_fixed ? 5 + strspn(at + 5, " \t") : 0;
  const size_t quotes = *at == '"' ? strspn(at, "\"") : *at == '\'';
  const bool empty = quotes == 2 && strchr((char[]){usual, ' ', 0}, at[2]);
  char *end = empty        ? at + 2
              : quotes     ? strchr(at + quotes, *at)
              : *at == '[' ? strchr(at, ']')
                           : at + strcspn(at, (char[]){usual, '"', ')', 0});
  if (!end)
    return skw_fail(SKW_ERROR_INPUT, "the default of %s is not closed", column->title);
  end += *at == '[';
  *place = end + (quotes && !empty);
  at += quotes + strspn(at + quotes, empty ? "" : " ");
  while (end > at && isblank((unsigned char)end[-1]))
    end--;
  memmove(value, at, (size_t)(end - at));
  value[end - at] = 0;
  column->otherwise = value;
  return SKW_OK;
}

skw_status skw_format_line_read(char *names, skw_table *table) {
  const char usual = skw_guess_separator(names);
  const char *padding = usual == '\t' ? " \"" : " \t\"";
  table->is_list = true;
  for (char *at = names; *(at += strspn(at, padding)) && *at != '#';) {
    if (table->count == SKW_MAX_FIELDS)
      return skw_fail(SKW_ERROR_INPUT, "it has more than %d columns", SKW_MAX_FIELDS);
    const size_t length = name_length(at, usual);
    skw_table_column *column = skw_table_add(table, at, length);
    at += length + strspn(at + length, padding);
    if (*at == '=') {
      at++;
      SKW_TRY(read_default(&at, usual, column));
      at += strspn(at, padding);
    }
    const bool blank = is_name_letter(*at) || !*at || *at == '#';
    column->separator = (char)(blank ? ' ' : *at++);
  }
  while (table->count > 0 && !*table->columns[table->count - 1].title)
    table->count--;
  return SKW_OK;
}

/* The one between all the cells, or zero if they differ. */
static char common_separator(const skw_table *table) {
  char common = ' ', pending = 0;
  size_t gaps = 0;
  for (size_t i = 0; i < table->count; i++) {
    if (table->columns[i].is_fixed)
      continue;
    if (pending && gaps++ > 0 && pending != common)
      return 0;
    common = (char)(pending ? pending : common);
    pending = table->columns[i].separator;
  }
  return common;
}

static char *cell_end(char *at, char separator) {
  for (int brackets = 0; *at; at++) {
    char *close = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
    brackets += (*at == '[') - (*at == ']');
    if (close)
      at = close;
    else if (brackets <= 0 && (*at == separator || (separator == ' ' && *at == '\t')))
      break;
  }
  return at;
}

skw_status skw_format_line_split(const skw_table *table, const char *line, skw_line_items *fields) {
  const char common = common_separator(table), mark = '\x1f';
  /* A header without commas may stand above rows that have them. */
  if (common || strlen(line) >= SKW_MAX_LINE)
    return skw_split(line, (char)(common == ' ' ? skw_guess_separator(line) : common), fields);
  char marked[SKW_MAX_LINE], *at = marked;
  (void)snprintf(marked, sizeof marked, "%s", line);
  for (size_t i = 0; i + 1 < table->count && *at; i++) {
    if (table->columns[i].is_fixed)
      continue;
    at = cell_end(at + strspn(at, " \t"), table->columns[i].separator);
    if (*at)
      *at++ = mark;
  }
  return skw_split(marked, mark, fields);
}
