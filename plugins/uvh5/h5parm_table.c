/* One table of an H5parm, with its axes in any order, as a term. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "h5parm.h"

/* An axis that is absent has one place, and a stride of zero. */
typedef struct layout {
  const h5parm_file *file;
  const char *path;
  size_t count, lengths[H5PARM_AXES], strides[H5PARM_AXES];
  size_t *orders[H5PARM_AXES]; /* the file's index of each place; NULL if they are the same */
} layout;

static void *keep(const layout *of, size_t count, size_t size) {
  return of->file->table->allocate(of->file->table, count, size);
}

#define FAIL(of, format, ...)                                                                      \
  (of)->file->hdf5.services->fail(SKW_ERROR_INPUT, "%s " format, (of)->path, __VA_ARGS__)

/* Fails unless it has so many items; any number will do for a count of zero. */
static skw_status open_array(const layout *of, const char *name, size_t count, hid_t *dataset) {
  char path[H5PARM_PATH_SIZE + 16];
  (void)snprintf(path, sizeof path, "%s/%s", of->path, name);
  *dataset = -1;
  if (H5Lexists(of->file->hdf5.file, path, H5P_DEFAULT) <= 0)
    return FAIL(of, "has no '%s'", name);
  SKW_TRY(uvh5_open_dataset(&of->file->hdf5, path, dataset));
  const hid_t space = H5Dget_space(*dataset);
  const hssize_t found = H5Sget_simple_extent_npoints(space);
  H5Sclose(space);
  if (found <= 0 || (count > 0 && (size_t)found != count))
    return FAIL(of, "has %lld values in '%s', which do not fit its axes", (long long)found, name);
  if (found > INT32_MAX)
    return FAIL(of, "has %lld values in '%s', and the limit is %d", (long long)found, name,
                INT32_MAX);
  if (!uvh5_could_hold(&of->file->hdf5, (double)found))
    return FAIL(of, "claims more values in '%s' than the file holds", name);
  return SKW_OK;
}

static skw_status read_numbers(const layout *of, const char *name, size_t count, double *values) {
  hid_t dataset = -1;
  skw_status status = values ? open_array(of, name, count, &dataset) : SKW_ERROR_MEMORY;
  if (status == SKW_OK &&
      H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0)
    status = uvh5_fail(&of->file->hdf5, name);
  H5Dclose(dataset);
  return status;
}

static skw_status read_names(const layout *of, h5parm_axis axis, const char ***names) {
  const size_t count = of->lengths[axis];
  const size_t size = axis == H5PARM_DIR ? H5PARM_NAME_SIZE : SKW_NAME_SIZE;
  char *letters = keep(of, count, size);
  if (!letters || !(*names = keep(of, count, sizeof **names)))
    return SKW_ERROR_MEMORY;
  hid_t dataset = -1;
  const skw_status status =
      of->strides[axis] ? open_array(of, h5parm_axis_name(axis), count, &dataset) : SKW_OK;
  for (size_t i = 0; status == SKW_OK && i < count; i++) {
    (*names)[i] = letters + i * size;
    uvh5_dataset_text(dataset, i, letters + i * size, size);
  }
  H5Dclose(dataset);
  return status;
}

static skw_status take_axis(layout *of, const char *name, size_t length, size_t stride) {
  for (h5parm_axis axis = 0; axis < H5PARM_AXES; axis++)
    if (strcasecmp(name, h5parm_axis_name(axis)) == 0 && !of->strides[axis]) {
      of->lengths[axis] = length;
      of->strides[axis] = stride;
      return SKW_OK;
    }
  return length == 1 ? SKW_OK : FAIL(of, "has an axis '%s', which is not supported", name);
}

static skw_status read_layout(layout *of) {
  char axes[256], *rest = NULL;
  hsize_t lengths[H5S_MAX_RANK] = {0};
  hid_t values = -1;
  const skw_status status = open_array(of, "val", 0, &values);
  const hid_t space = H5Dget_space(values);
  const int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
  of->count = (size_t)H5Sget_simple_extent_npoints(space);
  h5parm_attribute(values, ".", "AXES", axes, sizeof axes);
  H5Sclose(space);
  H5Dclose(values);
  SKW_TRY(status);
  size_t stride = of->count;
  const char *name = strtok_r(axes, ", ", &rest);
  int named = 0;
  for (; name && named < rank; name = strtok_r(NULL, ", ", &rest), named++)
    SKW_TRY(take_axis(of, name, lengths[named], stride /= lengths[named]));
  if (name || named != rank)
    return FAIL(of, "has %d axes, and its AXES does not name just those", rank);
  if (!of->strides[H5PARM_ANT])
    return FAIL(of, "has no axis '%s'", "ant");
  if (of->lengths[H5PARM_POL] == 3 || of->lengths[H5PARM_POL] > 4)
    return FAIL(of, "has %zu elements on its axis 'pol', and not 1, 2 or 4",
                of->lengths[H5PARM_POL]);
  return SKW_OK;
}

static int by_value(const void *left, const void *right, void *values) {
  const double a = ((const double *)values)[*(const size_t *)left];
  const double b = ((const double *)values)[*(const size_t *)right];
  return (a > b) - (a < b);
}

/* Times or frequencies, in ascending order. An absent axis gives a zero. */
static skw_status read_scale(layout *of, h5parm_axis axis, const double **sorted) {
  const size_t count = of->lengths[axis];
  double *values = keep(of, 2 * count, sizeof *values);
  size_t *order = of->orders[axis] = keep(of, count, sizeof *order);
  if (!values || !order)
    return SKW_ERROR_MEMORY;
  *sorted = values + count;
  if (of->strides[axis])
    SKW_TRY(read_numbers(of, h5parm_axis_name(axis), count, values));
  for (size_t i = 0; i < count; i++) {
    if (!isfinite(values[i]))
      return FAIL(of, "has %g on its axis '%s'", values[i], h5parm_axis_name(axis));
    order[i] = i;
  }
  qsort_r(order, count, sizeof *order, by_value, values);
  for (size_t i = 0; i < count; i++) {
    values[count + i] = values[order[i]];
    if (i > 0 && values[order[i]] == values[order[i - 1]])
      return FAIL(of, "has %.12g twice on its axis '%s'", values[order[i]], h5parm_axis_name(axis));
  }
  return SKW_OK;
}

static size_t is_second_feed(char letter) {
  return letter && strchr("YyLl", letter);
}

/* The elements of a matrix go by their names if those are all there, and otherwise by their order.
 */
static skw_status read_elements(layout *of, const char *const *names) {
  size_t *order = keep(of, 4, sizeof *order);
  unsigned seen = 0;
  if (!order)
    return SKW_ERROR_MEMORY;
  for (size_t i = 0; i < 4; i++) {
    const size_t element =
        *names[i] ? 2 * is_second_feed(names[i][0]) + is_second_feed(names[i][1]) : 0;
    order[element] = i;
    seen |= 1U << element;
  }
  of->orders[H5PARM_POL] = seen == 15 ? order : NULL;
  return SKW_OK;
}

/* Writers say XX and YY for circular feeds too, so only their order counts. */
static skw_status read_feeds(layout *of) {
  static size_t reversed[] = {1, 0};
  const char **names = NULL;
  if (of->lengths[H5PARM_POL] < 2)
    return SKW_OK;
  SKW_TRY(read_names(of, H5PARM_POL, &names));
  if (of->lengths[H5PARM_POL] == 4)
    return read_elements(of, names);
  for (size_t i = 0; i < 2; i++)
    if (*names[i] && names[i][1] && toupper(names[i][0]) != toupper(names[i][1]))
      return FAIL(of, "has gains for %s, which is not the product of a feed with itself", names[i]);
  of->orders[H5PARM_POL] = is_second_feed(*names[0]) ? reversed : NULL;
  return SKW_OK;
}

static size_t offset(const layout *of, h5parm_axis axis, size_t place) {
  return of->strides[axis] * (of->orders[axis] ? of->orders[axis][place] : place);
}

static void arrange(const layout *of, skw_gain_kind kind, const double *stored, float *values) {
  const size_t *lengths = of->lengths;
  for (size_t a = 0; a < lengths[H5PARM_ANT]; a++)
    for (size_t t = 0; t < lengths[H5PARM_TIME]; t++)
      for (size_t s = 0; s < lengths[H5PARM_DIR] * lengths[H5PARM_POL]; s++) {
        const double *spectrum = stored + offset(of, H5PARM_ANT, a) + offset(of, H5PARM_TIME, t) +
                                 offset(of, H5PARM_DIR, s / lengths[H5PARM_POL]) +
                                 offset(of, H5PARM_POL, s % lengths[H5PARM_POL]);
        for (size_t c = 0; c < lengths[H5PARM_FREQ]; c++) {
          const double value = spectrum[offset(of, H5PARM_FREQ, c)];
          const int wraps = kind == SKW_GAIN_PHASE && fabs(value) > 3.1415928;
          *values++ = (float)(wraps ? remainder(value, 2 * M_PI) : value);
        }
      }
}

static skw_status read_values(const layout *of, skw_gain_kind kind, float *values) {
  const skw_services *services = of->file->hdf5.services;
  double *stored = services->allocate(of->count, 2 * sizeof *stored);
  skw_status status = read_numbers(of, "val", of->count, stored);
  if (status == SKW_OK)
    status = read_numbers(of, "weight", of->count, stored + of->count);
  for (size_t i = 0; status == SKW_OK && i < of->count; i++)
    stored[i] = fabs(stored[of->count + i]) > 0 && isfinite(stored[i]) ? stored[i] : NAN;
  if (status == SKW_OK)
    arrange(of, kind, stored, values);
  services->release(stored);
  return status;
}

static skw_status read_band(layout *of, skw_gain_kind kind, skw_gain_band *band) {
  const size_t antennas = of->lengths[H5PARM_ANT], channels = of->lengths[H5PARM_FREQ];
  const double *times = NULL, *centres = NULL;
  SKW_TRY(read_scale(of, H5PARM_TIME, &times));
  SKW_TRY(read_scale(of, H5PARM_FREQ, &centres));
  SKW_TRY(read_feeds(of));
  skw_gain_series *series = keep(of, antennas, sizeof *series);
  float *values = keep(of, of->count, sizeof *values);
  if (!series || !values)
    return SKW_ERROR_MEMORY;
  *band = (skw_gain_band){0, channels, centres, 0, INFINITY, 0, series};
  if (channels > 1) {
    band->low = centres[0] - (centres[1] - centres[0]) / 2;
    band->high = centres[channels - 1] + (centres[channels - 1] - centres[channels - 2]) / 2;
  }
  for (size_t a = 0; a < antennas; a++)
    series[a] =
        (skw_gain_series){of->lengths[H5PARM_TIME], times, values + a * (of->count / antennas)};
  return read_values(of, kind, values);
}

static skw_status read_directions(const layout *of, skw_gain_term *term) {
  const char **names = NULL;
  SKW_TRY(read_names(of, H5PARM_DIR, &names));
  skw_gain_direction *directions = keep(of, term->direction_count, sizeof *directions);
  if (!directions)
    return SKW_ERROR_MEMORY;
  for (size_t d = 0; d < term->direction_count; d++) {
    directions[d] = (skw_gain_direction){names[d], NAN, NAN};
    for (size_t s = 0; s < of->file->source_count; s++) {
      const h5parm_source *source = &of->file->sources[s];
      if (strcmp(source->name, names[d]) == 0)
        directions[d] = (skw_gain_direction){names[d], source->direction[0], source->direction[1]};
    }
  }
  term->directions = directions;
  return SKW_OK;
}

skw_status h5parm_read_table(const h5parm_file *file, const char *path, skw_gain_kind kind,
                             skw_gain_term *term) {
  layout of = {file, path, .lengths = {1, 1, 1, 1, 1}};
  SKW_TRY(read_layout(&of));
  const char **antennas = NULL;
  SKW_TRY(read_names(&of, H5PARM_ANT, &antennas));
  skw_gain_band *band = keep(&of, 1, sizeof *band);
  if (!band)
    return SKW_ERROR_MEMORY;
  *term = (skw_gain_term){kind,
                          of.lengths[H5PARM_POL],
                          of.lengths[H5PARM_ANT],
                          of.lengths[H5PARM_DIR],
                          1,
                          antennas,
                          NULL,
                          band};
  SKW_TRY(read_directions(&of, term));
  return read_band(&of, kind, band);
}
