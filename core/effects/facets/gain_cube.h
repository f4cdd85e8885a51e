/* The Jones matrices of some rows' stations, in a few directions, laid out for vector loops. */
#ifndef SKW_EFFECTS_FACETS_GAIN_CUBE_H
#define SKW_EFFECTS_FACETS_GAIN_CUBE_H

#include "effects/facets/map.h"

enum { SKW_CUBE_PADDING = 16 }; /* floats that may be read beyond its end */

/* Zeroed, it is empty. */
typedef struct skw_gain_cube {
  skw_jones_shape shape;
  size_t slots, stations, channels;
  uint32_t *row_slots; /* rows of one slot have the same J */
  float *values;       /* [direction][slot][station][element][real, imaginary][channel] */
  size_t bytes;
} skw_gain_cube;

typedef struct skw_cube_request {
  const skw_effects *effects;
  const skw_pointings *pointings;
  const skw_slab *slab;  /* that the rows are from */
  const skw_block *rows; /* with stations and times */
  size_t count;
  const skw_sight *sights; /* each is its own facet */
} skw_cube_request;

/* Clear it even after a failure. */
skw_status skw_gain_cube_make(int threads, const skw_cube_request *request, skw_gain_cube *cube);
void skw_gain_cube_clear(skw_gain_cube *cube);

/* The last station stands for all that the file does not list. */
static inline const float *skw_gains_of(const skw_gain_cube *cube, size_t direction, size_t row,
                                        int32_t station) {
  const size_t own = (uint32_t)station < cube->stations ? (size_t)station : cube->stations - 1;
  return cube->values + ((direction * cube->slots + cube->row_slots[row]) * cube->stations + own) *
                            2 * cube->shape * cube->channels;
}

#endif
