/* The command lines of the DSA-110 pipeline, through a link named wsclean, on a drift tile of 24
 * fields. Only the image sizes are reduced, and not even those with SKW_TRUE_SIZES=1. */
#include <math.h>
#include <stdio.h>

#include "io/fits_read.h"
#include "support/support.h"

#define NAME "2025-01-25T22:26:05.5"
#define CENTRE "15h16m43.948s +17d11m19.442s"
#define SURVEY                                                                                     \
  "-multiscale -multiscale-scales 0,5,15,45 -fit-spectral-pol 2 -channels-out 8 -join-channels "

static const double flux = 2;

static const char *size(int side) {
  side = getenv("SKW_TRUE_SIZES") ? side : 128;
  return test_format("-size %d %d", side, side);
}

/* No driver and no device can be found, so the outcome is the same on any machine. */
static test_result attempt(const char *arguments) {
  return test_shell("CUDA_VISIBLE_DEVICES= OCL_ICD_VENDORS=$PWD/bin PATH=$PWD/bin:$PATH wsclean %s",
                    arguments);
}

static void wsclean(const char *arguments) {
  const test_result result = attempt(arguments);
  cr_assert_eq(result.status, 0, "wsclean %s\n%s", arguments, result.err);
}

static void assert_refused(const char *arguments, const char *text) {
  test_assert_refused(attempt(arguments), text);
  cr_assert_not(test_exists(test_path(NAME "-image.fits")));
}

/* The source is at the centre of field 0, and so of every image. The file is then removed. */
static void assert_source(const char *kind, double expected, double margin) {
  const char *path = test_path(test_format(NAME "-%s.fits", kind));
  skw_fits_image image;
  ASSERT_OK(skw_fits_read(path, true, &image));
  const size_t side = image.frame.geometry.width;
  const double found = image.pixels[side / 2 * side + side / 2];
  skw_fits_image_release(&image);
  cr_assert_float_eq(found, expected, margin * expected, "%s has %g", kind, found);
  cr_assert_eq(remove(path), 0);
}

static void observe(void) {
  const double drift = 12 * 12.885 * 1.00273790935 / 240; /* degrees, up to the middle field */
  test_write_file("sky.txt",
                  "format = Name, Type, Ra, Dec, I, Q, U, V, SpectralIndex, LogarithmicSI, "
                  "ReferenceFrequency='1405000000', MajorAxis, MinorAxis, Orientation\n"
                  "s0,POINT,15h16m43.948s,+17d11m19.442s,2,0,0,0,[-0.7],[false],1405000000,,,\n");
  test_shell_ok("mkdir bin && ln -s \"$(command -v skyweft)\" bin/wsclean && "
                "skyweft simulate -telescope DSA_110 -dish 4.65 -drift -times 24 -step 12.885 "
                "-windows 16 -channels 1 -band 1311.25MHz 1498.75MHz -ra %.9fdeg "
                "-dec +17d11m19.442s -sky sky.txt -beam -noise 0.05 tile.ms && "
                "skyweft -predict-sources sky.txt -grid-with-beam -model-column CORRECTED_DATA "
                "tile.ms",
                15 * (15 + 16 / 60.0 + 43.948 / 3600) + drift);
}

TestSuite(dsa110, .init = observe);

static const char *tile(const char *weight, const char *gridder, const char *more) {
  return test_format("-name " NAME " %s -scale 6.000arcsec -data-column CORRECTED_DATA -weight %s "
                     "-niter 1000 -abs-threshold 0.005 -apply-primary-beam -minuv-l 1000 "
                     "-gridder %s -reorder -auto-mask 5.0 -auto-threshold 1.0 -mgain 0.8 -j 2 "
                     "-abs-mem 16 -pol I %s tile.ms",
                     size(2100), weight, gridder, more);
}

Test(dsa110, the_tile_and_its_variants) {
  assert_refused(tile("briggs 0.5", "idg -idg-mode gpu", ""), "GPU");
  wsclean(tile("briggs 0.5", "wgridder", ""));
  assert_source("image-pb", flux, 0.02);
  test_shell_ok("cp " NAME "-model.fits mask.fits");
  wsclean(tile("natural", "wgridder", "-fits-mask mask.fits -maxuv-l 4000"));
  assert_source("image-pb", flux, 0.02);
  wsclean(tile("uniform", "idg -idg-mode cpu", "-field 0"));
  assert_source("image-pb", flux, 0.02);
  wsclean(tile("briggs 0", "wgridder", SURVEY "-niter 10000 -auto-mask 4 -auto-threshold 0.5"));
  assert_source("MFS-image-pb", flux, 0.02);
}

static void check_model(double expected) {
  wsclean(test_format("-name " NAME " %s -scale 6arcsec -data-column MODEL_DATA -niter 0 "
                      "-weight natural -pol I -reorder -gridder wgridder tile.ms",
                      size(2100)));
  assert_source("image", expected, 0.01);
}

Test(dsa110, draw_rename_predict_and_check) {
  wsclean(test_format("-draw-model sky.txt -name " NAME " -draw-frequencies 1317109375.0 "
                      "11718750.0 -draw-spectral-terms 2 %s -scale 6.0arcsec -draw-centre " CENTRE,
                      size(2100)));
  test_shell_ok("mv " NAME "-term-0.fits " NAME "-model.fits");
  wsclean("-predict -reorder -name " NAME " tile.ms");
  check_model(flux * pow(1317.109375 / 1405, -0.7));
}

Test(dsa110, self_calibration) {
  wsclean(tile("briggs 0.5", "wgridder", "-field 0"));
  wsclean("-predict -reorder -name " NAME " tile.ms");
  check_model(flux);
}

Test(dsa110, the_two_lines_that_wsclean_rejects) {
  assert_refused("-name " NAME " -size 2100 2100 -scale 6arcsec -niter 1000 -mgain 0.8 "
                 "-auto-mask 5 -auto-threshold 1 -data-column CORRECTED_DATA -save-model "
                 "-weight briggs 0.5 -j 2 -mem 16 tile.ms",
                 "-save-model");
  assert_refused("-niter 1000 -auto-threshold 3.0 -save-model-column MODEL_DATA -name " NAME
                 " -size 1024 1024 -scale 6arcsec -weight briggs 0.5 -no-update-model-required "
                 "tile.ms",
                 "-save-model-column");
}

Test(dsa110, the_mosaic) {
  test_shell_ok("cp -r tile.ms other.ms");
  wsclean(test_format("-use-idg -idg-mode hybrid -grid-with-beam -name " NAME " %s -scale 1asec "
                      "-niter 50000 -mgain 0.6 -auto-threshold 3.0 -parallel-deconvolution 2000 "
                      "-local-rms tile.ms other.ms",
                      size(4096)));
  assert_source("image-pb", flux, 0.02);
}

Test(dsa110, simulations) {
  wsclean(tile("briggs 0.5", "wgridder",
               "-make-psf -no-update-model-required -no-reorder -channels-out 2 -join-channels"));
  assert_source("MFS-psf", 1, 1e-3);
  assert_source("MFS-image", flux, 0.02);
  wsclean(tile("natural", "wgridder", "-make-psf -channels-out 4 -join-channels"));
  assert_source("MFS-image", flux, 0.02);
}
