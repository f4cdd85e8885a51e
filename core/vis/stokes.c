#include "vis/stokes.h"

/* The first correlation is mean + unit * difference, and the second mean - unit * difference. */
static const struct pair {
  skw_correlation first, second, mean, difference;
  skw_complex unit;
} pairs[] = {{SKW_CORR_XX, SKW_CORR_YY, SKW_CORR_I, SKW_CORR_Q, {1, 0}},
             {SKW_CORR_XY, SKW_CORR_YX, SKW_CORR_U, SKW_CORR_V, {0, 1}},
             {SKW_CORR_RR, SKW_CORR_LL, SKW_CORR_I, SKW_CORR_V, {1, 0}},
             {SKW_CORR_RL, SKW_CORR_LR, SKW_CORR_Q, SKW_CORR_U, {0, 1}}};
enum { PAIR_COUNT = sizeof pairs / sizeof *pairs };

static bool find_correlation(const skw_window *window, skw_correlation wanted, uint32_t *index) {
  for (*index = 0; *index < window->correlation_count; ++*index)
    if (window->correlations[*index] == wanted)
      return true;
  return false;
}

bool skw_recipe_find(const skw_window *window, skw_correlation polarization, skw_recipe *recipe) {
  uint32_t first = 0, second = 0;
  if (find_correlation(window, polarization, &first)) {
    *recipe = (skw_recipe){first, first, 0, {1, 0}, 1};
    return true;
  }
  for (const struct pair *pair = pairs; pair < pairs + PAIR_COUNT; pair++) {
    if (!find_correlation(window, pair->first, &first) ||
        !find_correlation(window, pair->second, &second))
      continue;
    if (polarization == pair->mean)
      *recipe = (skw_recipe){first, second, 1, {0.5F, 0}, 4};
    else if (polarization == pair->difference)
      *recipe = (skw_recipe){first, second, -1, {pair->unit.re / 2, -pair->unit.im / 2}, 4};
    else
      continue;
    return true;
  }
  return false;
}

skw_complex skw_polarization_share(skw_correlation polarization, skw_correlation correlation) {
  if (polarization == correlation)
    return (skw_complex){1, 0};
  for (const struct pair *pair = pairs; pair < pairs + PAIR_COUNT; pair++) {
    if (correlation != pair->first && correlation != pair->second)
      continue;
    const float sign = correlation == pair->first ? 1 : -1;
    if (polarization == pair->mean)
      return (skw_complex){1, 0};
    if (polarization == pair->difference)
      return (skw_complex){sign * pair->unit.re, sign * pair->unit.im};
  }
  return (skw_complex){0, 0};
}
