/* The format line of a WSClean or DP3 list, by the rules of makesourcedb. */
#ifndef SKW_SKY_TABLES_FORMAT_LINE_H
#define SKW_SKY_TABLES_FORMAT_LINE_H

#include "sky/tables/table.h"

/* Copies what follows "format =", or lies within "(...) = format". False if it is neither. */
bool skw_format_line_find(const char *line, char names[SKW_MAX_LINE]);

/* Fills an empty table. Its defaults point into `names`, which is changed. */
skw_status skw_format_line_read(char *names, skw_table *table);

/* Splits a list's row, in which each cell may have a separator of its own. */
skw_status skw_format_line_split(const skw_table *table, const char *line, skw_line_items *fields);

#endif
