/* The primary beam models, and the choice among them. */
#include "effects/beams/primary_beam.h"
#include "io/fits_write.h"
#include "math/units.h"
#include "support/support.h"

static skw_primary_beam *create(const char *model, const char *telescope) {
  skw_primary_beam *beam = NULL;
  ASSERT_OK(skw_primary_beam_create(model, telescope, 12, &beam));
  return beam;
}

static double power_at(const skw_primary_beam *beam, double frequency, double l, double m) {
  const skw_rotation ahead = skw_pointing_from(1, 0.5, 1, 0.5);
  float power = 0;
  skw_primary_beam_power(beam, &ahead, frequency, 1, &l, &m, &power);
  return power;
}

Test(beam_models, have_their_widths_at_half_power) {
  static const struct {
    const char *model, *telescope;
    double frequency, arcminutes;
  } cases[] = {{NULL, "DSA_110", 1.4e9, 162},
               {NULL, "carma", 1.4e9, 162},
               {"dsa110", "OVRO_MMA", 1.4e9, 162},
               {NULL, "MeerKAT", 1.5e9, 57.5},
               {NULL, "VLA", 1.465e9, 29.7},
               {NULL, "EVLA", 1.488e9, 42 / 1.488},
               {NULL, "EVLA", 33e9, 42.0 / 33},
               {"vla", "", 0.3275e9, 161},
               {"airy", "", 1e9, 88.4},
               {"Gaussian:24", "", 1e9, 44.2}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    skw_primary_beam *beam = create(cases[i].model, cases[i].telescope);
    const double half = sin(cases[i].arcminutes / 120 * SKW_DEGREE), frequency = cases[i].frequency;
    cr_expect_float_eq(power_at(beam, frequency, 0, 0), 1, 1e-6, "case %zu", i);
    cr_expect_float_eq(power_at(beam, frequency, 0.6 * half, -0.8 * half), 0.5, 0.01,
                       "case %zu: %g", i, power_at(beam, frequency, 0, half));
    for (int step = 30; step < 400; step++)
      cr_expect_lt(power_at(beam, frequency, 0.1 * step * half, 0), 0.03, "case %zu", i);
    cr_expect_eq(power_at(beam, frequency, 0.8, 0.7), 0);
    skw_primary_beam_destroy(beam);
  }
}

Test(beam_models, follow_the_pointing_through_a_sidelobe_to_their_end) {
  skw_primary_beam *beam = create("dsa110", "");
  const skw_rotation north = skw_pointing_from(1, 0.5, 1, 0.5 + 4 * SKW_DEGREE);
  const double l[] = {0, 0, 0}, m[] = {sin(4 * SKW_DEGREE), 0, -sin(3 * SKW_DEGREE)};
  float power[3];
  skw_primary_beam_power(beam, &north, 1.4e9, 3, l, m, power);
  cr_assert_float_eq(power[0], 1, 1e-6);
  cr_assert(power[1] > 0.01 && power[1] < 0.03);
  cr_assert_eq(power[2], 0);
  skw_primary_beam_destroy(beam);
}

Test(beam_models, everybeam_has_its_own_formula_and_floor) {
  skw_primary_beam *beam = create("DSA110-EveryBeam", "");
  const double e = 0.4064 / 4.65;
  for (int step = 1; step < 80; step++) {
    const double gigahertz = 1 + 0.01 * step, sine = 0.1 * step / gigahertz * SKW_DEGREE;
    const double x = 7.016 * (4.65 / 24.5) * gigahertz * sine / (1.566 * SKW_DEGREE);
    const double v = (2 * j1(x) / x - e * e * 2 * j1(x / e) / (x / e)) / (1 - e * e);
    cr_assert_float_eq(power_at(beam, 1e9 * gigahertz, 0, sine), pow(v * 0.9999 + 1e-4, 2), 2e-7);
  }
  cr_assert_float_eq(power_at(beam, 1e9, 0, 0), 1, 1e-7);
  cr_assert_float_eq(power_at(beam, 2e9, 4.01 * SKW_DEGREE, 0), 1e-8, 1e-14);
  skw_primary_beam_destroy(beam);
}

Test(beam_models, wrong_names_and_sizes_are_refused) {
  skw_primary_beam *beam = NULL;
  static const char *const telescopes[] = {"OVRO_MMA", "VLBA", ""};
  for (int i = 0; i < 3; i++)
    ASSERT_FAILS(skw_primary_beam_create(NULL, telescopes[i], 5, &beam), SKW_ERROR_ARGUMENT,
                 "dsa110, dsa110-everybeam, meerkat");
  static const char *const models[] = {"airy",     "airy:",   "airy:-3",      "airy:3:4",
                                       "airy:nan", "airy:3m", "gaussian:3:1", "vla:25",
                                       "",         "meerkats"};
  for (int i = 0; i < 10; i++)
    ASSERT_FAILS(skw_primary_beam_create(models[i], "VLA", 0, &beam), SKW_ERROR_ARGUMENT,
                 "-beam-model");
  ASSERT_FAILS(skw_primary_beam_create(test_write_file("text.fits", "no"), "", 0, &beam),
               SKW_ERROR_INPUT, "text.fits");
}

Test(beam_models, a_cube_is_interpolated_with_east_to_the_left) {
  float pixels[2][4][4];
  for (int z = 0; z < 2; z++)
    for (int y = 0; y < 4; y++)
      for (int x = 0; x < 4; x++)
        pixels[z][y][x] = (float)(0.1 + 0.1 * x + 0.02 * y + 0.4 * z);
  pixels[0][0][0] = NAN;
  const skw_fits_frame frame = {.geometry = {sizeof(skw_geometry), 4, 4, 0.01, 0.01, 0, 0},
                                .ra = 2,
                                .dec = 1,
                                .frequency = 1e9,
                                .bandwidth = 2e8,
                                .stokes = 1};
  skw_text header = {0};
  skw_fits_begin_image(&header, &frame, 2);
  ASSERT_OK(skw_fits_save(test_path("cube.fits"), &header, **pixels, 32, 1));
  skw_text_release(&header);
  skw_primary_beam *beam = create(test_path("cube.fits"), "");
  cr_assert_float_eq(power_at(beam, 1e9, 0, 0), 0.34, 1e-6);
  cr_assert_float_eq(power_at(beam, 1.05e9, 0.005, 0.005), 0.34 - 0.05 + 0.01 + 0.1, 1e-6);
  cr_assert_float_eq(power_at(beam, 1e9, 0.019999, -0.019999), 0, 1e-4);
  cr_assert_eq(power_at(beam, 1e9, 0.03, 0), 0);
  ASSERT_OK(skw_primary_beam_check_band(beam, 0.9e9, 1.3e9));
  ASSERT_FAILS(skw_primary_beam_check_band(beam, 1e9, 1.4e9), SKW_ERROR_INPUT, "900 to 1300 MHz");
  skw_primary_beam_destroy(beam);
}
