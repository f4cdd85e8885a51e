#include "gridding/tiling/phasors.h"

#include "math/coordinates.h"

void SKW_VARIANT(skw_fill_phasors)(int threads, const skw_coordinates *coordinates,
                                   const double origin[2], const skw_tiling *tiling,
                                   skw_real *turns, skw_complex *phasors) {
  double centre[3];
  skw_centre_direction(tiling->geometry, centre);
  const double l = centre[0] - origin[0], m = centre[1] - origin[1];
  const double n = centre[2] - skw_n_less_one(origin[0] * origin[0] + origin[1] * origin[1]);
#pragma omp parallel num_threads(threads)
  for (size_t b = 0, first = 0; b < coordinates->block_count; b++) {
    const skw_block *block = &coordinates->blocks[b];
#pragma omp for nowait
    for (size_t row = 0; row < block->rows; row++) {
      const double *uvw = block->uvw + 3 * row;
      const double path = uvw[0] * l + uvw[1] * m + uvw[2] * n;
      skw_real *own = turns + first + row * block->channels;
#pragma omp simd
      for (size_t c = 0; c < block->channels; c++)
        own[c] = (skw_real)(skw_round(path * block->wavenumbers[c]) - path * block->wavenumbers[c]);
    }
    first += block->rows * block->channels;
  }
#pragma omp parallel for num_threads(threads)
  for (size_t first = 0; first < tiling->sample_count; first += SKW_LANES) {
    const size_t left = tiling->sample_count - first, count = left < SKW_LANES ? left : SKW_LANES;
    skw_real sorted[SKW_LANES] = {0}, re[SKW_LANES], im[SKW_LANES];
    for (size_t i = 0; i < count; i++)
      sorted[i] = turns[tiling->samples[first + i].index];
    const skw_complexes found = skw_phasor(skw_load(sorted));
    skw_store(re, found.re);
    skw_store(im, found.im);
    for (size_t i = 0; i < count; i++)
      phasors[first + i] = (skw_complex){re[i], im[i]};
  }
}
