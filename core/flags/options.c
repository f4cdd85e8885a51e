#include "flags/options.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "runtime/error.h"

enum { LONGEST_NAME = 63 };

static size_t smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

size_t skw_edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
  size_t rows[3][LONGEST_NAME + 1] = {{0}};
  b_length = smaller(b_length, LONGEST_NAME);
  for (size_t i = 0; i <= a_length; i++) {
    size_t *row = rows[i % 3];
    const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
    for (size_t j = 0; j <= b_length; j++) {
      if (i == 0 || j == 0) {
        row[j] = i + j;
        continue;
      }
      row[j] = smaller(smaller(above[j], row[j - 1]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = smaller(row[j], two_above[j - 2] + 1);
    }
  }
  return rows[a_length % 3][b_length];
}

/* The position of `word` among those that `separator` divides, or -1. */
static int position_in(const char *list, const char *separator, const char *word,
                       int (*compare)(const char *, const char *, size_t)) {
  for (int position = 0; list && *list; position++) {
    const size_t length = strcspn(list, separator);
    if (length == strlen(word) && compare(list, word, length) == 0)
      return position;
    list += length + (list[length] != 0);
  }
  return -1;
}

const skw_option *skw_options_find(const skw_option_table *table, const char *name) {
  for (size_t i = 0; i < table->count; i++)
    if (position_in(table->options[i].names, " ", name, strncmp) >= 0)
      return &table->options[i];
  return NULL;
}

static skw_status fail_unknown(const skw_option_table *table, const char *flag, const char *name) {
  const size_t length = strlen(name);
  const char *best = NULL;
  size_t best_distance = length < 5 ? 2 : length < 12 ? 3 : 4;
  for (size_t i = 0; i < table->count; i++) {
    const char *known = table->options[i].names;
    if (!known || table->options[i].kind == SKW_OPTION_REFUSED)
      continue;
    const size_t distance = skw_edit_distance(name, length, known, strcspn(known, " "));
    if (distance < best_distance) {
      best_distance = distance;
      best = known;
    }
  }
  if (best)
    return skw_fail(SKW_ERROR_ARGUMENT, "unknown flag %s; did you mean -%.*s?", flag,
                    (int)strcspn(best, " "), best);
  return skw_fail(SKW_ERROR_ARGUMENT, "unknown flag %s; `%s -help` lists the flags", flag,
                  table->command);
}

static int count_obligatory_values(const char *values) {
  int count = 0;
  for (; values && *values; values = skw_next_item(values, " "))
    count += *values != '[';
  return count;
}

skw_status skw_option_number(const skw_option *option, const char *word, double *value) {
  SKW_TRY(skw_parse_quantity(word, option->kind, value));
  const bool count = option->kind == SKW_OPTION_COUNT;
  const bool whole = count || option->kind == SKW_OPTION_INTEGER;
  if (whole && *value != floor(*value))
    return skw_fail(SKW_ERROR_ARGUMENT, "'%s' is not a whole number", word);
  const bool bounded = option->low != 0 || option->high != 0;
  const double most = count ? 1e15 : whole ? INT_MAX : INFINITY, least = count ? 0 : -most;
  const double low = bounded ? fmax(option->low, least) : least;
  const double high = bounded ? fmin(option->high, most) : most;
  if (*value >= low && *value <= high)
    return SKW_OK;
  const bool angle = option->kind == SKW_OPTION_DEGREES || option->kind == SKW_OPTION_ARCSEC;
  const double shown = angle ? 180 / M_PI : 1;
  if (*value <= 0 && low == SKW_ABOVE_ZERO)
    return skw_fail(SKW_ERROR_ARGUMENT, "%s must be above zero", word);
  return skw_fail(SKW_ERROR_ARGUMENT, "%s must be at %s %.10g%s", word,
                  *value < low ? "least" : "most", shown * (*value < low ? low : high),
                  angle ? " deg" : "");
}

static skw_status read_value(const skw_option *option, const char *word, void *field, int index) {
  double number = 0;
  switch (option->kind) {
  case SKW_OPTION_HINT:
    return SKW_OK;
  case SKW_OPTION_TEXT:
    ((const char **)field)[index] = word;
    return SKW_OK;
  case SKW_OPTION_CHOICE: {
    const int position = position_in(option->values, "|", word, strncasecmp);
    if (position < 0)
      return skw_fail(SKW_ERROR_ARGUMENT, "'%s' is not one of %s", word, option->values);
    *(int *)field = position;
    return SKW_OK;
  }
  case SKW_OPTION_INTEGER:
    SKW_TRY(skw_option_number(option, word, &number));
    ((int *)field)[index] = (int)number;
    return SKW_OK;
  case SKW_OPTION_COUNT:
    SKW_TRY(skw_option_number(option, word, &number));
    ((size_t *)field)[index] = (size_t)number;
    return SKW_OK;
  default:
    SKW_TRY(skw_option_number(option, word, &number));
    ((double *)field)[index] = number;
    return SKW_OK;
  }
}

static bool takes_idle_value(const skw_option *option, skw_words *words) {
  if (!option->values || words->left == 0)
    return false;
  const char *word = skw_words_take(words);
  double given = 0, idle = 0;
  if (skw_parse_quantity(option->values, SKW_OPTION_NUMBER, &idle) != SKW_OK)
    return strcasecmp(word, option->values) == 0;
  return skw_parse_quantity(word, SKW_OPTION_NUMBER, &given) == SKW_OK && given == idle;
}

static skw_status read_values(const skw_option *option, skw_words *words, void *field) {
  const int count = count_obligatory_values(option->values);
  if (option->kind == SKW_OPTION_REFUSED)
    return takes_idle_value(option, words)
               ? SKW_OK
               : skw_fail(SKW_ERROR_ARGUMENT, "not supported. %s", option->help);
  if (words->left < count)
    return skw_fail(SKW_ERROR_ARGUMENT, "it needs %s", option->values);
  if (option->kind == SKW_OPTION_CUSTOM)
    return option->read(words, field);
  if (option->kind == SKW_OPTION_ON || option->kind == SKW_OPTION_OFF)
    *(bool *)field = option->kind == SKW_OPTION_ON;
  for (int i = 0; i < count; i++)
    SKW_TRY(read_value(option, skw_words_take(words), field, i));
  return SKW_OK;
}

const char *skw_flag_name(const char *flag) {
  flag += *flag == '-';
  return flag + (*flag == '-');
}

skw_status skw_options_read_flag(const skw_option_table *table, skw_words *words, void *settings) {
  const char *flag = skw_words_take(words), *name = skw_flag_name(flag);
  const skw_option *option = skw_options_find(table, name);
  if (!option)
    return fail_unknown(table, flag, name);
  const skw_status status = read_values(option, words, (char *)settings + option->offset);
  return status == SKW_OK ? SKW_OK : skw_fail(status, "-%s: %s", name, skw_last_error());
}

skw_status skw_options_parse(const skw_option_table *table, skw_words words, void *settings,
                             const char **operands, size_t capacity, size_t *operand_count) {
  size_t count = 0;
  bool flags_ended = false;
  while (words.left > 0) {
    const char *word = *words.next;
    if (!flags_ended && strcmp(word, "--") == 0) {
      flags_ended = true;
      skw_words_take(&words);
    } else if (!flags_ended && word[0] == '-' && word[1]) {
      SKW_TRY(skw_options_read_flag(table, &words, settings));
    } else if (count < capacity) {
      operands[count++] = skw_words_take(&words);
    } else {
      return skw_fail(SKW_ERROR_ARGUMENT, "unexpected argument '%s'; usage: %s %s", word,
                      table->command, table->usage);
    }
  }
  if (operand_count)
    *operand_count = count;
  return SKW_OK;
}

bool skw_options_want_help(skw_words words) {
  for (int i = 0; i < words.left && strcmp(words.next[i], "--") != 0; i++)
    if (position_in("-h -help --help", " ", words.next[i], strncmp) >= 0)
      return true;
  return false;
}
