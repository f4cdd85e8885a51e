/* JSON, through Jansson. A value of NULL means that memory ran out: it passes through these and
 * json_pack, and is reported once, by the text. */
#ifndef SKW_IO_JSON_H
#define SKW_IO_JSON_H

#include <jansson.h>

#include "io/text.h"

/* Rounded to so many digits, at most 15, and an integer if it then is one. Null unless finite. */
json_t *skw_json_number(double value, int digits);
/* Null for NULL. Bytes that are not UTF-8 are taken as Latin-1. */
json_t *skw_json_string(const char *string);

/* An array of the values, each divided by `unit`. */
json_t *skw_json_numbers(const double *values, size_t count, double unit, int digits);

/* Each of these takes over the values that it is given. */
void skw_json_append(json_t **array, json_t *item);
void skw_json_set(json_t **object, const char *key, json_t *value);
void skw_json_write(json_t *value, skw_text *text);

#endif
