#include "vis/stokes.h"

#include "vis/reader.h"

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

bool skw_window_has(const skw_window *window, skw_correlation correlation) {
  return find_correlation(window, correlation, &(uint32_t){0});
}

skw_correlation skw_hand_of(const skw_window *window, size_t hand) {
  const struct pair *pair =
      &pairs[(window->correlations[0] < SKW_CORR_XX && !skw_is_stokes(window->correlations[0])
                  ? 2
                  : 0) +
             hand / 2];
  return hand % 2 ? pair->second : pair->first;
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

skw_formula skw_formula_stored(const skw_window *window, skw_correlation correlation) {
  uint32_t stored = 0;
  if (!find_correlation(window, correlation, &stored))
    return (skw_formula){0};
  return (skw_formula){1, {{stored, stored, 0, {1, 0}, 1}}};
}

/* One cross hand is the other's conjugate on the far side of the uv plane. */
static skw_formula cross_hand_formula(const skw_window *window, skw_correlation part) {
  skw_recipe term = {.sign = 1, .factor = {0.5F, 0}, .weight_factor = 4};
  if (skw_is_imaginary_part(part))
    term = (skw_recipe){.sign = -1, .factor = {0, -0.5F}, .weight_factor = 4};
  const bool found = find_correlation(window, skw_labelled_as(part), &term.first) &&
                     find_correlation(window, skw_labelled_as(part) + 1, &term.second);
  return (skw_formula){found, {term}};
}

const char *skw_polarization_name(skw_correlation polarization) {
  return polarization == SKW_CORR_YX   ? "XYi"
         : polarization == SKW_CORR_LR ? "RLi"
                                       : skw_correlation_name(polarization);
}

skw_formula skw_formula_find(const skw_set_info *info, const skw_window *window,
                             skw_correlation polarization) {
  if (skw_is_cross_hand(polarization))
    return cross_hand_formula(window, polarization);
  if (skw_window_has(window, polarization))
    return skw_formula_stored(window, polarization);
  const skw_formula linear = formula_from(info, window, pairs, polarization);
  return linear.term_count ? linear : formula_from(info, window, pairs + 2, polarization);
}

skw_complex skw_polarization_share(const skw_set_info *info, skw_correlation polarization,
                                   skw_correlation correlation) {
  if (skw_is_imaginary_part(polarization) && skw_labelled_as(correlation) == polarization - 1)
    return (skw_complex){0, correlation == polarization ? -1 : 1};
  if (polarization == skw_labelled_as(correlation))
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
