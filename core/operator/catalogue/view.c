#include "operator/catalogue/view.h"

#include "math/wave_fit.h"

/* Of the tolerance, for the terms that a series leaves out. */
static const double share_of_tolerance = 0.05;

/* cosines[n][k] is T_n at point k. */
typedef struct sampling {
  double wavenumbers[SKW_VIEW_POINTS], cosines[SKW_VIEW_POINTS][SKW_VIEW_POINTS];
} sampling;

static double apparent_flux(const skw_view *view, size_t source, double wavenumber) {
  const skw_component *component = &view->sources[source].component;
  const double frequency = wavenumber * SKW_SPEED_OF_LIGHT;
  double stokes[4];
  float power = 1;
  skw_source_flux(&view->request->sky->sources[source], frequency, stokes);
  if (view->request->beam)
    skw_primary_beam_power(view->request->beam, &view->pointing, frequency, 1, &component->l,
                           &component->m, &power);
  return stokes[view->stokes] * power;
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

static void fit_series(const skw_view *view, size_t source, const sampling *at) {
  skw_seen_source *seen = &view->sources[source];
  const skw_primary_beam *beam = view->request->beam;
  seen->route = SKW_ROUTE_CHANNELS;
  if (beam && isinf(skw_primary_beam_aperture(beam)))
    return;
  double series[SKW_VIEW_POINTS] = {0}, peak = 0, tail = 0;
  for (int k = 0; k < SKW_VIEW_POINTS; k++) {
    const double flux = apparent_flux(view, source, at->wavenumbers[k]);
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
    return;
  seen->route = count ? SKW_ROUTE_NODES : SKW_ROUTE_NONE;
  seen->term_count = count;
  seen->band = equivalent_band(series, count, peak);
  for (int n = 0; n < count; n++)
    seen->series[n] = (float)series[n];
}

void skw_view_aim(skw_view *view, const skw_field *field, const skw_block *block, int stokes) {
  const skw_sky *sky = view->request->sky;
  const double low = block->wavenumbers[0], high = block->wavenumbers[block->channels - 1];
  view->pointing =
      skw_pointing_from(field->ra, field->dec, field->pointing_ra, field->pointing_dec);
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
#pragma omp parallel for num_threads(skw_context_threads(view->context)) if (sky->count > 256)
  for (size_t s = 0; s < sky->count; s++) {
    view->sources[s] = (skw_seen_source){.route = SKW_ROUTE_NONE};
    if (skw_source_component(&sky->sources[s], field->ra, field->dec, &view->sources[s].component))
      fit_series(view, s, &at);
  }
}

size_t skw_view_count(const skw_view *view, skw_route route) {
  size_t count = 0;
  for (size_t s = 0; s < view->request->sky->count; s++)
    count += view->sources[s].route == route;
  return count;
}

void skw_view_fluxes(const skw_view *view, size_t source, const skw_block *block, float *fluxes) {
  const skw_seen_source *seen = &view->sources[source];
  for (size_t c = 0; c < block->channels; c++) {
    if (seen->term_count == 0) {
      fluxes[c] = (float)apparent_flux(view, source, block->wavenumbers[c]);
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
}
