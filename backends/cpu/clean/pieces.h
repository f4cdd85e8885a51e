/* Joined values of a piece of a row, small enough for the stack. For *_simd.c files. */
#ifndef SKW_CPU_CLEAN_PIECES_H
#define SKW_CPU_CLEAN_PIECES_H

#include <math.h>

#include "clean/cleaner.h"

enum { PIECE = 1024 };

SKW_INLINE float strength_of(float joined, float emphasis, int positive_only) {
  const float strength = emphasis * (positive_only ? joined : fabsf(joined));
  return strength > 0 ? strength : 0;
}

SKW_INLINE void channel_mean(const skw_joining *joining, const skw_raster *planes, size_t start,
                             int length, float *restrict mean) {
  for (uint32_t c = 0; c < joining->channels; c++) {
    const float *samples = (const float *)cpu_data(planes[c].buffer) + start;
    const float weight = joining->weights[c];
#pragma omp simd
    for (int i = 0; i < length; i++)
      mean[i] = (c ? mean[i] : 0) + weight * samples[i];
  }
}

static inline void root_of_squares(const skw_search *search, size_t start, int length,
                                   float *restrict root) {
  const skw_joining *joining = &search->joining;
  for (uint32_t plane = 0; plane < joining->channels * joining->polarizations; plane++) {
    const float *samples = (const float *)cpu_data(search->planes[plane].buffer) + start;
    const float weight = joining->weights[plane % joining->channels];
#pragma omp simd
    for (int i = 0; i < length; i++)
      root[i] = (plane ? root[i] : 0) + weight * samples[i] * samples[i];
  }
#pragma omp simd
  for (int i = 0; i < length; i++)
    root[i] = sqrtf(root[i]);
}

/* Samples start to start + length. The result is in `room`, or in the only plane itself. */
static inline const float *joined_piece(const skw_search *search, size_t start, int length,
                                        float *restrict room) {
  const skw_joining *joining = &search->joining;
  if (search->required & SKW_FEATURE_SQUARED_JOINING) {
    root_of_squares(search, start, length, room);
    return room;
  }
  if (joining->polarizations == 1) {
    if (joining->channels == 1 && joining->weights[0] == 1)
      return (const float *)cpu_data(search->planes->buffer) + start;
    channel_mean(joining, search->planes, start, length, room);
    return room;
  }
  float mean[PIECE];
  memset(mean, 0, length * sizeof *mean);
  memset(room, 0, length * sizeof *room);
  for (size_t p = 0; p < joining->polarizations; p++) {
    channel_mean(joining, search->planes + p * joining->channels, start, length, mean);
#pragma omp simd
    for (int i = 0; i < length; i++)
      room[i] += mean[i] * mean[i];
  }
#pragma omp simd
  for (int i = 0; i < length; i++)
    room[i] = sqrtf(room[i]);
  return room;
}

/* The greatest of some strengths. They are not negative, so they compare as their bits do. */
SKW_INLINE float greatest_strength(const float *strengths, int count) {
  typedef int32_t __attribute__((may_alias)) float_bits;
  const float_bits *bits = (const float_bits *)strengths;
  int32_t most = 0;
#pragma omp simd reduction(max : most)
  for (int i = 0; i < count; i++)
    most = bits[i] > most ? bits[i] : most;
  float greatest;
  memcpy(&greatest, &most, sizeof greatest);
  return greatest;
}

#endif
