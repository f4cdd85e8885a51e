/* Between samples and a brick: the innermost loops.
 *
 * Samples go in batches. Their kernels are evaluated with one sample in each lane; then each sample
 * in turn visits its cells, with one plane in each lane.
 */
#include "gridder/steps.h"

enum { BATCH = 64, GROUPS = BATCH / SKW_LANES };

typedef SKW_BY_PRECISION(int32_t, int64_t) signed_fixed;

/* The widest kernels' rows are long enough by themselves. */
#define UNROLL_ROWS SKW_BY_PRECISION(SKW_UNROLL, )

typedef union batch_floats {
  skw_floats group[GROUPS];
  skw_real each[BATCH];
} batch_floats;

typedef struct batch {
  size_t count, groups, banks;
  skw_fixed shift;
  const skw_thin_brick *brick;
  const skw_tiled_sample *samples;
  const skw_complex *phasors;
  int32_t offset[BATCH]; /* of the first cell */
  batch_floats u, v, t, sign;
  batch_floats re, im, weight, phasor_re, phasor_im;
  batch_floats kernel_u[SKW_TILING_MAX_SUPPORT], kernel_v[SKW_TILING_MAX_SUPPORT];
  skw_floats plane_weight[GROUPS][ALL_REALS];
  brick_cell cells[SHEETS][BATCH]; /* what each sample reads or adds, before the uv kernels */
} batch;

/* Cells, and which of the tile's cells the first one is. */
typedef struct cell_window {
  const brick_cell *source;
  brick_cell *target;
  int32_t pitch, u, v;
  size_t sheet; /* cells from one to the next */
} cell_window;

static void unpack_positions(batch *b, const cell_window *window) {
  const skw_fixed fraction = ((skw_fixed)1 << SKW_TILED_FRACTION_BITS) - 1;
  const skw_real to_argument = 2 / (skw_real)(fraction + 1);
  const int32_t pitch = window->pitch, origin = window->v * pitch + window->u;
  const skw_tiled_sample *samples = b->samples;
  const size_t count = b->count;
  const skw_fixed shift = b->shift;
  const skw_real middle = b->brick->middle, stretch = b->brick->stretch;
#pragma omp simd
  for (size_t s = 0; s < count; s++) {
    const skw_fixed u = (samples[s].u & ~SKW_TILED_CONJUGATE) + shift, v = samples[s].v + shift;
    b->offset[s] = (int32_t)(v >> SKW_TILED_FRACTION_BITS) * pitch +
                   (int32_t)(u >> SKW_TILED_FRACTION_BITS) - origin;
    b->u.each[s] = (skw_real)(signed_fixed)(u & fraction) * to_argument - 1;
    b->v.each[s] = (skw_real)(signed_fixed)(v & fraction) * to_argument - 1;
    b->t.each[s] = (samples[s].t - middle) * stretch;
    b->sign.each[s] = samples[s].u & SKW_TILED_CONJUGATE ? -1.0F : 1.0F;
  }
  for (size_t s = 0; b->phasors && s < count; s++) {
    b->phasor_re.each[s] = b->phasors[s].re;
    b->phasor_im.each[s] = b->phasors[s].im;
  }
}

/* Chebyshev polynomials, two at a time: T(n + 2) = 2 T(2) T(n) - T(n - 2), and T(-n) = T(n). */
typedef struct term_pair {
  skw_floats even, odd, even_before, odd_before, twice_second;
} term_pair;

SKW_INLINE term_pair first_terms(skw_floats x) {
  const skw_floats second = 2 * x * x - 1;
  return (term_pair){skw_splat(1), x, second, x, 2 * second};
}

SKW_INLINE term_pair next_terms(term_pair t) {
  return (term_pair){t.twice_second * t.even - t.even_before, t.twice_second * t.odd - t.odd_before,
                     t.even, t.odd, t.twice_second};
}

/* A plane's weight is the conjugate of its mirror's at -t, so only half of them are summed. */
SKW_INLINE void sum_plane_weights(const skw_plane_set *set, size_t planes, size_t first,
                                  size_t count, skw_floats t, skw_floats *weights) {
  skw_floats evens[2][2] = {0}, odds[2][2] = {0};
  term_pair terms = first_terms(t);
  for (size_t n = 0; n < set->terms; n += 2, terms = next_terms(terms)) {
    SKW_UNROLL
    for (size_t i = 0; i < 2 * count; i++) {
      evens[i / 2][i % 2] += set->weight[n][i % 2][first + i / 2] * terms.even;
      odds[i / 2][i % 2] += set->weight[n + 1][i % 2][first + i / 2] * terms.odd;
    }
  }
  SKW_UNROLL
  for (size_t k = 0; k < count; k++) {
    skw_floats *own = weights + real_part_of(first + k);
    skw_floats *mirror = weights + real_part_of(planes - 1 - first - k);
    mirror[0] = evens[k][0] - odds[k][0];
    mirror[BANK_PLANES] = odds[k][1] - evens[k][1];
    own[0] = evens[k][0] + odds[k][0];
    own[BANK_PLANES] = evens[k][1] + odds[k][1];
  }
}

/* Along u and v at once. A cell's series is its mirror's with the odd terms negated, so only half
 * of the cells are summed. */
SKW_INLINE void sum_kernels(const skw_tiling *tiling, size_t support, batch *b, size_t g) {
  enum { HALF = SKW_TILING_MAX_SUPPORT / 2 };
  const size_t half = (support + 1) / 2;
  batch_floats *const kernels[2] = {b->kernel_u, b->kernel_v};
  SKW_UNROLL
  for (size_t axis = 0; axis < 2; axis++) {
    term_pair terms = first_terms(axis ? b->v.group[g] : b->u.group[g]);
    skw_floats evens[HALF] = {0}, odds[HALF] = {0};
    for (size_t n = 0; n < tiling->kernel_terms; n += 2, terms = next_terms(terms)) {
      SKW_UNROLL
      for (size_t i = 0; i < half; i++) {
        evens[i] += tiling->kernel[n][i] * terms.even;
        odds[i] += tiling->kernel[n + 1][i] * terms.odd;
      }
    }
    SKW_UNROLL
    for (size_t i = 0; i < half; i++) {
      kernels[axis][support - 1 - i].group[g] = evens[i] - odds[i];
      kernels[axis][i].group[g] = evens[i] + odds[i];
    }
  }
}

/* The planes that a brick does not use keep the weight of zero that the batch started with. */
static void evaluate_plane_weights(const skw_tiling *tiling, batch *b) {
  const size_t planes = b->brick->planes, half = (planes + 1) / 2;
  const skw_plane_set *set = &tiling->plane_sets[planes - 1];
  for (size_t g = 0; g < b->groups; g++) {
    for (size_t first = 0; first + 1 < half; first += 2)
      sum_plane_weights(set, planes, first, 2, b->t.group[g], b->plane_weight[g]);
    if (half % 2)
      sum_plane_weights(set, planes, half - 1, 1, b->t.group[g], b->plane_weight[g]);
  }
}

SKW_INLINE skw_complexes weight_of_w_plane(const batch *b, size_t g, size_t k) {
  const skw_floats *real = &b->plane_weight[g][real_part_of(k)];
  return (skw_complexes){real[0], real[BANK_PLANES]};
}

enum { VALUES_AHEAD = 2 * BATCH, SAMPLES_AHEAD = 5 * BATCH, CACHE_LINE = 64 };

/* The processor's own look-ahead stops at the end of each page. */
SKW_INLINE void fetch_samples(const batch *b) {
  for (size_t s = 0; s < b->count; s += CACHE_LINE / sizeof *b->samples)
    __builtin_prefetch(b->samples + SAMPLES_AHEAD + s);
  for (size_t s = 0; b->phasors && s < b->count; s += CACHE_LINE / sizeof *b->phasors)
    __builtin_prefetch(b->phasors + SAMPLES_AHEAD + s);
}

/* Values and weights stay in the caller's order. Asking for a later batch's, one sample at a time
 * between the cell updates, hides the wait for memory. */
typedef struct look_ahead {
  const skw_tiled_sample *samples;
  const skw_complex *values;
  const skw_real *weights;
} look_ahead;

SKW_INLINE void fetch(look_ahead ahead, size_t s) {
  const uint32_t index = ahead.samples[s].index;
  if (ahead.values)
    __builtin_prefetch(ahead.values + index);
  if (ahead.weights)
    __builtin_prefetch(ahead.weights + index);
}

SKW_INLINE void read_cells(batch *b, const cell_window *window, size_t sheet, size_t support,
                           look_ahead ahead) {
  const ptrdiff_t pitch = window->pitch;
  const size_t parts = parts_used(b->banks);
  for (size_t s = 0; s < b->count; s++) {
    fetch(ahead, s);
    for (size_t part = 0; part < parts; part++) {
      const brick_cell *row = window->source + sheet * window->sheet + b->offset[s];
      skw_floats columns[SKW_TILING_MAX_SUPPORT];
      SKW_UNROLL
      for (size_t i = 0; i < support; i++)
        columns[i] = b->kernel_v[0].each[s] * row[i].parts[part];
      UNROLL_ROWS
      for (size_t j = 1; j < support; j++) {
        const skw_real kernel = b->kernel_v[j].each[s];
        row += pitch;
        SKW_UNROLL
        for (size_t i = 0; i < support; i++)
          columns[i] += kernel * row[i].parts[part];
      }
      skw_floats sum = b->kernel_u[0].each[s] * columns[0];
      SKW_UNROLL
      for (size_t i = 1; i < support; i++)
        sum += b->kernel_u[i].each[s] * columns[i];
      b->cells[sheet][s].parts[part] = sum;
    }
  }
}

SKW_INLINE void add_to_cells(const batch *b, const cell_window *window, size_t sheet,
                             size_t support, look_ahead ahead) {
  const ptrdiff_t pitch = window->pitch;
  const size_t parts = parts_used(b->banks);
  brick_cell *const target = window->target + sheet * window->sheet;
  const size_t count = b->count;
  for (size_t s = 0; s < count; s++) {
    fetch(ahead, s);
    brick_cell *const corner = target + b->offset[s];
    for (size_t part = 0; part < parts; part++) {
      skw_floats columns[SKW_TILING_MAX_SUPPORT];
      SKW_UNROLL
      for (size_t i = 0; i < support; i++)
        columns[i] = b->kernel_u[i].each[s] * b->cells[sheet][s].parts[part];
      brick_cell *row = corner;
      UNROLL_ROWS
      for (size_t j = 0; j < support; j++, row += pitch) {
        const skw_floats kernel = skw_splat(b->kernel_v[j].each[s]);
        SKW_UNROLL
        for (size_t i = 0; i < support; i++)
          row[i].parts[part] += kernel * columns[i];
      }
    }
  }
}

/* The kernel at row `j` in the first bank's lanes, and at the next row in the others. */
SKW_INLINE skw_floats kernel_of_pair(const batch *b, size_t s, size_t j, size_t support) {
  skw_floats lanes;
  SKW_UNROLL
  for (size_t lane = 0; lane < SKW_LANES; lane++)
    lanes[lane] = (skw_real)lane;
  return skw_select(lanes < BANK_REALS, skw_splat(b->kernel_v[j].each[s]),
                    skw_splat(j + 1 < support ? b->kernel_v[j + 1].each[s] : 0));
}

/* Unlike the loops over single rows, these two scale each row rather than each column, as there
 * are only half as many. */
SKW_INLINE void read_row_pairs(batch *b, const cell_window *window, size_t support,
                               look_ahead ahead) {
  const ptrdiff_t pitch = 2 * (ptrdiff_t)window->pitch;
  for (size_t s = 0; s < b->count; s++) {
    fetch(ahead, s);
    const brick_cell *row = window->source + b->offset[s];
    skw_floats sum = skw_splat(0);
    UNROLL_ROWS
    for (size_t j = 0; j < support; j += 2, row += pitch) {
      skw_floats along = b->kernel_u[0].each[s] * *row->parts;
      SKW_UNROLL
      for (size_t i = 1; i < support; i++)
        along += b->kernel_u[i].each[s] * *row[i].parts;
      sum += kernel_of_pair(b, s, j, support) * along;
    }
    *b->cells[0][s].parts = sum;
  }
}

SKW_INLINE void add_to_row_pairs(const batch *b, const cell_window *window, size_t support,
                                 look_ahead ahead) {
  const ptrdiff_t pitch = 2 * (ptrdiff_t)window->pitch;
  brick_cell *const target = window->target;
  const size_t count = b->count;
  for (size_t s = 0; s < count; s++) {
    fetch(ahead, s);
    const skw_floats value = *b->cells[0][s].parts;
    skw_floats kernels[SKW_TILING_MAX_SUPPORT];
    SKW_UNROLL
    for (size_t i = 0; i < support; i++)
      kernels[i] = skw_splat(b->kernel_u[i].each[s]);
    brick_cell *row = target + b->offset[s];
    UNROLL_ROWS
    for (size_t j = 0; j < support; j += 2, row += pitch) {
      const skw_floats share = kernel_of_pair(b, s, j, support) * value;
      SKW_UNROLL
      for (size_t i = 0; i < support; i++)
        *row[i].parts += kernels[i] * share;
    }
  }
}

/* The predictions of one group, from what its samples read. */
SKW_INLINE skw_complexes combine_planes(const batch *b, size_t g, size_t banks) {
  skw_floats planes[ALL_REALS];
  SKW_UNROLL
  for (size_t part = 0; part < sheets_used(banks) * parts_used(banks); part++) {
    SKW_UNROLL
    for (size_t s = 0; s < SKW_LANES; s++)
      planes[part * SKW_LANES + s] =
          b->cells[part / CELL_PARTS][g * SKW_LANES + s].parts[part % CELL_PARTS];
    skw_transpose(planes + part * SKW_LANES);
  }
  if (pairs_rows(banks)) {
    SKW_UNROLL
    for (size_t i = 0; i < BANK_REALS; i++)
      planes[i] += planes[BANK_REALS + i];
  }
  skw_complexes sum = {0};
  SKW_UNROLL
  for (size_t k = 0; k < banks * BANK_PLANES; k++) {
    const skw_complexes term = skw_multiply_conjugate(
        (skw_complexes){planes[real_part_of(k)], planes[real_part_of(k) + BANK_PLANES]},
        weight_of_w_plane(b, g, k));
    sum = (skw_complexes){sum.re + term.re, sum.im + term.im};
  }
  sum.im *= b->sign.group[g];
  if (b->phasors)
    sum =
        skw_multiply_conjugate(sum, (skw_complexes){b->phasor_re.group[g], b->phasor_im.group[g]});
  return sum;
}

/* The adjoint of combine_planes. */
SKW_INLINE void share_among_w_planes(batch *b, size_t g, size_t banks, skw_complexes value) {
  if (b->phasors)
    value = skw_multiply(value, (skw_complexes){b->phasor_re.group[g], b->phasor_im.group[g]});
  value.im *= b->sign.group[g];
  skw_floats planes[ALL_REALS] = {0};
  SKW_UNROLL
  for (size_t k = 0; k < banks * BANK_PLANES; k++) {
    const skw_complexes share = skw_multiply(value, weight_of_w_plane(b, g, k));
    planes[real_part_of(k)] = share.re;
    planes[real_part_of(k) + BANK_PLANES] = share.im;
  }
  if (pairs_rows(banks)) {
    SKW_UNROLL
    for (size_t i = 0; i < BANK_REALS; i++)
      planes[BANK_REALS + i] = planes[i];
  }
  SKW_UNROLL
  for (size_t part = 0; part < sheets_used(banks) * parts_used(banks); part++) {
    skw_transpose(planes + part * SKW_LANES);
    SKW_UNROLL
    for (size_t s = 0; s < SKW_LANES; s++)
      b->cells[part / CELL_PARTS][g * SKW_LANES + s].parts[part % CELL_PARTS] =
          planes[part * SKW_LANES + s];
  }
}

/* Where the pass has no values or no weights, the batch keeps the constants that it started with.
 */
static void load_inputs(const gridder_pass *pass, batch *b) {
  const skw_tiled_sample *samples = b->samples;
  const skw_complex *values = pass->values;
  const skw_real *weights = pass->weights;
  for (size_t s = 0; values && s < b->count; s++) {
    b->re.each[s] = values[samples[s].index].re;
    b->im.each[s] = values[samples[s].index].im;
  }
  for (size_t s = 0; weights && s < b->count; s++)
    b->weight.each[s] = weights[samples[s].index];
}

SKW_INLINE void prepare_banks(batch *b, bool subtract, size_t banks) {
  for (size_t g = 0; g < b->groups; g++) {
    const skw_floats weight = b->weight.group[g], re = b->re.group[g], im = b->im.group[g];
    if (subtract) {
      const skw_complexes model = combine_planes(b, g, banks);
      share_among_w_planes(b, g, banks,
                           (skw_complexes){re - weight * model.re, im - weight * model.im});
    } else {
      const skw_floats zero = skw_splat(0);
      share_among_w_planes(b, g, banks,
                           (skw_complexes){skw_select(weight != 0, weight * re, zero),
                                           skw_select(weight != 0, weight * im, zero)});
    }
  }
}

static void prepare_to_spread(batch *b, bool subtract) {
  if (b->banks == 1)
    prepare_banks(b, subtract, 1);
  else if (BANKS == 2 || b->banks == 2)
    prepare_banks(b, subtract, 2);
  else if (b->banks == 3)
    prepare_banks(b, subtract, BANKS - 1);
  else
    prepare_banks(b, subtract, BANKS);
}

static void store_predictions(skw_complex *values, batch *b, bool add) {
  for (size_t g = 0; g < b->groups; g++) {
    const skw_complexes predicted = b->banks == 1                 ? combine_planes(b, g, 1)
                                    : BANKS == 2 || b->banks == 2 ? combine_planes(b, g, 2)
                                    : b->banks == 3               ? combine_planes(b, g, BANKS - 1)
                                                                  : combine_planes(b, g, BANKS);
    b->re.group[g] = predicted.re;
    b->im.group[g] = predicted.im;
  }
  for (size_t s = 0; s < b->count; s++) {
    skw_complex *value = &values[b->samples[s].index];
    *value = add ? (skw_complex){value->re + b->re.each[s], value->im + b->im.each[s]}
                 : (skw_complex){b->re.each[s], b->im.each[s]};
  }
}

typedef struct visit {
  const gridder_pass *pass;
  bool add_to_values;
  batch batch;
} visit;

SKW_INLINE void visit_range_with(visit *v, const cell_window *window, size_t first, size_t end,
                                 size_t support) {
  const gridder_pass *pass = v->pass;
  const skw_tiling *tiling = pass->gridder->tiling;
  batch *b = &v->batch;
  for (; first < end; first += BATCH) {
    b->count = end - first < BATCH ? end - first : BATCH;
    b->groups = (b->count + SKW_LANES - 1) / SKW_LANES;
    b->samples = tiling->samples + first;
    b->phasors = tiling->phasors ? tiling->phasors + first : NULL;
    const bool more = first + b->count + SAMPLES_AHEAD <= tiling->sample_count;
    const skw_tiled_sample *next = b->samples + (more ? VALUES_AHEAD : 0);
    if (more)
      fetch_samples(b);
    const skw_real *weights = pass->image ? pass->weights : NULL;

    unpack_positions(b, window);
    for (size_t g = 0; g < b->groups; g++)
      sum_kernels(tiling, support, b, g);
    evaluate_plane_weights(tiling, b);
    /* With two loops over the cells, each fetches one of the arrays. */
    const look_ahead reading = {next, pass->values, NULL};
    const look_ahead adding = {next, pass->model ? NULL : pass->values, weights};
    for (size_t sheet = 0; pass->model && sheet < sheets_used(b->banks); sheet++)
      if (pairs_rows(b->banks))
        read_row_pairs(b, window, support, reading);
      else
        read_cells(b, window, sheet, support, reading);
    if (!pass->image) {
      store_predictions(pass->values, b, v->add_to_values);
      continue;
    }
    load_inputs(pass, b);
    prepare_to_spread(b, pass->model != NULL);
    for (size_t sheet = 0; sheet < sheets_used(b->banks); sheet++)
      if (pairs_rows(b->banks))
        add_to_row_pairs(b, window, support, adding);
      else
        add_to_cells(b, window, sheet, support, adding);
  }
}

static void visit_range(visit *v, const cell_window *window, size_t first, size_t end) {
#define VISIT_WITH(support)                                                                        \
  case support:                                                                                    \
    visit_range_with(v, window, first, end, support);                                              \
    break
  switch (v->pass->gridder->tiling->support) {
    VISIT_WITH(3);
    VISIT_WITH(4);
    VISIT_WITH(5);
    VISIT_WITH(6);
    VISIT_WITH(7);
#ifdef SKW_DOUBLE
    VISIT_WITH(8);
    VISIT_WITH(9);
    VISIT_WITH(10);
    VISIT_WITH(11);
    VISIT_WITH(12);
    VISIT_WITH(13);
    VISIT_WITH(14);
    VISIT_WITH(15);
#endif
  default:
    visit_range_with(v, window, first, end, SKW_TILING_MAX_SUPPORT);
  }
}

/* Adds the sums of a burst to the brick, and clears them. */
static void move_burst(brick_cell *burst, brick_cell *corner, size_t pitch, size_t side) {
  for (size_t j = 0; j < side; j++)
    for (size_t i = 0; i < side; i++)
      for (size_t part = 0; part < CELL_PARTS; part++) {
        corner[j * pitch + i].parts[part] += burst[j * pitch + i].parts[part];
        burst[j * pitch + i].parts[part] = skw_splat(0);
      }
}

/* A crowded patch is summed in bursts, as one long sum would lose too much to rounding. No
 * brick is crowded enough for that in double precision, so there is one sheet. */
static void visit_in_bursts(visit *v, const cell_window *whole, size_t brick, brick_cell *burst) {
  const skw_tiling *tiling = v->pass->gridder->tiling;
  const size_t across = tiling->tile / tiling->patch, start = tiling->bricks[brick].first_sample;
  const uint32_t *ends = tiling->patch_ends + brick * across * across;
  for (size_t patch = 0, first = start; patch < across * across; first = start + ends[patch++]) {
    const size_t end = start + ends[patch];
    const int32_t u = (int32_t)(patch % across * tiling->patch);
    const int32_t v0 = (int32_t)(patch / across * tiling->patch), corner = v0 * whole->pitch + u;
    const cell_window window = {whole->source + corner, burst, whole->pitch, u, v0, 0};
    if (end - first <= tiling->burst) {
      visit_range(v, whole, first, end);
      continue;
    }
    for (; first < end; first += tiling->burst) {
      visit_range(v, &window, first, end - first < tiling->burst ? end : first + tiling->burst);
      move_burst(burst, whole->target + corner, (size_t)whole->pitch,
                 tiling->patch + skw_tiling_overhang(tiling));
    }
  }
}

void visit_samples(const gridder_pass *pass, size_t brick, bool add_to_values,
                   const workspace *work) {
  const skw_tiling *tiling = pass->gridder->tiling;
  const brick_shape shape = brick_shape_of(tiling);
  const cell_window whole = {
      work->source + shape.inset, work->target + shape.inset, (int32_t)shape.pitch, 0, 0,
      sheet_cells(tiling)};
  const skw_thin_brick *thin = &tiling->thin_bricks[brick];
  visit v = {pass,
             add_to_values,
             {.banks = banks_for(thin->planes), .shift = tiling->shift, .brick = thin}};
  for (size_t g = 0; g < GROUPS; g++) {
    v.batch.re.group[g] = skw_splat(pass->model ? 0 : 1);
    v.batch.weight.group[g] = skw_splat(1);
  }
  const size_t first = tiling->bricks[brick].first_sample,
               count = tiling->bricks[brick].sample_count;
  if (SHEETS == 1 && pass->image && count > tiling->burst)
    visit_in_bursts(&v, &whole, brick, work->burst);
  else
    visit_range(&v, &whole, first, first + count);
}
