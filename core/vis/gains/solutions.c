/* Solved gains become a table like any other, so that a job applies just what it writes. */
#include "vis/gains/solutions.h"

#include "io/output_file.h"
#include "vis/gains/gains.h"

enum { TERMS = 2 };

/* Each interval gives its first and its last time. The nearest of those to any of its samples is
 * then its own, whatever the lengths of its neighbours. */
static size_t times_of(skw_time_span interval) {
  return interval.last > interval.first ? 2 : 1;
}

static float value_of(const skw_solutions *solutions, size_t index, skw_gain_kind kind,
                      float sign) {
  const skw_complex gain = solutions->values[index];
  const float amplitude = hypotf(gain.re, gain.im);
  if ((solutions->flags && solutions->flags[index]) || !isnormal(amplitude))
    return NAN;
  return kind == SKW_GAIN_AMPLITUDE ? amplitude : sign * atan2f(gain.im, gain.re);
}

static void fill_series(const skw_solutions *solutions, size_t antenna, skw_gain_kind kind,
                        float sign, float *values) {
  const size_t channels = solutions->channel_count, size = channels * solutions->feeds;
  for (size_t k = 0; k < solutions->interval_count; k++)
    for (size_t copy = 0; copy < times_of(solutions->intervals[k]); copy++, values += size)
      for (size_t i = 0; i < size; i++)
        values[i % solutions->feeds * channels + i / solutions->feeds] =
            value_of(solutions, (k * solutions->antenna_count + antenna) * size + i, kind, sign);
}

static skw_status fill_band(const skw_solutions *solutions, skw_gain_kind kind, float sign,
                            skw_held_table *held, skw_gain_band *band) {
  const size_t channels = solutions->channel_count, antennas = solutions->antenna_count;
  double *times = skw_held_allocate(held, 2 * solutions->interval_count, sizeof *times);
  size_t count = 0;
  for (size_t k = 0; times && k < solutions->interval_count; k++) {
    times[count] = solutions->intervals[k].first;
    count += times_of(solutions->intervals[k]);
    times[count - 1] = solutions->intervals[k].last;
  }
  const size_t size = count * solutions->feeds * channels;
  double *frequencies = skw_held_allocate(held, channels, sizeof *frequencies);
  skw_gain_series *series = skw_held_allocate(held, antennas, sizeof *series);
  float *values = skw_held_allocate(held, antennas * size, sizeof *values);
  if (!times || !frequencies || !series || !values)
    return SKW_ERROR_MEMORY;
  memcpy(frequencies, solutions->frequencies, channels * sizeof *frequencies);
  for (size_t a = 0; a < antennas; a++) {
    fill_series(solutions, a, kind, sign, values + a * size);
    series[a] = (skw_gain_series){count, times, values + a * size};
  }
  *band = (skw_gain_band){
      .channels = channels, .frequencies = frequencies, .high = INFINITY, .series = series};
  return SKW_OK;
}

/* A sign of -1 gives the conjugates. */
static skw_status tabulate(const skw_observation *observation, const skw_solutions *solutions,
                           float sign, skw_held_table *held) {
  const size_t antennas = solutions->antenna_count;
  if (solutions->interval_count == 0 || antennas == 0 || solutions->channel_count == 0)
    return skw_fail(SKW_ERROR_ARGUMENT, "there are no solutions");
  skw_gain_term *terms = skw_held_allocate(held, TERMS, sizeof *terms);
  skw_gain_band *bands = skw_held_allocate(held, TERMS, sizeof *bands);
  skw_gain_direction *centre = skw_held_allocate(held, 1, sizeof *centre);
  const char **names = skw_held_allocate(held, antennas, sizeof *names);
  char *letters = skw_held_allocate(held, antennas, SKW_NAME_SIZE);
  if (!terms || !bands || !centre || !names || !letters)
    return SKW_ERROR_MEMORY;
  *centre = (skw_gain_direction){"[POINTING]", observation->ra, observation->dec};
  for (size_t a = 0; a < antennas; a++, letters += SKW_NAME_SIZE) {
    (void)snprintf(letters, SKW_NAME_SIZE, "%s", solutions->antennas[a]);
    names[a] = letters;
  }
  for (size_t t = 0; t < TERMS; t++) {
    const skw_gain_kind kind = t == 0 ? SKW_GAIN_AMPLITUDE : SKW_GAIN_PHASE;
    SKW_TRY(fill_band(solutions, kind, sign, held, &bands[t]));
    terms[t] = (skw_gain_term){kind, solutions->feeds, antennas, 1, 1, names, centre, &bands[t]};
  }
  held->table.term_count = TERMS;
  held->table.terms = terms;
  return SKW_OK;
}

skw_status skw_observation_use_solutions(skw_observation *observation, const skw_solutions *list,
                                         size_t count) {
  skw_gains_remove_own(observation);
  for (size_t i = 0; i < count; i++) {
    skw_applied_table *table = NULL;
    skw_status status = skw_gains_add(observation, &table);
    if (status == SKW_OK)
      status = tabulate(observation, &list[i], 1, &table->held);
    if (status == SKW_OK)
      status = skw_gains_match(observation, table);
    if (status != SKW_OK) {
      skw_gains_remove_own(observation);
      return status;
    }
  }
  return SKW_OK;
}

static skw_status cannot_write(const char *path, skw_status status) {
  return status == SKW_OK ? SKW_OK
                          : skw_fail(status, "cannot write %s: %s", path, skw_last_error());
}

skw_status skw_solutions_check_output(const char *path) {
  SKW_TRY(cannot_write(path, skw_h5parm_module(&(const skw_format *){NULL})));
  return skw_output_check(path);
}

static void locate(const skw_observation *observation, const char *name, double position[3]) {
  for (size_t i = 0; i < observation->input_count; i++) {
    const skw_set_info *info = observation->inputs[i].reader->info;
    for (size_t s = 0; s < info->station_count; s++)
      if (strcmp(info->stations[s].name, name) == 0) {
        memcpy(position, info->stations[s].position, sizeof info->stations[s].position);
        return;
      }
  }
}

/* Other programs apply a table to the numbers that a set stores. */
static skw_status encode(const skw_observation *observation, const skw_solutions *solutions,
                         skw_held_table *held, const void **bytes, size_t *size) {
  const skw_format *format = NULL;
  SKW_TRY(skw_h5parm_module(&format));
  SKW_TRY(tabulate(observation, solutions, observation->inputs->reader->info->conjugated ? -1 : 1,
                   held));
  double *positions = skw_held_allocate(held, solutions->antenna_count, 3 * sizeof *positions);
  if (!positions)
    return SKW_ERROR_MEMORY;
  for (size_t a = 0; a < solutions->antenna_count; a++)
    locate(observation, solutions->antennas[a], positions + 3 * a);
  held->table.positions = positions;
  return format->encode_gains(skw_context_services(observation->context), &held->table, bytes,
                              size);
}

skw_status skw_solutions_write(const skw_observation *observation, const skw_solutions *solutions,
                               const char *path) {
  skw_held_table held = skw_held_table_begin();
  const void *bytes = NULL;
  size_t size = 0;
  skw_output output = {0};
  skw_status status = cannot_write(path, encode(observation, solutions, &held, &bytes, &size));
  if (status == SKW_OK)
    status = skw_output_begin(path, &output);
  if (status == SKW_OK) {
    (void)fwrite(bytes, 1, size, output.stream);
    status = skw_output_commit(&output);
  }
  skw_held_table_release(&held);
  return status;
}
