/* Self-calibration for pipelines. docs/selfcal.md describes its keys. */
#include "io/json.h"
#include "report/gain_curves.h"
#include "report/report.h"

enum { DIGITS = 6, ALL_DIGITS = 15 };

static json_t *count_of(uint64_t count) {
  return json_integer((json_int_t)count);
}

static json_t *round_of(const skw_calibration *calibration, size_t round) {
  const skw_round_outcome *outcome = &calibration->outcomes[round];
  const bool imaged = outcome->weight > 0;
  return json_pack(
      "{so so sb so so so so so so so so so so}", "round", count_of(round), "name",
      skw_json_string(round ? skw_name_round(&calibration->settings, round).text : NULL), "kept",
      outcome->kept, "intervals", count_of(outcome->intervals), "solutions",
      count_of(outcome->solutions.tried), "failed", count_of(outcome->solutions.failed),
      "median_snr", skw_json_number(round ? outcome->median_snr : NAN, DIGITS), "solve_seconds",
      skw_json_number(outcome->seconds, DIGITS), "noise_jy",
      skw_json_number(imaged ? outcome->noise : NAN, DIGITS), "peak_jy",
      skw_json_number(imaged ? outcome->peak : NAN, DIGITS), "model_flux_jy",
      skw_json_number(imaged ? outcome->model_flux : NAN, DIGITS), "iterations",
      count_of(outcome->iterations), "major_cycles", count_of(outcome->major_cycles));
}

static json_t *antenna_of(const skw_calibration *calibration, const skw_gain_times *times,
                          size_t antenna, const skw_antenna_summary *summary) {
  json_t *failed = json_array(), *amplitudes = json_array(), *phases = json_array();
  for (size_t round = 0; round <= calibration->settings.round_count; round++)
    skw_json_append(&failed, count_of(skw_round_counts(calibration, round)[antenna].failed));
  for (size_t feed = 0; feed < calibration->axes.feeds; feed++) {
    const skw_gain_curve curve = skw_gain_curve_of(&calibration->gains, times, antenna, feed);
    skw_json_append(&amplitudes, skw_json_numbers(curve.amplitudes, times->count, 1, DIGITS));
    skw_json_append(&phases, skw_json_numbers(curve.degrees, times->count, 1, DIGITS));
  }
  return json_pack("{so so so so so so so so so}", "name",
                   skw_json_string(calibration->axes.antennas[antenna]), "solutions",
                   count_of(summary->solutions.tried), "failed",
                   count_of(summary->solutions.failed), "failed_by_round", failed,
                   "flagged_fraction", skw_json_number(summary->flagged, DIGITS), "mean_amplitude",
                   skw_json_number(summary->amplitude, DIGITS), "phase_scatter_deg",
                   skw_json_number(summary->phase_scatter, DIGITS), "amplitude", amplitudes,
                   "phase_deg", phases);
}

json_t *skw_selfcal_json(const skw_calibration *calibration) {
  if (!calibration || !calibration->outcomes->kept)
    return json_null();
  const skw_gain_axes *axes = &calibration->axes;
  const skw_gain_times times = skw_choose_gain_times(&calibration->gains);
  json_t *rounds = json_array(), *antennas = json_array();
  for (size_t round = 0; round <= calibration->settings.round_count; round++)
    skw_json_append(&rounds, round_of(calibration, round));
  for (size_t a = 0; a < axes->antenna_count; a++) {
    const skw_antenna_summary summary = skw_summarise_antenna(calibration, a);
    if (summary.solutions.tried > 0)
      skw_json_append(&antennas, antenna_of(calibration, &times, a, &summary));
  }
  const size_t reference = calibration->reference;
  return json_pack(
      "{so so so so so so so}", "model", skw_json_string(calibration->settings.model),
      "reference_antenna",
      skw_json_string(reference == SIZE_MAX ? NULL : axes->antennas[reference]), "feeds",
      count_of(axes->feeds), "rounds", rounds, "intervals", count_of(times.intervals), "time_mjd",
      skw_json_numbers(times.seconds, times.count, 86400, ALL_DIGITS), "antennas", antennas);
}
