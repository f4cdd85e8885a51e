#include "io/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "io/output_file.h"
#include "runtime/error.h"
#include "runtime/memory.h"

/* Room for `length` more characters, which are counted at once; NULL if there is none. */
static char *extend(skw_text *text, size_t length) {
  if (!text->failed && text->length + length >= text->capacity) {
    const size_t capacity = 2 * (text->length + length) + 64;
    char *grown = skw_reallocate(text->chars, capacity, 1);
    text->failed = !grown;
    if (grown) {
      text->chars = grown;
      text->capacity = capacity;
    }
  }
  if (text->failed)
    return NULL;
  text->length += length;
  text->chars[text->length] = 0;
  return text->chars + text->length - length;
}

void skw_text_append(skw_text *text, const void *data, size_t length) {
  char *room = extend(text, length);
  if (room && length > 0)
    memcpy(room, data, length);
}

void skw_text_print(skw_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  char *room = extend(text, length);
  if (!room)
    return;
  va_start(arguments, format);
  (void)vsnprintf(room, length + 1, format, arguments);
  va_end(arguments);
}

/* The bytes in the UTF-8 character at `at`, or 0 if it is malformed, as in a Latin-1 file name. */
static size_t character_length(const unsigned char *at) {
  if (*at < 0x80)
    return 1;
  const size_t length = *at < 0xC2 ? 0 : *at < 0xE0 ? 2 : *at < 0xF0 ? 3 : *at < 0xF5 ? 4 : 0;
  for (size_t i = 1; i < length; i++)
    if ((at[i] & 0xC0) != 0x80)
      return 0;
  const bool overlong = (*at == 0xE0 && at[1] < 0xA0) || (*at == 0xF0 && at[1] < 0x90);
  const bool unassigned = (*at == 0xED && at[1] >= 0xA0) || (*at == 0xF4 && at[1] >= 0x90);
  return overlong || unassigned ? 0 : length;
}

void skw_text_utf8(skw_text *text, const char *string) {
  for (const unsigned char *at = (const unsigned char *)string; *at;) {
    const size_t length = character_length(at);
    if (length > 0)
      skw_text_append(text, at, length);
    else
      skw_text_print(text, "%c%c", 0xC0 | *at >> 6, 0x80 | (*at & 0x3F));
    at += length > 0 ? length : 1;
  }
}

void skw_text_html(skw_text *text, const char *string) {
  for (const unsigned char *at = (const unsigned char *)string; *at;) {
    const size_t length = character_length(at);
    if (length > 0 && *at >= ' ' && !strchr("<>&\"'", *at))
      skw_text_append(text, at, length);
    else
      skw_text_print(text, "&#%d;", *at);
    at += length > 0 ? length : 1;
  }
}

void skw_text_csv(skw_text *text, const char *string) {
  const bool quoted = strpbrk(string, ",;\"# \t\r\n") != NULL;
  const bool guarded = *string && strchr("=+-@'\t\r", *string);
  skw_text plain = {0};
  skw_text_utf8(&plain, string);
  text->failed |= plain.failed;
  skw_text_print(text, "%s%s", quoted ? "\"" : "", guarded ? "'" : "");
  for (size_t i = 0; i < plain.length; i++)
    skw_text_append(text, plain.chars[i] == '"' ? "\"\"" : &plain.chars[i],
                    1 + (plain.chars[i] == '"'));
  skw_text_append(text, "\"", quoted);
  skw_text_release(&plain);
}

void skw_text_base64(skw_text *text, const void *data, size_t length) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
  const unsigned char *bytes = data;
  char *room = extend(text, (length + 2) / 3 * 4);
  for (size_t i = 0; room && i < length; i += 3) {
    unsigned group = 0;
    for (size_t k = 0; k < 3; k++)
      group = group << 8 | (i + k < length ? bytes[i + k] : 0);
    for (size_t k = 0; k < 4; k++)
      *room++ = digits[i + k <= length ? group >> (18 - 6 * k) & 63 : 64];
  }
}

void skw_text_add_entry(skw_text *list, const char *entry) {
  skw_text_append(list, entry, strlen(entry) + 1);
}

const char *skw_text_next_entry(const skw_text *list, const char *entry) {
  const size_t offset = entry ? (size_t)(entry - list->chars) + strlen(entry) + 1 : 0;
  return offset < list->length ? list->chars + offset : NULL;
}

skw_status skw_text_status(const skw_text *text) {
  return text->failed ? skw_fail(SKW_ERROR_MEMORY, "out of memory") : SKW_OK;
}

void skw_text_release(skw_text *text) {
  skw_release(text->chars);
  *text = (skw_text){0};
}

skw_status skw_text_save(skw_text *text, const char *path) {
  skw_output output = {0};
  skw_status status = skw_text_status(text);
  if (status == SKW_OK)
    status = skw_output_begin(path, &output);
  if (status == SKW_OK) {
    (void)fwrite(text->chars ? text->chars : "", 1, text->length, output.stream);
    status = skw_output_commit(&output);
  }
  skw_text_release(text);
  return status;
}
