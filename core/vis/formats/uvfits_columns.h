/* The cells of a UVFITS file's tables, any of which may be missing or malformed. */
#ifndef SKW_VIS_FORMATS_UVFITS_COLUMNS_H
#define SKW_VIS_FORMATS_UVFITS_COLUMNS_H

#include "vis/formats/uvfits_layout.h"

/* How many rows the current table has; zero if it is cut short. */
size_t skw_uvfits_rows(fitsfile *file);
/* Moves to a table, and returns its rows; zero if there is none. */
size_t skw_uvfits_find_table(fitsfile *file, const char *name);

/* Item `item` of a cell, both counted from zero. */
double skw_uvfits_cell(fitsfile *file, const char *name, size_t row, size_t item, double otherwise);
/* A number that identifies its row. Without the column, rows count from 1. */
int skw_uvfits_whole_cell(fitsfile *file, const char *name, size_t row);
/* Leaves `text` as it is if there is no such cell. */
void skw_uvfits_text_cell(fitsfile *file, const char *name, size_t row, char text[SKW_NAME_SIZE]);

/* Whether a column of the current table has a number other than this one. */
bool skw_uvfits_column_differs(fitsfile *file, const char *name, double value);

#endif
