/* Data with gain errors must come to the image of the same data without them. */
#include <jansson.h>

#include "job/fixture.h"

#define JOB FRAME CLEAN "-weight natural -no-update-model-required "
#define ROUNDS "-selfcal p:1h,ap:1h "
/* After phases alone, the clean's model would hold some of the amplitudes' errors. */
#define EXACT "-selfcal ap:1h,p:1h "
#define SKY "-selfcal-model sky.csv "

static skw_simulation usual(void) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 6;
  simulation.step = 1800;
  simulation.channels = 4;
  simulation.gain_interval = 3600;
  return simulation;
}

static void write_sky(const char *name, const point *points, size_t count, double scale) {
  const char *text = "name,ra_deg,dec_deg,flux_jy\n";
  for (size_t i = 0; i < count; i++) {
    skw_source source;
    skw_source_place(&source, usual().ra, usual().dec, (0.5 * WIDTH - points[i].x) * 10 * ARCSEC,
                     (points[i].y - 0.5 * HEIGHT) * 10 * ARCSEC);
    text = test_format("%ss%zu,%.10f,%.10f,%g\n", text, i, source.ra * 180 / M_PI,
                       source.dec * 180 / M_PI, scale * points[i].stokes[0]);
  }
  test_write_file(name, text);
}

/* As ideal.ms and `raw`. The list has the wrong flux scale, which must not matter. */
static void observe_both(skw_simulation simulation, const char *raw) {
  skw_simulation ideal = simulation;
  ideal.gain_interval = 0;
  observe("ideal.ms", &ideal, two_points, 2);
  simulation.phase_errors = 0.6;
  simulation.amplitude_errors = 0.1;
  observe(raw, &simulation, two_points, 2);
  write_sky("sky.csv", two_points, 2, 1.5);
}

static json_t *report_of(const char *prefix) {
  static json_t *report;
  json_decref(report);
  report = json_load_file(test_path(test_format("%s-report.json", prefix)), 0, NULL);
  cr_assert_not_null(report);
  return json_object_get(report, "selfcal");
}

static json_t *item(const json_t *object, const char *list, size_t index, const char *key) {
  json_t *found = json_object_get(json_array_get(json_object_get(object, list), index), key);
  cr_assert_not_null(found, "%s[%zu].%s", list, index, key);
  return found;
}

/* Of two_points' 2 Jy, that is a part in a thousand. */
static void assert_ideal(const char *name, const char *ideal) {
  cr_assert_lt(difference(name, ideal), 2e-3, "%s: %g", name, difference(name, ideal));
}

static void assert_recovers(const char *flags, const char *input, const char *product) {
  image(test_format(JOB "%s -name ideal ideal.ms", flags));
  image(test_format(JOB EXACT SKY "-keep-weights %s -name s %s", flags, input));
  assert_ideal(test_format("s-%s.fits", product), test_format("ideal-%s.fits", product));
}

Test(selfcal, recovers_every_product_and_saves_gains_that_do_the_same) {
  observe_both(usual(), "raw.ms");
  assert_recovers("-report", "raw.ms", "image");
  assert_ideal("s-dirty.fits", "ideal-dirty.fits");
  assert_ideal("s-residual.fits", "ideal-residual.fits");
  image(JOB "-name raw raw.ms");
  cr_assert_gt(difference("raw-image.fits", "ideal-image.fits"), 0.3);

  /* Weights that follow the amplitudes change the PSF. */
  image(JOB EXACT SKY "-write-corrected -report -selfcal-refant 3 -name s raw.ms");
  image(JOB "-apply-gains s-gains.h5 -name again raw.ms");
  cr_assert_gt(difference("s-psf.fits", "ideal-psf.fits"), 2e-3);
  cr_assert_lt(difference("s-psf.fits", "again-psf.fits"), 1e-4);
  cr_assert_lt(difference("s-dirty.fits", "again-dirty.fits"), 2e-4);
  cr_assert_float_eq(read_number("s-image.fits", "WSCVWSUM"),
                     read_number("again-image.fits", "WSCVWSUM"), 1);
  image(JOB "-name column raw.ms");
  assert_ideal("column-image.fits", "ideal-image.fits");

  const json_t *report = report_of("s");
  cr_assert_lt(json_number_value(item(report, "rounds", 2, "noise_jy")),
               0.1 * json_number_value(item(report, "rounds", 0, "noise_jy")));
  cr_assert_eq(json_array_size(json_object_get(report, "time_mjd")), 3);
  cr_assert(json_equal(json_object_get(report, "reference_antenna"),
                       item(report, "antennas", 3, "name")));
  cr_assert_lt(json_number_value(item(report, "antennas", 3, "phase_scatter_deg")), 1e-4);
  cr_assert_gt(json_number_value(item(report, "antennas", 4, "phase_scatter_deg")), 5);
  ASSERT_CONTAINS(test_read_file(test_path("s-report.html"), NULL), "Phases of the gains");
}

Test(selfcal, starts_from_its_own_clean_or_from_an_image_of_any_size) {
  observe_both(usual(), "raw.ms");
  image(JOB "-name ideal ideal.ms");
  image(JOB "-selfcal p:1h,p:1h,ap:1h,ap:1h -keep-weights -auto-threshold 3 -name own raw.ms");
  cr_assert_lt(difference("own-image.fits", "ideal-image.fits"), 0.04);
  image(JOB "-size 160 160 -name large ideal.ms");
  image(JOB EXACT "-selfcal-model large-model.fits -keep-weights -name s raw.ms");
  assert_ideal("s-image.fits", "ideal-image.fits");
}

Test(selfcal, serves_jobs_of_every_shape) {
  skw_simulation simulation = usual();
  simulation.feeds = SKW_FEEDS_CIRCULAR;
  simulation.correlations = 4;
  observe_both(simulation, "raw.uvfits");
  assert_recovers("-intervals-out 2 -pol iv", "raw.uvfits", "t0001-V-image");
  assert_ideal("s-t0001-I-image.fits", "ideal-t0001-I-image.fits");
  assert_recovers("-channels-out 2 -join-channels -fit-spectral-pol 2", "raw.uvfits", "MFS-image");
  assert_recovers("-mgain 1", "raw.uvfits", "image");
}

Test(selfcal, inputs_share_their_antennas) {
  skw_simulation simulation = usual();
  observe_both(simulation, "raw.ms");
  simulation.band[0] = 1.5e9;
  simulation.band[1] = 1.6e9;
  test_shell_ok("mv ideal.ms low.ms");
  observe_both(simulation, "high.ms");
  image(JOB "-name ideal low.ms ideal.ms");
  image(JOB EXACT SKY "-keep-weights -report -name s raw.ms high.ms");
  assert_ideal("s-image.fits", "ideal-image.fits");
  cr_assert_eq(json_integer_value(item(report_of("s"), "rounds", 1, "solutions")), 3 * 24 * 2);
}

Test(selfcal, sees_a_drifting_sky_through_the_beam) {
  skw_simulation simulation = usual();
  simulation.drift = simulation.beam = 1;
  simulation.step = 20;
  simulation.gain_interval = 40;
  observe_both(simulation, "raw.ms");
  const char *flags =
      test_format(JOB "-field all -grid-with-beam -beam-model airy -phase-centre %.12frad %.12frad",
                  simulation.ra, simulation.dec);
  image(test_format("%s -name ideal ideal.ms", flags));
  image(test_format("%s -selfcal ap:40s " SKY "-keep-weights -name s raw.ms", flags));
  assert_ideal("s-image-pb.fits", "ideal-image-pb.fits");
  image(test_format("%s -selfcal ap:40s,ap:40s " SKY "-name s raw.ms", flags));
  image(test_format("%s -apply-gains s-gains.h5 -name again raw.ms", flags));
  cr_assert_lt(difference("s-beam.fits", "again-beam.fits"), 1e-5);
  assert_ideal("s-image-pb.fits", "again-image-pb.fits");
}

Test(selfcal, goes_on_top_of_given_gains_and_scalar_ones_serve_both_feeds) {
  observe_both(usual(), "raw.ms");
  image(JOB "-selfcal p:1h " SKY "-name first raw.ms");
  image(JOB "-name ideal ideal.ms");
  image(JOB "-apply-gains first-gains.h5 -selfcal ap:1h -keep-weights " SKY "-name s raw.ms");
  assert_ideal("s-image.fits", "ideal-image.fits");
  image(JOB "-selfcal p:1h -selfcal-gains scalar -report " SKY "-name s raw.ms");
  cr_assert_eq(json_array_size(item(report_of("s"), "antennas", 0, "phase_deg")), 1);
  image(JOB "-apply-gains s-gains.h5 -name again raw.ms");
  cr_assert_lt(difference("s-dirty.fits", "again-dirty.fits"), 2e-4);
}

Test(selfcal, a_deaf_antenna_is_counted_and_flagged) {
  observe_both(usual(), "raw.ms");
  test_shell_ok("/usr/bin/python3 '%s/tests/job/deafen.py' raw.ms 7", SKW_SOURCE_DIR);
  const char *log = image(JOB ROUNDS SKY "-report -name s raw.ms").out;
  const json_t *report = report_of("s");
  ASSERT_CONTAINS(log, test_format("6 failed: %s 6 of 6\n",
                                   json_string_value(item(report, "antennas", 7, "name"))));
  cr_assert_eq(json_number_value(item(report, "antennas", 7, "flagged_fraction")), 1);
  cr_assert_float_eq(pixel("s-image.fits", 40, 60), 2, 0.03);
  image(JOB "-apply-gains s-gains.h5 -name again raw.ms");
  cr_assert_eq(read_number("s-image.fits", "WSCNVIS"), 253 * 6 * 4);
  cr_assert_eq(read_number("again-image.fits", "WSCNVIS"), 253 * 6 * 4);
}

static void assert_undone(const char *flags, const char *why) {
  ASSERT_CONTAINS(image(test_format(JOB "-report %s -name s ideal.ms", flags)).err, why);
  cr_assert(json_is_false(item(report_of("s"), "rounds", 1, "kept")));
  cr_assert_lt(difference("s-image.fits", "ideal-image.fits"), 1e-4);
  cr_assert_lt(difference("s-psf.fits", "ideal-psf.fits"), 1e-5);
  image(JOB "-apply-gains s-gains.h5 -name again ideal.ms");
  cr_assert_lt(difference("again-dirty.fits", "ideal-dirty.fits"), 1e-5);
}

Test(selfcal, a_bad_round_is_undone) {
  observe_both(usual(), "raw.ms");
  image(JOB "-name ideal ideal.ms");
  write_sky("faint.csv", two_points + 1, 1, 1);
  assert_undone("-selfcal ap:1h -selfcal-model faint.csv -selfcal-min-snr 0",
                "made the image worse");
  assert_undone("-selfcal p:1h -selfcal-min-snr 1e9", "most of its solutions failed");
  assert_undone("-selfcal p:1h -selfcal-minuv-l 1e6", "most of its solutions failed");
  assert_undone("-selfcal p:1h -selfcal-maxuv-l 10", "most of its solutions failed");
}

/* Enough channels to be compressed, and to be too many for the least memory. */
Test(selfcal, is_the_same_with_little_memory_and_on_a_device) {
  skw_simulation simulation = usual();
  simulation.channels = 64;
  simulation.flagged = 0.05;
  simulation.weight_spread = 0.5;
  observe_both(simulation, "raw.ms");
  assert_recovers("-weight briggs 0 -nmiter 4", "raw.ms", "dirty");
  const char *job = JOB ROUNDS SKY "-weight briggs 0 -nmiter 3 raw.ms";
  image(test_format("-name whole %s", job));
  const char *refusal = test_shell("skyweft -j 2 -backend cpu -abs-mem 0.001 %s", job).err;
  const double least = strtod(strstr(refusal, "needs ") + strlen("needs "), NULL);
  ASSERT_CONTAINS(image(test_format("-name s -abs-mem %g %s", least, job)).out, "read again");
  assert_ideal("s-dirty.fits", "whole-dirty.fits");
  cr_assert_lt(difference("s-psf.fits", "whole-psf.fits"), 5e-4);
  ASSERT_CONTAINS(test_shell_ok("SKYWEFT_PLUGIN_PATH='%s/tests/runtime/fake' skyweft -j 2 -backend "
                                "fake -name s %s",
                                SKW_BUILD_DIR, job)
                      .out,
                  "Using fake");
  assert_ideal("s-dirty.fits", "whole-dirty.fits");
}

Test(selfcal, resumes_in_any_round) {
  observe_both(usual(), "raw.ms");
  static const struct {
    const char *flags;
    int cycles;
    const char *says, *product;
  } cases[] = {{"", 2, "in round 0", "image"},
               {"", 6, "in round 1", "image"},
               {"", 10, "in round 2", "image"},
               {"-pol xx,yy ", 14, "p-XX-model.checkpoint", "YY-image"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const char *job = test_format(JOB ROUNDS SKY "%s-nmiter 3 -checkpoint raw.ms", cases[i].flags);
    image(test_format("-name whole %s", job));
    interrupt(test_format("-name p %s", job), cases[i].cycles);
    if (i == 0)
      assert_refused(test_format("-name p %s -selfcal p:1h", job), "with another -selfcal;");
    ASSERT_CONTAINS(image(test_format("-name p %s", job)).out, cases[i].says);
    cr_assert_lt(difference(test_format("p-%s.fits", cases[i].product),
                            test_format("whole-%s.fits", cases[i].product)),
                 2e-4);
    cr_assert_str_eq(test_shell_ok("find . -name '*.checkpoint'").out, "");
  }
}

Test(selfcal, what_cannot_be_done_is_refused_at_once, .init = observe_two_points) {
  static const char *const cases[][2] = {
      {"-selfcal p:60s,", "'' is not a round"},
      {"-selfcal a:60s", "'a:60s' is not a round"},
      {"-selfcal p:0s", "'p:0s' is not a round"},
      {"-selfcal p:60Hz", "'p:60Hz' is not a round"},
      {"-selfcal-model sky.csv", "give that too"},
      {ROUNDS "-niter 0", "needs cleaning"},
      {ROUNDS "-predict", "only with imaging"},
      {ROUNDS "-mpi", "leave out -mpi"},
      {ROUNDS "-reuse-psf x", "leave out -reuse-psf"},
      {ROUNDS "-subtract-model", "leave out -subtract-model"},
      {ROUNDS "-selfcal-minuv-l 9 -selfcal-maxuv-l 8", "must be below"},
      {ROUNDS "-selfcal-refant 24", "a.ms has no antenna '24'"},
      {ROUNDS "-selfcal-refant x -intervals-out 2 -dry-run", "a.ms has no antenna 'x'"},
      {ROUNDS "-selfcal-model missing.csv", "missing.csv"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_refused(test_format(JOB "%s a.ms", cases[i][0]), cases[i][1]);
}
