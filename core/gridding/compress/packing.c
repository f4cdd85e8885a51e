/* A packing: rows regrouped by class, each class a block of nodes. */
#include <omp.h>
#include <stdbool.h>

#include "gridding/compress/compressor.h"
#include "gridding/compress/rows.h"
#include "math/ordering.h"
#include "runtime/error.h"
#include "runtime/memory.h"

/* Below these, designing the nodes costs more than it saves. */
enum {
  FEWEST_CHANNELS = 4,
  FEWEST_SAMPLES = 1 << 14,
  SAMPLES_A_JOB = 1 << 15,
  ROWS_IN_ORDER = 1024
};
enum { FEW_ROWS = 8192 }; /* are done before other threads would have woken */
/* The values of fewer rows stay in the cache in any order. */
enum { FEWEST_SORTED_ROWS = 1 << 15, DIRECTIONS = 256, RINGS = 64 };
static const double least_saving = 0.2;

struct skw_packing {
  const skw_services *services;
  size_t channels;
  bool compresses;
  skw_coordinates nodes;
  skw_block blocks[SKW_ROW_CLASSES];
  const skw_scheme *schemes[SKW_ROW_CLASSES]; /* beside the blocks */
  size_t *rows;                               /* the caller's row for each of ours */
  double *uvw, *times;
  int32_t *stations;
};

bool skw_compressor_may_help(const skw_compressor *compressor, const skw_block *rows) {
  return compressor->compression != SKW_COMPRESS_NOTHING && rows->channels >= FEWEST_CHANNELS &&
         (compressor->nested || rows->rows * rows->channels >= FEWEST_SAMPLES);
}

/* Counts the rows of each class, and gives up on compression if it would save too little. */
static skw_status classify(skw_compressor *compressor, skw_channel_list *list,
                           const skw_block *rows, uint8_t *classes,
                           size_t counts[SKW_ROW_CLASSES]) {
  const size_t samples = rows->rows * rows->channels;
  double nodes = INFINITY;
  if (skw_compressor_may_help(compressor, rows)) {
#pragma omp parallel for num_threads(compressor->services->threads) reduction(+ : counts[:SKW_ROW_CLASSES]) if (rows->rows > FEW_ROWS)
    for (size_t r = 0; r < rows->rows; r++) {
      classes[r] = (uint8_t)skw_compressor_class(compressor, list, rows->uvw + 3 * r);
      counts[classes[r]]++;
    }
    nodes = 0;
    for (int c = 0; c < SKW_ROW_CLASSES; c++) {
      const skw_scheme *scheme = NULL;
      if (counts[c] == 0)
        continue;
      SKW_TRY(skw_compressor_scheme(compressor, list, c, &scheme));
      nodes += (double)counts[c] * (double)scheme->node_count;
    }
  }
  if (nodes > (1 - least_saving) * (double)samples) {
    memset(counts, 0, SKW_ROW_CLASSES * sizeof *counts);
    counts[SKW_CLASS_UNCOMPRESSED] = rows->rows;
    memset(classes, SKW_CLASS_UNCOMPRESSED, rows->rows);
  }
  return SKW_OK;
}

/* Rows with one number lie near each other in the uv plane, as the gridder mirrors it. */
static uint16_t neighbourhood(const double uvw[3]) {
  const double size = fabs(uvw[0]) + fabs(uvw[1]), sign = copysign(1, uvw[2]);
  if (!(size > 1e-30 && size < 1e30))
    return 0;
  const int along = (int)((1 + sign * uvw[0] / size) * (DIRECTIONS / 4.0 - 0.01));
  const int direction = along + (sign * uvw[1] < 0 ? DIRECTIONS / 2 : 0);
  return (uint16_t)((unsigned)ilogb(size * size * size * size) % RINGS * DIRECTIONS + direction);
}

/* A pass of the gridder fetches values in the order of the uv plane. From rows in the order of
 * time, nearly every one is on another page of memory. */
static skw_status order_by_neighbourhood(const skw_block *rows, int threads, size_t *order) {
  uint16_t *keys = skw_allocate(rows->rows, sizeof *keys);
  size_t *starts = skw_allocate_zeroed((size_t)RINGS * DIRECTIONS + 1, sizeof *starts);
  if (keys && starts) {
#pragma omp parallel for num_threads(threads)
    for (size_t r = 0; r < rows->rows; r++)
      keys[r] = neighbourhood(rows->uvw + 3 * r);
    for (size_t r = 0; r < rows->rows; r++)
      starts[keys[r] + 1]++;
    for (size_t key = 1; key < (size_t)RINGS * DIRECTIONS; key++)
      starts[key] += starts[key - 1];
    for (size_t r = 0; r < rows->rows; r++)
      order[starts[keys[r]]++] = r;
  }
  skw_release(keys);
  skw_release(starts);
  return keys && starts ? SKW_OK : SKW_ERROR_MEMORY;
}

static skw_status regroup_rows(const skw_block *rows, bool sorts, const uint8_t *classes,
                               size_t *starts, skw_packing *packing) {
  size_t *order = skw_allocate(sorts ? rows->rows : 0, sizeof *order);
  skw_status status = order ? SKW_OK : SKW_ERROR_MEMORY;
  if (order && sorts)
    status = order_by_neighbourhood(rows, packing->services->threads, order);
  for (size_t i = 0; status == SKW_OK && packing->compresses && i < rows->rows; i++) {
    const size_t r = sorts ? order[i] : i;
    packing->rows[starts[classes[r]]++] = r;
  }
  skw_release(order);
  SKW_TRY(status);
#pragma omp parallel for num_threads(packing->services->threads) if (rows->rows > FEW_ROWS)
  for (size_t r = 0; r < rows->rows; r++) {
    const size_t from = packing->rows[r] = packing->compresses ? packing->rows[r] : r;
    memcpy(packing->uvw + 3 * r, rows->uvw + 3 * from, 3 * sizeof *rows->uvw);
    if (rows->stations)
      memcpy(packing->stations + 2 * r, rows->stations + 2 * from, 2 * sizeof *rows->stations);
    if (rows->times)
      packing->times[r] = rows->times[from];
  }
  return SKW_OK;
}

static skw_status arrange(skw_compressor *compressor, const skw_block *rows, uint8_t *classes,
                          skw_packing *packing) {
  skw_channel_list *list = NULL;
  size_t counts[SKW_ROW_CLASSES] = {0}, starts[SKW_ROW_CLASSES], start = 0, unfilled = 0;
  SKW_TRY(skw_compressor_list(compressor, rows, &list));
  SKW_TRY(classify(compressor, list, rows, classes, counts));
  /* Sorting pays only over many passes. */
  const bool sorts = compressor->compression == SKW_COMPRESS_RESIDUALS &&
                     rows->rows >= FEWEST_SORTED_ROWS && rows->channels >= FEWEST_CHANNELS;
  packing->compresses = sorts || counts[SKW_CLASS_UNCOMPRESSED] < rows->rows;
  for (int c = 0; c < SKW_ROW_CLASSES; start += counts[c++]) {
    starts[c] = start;
    if (counts[c] == 0)
      continue;
    const size_t b = packing->nodes.block_count++;
    SKW_TRY(skw_compressor_scheme(compressor, list, c, &packing->schemes[b]));
    unfilled += !packing->schemes[b]->filled;
    packing->blocks[b] =
        (skw_block){.rows = counts[c],
                    .channels = packing->schemes[b]->node_count,
                    .uvw = packing->uvw + 3 * start,
                    .wavenumbers = packing->schemes[b]->wavenumbers,
                    .stations = rows->stations ? packing->stations + 2 * start : NULL,
                    .times = rows->times ? packing->times + start : NULL};
  }
#pragma omp parallel for num_threads(packing->services->threads) schedule(dynamic) if (unfilled > 1)
  for (int c = SKW_ROW_CLASSES - 1; c >= 0; c--)
    if (counts[c] > 0)
      skw_scheme_fill(&compressor->bases, list->wavenumbers, &list->schemes[c]);
  return regroup_rows(rows, sorts, classes, starts, packing);
}

skw_status skw_packing_create(skw_compressor *compressor, const skw_block *rows,
                              skw_packing **packing) {
  *packing = NULL;
  skw_packing *made = skw_allocate_zeroed(1, sizeof *made);
  if (!made)
    return SKW_ERROR_MEMORY;
  made->services = compressor->services;
  made->channels = rows->channels;
  made->nodes = (skw_coordinates){sizeof made->nodes, 0, made->blocks};
  made->rows = skw_allocate(rows->rows, sizeof *made->rows);
  made->uvw = skw_allocate(rows->rows, 3 * sizeof *made->uvw);
  made->stations = skw_allocate(rows->stations ? rows->rows : 0, 2 * sizeof *made->stations);
  made->times = skw_allocate(rows->times ? rows->rows : 0, sizeof *made->times);
  uint8_t *classes = skw_allocate(rows->rows, sizeof *classes);
  skw_status status = SKW_ERROR_MEMORY;
  if (made->rows && made->uvw && made->stations && made->times && classes)
    status = rows->channels ? arrange(compressor, rows, classes, made) : SKW_OK;
  skw_release(classes);
  if (status == SKW_OK)
    *packing = made;
  else
    skw_packing_destroy(made);
  return status;
}

void skw_packing_forget_rows(skw_packing *packing) {
  skw_release(packing->uvw);
  skw_release(packing->stations);
  skw_release(packing->times);
  packing->uvw = packing->times = NULL;
  packing->stations = NULL;
}

void skw_packing_destroy(skw_packing *packing) {
  if (!packing)
    return;
  skw_release(packing->rows);
  skw_packing_forget_rows(packing);
  skw_release(packing);
}

const skw_coordinates *skw_packing_nodes(const skw_packing *packing) {
  return &packing->nodes;
}

const size_t *skw_packing_rows(const skw_packing *packing) {
  return packing->rows;
}

void skw_packing_copy_uvw(const skw_packing *packing, double *uvw) {
  const size_t *row = packing->rows;
  for (const skw_block *block = packing->blocks;
       block < packing->blocks + packing->nodes.block_count; block++)
    for (size_t r = 0; r < block->rows; r++)
      memcpy(uvw + 3 * *row++, block->uvw + 3 * r, 3 * sizeof *uvw);
}

bool skw_packing_compresses(const skw_packing *packing) {
  return packing->compresses;
}

/* A port's rows hold far more than their nodes do, so they are taken in the order of its memory. */
static void visit_in_order(const skw_packing *packing, skw_row_function *function, skw_row_job job,
                           size_t first) {
  skw_complex *nodes[ROWS_IN_ORDER] = {0}, *values = job.node_values;
  const skw_scheme *schemes[ROWS_IN_ORDER] = {0};
  size_t count = 0;
  const size_t *rows = packing->rows;
  for (size_t b = 0; b < packing->nodes.block_count; b++) {
    const skw_block *block = &packing->blocks[b];
    for (size_t r = skw_count_rows_below(rows, block->rows, first);
         r < block->rows && rows[r] < first + ROWS_IN_ORDER; r++, count++) {
      nodes[rows[r] - first] = values + r * block->channels;
      schemes[rows[r] - first] = packing->schemes[b];
    }
    rows += block->rows;
    values += block->rows * block->channels;
  }
  for (size_t row = first; row < first + count; row++) {
    job.rows = &row;
    job.row_count = 1;
    job.scheme = schemes[row - first];
    job.node_values = nodes[row - first];
    function(&job);
  }
}

static skw_status apply_to_port(const skw_packing *packing, skw_row_function *function,
                                skw_row_job whole) {
  const int threads = packing->services->threads;
  const size_t numbers = skw_row_scratch(packing->channels);
  skw_real *scratch = skw_allocate_zeroed((size_t)threads * numbers, sizeof *scratch);
  if (!scratch)
    return SKW_ERROR_MEMORY;
  size_t rows = 0;
  for (size_t b = 0; b < packing->nodes.block_count; b++)
    rows += packing->blocks[b].rows;
#pragma omp parallel for num_threads(threads) schedule(dynamic) firstprivate(whole)
  for (size_t first = 0; first < rows; first += ROWS_IN_ORDER) {
    whole.scratch = scratch + (size_t)omp_get_thread_num() * numbers;
    visit_in_order(packing, function, whole, first);
  }
  skw_release(scratch);
  return SKW_OK;
}

/* `whole` describes all the rows; the threads take them a few at a time. */
static skw_status apply_to_rows(const skw_packing *packing, skw_row_function *function,
                                skw_row_job whole) {
  const int threads = packing->services->threads;
  const size_t numbers = skw_row_scratch(packing->channels);
  const size_t step = 1 + SAMPLES_A_JOB / (packing->channels + 1);
  skw_real *scratch = skw_allocate((size_t)threads * numbers, sizeof *scratch);
  if (!scratch)
    return SKW_ERROR_MEMORY;
#pragma omp parallel num_threads(threads)
  for (size_t b = 0, first_row = 0, first_node = 0; b < packing->nodes.block_count; b++) {
    const skw_block *block = &packing->blocks[b];
#pragma omp for schedule(dynamic) nowait
    for (size_t r = 0; r < block->rows; r += step) {
      const size_t node = first_node + r * block->channels;
      skw_row_job job = whole;
      job.scheme = packing->schemes[b];
      job.rows = packing->rows + first_row + r;
      job.row_count = block->rows - r < step ? block->rows - r : step;
      job.node_values = whole.node_values ? whole.node_values + node : NULL;
      job.node_weights = whole.node_weights ? whole.node_weights + node : NULL;
      job.node_mask = whole.node_mask ? whole.node_mask + node : NULL;
      job.scratch = scratch + (size_t)omp_get_thread_num() * numbers;
      function(&job);
    }
    first_row += block->rows;
    first_node += block->rows * block->channels;
  }
  skw_release(scratch);
  return SKW_OK;
}

skw_status skw_packing_compress(const skw_packing *packing, const skw_channel_span *spans,
                                size_t span_count, skw_complex *weighted_values,
                                skw_real *weights) {
  return apply_to_rows(packing, SKW_PICK_VARIANT(packing->services->isa, skw_compress_rows),
                       (skw_row_job){.spans = spans,
                                     .span_count = span_count,
                                     .node_values = weighted_values,
                                     .node_weights = weights});
}

skw_status skw_packing_expand(const skw_packing *packing, const skw_complex *node_values,
                              const skw_channel_span *spans, size_t span_count) {
  return apply_to_rows(packing, SKW_PICK_VARIANT(packing->services->isa, skw_expand_rows),
                       (skw_row_job){.spans = spans,
                                     .span_count = span_count,
                                     .node_values = (skw_complex *)node_values});
}

skw_status skw_packing_compress_arrays(const skw_packing *packing, const skw_sample_arrays *arrays,
                                       skw_complex *weighted_values) {
  return apply_to_rows(packing, SKW_PICK_VARIANT(packing->services->isa, skw_compress_rows),
                       (skw_row_job){.arrays = arrays, .node_values = weighted_values});
}

skw_status skw_packing_expand_arrays(const skw_packing *packing, const skw_complex *node_values,
                                     const skw_sample_arrays *arrays) {
  return apply_to_rows(packing, SKW_PICK_VARIANT(packing->services->isa, skw_expand_rows),
                       (skw_row_job){.arrays = arrays, .node_values = (skw_complex *)node_values});
}

skw_status skw_packing_compress_from(const skw_packing *packing, const skw_row_port *port,
                                     skw_complex *node_values) {
  return apply_to_port(packing, SKW_PICK_VARIANT(packing->services->isa, skw_compress_rows),
                       (skw_row_job){.port = port, .node_values = node_values});
}

skw_status skw_packing_expand_to(const skw_packing *packing, const skw_complex *node_values,
                                 const skw_row_port *port) {
  return apply_to_port(packing, SKW_PICK_VARIANT(packing->services->isa, skw_expand_rows),
                       (skw_row_job){.port = port, .node_values = (skw_complex *)node_values});
}

skw_status skw_packing_mask(const skw_packing *packing, const uint8_t *mask, float *node_mask) {
  const skw_sample_arrays arrays = {.mask = mask};
  return apply_to_rows(packing, SKW_PICK_VARIANT(packing->services->isa, skw_mask_rows),
                       (skw_row_job){.arrays = &arrays, .node_mask = node_mask});
}
