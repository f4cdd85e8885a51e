#include "vis/compress/scheme.h"

#include <math.h>
#include <string.h>

#include "runtime/error.h"
#include "runtime/memory.h"

enum { LARGEST = SKW_INTERPOLATION_SIZES - 1 };

/* Bridging a gap of more radians than this takes more nodes than starting a new piece. */
static const double widest_gap = 5;

void skw_bases_start(skw_bases *bases, double tolerance) {
  *bases = (skw_bases){.tolerance = tolerance};
  for (int size = 0; size <= LARGEST; size++)
    bases->bands[size] = skw_interpolation_band(size, tolerance);
}

void skw_bases_free(skw_bases *bases) {
  for (int size = 0; size <= LARGEST; size++)
    skw_release(bases->series[size]);
}

static int series_terms(int nodes) {
  return 3 * nodes / 2 + 16;
}

static skw_status design_basis(skw_bases *bases, int size) {
  if (bases->series[size])
    return SKW_OK;
  const int nodes = skw_interpolation_nodes(size), terms = series_terms(nodes);
  double *series = bases->series[size] = skw_allocate_zeroed((size_t)terms * nodes, sizeof *series);
  if (!series)
    return SKW_ERROR_MEMORY;
  skw_interpolation interpolation;
  skw_interpolation_design(size, bases->tolerance, &interpolation);
  memcpy(bases->nodes[size], interpolation.nodes, nodes * sizeof(double));
  for (int k = 0; k < terms; k++) {
    double weights[SKW_FIT_MAX_NODES];
    skw_wave_fit_solve(&interpolation.fit, skw_chebyshev_point(k, terms), weights);
    skw_chebyshev_accumulate(series, terms, nodes, k, weights);
  }
  return SKW_OK;
}

static void weights_at(const skw_bases *bases, int size, double t, double *weights) {
  const int nodes = skw_interpolation_nodes(size);
  const double *series = bases->series[size];
  memset(weights, 0, nodes * sizeof *weights);
  double previous = t, current = 1;
  for (int n = 0; n < series_terms(nodes); n++, series += nodes) {
#pragma omp simd
    for (int j = 0; j < nodes; j++)
      weights[j] += series[j] * current;
    const double next = 2 * t * current - previous;
    previous = current;
    current = next;
  }
}

typedef struct interval {
  double low, high;
} interval;

/* Takes as many channels as the largest interpolation can carry, stopping at a wide gap. */
static skw_piece longest_piece(const skw_bases *bases, const double *wavenumbers, size_t first,
                               size_t end, double delay, interval *covered) {
  skw_piece piece = {.first_channel = first, .channels = 1};
  *covered = (interval){wavenumbers[first], wavenumbers[first]};
  double band = 0;
  for (; first + piece.channels < end; piece.channels++) {
    const double next = wavenumbers[first + piece.channels];
    const interval wider = {fmin(covered->low, next), fmax(covered->high, next)};
    const double wider_band = M_PI * delay * (wider.high - wider.low);
    if (!(wider_band <= bases->bands[LARGEST] && wider_band - band <= widest_gap))
      break;
    *covered = wider;
    band = wider_band;
  }
  while (bases->bands[piece.size] < band)
    piece.size++;
  piece.nodes = (size_t)skw_interpolation_nodes(piece.size);
  return piece;
}

static skw_status fill_matrices(skw_bases *bases, const double *wavenumbers, interval covered,
                                int threads, skw_piece *piece, double *node_wavenumbers) {
  const size_t node_pitch = skw_piece_padded(piece->nodes),
               pitch = skw_piece_padded(piece->channels);
  piece->to_nodes = skw_allocate_zeroed(piece->channels * node_pitch, sizeof(float));
  piece->to_channels = skw_allocate_zeroed(piece->nodes * pitch, sizeof(float));
  if (!piece->to_nodes || !piece->to_channels)
    return SKW_ERROR_MEMORY;
  SKW_TRY(design_basis(bases, piece->size));
  const double middle = (covered.low + covered.high) / 2, half = (covered.high - covered.low) / 2;
  for (size_t j = 0; j < piece->nodes; j++)
    node_wavenumbers[j] = middle + half * bases->nodes[piece->size][j];
#pragma omp parallel for num_threads(threads) if (piece->channels > 64)
  for (size_t c = 0; c < piece->channels; c++) {
    double weights[SKW_FIT_MAX_NODES];
    weights_at(bases, piece->size, half > 0 ? (wavenumbers[c] - middle) / half : 0, weights);
    for (size_t j = 0; j < piece->nodes; j++)
      piece->to_nodes[c * node_pitch + j] = piece->to_channels[j * pitch + c] = (float)weights[j];
  }
  return SKW_OK;
}

static void keep_channels(skw_scheme *scheme, const double *wavenumbers, size_t first,
                          size_t count) {
  if (scheme->piece_count == 0 || scheme->pieces[scheme->piece_count - 1].to_nodes)
    scheme->pieces[scheme->piece_count++] =
        (skw_piece){.first_channel = first, .first_node = scheme->node_count};
  skw_piece *last = &scheme->pieces[scheme->piece_count - 1];
  last->channels += count;
  last->nodes += count;
  memcpy(scheme->wavenumbers + scheme->node_count, wavenumbers + first,
         count * sizeof *wavenumbers);
  scheme->node_count += count;
}

skw_status skw_scheme_design(skw_bases *bases, const double *wavenumbers, size_t channels,
                             double delay, int threads, skw_scheme *scheme) {
  *scheme = (skw_scheme){.pieces = skw_allocate(channels, sizeof(skw_piece)),
                         .wavenumbers = skw_allocate(channels, sizeof(double))};
  if (!scheme->pieces || !scheme->wavenumbers)
    return SKW_ERROR_MEMORY;
  for (size_t first = 0; first < channels;) {
    interval covered;
    skw_piece piece = longest_piece(bases, wavenumbers, first, channels, delay, &covered);
    if (piece.nodes >= piece.channels) {
      keep_channels(scheme, wavenumbers, first, piece.channels);
    } else {
      piece.first_node = scheme->node_count;
      scheme->node_count += piece.nodes;
      scheme->pieces[scheme->piece_count++] = piece;
      SKW_TRY(fill_matrices(bases, wavenumbers + first, covered, threads,
                            &scheme->pieces[scheme->piece_count - 1],
                            scheme->wavenumbers + piece.first_node));
    }
    first += piece.channels;
  }
  return SKW_OK;
}

void skw_scheme_free(skw_scheme *scheme) {
  for (size_t p = 0; p < scheme->piece_count; p++) {
    skw_release(scheme->pieces[p].to_nodes);
    skw_release(scheme->pieces[p].to_channels);
  }
  skw_release(scheme->pieces);
  skw_release(scheme->wavenumbers);
  *scheme = (skw_scheme){0};
}
