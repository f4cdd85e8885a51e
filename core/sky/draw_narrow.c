/* A narrow Gaussian is a point's windowed sinc, smeared. To do that quickly, it is blurred until
 * cells of half a pixel sample it well. Each cell is then drawn with a stroke from which the blur
 * has been divided out: first along its row, then up and down. Gaussians that overlap share both
 * steps.
 */
#include <math.h>
#include <string.h>

#include "math/wave_fit.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "sky/draw_loops.h"
#include "sky/draw_parts.h"

enum { TAPS = 10, STRIP_CELLS = 64, BLOCK = SKW_DRAW_BLOCK, MARGIN_CELLS = 8 };

/* A deviation in cells. It leaves aliases of 1e-6. */
static const double blur = 1.2;
/* In deviations. */
static const double gaussian_reach = 5.5;

/* The strokes of the cells along one axis. Those far from both ends repeat with the pixels. */
typedef struct axis {
  long cells;           /* with both margins; cell MARGIN_CELLS is on pixel 0 */
  long skipped, border; /* so many cells after the first `border` have no stroke of their own */
  long length;
  long *firsts;
  float *weights; /* [stroke][length] */
} axis;

/* A blurred Gaussian in cells. Along a row it has `variance`, about a centre that moves by `slope`.
 */
typedef struct blob {
  double x, y, peak, yy, slope, variance;
  long first, end; /* rows */
} blob;

typedef struct sheet {
  int threads;
  const skw_draw_loops *loops;
  long width, blocks; /* pixels in a row, and blocks of them */
  axis across, up;
  size_t count, crossing_count;
  blob *blobs;
  const blob **crossing; /* the strip */
  float *cells;          /* [STRIP_CELLS][across.cells] */
  float *rows;           /* [STRIP_CELLS][blocks * BLOCK] */
  uint8_t *used;         /* [STRIP_CELLS][blocks] */
} sheet;

/* What the blur divides a wave by, as a polynomial in cos(radians a cell). It is fitted only to the
 * waves that pixels can hold. */
static double sharpening_at(double cosine) {
  double sum = 0;
  for (int k = 0; k < TAPS; k++) {
    const double node = (1 + skw_chebyshev_point(k, TAPS)) / 2;
    double term = exp(pow(blur * acos(node), 2) / 2);
    for (int j = 0; j < TAPS; j++) {
      const double other = (1 + skw_chebyshev_point(j, TAPS)) / 2;
      term *= j == k ? 1 : (cosine - other) / (node - other);
    }
    sum += term;
  }
  return sum;
}

/* The same as a symmetric filter, from its centre outwards. */
static void make_sharpener(double taps[TAPS]) {
  memset(taps, 0, TAPS * sizeof *taps);
  for (int k = 0; k < TAPS; k++) {
    const double cosine = skw_chebyshev_point(k, TAPS), gain = sharpening_at(cosine);
    for (int n = 0; n < TAPS; n++)
      taps[n] += gain * cos(n * acos(cosine)) / TAPS;
  }
}

/* A cell beyond the image gives to the outermost pixel, so that a source inside keeps its flux. */
static void make_cell_stroke(skw_pen pen, uint32_t size, const double taps[TAPS], long cell,
                             long length, long *first, float *weights) {
  double sums[SKW_LONGEST_SINC + 2 * TAPS + 4] = {0};
  const long start = (cell - MARGIN_CELLS) / 2 - (length - 1) / 2;
  *first = (long)fmax(0, fmin((double)start, (double)(size - length)));
  for (int k = 1 - TAPS; k < TAPS; k++) {
    skw_stroke stroke;
    skw_stroke_make(pen, fmax(0, fmin(0.5 * (double)(cell + k - MARGIN_CELLS), size - 1)), size,
                    &stroke);
    for (long i = 0; i < stroke.count; i++)
      sums[stroke.first + i - *first] += taps[k < 0 ? -k : k] * stroke.weights[i];
  }
  for (long i = 0; i < length; i++)
    weights[i] = (float)sums[i];
}

static skw_status make_axis(int threads, skw_pen pen, uint32_t size, axis *a) {
  double taps[TAPS];
  make_sharpener(taps);
  const long reach = (long)ceil(pen.reach) + TAPS / 2;
  a->cells = 2 * ((long)size + MARGIN_CELLS) - 1;
  a->length = 2 * reach + 1 < size ? 2 * reach + 1 : size;
  a->border = MARGIN_CELLS + 2 * reach + 4;
  a->skipped = a->cells > 2 * a->border ? (a->cells - 2 * a->border) / 2 * 2 : 0;
  const long count = a->cells - a->skipped;
  a->firsts = skw_allocate((size_t)count, sizeof *a->firsts);
  a->weights = skw_allocate((size_t)(count * a->length), sizeof *a->weights);
  if (!a->firsts || !a->weights)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for num_threads(threads)
  for (long i = 0; i < count; i++)
    make_cell_stroke(pen, size, taps, i < a->border ? i : i + a->skipped, a->length, &a->firsts[i],
                     a->weights + i * a->length);
  return SKW_OK;
}

static const float *stroke_of(const axis *a, long cell, long *first) {
  const bool repeats = cell >= a->border && cell < a->border + a->skipped;
  const long shift = repeats ? (cell - a->border) / 2 + 1 : 0;
  const long index = repeats || cell < a->border ? cell - 2 * shift : cell - a->skipped;
  *first = a->firsts[index] + shift;
  return a->weights + index * a->length;
}

/* The cell at or after a position, within an axis. */
static long cell_at(const axis *a, double position) {
  return (long)fmin(fmax(ceil(position), 0), (double)a->cells);
}

static blob blob_of(const sheet *s, const skw_narrow_gaussian *gaussian) {
  const skw_pixel_shape *g = &gaussian->shape;
  const double along = 4 * g->major * g->major + blur * blur;
  const double across = 4 * g->minor * g->minor + blur * blur;
  blob b = {.x = 2 * g->x + MARGIN_CELLS, .y = 2 * g->y + MARGIN_CELLS};
  b.peak = gaussian->flux / (2 * M_PI * sqrt(along * across));
  b.yy = along * g->sine * g->sine + across * g->cosine * g->cosine;
  b.slope = (along - across) * g->sine * g->cosine / b.yy;
  b.variance = along * across / b.yy;
  b.first = cell_at(&s->up, b.y - gaussian_reach * sqrt(b.yy));
  b.end = cell_at(&s->up, b.y + gaussian_reach * sqrt(b.yy));
  return b;
}

/* From cell to cell it changes by a ratio, which itself changes by a constant one. */
static void sample_row(const axis *across, const blob *b, long row, float *cells, long span[2]) {
  const double dy = (double)row - b->y, centre = b->x + dy * b->slope, rate = 0.5 / b->variance;
  const double spent = dy * dy / b->yy;
  const double reach = sqrt(fmax(0, gaussian_reach * gaussian_reach + 4 - spent) * b->variance);
  const long first = cell_at(across, centre - reach), end = cell_at(across, centre + reach);
  const double dx = (double)first - centre, shrink = exp(-2 * rate);
  double value = b->peak * exp(-spent / 2 - rate * dx * dx), ratio = exp(-rate * (2 * dx + 1));
  for (long cell = first; cell < end; cell++) {
    cells[cell] += (float)value;
    value *= ratio;
    ratio *= shrink;
  }
  span[0] = first < span[0] ? first : span[0];
  span[1] = end > span[1] ? end : span[1];
}

/* Leaves the row's cells zeroed. */
static void draw_along_row(const sheet *s, long row) {
  const long slot = row % STRIP_CELLS, length = s->across.length;
  float *cells = s->cells + slot * s->across.cells, *pixels = s->rows + slot * s->blocks * BLOCK;
  long span[2] = {s->across.cells, 0};
  for (size_t i = 0; i < s->crossing_count; i++)
    if (row >= s->crossing[i]->first && row < s->crossing[i]->end)
      sample_row(&s->across, s->crossing[i], row, cells, span);
  for (long cell = span[0]; cell < span[1]; cell++) {
    const float value = cells[cell];
    if (value == 0)
      continue;
    long first = 0;
    const float *weights = stroke_of(&s->across, cell, &first);
    s->loops->along(length, value, weights, pixels + first);
    for (long block = first / BLOCK; block * BLOCK < first + length; block++)
      s->used[slot * s->blocks + block] = 1;
    cells[cell] = 0;
  }
}

/* One block of columns of a strip. Leaves that part of the rows zeroed. */
static void draw_up_and_down(const sheet *s, long strip, long block, float *image) {
  skw_drawn_row rows[STRIP_CELLS];
  long count = 0;
  for (long slot = 0; slot < STRIP_CELLS; slot++)
    if (s->used[slot * s->blocks + block]) {
      rows[count].values = s->rows + (slot * s->blocks + block) * BLOCK;
      rows[count].weights = stroke_of(&s->up, strip + slot, &rows[count].first);
      count++;
    }
  if (count == 0)
    return;
  const long columns = s->width - block * BLOCK < BLOCK ? s->width - block * BLOCK : BLOCK;
  s->loops->up(count, rows, s->up.length, columns, s->width, image + block * BLOCK);
  for (long at = block; at < STRIP_CELLS * s->blocks; at += s->blocks)
    if (s->used[at]) {
      s->used[at] = 0;
      memset(s->rows + at * BLOCK, 0, BLOCK * sizeof *s->rows);
    }
}

static void draw_strip(sheet *s, long strip, float *image) {
  s->crossing_count = 0;
  for (size_t i = 0; i < s->count; i++)
    if (s->blobs[i].first < strip + STRIP_CELLS && s->blobs[i].end > strip)
      s->crossing[s->crossing_count++] = &s->blobs[i];
  if (s->crossing_count == 0)
    return;
#pragma omp parallel num_threads(s->threads)
  {
#pragma omp for schedule(dynamic)
    for (long row = strip; row < strip + STRIP_CELLS; row++)
      draw_along_row(s, row);
#pragma omp for schedule(dynamic, 2)
    for (long block = 0; block < s->blocks; block++)
      draw_up_and_down(s, strip, block, image);
  }
}

static skw_status prepare(sheet *s, const skw_geometry *geometry, skw_pen pen) {
  SKW_TRY(make_axis(s->threads, pen, geometry->width, &s->across));
  SKW_TRY(make_axis(s->threads, pen, geometry->height, &s->up));
  s->blobs = skw_allocate(s->count, sizeof *s->blobs);
  s->crossing = (const blob **)skw_allocate(s->count, sizeof(const blob *));
  s->cells = skw_allocate_zeroed((size_t)s->across.cells, STRIP_CELLS * sizeof *s->cells);
  s->rows = skw_allocate_zeroed((size_t)s->blocks * BLOCK, STRIP_CELLS * sizeof *s->rows);
  s->used = skw_allocate_zeroed((size_t)s->blocks, STRIP_CELLS);
  return s->blobs && s->crossing && s->cells && s->rows && s->used ? SKW_OK : SKW_ERROR_MEMORY;
}

skw_status skw_draw_narrow(const skw_services *services, const skw_geometry *geometry, skw_pen pen,
                           size_t count, const skw_narrow_gaussian *gaussians, float *image) {
  sheet s = {.threads = services->threads,
             .loops = SKW_PICK_VARIANT(services->isa, skw_draw_loops),
             .width = geometry->width,
             .blocks = (geometry->width + BLOCK - 1) / BLOCK,
             .count = count};
  const skw_status status = prepare(&s, geometry, pen);
  for (size_t i = 0; status == SKW_OK && i < count; i++)
    s.blobs[i] = blob_of(&s, &gaussians[i]);
  for (long strip = 0; status == SKW_OK && strip < s.up.cells; strip += STRIP_CELLS)
    draw_strip(&s, strip, image);
  void *arrays[] = {s.across.firsts, s.across.weights, s.up.firsts, s.up.weights,      s.blobs,
                    s.cells,         s.rows,           s.used,      (void *)s.crossing};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    skw_release(arrays[i]);
  return status;
}
