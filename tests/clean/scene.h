/* A sky, a telescope and the major cycle in the image plane, for tests of the deconvolver. The
 * telescope's PSF is twice the image's size, so the major cycle knows more than the minor ones. */
#ifndef SKW_TESTS_CLEAN_SCENE_H
#define SKW_TESTS_CLEAN_SCENE_H

#include "clean/deconvolve.h"
#include "support/support.h"

enum { WIDTH = 128, HEIGHT = 96, PIXELS = WIDTH * HEIGHT, MOST_PLANES = 8 };

#define PIXEL 1e-5
#define MIDDLE_FREQUENCY 1e9

typedef struct scene {
  const skw_processor *processor;
  skw_clean_settings settings;
  skw_clean_problem problem;
  skw_clean_channel channels[MOST_PLANES];
  float *wide_psfs[MOST_PLANES], *psfs[MOST_PLANES];
  float *skies[MOST_PLANES], *noises[MOST_PLANES];
  float *residuals[MOST_PLANES], *models[MOST_PLANES];
  /* If not 0, the major cycle sees the model this many times too bright. */
  float model_error;

  skw_deconvolver *deconvolver;
  skw_clean_report report;
  skw_mirror mirrors[3 * MOST_PLANES];
  skw_buffer *buffers[MOST_PLANES];
} scene;

/* Channels from 0.8 to 1.2 of the middle frequency, a beam of about 4 pixels, an empty sky, and
 * settings for a deep clean with major cycles. There is one scene at a time. */
scene *scene_create(size_t channels, size_t polarizations);
void scene_release(void);

/* A Gaussian, or a point if `sigma` is 0, with a power-law spectrum. */
void scene_add(scene *self, size_t polarization, int x, int y, double sigma, double flux,
               double index);
void scene_add_noise(scene *self, double rms);

/* Makes the residuals of the models, which at first are the dirty images. */
void scene_image(scene *self);
/* Images the sky and cleans it to the end. `scene_clean` asserts success. */
skw_status scene_try(scene *self);
void scene_clean(scene *self);
/* One term of a plane's model. */
float *scene_term(scene *self, size_t plane, size_t term);

static inline float *at(float *image, int x, int y) {
  return &image[y * WIDTH + x];
}

/* Within `radius` pixels of a place along both axes. */
double flux_near(float *image, int x, int y, int radius);
double peak_of(const float *image);
double rms_of(const float *image);

#endif
