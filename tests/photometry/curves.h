/* Catalogues in the pixels of FRAME, and the tables that -photometry writes. */
#ifndef SKW_TESTS_PHOTOMETRY_CURVES_H
#define SKW_TESTS_PHOTOMETRY_CURVES_H

#include "job/fixture.h"

typedef struct spot {
  double x, y, flux;
} spot;

/* Writes a CSV catalogue of s0, s1 and so on, and returns its path. A flux of NaN is left empty. */
const char *write_catalogue(const char *name, const spot *spots, size_t count);

/* Eight steps of two channels, with a beam of about 3 pixels. */
skw_simulation short_track(void);
void observe_catalogue(const char *name, const skw_simulation *simulation, const char *catalogue);

/* Cells of a table without quotes, by their row from 0 and their title. An empty number is NaN. */
typedef struct table {
  size_t rows, columns;
  char **cells;
} table;

table read_table(const char *name);
const char *cell(table from, size_t row, const char *title);
double number(table from, size_t row, const char *title);

#endif
