#include "products/photometry/lobe.h"

#include <math.h>
#include <stdlib.h>

enum { STEPS = SKW_LOBE_STEPS };

/* In beam widths: where the Gaussian is as good as zero. */
static const double rim = 2;

/* A point's own components lie within about so many beam widths and pixels of it. */
static const double spread_beams = 0.3, spread_pixels = 1.75;

/* 1 out to a distance of 1, and 0 from 2 on. */
static double fade(double distance) {
  return 0.5 + 0.5 * cos(M_PI * fmin(fmax(distance - 1, 0), 1));
}

void skw_lobe_take(const skw_sampler *sampler, const skw_geometry *geometry, const float *psf,
                   const skw_restoring_beam *beam, skw_lobe *lobe) {
  const skw_pixels image = {psf, geometry->width, geometry->height, geometry->width};
  const double sine = sin(beam->angle), cosine = cos(beam->angle);
  const double directions[2][2] = {{-sine, cosine}, {-cosine, -sine}}; /* east is to the left */
  const double pixel[2] = {geometry->pixel_l, geometry->pixel_m};
  const double least = fmax(pixel[0], pixel[1]);
  const double step[2] = {fmax(beam->major, least) * rim / STEPS,
                          fmax(beam->minor, least) * rim / STEPS};
  lobe->width = sqrt(beam->major * beam->minor);
  double to_pixels[2][2], spread[2];
  for (int axis = 0; axis < 2; axis++)
    spread[axis] =
        fmin(spread_beams * STEPS / rim + spread_pixels * least / step[axis], 0.5 * STEPS);
  for (int k = 0; k < 2; k++) {
    for (int axis = 0; axis < 2; axis++) {
      to_pixels[axis][k] = directions[axis][k] * step[axis] / pixel[k];
      lobe->to_steps[axis][k] = directions[axis][k] * pixel[k] / step[axis];
    }
    lobe->reach[k] = STEPS * hypot(to_pixels[0][k], to_pixels[1][k]);
  }
  for (int a = 0; a <= STEPS; a++)
    for (int b = -STEPS; b <= STEPS; b++) {
      const double x = 0.5 * geometry->width + a * to_pixels[0][0] + b * to_pixels[1][0];
      const double y = 0.5 * geometry->height + a * to_pixels[0][1] + b * to_pixels[1][1];
      const bool inside = x >= 0 && y >= 0 && x <= geometry->width - 1 && y <= geometry->height - 1;
      const double gaussian = exp2(-4 * pow(hypot(a, b) * rim / STEPS, 2));
      const double share = inside ? fade(hypot(a / spread[0], b / spread[1])) : 0;
      const double own = share > 0 ? skw_sampler_at(sampler, &image, x, y) : 0;
      lobe->values[a][b + STEPS] = (float)(gaussian + share * (own - gaussian));
    }
}

static double value_at(const skw_lobe *lobe, int a, int b) {
  if (abs(a) > STEPS || abs(b) > STEPS)
    return 0;
  return a < 0 ? lobe->values[-a][STEPS - b] : lobe->values[a][STEPS + b];
}

/* Lagrange's, for the points at -1, 0, 1 and 2. */
static void cubic_weights(double t, double weights[4]) {
  weights[0] = -t * (t - 1) * (t - 2) / 6;
  weights[1] = (t + 1) * (t - 1) * (t - 2) / 2;
  weights[2] = -(t + 1) * t * (t - 2) / 2;
  weights[3] = (t + 1) * t * (t - 1) / 6;
}

static double interpolate(const skw_lobe *lobe, double dx, double dy) {
  const double a = lobe->to_steps[0][0] * dx + lobe->to_steps[0][1] * dy;
  const double b = lobe->to_steps[1][0] * dx + lobe->to_steps[1][1] * dy;
  if (a * a + b * b >= STEPS * STEPS)
    return 0;
  const int first_a = (int)floor(a), first_b = (int)floor(b);
  double along[4], across[4], sum = 0;
  cubic_weights(a - first_a, along);
  cubic_weights(b - first_b, across);
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++)
      sum += along[i] * across[j] * value_at(lobe, first_a - 1 + i, first_b - 1 + j);
  return sum;
}

double skw_lobe_sum(const skw_lobe *lobe, const skw_pixels *model, double x, double y) {
  const size_t left = (size_t)fmax(ceil(x - lobe->reach[0]), 0);
  const size_t bottom = (size_t)fmax(ceil(y - lobe->reach[1]), 0);
  const size_t right = (size_t)fmin(x + lobe->reach[0] + 1, (double)model->width);
  const size_t top = (size_t)fmin(y + lobe->reach[1] + 1, (double)model->height);
  double sum = 0;
  for (size_t row = bottom; row < top; row++)
    for (size_t column = left; column < right; column++) {
      const float flux = model->values[row * model->stride + column];
      if (flux != 0)
        sum += flux * interpolate(lobe, (double)column - x, (double)row - y);
    }
  return sum;
}
