/* Filling CORRECTED_DATA with the data as reading corrects it. */
#ifndef SKW_VIS_GAINS_CORRECTED_COLUMN_H
#define SKW_VIS_GAINS_CORRECTED_COLUMN_H

#include "vis/observation.h"

/* Writes every correlation of the selected rows and channels, divided by the tables of -apply-gains
 * and by the solutions last given to skw_observation_use_solutions. The column is marked as
 * incomplete meanwhile. The first rank does all of it, once the model column is finished. That the
 * column can be written was checked when the observation was opened with
 * selection.writes_corrected. */
skw_status skw_corrected_column_write(skw_context *context, skw_observation *observation);

#endif
