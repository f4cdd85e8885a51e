#include "io/flux_unit.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static size_t flux_length(const char *unit) {
  return strcspn(unit, "/ ");
}

/* NaN for any other unit. MJY is left out: AIPS means millijanskys, and others megajanskys. */
static double janskys_in(const char *unit) {
  const size_t length = flux_length(unit);
  if (length == 0 || (length == 2 && strncasecmp(unit, "Jy", 2) == 0))
    return 1;
  if (length != 3 || strncasecmp(unit + 1, "Jy", 2) != 0)
    return NAN;
  return *unit == 'm' ? 1e-3 : strchr("uU", *unit) ? 1e-6 : strchr("kK", *unit) ? 1e3 : NAN;
}

double skw_flux_scale(const char *from, const char *to) {
  const double scale = janskys_in(from) / janskys_in(to);
  return isnan(scale) ? 1 : scale;
}

bool skw_warn_of_unit(skw_context *context, const char *path, const char *unit, const char *wanted,
                      bool is_model) {
  const size_t length = flux_length(unit);
  const char *share = unit + length + strspn(unit + length, "/ ");
  const bool in_beams = strncasecmp(share, "beam", 4) == 0;
  const bool convertible = length == 0 || !isnan(janskys_in(unit) / janskys_in(wanted)) ||
                           (length == flux_length(wanted) && !strncasecmp(unit, wanted, length));
  if (convertible && (!*share || (is_model ? strncasecmp(share, "pix", 3) == 0 : in_beams)))
    return false;
  skw_log(context, SKW_LOG_WARNING, "%s is in %s, but is taken to be in %.*s/%s%s", path, unit,
          (int)(convertible && length ? length : flux_length(wanted)),
          convertible && length ? unit : wanted, is_model ? "PIXEL" : "BEAM",
          is_model && in_beams
              ? ": a restored image in Jy/beam gives too much flux, by the beam's area"
              : "");
  return true;
}
