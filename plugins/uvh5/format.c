/* The module's table, and reading the data. */
#include <erfam.h>
#include <string.h>

#include "h5parm.h"

static void close_set(skw_set *set) {
  uvh5_lock();
  H5Tclose(set->complex_type);
  H5Tclose(set->flag_type);
  H5Dclose(set->data);
  H5Dclose(set->flags);
  H5Dclose(set->weights);
  H5Fclose(set->file);
  uvh5_unlock();
  void *arrays[] = {set->dates,         set->uvw,           set->delays,   set->record_stations,
                    set->record_fields, set->window_starts, set->stations, set->fields,
                    set->centres,       set->windows,       set->widths,   set->frequencies,
                    set->notes,         set->durations};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    set->services->release(arrays[i]);
  set->services->release(set);
}

static skw_status read_metadata(skw_set *set, const char *path) {
  set->complex_type = H5Tcreate(H5T_COMPOUND, sizeof(skw_complex));
  H5Tinsert(set->complex_type, "r", offsetof(skw_complex, re), H5T_NATIVE_FLOAT);
  H5Tinsert(set->complex_type, "i", offsetof(skw_complex, im), H5T_NATIVE_FLOAT);
  SKW_TRY(uvh5_open_file(set, path));
  SKW_TRY(uvh5_read_header(set));
  SKW_TRY(uvh5_read_centres(set));
  SKW_TRY(uvh5_read_meaning(set));
  /* h5py's booleans are one-byte enumerations, which are fastest read as they are. */
  set->flag_type = H5Dget_type(set->flags);
  if (H5Tget_size(set->flag_type) != 1) {
    H5Tclose(set->flag_type);
    set->flag_type = H5Tcopy(H5T_NATIVE_INT8);
  }
  set->float_type = H5T_NATIVE_FLOAT;
  return uvh5_phase(set);
}

static skw_status open_set(const skw_services *services, const char *path, skw_set **set,
                           const skw_set_info **info) {
  skw_set *opened = services->allocate(1, sizeof *opened);
  if (!opened)
    return SKW_ERROR_MEMORY;
  *opened = (skw_set){.services = services, .file = -1, .data = -1, .flags = -1, .weights = -1};
  uvh5_lock();
  const skw_status status = read_metadata(opened, path);
  uvh5_unlock();
  if (status != SKW_OK) {
    close_set(opened);
    return status;
  }
  *set = opened;
  *info = &opened->info;
  return SKW_OK;
}

static double time_of(const skw_set *set, size_t record) {
  return (set->dates[record] - ERFA_DJM0) * ERFA_DAYSEC;
}

static skw_status read_keys(skw_set *set, uint64_t first_row, size_t rows, skw_row_key *keys) {
  for (size_t i = 0; i < rows; i++) {
    const size_t record = (first_row + i) / set->info.window_count;
    keys[i] = (skw_row_key){time_of(set, record), set->record_fields[record],
                            (int32_t)((first_row + i) % set->info.window_count)};
  }
  return SKW_OK;
}

/* One window of consecutive records. With the same shape in memory, HDF5 copies whole chunks. */
static skw_status read_slab(skw_set *set, hid_t dataset, hid_t type, const skw_chunk *run,
                            void *values) {
  const skw_window *window = &set->windows[run->window];
  const size_t channel = set->window_starts[run->window], skipped = !set->four_axes;
  hsize_t start[] = {0, channel / set->band_channels, channel % set->band_channels, 0};
  hsize_t count[] = {0, 1, window->channels, window->correlation_count};
  start[skipped] = run->row_numbers[0] / set->info.window_count;
  count[skipped] = run->rows;
  uvh5_lock();
  const hid_t stored = H5Dget_space(dataset);
  const hid_t memory = H5Screate_simple(3 + set->four_axes, count + skipped, NULL);
  const int done = H5Sselect_hyperslab(stored, H5S_SELECT_SET, start + skipped, NULL,
                                       count + skipped, NULL) >= 0 &&
                   H5Dread(dataset, type, memory, stored, H5P_DEFAULT, values) >= 0;
  const char *name = dataset == set->data    ? "visdata"
                     : dataset == set->flags ? "flags"
                                             : "nsamples";
  const skw_status status = done ? SKW_OK : uvh5_fail(set, name);
  H5Sclose(memory);
  H5Sclose(stored);
  uvh5_unlock();
  return status;
}

/* Takes out the delay, and conjugates. */
static void convert_cell(const skw_window *window, double delay, skw_complex *values) {
  for (size_t channel = 0; channel < window->channels; channel++) {
    const double turns = delay * window->frequencies[channel] / SKW_SPEED_OF_LIGHT;
    const float angle = delay == 0 ? 0 : (float)(ERFA_D2PI * (turns - rint(turns)));
    const float sine = sinf(angle), cosine = cosf(angle);
    for (size_t c = 0; c < window->correlation_count; c++, values++)
      *values = (skw_complex){values->re * cosine + values->im * sine,
                              values->re * sine - values->im * cosine};
  }
}

static skw_status read_values(skw_set *set, const skw_chunk *run, skw_complex *values) {
  const skw_window *window = &set->windows[run->window];
  SKW_TRY(read_slab(set, set->data, set->complex_type, run, values));
  for (size_t i = 0; i < run->rows; i++)
    convert_cell(window,
                 set->delays ? set->delays[run->row_numbers[i] / set->info.window_count] : 0,
                 values + i * skw_window_cell(window));
  return SKW_OK;
}

/* nsamples counts integrations, so a long one is worth more than a short one. */
static skw_status read_weights(skw_set *set, const skw_chunk *run, float *weights) {
  const size_t cell = skw_window_cell(&set->windows[run->window]);
  SKW_TRY(read_slab(set, set->weights, set->float_type, run, weights));
  for (size_t i = 0; set->durations && i < run->rows; i++) {
    const float duration = (float)set->durations[run->row_numbers[i] / set->info.window_count];
    for (size_t k = 0; k < cell; k++)
      weights[i * cell + k] *= duration;
  }
  return SKW_OK;
}

static skw_status read_run(skw_set *set, const skw_chunk *run, size_t item, const skw_rows *rows) {
  const size_t items = run->rows * skw_window_cell(&set->windows[run->window]);
  if (rows->data)
    SKW_TRY(read_values(set, run, rows->data + item));
  if (rows->model)
    SKW_TRY(read_values(set, run, rows->model + item));
  if (rows->weights)
    SKW_TRY(read_weights(set, run, rows->weights + item));
  if (!rows->flags)
    return SKW_OK;
  SKW_TRY(read_slab(set, set->flags, set->flag_type, run, rows->flags + item));
  for (size_t i = item; i < item + items; i++)
    rows->flags[i] = rows->flags[i] != 0;
  return SKW_OK;
}

static skw_status read_rows(skw_set *set, const skw_chunk *chunk, const skw_rows *rows) {
  const size_t windows = set->info.window_count;
  for (size_t i = 0; i < chunk->rows; i++) {
    const size_t record = chunk->row_numbers[i] / windows;
    for (size_t axis = 0; rows->uvw && axis < 3; axis++)
      rows->uvw[3 * i + axis] = -set->uvw[3 * record + axis];
    if (rows->times)
      rows->times[i] = time_of(set, record);
    if (rows->stations)
      memcpy(rows->stations + 2 * i, set->record_stations + 2 * record, 2 * sizeof(int32_t));
    if (rows->row_flags)
      rows->row_flags[i] = 0;
  }
  for (size_t first = 0; first < chunk->rows;) {
    skw_chunk run = {chunk->window, chunk->field, 1, chunk->row_numbers + first};
    while (first + run.rows < chunk->rows &&
           run.row_numbers[run.rows] == run.row_numbers[0] + run.rows * windows)
      run.rows++;
    SKW_TRY(read_run(set, &run, first * skw_window_cell(&set->windows[chunk->window]), rows));
    first += run.rows;
  }
  return SKW_OK;
}

SKW_EXPORT const skw_format skyweft_reader = {
    .abi = SKW_READER_ABI,
    .struct_size = sizeof(skw_format),
    .name = "uvh5",
    .description = "UVH5",
    .open = open_set,
    .close = close_set,
    .keys = read_keys,
    .read = read_rows,
    .read_gains = h5parm_read,
    .encode_gains = h5parm_encode,
};
