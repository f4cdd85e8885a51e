/* Between a file's cells and a slab's samples. */
#include <string.h>

#include "vis/cells.h"
#include "vis/gains/correction.h"
#include "vis/hands.h"
#include "vis/pieces.h"
#include "vis/slab.h"

static const skw_cell_loops *loops_for(const skw_slab *slab) {
  return SKW_PICK_VARIANT(skw_context_services(slab->observation->context)->isa, skw_cell_loops);
}

static const skw_window *window_of(const skw_slab *slab, const skw_slab_part *part) {
  return &slab->input->reader->info->windows[part->window];
}

static size_t largest_cell(const skw_slab *slab) {
  size_t largest = 0;
  for (size_t p = 0; p < slab->part_count; p++)
    if (skw_window_cell(window_of(slab, &slab->parts[p])) > largest)
      largest = skw_window_cell(window_of(slab, &slab->parts[p]));
  return largest;
}

static size_t sample_index(const skw_slab *slab, size_t polarization, size_t row, size_t column) {
  return (polarization * slab->rows + row) * slab->channels + column;
}

static size_t value_planes(const skw_slab *slab) {
  return slab->observation->selection.polarization_count + skw_slab_more_planes(slab->columns);
}

/* A direction of 1 goes from the field's centre to the observation's, and -1 comes back. */
static void rephase(skw_slab *slab, skw_range rows, double direction) {
  if (!slab->paths)
    return;
  const skw_cell_loops *loops = loops_for(slab);
  for (size_t p = 0; p < value_planes(slab); p++)
    for (size_t r = rows.first; r < rows.end; r++)
      loops->turn(slab->channels, direction * slab->paths[r], slab->wavenumbers,
                  slab->values + sample_index(slab, p, r, 0));
}

/* A direction of 1 goes from the file's unit to the observation's, and -1 comes back. */
static void convert_unit(skw_slab *slab, skw_range rows, int direction) {
  const skw_sample_unit unit = slab->input->unit;
  if (!skw_unit_is_converted(unit))
    return;
  for (size_t p = 0; p < value_planes(slab); p++)
    for (size_t r = rows.first; r < rows.end; r++) {
      skw_complex *values = slab->values + sample_index(slab, p, r, 0);
      for (size_t c = 0; c < slab->channels; c++) {
        const double scale = skw_unit_worth(unit, slab->wavenumbers[c]);
        const float factor = (float)(direction > 0 ? scale : 1 / scale);
        values[c] = (skw_complex){factor * values[c].re, factor * values[c].im};
      }
    }
}

/* Puts the channels of each row in ascending order. `spare` has room for one row. */
static void sort_channels(const skw_window *window, const uint32_t *file_order, size_t rows,
                          size_t item_size, void *cells, void *spare) {
  const size_t channel_bytes = window->correlation_count * item_size;
  const size_t row_bytes = window->channels * channel_bytes;
  for (char *row = cells; rows--; row += row_bytes) {
    memcpy(spare, row, row_bytes);
    for (size_t c = 0; c < window->channels; c++)
      memcpy(row + c * channel_bytes, (char *)spare + file_order[c] * channel_bytes, channel_bytes);
  }
}

static void mark_dropped_rows(skw_slab *slab, const skw_slab_part *part, skw_range rows,
                              size_t polarization) {
  for (size_t r = rows.first; r < rows.end; r++) {
    if (part->row_causes[r] == SKW_DROP_CAUSES)
      continue;
    const float mark = skw_drop_mark((skw_drop_cause)part->row_causes[r]);
    float *weights = slab->weights + sample_index(slab, polarization, r, part->column);
    for (size_t c = 0; c < skw_range_size(part->channels); c++)
      weights[c] = weights[c] < mark ? weights[c] : mark;
  }
}

/* Into a slab's samples, from `first`. `spare` has room for the cells' data. */
static void apply_formula(skw_slab *slab, const skw_cells *cells, const skw_formula *formula,
                          size_t first, skw_complex *spare) {
  const skw_cell_loops *loops = loops_for(slab);
  skw_complex *values = slab->values ? slab->values + first : NULL;
  float *weights = slab->weights + first;
  if (formula->term_count > 0)
    loops->combine(cells, &formula->terms[0], slab->channels, values, weights);
  if (formula->term_count == 1)
    return;
  float *spare_weights = (float *)(spare + cells->rows * cells->channels);
  if (formula->term_count == 2)
    loops->combine(cells, &formula->terms[1], cells->channels, values ? spare : NULL,
                   spare_weights);
  const bool lacking = formula->term_count == 0;
  for (size_t r = 0, k = 0; r < cells->rows; r++)
    for (size_t i = r * slab->channels; i < r * slab->channels + cells->channels; i++, k++) {
      weights[i] = lacking ? skw_drop_mark(SKW_DROP_NO_HAND) : fminf(weights[i], spare_weights[k]);
      if (values)
        values[i] = lacking ? (skw_complex){0, 0}
                            : (skw_complex){values[i].re + spare[k].re, values[i].im + spare[k].im};
    }
}

/* Before the first polarisation, whose weights it writes too. */
static void form_differences(skw_slab *slab, const skw_cells *cells, skw_recipe recipe,
                             size_t first) {
  recipe.sign = -recipe.sign;
  if (recipe.first == recipe.second)
    recipe.factor = (skw_complex){0, 0};
  loops_for(slab)->combine(cells, &recipe, slab->channels, skw_slab_differences(slab) + first,
                           slab->weights + first);
}

/* After the polarisations. `spare` has room for a weight of each channel of the cells. */
static void form_hands(skw_slab *slab, const skw_cells *cells, const skw_window *window,
                       size_t first, float *spare) {
  const size_t polarizations = slab->observation->selection.polarization_count;
  for (size_t h = 0; h < skw_slab_hand_count(slab->columns); h++) {
    const skw_formula stored = skw_formula_stored(window, skw_hand_of(window, h));
    skw_cells row = *cells;
    row.rows = 1;
    for (size_t r = 0; r < cells->rows;
         r++, row.data += cells->row_stride, row.weights += cells->row_stride) {
      const size_t start = first + r * slab->channels;
      loops_for(slab)->combine(&row, stored.terms, 0,
                               slab->values + sample_index(slab, polarizations + h, 0, start),
                               spare);
      float *weights = slab->weights + start;
#pragma omp simd
      for (size_t c = 0; c < cells->channels; c++)
        weights[c] = spare[c] > 0 || weights[c] <= 0 ? weights[c] : spare[c];
    }
  }
}

static void share_least_weight(skw_slab *slab, skw_range rows) {
  const size_t polarizations = slab->observation->selection.polarization_count;
  const size_t count = skw_range_size(rows) * slab->channels;
  float *least = slab->weights + sample_index(slab, 0, rows.first, 0);
  for (size_t p = 1; p < polarizations; p++) {
    const float *own = slab->weights + sample_index(slab, p, rows.first, 0);
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      least[i] = own[i] < least[i] ? own[i] : least[i];
  }
  for (size_t p = 1; p < polarizations; p++)
    memcpy(slab->weights + sample_index(slab, p, rows.first, 0), least, count * sizeof *least);
}

/* The scratch memory for each number of a cell: data, model, weight and flag. */
enum { READ_BYTES = 2 * sizeof(skw_complex) + sizeof(float) + 1 };

typedef struct reading {
  skw_slab *slab;
  skw_correction *correction; /* NULL without gains */
} reading;

static skw_status read_part(const reading *state, const skw_slab_part *part, skw_range rows,
                            skw_complex *scratch) {
  skw_slab *slab = state->slab;
  const skw_selection *selection = &slab->observation->selection;
  const skw_window *window = window_of(slab, part);
  const skw_window_map *map = &slab->input->maps[part->window];
  const skw_chunk chunk = skw_slab_chunk(slab, part, rows);
  const size_t count = chunk.rows * skw_window_cell(window);
  skw_complex *data = scratch, *spare = scratch + count;
  float *weights = (float *)(spare + count);
  const skw_rows read = {.struct_size = sizeof read,
                         .flags = (uint8_t *)(weights + count),
                         .weights = weights,
                         .data = slab->values ? data : NULL,
                         .model = slab->values && selection->subtract_model ? spare : NULL,
                         .data_column = slab->input->data_column,
                         .model_column = selection->model_column};
  SKW_TRY(skw_reader_read(slab->input->reader, &chunk, &read));
  const skw_cell_loops *loops = loops_for(slab);
  loops->apply_flags(count, read.flags, state->correction ? NULL : read.model, read.data, weights);
  if (state->correction)
    skw_correction_apply(state->correction, (size_t)(part - slab->parts), rows, &read);
  if (skw_hands_are_joined(slab->input->reader, part->window))
    for (size_t i = 0; i < count; i++)
      weights[i] = read.flags[i] == SKW_FLAG_ABSENT ? skw_drop_mark(SKW_DROP_NO_HAND) : weights[i];
  if (map->file_order) {
    if (read.data)
      sort_channels(window, map->file_order, chunk.rows, sizeof *data, data, spare);
    sort_channels(window, map->file_order, chunk.rows, sizeof *weights, weights, spare);
  }

  const size_t skipped = part->channels.first * window->correlation_count;
  const skw_cells cells = {.rows = chunk.rows,
                           .row_stride = skw_window_cell(window),
                           .channels = skw_range_size(part->channels),
                           .correlations = window->correlation_count,
                           .data = data + skipped,
                           .weights = weights + skipped};
  if (slab->columns & SKW_SLAB_DIFFERENCES)
    form_differences(slab, &cells, map->formulas[0].terms[0],
                     sample_index(slab, 0, rows.first, part->column));
  for (size_t p = 0; p < selection->polarization_count; p++) {
    const size_t first = sample_index(slab, p, rows.first, part->column);
    apply_formula(slab, &cells, &map->formulas[p], first, spare);
    mark_dropped_rows(slab, part, rows, p);
  }
  form_hands(slab, &cells, window, sample_index(slab, 0, rows.first, part->column), (float *)spare);
  return SKW_OK;
}

static skw_status read_rows(void *user, skw_range rows, void *scratch) {
  const reading *state = user;
  skw_slab *slab = state->slab;
  for (size_t p = 0; p < slab->part_count; p++)
    SKW_TRY(read_part(state, &slab->parts[p], rows, scratch));
  if (slab->columns & SKW_SLAB_ONE_WEIGHT)
    share_least_weight(slab, rows);
  if (!slab->values)
    return SKW_OK;
  rephase(slab, rows, 1);
  convert_unit(slab, rows, 1);
  return SKW_OK;
}

static skw_status read_corrected(skw_context *context, skw_slab *slab, size_t row_bytes) {
  reading state = {slab, NULL};
  SKW_TRY(
      skw_correction_create(slab->observation, slab->input, slab->part_count, &state.correction));
  for (const skw_slab_part *part = slab->parts; part < slab->parts + slab->part_count; part++)
    skw_correction_add(state.correction, part->window, part->channels);
  const skw_row_names rows = {slab->rows, slab->stations, slab->times};
  const skw_status status =
      skw_correction_run(context, state.correction, rows, row_bytes, read_rows, &state);
  skw_correction_destroy(state.correction);
  return status;
}

skw_status skw_slab_read(skw_context *context, skw_slab *slab) {
  const size_t count = sample_index(slab, slab->observation->selection.polarization_count, 0, 0);
  const bool with_values = !(slab->columns & SKW_SLAB_NO_VALUES);
  if (with_values)
    slab->values = skw_allocate(sample_index(slab, value_planes(slab), 0, 0), sizeof *slab->values);
  slab->weights = skw_allocate(count, sizeof *slab->weights);
  if ((with_values && !slab->values) || !slab->weights)
    return SKW_ERROR_MEMORY;
  const size_t row_bytes = largest_cell(slab) * READ_BYTES;
  if (slab->observation->gains)
    return read_corrected(context, slab, row_bytes);
  return skw_share_rows(context, slab->observation, (skw_range){0, slab->rows}, row_bytes,
                        read_rows, &(reading){slab, NULL});
}

static bool is_selected(uint8_t row_cause) {
  return row_cause != SKW_DROP_AUTOCORRELATION && row_cause != SKW_DROP_BASELINE_LENGTH;
}

static bool replaces_whole_cells(const skw_slab *slab, const skw_slab_part *part, skw_range rows) {
  for (size_t r = rows.first; r < rows.end; r++)
    if (!is_selected(part->row_causes[r]))
      return false;
  return skw_range_size(part->channels) == window_of(slab, part)->channels;
}

/* Sets the selected rows and channels of `cells` from a plane of values, or adds it.
 * A row that has no finite place in the uv plane gets zeros. */
static void fill_plane(const skw_slab *slab, const skw_slab_part *part, skw_range rows, size_t p,
                       bool adds, skw_complex *cells) {
  static const skw_complex none[SKW_MAX_CORRELATIONS];
  const skw_window *window = window_of(slab, part);
  const skw_cell_loops *loops = loops_for(slab);
  const uint32_t *file_order = slab->input->maps[part->window].file_order;
  const size_t correlations = window->correlation_count;
  const size_t run = file_order ? 1 : skw_range_size(part->channels);
  skw_complex shares[SKW_MAX_CORRELATIONS];
  const skw_selection *selection = &slab->observation->selection;
  const size_t count = selection->polarization_count;
  for (size_t i = 0; i < correlations; i++)
    shares[i] = p < count
                    ? skw_polarization_share(slab->input->reader->info, selection->polarizations[p],
                                             window->correlations[i])
                    : (skw_complex){window->correlations[i] == skw_hand_of(window, p - count), 0};
  for (size_t r = rows.first; r < rows.end; r++, cells += skw_window_cell(window)) {
    if (!is_selected(part->row_causes[r]))
      continue;
    const skw_complex *values = slab->values + sample_index(slab, p, r, part->column);
    for (size_t c = part->channels.first; c < part->channels.end; c += run, values += run)
      loops->spread(run, correlations, part->row_causes[r] == SKW_DROP_NOT_FINITE ? none : shares,
                    values, adds, cells + (file_order ? file_order[c] : c) * correlations);
  }
}

static void fill_cells(const skw_slab *slab, const skw_slab_part *part, skw_range rows,
                       skw_complex *cells) {
  const size_t polarizations = slab->observation->selection.polarization_count;
  const size_t hands = skw_slab_hand_count(slab->columns), first = hands ? polarizations : 0;
  for (size_t p = first; p < polarizations + hands; p++)
    fill_plane(slab, part, rows, p, p > first, cells);
}

void skw_slab_cells(const skw_slab *slab, const skw_slab_part *part, skw_range rows,
                    skw_complex *cells) {
  memset(cells, 0, skw_range_size(rows) * skw_window_cell(window_of(slab, part)) * sizeof *cells);
  fill_cells(slab, part, rows, cells);
}

static skw_status write_rows(void *user, skw_range rows, void *scratch) {
  skw_slab *slab = user;
  rephase(slab, rows, -1);
  convert_unit(slab, rows, -1);
  for (const skw_slab_part *part = slab->parts; part < slab->parts + slab->part_count; part++) {
    const skw_chunk chunk = skw_slab_chunk(slab, part, rows);
    const skw_rows old = {.struct_size = sizeof old,
                          .model = scratch,
                          .model_column = slab->observation->selection.model_column};
    if (!replaces_whole_cells(slab, part, rows))
      SKW_TRY(skw_reader_read(slab->input->reader, &chunk, &old));
    fill_cells(slab, part, rows, scratch);
    SKW_TRY(skw_reader_write_column(slab->input->reader, &chunk, scratch));
  }
  return SKW_OK;
}

skw_status skw_slab_write(skw_context *context, skw_slab *slab) {
  return skw_share_rows(context, slab->observation, (skw_range){0, slab->rows},
                        largest_cell(slab) * sizeof(skw_complex), write_rows, slab);
}
