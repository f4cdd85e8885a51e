/* The source list with true fluxes: each spectrum is divided by the beam, and fitted again. */
#include <math.h>

#include "job/beam_products.h"
#include "math/coordinates.h"
#include "math/solve.h"

static size_t pixel_of(const skw_run *run, const skw_source *source) {
  const skw_geometry *g = &run->frame.geometry;
  skw_component at = {0};
  skw_source_component(source, run->frame.ra, run->frame.dec, &at);
  const double x = skw_pixel_x(g, at.l);
  const double y = skw_pixel_y(g, at.m);
  return (size_t)fmin(fmax(round(y), 0), g->height - 1) * g->width +
         (size_t)fmin(fmax(round(x), 0), g->width - 1);
}

/* Least squares over the channels where the beam is above the limit. False if they are too few. */
static bool fit_spectrum(const skw_run *run, const float *responses, size_t order,
                         const skw_source *source, double *terms) {
  double matrix[SKW_SOLVE_MOST * SKW_SOLVE_MOST] = {0};
  for (size_t i = 0; i < order; i++)
    terms[i] = 0;
  for (size_t c = 0; c < run->settings->selection.channels_out; c++) {
    if (!(responses[c] > skw_least_response(run->settings)))
      continue;
    const double frequency = skw_plane_band(run, (int)c)->frequency;
    const double ratio = order > 1 ? frequency / source->reference_frequency : 1;
    double stokes[4];
    skw_source_flux(source, frequency, stokes);
    const double flux = stokes[0] / responses[c];
    const double x = source->logarithmic ? log10(ratio) : ratio - 1;
    const double y = source->logarithmic ? log10(fabs(flux)) : flux;
    for (size_t i = 0; i < order; i++) {
      terms[i] += y * pow(x, (double)i);
      for (size_t j = 0; j < order; j++)
        matrix[i * order + j] += pow(x, (double)(i + j));
    }
  }
  return skw_solve(order, matrix, terms) && isfinite(terms[0]);
}

static bool correct(const skw_run *run, const float *responses, skw_source *source) {
  double terms[SKW_SOLVE_MOST] = {0};
  size_t order = source->term_count < SKW_SOLVE_MOST ? source->term_count + 1 : SKW_SOLVE_MOST;
  while (order > 0 && !fit_spectrum(run, responses, order, source, terms))
    order--;
  if (order == 0)
    return false;
  const double before = source->stokes[0];
  source->stokes[0] = source->logarithmic ? copysign(pow(10, terms[0]), before) : terms[0];
  for (int s = 1; s < 4 && before != 0; s++)
    source->stokes[s] *= source->stokes[0] / before;
  for (size_t t = 0; t < (size_t)source->term_count; t++)
    source->terms[t] = t + 1 < order ? terms[t + 1] : 0;
  return true;
}

/* `responses` has room for [source][channel]. */
static skw_status correct_all(skw_run *run, int interval, float *responses, skw_sky *sky) {
  const size_t channels = run->settings->selection.channels_out;
  for (size_t c = 0; c < channels; c++) {
    SKW_TRY(skw_response_select(run, (skw_plane_index){interval, (int)c, 0}));
    for (size_t s = 0; s < sky->count; s++)
      skw_response_at(run, pixel_of(run, &sky->sources[s]), 1, responses + s * channels + c);
  }
  size_t kept = 0;
  for (size_t s = 0; s < sky->count; s++)
    if (correct(run, responses + s * channels, &sky->sources[s]))
      sky->sources[kept++] = sky->sources[s];
  if (kept < sky->count)
    skw_log(run->context, SKW_LOG_INFO,
            "%zu components lie below -primary-beam-limit, and are left out of the -pb list",
            sky->count - kept);
  sky->count = kept;
  return SKW_OK;
}

skw_status skw_save_corrected_sources(skw_run *run, int interval, skw_sky *sky) {
  if (!run->beam_products)
    return SKW_OK;
  float *responses =
      skw_allocate(sky->count * run->settings->selection.channels_out, sizeof *responses);
  const skw_status status =
      responses ? correct_all(run, interval, responses, sky) : SKW_ERROR_MEMORY;
  skw_release(responses);
  SKW_TRY(status);
  const skw_path path = skw_corrected_list_path(run, interval);
  skw_text_add_entry(&run->record->files, path.text);
  return skw_sky_write(path.text, sky);
}
