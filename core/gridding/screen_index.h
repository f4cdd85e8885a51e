/* Which screens a set of samples uses, and a table of just those. */
#ifndef SKW_GRIDDING_SCREEN_INDEX_H
#define SKW_GRIDDING_SCREEN_INDEX_H

#include "skyweft/services.h"

typedef struct skw_screen_index {
  const skw_screens *screens;
  size_t count;
  uint32_t *used;         /* [count], the screen at each place of the table */
  skw_screen_pair *pairs; /* for each sample, places in the table; undefined if it is masked */
} skw_screen_index;

/* `mask` is NULL, or as in skw_gridder_request. Release the index whatever this returns. */
skw_status skw_screen_index_make(const skw_screens *screens, const skw_coordinates *coordinates,
                                 const float *mask, int threads, skw_screen_index *index);
void skw_screen_index_release(skw_screen_index *index);

/* Fills table[count][feeds][rows][columns]. */
skw_status skw_screen_index_evaluate(const skw_screen_index *index, const skw_lattice *lattice,
                                     const skw_services *services, skw_complex *table);

#endif
