/* Gains that a job has solved for: one for each interval, antenna, channel and feed.
 *
 * The data of a baseline are gain[first antenna] conj(gain[second antenna]) times the truth, so
 * correcting divides by that.
 */
#ifndef SKW_VIS_GAINS_SOLUTIONS_H
#define SKW_VIS_GAINS_SOLUTIONS_H

#include "vis/observation.h"

/* The times of an interval's first and last samples, in MJD seconds; they may be equal. */
typedef struct skw_time_span {
  double first, last;
} skw_time_span;

/* The arrays are the caller's. A sample takes the nearest interval and the nearest frequency. */
typedef struct skw_solutions {
  size_t interval_count, antenna_count, channel_count;
  size_t feeds;                   /* 1 for both alike; or 2: X and Y, or R and L */
  const skw_time_span *intervals; /* ascending and apart; of any lengths */
  const char *const *antennas;    /* as in skw_station.name */
  const double *frequencies;      /* ascending, Hz; a lone one holds for any band */
  const skw_complex *values;      /* [interval][antenna][channel][feed] */
  const uint8_t *flags;           /* likewise; non-zero flags the samples. NULL for none */
} skw_solutions;

/* Fails if the file could not be written, or the plugin is missing. Leaves nothing. */
skw_status skw_solutions_check_output(const char *path);

/* As an H5parm with amplitudes and phases, for the observation's phase centre and with its
 * antennas' positions. The file appears whole or not at all. */
skw_status skw_solutions_write(const skw_observation *observation, const skw_solutions *solutions,
                               const char *path);

/* From now on, skw_slab_read and skw_corrected_column_write divide by all of these as well as by
 * the tables of -apply-gains, and scale the weights unless -keep-weights is given. They are copied,
 * and replace those of an earlier call; a count of zero clears them. No scan may be running. */
skw_status skw_observation_use_solutions(skw_observation *observation, const skw_solutions *list,
                                         size_t count);

#endif
