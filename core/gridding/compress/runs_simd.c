#include "gridding/compress/runs.h"

enum { COLUMNS = 8, BATCH = 128 };

SKW_INLINE const float *weights_of(const skw_run_of_rows *run, size_t i) {
  const skw_piece *piece = run->piece;
  return piece->to_nodes +
         (run->rows[i].step - piece->first_channel) * skw_piece_padded(piece->nodes);
}

/* A direction in each lane: the four corners that differ by more than a sign, and nearer points. */
typedef struct probes {
  double reach[3][SKW_LANES];
  const double *origin;
} probes;

SKW_INLINE skw_complexes phasors_at(const probes *at, const double uvw[3]) {
  const double u = uvw[0] - at->origin[0], v = uvw[1] - at->origin[1], w = uvw[2] - at->origin[2];
  float turns[SKW_LANES];
#pragma omp simd
  for (size_t lane = 0; lane < SKW_LANES; lane++) {
    const double whole = u * at->reach[0][lane] + v * at->reach[1][lane] + w * at->reach[2][lane];
    turns[lane] = (float)(whole - skw_round(whole));
  }
  return skw_phasor(skw_load(turns));
}

static bool holds(const skw_run_of_rows *run, const double *uvw, const double reach[3],
                  const double slopes[2], double tolerance) {
  probes at = {.origin = uvw};
  SKW_UNROLL
  for (size_t lane = 0; lane < SKW_LANES; lane++) {
    const double scale = lane < 4 ? 1 : 0.7;
    at.reach[0][lane] = scale * reach[0];
    at.reach[1][lane] = (lane & 1 ? -scale : scale) * reach[1];
    at.reach[2][lane] = (lane & 2 ? -scale : scale) * reach[2] - slopes[0] * at.reach[0][lane] -
                        slopes[1] * at.reach[1][lane];
  }
  const size_t count = run->piece->nodes;
  skw_complexes nodes[SKW_FIT_MAX_NODES];
  for (size_t j = 0; j < count; j++)
    nodes[j] = phasors_at(&at, uvw + 3 * j);
  skw_ints within = ~(skw_ints){0};
  for (size_t i = 0; i < run->count; i++) {
    const float *weights = weights_of(run, i);
    skw_complexes sum = {0};
    for (size_t j = 0; j < count; j++)
      sum = (skw_complexes){sum.re + weights[j] * nodes[j].re, sum.im + weights[j] * nodes[j].im};
    const skw_complexes truth = phasors_at(&at, skw_row_uvw(run->baselines, &run->rows[i]));
    const skw_floats re = sum.re - truth.re, im = sum.im - truth.im;
    within &= re * re + im * im <= (float)(tolerance * tolerance);
  }
  for (size_t lane = 0; lane < SKW_LANES; lane++)
    if (!within[lane])
      return false;
  return true;
}

/* Some of a run's rows, with where their floats and their weights are. */
typedef struct batch {
  size_t count, length, nodes;
  const float *from[BATCH], *weights[BATCH];
  bool adds;
} batch;

/* For rows shorter than a vector: a node in each lane. */
static void compress_short(const batch *b, float *to) {
  for (size_t first = 0; first < b->nodes; first += SKW_LANES)
    for (size_t c = 0; c < b->length; c++) {
      skw_floats sums = {0};
      for (size_t i = 0; i < b->count; i++)
        sums += b->from[i][c] * skw_load(b->weights[i] + first);
      for (size_t j = first; j < b->nodes && j < first + SKW_LANES; j++)
        to[j * b->length + c] = (b->adds ? to[j * b->length + c] : 0) + sums[j - first];
    }
}

/* The last vector of a row overlaps the one before it. The weights' padding is zero. */
static void compress_long(const batch *b, float *to) {
  const skw_ints lanes = {SKW_EVERY(SKW_FOUR, 0, 4)};
  for (size_t done = 0; done < b->length; done += SKW_LANES) {
    const size_t c = done + SKW_LANES <= b->length ? done : b->length - SKW_LANES;
    const skw_ints fresh = lanes >= (int32_t)(done - c);
    for (size_t first = 0; first < b->nodes; first += COLUMNS) {
      skw_floats sums[COLUMNS] = {0};
      for (size_t i = 0; i < b->count; i++) {
        const skw_floats values = skw_load(b->from[i] + c);
        SKW_UNROLL
        for (size_t j = 0; j < COLUMNS; j++)
          sums[j] += b->weights[i][first + j] * values;
      }
      for (size_t j = 0; j < COLUMNS && first + j < b->nodes; j++) {
        float *place = to + (first + j) * b->length + c;
        skw_store(place,
                  b->adds ? skw_load(place) + skw_select(fresh, sums[j], skw_splat(0)) : sums[j]);
      }
    }
  }
}

static void compress(const skw_run_of_rows *run, size_t width, const float *from, float *to) {
  batch b;
  b.length = width * run->baselines->blocks[run->rows->block].channels;
  b.nodes = run->piece->nodes;
  for (size_t first = 0; first < run->count; first += BATCH) {
    b.count = run->count - first < BATCH ? run->count - first : BATCH;
    b.adds = first > 0;
    for (size_t i = 0; i < b.count; i++) {
      b.from[i] = from + width * skw_row_node(run->baselines, &run->rows[first + i]);
      b.weights[i] = weights_of(run, first + i);
    }
    (b.length < SKW_LANES ? compress_short : compress_long)(&b, to);
  }
}

/* So many vectors of one row. */
SKW_INLINE void expand_vectors(size_t vectors, size_t nodes, const float *weights,
                               const float *from, size_t length, float *to) {
  skw_floats sums[4] = {0};
  for (size_t j = 0; j < nodes; j++, from += length) {
    SKW_UNROLL
    for (size_t v = 0; v < vectors; v++)
      sums[v] += weights[j] * skw_load(from + v * SKW_LANES);
  }
  SKW_UNROLL
  for (size_t v = 0; v < vectors; v++)
    skw_store(to + v * SKW_LANES, sums[v]);
}

static void expand(const skw_run_of_rows *run, const float *from, float *to) {
  const size_t length = 2 * run->baselines->blocks[run->rows->block].channels,
               nodes = run->piece->nodes;
  const size_t wide = 4 * (size_t)SKW_LANES;
  for (size_t i = 0; i < run->count; i++) {
    const float *weights = weights_of(run, i);
    float *row = to + 2 * skw_row_node(run->baselines, &run->rows[i]);
    size_t c = 0;
    for (; c + wide <= length; c += wide)
      expand_vectors(4, nodes, weights, from + c, length, row + c);
    for (; length >= SKW_LANES && c < length; c += SKW_LANES) {
      const size_t first = c + SKW_LANES <= length ? c : length - SKW_LANES;
      expand_vectors(1, nodes, weights, from + first, length, row + first);
    }
    for (; c < length; c++) {
      float sum = 0;
      for (size_t j = 0; j < nodes; j++)
        sum += weights[j] * from[j * length + c];
      row[c] = sum;
    }
  }
}

const skw_run_loops SKW_VARIANT(skw_run_loops) = {holds, compress, expand};
