#include "vis/gains/table.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "vis/formats/formats.h"

struct skw_held_block {
  struct skw_held_block *next;
  max_align_t items[];
};

static void *allocate(skw_gain_table *table, size_t count, size_t item_size) {
  skw_held_table *held = (skw_held_table *)table;
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, item_size, &bytes) || bytes > SIZE_MAX / 2)
    bytes = SIZE_MAX / 2;
  struct skw_held_block *block = skw_allocate_zeroed(sizeof *block + bytes, 1);
  if (!block)
    return NULL;
  block->next = held->blocks;
  held->blocks = block;
  held->bytes += bytes;
  return block->items;
}

skw_held_table skw_held_table_begin(void) {
  return (skw_held_table){.table = {.struct_size = sizeof(skw_gain_table), .allocate = allocate}};
}

void skw_held_table_release(skw_held_table *held) {
  while (held->blocks) {
    struct skw_held_block *next = held->blocks->next;
    skw_release(held->blocks);
    held->blocks = next;
  }
}

static skw_status find_module(const char *name, const char *tables, const skw_format **format) {
  const skw_status status = skw_format_find(name, format);
  if (status != SKW_OK)
    return skw_fail(status, "%s needs a plugin: %s", tables, skw_last_error());
  if (!SKW_FORMAT_OFFERS(*format, read_gains))
    return skw_fail(SKW_ERROR_UNSUPPORTED, "the plugin '%s' is too old for %s", name, tables);
  return SKW_OK;
}

skw_status skw_h5parm_module(const skw_format **format) {
  return find_module("uvh5", "an H5parm", format);
}

static bool starts_as_hdf5(const char *path) {
  char start[4] = {0};
  FILE *file = fopen(path, "rbe");
  const bool read = file && fread(start, sizeof start, 1, file) == 1;
  if (file)
    (void)fclose(file);
  return read && memcmp(start, "\x89HDF", sizeof start) == 0;
}

static skw_status module_for(const char *path, const skw_format **format) {
  struct stat facts;
  if (stat(path, &facts) != 0 || access(path, R_OK) != 0)
    return skw_fail(SKW_ERROR_INPUT, "%s", strerror(errno));
  char description[PATH_MAX + 16];
  (void)snprintf(description, sizeof description, "%s/table.dat", path);
  if (S_ISDIR(facts.st_mode) && access(description, F_OK) == 0)
    return find_module("ms", "a CASA table", format);
  if (S_ISREG(facts.st_mode) && starts_as_hdf5(path))
    return skw_h5parm_module(format);
  return skw_fail(SKW_ERROR_INPUT, "this is neither a CASA calibration table nor an H5parm");
}

bool skw_gain_feed_is_solved(const skw_gain_term *term, size_t feed) {
  for (const skw_gain_band *band = term->bands; band < term->bands + term->band_count; band++)
    for (const skw_gain_series *own = band->series; own < band->series + term->antenna_count; own++)
      for (size_t i = 0; i < own->count * band->channels; i++)
        if (isfinite(own->values[(i / band->channels * term->feeds + feed) * band->channels +
                                 i % band->channels]))
          return true;
  return false;
}

static skw_status read_table(skw_context *context, char *path, skw_held_table *held) {
  char *part = access(path, F_OK) == 0 ? NULL : strrchr(path, ':');
  if (part)
    *part++ = 0;
  const skw_format *format = NULL;
  const skw_status found = module_for(path, &format);
  if (found != SKW_OK || !format)
    return found;
  return format->read_gains(skw_context_services(context), path, part, &held->table);
}

skw_status skw_held_table_read(skw_context *context, const char *name, size_t length,
                               skw_held_table *held) {
  char *copies = skw_held_allocate(held, 2, length + 1);
  if (!copies)
    return SKW_ERROR_MEMORY;
  held->name = memcpy(copies, name, length);
  const skw_status status = read_table(context, memcpy(copies + length + 1, name, length), held);
  return status == SKW_OK ? SKW_OK : skw_fail(status, "%s: %s", held->name, skw_last_error());
}
