#include "effects/beams/primary_beam.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "effects/beams/airy.h"
#include "effects/beams/beam_cube.h"
#include "effects/beams/vla_beam.h"
#include "math/units.h"
#include "runtime/memory.h"

typedef enum shape { DSA, EVERYBEAM, AIRY, GAUSSIAN, MEERKAT, VLA, EVLA, CUBE } shape;

/* Bessel functions are slow, so the first lobes of an Airy pattern come from a table. */
enum { AIRY_STEPS = 64, AIRY_END = 32, AIRY_POINTS = AIRY_STEPS * AIRY_END + 3 };

struct skw_primary_beam {
  shape shape;
  double dish, blockage; /* metres */
  skw_beam_cube cube;
  char name[256];
  double airy[AIRY_POINTS]; /* at x = (i - 1) / AIRY_STEPS */
};

static const struct {
  const char *model, *title;
  const char *telescopes[2]; /* how their names begin */
  double dish, blockage;
} models[] = {[DSA] = {"dsa110", "DSA-110 Airy", {"DSA_", "CARMA"}, SKW_DSA_DISH, SKW_DSA_BLOCKAGE},
              [EVERYBEAM] = {"dsa110-everybeam",
                             "DSA-110 as in EveryBeam",
                             {NULL},
                             SKW_DSA_DISH,
                             SKW_DSA_BLOCKAGE},
              [AIRY] = {"airy", "Airy", {NULL}, 0, 0},
              [GAUSSIAN] = {"gaussian", "Gaussian", {NULL}, 0, 0},
              [MEERKAT] = {"meerkat", "MeerKAT cosine taper", {"MeerKAT"}, 13.5, 0},
              [VLA] = {"vla", "VLA polynomial", {"VLA"}, 25, 0},
              [EVLA] = {"evla", "EVLA polynomial", {"EVLA", "JVLA"}, 25, 0}};

static const char choices[] = "dsa110, dsa110-everybeam, meerkat, vla, evla, "
                              "airy[:DISH[:BLOCKAGE]] or gaussian[:DISH], with diameters in "
                              "metres, a FILE.fits, stations or plugin:NAME";

static const double airy_width = 1.029;           /* at half power, in wavelengths / dish */
static const double meerkat_width = 57.5 * 1.5e9; /* arcminutes Hz */
static const double arcminutes = 60 * 180 / M_PI; /* in a radian */
static const double dsa_second_null = 7.10232;    /* of pi dish sine / wavelength */

/* CUBE if there is none. */
static shape shape_of(const char *telescope) {
  for (shape one = 0; one < CUBE; one++)
    for (int t = 0; t < 2; t++) {
      const char *start = models[one].telescopes[t];
      if (start && strncasecmp(telescope, start, strlen(start)) == 0 &&
          (one != VLA || !telescope[strlen(start)]))
        return one;
    }
  return CUBE;
}

bool skw_primary_beam_knows(const char *telescope) {
  return shape_of(telescope) != CUBE;
}

static skw_status choose_by_telescope(const char *telescope, shape *chosen) {
  if ((*chosen = shape_of(telescope)) != CUBE)
    return SKW_OK;
  return skw_fail(SKW_ERROR_ARGUMENT,
                  "no primary beam is known for the telescope '%s': give -beam-model as %s",
                  telescope, choices);
}

static skw_status read_diameters(const char *model, const char *rest, skw_primary_beam *beam) {
  double *const diameters[] = {&beam->dish, &beam->blockage};
  const int most = beam->shape == AIRY ? 2 : beam->shape == GAUSSIAN;
  for (int i = 0; i < most && *rest == ':'; i++) {
    char *end = NULL;
    *diameters[i] = strtod(rest + 1, &end);
    if (end == rest + 1)
      break;
    rest = end;
  }
  if (*rest)
    return skw_fail(SKW_ERROR_ARGUMENT, "-beam-model '%s' is not one of %s", model, choices);
  if (beam->dish > 0 && beam->dish < 1e6 && beam->blockage >= 0 && beam->blockage < beam->dish)
    return SKW_OK;
  return skw_fail(SKW_ERROR_ARGUMENT,
                  "-beam-model '%s' needs the diameter of the dish, above that of any blockage, "
                  "as in %s:25",
                  model, models[beam->shape].model);
}

static bool names_fits_file(const char *model) {
  const char *extension = strrchr(model, '.');
  return extension && strncasecmp(extension, ".fit", 4) == 0;
}

static skw_status set_up(const char *model, const char *telescope, double dish,
                         skw_primary_beam *beam) {
  if (model && names_fits_file(model)) {
    beam->shape = CUBE;
    (void)snprintf(beam->name, sizeof beam->name, "%s", model);
    return skw_beam_cube_read(model, &beam->cube);
  }
  if (!model) {
    SKW_TRY(choose_by_telescope(telescope ? telescope : "", &beam->shape));
    model = models[beam->shape].model;
  }
  beam->shape = 0;
  const size_t length = strcspn(model, ":");
  while (beam->shape < CUBE && (strlen(models[beam->shape].model) != length ||
                                strncasecmp(model, models[beam->shape].model, length) != 0))
    beam->shape++;
  if (beam->shape == CUBE)
    return skw_fail(SKW_ERROR_ARGUMENT, "-beam-model '%s' is not one of %s", model, choices);
  beam->dish = models[beam->shape].dish > 0 ? models[beam->shape].dish : dish;
  beam->blockage = models[beam->shape].blockage;
  SKW_TRY(read_diameters(model, model + length, beam));
  for (int i = 0; i < AIRY_POINTS; i++)
    beam->airy[i] = skw_airy_pattern(fabs(i - 1.0) / AIRY_STEPS, beam->blockage / beam->dish);
  (void)snprintf(beam->name, sizeof beam->name,
                 beam->blockage > 0 ? "%s, %g m dish, %g m blockage" : "%s, %g m dish",
                 models[beam->shape].title, beam->dish, beam->blockage);
  return SKW_OK;
}

skw_status skw_primary_beam_create(const char *model, const char *telescope, double dish,
                                   skw_primary_beam **beam) {
  *beam = skw_allocate_zeroed(1, sizeof **beam);
  const skw_status status = *beam ? set_up(model, telescope, dish, *beam) : SKW_ERROR_MEMORY;
  if (status != SKW_OK) {
    skw_primary_beam_destroy(*beam);
    *beam = NULL;
  }
  return status;
}

void skw_primary_beam_destroy(skw_primary_beam *beam) {
  if (beam)
    skw_release(beam->cube.power);
  skw_release(beam);
}

const char *skw_primary_beam_name(const skw_primary_beam *beam) {
  return beam->name;
}

skw_status skw_primary_beam_check_band(const skw_primary_beam *beam, double lowest,
                                       double highest) {
  const skw_beam_cube *cube = &beam->cube;
  const double middle = cube->frequency + cube->interval * ((double)cube->planes - 1) / 2;
  const double half = fabs(cube->interval) * (double)cube->planes / 2 * (1 + 1e-9);
  if (cube->interval == 0 || (lowest >= middle - half && highest <= middle + half))
    return SKW_OK;
  return skw_fail(SKW_ERROR_INPUT,
                  "the beam %s covers %.6g to %.6g MHz, but the channels span %.6g to %.6g MHz",
                  beam->name, 1e-6 * (middle - half), 1e-6 * (middle + half), 1e-6 * lowest,
                  1e-6 * highest);
}

double skw_primary_beam_step(const skw_primary_beam *beam, double frequency) {
  return 0.01 * (beam->shape == CUBE ? beam->cube.width
                                     : airy_width * SKW_SPEED_OF_LIGHT / frequency / beam->dish);
}

double skw_primary_beam_refinement(const skw_primary_beam *beam) {
  return beam->shape == EVERYBEAM ? 0.4 : 1;
}

double skw_primary_beam_aperture(const skw_primary_beam *beam) {
  if (beam->shape == VLA || beam->shape == EVLA || beam->shape == CUBE)
    return INFINITY;
  if (beam->shape == EVERYBEAM)
    return beam->dish * beam->dish / beam->blockage;
  /* A Gaussian's aperture has no edge, and the cosine model is not quite the size of its dish. */
  return beam->shape == GAUSSIAN  ? 1.5 * beam->dish
         : beam->shape == MEERKAT ? 1.1 * beam->dish
                                  : beam->dish;
}

static double cosine_taper(double widths) {
  const double x = 1.189 * widths;
  return fabs(x - 0.5) < 1e-7 ? M_PI / 4 : cos(M_PI * x) / (1 - 4 * x * x);
}

/* The pattern of a 24.5 m dish, whose second null is 1.566 degrees out at 1 GHz, scaled to this
 * one. Its second term is A(x / e) where the textbook has A(e x), which gives it a fine ripple. */
static double everybeam_voltage(const skw_primary_beam *beam, double sine, double frequency) {
  const double least = 1e-4, degrees = skw_degrees(sine) * frequency * 1e-9;
  if (degrees > 8)
    return least;
  const double x = fmax(7.016 * beam->dish / 24.5 * degrees / 1.566, 1e-9);
  const double e = beam->blockage / beam->dish;
  const double voltage = 2 * (j1(x) - e * e * e * j1(x / e)) / (x * (1 - e * e));
  return voltage * (1 - least) + least;
}

/* By cubics, which are good to 1e-9. */
static double airy_voltage(const skw_primary_beam *beam, double x) {
  if (!(x < AIRY_END))
    return skw_airy_pattern(x, beam->blockage / beam->dish);
  const int step = (int)(x * AIRY_STEPS);
  const double t = x * AIRY_STEPS - step, *at = beam->airy + step;
  return (t + 1) * (t - 2) * ((t - 1) * at[1] - t * at[2]) / 2 +
         t * (t - 1) * ((t + 1) * at[3] - (t - 2) * at[0]) / 6;
}

/* (l, m) is the direction as seen from the pointing. */
static double voltage_at(const skw_primary_beam *beam, const skw_vla_polynomial *polynomial,
                         double frequency, double l, double m) {
  const double sine = l * l + m * m < 1 ? sqrt(l * l + m * m) : 1;
  const double dishes = beam->dish * frequency / SKW_SPEED_OF_LIGHT; /* wavelengths across one */
  switch (beam->shape) {
  case CUBE:
    return sqrt(skw_beam_cube_power(&beam->cube, frequency, l, m));
  case EVERYBEAM:
    return everybeam_voltage(beam, sine, frequency);
  case GAUSSIAN:
    return exp2(-2 * pow(asin(sine) * dishes / airy_width, 2));
  case MEERKAT:
    return cosine_taper(asin(sine) * arcminutes * frequency / meerkat_width);
  case VLA:
  case EVLA:
    return sqrt(skw_vla_power(polynomial, pow(asin(sine) * arcminutes * frequency * 1e-9, 2)));
  default:
    if (beam->shape == DSA && M_PI * dishes * sine > dsa_second_null)
      return 0;
    return airy_voltage(beam, M_PI * dishes * sine);
  }
}

static double cube_reach(const skw_beam_cube *cube) {
  double sines[2];
  for (int axis = 0; axis < 2; axis++)
    sines[axis] = fabs(cube->steps[axis]) *
                  fmax(cube->centre[axis] + 1, (double)cube->sides[axis] - cube->centre[axis]);
  return asin(fmin(1, hypot(sines[0], sines[1])));
}

/* Each sidelobe is about a width from the last, and fainter. */
double skw_primary_beam_reach(const skw_primary_beam *beam, double frequency, double level) {
  enum { STEPS_A_WIDTH = 20, QUIET_STEPS = 3 * STEPS_A_WIDTH };
  if (beam->shape == CUBE)
    return cube_reach(&beam->cube);
  const skw_vla_polynomial polynomial = skw_vla_polynomial_at(frequency, beam->shape == EVLA);
  const double step = 100 * skw_primary_beam_step(beam, frequency) / STEPS_A_WIDTH;
  int last = 0;
  for (int i = 1; i <= last + QUIET_STEPS && i * step < M_PI_2; i++)
    if (pow(voltage_at(beam, &polynomial, frequency, sin(i * step), 0), 2) >= level)
      last = i;
  return fmin(M_PI_2, (last + 1) * step);
}

void skw_primary_beam_voltage(const skw_primary_beam *beam, const skw_rotation *pointing,
                              double frequency, const skw_lattice *directions,
                              skw_complex *voltages) {
  const skw_vla_polynomial polynomial = skw_vla_polynomial_at(frequency, beam->shape == EVLA);
  for (const double *m = directions->m; m < directions->m + directions->rows; m++)
    for (const double *l = directions->l; l < directions->l + directions->columns; l++) {
      const double depth = 1 - *l * *l - *m * *m;
      double seen[3] = {*l, *m, depth > 0 ? sqrt(depth) : 0};
      skw_rotate(pointing, seen);
      const double voltage =
          depth > 0 && seen[2] > 0 ? voltage_at(beam, &polynomial, frequency, seen[0], seen[1]) : 0;
      *voltages++ = (skw_complex){(float)voltage, 0};
    }
}

void skw_primary_beam_power(const skw_primary_beam *beam, const skw_rotation *pointing,
                            double frequency, size_t count, const double *l, const double *m,
                            float *power) {
  for (size_t i = 0; i < count; i++) {
    skw_complex voltage;
    skw_primary_beam_voltage(beam, pointing, frequency, &(skw_lattice){1, 1, l + i, m + i},
                             &voltage);
    power[i] = voltage.re * voltage.re;
  }
}
