#include "operator/hand_loops.h"

static void sieve(size_t count, const double *wavenumbers, const double range[2],
                  const float *imaging, float *own, skw_hand_row *row) {
  const float lowest = (float)range[0], highest = (float)range[1];
  float imaging_sum = 0, data_sum = 0, largest = 0, moment = 0;
  uint32_t used = 0;
#pragma omp simd reduction(+ : imaging_sum, data_sum, moment, used) reduction(max : largest)
  for (size_t c = 0; c < count; c++) {
    const float weight = imaging[c], given = own[c], wavenumber = (float)wavenumbers[c];
    const float kept = weight > 0 ? given : 0;
    imaging_sum += weight;
    data_sum += kept;
    moment += weight * wavenumber;
    largest = weight > largest ? weight : largest;
    used += weight > 0;
    own[c] = ((wavenumber >= lowest) & (wavenumber <= highest)) ? kept : 0;
  }
  *row = (skw_hand_row){
      .used = used, .imaging = imaging_sum, data_sum, largest, .wavenumbers = moment};
}

/* A lane for each part of each number: the sums of these make up a complex product. */
typedef struct lane_sums {
  skw_floats straight[2], crossed[2], power;
} lane_sums;

#define SWAP_PARTS(i) (i) + 1, (i), (i) + 3, (i) + 2
#define TWICE(i) (i), (i), (i) + 1, (i) + 1

SKW_INLINE skw_floats load_some(const void *from, size_t floats) {
  skw_floats loaded = {0};
  memcpy(&loaded, from, floats * sizeof(float));
  return loaded;
}

SKW_INLINE void add_lanes(size_t first, size_t count, skw_hand_values data, bool weighted_already,
                          const skw_complex *model, lane_sums *sums) {
  const skw_floats zeros = {0}, halves = load_some(data.weights + first, count);
  const skw_floats weights = SKW_SHUFFLE(halves, halves, SKW_EVERY(TWICE, 0, 2));
  const skw_ints used = weights != 0;
  const skw_floats sky = skw_select(used, load_some(model + first, 2 * count), zeros);
  const skw_floats factor = weighted_already ? sky : weights * sky;
  const skw_floats swapped = SKW_SHUFFLE(factor, factor, SKW_EVERY(SWAP_PARTS, 0, 4));
  sums->power += weights * sky * sky;
  SKW_UNROLL
  for (int part = 0; part < 2; part++) {
    const skw_complex *from = part ? data.difference : data.mean;
    const skw_floats values =
        from ? skw_select(used, load_some(from + first, 2 * count), zeros) : zeros;
    sums->straight[part] += values * factor;
    sums->crossed[part] += values * swapped;
  }
}

SKW_INLINE skw_complex product_of(const lane_sums *sums, int part) {
  skw_complex sum = {0, 0};
  for (int i = 0; i < SKW_LANES; i += 2) {
    sum.re += sums->straight[part][i] + sums->straight[part][i + 1];
    sum.im += sums->crossed[part][i + 1] - sums->crossed[part][i];
  }
  return sum;
}

static skw_baseline_sums correlate(size_t count, skw_hand_values data, bool weighted_already,
                                   const skw_complex *model) {
  enum { AT_ONCE = SKW_LANES / 2 };
  lane_sums sums = {0};
  size_t done = 0;
  for (; done + AT_ONCE <= count; done += AT_ONCE)
    add_lanes(done, AT_ONCE, data, weighted_already, model, &sums);
  if (done < count)
    add_lanes(done, count - done, data, weighted_already, model, &sums);
  float power = 0;
  for (int i = 0; i < SKW_LANES; i++)
    power += sums.power[i];
  return (skw_baseline_sums){product_of(&sums, 0), product_of(&sums, 1), power, true};
}

const skw_hand_loops SKW_VARIANT(skw_hand_loops) = {sieve, correlate};
