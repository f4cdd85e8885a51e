#include "io/fits_table_check.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "io/fits_header.h"
#include "runtime/error.h"

enum { KEY_LENGTH = 8, MOST_COLUMNS = 999, LONGEST_STRING = 68 };

typedef char card_text[SKW_FITS_CARD + 1];

static bool next_card(FILE *stream, card_text card) {
  memset(card, 0, sizeof(card_text));
  return fread(card, 1, SKW_FITS_CARD, stream) > 0;
}

static bool starts_with(const char *card, const char *start) {
  return strncasecmp(card, start, strlen(start)) == 0;
}

static skw_status damaged(const char *key) {
  return skw_fail(SKW_ERROR_INPUT, "a table's header is damaged where %s should be", key);
}

static skw_status check_counts(FILE *stream) {
  static const char *const keys[] = {"BITPIX", "NAXIS",  "NAXIS1", "NAXIS2",
                                     "PCOUNT", "GCOUNT", "TFIELDS"};
  long number = 0;
  for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
    card_text card;
    char start[KEY_LENGTH + 2], *end = NULL;
    (void)snprintf(start, sizeof start, "%-8s=", keys[i]);
    if (!next_card(stream, card) || !starts_with(card, start))
      return damaged(keys[i]);
    number = strtol(card + KEY_LENGTH + 1, &end, 10);
    if (end == card + KEY_LENGTH + 1 || !strchr(" /", *end) || number < 0)
      return damaged(keys[i]);
  }
  if (number > MOST_COLUMNS)
    return skw_fail(SKW_ERROR_INPUT, "a table claims %g columns, but FITS allows %d",
                    (double)number, MOST_COLUMNS);
  return SKW_OK;
}

/* In its place and between quotes, a name is short enough. */
static bool has_safe_name(const char *card) {
  const char *value = card + KEY_LENGTH + 1;
  value += strspn(value, " ");
  if (card[KEY_LENGTH] != '=')
    return !strchr(card, '=');
  if (*value == '\'')
    return value > card + KEY_LENGTH + 1 || strchr(value + 1, '\'');
  return *value != '(' && strcspn(value, " /") <= LONGEST_STRING;
}

static skw_status check_header(FILE *stream) {
  card_text card;
  if (!next_card(stream, card) || !starts_with(card + strspn(card, " "), "XTENSION") ||
      starts_with(card, "XTENSION= 'IMAGE   '") || starts_with(card, "XTENSION= 'IMAGE' "))
    return SKW_OK;
  SKW_TRY(check_counts(stream));
  while (next_card(stream, card) && strncmp(card, "END     ", KEY_LENGTH) != 0)
    if (starts_with(card, "TTYPE") && !has_safe_name(card))
      return damaged("a column's name");
  return SKW_OK;
}

skw_status skw_fits_check_tables(fitsfile *file) {
  FILE *stream = fopen(file->Fptr->filename, "rbe");
  if (!stream)
    return skw_fail(SKW_ERROR_INPUT, "%s", strerror(errno));
  skw_status status = SKW_OK;
  for (int code = 0; code == 0; fits_movrel_hdu(file, 1, NULL, &code)) {
    LONGLONG header = 0, data = 0, end = 0;
    if (fits_get_hduaddrll(file, &header, &data, &end, &code) != 0 ||
        fseeko(stream, end, SEEK_SET) != 0)
      break;
    status = check_header(stream);
    if (status != SKW_OK)
      break;
  }
  (void)fclose(stream);
  return status;
}

bool skw_fits_next_header(fitsfile *file) {
  int here = 0, code = 0;
  fits_get_hdu_num(file, &here);
  return skw_fits_check_tables(file) == SKW_OK && fits_movabs_hdu(file, here + 1, NULL, &code) == 0;
}
