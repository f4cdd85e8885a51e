/* Linear mosaics: of made-up tiles, of the imager's own, and through the public function. */
#include "io/fits_read.h"
#include "math/coordinates.h"
#include "mosaic/ellipse.h"
#include "skyweft/mosaic.h"
#include "support/support.h"

Test(tiles, that_are_made_up) {
  test_shell_ok("/usr/bin/python3 -B '%s/tests/mosaic/cases.py'", SKW_SOURCE_DIR);
}

Test(tiles, the_enclosing_beam_is_the_least) {
  const skw_ellipse crossed[] = {skw_ellipse_of((skw_restoring_beam){3, 1, 0.4}),
                                 skw_ellipse_of((skw_restoring_beam){3, 2, 0.4 + M_PI_2}),
                                 skw_ellipse_of((skw_restoring_beam){5, 1, 0.4})};
  skw_restoring_beam found = skw_ellipse_beam(skw_ellipses_enclose(crossed, 2));
  cr_assert_lt(fabs(found.major - 3) + fabs(found.minor - 3), 1e-3);
  found = skw_ellipse_beam(skw_ellipses_enclose(crossed, 3));
  cr_assert_lt(fabs(found.major - 5) + fabs(found.minor - 3) + fabs(found.angle - 0.4), 1e-3);
}

Test(tiles, of_the_imager_give_true_fluxes) {
  test_write_file("sky.csv", "ra_deg,dec_deg,flux_jy\n202.78,30,2\n");
  test_shell_ok(
      "skyweft simulate -sky sky.csv -drift -times 3 -step 30 -dish 25 -channels 2 -beam "
      "-noise 0.01 a.ms && for f in 0 2; do skyweft -size 128 128 -scale 10asec -field $f "
      "-niter 300 -mgain 0.8 -channels-out 2 -pol IQ -beam-model airy -apply-primary-beam "
      "-name $f a.ms || exit; done");
  const char *tiles[] = {test_path("0-MFS-I-image-pb.fits"), test_path("2-MFS-I-image-pb.fits")};
  double noise[2] = {0};
  skw_mosaic_options options = {sizeof options, test_path("all"), 2, tiles, .tile_noise = noise};
  ASSERT_OK(skw_mosaic(test_context(), &options));
  cr_assert(noise[0] > 0 && noise[1] > 0);
  skw_fits_image image;
  ASSERT_OK(skw_fits_read(test_path("all-image-pb.fits"), true, &image));
  const skw_geometry *g = &image.frame.geometry;
  const size_t middle = (size_t)lround(skw_pixel_y(g, 0)) * g->width + lround(skw_pixel_x(g, 0));
  cr_assert_float_eq(image.pixels[middle], 2, 0.03);
  skw_fits_image_release(&image);

  options.beam_minor = 1e-3;
  ASSERT_FAILS(skw_mosaic(test_context(), &options), SKW_ERROR_ARGUMENT, "the major one first");
  options.beam_minor = 0;
  skw_context_cancel(test_context());
  ASSERT_FAILS(skw_mosaic(test_context(), &options), SKW_ERROR_CANCELLED, "");
}
