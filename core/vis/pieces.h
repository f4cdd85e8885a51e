/* Sharing the rows of a file among threads, in pieces that stay in a core's cache. */
#ifndef SKW_VIS_PIECES_H
#define SKW_VIS_PIECES_H

#include "vis/observation.h"

typedef skw_status skw_rows_work(void *user, skw_range rows, void *scratch);

/* Calls `work` on all the threads for a few consecutive rows at a time, with `row_bytes` of scratch
 * memory for each of them. Passes on the first failure and its message. */
skw_status skw_share_rows(skw_context *context, const skw_observation *observation, skw_range all,
                          size_t row_bytes, skw_rows_work *work, void *user);

#endif
