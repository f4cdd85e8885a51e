/* Separable interpolation of a band-limited image onto finer pixels, and its transpose. */
#ifndef SKW_MATH_RESAMPLE_H
#define SKW_MATH_RESAMPLE_H

#include <stdbool.h>

#include "skyweft/services.h"

enum { SKW_RESAMPLE_RUN = 16, SKW_RESAMPLE_MOST_TAPS = 48, SKW_RESAMPLE_SPAN = 256 };

/* A banded matrix for one axis. Each run of outputs is made from `span` consecutive inputs.
 * Zeroed, it is empty. */
typedef struct skw_resampler {
  size_t inputs, outputs, span;
  size_t *firsts; /* [runs] */
  float *weights; /* [runs][span][SKW_RESAMPLE_RUN] */
} skw_resampler;

/* The fastest wave, in turns for each input, that so many taps interpolate within the tolerance. */
double skw_resampler_band(size_t taps, double tolerance);

/* The weights, `pitch` apart, for an output that lies `offset` inputs after its first tap. */
void skw_resampler_taps(size_t taps, double tolerance, double offset, size_t pitch, float *weights);

/* The middles of the two axes coincide, and outputs lie `step` inputs apart. The taps must all fall
 * among the inputs. They are an even number, or one for a copy. Clear it even after a failure. */
skw_status skw_resampler_create(size_t inputs, size_t outputs, double step, size_t taps,
                                double tolerance, int threads, skw_resampler *resampler);
skw_status skw_resampler_transpose(const skw_resampler *from, skw_resampler *to);
void skw_resampler_clear(skw_resampler *resampler);

/* Pixels come and go as parts of rows, on all the threads. Each output is stored once, in parts of
 * at most SKW_RESAMPLE_SPAN. */
typedef struct skw_resampling {
  const skw_resampler *axes; /* x, then y */
  /* Returns the inputs, which it may put into `spare`; or NULL if they are all zero. */
  const float *(*load)(const void *user, size_t x, size_t y, size_t count, float *spare);
  void (*store)(const void *user, size_t x, size_t y, size_t count, const float *values);
  const void *user;
} skw_resampling;

skw_status skw_resample(const skw_services *services, const skw_resampling *job);

#endif
