/* A new UVFITS file. Its windows become IFs, so they must have one shape and even channels. */
#include <endian.h>
#include <string.h>

#include "io/dates.h"
#include "io/fits_file.h"
#include "math/units.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "vis/formats/uvfits.h"

/* Coordinates and the date are each two numbers that add up, since a float holds too few digits. */
static const char *const parameter_names[] = {
    "UU",   "VV",       "WW",       "DATE",   "UU",     "VV",       "WW",
    "DATE", "ANTENNA1", "ANTENNA2", "SOURCE", "INTTIM", "BASELINE", "SUBARRAY"};
enum { PARAMETERS = sizeof parameter_names / sizeof *parameter_names, SPLIT = 4 };

struct skw_new_set {
  const skw_set_info *info;
  skw_fits_output fits;
  int code;
  double day;            /* the MJD on which the observation starts */
  size_t order[4];       /* where each of a cell's correlations goes */
  long first_code, step; /* of the STOKES axis */
  uint64_t *groups_done; /* [window_count] */
  uint32_t *numbers;     /* the parameters, or one IF, as stored */
};

static skw_status order_correlations(skw_new_set *set) {
  const skw_window *window = set->info->windows;
  set->step = window->correlations[0] <= SKW_CORR_V ? 1 : -1;
  size_t placed = 0;
  for (long code = set->step; code >= -8 && code <= 4; code += set->step) {
    for (size_t c = 0; c < window->correlation_count; c++) {
      if (window->correlations[c] != skw_correlation_from_fits(code))
        continue;
      set->first_code = placed ? set->first_code : code;
      if (code != set->first_code + (long)placed * set->step)
        return skw_fail(SKW_ERROR_OUTPUT, "UVFITS cannot hold this set of correlations");
      set->order[c] = placed++;
    }
  }
  return SKW_OK;
}

static void put_number(skw_new_set *set, const char *key, double value) {
  fits_write_key_dbl(set->fits.file, key, value, -17, NULL, &set->code);
}

static void put_whole(skw_new_set *set, const char *key, size_t value) {
  fits_write_key_lng(set->fits.file, key, (LONGLONG)value, NULL, &set->code);
}

static void put_text(skw_new_set *set, const char *key, const char *text) {
  fits_write_key_str(set->fits.file, key, text, NULL, &set->code);
}

static void put_date(skw_new_set *set, const char *key) {
  char date[SKW_DATE_TEXT];
  skw_format_date(set->day * SKW_SECONDS_A_DAY, "%F", date);
  if (*date)
    put_text(set, key, date);
}

static void put_axis(skw_new_set *set, int axis, const char *name, double value, double step) {
  char key[SKW_FITS_KEY];
  put_text(set, skw_fits_key(key, "CTYPE", axis), name);
  put_number(set, skw_fits_key(key, "CRVAL", axis), value);
  put_number(set, skw_fits_key(key, "CRPIX", axis), 1);
  put_number(set, skw_fits_key(key, "CDELT", axis), step);
}

static double step_of(const skw_window *window) {
  const size_t last = window->channels - 1;
  return last ? (window->frequencies[last] - window->frequencies[0]) / (double)last
              : window->widths[0];
}

static void write_header(skw_new_set *set) {
  const skw_set_info *info = set->info;
  const skw_window *window = info->windows;
  LONGLONG axes[] = {
      0, 3, window->correlation_count, window->channels, (LONGLONG)info->window_count, 1, 1};
  fits_write_grphdrll(set->fits.file, 1, FLOAT_IMG, 7, axes, PARAMETERS,
                      (LONGLONG)(info->rows / info->window_count), 1, &set->code);
  for (int i = 0; i < PARAMETERS; i++) {
    char key[SKW_FITS_KEY];
    put_text(set, skw_fits_key(key, "PTYPE", i + 1), parameter_names[i]);
    put_number(set, skw_fits_key(key, "PSCAL", i + 1), 1);
    put_number(set, skw_fits_key(key, "PZERO", i + 1), i == 3 ? set->day + SKW_JD_OF_MJD_ZERO : 0);
  }
  put_axis(set, 2, "COMPLEX", 1, 1);
  put_axis(set, 3, "STOKES", (double)set->first_code, (double)set->step);
  put_axis(set, 4, "FREQ", window->frequencies[0], step_of(window));
  put_axis(set, 5, "IF", 1, 1);
  put_axis(set, 6, "RA", info->fields->ra / SKW_DEGREE, 1);
  put_axis(set, 7, "DEC", info->fields->dec / SKW_DEGREE, 1);
  put_text(set, "OBJECT", info->field_count > 1 ? "MULTI" : info->fields->name);
  put_text(set, "TELESCOP", info->telescope);
  put_text(set, "INSTRUME", info->telescope);
  put_text(set, "OBSERVER", info->observer);
  put_text(set, "BUNIT", "Jy");
  put_date(set, "DATE-OBS");
  put_number(set, "EQUINOX", 2000);
  fits_set_hdustruc(set->fits.file, &set->code);
}

static void start_table(skw_new_set *set, const char *name, int columns, char **names,
                        char **forms) {
  fits_create_tbl(set->fits.file, BINARY_TBL, 0, columns, names, forms, NULL, name, &set->code);
  put_whole(set, "EXTVER", 1);
  put_whole(set, "NO_IF", set->info->window_count);
}

static void put_cell(skw_new_set *set, int column, size_t row, size_t item, double value) {
  fits_write_col(set->fits.file, TDOUBLE, column, (LONGLONG)row + 1, (LONGLONG)item + 1, 1, &value,
                 &set->code);
}

static void put_text_cell(skw_new_set *set, int column, size_t row, const char *text) {
  fits_write_col(set->fits.file, TSTRING, column, (LONGLONG)row + 1, 1, 1, &text, &set->code);
}

static void write_stations(skw_new_set *set) {
  char *names[] = {"ANNAME", "STABXYZ", "NOSTA",  "MNTSTA", "STAXOF",
                   "POLTYA", "POLAA",   "POLTYB", "POLAB",  "DIAMETER"};
  char *forms[] = {"16A", "3D", "1J", "1J", "1E", "1A", "1E", "1A", "1E", "1E"};
  const int linear = set->info->windows->correlations[0] >= SKW_CORR_XX;
  start_table(set, "AIPS AN", 10, names, forms);
  static const char *const zeros[] = {"ARRAYX", "ARRAYY", "ARRAYZ", "POLARX",
                                      "POLARY", "UT1UTC", "DATUTC"};
  for (size_t i = 0; i < sizeof zeros / sizeof *zeros; i++)
    put_number(set, zeros[i], 0);
  put_number(set, "FREQ", set->info->windows->frequencies[0]);
  const double turn_a_day = 360.98564736629;
  const double turned = turn_a_day * (set->day - SKW_MJD_OF_J2000) * SKW_DEGREE;
  put_number(set, "DEGPDY", turn_a_day);
  put_number(set, "GSTIA0", skw_wrap_ra(SKW_SIDEREAL_TIME_AT_J2000 + turned) / SKW_DEGREE);
  put_whole(set, "NUMORB", 0);
  put_whole(set, "NOPCAL", 0);
  put_whole(set, "FREQID", 1);
  put_text(set, "ARRNAM", set->info->telescope);
  put_text(set, "FRAME", "ITRF");
  put_text(set, "XYZHAND", "RIGHT");
  put_text(set, "TIMSYS", "UTC");
  put_date(set, "RDATE");
  for (size_t i = 0; i < set->info->station_count; i++) {
    const skw_station *station = &set->info->stations[i];
    put_text_cell(set, 1, i, station->name);
    for (size_t axis = 0; axis < 3; axis++)
      put_cell(set, 2, i, axis, station->position[axis]);
    put_cell(set, 3, i, 0, (double)i + 1);
    put_cell(set, 4, i, 0, 1); /* equatorial */
    put_text_cell(set, 6, i, linear ? "X" : "R");
    put_text_cell(set, 8, i, linear ? "Y" : "L");
    put_cell(set, 9, i, 0, linear ? 90 : 0);
    put_cell(set, 10, i, 0, station->diameter);
  }
}

static void write_windows(skw_new_set *set) {
  const skw_set_info *info = set->info;
  char doubles[24], floats[24], wholes[24];
  (void)snprintf(doubles, sizeof doubles, "%zuD", info->window_count);
  (void)snprintf(floats, sizeof floats, "%zuE", info->window_count);
  (void)snprintf(wholes, sizeof wholes, "%zuJ", info->window_count);
  char *names[] = {"FRQSEL", "IF FREQ", "CH WIDTH", "TOTAL BANDWIDTH", "SIDEBAND"};
  char *forms[] = {"1J", doubles, floats, floats, wholes};
  start_table(set, "AIPS FQ", 5, names, forms);
  put_cell(set, 1, 0, 0, 1);
  for (size_t w = 0; w < info->window_count; w++) {
    const double step = step_of(&info->windows[w]);
    put_cell(set, 2, 0, w, info->windows[w].frequencies[0] - info->windows->frequencies[0]);
    put_cell(set, 3, 0, w, step);
    put_cell(set, 4, 0, w, fabs(step) * info->windows[w].channels);
    put_cell(set, 5, 0, w, step < 0 ? -1 : 1);
  }
}

static void write_fields(skw_new_set *set) {
  char *names[] = {"ID. NO.", "SOURCE", "RAEPO", "DECEPO", "EPOCH", "RAOBS",  "DECOBS",
                   "RAAPP",   "DECAPP", "PMRA",  "PMDEC",  "QUAL",  "CALCODE"};
  char *forms[] = {"1J", "20A", "1D", "1D", "1D", "1D", "1D", "1D", "1D", "1D", "1D", "1J", "4A"};
  start_table(set, "AIPS SU", 13, names, forms);
  for (size_t i = 0; i < set->info->field_count; i++) {
    const skw_field *field = &set->info->fields[i];
    put_cell(set, 1, i, 0, (double)i + 1);
    put_text_cell(set, 2, i, field->name);
    put_cell(set, 3, i, 0, field->ra / SKW_DEGREE);
    put_cell(set, 4, i, 0, field->dec / SKW_DEGREE);
    put_cell(set, 5, i, 0, 2000);
    put_cell(set, 6, i, 0, field->pointing_ra / SKW_DEGREE);
    put_cell(set, 7, i, 0, field->pointing_dec / SKW_DEGREE);
    put_cell(set, 8, i, 0, field->ra / SKW_DEGREE);
    put_cell(set, 9, i, 0, field->dec / SKW_DEGREE);
  }
}

static uint32_t encode(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return htobe32(bits);
}

static void store(skw_new_set *set, uint64_t first, size_t count) {
  const size_t offset = first * sizeof(float), bytes = count * sizeof(float);
  fits_write_ext(set->fits.file, (LONGLONG)offset, (LONGLONG)bytes, set->numbers, &set->code);
}

static void encode_parameters(skw_new_set *set, uint32_t field, const skw_rows *rows, size_t i) {
  for (size_t p = 0; p < SPLIT; p++) {
    const double value = p < 3 ? rows->uvw[3 * i + p] / SKW_SPEED_OF_LIGHT
                               : rows->times[i] / SKW_SECONDS_A_DAY - set->day;
    /* Volatile, or GCC 12 vectorises the rounding away. */
    const volatile float rounded = (float)value;
    set->numbers[p] = encode(rounded);
    set->numbers[SPLIT + p] = encode((float)(value - rounded));
  }
  const int32_t first = rows->stations[2 * i] + 1, second = rows->stations[2 * i + 1] + 1;
  const int32_t baseline =
      first < 256 && second < 256 ? 256 * first + second : 2048 * first + second + 65536;
  const float rest[] = {(float)first,     (float)second,
                        (float)field + 1, (float)set->info->integration,
                        (float)baseline,  1};
  for (size_t p = 0; p < sizeof rest / sizeof *rest; p++)
    set->numbers[(size_t)2 * SPLIT + p] = encode(rest[p]);
}

static void encode_cell(skw_new_set *set, const skw_rows *rows, size_t row) {
  const size_t cell = skw_window_cell(set->info->windows);
  const size_t correlations = set->info->windows->correlation_count;
  for (size_t start = 0; start < cell; start += correlations) {
    for (size_t c = 0; c < correlations; c++) {
      const size_t item = row * cell + start + c;
      const int flagged = rows->flags[item] || rows->row_flags[row];
      uint32_t *numbers = set->numbers + 3 * (start + set->order[c]);
      numbers[0] = encode(rows->data[item].re);
      numbers[1] = encode(rows->data[item].im);
      numbers[2] = encode(flagged ? -rows->weights[item] : rows->weights[item]);
    }
  }
}

skw_status skw_uvfits_append(skw_new_set *set, const skw_chunk *chunk, const skw_rows *rows) {
  const size_t band = 3 * skw_window_cell(set->info->windows);
  if (isnan(set->day) && chunk->rows > 0) {
    set->day = floor(rows->times[0] / SKW_SECONDS_A_DAY);
    write_header(set);
  }
  for (size_t i = 0; set->code == 0 && i < chunk->rows; i++) {
    const uint64_t start =
        set->groups_done[chunk->window]++ * (PARAMETERS + set->info->window_count * band);
    if (chunk->window == 0) {
      encode_parameters(set, chunk->field, rows, i);
      store(set, start, PARAMETERS);
    }
    encode_cell(set, rows, i);
    store(set, start + PARAMETERS + chunk->window * band, band);
  }
  return skw_fits_status(set->code, SKW_ERROR_OUTPUT, "a group");
}

skw_status skw_uvfits_finish(skw_new_set *set, int keep) {
  skw_status status = SKW_OK;
  if (keep) {
    write_stations(set);
    write_windows(set);
    write_fields(set);
    status = skw_fits_commit(&set->fits, set->code);
  }
  skw_fits_discard(&set->fits);
  skw_release(set->groups_done);
  skw_release(set->numbers);
  skw_release(set);
  return status;
}

static skw_status prepare(skw_new_set *set, const char *path) {
  const skw_set_info *info = set->info;
  for (size_t w = 0; w < info->window_count; w++)
    if (info->windows[w].channels != info->windows->channels ||
        info->windows[w].correlation_count != info->windows->correlation_count)
      return skw_fail(SKW_ERROR_OUTPUT, "the windows of a UVFITS file must have one shape");
  SKW_TRY(order_correlations(set));
  set->groups_done = skw_allocate_zeroed(info->window_count, sizeof *set->groups_done);
  set->numbers = skw_allocate(PARAMETERS + 3 * skw_window_cell(info->windows), sizeof(uint32_t));
  return set->groups_done && set->numbers ? skw_fits_create(path, &set->fits) : SKW_ERROR_MEMORY;
}

skw_status skw_uvfits_create(const skw_services *services, const char *path,
                             const skw_set_info *info, skw_new_set **set) {
  (void)services;
  skw_new_set *made = skw_allocate_zeroed(1, sizeof *made);
  if (!made)
    return SKW_ERROR_MEMORY;
  made->info = info;
  made->day = NAN;
  const skw_status status = prepare(made, path);
  if (status == SKW_OK)
    *set = made;
  else
    skw_uvfits_finish(made, 0);
  return status;
}
