/* Windows that hold different correlations of the same channels, presented as one.
 *
 * Old VLA sets have RR in one window and LL in another, and so do UVH5 files with flexible
 * polarisation. The first such window takes all their correlations, and the others are left without
 * rows. Its rows are then numbers in a table, which gives the file's rows for one baseline and
 * time.
 */
#ifndef SKW_VIS_HANDS_H
#define SKW_VIS_HANDS_H

#include <stdbool.h>

#include "vis/reader.h"

/* In skw_rows.flags, for a correlation that no row of the file has. */
enum { SKW_FLAG_ABSENT = 2 };

typedef struct skw_joined_row {
  uint32_t time, count;
  struct skw_hand {
    uint32_t row, window;
  } hands[SKW_MAX_CORRELATIONS]; /* the first has the lowest row */
} skw_joined_row;

typedef struct skw_joined_window {
  uint32_t correlations; /* a bit for each; zero unless it is joined to others */
  uint32_t first;        /* the window that stands for them all */
  bool reversed;         /* its channels run the other way from that one's */
} skw_joined_window;

struct skw_hands {
  skw_joined_window *members; /* [window_count] */
  skw_window *windows;        /* [window_count], as the reader shows them */
  size_t row_count;
  skw_joined_row *rows;
};

/* Among the windows that are marked, which must be sound. Call it once, before any batch is cut. */
skw_status skw_hands_join(skw_reader *reader, const uint8_t *windows);
void skw_hands_destroy(skw_hands *hands);

static inline bool skw_hands_are_joined(const skw_reader *reader, uint32_t window) {
  return reader->hands && reader->hands->members[window].correlations;
}

/* As the format's own calls, for a joined window. */
skw_status skw_hands_read(const skw_reader *reader, const skw_chunk *chunk, const skw_rows *rows);
skw_status skw_hands_write(const skw_reader *reader, const skw_chunk *chunk,
                           const skw_complex *cells);

#endif
