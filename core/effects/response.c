#include "effects/response.h"

#include <omp.h>

#include "effects/beams/baseline_mean.h"
#include "math/coordinates.h"

skw_status skw_response_init(skw_context *context, skw_response *response, const skw_routes *routes,
                             const skw_output_channel *channel, skw_plane_beam *beam) {
  *response = (skw_response){.context = context, .beam = beam};
  skw_plane_beam_init(context, beam, routes->beams, channel);
  if (routes->beams)
    response->beam_weights = routes->beams->by_baseline
                                 ? skw_baseline_sums_size(routes->beams)
                                 : routes->beams->pointing_count * beam->knots.count;
  if (routes->screens && !routes->screens->unitary)
    response->screens = routes->screens;
  response->count =
      response->beam_weights + (response->screens ? response->screens->screens.count : 0);
  if (response->count == 0)
    return SKW_OK;
  response->weights = skw_allocate_zeroed(response->count, sizeof *response->weights);
  return response->weights ? SKW_OK : SKW_ERROR_MEMORY;
}

void skw_response_clear(skw_response *response) {
  skw_release(response->weights);
  skw_release(response->gain);
  *response = (skw_response){0};
}

/* Each channel's weight is shared among the knots that stand in for it. */
static skw_status weigh_beams(const skw_response *response, const skw_slab *slab,
                              const skw_slab_view *view) {
  const skw_plane_beam *plane = response->beam;
  if (plane->beams->by_baseline) {
    skw_baseline_sums_add(plane->beams, slab, view, response->weights);
    return SKW_OK;
  }
  const size_t channels = view->block.channels, padded = (channels + 15) / 8 * 8;
  const int threads = skw_context_threads(response->context);
  double *sums = skw_allocate_zeroed((size_t)threads * padded, sizeof *sums);
  if (!sums)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for num_threads(threads)
  for (size_t r = 0; r < view->block.rows; r++) {
    double *own = sums + (size_t)omp_get_thread_num() * padded;
    const float *weights = view->weights + r * view->row_stride;
#pragma omp simd
    for (size_t c = 0; c < channels; c++)
      own[c] += weights[c];
  }
  double *weights = response->weights + skw_beams_pointing(plane->beams, slab) * plane->knots.count;
  for (size_t c = 0; c < channels; c++) {
    size_t knots[4];
    double shares[4], sum = 0;
    for (size_t thread = 0; thread < (size_t)threads; thread++)
      sum += sums[thread * padded + c];
    skw_beam_knots_at(&plane->knots, view->block.wavenumbers[c] * SKW_SPEED_OF_LIGHT, knots,
                      shares);
    for (int t = 0; t < 4; t++)
      weights[knots[t]] += shares[t] * sum;
  }
  skw_release(sums);
  return SKW_OK;
}

static void add_weight(double *weights, uint32_t screen, uint32_t band, double weight) {
  if (screen == SKW_NO_SCREEN || weight == 0)
    return;
#pragma omp atomic
  weights[screen + band] += weight;
}

static void weigh_screens(const skw_response *response, const skw_slab_view *view) {
  const skw_screens *screens = &response->screens->screens;
  const skw_block *block = &view->block;
  for (size_t first = 0, end = 0; first < block->channels; first = end) {
    const uint32_t band = screens->of_channel(screens->user, block->wavenumbers[first]);
    while (end < block->channels &&
           screens->of_channel(screens->user, block->wavenumbers[end]) == band)
      end++;
#pragma omp parallel for num_threads(skw_context_threads(response->context))
    for (size_t row = 0; row < block->rows; row++) {
      double weight = 0;
      for (size_t c = first; c < end; c++)
        weight += fmaxf(0, view->weights[row * view->row_stride + c]);
      for (size_t i = 2 * row; i < 2 * row + 2; i++)
        add_weight(response->weights + response->beam_weights,
                   screens->of_station(screens->user, block->stations[i], block->times[row]), band,
                   weight);
    }
  }
}

skw_status skw_response_add(skw_response *response, const skw_slab *slab,
                            const skw_slab_view *view) {
  if (response->screens)
    weigh_screens(response, view);
  return response->beam_weights ? weigh_beams(response, slab, view) : SKW_OK;
}

skw_status skw_response_finish(skw_response *response, skw_ranks *sharers) {
  if (response->count == 0)
    return SKW_OK;
  SKW_TRY(skw_ranks_reduce(sharers, SKW_SUM_DOUBLES, response->weights, response->count));
  return response->beam_weights ? skw_plane_beam_respond(response->beam, response->weights)
                                : SKW_OK;
}

static skw_status find_gain(skw_response *response, int threads) {
  if (!(response->gain = skw_allocate_zeroed(1, sizeof *response->gain)))
    return SKW_ERROR_MEMORY;
  const skw_status status = skw_mean_gain_find(
      threads, response->screens, response->weights + response->beam_weights, response->gain);
  skw_release(response->weights);
  response->weights = NULL;
  return status;
}

skw_status skw_response_divide(skw_response *response, const skw_processor *primary,
                               skw_buffer *image) {
  if (!response->screens)
    return SKW_OK;
  const int threads = skw_context_threads(response->context);
  if (!response->gain)
    SKW_TRY(find_gain(response, threads));
  const skw_geometry *geometry = &response->screens->geometry;
  const size_t bytes = skw_pixel_count(geometry) * sizeof(float);
  float *pixels = skw_allocate(bytes, 1);
  skw_status status =
      pixels ? skw_buffer_download(primary, pixels, image, bytes) : SKW_ERROR_MEMORY;
  if (status == SKW_OK) {
    skw_mean_gain_divide(threads, geometry, response->gain, pixels);
    status = skw_buffer_upload(primary, image, pixels, bytes);
  }
  skw_release(pixels);
  return status;
}
