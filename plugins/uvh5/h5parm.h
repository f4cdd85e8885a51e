/* H5parm, the calibration tables of LOFAR's programs. It is in this module to share HDF5's lock.
 *
 * A file holds solution sets, and a set holds tables. A table is a group whose TITLE is its type,
 * with the arrays `val` and `weight`, and one for each of the axes that val's AXES lists.
 */
#ifndef SKW_H5PARM_H
#define SKW_H5PARM_H

#include "uvh5.h"

enum { H5PARM_NAME_SIZE = 128, H5PARM_PATH_SIZE = 2 * H5PARM_NAME_SIZE };

typedef enum h5parm_axis {
  H5PARM_TIME,
  H5PARM_FREQ,
  H5PARM_ANT,
  H5PARM_DIR,
  H5PARM_POL,
  H5PARM_AXES
} h5parm_axis;

static inline const char *h5parm_axis_name(h5parm_axis axis) {
  static const char *const names[H5PARM_AXES] = {"time", "freq", "ant", "dir", "pol"};
  return names[axis];
}

/* By skw_gain_kind; NULL after the last. */
static inline const char *h5parm_type_name(size_t kind) {
  static const char *const names[] = {"amplitude", "phase", "clock", "tec", NULL};
  return names[kind];
}

/* A row of a set's `source`. */
typedef struct h5parm_source {
  char name[H5PARM_NAME_SIZE];
  double direction[2];
} h5parm_source;

typedef struct h5parm_file {
  skw_set hdf5; /* only its services and its file are used */
  skw_gain_table *table;
  size_t source_count;
  h5parm_source *sources;
} h5parm_file;

/* Empty unless the object has such an attribute, and it is one string. */
void h5parm_attribute(hid_t place, const char *object, const char *name, char *text, size_t size);
skw_status h5parm_read_table(const h5parm_file *file, const char *path, skw_gain_kind kind,
                             skw_gain_term *term);

hid_t h5parm_text_type(size_t size);
/* Of a row with a name and so many numbers after it, as in `source` and `antenna`. */
hid_t h5parm_row_type(size_t name_size, const char *field, hsize_t numbers);

/* As the calls of skw_format. `part` is SET, SET/TABLE or TABLE. */
skw_status h5parm_read(const skw_services *services, const char *path, const char *part,
                       skw_gain_table *table);
skw_status h5parm_encode(const skw_services *services, skw_gain_table *table, const void **bytes,
                         size_t *size);

#endif
