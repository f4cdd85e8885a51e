#include "io/fits_spectrum.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "io/fits_table_check.h"

/* In Hz, m/s or m. NaN if it is none of those. */
static double si_factor(const char *unit) {
  static const struct {
    const char *name;
    double factor;
  } units[] = {{"", 1},         {"Hz", 1},  {"kHz", 1e3}, {"MHz", 1e6},
               {"GHz", 1e9},    {"m/s", 1}, {"m s-1", 1}, {"km/s", 1e3},
               {"km s-1", 1e3}, {"m", 1},   {"cm", 1e-2}, {"mm", 1e-3}};
  for (size_t i = 0; i < sizeof units / sizeof *units; i++)
    if (strcasecmp(unit, units[i].name) == 0)
      return units[i].factor;
  return NAN;
}

/* SPECSYS, or else the ending that AIPS gives to the axis's type. */
static skw_spectral_frame read_frame(fitsfile *file, const char *ending) {
  char name[FLEN_VALUE];
  (void)skw_fits_string(file, "SPECSYS", name);
  for (skw_spectral_frame frame = SKW_SPECTRAL_TOPOCENTRIC; frame <= SKW_SPECTRAL_SOURCE; frame++)
    if (strcasecmp(name, skw_fits_spectral_frame_name(frame)) == 0)
      return frame;
  return strcmp(ending, "-LSR") == 0   ? SKW_SPECTRAL_LSRK
         : strcmp(ending, "-HEL") == 0 ? SKW_SPECTRAL_BARYCENTRIC
         : strcmp(ending, "-OBS") == 0 ? SKW_SPECTRAL_TOPOCENTRIC
                                       : SKW_SPECTRAL_UNKNOWN;
}

static void rescale(skw_fits_axis *axis, double value, double slope) {
  axis->value = value;
  axis->step *= slope;
}

/* Restates a velocity axis in what it is linear in. AIPS's VELO is optical, unless VELREF says that
 * it is radio, and its FELO is the standard's VOPT-F2W. */
static void straighten(fitsfile *file, const char *ending, skw_fits_spectrum *spectrum) {
  skw_fits_axis *axis = &spectrum->axis;
  const double c = SKW_SPEED_OF_LIGHT, rest = spectrum->rest_frequency, z = axis->value / c;
  const bool aips = *ending && strstr("-LSR-HEL-OBS", ending), plain = !*ending || aips;
  const bool velo = strncmp(axis->type, "VELO", 4) == 0;
  if (strncmp(axis->type, "FREQ", 4) == 0 && (plain || *ending != '-')) {
    spectrum->linear_in = SKW_AXIS_FREQUENCY;
  } else if (strcmp(axis->type, "WAVE") == 0) {
    spectrum->linear_in = SKW_AXIS_WAVELENGTH;
  } else if (strcmp(axis->type, "VRAD") == 0 ||
             (velo && plain && skw_fits_number(file, "VELREF", 0) > 256)) {
    spectrum->linear_in = SKW_AXIS_FREQUENCY;
    rescale(axis, rest * (1 - z), -rest / c);
  } else if (strcmp(axis->type, "VOPT-F2W") == 0 ||
             (strncmp(axis->type, "FELO", 4) == 0 && plain)) {
    spectrum->linear_in = SKW_AXIS_FREQUENCY;
    rescale(axis, rest / (1 + z), -rest / (c * (1 + z) * (1 + z)));
  } else if (strcmp(axis->type, "VOPT") == 0 || (velo && aips)) {
    spectrum->linear_in = SKW_AXIS_WAVELENGTH;
    rescale(axis, c * (1 + z) / rest, 1 / rest);
  } else if (strcmp(axis->type, "VELO") == 0) {
    spectrum->linear_in = SKW_AXIS_RELATIVISTIC;
  }
}

skw_fits_spectrum skw_fits_read_spectrum(fitsfile *file, int number) {
  skw_fits_spectrum spectrum = {
      .rest_frequency = skw_fits_number(file, "RESTFRQ", skw_fits_number(file, "RESTFREQ", 0))};
  const double rest_wavelength = skw_fits_number(file, "RESTWAV", 0);
  if (spectrum.rest_frequency <= 0 && rest_wavelength > 0)
    spectrum.rest_frequency = SKW_SPEED_OF_LIGHT / rest_wavelength;
  skw_fits_axis *axis = &spectrum.axis;
  if (number > 0)
    *axis = skw_fits_read_axis(file, number);
  const char *ending = axis->type + strnlen(axis->type, 4);
  spectrum.frame = read_frame(file, ending);
  if (isnan(axis->pixel))
    axis->pixel = 1;
  if (axis->step == 0)
    axis->step = 1;
  rescale(axis, axis->value * si_factor(axis->unit), si_factor(axis->unit));
  straighten(file, ending, &spectrum);
  return spectrum;
}

static double frequency_at(const skw_fits_spectrum *spectrum, double plane) {
  const skw_fits_axis *axis = &spectrum->axis;
  const double c = SKW_SPEED_OF_LIGHT, value = axis->value + (plane + 1 - axis->pixel) * axis->step;
  switch (spectrum->linear_in) {
  case SKW_AXIS_FREQUENCY:
    return value;
  case SKW_AXIS_WAVELENGTH:
    return c / value;
  case SKW_AXIS_RELATIVISTIC:
    return spectrum->rest_frequency * sqrt((c - value) / (c + value));
  default:
    return NAN;
  }
}

skw_band skw_fits_band(const skw_fits_spectrum *spectrum, size_t plane) {
  const double at = (double)plane, frequency = frequency_at(spectrum, at);
  const double width = spectrum->linear_in == SKW_AXIS_FREQUENCY
                           ? spectrum->axis.step
                           : frequency_at(spectrum, at + 0.5) - frequency_at(spectrum, at - 0.5);
  return frequency > 0 && isfinite(frequency + width) ? (skw_band){frequency, fabs(width)}
                                                      : (skw_band){0, 0};
}

static bool read_row(fitsfile *file, const int columns[2], size_t row, skw_band *band) {
  int code = 0;
  fits_read_col_dbl(file, columns[0], (LONGLONG)row + 1, 1, 1, 0, &band->frequency, NULL, &code);
  fits_read_col_dbl(file, columns[1], (LONGLONG)row + 1, 1, 1, 0, &band->bandwidth, NULL, &code);
  return code == 0 && band->frequency > 0 && isfinite(band->frequency + band->bandwidth);
}

static bool is_near(skw_band a, skw_band b) {
  return fabs(a.frequency - b.frequency) <= 1e-12 * b.frequency;
}

void skw_fits_read_bands(fitsfile *file, const skw_fits_spectrum *spectrum, size_t count,
                         skw_band *bands) {
  for (size_t plane = 0; plane < count; plane++)
    bands[plane] = skw_fits_band(spectrum, plane);
  int code = 0, columns[2] = {0};
  if (count < 2 || !skw_fits_next_header(file) ||
      fits_get_colnum(file, CASESEN, "FREQ", &columns[0], &code) ||
      fits_get_colnum(file, CASESEN, "BANDWIDTH", &columns[1], &code))
    return;
  /* The table is out of date if its ends are not those of the axis: the cube was cut or edited. */
  skw_band first, last;
  if (!read_row(file, columns, 0, &first) || !read_row(file, columns, count - 1, &last) ||
      !is_near(first, bands[0]) || !is_near(last, bands[count - 1]))
    return;
  for (size_t plane = 0; plane < count; plane++)
    if (read_row(file, columns, plane, &first))
      bands[plane] = first;
}
