/* Numbers with units. */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "flags/options.h"
#include "math/units.h"
#include "runtime/error.h"
#include "runtime/plain_locale.h"

typedef struct unit {
  const char *name;
  double factor;
} unit;

static const unit angles[] = {{"deg", SKW_DEGREE},
                              {"degree", SKW_DEGREE},
                              {"degrees", SKW_DEGREE},
                              {"amin", 60 * SKW_ARCSEC},
                              {"arcmin", 60 * SKW_ARCSEC},
                              {"'", 60 * SKW_ARCSEC},
                              {"asec", SKW_ARCSEC},
                              {"arcsec", SKW_ARCSEC},
                              {"\"", SKW_ARCSEC},
                              {"masec", SKW_ARCSEC / 1e3},
                              {"mas", SKW_ARCSEC / 1e3},
                              {"uasec", SKW_ARCSEC / 1e6},
                              {"uas", SKW_ARCSEC / 1e6},
                              {"rad", 1},
                              {0}};
static const unit fluxes[] = {{"Jy", 1},     {"kJy", 1e3},  {"mJy", 1e-3}, {"MJy", 1e6},
                              {"uJy", 1e-6}, {"µJy", 1e-6}, {"nJy", 1e-9}, {0}};
static const unit frequencies[] = {{"Hz", 1}, {"kHz", 1e3}, {"MHz", 1e6}, {"GHz", 1e9}, {0}};
static const unit durations[] = {{"s", 1}, {"min", 60}, {"h", 3600}, {0}};
static const unit sizes[] = {{"kB", 0x1p10},
                             {"K", 0x1p10},
                             {"MB", 0x1p20},
                             {"M", 0x1p20},
                             {"MiB", 0x1p20},
                             {"GB", 0x1p30},
                             {"G", 0x1p30},
                             {"GiB", 0x1p30},
                             {"TB", 0x1p40},
                             {"T", 0x1p40},
                             {0}};
static const unit none[] = {{0}};

typedef struct quantity {
  const char *wanted;
  double bare;
  const unit *units;
} quantity;

static quantity quantity_of(skw_option_kind kind) {
  static const char angle[] = "an angle in deg, amin, asec, masec or rad";
  switch (kind) {
  case SKW_OPTION_DEGREES:
    return (quantity){angle, SKW_DEGREE, angles};
  case SKW_OPTION_ARCSEC:
    return (quantity){angle, SKW_ARCSEC, angles};
  case SKW_OPTION_FLUX:
    return (quantity){"a flux in Jy, mJy or uJy", 1, fluxes};
  case SKW_OPTION_FREQUENCY:
    return (quantity){"a frequency in Hz, kHz, MHz or GHz", 1, frequencies};
  case SKW_OPTION_DURATION:
    return (quantity){"a duration in s, min or h", 1, durations};
  case SKW_OPTION_GIGABYTES:
    return (quantity){"a size in MB, GB or TB", 0x1p30, sizes};
  default:
    return (quantity){"a number", 1, none};
  }
}

/* An exact match comes first, since mJy and MJy differ. Zero if the unit is unknown. */
static double factor_of(const quantity *form, const char *name) {
  if (!*name)
    return form->bare;
  for (const unit *u = form->units; u->name; u++)
    if (strcmp(u->name, name) == 0)
      return u->factor;
  for (const unit *u = form->units; u->name; u++)
    if (strcasecmp(u->name, name) == 0)
      return u->factor;
  return 0;
}

skw_status skw_parse_quantity(const char *text, skw_option_kind kind, double *value) {
  const quantity form = quantity_of(kind);
  char *end = NULL;
  const double number = skw_plain_strtod(text, &end);
  const bool has_digits = end != text;
  while (isspace((unsigned char)*end))
    end++;
  const double factor = factor_of(&form, end);
  if (!has_digits || factor == 0 || !isfinite(number * factor))
    return skw_fail(SKW_ERROR_ARGUMENT, "'%s' is not %s", text, form.wanted);
  *value = number * factor;
  return SKW_OK;
}
