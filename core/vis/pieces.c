#include "vis/pieces.h"

#include <stdatomic.h>
#include <stdio.h>

enum { PIECE_BYTES = 384 << 10 }; /* of scratch memory: it should stay in a core's own cache */

skw_status skw_share_rows(skw_context *context, const skw_observation *observation, skw_range all,
                          size_t row_bytes, skw_rows_work *work, void *user) {
  const int threads = skw_context_threads(context);
  const size_t fair = skw_range_size(all) / (size_t)threads, cached = PIECE_BYTES / row_bytes;
  const size_t piece = 1 + (fair < cached ? fair : cached);
  _Atomic skw_status first_failure = SKW_OK;
  char message[1024] = "";
  pthread_rwlock_t *lock = (pthread_rwlock_t *)&observation->rows_lock;
  (void)pthread_rwlock_rdlock(lock);
#pragma omp parallel num_threads(threads)
  {
    void *scratch = skw_allocate(piece, row_bytes);
    skw_status status = scratch ? SKW_OK : SKW_ERROR_MEMORY, none = SKW_OK;
#pragma omp for schedule(dynamic) nowait
    for (size_t first = all.first; first < all.end; first += piece) {
      const skw_range rows = {first, first + piece < all.end ? first + piece : all.end};
      if (status == SKW_OK)
        status = skw_check_cancelled(context);
      if (status == SKW_OK)
        status = work(user, rows, scratch);
    }
    if (status != SKW_OK && atomic_compare_exchange_strong(&first_failure, &none, status))
      (void)snprintf(message, sizeof message, "%s", skw_last_error());
    skw_release(scratch);
  }
  (void)pthread_rwlock_unlock(lock);
  return first_failure == SKW_OK ? SKW_OK : skw_fail(first_failure, "%s", message);
}
