/* The extent of an observation's uv coverage, and the image that suits it. */
#ifndef SKW_VIS_READER_SURVEY_H
#define SKW_VIS_READER_SURVEY_H

#include "vis/reader.h"

/* Zero it before the first set. */
typedef struct skw_survey {
  double longest_uv, largest_w; /* wavelengths, of unflagged rows between two stations */
  double lowest_frequency, highest_frequency;
  double smallest_dish; /* metres; zero if unknown */
} skw_survey;

/* Adds the coordinates of the chosen fields: a flag for each, or NULL for all. */
skw_status skw_survey_add(skw_survey *survey, skw_reader *reader, const uint8_t *fields);

/* Fills in whichever of `size` (pixels) and `scale` (radians) is zero: about three pixels across
 * the beam, and the primary beam within reason. Fails if the survey found no baseline. */
skw_status skw_survey_suggest(const skw_survey *survey, uint32_t *size, double *scale);

#endif
