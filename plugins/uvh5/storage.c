/* HDF5: the lock, the LZF filter, errors and small datasets. */
#include <lzf.h>
#include <pthread.h>
#include <stdio.h>

#include "uvh5.h"

enum { LZF_FILTER = 32000, CACHE_SLOTS = 10007, CACHE_BYTES = 16 << 20, BEST_COMPRESSION = 1024 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void uvh5_lock(void) {
  pthread_mutex_lock(&mutex);
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void uvh5_unlock(void) {
  pthread_mutex_unlock(&mutex);
}

/* h5py's filter. Its third setting is the size of a chunk. */
static size_t expand_lzf(unsigned flags, size_t setting_count, const unsigned settings[],
                         size_t bytes, size_t *capacity, void **buffer) {
  if (!(flags & H5Z_FLAG_REVERSE) || setting_count < 3)
    return 0;
  void *expanded = H5allocate_memory(settings[2], 0);
  const size_t size =
      expanded ? lzf_decompress(*buffer, (unsigned)bytes, expanded, settings[2]) : 0;
  if (size != settings[2] || size == 0) {
    H5free_memory(expanded);
    return 0;
  }
  H5free_memory(*buffer);
  *buffer = expanded;
  *capacity = size;
  return size;
}

static herr_t keep_cause(unsigned depth, const H5E_error2_t *error, void *cause) {
  if (depth == 0 && error->desc)
    (void)snprintf(cause, 200, "%s", error->desc);
  return 0;
}

skw_status uvh5_fail(const skw_set *set, const char *name) {
  char cause[200] = "it is damaged";
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_cause, cause);
  return set->services->fail(SKW_ERROR_INPUT, "cannot read %s: %s", name, cause);
}

skw_status uvh5_open_file(skw_set *set, const char *path) {
  static const H5Z_class2_t lzf = {H5Z_CLASS_T_VERS, LZF_FILTER, 0, 1, "lzf", NULL, NULL,
                                   expand_lzf};
  if (H5Zfilter_avail(LZF_FILTER) <= 0)
    H5Zregister(&lzf);
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_cache(access, 0, CACHE_SLOTS, CACHE_BYTES, 0.75);
#if H5_VERSION_GE(1, 10, 7)
  H5Pset_file_locking(access, 1, 1); /* do without it where the file system has none */
#endif
  set->file = H5Fopen(path, H5F_ACC_RDONLY, access);
  const skw_status status = set->file < 0 ? uvh5_fail(set, "it as HDF5") : SKW_OK;
  H5Pclose(access);
  return status;
}

skw_status uvh5_open_dataset(const skw_set *set, const char *name, hid_t *dataset) {
  *dataset = H5Dopen2(set->file, name, H5P_DEFAULT);
  if (*dataset < 0)
    return set->services->fail(SKW_ERROR_INPUT, "this HDF5 file is not UVH5: it has no %s", name);
  const hid_t properties = H5Dget_create_plist(*dataset);
  skw_status status = SKW_OK;
  for (int i = 0; status == SKW_OK && i < H5Pget_nfilters(properties); i++) {
    char title[64] = "";
    const H5Z_filter_t filter =
        H5Pget_filter2(properties, (unsigned)i, NULL, NULL, NULL, sizeof title, title, NULL);
    if (H5Zfilter_avail(filter) <= 0)
      status = set->services->fail(SKW_ERROR_INPUT,
                                   "%s needs the HDF5 filter %d (%s); set HDF5_PLUGIN_PATH", name,
                                   filter, title);
  }
  H5Pclose(properties);
  return status;
}

static hid_t open_item(const skw_set *set, const char *name, size_t *length) {
  char path[256];
  (void)snprintf(path, sizeof path, "Header/%s", name);
  const hid_t item = H5Dopen2(set->file, path, H5P_DEFAULT), space = H5Dget_space(item);
  const hssize_t points = H5Sget_simple_extent_npoints(space);
  H5Sclose(space);
  *length = points > 0 ? (size_t)points : 0;
  return item;
}

size_t uvh5_length(const skw_set *set, const char *name) {
  size_t length = 0;
  H5Dclose(open_item(set, name, &length));
  return length;
}

int uvh5_could_hold(const skw_set *set, double bytes) {
  hsize_t size = 0;
  return H5Fget_filesize(set->file, &size) >= 0 && bytes <= (double)size * BEST_COMPRESSION;
}

static skw_status read_array(const skw_set *set, const char *name, hid_t type, size_t count,
                             void **values) {
  const skw_services *services = set->services;
  size_t length = 0;
  const hid_t item = open_item(set, name, &length);
  skw_status status = SKW_OK;
  *values = NULL;
  if (length == 0)
    status = services->fail(SKW_ERROR_INPUT, "its header has no %s", name);
  else if (length != count)
    status = services->fail(SKW_ERROR_INPUT, "its %s has %zu values, not %zu", name, length, count);
  else if (!uvh5_could_hold(set, 8 * (double)count))
    status = services->fail(SKW_ERROR_INPUT, "its %s claims %zu values, more than the file holds",
                            name, count);
  if (status == SKW_OK) {
    *values = services->allocate(count, H5Tget_size(type));
    if (!*values)
      status = SKW_ERROR_MEMORY;
    else if (H5Dread(item, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, *values) < 0)
      status = uvh5_fail(set, name);
  }
  H5Dclose(item);
  return status;
}

skw_status uvh5_doubles(const skw_set *set, const char *name, size_t count, double **values) {
  void *read = NULL;
  const skw_status status = read_array(set, name, H5T_NATIVE_DOUBLE, count, &read);
  *values = read;
  return status;
}

skw_status uvh5_integers(const skw_set *set, const char *name, size_t count, int32_t **values) {
  void *read = NULL;
  const skw_status status = read_array(set, name, H5T_NATIVE_INT32, count, &read);
  *values = read;
  return status;
}

static int read_one(hid_t item, size_t index, hid_t type, void *value) {
  const hid_t space = H5Dget_space(item), one = H5Screate(H5S_SCALAR);
  hsize_t lengths[H5S_MAX_RANK] = {0}, place[H5S_MAX_RANK] = {0};
  const int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
  for (int axis = rank - 1; axis >= 0 && lengths[axis] > 0; index /= lengths[axis--])
    place[axis] = index % lengths[axis];
  const int found = (rank == 0 || H5Sselect_elements(space, H5S_SELECT_SET, 1, place) >= 0) &&
                    H5Dread(item, type, one, space, H5P_DEFAULT, value) >= 0;
  H5Sclose(one);
  H5Sclose(space);
  return found;
}

double uvh5_number_at(const skw_set *set, const char *name, size_t item, double otherwise) {
  size_t length = 0;
  double value = 0;
  const hid_t dataset = open_item(set, name, &length);
  const int found = item < length && read_one(dataset, item, H5T_NATIVE_DOUBLE, &value);
  H5Dclose(dataset);
  return found && isfinite(value) ? value : otherwise;
}

double uvh5_number(const skw_set *set, const char *name, double otherwise) {
  return uvh5_number_at(set, name, 0, otherwise);
}

void uvh5_dataset_text(hid_t dataset, size_t item, char *text, size_t size) {
  const hid_t type = H5Dget_type(dataset);
  const int is_text = H5Tget_class(type) == H5T_STRING;
  char *varying = NULL;
  text[0] = 0;
  if (is_text && H5Tis_variable_str(type) > 0) {
    if (read_one(dataset, item, type, &varying) && varying)
      (void)snprintf(text, size, "%s", varying);
    H5free_memory(varying);
  } else if (is_text) {
    const hid_t fixed = H5Tcopy(type);
    if (H5Tset_size(fixed, size) < 0 || H5Tset_strpad(fixed, H5T_STR_NULLTERM) < 0 ||
        !read_one(dataset, item, fixed, text))
      text[0] = 0;
    text[size - 1] = 0;
    H5Tclose(fixed);
  }
  H5Tclose(type);
}

void uvh5_text(const skw_set *set, const char *name, size_t item, char *text, size_t size) {
  size_t length = 0;
  const hid_t dataset = open_item(set, name, &length);
  text[0] = 0;
  if (item < length)
    uvh5_dataset_text(dataset, item, text, size);
  H5Dclose(dataset);
}
