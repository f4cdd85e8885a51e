/* A chart as SVG, in the page's colours.
 *
 *     skw_plot plot = {.x.title = "minutes", .y.title = "Jy"};
 *     skw_plot_cover(&plot, &series), for each series
 *     if (skw_plot_begin(&plot, "what it shows", page)) {
 *       skw_plot_draw(&plot, &series, page), for each series
 *       skw_plot_end(page);
 *     }
 */
#ifndef SKW_REPORT_PLOT_H
#define SKW_REPORT_PLOT_H

#include "io/text.h"

typedef struct skw_plot_axis {
  const char *title;
  bool logarithmic, whole; /* the second: ticks fall on whole numbers */
  bool covers;             /* once it is set, the range holds at least `low` to `high` */
  double low, high;
} skw_plot_axis;

typedef struct skw_plot {
  skw_plot_axis x, y;
  int height; /* against a width of 560; 0 for 300 */
  int keys;   /* how many series have been named above it */
} skw_plot;

/* Points that the axes cannot show, such as NaN, are left out, and break the line. */
typedef struct skw_series {
  size_t count;
  const double *x, *y, *errors; /* the last may be NULL */
  const char *colour;           /* as in CSS: "var(--peak)" */
  const char *name;             /* NULL for no key */
  bool line, dots;
} skw_series;

void skw_plot_cover(skw_plot *plot, const skw_series *series);
/* Draws the axes. False, and nothing is drawn, if no point is covered. */
bool skw_plot_begin(skw_plot *plot, const char *description, skw_text *page);
void skw_plot_draw(skw_plot *plot, const skw_series *series, skw_text *page);
void skw_plot_end(skw_text *page);

/* All of that, in a figure of the page. */
void skw_plot_chart(const char *title, const char *caption, skw_plot plot, const skw_series *series,
                    size_t count, skw_text *page);

#endif
