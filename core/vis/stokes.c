#include "vis/stokes.h"

/* The first correlation is mean + unit * difference, and the second mean - unit * difference. Two
 * pairs are of linear feeds, and two of circular ones. */
static const struct pair {
  skw_correlation first, second, mean, difference;
  skw_complex unit;
} pairs[] = {{SKW_CORR_XX, SKW_CORR_YY, SKW_CORR_I, SKW_CORR_Q, {1, 0}},
             {SKW_CORR_XY, SKW_CORR_YX, SKW_CORR_U, SKW_CORR_V, {0, 1}},
             {SKW_CORR_RR, SKW_CORR_LL, SKW_CORR_I, SKW_CORR_V, {1, 0}},
             {SKW_CORR_RL, SKW_CORR_LR, SKW_CORR_Q, SKW_CORR_U, {0, 1}}};
enum { PAIR_COUNT = sizeof pairs / sizeof *pairs };

/* A right angle that was stored in single precision must not call for all four correlations. */
static float rounded(double part) {
  return fabs(part) < 1e-5 ? 0 : (float)part;
}

/* How much of a Stokes parameter of the sky is in one as a pair's feeds see it; and, since this is
 * a rotation, the reverse. */
static float part_seen(const skw_set_info *info, const struct pair *pair, skw_correlation sky,
                       skw_correlation seen) {
  if (pair->first < SKW_CORR_XX)
    return (float)(sky == seen);
  const float sine = rounded(sin(2 * info->feed_angle));
  const float cosine = rounded(cos(2 * info->feed_angle));
  const float sense = info->mirrored_feeds && skw_is_cross_hand(pair->first) ? -1 : 1;
  if (sky == seen)
    return sense * (sky == SKW_CORR_Q || sky == SKW_CORR_U ? cosine : 1);
  if (sky == SKW_CORR_U && seen == SKW_CORR_Q)
    return sine;
  return sky == SKW_CORR_Q && seen == SKW_CORR_U ? -sense * sine : 0;
}

static bool find_correlation(const skw_window *window, skw_correlation wanted, uint32_t *index) {
  for (*index = 0; *index < window->correlation_count; ++*index)
    if (window->correlations[*index] == wanted)
      return true;
  return false;
}

static skw_formula formula_from(const skw_set_info *info, const skw_window *window,
                                const struct pair kind[2], skw_correlation polarization) {
  const float half = info->summed_hands ? 1 : 0.5F;
  skw_formula formula = {0};
  for (const struct pair *pair = kind; pair < kind + 2; pair++) {
    const float mean = half * part_seen(info, pair, polarization, pair->mean);
    const float difference = half * part_seen(info, pair, polarization, pair->difference);
    if (mean == 0 && difference == 0)
      continue;
    skw_recipe *term = &formula.terms[formula.term_count++];
    *term = (skw_recipe){.sign = mean != 0 ? 1 : -1,
                         .factor = {mean + difference * pair->unit.re, -difference * pair->unit.im},
                         .weight_factor = 4};
    if (!find_correlation(window, pair->first, &term->first) ||
        !find_correlation(window, pair->second, &term->second))
      return (skw_formula){0};
  }
  return formula;
}

skw_formula skw_formula_find(const skw_set_info *info, const skw_window *window,
                             skw_correlation polarization) {
  uint32_t stored = 0;
  if (find_correlation(window, polarization, &stored))
    return (skw_formula){1, {{stored, stored, 0, {1, 0}, 1}}};
  const skw_formula linear = formula_from(info, window, pairs, polarization);
  return linear.term_count ? linear : formula_from(info, window, pairs + 2, polarization);
}

skw_complex skw_polarization_share(const skw_set_info *info, skw_correlation polarization,
                                   skw_correlation correlation) {
  if (polarization == correlation)
    return (skw_complex){1, 0};
  const float scale = info->summed_hands ? 0.5F : 1;
  for (const struct pair *pair = pairs; pair < pairs + PAIR_COUNT; pair++) {
    if (correlation != pair->first && correlation != pair->second)
      continue;
    const float mean = scale * part_seen(info, pair, polarization, pair->mean);
    const float difference = (correlation == pair->first ? scale : -scale) *
                             part_seen(info, pair, polarization, pair->difference);
    return (skw_complex){mean + difference * pair->unit.re, difference * pair->unit.im};
  }
  return (skw_complex){0, 0};
}
