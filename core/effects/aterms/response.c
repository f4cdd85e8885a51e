/* A baseline's weight is taken as the product of its stations' shares. The mean over baselines is
 * then a square of sums over stations, less the terms that join a station to itself. */
#include "effects/aterms/response.h"

#include <math.h>
#include <string.h>

#include "effects/aterms/aterms.h"

enum { SIDE = 65, AREA = SIDE * SIDE };
static const double least_response = 1e-4; /* of the peak */

static void add_weight(double *weights, uint32_t screen, uint32_t band, double weight) {
  if (screen == SKW_NO_SCREEN || weight == 0)
    return;
#pragma omp atomic
  weights[screen + band] += weight;
}

static skw_status begin_weights(skw_gain_response *response, const skw_aterms *aterms) {
  response->aterms = aterms;
  if (!response->weights)
    response->weights = skw_allocate_zeroed(aterms->screens.count, sizeof(double));
  return response->weights ? SKW_OK : SKW_ERROR_MEMORY;
}

skw_status skw_gain_response_combine(skw_gain_response *response, const skw_aterms *aterms,
                                     skw_ranks *ranks) {
  if (!aterms || !aterms->has_amplitudes || !ranks)
    return SKW_OK;
  SKW_TRY(begin_weights(response, aterms));
  return skw_ranks_reduce(ranks, SKW_SUM_DOUBLES, response->weights, aterms->screens.count);
}

skw_status skw_gain_response_add(int threads, skw_gain_response *response, const skw_aterms *aterms,
                                 const skw_slab_view *view) {
  if (!aterms || !aterms->has_amplitudes || response->map)
    return SKW_OK;
  const skw_screens *screens = &aterms->screens;
  const skw_block *block = &view->block;
  SKW_TRY(begin_weights(response, aterms));
  for (size_t first = 0, end = 0; first < block->channels; first = end) {
    const uint32_t band = screens->of_channel(aterms, block->wavenumbers[first]);
    while (end < block->channels && screens->of_channel(aterms, block->wavenumbers[end]) == band)
      end++;
#pragma omp parallel for num_threads(threads)
    for (size_t row = 0; row < block->rows; row++) {
      double weight = 0;
      for (size_t c = first; c < end; c++)
        weight += fmaxf(0, view->weights[row * view->row_stride + c]);
      for (size_t i = 2 * row; i < 2 * row + 2; i++)
        add_weight(response->weights,
                   screens->of_station(aterms, block->stations[i], block->times[row]), band,
                   weight);
    }
  }
  return SKW_OK;
}

/* Sums over the stations of one slot and band, with x and y the feeds' gains and a the weight. */
typedef struct moments {
  double xx, yy, xy_re, xy_im; /* of a x conj(x), and so on */
  double own;                  /* of (a (|x|^2 + |y|^2))^2 */
} moments;

typedef struct workspace {
  moments sums[AREA];
  skw_complex gains[2][AREA];
} workspace;

static void add_station(workspace *work, size_t feeds, double weight) {
  for (size_t i = 0; i < AREA; i++) {
    const skw_complex x = work->gains[0][i], y = work->gains[feeds - 1][i];
    const double xx = weight * (x.re * x.re + x.im * x.im),
                 yy = weight * (y.re * y.re + y.im * y.im);
    moments *sum = &work->sums[i];
    sum->xx += xx;
    sum->yy += yy;
    sum->xy_re += weight * (x.re * y.re + x.im * y.im);
    sum->xy_im += weight * (x.im * y.re - x.re * y.im);
    sum->own += (xx + yy) * (xx + yy);
  }
}

/* Adds the mean of |G|^2 for one slot and band, times its part of the whole weight. */
static skw_status add_stretch(const skw_gain_response *response, const skw_lattice *lattice,
                              size_t stretch, double whole, workspace *work) {
  const skw_aterms *aterms = response->aterms;
  const size_t bands = aterms->band_count;
  double total = 0, squares = 0;
  for (size_t station = 0; station < aterms->stations; station++) {
    const size_t screen = (stretch / bands * aterms->stations + station) * bands + stretch % bands;
    const double weight = response->weights[screen];
    if (weight == 0)
      continue;
    if (total == 0)
      memset(work->sums, 0, sizeof work->sums);
    SKW_TRY(aterms->screens.evaluate(aterms, (uint32_t)screen, lattice, work->gains[0]));
    add_station(work, aterms->screens.feeds, weight);
    total += weight;
    squares += weight * weight;
  }
  const double apart = total * total > 1.001 * squares; /* unless one screen serves all */
  for (size_t i = 0; total > 0 && i < AREA; i++) {
    const moments *s = &work->sums[i];
    const double all =
        s->xx * s->xx + s->yy * s->yy + 2 * (s->xy_re * s->xy_re + s->xy_im * s->xy_im);
    const double mean = (all - apart * s->own) / (4 * (total * total - apart * squares));
#pragma omp atomic
    response->map[i] += total / whole * mean;
  }
  return SKW_OK;
}

static skw_status make_map(skw_gain_response *response, int threads) {
  const skw_aterms *aterms = response->aterms;
  const skw_geometry *g = &aterms->geometry;
  double l[SIDE], m[SIDE], whole = 0;
  for (size_t i = 0; i < SIDE; i++) {
    l[i] = g->centre_l + (0.5 - (double)i / (SIDE - 1)) * g->width * g->pixel_l;
    m[i] = g->centre_m + ((double)i / (SIDE - 1) - 0.5) * g->height * g->pixel_m;
  }
  for (size_t screen = 0; screen < aterms->screens.count; screen++)
    whole += response->weights[screen];
  if (!(response->map = skw_allocate_zeroed(AREA, sizeof *response->map)))
    return SKW_ERROR_MEMORY;
  size_t failures = 0;
#pragma omp parallel num_threads(threads) reduction(+ : failures)
  {
    workspace *work = skw_allocate(1, sizeof *work);
#pragma omp for schedule(dynamic)
    for (size_t stretch = 0; stretch < aterms->slot_count * aterms->band_count; stretch++)
      failures += !work || add_stretch(response, &(skw_lattice){SIDE, SIDE, l, m}, stretch, whole,
                                       work) != SKW_OK;
    skw_release(work);
  }
  skw_release(response->weights);
  response->weights = NULL;
  return failures ? skw_fail(SKW_ERROR_MEMORY, "out of memory while averaging the screens")
                  : SKW_OK;
}

static void divide_pixels(const skw_gain_response *response, int threads, float *pixels) {
  const skw_geometry *g = &response->aterms->geometry;
  double least = 0;
  for (size_t i = 0; i < AREA; i++)
    least = fmax(least, least_response * response->map[i]);
#pragma omp parallel for num_threads(threads)
  for (size_t y = 0; y < g->height; y++) {
    const double row = (double)y * (SIDE - 1) / g->height, up = row - floor(row);
    const double *below = response->map + (size_t)row * SIDE;
    double line[SIDE];
    for (size_t i = 0; i < SIDE; i++)
      line[i] = (1 - up) * below[i] + up * below[SIDE + i];
    for (size_t x = 0; x < g->width; x++) {
      const double column = (double)x * (SIDE - 1) / g->width;
      const size_t i = (size_t)column;
      const double power = line[i] + (column - (double)i) * (line[i + 1] - line[i]);
      pixels[y * g->width + x] *= power > least ? (float)(1 / power) : 0;
    }
  }
}

skw_status skw_gain_response_divide(skw_gain_response *response, const skw_processor *primary,
                                    skw_buffer *image) {
  const int threads = skw_context_threads(primary->context);
  if (response->weights)
    SKW_TRY(make_map(response, threads));
  if (!response->map)
    return SKW_OK;
  const skw_geometry *g = &response->aterms->geometry;
  const size_t bytes = sizeof(float) * g->width * g->height;
  float *pixels = skw_allocate(bytes, 1);
  skw_status status =
      pixels ? skw_buffer_download(primary, pixels, image, bytes) : SKW_ERROR_MEMORY;
  if (status == SKW_OK) {
    divide_pixels(response, threads, pixels);
    status = skw_buffer_upload(primary, image, pixels, bytes);
  }
  skw_release(pixels);
  return status;
}

void skw_gain_response_clear(skw_gain_response *response) {
  skw_release(response->weights);
  skw_release(response->map);
  *response = (skw_gain_response){0};
}
