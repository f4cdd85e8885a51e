/* Files that appear under their names only when they are complete. */
#ifndef SKW_IO_OUTPUT_FILE_H
#define SKW_IO_OUTPUT_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#include "skyweft/types.h"

/* Where the file system allows, the file has no name until it is committed, so that not even
 * SIGKILL leaves anything behind. Elsewhere it has a temporary name beside the final one. */
typedef struct skw_output {
  FILE *stream; /* write here */
  char path[PATH_MAX];
  char draft[PATH_MAX + 32]; /* a name by which a library can open the unfinished file */
  int nameless;
} skw_output;

skw_status skw_output_begin(const char *path, skw_output *output);

/* Fails if the file could not be begun, and leaves nothing. */
skw_status skw_output_check(const char *path);
/* Whether finishing a file there waits for it to be stored, as on a network file system. */
bool skw_output_waits(const char *path);

/* Writes or reads at a place in the file, past the stream's buffer. Returns 0, or an errno. */
int skw_output_transfer(const skw_output *output, bool writes, size_t offset, void *data,
                        size_t bytes);

/* Reports any failed write to the stream, replaces an older file, and releases `output`. */
skw_status skw_output_commit(skw_output *output);

/* Gives a finished file a second name, in place of any older file. False if it cannot. */
bool skw_output_link(const char *existing, const char *path);

/* The same, or where the file system has no links, makes a copy. */
skw_status skw_output_preserve(const char *existing, const char *path);

/* Does nothing to an output that is zeroed, committed or failed. */
void skw_output_discard(skw_output *output);

#endif
