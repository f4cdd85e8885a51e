/* Visibility files of any format: what they hold, and their rows in chunks.
 *
 * The types of the metadata, the chunks and the row arrays are in skyweft/reader.h. Every error
 * from here starts with the file's name.
 */
#ifndef SKW_VIS_READER_H
#define SKW_VIS_READER_H

#include <sys/types.h>

#include "runtime/range.h"
#include "skyweft/reader.h"

#define SKW_CORRECTED_COLUMN "CORRECTED_DATA"

typedef struct skw_hands skw_hands;

typedef struct skw_reader {
  const char *path; /* without a trailing slash */
  dev_t device;
  ino_t inode;
  const skw_format *format;
  const skw_set_info *info; /* at full size, whatever the format's age; fields are J2000 */
  size_t time_count;
  const double *times;        /* distinct and ascending, over all fields */
  const uint64_t *row_counts; /* [field_count][window_count] */

  /* Private. The rows in order of field, window and row number, and the index of each one's time.
   */
  skw_set *set;
  uint64_t *ordered_rows;
  uint32_t *ordered_times;
  size_t *starts;       /* of each field and window in those, and their end: see reader_times.h */
  skw_range *fields_at; /* [time_count] */
  uint32_t *by_time; /* places in those, by field, window and time; NULL if they are so ordered */
  const skw_set_info *given_info; /* the format's */
  skw_set_info own_info;
  skw_field *fields; /* and */
  double *v_angles; /* [field_count], the position angle of the file's v axis; NULL without notes */
  skw_hands *hands; /* see vis/hands.h */
} skw_reader;

/* Tells the format from the contents, not from the name. `services` must outlive the reader. */
skw_status skw_reader_open(const skw_services *services, const char *path, skw_reader **reader);
void skw_reader_close(skw_reader *reader);

uint64_t skw_reader_field_rows(const skw_reader *reader, size_t field);

/* NULL if there is no such column. */
const skw_column *skw_reader_column(const skw_reader *reader, const char *name);

/* As the file spells it; empty for Jy. */
const char *skw_reader_unit(const skw_reader *reader, const char *column);

/* CORRECTED_DATA if it exists, else DATA. */
const char *skw_reader_default_column(const skw_reader *reader);

/* "XX", "RL", "I" and so on. */
const char *skw_correlation_name(skw_correlation correlation);

typedef struct skw_row_selection {
  const uint8_t *fields;       /* [field_count], non-zero to take one; NULL for all */
  const uint8_t *windows;      /* [window_count], likewise */
  size_t first_time, end_time; /* indices into `times`; an end of zero means the last */
  size_t max_rows;             /* in a chunk; at least 1 */
  size_t part, parts;          /* one of so many parts of each window's rows; 0 parts count as 1 */
} skw_row_selection;

/* Chunks of one field, one for each window that has rows here, in order of window. However the
 * file interleaves them, windows that list the same baselines and times get the same rows, and so
 * identical uvw arrays. Nothing else promises that, so compare them. */
typedef struct skw_batch {
  size_t chunk_count;
  const skw_chunk *chunks;
} skw_batch;

/* Every selected row once, field by field. Empty if nothing is selected. */
typedef struct skw_batches {
  size_t count;
  skw_batch *batches;
  uint64_t rows;
  skw_chunk *chunks;     /* private */
  uint64_t *row_numbers; /* private */
} skw_batches;

/* Reads nothing from the file. The batches may point into the reader. */
skw_status skw_reader_batches(const skw_reader *reader, const skw_row_selection *selection,
                              skw_batches *batches);
void skw_batches_release(skw_batches *batches);

/* Any chunk or part of one, in any order, any number of times, from any number of threads. It is
 * fastest when each thread reads parts of a few hundred kilobytes into arrays that it reuses. */
skw_status skw_reader_read(skw_reader *reader, const skw_chunk *chunk, const skw_rows *rows);

/* Fails if another program has changed what was read. Call it before the samples are relied on. */
skw_status skw_reader_check_unchanged(skw_reader *reader);

/* Warns if the stations pointed away from the marked fields, which matters to a primary beam. */
skw_status skw_reader_check_pointing(skw_reader *reader, const uint8_t *fields);

/* They last as long as the reader, and are of the unknown kind if the file has none. */
skw_status skw_reader_stations(skw_reader *reader, const char *column,
                               const skw_station_layouts **layouts);

/* Writing a model column, which only MeasurementSets have. */
static inline int skw_reader_has_model_columns(const skw_reader *reader) {
  return reader->format->begin_column != NULL;
}

/* Fails if the column could not be written. Changes nothing: call it before the work starts. */
skw_status skw_reader_check_column(skw_reader *reader, const char *column);

/* What will be written, by the windows of the file itself. At first, and with NULL, that is the
 * whole column. */
skw_status skw_reader_limit_column(skw_reader *reader, const skw_column_extent *extent);

/* Creates the column, full of zeros, if need be. It stays marked as incomplete on disk until
 * skw_reader_end_column succeeds. */
skw_status skw_reader_begin_column(skw_reader *reader, const char *column);

/* Replaces whole cells. As free in order and threads as reading, and may be mixed with it. */
skw_status skw_reader_write_column(skw_reader *reader, const skw_chunk *chunk,
                                   const skw_complex *cells);
/* Lets another process write, and leaves the mark. To go on, begin again. */
skw_status skw_reader_pause_column(skw_reader *reader);
skw_status skw_reader_end_column(skw_reader *reader);

#endif
