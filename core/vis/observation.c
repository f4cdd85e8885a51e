#include "vis/observation.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "math/rotation.h"
#include "math/units.h"
#include "vis/band.h"
#include "vis/gains/gains.h"
#include "vis/meaning.h"

static int by_code(const void *left, const void *right) {
  return (int)*(const skw_correlation *)left - (int)*(const skw_correlation *)right;
}

static skw_status order_polarizations(skw_selection *selection, unsigned access) {
  skw_correlation *list = selection->polarizations;
  if (selection->polarization_count == 0)
    list[selection->polarization_count++] = SKW_CORR_I;
  const size_t count = selection->polarization_count;
  if (count > SKW_MAX_POLARIZATIONS)
    return skw_fail(SKW_ERROR_ARGUMENT, "-pol takes at most four polarisations");
  qsort(list, count, sizeof *list, by_code);
  for (size_t p = 0; p < count; p++) {
    if (list[p] < SKW_CORR_I || list[p] > SKW_CORR_YY)
      return skw_fail(SKW_ERROR_ARGUMENT, "there is no polarisation number %d", (int)list[p]);
    if (p > 0 && list[p] == list[p - 1])
      return skw_fail(SKW_ERROR_ARGUMENT, "-pol names %s twice", skw_correlation_name(list[p]));
  }
  if (access & SKW_ACCESS_MODEL && skw_is_stokes(list[0]) != skw_is_stokes(list[count - 1]))
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "-pol: a model column cannot be made from both Stokes and correlation images");
  return SKW_OK;
}

static skw_status complete_selection(skw_selection *selection, unsigned access) {
  if (!selection->model_column)
    selection->model_column = "MODEL_DATA";
  if (selection->channels_out == 0)
    selection->channels_out = 1;
  if (selection->intervals_out == 0)
    selection->intervals_out = 1;
  if (selection->max_uvw_m > 0 && selection->max_uvw_m < selection->min_uvw_m)
    return skw_fail(SKW_ERROR_ARGUMENT, "-maxuvw-m is less than -minuvw-m");
  return order_polarizations(selection, access);
}

static skw_status check_windows_exist(const skw_observation *observation) {
  const skw_selection *selection = &observation->selection;
  for (size_t s = 0; s < selection->window_count; s++) {
    bool found = false;
    for (size_t i = 0; i < observation->input_count; i++) {
      const skw_set_info *info = observation->inputs[i].reader->info;
      for (size_t w = 0; w < info->window_count; w++)
        found |= info->windows[w].spectral_window == selection->windows[s];
    }
    if (!found)
      return skw_fail(SKW_ERROR_ARGUMENT, "%s: -spws: there is no spectral window %u",
                      observation->inputs[0].reader->path, selection->windows[s]);
  }
  return SKW_OK;
}

static void take_names_and_centre(skw_observation *observation) {
  const skw_selection *selection = &observation->selection;
  const skw_input *input = &observation->inputs[0];
  const skw_set_info *info = input->reader->info;
  uint32_t field = 0;
  if (selection->field_count && !*info->fields[selection->fields[0]].problem)
    field = selection->fields[0];
  else
    while (!input->fields[field])
      field++;
  observation->field = field;
  observation->object = info->fields[field].name;
  observation->telescope = info->telescope;
  observation->observer = info->observer;
  observation->data_column = input->data_column;
  const double ra = selection->has_phase_centre ? selection->ra : info->fields[field].ra;
  observation->ra = skw_wrap_ra(ra);
  observation->dec = selection->has_phase_centre ? selection->dec : info->fields[field].dec;
}

/* An axis of the observation, and the words for what can be wrong with its selection. */
typedef struct axis {
  size_t length;
  const char *items, *range_flag, *split_flag;
} axis;

static skw_status resolve_range(const char *path, axis along, size_t parts, skw_range *range) {
  if (range->end == 0)
    range->end = along.length;
  if (range->first >= range->end || range->end > along.length)
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "%s: %s %zu %zu does not lie within its %zu %s (the end is not included)", path,
                    along.range_flag, range->first, range->end, along.length, along.items);
  if (parts > skw_range_size(*range))
    return skw_fail(SKW_ERROR_ARGUMENT, "%s: %s %zu is more than the %zu %s that are selected",
                    path, along.split_flag, parts, skw_range_size(*range), along.items);
  return SKW_OK;
}

static skw_status split_channels(skw_observation *observation) {
  const size_t parts = observation->selection.channels_out;
  const axis along = {observation->channel_count, "channels", "-channel-range", "-channels-out"};
  skw_range whole = observation->selection.channels;
  SKW_TRY(resolve_range(observation->inputs[0].reader->path, along, parts, &whole));
  skw_output_channel *outputs = skw_allocate(parts, sizeof *outputs);
  if (!outputs)
    return SKW_ERROR_MEMORY;
  observation->output_channels = outputs;
  observation->band = skw_band_describe(observation, whole);
  return skw_band_divide(observation, whole, parts, outputs);
}

static skw_interval describe_interval(const skw_observation *observation, skw_range steps) {
  skw_interval interval = {steps, INFINITY, -INFINITY};
  for (size_t i = 0; i < observation->input_count; i++) {
    const skw_reader *reader = observation->inputs[i].reader;
    const size_t end = steps.end < reader->time_count ? steps.end : reader->time_count;
    if (steps.first >= end)
      continue;
    interval.first_time = fmin(interval.first_time, reader->times[steps.first]);
    interval.last_time = fmax(interval.last_time, reader->times[end - 1]);
  }
  return interval;
}

/* As in WSClean, each input counts its own time steps, over all its fields. */
static skw_status split_times(skw_observation *observation) {
  const size_t parts = observation->selection.intervals_out;
  axis along = {0, "time steps", "-interval", "-intervals-out"};
  for (size_t i = 0; i < observation->input_count; i++)
    if (observation->inputs[i].reader->time_count > along.length)
      along.length = observation->inputs[i].reader->time_count;
  skw_range whole = observation->selection.time_steps;
  SKW_TRY(resolve_range(observation->inputs[0].reader->path, along, parts, &whole));
  skw_interval *intervals = skw_allocate(parts, sizeof *intervals);
  if (!intervals)
    return SKW_ERROR_MEMORY;
  for (size_t k = 0; k < parts; k++)
    intervals[k] = describe_interval(observation, skw_range_part(whole, k, parts));
  observation->intervals = intervals;
  observation->whole = (skw_extent){whole, observation->band.channels};
  return SKW_OK;
}

static skw_status count_rows(skw_observation *observation) {
  const skw_selection *selection = &observation->selection;
  const skw_amount whole = skw_observation_measure(observation, observation->whole);
  observation->rows = whole.rows;
  observation->samples = whole.samples;
  if (observation->samples == 0)
    return skw_fail(SKW_ERROR_INPUT,
                    "%s: the selected fields have no rows in the selected time steps and channels",
                    observation->inputs[0].reader->path);
  for (size_t i = 0; i < observation->input_count; i++) {
    const skw_input *input = &observation->inputs[i];
    for (size_t field = 0; field < input->reader->info->field_count; field++)
      if (!input->fields[field])
        observation->rows_in_other_fields += skw_reader_field_rows(input->reader, field);
  }
  if (observation->rows_in_other_fields && !selection->all_fields && !selection->field_count)
    skw_log(observation->context, SKW_LOG_WARNING,
            "only field 0 is used, which leaves out %" PRIu64 " rows in other fields; "
            "-field all rephases them to one centre",
            observation->rows_in_other_fields);
  return SKW_OK;
}

/* A second copy would double a set's weight, and its model column takes only one writer. */
static bool is_open_already(const skw_observation *observation, const char *path) {
  struct stat facts;
  if (stat(path, &facts) != 0)
    return false;
  for (size_t i = 0; i < observation->input_count; i++) {
    const skw_reader *earlier = observation->inputs[i].reader;
    if (earlier->device != facts.st_dev || earlier->inode != facts.st_ino)
      continue;
    skw_log(observation->context, skw_input_warning_level(&observation->selection),
            "%s is the same set as %s: it is named twice, and is used once", path, earlier->path);
    return true;
  }
  return false;
}

static skw_status describe(skw_observation *observation, const char *const *paths,
                           size_t path_count, unsigned access) {
  SKW_TRY(complete_selection(&observation->selection, access));
  observation->inputs = skw_allocate_zeroed(path_count, sizeof *observation->inputs);
  if (!observation->inputs)
    return SKW_ERROR_MEMORY;
  for (size_t i = 0; i < path_count; i++)
    if (!is_open_already(observation, paths[i]))
      SKW_TRY(skw_input_open(observation->context, paths[i], &observation->selection, access,
                             &observation->inputs[observation->input_count++]));
  SKW_TRY(check_windows_exist(observation));
  take_names_and_centre(observation);
  SKW_TRY(skw_band_merge(observation));
  SKW_TRY(split_channels(observation));
  SKW_TRY(split_times(observation));
  const skw_selection *selection = &observation->selection;
  for (size_t i = 0; i < observation->input_count; i++)
    SKW_TRY(skw_input_find_formulas(observation->context, &observation->inputs[i], selection,
                                    observation->band.channels, access));
  SKW_TRY(skw_meaning_settle(observation, access));
  observation->division = skw_division_plan(
      &(skw_workload){.intervals = selection->intervals_out, .channels = selection->channels_out},
      0, 1);
  SKW_TRY(count_rows(observation));
  return skw_gains_open(observation);
}

skw_status skw_observation_open(skw_context *context, const char *const *paths, size_t path_count,
                                const skw_selection *selection, unsigned access,
                                skw_observation **observation) {
  *observation = NULL;
  if (path_count == 0)
    return skw_fail(SKW_ERROR_ARGUMENT, "no input file was given");
  skw_observation *opened = skw_allocate_zeroed(1, sizeof *opened);
  if (!opened)
    return SKW_ERROR_MEMORY;
  opened->context = context;
  opened->column_lock = (skw_monitor)SKW_MONITOR_INIT;
  opened->rows_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  opened->selection = *selection;
  const skw_status status = describe(opened, paths, path_count, access);
  if (status == SKW_OK)
    *observation = opened;
  else
    skw_observation_close(opened);
  return status;
}

void skw_observation_close(skw_observation *observation) {
  if (!observation)
    return;
  skw_gains_close(observation->gains);
  for (size_t i = 0; i < observation->input_count; i++)
    skw_input_close(&observation->inputs[i]);
  skw_release(observation->inputs);
  skw_release((void *)observation->frequencies);
  skw_release((void *)observation->widths);
  skw_release((void *)observation->output_channels);
  skw_release((void *)observation->intervals);
  skw_release(observation);
}

skw_status skw_observation_split(skw_observation *observation, size_t count,
                                 const skw_range *channels) {
  skw_release((void *)observation->output_channels);
  observation->output_channels = NULL;
  observation->selection.channels_out = count;
  if (!channels)
    return split_channels(observation);
  skw_output_channel *outputs = skw_allocate(count, sizeof *outputs);
  for (size_t k = 0; outputs && k < count; k++)
    outputs[k] = skw_band_describe(observation, channels[k]);
  observation->output_channels = outputs;
  return outputs ? SKW_OK : SKW_ERROR_MEMORY;
}

void skw_observation_divide(skw_observation *observation, const skw_division *division) {
  observation->division = *division;
  for (size_t i = 0; i < observation->input_count; i++) {
    skw_input *input = &observation->inputs[i];
    input->part = skw_rank(skw_same_planes(division));
    input->parts = skw_rank_count(skw_same_planes(division));
  }
}

skw_extent skw_observation_extent(const skw_observation *observation, skw_range intervals,
                                  skw_range channels) {
  const skw_interval *times = observation->intervals;
  const skw_output_channel *outputs = observation->output_channels;
  return (skw_extent){
      {times[intervals.first].time_steps.first, times[intervals.end - 1].time_steps.end},
      {outputs[channels.first].channels.first, outputs[channels.end - 1].channels.end}};
}

skw_amount skw_observation_measure(const skw_observation *observation, skw_extent extent) {
  skw_amount amount = {0, 0};
  for (size_t i = 0; i < observation->input_count; i++) {
    const skw_input *input = &observation->inputs[i];
    for (size_t window = 0; window < input->reader->info->window_count; window++) {
      const size_t channels = skw_range_size(skw_input_channels(input, window, extent.channels));
      const uint64_t rows = channels ? skw_input_rows(input, window, extent.time_steps) : 0;
      amount.rows += rows;
      amount.samples += channels * rows;
    }
  }
  return amount;
}

skw_status skw_observation_survey(const skw_observation *observation, skw_survey *survey) {
  *survey = (skw_survey){0};
  for (size_t i = 0; i < observation->input_count; i++)
    SKW_TRY(skw_survey_add(survey, observation->inputs[i].reader, observation->inputs[i].fields));
  return SKW_OK;
}

skw_status skw_observation_locate(const skw_observation *observation, double ra, double dec,
                                  double *l, double *m) {
  const skw_rotation rotation = skw_rotation_between(ra, dec, observation->ra, observation->dec);
  if (!(rotation.matrix[2][2] > 0))
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "RA %.4f, Dec %.4f degrees is 90 degrees or more from the phase centre",
                    skw_degrees(ra), skw_degrees(dec));
  *l = rotation.matrix[0][2];
  *m = rotation.matrix[1][2];
  return SKW_OK;
}
