/* The choice of gridder, and screens from FITS files, through the command. */
#include <stdlib.h>

#include "effects/aterms/config.h"
#include "job/fixture.h"

#define SCREENS "OMP_NUM_THREADS=1 /usr/bin/python3 '" SKW_SOURCE_DIR "/tests/job/screens.py' "
#define TEC "tec.images = [ tec0.fits tec1.fits ]\n"
#define GAIN "gain.type = diagonal\ngain.images = [gain.fits]\n"
#define NATURAL FRAME "-weight natural "
#define SCREENED NATURAL "-aterm-config a.cfg "

static void observe_briefly(void) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 4;
  simulation.step = 3600;
  simulation.windows = simulation.channels = 2;
  observe("a.ms", &simulation, two_points, 2);
}

static void observe_through(const char *terms, const char *config) {
  observe_briefly();
  test_shell_ok(SCREENS "observe %s", terms);
  test_write_file("a.cfg", config);
}

static const char *log_of(const char *arguments) {
  const test_result result = image(arguments);
  return test_format("%s%s", result.out, result.err);
}

Test(aterms, idg_stands_aside_without_screens_unless_forbidden) {
  observe_briefly();
  ASSERT_CONTAINS(log_of(FRAME "-use-idg -name w a.ms"), "the faster w-gridder stands in");
  ASSERT_CONTAINS(log_of(FRAME "-gridder idg-only -verbose -name idg a.ms"), "IDG: 4416 samples");
  cr_assert_lt(difference("idg-dirty.fits", "w-dirty.fits"), 2e-4);
  assert_refused(FRAME "-gridder idg-only -wgridder-accuracy 1e-6 a.ms", "3e-6 or more");
  assert_refused(FRAME "-use-idg -gridder wgridder a.ms", "contradict each other");
}

Test(aterms, prediction_follows_the_screens_formulae) {
  observe_through("tec gain", "aterms = [ tec, gain ]\n" TEC GAIN);
  image(NATURAL "-name m a.ms");
  float *model = test_allocate(PIXELS, sizeof *model);
  for (size_t i = 0; i < 2; i++)
    model[two_points[i].y * WIDTH + two_points[i].x] = (float)two_points[i].stokes[0];
  write_like("m-model.fits", "m-dirty.fits", model, 0);
  for (int direct = 0; direct < 2; direct++) {
    image(test_format("-predict -aterm-config a.cfg -gridder %s -name m a.ms",
                      direct ? "direct-ft" : "idg"));
    const double error = strtod(test_shell_ok(SCREENS "compare").out, NULL);
    cr_assert(error > 0 && error < 1e-4, "%d: %g", direct, error);
  }
}

Test(aterms, cleaning_through_screens_recovers_the_fluxes) {
  observe_through("tec gain", "aterms = [ tec, gain ]\n" TEC GAIN);
  image(NATURAL "-make-psf -name plain a.ms");
  image(SCREENED "-aterm-kernel-size 8 -no-update-model-required " CLEAN "-name s a.ms");
  cr_assert_gt(fabsf(pixel("plain-dirty.fits", 40, 60) - 2), 1);
  cr_assert_float_eq(pixel("s-dirty.fits", 40, 60), 2, 0.04);
  cr_assert_float_eq(pixel("s-image.fits", 40, 60), 2, 0.005);
  cr_assert_float_eq(pixel("s-image.fits", 90, 30), 0.5, 0.005);
  cr_assert_lt(difference("s-psf.fits", "plain-psf.fits"), 2e-4);
}

Test(aterms, images_match_the_direct_sum_with_the_same_screens) {
  observe_through("tec gain", "aterms = [ tec, gain ]\n" TEC GAIN);
  const char *flags =
      "-size 32 24 -scale 30asec -shift 202.785deg 30.004deg -pol yy -interval 1 3 "
      "-niter 20 -mgain 0.8 -nmiter 2 -no-update-model-required -aterm-config a.cfg";
  image(test_format("%s -gridder idg-only -name idg a.ms", flags));
  image(test_format("%s -direct-ft -name sum a.ms", flags));
  static const char *const kinds[] = {"psf", "dirty", "residual"};
  for (size_t i = 0; i < 3; i++) {
    const size_t count = 32UL * 24;
    const double error =
        skw_relative_error(read_pixels(test_format("idg-%s.fits", kinds[i]), count),
                           read_pixels(test_format("sum-%s.fits", kinds[i]), count), count);
    cr_assert(error > 0 && error < 1e-4, "%s: %g", kinds[i], error);
  }
}

Test(aterms, the_beam_is_one_of_the_terms) {
  observe_through("tec", "aterms = [ tec, beam ]\nbeam.update_interval = 120\n" TEC);
  const char *log = log_of(SCREENED "-beam-model airy -beam-aterm-update 60 -name s a.ms");
  ASSERT_CONTAINS(log, "no effect: beam.update_interval");
  image(NATURAL "-beam-model airy -grid-with-beam -name plain a.ms");
  cr_assert_gt(pixel("s-image-pb.fits", 40, 60), 1.9);
  cr_assert_lt(pixel("plain-image-pb.fits", 40, 60), 1.5);
}

Test(aterms, unusable_screens_are_refused) {
  observe_through("tec", "aterms = [ gain ]\n" GAIN);
  assert_refused(SCREENED "-pol iq a.ms", "one -pol at a time");
  assert_refused(SCREENED "-gridder wgridder a.ms", "cannot apply the screens");
  assert_refused("-predict-sources list -aterm-config a.cfg a.ms",
                 "only with imaging and -predict");
  assert_refused("-size 256 256 -scale 10asec -aterm-config a.cfg a.ms",
                 "does not cover the image");
  test_shell_ok("head -c 20000 tec0.fits > cut.fits && skyweft simulate -layout dsa -times 1 b.ms");
  assert_refused(SCREENED "b.ms", "gain.fits has screens for 24 antennas, but b.ms has");
  static const char *const files[][2] = {{"gain.fits", "4 MATRIX elements"},
                                         {"tec0.fits tec0.fits", "two screens for the time"},
                                         {"cut.fits", "cut short"},
                                         {"none.fits", "none.fits"}};
  for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
    test_write_file("a.cfg", test_format("aterms = tec\ntec.images = %s", files[i][0]));
    assert_refused(SCREENED "a.ms", files[i][1]);
  }
  test_write_file("a.cfg", "aterms = tec\ntec.images = tec0.fits");
  const char *log = log_of(SCREENED "-aterm-kernel-size 1 a.ms");
  ASSERT_CONTAINS(log, "raise -aterm-kernel-size");
  ASSERT_CONTAINS(log, "its nearest screen is used");
}

Test(aterms, the_configuration_is_read_as_people_write_it) {
  skw_aterm_config config;
  ASSERT_OK(skw_aterm_config_read(
      test_write_file("a.cfg",
                      "\xef\xbb\xbf# note\r\n ATerms=[Beam,ion] # both\r\nion.type = TEC\r\n"
                      "ion.images = [ 'a b.fits',\r\n  c#1.fits\r\n]\r\nion.window = hann"),
      &config));
  cr_assert(config.beam && config.term_count == 1 && config.terms->kind == SKW_ATERM_TEC);
  cr_assert_eq(config.terms->count, 2);
  cr_assert_arr_eq(config.terms->paths, "a b.fits\0c#1.fits", 18);
  cr_assert_str_eq(config.idle_keys.chars, " ion.window");
  skw_aterm_config_release(&config);

  static const char *const faults[][2] = {{"# none", "lists no a-terms"},
                                          {"aterms = [ dldm ]", "'dldm' is not supported"},
                                          {"aterms = [ tec ]", "tec.images"},
                                          {"aterms = [ tec tec ]\n" TEC, "lists 'tec' twice"},
                                          {"aterms = [ tec\n" TEC, "line 2: the list before"},
                                          {"aterms = tec\naterms = beam", "given twice"},
                                          {"aterms: tec", "line 1: expected 'key = value'"}};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
    ASSERT_FAILS(skw_aterm_config_read(test_write_file("a.cfg", faults[i][0]), &config),
                 SKW_ERROR_INPUT, faults[i][1]);
    skw_aterm_config_release(&config);
  }
}
