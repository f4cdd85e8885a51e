/* Coplanar nodes, imaged on their own plane and brought back, against the direct sum. */
#include "gridding/direct.h"
#include "math/coordinates.h"
#include "math/random.h"
#include "operator/tilted_image.h"
#include "support/support.h"

enum { ROWS = 8 };

static const double tolerance = 1.5e-5;

static float *image_of(const skw_geometry *g, const skw_coordinates *nodes,
                       const skw_complex *values, size_t room) {
  float *pixels = test_allocate(room, sizeof *pixels);
  for (uint32_t y = 0; y < g->height; y++)
    for (uint32_t x = 0; x < g->width; x++)
      pixels[(size_t)y * g->width + x] = (float)skw_direct_pixel(g, nodes, values, NULL, x, y);
  return pixels;
}

static void assert_variants_agree(const skw_warp *warp, const float *pixels, size_t room) {
  skw_services services = *skw_context_services(test_context());
  const skw_isa widest = services.isa;
  float *truth = test_allocate(2 * room, sizeof *truth), *found = truth + room;
  for (int transposed = 0; transposed < 2; transposed++)
    for (int isa = (int)widest; isa >= SKW_ISA_PORTABLE; isa--) {
      services.isa = (skw_isa)isa;
      skw_warp_apply(&services, warp, transposed, pixels, services.isa == widest ? truth : found);
      const size_t count = warp->line_count * (transposed ? warp->inputs : warp->outputs);
      cr_assert(services.isa == widest || skw_relative_error(found, truth, count) < 1e-6);
    }
}

static void check(skw_geometry fine, double along_u, double along_v) {
  skw_random random = {3};
  double uvw[ROWS][3];
  skw_complex values[ROWS];
  for (int r = 0; r < ROWS; r++) {
    /* The first two are the longest along each axis. */
    uvw[r][0] = (r ? skw_random_uniform(&random, -1, 1) : 1) * 0.12 / fine.pixel_l;
    uvw[r][1] = (r - 1 ? skw_random_uniform(&random, -1, 1) : 1) * 0.12 / fine.pixel_m;
    uvw[r][2] = along_u * uvw[r][0] + along_v * uvw[r][1] + skw_random_uniform(&random, -3, 3);
    values[r] = (skw_complex){(float)skw_random_uniform(&random, -1, 1), 0.5F};
  }
  const skw_block block = {ROWS, 1, uvw[0], &(double){1}, NULL, NULL};
  const skw_coordinates nodes = {sizeof nodes, 1, &block};
  const skw_coarse_request request = {&fine, &nodes, NULL, 0, tolerance, SKW_RESAMPLE_MOST_TAPS};
  skw_coarse_image coarse;
  skw_tilted_image tilted;
  ASSERT_OK(skw_coarse_image_create(2, &request, &coarse));
  ASSERT_OK(skw_tilted_image_create(2, &request, &coarse, SIZE_MAX, &tilted));
  cr_assert_not_null(tilted.blocks, "the plane %g, %g was not worth tilting to", along_u, along_v);

  const size_t room = skw_tilted_image_room(&tilted), count = skw_pixel_count(&coarse.geometry);
  const float *truth = image_of(&coarse.geometry, &nodes, values, room);
  skw_tilted_image_rephase(test_context(), &tilted, 1, values);
  const float *leaning = image_of(&tilted.geometry, &tilted.nodes, values, room);
  assert_variants_agree(&tilted.warps[0], leaning, room);
  float *found = test_allocate(2 * room, sizeof *found), *spare = found + room;
  memcpy(found, leaning, room * sizeof *found);
  skw_tilted_image_warp(test_context(), &tilted, false, found, spare);
  cr_assert_lt(skw_relative_error(found, truth, count), tolerance);

  /* The transpose carries sources in the corners to a model that sees the same image. */
  const size_t width = coarse.geometry.width, corners[] = {0, width - 1, count - width, count - 1};
  double wanted = 0, seen = 0;
  memset(found, 0, room * sizeof *found);
  for (int i = 0; i < 4; i++)
    wanted += truth[corners[i]] * (found[corners[i]] = (float)(1 + i));
  skw_tilted_image_warp(test_context(), &tilted, true, found, spare);
  for (size_t i = 0; i < skw_pixel_count(&tilted.geometry); i++)
    seen += (double)found[i] * leaning[i];
  cr_assert_float_eq(seen, wanted, 20 * tolerance);
  skw_tilted_image_clear(&tilted);
  skw_coarse_image_clear(&coarse);
}

Test(tilt, wide_tall_and_shifted_images_keep_their_pixels) {
  check((skw_geometry){sizeof(skw_geometry), 1100, 800, 2e-4, 2e-4, 0, 0}, 0.02, -0.4);
  check((skw_geometry){sizeof(skw_geometry), 800, 1100, 2e-4, 2e-4, 0, 0}, 0.4, 0.1);
  check((skw_geometry){sizeof(skw_geometry), 1100, 800, 2e-4, 2e-4, 0.2, -0.05}, -0.25, 0.3);
}
