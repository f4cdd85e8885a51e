/* A calibration table in memory, and the modules that read and write one. */
#ifndef SKW_VIS_GAINS_TABLE_H
#define SKW_VIS_GAINS_TABLE_H

#include <stdbool.h>

#include "runtime/context.h"
#include "skyweft/reader.h"

typedef struct skw_held_table {
  skw_gain_table table; /* first, since its `allocate` finds the rest from it */
  const char *name;     /* as the user gave it; NULL for the job's own solutions */
  size_t bytes;
  struct skw_held_block *blocks;
} skw_held_table;

/* An empty one. */
skw_held_table skw_held_table_begin(void);
void skw_held_table_release(skw_held_table *held);

static inline void *skw_held_allocate(skw_held_table *held, size_t count, size_t item_size) {
  return held->table.allocate(&held->table, count, item_size);
}

/* `name` has `length` characters: a path, which a colon and a part of the file may follow. The
 * format is told from the contents. Errors start with the name. */
skw_status skw_held_table_read(skw_context *context, const char *name, size_t length,
                               skw_held_table *held);

/* Whether it has any solution that is not flagged. */
bool skw_gain_feed_is_solved(const skw_gain_term *term, size_t feed);

/* The module that writes an H5parm. */
skw_status skw_h5parm_module(const skw_format **format);

#endif
