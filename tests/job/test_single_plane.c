#include "job/fixture.h"

TestSuite(single, .init = observe_two_points);

Test(single, cleaning_recovers_the_sky_in_files_that_verify) {
  const test_result run = image(FRAME CLEAN "-weight briggs 0.5 -name 'p 1:[2]' a.ms");
  test_shell_ok("for f in p*; do mv \"$f\" \"p${f##*]}\"; done; fitsverify p-*.fits");
  cr_assert_str_eq(list_files("p*"),
                   "p-dirty.fits p-image.fits p-model.fits p-psf.fits p-residual.fits ");
  cr_assert_float_eq(pixel("p-image.fits", 40, 60), 2, 2e-3);
  cr_assert_float_eq(pixel("p-model.fits", 90, 30), 0.5, 2e-3);
  cr_assert_float_eq(pixel("p-psf.fits", WIDTH / 2, HEIGHT / 2), 1, 1e-4);
  cr_assert_str_eq(read_string("p-model.fits", "BUNIT"), "JY/PIXEL");
  cr_assert_str_eq(read_string("p-image.fits", "WSCWEIGH"), "Briggs'(0.5)");
  cr_assert_str_eq(read_string("p-image.fits", "SKWSTOP"), "threshold");
  cr_assert_eq(read_number("p-image.fits", "WSCNVIS"), 276 * 8 * 4);
  cr_assert_float_eq(read_number("p-image.fits", "CRVAL1"), 202.78, 1e-9);
  cr_assert_float_eq(read_number("p-image.fits", "CRVAL3"), 1.4e9, 1);
  cr_assert_float_eq(read_number("p-image.fits", "CDELT3"), 2e8, 1);
  cr_assert_gt(read_number("p-image.fits", "BMIN"), 20 / 3600.0);
  ASSERT_CONTAINS(run.out, "at pixel (40, 60)");
  ASSERT_CONTAINS(run.out, "8,832 used");
  cr_assert_str_eq(run.err, "");
}

Test(single, flags_choose_the_files) {
  cr_assert_str_eq(image(FRAME "-quiet -name p a.ms").out, "");
  image(FRAME "-make-psf-only -niter 5 -name q a.ms");
  image("-size 127 95 -scale 10asec -no-dirty -make-psf -beam-shape 50 40 -30 -png -name r a.ms");
  image(FRAME CLEAN "-dry-run -report -name s a.ms");
  cr_assert_str_eq(list_files("?-*"),
                   "p-dirty.fits p-image.fits q-psf.fits r-image.fits r-image.png r-psf.fits ");
  cr_assert_eq(read_number("p-image.fits", "BMAJ"), 0);
  cr_assert_float_eq(read_number("r-image.fits", "BPA"), 150, 1e-9);
  cr_assert_lt(difference("p-dirty.fits", "r-image.fits"), 1e-5);
}

Test(single, size_and_scale_are_suggested) {
  ASSERT_CONTAINS(image("-size 64 64 -make-psf -reorder -name p a.ms").out,
                  "Using the suggested scale");
  const double pixels_in_beam =
      read_number("p-psf.fits", "BMIN") / read_number("p-psf.fits", "CDELT2");
  cr_assert(pixels_in_beam > 2 && pixels_in_beam < 6, "%g", pixels_in_beam);
}

Test(single, a_mask_confines_the_model_and_must_fit) {
  image(FRAME "-name p a.ms");
  float *mask = test_allocate(PIXELS, sizeof *mask);
  mask[30 * WIDTH + 90] = 1;
  mask[60 * WIDTH + 40] = NAN;
  write_like("mask.fits", "p-image.fits", mask, 0);
  write_like("moved.fits", "p-image.fits", mask, 3);
  image(FRAME "-niter 100 -fits-mask mask.fits -name p a.ms");
  cr_assert_eq(pixel("p-model.fits", 40, 60), 0);
  cr_assert_gt(pixel("p-model.fits", 90, 30), 0.3);
  assert_refused(FRAME CLEAN "-fits-mask moved.fits a.ms",
                 "the WCS of moved.fits is up to 3 pixels");
  assert_refused(FRAME CLEAN "-size 64 64 -fits-mask mask.fits a.ms", "has 128 x 96 pixels");
}

Test(single, shifting_and_rephasing_centre_a_source) {
  skw_source place = {0};
  skw_source_place(&place, 202.78 * M_PI / 180, M_PI / 6, 240 * ARCSEC, 120 * ARCSEC);
  const char *position =
      test_format("%.10fdeg %.10fdeg", place.ra * 180 / M_PI, place.dec * 180 / M_PI);
  image(test_format(FRAME CLEAN "-shift %s -name p a.ms", position));
  image(test_format(FRAME "-niter 500 -phase-centre %s -name q a.ms", position));
  cr_assert_float_eq(pixel("p-model.fits", WIDTH / 2, HEIGHT / 2), 2, 3e-3);
  cr_assert_float_eq(read_number("p-model.fits", "CRPIX1"), 65 + 24, 1e-4);
  cr_assert_float_eq(read_number("p-model.fits", "CRPIX2"), 49 - 12, 1e-4);
  cr_assert_float_eq(pixel("q-image.fits", WIDTH / 2, HEIGHT / 2), 2, 0.02);
  cr_assert_float_eq(read_number("q-model.fits", "CRVAL2"), place.dec * 180 / M_PI, 1e-9);

  /* Either model, predicted by its own WCS, takes the source out of the data. */
  for (const char *prefix = "pq"; *prefix; prefix++) {
    image(test_format("-predict -name %c a.ms", *prefix));
    image(FRAME "-subtract-model -name r a.ms");
    cr_assert_lt(fabsf(pixel("r-dirty.fits", 40, 60)), 0.03);
  }
}

Test(single, faults_are_found_before_the_work) {
  assert_refused(FRAME "-name nowhere/p a.ms", "cannot write nowhere/p-dirty.fits");
  test_shell_ok("mkdir p-image.fits");
  assert_refused(FRAME CLEAN "-name p a.ms", "p-image.fits");
  assert_refused(FRAME "missing.ms", "missing.ms");
  assert_refused(FRAME "-channels-out 10 a.ms", "channels");
  assert_refused("-size 1000000 1000000 -scale 0.01asec a.ms", "-size");
  assert_refused("-size 30000 30000 -scale 0.1asec -abs-mem 1 a.ms", "memory");
  assert_refused("-predict -name q a.ms", "q-model.fits");
}

Test(single, a_failed_write_leaves_no_file) {
  const test_result run = test_shell("ulimit -f 20; skyweft -backend cpu " FRAME "-name p a.ms");
  cr_assert_eq(run.status, 1);
  ASSERT_CONTAINS(run.err, "cannot write p-dirty.fits: File too large");
  cr_assert_str_eq(list_files("*"), "a.ms ");
}

/* The job has thousands of major cycles to go, and gets its signal once it has logged the first. */
Test(single, a_signal_ends_the_run_and_leaves_only_whole_files) {
  const char *const signals[] = {"TERM", "INT", "KILL"};
  const int statuses[] = {128 + 15, 128 + 2, 128 + 9};
  for (int i = 0; i < 3; i++) {
    const test_result run = test_shell("rm -f log; mkfifo log; skyweft -backend cpu -size 512 512 "
                                       "-scale 3asec -niter 100000000 -nmiter 0 "
                                       "-gain 0.0001 -mgain 0.001 -no-update-model-required -name "
                                       "p a.ms >log & job=$!; exec 3<log; "
                                       "grep -q -m1 Clean <&3; kill -%s $job; cat <&3; wait $job",
                                       signals[i]);
    cr_assert_eq(run.status, statuses[i], "%s: %d %s", signals[i], run.status, run.err);
    cr_assert_str_eq(list_files("p*"), "p-dirty.fits p-psf.fits ");
  }
  test_shell_ok("fitsverify p-*");
}
