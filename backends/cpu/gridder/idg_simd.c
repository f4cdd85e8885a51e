/* Image-domain gridding: a tower's image is a direct sum over its samples.
 *
 * Pixels are kept in fours, at (x, y), (-x, y), (x, -y) and (-x, -y), with such a four in each
 * lane. Unless the image is shifted they have one depth, and so share all but a few products of a
 * term.
 */
#include "gridder/steps.h"

enum { LONGEST_RUN = 32, QUADRANTS = 4, LONGEST_HALF = 128 };

/* The fields of skw_subgrid_pixel, with a pixel in each lane. */
typedef struct pixel_vector {
  skw_floats x, y, depth, taper;
} pixel_vector;

/* Consecutive samples that share their screens: those of one baseline, if there are screens. */
typedef struct run {
  size_t first, count;
  const skw_complexes *screens[2]; /* NULL without any */
  float u[LONGEST_RUN], v[LONGEST_RUN], t[LONGEST_RUN];
  skw_complex values[LONGEST_RUN];
} run;

/* A sample's fringe along one axis of a quadrant, and round again for one vector. */
typedef struct axis_fringe {
  float cos[LONGEST_HALF + 2 * SKW_LANES], sin[LONGEST_HALF + 2 * SKW_LANES];
} axis_fringe;

typedef struct fringes {
  axis_fringe x[LONGEST_RUN], y[LONGEST_RUN];
} fringes;

static bool same_screens(const skw_screen_pair *pairs, size_t a, size_t b) {
  return pairs[a].first == pairs[b].first && pairs[a].second == pairs[b].second;
}

static void start_run(const gridder_pass *pass, size_t first, size_t end, run *r) {
  const skw_tiling *tiling = pass->gridder->tiling;
  const skw_screen_pair *pairs = pass->without_screens ? NULL : tiling->pairs;
  const size_t pitch = tiling->feeds * subgrid_vectors(tiling);
  const skw_complexes *gains = (const skw_complexes *)tiling->gains;
  r->first = first;
  r->screens[0] = pairs ? gains + pairs[first].first * pitch : NULL;
  r->screens[1] = pairs ? gains + pairs[first].second * pitch : NULL;
  for (r->count = 0; r->count < LONGEST_RUN && first + r->count < end; r->count++) {
    if (pairs && !same_screens(pairs, first, first + r->count))
      break;
    const skw_tiled_sample *sample = &tiling->samples[first + r->count];
    r->u[r->count] = skw_cells_from_middle(sample->u);
    r->v[r->count] = skw_cells_from_middle(sample->v);
    r->t[r->count] = sample->t;
  }
}

/* The taper times the baseline's screen. */
SKW_INLINE skw_complexes gain_at(const skw_tiling *tiling, const run *r, skw_floats taper,
                                 size_t pixel) {
  if (!r->screens[0])
    return (skw_complexes){taper, skw_splat(0)};
  skw_complexes gain = skw_multiply_conjugate(r->screens[0][pixel], r->screens[1][pixel]);
  if (tiling->feeds == 2) {
    pixel += subgrid_vectors(tiling);
    const skw_complexes other = skw_multiply_conjugate(r->screens[0][pixel], r->screens[1][pixel]);
    gain = (skw_complexes){gain.re + other.re, gain.im + other.im};
    taper *= 0.5F;
  }
  return (skw_complexes){taper * gain.re, taper * gain.im};
}

SKW_INLINE skw_complexes phasor_of(skw_floats turns) {
  return skw_phasor(turns - ((turns + 0x1.8p23F) - 0x1.8p23F));
}

/* Of the measurement equation's sign. */
SKW_INLINE skw_complexes fringe_at(const pixel_vector *pixel, const run *r, size_t s) {
  return phasor_of(r->u[s] * pixel->x + r->v[s] * pixel->y + r->t[s] * pixel->depth);
}

static void fill_axis(float cells, size_t side, axis_fringe *fringe) {
  const size_t half = side / 2;
  skw_floats place;
  for (size_t lane = 0; lane < SKW_LANES; lane++)
    place[lane] = (float)lane;
  for (size_t i = 0; i < half; i += SKW_LANES, place += SKW_LANES) {
    const skw_complexes phasor = phasor_of(cells * (place / (float)side));
    skw_store(fringe->cos + i, phasor.re);
    skw_store(fringe->sin + i, phasor.im);
  }
  if (half % SKW_LANES != 0) {
    skw_store(fringe->cos + half, skw_load(fringe->cos));
    skw_store(fringe->sin + half, skw_load(fringe->sin));
  }
}

/* Where a vector of fours starts in its quadrant. Lanes run along y, and may go on to the next x.
 */
typedef struct corner {
  size_t x, y;
  bool splits;
  skw_ints in_first;
} corner;

SKW_INLINE corner corner_of(size_t four, size_t half) {
  corner at = {.x = four * SKW_LANES / half, .y = four * SKW_LANES % half};
  at.splits = at.y + SKW_LANES > half;
  for (size_t lane = 0; lane < SKW_LANES; lane++)
    at.in_first[lane] = at.y + lane < half ? -1 : 0;
  return at;
}

SKW_INLINE skw_floats along_x(const float *fringe, const corner *at) {
  const skw_floats first = skw_splat(fringe[at->x]);
  return at->splits ? skw_select(at->in_first, first, skw_splat(fringe[at->x + 1])) : first;
}

SKW_INLINE skw_complexes plus_times(skw_complexes sum, skw_floats factor, skw_complexes a) {
  return (skw_complexes){sum.re + factor * a.re, sum.im + factor * a.im};
}

SKW_INLINE skw_complexes times(skw_floats factor, skw_complexes a) {
  return (skw_complexes){factor * a.re, factor * a.im};
}

/* Between two mirrored pixels and what multiplies the cosine and the sine: a, b becomes a + b,
 * i (a - b); or for the adjoint, a - i b, a + i b. */
SKW_INLINE void mirror(skw_complexes *a, skw_complexes *b, bool adjoint) {
  const skw_complexes one = *a, other = *b;
  *a = adjoint ? (skw_complexes){one.re + other.im, one.im - other.re}
               : (skw_complexes){one.re + other.re, one.im + other.im};
  *b = adjoint ? (skw_complexes){one.re - other.im, one.im + other.re}
               : (skw_complexes){other.im - one.im, one.re - other.re};
}

SKW_INLINE void mirror_four(skw_complexes four[QUADRANTS], bool adjoint) {
  mirror(&four[0], &four[1], adjoint);
  mirror(&four[2], &four[3], adjoint);
  mirror(&four[0], &four[2], adjoint);
  mirror(&four[1], &four[3], adjoint);
}

/* Adds each sample's terms for one vector of fours. `along` is NULL unless they are mirrored. */
SKW_INLINE void predict_four(const pixel_vector *pixels, skw_complexes seen[QUADRANTS],
                             const run *r, const fringes *along, corner at, skw_complexes *sums) {
  if (along)
    mirror_four(seen, false);
  for (size_t s = 0; s < r->count; s++) {
    skw_complexes sum = sums[s];
    for (size_t q = 0; !along && q < QUADRANTS; q++)
      sum = plus_times(sum, skw_splat(1), skw_multiply(seen[q], fringe_at(&pixels[q], r, s)));
    if (along) {
      const skw_floats cos = along_x(along->x[s].cos, &at), sin = along_x(along->x[s].sin, &at);
      const skw_complexes even = plus_times(times(cos, seen[0]), sin, seen[1]);
      const skw_complexes odd = plus_times(times(cos, seen[2]), sin, seen[3]);
      const skw_complexes flat = plus_times(times(skw_load(along->y[s].cos + at.y), even),
                                            skw_load(along->y[s].sin + at.y), odd);
      sum = plus_times(sum, skw_splat(1), skw_multiply(flat, phasor_of(r->t[s] * pixels->depth)));
    }
    sums[s].re = sum.re;
    sums[s].im = sum.im;
  }
}

static void predict_run(const skw_gridder *gridder, run *r, const fringes *along,
                        const skw_complexes *model) {
  const skw_tiling *tiling = gridder->tiling;
  const pixel_vector *pixels = gridder->subgrid_pixels;
  skw_complexes sums[LONGEST_RUN], totals[LONGEST_RUN];
  lane_zero(sums, r->count);
  lane_zero(totals, r->count);
  for (size_t p = 0; p < subgrid_vectors(tiling); p += QUADRANTS) {
    skw_complexes seen[QUADRANTS];
    SKW_UNROLL
    for (size_t q = 0; q < QUADRANTS; q++)
      seen[q] = skw_multiply(model[p + q], gain_at(tiling, r, pixels[p + q].taper, p + q));
    predict_four(pixels + p, seen, r, along, corner_of(p / QUADRANTS, tiling->subgrid / 2), sums);
    /* One long sum would lose too much to rounding. */
    for (size_t s = 0; (p + QUADRANTS) % tiling->subgrid == 0 && s < r->count; s++) {
      totals[s] = plus_times(totals[s], skw_splat(1), sums[s]);
      lane_zero(&sums[s], 1);
    }
  }
  for (size_t s = 0; s < r->count; s++) {
    r->values[s] = (skw_complex){0, 0};
    for (size_t lane = 0; lane < SKW_LANES; lane++) {
      r->values[s].re += totals[s].re[lane];
      r->values[s].im += totals[s].im[lane];
    }
  }
}

SKW_INLINE skw_complexes value_of(const run *r, size_t s) {
  return (skw_complexes){skw_splat(r->values[s].re), skw_splat(r->values[s].im)};
}

/* The adjoint of predict_four, into sums that start at zero. */
SKW_INLINE void image_four(const pixel_vector *pixels, const run *r, const fringes *along,
                           corner at, skw_complexes sums[QUADRANTS]) {
  for (size_t s = 0; !along && s < r->count; s++) {
    SKW_UNROLL
    for (size_t q = 0; q < QUADRANTS; q++)
      sums[q] = plus_times(sums[q], skw_splat(1),
                           skw_multiply_conjugate(value_of(r, s), fringe_at(&pixels[q], r, s)));
  }
  if (!along)
    return;
  /* Each phasor is a long chain of steps, and a short loop lets the processor overlap more. */
  skw_complexes flat[LONGEST_RUN];
  for (size_t s = 0; s < r->count; s++) {
    const skw_complexes term =
        skw_multiply_conjugate(value_of(r, s), phasor_of(r->t[s] * pixels->depth));
    flat[s].re = term.re;
    flat[s].im = term.im;
  }
  for (size_t s = 0; s < r->count; s++) {
    const skw_floats cos = along_x(along->x[s].cos, &at), sin = along_x(along->x[s].sin, &at);
    const skw_complexes even = times(skw_load(along->y[s].cos + at.y), flat[s]);
    const skw_complexes odd = times(skw_load(along->y[s].sin + at.y), flat[s]);
    sums[0] = plus_times(sums[0], cos, even);
    sums[1] = plus_times(sums[1], sin, even);
    sums[2] = plus_times(sums[2], cos, odd);
    sums[3] = plus_times(sums[3], sin, odd);
  }
  mirror_four(sums, true);
}

static void image_run(const skw_gridder *gridder, const run *r, const fringes *along,
                      skw_complexes *image) {
  const skw_tiling *tiling = gridder->tiling;
  const pixel_vector *pixels = gridder->subgrid_pixels;
  for (size_t p = 0; p < subgrid_vectors(tiling); p += QUADRANTS) {
    skw_complexes sums[QUADRANTS] = {0};
    image_four(pixels + p, r, along, corner_of(p / QUADRANTS, tiling->subgrid / 2), sums);
    SKW_UNROLL
    for (size_t q = 0; q < QUADRANTS; q++) {
      const skw_complexes sum =
          skw_multiply_conjugate(sums[q], gain_at(tiling, r, pixels[p + q].taper, p + q));
      image[p + q].re += sum.re;
      image[p + q].im += sum.im;
    }
  }
}

static skw_complex turned(skw_complex z, skw_complex phasor) {
  return (skw_complex){z.re * phasor.re - z.im * phasor.im, z.re * phasor.im + z.im * phasor.re};
}

/* Takes a sample's prediction, if there is a model, and gives what to image in its place. */
static skw_complex exchange(const gridder_pass *pass, size_t s, const skw_complex *predicted) {
  const skw_tiling *tiling = pass->gridder->tiling;
  const uint32_t index = tiling->samples[s].index;
  const float sign = tiling->samples[s].u & SKW_TILED_CONJUGATE ? -1 : 1;
  const float weight = pass->weights ? pass->weights[index] : 1;
  const skw_complex phasor = tiling->phasors ? tiling->phasors[s] : (skw_complex){1, 0};
  skw_complex value = {0, 0};
  if (pass->model) {
    const skw_complex model = turned((skw_complex){predicted->re, sign * predicted->im},
                                     (skw_complex){phasor.re, -phasor.im});
    if (!pass->image)
      return pass->values[index] = model;
    value = pass->values ? pass->values[index] : value;
    value = (skw_complex){value.re - weight * model.re, value.im - weight * model.im};
  } else if (weight != 0) {
    value = pass->values ? pass->values[index] : (skw_complex){1, 0};
    value = (skw_complex){weight * value.re, weight * value.im};
  }
  value = turned(value, phasor);
  return (skw_complex){value.re, sign * value.im};
}

/* Copies a subgrid from the order of its transform into fours, or back. */
static void rearrange(const skw_gridder *gridder, skw_complexes *transformed, skw_complexes *fours,
                      bool back) {
  const uint32_t *place = gridder->pixel_places;
  for (size_t p = 0; p < subgrid_vectors(gridder->tiling); p++)
    for (size_t lane = 0; lane < SKW_LANES; lane++) {
      float *there = (float *)transformed + *place++, *here = (float *)(fours + p) + lane;
      float *to = back ? there : here;
      const float *from = back ? here : there;
      to[0] = from[0];
      to[SKW_LANES] = from[SKW_LANES];
    }
}

void sum_tower(const gridder_pass *pass, const skw_tower *tower, const workspace *work) {
  const skw_tiling *tiling = pass->gridder->tiling;
  const skw_brick *first = &tiling->bricks[tower->first_brick];
  const skw_brick *last = first + tower->brick_count - 1;
  const size_t end = last->first_sample + last->sample_count;
  const bool centred = tiling->geometry->centre_l == 0 && tiling->geometry->centre_m == 0;
  skw_complexes *model = work->halves, *image = work->brick_sum;
  if (pass->model)
    rearrange(pass->gridder, work->model_tower, model, false);
  if (pass->image)
    lane_zero(image, subgrid_vectors(tiling));
  run r;
  fringes along;
  for (size_t sample = first->first_sample; sample < end; sample += r.count) {
    start_run(pass, sample, end, &r);
    for (size_t s = 0; centred && s < r.count; s++) {
      fill_axis(r.u[s], tiling->subgrid, &along.x[s]);
      fill_axis(r.v[s], tiling->subgrid, &along.y[s]);
    }
    if (pass->model)
      predict_run(pass->gridder, &r, centred ? &along : NULL, model);
    for (size_t s = 0; s < r.count; s++)
      r.values[s] = exchange(pass, sample + s, &r.values[s]);
    if (pass->image)
      image_run(pass->gridder, &r, centred ? &along : NULL, image);
  }
  if (pass->image)
    rearrange(pass->gridder, work->image_tower, image, true);
}

/* The column or row of a subgrid, in DFT order, that is so far from its middle. There is no minus
 * zero, and the edge stands in for it: the taper is zero there. */
static size_t mirrored(size_t distance, bool negative, size_t side) {
  return !negative ? distance : distance ? side - distance : side / 2;
}

/* The pixel, in DFT order, that a lane of a vector of fours holds. */
static size_t pixel_in(size_t vector, size_t lane, size_t side) {
  const size_t place = vector / QUADRANTS * SKW_LANES + lane;
  return mirrored(place % (side / 2), vector & 2, side) * side +
         mirrored(place / (side / 2), vector & 1, side);
}

/* Copies items of `fields` floats into fours. */
static void reorder(const skw_tiling *tiling, const uint32_t *sources, const float *from,
                    size_t fields, float *to) {
  for (size_t p = 0; p < subgrid_vectors(tiling); p++, sources += SKW_LANES)
    for (size_t field = 0; field < fields; field++)
      for (size_t lane = 0; lane < SKW_LANES; lane++)
        *to++ = from[sources[lane] * fields + field];
}

skw_status SKW_VARIANT(gridder_prepare_sums)(skw_gridder *gridder) {
  const skw_services *services = gridder->services;
  const skw_tiling *tiling = gridder->tiling;
  const size_t side = tiling->subgrid, area = side * side;
  gridder->subgrid_pixels = services->allocate(area, sizeof *tiling->pixels);
  uint32_t *places = gridder->pixel_places = services->allocate(area, sizeof *places);
  skw_complex *copies = services->allocate((size_t)services->threads * area, sizeof *copies);
  if (!gridder->subgrid_pixels || !places || !copies) {
    services->release(copies);
    return SKW_ERROR_MEMORY;
  }
  for (size_t i = 0; i < area; i++)
    places[i] = (uint32_t)pixel_in(i / SKW_LANES, i % SKW_LANES, side);
  reorder(tiling, places, (const float *)tiling->pixels, 4, gridder->subgrid_pixels);
#pragma omp parallel for num_threads(services->threads)
  for (size_t i = 0; i < tiling->screen_count * tiling->feeds; i++) {
    skw_complex *copy = copies + (size_t)omp_get_thread_num() * area;
    memcpy(copy, tiling->gains + i * area, area * sizeof *copy);
    reorder(tiling, places, (const float *)copy, 2, (float *)(tiling->gains + i * area));
  }
  services->release(copies);
  const uint32_t *position = gridder->subgrid_fft.position;
  for (size_t i = 0; i < area; i++) {
    const size_t x = position[places[i] % side], y = position[places[i] / side];
    places[i] = (uint32_t)((y / SKW_LANES * side + x) * 2 * SKW_LANES + y % SKW_LANES);
  }
  return SKW_OK;
}
