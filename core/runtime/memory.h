/* Host memory. Every allocation of the core goes through here. */
#ifndef SKW_RUNTIME_MEMORY_H
#define SKW_RUNTIME_MEMORY_H

#include <stddef.h>

/* Aligned to 64 bytes, and not cleared. NULL comes with the last error set, so the caller has only
 * to return SKW_ERROR_MEMORY. A count of zero is fine. */
void *skw_allocate(size_t count, size_t item_size);
void *skw_allocate_zeroed(size_t count, size_t item_size);

/* For a large block that will stay mostly zero: only the small pages that are written take memory.
 */
void skw_expect_sparse(void *memory);

/* As realloc: the old block stays valid if NULL comes back. */
void *skw_reallocate(void *memory, size_t count, size_t item_size);
/* The block, or one that replaces it, with room for at least `count` items. It grows by half at a
 * time. The old block stays valid if NULL comes back. */
void *skw_grow(void *memory, size_t count, size_t item_size);
void skw_release(void *memory);

/* Between these, the thread keeps the larger blocks that it releases, up to so many bytes, for its
 * own next requests. Small planes would otherwise spend a tenth of their time on fresh pages. */
enum { SKW_RECYCLED_BYTES = 48 << 20 };
void skw_recycling_begin(void);
void skw_recycling_end(void);

#endif
