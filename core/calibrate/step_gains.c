#include "calibrate/step_gains.h"

#include "vis/gains/solutions.h"

skw_status skw_step_gains_create(const skw_gain_axes *axes, skw_step_gains *gains) {
  *gains =
      (skw_step_gains){axes, skw_allocate(skw_step_gain_count(axes), sizeof(skw_step_gain)), false};
  for (size_t i = 0; gains->items && i < skw_step_gain_count(axes); i++)
    gains->items[i] = (skw_step_gain){{1, 0}, 0};
  return gains->items ? SKW_OK : SKW_ERROR_MEMORY;
}

void skw_step_gains_copy(skw_step_gains *to, const skw_step_gains *from) {
  memcpy(to->items, from->items, skw_step_gain_count(from->axes) * sizeof(skw_step_gain));
  to->reweighs = from->reweighs;
}

void skw_step_gains_release(skw_step_gains *gains) {
  skw_release(gains->items);
  *gains = (skw_step_gains){0};
}

skw_row_correction skw_step_gains_correction(const skw_step_gains *gains, skw_row_place place,
                                             bool keeps_weights) {
  double complex inverses[2];
  double least = INFINITY;
  for (size_t hand = 0; hand < 2; hand++) {
    const size_t feed = hand < gains->axes->feeds ? hand : 0;
    const skw_step_gain *first = skw_step_gain_at(gains, place.step, place.first, feed);
    const skw_step_gain *second = skw_step_gain_at(gains, place.step, place.second, feed);
    if (first->flagged_by || second->flagged_by)
      return (skw_row_correction){0};
    const double complex both = skw_widen(first->value) * conj(skw_widen(second->value));
    const double power = skw_power_of(both);
    inverses[hand] = conj(both) / power;
    least = power < least ? power : least;
  }
  return (skw_row_correction){(inverses[0] + inverses[1]) / 2, (inverses[0] - inverses[1]) / 2,
                              keeps_weights || !gains->reweighs ? 1 : least};
}

skw_range skw_step_gains_run(const skw_step_gains *gains, size_t first) {
  const size_t bytes = gains->axes->antenna_count * gains->axes->feeds * sizeof(skw_step_gain);
  skw_range run = {first, first + 1};
  while (run.end < gains->axes->step_count &&
         memcmp((const void *)skw_step_gain_at(gains, first, 0, 0),
                (const void *)skw_step_gain_at(gains, run.end, 0, 0), bytes) == 0)
    run.end++;
  return run;
}

/* Returns how many intervals there are. */
static size_t list_runs(const skw_step_gains *gains, skw_time_span *spans, skw_complex *values,
                        uint8_t *flags) {
  const skw_gain_axes *axes = gains->axes;
  size_t count = 0;
  for (skw_range run = {0, 0}; run.end < axes->step_count; count++) {
    run = skw_step_gains_run(gains, run.end);
    spans[count] = (skw_time_span){axes->times[run.first], axes->times[run.end - 1]};
    const skw_step_gain *gain = skw_step_gain_at(gains, run.first, 0, 0);
    for (size_t i = 0; i < axes->antenna_count * axes->feeds; i++) {
      *values++ = gain[i].value;
      *flags++ = gain[i].flagged_by != 0;
    }
  }
  return count;
}

skw_status skw_step_gains_publish(const skw_step_gains *gains, skw_observation *observation,
                                  const char *path) {
  const skw_gain_axes *axes = gains->axes;
  skw_time_span *spans = skw_allocate(axes->step_count, sizeof *spans);
  const char **names = skw_allocate(axes->antenna_count, sizeof *names);
  skw_complex *values = skw_allocate(skw_step_gain_count(axes), sizeof *values);
  uint8_t *flags = skw_allocate(skw_step_gain_count(axes), sizeof *flags);
  skw_status status = SKW_ERROR_MEMORY;
  if (spans && names && values && flags) {
    for (size_t a = 0; a < axes->antenna_count; a++)
      names[a] = axes->antennas[a];
    const skw_solutions solutions = {.interval_count = list_runs(gains, spans, values, flags),
                                     .antenna_count = axes->antenna_count,
                                     .channel_count = 1,
                                     .feeds = axes->feeds,
                                     .intervals = spans,
                                     .antennas = names,
                                     .frequencies = &observation->band.frequency,
                                     .values = values,
                                     .flags = flags};
    status = skw_solutions_write(observation, &solutions, path);
    if (status == SKW_OK)
      status = skw_observation_use_solutions(observation, &solutions, 1);
  }
  skw_release(spans);
  skw_release(names);
  skw_release(values);
  skw_release(flags);
  return status;
}
