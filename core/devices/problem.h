/* A seeded imaging problem, for timing a device and for checking one. */
#ifndef SKW_DEVICES_PROBLEM_H
#define SKW_DEVICES_PROBLEM_H

#include "devices/processor.h"

enum { SKW_PROBLEM_CHANNELS = 4 };

typedef struct skw_problem_shape {
  uint32_t width, height;
  double field; /* the image's width in radians */
  double depth; /* the largest |w|, in wavelengths */
  size_t samples;
  uint64_t seed;
} skw_problem_shape;

/* It points into itself, so it must not move. Anything in it may be changed before use. */
typedef struct skw_problem {
  skw_geometry geometry;
  skw_coordinates coordinates;
  skw_block blocks[2]; /* SKW_PROBLEM_CHANNELS channels, and then one channel at 1 / metre */
  double wavenumbers[SKW_PROBLEM_CHANNELS];
  size_t rows, samples, pixels;
  double *uvw;         /* of both blocks: crowded in the middle, as an array's baselines are */
  skw_complex *values; /* noise */
  float *weights;
  float *model; /* sources at the corners, in the middle, and at a few random pixels */
} skw_problem;

/* Call skw_problem_destroy whatever it returns. */
skw_status skw_problem_create(skw_problem_shape shape, skw_problem *problem);
void skw_problem_destroy(skw_problem *problem);

/* A problem on a device, with no scheduler in between. */
typedef struct skw_trial {
  skw_gridder *gridder;
  skw_mirror values, weights, model;
  skw_gridder_pass pass; /* those buffers, an image, and a scale of one */
  skw_buffer *predicted;
} skw_trial;

/* Call skw_trial_close whatever it returns. */
skw_status skw_trial_open(const skw_processor *processor, const skw_problem *problem,
                          double tolerance, const float *mask, skw_trial *trial);
void skw_trial_close(const skw_processor *processor, skw_trial *trial);

#endif
