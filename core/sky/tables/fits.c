/* FITS tables, binary or ASCII. The first that has positions and fluxes is read. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/fits_table_check.h"
#include "runtime/memory.h"
#include "runtime/plain_locale.h"
#include "sky/tables/astropy.h"

enum { LONGEST_CELL = 1023, NUMBER_TEXT = 26 };

/* A column that is read. Its cell becomes text, so that all formats share one reading of a row. */
typedef struct cell {
  int column, type; /* as cfitsio has them; a negative type is of variable length */
  LONGLONG repeat, width;
  long start;            /* in an ASCII table, from 1; else zero */
  char null[FLEN_VALUE]; /* of an ASCII table */
  char text[LONGEST_CELL + 1];
} cell;

typedef struct reader {
  skw_reading *in;
  fitsfile *file;
  int code;
  size_t count;
  cell *cells;
} reader;

static skw_status status_of(const reader *r) {
  char text[FLEN_STATUS];
  if (r->code == 0)
    return SKW_OK;
  fits_get_errstatus(r->code, text);
  fits_clear_errmsg();
  return skw_fail(SKW_ERROR_INPUT, "%s", text);
}

/* Empty if it is missing. A number of zero is no part of the key. */
static const char *read_key(fitsfile *file, const char *stem, int number, char value[FLEN_VALUE]) {
  char key[FLEN_KEYWORD];
  int code = 0;
  (void)snprintf(key, sizeof key, "%s%.0d", stem, number);
  if (fits_read_key_str(file, key, value, NULL, &code) != 0)
    *value = 0;
  return value + strspn(value, " ");
}

static skw_status list_columns(reader *r, skw_table *table) {
  char value[FLEN_VALUE];
  int count = 0;
  fits_get_num_cols(r->file, &count, &r->code);
  table->count = 0;
  for (int i = 1; i <= count && i <= SKW_MAX_FIELDS; i++) {
    const char *title = read_key(r->file, "TTYPE", i, value);
    skw_table_column *column = skw_table_add(table, title, strlen(title));
    (void)snprintf(column->unit_text, sizeof column->unit_text, "%.39s",
                   read_key(r->file, "TUNIT", i, value));
  }
  table->has_nulls = true;
  skw_table_match(table);
  return status_of(r);
}

/* astropy's lines are cut into cards, of which all but the last end in a backslash. */
static void read_comments(reader *r, skw_text *yaml) {
  static const char start[] = "COMMENT ";
  enum { ROOM = 70 };
  int count = 0;
  bool within = false;
  fits_get_hdrspace(r->file, &count, NULL, &r->code);
  for (int i = 1; i <= count && yaml->length <= SKW_MAX_ASTROPY_HEADER; i++) {
    char card[FLEN_CARD] = "";
    if (fits_read_record(r->file, i, card, &r->code) != 0 ||
        strncmp(card, start, strlen(start)) != 0)
      continue;
    const char *text = card + strlen(start);
    if (strstr(text, "-ASTROPY-SERIALIZED-COLUMNS--"))
      within = strstr(text, "BEGIN") != NULL;
    else if (within && strlen(text) == ROOM + 1 && text[ROOM] == '\\')
      skw_text_append(yaml, text, ROOM);
    else if (within)
      skw_text_print(yaml, "%s\n", text);
  }
}

static skw_status read_keywords(reader *r) {
  static const char *const keys[] = {"FREQ", "REFFREQ", "FREQ0", "RADECSYS", "RADESYS", "EQUINOX"};
  skw_reading *in = r->in;
  char value[FLEN_VALUE];
  /* EPOCH is the old name of EQUINOX, but some use it for a date. */
  if (skw_fits_number(r->file, "EPOCH", 0) == 1950)
    in->frame.equinox = 1950;
  for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
    SKW_TRY(skw_reading_keyword(in, keys[i], read_key(r->file, keys[i], 0, value)));
  return SKW_OK;
}

/* A column of coordinates may have a frame of its own. */
static skw_status read_column_frame(reader *r) {
  skw_table *table = &r->in->table;
  const int number = (int)(table->first[SKW_ROLE_RA] - table->columns) + 1;
  char system[FLEN_VALUE], equinox[FLEN_VALUE];
  SKW_TRY(skw_reading_keyword(r->in, "RADESYS", read_key(r->file, "RADE", number, system)));
  return skw_reading_keyword(r->in, "EQUINOX", read_key(r->file, "EQUI", number, equinox));
}

static skw_status describe(reader *r) {
  skw_text yaml = {0};
  SKW_TRY(read_keywords(r));
  SKW_TRY(read_column_frame(r));
  read_comments(r, &yaml);
  const skw_status status = skw_astropy_describe(r->in, &yaml, &(char){0});
  skw_text_release(&yaml);
  SKW_TRY(status);
  return skw_table_take_units(&r->in->table);
}

static skw_status count_rows(reader *r, LONGLONG *rows) {
  LONGLONG header = 0, data = 0, end = 0;
  struct stat facts = {0};
  fits_get_num_rowsll(r->file, rows, &r->code);
  fits_get_hduaddrll(r->file, &header, &data, &end, &r->code);
  SKW_TRY(status_of(r));
  if (*rows > SKW_MAX_SOURCES)
    return skw_fail(SKW_ERROR_INPUT, "it has %lld rows, and may hold %d sources at most", *rows,
                    SKW_MAX_SOURCES);
  const double bytes = (double)*rows * skw_fits_number(r->file, "NAXIS1", 0);
  if (stat(r->in->path, &facts) != 0 || (double)data + bytes > (double)facts.st_size)
    return skw_fail(SKW_ERROR_INPUT, "it is cut short of the %lld rows that it claims", *rows);
  return SKW_OK;
}

static void add_cell(reader *r, const skw_table_column *column, const char **texts) {
  const ptrdiff_t index = column - r->in->table.columns;
  cell *own = &r->cells[r->count++];
  char value[FLEN_VALUE];
  int kind = 0;
  *own = (cell){.column = (int)index + 1};
  fits_get_coltypell(r->file, own->column, &own->type, &own->repeat, &own->width, &r->code);
  if (own->type == TSTRING && own->width > own->repeat)
    own->repeat = own->width;
  if (fits_get_hdu_type(r->file, &kind, &r->code) == 0 && kind == ASCII_TBL)
    fits_get_acolparms(r->file, own->column, NULL, &own->start, NULL, NULL, NULL, NULL, NULL, NULL,
                       &r->code);
  (void)snprintf(own->null, sizeof own->null, "%s", read_key(r->file, "TNULL", own->column, value));
  texts[index] = own->text;
}

static skw_status choose_cells(reader *r, const char **texts) {
  const skw_table *table = &r->in->table;
  r->cells = skw_allocate(2 * table->count, sizeof *r->cells);
  if (!r->cells)
    return SKW_ERROR_MEMORY;
  for (const skw_table_column *column = table->columns; column < table->columns + table->count;
       column++) {
    if (column->role)
      add_cell(r, column, texts);
    if (column->mask)
      add_cell(r, column->mask, texts);
  }
  return status_of(r);
}

static void read_numbers(reader *r, cell *own, LONGLONG row, LONGLONG count) {
  double values[LONGEST_CELL / NUMBER_TEXT] = {0};
  char nulls[LONGEST_CELL / NUMBER_TEXT] = {0}, *to = own->text;
  fits_read_colnull_dbl(r->file, own->column, row, 1, count, values, nulls, &(int){0}, &r->code);
  for (LONGLONG i = 0; i < count; i++)
    to += sprintf(to, "%s%.17g", i > 0 ? " " : count > 1 ? "[" : "", nulls[i] ? NAN : values[i]);
  (void)sprintf(to, "%s", count > 1 ? "]" : "");
  if (count == 1 && nulls[0])
    *own->text = 0;
}

static void read_string(reader *r, cell *own, LONGLONG row) {
  char *text = own->text, blank[] = " ";
  fits_read_col_str(r->file, own->column, row, 1, 1, blank, &text, &(int){0}, &r->code);
  const char *start = text + strspn(text, " ");
  memmove(text, start, strlen(start) + 1);
}

/* cfitsio reads a blank field as zero, and misses a null that is set to the right, as astropy's is.
 */
static bool is_blank_field(reader *r, cell *own, LONGLONG row) {
  if (own->start == 0 || own->width < 1 || own->width > LONGEST_CELL)
    return false;
  memset(own->text, 0, (size_t)own->width + 1);
  fits_read_tblbytes(r->file, row, own->start, own->width, (unsigned char *)own->text, &r->code);
  const char *text = own->text + strspn(own->text, " ");
  const size_t length = strlen(own->null);
  return !*text ||
         (strncmp(text, own->null, length) == 0 && !text[length + strspn(text + length, " ")]);
}

static skw_status read_cell(reader *r, cell *own, LONGLONG row) {
  const int type = abs(own->type);
  LONGLONG count = own->repeat;
  if (own->type < 0)
    fits_read_descriptll(r->file, own->column, row, &count, &(LONGLONG){0}, &r->code);
  const LONGLONG most = type == TSTRING ? LONGEST_CELL : LONGEST_CELL / NUMBER_TEXT;
  if (count < 0 || count > most || type == TCOMPLEX || type == TDBLCOMPLEX || type == TBIT)
    return skw_fail(SKW_ERROR_INPUT, "the column '%s' is too wide, or not of real numbers or text",
                    r->in->table.columns[own->column - 1].title);
  char truth = 0, null = 0;
  count = is_blank_field(r, own, row) ? 0 : count;
  *own->text = 0;
  if (count > 0 && type == TSTRING) {
    read_string(r, own, row);
  } else if (count > 0 && type == TLOGICAL) {
    fits_read_colnull_log(r->file, own->column, row, 1, 1, &truth, &null, &(int){0}, &r->code);
    (void)sprintf(own->text, "%s", null ? "" : truth ? "true" : "false");
  } else if (count > 0) {
    read_numbers(r, own, row, count);
  }
  return status_of(r);
}

static skw_status read_row(reader *r, const char *const *texts, LONGLONG row) {
  skw_source source = {0};
  r->in->number = (size_t)row;
  for (size_t i = 0; i < r->count; i++)
    SKW_TRY(read_cell(r, &r->cells[i], row));
  SKW_TRY(skw_table_read_row(r->in, texts, &source));
  return skw_table_keep(r->in, &source);
}

static skw_status read_table(reader *r) {
  const char *texts[SKW_MAX_FIELDS] = {0};
  LONGLONG rows = 0;
  SKW_TRY(describe(r));
  SKW_TRY(count_rows(r, &rows));
  SKW_TRY(choose_cells(r, texts));
  for (LONGLONG row = 1; row <= rows; row++)
    SKW_TRY(read_row(r, texts, row));
  r->in->number = 0;
  return SKW_OK;
}

static skw_status read_extensions(reader *r) {
  skw_table *table = &r->in->table;
  int type = 0, chosen = 0, number = 2;
  SKW_TRY(skw_fits_check_tables(r->file));
  fits_movabs_hdu(r->file, 1, NULL, &r->code);
  SKW_TRY(read_keywords(r));
  skw_fail(SKW_ERROR_INPUT, "it has no table; for a model image, use -predict");
  for (; fits_movabs_hdu(r->file, number, &type, &r->code) == 0; number++) {
    if (type == IMAGE_HDU)
      continue;
    SKW_TRY(list_columns(r, table));
    if (skw_table_require(r->in, table) != SKW_OK)
      continue;
    if (chosen) {
      skw_reading_log(r->in, SKW_LOG_WARNING,
                      "extension %d has sources too, but only extension %d is read", number - 1,
                      chosen - 1);
      continue;
    }
    chosen = number;
    SKW_TRY(read_table(r));
  }
  return chosen ? SKW_OK : r->code == END_OF_FILE ? SKW_ERROR_INPUT : status_of(r);
}

skw_status skw_table_read_fits(skw_reading *in) {
  reader r = {.in = in};
  SKW_TRY(skw_fits_open(in->path, &r.file));
  locale_t before = skw_plain_locale_enter();
  const skw_status status = read_extensions(&r);
  skw_plain_locale_leave(before);
  skw_release(r.cells);
  skw_fits_close(r.file);
  fits_clear_errmsg();
  if (status == SKW_OK)
    return SKW_OK;
  return in->number ? skw_fail(status, "%s, row %zu: %s", in->path, in->number, skw_last_error())
                    : skw_fail(status, "%s: %s", in->path, skw_last_error());
}
