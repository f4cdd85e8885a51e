#include "gridding/tiling/kernel.h"

#include <string.h>

#include "gridding/tiling/budget.h"
#include "math/interpolation.h"

enum {
  KERNEL_FREQUENCIES = 16,
  KERNEL_TERMS = SKW_BY_PRECISION(12, 18),
  PLANE_COLUMNS = 2 * SKW_TILING_MAX_PLANES
};

/* What three transforms add, before the correction magnifies it. */
static const double rounding_error = 2.18 * SKW_EPSILON;
/* In double precision the two directions stay exact transposes, however loose the tolerance. */
static const double most_rounding = SKW_BY_PRECISION(1, 1e-12);

static const skw_kernel_design designs[] = {
#include "gridding/tiling/kernel_table.inc"
};

double skw_kernel_correction(const skw_kernel_design *design, double x) {
  const double beta = design->beta_per_cell * design->support;
  const double fall = M_PI * design->support * design->stretch * x;
  const double root = sqrt(beta * beta - fall * fall);
  /* sinh(beta) / sinh(root), without the rounding of two large exponents. */
  return exp(fall * fall / (beta + root)) * expm1(-2 * beta) / expm1(-2 * root) * root / beta;
}

/* How much the correction magnifies an error in the cells, along one axis, at the image's edge. */
static double magnification(const skw_kernel_design *design) {
  return skw_kernel_correction(design, 0.5 / design->oversampling);
}

/* Infinite if it is more than its share. */
static double rounding_of(const skw_kernel_design *design, double tolerance) {
  const double edge = magnification(design), error = rounding_error * edge * edge;
  return error <= fmin(SKW_SHARE_ROUNDING * tolerance, most_rounding) ? error : INFINITY;
}

const skw_kernel_design *skw_kernel_find(int support, double tolerance) {
  for (size_t d = 0; d < sizeof designs / sizeof *designs; d++) {
    const skw_kernel_design *design = &designs[d];
    if (design->support == support && design->error <= SKW_SHARE_KERNEL * tolerance &&
        isfinite(rounding_of(design, tolerance)))
      return design;
  }
  return NULL;
}

/* Padding cannot make up a small shortfall here, so the kernel gets some of what rounding leaves.
 */
const skw_kernel_design *skw_kernel_find_within(double oversampling, double tolerance) {
  const skw_kernel_design *best = NULL;
  for (size_t d = 0; d < sizeof designs / sizeof *designs; d++) {
    const skw_kernel_design *design = &designs[d];
    const double left = SKW_SHARE_ROUNDING * tolerance - rounding_of(design, tolerance);
    if (design->oversampling <= oversampling && (!best || design->support == best->support) &&
        left >= 0 && design->error <= hypot(SKW_SHARE_KERNEL * tolerance, 0.25 * left))
      best = design;
  }
  return best;
}

/* Copies a series without the terms that are together below `allowed`; returns how many stay. */
static uint32_t store_series(const double *series, size_t terms, size_t width, double allowed,
                             skw_real *stored) {
  for (double dropped = 0; terms > 1; terms--) {
    double squares = 0;
    for (size_t i = 0; i < width; i++)
      squares += pow(series[(terms - 1) * width + i], 2);
    dropped += sqrt(squares);
    if (dropped > allowed)
      break;
  }
  for (size_t i = 0; i < terms * width; i++)
    stored[i] = (skw_real)series[i];
  return (uint32_t)terms;
}

/* Makes each of `count` series its mirror's at minus the argument, times `sign`. A backend may sum
 * only half of them, and rounding in the fit is harmless only while all of them share it. */
static void match_mirrors(double *series, int terms, size_t width, int count, double sign) {
  for (size_t n = 0; n < (size_t)terms; n++) {
    double *row = series + n * width;
    for (int i = 0, mirror = count - 1; i <= mirror; i++, mirror--) {
      row[i] = 0.5 * (row[i] + sign * row[mirror]);
      row[mirror] = sign * row[i];
    }
    sign = -sign;
  }
}

void skw_kernel_fill(const skw_kernel_design *design, double tolerance, skw_tiling *tiling) {
  skw_wave_fit fit;
  double gains[KERNEL_FREQUENCIES], cells[SKW_TILING_MAX_SUPPORT];
  skw_wave_fit_start(&fit, M_PI / design->oversampling, KERNEL_FREQUENCIES);
  for (int f = 0; f < KERNEL_FREQUENCIES; f++)
    gains[f] = skw_kernel_correction(design, fit.frequencies[f] / (2 * M_PI));
  for (int i = 0; i < design->support; i++)
    cells[i] = i - 0.5 * (design->support - 1);
  skw_wave_fit_factorise(&fit, cells, design->support, gains);

  double series[KERNEL_TERMS * SKW_TILING_MAX_SUPPORT] = {0};
  for (int k = 0; k < KERNEL_TERMS; k++) {
    double weights[SKW_TILING_MAX_SUPPORT] = {0};
    skw_wave_fit_solve(&fit, 0.5 * skw_chebyshev_point(k, KERNEL_TERMS), weights);
    skw_chebyshev_accumulate(series, KERNEL_TERMS, SKW_TILING_MAX_SUPPORT, k, weights);
  }
  match_mirrors(series, KERNEL_TERMS, SKW_TILING_MAX_SUPPORT, design->support, 1);
  tiling->support = (uint32_t)design->support;
  memset(tiling->kernel, 0, sizeof tiling->kernel);
  tiling->kernel_terms = store_series(series, KERNEL_TERMS, SKW_TILING_MAX_SUPPORT,
                                      SKW_SHARE_SERIES * tolerance / magnification(design),
                                      (skw_real *)tiling->kernel);
}

double skw_w_planes_thickness(int planes, double depth_range, double tolerance) {
  return 2 * skw_interpolation_band(planes - 1, SKW_SHARE_PLANES * tolerance) /
         (M_PI * depth_range);
}

/* The Chebyshev terms that a wave of this band needs. The fit's own series would not tell, as it
 * has rounding in every term, along directions that do no harm. */
static int terms_for(double band, double allowed) {
  int terms = (int)band + 2;
  while (terms < SKW_TILING_MAX_TERMS && 4 * fabs(jn(terms, band)) > allowed)
    terms++;
  return terms;
}

void skw_w_planes_design(int planes, double thickness, double depth_range, double tolerance,
                         skw_plane_set *set) {
  skw_interpolation interpolation;
  skw_interpolation_design(planes - 1, SKW_SHARE_PLANES * tolerance, &interpolation);
  for (int k = 0; k < planes; k++)
    set->offsets[k] = 0.5 * thickness * interpolation.nodes[k];

  /* Depth runs from -depth_range to 0, and the interpolation is for a band about zero. A phase
   * factor in the weights moves that band down. */
  const double band = M_PI * thickness * depth_range / 2;
  double series[SKW_TILING_MAX_TERMS * PLANE_COLUMNS] = {0};
  const double own_band = skw_interpolation_band(planes - 1, SKW_SHARE_PLANES * tolerance);
  const int terms = terms_for(own_band + band, 0.1 * SKW_SHARE_SERIES * tolerance);
  for (int point = 0; point < terms; point++) {
    const double t = skw_chebyshev_point(point, terms);
    double weights[PLANE_COLUMNS] = {0};
    skw_wave_fit_solve(&interpolation.fit, t, weights);
    for (int k = 0; k < planes; k++) {
      const double phase = band * (t - interpolation.nodes[k]);
      weights[SKW_TILING_MAX_PLANES + k] = weights[k] * sin(phase);
      weights[k] *= cos(phase);
    }
    skw_chebyshev_accumulate(series, terms, PLANE_COLUMNS, point, weights);
  }
  match_mirrors(series, terms, PLANE_COLUMNS, planes, 1);
  match_mirrors(series + SKW_TILING_MAX_PLANES, terms, PLANE_COLUMNS, planes, -1);
  set->terms = store_series(series, (size_t)terms, PLANE_COLUMNS, SKW_SHARE_SERIES * tolerance,
                            (skw_real *)set->weight);
}

void skw_w_planes_fill(int planes, double thickness, double depth_range, double tolerance,
                       skw_tiling *tiling) {
  skw_plane_set set = {0};
  skw_w_planes_design(planes, thickness, depth_range, tolerance, &set);
  tiling->planes = (uint32_t)planes;
  tiling->plane_terms = set.terms;
  memcpy(tiling->plane_weight, set.weight, sizeof set.weight);
  memcpy(tiling->plane_offsets, set.offsets, sizeof set.offsets);
}
