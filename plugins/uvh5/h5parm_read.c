/* Choosing the set and the tables of an H5parm. */
#include <strings.h>

#include "h5parm.h"

enum { KINDS = SKW_GAIN_TEC + 1, LIST_SIZE = 256 };

void h5parm_attribute(hid_t place, const char *object, const char *name, char *text, size_t size) {
  const hid_t attribute = H5Aopen_by_name(place, object, name, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
  const int is_text = H5Tget_class(type) == H5T_STRING && H5Sget_simple_extent_npoints(space) == 1;
  char *varying = NULL;
  memset(text, 0, size);
  if (is_text && H5Tis_variable_str(type) > 0) {
    if (H5Aread(attribute, type, &varying) >= 0 && varying)
      (void)snprintf(text, size, "%s", varying);
    H5free_memory(varying);
  } else if (is_text && H5Tget_size(type) < size && H5Aread(attribute, type, text) < 0) {
    text[0] = 0;
  }
  H5Sclose(space);
  H5Tclose(type);
  H5Aclose(attribute);
}

static int is_group(hid_t file, const char *path) {
  const hid_t group = H5Gopen2(file, path, H5P_DEFAULT);
  H5Gclose(group);
  return group >= 0;
}

/* The path of the next group within `parent`, which is "" for the root. Zero after the last. */
static int next_group(hid_t file, const char *parent, hsize_t *index, char *path) {
  for (char name[H5PARM_NAME_SIZE];
       H5Lget_name_by_idx(file, *parent ? parent : ".", H5_INDEX_NAME, H5_ITER_INC, (*index)++,
                          name, sizeof name, H5P_DEFAULT) > 0;) {
    (void)snprintf(path, H5PARM_PATH_SIZE, "%.127s%s%s", parent, *parent ? "/" : "", name);
    if (is_group(file, path))
      return 1;
  }
  return 0;
}

static size_t list_groups(hid_t file, const char *parent, char list[LIST_SIZE]) {
  char path[H5PARM_PATH_SIZE];
  size_t count = 0;
  *list = 0;
  for (hsize_t index = 0; next_group(file, parent, &index, path); count++) {
    const size_t length = strlen(list);
    (void)snprintf(list + length, LIST_SIZE - length, "%s%.100s", length ? ", " : "", path);
  }
  return count;
}

/* `chosen` is the path of one table, or empty for all the set's. */
static skw_status choose(const h5parm_file *file, const char *part, char *set, char *chosen) {
  const skw_services *services = file->hdf5.services;
  const hid_t root = file->hdf5.file;
  char list[LIST_SIZE];
  const size_t sets = list_groups(root, "", list), length = strcspn(part, "/");
  if (sets == 0 || (is_group(root, "Header") && is_group(root, "Data")))
    return services->fail(SKW_ERROR_INPUT, "this HDF5 file is not an H5parm");
  (void)snprintf(set, H5PARM_NAME_SIZE, "%.*s", (int)length, part);
  if (*part && is_group(root, set)) {
    part += length + (part[length] == '/');
  } else if (sets > 1 || part[length]) {
    return services->fail(SKW_ERROR_INPUT, "it has the solution set%s %s: choose one, as FILE:SET",
                          sets > 1 ? "s" : "", list);
  } else {
    (void)next_group(root, "", &(hsize_t){0}, set);
  }
  (void)snprintf(chosen, H5PARM_PATH_SIZE, "%.127s/%.127s", set, part);
  if (list_groups(root, set, list) == 0)
    return services->fail(SKW_ERROR_INPUT, "there is no table of solutions in %s", set);
  if (!is_group(root, chosen))
    return services->fail(SKW_ERROR_INPUT, "it has no %s, only %s", chosen, list);
  chosen[*part ? strlen(chosen) : 0] = 0;
  return SKW_OK;
}

/* A set need not say where its directions are. */
static skw_status read_sources(h5parm_file *file, const char *set) {
  char path[H5PARM_PATH_SIZE + 8];
  (void)snprintf(path, sizeof path, "%s/source", set);
  const hid_t dataset = H5Dopen2(file->hdf5.file, path, H5P_DEFAULT), space = H5Dget_space(dataset);
  const hid_t type = h5parm_row_type(H5PARM_NAME_SIZE, "dir", 2);
  const hssize_t found = H5Sget_simple_extent_npoints(space);
  const size_t count =
      found > 0 && uvh5_could_hold(&file->hdf5, 128 * (double)found) ? (size_t)found : 0;
  file->sources = file->table->allocate(file->table, count, sizeof *file->sources);
  if (file->sources &&
      H5Dread(count ? dataset : -1, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, file->sources) >= 0)
    file->source_count = count;
  for (size_t s = 0; file->sources && s < file->source_count; s++)
    file->sources[s].name[H5PARM_NAME_SIZE - 1] = 0;
  H5Tclose(type);
  H5Sclose(space);
  H5Dclose(dataset);
  return file->sources ? SKW_OK : SKW_ERROR_MEMORY;
}

static skw_status find_kind(const h5parm_file *file, const char *path, size_t *kind) {
  char title[H5PARM_NAME_SIZE];
  h5parm_attribute(file->hdf5.file, path, "TITLE", title, sizeof title);
  const char *type = title + (strncasecmp(title, "scalar", 6) == 0 ? 6 : 0);
  for (*kind = 0; h5parm_type_name(*kind); ++*kind)
    if (strcasecmp(type, h5parm_type_name(*kind)) == 0)
      return SKW_OK;
  return file->hdf5.services->fail(
      SKW_ERROR_UNSUPPORTED,
      "%s is of the type '%s', and only amplitude, phase, clock and tec are supported: to leave it "
      "out, name the others as FILE:SET/TABLE",
      path, title);
}

static skw_status read_tables(h5parm_file *file, const char *part) {
  skw_gain_table *table = file->table;
  char set[H5PARM_PATH_SIZE] = "", chosen[H5PARM_PATH_SIZE] = "", path[H5PARM_PATH_SIZE];
  SKW_TRY(choose(file, part, set, chosen));
  SKW_TRY(read_sources(file, set));
  skw_gain_term *terms = table->allocate(table, KINDS, sizeof *terms);
  char *names = table->allocate(table, LIST_SIZE, 1);
  if (!terms || !names)
    return SKW_ERROR_MEMORY;
  table->terms = terms;
  table->description = names;
  for (hsize_t index = 0; next_group(file->hdf5.file, set, &index, path);) {
    size_t kind = 0;
    if (*chosen && strcmp(path, chosen) != 0)
      continue;
    SKW_TRY(find_kind(file, path, &kind));
    /* The second is as likely to be a smoothed copy or a residual as a further correction. */
    for (size_t t = 0; t < table->term_count; t++)
      if (terms[t].kind == kind)
        return file->hdf5.services->fail(
            SKW_ERROR_INPUT,
            "%s is a second table of the type '%s': name each one that is to be "
            "applied, as FILE:SET/TABLE",
            path, h5parm_type_name(kind));
    SKW_TRY(h5parm_read_table(file, path, (skw_gain_kind)kind, &terms[table->term_count++]));
    const size_t length = strlen(names);
    (void)snprintf(names + length, LIST_SIZE - length, "%s%.60s", length ? ", " : "", path);
  }
  if (table->term_count == 0)
    return file->hdf5.services->fail(SKW_ERROR_INPUT, "%s is not a table of solutions", chosen);
  return SKW_OK;
}

skw_status h5parm_read(const skw_services *services, const char *path, const char *part,
                       skw_gain_table *table) {
  h5parm_file file = {.hdf5 = {.services = services, .file = -1}, .table = table};
  uvh5_lock();
  skw_status status = uvh5_open_file(&file.hdf5, path);
  if (status == SKW_OK)
    status = read_tables(&file, part ? part : "");
  H5Fclose(file.hdf5.file);
  uvh5_unlock();
  return status;
}
