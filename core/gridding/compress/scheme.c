#include "gridding/compress/scheme.h"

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

/* Takes as many channels as the largest interpolation can carry, stopping at a wide gap. */
static skw_piece longest_piece(const skw_bases *bases, const double *wavenumbers, size_t first,
                               size_t end, double delay) {
  skw_piece piece = {
      .first_channel = first, .channels = 1, .low = wavenumbers[first], .high = wavenumbers[first]};
  double band = 0;
  for (; first + piece.channels < end; piece.channels++) {
    const double next = wavenumbers[first + piece.channels];
    const double low = fmin(piece.low, next), high = fmax(piece.high, next);
    const double wider_band = M_PI * delay * (high - low);
    if (!(wider_band <= bases->bands[LARGEST] && wider_band - band <= widest_gap))
      break;
    piece.low = low;
    piece.high = high;
    band = wider_band;
  }
  while (bases->bands[piece.size] < band)
    piece.size++;
  piece.nodes = (size_t)skw_interpolation_nodes(piece.size);
  return piece;
}

static skw_status add_piece(skw_bases *bases, skw_piece piece, skw_scheme *scheme) {
  SKW_TRY(design_basis(bases, piece.size));
  piece.first_node = scheme->node_count;
  for (size_t j = 0; j < piece.nodes; j++)
    scheme->wavenumbers[scheme->node_count++] =
        (piece.low + piece.high + (piece.high - piece.low) * bases->nodes[piece.size][j]) / 2;
  piece.to_nodes =
      skw_allocate_zeroed(piece.channels * skw_piece_padded(piece.nodes), sizeof(skw_real));
  piece.to_channels =
      skw_allocate_zeroed(piece.nodes * skw_piece_padded(piece.channels), sizeof(skw_real));
  scheme->pieces[scheme->piece_count++] = piece;
  return piece.to_nodes && piece.to_channels ? SKW_OK : SKW_ERROR_MEMORY;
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
                             double delay, skw_scheme *scheme) {
  *scheme = (skw_scheme){.pieces = skw_allocate(channels, sizeof(skw_piece)),
                         .wavenumbers = skw_allocate(channels, sizeof(double))};
  if (!scheme->pieces || !scheme->wavenumbers)
    return SKW_ERROR_MEMORY;
  for (size_t first = 0; first < channels;) {
    const skw_piece piece = longest_piece(bases, wavenumbers, first, channels, delay);
    if (piece.nodes >= piece.channels)
      keep_channels(scheme, wavenumbers, first, piece.channels);
    else
      SKW_TRY(add_piece(bases, piece, scheme));
    first += piece.channels;
  }
  return SKW_OK;
}

static void fill_piece(const skw_bases *bases, const double *wavenumbers, const skw_piece *piece) {
  const size_t node_pitch = skw_piece_padded(piece->nodes),
               pitch = skw_piece_padded(piece->channels);
  const double middle = (piece->low + piece->high) / 2, half = (piece->high - piece->low) / 2;
  for (size_t c = 0; c < piece->channels; c++) {
    double weights[SKW_FIT_MAX_NODES];
    weights_at(bases, piece->size, half > 0 ? (wavenumbers[c] - middle) / half : 0, weights);
    for (size_t j = 0; j < piece->nodes; j++)
      piece->to_nodes[c * node_pitch + j] = piece->to_channels[j * pitch + c] =
          (skw_real)weights[j];
  }
}

void skw_scheme_fill(const skw_bases *bases, const double *wavenumbers, skw_scheme *scheme) {
  for (size_t p = 0; !scheme->filled && p < scheme->piece_count; p++)
    if (scheme->pieces[p].to_nodes)
      fill_piece(bases, wavenumbers + scheme->pieces[p].first_channel, &scheme->pieces[p]);
  scheme->filled = true;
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
