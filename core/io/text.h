/* Text that grows. Start it zeroed; running out of memory is reported once, at the end. */
#ifndef SKW_IO_TEXT_H
#define SKW_IO_TEXT_H

#include <stdbool.h>

#include "skyweft/services.h"

typedef struct skw_text {
  char *chars; /* ends in a zero; NULL until something is added */
  size_t length, capacity;
  bool failed;
} skw_text;

void skw_text_append(skw_text *text, const void *data, size_t length);
void skw_text_print(skw_text *text, const char *format, ...) SKW_PRINTF(2, 3);

/* As valid UTF-8, as HTML character data, and in base 64. A malformed byte is taken as Latin-1. */
void skw_text_utf8(skw_text *text, const char *string);
void skw_text_html(skw_text *text, const char *string);
void skw_text_base64(skw_text *text, const void *data, size_t length);
/* As a cell of a CSV file, in UTF-8. Text that a spreadsheet would run as a formula gets an
 * apostrophe before it, and so does text that starts with one. */
void skw_text_csv(skw_text *text, const char *string);

/* As a list of strings, each with its zero. */
void skw_text_add_entry(skw_text *list, const char *entry);
/* The entry after `entry`, the first after NULL, and NULL after the last. */
const char *skw_text_next_entry(const skw_text *list, const char *entry);

skw_status skw_text_status(const skw_text *text);
void skw_text_release(skw_text *text);

/* Writes the text as a file, and releases it. */
skw_status skw_text_save(skw_text *text, const char *path);

#endif
