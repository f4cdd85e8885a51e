#include "io/plain_text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "io/text.h"
#include "runtime/error.h"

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

static skw_status convert_utf16(skw_text *text) {
  const unsigned char *bytes = (const unsigned char *)text->chars;
  if (text->length < 2 || (memcmp(bytes, "\xff\xfe", 2) != 0 && memcmp(bytes, "\xfe\xff", 2) != 0))
    return SKW_OK;
  const size_t high = bytes[0] == 0xff;
  skw_text narrow = {0};
  for (size_t i = 0; i + 1 < text->length; i += 2) {
    unsigned code = (unsigned)bytes[i + high] << 8 | bytes[i + 1 - high];
    code = code >= 0xd800 && code < 0xe000 ? '?' : code;
    const size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : 3;
    static const unsigned leads[] = {0, 0, 0xc0, 0xe0};
    const unsigned char encoded[] = {(unsigned char)(leads[length] | code >> 6 * (length - 1)),
                                     0x80 | ((length == 3 ? code >> 6 : code) & 0x3f),
                                     0x80 | (code & 0x3f)};
    skw_text_append(&narrow, encoded, length);
  }
  skw_text_release(text);
  *text = narrow;
  return skw_text_status(text);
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
    status = convert_utf16(&text);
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
