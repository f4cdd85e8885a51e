/* Work on short lists: the minor loop, and taking components off a list.
 *
 * A list is cut into blocks of 16 points, and those into groups of 16 blocks. Each block and group
 * knows its bounding box and its greatest strength, so an iteration visits only the blocks within
 * reach, and finds the next peak without reading the rest. */
#include <stdlib.h>

#include "clean/pieces.h"

enum {
  FAN = 16,
  GROUP = FAN * FAN,
  WHOLE_BLOCK = (1 << FAN) - 1,
  MOST_RUNS = 6,
  FAR_AWAY = 1 << 30
};

/* Sixteen points, blocks or groups. An unused one lies far away, with no strength. */
typedef struct node {
  int32_t low_x[FAN], low_y[FAN], high_x[FAN], high_y[FAN];
  float strength[FAN];
  /* Of points: a bit for each that starts a run along a row, or 0 if there are too many runs. */
  _Alignas(64) uint32_t runs;
} node;

typedef struct tree {
  size_t group_count, top_count;
  node *blocks; /* their members are points */
  node *groups;
  node *tops;
} tree;

/* A component, and where it is being subtracted. */
typedef struct source {
  skw_point position;
  int32_t beyond, reach;
  const float *flux;
  const skw_raster *psf;
  size_t polarizations;
} source;

static const uint32_t member_bits[FAN] = {1,   2,   4,    8,    16,   32,   64,    128,
                                          256, 512, 1024, 2048, 4096, 8192, 16384, 32768};

#define FOR_EACH_BIT(index, bits)                                                                  \
  for (size_t index##_rest = (bits), index;                                                        \
       index##_rest && ((index) = __builtin_ctzll(index##_rest), 1);                               \
       index##_rest &= index##_rest - 1)

static void enclose(const node *child, node *parent, size_t member) {
  int32_t low_x = FAR_AWAY, low_y = FAR_AWAY, high_x = -FAR_AWAY, high_y = -FAR_AWAY;
  for (int i = 0; child && i < FAN; i++) {
    low_x = cpu_least(low_x, child->low_x[i]);
    low_y = cpu_least(low_y, child->low_y[i]);
    high_x = cpu_greatest(high_x, child->high_x[i]);
    high_y = cpu_greatest(high_y, child->high_y[i]);
  }
  parent->low_x[member] = low_x;
  parent->low_y[member] = low_y;
  parent->high_x[member] = high_x;
  parent->high_y[member] = high_y;
  parent->strength[member] = 0;
}

static uint32_t find_runs(const skw_point *points) {
  uint32_t runs = 1;
  for (int i = 1; i < FAN; i++)
    runs |= (uint32_t)((points[i].y != points[i - 1].y) | (points[i].x != points[i - 1].x + 1))
            << i;
  return __builtin_popcount(runs) <= MOST_RUNS ? runs : 0;
}

static void plant_group(const skw_short_list *list, const tree *index, size_t g) {
  const skw_point *points = cpu_data(list->points);
  for (size_t b = g * FAN; b < (g + 1) * FAN; b++) {
    node *block = &index->blocks[b];
    for (size_t i = 0, n = b * FAN; i < FAN; i++, n++) {
      if (n >= list->count) {
        enclose(NULL, block, i);
        continue;
      }
      block->low_x[i] = block->high_x[i] = points[n].x;
      block->low_y[i] = block->high_y[i] = points[n].y;
      block->strength[i] = 0;
    }
    block->runs = (b + 1) * FAN <= list->count ? find_runs(points + b * FAN) : 0;
    enclose(block, &index->groups[g], b % FAN);
  }
}

static skw_status allocate_tree(skw_cleaner *cleaner, size_t count, tree *index) {
  index->group_count = (count + GROUP - 1) / GROUP;
  index->top_count = (index->group_count + FAN - 1) / FAN;
  index->blocks = cpu_clean_scratch(cleaner, (index->group_count * (FAN + 1) + index->top_count) *
                                                 sizeof(node));
  if (!index->blocks)
    return SKW_ERROR_MEMORY;
  index->groups = index->blocks + index->group_count * FAN;
  index->tops = index->groups + index->group_count;
  return SKW_OK;
}

/* A bit for each member whose box comes within reach. */
SKW_INLINE uint32_t members_in_reach(const node *members, const source *from) {
  const int32_t x = from->position.x, y = from->position.y, reach = from->reach;
  uint32_t bits = 0;
#pragma omp simd reduction(| : bits)
  for (int i = 0; i < FAN; i++)
    bits |= member_bits[i] &
            -(uint32_t)((members->low_x[i] <= x + reach) & (members->high_x[i] >= x - reach) &
                        (members->low_y[i] <= y + reach) & (members->high_y[i] >= y - reach));
  return bits;
}

/* values -= flux * weight * psf(i, j), where the PSF has that sample. */
SKW_INLINE void take_sample(const source *from, size_t channels, uint32_t i, uint32_t j,
                            float weight, float *restrict values) {
  const skw_raster *psf = from->psf;
  if (i >= psf->width || j >= psf->height)
    return;
  const float *restrict sample =
      (const float *)psf->buffer->data + ((size_t)j * psf->width + i) * channels;
  for (size_t p = 0; p < from->polarizations; p++)
    for (size_t c = 0; c < channels; c++)
      values[p * channels + c] -= from->flux[p * channels + c] * (weight * sample[c]);
}

/* The same with the bilinear mean of four samples, from (i, j) to (i + 1, j + 1). */
SKW_INLINE void take_between(const source *from, size_t channels, uint32_t i, uint32_t j, float u,
                             float v, float *restrict values) {
  const skw_raster *psf = from->psf;
  const float weights[4] = {(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v};
  if (i >= psf->width - 1 || j >= psf->height - 1) {
    for (uint32_t corner = 0; corner < 4; corner++)
      take_sample(from, channels, i + corner % 2, j + corner / 2, weights[corner], values);
    return;
  }
  const float *restrict upper =
      (const float *)psf->buffer->data + ((size_t)j * psf->width + i) * channels;
  const float *restrict lower = upper + psf->width * channels;
  for (size_t p = 0; p < from->polarizations; p++)
    for (size_t c = 0; c < channels; c++)
      values[p * channels + c] -=
          from->flux[p * channels + c] * (weights[0] * upper[c] + weights[1] * upper[channels + c] +
                                          weights[2] * lower[c] + weights[3] * lower[channels + c]);
}

SKW_INLINE skw_ints load_ints(const int32_t *from) {
  skw_ints loaded;
  memcpy(&loaded, from, sizeof loaded);
  return loaded;
}

/* With one plane and a PSF of whole pixels, a run of points needs one vector of the PSF. Returns
 * false, having done nothing, if such a vector would cross an end of the PSF's memory. */
SKW_INLINE bool take_runs(const source *from, const node *block, float *values) {
  static const int32_t lanes[FAN] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const int32_t width = (int32_t)from->psf->width, height = (int32_t)from->psf->height;
  const int32_t left = from->position.x - width / 2, top = from->position.y - height / 2;
  const float *psf = from->psf->buffer->data;
  skw_floats samples[FAN / SKW_LANES] = {{0}};
  FOR_EACH_BIT(n, block->runs) {
    const int32_t i = block->low_x[n] - left - (int32_t)n, j = block->low_y[n] - top;
    const ptrdiff_t start = (ptrdiff_t)j * width + i;
    if (j < 0 || j >= height || i <= -FAN || i >= width)
      continue;
    if (start < 0 || start + FAN > (ptrdiff_t)width * height)
      return false;
    SKW_UNROLL
    for (int k = 0; k < FAN; k += SKW_LANES)
      samples[k / SKW_LANES] = skw_select(load_ints(lanes + k) >= (int32_t)n,
                                          skw_load(psf + start + k), samples[k / SKW_LANES]);
  }
  SKW_UNROLL
  for (int k = 0; k < FAN; k += SKW_LANES) {
    const skw_ints x = load_ints(block->low_x + k), y = load_ints(block->low_y + k);
    const skw_ints dx = x - from->position.x, dy = y - from->position.y;
    const int32_t reach = from->reach, beyond = from->beyond;
    const skw_ints wanted = (x >= left) & (x < left + width) & (y >= top) & (y < top + height) &
                            (dx <= reach) & (dx >= -reach) & (dy <= reach) & (dy >= -reach) &
                            ((dx > beyond) | (dx < -beyond) | (dy > beyond) | (dy < -beyond));
    const skw_floats old = skw_load(values + k);
    skw_store(values + k, skw_select(wanted, old - *from->flux * samples[k / SKW_LANES], old));
  }
  return true;
}

/* Subtracts from a block's points, and returns a bit for each one that may have changed. */
SKW_INLINE uint32_t take_off(const source *from, size_t channels, const node *block,
                             float *values) {
  const uint32_t shift = from->psf->shift, fraction = (1U << shift) - 1;
  const uint32_t middle_x = from->psf->width / 2, middle_y = from->psf->height / 2;
  const size_t planes = channels * from->polarizations;
  if (planes == 1 && shift == 0 && block->runs && take_runs(from, block, values))
    return WHOLE_BLOCK;
  const float step = 1.0F / (float)(1U << shift);
  uint32_t bits = 0, between = 0;
#pragma omp simd reduction(| : bits, between)
  for (int i = 0; i < FAN; i++) {
    const int32_t dx = block->low_x[i] - from->position.x, dy = block->low_y[i] - from->position.y;
    const int32_t distance = cpu_greatest(abs(dx), abs(dy));
    const uint32_t wanted = -(uint32_t)((distance <= from->reach) & (distance > from->beyond));
    bits |= wanted & member_bits[i];
    between |= wanted & (dx | dy) & fraction;
  }
  FOR_EACH_BIT(n, bits) {
    const int32_t dx = block->low_x[n] - from->position.x, dy = block->low_y[n] - from->position.y;
    const uint32_t i = middle_x + (dx >> shift), j = middle_y + (dy >> shift);
    if (between)
      take_between(from, channels, i, j, step * (float)(dx & fraction),
                   step * (float)(dy & fraction), values + n * planes);
    else
      take_sample(from, channels, i, j, 1, values + n * planes);
  }
  return bits;
}

/* Calls a function with its last two arguments as constants, for the usual numbers of planes. */
#define SPECIALISE(function, channels, polarizations, ...)                                         \
  ((polarizations) != 1 ? function(__VA_ARGS__, channels, polarizations)                           \
   : (channels) == 1    ? function(__VA_ARGS__, 1, 1)                                              \
   : (channels) == 4    ? function(__VA_ARGS__, 4, 1)                                              \
   : (channels) == 8    ? function(__VA_ARGS__, 8, 1)                                              \
                        : function(__VA_ARGS__, channels, 1))

/* Far from its centre the PSF comes from main memory, and waiting for it would be most of the
 * work. So the samples for the component after next are asked for early. */
SKW_INLINE void prefetch_runs(const skw_raster *psf, skw_point position, const node *block) {
  const uintptr_t centre = (uintptr_t)psf->buffer->data +
                           sizeof(float) * (psf->height / 2 * (size_t)psf->width + psf->width / 2);
  FOR_EACH_BIT(n, block->runs) {
    const ptrdiff_t offset = (ptrdiff_t)(block->low_y[n] - position.y) * psf->width +
                             block->low_x[n] - position.x - (ptrdiff_t)n;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address may be outside the PSF. */
    const char *start = (const char *)(centre + offset * sizeof(float));
    __builtin_prefetch(start);
    __builtin_prefetch(start + (FAN - 1) * sizeof(float));
  }
}

SKW_INLINE void subtract_from_group(const skw_subtract_request *request, const tree *index,
                                    size_t g, size_t channels, size_t polarizations) {
  const size_t planes = channels * polarizations;
  const skw_raster psf = request->psf;
  float *values = cpu_data(request->list.values);
  for (size_t k = 0; k < request->count; k++) {
    const source from = {request->positions[k],
                         request->beyond,
                         request->reaches[k],
                         request->fluxes + k * planes,
                         &psf,
                         polarizations};
    FOR_EACH_BIT(member, members_in_reach(&index->groups[g], &from)) {
      const size_t b = g * FAN + member;
      if (planes == 1 && k + 2 < request->count)
        prefetch_runs(&psf, request->positions[k + 2], &index->blocks[b]);
      take_off(&from, channels, &index->blocks[b], values + b * FAN * planes);
    }
  }
}

skw_status SKW_VARIANT(cpu_subtract)(skw_cleaner *cleaner, const skw_subtract_request *request) {
  tree index;
  SKW_TRY(allocate_tree(cleaner, request->list.count, &index));
  const bool large = index.group_count > 1 && index.group_count * request->count > 512;
#pragma omp parallel for schedule(dynamic) num_threads(cleaner->services->threads) if (large)
  for (size_t g = 0; g < index.group_count; g++) {
    plant_group(&request->list, &index, g);
    SPECIALISE(subtract_from_group, request->psf.depth, request->polarizations, request, &index, g);
  }
  return SKW_OK;
}

SKW_INLINE float join(const float *values, const float *weights, size_t channels,
                      size_t polarizations) {
  float mean = 0, squares = 0;
  for (size_t p = 0; p < polarizations; p++) {
    mean = weights[0] * values[p * channels];
    for (size_t c = 1; c < channels; c++)
      mean += weights[c] * values[p * channels + c];
    squares += mean * mean;
  }
  return polarizations == 1 ? mean : sqrtf(squares);
}

/* Renews the strengths of some points of block b, and the block's own. */
SKW_INLINE void weigh(const skw_minor_request *request, const tree *index, size_t b, uint32_t bits,
                      size_t channels, size_t polarizations) {
  const float *values = cpu_data(request->list.values);
  const float *emphasis = cpu_data(request->list.emphasis);
  float *strengths = index->blocks[b].strength;
  if (channels * polarizations == 1 && bits == WHOLE_BLOCK && !emphasis) {
    const float weight = *request->joining.weights;
    const int positive_only = request->joining.positive_only;
#pragma omp simd
    for (size_t i = 0; i < FAN; i++)
      strengths[i] = strength_of(weight * values[b * FAN + i], 1, positive_only);
    bits = 0;
  }
  FOR_EACH_BIT(i, bits) {
    const size_t n = b * FAN + i;
    const float joined = join(values + n * channels * polarizations, request->joining.weights,
                              channels, polarizations);
    strengths[i] = strength_of(joined, emphasis ? emphasis[n] : 1, request->joining.positive_only);
  }
  index->groups[b / FAN].strength[b % FAN] = greatest_strength(strengths, FAN);
}

SKW_INLINE void weigh_group(const tree *index, size_t g) {
  index->tops[g / FAN].strength[g % FAN] = greatest_strength(index->groups[g].strength, FAN);
}

SKW_INLINE size_t member_with(const node *members, float strength) {
  uint32_t bits = 0;
#pragma omp simd reduction(| : bits)
  for (int i = 0; i < FAN; i++)
    bits |= member_bits[i] & -(uint32_t)(members->strength[i] == strength);
  return __builtin_ctz(bits);
}

SKW_INLINE size_t strongest(const tree *index, float *strength) {
  size_t top = 0;
  *strength = 0;
  for (size_t t = 0; t < index->top_count; t++) {
    const float most = greatest_strength(index->tops[t].strength, FAN);
    top = most > *strength ? t : top;
    *strength = most > *strength ? most : *strength;
  }
  const size_t g = top * FAN + member_with(&index->tops[top], *strength);
  const size_t b = g * FAN + member_with(&index->groups[g], *strength);
  return b * FAN + member_with(&index->blocks[b], *strength);
}

SKW_INLINE void take_component(const skw_minor_request *request, const tree *index,
                               const source *from, size_t channels, size_t polarizations) {
  float *values = cpu_data(request->list.values);
  for (size_t t = 0; t < index->top_count; t++)
    FOR_EACH_BIT(group, members_in_reach(&index->tops[t], from)) {
      const size_t g = t * FAN + group;
      uint32_t changed[FAN];
      const uint32_t blocks = members_in_reach(&index->groups[g], from);
      FOR_EACH_BIT(i, blocks) {
        const size_t b = g * FAN + i;
        changed[i] = take_off(from, channels, &index->blocks[b],
                              values + b * FAN * channels * polarizations);
      }
      FOR_EACH_BIT(i, blocks) {
        weigh(request, index, g * FAN + i, changed[i], channels, polarizations);
      }
      weigh_group(index, g);
    }
}

SKW_INLINE void minor_loop(const skw_minor_request *request, const tree *index,
                           skw_minor_result *result, size_t channels, size_t polarizations) {
  const size_t planes = channels * polarizations, count = request->list.count;
  const skw_point *points = cpu_data(request->list.points);
  const skw_raster psf = request->psf;
  for (size_t b = 0; b * FAN < count; b++)
    weigh(request, index, b, (1U << cpu_least(FAN, (int)(count - b * FAN))) - 1, channels,
          polarizations);
  for (size_t g = 0; g < index->group_count; g++)
    weigh_group(index, g);

  for (;; result->iterations++) {
    const size_t k = strongest(index, &result->strength);
    const float *values = (const float *)cpu_data(request->list.values) + k * planes;
    result->joined = join(values, request->joining.weights, channels, polarizations);
    if (result->strength <= request->limit || result->strength > request->ceiling ||
        (request->stop_negative && result->joined < 0) || result->iterations == request->iterations)
      return;
    float *flux = request->fluxes + result->iterations * planes;
    for (size_t p = 0; p < polarizations; p++)
      for (size_t c = 0; c < channels; c++)
        flux[p * channels + c] =
            join(values + p * channels, request->response + c * channels, channels, 1);
    request->chosen[result->iterations] = (uint32_t)k;
    const source from = {points[k], -1, request->reach, flux, &psf, polarizations};
    take_component(request, index, &from, channels, polarizations);
  }
}

skw_status SKW_VARIANT(cpu_iterate)(skw_cleaner *cleaner, const skw_minor_request *request,
                                    skw_minor_result *result) {
  *result = (skw_minor_result){0};
  if (request->list.count == 0)
    return SKW_OK;
  tree index;
  SKW_TRY(allocate_tree(cleaner, request->list.count, &index));
  for (size_t g = 0; g < index.top_count * FAN; g++) {
    if (g < index.group_count)
      plant_group(&request->list, &index, g);
    enclose(g < index.group_count ? &index.groups[g] : NULL, &index.tops[g / FAN], g % FAN);
  }
  SPECIALISE(minor_loop, request->joining.channels, request->joining.polarizations, request, &index,
             result);
  return SKW_OK;
}
