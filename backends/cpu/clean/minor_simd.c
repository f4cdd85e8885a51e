/* The minor loop. Each block and group of the list knows its greatest strength, so an iteration
 * finds the next peak without reading the points that it did not change. */
#include "clean/blocks.h"

enum { PEAK_PIECE = 4096 };

typedef struct tree {
  size_t group_count, top_count;
  node *blocks; /* their members are points */
  node *groups;
  node *tops;
} tree;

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

/* Subtracts from a block's points, and returns a bit for each one that may have changed. */
SKW_INLINE uint32_t take_off(const source *from, size_t channels, const node *block,
                             float *restrict values) {
  const uint32_t shift = from->psf->shift, width = from->psf->width, height = from->psf->height;
  const size_t planes = channels * from->polarizations;
  if (planes == 1 && shift == 0 && block->runs && take_runs(from, block, values))
    return WHOLE_BLOCK;
  uint32_t bits = 0, samples[FAN];
#pragma omp simd reduction(| : bits)
  for (int n = 0; n < FAN; n++) {
    const int32_t dx = block->low_x[n] - from->position.x, dy = block->low_y[n] - from->position.y;
    const uint32_t i = width / 2 + (dx >> shift), j = height / 2 + (dy >> shift);
    const bool near = cpu_greatest(abs(dx), abs(dy)) <= from->reach;
    bits |= member_bits[n] & -(uint32_t)(near & (i < width) & (j < height));
    samples[n] = j * width + i;
  }
  const float *restrict psf = from->psf->buffer->data, *restrict flux = from->flux;
  FOR_EACH_BIT(n, bits) {
    for (size_t p = 0; p < planes; p += channels)
      for (size_t c = 0; c < channels; c++)
        values[n * planes + p + c] -= flux[p + c] * psf[samples[n] * channels + c];
  }
  return bits;
}

/* Calls a function with its last two arguments as constants, for the usual numbers of planes. */
#define SPECIALISE(function, channels, polarizations, ...)                                         \
  ((polarizations) != 1 ? function(__VA_ARGS__, channels, polarizations)                           \
   : (channels) == 1    ? function(__VA_ARGS__, 1, 1)                                              \
   : (channels) == 3    ? function(__VA_ARGS__, 3, 1)                                              \
   : (channels) == 4    ? function(__VA_ARGS__, 4, 1)                                              \
   : (channels) == 8    ? function(__VA_ARGS__, 8, 1)                                              \
                        : function(__VA_ARGS__, channels, 1))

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

/* Of point n of the list. */
SKW_INLINE float joined_at(const skw_minor_request *request, size_t n, size_t channels,
                           size_t polarizations) {
  const float *values =
      (const float *)cpu_data(request->list.values) + n * channels * polarizations;
  if (!(request->required & SKW_FEATURE_SQUARED_JOINING))
    return join(values, request->joining.weights, channels, polarizations);
  float squares = 0;
  for (size_t p = 0; p < polarizations; p++, values += channels)
    for (size_t c = 0; c < channels; c++)
      squares += request->joining.weights[c] * values[c] * values[c];
  return sqrtf(squares);
}

/* Renews the strengths of some points of block b, and the block's own. */
SKW_INLINE void weigh(const skw_minor_request *request, const tree *index, size_t b, uint32_t bits,
                      size_t channels, size_t polarizations) {
  const float *values = cpu_data(request->list.values);
  const float *emphasis = cpu_data(request->list.emphasis);
  float *strengths = index->blocks[b].strength;
  if (channels * polarizations == 1 && bits == WHOLE_BLOCK && !emphasis && !request->required) {
    const float weight = *request->joining.weights;
    const int positive_only = request->joining.positive_only;
#pragma omp simd
    for (size_t i = 0; i < FAN; i++)
      strengths[i] = strength_of(weight * values[b * FAN + i], 1, positive_only);
    bits = 0;
  }
  FOR_EACH_BIT(i, bits) {
    const size_t n = b * FAN + i;
    const float joined = joined_at(request, n, channels, polarizations);
    strengths[i] = strength_of(joined, emphasis ? emphasis[n] : 1, request->joining.positive_only);
  }
  index->groups[b / FAN].strength[b % FAN] = greatest_strength(strengths, FAN);
}

SKW_INLINE void weigh_group(const tree *index, size_t g) {
  index->tops[g / FAN].strength[g % FAN] = greatest_strength(index->groups[g].strength, FAN);
}

SKW_INLINE void plant_top(const skw_minor_request *request, const tree *index, size_t top,
                          size_t channels, size_t polarizations) {
  const size_t count = request->list.count;
  for (size_t g = top * FAN; g < (top + 1) * FAN; g++) {
    if (g >= index->group_count) {
      enclose(NULL, &index->tops[top], g % FAN);
      continue;
    }
    plant_group(&request->list, g, index->blocks + g * FAN, index->groups + g);
    enclose(&index->groups[g], &index->tops[top], g % FAN);
    for (size_t b = g * FAN; b < (g + 1) * FAN && b * FAN < count; b++)
      weigh(request, index, b, (1U << cpu_least(FAN, (int)(count - b * FAN))) - 1, channels,
            polarizations);
    weigh_group(index, g);
  }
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
  const size_t planes = channels * polarizations;
  const skw_point *points = cpu_data(request->list.points);
  const skw_raster psf = request->psf;
  for (;; result->iterations++) {
    const size_t k = strongest(index, &result->strength);
    const float *values = (const float *)cpu_data(request->list.values) + k * planes;
    result->joined = joined_at(request, k, channels, polarizations);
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

typedef struct peak {
  float strength;
  size_t point;
} peak;

static peak stronger(peak a, peak b) {
  return b.strength > a.strength || (b.strength == a.strength && b.point < a.point) ? b : a;
}

#pragma omp declare reduction(stronger:peak : omp_out = stronger(omp_out, omp_in))

SKW_INLINE peak peak_of_piece(const skw_minor_request *request, size_t first, size_t channels,
                              size_t polarizations) {
  const float *values = cpu_data(request->list.values), *weights = request->joining.weights;
  const float *emphasis = cpu_data(request->list.emphasis);
  const size_t left = request->list.count - first, count = left < PEAK_PIECE ? left : PEAK_PIECE;
  const int positive_only = request->joining.positive_only;
  float strengths[PEAK_PIECE];
  values += first * channels * polarizations;
  for (size_t n = 0; request->required && n < count; n++)
    strengths[n] = strength_of(joined_at(request, first + n, channels, polarizations), 1, 1);
  for (size_t n = 0, plain = request->required ? 0 : count; n < plain; n++)
    strengths[n] =
        strength_of(join(values + n * channels * polarizations, weights, channels, polarizations),
                    1, positive_only);
  for (size_t n = 0; emphasis && n < count; n++)
    strengths[n] = strength_of(strengths[n], emphasis[first + n], 1);
  peak found = {greatest_strength(strengths, (int)count), first};
  while (found.point + 1 < first + count && strengths[found.point - first] != found.strength)
    found.point++;
  return found;
}

/* Without iterations the tree would not pay. */
static void find_peak(const skw_minor_request *request, int threads, skw_minor_result *result) {
  const skw_joining *joining = &request->joining;
  const size_t count = request->list.count;
  peak best = {0};
#pragma omp parallel for num_threads(threads) reduction(stronger : best) if (count > 4 * PEAK_PIECE)
  for (size_t first = 0; first < count; first += PEAK_PIECE)
    best = stronger(
        best, SPECIALISE(peak_of_piece, joining->channels, joining->polarizations, request, first));
  result->strength = best.strength;
  result->joined = joined_at(request, best.point, joining->channels, joining->polarizations);
}

skw_status SKW_VARIANT(cpu_iterate)(skw_cleaner *cleaner, const skw_minor_request *request,
                                    skw_minor_result *result) {
  *result = (skw_minor_result){0};
  if (request->list.count == 0)
    return SKW_OK;
  const int threads = cleaner->services->threads;
  if (request->iterations == 0) {
    find_peak(request, threads, result);
    return SKW_OK;
  }
  tree index;
  SKW_TRY(allocate_tree(cleaner, request->list.count, &index));
#pragma omp parallel for num_threads(threads) if (index.top_count > 4)
  for (size_t top = 0; top < index.top_count; top++)
    SPECIALISE(plant_top, request->joining.channels, request->joining.polarizations, request,
               &index, top);
  SPECIALISE(minor_loop, request->joining.channels, request->joining.polarizations, request, &index,
             result);
  return SKW_OK;
}
