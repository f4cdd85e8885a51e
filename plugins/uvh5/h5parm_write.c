/* An H5parm is made in memory, so that the core can write it whole or not at all. */
#include "h5parm.h"

enum { GROWTH_BYTES = 1 << 20 };

typedef struct antenna_row {
  char name[SKW_NAME_SIZE];
  double position[3];
} antenna_row;

hid_t h5parm_text_type(size_t size) {
  const hid_t type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, size);
  return type;
}

hid_t h5parm_row_type(size_t name_size, const char *field, hsize_t numbers) {
  const hid_t row = H5Tcreate(H5T_COMPOUND, name_size + numbers * sizeof(double));
  const hid_t text = h5parm_text_type(name_size);
  const hid_t array = H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, &numbers);
  H5Tinsert(row, "name", 0, text);
  H5Tinsert(row, field, name_size, array);
  H5Tclose(array);
  H5Tclose(text);
  return row;
}

static int put_attribute(hid_t group, const char *object, const char *name, const char *text) {
  const hid_t type = h5parm_text_type(strlen(text)), space = H5Screate(H5S_SCALAR);
  const hid_t attribute =
      H5Acreate_by_name(group, object, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  const int done = H5Awrite(attribute, type, text) >= 0;
  H5Aclose(attribute);
  H5Sclose(space);
  H5Tclose(type);
  return done;
}

static int put_array(hid_t group, const char *name, hid_t type, int rank, const hsize_t *lengths,
                     const void *values) {
  const hid_t space = H5Screate_simple(rank, lengths, NULL);
  const hid_t dataset = H5Dcreate2(group, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  const int done = values && H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
  H5Dclose(dataset);
  H5Sclose(space);
  return done;
}

/* Closes the type. */
static int put_list(hid_t group, const char *name, hid_t type, hsize_t count, const void *values) {
  const int done = put_array(group, name, type, 1, &count, values);
  H5Tclose(type);
  return done;
}

static int put_names(skw_gain_table *table, hid_t group, const char *axis, size_t count,
                     const char *const *names) {
  size_t size = 1;
  for (size_t i = 0; i < count; i++)
    size = strlen(names[i]) >= size ? strlen(names[i]) + 1 : size;
  char *letters = table->allocate(table, count, size);
  for (size_t i = 0; letters && i < count; i++)
    memcpy(letters + i * size, names[i], strlen(names[i]) + 1);
  return put_list(group, axis, h5parm_text_type(size), count, letters);
}

static int put_axes(skw_gain_table *table, hid_t group, const skw_gain_term *term,
                    const hsize_t *lengths) {
  static const char *const feeds[] = {"XX", "YY"};
  const char **directions = table->allocate(table, term->direction_count, sizeof *directions);
  for (size_t d = 0; directions && d < term->direction_count; d++)
    directions[d] = term->directions[d].name;
  return directions &&
         put_array(group, "time", H5T_NATIVE_DOUBLE, 1, &lengths[H5PARM_TIME],
                   term->bands->series->times) &&
         put_array(group, "freq", H5T_NATIVE_DOUBLE, 1, &lengths[H5PARM_FREQ],
                   term->bands->frequencies) &&
         put_names(table, group, "ant", term->antenna_count, term->antennas) &&
         put_names(table, group, "dir", term->direction_count, directions) &&
         (term->feeds == 1 || put_names(table, group, "pol", 2, feeds));
}

static int put_values(skw_gain_table *table, hid_t group, const skw_gain_term *term,
                      const hsize_t *lengths) {
  const size_t channels = term->bands->channels, spectra = term->direction_count * term->feeds;
  const size_t count = lengths[H5PARM_TIME] * channels * term->antenna_count * spectra;
  double *values = table->allocate(table, count, sizeof *values);
  float *weights = table->allocate(table, count, sizeof *weights);
  if (!values || !weights)
    return 0;
  for (size_t t = 0, i = 0; t < lengths[H5PARM_TIME]; t++)
    for (size_t c = 0; c < channels; c++)
      for (size_t a = 0; a < term->antenna_count; a++)
        for (size_t s = 0; s < spectra; s++, i++) {
          values[i] = term->bands->series[a].values[(t * spectra + s) * channels + c];
          weights[i] = isnan(values[i]) ? 0 : 1;
        }
  const int rank = term->feeds == 1 ? H5PARM_POL : H5PARM_AXES;
  const char *axes = term->feeds == 1 ? "time,freq,ant,dir" : "time,freq,ant,dir,pol";
  return put_array(group, "val", H5T_NATIVE_DOUBLE, rank, lengths, values) &&
         put_array(group, "weight", H5T_NATIVE_FLOAT, rank, lengths, weights) &&
         put_attribute(group, "val", "AXES", axes) && put_attribute(group, "weight", "AXES", axes);
}

static int put_term(skw_gain_table *table, hid_t set, const skw_gain_term *term) {
  const hsize_t lengths[H5PARM_AXES] = {term->bands->series->count, term->bands->channels,
                                        term->antenna_count, term->direction_count, term->feeds};
  size_t earlier = 0;
  for (const skw_gain_term *other = table->terms; other < term; other++)
    earlier += other->kind == term->kind;
  char name[48];
  (void)snprintf(name, sizeof name, "%s%03zu", h5parm_type_name(term->kind), earlier);
  const hid_t group = H5Gcreate2(set, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  const int done = put_attribute(group, ".", "TITLE", h5parm_type_name(term->kind)) &&
                   put_axes(table, group, term, lengths) && put_values(table, group, term, lengths);
  H5Gclose(group);
  return done;
}

static int put_places(skw_gain_table *table, hid_t set) {
  const skw_gain_term *term = table->terms;
  antenna_row *antennas = table->allocate(table, term->antenna_count, sizeof *antennas);
  h5parm_source *sources = table->allocate(table, term->direction_count, sizeof *sources);
  for (size_t a = 0; antennas && a < term->antenna_count; a++) {
    (void)snprintf(antennas[a].name, sizeof antennas->name, "%s", term->antennas[a]);
    memcpy(antennas[a].position, table->positions + 3 * a, sizeof antennas->position);
  }
  for (size_t d = 0; sources && d < term->direction_count; d++) {
    sources[d] = (h5parm_source){"", {term->directions[d].ra, term->directions[d].dec}};
    (void)snprintf(sources[d].name, sizeof sources->name, "%s", term->directions[d].name);
  }
  return put_list(set, "antenna", h5parm_row_type(sizeof antennas->name, "position", 3),
                  term->antenna_count, antennas) &&
         put_list(set, "source", h5parm_row_type(sizeof sources->name, "dir", 2),
                  term->direction_count, sources);
}

static const void *image_of(skw_gain_table *table, hid_t file, size_t *size) {
  const hid_t set = H5Gcreate2(file, "sol000", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  int done = put_attribute(set, ".", "h5parm_version", "1.0") && put_places(table, set);
  for (size_t t = 0; done && t < table->term_count; t++)
    done = put_term(table, set, &table->terms[t]);
  H5Gclose(set);
  const ssize_t length =
      done && H5Fflush(file, H5F_SCOPE_LOCAL) >= 0 ? H5Fget_file_image(file, NULL, 0) : -1;
  *size = (size_t)length;
  void *bytes = length > 0 ? table->allocate(table, *size, 1) : NULL;
  return bytes && H5Fget_file_image(file, bytes, *size) == length ? bytes : NULL;
}

skw_status h5parm_encode(const skw_services *services, skw_gain_table *table, const void **bytes,
                         size_t *size) {
  uvh5_lock();
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_core(access, GROWTH_BYTES, 0);
  /* HDF5 looks for a file of this name first, so it is one that cannot exist. */
  const hid_t file = H5Fcreate("/dev/null/gains", H5F_ACC_TRUNC, H5P_DEFAULT, access);
  *bytes = image_of(table, file, size);
  H5Fclose(file);
  H5Pclose(access);
  uvh5_unlock();
  return *bytes ? SKW_OK : services->fail(SKW_ERROR_MEMORY, "HDF5 could not make it in memory");
}
