/* Models of the primary beam: one real pattern for all stations and polarisations, fixed to the
 * sky about the pointing. A beam is read-only once made, so any thread may evaluate it. */
#ifndef SKW_EFFECTS_BEAMS_PRIMARY_BEAM_H
#define SKW_EFFECTS_BEAMS_PRIMARY_BEAM_H

#include <stdbool.h>

#include "math/rotation.h"
#include "runtime/error.h"
#include "skyweft/screens.h"

typedef struct skw_primary_beam skw_primary_beam;

/* `model` is the text of -beam-model, or NULL to choose by the telescope's name. `dish` is the
 * diameter in metres that the file gives, or 0. An unknown name is an error that lists the models.
 */
skw_status skw_primary_beam_create(const char *model, const char *telescope, double dish,
                                   skw_primary_beam **beam);
/* NULL is fine. */
void skw_primary_beam_destroy(skw_primary_beam *beam);

/* For the log, such as "DSA-110 Airy, 4.65 m dish, 0.4064 m blockage". */
/* Whether a telescope of this name has a model. */
bool skw_primary_beam_knows(const char *telescope);

const char *skw_primary_beam_name(const skw_primary_beam *beam);

/* Fails if the model says nothing about some of these frequencies, in Hz. */
skw_status skw_primary_beam_check_band(const skw_primary_beam *beam, double lowest, double highest);

/* A step in l or m at which the pattern is well sampled: a hundredth of its width at half power. */
double skw_primary_beam_step(const skw_primary_beam *beam, double frequency);

/* 1, or less for a pattern whose ripples need interpolating from steps that much shorter. */
double skw_primary_beam_refinement(const skw_primary_beam *beam);

/* In metres: the pattern changes with frequency no faster than the fringe of a baseline so long.
 * Infinite for a table of measurements, which need not be smooth. */
double skw_primary_beam_aperture(const skw_primary_beam *beam);

/* The angle from the pointing beyond which the power stays below `level`. */
double skw_primary_beam_reach(const skw_primary_beam *beam, double frequency, double level);

/* Where the dishes point, as a rotation from the frame in which directions will be given. */
static inline skw_rotation skw_pointing_from(double frame_ra, double frame_dec, double pointing_ra,
                                             double pointing_dec) {
  return skw_rotation_between(frame_ra, frame_dec, pointing_ra, pointing_dec);
}

/* Real: 1 on the axis, and 0 beyond the model's reach or the horizon of either frame. */
void skw_primary_beam_voltage(const skw_primary_beam *beam, const skw_rotation *pointing,
                              double frequency, const skw_lattice *directions,
                              skw_complex *voltages);

/* Its square, at a list of directions. */
void skw_primary_beam_power(const skw_primary_beam *beam, const skw_rotation *pointing,
                            double frequency, size_t count, const double *l, const double *m,
                            float *power);

#endif
