/* Where an input's stations and channels are in one term of a table. */
#ifndef SKW_VIS_GAINS_MATCH_H
#define SKW_VIS_GAINS_MATCH_H

#include "vis/gains/table.h"
#include "vis/input.h"

enum { SKW_UNMATCHED = -1 };

/* A channel lies `fraction` of the way from channel `below` of a band to the next. */
typedef struct skw_gain_place {
  int32_t band; /* SKW_UNMATCHED if none serves it */
  uint32_t below;
  float fraction;
} skw_gain_place;

typedef struct skw_gain_match {
  const skw_gain_term *term;
  size_t feeds; /* those of the term that are used */
  bool linear_in_time, linear_in_frequency, averages_weights;
  bool conjugated;         /* the term is for the conjugates of what is read */
  int32_t *antennas;       /* [station_count], or SKW_UNMATCHED */
  skw_gain_place **places; /* [window_count][channels], in the file's order; NULL if not selected */
} skw_gain_match;

/* Stations by name, and channels by frequency. The arrays are in the table's memory. */
skw_status skw_gain_match_find(const skw_input *input, const skw_gain_term *term,
                               skw_held_table *held, skw_gain_match *match);

/* How far a frequency lies outside a band. */
static inline double skw_gain_band_distance(const skw_gain_band *band, double frequency) {
  return fmax(0, fmax(band->low - frequency, frequency - band->high));
}

/* Fails if a table does not serve the selected data at all, and warns if it does only in part. */
skw_status skw_gain_check_coverage(const skw_observation *observation, const skw_input *input,
                                   const skw_held_table *held, const skw_gain_match *matches);

/* One station's gain in some channels of a window, for each of two feeds. */
typedef struct skw_gain_sum {
  float *amplitudes[2], *turns[2]; /* either is NaN where it is flagged */
  float *powers[2];                /* what scales the weights */
  float *spare;
} skw_gain_sum;

typedef struct skw_gain_query {
  const skw_set_info *info;
  uint32_t window;
  skw_range channels; /* in the file's order */
  int32_t station;
  double time;
} skw_gain_query;

/* Multiplies the gain by the term's. */
void skw_gain_match_apply(const skw_gain_match *match, const skw_gain_query *query,
                          const skw_gain_sum *sum);

#endif
