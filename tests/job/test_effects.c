/* The real effects on each route of the command, against the direct sum of the same list. */
#include <complex.h>

#include "effects/aterms/aterms.h"
#include "effects/beams/choice.h"
#include "gridding/direct_effects.h"
#include "job/fixture.h"
#include "vis/scan.h"

#define BEAM "-field all -beam-model gaussian:70 "
#define SCREENS "-aterm-config a.cfg -aterm-kernel-size 12 "

/* The sum is over the four pixels that have the x of one of two_points, and the y of one. */
typedef struct comparison {
  skw_pointings pointings;
  skw_effects effects;
  double errors, squares, weight;
  skw_coherency image[4];
} comparison;

static double complex stokes_i(skw_coherency matrix) {
  return (matrix.at[0][0] + matrix.at[1][1]) / 2;
}

static skw_status compare_slab(void *user, skw_slab *slab) {
  comparison *c = user;
  ASSERT_OK(skw_slab_read(test_context(), slab));
  const skw_slab_view view = skw_slab_columns(slab, slab->observation->whole.channels, 0);
  const size_t count = slab->rows * slab->channels;
  double l[2], m[2];
  skw_coherency sky[4] = {0}, *values = test_allocate(count, sizeof *values);
  for (size_t i = 0; i < 2; i++) {
    l[i] = (0.5 * WIDTH - two_points[i].x) * 10 * ARCSEC;
    m[i] = (two_points[i].y - 0.5 * HEIGHT) * 10 * ARCSEC;
    sky[3 * i].at[0][0] = sky[3 * i].at[1][1] = two_points[i].stokes[0];
  }
  const skw_effect_sum sum = {
      &c->effects, &view.block, skw_pointing_of(&c->pointings, slab), {2, 2, l, m}};
  ASSERT_OK(skw_effect_sum_predict(&sum, sky, values));
  for (size_t i = 0; i < count; i++) {
    const double complex found = view.values[i].re + I * view.values[i].im;
    c->errors += pow(cabs(found - stokes_i(values[i])), 2);
    c->squares += pow(cabs(stokes_i(values[i])), 2);
    c->weight += view.weights[i];
    values[i] = (skw_coherency){{{found, 0}, {0, found}}};
  }
  ASSERT_OK(skw_effect_sum_image(&sum, values, view.weights, c->image));
  skw_slab_destroy(slab);
  return SKW_OK;
}

static skw_aterms *read_aterms(const skw_observation *observation, skw_aterm_config *config) {
  skw_fits_image like;
  skw_aterms *aterms = NULL;
  ASSERT_OK(skw_fits_read(test_path("m-dirty.fits"), false, &like));
  ASSERT_OK(skw_aterm_config_read(test_path("a.cfg"), config));
  ASSERT_OK(skw_aterms_create(observation, &like.frame, config, 12, &aterms));
  skw_fits_image_release(&like);
  return aterms;
}

/* A column of a.ms against two_points, through the beam and any a-terms of a.cfg. */
static comparison compare(const char *column) {
  const skw_selection selection = {.data_column = column, .all_fields = true};
  skw_observation *observation = NULL;
  skw_observed_beam beam;
  skw_aterm_config config = {0};
  comparison c = {0};
  ASSERT_OK(skw_observation_open(test_context(), (const char *[]){test_path("a.ms")}, 1, &selection,
                                 SKW_ACCESS_IMAGE, &observation));
  ASSERT_OK(skw_pointings_list(observation, &c.pointings));
  ASSERT_OK(skw_observed_beam_choose(observation, &c.pointings, "gaussian:70",
                                     &(skw_station_settings){0}, &beam));
  ASSERT_OK(skw_effects_add(&c.effects, &beam.effect));
  skw_aterms *aterms = test_exists(test_path("a.cfg")) ? read_aterms(observation, &config) : NULL;
  if (aterms)
    ASSERT_OK(skw_effects_add(&c.effects, &aterms->effect));
  ASSERT_OK(skw_scan_run(test_context(), observation,
                         &(skw_scan){observation->whole, 1 << 24, false, compare_slab, &c,
                                     .columns = SKW_SLAB_STATIONS | SKW_SLAB_TIMES}));
  skw_aterms_destroy(aterms);
  skw_aterm_config_release(&config);
  skw_observed_beam_release(&beam);
  skw_pointings_release(&c.pointings);
  skw_observation_close(observation);
  return c;
}

static void assert_close(const char *what, comparison c) {
  const double error = sqrt(c.errors / c.squares);
  cr_log_info("%s: %.1g", what, error);
  cr_assert_lt(error, 1e-4, "%s: %g", what, error);
}

static void predict_image(const char *flags) {
  float *model = test_allocate(PIXELS, sizeof *model);
  for (size_t i = 0; i < 2; i++)
    model[two_points[i].y * WIDTH + two_points[i].x] = (float)two_points[i].stokes[0];
  write_like("m-model-pb.fits", "m-dirty.fits", model, 0);
  image(test_format("-predict " BEAM "%s -name m a.ms", flags));
}

/* With one pointing, the dirty image times the response is the adjoint. */
static double adjoint_error(const comparison *c) {
  float found[4], truth[4];
  for (size_t i = 0; i < 4; i++) {
    const int x = two_points[i % 2].x, y = two_points[i / 2].y;
    found[i] = pixel("m-dirty.fits", x, y) * pixel("m-beam.fits", x, y);
    truth[i] = (float)(creal(stokes_i(c->image[i])) / c->weight);
  }
  return skw_relative_error(found, truth, 4);
}

static void observe_through(const char *terms, const char *config) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 4;
  simulation.step = 3600;
  simulation.windows = 2;
  simulation.channels = 1;
  observe("a.ms", &simulation, two_points, 2);
  test_shell_ok("OMP_NUM_THREADS=1 /usr/bin/python3 '%s/tests/job/screens.py' observe %s",
                SKW_SOURCE_DIR, terms);
  test_write_file("a.cfg", config);
  image(FRAME BEAM SCREENS "-weight natural -name m a.ms");
}

Test(effects, a_beam_times_diagonal_screens_predicts_by_their_formulae) {
  observe_through("tec gain beam",
                  test_format("aterms = [ tec, gain, beam ]\ntec.images = [ '%s' '%s' ]\n"
                              "gain.type = diagonal\ngain.images = '%s'\n",
                              test_path("tec0.fits"), test_path("tec1.fits"),
                              test_path("gain.fits")));
  assert_close("the sum against NumPy", compare("DATA"));
  predict_image(SCREENS);
  assert_close("both routes against the sum", compare("MODEL_DATA"));
}

Test(effects, a_beam_times_phase_screens_images_as_the_adjoint) {
  observe_through("tec beam", test_format("aterms = [ beam, tec ]\ntec.images = [ '%s' '%s' ]\n",
                                          test_path("tec0.fits"), test_path("tec1.fits")));
  const comparison c = compare("DATA");
  cr_assert_lt(adjoint_error(&c), 1e-4);
}

Test(effects, drifting_beams_predict_an_image_and_a_source_list) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.drift = 1;
  simulation.times = 3;
  simulation.step = 8;
  observe("a.ms", &simulation, two_points, 2);
  image(FRAME BEAM "-grid-with-beam -name m a.ms");
  predict_image("-grid-with-beam");
  assert_close("the expansion against the sum", compare("MODEL_DATA"));

  skw_fits_image like;
  ASSERT_OK(skw_fits_read(test_path("m-dirty.fits"), false, &like));
  const char *list = "name,ra_deg,dec_deg,flux_jy,spectral_index\n";
  for (size_t i = 0; i < 2; i++) {
    skw_source at = {0};
    skw_source_place(&at, like.frame.ra, like.frame.dec,
                     (0.5 * WIDTH - two_points[i].x) * 10 * ARCSEC,
                     (two_points[i].y - 0.5 * HEIGHT) * 10 * ARCSEC);
    list = test_format("%ss%zu,%.13f,%.13f,%g,0\n", list, i, at.ra * 180 / M_PI,
                       at.dec * 180 / M_PI, two_points[i].stokes[0]);
  }
  skw_fits_image_release(&like);
  test_write_file("list.csv", list);
  image(BEAM "-grid-with-beam -predict-sources list.csv -model-column LISTED a.ms");
  assert_close("the source list against the sum", compare("LISTED"));
}
