/* A point in each lane. A row's phases are found in double precision at a few anchors, and go on
 * from each in single precision for as many turns as the tolerance allows. */
#include "operator/point_rows.h"

#include <math.h>
#ifdef __AVX512DQ__
#include <immintrin.h>
#endif

/* The cosine, and the sine over its argument, as series in the square of a turn within a half of
 * zero. They come from interpolation at Chebyshev's points, with the lowest power first. */
typedef struct series {
  double error;
  int cosines, sines;
  float cosine[7], sine[6];
} series;

static const series grades[] = {
    {1.5e-3,
     4,
     4,
     {0.998525798F, -19.5498165F, 61.0763317F, -59.4979718F},
     {6.2784711F, -41.0884801F, 77.8883873F, -55.9905447F}},
    {7e-6,
     6,
     5,
     {0.9999992F, -19.7389782F, 64.9285878F, -85.2708436F, 58.7869408F, -21.0654294F},
     {6.28305236F, -41.3310309F, 81.3641764F, -74.4639384F, 32.756405F}},
    {6e-7,
     7,
     6,
     {0.999999989F, -19.7392045F, 64.9391159F, -85.4501134F, 60.1674298F, -25.9668847F,
      6.52770602F},
     {6.28318277F, -41.3414174F, 81.5960934F, -76.5792741F, 41.2020905F, -12.2664574F}}};

SKW_INLINE skw_floats sum_series(const float *terms, int count, skw_floats square) {
  skw_floats sum = skw_splat(terms[count - 1]);
  SKW_UNROLL
  for (int n = count - 2; n >= 0; n--)
    sum = sum * square + terms[n];
  return sum;
}

/* exp(2 pi i turns), in as few steps as the tolerance allows: they are nearly all of the work. */
SKW_INLINE skw_complexes phasor_of(const series *grade, skw_floats turns) {
#ifdef __AVX512DQ__
  const skw_floats t = _mm512_reduce_ps(turns, 0);
#else
  const skw_floats t = turns - ((turns + 0x1.8p23F) - 0x1.8p23F);
#endif
  return (skw_complexes){sum_series(grade->cosine, grade->cosines, t * t),
                         sum_series(grade->sine, grade->sines, t * t) * t};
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

SKW_INLINE void sum_rows(const skw_point_rows *job, const series *grade) {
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
            phasor_of(grade, skw_load(phases + i) + step * skw_load(paths + i));
        sums.re += skw_load(fluxes + i) * phasor.re;
        sums.im += skw_load(fluxes + i) * phasor.im;
      }
      job->values[r * block->channels + c] = total_of(sums);
    }
  }
}

void SKW_VARIANT(skw_sum_points)(const skw_point_rows *job) {
  if (10 * grades[0].error <= job->tolerance)
    sum_rows(job, &grades[0]);
  else if (10 * grades[1].error <= job->tolerance)
    sum_rows(job, &grades[1]);
  else
    sum_rows(job, &grades[2]);
}
