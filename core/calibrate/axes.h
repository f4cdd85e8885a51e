/* The time steps, antennas and feeds that gains are found for. */
#ifndef SKW_CALIBRATE_AXES_H
#define SKW_CALIBRATE_AXES_H

#include "vis/slab.h"

/* Inputs share an antenna if they give it the same name. It outlives the observation. */
typedef struct skw_gain_axes {
  size_t step_count, antenna_count, feeds;
  double *times; /* [step_count], ascending, MJD seconds */
  double slack;  /* times that differ by less are the same */
  char (*antennas)[SKW_NAME_SIZE];
  size_t input_count;
  uint32_t **antenna_of; /* [input_count][the input's station_count] */
} skw_gain_axes;

/* Where a row lies on them. */
typedef struct skw_row_place {
  uint32_t step, first, second;
} skw_row_place;

/* There are two feeds if they are `wanted_apart`, and the observation's first polarisation is made
 * of two hands. Release the axes even after a failure. */
skw_status skw_gain_axes_create(const skw_observation *observation, bool wanted_apart,
                                skw_gain_axes *axes);
void skw_gain_axes_release(skw_gain_axes *axes);

/* By name, or else by number in the first input. */
skw_status skw_gain_axes_find(const skw_gain_axes *axes, const skw_observation *observation,
                              const char *antenna, size_t *index);

/* The slab must have stations and times. False if the file does not name one of the stations. */
bool skw_gain_axes_place(const skw_gain_axes *axes, const skw_slab *slab, size_t row,
                         skw_row_place *place);

static inline size_t skw_baseline_count(const skw_gain_axes *axes) {
  return axes->antenna_count * (axes->antenna_count - 1) / 2;
}

#endif
