#include "lanes/padded_fft.h"

#include <math.h>

/* In vector operations: turning one cell, and halving the length once for one element. */
static const double turn_cost = 7, stage_cost = 3.5;
enum { CACHED_LENGTH = 2048, MOST_PARTS = 32 };

static uint32_t choose_parts(uint32_t length, uint32_t occupied) {
  uint32_t best = 1;
  double least = INFINITY;
  for (uint32_t parts = 1; parts <= MOST_PARTS; parts++) {
    if (length / PADDED_FFT_ALIGNMENT % parts != 0)
      continue;
    const double part = (double)length / parts;
    const double stages = log2(part) + fmax(0, 1.5 * log2(part / CACHED_LENGTH));
    const double cost = turn_cost * (parts - 0.5) * occupied + stage_cost * stages * length;
    if (cost < least) {
      least = cost;
      best = parts;
    }
  }
  return best;
}

skw_status padded_fft_plan(const skw_services *services, uint32_t length, uint32_t occupied,
                           uint32_t pixels, padded_fft *fft) {
  const uint32_t parts = choose_parts(length, occupied), quarter = length / 4;
  *fft =
      (padded_fft){length, parts, pixels, .roots = services->allocate(length, sizeof *fft->roots),
                   .position = services->allocate(pixels, sizeof *fft->position)};
  if (!fft->roots || !fft->position)
    return SKW_ERROR_MEMORY;
  SKW_TRY(lane_fft_plan(services, length / parts, &fft->part));
  for (uint32_t k = 0; k < quarter; k++)
    fft->roots[k] =
        (skw_complex){(skw_real)cos(2 * M_PI * k / length), (skw_real)-sin(2 * M_PI * k / length)};
  for (uint32_t k = quarter; k < length; k++)
    fft->roots[k] = (skw_complex){fft->roots[k - quarter].im, -fft->roots[k - quarter].re};
  for (uint32_t x = 0; x < pixels; x++) {
    const uint32_t frequency = x < pixels / 2 ? x + length - pixels / 2 : x - pixels / 2;
    fft->position[x] = frequency % parts * fft->part.length + fft->part.position[frequency / parts];
  }
  return SKW_OK;
}

void padded_fft_free(const skw_services *services, padded_fft *fft) {
  lane_fft_free(services, &fft->part);
  services->release(fft->roots);
  services->release(fft->position);
  *fft = (padded_fft){0};
}
