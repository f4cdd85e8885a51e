#include "operator/catalogue/view.h"

#include "math/wave_fit.h"

/* Of the tolerance, for the terms that a series leaves out. */
static const double share_of_tolerance = 0.05;

/* cosines[n][k] is T_n at point k. */
typedef struct sampling {
  double wavenumbers[SKW_VIEW_POINTS], cosines[SKW_VIEW_POINTS][SKW_VIEW_POINTS];
} sampling;

static skw_status apparent_flux(const skw_view *view, size_t source, double wavenumber,
                                double *flux) {
  const skw_component *component = &view->sources[source].component;
  const skw_jones_key key = {.pointing = view->pointing,
                             .frequency = wavenumber * SKW_SPEED_OF_LIGHT};
  double stokes[4];
  float power = 1;
  skw_source_flux(&view->request->sky->sources[source], key.frequency, stokes);
  SKW_TRY(skw_effects_power(view->request->effects, &key, 1, &component->l, component->m, &power));
  *flux = stokes[view->stokes] * power;
  return SKW_OK;
}

/* Term n of exp(i band t) is at most 2 (band / 2)^n / n!. */
static double equivalent_band(const double *series, int count, double peak) {
  double band = 0, factorial = 1;
  for (int n = 1; n < count; n++) {
    factorial *= n;
    band = fmax(band, 2 * pow(factorial * fabs(series[n]) / (2 * peak), 1.0 / n));
  }
  return band;
}

static skw_status fit_series(const skw_view *view, size_t source, const sampling *at) {
  skw_seen_source *seen = &view->sources[source];
  seen->route = SKW_ROUTE_CHANNELS;
  if (!view->smooth)
    return SKW_OK;
  double series[SKW_VIEW_POINTS] = {0}, peak = 0, tail = 0;
  for (int k = 0; k < SKW_VIEW_POINTS; k++) {
    double flux = 0;
    SKW_TRY(apparent_flux(view, source, at->wavenumbers[k], &flux));
    peak = fmax(peak, fabs(flux));
    for (int n = 0; n < SKW_VIEW_POINTS; n++)
      series[n] += flux * at->cosines[n][k] * (n ? 2.0 : 1.0) / SKW_VIEW_POINTS;
  }
  int count = SKW_VIEW_POINTS;
  for (; count > 0; count--) {
    tail += fabs(series[count - 1]);
    if (tail > share_of_tolerance * view->request->tolerance * peak)
      break;
  }
  if (count > SKW_VIEW_TERMS)
    return SKW_OK;
  seen->route = count ? SKW_ROUTE_NODES : SKW_ROUTE_NONE;
  seen->term_count = count;
  seen->band = equivalent_band(series, count, peak);
  for (int n = 0; n < count; n++)
    seen->series[n] = (float)series[n];
  return SKW_OK;
}

skw_status skw_view_aim(skw_view *view, const skw_slab *slab, const skw_block *block, int stokes) {
  const skw_field *field = &slab->input->reader->info->fields[slab->field];
  const skw_observation *observation = slab->observation;
  const bool own = observation->selection.own_frames;
  const double ra = own ? field->ra : observation->ra, dec = own ? field->dec : observation->dec;
  const skw_sky *sky = view->request->sky;
  const double low = block->wavenumbers[0], high = block->wavenumbers[block->channels - 1];
  view->pointing = skw_pointing_of(view->request->pointings, slab);
  view->smooth = isfinite(skw_effects_summary(view->request->effects).aperture);
  view->stokes = stokes;
  view->middle = (low + high) / 2;
  view->half = (high - low) / 2;
  sampling at;
  for (int k = 0; k < SKW_VIEW_POINTS; k++) {
    const double t = skw_chebyshev_point(k, SKW_VIEW_POINTS);
    at.wavenumbers[k] = view->middle + view->half * t;
    for (int n = 0; n < SKW_VIEW_POINTS; n++)
      at.cosines[n][k] = cos(n * acos(t));
  }
  size_t failures = 0;
#pragma omp parallel for num_threads(skw_context_threads(view->context)) reduction(+ : failures) if (sky->count > 256)
  for (size_t s = 0; s < sky->count; s++) {
    view->sources[s] = (skw_seen_source){.route = SKW_ROUTE_NONE};
    if (skw_source_component(&sky->sources[s], ra, dec, &view->sources[s].component))
      failures += fit_series(view, s, &at) != SKW_OK;
  }
  return skw_effects_outcome(failures);
}

size_t skw_view_count(const skw_view *view, skw_route route) {
  size_t count = 0;
  for (size_t s = 0; s < view->request->sky->count; s++)
    count += view->sources[s].route == route;
  return count;
}

skw_status skw_view_fluxes(const skw_view *view, size_t source, const skw_block *block,
                           float *fluxes) {
  const skw_seen_source *seen = &view->sources[source];
  for (size_t c = 0; c < block->channels; c++) {
    if (seen->term_count == 0) {
      double flux = 0;
      SKW_TRY(apparent_flux(view, source, block->wavenumbers[c], &flux));
      fluxes[c] = (float)flux;
      continue;
    }
    const double t = skw_view_variable(view, block->wavenumbers[c]);
    double last = 0, before = 0;
    for (int n = seen->term_count - 1; n > 0; n--) {
      const double next = seen->series[n] - before + 2 * t * last;
      before = last;
      last = next;
    }
    fluxes[c] = (float)(seen->series[0] - before + t * last);
  }
  return SKW_OK;
}
