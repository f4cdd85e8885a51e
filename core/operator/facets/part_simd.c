/* A channel in each lane. The last vector of a row reads on into the next, and stores only its own.
 */
#include "operator/facets/part.h"

enum { XX, YY, XY, YX, LINE_FLOATS = 16, STRETCH = 8 /* vectors */ };

/* Where one row's numbers are. */
typedef struct row_in_hand {
  size_t channels, hands, shape;
  const float *first, *second; /* the stations' gains */
  float *cells;
  const float *weights;
  const double *wavenumbers;
} row_in_hand;

SKW_INLINE row_in_hand take_row(const skw_facet_part *part, size_t direction, size_t row) {
  const int32_t *stations = part->rows.stations + 2 * row;
  float *cells = part->cells + row * part->stride;
  return (row_in_hand){part->rows.channels,
                       part->hands,
                       part->gains.shape,
                       skw_gains_of(&part->gains, direction, row, stations[0]),
                       skw_gains_of(&part->gains, direction, row, stations[1]),
                       cells,
                       cells + 2 * part->planes * part->rows.channels,
                       part->rows.wavenumbers};
}

SKW_INLINE void prefetch_ahead(const skw_facet_part *part, size_t row) {
  const size_t ahead = row + 4 < part->rows.rows ? row + 4 : row;
  for (size_t i = 0; i < part->stride; i += LINE_FLOATS)
    __builtin_prefetch(part->cells + ahead * part->stride + i);
}

SKW_INLINE skw_complexes load_pair(const row_in_hand *r, const float *from, size_t pair, size_t c) {
  from += 2 * pair * r->channels + c;
  return (skw_complexes){skw_load(from), skw_load(from + r->channels)};
}

SKW_INLINE skw_complexes plus(skw_complexes a, skw_complexes b) {
  return (skw_complexes){a.re + b.re, a.im + b.im};
}

SKW_INLINE skw_complexes splat(skw_complex value) {
  return (skw_complexes){skw_splat(value.re), skw_splat(value.im)};
}

SKW_INLINE skw_complexes gain_product(const row_in_hand *r, size_t first, size_t second, size_t c) {
  return skw_multiply_conjugate(load_pair(r, r->first, first, c),
                                load_pair(r, r->second, second, c));
}

/* Half the trace of J_first J_second^H. */
SKW_INLINE skw_complexes scalar_gain(const row_in_hand *r, size_t c) {
  skw_complexes sum = gain_product(r, 0, 0, c);
  if (r->shape == SKW_JONES_SCALAR)
    return sum;
  for (size_t e = 1; e < r->shape; e++)
    sum = plus(sum, gain_product(r, e, e, c));
  return (skw_complexes){0.5F * sum.re, 0.5F * sum.im};
}

/* Hand h of J_first sky J_second^H. */
SKW_INLINE skw_complexes respond(const row_in_hand *r, const skw_hand_matrix *sky, size_t h,
                                 size_t c) {
  const size_t row = h == YY || h == YX, column = h == YY || h == XY;
  if (r->shape != SKW_JONES_FULL)
    return skw_multiply(gain_product(r, row, column, c), splat(sky->hands[h]));
  const skw_complexes x = load_pair(r, r->first, 2 * row, c),
                      y = load_pair(r, r->first, 2 * row + 1, c);
  const skw_complexes left =
      plus(skw_multiply(x, splat(sky->hands[XX])), skw_multiply(y, splat(sky->hands[YX])));
  const skw_complexes right =
      plus(skw_multiply(x, splat(sky->hands[XY])), skw_multiply(y, splat(sky->hands[YY])));
  return plus(skw_multiply_conjugate(left, load_pair(r, r->second, 2 * column, c)),
              skw_multiply_conjugate(right, load_pair(r, r->second, 2 * column + 1, c)));
}

SKW_INLINE double path_of(const skw_part_view *view, size_t row) {
  const double *uvw = view->part->rows.uvw + 3 * row;
  return uvw[0] * view->centre[0] + uvw[1] * view->centre[1] + uvw[2] * view->centre[2];
}

SKW_INLINE skw_complexes fringe(const row_in_hand *r, double path, size_t c) {
  float turns[SKW_LANES];
#pragma omp simd
  for (size_t lane = 0; lane < SKW_LANES; lane++) {
    const double whole = path * r->wavenumbers[c + lane];
    turns[lane] = (float)(whole - skw_round(whole));
  }
  return skw_phasor(skw_load(turns));
}

/* The values have room for whole vectors. */
SKW_INLINE void store_values(skw_complex *to, skw_complexes values) {
  skw_store((float *)to, SKW_SHUFFLE(values.re, values.im, SKW_ZIP_LOW));
  skw_store((float *)to + SKW_LANES, SKW_SHUFFLE(values.re, values.im, SKW_ZIP_HIGH));
}

/* In a loop of their own, since each is a long chain that would hold up the rest. */
SKW_INLINE size_t find_fringes(const row_in_hand *r, double path, size_t first,
                               skw_complexes fringes[STRETCH]) {
  size_t count = 0;
  for (size_t c = first; c < r->channels && count < STRETCH; c += SKW_LANES)
    fringes[count++] = fringe(r, path, c);
  return count;
}

/* Calls a function of a row, with the usual hands and shapes as constants. */
#define SPECIALISE(function, view, row, values)                                                    \
  ((view)->part->hands == 0 && (view)->part->gains.shape == SKW_JONES_SCALAR                       \
       ? function(view, row, values, 0, SKW_JONES_SCALAR)                                          \
   : (view)->part->hands == 2 && (view)->part->gains.shape == SKW_JONES_DIAGONAL                   \
       ? function(view, row, values, 2, SKW_JONES_DIAGONAL)                                        \
       : function(view, row, values, (view)->part->hands, (view)->part->gains.shape))

/* Takes a row, with its hands and shape as the caller's constants, and asks for a later one. */
SKW_INLINE row_in_hand begin_row(const skw_part_view *view, size_t row, size_t hands,
                                 size_t shape) {
  row_in_hand r = take_row(view->part, view->direction, row);
  r.hands = hands;
  r.shape = shape;
  prefetch_ahead(view->part, row);
  return r;
}

SKW_INLINE void gather_row(const skw_part_view *view, size_t row, skw_complex *values, size_t hands,
                           size_t shape) {
  const row_in_hand r = begin_row(view, row, hands, shape);
  const double path = path_of(view, row);
  const skw_hand_matrix sky = view->sky;
  for (size_t c = 0; c < r.channels;) {
    skw_complexes fringes[STRETCH];
    for (size_t i = 0, count = find_fringes(&r, path, c, fringes); i < count; i++, c += SKW_LANES) {
      skw_complexes sum = {0};
      if (hands == 0)
        sum = skw_multiply_conjugate(load_pair(&r, r.cells, view->plane, c), scalar_gain(&r, c));
      SKW_UNROLL
      for (size_t h = 0; h < SKW_MAX_CORRELATIONS; h++)
        if (h < hands)
          sum = plus(sum,
                     skw_multiply_conjugate(load_pair(&r, r.cells, h, c), respond(&r, &sky, h, c)));
      const skw_floats weights = skw_load(r.weights + c);
      sum = skw_multiply_conjugate(sum, fringes[i]);
      store_values(values + c, (skw_complexes){weights * sum.re, weights * sum.im});
    }
  }
}

static void gather(const void *user, size_t row, skw_complex *values) {
  const skw_part_view *view = user;
  SPECIALISE(gather_row, view, row, values);
}

static void weigh(const void *user, size_t row, skw_complex *values) {
  const skw_part_view *view = user;
  const row_in_hand r = take_row(view->part, 0, row);
  for (size_t c = 0; c < r.channels; c += SKW_LANES)
    store_values(values + c, (skw_complexes){skw_load(r.weights + c), skw_splat(0)});
}

static void weigh_powers(const void *user, size_t row, skw_complex *values) {
  const skw_part_view *view = user;
  const row_in_hand r = take_row(view->part, view->direction, row);
  for (size_t c = 0; c < r.channels; c += SKW_LANES) {
    skw_floats power = skw_splat(0);
    for (size_t h = 0; h < (r.hands ? r.hands : 1); h++) {
      const skw_complexes response = r.hands ? respond(&r, &view->sky, h, c) : scalar_gain(&r, c);
      power += skw_multiply_conjugate(response, response).re;
    }
    store_values(values + c, (skw_complexes){power * skw_load(r.weights + c), skw_splat(0)});
  }
}

SKW_INLINE void take_off(const row_in_hand *r, size_t plane, size_t c, skw_complexes amount) {
  float *re = r->cells + 2 * plane * r->channels + c, *im = re + r->channels;
  if (c + SKW_LANES <= r->channels) {
    skw_store(re, skw_load(re) - amount.re);
    skw_store(im, skw_load(im) - amount.im);
    return;
  }
  for (size_t lane = 0; lane < r->channels - c; lane++) {
    re[lane] -= amount.re[lane];
    im[lane] -= amount.im[lane];
  }
}

SKW_INLINE skw_complexes load_values(const skw_complex *values) {
  float re[SKW_LANES], im[SKW_LANES];
#pragma omp simd
  for (size_t lane = 0; lane < SKW_LANES; lane++) {
    re[lane] = values[lane].re;
    im[lane] = values[lane].im;
  }
  return (skw_complexes){skw_load(re), skw_load(im)};
}

SKW_INLINE void scatter_row(const skw_part_view *view, size_t row, const skw_complex *values,
                            size_t hands, size_t shape) {
  const row_in_hand r = begin_row(view, row, hands, shape);
  const double path = path_of(view, row);
  const skw_hand_matrix sky = view->sky;
  for (size_t c = 0; c < r.channels;) {
    skw_complexes fringes[STRETCH];
    for (size_t i = 0, count = find_fringes(&r, path, c, fringes); i < count; i++, c += SKW_LANES) {
      const skw_complexes model = skw_multiply(load_values(values + c), fringes[i]);
      if (hands == 0)
        take_off(&r, view->plane, c, skw_multiply(model, scalar_gain(&r, c)));
      SKW_UNROLL
      for (size_t h = 0; h < SKW_MAX_CORRELATIONS; h++)
        if (h < hands)
          take_off(&r, h, c, skw_multiply(model, respond(&r, &sky, h, c)));
    }
  }
}

static void scatter(const void *user, size_t row, skw_complex *values) {
  const skw_part_view *view = user;
  SPECIALISE(scatter_row, view, row, values);
}

SKW_INLINE void add_row_powers(const skw_facet_part *part, const row_in_hand *r, size_t count,
                               skw_floats sums[SKW_MAX_POLARIZATIONS][SKW_MAX_POLARIZATIONS]) {
  const skw_ints lanes = {SKW_EVERY(SKW_FOUR, 0, 4)};
  for (size_t c = 0; c < r->channels; c += SKW_LANES) {
    const skw_ints own = lanes < (int32_t)(r->channels - c);
    const skw_floats weights = skw_load(r->weights + c);
    for (size_t h = 0; h < (r->hands ? r->hands : 1); h++) {
      skw_complexes responses[SKW_MAX_POLARIZATIONS];
      for (size_t p = 0; p < count; p++) {
        responses[p] = r->hands ? respond(r, &part->shares[p], h, c) : scalar_gain(r, c);
        for (size_t q = 0; q <= p; q++)
          sums[p][q] += skw_select(
              own, weights * skw_multiply_conjugate(responses[p], responses[q]).re, skw_splat(0));
      }
    }
  }
}

static void add_powers(const skw_facet_part *part, size_t direction, skw_range rows,
                       double sums[SKW_MAX_POLARIZATIONS][SKW_MAX_POLARIZATIONS]) {
  const size_t count = part->hands ? part->polarizations : 1;
  skw_floats own[SKW_MAX_POLARIZATIONS][SKW_MAX_POLARIZATIONS] = {0};
  for (size_t row = rows.first; row < rows.end; row++) {
    const row_in_hand r = take_row(part, direction, row);
    if (count == 1)
      add_row_powers(part, &r, 1, own);
    else
      add_row_powers(part, &r, count, own);
  }
  for (size_t p = 0; p < count; p++)
    for (size_t q = 0; q < count; q++)
      for (size_t lane = 0; lane < SKW_LANES; lane++)
        sums[p][q] += (q <= p ? own[p][q] : own[q][p])[lane] / (double)part->norms[p];
}

const skw_part_loops SKW_VARIANT(skw_part_loops) = {gather, weigh, weigh_powers, scatter,
                                                    add_powers};
