/* Writing an observation's model columns, in one pass or several.
 *
 * The selected part of a column is marked as incomplete from its first write, or earlier, until it
 * is finished. Ranks write in turn, since a set takes one writer at a time; what they do before
 * their first write, they do at once. A job locks one set at a time, and none between passes, so
 * that two jobs cannot wait for each other.
 */
#ifndef SKW_VIS_MODEL_COLUMN_H
#define SKW_VIS_MODEL_COLUMN_H

#include "vis/slab.h"

/* Tells an input's reader that the next column is written only where it is selected. With
 * `whole_rows`, that takes in every correlation and every length of baseline. */
skw_status skw_column_limit(const skw_observation *observation, const skw_input *input,
                            bool whole_rows);

/* Marks the columns ahead of their first write, while other threads may be reading. Only the first
 * rank does it, and for all. */
skw_status skw_model_column_mark(skw_observation *observation);

/* As skw_slab_write, once the column is ready and it is this rank's turn. */
skw_status skw_model_column_write(skw_context *context, skw_observation *observation,
                                  skw_slab *slab);

/* Every rank must end each pass, even if it had nothing to write. A process that is alone finishes
 * the columns with its `last`. */
skw_status skw_model_column_end_pass(skw_observation *observation, bool last);

/* Marks the columns as complete, if there has been a pass since they last were. */
skw_status skw_model_column_finish(skw_observation *observation);

#endif
