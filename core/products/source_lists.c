/* The source lists. For true fluxes, each spectrum is divided by the beam and fitted again. */
#include <math.h>

#include "math/coordinates.h"
#include "math/solve.h"
#include "products/finish.h"
#include "products/response.h"

static size_t pixel_of(const skw_product_settings *settings, const skw_source *source) {
  const skw_geometry *g = &settings->frame.geometry;
  double x = 0, y = 0;
  (void)skw_source_pixel(source, settings->frame.ra, settings->frame.dec, g, &x, &y);
  return (size_t)fmin(fmax(round(y), 0), g->height - 1) * g->width +
         (size_t)fmin(fmax(round(x), 0), g->width - 1);
}

/* Least squares over the channels where the beam is above the limit. False if they are too few. */
static bool fit_spectrum(const skw_product_settings *settings, const float *responses, size_t order,
                         const skw_source *source, double *terms) {
  double matrix[SKW_SOLVE_MOST * SKW_SOLVE_MOST] = {0};
  for (size_t i = 0; i < order; i++)
    terms[i] = 0;
  for (size_t c = 0; c < settings->names.channels; c++) {
    if (!(responses[c] > skw_response_limit(&settings->response)))
      continue;
    const double frequency = skw_plane_band(settings->observation, (int)c)->frequency;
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

static bool correct(const skw_product_settings *settings, const float *responses,
                    skw_source *source) {
  double terms[SKW_SOLVE_MOST] = {0};
  size_t order = source->term_count < SKW_SOLVE_MOST ? source->term_count + 1 : SKW_SOLVE_MOST;
  while (order > 0 && !fit_spectrum(settings, responses, order, source, terms))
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
static skw_status correct_all(const skw_outlet *outlet, const skw_plane *planes, float *responses,
                              skw_sky *sky) {
  const skw_product_settings *settings = outlet->settings;
  const size_t channels = settings->names.channels;
  for (size_t c = 0; c < channels; c++) {
    skw_response response;
    const skw_status status = skw_response_open(outlet->context, settings, &planes[c], &response);
    for (size_t s = 0; status == SKW_OK && s < sky->count; s++)
      skw_response_at(&response, pixel_of(settings, &sky->sources[s]), 1,
                      responses + s * channels + c);
    skw_response_close(&response);
    SKW_TRY(status);
  }
  size_t kept = 0;
  for (size_t s = 0; s < sky->count; s++)
    if (correct(settings, responses + s * channels, &sky->sources[s]))
      sky->sources[kept++] = sky->sources[s];
  if (kept < sky->count)
    skw_log(outlet->context, SKW_LOG_INFO,
            "%zu components lie below -primary-beam-limit, and are left out of the -pb list",
            sky->count - kept);
  sky->count = kept;
  return SKW_OK;
}

skw_status skw_finish_sources(const skw_outlet *outlet, const skw_plane *channels, skw_sky *sky) {
  const skw_names *names = &outlet->settings->names;
  const int interval = channels->index.interval;
  SKW_TRY(skw_sky_write(skw_source_list_path(names, interval, false).text, sky));
  if (skw_has_response(outlet->settings)) {
    float *responses = skw_allocate(sky->count * names->channels, sizeof *responses);
    const skw_status status =
        responses ? correct_all(outlet, channels, responses, sky) : SKW_ERROR_MEMORY;
    skw_release(responses);
    SKW_TRY(status);
    SKW_TRY(skw_sky_write(skw_source_list_path(names, interval, true).text, sky));
  }
  return outlet->deliver(outlet->user, &(skw_delivery){SKW_DELIVER_LISTS, .plane = *channels});
}
