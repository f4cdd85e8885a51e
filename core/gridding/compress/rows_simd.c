#include "gridding/compress/rows.h"

#include <stdbool.h>

enum { LINE_BYTES = 64 };

SKW_INLINE size_t channel_count(const skw_scheme *scheme) {
  const skw_piece *last = &scheme->pieces[scheme->piece_count - 1];
  return last->first_channel + last->channels;
}

SKW_INLINE void prefetch(const void *start, size_t bytes) {
  for (size_t offset = 0; offset < bytes; offset += LINE_BYTES)
    __builtin_prefetch((const char *)start + offset, 0, 2);
}

/* A weight of zero hides any value. `to` may be `from`. */
SKW_INLINE void weigh(const skw_complex *from, const skw_real *weights, size_t count,
                      skw_complex *to) {
#pragma omp simd
  for (size_t c = 0; c < count; c++) {
    const skw_real weight = weights[c], re = weight * from[c].re, im = weight * from[c].im;
    to[c].re = weight != 0 ? re : 0;
    to[c].im = weight != 0 ? im : 0;
  }
}

/* Takes `count` numbers, from number `start` on. NULL stands for ones. */
SKW_INLINE void load_reals(const void *from, bool narrow, size_t start, size_t count,
                           skw_real *restrict to) {
  if (!from)
    for (size_t i = 0; i < count; i++)
      to[i] = 1;
  else if (narrow)
    for (size_t i = 0; i < count; i++)
      to[i] = ((const float *)from)[start + i];
  else
    memcpy(to, (const skw_real *)from + start, count * sizeof *to);
}

SKW_INLINE void load_weights(const skw_sample_arrays *arrays, size_t start, size_t count,
                             skw_real *restrict weights) {
  load_reals(arrays->weights, arrays->narrow, start, count, weights);
  if (!arrays->mask)
    return;
  const uint8_t *mask = arrays->mask + start;
#pragma omp simd
  for (size_t c = 0; c < count; c++) {
    const skw_real weight = weights[c];
    weights[c] = mask[c] ? weight : 0;
  }
}

SKW_INLINE void load_samples(const skw_sample_arrays *arrays, size_t start, size_t count,
                             skw_complex *values, skw_real *weights) {
  load_weights(arrays, start, count, weights);
  if (!arrays->values) {
    for (size_t c = 0; c < count; c++)
      values[c] = (skw_complex){weights[c], 0};
  } else if (arrays->narrow) {
    load_reals(arrays->values, true, 2 * start, 2 * count, (skw_real *)values);
    weigh(values, weights, count, values);
  } else {
    weigh((const skw_complex *)arrays->values + start, weights, count, values);
  }
}

/* `values` and `weights` are scratch. */
static void store_samples(const skw_sample_arrays *arrays, size_t start, size_t count,
                          skw_complex *values, skw_real *weights) {
  if (arrays->weights || arrays->mask) {
    load_weights(arrays, start, count, weights);
    weigh(values, weights, count, values);
  }
  if (!arrays->narrow) {
    memcpy((skw_complex *)arrays->values + start, values, count * sizeof *values);
    return;
  }
  const skw_real *from = (const skw_real *)values;
  float *to = (float *)arrays->values + 2 * start;
  for (size_t i = 0; i < 2 * count; i++)
    to[i] = (float)from[i];
}

SKW_INLINE void prefetch_samples(const skw_sample_arrays *arrays, size_t start, size_t count) {
  const size_t size = arrays->narrow ? sizeof(float) : sizeof(skw_real);
  if (arrays->values)
    prefetch((const char *)arrays->values + 2 * size * start, 2 * size * count);
  if (arrays->weights)
    prefetch((const char *)arrays->weights + size * start, size * count);
  if (arrays->mask)
    prefetch(arrays->mask + start, count);
}

/* The rows of a block lie far apart, so the processor cannot guess the next one. */
static void load_row(const skw_row_job *job, size_t r, skw_complex *values, skw_real *weights) {
  const size_t row = job->rows[r], next = job->rows[r + 1 < job->row_count ? r + 1 : r];
  if (job->port)
    job->port->visit(job->port->user, row, values);
  if (job->arrays) {
    const size_t channels = channel_count(job->scheme);
    load_samples(job->arrays, row * channels, channels, values, weights);
    prefetch_samples(job->arrays, next * channels, channels);
  }
  for (size_t s = 0, channel = 0; s < job->span_count; channel += job->spans[s++].channels) {
    const skw_channel_span *span = &job->spans[s];
    const skw_sample_arrays arrays = {.values = span->values, .weights = span->weights};
    load_samples(&arrays, row * span->row_stride, span->channels, values + channel,
                 weights + channel);
    prefetch_samples(&arrays, next * span->row_stride, span->channels);
  }
}

typedef struct node_sums {
  skw_real re[SKW_FIT_MAX_NODES], im[SKW_FIT_MAX_NODES], weight[SKW_FIT_MAX_NODES];
} node_sums;

/* Up to two vectors of nodes. Odd and even channels have their own sums, to hide the latency. */
SKW_INLINE void project(const skw_piece *piece, size_t first_node, size_t vectors,
                        bool with_weights, const skw_complex *values, const skw_real *weights,
                        node_sums *out) {
  const size_t pitch = skw_piece_padded(piece->nodes), channels = piece->channels;
  const skw_real *matrix = piece->to_nodes + first_node;
  skw_floats sums[2][2][3] = {0};
  for (size_t pair = 0; pair < channels; pair += 2) {
    SKW_UNROLL
    for (size_t odd = 0; odd < 2; odd++) {
      const size_t c = pair + odd;
      if (odd && c == channels)
        break;
      SKW_UNROLL
      for (size_t v = 0; v < vectors; v++) {
        const skw_floats share = skw_load(matrix + c * pitch + v * SKW_LANES);
        sums[odd][v][0] += values[c].re * share;
        sums[odd][v][1] += values[c].im * share;
        if (with_weights)
          sums[odd][v][2] += weights[c] * share;
      }
    }
  }
  SKW_UNROLL
  for (size_t v = 0; v < vectors; v++) {
    skw_store(out->re + first_node + v * SKW_LANES, sums[0][v][0] + sums[1][v][0]);
    skw_store(out->im + first_node + v * SKW_LANES, sums[0][v][1] + sums[1][v][1]);
    skw_store(out->weight + first_node + v * SKW_LANES, sums[0][v][2] + sums[1][v][2]);
  }
}

static void compress_piece(const skw_piece *piece, const skw_complex *values,
                           const skw_real *weights, skw_complex *node_values,
                           skw_real *node_weights) {
  const size_t nodes = piece->nodes;
  if (!piece->to_nodes) {
    if (node_values)
      memcpy(node_values, values, nodes * sizeof *values);
    if (node_weights)
      memcpy(node_weights, weights, nodes * sizeof *weights);
    return;
  }
  node_sums sums;
  for (size_t first = 0; first < nodes; first += 2 * (size_t)SKW_LANES) {
    const bool two = first + SKW_LANES < nodes;
    if (two && node_weights)
      project(piece, first, 2, true, values, weights, &sums);
    else if (two)
      project(piece, first, 2, false, values, weights, &sums);
    else if (node_weights)
      project(piece, first, 1, true, values, weights, &sums);
    else
      project(piece, first, 1, false, values, weights, &sums);
  }
  for (size_t j = 0; node_values && j < nodes; j++)
    node_values[j] = (skw_complex){sums.re[j], sums.im[j]};
  if (node_weights)
    memcpy(node_weights, sums.weight, nodes * sizeof *node_weights);
}

/* A plane of one channel is a column of its slab, with a miss of the cache in every row. */
static void copy_column(const skw_row_job *job) {
  enum { AHEAD = 16 };
  const skw_channel_span span = *job->spans;
  for (size_t r = 0; r < job->row_count; r++) {
    const size_t here = job->rows[r] * span.row_stride;
    const size_t later = job->rows[r + AHEAD < job->row_count ? r + AHEAD : r] * span.row_stride;
    __builtin_prefetch(span.values + later);
    __builtin_prefetch(span.weights + later);
    weigh(span.values + here, span.weights + here, 1, job->node_values + r);
    job->node_weights[r] = span.weights[here];
  }
}

void SKW_VARIANT(skw_compress_rows)(const skw_row_job *job) {
  const skw_scheme *scheme = job->scheme;
  if (job->span_count == 1 && job->spans->channels == 1 && job->spans->values &&
      job->spans->weights && job->node_values && job->node_weights) {
    copy_column(job);
    return;
  }
  skw_complex *values = (skw_complex *)job->scratch;
  skw_real *weights = job->scratch + 2 * skw_piece_padded(channel_count(scheme));
  for (size_t r = 0; r < job->row_count; r++) {
    load_row(job, r, values, weights);
    for (const skw_piece *p = scheme->pieces; p < scheme->pieces + scheme->piece_count; p++) {
      const size_t node = r * scheme->node_count + p->first_node;
      compress_piece(p, values + p->first_channel, weights + p->first_channel,
                     job->node_values ? job->node_values + node : NULL,
                     job->node_weights ? job->node_weights + node : NULL);
    }
  }
}

/* Writes whole vectors, so up to SKW_PIECE_PADDING channels past the piece's end. */
SKW_INLINE void interpolate(const skw_piece *piece, size_t first, size_t vectors,
                            const skw_complex *nodes, skw_complex *values) {
  const size_t pitch = skw_piece_padded(piece->channels);
  skw_complexes sums[4] = {0};
  for (size_t j = 0; j < piece->nodes; j++) {
    SKW_UNROLL
    for (size_t v = 0; v < vectors; v++) {
      const skw_floats share = skw_load(piece->to_channels + j * pitch + first + v * SKW_LANES);
      sums[v].re += nodes[j].re * share;
      sums[v].im += nodes[j].im * share;
    }
  }
  SKW_UNROLL
  for (size_t v = 0; v < vectors; v++) {
    skw_real *to = (skw_real *)(values + first + v * SKW_LANES);
    skw_store(to, SKW_SHUFFLE(sums[v].re, sums[v].im, SKW_ZIP_LOW));
    skw_store(to + SKW_LANES, SKW_SHUFFLE(sums[v].re, sums[v].im, SKW_ZIP_HIGH));
  }
}

static void expand_piece(const skw_piece *piece, const skw_complex *nodes, skw_complex *values) {
  if (!piece->to_channels) {
    memcpy(values, nodes, piece->nodes * sizeof *values);
    return;
  }
  const size_t wide = 4 * (size_t)SKW_LANES;
  size_t first = 0;
  for (; first + wide - SKW_LANES < piece->channels; first += wide)
    interpolate(piece, first, 4, nodes, values);
  for (; first < piece->channels; first += SKW_LANES)
    interpolate(piece, first, 1, nodes, values);
}

void SKW_VARIANT(skw_expand_rows)(const skw_row_job *job) {
  const skw_scheme *scheme = job->scheme;
  const size_t channels = channel_count(scheme);
  skw_complex *values = (skw_complex *)job->scratch;
  skw_real *weights = job->scratch + 2 * skw_piece_padded(channels);
  memset(values + channels, 0, SKW_LANES * sizeof *values); /* a port reads whole vectors */
  for (size_t r = 0; r < job->row_count; r++) {
    for (const skw_piece *p = scheme->pieces; p < scheme->pieces + scheme->piece_count; p++)
      expand_piece(p, job->node_values + r * scheme->node_count + p->first_node,
                   values + p->first_channel);
    if (job->port)
      job->port->visit(job->port->user, job->rows[r], values);
    if (job->arrays)
      store_samples(job->arrays, job->rows[r] * channels, channels, values, weights);
    for (size_t s = 0, channel = 0; s < job->span_count; channel += job->spans[s++].channels)
      memcpy(job->spans[s].values + job->rows[r] * job->spans[s].row_stride, values + channel,
             job->spans[s].channels * sizeof *values);
  }
}

static void mask_piece(const skw_piece *piece, const uint8_t *mask, float *restrict nodes) {
  if (!piece->to_nodes) {
    for (size_t j = 0; j < piece->nodes; j++)
      nodes[j] = (float)(mask[j] != 0);
    return;
  }
  size_t hidden = 0;
  while (hidden < piece->channels && !mask[hidden])
    hidden++;
  for (size_t j = 0; j < piece->nodes; j++)
    nodes[j] = (float)(hidden < piece->channels);
}

void SKW_VARIANT(skw_mask_rows)(const skw_row_job *job) {
  const skw_scheme *scheme = job->scheme;
  const size_t channels = channel_count(scheme);
  for (size_t r = 0; r < job->row_count; r++)
    for (const skw_piece *p = scheme->pieces; p < scheme->pieces + scheme->piece_count; p++)
      mask_piece(p, job->arrays->mask + job->rows[r] * channels + p->first_channel,
                 job->node_mask + r * scheme->node_count + p->first_node);
}
