/* Flags, as every subcommand reads them: one table drives parsing, the help, the man page and the
 * shell's completion. */
#ifndef SKW_FLAGS_OPTIONS_H
#define SKW_FLAGS_OPTIONS_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "skyweft/services.h"

/* What a flag's values are, and the type of the field that takes them. A flag with several values
 * fills an array. A bare number is in the first unit named. */
typedef enum skw_option_kind {
  SKW_OPTION_HEADING,   /* no flag: `help` is the title of the group that follows */
  SKW_OPTION_ON,        /* bool, set */
  SKW_OPTION_OFF,       /* bool, cleared */
  SKW_OPTION_TEXT,      /* const char *, pointing into the arguments */
  SKW_OPTION_CHOICE,    /* int or enum: the position of the word in `values`, as in "cpu|gpu" */
  SKW_OPTION_INTEGER,   /* int */
  SKW_OPTION_COUNT,     /* size_t */
  SKW_OPTION_NUMBER,    /* double */
  SKW_OPTION_DEGREES,   /* double, radians: deg, amin, asec, masec, uasec, rad */
  SKW_OPTION_ARCSEC,    /* the same, but a bare number is in arcseconds */
  SKW_OPTION_FLUX,      /* double, Jy: Jy, kJy, mJy, uJy, nJy */
  SKW_OPTION_FREQUENCY, /* double, Hz: Hz, kHz, MHz, GHz */
  SKW_OPTION_DURATION,  /* double, seconds: s, min, h */
  SKW_OPTION_GIGABYTES, /* double, bytes: GB, MB, kB, TB, in powers of 1024 */
  SKW_OPTION_CUSTOM,    /* `read` takes the values */
  SKW_OPTION_HINT,      /* accepted with its values, and has no effect; `help` says why */
  SKW_OPTION_REFUSED /* an error, but for any `values`, which change nothing; `help` says what to do
                        instead */
} skw_option_kind;

/* The arguments that are not yet read. */
typedef struct skw_words {
  const char *const *next;
  int left;
} skw_words;

typedef struct skw_option {
  const char *names; /* without dashes; further spellings follow after spaces */
  /* A word for each value, as "WIDTH HEIGHT"; optional ones in brackets. The shell completes the
   * lower-case alternatives of a word such as "cpu|cuda|NAME". */
  const char *values;
  const char *help;
  skw_option_kind kind;
  size_t offset;    /* of the field in the settings */
  double low, high; /* the range allowed, in the field's unit; any if both are zero */
  /* Takes its values with skw_words_take; the obligatory ones are known to be there. The flag's
   * name is put in front of its message. */
  skw_status (*read)(skw_words *words, void *field);
} skw_option;

typedef struct skw_option_table {
  const char *command; /* as typed: "skyweft info" */
  const char *usage;   /* what follows the command: "[FLAGS] FILE..." */
  const char *about;
  const skw_option *options;
  size_t count;
} skw_option_table;

/* As `low`, for a value that must be positive. */
#define SKW_ABOVE_ZERO 1e-300

#define SKW_COUNT(array) (sizeof(array) / sizeof *(array))

static inline const char *skw_words_take(skw_words *words) {
  words->left--;
  return *words->next++;
}

/* Where the next item of a list starts; at its final zero if there is none. */
static inline const char *skw_next_item(const char *item, const char *separators) {
  item += strcspn(item, separators);
  return item + (*item != 0);
}

/* Reads the flag at the head of `words`, and its values, into `settings`. */
skw_status skw_options_read_flag(const skw_option_table *table, skw_words *words, void *settings);

/* Reads all the arguments; a later flag overrides an earlier one. Those that are neither flags nor
 * values, and all after "--", go into `operands`, which has room for `capacity`. */
skw_status skw_options_parse(const skw_option_table *table, skw_words words, void *settings,
                             const char **operands, size_t capacity, size_t *operand_count);

/* The flag without its one or two dashes. */
const char *skw_flag_name(const char *flag);

/* The entry for a name without dashes, or NULL. */
const skw_option *skw_options_find(const skw_option_table *table, const char *name);

/* Whether the arguments hold -help, --help or -h. */
bool skw_options_want_help(skw_words words);
void skw_options_print_help(const skw_option_table *table, FILE *stream);

/* One finite number with an optional unit, for the kinds from NUMBER to GIGABYTES. */
skw_status skw_parse_quantity(const char *text, skw_option_kind kind, double *value);

/* The same, held to the option's range, and to whole numbers for INTEGER and COUNT. */
skw_status skw_option_number(const skw_option *option, const char *word, double *value);

/* The number of single-letter edits and swaps between two names. */
size_t skw_edit_distance(const char *a, size_t a_length, const char *b, size_t b_length);

#endif
