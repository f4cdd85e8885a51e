#include "operator/term_nodes.h"

#include <math.h>

#include "math/coordinates.h"
#include "vis/cells.h"

/* With fewer nodes, designing the interpolation costs more than it saves. */
enum { FEWEST_NODES = 1 << 15 };

typedef struct skw_term_part {
  const skw_block *outer;
  skw_packing *packing; /* NULL if its nodes are the outer ones */
  size_t first_outer, first;
} skw_term_part;

static size_t size_of(const skw_block *block) {
  return block->rows * block->channels;
}

static skw_coordinates nodes_of(const skw_term_part *part) {
  return part->packing ? *skw_packing_nodes(part->packing)
                       : (skw_coordinates){sizeof(skw_coordinates), 1, part->outer};
}

/* What is done to each part. Its scratch memory holds a complex number for each outer node. */
typedef struct part_work {
  skw_status (*run)(const struct part_work *work, const skw_term_part *part, skw_complex *scratch);
  const skw_term_nodes *nodes;
  const skw_complex *values;
  const float *weights;
  skw_complex *inner, *outer;
  double *squares; /* of the values, and of what is left of them */
} part_work;

/* Threads take whole parts, or if there are hardly any, share the rows that they compress. */
static skw_status visit_parts(const part_work *work) {
  const skw_term_nodes *nodes = work->nodes;
  const size_t count = nodes->request.outer->block_count;
  size_t failures = 0;
#pragma omp parallel for num_threads(skw_context_threads(nodes->request.context)) schedule(dynamic)                                    \
    reduction(+ : failures) if (count > 2)
  for (size_t p = 0; p < count; p++) {
    skw_complex *scratch = skw_allocate(size_of(nodes->parts[p].outer), sizeof *scratch);
    failures += !scratch || work->run(work, &nodes->parts[p], scratch) != SKW_OK;
    skw_release(scratch);
  }
  return failures ? skw_fail(SKW_ERROR_MEMORY, "out of memory for the beams' nodes") : SKW_OK;
}

static skw_status compress_mask(const part_work *work, const skw_term_part *part,
                                skw_complex *scratch) {
  const float *outer = work->weights + part->first_outer;
  float *inner = work->nodes->mask + part->first;
  if (!part->packing) {
    memcpy(inner, outer, size_of(part->outer) * sizeof *inner);
    return SKW_OK;
  }
  uint8_t *used = (uint8_t *)scratch;
  for (size_t i = 0; i < size_of(part->outer); i++)
    used[i] = outer[i] != 0;
  return skw_packing_mask(part->packing, used, inner);
}

static skw_status pack_parts(skw_term_nodes *nodes, size_t *block_count) {
  const skw_term_request *request = &nodes->request;
  const bool pays = skw_coordinates_count(request->outer) >= FEWEST_NODES;
  SKW_TRY(skw_compressor_create(
      skw_context_services(request->context), request->patch, request->tolerance,
      pays && isfinite(request->delay) ? SKW_COMPRESS_ONE_WAY : SKW_COMPRESS_NOTHING,
      &nodes->compressor));
  skw_compressor_allow(nodes->compressor, request->delay);
  SKW_TRY(skw_compressor_nest(nodes->compressor, request->patch));
  for (size_t p = 0, first_outer = 0; p < request->outer->block_count; p++) {
    skw_term_part *part = &nodes->parts[p];
    *part = (skw_term_part){&request->outer->blocks[p], NULL, first_outer, nodes->count};
    if (skw_compressor_may_help(nodes->compressor, part->outer))
      SKW_TRY(skw_packing_create(nodes->compressor, part->outer, &part->packing));
    if (part->packing && !skw_packing_compresses(part->packing)) {
      skw_packing_destroy(part->packing);
      part->packing = NULL;
    }
    const skw_coordinates own = nodes_of(part);
    first_outer += size_of(part->outer);
    nodes->count += skw_coordinates_count(&own);
    *block_count += own.block_count;
  }
  return SKW_OK;
}

static void list_blocks(skw_term_nodes *nodes) {
  size_t listed = 0, first = 0;
  for (size_t p = 0; p < nodes->request.outer->block_count; p++) {
    const skw_coordinates own = nodes_of(&nodes->parts[p]);
    for (const skw_block *block = own.blocks; block < own.blocks + own.block_count; block++) {
      nodes->places[listed] = (skw_term_block){first, nodes->channels, nodes->request.pointings[p]};
      nodes->blocks[listed++] = *block;
      first += size_of(block);
      nodes->channels += block->channels;
    }
  }
  nodes->coordinates = (skw_coordinates){sizeof nodes->coordinates, listed, nodes->blocks};
}

skw_status skw_term_nodes_create(const skw_term_request *request, skw_term_nodes *nodes) {
  *nodes = (skw_term_nodes){
      *request, .parts = skw_allocate_zeroed(request->outer->block_count, sizeof *nodes->parts)};
  size_t block_count = 0;
  SKW_TRY(nodes->parts ? pack_parts(nodes, &block_count) : SKW_ERROR_MEMORY);
  nodes->blocks = skw_allocate(block_count, sizeof *nodes->blocks);
  nodes->places = skw_allocate(block_count, sizeof *nodes->places);
  if (!nodes->blocks || !nodes->places)
    return SKW_ERROR_MEMORY;
  list_blocks(nodes);
  if (!request->mask)
    return SKW_OK;
  nodes->mask = skw_allocate(nodes->count, sizeof *nodes->mask);
  return nodes->mask ? visit_parts(&(part_work){compress_mask, nodes, .weights = request->mask})
                     : SKW_ERROR_MEMORY;
}

void skw_term_nodes_clear(skw_term_nodes *nodes) {
  for (size_t p = 0; nodes->parts && p < nodes->request.outer->block_count; p++)
    skw_packing_destroy(nodes->parts[p].packing);
  skw_compressor_destroy(nodes->compressor);
  skw_release(nodes->parts);
  skw_release(nodes->blocks);
  skw_release(nodes->places);
  skw_release(nodes->mask);
  *nodes = (skw_term_nodes){0};
}

/* A sign of -1 takes off the phase of the patch's middle, and 1 puts it back. */
static void turn_blocks(const skw_term_nodes *nodes, size_t count, const skw_block *blocks,
                        double sign, skw_complex *values) {
  const skw_cell_loops *loops =
      SKW_PICK_VARIANT(skw_context_services(nodes->request.context)->isa, skw_cell_loops);
  const double l = nodes->request.patch->centre_l, m = nodes->request.patch->centre_m;
  const double square = l * l + m * m, depth = skw_n_less_one(square);
  for (const skw_block *block = blocks; square > 0 && block < blocks + count; block++)
    for (const double *uvw = block->uvw; uvw < block->uvw + 3 * block->rows; uvw += 3) {
      loops->turn(block->channels, sign * (uvw[0] * l + uvw[1] * m + uvw[2] * depth),
                  block->wavenumbers, values);
      values += block->channels;
    }
}

void skw_term_nodes_centre(const skw_term_nodes *nodes, float flux, skw_complex *inner) {
#pragma omp parallel for num_threads(skw_context_threads(nodes->request.context)) schedule(dynamic)
  for (size_t b = 0; b < nodes->coordinates.block_count; b++) {
    skw_complex *values = inner + nodes->places[b].first;
    for (size_t i = 0; i < size_of(&nodes->blocks[b]); i++)
      values[i] = (skw_complex){flux, 0};
    turn_blocks(nodes, 1, &nodes->blocks[b], 1, values);
  }
}

static skw_channel_span span_of(const skw_term_part *part, skw_complex *outer) {
  return (skw_channel_span){part->outer->channels, part->outer->channels, outer, NULL};
}

static skw_status expand(const part_work *work, const skw_term_part *part, skw_complex *outer) {
  skw_complex *inner = work->inner + part->first;
  if (!part->packing) {
    memcpy(outer, inner, size_of(part->outer) * sizeof *outer);
    return SKW_OK;
  }
  const skw_coordinates own = nodes_of(part);
  const skw_channel_span span = span_of(part, outer);
  turn_blocks(work->nodes, own.block_count, own.blocks, -1, inner);
  SKW_TRY(skw_packing_expand(part->packing, inner, &span, 1));
  turn_blocks(work->nodes, 1, part->outer, 1, outer);
  return SKW_OK;
}

static skw_status compress(const part_work *work, const skw_term_part *part, skw_complex *outer) {
  skw_complex *inner = work->inner + part->first;
  if (!part->packing) {
    memcpy(inner, outer, size_of(part->outer) * sizeof *inner);
    return SKW_OK;
  }
  const skw_coordinates own = nodes_of(part);
  const skw_channel_span span = span_of(part, outer);
  turn_blocks(work->nodes, 1, part->outer, -1, outer);
  SKW_TRY(skw_packing_compress(part->packing, &span, 1, inner, NULL));
  turn_blocks(work->nodes, own.block_count, own.blocks, 1, inner);
  return SKW_OK;
}

static skw_status expand_part(const part_work *work, const skw_term_part *part,
                              skw_complex *scratch) {
  (void)scratch;
  return expand(work, part, work->outer + part->first_outer);
}

skw_status skw_term_nodes_expand(const skw_term_nodes *nodes, skw_complex *inner,
                                 skw_complex *outer) {
  return visit_parts(&(part_work){expand_part, nodes, .inner = inner, .outer = outer});
}

static skw_status subtract_part(const part_work *work, const skw_term_part *part,
                                skw_complex *left) {
  const size_t count = size_of(part->outer);
  const skw_complex *values = work->values ? work->values + part->first_outer : NULL;
  if (!work->weights) {
    const size_t bytes = count * sizeof *left;
    return compress(work, part, values ? memcpy(left, values, bytes) : memset(left, 0, bytes));
  }
  SKW_TRY(expand(work, part, left));
  const float *weights = work->weights + part->first_outer;
#pragma omp simd
  for (size_t i = 0; i < count; i++) { /* a node without weight may have no prediction */
    const float re = -weights[i] * left[i].re, im = -weights[i] * left[i].im;
    left[i] = (skw_complex){weights[i] != 0 ? re : 0, weights[i] != 0 ? im : 0};
  }
  double before = 0, after = 0;
#pragma omp simd reduction(+ : before, after)
  for (size_t i = 0; i < (values ? count : 0); i++) {
    left[i] = (skw_complex){left[i].re + values[i].re, left[i].im + values[i].im};
    before += (double)values[i].re * values[i].re + (double)values[i].im * values[i].im;
    after += (double)left[i].re * left[i].re + (double)left[i].im * left[i].im;
  }
#pragma omp atomic
  work->squares[0] += before;
#pragma omp atomic
  work->squares[1] += after;
  return compress(work, part, left);
}

skw_status skw_term_nodes_subtract(const skw_term_nodes *nodes, const skw_complex *values,
                                   const float *weights, skw_complex *inner, double *fading) {
  double squares[2] = {0};
  SKW_TRY(SKW_TIMED(
      nodes->request.context, "compress",
      visit_parts(&(part_work){subtract_part, nodes, values, weights, inner, NULL, squares})));
  *fading = squares[1] > 0 ? sqrt(squares[0] / squares[1]) : 0;
  return SKW_OK;
}
