#include "job/fixture.h"

#include <unistd.h>

#include "io/fits_file.h"
#include "io/fits_write.h"
#include "skyweft/job.h"

const point two_points[2] = {{40, 60, {2}, 0}, {90, 30, {0.5}, 0}};

void observe(const char *name, const skw_simulation *simulation, const point *points,
             size_t count) {
  skw_sky sky = {0};
  for (size_t i = 0; i < count; i++) {
    skw_source source = {.reference_frequency = 1.4e9,
                         .terms = {points[i].index},
                         .term_count = 1,
                         .logarithmic = 1};
    memcpy(source.stokes, points[i].stokes, sizeof source.stokes);
    skw_source_place(&source, simulation->ra, simulation->dec,
                     (0.5 * WIDTH - points[i].x) * 10 * ARCSEC,
                     (points[i].y - 0.5 * HEIGHT) * 10 * ARCSEC);
    ASSERT_OK(skw_sky_add(&sky, &source));
  }
  ASSERT_OK(skw_simulate(skw_context_services(test_context()), simulation, &sky, test_path(name)));
  skw_sky_release(&sky);
}

void observe_two_points(void) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 8;
  simulation.step = 1800;
  simulation.channels = 4;
  observe("a.ms", &simulation, two_points, 2);
}

test_result image(const char *arguments) {
  return test_shell_ok("skyweft -j 2 -backend cpu %s", arguments);
}

void assert_refused(const char *arguments, const char *text) {
  const char *before = list_files("*");
  test_assert_refused(test_shell("skyweft -j 2 -backend cpu %s", arguments), text);
  cr_assert_str_eq(list_files("*"), before);
}

typedef struct stopper {
  skw_job *job;
  int cycles_left;
} stopper;

static void count_cycles(void *user, skw_log_level level, const char *message) {
  stopper *self = user;
  if (level == SKW_LOG_INFO && strstr(message, "residual peak") && --self->cycles_left == 0)
    skw_job_cancel(self->job);
}

void interrupt(const char *arguments, int cycles) {
  const char *words[64];
  int count = 0;
  for (char *rest = test_format("-j 2 -backend cpu %s", arguments); rest;)
    words[count++] = strsep(&rest, " ");
  stopper self = {.cycles_left = cycles};
  const skw_job_options options = {
      .struct_size = sizeof options, .log = count_cycles, .user = &self};
  cr_assert_eq(chdir(test_path("")), 0);
  ASSERT_OK(skw_job_create(count, words, &options, &self.job));
  ASSERT_FAILS(skw_job_run(self.job), SKW_ERROR_CANCELLED, "");
  skw_job_destroy(self.job);
}

const char *list_files(const char *pattern) {
  return test_shell("LC_ALL=C ls -d %s | xargs printf '%%s '", pattern).out;
}

static fitsfile *open_file(const char *name) {
  fitsfile *file = NULL;
  ASSERT_OK(skw_fits_open(test_path(name), &file));
  return file;
}

static void close_file(fitsfile *file, int code, const char *name, const char *part) {
  skw_fits_close(file);
  cr_assert_eq(code, 0, "%s of %s: cfitsio status %d", part, name, code);
}

float *read_pixels(const char *name, size_t count) {
  float *pixels = test_allocate(count, sizeof *pixels);
  fitsfile *file = open_file(name);
  int code = 0;
  close_file(file, fits_read_img_flt(file, 0, 1, (LONGLONG)count, 0, pixels, NULL, &code), name,
             "pixels");
  return pixels;
}

double read_number(const char *name, const char *key) {
  return strtod(read_string(name, key), NULL);
}

const char *read_string(const char *name, const char *key) {
  char *value = test_allocate(FLEN_VALUE, 1);
  fitsfile *file = open_file(name);
  int code = 0;
  close_file(file, fits_read_key_str(file, key, value, NULL, &code), name, key);
  return value;
}

float pixel(const char *name, int x, int y) {
  return read_pixels(name, PIXELS)[y * WIDTH + x];
}

double difference(const char *name, const char *other) {
  const float *a = read_pixels(name, PIXELS), *b = read_pixels(other, PIXELS);
  double worst = 0;
  for (int i = 0; i < PIXELS; i++)
    worst = isnan(a[i] - b[i]) ? INFINITY : fmax(worst, fabsf(a[i] - b[i]));
  return worst;
}

void write_like(const char *name, const char *like, const float *pixels, double north) {
  skw_fits_image original;
  ASSERT_OK(skw_fits_read(test_path(like), false, &original));
  original.frame.dec += north * original.frame.geometry.pixel_m;
  skw_text header = {0};
  skw_fits_begin_image(&header, &original.frame, 1);
  ASSERT_OK(skw_fits_save(test_path(name), &header, pixels, PIXELS, 2));
  skw_text_release(&header);
  skw_fits_image_release(&original);
}
