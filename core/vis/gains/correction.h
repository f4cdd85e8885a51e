/* Dividing rows by the observation's gains. Each station's inverse gain is made once for each time
 * and window, and all the baselines of that time share it. */
#ifndef SKW_VIS_GAINS_CORRECTION_H
#define SKW_VIS_GAINS_CORRECTION_H

#include "vis/input.h"
#include "vis/pieces.h"

typedef struct skw_correction skw_correction;

typedef struct skw_row_names {
  size_t count;
  const int32_t *stations; /* [count][2] */
  const double *times;
} skw_row_names;

/* For so many windows of an input, which list the same rows. */
skw_status skw_correction_create(const skw_observation *observation, const skw_input *input,
                                 size_t windows, skw_correction **correction);
void skw_correction_destroy(skw_correction *correction);

/* The next of the windows. Its channels are counted in ascending order of frequency. */
void skw_correction_add(skw_correction *correction, uint32_t window, skw_range channels);

/* As skw_share_rows, with the gains of the rows ready for skw_correction_apply. Call it once. */
skw_status skw_correction_run(skw_context *context, skw_correction *correction, skw_row_names rows,
                              size_t row_bytes, skw_rows_work *work, void *user);

/* Corrects the data of one of the windows, subtracts any model, and scales the weights or marks
 * them as SKW_DROP_NO_GAIN. The cells are whole, in the file's order, and start at these rows. */
void skw_correction_apply(const skw_correction *correction, size_t place, skw_range rows,
                          const skw_rows *cells);

#endif
