/* The groups of a UVFITS file. cfitsio fetches the bytes; threads decode them side by side. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "math/units.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "vis/formats/uvfits_layout.h"

static size_t number_bytes(const skw_set *set) {
  return (size_t)abs(set->bitpix) / 8;
}

static inline double decode(int bitpix, const unsigned char *bytes, size_t index) {
  union {
    uint16_t bits16;
    uint32_t bits32;
    uint64_t bits64;
    float single;
    double twice;
  } number;
  if (bitpix == 16) {
    memcpy(&number, bytes + 2 * index, 2);
    return (int16_t)be16toh(number.bits16);
  }
  if (bitpix == -64) {
    memcpy(&number, bytes + 8 * index, 8);
    number.bits64 = be64toh(number.bits64);
    return number.twice;
  }
  memcpy(&number, bytes + 4 * index, 4);
  number.bits32 = be32toh(number.bits32);
  return bitpix == 32 ? (double)(int32_t)number.bits32 : (double)number.single;
}

static skw_status fetch(skw_set *set, uint64_t group, size_t first, size_t count, void *bytes) {
  const size_t offset = (group * set->group_numbers + first) * number_bytes(set);
  const size_t length = count * number_bytes(set);
  int code = 0;
  /* Unless cfitsio was built for threads, even separate files must take turns. */
  static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_t *lock = fits_is_reentrant() ? &set->lock : &library_lock;
  pthread_mutex_lock(lock);
  fits_read_ext(set->file, (LONGLONG)offset, (LONGLONG)length, bytes, &code);
  pthread_mutex_unlock(lock);
  return skw_fits_status(code, SKW_ERROR_INPUT, "a group");
}

static skw_status read_parameters(skw_set *set, uint64_t group, double values[UVFITS_ROLES]) {
  unsigned char bytes[UVFITS_MAX_PARAMETERS * sizeof(double)];
  SKW_TRY(fetch(set, group, 0, set->parameter_count, bytes));
  memcpy(values, set->offsets, sizeof set->offsets);
  for (size_t i = 0; i < set->parameter_count; i++)
    values[set->parameters[i].role] += set->parameters[i].scale * decode(set->bitpix, bytes, i);
  return SKW_OK;
}

/* Its fraction, if any, numbers the subarray. */
static int32_t whole(double value) {
  return fabs(value) < 1e9 ? (int32_t)floor(value + 0.004) : -1;
}

static int32_t position_of(const int *numbers, size_t count, int32_t number) {
  for (size_t i = 0; i < count; i++)
    if (numbers[i] == number)
      return (int32_t)i;
  return -1;
}

static skw_status key_of_group(skw_set *set, uint64_t group, skw_row_key *key) {
  double values[UVFITS_ROLES];
  SKW_TRY(read_parameters(set, group, values));
  const int32_t source = whole(values[UVFITS_SOURCE]), setup = whole(values[UVFITS_SETUP]);
  *key = (skw_row_key){.time = values[UVFITS_DATE] * SKW_SECONDS_A_DAY};
  if (set->source_numbers)
    key->field = position_of(set->source_numbers, set->info.field_count, source);
  if (key->field < 0 || (!set->source_numbers && source != set->only_source))
    return skw_fail(SKW_ERROR_INPUT, "source %d is in no AIPS SU table", source);
  if (set->setup_count > 1)
    key->window = position_of(set->setup_numbers, set->setup_count, setup);
  if (key->window < 0)
    return skw_fail(SKW_ERROR_INPUT, "frequency set-up %d is not in the AIPS FQ table", setup);
  key->window += (int32_t)(set->source_tunings[key->field] * set->setup_count);
  key->window *= (int32_t)set->ifs.length;
  return SKW_OK;
}

skw_status skw_uvfits_keys(skw_set *set, uint64_t first_row, size_t rows, skw_row_key *keys) {
  skw_row_key key = {0};
  for (size_t i = 0; i < rows; i++) {
    const uint64_t row = first_row + i;
    if (i == 0 || row % set->ifs.length == 0)
      SKW_TRY(key_of_group(set, row / set->ifs.length, &key));
    keys[i] = key;
    keys[i].window += (int32_t)(row % set->ifs.length);
  }
  return SKW_OK;
}

/* Each group may use either encoding of a baseline. */
static void decode_stations(const skw_set *set, const double *values, int32_t stations[2]) {
  const int32_t baseline = whole(values[UVFITS_BASELINE]);
  if (set->has[UVFITS_FIRST] && set->has[UVFITS_SECOND]) {
    stations[0] = whole(values[UVFITS_FIRST]) - 1;
    stations[1] = whole(values[UVFITS_SECOND]) - 1;
  } else if (baseline > 65536) {
    stations[0] = (baseline - 65536) / 2048 - 1;
    stations[1] = (baseline - 65536) % 2048 - 1;
  } else {
    stations[0] = baseline / 256 - 1;
    stations[1] = baseline % 256 - 1;
  }
}

static skw_status read_coordinates(skw_set *set, uint64_t group, size_t i, const skw_rows *rows) {
  double values[UVFITS_ROLES];
  SKW_TRY(read_parameters(set, group, values));
  for (size_t axis = 0; rows->uvw && axis < 3; axis++)
    rows->uvw[3 * i + axis] = values[UVFITS_U + axis] * SKW_SPEED_OF_LIGHT;
  if (rows->times)
    rows->times[i] = values[UVFITS_DATE] * SKW_SECONDS_A_DAY;
  if (rows->stations)
    decode_stations(set, values, rows->stations + 2 * i);
  return SKW_OK;
}

static inline float datum(const skw_set *set, const unsigned char *bytes, size_t index) {
  const double stored = decode(set->bitpix, bytes, index);
  /* Subtracting keeps the sign of a weight of -0. */
  return stored == set->blank ? NAN : (float)(stored * set->scale - (0 - set->zero));
}

/* A weight's sign is its flag. */
static void decode_cell(const skw_set *set, const unsigned char *bytes, size_t item,
                        const skw_rows *rows) {
  const size_t part = set->parts.stride;
  for (size_t channel = 0; channel < set->channels.length; channel++) {
    for (size_t c = 0; c < set->correlations.length; c++, item++) {
      const size_t at = channel * set->channels.stride + c * set->correlations.stride;
      const float weight = set->parts.length == 3 ? datum(set, bytes, at + 2 * part) : 1;
      const skw_complex value = {datum(set, bytes, at), datum(set, bytes, at + part)};
      if (rows->data)
        rows->data[item] = value;
      if (rows->model)
        rows->model[item] = value;
      if (rows->weights)
        rows->weights[item] = set->weight_scale * fabsf(weight);
      if (rows->flags)
        rows->flags[item] = signbit(weight) != 0;
    }
  }
}

static size_t reach(const uvfits_axis *axis) {
  return (axis->length - 1) * axis->stride;
}

skw_status skw_uvfits_read(skw_set *set, const skw_chunk *chunk, const skw_rows *rows) {
  const size_t first = set->parameter_count + chunk->window % set->ifs.length * set->ifs.stride;
  const size_t count = reach(&set->parts) + reach(&set->correlations) + reach(&set->channels) + 1;
  const size_t cell = set->channels.length * set->correlations.length;
  const int wants_cells = rows->data || rows->model || rows->weights || rows->flags;
  unsigned char *bytes = skw_allocate(count, number_bytes(set));
  skw_status status = bytes ? SKW_OK : SKW_ERROR_MEMORY;
  if (rows->row_flags)
    memset(rows->row_flags, 0, chunk->rows);
  for (size_t i = 0; status == SKW_OK && i < chunk->rows; i++) {
    const uint64_t group = chunk->row_numbers[i] / set->ifs.length;
    if (rows->uvw || rows->times || rows->stations)
      status = read_coordinates(set, group, i, rows);
    if (status == SKW_OK && wants_cells)
      status = fetch(set, group, first, count, bytes);
    if (status == SKW_OK && wants_cells)
      decode_cell(set, bytes, i * cell, rows);
  }
  skw_release(bytes);
  return status;
}

/* UU-L names wavelengths, but writers keep that name after they have scaled to seconds. Nearly
 * every baseline is longer than two wavelengths, and none has been as long as two light seconds. */
static skw_status scale_wavelengths(skw_set *set) {
  enum { SAMPLES = 64 };
  int votes = 0;
  for (uint64_t i = 0; i < SAMPLES; i++) {
    double values[UVFITS_ROLES];
    SKW_TRY(read_parameters(set, i * set->groups / SAMPLES, values));
    const double length = hypot(values[UVFITS_U], values[UVFITS_V]);
    votes += (length > 2) - (length > 0 && length <= 2);
  }
  for (size_t i = 0; votes > 0 && i < set->parameter_count; i++)
    if (set->parameters[i].role <= UVFITS_W)
      set->parameters[i].scale /= set->channels.value;
  for (uvfits_role role = UVFITS_U; votes > 0 && role <= UVFITS_W; role++)
    set->offsets[role] /= set->channels.value;
  return SKW_OK;
}

static skw_status read_metadata(skw_set *set, const char *path) {
  static const skw_column data = {"DATA", 0};
  double first_group[UVFITS_ROLES];
  SKW_TRY(skw_fits_open(path, &set->file));
  SKW_TRY(skw_uvfits_read_header(set));
  SKW_TRY(skw_uvfits_read_tables(set));
  if (set->in_wavelengths)
    SKW_TRY(scale_wavelengths(set));
  SKW_TRY(read_parameters(set, 0, first_group));
  set->only_source = whole(first_group[UVFITS_SOURCE]);
  set->info.struct_size = sizeof set->info;
  set->info.integration = fmax(first_group[UVFITS_INTEGRATION], 0);
  set->info.rows = set->groups * set->ifs.length;
  set->info.column_count = 1;
  set->info.columns = &data;
  return SKW_OK;
}

skw_status skw_uvfits_open(const skw_services *services, const char *path, skw_set **set,
                           const skw_set_info **info) {
  skw_set *opened = skw_allocate_zeroed(1, sizeof *opened);
  if (!opened)
    return SKW_ERROR_MEMORY;
  opened->services = services;
  pthread_mutex_init(&opened->lock, NULL);
  const skw_status status = read_metadata(opened, path);
  if (status != SKW_OK) {
    skw_uvfits_close(opened);
    return status;
  }
  *set = opened;
  *info = &opened->info;
  return SKW_OK;
}

void skw_uvfits_close(skw_set *set) {
  skw_fits_close(set->file);
  pthread_mutex_destroy(&set->lock);
  void *arrays[] = {set->setup_numbers,   set->source_numbers,   set->tunings, set->source_tunings,
                    set->stations,        set->fields,           set->notes,   set->windows,
                    set->spectral_frames, set->rest_frequencies, set->spectra, set};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    skw_release(arrays[i]);
}
