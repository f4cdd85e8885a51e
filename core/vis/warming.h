/* Loading casacore and opening a MeasurementSet take one thread a tenth of a second. Meanwhile
 * another brings the beginnings of the set's columns from the disk into the page cache. */
#ifndef SKW_VIS_WARMING_H
#define SKW_VIS_WARMING_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct skw_warming {
  const char *folder;
  pthread_t thread;
  bool began;
  atomic_bool ends;
} skw_warming;

/* Neither can fail: what is not fetched now is read later. A zeroed one may be ended. */
void skw_warming_begin(skw_warming *warming, const char *folder);
void skw_warming_end(skw_warming *warming);

#endif
