/* Units, summed hands and feed angles in the model column, and the frames of directions. */
#include <complex.h>

#include "math/frames.h"
#include "rig.h"
#include "vis/input.h"

/* What two dipoles at these position angles see, from a cell of XX, XY, YX and YY with X north. */
static double complex seen_by(const skw_complex *cell, double first, double second) {
  const double a[] = {cos(first), sin(first)}, b[] = {cos(second), sin(second)};
  double complex sum = 0;
  for (size_t i = 0; i < 4; i++)
    sum += a[i / 2] * b[i % 2] * (cell[i].re + I * cell[i].im);
  return sum;
}

Test(conventions, the_model_column_follows_those_of_its_set) {
  const made_set *set = made_set_create((made_shape){.windows = 1});
  const char *path = made_set_write(set, "a.ms");
  const double angles[][2] = {{M_PI_2, 0}, {0.4, 0.4 + M_PI_2}, {0.4, 0.4 - M_PI_2}};
  for (size_t k = 0; k < sizeof angles / sizeof *angles; k++) {
    rig r = {.paths = {path},
             .access = SKW_ACCESS_MODEL,
             .selection = {.polarization_count = 4,
                           .polarizations = {SKW_CORR_I, SKW_CORR_Q, SKW_CORR_U, SKW_CORR_V}}};
    ASSERT_OK(rig_open(&r));
    skw_input *input = r.observation->inputs;
    cr_assert(skw_set_feeds(&input->reader->own_info, angles[k][0], angles[k][1]));
    input->reader->own_info.summed_hands = 1;
    input->unit = skw_unit_parse("mJy");
    ASSERT_OK(rig_predict(&r, made_sky, 1, SIZE_MAX));
    rig_close(&r);

    const size_t count = set->rows * skw_window_cell(set->windows);
    skw_complex *wanted = test_allocate(count, sizeof *wanted);
    for (size_t i = 0; i < count; i++) {
      const double complex value =
          500 * seen_by(set->cells->data + i / 4 * 4, angles[k][i % 4 / 2], angles[k][i % 2]);
      wanted[i] = (skw_complex){(float)creal(value), (float)cimag(value)};
    }
    const skw_complex *found = made_set_column(path, "MODEL_DATA", 0);
    cr_assert_lt(skw_relative_error(&found->re, &wanted->re, 2 * count), RIG_LIMIT);
  }
}

Test(conventions, units_are_read_as_people_spell_them) {
  const struct {
    const char *text;
    skw_unit_kind kind;
    double factor;
  } cases[] = {{"", SKW_UNIT_FLUX, 1},
               {" JY/BEAM ", SKW_UNIT_FLUX, 1},
               {"mJy", SKW_UNIT_FLUX, 1e-3},
               {"uJy", SKW_UNIT_FLUX, 1e-6},
               {"SFU", SKW_UNIT_FLUX, 1e4},
               {"K STR", SKW_UNIT_KELVIN_STERADIAN, 1},
               {"mK.sr", SKW_UNIT_KELVIN_STERADIAN, 1e-3},
               {"Uncalibrated", SKW_UNIT_UNCALIBRATED, 1},
               {"MJY", SKW_UNIT_OTHER, 1},
               {"K", SKW_UNIT_OTHER, 1}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const skw_sample_unit unit = skw_unit_parse(cases[i].text);
    cr_assert(unit.kind == cases[i].kind && unit.factor == cases[i].factor, "%s", cases[i].text);
  }
}

/* The figures are astropy's, for longitude 1 and latitude 0.7 radians. */
Test(conventions, directions_and_north_turn_to_j2000) {
  const skw_j2000 wanted[] = {{1, 0.7, 0},
                              {1.01464939, 0.70259474, 0.00537580},
                              {1.01464929, 0.70259440, 0.00537510},
                              {4.38442721, 0.61206906, -1.43323574}};
  for (skw_direction_frame frame = 0; frame <= SKW_DIRECTION_GALACTIC; frame++) {
    const skw_j2000 found = skw_j2000_from(frame, 1, 0.7);
    cr_assert_float_eq(found.ra, wanted[frame].ra, 1e-7);
    cr_assert_float_eq(found.dec, wanted[frame].dec, 1e-7);
    cr_assert_float_eq(found.north, wanted[frame].north, 1e-7);
    cr_assert_float_eq(skw_frame_north(frame, found.ra, found.dec), wanted[frame].north, 1e-7);
  }
}
