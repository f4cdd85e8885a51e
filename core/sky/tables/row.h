/* One row of a table, by role. */
#ifndef SKW_SKY_TABLES_ROW_H
#define SKW_SKY_TABLES_ROW_H

#include "sky/tables/table.h"

typedef struct skw_row {
  skw_reading *in;
  const char *texts[SKW_ROLES]; /* NULL if empty */
  const skw_table_column *columns[SKW_ROLES];
} skw_row;

/* Zero if it is empty. `unit` holds unless the column or the cell has one; zero demands one. */
skw_status skw_row_number(const skw_row *row, skw_role role, double unit, double *value);
/* Leaves `value` alone if it is empty. */
skw_status skw_row_truth(const skw_row *row, skw_role role, bool *value);
/* A word such as NaN, with which programs and people mark an empty cell. */
bool skw_is_null(const char *text);

/* `north` is the position angle of the table's own north. */
skw_status skw_row_position(const skw_row *row, skw_source *source, double *north);
skw_status skw_row_spectrum(const skw_row *row, skw_source *source);
skw_status skw_row_shape(const skw_row *row, double north, skw_source *source);

#endif
