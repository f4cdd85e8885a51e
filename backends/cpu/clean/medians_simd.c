/* Exact medians in one pass each: a sample of the image brackets the answer, the pass keeps the
 * few per cent of the values inside the bracket, and a radix selection finds it among those. */
#include <float.h>
#if defined(__AVX512F__)
#include <immintrin.h>
#endif

#include "clean/pieces.h"

enum { SAMPLES = 1 << 15, BUNCH = 16, DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

/* The numbers whose median is wanted: joined, or |joined - centre|. */
typedef struct population {
  const skw_search *search;
  size_t size;
  bool deviations;
  float centre;
} population;

typedef struct bracket {
  float low, high;
  size_t capacity;
  float *kept;
  size_t valid, below;
  _Alignas(64) size_t inside; /* every thread adds to it, so it has a cache line to itself */
} bracket;

SKW_INLINE skw_floats magnitudes(skw_floats values) {
  return (skw_floats)((skw_ints)values & INT32_MAX);
}

/* NaN, which no comparison accepts, for a sample that takes no part. */
SKW_INLINE skw_floats members(skw_floats joined, bool deviations, float centre) {
  const skw_ints usable = (joined != 0) & (magnitudes(joined) <= FLT_MAX);
  return skw_select(usable, deviations ? magnitudes(joined - centre) : joined, skw_splat(NAN));
}

SKW_INLINE uint32_t ordered_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits ^ ((uint32_t)((int32_t)bits >> 31) | 0x80000000U);
}

/* The value of a zero-based rank. Leaves the values in another order. */
static float value_of_rank(float *values, size_t count, size_t rank) {
  for (int shift = 2 * DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
    size_t counts[DIGITS] = {0}, kept = 0;
    for (size_t n = 0; n < count; n++)
      counts[(ordered_bits(values[n]) >> shift) % DIGITS]++;
    uint32_t digit = 0;
    for (; rank >= counts[digit]; digit++)
      rank -= counts[digit];
    for (size_t n = 0; n < count; n++) {
      const float value = values[n];
      values[n] = values[kept];
      values[kept] = value;
      kept += (ordered_bits(value) >> shift) % DIGITS == digit;
    }
    count = kept;
  }
  return values[0];
}

SKW_INLINE uint32_t step_of(float value, float low, float steps_per_unit) {
  const float steps = (value - low) * steps_per_unit;
  return steps < DIGITS - 1 ? (uint32_t)steps : DIGITS - 1;
}

/* The values in a bracket share their first bits, but are spread evenly over it. So even steps
 * leave far fewer of them than a first digit would. */
static float value_in_bracket(const bracket *range, size_t rank, int threads) {
  const float low = range->low, steps_per_unit = DIGITS / (range->high - low);
  float *values = range->kept;
  size_t counts[DIGITS] = {0}, kept = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : counts[:DIGITS]) if (range->inside > SAMPLES)
  for (size_t n = 0; n < range->inside; n++)
    counts[step_of(values[n], low, steps_per_unit)]++;
  uint32_t step = 0;
  for (; rank >= counts[step]; step++)
    rank -= counts[step];
  for (size_t n = 0; n < range->inside; n++)
    if (step_of(values[n], low, steps_per_unit) == step)
      values[kept++] = values[n];
  return value_of_rank(values, kept, rank);
}

/* Narrows the bracket to four standard deviations of the sample's median either way. */
static void narrow(const population *all, int threads, float *sample, bracket *range) {
  const size_t stretch = all->size / SAMPLES;
  const skw_search *search = all->search;
#pragma omp parallel for num_threads(threads)
  for (size_t first = 0; first < SAMPLES; first += BUNCH) {
    size_t places[BUNCH];
    for (size_t i = 0, n = first; i < BUNCH; i++, n++) {
      places[i] = n * all->size / SAMPLES + (uint32_t)(n * n * 2654435761U) / 256 % stretch;
      for (size_t p = 0; p < (size_t)search->joining.channels * search->joining.polarizations; p++)
        __builtin_prefetch((const float *)cpu_data(search->planes[p].buffer) + places[i]);
    }
    for (size_t i = 0; i < BUNCH; i++) {
      float room;
      const float joined = *joined_piece(search, places[i], 1, &room);
      sample[first + i] = members(skw_splat(joined), all->deviations, all->centre)[0];
    }
  }
  size_t count = 0;
  for (size_t n = 0; n < SAMPLES; n++) {
    sample[count] = sample[n];
    count += !isnan(sample[n]);
  }
  const size_t margin = (size_t)(2 * sqrt((double)count)) + 1;
  if (count <= 4 * margin)
    return;
  range->low = value_of_rank(sample, count, count / 2 - margin);
  range->high = value_of_rank(sample, count, count / 2 + margin);
}

/* Writes the wanted lanes one after another, and perhaps more after them. Returns how many. */
SKW_INLINE int compact(skw_floats values, skw_ints wanted, float *to) {
#if defined(__AVX512F__)
  const __mmask16 lanes = _mm512_movepi32_mask((__m512i)wanted);
  _mm512_storeu_ps(to, _mm512_maskz_compress_ps(lanes, values));
  return __builtin_popcount(lanes);
#else
  int count = 0;
  SKW_UNROLL
  for (int i = 0; i < SKW_LANES; i++) {
    to[count] = values[i];
    count -= wanted[i];
  }
  return count;
#endif
}

static void collect_piece(const population *all, size_t start, bracket *range, size_t *valid,
                          size_t *below) {
  const int length = all->size - start < PIECE ? (int)(all->size - start) : PIECE;
  const float low = range->low, high = range->high, centre = all->centre;
  const bool deviations = all->deviations;
  float room[PIECE], kept[PIECE];
  const float *joined = joined_piece(all->search, start, length, room);
  if (length < PIECE) {
    joined = memmove(room, joined, length * sizeof *room);
    memset(room + length, 0, (PIECE - length) * sizeof *room);
  }
  skw_ints valid_lanes = {0}, below_lanes = {0};
  size_t inside = 0;
  for (int i = 0; i < PIECE; i += SKW_LANES) {
    const skw_floats values = members(skw_load(joined + i), deviations, centre);
    valid_lanes -= values >= -INFINITY;
    below_lanes -= values < low;
    inside += compact(values, (values >= low) & (values <= high), kept + inside);
  }
  for (int i = 0; i < SKW_LANES; i++) {
    *valid += valid_lanes[i];
    *below += below_lanes[i];
  }
  const size_t next = __atomic_fetch_add(&range->inside, inside, __ATOMIC_RELAXED);
  if (next + inside <= range->capacity)
    memcpy(range->kept + next, kept, inside * sizeof *kept);
}

static void collect(const population *all, int threads, bracket *range) {
  size_t valid = 0, below = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 256) reduction(+ : valid, below) if (all->size > SAMPLES)
  for (size_t start = 0; start < all->size; start += PIECE)
    collect_piece(all, start, range, &valid, &below);
  range->valid = valid;
  range->below = below;
}

/* A bracket that misses, or holds too many equal values, is followed by one that keeps all. */
static skw_status median_of(skw_cleaner *cleaner, const population *all, float *median) {
  for (bool sampled = all->size >= (size_t)4 * SAMPLES;; sampled = false) {
    bracket range = {.low = -INFINITY, .high = INFINITY};
    range.capacity = sampled ? all->size / 16 + SAMPLES : all->size;
    range.kept = cpu_clean_scratch(cleaner, range.capacity * sizeof(float));
    if (!range.kept)
      return SKW_ERROR_MEMORY;
    if (sampled)
      narrow(all, cleaner->services->threads, range.kept, &range);
    collect(all, cleaner->services->threads, &range);
    const size_t rank = range.valid / 2;
    *median = 0;
    if (range.valid == 0)
      return SKW_OK;
    if (range.inside <= range.capacity && rank >= range.below &&
        rank - range.below < range.inside) {
      *median = sampled ? value_in_bracket(&range, rank - range.below, cleaner->services->threads)
                        : value_of_rank(range.kept, range.inside, rank);
      return SKW_OK;
    }
  }
}

skw_status SKW_VARIANT(cpu_medians)(skw_cleaner *cleaner, const skw_search *search, float *median,
                                    float *deviation) {
  population all = {.search = search,
                    .size = (size_t)search->planes->width * search->planes->height};
  SKW_TRY(median_of(cleaner, &all, median));
  all.deviations = true;
  all.centre = *median;
  return median_of(cleaner, &all, deviation);
}
