#include "calibrate/sums.h"

skw_status skw_gain_sums_reset(skw_gain_sums *sums) {
  skw_gain_sums_release(sums);
  sums->cells = skw_allocate_zeroed(skw_gain_sums_bytes(sums->axes), 1);
  return sums->cells ? SKW_OK : SKW_ERROR_MEMORY;
}

void skw_gain_sums_release(skw_gain_sums *sums) {
  skw_release(sums->cells);
  sums->cells = NULL;
}

static void add(float *sum, float more) {
#pragma omp atomic
  *sum += more;
}

void skw_gain_sums_add(const skw_gain_sums *sums, skw_row_place place, skw_baseline_sums more) {
  const bool swapped = place.first > place.second;
  const size_t low = swapped ? place.second : place.first;
  const size_t high = swapped ? place.first : place.second;
  const float sign = swapped ? -1 : 1;
  skw_baseline_sums *cell =
      &sums->cells[place.step * skw_baseline_count(sums->axes) + high * (high - 1) / 2 + low];
  add(&cell->mean.re, more.mean.re);
  add(&cell->mean.im, sign * more.mean.im);
  add(&cell->difference.re, more.difference.re);
  add(&cell->difference.im, sign * more.difference.im);
  add(&cell->power, more.power);
#pragma omp atomic write
  cell->imaged = true;
}
