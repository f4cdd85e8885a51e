/* Files of program state: a signature, a version, the contents, and a checksum of all three.
 *
 * The same calls write and read, so the two cannot disagree about the order. Numbers are doubles,
 * in the machine's byte order. A failure is reported once, at the end.
 */
#ifndef SKW_IO_ARCHIVE_H
#define SKW_IO_ARCHIVE_H

#include "io/text.h"

typedef struct skw_archive {
  skw_text bytes;
  bool reading, overrun;
  unsigned version;
  size_t at, end; /* while reading */
} skw_archive;

uint64_t skw_checksum(const void *data, size_t size);
/* As if the data had followed what `sum` is the checksum of. */
void skw_checksum_add(uint64_t *sum, const void *data, size_t size);

void skw_archive_begin(skw_archive *archive, const char *signature, unsigned version);
/* The file appears whole or not at all. Releases the archive. */
skw_status skw_archive_save(skw_archive *archive, const char *path);

/* Refuses a damaged file, and one of another kind or a later version. Messages do not name the
 * file. Release the archive in any case. */
skw_status skw_archive_load(skw_archive *archive, const char *path, const char *signature,
                            unsigned version);
void skw_archive_release(skw_archive *archive);

/* Writes `data`, or fills it. Reading past the end gives zeros, and sets `overrun`. */
void skw_archive_bytes(skw_archive *archive, void *data, size_t size);

/* Returns `value` when writing, and the stored one when reading. */
double skw_archive_number(skw_archive *archive, double value);

#define SKW_ARCHIVE_FIELD(archive, field)                                                          \
  ((field) = (__typeof__(field))skw_archive_number(archive, (double)(field)))

#endif
