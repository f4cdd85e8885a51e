/* The selected part of one or more input files, seen as one observation. */
#ifndef SKW_VIS_OBSERVATION_H
#define SKW_VIS_OBSERVATION_H

#include "cluster/division.h"
#include "runtime/crew.h"
#include "vis/reader_survey.h"
#include "vis/selection.h"

typedef struct skw_output_channel {
  skw_range channels; /* of the merged list */
  double frequency;   /* Hz, midway between the outer edges */
  double bandwidth;   /* from one outer edge to the other */
} skw_output_channel;

typedef struct skw_interval {
  skw_range time_steps;
  double first_time, last_time; /* MJD seconds, at the middle of a step */
} skw_interval;

/* Consecutive output channels of one interval, in all the selected polarisations. */
typedef struct skw_plane_group {
  size_t interval;
  skw_range channels;
} skw_plane_group;

/* Some time steps and some channels of the merged list, in the selected fields and windows. */
typedef struct skw_extent {
  skw_range time_steps, channels;
} skw_extent;

typedef struct skw_input skw_input;

/* Read-only for its users. */
typedef struct skw_observation {
  skw_selection
      selection;  /* a copy, with counts and polarisations filled in, in their usual order */
  double ra, dec; /* the phase centre of every sample; radians, ra in [0, 2 pi) */
  const char *telescope, *observer, *object;
  const char *data_column; /* the one that is read from the first input */
  const char *unit; /* of the samples, as FITS spells it: JY, unless the files say otherwise */
  skw_spectral_frame spectral_frame;
  double rest_frequency; /* Hz; zero if it is unknown */
  uint32_t field;        /* the one that gave its name to `object` */

  size_t channel_count;      /* of the merged list, before selection.channels applies */
  const double *frequencies; /* ascending, Hz */
  const double *widths;      /* positive */
  skw_output_channel band;   /* all the output channels together */
  const skw_output_channel *output_channels; /* [selection.channels_out] */
  const skw_interval *intervals;             /* [selection.intervals_out] */

  skw_extent whole; /* all that is selected */
  uint64_t rows;    /* selected */
  uint64_t rows_in_other_fields;
  uint64_t samples; /* selected rows times their selected channels */

  skw_division division;            /* this rank's part; at first, everything */
  _Atomic uint64_t samples_scanned; /* by this rank, in all its passes */
  bool has_turn, model_unfinished;  /* see vis/model_column.h */
  skw_monitor column_lock;
  pthread_rwlock_t rows_lock; /* shared by all who read or write rows, even of a constant one */

  skw_context *context; /* that opened it; a stage that reads it passes its own */
  size_t input_count;
  skw_input *inputs;       /* see vis/input.h */
  struct skw_gains *gains; /* see vis/gains/gains.h; NULL without any */
} skw_observation;

typedef enum skw_access {
  SKW_ACCESS_IMAGE = 1, /* the data column is read */
  SKW_ACCESS_MODEL = 2  /* the model column is written */
} skw_access;

/* Reads only metadata. What the selection points to must outlive the observation. `access` is a sum
 * of skw_access. Fails, naming the file and the cause, if the selection is empty, a polarisation
 * cannot be formed or a column cannot be used; a model column that is to be written is checked, but
 * neither created nor changed. A file that cannot hold a model column (UVFITS, UVH5) is an error
 * with SKW_ACCESS_MODEL alone; otherwise it is left unwritten, and the log says so. */
skw_status skw_observation_open(skw_context *context, const char *const *paths, size_t path_count,
                                const skw_selection *selection, unsigned access,
                                skw_observation **observation);
void skw_observation_close(skw_observation *observation);

/* Divides the selected band anew: into these `count` ranges of the merged list, or with NULL as the
 * selection would for so many output channels. Call it before skw_observation_divide. */
skw_status skw_observation_split(skw_observation *observation, size_t count,
                                 const skw_range *channels);

/* From now on, only this rank's rows are scanned and measured. The ranks must outlive it. */
void skw_observation_divide(skw_observation *observation, const skw_division *division);

/* What some intervals and output channels are made from. */
skw_extent skw_observation_extent(const skw_observation *observation, skw_range intervals,
                                  skw_range channels);

static inline skw_extent skw_group_extent(const skw_observation *observation,
                                          skw_plane_group group) {
  return skw_observation_extent(observation, (skw_range){group.interval, group.interval + 1},
                                group.channels);
}

typedef struct skw_amount {
  uint64_t rows, samples;
} skw_amount;

/* Counts them, without reading them. */
skw_amount skw_observation_measure(const skw_observation *observation, skw_extent extent);

/* The uv coverage of the selected fields, from which skw_survey_suggest chooses an image. */
skw_status skw_observation_survey(const skw_observation *observation, skw_survey *survey);

/* Where a direction lies as seen from the phase centre: for skw_geometry's centre_l and centre_m.
 * Fails if it is 90 degrees or more away. */
skw_status skw_observation_locate(const skw_observation *observation, double ra, double dec,
                                  double *l, double *m);

#endif
