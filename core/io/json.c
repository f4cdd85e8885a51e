#include "io/json.h"

#include <math.h>
#include <stdio.h>

enum { MOST_DIGITS = 15 };

json_t *skw_json_number(double value, int digits) {
  if (!isfinite(value))
    return json_null();
  char rounded[32];
  (void)snprintf(rounded, sizeof rounded, "%.*g", digits, value);
  return json_loads(rounded, JSON_DECODE_ANY, NULL);
}

json_t *skw_json_string(const char *string) {
  if (!string)
    return json_null();
  skw_text valid = {0};
  skw_text_utf8(&valid, string);
  json_t *value = valid.failed ? NULL : json_string(valid.chars ? valid.chars : "");
  skw_text_release(&valid);
  return value;
}

static void abandon(json_t **container) {
  json_decref(*container);
  *container = NULL;
}

void skw_json_append(json_t **array, json_t *item) {
  if (json_array_append_new(*array, item) != 0)
    abandon(array);
}

void skw_json_set(json_t **object, const char *key, json_t *value) {
  if (json_object_set_new(*object, key, value) != 0)
    abandon(object);
}

static int add_to_text(const char *chars, size_t length, void *text) {
  skw_text_append(text, chars, length);
  return 0;
}

void skw_json_write(json_t *value, skw_text *text) {
  const size_t form = JSON_INDENT(2) | JSON_REAL_PRECISION(MOST_DIGITS);
  if (json_dump_callback(value, add_to_text, text, form) != 0)
    text->failed = true;
  skw_text_print(text, "\n");
  json_decref(value);
}

json_t *skw_json_numbers(const double *values, size_t count, double unit, int digits) {
  json_t *list = json_array();
  for (size_t i = 0; i < count; i++)
    skw_json_append(&list, skw_json_number(values[i] / unit, digits));
  return list;
}
