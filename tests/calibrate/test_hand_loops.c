/* Each vector variant of the loops over a row, against sums in double precision. */
#include "calibrate/step_gains.h"
#include "operator/hand_loops.h"
#include "support/support.h"

enum { MOST = 37 };

static void check_correlate(const skw_hand_loops *loops, size_t count, bool weighted_already) {
  skw_random random = {count};
  skw_complex values[3][MOST];
  float weights[MOST];
  double complex wanted[2] = {0};
  double power = 0;
  for (size_t i = 0; i < count; i++) {
    weights[i] = (float)(i % 5);
    for (int k = 0; k < 3; k++)
      values[k][i] = (skw_complex){(float)skw_random_normal(&random), weights[i] ? (float)k : NAN};
    for (int k = 0; weights[i] && k < 2; k++)
      wanted[k] += (weighted_already ? 1 : weights[i]) * skw_widen(values[k][i]) *
                   conj(skw_widen(values[2][i]));
    power += weights[i] ? weights[i] * skw_power_of(skw_widen(values[2][i])) : 0;
  }
  const skw_baseline_sums found = loops->correlate(
      count, (skw_hand_values){values[0], values[1], weights}, weighted_already, values[2]);
  cr_assert_leq(cabs(skw_widen(found.mean) - wanted[0]), 1e-6 * power);
  cr_assert_leq(cabs(skw_widen(found.difference) - wanted[1]), 1e-6 * power);
  cr_assert_leq(fabs(found.power - power), 1e-6 * power);
}

static void check_sieve(const skw_hand_loops *loops) {
  double wavenumbers[MOST];
  float imaging[MOST], own[MOST];
  for (size_t c = 0; c < MOST; c++) {
    wavenumbers[c] = (double)c;
    imaging[c] = c % 2 ? 3 : 0;
    own[c] = c % 4 ? 2 : -1;
  }
  skw_hand_row row;
  loops->sieve(MOST, wavenumbers, (double[]){10, 20}, imaging, own, &row);
  cr_assert(row.used == 18 && row.imaging == 54 && row.data == 36 && row.largest == 3);
  cr_assert_eq(row.wavenumbers, 3 * 18 * 18);
  for (size_t c = 0; c < MOST; c++)
    cr_assert_eq(own[c], c % 2 && c >= 10 && c <= 20 ? 2 : 0);
}

Test(hand_loops, every_variant_agrees_with_the_truth) {
  for (skw_isa isa = 0; isa <= skw_context_services(test_context())->isa; isa++) {
    const skw_hand_loops *loops = SKW_PICK_VARIANT(isa, skw_hand_loops);
    check_sieve(loops);
    for (size_t count = 1; count <= MOST; count++)
      check_correlate(loops, count, count % 2);
  }
}
