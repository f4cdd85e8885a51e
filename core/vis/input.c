#include "vis/input.h"

#include <stdio.h>
#include <string.h>

#include "math/ordering.h"
#include "vis/hands.h"
#include "vis/reader_times.h"

enum { LIST_SIZE = 160 };

static bool is_listed(const uint32_t *list, size_t count, size_t number) {
  for (size_t i = 0; i < count; i++)
    if (list[i] == number)
      return true;
  return false;
}

/* Appends to a list that is separated by commas, and cuts it short when it is full. */
static void list_add(char list[LIST_SIZE], const char *item) {
  const size_t length = strlen(list);
  if (length + strlen(item) + sizeof ", , ..." <= LIST_SIZE)
    (void)snprintf(list + length, LIST_SIZE - length, "%s%s", length ? ", " : "", item);
  else if (!strstr(list, "..."))
    (void)snprintf(list + length, LIST_SIZE - length, ", ...");
}

static skw_status fail_fields(const skw_reader *reader, const char *problem) {
  char filled[LIST_SIZE] = "", number[24];
  for (size_t field = 0; field < reader->info->field_count; field++) {
    (void)snprintf(number, sizeof number, "%zu", field);
    if (skw_reader_field_rows(reader, field))
      list_add(filled, number);
  }
  if (!*filled)
    return skw_fail(SKW_ERROR_INPUT, "%s: there are no rows", reader->path);
  return skw_fail(SKW_ERROR_INPUT, "%s: %s; there are rows in field %s: choose with -field",
                  reader->path, problem, filled);
}

static skw_status select_fields(skw_input *input, const skw_selection *selection) {
  const skw_reader *reader = input->reader;
  char problem[64];
  for (size_t i = 0; i < selection->field_count; i++)
    if (selection->fields[i] >= reader->info->field_count) {
      (void)snprintf(problem, sizeof problem, "there is no field %u", selection->fields[i]);
      return fail_fields(reader, problem);
    }
  bool any = false;
  for (size_t field = 0; field < reader->info->field_count; field++) {
    const bool wanted = selection->all_fields || (selection->field_count == 0 && field == 0) ||
                        is_listed(selection->fields, selection->field_count, field);
    if (!wanted || !skw_reader_field_rows(reader, field))
      continue;
    if (*reader->info->fields[field].problem)
      return skw_fail(SKW_ERROR_INPUT, "%s: field %zu: %s", reader->path, field,
                      reader->info->fields[field].problem);
    input->fields[field] = 1;
    any = true;
  }
  if (any)
    return SKW_OK;
  return fail_fields(reader, selection->field_count ? "the selected fields have no rows"
                                                    : "the default field has no rows");
}

static skw_status check_window(const skw_reader *reader, size_t number) {
  const skw_window *window = &reader->info->windows[number];
  if (window->channels == 0 || window->correlation_count == 0)
    return skw_fail(SKW_ERROR_INPUT,
                    "%s: window %zu lacks its channels, or its 1 to 4 correlations", reader->path,
                    number);
  for (uint32_t channel = 0; channel < window->channels; channel++)
    if (!(window->frequencies[channel] > 0) || isinf(window->frequencies[channel]))
      return skw_fail(SKW_ERROR_INPUT, "%s: channel %u of window %zu has the frequency %g Hz",
                      reader->path, channel, number, window->frequencies[channel]);
  return SKW_OK;
}

static skw_status select_windows(skw_input *input, const skw_selection *selection) {
  const skw_reader *reader = input->reader;
  const skw_set_info *info = reader->info;
  bool any = false;
  for (size_t window = 0; window < info->window_count; window++) {
    if (selection->window_count && !is_listed(selection->windows, selection->window_count,
                                              info->windows[window].spectral_window))
      continue;
    for (size_t field = 0; field < info->field_count; field++)
      if (input->fields[field] && reader->row_counts[field * info->window_count + window])
        input->windows[window] = 1;
    if (input->windows[window])
      SKW_TRY(check_window(reader, window));
    any |= input->windows[window];
  }
  if (any)
    return SKW_OK;
  return skw_fail(SKW_ERROR_INPUT, "%s: the spectral windows of -spws have no rows", reader->path);
}

static bool has_selected_correlation(const skw_window *window, const skw_selection *selection) {
  for (uint32_t i = 0; i < window->correlation_count; i++)
    for (size_t p = 0; p < selection->polarization_count; p++)
      if (window->correlations[i] == selection->polarizations[p])
        return true;
  return false;
}

/* -pol xx chooses windows as -spws does, so that the model of another hand stays as it is. */
static void select_hands(skw_context *context, skw_input *input, const skw_selection *selection) {
  const skw_set_info *info = input->reader->info;
  size_t selected = 0, having = 0;
  for (size_t w = 0; w < info->window_count; w++) {
    selected += input->windows[w];
    having += input->windows[w] && has_selected_correlation(&info->windows[w], selection);
  }
  if (skw_is_stokes(selection->polarizations[0]) || having == 0 || having == selected)
    return;
  for (size_t w = 0; w < info->window_count; w++)
    input->windows[w] = input->windows[w] && has_selected_correlation(&info->windows[w], selection);
  if (!selection->reopened)
    skw_log(context, SKW_LOG_INFO, "%s: -pol selects %zu of %zu windows", input->reader->path,
            having, selected);
}

static skw_status join_hands(skw_input *input) {
  const skw_reader *reader = input->reader;
  SKW_TRY(skw_hands_join(input->reader, input->windows));
  for (uint32_t w = 0; w < reader->info->window_count; w++)
    if (skw_hands_are_joined(reader, w) && reader->hands->members[w].first != w)
      input->windows[w] = 0;
  return SKW_OK;
}

static bool can_predict(const skw_set_info *info, const skw_window *window,
                        skw_correlation polarization) {
  for (uint32_t i = 0; i < window->correlation_count; i++) {
    const skw_complex share = skw_polarization_share(info, polarization, window->correlations[i]);
    if (share.re != 0 || share.im != 0)
      return true;
  }
  return false;
}

static skw_status fail_polarization(const skw_reader *reader, const skw_window *window,
                                    skw_correlation wanted) {
  char present[LIST_SIZE] = "";
  for (uint32_t i = 0; i < window->correlation_count; i++)
    list_add(present, skw_correlation_name(window->correlations[i]));
  return skw_fail(
      SKW_ERROR_INPUT, "%s: cannot use %s%s: only %s %s present in spectral window %u; see -pol",
      reader->path, skw_is_stokes(wanted) ? "Stokes " : "", skw_correlation_name(wanted), present,
      window->correlation_count == 1 ? "is" : "are", window->spectral_window);
}

skw_status skw_input_find_formulas(skw_context *context, skw_input *input,
                                   const skw_selection *selection, skw_range channels,
                                   unsigned access) {
  const skw_set_info *info = input->reader->info;
  const bool imaging = access & SKW_ACCESS_IMAGE;
  for (size_t p = 0; p < selection->polarization_count; p++) {
    const skw_correlation wanted = selection->polarizations[p];
    const skw_window *first_lacking = NULL;
    size_t windows = 0, lacking = 0;
    for (size_t w = 0; w < info->window_count; w++) {
      const skw_window *window = &info->windows[w];
      if (!skw_input_reaches(input, w, channels))
        continue;
      windows++;
      input->maps[w].formulas[p] = skw_formula_find(info, window, wanted);
      if (imaging ? input->maps[w].formulas[p].term_count : can_predict(info, window, wanted))
        continue;
      first_lacking = lacking++ ? first_lacking : window;
    }
    if (!first_lacking || (p > 0 && selection->spare_polarizations))
      continue;
    if (lacking == windows)
      return fail_polarization(input->reader, first_lacking, wanted);
    skw_log(context, skw_input_warning_level(selection),
            "%s: %zu of %zu windows, from spectral window %u, lack the correlations for %s, and %s",
            input->reader->path, lacking, windows, first_lacking->spectral_window,
            skw_correlation_name(wanted), imaging ? "add nothing to it" : "get nothing of it");
  }
  return SKW_OK;
}

static skw_status check_readable(const skw_reader *reader, const char *name) {
  const skw_column *column = skw_reader_column(reader, name);
  if (column && column->incomplete)
    return skw_fail(
        SKW_ERROR_INPUT, "%s: column %s is half written, by a run that did not finish; %s it again",
        reader->path, name, strcmp(name, SKW_CORRECTED_COLUMN) == 0 ? "write" : "predict");
  if (column)
    return SKW_OK;
  char present[LIST_SIZE] = "";
  for (size_t i = 0; i < reader->info->column_count; i++)
    list_add(present, reader->info->columns[i].name);
  return skw_fail(SKW_ERROR_INPUT, "%s: there is no column %s, only %s", reader->path, name,
                  present);
}

static skw_status check_writable(skw_context *context, skw_input *input, const char *column,
                                 unsigned access) {
  skw_reader *reader = input->reader;
  const bool imaging = access & SKW_ACCESS_IMAGE;
  if (imaging && !skw_reader_has_model_columns(reader)) {
    skw_log(context, SKW_LOG_INFO, "%s has no model column: the model goes only to its image",
            reader->path);
    return SKW_OK;
  }
  if (imaging && strcmp(column, input->data_column) == 0 && strcmp(column, "MODEL_DATA") != 0)
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "%s: the model would overwrite %s, the column that is being imaged",
                    reader->path, column);
  input->takes_model = true;
  return skw_reader_check_column(reader, column);
}

static skw_status check_correctable(const skw_input *input, const skw_selection *selection,
                                    unsigned access) {
  const bool uses_model = selection->subtract_model || access & SKW_ACCESS_MODEL;
  const bool is_data = strcmp(input->data_column, SKW_CORRECTED_COLUMN) == 0;
  if (is_data || (uses_model && strcmp(selection->model_column, SKW_CORRECTED_COLUMN) == 0))
    return skw_fail(SKW_ERROR_ARGUMENT, "%s: -write-corrected would overwrite %s, which is the %s",
                    input->reader->path, SKW_CORRECTED_COLUMN,
                    is_data ? "column that is being corrected" : "model column");
  /* A new column gets the unit of DATA. */
  const bool exists = skw_reader_column(input->reader, SKW_CORRECTED_COLUMN);
  const char *unit = skw_reader_unit(input->reader, exists ? SKW_CORRECTED_COLUMN : "DATA");
  if (skw_unit_worth(skw_unit_parse(unit), 1) != skw_unit_worth(input->unit, 1))
    return skw_fail(
        SKW_ERROR_INPUT, "%s: -write-corrected: the unit of %s, '%s', is not that of %s",
        input->reader->path, SKW_CORRECTED_COLUMN, *unit ? unit : "Jy", input->data_column);
  return skw_reader_check_column(input->reader, SKW_CORRECTED_COLUMN);
}

static void compare_units(skw_context *context, const skw_input *input,
                          const skw_selection *selection) {
  const char *named = skw_reader_unit(input->reader, selection->model_column);
  const skw_sample_unit unit = skw_unit_parse(named);
  if (skw_reader_column(input->reader, selection->model_column) &&
      skw_unit_worth(unit, 1) != skw_unit_worth(input->unit, 1))
    skw_log(context, skw_input_warning_level(selection),
            "%s: the unit of %s is '%s', but its numbers are taken in the unit of %s",
            input->reader->path, selection->model_column, *named ? named : "Jy",
            input->data_column);
}

static skw_status check_columns(skw_context *context, skw_input *input,
                                const skw_selection *selection, unsigned access) {
  const bool corrects = selection->gain_tables || selection->writes_corrected;
  input->data_column = selection->data_column ? selection->data_column
                       : corrects             ? "DATA"
                                              : skw_reader_default_column(input->reader);
  input->unit = skw_unit_parse(skw_reader_unit(input->reader, input->data_column));
  if (selection->subtract_model || access & SKW_ACCESS_MODEL)
    compare_units(context, input, selection);
  if (access & SKW_ACCESS_IMAGE) {
    SKW_TRY(check_readable(input->reader, input->data_column));
    if (selection->subtract_model ||
        (selection->continues_model && skw_reader_column(input->reader, selection->model_column)))
      SKW_TRY(check_readable(input->reader, selection->model_column));
  }
  if (selection->writes_corrected)
    SKW_TRY(check_correctable(input, selection, access));
  if (access & SKW_ACCESS_MODEL)
    return check_writable(context, input, selection->model_column, access);
  return SKW_OK;
}

skw_status skw_input_open(skw_context *context, const char *path, const skw_selection *selection,
                          unsigned access, skw_input *input) {
  SKW_TRY(skw_reader_open(skw_context_services(context), path, &input->reader));
  const skw_set_info *info = input->reader->info;
  input->fields = skw_allocate_zeroed(info->field_count, 1);
  input->windows = skw_allocate_zeroed(info->window_count, 1);
  input->maps = skw_allocate_zeroed(info->window_count, sizeof *input->maps);
  if (!input->fields || !input->windows || !input->maps)
    return SKW_ERROR_MEMORY;
  SKW_TRY(select_fields(input, selection));
  SKW_TRY(select_windows(input, selection));
  select_hands(context, input, selection);
  SKW_TRY(join_hands(input));
  return check_columns(context, input, selection, access);
}

void skw_input_close(skw_input *input) {
  if (!input->reader)
    return;
  for (size_t window = 0; input->maps && window < input->reader->info->window_count; window++) {
    skw_release(input->maps[window].merged);
    skw_release(input->maps[window].file_order);
  }
  skw_release(input->maps);
  skw_release(input->windows);
  skw_release(input->fields);
  skw_reader_close(input->reader);
}

skw_status skw_input_batches(const skw_input *input, const uint8_t *windows, skw_range time_steps,
                             size_t max_rows, skw_batches *batches) {
  const size_t steps = input->reader->time_count;
  *batches = (skw_batches){0};
  if (time_steps.first >= steps)
    return SKW_OK;
  const skw_row_selection rows = {.fields = input->fields,
                                  .windows = windows,
                                  .first_time = time_steps.first,
                                  .end_time = time_steps.end < steps ? time_steps.end : steps,
                                  .max_rows = max_rows,
                                  .part = input->part,
                                  .parts = input->parts};
  return skw_reader_batches(input->reader, &rows, batches);
}

uint64_t skw_input_rows(const skw_input *input, size_t window, skw_range time_steps) {
  const skw_range fields = skw_reader_fields_in(input->reader, time_steps);
  skw_range rows = {0, 0};
  for (size_t field = fields.first; field < fields.end; field++)
    if (input->fields[field])
      rows.end += skw_range_size(skw_reader_places_in(input->reader, field, window, time_steps));
  return skw_range_size(input->parts > 1 ? skw_range_part(rows, input->part, input->parts) : rows);
}

skw_range skw_channels_within(const uint32_t *merged, size_t count, skw_range wanted) {
  return (skw_range){skw_count_channels_below(merged, count, wanted.first),
                     skw_count_channels_below(merged, count, wanted.end)};
}

skw_range skw_input_channels(const skw_input *input, size_t window, skw_range wanted) {
  const size_t count = input->windows[window] ? input->reader->info->windows[window].channels : 0;
  return skw_channels_within(input->maps[window].merged, count, wanted);
}
