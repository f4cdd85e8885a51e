/* The devices that a context works on. */
#ifndef SKW_DEVICES_POOL_H
#define SKW_DEVICES_POOL_H

#include <pthread.h>

#include "devices/transform.h"

enum { SKW_MAX_WORKERS = 32 };

typedef struct skw_worker {
  skw_processor processor;
  double throughput; /* samples a second, as last measured; 0 before that */
  bool idle;         /* the CPU, when it only fills in for groups that the others lack */
  bool expendable;   /* if it fails, the others carry on */
  bool proven;       /* it has made a small image rightly */
  bool lost;
  bool lacks_double;        /* it has refused that, and the log has said so */
  bool outrun;              /* the log has said that it is too slow to help */
  unsigned warm_operations; /* a bit for each kind of pass that it has run */
} skw_worker;

typedef struct skw_listed_gpu {
  char label[64];
  char identity[80]; /* the same in every process that sees it, whatever its number there */
  int numa_node;
  size_t users; /* the processes that share it */
} skw_listed_gpu;

typedef struct skw_gpu_list {
  size_t count;
  skw_listed_gpu items[SKW_MAX_WORKERS];
} skw_gpu_list;

typedef struct skw_pool {
  skw_worker workers[SKW_MAX_WORKERS];
  size_t count;
  const skw_processor *primary; /* NULL until the pool is open */
  pthread_mutex_t opening;
  size_t image_bytes;        /* from skw_expect_images */
  double cpu_seconds;        /* from skw_expect_work; 0 if it is not known */
  skw_transform *transforms; /* a list of the live ones, which may have to make room */
  skw_gpu_list dealt;        /* unless it is empty, the only GPUs to use, where they have users */
  char summary[256];
} skw_pool;

void skw_pool_close(skw_pool *pool);

/* Fills the pool with the open devices that the settings ask for. */
skw_status skw_pool_choose(skw_context *context, skw_pool *pool);

/* The GPUs that it would open. A failure is left for skw_pool_choose to meet again. */
void skw_pool_list_gpus(skw_context *context, skw_gpu_list *list);

/* The CPU's worker, which is opened and added if it is not there yet. */
skw_status skw_pool_add_cpu(skw_context *context, skw_pool *pool, skw_worker **cpu);

/* Fails unless the device makes a small image as the direct sum does. */
skw_status skw_worker_prove(skw_worker *worker);
/* Times a small standard problem. */
skw_status skw_worker_measure(skw_worker *worker);

/* Called with a worker's failure and its message as the last error. Returns SKW_OK, after a
 * warning, if the worker was expendable and is now out of use. */
skw_status skw_worker_failed(skw_worker *worker, skw_status status);

static inline bool skw_worker_grids(const skw_worker *worker) {
  return !worker->lost && !worker->idle && worker->processor.backend.gridder;
}

static inline skw_block skw_block_rows(skw_block block, size_t first, size_t rows) {
  block.rows = rows;
  block.uvw += 3 * first;
  block.stations = block.stations ? block.stations + 2 * first : NULL;
  block.times = block.times ? block.times + first : NULL;
  return block;
}

bool skw_is_cpu(const skw_processor *processor);

/* NULL if the worker can hold the images. */
const char *skw_why_not_primary(const skw_pool *pool, const skw_worker *worker);

/* What the primary device keeps free of samples, for the deconvolver's images. */
uint64_t skw_pool_reserve(const skw_pool *pool);

#endif
