/* The factors, twiddles and output order of a lane FFT. */
#include "lanes/lane_fft.h"

#include <math.h>

/* Odd factors go first, and a lone 2 is avoided where 4 x 4 can replace 8 x 2. */
static uint32_t next_radix(uint32_t length) {
  if (length % 5 == 0)
    return 5;
  if (length % 3 == 0)
    return 3;
  if (length % 2 != 0)
    return 0;
  if (length == 2)
    return 2;
  return __builtin_ctz(length) % 3 == 0 ? 8 : 4;
}

static skw_complex *fill_twiddles(skw_complex *to, uint32_t radix, uint32_t stride) {
  for (uint32_t j = 0; j < stride; j++)
    for (uint32_t q = 1; q < radix; q++) {
      const double turns = (double)(j * q) / (radix * stride),
                   angle = 2 * M_PI * (rint(turns) - turns);
      *to++ = (skw_complex){(skw_real)cos(angle), (skw_real)sin(angle)};
    }
  return to;
}

skw_status lane_fft_plan(const skw_services *services, uint32_t length, lane_fft *fft) {
  *fft = (lane_fft){.length = length};
  fft->twiddles = services->allocate(length, sizeof *fft->twiddles);
  fft->position = services->allocate(length, sizeof *fft->position);
  if (!fft->twiddles || !fft->position)
    return SKW_ERROR_MEMORY;

  skw_complex *twiddles = fft->twiddles;
  lane_fft_stage *stage = fft->stages;
  fft->position[0] = 0;
  for (uint32_t done = 1; done < length; stage++) {
    const uint32_t radix = next_radix(length / done);
    if (radix == 0)
      return services->fail(SKW_ERROR_ARGUMENT, "no lane FFT has length %u", length);
    *stage = (lane_fft_stage){radix, length / done / radix, twiddles};
    twiddles = fill_twiddles(twiddles, radix, stage->stride);
    for (uint32_t k = done; k < done * radix; k++)
      fft->position[k] = fft->position[k - done] + stage->stride;
    done *= radix;
  }
  return SKW_OK;
}

void lane_fft_free(const skw_services *services, lane_fft *fft) {
  services->release(fft->twiddles);
  services->release(fft->position);
  *fft = (lane_fft){0};
}
