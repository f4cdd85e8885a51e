/* The photometry in the JSON report. docs/photometry.md describes its keys. */
#include "math/rotation.h"
#include "math/units.h"
#include "report/report.h"

enum { DIGITS = 7, ALL_DIGITS = 15 };

static json_t *with_agreement(json_t *object, const skw_agreement *own) {
  const double completeness = own->bright > 0 ? (double)own->detected / (double)own->bright : NAN;
  skw_json_set(&object, "measured", json_integer((json_int_t)own->measured));
  skw_json_set(&object, "bright", json_integer((json_int_t)own->bright));
  skw_json_set(&object, "detected", json_integer((json_int_t)own->detected));
  skw_json_set(&object, "completeness", skw_json_number(completeness, DIGITS));
  skw_json_set(&object, "flux_ratio", skw_json_number(own->ratio, DIGITS));
  skw_json_set(&object, "flux_ratio_scatter", skw_json_number(own->scatter, DIGITS));
  return object;
}

static json_t *curve_of(const skw_light_curve *curve, size_t intervals) {
  const skw_source *source = &curve->source;
  json_t *object = json_object();
  skw_json_set(&object, "name", skw_json_string(source->name));
  skw_json_set(&object, "ra_deg",
               skw_json_number(skw_degrees(skw_wrap_ra(source->ra)), ALL_DIGITS));
  skw_json_set(&object, "dec_deg", skw_json_number(skw_degrees(source->dec), ALL_DIGITS));
  skw_json_set(&object, "mean_flux_jy", skw_json_number(curve->mean, DIGITS));
  skw_json_set(&object, "reduced_chi_square", skw_json_number(curve->chi_square, DIGITS));
  skw_json_set(&object, "modulation", skw_json_number(curve->modulation, DIGITS));
  skw_json_set(&object, "flux_jy", skw_json_numbers(curve->fluxes, intervals, 1, DIGITS));
  skw_json_set(&object, "error_jy", skw_json_numbers(curve->errors, intervals, 1, DIGITS));
  return object;
}

json_t *skw_photometry_json(const skw_photometry_summary *summary) {
  if (!summary->catalogue)
    return json_null();
  json_t *intervals = json_array(), *curves = json_array();
  for (size_t i = 0; i < summary->intervals; i++) {
    json_t *when = json_pack("{sI so}", "interval", (json_int_t)i, "time_mjd",
                             skw_json_number(summary->dates[i], ALL_DIGITS));
    skw_json_append(&intervals, with_agreement(when, &summary->each[i]));
  }
  for (size_t i = 0; i < summary->curve_count; i++)
    skw_json_append(&curves, curve_of(&summary->curves[i], summary->intervals));
  json_t *object =
      json_pack("{so sI sI}", "catalogue", skw_json_string(summary->catalogue), "listed",
                (json_int_t)summary->listed, "in_image", (json_int_t)summary->in_image);
  object = with_agreement(object, &summary->overall);
  skw_json_set(&object, "intervals", intervals);
  skw_json_set(&object, "most_variable", curves);
  return object;
}
