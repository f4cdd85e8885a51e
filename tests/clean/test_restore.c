/* The beam fit and restoring. */
#include "clean/restore.h"
#include "math/units.h"
#include "support/support.h"

enum {
  WIDTH = 160,
  HEIGHT = 128,
  PIXELS = WIDTH * HEIGHT,
  CENTRE = HEIGHT / 2 * WIDTH + WIDTH / 2
};

#define BEAM 1e-4

static skw_geometry geometry_of(double pixel_l, double pixel_m) {
  return (skw_geometry){sizeof(skw_geometry), WIDTH, HEIGHT, pixel_l, pixel_m, 0, 0};
}

/* The distance of pixel n from pixel `from`, in widths of the beam. */
static double widths(const skw_geometry *geometry, skw_restoring_beam beam, int n, int from) {
  const int rows = n / WIDTH - from / WIDTH;
  const double east = (from % WIDTH - n % WIDTH) * geometry->pixel_l,
               north = rows * geometry->pixel_m;
  const double angle = atan2(east, north) - beam.angle;
  return hypot(east, north) * hypot(cos(angle) / beam.major, sin(angle) / beam.minor);
}

static double gaussian(double r) {
  return exp(-4 * M_LN2 * r * r);
}

/* A filled aperture, with sidelobes. */
static double airy(double r) {
  return r == 0 ? 1 : 2 * j1(4.43 * r) / (4.43 * r);
}

/* A dense core under a few long baselines. */
static double plateau(double r) {
  return 0.7 * gaussian(r) + 0.3 * gaussian(r / 8);
}

static skw_restoring_beam fitted(skw_geometry geometry, skw_restoring_beam beam,
                                 double (*profile)(double), skw_beam_fit fit) {
  static float psf[PIXELS];
  for (int n = 0; n < PIXELS; n++)
    psf[n] = (float)profile(widths(&geometry, beam, n, CENTRE));
  skw_restoring_beam found;
  ASSERT_OK(skw_beam_fit_psf(test_context(), &geometry, psf, &fit, &found));
  return found;
}

static const skw_beam_fit plain = {.theoretical = 0.7 * BEAM};

Test(beam_fit, recovers_a_gaussian_at_any_angle_on_oblong_pixels) {
  for (int degrees = 5; degrees < 180; degrees += 25) {
    const skw_restoring_beam beam = {2.5 * BEAM, BEAM, degrees * SKW_DEGREE};
    const skw_restoring_beam found = fitted(geometry_of(BEAM / 4, BEAM / 6), beam, gaussian, plain);
    cr_assert_float_eq(found.major, beam.major, 1e-4 * BEAM);
    cr_assert_float_eq(found.minor, beam.minor, 1e-4 * BEAM);
    cr_assert_float_eq(found.angle, beam.angle, 1e-4);
  }
}

Test(beam_fit, depends_little_on_the_pixel_size_or_the_wings) {
  const skw_restoring_beam beam = {1.5 * BEAM, BEAM, 30 * SKW_DEGREE};
  for (int wings = 0; wings < 2; wings++) {
    double (*const profile)(double) = wings ? plateau : airy;
    const skw_restoring_beam fine = fitted(geometry_of(BEAM / 12, BEAM / 12), beam, profile, plain);
    cr_assert_float_eq(fine.minor, wings ? 1.35 * BEAM : BEAM, 0.1 * BEAM, "%g", fine.minor / BEAM);
    for (int pixels = 3; pixels <= 5; pixels++) {
      const skw_restoring_beam coarse =
          fitted(geometry_of(BEAM / pixels, BEAM / pixels), beam, profile, plain);
      cr_assert_float_eq(coarse.major / fine.major, 1, 0.03, "%g", coarse.major / fine.major);
      cr_assert_float_eq(coarse.minor / fine.minor, 1, 0.03, "%g", coarse.minor / fine.minor);
      cr_assert_float_eq(coarse.angle, beam.angle, 2 * SKW_DEGREE);
    }
  }
}

static double pedestal;

static double on_pedestal(double r) {
  return (1 - pedestal) * gaussian(r) + pedestal * gaussian(r / 9);
}

Test(beam_fit, follows_the_half_power_width_on_a_plateau_of_any_height) {
  const skw_restoring_beam core = {1.3 * BEAM, BEAM, 50 * SKW_DEGREE};
  for (int percent = 20; percent <= 80; percent += 4) {
    pedestal = percent / 100.0;
    double half = 0;
    while (on_pedestal(half) > 0.5)
      half += 1e-3;
    for (int pixels = 3; pixels <= 7; pixels += 4) {
      const skw_restoring_beam found = fitted(geometry_of(BEAM / pixels, BEAM / pixels), core,
                                              on_pedestal, (skw_beam_fit){BEAM, 10, false});
      const double ratio = sqrt(found.major * found.minor / (core.major * core.minor)) / (2 * half);
      cr_assert_float_eq(ratio, 1, 0.15, "%d %%, %d pixels: %g", percent, pixels, ratio);
    }
  }
}

Test(beam_fit, can_be_circular_or_kept_to_a_small_box) {
  const skw_geometry geometry = geometry_of(BEAM / 8, BEAM / 8);
  const skw_restoring_beam oval = {2 * BEAM, BEAM, 1}, round = {BEAM, BEAM, 0};
  const skw_restoring_beam circle = fitted(geometry, oval, gaussian, (skw_beam_fit){BEAM, 0, true});
  cr_assert_eq(circle.major, circle.minor);
  cr_assert_float_eq(circle.major, M_SQRT2 * BEAM, 0.1 * BEAM);
  cr_assert_lt(fitted(geometry, round, plateau, (skw_beam_fit){BEAM, 0.6, false}).major,
               fitted(geometry, round, plateau, plain).major);
}

Test(beam_fit, a_fringe_gives_the_theoretical_beam) {
  const skw_restoring_beam fringe = {1e9, BEAM, 20 * SKW_DEGREE};
  cr_assert_eq(fitted(geometry_of(BEAM / 4, BEAM / 4), fringe, cos, plain).major,
               plain.theoretical);
  ASSERT_CONTAINS(test_log(), "warning: no beam can be fitted, since the PSF's main lobe");
}

Test(beam_fit, pixels_wider_than_the_beam_give_the_theoretical_beam) {
  const skw_restoring_beam beam = {BEAM, BEAM, 0};
  cr_assert_eq(fitted(geometry_of(3 * BEAM, 3 * BEAM), beam, airy, plain).major, plain.theoretical);
  ASSERT_CONTAINS(test_log(), "warning: no beam can be fitted, since the pixels are wider");
}

/* Few components are stamped, and many are convolved. */
/* Stamped, convolved by FFTs, and filtered. */
Test(restore, equals_a_sum_of_gaussians_and_does_not_wrap) {
  const skw_restoring_beam beam = {2 * BEAM, BEAM, 30 * SKW_DEGREE};
  skw_random random = {3};
  for (int way = 0; way < 3; way++) {
    const int count = (int[]){5, 500, 2000}[way], across = way == 2 ? 2 : 8;
    const skw_geometry geometry = geometry_of(BEAM / across, 0.8 * BEAM / across);
    float *model = test_allocate(PIXELS, sizeof(float)),
          *image = test_allocate(PIXELS, sizeof(float));
    for (int k = 0; k < count; k++)
      model[k ? skw_random_below(&random, PIXELS) : 0] = (float)skw_random_normal(&random);
    for (int n = 0; n < PIXELS; n++)
      image[n] = 0.5F;
    ASSERT_OK(skw_restore(test_context(), &geometry, &beam, model, image));
    for (int n = 0; n < PIXELS; n += 53) {
      double wanted = 0.5;
      for (int from = 0; from < PIXELS; from++)
        wanted += model[from] != 0 ? model[from] * gaussian(widths(&geometry, beam, n, from)) : 0;
      cr_assert_float_eq(image[n], wanted, 1e-5, "way %d: %g", way, image[n] - wanted);
    }
  }
}

Test(restore, passes_over_nan_and_takes_a_beam_of_no_width) {
  const skw_geometry geometry = geometry_of(BEAM, BEAM);
  static float model[PIXELS], image[PIXELS];
  model[CENTRE] = 2;
  model[CENTRE + 1] = NAN;
  ASSERT_OK(skw_restore(test_context(), &geometry, &(skw_restoring_beam){0}, model, image));
  cr_assert_eq(image[CENTRE], 2);
  cr_assert_eq(image[CENTRE + 1], 0);
}
