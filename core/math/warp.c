#include "math/warp.h"

#include <math.h>

#include "runtime/memory.h"

skw_status skw_warp_create(size_t line_count, size_t inputs, size_t outputs, double tolerance,
                           skw_warp *warp) {
  /* Taps are linear between phases, which errs by about the square of their step. */
  const size_t phases = (size_t)ceil(2 / sqrt(tolerance));
  *warp = (skw_warp){line_count,
                     inputs,
                     outputs,
                     phases,
                     skw_allocate(line_count, sizeof *warp->lines),
                     skw_allocate((phases + 1) * SKW_WARP_TAPS, sizeof *warp->taps)};
  if (!warp->lines || !warp->taps)
    return SKW_ERROR_MEMORY;
  for (size_t phase = 0; phase <= phases; phase++)
    skw_resampler_taps(SKW_WARP_TAPS, tolerance,
                       0.5 * SKW_WARP_TAPS - 1 + (double)phase / (double)phases, 1,
                       warp->taps + phase * SKW_WARP_TAPS);
  return SKW_OK;
}

void skw_warp_clear(skw_warp *warp) {
  skw_release(warp->lines);
  skw_release(warp->taps);
  *warp = (skw_warp){0};
}

void skw_warp_apply(const skw_services *services, const skw_warp *warp, bool transposed,
                    const float *from, float *to) {
  SKW_PICK_VARIANT(services->isa, skw_warp_lines)(services->threads, warp, transposed, from, to);
}
