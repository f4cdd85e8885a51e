/* A point in each lane. A row's phases are found in double precision at a few anchors, and go on
 * from each in single precision for as many turns as the tolerance allows. */
#include "operator/point_rows.h"

#include <math.h>

/* exp(2 pi i turns), good to 1e-6 at the worst. It takes half the steps of skw_phasor. */
SKW_INLINE skw_complexes rough_phasor(skw_floats turns) {
  static const float cosine[] = {6.52770602F, -25.9668847F, 60.1674298F, -85.4501134F,
                                 64.9391159F, -19.7392045F, 0.999999989F};
  static const float sine[] = {-12.2664574F, 41.2020905F,  -76.5792741F,
                               81.5960934F,  -41.3414174F, 6.28318277F};
  const skw_floats t = turns - ((turns + 0x1.8p23F) - 0x1.8p23F), square = t * t;
  skw_complexes sum = {cosine[0] * square + cosine[1], skw_splat(sine[0])};
  SKW_UNROLL
  for (int n = 1; n < 6; n++)
    sum = (skw_complexes){sum.re * square + cosine[n + 1], sum.im * square + sine[n]};
  return (skw_complexes){sum.re, sum.im * t};
}

/* Returns the longest path. */
static double set_anchor(const skw_point_rows *job, const double *uvw, double wavenumber,
                         float *restrict paths, float *restrict phases) {
  const double *l = job->directions, *m = l + job->count, *depth = m + job->count;
  double longest = 0;
#pragma omp simd reduction(max : longest)
  for (size_t i = 0; i < job->count; i++) {
    const double path = uvw[0] * l[i] + uvw[1] * m[i] + uvw[2] * depth[i];
    paths[i] = (float)path;
    phases[i] = (float)(path * wavenumber - skw_round(path * wavenumber));
    longest = fabs(path) > longest ? fabs(path) : longest;
  }
  return longest;
}

SKW_INLINE skw_complex total_of(skw_complexes sums) {
  skw_floats both = SKW_SHUFFLE(sums.re, sums.im, SKW_ZIP_LOW);
  both += SKW_SHUFFLE(sums.re, sums.im, SKW_ZIP_HIGH);
  typedef float four __attribute__((vector_size(16)));
  four parts[SKW_LANES / 4], total = {0};
  memcpy(parts, &both, sizeof parts);
  SKW_UNROLL
  for (int i = 0; i < SKW_LANES / 4; i++)
    total += parts[i];
  return (skw_complex){total[0] + total[2], total[1] + total[3]};
}

void SKW_VARIANT(skw_sum_points)(const skw_point_rows *job) {
  const skw_block *block = &job->block;
  const double most_turns = job->tolerance * 0x1p24 / (2 * M_PI) / 10;
  float *paths = job->scratch, *phases = paths + job->count;
  for (size_t r = 0; r < block->rows; r++) {
    double anchor = 0, longest = 0;
    for (size_t c = 0; c < block->channels; c++) {
      if (c == 0 || fabs(block->wavenumbers[c] - anchor) * longest > most_turns) {
        anchor = block->wavenumbers[c];
        longest = set_anchor(job, block->uvw + 3 * r, anchor, paths, phases);
      }
      const float step = (float)(block->wavenumbers[c] - anchor);
      const float *fluxes = job->fluxes + c * job->count;
      skw_complexes sums = {0};
#pragma GCC unroll 2
      for (size_t i = 0; i < job->count; i += SKW_LANES) {
        const skw_complexes phasor =
            rough_phasor(skw_load(phases + i) + step * skw_load(paths + i));
        sums.re += skw_load(fluxes + i) * phasor.re;
        sums.im += skw_load(fluxes + i) * phasor.im;
      }
      job->values[r * block->channels + c] = total_of(sums);
    }
  }
}
