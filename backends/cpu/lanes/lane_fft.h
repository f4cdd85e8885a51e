/* Fourier transforms of one sequence in each vector lane at once.
 *
 * The gridder's transforms come in batches whose members lie side by side in memory. Done this way
 * they need no shuffles and no planning, and use the widest vectors. They work in place and never
 * reorder: the spectrum is scrambled, with frequency k at element `position[k]`.
 */
#ifndef SKW_CPU_LANE_FFT_H
#define SKW_CPU_LANE_FFT_H

#include "skyweft/services.h"
#include "skyweft/simd.h"

enum { LANE_FFT_MAX_STAGES = 32 };

typedef struct lane_fft_stage {
  uint32_t radix;
  uint32_t stride;             /* between a butterfly's inputs; 1 in the last stage */
  const skw_complex *twiddles; /* [stride][radix - 1] */
} lane_fft_stage;

typedef struct lane_fft {
  uint32_t length;
  lane_fft_stage stages[LANE_FFT_MAX_STAGES];
  skw_complex *twiddles;
  uint32_t *position;
} lane_fft;

/* `length` is a product of 2, 3 and 5, and at least 2. Free the plan even if this fails. */
skw_status lane_fft_plan(const skw_services *services, uint32_t length, lane_fft *fft);
void lane_fft_free(const skw_services *services, lane_fft *fft);

#ifdef SKW_VARIANT_NAME
/* Natural order to scrambled, with exp(-2 pi i j k / length). */
void SKW_VARIANT(lane_fft_forward)(const lane_fft *fft, skw_complexes *data);
/* The adjoint: scrambled to natural, with no normalisation. */
void SKW_VARIANT(lane_fft_backward)(const lane_fft *fft, skw_complexes *data);

/* One stage of those, over `length` elements. */
void SKW_VARIANT(lane_fft_stage_forward)(const lane_fft_stage *stage, skw_complexes *data,
                                         size_t length);
void SKW_VARIANT(lane_fft_stage_backward)(const lane_fft_stage *stage, skw_complexes *data,
                                          size_t length);

/* Turns a square of SKW_LANES elements, so that the next transform runs along the other axis. */
SKW_INLINE void lane_transpose(skw_complexes *to, const skw_complexes *from) {
  skw_floats rows[SKW_LANES];
  SKW_UNROLL
  for (int i = 0; i < SKW_LANES; i++)
    rows[i] = from[i].re;
  skw_transpose(rows);
  SKW_UNROLL
  for (int i = 0; i < SKW_LANES; i++) {
    to[i].re = rows[i];
    rows[i] = from[i].im;
  }
  skw_transpose(rows);
  SKW_UNROLL
  for (int i = 0; i < SKW_LANES; i++)
    to[i].im = rows[i];
}

/* The barriers keep these from becoming calls to the C library, whose string instructions are slow
 * to start and leave the next loads waiting. */
SKW_INLINE void lane_zero(skw_complexes *data, size_t count) {
  for (size_t i = 0; i < count; i++) {
    data[i].re = data[i].im = skw_splat(0);
    __asm__("" ::: "memory");
  }
}

SKW_INLINE void lane_copy(skw_complexes *to, const skw_complexes *from, size_t count) {
  for (size_t i = 0; i < count; i++) {
    to[i].re = from[i].re;
    to[i].im = from[i].im;
    __asm__("" ::: "memory");
  }
}
#endif

#endif
