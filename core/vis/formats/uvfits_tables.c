/* The source and frequency tables of a UVFITS file, either of which may be missing, and those that
 * are not applied. */
#include "io/fits_table_check.h"
#include "math/units.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "vis/formats/uvfits_columns.h"

static const double most_items = 0x1p26;

static void read_source(skw_set *set, size_t row) {
  fitsfile *file = set->file;
  skw_field *field = &set->fields[row];
  const double ra = skw_uvfits_cell(file, "RAOBS", row, 0, 0);
  const double dec = skw_uvfits_cell(file, "DECOBS", row, 0, 0);
  set->source_numbers[row] = skw_uvfits_whole_cell(file, "ID. NO.", row);
  skw_uvfits_text_cell(file, "SOURCE", row, field->name);
  field->ra = skw_wrap_ra(SKW_DEGREE * skw_uvfits_cell(file, "RAEPO", row, 0, NAN));
  field->dec = SKW_DEGREE * skw_uvfits_cell(file, "DECEPO", row, 0, NAN);
  const bool as_in_header = set->has_pointing && set->info.field_count == 1;
  const double usual_ra = as_in_header ? set->centre.pointing_ra : field->ra;
  const double usual_dec = as_in_header ? set->centre.pointing_dec : field->dec;
  field->pointing_ra = ra != 0 || dec != 0 ? skw_wrap_ra(SKW_DEGREE * ra) : usual_ra;
  field->pointing_dec = ra != 0 || dec != 0 ? SKW_DEGREE * dec : usual_dec;
  const double equinox = skw_uvfits_cell(file, "EPOCH", row, 0, 0);
  skw_uvfits_place(set, equinox != 0 ? equinox : set->equinox, field, &set->notes[row]);
  const double speed =
      hypot(skw_uvfits_cell(file, "PMRA", row, 0, 0), skw_uvfits_cell(file, "PMDEC", row, 0, 0));
  if (speed > 0)
    UVFITS_CAUTION(set->notes[row].caution,
                   "its proper motion (PMRA, PMDEC), %.3g arcseconds a day, is not applied: "
                   "positions are from RAEPO and DECEPO",
                   3600 * speed);
}

/* Sources whose FREQOFF are alike share a tuning, and so their windows. */
static void find_tuning(skw_set *set, size_t row) {
  const size_t bands = set->ifs.length;
  double *own = set->tunings + set->tuning_count * bands;
  for (size_t band = 0; band < bands; band++)
    own[band] = skw_uvfits_cell(set->file, "FREQOFF", row, band, band ? own[0] : 0);
  size_t tuning = 0;
  while (memcmp(set->tunings + tuning * bands, own, bands * sizeof *own) != 0)
    tuning++;
  set->source_tunings[row] = (uint32_t)tuning;
  set->tuning_count += tuning == set->tuning_count;
}

static skw_status read_fields(skw_set *set) {
  const size_t rows = set->has[UVFITS_SOURCE] ? skw_uvfits_find_table(set->file, "AIPS SU") : 0;
  const size_t count = rows ? rows : 1;
  if ((double)count * (double)set->ifs.length > most_items)
    return skw_fail(SKW_ERROR_INPUT, "its sources times its IFs are more than 2^26");
  set->info.fields = set->fields = skw_allocate_zeroed(count, sizeof *set->fields);
  set->info.field_notes = set->notes = skw_allocate_zeroed(count, sizeof *set->notes);
  set->source_tunings = skw_allocate_zeroed(count, sizeof *set->source_tunings);
  set->tunings = skw_allocate_zeroed(count * set->ifs.length, sizeof *set->tunings);
  if (!set->fields || !set->notes || !set->source_tunings || !set->tunings)
    return SKW_ERROR_MEMORY;
  set->info.field_count = count;
  if (rows == 0) {
    set->tuning_count = 1;
    set->fields[0] = set->centre;
    skw_uvfits_place(set, set->equinox, set->fields, set->notes);
    return SKW_OK;
  }
  set->source_numbers = skw_allocate(rows, sizeof *set->source_numbers);
  if (!set->source_numbers)
    return SKW_ERROR_MEMORY;
  set->tuned_setup = skw_fits_number(set->file, "FREQID", 0);
  for (size_t row = 0; row < rows; row++) {
    read_source(set, row);
    find_tuning(set, row);
  }
  return SKW_OK;
}

/* The source table may be for only one of several set-ups. */
static bool is_tuned(const skw_set *set, size_t setup) {
  return set->setup_count == 1 || set->tuned_setup <= 0 ||
         set->tuned_setup == set->setup_numbers[setup];
}

/* One IF of one set-up, in each tuning. */
static void fill_windows(skw_set *set, size_t setup, size_t band, double offset, double step) {
  const size_t channels = set->channels.length, own = setup * set->ifs.length + band;
  for (size_t tuning = 0; tuning < set->tuning_count; tuning++) {
    const size_t number = tuning * set->setup_count * set->ifs.length + own;
    const double shift = is_tuned(set, setup) ? set->tunings[tuning * set->ifs.length + band] : 0;
    double *frequencies = set->spectra + 2 * number * channels, *widths = frequencies + channels;
    for (size_t i = 0; i < channels; i++) {
      frequencies[i] =
          set->channels.value + offset + shift + ((double)i - set->channels.pixel) * step;
      widths[i] = fabs(step);
    }
    skw_window *window = &set->windows[number];
    *window = (skw_window){(uint32_t)own, (uint32_t)channels, frequencies, widths, 0, {0}};
    for (size_t i = 0; i < set->correlations.length; i++) {
      const uvfits_axis *axis = &set->correlations;
      const double code = axis->value + ((double)i - axis->pixel) * axis->step;
      window->correlations[window->correlation_count++] =
          skw_correlation_from_fits(fabs(code) < 100 ? lround(code) : 0);
    }
    set->spectral_frames[number] = set->spectral_frame;
  }
}

static skw_status read_setup(skw_set *set, size_t row, bool *doubtful) {
  set->setup_numbers[row] = skw_uvfits_whole_cell(set->file, "FRQSEL", row);
  for (size_t band = 0; band < set->ifs.length; band++) {
    const double offset = skw_uvfits_cell(set->file, "IF FREQ", row, band, NAN);
    if (isnan(offset))
      return skw_fail(SKW_ERROR_INPUT, "its AIPS FQ table has no frequency for IF %zu", band + 1);
    double step = skw_uvfits_cell(set->file, "CH WIDTH", row, band, 0);
    const bool lower = skw_uvfits_cell(set->file, "SIDEBAND", row, band, 1) < 0;
    /* Some writers leave the sign of a falling band to the header and the sideband. */
    if (step == 0)
      step = set->channels.step;
    else if (set->channels.step < 0 && lower)
      step = -fabs(step);
    *doubtful |= lower && step > 0 && set->channels.length > 1;
    fill_windows(set, row, band, offset, step);
  }
  return SKW_OK;
}

static skw_status read_windows(skw_set *set) {
  size_t rows = skw_uvfits_find_table(set->file, "AIPS FQ");
  if (rows == 0 && set->ifs.length > 1)
    return skw_fail(SKW_ERROR_INPUT, "it has %zu IFs, but no AIPS FQ table with their frequencies",
                    set->ifs.length);
  rows = rows > 1 && !set->has[UVFITS_SETUP] ? 1 : rows;
  set->setup_count = rows ? rows : 1;
  const double windows =
      (double)set->tuning_count * (double)set->setup_count * (double)set->ifs.length;
  if (windows * (double)set->channels.length > most_items)
    return skw_fail(SKW_ERROR_INPUT, "it lists more than 2^26 channels");
  if (windows * (double)set->info.field_count > most_items)
    return skw_fail(SKW_ERROR_INPUT, "its sources times its windows are more than 2^26");
  const size_t count = (size_t)windows;
  set->setup_numbers = skw_allocate(set->setup_count, sizeof *set->setup_numbers);
  set->spectra = skw_allocate(2 * count * set->channels.length, sizeof *set->spectra);
  set->info.windows = set->windows = skw_allocate(count, sizeof *set->windows);
  set->info.spectral_frames = set->spectral_frames =
      skw_allocate(count, sizeof *set->spectral_frames);
  if (!set->setup_numbers || !set->spectra || !set->windows || !set->spectral_frames)
    return SKW_ERROR_MEMORY;
  set->info.window_count = count;
  if (rows == 0)
    fill_windows(set, 0, 0, 0, set->channels.step);
  bool doubtful = false;
  for (size_t row = 0; row < rows; row++)
    SKW_TRY(read_setup(set, row, &doubtful));
  if (doubtful)
    UVFITS_CAUTION(set->info.caution, "an IF has a lower SIDEBAND but a positive CH WIDTH, and its "
                                      "channels are taken to rise");
  return SKW_OK;
}

/* pyuvdata has no rest frequencies, and writes this in their place. */
static double mean_frequency(const skw_set *set) {
  double sum = 0;
  for (const skw_window *w = set->windows; w < set->windows + set->info.window_count; w++)
    sum += (w->frequencies[0] + w->frequencies[w->channels - 1]) / 2;
  return sum / (double)set->info.window_count;
}

static skw_status read_rest_frequencies(skw_set *set) {
  const size_t windows = set->info.window_count, bands = set->ifs.length;
  set->info.rest_frequencies = set->rest_frequencies =
      skw_allocate_zeroed(set->info.field_count * windows, sizeof *set->rest_frequencies);
  if (!set->rest_frequencies)
    return SKW_ERROR_MEMORY;
  const bool listed = set->source_numbers && skw_uvfits_find_table(set->file, "AIPS SU") > 0;
  const double filler = set->by_pyuvdata ? mean_frequency(set) : 0;
  for (size_t field = 0; field < set->info.field_count; field++) {
    double *rests = set->rest_frequencies + field * windows +
                    set->source_tunings[field] * set->setup_count * bands;
    for (size_t w = 0; w < set->setup_count * bands; w++) {
      const double own = listed && is_tuned(set, w / bands)
                             ? skw_uvfits_cell(set->file, "RESTFREQ", field, w % bands, 0)
                             : 0;
      rests[w] = own > 0 && fabs(own - filler) > 1e-7 * own ? own : set->rest_frequency;
    }
  }
  return SKW_OK;
}

/* AIPS gives every file of several sources a first calibration table, which changes nothing. */
static bool changes_data(fitsfile *file) {
  static const char *const zeros[] = {"IMAG1", "IMAG2", "DELAY 1", "DELAY 2", "RATE 1", "RATE 2"};
  bool changes = isnan(skw_uvfits_cell(file, "REAL1", 0, 0, NAN)) ||
                 skw_uvfits_column_differs(file, "REAL1", 1) ||
                 skw_uvfits_column_differs(file, "REAL2", 1);
  for (size_t i = 0; i < sizeof zeros / sizeof *zeros; i++)
    changes = changes || skw_uvfits_column_differs(file, zeros[i], 0);
  return changes;
}

static bool has_doppler_offsets(fitsfile *file) {
  return skw_uvfits_column_differs(file, "DOPPOFF", 0);
}

static const struct {
  const char *name, *what;
  bool (*matters)(fitsfile *file); /* NULL if any row does */
} unapplied[] = {{"AIPS FG", "flag", NULL},
                 {"AIPS CL", "calibration", changes_data},
                 {"AIPS SN", "solution", changes_data},
                 {"AIPS BP", "bandpass", NULL},
                 {"AIPS BL", "baseline", NULL},
                 {"AIPS BD", "baseline bandpass", NULL},
                 {"AIPS PD", "leakage", NULL},
                 {"AIPS FO", "Doppler offset", has_doppler_offsets},
                 {"AIPS PO", "ephemeris", NULL}};
enum { UNAPPLIED = sizeof unapplied / sizeof *unapplied };

/* Every version of each. */
static void name_unapplied_tables(skw_set *set) {
  fitsfile *file = set->file;
  bool found[UNAPPLIED] = {0}, retuned = false;
  double first_frequency = NAN;
  for (int number = 2, code = 0; fits_movabs_hdu(file, number, NULL, &code) == 0; number++) {
    char name[SKW_NAME_SIZE];
    skw_uvfits_text(file, "EXTNAME", name);
    for (size_t t = 0; t < UNAPPLIED; t++)
      found[t] = found[t] || (strcmp(name, unapplied[t].name) == 0 && skw_uvfits_rows(file) > 0 &&
                              (!unapplied[t].matters || unapplied[t].matters(file)));
    if (strcmp(name, "AIPS AN") == 0) {
      const double frequency = skw_fits_number(file, "FREQ", NAN);
      first_frequency = isnan(first_frequency) ? frequency : first_frequency;
      retuned |= fabs(frequency - first_frequency) > 1e-7 * first_frequency;
    }
  }
  for (size_t t = 0; t < UNAPPLIED; t++)
    if (found[t])
      UVFITS_CAUTION(set->info.caution, "its %s table (%s) is not applied", unapplied[t].what,
                     unapplied[t].name);
  if (retuned)
    UVFITS_CAUTION(set->info.caution,
                   "its subarrays' AIPS AN tables differ in FREQ, but all get the header's");
}

skw_status skw_uvfits_read_tables(skw_set *set) {
  SKW_TRY(skw_fits_check_tables(set->file));
  SKW_TRY(read_fields(set));
  SKW_TRY(read_windows(set));
  SKW_TRY(read_rest_frequencies(set));
  SKW_TRY(skw_uvfits_read_stations(set));
  name_unapplied_tables(set);
  int code = 0;
  fits_movabs_hdu(set->file, 1, NULL, &code);
  fits_clear_errmsg();
  return skw_fits_status(code, SKW_ERROR_INPUT, "the header");
}
