/* A self-calibration: its gains so far, and what became of each round. */
#ifndef SKW_CALIBRATE_CALIBRATION_H
#define SKW_CALIBRATE_CALIBRATION_H

#include "calibrate/settings.h"
#include "calibrate/step_gains.h"
#include "calibrate/sums.h"

/* A solution is that of one antenna, feed and interval. Only those with samples count. */
typedef struct skw_solution_count {
  uint64_t tried, failed;
} skw_solution_count;

typedef struct skw_round_outcome {
  skw_solution_count solutions;
  uint64_t intervals;
  uint64_t unreferenced; /* intervals and feeds in which the reference antenna has no solution */
  double median_snr;
  double seconds; /* that the solve took, with its prediction */
  /* Of the image, whether or not it is kept; zeros if none was made. The peak is the dirty one. */
  double noise, peak, weight, model_flux;
  uint64_t iterations, major_cycles;
  bool kept;
} skw_round_outcome;

typedef struct skw_calibration {
  skw_selfcal_settings settings;
  skw_gain_axes axes;
  skw_step_gains gains;                            /* of the rounds that were kept */
  size_t reference;                                /* SIZE_MAX until one is chosen */
  skw_round_outcome outcomes[1 + SKW_MOST_ROUNDS]; /* the first is before any solve */
  skw_solution_count *by_antenna;                  /* [1 + round_count][antenna_count] */
} skw_calibration;

/* Destroy it even after a failure. NULL is fine. */
skw_status skw_calibration_create(const skw_observation *observation,
                                  const skw_selfcal_settings *settings, skw_calibration **created);
void skw_calibration_destroy(skw_calibration *calibration);

/* The most that it, the sums and a solve hold. */
size_t skw_calibration_bytes(const skw_calibration *calibration, int threads);

/* Solves a round, counted from 1, on top of the gains that were kept, and leaves the product in
 * `trial`. It fills the round's counts. */
skw_status skw_calibration_solve(skw_calibration *calibration, skw_context *context,
                                 const skw_gain_sums *sums, size_t round, skw_step_gains *trial);

static inline skw_solution_count *skw_round_counts(const skw_calibration *calibration,
                                                   size_t round) {
  return calibration->by_antenna + round * calibration->axes.antenna_count;
}

/* As it is written in -selfcal. */
typedef struct skw_round_name {
  char text[32];
} skw_round_name;

skw_round_name skw_name_round(const skw_selfcal_settings *settings, size_t round);

#endif
