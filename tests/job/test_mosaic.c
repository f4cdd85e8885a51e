/* A strip of sky many beams long, in fine pixels: patches, coarse images and looser terms, all
 * against the direct sum. */
#include <complex.h>

#include "effects/beams/choice.h"
#include "gridding/direct_effects.h"
#include "io/fits_write.h"
#include "job/fixture.h"
#include "vis/scan.h"

#define MODEL "gaussian:200"
#define BEAMS "-grid-with-beam -beam-model " MODEL " -field all "
#define STRIP "-size 1024 160 -scale 60asec -phase-centre 200deg 30deg -weight natural " BEAMS
#define SETS " 0.ms 1.ms 2.ms"
#define CONTINUE STRIP "-data-column MODEL_DATA -continue -no-update-model-required -name m" SETS

enum { LENGTH = 1024, BREADTH = 160, AREA = LENGTH * BREADTH, COLUMNS = 6, ROWS = 2 };
enum { PROBES = COLUMNS * ROWS };

static const double centre_ra = 200 * M_PI / 180, centre_dec = 30 * M_PI / 180, scale = 60 * ARCSEC;
/* The outer pointings are near the ends, and sources lie on the image's edges. */
static const int pointings[] = {30, 490, 985}, xs[COLUMNS] = {0, 71, 460, 531, 950, 1023};
static const int ys[ROWS] = {64, 113};

static size_t index_of(int probe) {
  return (size_t)ys[probe / COLUMNS] * LENGTH + (size_t)xs[probe % COLUMNS];
}

static double flux_of(int probe) {
  return 1 + 0.25 * (probe % 5);
}

static skw_source at_pixel(int x, int y) {
  skw_source source = {0};
  skw_source_place(&source, centre_ra, centre_dec, (0.5 * LENGTH - x) * scale,
                   (y - 0.5 * BREADTH) * scale);
  return source;
}

static void observe_strip(void) {
  skw_sky sky = {0};
  for (int probe = 0; probe < PROBES; probe++) {
    skw_source source = at_pixel(xs[probe % COLUMNS], ys[probe / COLUMNS]);
    source.stokes[0] = flux_of(probe);
    ASSERT_OK(skw_sky_add(&sky, &source));
  }
  skw_simulation simulation = skw_simulation_defaults();
  simulation.drift = 1;
  simulation.times = 3;
  simulation.step = 40;
  simulation.channels = 48;
  simulation.band[0] = 66e6;
  simulation.band[1] = 74e6;
  simulation.flagged = 0.05;
  for (int set = 0; set < 3; set++) {
    simulation.ra = at_pixel(pointings[set], 85).ra;
    simulation.dec = at_pixel(pointings[set], 85).dec;
    simulation.hour_angle = 0.4 * (set - 1);
    ASSERT_OK(skw_simulate(skw_context_services(test_context()), &simulation, &sky,
                           test_path(test_format("%d.ms", set))));
  }
  skw_sky_release(&sky);
}

typedef struct comparison {
  skw_pointings pointings;
  skw_effects effects;
  double errors, squares; /* of the column, against the probes' prediction */
  skw_coherency image[PROBES];
} comparison;

static skw_status compare_slab(void *user, skw_slab *slab) {
  comparison *c = user;
  ASSERT_OK(skw_slab_read(test_context(), slab));
  const skw_slab_view view = skw_slab_columns(slab, slab->observation->whole.channels, 0);
  const size_t count = slab->rows * slab->channels;
  double l[COLUMNS], m[ROWS];
  skw_coherency sky[PROBES] = {0}, *values = test_allocate(count, sizeof *values);
  for (int probe = 0; probe < PROBES; probe++) {
    l[probe % COLUMNS] = (0.5 * LENGTH - xs[probe % COLUMNS]) * scale;
    const int row = probe / COLUMNS;
    m[row] = (ys[row] - 0.5 * BREADTH) * scale;
    sky[probe].at[0][0] = flux_of(probe);
  }
  const skw_effect_sum sum = {
      &c->effects, &view.block, skw_pointing_of(&c->pointings, slab), {COLUMNS, ROWS, l, m}};
  ASSERT_OK(skw_effect_sum_predict(&sum, sky, values));
  for (size_t i = 0; i < count; i++) {
    const double complex found = view.values[i].re + I * view.values[i].im;
    view.weights[i] = fmaxf(0, view.weights[i]);
    c->errors += view.weights[i] > 0 ? pow(cabs(found - values[i].at[0][0]), 2) : 0;
    c->squares += view.weights[i] > 0 ? pow(cabs(values[i].at[0][0]), 2) : 0;
    values[i].at[0][0] = found;
  }
  ASSERT_OK(skw_effect_sum_image(&sum, values, view.weights, c->image));
  skw_slab_destroy(slab);
  return SKW_OK;
}

static comparison compare(const char *column) {
  const skw_selection selection = {.data_column = column,
                                   .all_fields = true,
                                   .has_phase_centre = true,
                                   .ra = centre_ra,
                                   .dec = centre_dec};
  const char *sets[] = {test_path("0.ms"), test_path("1.ms"), test_path("2.ms")};
  skw_observation *observation = NULL;
  skw_observed_beam beam;
  comparison c = {0};
  ASSERT_OK(
      skw_observation_open(test_context(), sets, 3, &selection, SKW_ACCESS_IMAGE, &observation));
  ASSERT_OK(skw_pointings_list(observation, &c.pointings));
  ASSERT_OK(skw_observed_beam_choose(observation, &c.pointings, MODEL, &(skw_station_settings){0},
                                     &beam));
  ASSERT_OK(skw_effects_add(&c.effects, &beam.effect));
  ASSERT_OK(
      skw_scan_run(test_context(), observation,
                   &(skw_scan){observation->whole, 1 << 24, false, compare_slab, .user = &c}));
  skw_observed_beam_release(&beam);
  skw_pointings_release(&c.pointings);
  skw_observation_close(observation);
  return c;
}

/* A haze that is too faint to matter makes the model dense. */
static void write_model(const char *name, float share, float haze, const float *response) {
  float *model = test_allocate(AREA, sizeof *model);
  for (size_t i = 0; i < AREA; i++)
    model[i] = haze;
  for (int probe = 0; probe < PROBES; probe++)
    model[index_of(probe)] =
        share * (float)flux_of(probe) * (response ? response[index_of(probe)] : 1);
  skw_fits_image like;
  ASSERT_OK(skw_fits_read(test_path("m-dirty.fits"), false, &like));
  skw_text header = {0};
  skw_fits_begin_image(&header, &like.frame, 1);
  ASSERT_OK(skw_fits_save(test_path(name), &header, model, AREA, 2));
  skw_text_release(&header);
  skw_fits_image_release(&like);
}

/* But for the response's peak, the dirty image times the response is the adjoint. */
static double adjoint_error(const comparison *c) {
  const float *dirty = read_pixels("m-dirty.fits", AREA), *beam = read_pixels("m-beam.fits", AREA);
  float found[PROBES], truth[PROBES];
  double product = 0, square = 0;
  for (int probe = 0; probe < PROBES; probe++) {
    found[probe] = dirty[index_of(probe)] * beam[index_of(probe)];
    product += found[probe] * creal(c->image[probe].at[0][0]);
    square += pow(creal(c->image[probe].at[0][0]), 2);
  }
  for (int probe = 0; probe < PROBES; probe++)
    truth[probe] = (float)(creal(c->image[probe].at[0][0]) * product / square);
  return skw_relative_error(found, truth, PROBES);
}

static void assert_within(const char *what, double error) {
  cr_log_info("%s: %.1g", what, error);
  cr_assert_lt(error, 1e-4, "%s: %g", what, error);
}

Test(mosaic, patches_in_coarse_pixels_match_the_direct_sum) {
  observe_strip();
  const test_result run = image(STRIP "-make-psf -verbose -name m" SETS);
  const char *said = strstr(test_format("%s%s", run.out, run.err), "3 pointings see ");
  unsigned patch[2], coarse[2];
  cr_assert_not_null(said);
  // NOLINTNEXTLINE(cert-err34-c): the count is checked
  cr_assert_eq(sscanf(said, "3 pointings see %u x %u pixels; their terms take %*u nodes to %u x %u",
                      patch, patch + 1, coarse, coarse + 1),
               4);
  cr_assert(patch[0] < LENGTH / 2 && coarse[0] < patch[0] && coarse[1] < patch[1], "%s", said);
  cr_assert_float_eq(read_pixels("m-psf.fits", AREA)[(AREA + LENGTH) / 2], 1, 1e-4);
  comparison c = compare("DATA");
  assert_within("the dirty image", adjoint_error(&c));
  for (int dense = 1; dense >= 0; dense--) {
    write_model("m-model-pb.fits", 1, dense ? 1e-12F : 0, NULL);
    image("-predict " BEAMS "-name m" SETS);
    c = compare("MODEL_DATA");
    assert_within(dense ? "a dense model" : "a sparse model", sqrt(c.errors / c.squares));
  }

  /* The data are now the true sky through this beam. */
  write_model("m-model.fits", 1, 1e-12F, read_pixels("m-beam.fits", AREA));
  image(CONTINUE);
  const float *residual = read_pixels("m-residual.fits", AREA);
  const float *beam = read_pixels("m-beam.fits", AREA);
  double worst = 0;
  for (size_t i = 0; i < AREA; i++)
    worst = fmax(worst, fabsf(residual[i]) * fminf(1, 5 * beam[i]));
  assert_within("the true sky's residual", worst);

  /* What a good model leaves is imaged with fewer terms, but as well in terms of the data. */
  write_model("m-model.fits", 0.99F, 0, beam);
  image(CONTINUE);
  assert_within("a faint residual", 0.01 * adjoint_error(&c));
}

Test(mosaic, an_image_that_misses_pointings_warns_and_suggests_one_that_does_not) {
  observe_strip();
  test_result run = image(BEAMS "-size 256 256 -scale 60asec -dry-run" SETS);
  ASSERT_CONTAINS(run.err, "the image misses 6 of the pointings. To cover all 9 pointings, give ");
  char *advice = strstr(run.err, "-phase-centre");
  advice[strcspn(advice, "\n")] = 0;
  run = image(test_format(BEAMS "%s -name m" SETS, advice));
  cr_assert_null(strstr(run.err, "misses"));
  const double width = read_number("m-beam.fits", "NAXIS1");
  cr_assert(width > 1050 && width < 1200 && read_number("m-beam.fits", "NAXIS2") <= 192);
  cr_assert_float_eq(read_number("m-beam.fits", "CRVAL1"), 200.1, 0.3);

  /* Whoever gives both means to image a part. */
  run = image(BEAMS "-size 64 64 -scale 60asec -phase-centre 200deg 30deg -dry-run" SETS);
  cr_assert_null(strstr(run.err, "misses"));
  ASSERT_CONTAINS(test_format("%s%s", run.out, run.err), advice);
}
