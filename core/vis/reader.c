/* Opening a file by its kind, and passing calls on to its format. */
#include "vis/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/error.h"
#include "runtime/memory.h"
#include "vis/formats/formats.h"
#include "vis/hands.h"
#include "vis/reader_frames.h"
#include "vis/reader_index.h"
#include "vis/reader_times.h"
#include "vis/warming.h"

static skw_status named(const skw_reader *reader, skw_status status) {
  return status == SKW_OK ? SKW_OK : skw_fail(status, "%s: %s", reader->path, skw_last_error());
}

static skw_status format_of_folder(const char *path, const char **name) {
  char table[PATH_MAX + 16];
  (void)snprintf(table, sizeof table, "%s/table.dat", path);
  *name = "ms";
  if (access(table, R_OK) == 0)
    return SKW_OK;
  if (errno != ENOENT)
    return skw_fail(SKW_ERROR_INPUT, "%s", strerror(errno));
  return skw_fail(SKW_ERROR_INPUT, "this folder is not a MeasurementSet: it has no table.dat");
}

static skw_status format_of_file(const char *path, const char **name) {
  char start[8] = {0};
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return skw_fail(SKW_ERROR_INPUT, "%s", strerror(errno));
  const ssize_t length = read(file, start, sizeof start);
  close(file);
  if (length == 0)
    return skw_fail(SKW_ERROR_INPUT, "the file is empty");
  if (memcmp(start, "\x1f\x8b", 2) == 0)
    return skw_fail(SKW_ERROR_INPUT, "the file is compressed; unpack it first");
  if (memcmp(start, "SIMPLE", 6) == 0)
    *name = "uvfits";
  else if (memcmp(start, "\x89HDF", 4) == 0)
    *name = "uvh5";
  else
    return skw_fail(SKW_ERROR_INPUT, "this is not a MeasurementSet, UVFITS or UVH5 file");
  return SKW_OK;
}

static skw_status open_as(const skw_services *services, const char *format, skw_reader *reader) {
  SKW_TRY(skw_format_find(format, &reader->format));
  SKW_TRY(reader->format->open(services, reader->path, &reader->set, &reader->given_info));
  const size_t size = reader->given_info->struct_size;
  reader->info = memcpy(&reader->own_info, reader->given_info,
                        size < sizeof reader->own_info ? size : sizeof reader->own_info);
  SKW_TRY(skw_reader_index(services, reader));
  SKW_TRY(skw_reader_index_times(reader));
  return skw_reader_turn_fields(reader);
}

static skw_status open_set(const skw_services *services, skw_reader *reader) {
  struct stat facts;
  if (stat(reader->path, &facts) != 0)
    return skw_fail(SKW_ERROR_INPUT, "%s", strerror(errno));
  if (!S_ISDIR(facts.st_mode) && !S_ISREG(facts.st_mode))
    return skw_fail(SKW_ERROR_INPUT, "this is neither a plain file nor a folder");
  reader->device = facts.st_dev;
  reader->inode = facts.st_ino;
  const char *name = NULL;
  SKW_TRY(S_ISDIR(facts.st_mode) ? format_of_folder(reader->path, &name)
                                 : format_of_file(reader->path, &name));
  skw_warming warming = {0};
  if (S_ISDIR(facts.st_mode) && services->threads > 1)
    skw_warming_begin(&warming, reader->path);
  const skw_status status = open_as(services, name, reader);
  skw_warming_end(&warming);
  return status;
}

skw_status skw_reader_open(const skw_services *services, const char *path, skw_reader **reader) {
  size_t length = strlen(path);
  while (length > 1 && path[length - 1] == '/')
    length--;
  skw_reader *opened = skw_allocate_zeroed(1, sizeof *opened + length + 1);
  *reader = NULL;
  if (!opened)
    return SKW_ERROR_MEMORY;
  opened->path = memcpy(opened + 1, path, length);
  const skw_status status = named(opened, open_set(services, opened));
  if (status == SKW_OK)
    *reader = opened;
  else
    skw_reader_close(opened);
  return status;
}

void skw_reader_close(skw_reader *reader) {
  if (!reader)
    return;
  if (reader->set)
    reader->format->close(reader->set);
  skw_release((void *)reader->times);
  skw_release((void *)reader->row_counts);
  skw_release(reader->ordered_rows);
  skw_release(reader->ordered_times);
  skw_reader_release_times(reader);
  skw_hands_destroy(reader->hands);
  skw_release(reader->fields);
  skw_release(reader->v_angles);
  skw_release(reader);
}

uint64_t skw_reader_field_rows(const skw_reader *reader, size_t field) {
  uint64_t rows = 0;
  for (size_t w = 0; w < reader->info->window_count; w++)
    rows += reader->row_counts[field * reader->info->window_count + w];
  return rows;
}

const skw_column *skw_reader_column(const skw_reader *reader, const char *name) {
  for (size_t i = 0; name && i < reader->info->column_count; i++)
    if (strcmp(reader->info->columns[i].name, name) == 0)
      return &reader->info->columns[i];
  return NULL;
}

const char *skw_reader_unit(const skw_reader *reader, const char *column) {
  const skw_set_info *info = reader->info;
  const skw_column *found = skw_reader_column(reader, column);
  return found && info->column_units ? info->column_units[found - info->columns] : info->unit;
}

const char *skw_reader_default_column(const skw_reader *reader) {
  return skw_reader_column(reader, SKW_CORRECTED_COLUMN) ? SKW_CORRECTED_COLUMN : "DATA";
}

const char *skw_correlation_name(skw_correlation correlation) {
  static const char *const names[] = {"?",  "I",  "Q",  "U",  "V",  "RR", "RL",
                                      "LR", "LL", "XX", "XY", "YX", "YY"};
  return names[(unsigned)correlation <= SKW_CORR_YY ? correlation : 0];
}

static skw_status require_column(const skw_reader *reader, const char *name) {
  if (skw_reader_column(reader, name))
    return SKW_OK;
  return skw_fail(SKW_ERROR_INPUT, "%s: there is no column %s", reader->path, name ? name : "name");
}

skw_status skw_reader_read(skw_reader *reader, const skw_chunk *chunk, const skw_rows *rows) {
  const skw_field *field = &reader->info->fields[chunk->field];
  if (field->problem[0] && (rows->data || rows->model))
    return skw_fail(SKW_ERROR_INPUT, "%s: field %u cannot be used: %s", reader->path, chunk->field,
                    field->problem);
  if (rows->data)
    SKW_TRY(require_column(reader, rows->data_column));
  if (rows->model)
    SKW_TRY(require_column(reader, rows->model_column));
  if (chunk->rows == 0)
    return SKW_OK;
  SKW_TRY(named(reader, skw_hands_are_joined(reader, chunk->window)
                            ? skw_hands_read(reader, chunk, rows)
                            : reader->format->read(reader->set, chunk, rows)));
  if (rows->uvw)
    skw_reader_turn_uvw(reader, chunk, rows->uvw);
  return SKW_OK;
}

skw_status skw_reader_check_unchanged(skw_reader *reader) {
  if (!SKW_FORMAT_OFFERS(reader->format, check_unchanged))
    return SKW_OK;
  return named(reader, reader->format->check_unchanged(reader->set));
}

skw_status skw_reader_check_pointing(skw_reader *reader, const uint8_t *fields) {
  if (!SKW_FORMAT_OFFERS(reader->format, check_pointing))
    return SKW_OK;
  return named(reader, reader->format->check_pointing(reader->set, fields));
}

skw_status skw_reader_stations(skw_reader *reader, const char *column,
                               const skw_station_layouts **layouts) {
  static const skw_station_layouts none = {.struct_size = sizeof none};
  *layouts = &none;
  if (!SKW_FORMAT_OFFERS(reader->format, read_stations))
    return SKW_OK;
  return named(reader, reader->format->read_stations(reader->set, column ? column : "", layouts));
}

static skw_status about_column(const skw_reader *reader, const char *column, skw_status status) {
  if (status == SKW_OK)
    return SKW_OK;
  return skw_fail(status, "%s: cannot write %s: %s", reader->path, column, skw_last_error());
}

/* After a call that may have added a column, or changed its mark. */
static skw_status follow_columns(skw_reader *reader, const char *column, skw_status status) {
  reader->own_info.column_count = reader->given_info->column_count;
  reader->own_info.columns = reader->given_info->columns;
  if (reader->own_info.column_units)
    reader->own_info.column_units = reader->given_info->column_units;
  return about_column(reader, column, status);
}

static skw_status check_name(const skw_reader *reader, const char *column) {
  static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
  if (!skw_reader_has_model_columns(reader))
    return skw_fail(SKW_ERROR_OUTPUT, "only a MeasurementSet has %s columns, and this is %s",
                    strcmp(column, SKW_CORRECTED_COLUMN) == 0 ? "further" : "model",
                    reader->format->description);
  const size_t length = strspn(column, letters);
  if (length == 0 || length >= SKW_NAME_SIZE || column[length])
    return skw_fail(SKW_ERROR_ARGUMENT, "a column's name is 1 to %d letters, digits, '_' or '-'",
                    SKW_NAME_SIZE - 1);
  return SKW_OK;
}

skw_status skw_reader_check_column(skw_reader *reader, const char *column) {
  SKW_TRY(about_column(reader, column, check_name(reader, column)));
  return about_column(reader, column, reader->format->check_column(reader->set, column));
}

skw_status skw_reader_limit_column(skw_reader *reader, const skw_column_extent *extent) {
  if (!SKW_FORMAT_OFFERS(reader->format, limit_column) ||
      (!extent && !SKW_FORMAT_OFFERS(reader->format, read_gains)))
    return SKW_OK;
  return about_column(reader, "the column", reader->format->limit_column(reader->set, extent));
}

skw_status skw_reader_begin_column(skw_reader *reader, const char *column) {
  SKW_TRY(about_column(reader, column, check_name(reader, column)));
  return follow_columns(reader, column, reader->format->begin_column(reader->set, column));
}

skw_status skw_reader_write_column(skw_reader *reader, const skw_chunk *chunk,
                                   const skw_complex *cells) {
  if (chunk->rows == 0)
    return SKW_OK;
  return about_column(reader, "the column",
                      skw_hands_are_joined(reader, chunk->window)
                          ? skw_hands_write(reader, chunk, cells)
                          : reader->format->write_column(reader->set, chunk, cells));
}

skw_status skw_reader_pause_column(skw_reader *reader) {
  return follow_columns(reader, "the column", reader->format->pause_column(reader->set));
}

skw_status skw_reader_end_column(skw_reader *reader) {
  return follow_columns(reader, "the column", reader->format->end_column(reader->set));
}
