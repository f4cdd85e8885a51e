/* The YAML in which astropy describes a table: an ECSV file's header, or a FITS table's comments.
 */
#ifndef SKW_SKY_TABLES_ASTROPY_H
#define SKW_SKY_TABLES_ASTROPY_H

#include "io/text.h"
#include "sky/tables/table.h"

enum { SKW_MAX_ASTROPY_HEADER = 1 << 20 };

/* Gives the table's columns their units and frames, and takes the keywords of its `meta`. If the
 * table is empty, it gets the columns too. `delimiter` is left alone unless one is stated. */
skw_status skw_astropy_describe(skw_reading *in, const skw_text *yaml, char *delimiter);

#endif
