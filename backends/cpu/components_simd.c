/* The direct sum over components, with a sample in each lane. */
#include "components.h"

enum { BATCH = 256, GROUPS = BATCH / SKW_LANES, FLUSH_EVERY = 16 };

/* Consecutive samples, which may span rows. */
typedef struct batch {
  size_t count, groups;
  double u[BATCH], v[BATCH], w[BATCH];
  uint32_t channel[BATCH];
  skw_complexes recent[GROUPS]; /* a few components' sum, soon moved to the exact totals */
  double re[BATCH], im[BATCH];
} batch;

/* exp(-x) for x >= 0, good to 2e-7 of its largest value. */
SKW_INLINE skw_floats decay(skw_floats x) {
  x = skw_select(x < 80, x, skw_splat(80));
  const skw_floats halvings = (x * 1.44269504F + 0x1.8p23F) - 0x1.8p23F;
  const skw_floats r = halvings * 0.693147181F - x;
  skw_floats series = skw_splat(1);
  SKW_UNROLL
  for (int n = 7; n > 0; n--)
    series = 1 + series * r * (1.0F / (float)n);
  return series * (skw_floats)((127 - __builtin_convertvector(halvings, skw_ints)) << 23);
}

static void load_batch(const skw_block *block, size_t first, batch *b) {
  size_t row = first / block->channels, channel = first % block->channels;
  for (size_t s = 0; s < b->count; s++) {
    const double *uvw = block->uvw + 3 * row, wavenumber = block->wavenumbers[channel];
    b->u[s] = uvw[0] * wavenumber;
    b->v[s] = uvw[1] * wavenumber;
    b->w[s] = uvw[2] * wavenumber;
    b->channel[s] = (uint32_t)channel;
    if (++channel == block->channels) {
      channel = 0;
      row++;
    }
  }
}

/* `fluxes` repeats its channels, so that a vector can be loaded from any of them. */
static void add_component(const skw_component *c, const float *fluxes, batch *b) {
  const double l = c->l, m = c->m, radius2 = l * l + m * m;
  if (!(radius2 < 1))
    return;
  const double n_less_one = -radius2 / (1 + sqrt(1 - radius2));
  const double uu = c->uu, uv = c->uv, vv = c->vv;
  const size_t padded = b->groups * SKW_LANES;
  const bool extended = uu != 0 || uv != 0 || vv != 0;
  float turns[BATCH], fading[BATCH];
#pragma omp simd
  for (size_t s = 0; s < padded; s++) {
    const double phase = b->u[s] * l + b->v[s] * m + b->w[s] * n_less_one;
    turns[s] = (float)(phase - skw_round(phase));
  }
  if (extended) {
#pragma omp simd
    for (size_t s = 0; s < padded; s++)
      fading[s] = (float)((uu * b->u[s] + uv * b->v[s]) * b->u[s] + vv * b->v[s] * b->v[s]);
  }
  for (size_t g = 0; g < b->groups; g++) {
    skw_floats flux = skw_load(fluxes + b->channel[g * SKW_LANES]);
    if (extended)
      flux *= decay(skw_load(fading + g * SKW_LANES));
    const skw_complexes phasor = skw_phasor(skw_load(turns + g * SKW_LANES));
    b->recent[g].re += flux * phasor.re;
    b->recent[g].im += flux * phasor.im;
  }
}

static void move_to_totals(batch *b) {
  for (size_t g = 0; g < b->groups; g++) {
    float re[SKW_LANES], im[SKW_LANES];
    skw_store(re, b->recent[g].re);
    skw_store(im, b->recent[g].im);
#pragma omp simd
    for (size_t lane = 0; lane < SKW_LANES; lane++) {
      b->re[g * SKW_LANES + lane] += re[lane];
      b->im[g * SKW_LANES + lane] += im[lane];
    }
    b->recent[g] = (skw_complexes){0};
  }
}

void SKW_VARIANT(cpu_sum_components)(const skw_component_request *request, const float *fluxes,
                                     int threads) {
  const skw_block *block = request->block;
  const size_t samples = block->rows * block->channels, pitch = block->channels + FLUX_OVERLAP;
  skw_complex *values = cpu_data(request->values);
#pragma omp parallel for num_threads(threads) schedule(dynamic, 8)
  for (size_t first = 0; first < samples; first += BATCH) {
    batch b = {.count = samples - first < BATCH ? samples - first : BATCH};
    b.groups = (b.count + SKW_LANES - 1) / SKW_LANES;
    load_batch(block, first, &b);
    for (size_t c = 0; c < request->component_count; c++) {
      add_component(&request->components[c], fluxes + c * pitch, &b);
      if ((c + 1) % FLUSH_EVERY == 0 || c + 1 == request->component_count)
        move_to_totals(&b);
    }
    for (size_t s = 0; s < b.count; s++)
      values[first + s] = (skw_complex){(float)b.re[s], (float)b.im[s]};
  }
}
