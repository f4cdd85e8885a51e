#include "report/plot.h"
#include "report/page.h"

#include <math.h>

enum { WIDTH = 560, LEFT = 64, RIGHT = 540, TOP = 28, BELOW = 44, MOST_TICKS = 7, FEW_DOTS = 100 };

static double scaled(const skw_plot_axis *axis, double value) {
  return axis->logarithmic ? log10(value) : value;
}

static bool can_show(const skw_plot *plot, const skw_series *series, size_t i) {
  return isfinite(scaled(&plot->x, series->x[i])) && isfinite(scaled(&plot->y, series->y[i]));
}

static void cover(skw_plot_axis *axis, double value) {
  if (!isfinite(scaled(axis, value)))
    return;
  axis->low = axis->covers ? fmin(axis->low, value) : value;
  axis->high = axis->covers ? fmax(axis->high, value) : value;
  axis->covers = true;
}

void skw_plot_cover(skw_plot *plot, const skw_series *series) {
  for (size_t i = 0; i < series->count; i++) {
    if (!can_show(plot, series, i))
      continue;
    cover(&plot->x, series->x[i]);
    for (int side = -1; side <= 1; side++)
      cover(&plot->y, series->y[i] + (series->errors ? side * series->errors[i] : 0));
  }
}

/* Widens the range to whole steps of 1, 2 or 5 times a power of ten, and returns the step. */
static double round_range(skw_plot_axis *axis) {
  double low = scaled(axis, axis->low), high = scaled(axis, axis->high);
  if (high - low <= 1e-4 * fabs(high)) {
    const double margin = high == 0 ? 1 : 0.01 * fabs(high);
    low -= margin;
    high += margin;
  }
  const double least = fmax((high - low) / (MOST_TICKS - 1), axis->logarithmic || axis->whole);
  const double power = pow(10, floor(log10(least))), part = least / power;
  const double step = power * (part <= 1 ? 1 : part <= 2 ? 2 : part <= 5 ? 5 : 10);
  low = step * floor(low / step + 1e-9);
  high = step * ceil(high / step - 1e-9);
  axis->low = axis->logarithmic ? pow(10, low) : low;
  axis->high = axis->logarithmic ? pow(10, high) : high;
  return step;
}

static double share(const skw_plot_axis *axis, double value) {
  const double low = scaled(axis, axis->low);
  return fmin(fmax((scaled(axis, value) - low) / (scaled(axis, axis->high) - low), 0), 1);
}

static double x_of(const skw_plot *plot, double value) {
  return LEFT + (RIGHT - LEFT) * share(&plot->x, value);
}

static double y_of(const skw_plot *plot, double value) {
  return plot->height - BELOW - (plot->height - BELOW - TOP) * share(&plot->y, value);
}

static void put_ticks(skw_plot *plot, skw_plot_axis *axis, skw_text *page) {
  const double step = round_range(axis);
  const long first = lround(scaled(axis, axis->low) / step);
  for (long tick = first; tick <= lround(scaled(axis, axis->high) / step); tick++) {
    const double value = axis->logarithmic ? pow(10, (double)tick * step) : (double)tick * step;
    if (axis == &plot->x)
      skw_text_print(page, "<text x=%.1f y=%d text-anchor=middle>%g</text>\n", x_of(plot, value),
                     plot->height - BELOW + 18, value);
    else
      skw_text_print(page,
                     "<path d=\"M%d %.1fH%d\" stroke=\"var(--line)\"/>"
                     "<text x=%d y=%.1f text-anchor=end>%g</text>\n",
                     LEFT, y_of(plot, value), RIGHT, LEFT - 8, y_of(plot, value) + 4, value);
  }
}

static void put_label(const char *text, skw_text *page) {
  skw_text_html(page, text ? text : "");
  skw_text_print(page, "</text>\n");
}

bool skw_plot_begin(skw_plot *plot, const char *description, skw_text *page) {
  if (!plot->x.covers || !plot->y.covers)
    return false;
  plot->height = plot->height > 0 ? plot->height : 300;
  skw_text_print(page, "<svg viewBox=\"0 0 %d %d\" role=img aria-label=\"", WIDTH, plot->height);
  skw_text_html(page, description);
  skw_text_print(page, "\">\n");
  put_ticks(plot, &plot->x, page);
  put_ticks(plot, &plot->y, page);
  skw_text_print(page, "<text x=%d y=%d text-anchor=middle>", (LEFT + RIGHT) / 2, plot->height - 6);
  put_label(plot->x.title, page);
  skw_text_print(page, "<text transform=\"translate(12 %d) rotate(-90)\" text-anchor=middle>",
                 (TOP + plot->height - BELOW) / 2);
  put_label(plot->y.title, page);
  return true;
}

typedef enum mark { LINE, BARS, DOTS } mark;

/* One path for all the points, which keeps a long series small. A dot is a line of no length. */
static void put_marks(const skw_plot *plot, const skw_series *series, mark kind, skw_text *page) {
  const bool few = series->count <= FEW_DOTS;
  skw_text_print(page, "<path fill=none stroke=\"%s\" stroke-linecap=round stroke-width=%g%s d=\"",
                 series->colour, kind == DOTS ? (few ? 6 : 3) : (few ? 1.5 : 1),
                 kind == BARS ? " opacity=\".5\"" : "");
  for (size_t i = 0; i < series->count; i++) {
    if (!can_show(plot, series, i))
      continue;
    const bool joined = kind == LINE && i > 0 && can_show(plot, series, i - 1);
    const double error = kind == BARS ? series->errors[i] : 0;
    skw_text_print(page, "%c%.1f %.1f", joined ? 'L' : 'M', x_of(plot, series->x[i]),
                   y_of(plot, series->y[i] - error));
    if (kind == BARS)
      skw_text_print(page, "V%.1f", y_of(plot, series->y[i] + error));
    else if (!joined)
      skw_text_print(page, "h0");
  }
  skw_text_print(page, "\"/>\n");
}

void skw_plot_draw(skw_plot *plot, const skw_series *series, skw_text *page) {
  if (series->errors)
    put_marks(plot, series, BARS, page);
  if (series->line)
    put_marks(plot, series, LINE, page);
  if (series->dots)
    put_marks(plot, series, DOTS, page);
  if (!series->name)
    return;
  skw_text_print(page, "<text x=%d y=14 style=\"fill:%s\">&#9679; ", LEFT + 130 * plot->keys++,
                 series->colour);
  put_label(series->name, page);
}

void skw_plot_end(skw_text *page) {
  skw_text_print(page, "</svg>\n");
}

void skw_plot_chart(const char *title, const char *caption, skw_plot plot, const skw_series *series,
                    size_t count, skw_text *page) {
  skw_page_part(page, "before a chart", SKW_VALUES(title, caption));
  for (size_t i = 0; i < count; i++)
    skw_plot_cover(&plot, &series[i]);
  if (skw_plot_begin(&plot, title, page)) {
    for (size_t i = 0; i < count; i++)
      skw_plot_draw(&plot, &series[i], page);
    skw_plot_end(page);
  }
  skw_page_part(page, "after a chart", NULL);
}
