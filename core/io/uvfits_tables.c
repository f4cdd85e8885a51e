/* The antenna, frequency and source tables of a UVFITS file. Each may be missing. */
#include <string.h>

#include "io/fits_table_check.h"
#include "io/uvfits_layout.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/units.h"

enum { MAX_STATIONS = 1 << 16 };

/* Moves to a table, and returns how many rows it has; zero if there is none, or it is cut short. */
static size_t find_table(fitsfile *file, const char *name) {
  LONGLONG rows = 0;
  int code = 0;
  fits_movnam_hdu(file, ANY_HDU, (char *)name, 0, &code);
  fits_get_num_rowsll(file, &rows, &code);
  const FITSfile *state = file->Fptr;
  if (code != 0 || rows <= 0 || state->rowlength <= 0 ||
      rows > (state->filesize - state->datastart) / state->rowlength)
    return 0;
  return (size_t)rows;
}

static int find_column(fitsfile *file, const char *name, int *type, LONGLONG *repeat) {
  int column = 0, code = 0;
  LONGLONG width = 0;
  fits_get_colnum(file, CASEINSEN, (char *)name, &column, &code);
  fits_get_coltypell(file, column, type, repeat, &width, &code);
  return code == 0 ? column : 0;
}

/* Item `item` of a cell, both counted from zero. */
static double cell(fitsfile *file, const char *name, size_t row, size_t item, double otherwise) {
  int type = 0, code = 0;
  LONGLONG repeat = 0;
  double value = 0;
  const int column = find_column(file, name, &type, &repeat);
  if (column == 0 || type < TBYTE || type == TSTRING || type == TLOGICAL || type > TDOUBLE ||
      (LONGLONG)item >= repeat)
    return otherwise;
  fits_read_col(file, TDOUBLE, column, (LONGLONG)row + 1, (LONGLONG)item + 1, 1, NULL, &value, NULL,
                &code);
  return code == 0 && isfinite(value) ? value : otherwise;
}

static int whole_cell(fitsfile *file, const char *name, size_t row) {
  const double value = cell(file, name, row, 0, (double)row + 1);
  return fabs(value) < 1e9 ? (int)value : -1;
}

static void text_cell(fitsfile *file, const char *name, size_t row, char text[SKW_NAME_SIZE]) {
  int type = 0, code = 0;
  LONGLONG repeat = 0;
  const int column = find_column(file, name, &type, &repeat);
  if (column && type == TSTRING && file->Fptr->tableptr[column - 1].twidth < SKW_NAME_SIZE &&
      repeat < SKW_NAME_SIZE)
    fits_read_col(file, TSTRING, column, (LONGLONG)row + 1, 1, 1, NULL, &text, NULL, &code);
}

/* Offsets from an array centre have their x axis in its meridian. */
static void read_position(fitsfile *file, size_t row, const double centre[3], double position[3]) {
  const double longitude = atan2(centre[1], centre[0]);
  const double x = cell(file, "STABXYZ", row, 0, 0), y = cell(file, "STABXYZ", row, 1, 0);
  position[0] = centre[0] + x * cos(longitude) - y * sin(longitude);
  position[1] = centre[1] + x * sin(longitude) + y * cos(longitude);
  position[2] = centre[2] + cell(file, "STABXYZ", row, 2, 0);
}

static skw_status read_stations(skw_set *set) {
  fitsfile *file = set->file;
  const size_t rows = find_table(file, "AIPS AN");
  size_t count = 0;
  for (size_t row = 0; row < rows; row++) {
    const size_t number = (size_t)whole_cell(file, "NOSTA", row);
    count = number > count && number <= MAX_STATIONS ? number : count;
  }
  set->info.stations = set->stations = skw_allocate_zeroed(count, sizeof *set->stations);
  if (!set->stations)
    return SKW_ERROR_MEMORY;
  set->info.station_count = count;
  if (rows == 0)
    return SKW_OK;

  const double centre[] = {skw_fits_number(file, "ARRAYX", 0), skw_fits_number(file, "ARRAYY", 0),
                           skw_fits_number(file, "ARRAYZ", 0)};
  for (size_t row = 0; row < rows; row++) {
    const size_t index = (size_t)whole_cell(file, "NOSTA", row) - 1;
    if (index >= count)
      continue;
    text_cell(file, "ANNAME", row, set->stations[index].name);
    read_position(file, row, centre, set->stations[index].position);
    set->stations[index].diameter = cell(file, "DIAMETER", row, 0, 0);
  }
  char system[SKW_NAME_SIZE];
  skw_uvfits_text(file, "TIMSYS", system);
  if (!system[0])
    skw_uvfits_text(file, "TIMESYS", system);
  if (strcmp(system, "IAT") == 0)
    set->offsets[UVFITS_DATE] -= skw_fits_number(file, "IATUTC", 0) / SKW_SECONDS_A_DAY;
  return SKW_OK;
}

static void fill_window(skw_set *set, size_t number, double offset, double step) {
  const size_t channels = set->channels.length;
  double *frequencies = set->spectra + 2 * number * channels, *widths = frequencies + channels;
  for (size_t i = 0; i < channels; i++) {
    frequencies[i] = set->channels.value + offset + ((double)i - set->channels.pixel) * step;
    widths[i] = fabs(step);
  }
  skw_window *window = &set->windows[number];
  *window = (skw_window){(uint32_t)number, (uint32_t)channels, frequencies, widths, 0, {0}};
  for (size_t i = 0; i < set->correlations.length; i++) {
    const uvfits_axis *axis = &set->correlations;
    const double code = axis->value + ((double)i - axis->pixel) * axis->step;
    window->correlations[window->correlation_count++] =
        skw_correlation_from_fits(fabs(code) < 100 ? lround(code) : 0);
  }
}

static skw_status read_setup(skw_set *set, size_t row) {
  set->setup_numbers[row] = whole_cell(set->file, "FRQSEL", row);
  for (size_t band = 0; band < set->ifs.length; band++) {
    const double offset = cell(set->file, "IF FREQ", row, band, NAN);
    if (isnan(offset))
      return skw_fail(SKW_ERROR_INPUT, "its AIPS FQ table has no frequency for IF %zu", band + 1);
    double step = cell(set->file, "CH WIDTH", row, band, 0);
    /* Some writers leave the sign of a falling band to the header and the sideband. */
    if (step == 0)
      step = set->channels.step;
    else if (set->channels.step < 0 && cell(set->file, "SIDEBAND", row, band, 1) < 0)
      step = -fabs(step);
    fill_window(set, row * set->ifs.length + band, offset, step);
  }
  return SKW_OK;
}

static skw_status read_windows(skw_set *set) {
  size_t rows = find_table(set->file, "AIPS FQ");
  if (rows == 0 && set->ifs.length > 1)
    return skw_fail(SKW_ERROR_INPUT, "it has %zu IFs, but no AIPS FQ table with their frequencies",
                    set->ifs.length);
  rows = rows > 1 && !set->has[UVFITS_SETUP] ? 1 : rows;
  set->setup_count = rows ? rows : 1;
  const size_t count = set->setup_count * set->ifs.length;
  if ((double)count * (double)set->channels.length > 0x1p26)
    return skw_fail(SKW_ERROR_INPUT, "it lists more than 2^26 channels");
  set->setup_numbers = skw_allocate(set->setup_count, sizeof *set->setup_numbers);
  set->spectra = skw_allocate(2 * count * set->channels.length, sizeof *set->spectra);
  set->info.windows = set->windows = skw_allocate(count, sizeof *set->windows);
  if (!set->setup_numbers || !set->spectra || !set->windows)
    return SKW_ERROR_MEMORY;
  set->info.window_count = count;
  if (rows == 0)
    fill_window(set, 0, 0, set->channels.step);
  for (size_t row = 0; row < rows; row++)
    SKW_TRY(read_setup(set, row));
  return SKW_OK;
}

static void read_source(skw_set *set, size_t row) {
  fitsfile *file = set->file;
  skw_field *field = &set->fields[row];
  const double ra = cell(file, "RAOBS", row, 0, 0), dec = cell(file, "DECOBS", row, 0, 0);
  set->source_numbers[row] = whole_cell(file, "ID. NO.", row);
  text_cell(file, "SOURCE", row, field->name);
  field->ra = skw_wrap_ra(SKW_DEGREE * cell(file, "RAEPO", row, 0, NAN));
  field->dec = SKW_DEGREE * cell(file, "DECEPO", row, 0, NAN);
  field->pointing_ra = ra != 0 || dec != 0 ? skw_wrap_ra(SKW_DEGREE * ra) : field->ra;
  field->pointing_dec = ra != 0 || dec != 0 ? SKW_DEGREE * dec : field->dec;
  const double equinox = cell(file, "EPOCH", row, 0, 0);
  if (equinox < 0)
    skw_uvfits_refuse_frame(field, "APP");
  skw_uvfits_check_equinox(field, equinox);
  const double shift = cell(file, "FREQOFF", row, 0, 0);
  if (fabs(shift) > 1e-6 * set->channels.value)
    set->services->log(set->services, SKW_LOG_WARNING,
                       "the frequency offset of UVFITS source %s, %g Hz, is not applied",
                       field->name, shift);
}

static skw_status read_fields(skw_set *set) {
  const size_t rows = set->has[UVFITS_SOURCE] ? find_table(set->file, "AIPS SU") : 0;
  const size_t count = rows ? rows : 1;
  set->info.fields = set->fields = skw_allocate_zeroed(count, sizeof *set->fields);
  if (!set->fields)
    return SKW_ERROR_MEMORY;
  set->info.field_count = count;
  if (rows == 0) {
    set->fields[0] = set->centre;
    return SKW_OK;
  }
  set->source_numbers = skw_allocate(rows, sizeof *set->source_numbers);
  if (!set->source_numbers)
    return SKW_ERROR_MEMORY;
  for (size_t row = 0; row < rows; row++)
    read_source(set, row);
  return SKW_OK;
}

skw_status skw_uvfits_read_tables(skw_set *set) {
  SKW_TRY(skw_fits_check_tables(set->file));
  SKW_TRY(read_stations(set));
  SKW_TRY(read_windows(set));
  SKW_TRY(read_fields(set));
  if (find_table(set->file, "AIPS FG") > 0)
    set->services->log(set->services, SKW_LOG_WARNING,
                       "the UVFITS file has a flag table (AIPS FG), which is not applied");
  int code = 0;
  fits_movabs_hdu(set->file, 1, NULL, &code);
  fits_clear_errmsg();
  return skw_fits_status(code, SKW_ERROR_INPUT, "the header");
}
