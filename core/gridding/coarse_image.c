#include "gridding/coarse_image.h"

#include <math.h>

#include "runtime/error.h"

/* With its margins, a coarse image is at most so many times as wide as the image. */
static const double widest = 1.5;

/* The w-term adds -w l / n to a wave's u. This finds the least and the most l / n, and m / n, over
 * the widest coarse image. False if that reaches the horizon. */
static bool find_slopes(const skw_geometry *g, double slopes[2][2]) {
  const double centre[2] = {g->centre_l, g->centre_m};
  const double half[2] = {0.5 * widest * g->width * g->pixel_l,
                          0.5 * widest * g->height * g->pixel_m};
  if (hypot(fabs(centre[0]) + half[0], fabs(centre[1]) + half[1]) >= 1)
    return false;
  for (int axis = 0; axis < 2; axis++) {
    const double far = fabs(centre[!axis]) + half[!axis], near = fmax(0, far - 2 * half[!axis]);
    const double low = centre[axis] - half[axis], high = centre[axis] + half[axis];
    slopes[axis][0] = low / sqrt(1 - low * low - pow(low < 0 ? far : near, 2));
    slopes[axis][1] = high / sqrt(1 - high * high - pow(high > 0 ? far : near, 2));
  }
  return true;
}

/* Of the channels that are not masked; with none, their count. */
static size_t top_channel(const skw_block *block, const float *mask) {
  size_t top = block->channels;
  for (size_t c = block->channels; c-- > 0;)
    if ((!mask || mask[c] != 0) &&
        (top == block->channels || block->wavenumbers[c] > block->wavenumbers[top]))
      top = c;
  return top;
}

/* `top` is the block's top channel, which most rows have. */
static double highest_wavenumber(const skw_block *block, size_t top, const float *mask) {
  if (top < block->channels && mask && mask[top] == 0)
    top = top_channel(block, mask);
  return top < block->channels ? block->wavenumbers[top] : 0;
}

void skw_find_bands(int threads, const skw_coarse_request *request, double bands[2]) {
  double slopes[2][2];
  const bool bounded = isfinite(request->bandwidth) && find_slopes(request->fine, slopes);
  bands[0] = bands[1] = bounded ? 0 : INFINITY;
#pragma omp parallel num_threads(threads) reduction(max : bands[:2])
  for (size_t b = 0, first = 0; bounded && b < request->nodes->block_count; b++) {
    const skw_block *block = &request->nodes->blocks[b];
    const size_t top = top_channel(block, NULL);
#pragma omp for nowait
    for (size_t r = 0; r < block->rows; r++) {
      const double *uvw = block->uvw + 3 * r;
      const double wavenumber = highest_wavenumber(
          block, top, request->mask ? request->mask + first + r * block->channels : NULL);
      for (int axis = 0; axis < 2; axis++)
        for (int side = 0; side < 2; side++) {
          const double band = wavenumber * fabs(uvw[axis] - uvw[2] * slopes[axis][side]);
          if (band > bands[axis])
            bands[axis] = band;
        }
    }
    first += block->rows * block->channels;
  }
  bands[0] += request->bandwidth;
  bands[1] += request->bandwidth;
}

/* More taps allow larger pixels, but need a wider margin. */
static skw_status coarsen_axis(int threads, double band, const skw_coarse_request *request,
                               uint32_t *count, double *pixel, skw_resampler *refine) {
  const uint32_t fine = *count;
  const double tolerance = request->tolerance;
  size_t best_taps = 1;
  double best_step = 1;
  for (size_t taps = 16; taps <= request->most_taps; taps += 8) {
    const double allowed = skw_resampler_band(taps, tolerance), margins = (double)taps + 4;
    const double step = fmax(band * *pixel / allowed, margins / ((widest - 1) * fine));
    const double needed = 2 * floor((fine * step + margins) / 2);
    if (allowed > 0 && needed < fmin(*count, 0.9 * fine)) {
      *count = (uint32_t)needed;
      best_taps = taps;
      best_step = step;
    }
  }
  *pixel /= best_step;
  return skw_resampler_create(*count, fine, best_step, best_taps, tolerance, threads, refine);
}

skw_status skw_coarse_image_create(int threads, const skw_coarse_request *request,
                                   skw_coarse_image *coarse) {
  *coarse = (skw_coarse_image){.geometry = *request->fine};
  uint32_t *const counts[2] = {&coarse->geometry.width, &coarse->geometry.height};
  double *const pixels[2] = {&coarse->geometry.pixel_l, &coarse->geometry.pixel_m};
  skw_find_bands(threads, request, coarse->bands);
  for (int axis = 0; axis < 2; axis++) {
    SKW_TRY(coarsen_axis(threads, coarse->bands[axis], request, counts[axis], pixels[axis],
                         &coarse->refine[axis]));
    SKW_TRY(skw_resampler_transpose(&coarse->refine[axis], &coarse->coarsen[axis]));
  }
  return SKW_OK;
}

void skw_coarse_image_clear(skw_coarse_image *coarse) {
  for (int axis = 0; axis < 2; axis++) {
    skw_resampler_clear(&coarse->refine[axis]);
    skw_resampler_clear(&coarse->coarsen[axis]);
  }
}
