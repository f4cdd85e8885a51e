/* The unit in which samples are read and written: rows of one field, with the channels of every
 * window that shares their coordinates side by side. */
#ifndef SKW_VIS_SLAB_H
#define SKW_VIS_SLAB_H

#include "vis/counts.h"
#include "vis/input.h"

/* What a consumer needs of each row, beside its coordinates and samples. */
typedef enum skw_slab_column {
  SKW_SLAB_STATIONS = 1,
  SKW_SLAB_TIMES = 2,
  SKW_SLAB_DIFFERENCES = 4, /* see skw_slab_differences */
  /* More planes of values after the polarisations', with no weights of their own: see skw_hand_of.
   * A sample that lacks one is dropped. They, and not the polarisations, go to a model column. */
  SKW_SLAB_PARALLEL_HANDS = 8,
  SKW_SLAB_CROSS_HANDS = 16, /* with the parallel ones */
  SKW_SLAB_ONE_WEIGHT = 32,  /* every polarisation has the least of their weights */
  /* Weights alone, as if every value were finite. Not with gains, nor with the last four. */
  SKW_SLAB_NO_VALUES = 64
} skw_slab_column;

static inline size_t skw_slab_hand_count(unsigned columns) {
  return columns & SKW_SLAB_CROSS_HANDS ? 4 : columns & SKW_SLAB_PARALLEL_HANDS ? 2 : 0;
}

/* Beyond those of the polarisations. */
static inline size_t skw_slab_more_planes(unsigned columns) {
  return skw_slab_hand_count(columns) + ((columns & SKW_SLAB_DIFFERENCES) != 0);
}

/* One window's share of a slab. */
typedef struct skw_slab_part {
  uint32_t window;
  skw_range channels; /* of the window, in ascending order of frequency */
  size_t column;      /* where the first of them is in the slab */
  uint64_t *row_numbers;
  uint8_t *row_causes; /* why the whole row is dropped, or SKW_DROP_CAUSES if it is not */
} skw_slab_part;

typedef struct skw_slab {
  const skw_observation *observation;
  const skw_input *input;
  uint32_t field;
  unsigned columns; /* those that were asked for: a sum of skw_slab_column */
  size_t rows, channels;
  double *uvw;         /* [rows][3], towards the observation's centre; zeros where not finite */
  double *paths;       /* [rows], from the field's centre to the observation's; NULL if the same */
  int32_t *stations;   /* [rows][2], and */
  double *times;       /* [rows]; each may be NULL unless it was asked for */
  double *wavenumbers; /* [channels], ascending */
  uint32_t *merged;    /* [channels], indices into the observation's merged list */
  size_t part_count;
  skw_slab_part *parts;

  skw_complex *values; /* [polarization][rows][channels], or NULL */
  float *weights;      /* likewise; positive, or an skw_drop_mark */
  struct skw_slab *next;
} skw_slab;

/* Some columns of a slab, in one polarisation. */
typedef struct skw_slab_view {
  skw_block block;
  size_t row_stride;
  skw_complex *values;
  float *weights;
} skw_slab_view;

typedef struct skw_slab_request {
  const skw_observation *observation;
  const skw_input *input;
  skw_range channels; /* of the merged list */
  unsigned columns;   /* a sum of skw_slab_column */
} skw_slab_request;

/* Reads the coordinates of a chunk. */
skw_status skw_slab_create(skw_context *context, const skw_slab_request *request,
                           const skw_chunk *chunk, skw_slab **slab);
/* Destroys those that follow it too. NULL is fine. */
void skw_slab_destroy(skw_slab *slab);

/* True if the rows lie at the same places, and `above` starts higher than `below` ends. */
bool skw_slab_can_stack(const skw_slab *below, const skw_slab *above);
/* Moves the channels of `above`, which is left empty. Neither may hold samples yet. */
skw_status skw_slab_stack(skw_slab *below, skw_slab *above);

/* For a range of the merged list. It has no channels if the slab has none of those. */
skw_slab_view skw_slab_columns(const skw_slab *slab, skw_range channels, size_t polarization);

/* What slabs with values and weights take, for so many rows of the files, and samples. */
size_t skw_slab_bytes(const skw_observation *observation, unsigned columns, skw_amount amount);

/* Fills the values and weights: the selected polarisations, corrected for any gains, at the
 * observation's centre and in its unit. */
skw_status skw_slab_read(skw_context *context, skw_slab *slab);

/* The first polarisation with its second hand negated, such as (XX - YY) / 2 beside I: zeros where
 * it has only one. It shares that polarisation's weights. NULL unless it was asked for. */
static inline skw_complex *skw_slab_differences(const skw_slab *slab) {
  const size_t planes = slab->observation->selection.polarization_count;
  return slab->columns & SKW_SLAB_DIFFERENCES ? slab->values + planes * slab->rows * slab->channels
                                              : NULL;
}

/* Writes the values to the model column, and leaves them in the field's own frame and unit. Rows
 * and channels that are not selected keep what they hold. */
skw_status skw_slab_write(skw_context *context, skw_slab *slab);

/* Sets the cells of some rows of a part from the values as they are, and the rest to zero. */
void skw_slab_cells(const skw_slab *slab, const skw_slab_part *part, skw_range rows,
                    skw_complex *cells);

/* The rows of the file that some rows of a part came from. */
skw_chunk skw_slab_chunk(const skw_slab *slab, const skw_slab_part *part, skw_range rows);

#endif
