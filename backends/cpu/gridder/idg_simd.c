/* Image-domain gridding: a tower's image is a direct sum over its samples. */
#include "gridder/steps.h"

enum { LONGEST_RUN = 64 };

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

/* Of the measurement equation's sign. */
SKW_INLINE skw_complexes fringe_at(const pixel_vector *pixel, const run *r, size_t s) {
  const skw_floats turns = r->u[s] * pixel->x + r->v[s] * pixel->y + r->t[s] * pixel->depth;
  return skw_phasor(turns - ((turns + 0x1.8p23F) - 0x1.8p23F));
}

static void predict_run(const skw_gridder *gridder, run *r, const workspace *work) {
  const skw_tiling *tiling = gridder->tiling;
  const pixel_vector *pixels = gridder->subgrid_pixels;
  const size_t vectors = subgrid_vectors(tiling), side = tiling->subgrid;
  for (size_t p = 0; p < vectors; p++)
    work->halves[p] = skw_multiply(work->model_tower[p], gain_at(tiling, r, pixels[p].taper, p));
  for (size_t s = 0; s < r->count; s++) {
    skw_complexes total = {0};
    for (size_t start = 0; start < vectors; start += side) {
      skw_complexes sum = {0};
      for (size_t p = start; p < start + side; p++) {
        const skw_complexes term = skw_multiply(work->halves[p], fringe_at(&pixels[p], r, s));
        sum = (skw_complexes){sum.re + term.re, sum.im + term.im};
      }
      total = (skw_complexes){total.re + sum.re, total.im + sum.im};
    }
    r->values[s] = (skw_complex){0, 0};
    for (size_t lane = 0; lane < SKW_LANES; lane++) {
      r->values[s].re += total.re[lane];
      r->values[s].im += total.im[lane];
    }
  }
}

static void image_run(const skw_gridder *gridder, const run *r, const workspace *work) {
  const skw_tiling *tiling = gridder->tiling;
  const pixel_vector *pixels = gridder->subgrid_pixels;
  for (size_t p = 0; p < subgrid_vectors(tiling); p++) {
    skw_complexes sum = {0};
    for (size_t s = 0; s < r->count; s++) {
      const skw_complexes value = {skw_splat(r->values[s].re), skw_splat(r->values[s].im)};
      const skw_complexes term = skw_multiply_conjugate(value, fringe_at(&pixels[p], r, s));
      sum = (skw_complexes){sum.re + term.re, sum.im + term.im};
    }
    sum = skw_multiply_conjugate(sum, gain_at(tiling, r, pixels[p].taper, p));
    work->image_tower[p].re += sum.re;
    work->image_tower[p].im += sum.im;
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

void sum_tower(const gridder_pass *pass, const skw_tower *tower, const workspace *work) {
  const skw_tiling *tiling = pass->gridder->tiling;
  const skw_brick *first = &tiling->bricks[tower->first_brick];
  const skw_brick *last = first + tower->brick_count - 1;
  const size_t end = last->first_sample + last->sample_count;
  if (pass->image)
    lane_zero(work->image_tower, subgrid_vectors(tiling));
  run r;
  for (size_t sample = first->first_sample; sample < end; sample += r.count) {
    start_run(pass, sample, end, &r);
    if (pass->model)
      predict_run(pass->gridder, &r, work);
    for (size_t s = 0; s < r.count; s++)
      r.values[s] = exchange(pass, sample + s, &r.values[s]);
    if (pass->image)
      image_run(pass->gridder, &r, work);
  }
}

/* Copies items of `fields` floats into the order that a subgrid's transform has. */
static void reorder(const lane_fft *fft, const float *from, size_t fields, float *to) {
  const size_t side = fft->length;
  for (size_t y = 0; y < side; y++) {
    const size_t band = fft->position[y] / SKW_LANES, lane = fft->position[y] % SKW_LANES;
    for (size_t x = 0; x < side; x++)
      for (size_t field = 0; field < fields; field++)
        to[((band * side + fft->position[x]) * fields + field) * SKW_LANES + lane] = *from++;
  }
}

skw_status SKW_VARIANT(gridder_prepare_sums)(skw_gridder *gridder) {
  const skw_services *services = gridder->services;
  const skw_tiling *tiling = gridder->tiling;
  const size_t area = (size_t)tiling->subgrid * tiling->subgrid;
  gridder->subgrid_pixels = services->allocate(area, sizeof *tiling->pixels);
  skw_complex *copies = services->allocate((size_t)services->threads * area, sizeof *copies);
  if (!gridder->subgrid_pixels || !copies) {
    services->release(copies);
    return SKW_ERROR_MEMORY;
  }
  reorder(&gridder->subgrid_fft, (const float *)tiling->pixels, 4, gridder->subgrid_pixels);
#pragma omp parallel for num_threads(services->threads)
  for (size_t i = 0; i < tiling->screen_count * tiling->feeds; i++) {
    skw_complex *copy = copies + (size_t)omp_get_thread_num() * area;
    memcpy(copy, tiling->gains + i * area, area * sizeof *copy);
    reorder(&gridder->subgrid_fft, (const float *)copy, 2, (float *)(tiling->gains + i * area));
  }
  services->release(copies);
  return SKW_OK;
}
