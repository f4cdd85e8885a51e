/* The files that samples.py writes, and the values that they must give. */
#ifndef SKW_TESTS_PATTERN_H
#define SKW_TESTS_PATTERN_H

#include "support/support.h"
#include "vis/reader.h"

/* Writes the samples of a format into the scratch folder. */
void make_samples(const char *format);

/* A file of the scratch folder. */
skw_status try_open(const char *name, skw_reader **reader);
skw_reader *open_sample(const char *name);

/* Room for every array of a chunk, reading DATA. */
skw_rows rows_for(const skw_reader *reader, const skw_chunk *chunk);

/* All the chunks, of at most `max_rows`, in order. */
const skw_chunk *all_chunks(const skw_reader *reader, size_t max_rows, size_t *count);

/* Checks every value of the file, whose visibilities are multiplied by `scale`, and closes it. */
void check_pattern(skw_reader *reader, size_t samples, double scale, double tolerance);

#endif
