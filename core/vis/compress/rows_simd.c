#include "vis/compress/rows.h"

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

static void weigh_span(const skw_channel_span *span, size_t row, skw_complex *restrict values,
                       float *restrict weights) {
  const size_t start = row * span->row_stride, count = span->channels;
  if (span->weights)
    memcpy(weights, span->weights + start, count * sizeof *weights);
  for (size_t c = 0; !span->weights && c < count; c++)
    weights[c] = 1;
  for (size_t c = 0; !span->values && c < count; c++)
    values[c] = (skw_complex){weights[c], 0};
  if (!span->values)
    return;
  const skw_complex *from = span->values + start;
#pragma omp simd
  for (size_t c = 0; c < count; c++) {
    const float weight = weights[c], re = weight * from[c].re, im = weight * from[c].im;
    values[c].re = weight != 0 ? re : 0;
    values[c].im = weight != 0 ? im : 0;
  }
}

/* The rows of a block lie far apart, so the processor cannot guess the next one. */
static void prefetch_row(const skw_row_job *job, size_t row) {
  for (const skw_channel_span *span = job->spans; span < job->spans + job->span_count; span++) {
    if (span->values)
      prefetch(span->values + row * span->row_stride, span->channels * sizeof *span->values);
    if (span->weights)
      prefetch(span->weights + row * span->row_stride, span->channels * sizeof *span->weights);
  }
}

typedef struct node_sums {
  float re[SKW_FIT_MAX_NODES], im[SKW_FIT_MAX_NODES], weight[SKW_FIT_MAX_NODES];
} node_sums;

/* Up to two vectors of nodes. Odd and even channels have their own sums, to hide the latency. */
SKW_INLINE void project(const skw_piece *piece, size_t first_node, size_t vectors,
                        bool with_weights, const skw_complex *values, const float *weights,
                        node_sums *out) {
  const size_t pitch = skw_piece_padded(piece->nodes), channels = piece->channels;
  const float *matrix = piece->to_nodes + first_node;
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

static void compress_piece(const skw_piece *piece, const skw_complex *values, const float *weights,
                           skw_complex *node_values, float *node_weights) {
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

void SKW_VARIANT(skw_compress_rows)(const skw_row_job *job) {
  const skw_scheme *scheme = job->scheme;
  skw_complex *values = (skw_complex *)job->scratch;
  float *weights = job->scratch + 2 * skw_piece_padded(channel_count(scheme));
  for (size_t r = 0; r < job->row_count; r++) {
    for (size_t s = 0, channel = 0; s < job->span_count; channel += job->spans[s++].channels)
      weigh_span(&job->spans[s], job->rows[r], values + channel, weights + channel);
    if (r + 1 < job->row_count)
      prefetch_row(job, job->rows[r + 1]);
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
    float *to = (float *)(values + first + v * SKW_LANES);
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
  skw_complex *values = (skw_complex *)job->scratch;
  for (size_t r = 0; r < job->row_count; r++) {
    for (const skw_piece *p = scheme->pieces; p < scheme->pieces + scheme->piece_count; p++)
      expand_piece(p, job->node_values + r * scheme->node_count + p->first_node,
                   values + p->first_channel);
    for (size_t s = 0, channel = 0; s < job->span_count; channel += job->spans[s++].channels)
      memcpy(job->spans[s].values + job->rows[r] * job->spans[s].row_stride, values + channel,
             job->spans[s].channels * sizeof *values);
  }
}
