#include "io/fits_file.h"
#include "job/fixture.h"

Test(cubes, names_follow_intervals_channels_and_polarisations) {
  observe_two_points();
  image(FRAME "-intervals-out 2 -channels-out 2 -pol yy,xx -make-psf -no-dirty -name p a.ms");
  cr_assert_str_eq(list_files("p-t0001-[0M][0F][0S][1-]*"),
                   "p-t0001-0001-XX-image.fits p-t0001-0001-YY-image.fits p-t0001-0001-psf.fits "
                   "p-t0001-MFS-XX-image.fits p-t0001-MFS-YY-image.fits p-t0001-MFS-psf.fits ");
  cr_assert_str_eq(test_shell("ls p-* | wc -l").out, "18\n");
  cr_assert_eq(read_number("p-t0000-0001-YY-image.fits", "CRVAL4"), -6);
  cr_assert_float_eq(read_number("p-t0000-0001-psf.fits", "CRVAL3"), 1.45e9, 1);
  cr_assert_str_lt(read_string("p-t0000-MFS-psf.fits", "DATE-OBS"),
                   read_string("p-t0001-MFS-psf.fits", "DATE-OBS"));
}

Test(cubes, the_mean_of_jointly_weighted_channels_is_the_one_channel_image) {
  observe_two_points();
  image(FRAME "-channels-out 3 -mf-weighting -make-psf -name p a.ms");
  image(FRAME "-make-psf -name q a.ms");
  cr_assert_lt(difference("p-MFS-dirty.fits", "q-dirty.fits"), 3e-4);
  cr_assert_float_eq(read_number("p-MFS-image.fits", "BMAJ") / read_number("q-image.fits", "BMAJ"),
                     1, 1e-3);
  cr_assert_float_eq(read_number("p-MFS-image.fits", "WSCIMGWG") /
                         read_number("q-image.fits", "WSCIMGWG"),
                     1, 1e-5);
}

Test(cubes, each_stokes_parameter_is_cleaned_and_predicted_with_its_sign) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 8;
  simulation.channels = 2;
  simulation.correlations = 4;
  const point source = {40, 60, {2, -0.4, 0.3, -0.1}, 0};
  for (int joined = 0; joined < 2; joined++) {
    simulation.feeds = joined ? SKW_FEEDS_CIRCULAR : SKW_FEEDS_LINEAR;
    observe(joined ? "1.ms" : "0.ms", &simulation, &source, 1);
    image(test_format(FRAME CLEAN "-pol iquv -channels-out 2 -join-channels %s -name p %d.ms",
                      joined ? "-join-polarizations" : "", joined));
    image(test_format(FRAME "-pol iquv -data-column MODEL_DATA -name q %d.ms", joined));
    for (int p = 0; p < 4; p++) {
      cr_assert_float_eq(pixel(test_format("p-MFS-%c-image.fits", "IQUV"[p]), 40, 60),
                         source.stokes[p], 1e-3);
      cr_assert_float_eq(pixel(test_format("q-%c-image.fits", "IQUV"[p]), 40, 60), source.stokes[p],
                         2e-3);
    }
  }
}

Test(cubes, a_cube_holds_the_channel_images_and_their_beams) {
  observe_two_points();
  image(FRAME "-niter 50 -channels-out 4 -name p a.ms");
  image(FRAME "-niter 50 -channels-out 4 -cube -name q a.ms");
  cr_assert_str_eq(list_files("q-*image*"), "q-MFS-image.fits q-cube-image.fits ");
  test_shell_ok("fitsverify q-*");
  cr_assert_float_eq(read_number("q-cube-image.fits", "CRVAL3"), 1.325e9, 1);
  cr_assert_float_eq(read_number("q-cube-image.fits", "CDELT3"), 5e7, 1);
  fitsfile *file = NULL;
  ASSERT_OK(skw_fits_open(test_path("q-cube-image.fits"), &file));
  int code = 0;
  double major[4];
  fits_movnam_hdu(file, BINARY_TBL, "BEAMS", 0, &code);
  cr_assert_eq(fits_read_col_dbl(file, 1, 1, 1, 4, 0, major, NULL, &code), 0);
  skw_fits_close(file);
  const float *cube = read_pixels("q-cube-image.fits", (size_t)4 * PIXELS);
  for (int c = 0; c < 4; c++) {
    const char *name = test_format("p-%04d-image.fits", c);
    cr_assert_float_eq(cube[c * PIXELS + 61 * WIDTH + 41], pixel(name, 41, 61), 1e-4);
    cr_assert_float_eq(major[c], 3600 * read_number(name, "BMAJ"), 1e-3);
  }
}

Test(cubes, a_flagged_plane_is_blank_and_the_model_stays_finite) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 8;
  simulation.channels = 3;
  observe("a.ms", &simulation, two_points, 2);
  simulation.channels = 1;
  simulation.band[0] = 1.5e9;
  simulation.band[1] = 1.55e9;
  simulation.flagged = 1;
  observe("b.ms", &simulation, two_points, 2);
  const char *const modes[] = {"", "-join-channels -fit-spectral-pol 2"};
  for (int i = 0; i < 2; i++) {
    const test_result run =
        image(test_format(FRAME CLEAN "-channels-out 4 %s -name p a.ms b.ms", modes[i]));
    ASSERT_CONTAINS(run.err, "no usable samples for 0003-image");
    cr_assert(isnan(pixel("p-0003-image.fits", 40, 60)));
    cr_assert_float_eq(pixel("p-0003-model.fits", 40, 60), 2 * i, 0.01);
    cr_assert_float_eq(pixel("p-MFS-image.fits", 40, 60), 2, 2e-3);
  }
  image("-predict -channels-out 4 -name p a.ms b.ms");
  assert_refused(FRAME "-name q b.ms", "flagged");
}

Test(cubes, the_dsa110_survey_preset_recovers_fluxes_and_spectral_indices) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.layout = "dsa";
  simulation.times = 2;
  simulation.step = 12.885;
  simulation.windows = 16;
  simulation.channels = 1;
  simulation.band[0] = 1.31125e9;
  simulation.band[1] = 1.49875e9;
  simulation.noise = 0.05;
  const point sky[] = {
      {40, 60, {2}, -0.7}, {90, 30, {0.5}, 0.5}, {100, 75, {0.8}, -2}, {20, 15, {0.3}, 0}};
  observe("a.ms", &simulation, sky, 4);
  image(FRAME
        "-weight briggs 0 -niter 10000 -auto-mask 4 -auto-threshold 0.5 -mgain 0.8 -multiscale "
        "-multiscale-scales 0,5,15,45 -fit-spectral-pol 2 -channels-out 8 -join-channels -name p "
        "a.ms");
  for (const point *source = sky; source < sky + 4; source++) {
    /* A straight line through log flux against log frequency. */
    double x = 0, y = 0, xx = 0, xy = 0;
    for (int c = 0; c < 8; c++) {
      const char *name = test_format("p-%04d-image.fits", c);
      const double f = log(read_number(name, "CRVAL3") / 1.4e9),
                   s = log((double)pixel(name, source->x, source->y));
      x += f / 8;
      y += s / 8;
      xx += f * f / 8;
      xy += f * s / 8;
    }
    const double index = (xy - x * y) / (xx - x * x);
    cr_assert_float_eq(index, source->index, 0.08, "index %g for %g", index, source->index);
    cr_assert_float_eq(exp(y - index * x) / source->stokes[0], 1, 0.01);
  }
}
