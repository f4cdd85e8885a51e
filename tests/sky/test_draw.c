/* Drawn components, beside their exact transforms. */
#include <complex.h>

#include "math/coordinates.h"
#include "sky/draw.h"
#include "sky/sources.h"
#include "support/support.h"

enum { WIDTH = 330, HEIGHT = 301 };

static const skw_geometry geometry = {sizeof geometry, WIDTH, HEIGHT, 1e-5, 1e-5, 0, 0};
static skw_services services = {.threads = 2};
static float image[HEIGHT][WIDTH];

/* Of 1 Jy; the axes are FWHM in pixels. */
static skw_component draw(double x, double y, double major, double minor, double window) {
  const skw_source source = {.major = 1e-5 * major, .minor = 1e-5 * minor, .angle = 0.6};
  skw_component at;
  skw_source_component(&source, 0, 0, &at);
  at.l = skw_pixel_l(&geometry, x);
  at.m = skw_pixel_m(&geometry, y);
  ASSERT_OK(skw_draw_components(&services, &geometry, (skw_pen){window / 2, 12}, 1, &at,
                                &(float){1}, *image));
  return at;
}

/* At so many turns a pixel. */
static double error_at(const skw_component *at, double across, double up) {
  const double u = across / geometry.pixel_l, v = up / geometry.pixel_m;
  double complex sum = 0, turns[WIDTH];
  for (int x = 0; x < WIDTH; x++)
    turns[x] = cexp(2 * M_PI * I * u * (skw_pixel_l(&geometry, x) - at->l));
  for (int y = 0; y < HEIGHT; y++) {
    double complex row = 0;
    for (int x = 0; x < WIDTH; x++)
      row += image[y][x] * turns[x];
    sum += row * cexp(2 * M_PI * I * v * (skw_pixel_m(&geometry, y) - at->m));
  }
  return cabs(sum - exp(-at->uu * u * u - at->uv * u * v - at->vv * v * v));
}

Test(draw, every_width_has_its_transform_up_to_the_windows_edge) {
  const double axes[][2] = {{0, 0}, {0.01, 0.01}, {1, 0.5}, {4, 3}, {30, 0}, {9, 3.9}, {9, 4.1}};
  for (size_t i = 0; i < sizeof axes / sizeof *axes; i++) {
    services.isa = (skw_isa)(i % (skw_context_services(test_context())->isa + 1));
    const skw_component at = draw(160.3, 149.85, axes[i][0], axes[i][1], 127);
    for (int j = 0; j < 18; j++) {
      const double error = error_at(&at, 0.23 * (j % 3), 0.46 * cos(j));
      cr_assert_lt(error, 1e-5, "shape %zu, fringe %d: %g", i, j, error);
    }
  }
}

Test(draw, a_narrow_gaussian_keeps_its_flux_at_every_edge_and_window) {
  const double windows[] = {1, 8, 127, SKW_LONGEST_SINC};
  for (int i = 0; i < 8; i++) {
    const skw_component at =
        draw(i % 2 ? 1.2 : WIDTH - 2.5, i % 3 ? 2 : HEIGHT - 1.9, 0.6, 0.2, windows[i / 2]);
    cr_assert_lt(error_at(&at, 0, 0), 1e-5, "%d", i);
  }
}
