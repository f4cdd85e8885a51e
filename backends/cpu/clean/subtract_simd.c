/* Taking many components off a short list. Each thread takes a group of points at a time, and sums
 * for them what all the components give, a few channels to a vector. */
#include "clean/blocks.h"

enum { QUAD = 4, MOST_QUADS = 2, LOOK_AHEAD = 16, CACHED_BYTES = 1 << 20 };

typedef float quad __attribute__((vector_size(QUAD * sizeof(float))));

/* The planes of one pass over the components: some channels of one polarization. */
typedef struct pass {
  const skw_subtract_request *request;
  size_t plane, channel, count;
  quad sums[GROUP][MOST_QUADS];
} pass;

/* Where a block's points lie in the PSF of one component. */
typedef struct footprint {
  uint32_t samples[FAN]; /* the first of the four about each point */
  float weights[4][FAN];
  uint32_t inside, rim; /* bits of the points whose samples may be read as vectors, and the rest */
  bool between;
} footprint;

SKW_INLINE quad load_quad(const float *from) {
  quad loaded;
  memcpy(&loaded, from, sizeof loaded);
  return loaded;
}

SKW_INLINE void place_block(const source *from, const node *block, footprint *at) {
  const uint32_t shift = from->psf->shift, width = from->psf->width, height = from->psf->height;
  const int32_t fraction = (1 << shift) - 1;
  /* A vector may run into the next samples, so it starts a row or two from the table's end. */
  const uint32_t rows = height > 2 && width >= QUAD * MOST_QUADS ? height - 2 : 0;
  uint32_t inside = 0, rim = 0, between = 0;
#pragma omp simd reduction(| : inside, rim, between)
  for (int n = 0; n < FAN; n++) {
    const int32_t dx = block->low_x[n] - from->position.x, dy = block->low_y[n] - from->position.y;
    const int32_t distance = cpu_greatest(abs(dx), abs(dy));
    const uint32_t i = width / 2 + (dx >> shift), j = height / 2 + (dy >> shift);
    const uint32_t wanted = -(uint32_t)((distance <= from->reach) & (distance > from->beyond) &
                                        (i + 1 <= width) & (j + 1 <= height));
    const uint32_t whole = -(uint32_t)((i < width - 1) & (j < rows));
    inside |= wanted & whole & member_bits[n];
    rim |= wanted & ~whole & member_bits[n];
    between |= wanted & (dx | dy) & fraction;
    at->samples[n] = j * width + i;
  }
  at->inside = inside;
  at->rim = rim;
  at->between = between;
  if (!between && !rim)
    return;
  const float step = 1.0F / (float)(1U << shift);
#pragma omp simd
  for (int n = 0; n < FAN; n++) {
    const float u = step * (float)((block->low_x[n] - from->position.x) & fraction);
    const float v = step * (float)((block->low_y[n] - from->position.y) & fraction);
    at->weights[0][n] = (1 - u) * (1 - v);
    at->weights[1][n] = u * (1 - v);
    at->weights[2][n] = (1 - u) * v;
    at->weights[3][n] = u * v;
  }
}

/* For a point whose four samples may not all be in the table. */
static void add_from_rim(const pass *work, const source *from, const node *block,
                         const footprint *at, size_t n, quad *sum) {
  const skw_raster *psf = from->psf;
  const float *samples = cpu_data(psf->buffer);
  for (uint32_t corner = 0; corner < 4; corner++) {
    const uint32_t i =
        psf->width / 2 + ((block->low_x[n] - from->position.x) >> psf->shift) + corner % 2;
    const uint32_t j =
        psf->height / 2 + ((block->low_y[n] - from->position.y) >> psf->shift) + corner / 2;
    for (size_t c = 0; i < psf->width && j < psf->height && c < work->count; c++)
      sum[c / QUAD][c % QUAD] +=
          from->flux[c] * at->weights[corner][n] *
          samples[((size_t)j * psf->width + i) * psf->depth + work->channel + c];
  }
}

SKW_INLINE void add_to_block(pass *work, const source *from, const node *block, const quad *flux,
                             quad (*restrict sums)[MOST_QUADS], size_t quads) {
  const size_t depth = from->psf->depth, row = from->psf->width * depth;
  const float *psf = (const float *)from->psf->buffer->data + work->channel;
  footprint at;
  place_block(from, block, &at);
  if (at.between) {
    FOR_EACH_BIT(n, at.inside) {
      const float *upper = psf + at.samples[n] * depth, *lower = upper + row;
      for (size_t q = 0, c = 0; q < quads; q++, c += QUAD)
        sums[n][q] += flux[q] * (at.weights[0][n] * load_quad(upper + c) +
                                 at.weights[1][n] * load_quad(upper + depth + c) +
                                 at.weights[2][n] * load_quad(lower + c) +
                                 at.weights[3][n] * load_quad(lower + depth + c));
    }
  } else {
    FOR_EACH_BIT(n, at.inside) {
      for (size_t q = 0; q < quads; q++)
        sums[n][q] += flux[q] * load_quad(psf + at.samples[n] * depth + q * QUAD);
    }
  }
  FOR_EACH_BIT(n, at.rim) {
    add_from_rim(work, from, block, &at, n, sums[n]);
  }
}

/* Far from its centre a large PSF comes from main memory, and waiting for it would be most of the
 * work. So its samples are asked for some blocks ahead. */
SKW_INLINE void prefetch_block(const skw_raster *psf, skw_point position, const node *block) {
  const ptrdiff_t sample = (ptrdiff_t)sizeof(float) * psf->depth;
  const uintptr_t centre = (uintptr_t)psf->buffer->data +
                           sample * (psf->height / 2 * (size_t)psf->width + psf->width / 2);
  FOR_EACH_BIT(n, block->runs) {
    const ptrdiff_t offset =
        (ptrdiff_t)(block->low_y[n] - position.y) * psf->width + block->low_x[n] - position.x;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address may be outside the PSF. */
    const char *start = (const char *)(centre + offset * sample);
    __builtin_prefetch(start);
    __builtin_prefetch(start + 60);
  }
}

typedef struct visit {
  size_t component, block;
} visit;

SKW_INLINE void pay_visits(pass *work, const visit *visits, size_t count, const node *blocks,
                           float *values, size_t quads) {
  const skw_subtract_request *request = work->request;
  const skw_raster psf = request->psf;
  const size_t planes = (size_t)psf.depth * request->polarizations;
  for (size_t v = 0; v < count; v++) {
    const size_t k = visits[v].component, b = visits[v].block;
    const source from = {request->positions[k],
                         request->beyond,
                         request->reaches[k],
                         request->fluxes + k * planes + work->plane,
                         &psf,
                         1};
    if (planes == 1 && psf.shift == 0 && blocks[b].runs &&
        take_runs(&from, &blocks[b], values + b * FAN))
      continue;
    quad flux[MOST_QUADS] = {{0}};
    SKW_UNROLL
    for (size_t c = 0; c < quads * QUAD; c++)
      flux[c / QUAD][c % QUAD] = from.flux[c < work->count ? c : 0];
    add_to_block(work, &from, &blocks[b], flux, work->sums + b * FAN, quads);
  }
}

SKW_INLINE void sum_components(pass *work, const node *blocks, const node *group, float *values,
                               size_t quads) {
  const skw_subtract_request *request = work->request;
  const skw_raster *psf = &request->psf;
  const bool large =
      psf->shift == 0 && sizeof(float) * psf->width * psf->height * psf->depth > CACHED_BYTES;
  visit visits[LOOK_AHEAD + FAN];
  size_t count = 0;
  for (size_t k = 0; k < request->count; k++) {
    const source from = {.position = request->positions[k], .reach = request->reaches[k]};
    FOR_EACH_BIT(b, members_in_reach(group, &from)) {
      if (large)
        prefetch_block(psf, from.position, &blocks[b]);
      visits[count++] = (visit){k, b};
    }
    if (count >= LOOK_AHEAD || k + 1 == request->count) {
      pay_visits(work, visits, count, blocks, values, quads);
      count = 0;
    }
  }
}

static void subtract_from_group(const skw_subtract_request *request, size_t g) {
  const size_t channels = request->psf.depth, planes = channels * request->polarizations;
  const size_t left = request->list.count - g * GROUP, points = left < GROUP ? left : GROUP;
  float *values = (float *)cpu_data(request->list.values) + g * GROUP * planes;
  node blocks[FAN], group;
  plant_group(&request->list, g, blocks, &group);
  for (size_t plane = 0; plane < planes;) {
    pass work = {request, plane, plane % channels, 0, {{{0}}}};
    work.count = cpu_least((int)(channels - work.channel), QUAD * MOST_QUADS);
    if (work.count > QUAD)
      sum_components(&work, blocks, &group, values, MOST_QUADS);
    else
      sum_components(&work, blocks, &group, values, 1);
    for (size_t n = 0; n < points; n++)
      for (size_t c = 0; c < work.count; c++)
        values[n * planes + plane + c] -= work.sums[n][c / QUAD][c % QUAD];
    plane += work.count;
  }
}

skw_status SKW_VARIANT(cpu_subtract)(skw_cleaner *cleaner, const skw_subtract_request *request) {
  const size_t groups = (request->list.count + GROUP - 1) / GROUP;
  const bool large = groups > 1 && groups * (request->count + 16) > 512;
#pragma omp parallel for schedule(dynamic) num_threads(cleaner->services->threads) if (large)
  for (size_t g = 0; g < groups; g++)
    subtract_from_group(request, g);
  return SKW_OK;
}
