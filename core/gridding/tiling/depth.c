#include "gridding/tiling/depth.h"

#include <complex.h>

#include "gridding/tiling/budget.h"
#include "math/coordinates.h"
#include "runtime/error.h"

enum { MAX_SUBGRID = 256, BUMP_TERMS = 40, PROBES = 4 };

/* Nearer the horizon than this n, its singularity spoils the estimate of the smear. */
static const double lowest_n = 0.35;

skw_status skw_field_start(const skw_geometry *geometry, skw_tiling *tiling) {
  const skw_geometry *g = geometry;
  SKW_TRY(skw_geometry_check(g));
  tiling->geometry = g;
  tiling->centre_n = sqrt(1 - g->centre_l * g->centre_l - g->centre_m * g->centre_m);
  tiling->slope_x = g->pixel_l * g->centre_l / tiling->centre_n;
  tiling->slope_y = -g->pixel_m * g->centre_m / tiling->centre_n;
  /* A steeper tangent plane would pass under the pixels beyond the horizon. */
  if (tiling->past_horizon && tiling->centre_n < M_SQRT1_2)
    return skw_fail(SKW_ERROR_ARGUMENT, "an image that goes past the horizon must be centred "
                                        "within 45 degrees of the phase centre");
  return SKW_OK;
}

double skw_field_depth_range(const skw_tiling *tiling) {
  const skw_geometry *g = tiling->geometry;
  const double X = 0.5 * g->width, Y = 0.5 * g->height;
  /* Depth is concave, so it is lowest in a corner; or else on the horizon, where n is zero. */
  const double tilt = fabs(tiling->slope_x) * X + fabs(tiling->slope_y) * Y;
  double range = 1e-300;
  for (int corner = 0; corner < 4; corner++) {
    const double depth = skw_tiling_depth(tiling, corner & 1 ? X : -X, corner & 2 ? Y : -Y);
    range = fmax(range, isnan(depth) ? tiling->centre_n + tilt : -depth);
    if (tiling->past_horizon) /* where it is not concave */
      range = fmax(range, 2 * tilt - depth);
  }
  return range;
}

/* A position in the padded image, in turns a cell, made periodic. Inside the image both are the
 * position itself. They are a sawtooth and a chain of parabolas, each smoothed at the seam. */
typedef struct bent {
  double odd, even;
} bent;

/* The smoothing is by a Kaiser window as wide as the padding, integrated term by term. */
static bent bend(double x, double edge, double tolerance) {
  const double half_padding = 0.5 - edge, t = (x - 0.5) / half_padding;
  if (t <= -1)
    return (bent){x, x};
  const double beta = -1.1 * log(SKW_SHARE_MARGIN * tolerance);
  double factor = 1, power = 1 - t * t, partial = t + 1, whole = 2;
  double step = 0, moment = 0, total = 0;
  for (int k = 1; k <= BUMP_TERMS; k++) {
    step += factor * partial;
    moment += factor * power / (2 * k);
    total += factor * whole;
    partial = (t * power + 2 * k * partial) / (2 * k + 1);
    whole *= 2.0 * k / (2 * k + 1);
    power *= 1 - t * t;
    factor *= beta * beta / (4 * k * k);
  }
  return (bent){x - step / total, sqrt(x * x - 2 * half_padding * (t * step + moment) / total)};
}

double skw_field_smear(const skw_tiling *tiling, const uint32_t grid[2], double tolerance) {
  const skw_geometry *g = tiling->geometry;
  const double span_l = grid[0] * g->pixel_l, span_m = grid[1] * g->pixel_m;
  const double far_l =
      fabs(g->centre_l) + span_l * bend(0.5, 0.5 * g->width / grid[0], tolerance).even;
  const double far_m =
      fabs(g->centre_m) + span_m * bend(0.5, 0.5 * g->height / grid[1], tolerance).even;
  const double n2 = 1 - far_l * far_l - far_m * far_m;
  if (n2 < lowest_n * lowest_n)
    return INFINITY;
  const double n = 0.5 * (sqrt(n2) + tiling->centre_n), rise = 1 / n - 1 / tiling->centre_n;
  return fmax(span_l * (0.5 * g->width * g->pixel_l / n + fabs(g->centre_l) * rise),
              span_m * (0.5 * g->height * g->pixel_m / n + fabs(g->centre_m) * rise));
}

/* Depth has an even and an odd part along each axis, and each takes its own bent position. */
void skw_field_subgrid_depth(const skw_tiling *tiling, double tolerance, double *depth) {
  const skw_geometry *g = tiling->geometry;
  const size_t side = tiling->subgrid;
  bent columns[MAX_SUBGRID / 2 + 1];
  for (size_t i = 0; i <= side / 2; i++)
    columns[i] = bend((double)i / (double)side, 0.5 * g->width / tiling->grid_width, tolerance);
  for (size_t j = 0; j <= side / 2; j++) {
    const bent row =
        bend((double)j / (double)side, 0.5 * g->height / tiling->grid_height, tolerance);
    const double Y = row.even * tiling->grid_height, lean_y = j ? row.odd / row.even : 0;
    double *above = depth + j * side, *below = depth + (side - j) % side * side;
    for (size_t i = 0; i <= side / 2; i++) {
      const double X = columns[i].even * tiling->grid_width;
      const double lean_x = i ? columns[i].odd / columns[i].even : 0;
      const double a = skw_tiling_depth(tiling, X, Y), b = skw_tiling_depth(tiling, -X, Y);
      const double c = skw_tiling_depth(tiling, X, -Y), d = skw_tiling_depth(tiling, -X, -Y);
      const double even = (a + b + c + d) / 4, odd_xy = lean_x * lean_y * (a - b - c + d) / 4;
      const double odd_x = lean_x * (a - b + c - d) / 4, odd_y = lean_y * (a + b - c - d) / 4;
      above[i] = even + odd_x + odd_y + odd_xy;
      above[(side - i) % side] = even - odd_x + odd_y - odd_xy;
      below[i] = even + odd_x - odd_y - odd_xy;
      below[(side - i) % side] = even - odd_x - odd_y + odd_xy;
    }
  }
}

static double complex turn(double turns) {
  return cos(2 * M_PI * turns) + I * sin(2 * M_PI * turns);
}

/* What one line of the screen does to a sample in the middle of cell 0, cell by cell. */
static void smear_sample(const skw_tiling *tiling, const double *depth, size_t stride, double reach,
                         double complex *cells) {
  const size_t side = tiling->subgrid;
  double complex roots[MAX_SUBGRID], image[MAX_SUBGRID];
  double kernel[SKW_TILING_MAX_SUPPORT] = {0};
  for (size_t i = 0; i < side; i++)
    roots[i] = turn((double)i / (double)side);
  for (uint32_t i = 0; i < tiling->support; i++)
    for (uint32_t n = 0; n < tiling->kernel_terms; n += 2)
      kernel[i] += (n % 4 ? -1.0 : 1.0) * tiling->kernel[n][i];
  for (size_t x = 0; x < side; x++) {
    double complex taper = 0;
    for (size_t i = 0; i < tiling->support; i++)
      taper += kernel[i] * conj(roots[i * x % side]);
    image[x] = taper * turn(-reach * depth[x * stride]) / (double)side;
  }
  for (size_t i = 0; i < side; i++) {
    double complex sum = 0;
    for (size_t x = 0, angle = 0; x < side; x++, angle += angle + i < side ? i : i - side)
      sum += image[x] * roots[angle];
    cells[i] = sum;
  }
}

/* The worst error across the image for a sample at either end of the tile. The cells that fall off
 * one end of the subgrid come in at the other, which at most doubles what they were worth. */
static double wrap_error(const skw_tiling *tiling, const skw_kernel_design *design, double edge,
                         const double complex *cells) {
  const size_t side = tiling->subgrid, half = side / 2;
  const size_t room_after = side - tiling->margin - tiling->tile + (tiling->shift == 0);
  double worst = 0;
  for (int probe = -PROBES; probe <= PROBES; probe++) {
    const double x = edge * sin(M_PI_2 * probe / PROBES);
    const double complex step = turn(-x);
    double complex before = 0, after = 0;
    for (size_t i = half; i > tiling->margin; i--)
      before = before * conj(step) + cells[side - i];
    for (size_t i = half; i >= room_after; i--)
      after = after * step + cells[i];
    const double error = 2 * fmax(cabs(before), cabs(after)) * skw_kernel_correction(design, x);
    worst = fmax(worst, error);
  }
  return worst;
}

bool skw_field_margin_holds(const skw_tiling *tiling, const skw_kernel_design *design, double reach,
                            double tolerance) {
  const skw_geometry *g = tiling->geometry;
  const size_t side = tiling->subgrid;
  const double edges[2] = {0.5 * g->width / tiling->grid_width,
                           0.5 * g->height / tiling->grid_height};
  const double away[2] = {-g->centre_l, g->centre_m};
  for (int axis = 0; axis < 2; axis++) {
    /* The smear is widest along the image's edge that is farther from the phase centre. */
    const size_t inset = (size_t)ceil(edges[!axis] * (double)side);
    const size_t line = away[!axis] >= 0 ? inset : side - inset;
    double complex cells[MAX_SUBGRID];
    smear_sample(tiling, tiling->subgrid_depth + line * (axis ? 1 : side), axis ? side : 1, reach,
                 cells);
    if (!(wrap_error(tiling, design, edges[axis], cells) <= SKW_SHARE_MARGIN * tolerance))
      return false;
  }
  return true;
}
