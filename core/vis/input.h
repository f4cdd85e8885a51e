/* One file of an observation, with the selection worked out for it. */
#ifndef SKW_VIS_INPUT_H
#define SKW_VIS_INPUT_H

#include "vis/observation.h"
#include "vis/reader.h"
#include "vis/stokes.h"
#include "vis/unit.h"

/* A window's channels in ascending order of frequency. All zero for a window that is not used. */
typedef struct skw_window_map {
  uint32_t *merged;     /* each one's index in the observation's merged list */
  uint32_t *file_order; /* each one's index in the file; NULL if the file has them in this order */
  skw_formula formulas[SKW_MAX_POLARIZATIONS];
} skw_window_map;

struct skw_input {
  skw_reader *reader;
  const char *data_column;
  skw_sample_unit unit;
  uint8_t *fields, *windows; /* non-zero for those that are selected, and have rows */
  skw_window_map *maps;      /* [window_count] */
  size_t part, parts;        /* of the selected rows, for this rank */
  bool takes_model;          /* its model column is to be written */
  bool column_begun;         /* and is now marked as incomplete */
};

/* Close it whether or not this succeeds. */
skw_status skw_input_open(skw_context *context, const char *path, const skw_selection *selection,
                          unsigned access, skw_input *input);
void skw_input_close(skw_input *input);

/* Once the band is merged. Fails if none of the windows with channels in the range has what a
 * polarisation needs, and warns if only some have. */
skw_status skw_input_find_formulas(skw_context *context, skw_input *input,
                                   const skw_selection *selection, skw_range channels,
                                   unsigned access);

static inline skw_log_level skw_input_warning_level(const skw_selection *selection) {
  return selection->reopened ? SKW_LOG_VERBOSE : SKW_LOG_WARNING;
}

/* The selected rows in some time steps, of the windows that are marked. */
skw_status skw_input_batches(const skw_input *input, const uint8_t *windows, skw_range time_steps,
                             size_t max_rows, skw_batches *batches);

/* How many of them one window has. */
uint64_t skw_input_rows(const skw_input *input, size_t window, skw_range time_steps);

/* The positions in an ascending list of merged channels that hold those of a range. */
skw_range skw_channels_within(const uint32_t *merged, size_t count, skw_range wanted);

/* The same for a window of an input; empty if it is not used. */
skw_range skw_input_channels(const skw_input *input, size_t window, skw_range wanted);

static inline bool skw_input_reaches(const skw_input *input, size_t window, skw_range channels) {
  return skw_range_size(skw_input_channels(input, window, channels)) > 0;
}

#endif
