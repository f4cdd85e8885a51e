/* Random observations, and the errors of a plan on them against the direct sum. */
#ifndef SKW_TESTS_GRIDDER_SCENE_H
#define SKW_TESTS_GRIDDER_SCENE_H

#include "skyweft/plan.h"
#include "support/support.h"

typedef struct scene_recipe {
  uint64_t seed;
  uint32_t width, height;
  double field;    /* the image's width, in direction cosines */
  double shift[2]; /* of its centre */
  size_t rows, channels;
  double bandwidth; /* as a fraction of the top frequency */
  double uv_reach;  /* 1 fills the uv plane */
  double w_turns;   /* of phase between the image's centre and its corner, at the largest w */
} scene_recipe;

typedef struct scene {
  skw_random random;
  skw_geometry geometry;
  size_t count, pixels;
  double *uvw, *frequencies, *wavenumbers;
  skw_block block;
  skw_coordinates coordinates;
  skw_complex *values;
  float *weights;
} scene;

scene *scene_make(scene_recipe recipe);
/* Gives it new values of noise. */
void scene_redraw(scene *s);
void scene_set_frequency(scene *s, size_t channel, double frequency);
skw_plan_options scene_options(const scene *s, double tolerance);
skw_plan *scene_plan(const scene *s, skw_context *context, double tolerance);

/* The relative error of the prediction of one source: the worst of the image's corners, the middles
 * of its edges, its centre, and a few random pixels. */
double scene_predict_error(scene *s, skw_plan *plan);

/* The error of images of noise, relative to the noise in them: the larger of its RMS at the corners
 * and at random pixels. It draws new values. */
double scene_image_error(scene *s, skw_plan *plan);

/* Asserts that both are within the tolerance, on the shared context. */
void scene_check(scene *s, double tolerance);

#endif
