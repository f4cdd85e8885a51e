/* A screen as a short sum of waves, fitted to its values across the image.
 *
 * The waves have twice the image's period, so the screen need not be periodic itself. Positions are
 * in image widths or heights from the centre. Real and imaginary parts are separate planes.
 */
#ifndef SKW_MATH_WAVES_H
#define SKW_MATH_WAVES_H

#include "skyweft/screens.h"

/* Along either axis. */
typedef struct skw_waves {
  size_t count, points;
  double *positions; /* [points], where a screen's values are wanted */
  double *modes;     /* [count][count]: mixtures of waves that are orthogonal over those points */
  double *energies;  /* [count], each mode's mean square there */
  double *across, *down; /* the modes at the points, as [count][points] and as its transpose */
} skw_waves;

/* The fastest wave has `harmonics` / 2 cycles across the image. Release them even after a failure.
 */
skw_status skw_waves_create(size_t harmonics, skw_waves *waves);
void skw_waves_release(skw_waves *waves);

/* Fits values[2][points][points], which it spoils, and evaluates the fit on a lattice of positions.
 */
skw_status skw_waves_resample(const skw_waves *waves, double *values, const skw_lattice *lattice,
                              skw_complex *gains);

#endif
