#include "io/plain_text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>

#include "io/text.h"
#include "runtime/error.h"
#include "runtime/memory.h"

#define MAX_FILE_BYTES ((size_t)1 << 30)

static skw_status load(const char *path, skw_text *text) {
  FILE *file = fopen(path, "rbe");
  if (!file)
    return skw_fail(SKW_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
  char block[16384];
  size_t length = 0;
  do {
    length = fread(block, 1, sizeof block, file);
    skw_text_append(text, block, length);
  } while (length == sizeof block && !text->failed && text->length <= MAX_FILE_BYTES);
  const int cause = ferror(file) ? errno : 0;
  (void)fclose(file);
  if (cause || text->length > MAX_FILE_BYTES)
    return skw_fail(SKW_ERROR_INPUT, "cannot read %s: %s", path,
                    cause ? strerror(cause) : "a table may hold 1 GB at most");
  return skw_text_status(text);
}

static skw_status convert_utf16(const char *path, skw_text *text) {
  char *from = text->chars;
  if (text->length < 2 || (memcmp(from, "\xff\xfe", 2) != 0 && memcmp(from, "\xfe\xff", 2) != 0))
    return SKW_OK;
  size_t left = text->length, room = left / 2 * 3;
  skw_text narrow = {.chars = skw_allocate_zeroed(room + 1, 1), .capacity = room + 1};
  if (!narrow.chars)
    return SKW_ERROR_MEMORY;
  char *to = narrow.chars;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  const bool opened = (intptr_t)converter != -1;
  const int cause = opened && iconv(converter, &from, &left, &to, &room) != SIZE_MAX ? 0 : errno;
  if (opened)
    iconv_close(converter);
  narrow.length = (size_t)(to - narrow.chars);
  skw_text_release(text);
  *text = narrow;
  return cause ? skw_fail(SKW_ERROR_INPUT, "cannot read %s as UTF-16: %s", path, strerror(cause))
               : SKW_OK;
}

/* Replaces, in place, what editors and spreadsheets put for plain characters. */
static void simplify(char *text) {
  static const char *const replacements[][2] = {{"\r\n", "\n"},
                                                {"\r", "\n"},
                                                {"\x1a", ""},
                                                {"\xef\xbb\xbf", ""},
                                                {"\xe2\x80\x8b", ""},
                                                {"\xc2\xa0", " "},
                                                {"\xe2\x80\xaf", " "},
                                                {"−", "-"},
                                                {"–", "-"},
                                                {"‘", "'"},
                                                {"’", "'"},
                                                {"′", "'"},
                                                {"“", "\""},
                                                {"”", "\""},
                                                {"″", "\""}};
  char *to = text;
  while (*text) {
    size_t i = 0;
    const size_t count =
        *text < ' ' || *text > '~' ? sizeof replacements / sizeof *replacements : 0;
    while (i < count && strncmp(text, replacements[i][0], strlen(replacements[i][0])) != 0)
      i++;
    if (i == count) {
      *to++ = *text++;
      continue;
    }
    text += strlen(replacements[i][0]);
    if (replacements[i][1][0])
      *to++ = replacements[i][1][0];
  }
  *to = 0;
}

skw_status skw_plain_text_read(const char *path, char **chars) {
  skw_text text = {0};
  skw_status status = load(path, &text);
  if (status == SKW_OK)
    status = convert_utf16(path, &text);
  if (status == SKW_OK && text.length == 0)
    status = skw_fail(SKW_ERROR_INPUT, "%s is empty", path);
  else if (status == SKW_OK && strlen(text.chars) != text.length)
    status = skw_fail(SKW_ERROR_INPUT, "%s is not text; save it as CSV", path);
  else if (status == SKW_OK)
    simplify(text.chars);
  if (status != SKW_OK)
    skw_text_release(&text);
  *chars = text.chars;
  return status;
}
