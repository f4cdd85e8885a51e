#include "io/lines.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "io/plain_text.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/plain_locale.h"

skw_status skw_lines_open(const char *path, skw_lines *lines) {
  *lines = (skw_lines){.path = path};
  SKW_TRY(skw_plain_text_read(path, &lines->text));
  lines->next = lines->text;
  return SKW_OK;
}

void skw_lines_close(skw_lines *lines) {
  skw_release(lines->text);
  lines->text = lines->next = NULL;
}

static char *trim(char *text) {
  text += strspn(text, " ");
  size_t length = strlen(text);
  while (length > 0 && isspace((unsigned char)text[length - 1]))
    text[--length] = 0;
  return text;
}

static int has_word(const char *words, const char *text, size_t length) {
  while (*words) {
    const size_t size = strcspn(words, " ");
    if (size == length && strncasecmp(words, text, length) == 0)
      return 1;
    words += size + (words[size] == ' ');
  }
  return 0;
}

int skw_is_total(const char *line) {
  line += strspn(line, "\",;|\t ");
  return has_word("total totals sum", line, strcspn(line, "\",;|\t: "));
}

int skw_is_comment(const char *line) {
  line += strspn(line, " \t");
  return *line == '#' &&
         !has_word("#DIV/0! #N/A #NAME? #NULL! #NUM! #REF! #VALUE!", line, strcspn(line, ",;\t\n"));
}

const char *skw_lines_next(skw_lines *lines) {
  while (lines->next) {
    const char *line = trim(strsep(&lines->next, "\n"));
    lines->number++;
    if (line[strspn(line, " \t\f,;|\"-=+:`")])
      return line;
  }
  return NULL;
}

/* The quote that closes a cell, or NULL. */
static char *closing_quote(char *cell) {
  for (size_t i = 1; cell[i] && i < SKW_MAX_LINE; i++)
    if (cell[i] == '"' && cell[++i] != '"')
      return strchr(",;|\t \n", cell[i]) ? cell + i - 1 : NULL;
  return NULL;
}

/* Returns how many line ends it has replaced. */
static size_t join_quoted_lines(char *line) {
  size_t joined = 0;
  for (char *at = line; *(at += strcspn(at, "\"\n")) == '"'; at++) {
    char *close = at == line || strchr(",;|\t ", at[-1]) ? closing_quote(at) : NULL;
    for (; close && at < close; at++)
      if (*at == '\n') {
        *at = ' ';
        joined++;
      }
  }
  return joined;
}

const char *skw_lines_next_row(skw_lines *lines) {
  while (lines->next && lines->next[strspn(lines->next, " \t")] == '\n') {
    strsep(&lines->next, "\n");
    lines->number++;
  }
  const size_t joined =
      lines->next && !skw_is_comment(lines->next) ? join_quoted_lines(lines->next) : 0;
  const char *line = skw_lines_next(lines);
  lines->number += joined;
  return line;
}

skw_status skw_lines_blame(const skw_lines *lines, skw_status status) {
  if (status == SKW_OK)
    return SKW_OK;
  return skw_fail(status, "%s, line %zu: %s", lines->path, lines->number, skw_last_error());
}

char skw_guess_separator(const char *line) {
  line += strspn(line, " \t");
  for (const char *mark = ";|"; *mark; mark++)
    if (strchr(line, *mark))
      return *mark;
  /* Between tabs a comma with a digit on each side is a decimal one. */
  int brackets = 0, commas = 0, decimal = 0;
  for (const char *at = line; *at; at++) {
    brackets += (*at == '[') - (*at == ']');
    commas += *at == ',' && !brackets;
    decimal += *at == ',' && !brackets && at > line && isdigit((unsigned char)at[-1]) &&
               isdigit((unsigned char)at[1]);
  }
  return strchr(line, '\t') && commas == decimal ? '\t' : commas ? ',' : ' ';
}

static int is_separator(char letter, char separator) {
  return letter == separator || (separator == ' ' && letter == '\t');
}

/* Copies a quoted field, in which a doubled quote stands for one. NULL if it is not closed. */
static const char *copy_quoted(const char *from, char **to) {
  const char quote = *from++;
  for (; *from; from++) {
    if (*from == quote && *++from != quote)
      return from;
    *(*to)++ = *from;
  }
  return NULL;
}

static int may_have_thousands(const char *text) {
  text += *text == '-';
  const size_t digits = strspn(text, "0123456789");
  return digits >= 1 && digits <= 3 && *text != '0' && text[digits] == ',' &&
         strspn(text + digits + 1, "0123456789") == 3 && !text[digits + 4];
}

skw_status skw_split(const char *line, char separator, skw_line_items *fields) {
  fields->count = 0;
  if (strlen(line) >= sizeof fields->text)
    return skw_fail(SKW_ERROR_INPUT, "it is longer than %d characters", SKW_MAX_LINE - 1);
  char *to = fields->text;
  for (size_t count = 0; *line; count++) {
    line += strspn(line, separator == '\t' ? " " : " \t");
    if (skw_is_comment(line) && count > 0 && isblank((unsigned char)line[-1]))
      break;
    if (count == SKW_MAX_FIELDS)
      return skw_fail(SKW_ERROR_INPUT, "it has more than %d columns", SKW_MAX_FIELDS);
    char *start = to;
    if (*line == '"' || (*line == '\'' && strchr(line + 1, '\'')))
      line = copy_quoted(line, &to);
    if (!line)
      return skw_fail(SKW_ERROR_INPUT, "a quote is not closed");
    for (const char *close = line; *line && (line < close || !is_separator(*line, separator));
         line++) {
      if (*line == ' ' && line[1] == '#' && skw_is_comment(line))
        break;
      /* A stray bracket, as in a name, must not swallow the columns after it. */
      const char *next = *line == '[' ? strpbrk(line + 1, "[]") : NULL;
      close = next && *next == ']' ? next : close;
      *to++ = *line;
    }
    *to++ = 0;
    line += *line != 0;
    fields->items[count] = trim(start);
    if (separator == ',' && may_have_thousands(fields->items[count]))
      return skw_fail(
          SKW_ERROR_INPUT,
          "the comma in '%s' may mark thousands or decimals; leave it out, or use a point",
          fields->items[count]);
    if (fields->items[count][0])
      fields->count = count + 1;
  }
  return SKW_OK;
}

skw_status skw_split_strictly(const char *line, char separator, skw_line_items *fields) {
  fields->count = 0;
  if (strlen(line) >= sizeof fields->text)
    return skw_fail(SKW_ERROR_INPUT, "it is longer than %d characters", SKW_MAX_LINE - 1);
  char *to = fields->text;
  do {
    line += strspn(line, separator == '\t' ? " " : " \t");
    if (fields->count == SKW_MAX_FIELDS)
      return skw_fail(SKW_ERROR_INPUT, "it has more than %d columns", SKW_MAX_FIELDS);
    char *start = to;
    if (*line == '"' && !(line = copy_quoted(line, &to)))
      return skw_fail(SKW_ERROR_INPUT, "a quote is not closed");
    while (*line && !is_separator(*line, separator))
      *to++ = *line++;
    *to++ = 0;
    fields->items[fields->count++] = trim(start);
  } while (*line++);
  return SKW_OK;
}

int skw_read_number(const char *text, double *value) {
  char plain[128], *end = NULL;
  const size_t length = strlen(text);
  if (length == 0 || length >= sizeof plain || strspn(text, "0123456789+-.,eE") != length)
    return 0;
  for (size_t i = 0; i <= length; i++)
    plain[i] = (char)(text[i] == ',' ? '.' : text[i]);
  *value = skw_plain_strtod(plain, &end);
  return *end == 0 && isfinite(*value);
}

int skw_is_one_of(const char *text, const char *words) {
  return has_word(words, text, strlen(text));
}

enum { KEY_SIZE = 64 };

/* Letters and digits, and a minus that ends it, as in VizieR's DE-. Signs become their names. */
static size_t make_key(const char *text, char key[KEY_SIZE]) {
  static const char *const signs[][2] = {{"µ", "u"},         {"μ", "u"},        {"°", "deg"},
                                         {"º", "deg"},       {"\xb0", "deg"},   {"\xb5", "u"},
                                         {"²", "2"},         {"%", "pct"},      {"('')", "arcsec"},
                                         {"['']", "arcsec"}, {"(')", "arcmin"}, {"[']", "arcmin"},
                                         {"(\")", "arcsec"}, {"[\"]", "arcsec"}};
  const size_t count = sizeof signs / sizeof *signs;
  char *to = key;
  while (*text && to + 8 < key + KEY_SIZE) {
    size_t i = isalnum((unsigned char)*text) || *text == '_' ? count : 0;
    while (i < count && strncmp(text, signs[i][0], strlen(signs[i][0])) != 0)
      i++;
    if (i < count)
      to = stpcpy(to, signs[i][1]);
    else if (isalnum((unsigned char)*text) || strcmp(text, "-") == 0)
      *to++ = *text;
    text += i < count ? strlen(signs[i][0]) : 1;
  }
  *to = 0;
  return (size_t)(to - key);
}

static double factor_of(const char *key, const skw_unit *units) {
  for (; units && units->names; units++)
    if (skw_is_one_of(key, units->names))
      return units->factor;
  return 0;
}

double skw_read_unit(const char *text, const skw_unit *units) {
  char key[KEY_SIZE], *rest = NULL;
  double scale = 1;
  if (strncmp(text, "10", 2) == 0 && text[2] && strchr("*^+-", text[2]))
    scale = pow(10, skw_plain_strtod(text + 2 + strspn(text + 2, "*^("), &rest));
  else if (isdigit((unsigned char)*text))
    scale = skw_plain_strtod(text, &rest);
  make_key(rest ? rest : text, key);
  /* Elsewhere the case of a letter is ignored. */
  scale *= strstr(text, "MJy") ? 1e9 : 1;
  return isfinite(scale) ? scale * factor_of(key, units) : 0;
}

int skw_read_quantity(const char *text, const skw_unit *units, double *value, double *factor) {
  char number[128] = "";
  const size_t length = strspn(text, "0123456789+-.,eE");
  if (!text[length] || length >= sizeof number)
    return skw_read_number(text, value);
  memcpy(number, text, length);
  const char *unit = text + length + strspn(text + length, " ");
  *factor = isdigit((unsigned char)*unit) ? 0 : skw_read_unit(unit, units);
  return *factor != 0 && skw_read_number(number, value);
}

int skw_match_title(const char *text, const skw_title *titles, int count, double *factor) {
  char key[KEY_SIZE];
  const size_t length = make_key(text, key);
  *factor = 0;
  for (size_t stem = length; stem > 0; stem--) {
    for (int title = 0; title < count; title++) {
      if (!has_word(titles[title].names, key, stem))
        continue;
      /* Apart from metres, a single letter is no unit: RAh is only the first part of an angle. */
      if (length - stem > 1 || key[stem] == 'm')
        *factor = factor_of(key + stem, titles[title].units);
      if (stem == length || *factor != 0)
        return title;
    }
  }
  return -1;
}
