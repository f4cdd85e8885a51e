/* Planes of models and masks meet the channels of their own frequencies. */
#include "io/fits_write.h"
#include "job/fixture.h"

static const point steep = {40, 60, {2}, -2};

static void observe_band(const char *name, double low, double high, uint32_t channels) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 4;
  simulation.step = 3600;
  simulation.channels = channels;
  simulation.band[0] = low;
  simulation.band[1] = high;
  observe(name, &simulation, &steep, 1);
}

static void set_up(void) {
  observe_band("a.ms", 1.2e9, 1.6e9, 4);
  image(FRAME "-name like a.ms");
}

TestSuite(frequencies, .init = set_up);

typedef struct cube {
  size_t planes;
  double first, step;
  const char *key, *value; /* one more card */
  bool moves;              /* a patch of ones that moves 10 pixels a plane, in place of a point */
  float scale;
} cube;

/* Plane k has a point of k + 1 Jy. */
static void write_cube(const char *name, cube wanted) {
  skw_fits_image like;
  ASSERT_OK(skw_fits_read(test_path("like-image.fits"), false, &like));
  like.frame.frequency = wanted.first;
  like.frame.bandwidth = wanted.step;
  skw_text header = {0};
  skw_fits_begin_image(&header, &like.frame, wanted.planes);
  if (wanted.key)
    skw_fits_set_string(&header, wanted.key, wanted.value, NULL);
  float *pixels = test_allocate(wanted.planes * PIXELS, sizeof *pixels);
  for (size_t k = 0; k < wanted.planes; k++)
    pixels[k * PIXELS + (size_t)steep.y * WIDTH + steep.x + 10 * k * wanted.moves] =
        (float)(k + 1) * (wanted.scale > 0 ? wanted.scale : 1);
  ASSERT_OK(skw_fits_save(test_path(name), &header, pixels, wanted.planes * PIXELS, 2));
  skw_text_release(&header);
  skw_fits_image_release(&like);
}

/* Returns the warnings. */
static const char *assert_predicts(const char *flags, const double fluxes[4]) {
  const char *warnings = image(test_format("-predict %s a.ms", flags)).err;
  image(FRAME "-data-column MODEL_DATA -channels-out 4 -no-dirty -name seen a.ms");
  for (int c = 0; c < 4; c++)
    cr_assert_float_eq(pixel(test_format("seen-%04d-image.fits", c), steep.x, steep.y), fluxes[c],
                       1e-3 * fluxes[c], "%s: channel %d", flags, c);
  return warnings;
}

Test(frequencies, a_cube_is_predicted_by_frequency) {
  write_cube("wide-model.fits", (cube){.planes = 9, .first = 1.05e9, .step = 1e8});
  cr_assert_str_empty(assert_predicts("-name wide", (double[]){3, 4, 5, 6}));
  write_cube("down-cube-model.fits", (cube){.planes = 2, .first = 1.5e9, .step = -2e8});
  cr_assert_str_empty(assert_predicts("-name down -channels-out 2", (double[]){2, 2, 1, 1}));
  write_cube("part-model.fits", (cube){.planes = 2, .first = 1.35e9, .step = 1e8});
  ASSERT_CONTAINS(assert_predicts("-name part", (double[]){1, 1, 2, 2}),
                  "2 of 4 channels lie outside them");
}

static void write_planes(const char *prefix, int count, const double *frequencies) {
  for (int k = 0; k < count; k++)
    write_cube(test_format("%s-%04d-model.fits", prefix, k),
               (cube){.planes = 1, .first = frequencies[k], .step = 1e8, .scale = (float)k + 1});
}

Test(frequencies, numbered_files_are_predicted_by_frequency_unless_they_have_only_one) {
  write_planes("m", 6, (double[]){1.55e9, 1.05e9, 1.25e9, 1.15e9, 1.45e9, 1.35e9});
  cr_assert_str_empty(assert_predicts("-name m -channels-out 6", (double[]){3, 6, 5, 1}));
  write_planes("m", 2, (double[]){1.4e9, 1.4e9});
  ASSERT_CONTAINS(assert_predicts("-name m -channels-out 2", (double[]){1, 1, 2, 2}), "in order");
  assert_refused("-predict -name m -channels-out 3 a.ms", "has no frequency of its own");
}

Test(frequencies, the_unit_of_a_model_is_honoured_or_named) {
  static const char *const units[][2] = {
      {"mJy/pixel", ""}, {"JY/BEAM", "too much flux"}, {"K", "is in K, but"}, {"Jy/sr", "Jy/sr"}};
  for (int i = 0; i < 4; i++) {
    write_cube("m-model.fits", (cube){1, 1.4e9, 1e8, "BUNIT", units[i][0], .scale = i ? 1 : 1000});
    const char *warnings = assert_predicts("-quiet -name m", (double[]){1, 1, 1, 1});
    ASSERT_CONTAINS(warnings, units[i][1]);
    cr_assert_eq(*warnings != 0, i > 0);
  }
}

Test(frequencies, an_uneven_cube_of_ours_is_continued_and_predicted) {
  observe_band("b.ms", 1.9e9, 2.0e9, 1);
  const char *job = FRAME "-channels-out 5 -cube -mgain 0.9 -no-update-model-required -name p";
  image(test_format("%s -niter 3 a.ms b.ms", job));
  image(test_format("%s -niter 200 -threshold 1e-4 -continue a.ms b.ms", job));
  double fluxes[4];
  for (int c = 0; c < 4; c++)
    fluxes[c] = 2 * pow((1.25 + 0.1 * c) / 1.4, -2);
  cr_assert_str_empty(assert_predicts("-name p", fluxes));
}

Test(frequencies, continuing_on_another_band_reads_each_model_before_it_is_replaced) {
  write_planes("p", 2, (double[]){1.5e9, 1.3e9});
  image(FRAME "-continue -channels-out 2 -name p a.ms");
  cr_assert_eq(pixel("p-0000-model.fits", steep.x, steep.y), 2);
  cr_assert_eq(pixel("p-0001-model.fits", steep.x, steep.y), 1);
  cr_assert_str_empty(test_shell_ok("find . -name '*.start'").out);
  ASSERT_CONTAINS(image(FRAME "-channel-range 0 1 -reuse-dirty like -name q a.ms").err,
                  "another band");
}

static void assert_cleaned_only_at(const char *name, unsigned places) {
  const float *model = read_pixels(name, PIXELS);
  for (int i = 0; i < PIXELS; i++) {
    const int shift = i - steep.y * WIDTH - steep.x;
    const bool open = shift >= 0 && shift < 80 && shift % 10 == 0 && places >> shift / 10 & 1;
    cr_assert_eq(model[i] != 0, open, "%s at %d", name, shift);
  }
}

Test(frequencies, each_channel_is_cleaned_inside_the_mask_of_its_frequency) {
  const char *job = FRAME "-niter 400 -gain 0.5 -fits-mask mask.fits -name p a.ms";
  write_cube("mask.fits", (cube){.planes = 6, .first = 1.65e9, .step = -1e8, .moves = true});
  image(test_format("%s -channels-out 2", job));
  assert_cleaned_only_at("p-0000-model.fits", 1 << 4 | 1 << 3);
  assert_cleaned_only_at("p-0001-model.fits", 1 << 2 | 1 << 1);
  image(test_format("%s -channels-out 2 -join-channels", job));
  assert_cleaned_only_at("p-0000-model.fits", 0x1e);
  write_cube("mask.fits", (cube){2, 1, 1, "CTYPE3", "", .moves = true});
  image(test_format("%s -channels-out 2", job));
  assert_cleaned_only_at("p-0001-model.fits", 1 << 1);
  assert_refused(test_format("%s -channels-out 4", job), "there are 4 output channels");
}

Test(frequencies, a_stokes_axis_gives_each_polarisation_its_plane) {
  test_shell_ok("/usr/bin/python3 -c \"import numpy; from astropy.io import fits; "
                "data, header = fits.getdata('like-image.fits', header=True); del header['BUNIT']; "
                "data = numpy.zeros((4, *data.shape[1:]), 'f4'); data[:, 0, 60, 40] = 4, 3, 2, 1; "
                "fits.writeto('m-model.fits', data, header)\"");
  image("-predict -pol iq -name m a.ms");
  image(FRAME "-data-column MODEL_DATA -pol yy -name p a.ms");
  cr_assert_float_eq(pixel("p-image.fits", 40, 60), 4 - 3, 1e-3);
  assert_refused("-predict -pol xx -name m a.ms", "STOKES axis");
}

Test(frequencies, the_mean_of_the_channels_is_at_their_mean_frequency_by_weight) {
  observe_band("b.ms", 1.5e9, 1.6e9, 3);
  image(FRAME "-weight natural -channels-out 2 -niter 5 -name p a.ms b.ms");
  const double mean = (4 * 1.4e9 + 3 * 1.55e9) / 7;
  cr_assert_float_eq(read_number("p-MFS-image.fits", "CRVAL3"), mean, 1e-6 * mean);
  cr_assert_float_eq(read_number("p-MFS-psf.fits", "CRVAL3"), mean, 1e-6 * mean);
  cr_assert_float_eq(read_number("p-MFS-image.fits", "CDELT3"), 4e8, 1);
  image(FRAME "-weight natural -name p a.ms b.ms");
  cr_assert_float_eq(read_number("p-image.fits", "CRVAL3"), 1.4e9, 1);
  cr_assert_float_eq(read_number("p-image.fits", "SKWFREQ"), mean, 1e-6 * mean);
}
