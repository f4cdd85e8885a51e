#include "clean/scene.h"

#include <stdlib.h>

enum { BASELINES = 1500, WIDE = 2 * WIDTH, TALL = 2 * HEIGHT };

static scene the_scene;

/* The mean of cos(u x + v y) over baselines whose lengths go with the frequency. The
 * sanitizers would make this most of a test's time. */
__attribute__((no_sanitize("address", "undefined"))) static float *wide_psf(double frequency) {
  float *psf = test_allocate((size_t)WIDE * TALL, sizeof *psf);
  skw_random random = {1};
  for (int n = 0; n < BASELINES; n++) {
    const double spread = (n % 4 ? 0.65 : 0.2) * frequency / MIDDLE_FREQUENCY;
    const double u = spread * skw_random_normal(&random), v = spread * skw_random_normal(&random);
    float cosines[WIDE], sines[WIDE];
    for (int x = 0; x < WIDE; x++) {
      cosines[x] = cosf((float)(u * (x - WIDTH))) / BASELINES;
      sines[x] = sinf((float)(u * (x - WIDTH))) / BASELINES;
    }
    for (int y = 0; y < TALL; y++) {
      const float cosine = cosf((float)(v * (y - HEIGHT))), sine = sinf((float)(v * (y - HEIGHT)));
#pragma omp simd
      for (int x = 0; x < WIDE; x++)
        psf[y * WIDE + x] += cosine * cosines[x] - sine * sines[x];
    }
  }
  const float centre = psf[HEIGHT * WIDE + WIDTH];
  for (int n = 0; n < WIDE * TALL; n++)
    psf[n] /= centre;
  return psf;
}

static float *new_image(void) {
  return test_allocate(PIXELS, sizeof(float));
}

/* The test context is the CPU, where a mirror is the host memory itself. */
static skw_buffer *buffer_of(const scene *self, float *host, size_t pixels, skw_mirror *mirror) {
  ASSERT_OK(skw_mirror_input(self->processor, host, pixels * sizeof *host, mirror));
  cr_assert(mirror->shared);
  return mirror->buffer;
}

static void add_channel(scene *self, size_t c, double frequency) {
  self->wide_psfs[c] = wide_psf(frequency);
  self->psfs[c] = new_image();
  for (int y = 0; y < HEIGHT; y++)
    memcpy(at(self->psfs[c], 0, y), &self->wide_psfs[c][(y + HEIGHT / 2) * WIDE + WIDTH / 2],
           WIDTH * sizeof(float));
  self->channels[c] = (skw_clean_channel){
      frequency, 1 + (double)c, buffer_of(self, self->psfs[c], PIXELS, &self->mirrors[3 * c])};
}

scene *scene_create(size_t channels, size_t polarizations) {
  scene_release();
  scene *self = &the_scene;
  ASSERT_OK(skw_primary(test_context(), &self->processor));
  self->settings = skw_clean_defaults();
  self->settings.iterations = 100000;
  self->settings.major_gain = 0.8;
  self->settings.threshold = 1e-3;
  self->problem =
      (skw_clean_problem){.geometry = {sizeof(skw_geometry), WIDTH, HEIGHT, PIXEL, PIXEL, 0, 0},
                          .theoretical_beam = 2.5 * PIXEL,
                          .channel_count = channels,
                          .polarization_count = polarizations,
                          .channels = self->channels,
                          .residuals = self->buffers};
  for (size_t c = 0; c < channels; c++)
    add_channel(self, c,
                MIDDLE_FREQUENCY *
                    (channels > 1 ? 0.8 + 0.4 * (double)c / (double)(channels - 1) : 1));
  for (size_t p = 0; p < channels * polarizations; p++) {
    self->skies[p] = new_image();
    self->noises[p] = new_image();
    self->residuals[p] = new_image();
    self->models[p] = new_image();
    self->buffers[p] = buffer_of(self, self->residuals[p], PIXELS, &self->mirrors[3 * p + 1]);
    buffer_of(self, self->models[p], PIXELS, &self->mirrors[3 * p + 2]);
  }
  return self;
}

void scene_release(void) {
  skw_deconvolver_destroy(the_scene.deconvolver);
  for (int n = 0; n < 3 * MOST_PLANES; n++)
    skw_mirror_close(&the_scene.mirrors[n]);
  the_scene = (scene){0};
}

static size_t plane_count(const scene *self) {
  return self->problem.channel_count * self->problem.polarization_count;
}

void scene_add(scene *self, size_t polarization, int x, int y, double sigma, double flux,
               double index) {
  for (size_t c = 0; c < self->problem.channel_count; c++) {
    float *sky = self->skies[polarization * self->problem.channel_count + c];
    const double here = flux * pow(self->channels[c].frequency / MIDDLE_FREQUENCY, index);
    if (sigma == 0)
      *at(sky, x, y) += (float)here;
    for (int n = 0; sigma > 0 && n < PIXELS; n++) {
      const int row = n / WIDTH;
      const double r = hypot(n % WIDTH - x, row - y) / sigma;
      sky[n] += (float)(here * exp(-r * r / 2) / (2 * M_PI * sigma * sigma));
    }
  }
}

/* sum += the sky seen through the plane's PSF. */
static void observe(const scene *self, size_t plane, float *sky, float *sum) {
  const skw_fft_group *fft = self->processor->backend.fft;
  skw_mirror mirrors[3];
  float *psf = self->wide_psfs[plane % self->problem.channel_count];
  const skw_convolution_request request = {sizeof request,
                                           0,
                                           WIDTH,
                                           HEIGHT,
                                           WIDE,
                                           TALL,
                                           buffer_of(self, psf, (size_t)WIDE * TALL, &mirrors[0])};
  skw_convolution *convolution = NULL;
  ASSERT_OK(fft->create_convolution(self->processor->device, &request, &convolution));
  ASSERT_OK(fft->convolve(convolution, buffer_of(self, sum, PIXELS, &mirrors[1]),
                          buffer_of(self, sky, PIXELS, &mirrors[2]), 1));
  fft->destroy_convolution(convolution);
  for (int n = 0; n < 3; n++)
    skw_mirror_close(&mirrors[n]);
}

void scene_add_noise(scene *self, double rms) {
  skw_random random = {2};
  float *white = new_image();
  for (size_t p = 0; p < plane_count(self); p++) {
    for (int n = 0; n < PIXELS; n++)
      white[n] = (float)skw_random_normal(&random);
    observe(self, p, white, self->noises[p]);
    const float factor = (float)(rms / rms_of(self->noises[p]));
    for (int n = 0; n < PIXELS; n++)
      self->noises[p][n] *= factor;
  }
}

void scene_image(scene *self) {
  static float difference[PIXELS];
  const float factor = self->model_error != 0 ? self->model_error : 1;
  for (size_t p = 0; p < plane_count(self); p++) {
    const bool flagged = self->channels[p % self->problem.channel_count].weight == 0;
    for (int n = 0; n < PIXELS; n++) {
      difference[n] = flagged ? 0 : self->skies[p][n] - factor * self->models[p][n];
      self->residuals[p][n] = flagged ? 0 : self->noises[p][n];
    }
    observe(self, p, difference, self->residuals[p]);
  }
}

skw_status scene_try(scene *self) {
  skw_deconvolver_destroy(self->deconvolver);
  self->deconvolver = NULL;
  for (size_t p = 0; !self->problem.starts && p < plane_count(self); p++)
    memset(self->models[p], 0, PIXELS * sizeof(float));
  scene_image(self);
  SKW_TRY(
      skw_deconvolver_create(self->processor, &self->settings, &self->problem, &self->deconvolver));
  for (;;) {
    SKW_TRY(skw_deconvolver_step(self->deconvolver, &self->report));
    for (size_t p = 0; p < plane_count(self); p++)
      SKW_TRY(skw_deconvolver_draw(self->deconvolver, p, 0, self->mirrors[3 * p + 2].buffer));
    if (!self->report.wants_major_cycle)
      return SKW_OK;
    scene_image(self);
  }
}

void scene_clean(scene *self) {
  ASSERT_OK(scene_try(self));
}

float *scene_term(scene *self, size_t plane, size_t term) {
  float *image = new_image();
  skw_mirror mirror;
  ASSERT_OK(skw_deconvolver_draw(self->deconvolver, plane, term,
                                 buffer_of(self, image, PIXELS, &mirror)));
  skw_mirror_close(&mirror);
  return image;
}

double flux_near(float *image, int x, int y, int radius) {
  double flux = 0;
  for (int n = 0; n < PIXELS; n++)
    if (abs(n % WIDTH - x) <= radius && abs(n / WIDTH - y) <= radius)
      flux += image[n];
  return flux;
}

double peak_of(const float *image) {
  double peak = 0;
  for (int n = 0; n < PIXELS; n++) {
    if (!isfinite(image[n]))
      cr_assert_fail("pixel %d is not finite", n);
    peak = fmax(peak, fabsf(image[n]));
  }
  return peak;
}

double rms_of(const float *image) {
  double squares = 0;
  for (int n = 0; n < PIXELS; n++)
    squares += (double)image[n] * image[n];
  return sqrt(squares / PIXELS);
}
