/* The photometry on the page. */
#include <stdio.h>

#include "math/units.h"
#include "report/page.h"
#include "report/plot.h"
#include "report/report.h"

static const char first_colour[] = "var(--noise)", second_colour[] = "var(--peak)";

/* The intervals along a chart's axis, and room for two series over them. */
typedef struct timeline {
  size_t count;
  double *times, *first, *second;
  skw_label title;
} timeline;

static bool lay_out(const skw_photometry_summary *summary, timeline *line) {
  static const char *const units[] = {"seconds", "minutes", "hours", "days"};
  static const double in_a_day[] = {SKW_SECONDS_A_DAY, 24 * 60, 24, 1};
  const size_t count = summary->intervals;
  double *room = skw_allocate(3 * count, sizeof *room);
  if (!room)
    return false;
  *line = (timeline){count, room, room + count, room + 2 * count, {""}};
  int unit = 0;
  while (unit < 3 && (summary->dates[count - 1] - summary->dates[0]) * in_a_day[unit + 1] >= 3)
    unit++;
  for (size_t i = 0; i < count; i++)
    line->times[i] = (summary->dates[i] - summary->dates[0]) * in_a_day[unit];
  (void)snprintf(line->title.text, sizeof line->title.text, "%s after MJD %.5f", units[unit],
                 summary->dates[0]);
  return true;
}

static void put_ratios(const skw_photometry_summary *summary, const skw_plot_axis *about_one,
                       skw_text *page) {
  double ratios[SKW_MOST_COMPARED];
  for (size_t i = 0; i < summary->compared; i++)
    ratios[i] = summary->found[i] / summary->promised[i];
  const skw_series sources = {summary->compared, summary->promised, ratios, .colour = first_colour,
                              .dots = true};
  skw_plot plot = {.x = {"catalogue, Jy/beam", .logarithmic = true}, .y = *about_one};
  plot.y.title = "measured / catalogue";
  skw_plot_chart("By source",
                 summary->compared < summary->overall.bright ? "means over time, of a sample"
                                                             : "means over time",
                 plot, &sources, 1, page);
}

static void put_agreement(const skw_photometry_summary *summary, const timeline *line,
                          skw_text *page) {
  const skw_agreement *all = &summary->overall;
  const skw_plot_axis about_one = {.covers = true, .low = 0.95, .high = 1.05};
  skw_page_part(
      page, "before the agreement",
      SKW_VALUES(skw_count_label(all->bright).text, summary->catalogue,
                 skw_count_label(SKW_BRIGHT_SIGMAS).text, skw_count_label(all->detected).text,
                 skw_count_label(SKW_FOUND_SIGMAS).text,
                 skw_decimal_label(1, 100 * (double)all->detected / (double)all->bright).text,
                 skw_decimal_label(3, all->ratio).text, skw_decimal_label(3, all->scatter).text));
  put_ratios(summary, &about_one, page);
  size_t known = 0;
  for (size_t i = 0; i < line->count; i++) {
    const skw_agreement *own = &summary->each[i];
    known += own->bright > 0;
    line->first[i] = own->ratio;
    line->second[i] = own->bright > 0 ? (double)own->detected / (double)own->bright : NAN;
  }
  const skw_series series[] = {
      {line->count, line->times, line->second, NULL, second_colour, "completeness", true, true},
      {line->count, line->times, line->first, NULL, first_colour, "flux ratio", true, true}};
  if (known > 1)
    skw_plot_chart("By interval", "", (skw_plot){.x.title = line->title.text, .y = about_one},
                   series, 2, page);
  skw_page_part(page, "after the charts", NULL);
}

static void put_curve(const skw_light_curve *curve, const timeline *line, skw_text *page) {
  double largest = 0;
  for (size_t i = 0; i < line->count; i++)
    largest = fmax(largest, fabs(curve->fluxes[i]));
  const bool faint = largest < 1;
  for (size_t i = 0; i < line->count; i++) {
    line->first[i] = curve->fluxes[i] * (faint ? 1e3 : 1);
    line->second[i] = curve->errors[i] * (faint ? 1e3 : 1);
  }
  char caption[160];
  (void)snprintf(caption, sizeof caption, "mean %s, modulation %.1f %%, reduced chi-square %.4g",
                 skw_flux_label(curve->mean).text, 100 * curve->modulation, curve->chi_square);
  const skw_series series = {line->count,  line->times, line->first, line->second,
                             first_colour, NULL,        true,        true};
  const skw_plot plot = {
      .x.title = line->title.text, .y.title = faint ? "mJy" : "Jy", .height = 220};
  skw_plot_chart(curve->source.name, caption, plot, &series, 1, page);
}

void skw_photometry_page(const skw_photometry_summary *summary, skw_text *page) {
  timeline line;
  if (!summary->catalogue)
    return;
  if (!lay_out(summary, &line)) {
    page->failed = true;
    return;
  }
  if (summary->overall.bright > 0)
    put_agreement(summary, &line, page);
  if (summary->curve_count > 0) {
    skw_page_part(page, "before the curves", NULL);
    for (size_t i = 0; i < summary->curve_count; i++)
      put_curve(&summary->curves[i], &line, page);
    skw_page_part(page, "after the charts", NULL);
  }
  skw_release(line.times);
}
