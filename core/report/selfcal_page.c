/* Self-calibration for people: noise by round, gains against time, and the antennas that failed. */
#include "report/gain_curves.h"
#include "report/page.h"
#include "report/plot.h"
#include "report/report.h"

static void put_round(const skw_calibration *calibration, size_t round, skw_text *page) {
  static const skw_label none = {""};
  const skw_round_outcome *outcome = &calibration->outcomes[round];
  const bool imaged = outcome->weight > 0;
  const skw_label noise = imaged ? skw_flux_label(outcome->noise) : none;
  const skw_label peak = imaged ? skw_flux_label(outcome->peak) : none;
  if (round == 0)
    skw_page_part(page, "before the rounds", SKW_VALUES(noise.text, peak.text));
  else
    skw_page_part(page, "round",
                  SKW_VALUES(skw_count_label(round).text,
                             skw_name_round(&calibration->settings, round).text,
                             skw_count_label(outcome->solutions.tried).text,
                             skw_count_label(outcome->solutions.failed).text,
                             skw_decimal_label(1, outcome->median_snr).text, noise.text, peak.text,
                             outcome->kept ? "kept" : "undone"));
}

static void put_noise(const skw_calibration *calibration, skw_text *page) {
  enum { MOST = 1 + SKW_MOST_ROUNDS };
  const size_t count = 1 + calibration->settings.round_count;
  double rounds[MOST], kept[MOST], undone[MOST];
  for (size_t round = 0; round < count; round++) {
    const skw_round_outcome *outcome = &calibration->outcomes[round];
    rounds[round] = (double)round;
    kept[round] = outcome->kept || round == 0 ? 1e3 * outcome->noise : kept[round - 1];
    undone[round] = !outcome->kept && outcome->weight > 0 ? 1e3 * outcome->noise : NAN;
  }
  const skw_series series[] = {{count, rounds, kept, NULL, "var(--noise)", "kept", true, true},
                               {count, rounds, undone, NULL, "var(--peak)", "undone", false, true}};
  skw_plot plot = {.x = {"round", .whole = true}, .y = {"mJy/beam", .covers = true}};
  skw_plot_chart("Noise by round", "of the residual", plot, series, 2, page);
}

/* Draws every antenna's curves; or without a page, makes the plot cover them. */
static void trace_gains(const skw_calibration *calibration, bool phases, skw_plot *plot,
                        skw_text *page) {
  const skw_gain_axes *axes = &calibration->axes;
  const skw_gain_times times = skw_choose_gain_times(&calibration->gains);
  double minutes[SKW_MOST_GAIN_TIMES];
  for (size_t t = 0; t < times.count; t++)
    minutes[t] = (times.seconds[t] - axes->times[0]) / 60;
  for (size_t i = 0; i < axes->antenna_count * axes->feeds; i++) {
    const size_t antenna = i / axes->feeds;
    const skw_gain_curve curve =
        skw_gain_curve_of(&calibration->gains, &times, antenna, i % axes->feeds);
    char colour[40];
    (void)snprintf(colour, sizeof colour, "hsl(%zu 60%% 50%% / .55)", antenna * 137 % 360);
    const skw_series series = {times.count,
                               minutes,
                               phases ? curve.degrees : curve.amplitudes,
                               .colour = colour,
                               .line = times.count > 1,
                               .dots = times.count == 1};
    if (page)
      skw_plot_draw(plot, &series, page);
    else
      skw_plot_cover(plot, &series);
  }
}

static void put_gains(const skw_calibration *calibration, bool phases, skw_text *page) {
  const char *title = phases ? "Phases of the gains" : "Amplitudes of the gains";
  char caption[SKW_NAME_SIZE + 64] = "a colour for each antenna";
  if (phases && calibration->reference != SIZE_MAX)
    (void)snprintf(caption, sizeof caption, "a colour for each antenna, against %s",
                   calibration->axes.antennas[calibration->reference]);
  skw_plot plot = {.x.title = "minutes", .y.title = phases ? "degrees" : "amplitude"};
  trace_gains(calibration, phases, &plot, NULL);
  skw_page_part(page, "before a chart", SKW_VALUES(title, caption));
  if (skw_plot_begin(&plot, title, page)) {
    trace_gains(calibration, phases, &plot, page);
    skw_plot_end(page);
  }
  skw_page_part(page, "after a chart", NULL);
}

static void put_failures(const skw_calibration *calibration, skw_text *page) {
  size_t listed = 0;
  for (size_t a = 0; a < calibration->axes.antenna_count; a++) {
    const skw_antenna_summary summary = skw_summarise_antenna(calibration, a);
    if (summary.solutions.failed == 0)
      continue;
    if (listed++ == 0)
      skw_page_part(page, "before the failures", NULL);
    skw_page_part(page, "failure",
                  SKW_VALUES(calibration->axes.antennas[a],
                             skw_count_label(summary.solutions.failed).text,
                             skw_count_label(summary.solutions.tried).text,
                             skw_decimal_label(1, 100 * summary.flagged).text));
  }
  if (listed > 0)
    skw_page_part(page, "after the rounds", NULL);
}

void skw_selfcal_page(const skw_calibration *calibration, skw_text *page) {
  if (!calibration)
    return;
  bool phases = false, amplitudes = false;
  for (size_t round = 0; round <= calibration->settings.round_count; round++) {
    const bool solved = round > 0 && calibration->outcomes[round].kept;
    put_round(calibration, round, page);
    phases |= solved;
    amplitudes |= solved && calibration->settings.rounds[round - 1].amplitude;
  }
  skw_page_part(page, "after the rounds", NULL);
  skw_page_part(page, "before the gains", NULL);
  put_noise(calibration, page);
  if (phases)
    put_gains(calibration, true, page);
  if (amplitudes)
    put_gains(calibration, false, page);
  skw_page_part(page, "after the charts", NULL);
  put_failures(calibration, page);
}
