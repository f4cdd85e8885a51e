/* A baseline's weight is taken as the product of its stations' shares. The mean over baselines is
 * then a square of sums over stations, less the terms that join a station to itself. */
#include "effects/screens/mean_gain.h"

#include <math.h>
#include <string.h>

#include "runtime/error.h"
#include "runtime/memory.h"

enum { SIDE = SKW_MEAN_GAIN_SIDE, AREA = SIDE * SIDE };
static const double least_response = 1e-4; /* of the peak */

/* Sums over the stations of one slot and band, with x and y the feeds' gains and a the weight. */
typedef struct moments {
  double xx, yy, xy_re, xy_im; /* of a x conj(x), and so on */
  double own;                  /* of (a (|x|^2 + |y|^2))^2 */
} moments;

typedef struct workspace {
  moments sums[AREA];
  skw_complex gains[2][AREA];
} workspace;

static void add_station(workspace *work, size_t feeds, double weight) {
  for (size_t i = 0; i < AREA; i++) {
    const skw_complex x = work->gains[0][i], y = work->gains[feeds - 1][i];
    const double xx = weight * (x.re * x.re + x.im * x.im),
                 yy = weight * (y.re * y.re + y.im * y.im);
    moments *sum = &work->sums[i];
    sum->xx += xx;
    sum->yy += yy;
    sum->xy_re += weight * (x.re * y.re + x.im * y.im);
    sum->xy_im += weight * (x.im * y.re - x.re * y.im);
    sum->own += (xx + yy) * (xx + yy);
  }
}

/* Adds the mean of |G|^2 for one slot and band, times its part of the whole weight. */
static skw_status add_stretch(const skw_effect_screens *from, const double *weights,
                              const skw_lattice *lattice, size_t stretch, double whole,
                              workspace *work, double *power) {
  const size_t bands = from->bands.count;
  double total = 0, squares = 0;
  for (size_t station = 0; station < from->stations; station++) {
    const size_t screen = (stretch / bands * from->stations + station) * bands + stretch % bands;
    const double weight = weights[screen];
    if (weight == 0)
      continue;
    if (total == 0)
      memset(work->sums, 0, sizeof work->sums);
    SKW_TRY(from->screens.evaluate(from, (uint32_t)screen, lattice, work->gains[0]));
    add_station(work, from->screens.feeds, weight);
    total += weight;
    squares += weight * weight;
  }
  const double apart = total * total > 1.001 * squares; /* unless one screen serves all */
  for (size_t i = 0; total > 0 && i < AREA; i++) {
    const moments *s = &work->sums[i];
    const double all =
        s->xx * s->xx + s->yy * s->yy + 2 * (s->xy_re * s->xy_re + s->xy_im * s->xy_im);
    const double mean = (all - apart * s->own) / (4 * (total * total - apart * squares));
#pragma omp atomic
    power[i] += total / whole * mean;
  }
  return SKW_OK;
}

skw_status skw_mean_gain_find(int threads, const skw_effect_screens *screens, const double *weights,
                              skw_mean_gain *mean) {
  const skw_geometry *g = &screens->geometry;
  double l[SIDE], m[SIDE], whole = 0;
  for (size_t i = 0; i < SIDE; i++) {
    l[i] = g->centre_l + (0.5 - (double)i / (SIDE - 1)) * g->width * g->pixel_l;
    m[i] = g->centre_m + ((double)i / (SIDE - 1) - 0.5) * g->height * g->pixel_m;
  }
  for (size_t screen = 0; screen < screens->screens.count; screen++)
    whole += weights[screen];
  size_t failures = 0;
#pragma omp parallel num_threads(threads) reduction(+ : failures)
  {
    workspace *work = skw_allocate(1, sizeof *work);
#pragma omp for schedule(dynamic)
    for (size_t stretch = 0; stretch < screens->slots.count * screens->bands.count; stretch++)
      failures += !work || add_stretch(screens, weights, &(skw_lattice){SIDE, SIDE, l, m}, stretch,
                                       whole, work, mean->power) != SKW_OK;
    skw_release(work);
  }
  return failures ? skw_fail(SKW_ERROR_MEMORY, "out of memory while averaging the screens")
                  : SKW_OK;
}

void skw_mean_gain_divide(int threads, const skw_geometry *g, const skw_mean_gain *mean,
                          float *pixels) {
  double least = 0;
  for (size_t i = 0; i < AREA; i++)
    least = fmax(least, least_response * mean->power[i]);
#pragma omp parallel for num_threads(threads)
  for (size_t y = 0; y < g->height; y++) {
    const double row = (double)y * (SIDE - 1) / g->height, up = row - floor(row);
    const double *below = mean->power + (size_t)row * SIDE;
    double line[SIDE];
    for (size_t i = 0; i < SIDE; i++)
      line[i] = (1 - up) * below[i] + up * below[SIDE + i];
    for (size_t x = 0; x < g->width; x++) {
      const double column = (double)x * (SIDE - 1) / g->width;
      const size_t i = (size_t)column;
      const double power = line[i] + (column - (double)i) * (line[i + 1] - line[i]);
      pixels[y * g->width + x] *= power > least ? (float)(1 / power) : 0;
    }
  }
}
