/* The rows of some nodes, by baseline and in order of time. */
#ifndef SKW_GRIDDING_COMPRESS_BASELINES_H
#define SKW_GRIDDING_COMPRESS_BASELINES_H

#include "skyweft/types.h"

#define SKW_NO_STEP UINT32_MAX
#define SKW_MASKED_KIND UINT32_MAX

typedef struct skw_track_row {
  uint32_t block, row;
  uint32_t step; /* among the times, or SKW_NO_STEP */
  uint32_t kind; /* the first block that has the same channels, or SKW_MASKED_KIND */
} skw_track_row;

/* Zeroed, it is empty. */
typedef struct skw_baselines {
  const skw_block *blocks;
  size_t *first_nodes; /* of each block */
  size_t count;
  uint32_t *ends;      /* of each baseline's rows */
  skw_track_row *rows; /* within a baseline, by kind and then step */
  size_t step_count;
  double *times; /* those of the baseline with the most rows, ascending */
} skw_baselines;

/* Leaves it empty if the rows have no identity, or are too few. Clear it even after a failure. */
skw_status skw_baselines_sort(int threads, const skw_coordinates *nodes, const float *mask,
                              skw_baselines *all);
void skw_baselines_clear(skw_baselines *baselines);

static inline const double *skw_row_uvw(const skw_baselines *baselines, const skw_track_row *row) {
  return baselines->blocks[row->block].uvw + 3 * (size_t)row->row;
}

static inline size_t skw_row_node(const skw_baselines *baselines, const skw_track_row *row) {
  return baselines->first_nodes[row->block] + row->row * baselines->blocks[row->block].channels;
}

#endif
