/* How the first set of planes converged: its residual's peak and noise, cycle by cycle. */
#include <math.h>
#include <string.h>

#include "report/report.h"

enum { WIDTH = 560, HEIGHT = 300, LEFT = 64, RIGHT = 540, TOP = 28, BOTTOM = 256, MOST_TICKS = 8 };

typedef struct chart {
  const skw_cycle_record *cycles;
  size_t count;
  int low, high; /* powers of ten */
} chart;

static double level(const chart *c, size_t i, bool peak) {
  return fabs(peak ? c->cycles[i].report.peak : c->cycles[i].report.noise);
}

static bool can_plot(double value) {
  return value > 0 && isfinite(value);
}

static double x_of(const chart *c, size_t i) {
  return LEFT + (RIGHT - LEFT) * (double)i / fmax(1, (double)c->count - 1);
}

static double y_of(const chart *c, double exponent) {
  return BOTTOM - (BOTTOM - TOP) * (exponent - c->low) / (c->high - c->low);
}

static bool choose_range(chart *c) {
  double low = INFINITY, high = 0;
  for (size_t i = 0; i < 2 * c->count; i++) {
    const double value = level(c, i / 2, i % 2);
    if (can_plot(value)) {
      low = fmin(low, value);
      high = fmax(high, value);
    }
  }
  if (high == 0)
    return false;
  c->low = (int)floor(log10(low));
  c->high = (int)floor(log10(high)) + 1;
  return true;
}

static void put_axes(const chart *c, skw_text *page) {
  for (int power = c->low; power <= c->high; power += 1 + (c->high - c->low) / MOST_TICKS) {
    const double y = y_of(c, power);
    skw_text_print(page,
                   "<path d=\"M%d %.1fH%d\" stroke=\"var(--line)\"/>"
                   "<text x=%d y=%.1f text-anchor=end>%s</text>\n",
                   LEFT, y, RIGHT, LEFT - 8, y + 4, skw_flux_label(pow(10, power)).text);
  }
  for (size_t i = 0; i < c->count; i += 1 + c->count / (2 * (size_t)MOST_TICKS))
    skw_text_print(page, "<text x=%.1f y=%d text-anchor=middle>%zu</text>\n", x_of(c, i),
                   BOTTOM + 18, i);
  skw_text_print(page, "<text x=%d y=%d text-anchor=middle>major cycles done</text>\n",
                 (LEFT + RIGHT) / 2, HEIGHT - 6);
}

static void put_series(const chart *c, bool peak, skw_text *page) {
  const char *name = peak ? "peak" : "noise";
  skw_text_print(page, "<polyline fill=none stroke=\"var(--%s)\" stroke-width=2 points=\"", name);
  for (size_t i = 0; i < c->count; i++)
    if (can_plot(level(c, i, peak)))
      skw_text_print(page, "%.1f,%.1f ", x_of(c, i), y_of(c, log10(level(c, i, peak))));
  skw_text_print(page, "\"/>\n");
  for (size_t i = 0; i < c->count; i++)
    if (can_plot(level(c, i, peak)))
      skw_text_print(
          page, "<circle cx=%.1f cy=%.1f r=3.5 fill=\"var(--%s)\"><title>%s</title></circle>\n",
          x_of(c, i), y_of(c, log10(level(c, i, peak))), name,
          skw_flux_label(level(c, i, peak)).text);
  skw_text_print(page, "<text x=%d y=14 style=\"fill:var(--%s)\">&#9679; residual %s</text>\n",
                 peak ? LEFT : LEFT + 130, name, name);
}

void skw_report_convergence(const skw_record *record, skw_text *page) {
  chart c = {.cycles = record->cycles};
  while (c.count < record->cycle_count &&
         memcmp(&c.cycles[c.count].first, &c.cycles->first, sizeof(skw_plane_index)) == 0)
    c.count++;
  if (!choose_range(&c))
    return;
  skw_text_print(page,
                 "<section><h2>Convergence%s</h2>\n<svg viewBox=\"0 0 %d %d\" role=img "
                 "aria-label=\"Residual peak and noise after each major cycle\">\n",
                 c.count < record->cycle_count ? " of the first plane" : "", WIDTH, HEIGHT);
  put_axes(&c, page);
  put_series(&c, true, page);
  put_series(&c, false, page);
  skw_text_print(page, "</svg></section>\n");
}
