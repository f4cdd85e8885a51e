/* Primary beams through the command, against direct sums and the simulator's own Airy pattern. */
#include "effects/beams/airy.h"
#include "job/fixture.h"
#include "vis/scan.h"

#define CENTRE "-phase-centre 200deg 30deg "
#define DRIFT FRAME CENTRE "-field all -beam-model airy -weight natural "

static const double centre_ra = 200 * M_PI / 180, centre_dec = 30 * M_PI / 180, dish = 70;
static const point spread[] = {{40, 60, {2}, 0}, {90, 30, {1}, 0}, {8, 88, {1.5}, 0}};

static skw_source at_pixel(double x, double y) {
  skw_source source = {0};
  skw_source_place(&source, centre_ra, centre_dec, (0.5 * WIDTH - x) * 10 * ARCSEC,
                   (y - 0.5 * HEIGHT) * 10 * ARCSEC);
  return source;
}

/* Points the dishes at a pixel, and observes points of flat spectrum through their beam. */
static void observe_at(const char *name, skw_simulation simulation, double x, double y,
                       const point *points, size_t count) {
  skw_sky sky = {0};
  for (size_t i = 0; i < count; i++) {
    skw_source source = at_pixel(points[i].x, points[i].y);
    source.stokes[0] = points[i].stokes[0];
    ASSERT_OK(skw_sky_add(&sky, &source));
  }
  simulation.ra = at_pixel(x, y).ra;
  simulation.dec = at_pixel(x, y).dec;
  simulation.beam = 1;
  simulation.dish = dish;
  ASSERT_OK(skw_simulate(skw_context_services(test_context()), &simulation, &sky, test_path(name)));
  skw_sky_release(&sky);
}

/* Two clusters of three pointings, with uneven weights, and channels enough to be compressed. */
static void observe_drifts(void) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.drift = 1;
  simulation.times = 3;
  simulation.step = 8;
  simulation.channels = 72;
  simulation.weight_spread = 0.5;
  simulation.flagged = 0.05;
  observe_at("a.ms", simulation, 50, 55, spread, 3);
  simulation.hour_angle = 0.7;
  simulation.band[0] = 1.38e9;
  observe_at("b.ms", simulation, 85, 25, spread, 3);
}

static void observe_tracked(void) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 8;
  simulation.step = 1800;
  observe_at("a.ms", simulation, 0.5 * WIDTH, 0.5 * HEIGHT, spread, 2);
}

static double true_beam(double ra, double dec, double x, double y, double frequency) {
  const skw_source source = at_pixel(x, y);
  skw_component seen;
  cr_assert(skw_source_component(&source, ra, dec, &seen));
  return skw_airy_power(hypot(seen.l, seen.m), frequency, dish, 0);
}

enum { PROBES = 24 };

/* Weighted sums over all samples; those with a beam are at each probe's pixel. */
typedef struct sums {
  double weight, power, beam[PROBES], square[PROBES], image[PROBES];
} sums;

static int probe_x(int probe) {
  return probe < 3 ? spread[probe].x : probe * 37 % WIDTH;
}

static int probe_y(int probe) {
  return probe < 3 ? spread[probe].y : probe * 59 % HEIGHT;
}

static void add_channel(sums *total, const skw_slab *slab, size_t c, int probe) {
  const skw_field *field = &slab->input->reader->info->fields[slab->field];
  const double beam = true_beam(field->ra, field->dec, probe_x(probe), probe_y(probe),
                                slab->wavenumbers[c] * SKW_SPEED_OF_LIGHT);
  const double l = (0.5 * WIDTH - probe_x(probe)) * 10 * ARCSEC;
  const double m = (probe_y(probe) - 0.5 * HEIGHT) * 10 * ARCSEC;
  for (size_t r = 0; r < slab->rows; r++) {
    const double *uvw = slab->uvw + 3 * r, weight = slab->weights[r * slab->channels + c];
    const skw_complex value = slab->values[r * slab->channels + c];
    if (!(weight > 0))
      continue;
    const double path = uvw[0] * l + uvw[1] * m + uvw[2] * (sqrt(1 - l * l - m * m) - 1);
    const double phase = 2 * M_PI * path * slab->wavenumbers[c];
    total->image[probe] += weight * beam * (value.re * cos(phase) + value.im * sin(phase));
    total->beam[probe] += weight * beam;
    total->square[probe] += weight * beam * beam;
    total->weight += probe ? 0 : weight;
    total->power += probe ? 0 : weight * (value.re * value.re + value.im * value.im);
  }
}

static skw_status add_slab(void *user, skw_slab *slab) {
  ASSERT_OK(skw_slab_read(slab->observation->context, slab));
  for (size_t c = 0; c < slab->channels; c++)
    for (int probe = 0; probe < PROBES; probe++)
      add_channel(user, slab, c, probe);
  skw_slab_destroy(slab);
  return SKW_OK;
}

static sums sum_drifts(bool less_model) {
  const skw_selection selection = {.all_fields = true,
                                   .subtract_model = less_model,
                                   .has_phase_centre = true,
                                   .ra = centre_ra,
                                   .dec = centre_dec};
  skw_observation *observation = NULL;
  ASSERT_OK(skw_observation_open(test_context(),
                                 (const char *[]){test_path("a.ms"), test_path("b.ms")}, 2,
                                 &selection, SKW_ACCESS_IMAGE, &observation));
  sums total = {0};
  ASSERT_OK(
      skw_scan_run(observation->context, observation,
                   &(skw_scan){observation->whole, 1 << 24, false, add_slab, .user = &total}));
  skw_observation_close(observation);
  return total;
}

static double at_probe(const char *name, int probe) {
  return pixel(name, probe_x(probe), probe_y(probe));
}

static double unexplained(void) {
  return sqrt(sum_drifts(true).power / sum_drifts(false).power);
}

Test(primary_beam, images_and_responses_match_direct_sums) {
  observe_drifts();
  const sums truth = sum_drifts(false);
  const test_result run = image(DRIFT "-grid-with-beam -verbose -name g a.ms b.ms");
  ASSERT_CONTAINS(test_format("%s%s", run.out, run.err), "Primary beam: Airy, 70 m dish");
  image(DRIFT "-apply-primary-beam -name a a.ms b.ms");
  const double peak_square = truth.square[0] / truth.weight / pow(at_probe("g-beam.fits", 0), 2);
  double error = 0, norm = 0;
  for (int p = 0; p < PROBES; p++) {
    const double response = at_probe("g-beam.fits", p), mean = truth.beam[p] / truth.weight;
    cr_assert_float_eq(at_probe("a-beam-0.fits", p), mean, 3e-5);
    cr_assert_float_eq(response * response * peak_square, truth.square[p] / truth.weight, 1e-4);
    const double found = at_probe("g-image.fits", p) * response * peak_square * truth.weight;
    error += pow(found - truth.image[p], 2);
    norm += pow(truth.image[p], 2);
    if (mean > 0.05) {
      cr_assert_float_eq(at_probe("g-image-pb.fits", p), truth.image[p] / truth.square[p], 2e-3);
      cr_assert_float_eq(at_probe("a-image-pb.fits", p), at_probe("a-image.fits", p) / mean, 2e-3);
    }
  }
  cr_log_info("dirty image through the beam: %.1g", sqrt(error / norm));
  cr_assert_lt(sqrt(error / norm), 1e-4);
}

Test(primary_beam, streamed_samples_give_the_same_image) {
  observe_drifts();
  image(DRIFT "-grid-with-beam -name held a.ms b.ms");
  const test_result refused =
      test_shell("skyweft -j 2 -backend cpu " DRIFT "-grid-with-beam -abs-mem 0.001 a.ms b.ms");
  ASSERT_CONTAINS(refused.err, "needs ");
  const double least = strtod(strstr(refused.err, "needs ") + strlen("needs "), NULL);
  const test_result run =
      image(test_format(DRIFT "-grid-with-beam -abs-mem %g -name streamed a.ms b.ms", least));
  ASSERT_CONTAINS(test_format("%s%s", run.out, run.err), "read again");
  for (int p = 0; p < PROBES; p++)
    cr_assert_float_eq(at_probe("held-image.fits", p), at_probe("streamed-image.fits", p), 5e-4);
}

static float *true_model(void) {
  float *model = test_allocate(PIXELS, sizeof *model);
  for (int i = 0; i < 3; i++)
    model[spread[i].y * WIDTH + spread[i].x] = (float)spread[i].stokes[0];
  return model;
}

Test(primary_beam, the_true_sky_predicts_the_data_and_leaves_no_residual) {
  observe_drifts();
  image(DRIFT "-grid-with-beam -name g a.ms b.ms");
  float *model = true_model();
  model[0] = NAN; /* as WSClean leaves it, below the limit */
  write_like("g-model-pb.fits", "g-image.fits", model, 0);
  image("-predict -grid-with-beam -beam-model airy -field all -name g a.ms b.ms");
  const double error = unexplained();
  cr_log_info("prediction through the beam: %.1g", error);
  cr_assert_lt(error, 1e-4);

  model = true_model();
  const float *response = read_pixels("g-beam.fits", PIXELS);
  for (int i = 0; i < PIXELS; i++)
    model[i] *= response[i];
  write_like("g-model.fits", "g-image.fits", model, 0);
  image(DRIFT "-grid-with-beam -continue -name g a.ms b.ms");
  const float *residual = read_pixels("g-residual.fits", PIXELS);
  for (int i = 0; i < PIXELS; i++)
    cr_assert_lt(fabsf(residual[i]) * fminf(1, 5 * response[i]), 1e-4);
}

Test(primary_beam, cleaning_fills_the_model_column_through_the_beam) {
  observe_drifts();
  image(DRIFT CLEAN "-grid-with-beam -channels-out 2 -join-channels -fit-spectral-pol 2 "
                    "-name g a.ms b.ms");
  cr_assert_lt(unexplained(), 0.01);
  cr_assert_float_eq(at_probe("g-MFS-image-pb.fits", 0), 2, 0.02);
  cr_assert_float_eq(at_probe("g-0001-image-pb.fits", 1), 1, 0.02);
}

Test(primary_beam, a_mosaic_of_twelve_tiles_has_true_fluxes) {
  enum { SOURCES = 20 };
  point grid[SOURCES];
  for (int i = 0; i < SOURCES; i++)
    grid[i] = (point){6 + 29 * (i % 5), 5 + 28 * (i / 5), {0.4 + 0.1 * (i * 7 % 10)}, 0};
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 3;
  simulation.step = 5000;
  simulation.channels = 3;
  simulation.noise = 0.02;
  for (int tile = 0; tile < 12; tile++) {
    const int column = tile % 4, row = tile / 4;
    simulation.hour_angle = 0.05 * (tile - 6);
    simulation.seed = (uint64_t)tile + 1;
    observe_at(test_format("tile%d.uvfits", tile), simulation, 31 + 22 * column, 26 + 22 * row,
               grid, SOURCES);
  }
  image(FRAME CENTRE "-grid-with-beam -beam-model airy -niter 20000 -mgain 0.8 -threshold 2mJy "
                     "-name m tile*.uvfits");
  double lowest = 1;
  for (int i = 0; i < SOURCES; i++) {
    const double response = pixel("m-beam.fits", grid[i].x, grid[i].y);
    cr_assert_gt(response, 0.2);
    cr_assert_float_eq(pixel("m-image-pb.fits", grid[i].x, grid[i].y) / grid[i].stokes[0], 1, 0.04);
    lowest = fmin(lowest, response);
  }
  cr_assert_lt(lowest, 0.4, "no source lies near the mosaic's edge");
}

Test(primary_beam, writes_the_products_of_wsclean) {
  observe_tracked();
  image(FRAME CLEAN "-apply-primary-beam -beam-model airy -primary-beam-limit 0.1 -save-psf-pb "
                    "-channels-out 2 -join-channels -fit-spectral-pol 2 -save-source-list "
                    "-name p a.ms");
  cr_assert_str_eq(list_files("p-MFS-*b* p-0001-*b* p-s*"),
                   "p-0001-beam-0.fits p-0001-beam-15.fits p-0001-image-pb.fits "
                   "p-0001-model-pb.fits p-0001-psf-pb.fits p-0001-residual-pb.fits "
                   "p-MFS-beam-0.fits p-MFS-beam-15.fits p-MFS-image-pb.fits p-MFS-model-pb.fits "
                   "p-MFS-psf-pb.fits p-MFS-residual-pb.fits p-sources-pb.txt p-sources.txt ");
  cr_assert_float_eq(at_probe("p-MFS-image-pb.fits", 0), 2, 0.02);
  cr_assert_float_eq(at_probe("p-0000-image-pb.fits", 1), 1, 0.01);
  const float *beam = read_pixels("p-MFS-beam-0.fits", PIXELS);
  const float *corrected = read_pixels("p-MFS-image-pb.fits", PIXELS);
  const float *model = read_pixels("p-MFS-model-pb.fits", PIXELS);
  for (int i = 0; i < PIXELS; i++)
    cr_assert(!isnan(corrected[i]) == (beam[i] > 0.1 / sqrt(2)) && isfinite(model[i]));
  cr_assert(isnan(corrected[0]));

  /* The beam gave the sources steep spectra, which the corrected list has lost. */
  skw_sky sky = {0};
  double totals[2] = {0};
  ASSERT_OK(skw_sky_read(test_path("p-sources-pb.txt"), &sky));
  for (size_t i = 0; i < 2 * sky.count; i++) {
    double stokes[4];
    skw_source_flux(&sky.sources[i / 2], i % 2 ? 1.35e9 : 1.45e9, stokes);
    totals[i % 2] += stokes[0];
  }
  skw_sky_release(&sky);
  cr_assert(fabs(totals[0] - 3) < 0.05 && fabs(totals[1] - 3) < 0.05, "%g %g", totals[0],
            totals[1]);

  image(FRAME "-apply-primary-beam -beam-model airy -channels-out 2 -cube -pol xx,yy -name c a.ms");
  cr_assert_str_eq(list_files("c-cube-*-pb* c-cube-b*"),
                   "c-cube-XX-image-pb.fits c-cube-YY-image-pb.fits c-cube-beam-0.fits "
                   "c-cube-beam-15.fits ");
}

static const char *reusing(const char *flags) {
  const test_result run =
      image(test_format("-apply-primary-beam -reuse-primary-beam -name r %s a.ms", flags));
  return test_format("%s%s", run.out, run.err);
}

Test(primary_beam, a_stored_beam_is_reused_only_if_it_fits) {
  observe_tracked();
  ASSERT_CONTAINS(reusing(FRAME "-beam-model airy"), "no stored primary beam is reused");
  const double first = at_probe("r-image-pb.fits", 0);
  ASSERT_CONTAINS(reusing(FRAME "-beam-model airy"), "reusing r-beam-0.fits");
  cr_assert_eq(at_probe("r-image-pb.fits", 0), first);
  ASSERT_CONTAINS(reusing(FRAME "-beam-model airy:30"), "for another model");
  cr_assert_lt(at_probe("r-image-pb.fits", 0), 0.7 * first);
  ASSERT_CONTAINS(reusing(FRAME "-beam-model airy:30 -channel-range 0 4"), "for another band");
  ASSERT_CONTAINS(reusing("-size 128 96 -scale 9asec -beam-model airy:30"), "no stored primary");

  /* Another program's beam serves a telescope that has no model here. */
  image(FRAME "-name r a.ms");
  test_shell_ok("cp r-image.fits r-beam-0.fits; rm r-beam-15.fits");
  ASSERT_CONTAINS(reusing(FRAME), "reusing");
  cr_assert_eq(at_probe("r-image-pb.fits", 0), 1);
}

Test(primary_beam, what_cannot_be_done_is_refused) {
  observe_tracked();
  assert_refused(FRAME "-apply-primary-beam a.ms", "'SIM': give -beam-model as dsa110, ");
  assert_refused(FRAME "-grid-with-beam -beam-model lofar a.ms", "'lofar' is not one of");
  assert_refused(FRAME "-beam-model airy a.ms", "need -apply-primary-beam, -apply-facet-beam or");
  assert_refused("-predict -apply-primary-beam a.ms", "give -grid-with-beam");
  assert_refused("-predict -grid-with-beam -beam-model airy a.ms", "wsclean-model-pb.fits");
}
