#include "vis/formats/uvfits_columns.h"

enum { NUMBERS_AT_ONCE = 1024 };

size_t skw_uvfits_rows(fitsfile *file) {
  LONGLONG rows = 0;
  int code = 0;
  fits_get_num_rowsll(file, &rows, &code);
  const FITSfile *state = file->Fptr;
  if (code != 0 || rows <= 0 || state->rowlength <= 0 ||
      rows > (state->filesize - state->datastart) / state->rowlength)
    return 0;
  return (size_t)rows;
}

size_t skw_uvfits_find_table(fitsfile *file, const char *name) {
  int code = 0;
  return fits_movnam_hdu(file, ANY_HDU, (char *)name, 0, &code) == 0 ? skw_uvfits_rows(file) : 0;
}

static int find_column(fitsfile *file, const char *name, int *type, LONGLONG *repeat) {
  int column = 0, code = 0;
  LONGLONG width = 0;
  fits_get_colnum(file, CASEINSEN, (char *)name, &column, &code);
  fits_get_coltypell(file, column, type, repeat, &width, &code);
  return code == 0 ? column : 0;
}

static int find_numbers(fitsfile *file, const char *name, LONGLONG *repeat) {
  int type = 0;
  const int column = find_column(file, name, &type, repeat);
  return type < TBYTE || type == TSTRING || type == TLOGICAL || type > TDOUBLE ? 0 : column;
}

double skw_uvfits_cell(fitsfile *file, const char *name, size_t row, size_t item,
                       double otherwise) {
  int code = 0;
  LONGLONG repeat = 0;
  double value = 0;
  const int column = find_numbers(file, name, &repeat);
  if (column == 0 || (LONGLONG)item >= repeat)
    return otherwise;
  fits_read_col(file, TDOUBLE, column, (LONGLONG)row + 1, (LONGLONG)item + 1, 1, NULL, &value, NULL,
                &code);
  return code == 0 && isfinite(value) ? value : otherwise;
}

int skw_uvfits_whole_cell(fitsfile *file, const char *name, size_t row) {
  const double value = skw_uvfits_cell(file, name, row, 0, (double)row + 1);
  return fabs(value) < 1e9 ? (int)value : -1;
}

void skw_uvfits_text_cell(fitsfile *file, const char *name, size_t row, char text[SKW_NAME_SIZE]) {
  int type = 0, code = 0;
  LONGLONG repeat = 0;
  const int column = find_column(file, name, &type, &repeat);
  if (column && type == TSTRING && file->Fptr->tableptr[column - 1].twidth < SKW_NAME_SIZE &&
      repeat < SKW_NAME_SIZE)
    fits_read_col(file, TSTRING, column, (LONGLONG)row + 1, 1, 1, NULL, &text, NULL, &code);
}

bool skw_uvfits_column_differs(fitsfile *file, const char *name, double value) {
  LONGLONG repeat = 0;
  const int column = find_numbers(file, name, &repeat);
  const LONGLONG count = column ? repeat * (LONGLONG)skw_uvfits_rows(file) : 0;
  int code = 0;
  for (LONGLONG done = 0; code == 0 && done < count; done += NUMBERS_AT_ONCE) {
    double numbers[NUMBERS_AT_ONCE];
    const LONGLONG some = count - done < NUMBERS_AT_ONCE ? count - done : NUMBERS_AT_ONCE;
    fits_read_col(file, TDOUBLE, column, done / repeat + 1, done % repeat + 1, some, NULL, numbers,
                  NULL, &code);
    for (LONGLONG i = 0; code == 0 && i < some; i++)
      if (numbers[i] != value)
        return true;
  }
  return false;
}
