/* Tables of text as people save them: any line ending, byte-order mark, separator and quoting. */
#ifndef SKW_IO_LINES_H
#define SKW_IO_LINES_H

#include "skyweft/services.h"

enum { SKW_MAX_FIELDS = 999, SKW_MAX_LINE = 16384 };

typedef struct skw_lines {
  const char *path;
  char *text, *next;
  size_t number; /* of the line that was returned last */
} skw_lines;

skw_status skw_lines_open(const char *path, skw_lines *lines);
void skw_lines_close(skw_lines *lines);

/* Trimmed, or NULL at the end. Skips blank lines, rules and rows of separators. */
const char *skw_lines_next(skw_lines *lines);
/* The same, but a quoted cell may go on over several lines, whose ends become spaces. */
const char *skw_lines_next_row(skw_lines *lines);

/* It starts with a word such as Total, as a spreadsheet's last row may. */
int skw_is_total(const char *line);

/* It starts with '#', and not with a spreadsheet's error such as #N/A. */
int skw_is_comment(const char *line);

/* Puts "PATH, line N: " before the last error, unless `status` is SKW_OK. */
skw_status skw_lines_blame(const skw_lines *lines, skw_status status);

typedef struct skw_line_items {
  size_t count; /* without empty fields at the end */
  char *items[SKW_MAX_FIELDS];
  char text[SKW_MAX_LINE];
} skw_line_items;

/* A tab, semicolon, bar or comma; or a space, for any run of blanks. */
char skw_guess_separator(const char *line);

/* Fields are trimmed and unquoted. Square brackets keep their contents together, and a '#' after a
 * blank starts a comment. */
skw_status skw_split(const char *line, char separator, skw_line_items *fields);
/* As programs write CSV: only double quotes are special, and empty fields at the end count. */
skw_status skw_split_strictly(const char *line, char separator, skw_line_items *fields);

/* A whole text as one finite number, with a decimal point or comma. Returns 0 if it is not. */
int skw_read_number(const char *text, double *value);

/* Lists of words are separated by spaces. Letter case is ignored. */
int skw_is_one_of(const char *text, const char *words);

/* A column's title is one of its names, perhaps with a unit after it: "Flux (mJy)". */
typedef struct skw_unit {
  const char *names;
  double factor;
} skw_unit;

typedef struct skw_title {
  const char *names;
  const skw_unit *units; /* ends with a zeroed one; may be NULL */
} skw_title;

/* The factor of a unit such as "mJy / beam" or "10**-3 Jy"; zero if it is none of these. */
double skw_read_unit(const char *text, const skw_unit *units);

/* A number, perhaps followed by one of the units, whose factor then replaces `factor`. */
int skw_read_quantity(const char *text, const skw_unit *units, double *value, double *factor);

/* Which of the titles `text` is, or -1. `factor` is that of its unit, and zero if it has none. */
int skw_match_title(const char *text, const skw_title *titles, int count, double *factor);

#endif
