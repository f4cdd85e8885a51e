#include "runtime/memory.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/error.h"

enum { ALIGNMENT = 64, HUGE_PAGE = 2 << 20, LEAST_KEPT = 128 << 10, MOST_KEPT = 32 };

/* Sits in the ALIGNMENT bytes before each block. */
typedef struct header {
  size_t bytes, capacity;
  void *mapping; /* NULL for a block from the heap */
  size_t mapping_bytes;
} header;

static header *header_of(void *memory) {
  return (header *)((char *)memory - ALIGNMENT);
}

/* Large blocks are mapped, so that they go back to the system when released, and get huge pages:
 * faulting in small ones would cost more than most of the work that is done on them. */
static bool wants_mapping(size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
  (void)bytes;
  return false; /* the sanitizer guards only the heap */
#else
  return bytes >= HUGE_PAGE;
#endif
}

static header *map_block(size_t bytes) {
  const size_t mapping_bytes = bytes + ALIGNMENT + HUGE_PAGE;
  char *mapping =
      mmap(NULL, mapping_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
    return NULL;
  header *block = (header *)(mapping + (HUGE_PAGE - (uintptr_t)mapping % HUGE_PAGE) % HUGE_PAGE);
  (void)madvise(block, bytes + ALIGNMENT, MADV_HUGEPAGE);
  *block = (header){bytes, bytes, mapping, mapping_bytes};
  return block;
}

static header *heap_block(size_t bytes) {
  void *block = NULL;
  if (posix_memalign(&block, ALIGNMENT, bytes + ALIGNMENT) != 0)
    return NULL;
  *(header *)block = (header){bytes, bytes, NULL, 0};
  return block;
}

static void free_block(header *block) {
  if (block->mapping)
    (void)munmap(block->mapping, block->mapping_bytes);
  else
    free(block);
}

static _Thread_local struct {
  bool recycles;
  size_t count, bytes;
  header *blocks[MOST_KEPT]; /* the oldest first */
} kept;

static header *take_kept(size_t place) {
  header *block = kept.blocks[place];
  memmove((void *)(kept.blocks + place), (void *)(kept.blocks + place + 1),
          (--kept.count - place) * sizeof(header *));
  kept.bytes -= block->capacity;
  return block;
}

static header *recycled_block(size_t bytes) {
  for (size_t i = bytes < LEAST_KEPT ? 0 : kept.count; i-- > 0;)
    if (kept.blocks[i]->capacity >= bytes && kept.blocks[i]->capacity <= bytes + bytes / 2) {
      kept.blocks[i]->bytes = bytes;
      return take_kept(i);
    }
  return NULL;
}

void skw_recycling_begin(void) {
  kept.recycles = wants_mapping(HUGE_PAGE); /* not where a sanitizer must see each release */
}

void skw_recycling_end(void) {
  kept.recycles = false;
  while (kept.count)
    free_block(take_kept(0));
}

static void *allocate(size_t count, size_t item_size, bool zeroed) {
  size_t bytes = 0;
  header *block = NULL;
  if (!__builtin_mul_overflow(count, item_size, &bytes) && bytes < SIZE_MAX / 2) {
    /* A new mapping is zero already, and costs nothing where it is never touched. */
    block = zeroed && wants_mapping(bytes) ? NULL : recycled_block(bytes);
    if (!block)
      block = wants_mapping(bytes) ? map_block(bytes) : heap_block(bytes);
  }
  if (!block) {
    skw_fail(SKW_ERROR_MEMORY, "out of memory: could not get %.4g MB more",
             1e-6 * (double)count * (double)item_size);
    return NULL;
  }
  if (zeroed && !wants_mapping(bytes))
    memset((char *)block + ALIGNMENT, 0, bytes);
  return (char *)block + ALIGNMENT;
}

void *skw_allocate(size_t count, size_t item_size) {
  return allocate(count, item_size, false);
}

void *skw_allocate_zeroed(size_t count, size_t item_size) {
  return allocate(count, item_size, true);
}

void skw_expect_sparse(void *memory) {
  header *block = header_of(memory);
  if (block->mapping && block->capacity > SKW_RECYCLED_BYTES / 2)
    (void)madvise(block, block->capacity + ALIGNMENT, MADV_NOHUGEPAGE);
}

void *skw_reallocate(void *memory, size_t count, size_t item_size) {
  void *moved = skw_allocate(count, item_size);
  if (moved && memory) {
    const size_t old_bytes = header_of(memory)->bytes, new_bytes = count * item_size;
    memcpy(moved, memory, old_bytes < new_bytes ? old_bytes : new_bytes);
    skw_release(memory);
  }
  return moved;
}

void *skw_grow(void *memory, size_t count, size_t item_size) {
  const size_t room = memory ? header_of(memory)->bytes / item_size : 0;
  if (memory && count <= room)
    return memory;
  return skw_reallocate(memory, count + room / 2, item_size);
}

void skw_release(void *memory) {
  if (!memory)
    return;
  header *block = header_of(memory);
  if (!kept.recycles || block->capacity < LEAST_KEPT || block->capacity > SKW_RECYCLED_BYTES / 2) {
    free_block(block);
    return;
  }
  while (kept.count == MOST_KEPT || kept.bytes + block->capacity > SKW_RECYCLED_BYTES)
    free_block(take_kept(0));
  kept.blocks[kept.count++] = block;
  kept.bytes += block->capacity;
}
