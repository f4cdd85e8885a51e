#include "io/archive.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "runtime/error.h"

/* FNV-1a. */
void skw_checksum_add(uint64_t *sum, const void *data, size_t size) {
  const unsigned char *bytes = data;
  uint64_t running = *sum;
  for (size_t i = 0; i < size; i++)
    running = (running ^ bytes[i]) * 0x100000001b3U;
  *sum = running;
}

uint64_t skw_checksum(const void *data, size_t size) {
  uint64_t sum = 0xcbf29ce484222325U;
  skw_checksum_add(&sum, data, size);
  return sum;
}

void skw_archive_begin(skw_archive *archive, const char *signature, unsigned version) {
  *archive = (skw_archive){.version = version};
  skw_text_append(&archive->bytes, signature, strlen(signature));
  (void)skw_archive_number(archive, version);
}

skw_status skw_archive_save(skw_archive *archive, const char *path) {
  const uint64_t sum = skw_checksum(archive->bytes.chars, archive->bytes.length);
  skw_text_append(&archive->bytes, &sum, sizeof sum);
  return skw_text_save(&archive->bytes, path);
}

/* Gives up as soon as the start is wrong: the file may be a huge one of another kind. */
static skw_status read_file(const char *path, const char *signature, skw_text *bytes) {
  FILE *file = fopen(path, "rbe");
  if (!file)
    return skw_fail(SKW_ERROR_INPUT, "%s", strerror(errno));
  char block[1 << 14] = "";
  size_t size = fread(block, 1, sizeof block, file);
  const bool known = strncmp(block, signature, strlen(signature)) == 0;
  for (; known && size > 0; size = fread(block, 1, sizeof block, file))
    skw_text_append(bytes, block, size);
  const int cause = ferror(file) ? errno : 0;
  (void)fclose(file);
  if (cause)
    return skw_fail(SKW_ERROR_INPUT, "%s", strerror(cause));
  return known ? skw_text_status(bytes)
               : skw_fail(SKW_ERROR_INPUT, "it is not a %s file", signature);
}

skw_status skw_archive_load(skw_archive *archive, const char *path, const char *signature,
                            unsigned version) {
  *archive = (skw_archive){.reading = true, .at = strlen(signature)};
  SKW_TRY(read_file(path, signature, &archive->bytes));
  uint64_t sum = 0;
  if (archive->bytes.length < archive->at + sizeof(double) + sizeof sum)
    return skw_fail(SKW_ERROR_INPUT, "it is cut short");
  archive->end = archive->bytes.length - sizeof sum;
  const double found = skw_archive_number(archive, 0);
  if (!(found >= 1 && found <= version))
    return skw_fail(SKW_ERROR_INPUT,
                    "its format is version %g, and this skyweft reads up to version %u", found,
                    version);
  archive->version = (unsigned)found;
  memcpy(&sum, archive->bytes.chars + archive->end, sizeof sum);
  if (sum != skw_checksum(archive->bytes.chars, archive->end))
    return skw_fail(SKW_ERROR_INPUT, "it is damaged or cut short");
  return SKW_OK;
}

void skw_archive_release(skw_archive *archive) {
  skw_text_release(&archive->bytes);
}

void skw_archive_bytes(skw_archive *archive, void *data, size_t size) {
  if (!archive->reading) {
    skw_text_append(&archive->bytes, data, size);
  } else if (size > archive->end - archive->at) {
    archive->overrun = true;
    memset(data, 0, size);
  } else {
    memcpy(data, archive->bytes.chars + archive->at, size);
    archive->at += size;
  }
}

double skw_archive_number(skw_archive *archive, double value) {
  skw_archive_bytes(archive, &value, sizeof value);
  return value;
}
