/* The Gaussian exp(-(a x^2 + b x y + c y^2)), in pixels from the centre, that best fits the PSF's
 * main lobe. The lobe is the region above a set level that joins the centre, and a rim round it,
 * so neither the wings nor the size of a box nor that of a pixel moves the answer. A plateau above
 * that level would, so a second fit, to the half-power contour alone, holds the first in check. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "clean/restore.h"
#include "math/solve.h"

enum { TERMS = 3, FIT_STEPS = 100, FIRST_RADIUS = 16 };

#define LOBE_LEVEL 0.35
#define CONTOUR_LEVEL 0.5
#define MOST_DEPARTURE 0.1 /* of the lobe's width from the contour's */
#define HALF_POWER (4 * M_LN2)

typedef struct sample {
  int x, y;
  double value;
} sample;

typedef struct lobe {
  const skw_geometry *geometry;
  const float *centre;
  double level;
  int radius;    /* of the box that is searched */
  bool spilled;  /* the lobe reaches the edge of the box */
  size_t inside; /* samples above the level */
  size_t count;
  sample *samples;
} lobe;

static void visit(lobe *found, uint8_t *seen, int x, int y) {
  const int radius = found->radius;
  if (abs(x) > radius || abs(y) > radius) {
    found->spilled = true;
    return;
  }
  uint8_t *mark = &seen[(size_t)(y + radius) * (2 * radius + 1) + x + radius];
  const float value = found->centre[(ptrdiff_t)y * (ptrdiff_t)found->geometry->width + x];
  if (!*mark && isfinite(value))
    found->samples[found->count++] = (sample){x, y, value / *found->centre};
  *mark = 1;
}

/* A flood fill, whose queue is the list of samples itself. */
static skw_status find_lobe(int radius, lobe *found) {
  const size_t area = (size_t)(2 * radius + 1) * (2 * radius + 1);
  skw_release(found->samples);
  *found = (lobe){found->geometry, found->centre, found->level, radius,
                  .samples = skw_allocate(area, sizeof(sample))};
  uint8_t *seen = found->samples ? skw_allocate_zeroed(area, 1) : NULL;
  if (!seen)
    return SKW_ERROR_MEMORY;
  visit(found, seen, 0, 0);
  for (size_t n = 0; n < found->count; n++) {
    const sample here = found->samples[n];
    if (here.value < found->level)
      continue;
    found->inside++;
    for (int k = 0; k < 9; k++)
      visit(found, seen, here.x + k % 3 - 1, here.y + k / 3 - 1);
  }
  skw_release(seen);
  return SKW_OK;
}

/* Samples fade in above the lobe's level, or about the contour's, so the fit does not jump when one
 * crosses it. The others count only where there are too few to settle the fit. */
static double weight_of(const lobe *found, double value) {
  const double above = value - found->level;
  const double weight = found->level == LOBE_LEVEL ? above / 0.2 : 1 - fabs(above) / 0.25;
  return fmin(fmax(weight, 1e-3), 1);
}

/* The form is in units of the height of a pixel. Returns the sum of squared errors, and adds up the
 * normal equations of a Gauss-Newton step.  */
static double misfit(const lobe *found, const double *form, double *normal, double *step) {
  const double aspect = found->geometry->pixel_l / found->geometry->pixel_m;
  double squares = 0;
  for (size_t n = 0; n < found->count; n++) {
    const double x = found->samples[n].x * aspect, y = found->samples[n].y;
    const double basis[TERMS] = {x * x + y * y, x * x - y * y, 2 * x * y};
    const double model = exp(-(form[0] * basis[0] + form[1] * basis[1] + form[2] * basis[2]));
    const double error = model - found->samples[n].value;
    const double weight = weight_of(found, found->samples[n].value);
    squares += weight * error * error;
    for (size_t i = 0; normal && i < TERMS; i++) {
      step[i] += weight * model * basis[i] * error;
      for (size_t j = 0; j < TERMS; j++)
        normal[i * TERMS + j] += weight * model * model * basis[i] * basis[j];
    }
  }
  return squares;
}

/* Levenberg and Marquardt's method, from the circle with the lobe's area. */
static void fit_form(const lobe *found, double form[TERMS]) {
  const double aspect = found->geometry->pixel_l / found->geometry->pixel_m;
  form[0] = -M_PI * log(found->level) / (aspect * (double)found->inside);
  form[1] = form[2] = 0;
  double damping = 1e-3;
  for (int round = 0; round < FIT_STEPS && damping < 1e6; round++) {
    double normal[TERMS * TERMS] = {0}, step[TERMS] = {0};
    const double before = misfit(found, form, normal, step);
    for (size_t i = 0; i < TERMS; i++)
      normal[i * TERMS + i] *= 1 + damping;
    if (!skw_solve(TERMS, normal, step))
      return;
    const double next[TERMS] = {form[0] + step[0], form[1] + step[1], form[2] + step[2]};
    const double after = misfit(found, next, NULL, NULL);
    damping *= after < before ? 0.1 : 10;
    for (int i = 0; after < before && i < TERMS; i++)
      form[i] = next[i];
    if (fabs(after - before) <= 1e-12 * before)
      return;
  }
}

/* x runs west and y north, so the major axis at angle t points along (-sin t, cos t). */
static skw_restoring_beam beam_of(const double form[TERMS], double pixel) {
  const double stretch = hypot(form[1], form[2]);
  const double angle = stretch > 0 ? atan2(form[2], form[1]) / 2 : 0;
  return (skw_restoring_beam){pixel * sqrt(HALF_POWER / (form[0] - stretch)),
                              pixel * sqrt(HALF_POWER / (form[0] + stretch)),
                              fmod(angle + M_PI, M_PI)};
}

static int largest_radius(const skw_geometry *geometry) {
  return (int)fmin(geometry->width, geometry->height) / 2 - 1;
}

static skw_status fit_at_level(double level, lobe *found, double form[TERMS]) {
  const int largest = largest_radius(found->geometry);
  found->level = level;
  int radius = FIRST_RADIUS;
  do {
    SKW_TRY(find_lobe(radius < largest ? radius : largest, found));
    radius *= 4;
  } while (found->spilled && found->radius < largest);
  fit_form(found, form);
  return SKW_OK;
}

/* A box narrower than the lobe leaves out the lobe's outer part. That may only narrow the beam, or
 * a plateau would come in again. */
static void refit_in_box(double half, lobe *found, double form[TERMS]) {
  size_t kept = 0;
  for (size_t n = 0; n < found->count; n++)
    if (abs(found->samples[n].x) <= half && abs(found->samples[n].y) <= half)
      found->samples[kept++] = found->samples[n];
  if (kept == found->count)
    return;
  found->count = kept;
  double refitted[TERMS];
  fit_form(found, refitted);
  if (isfinite(beam_of(refitted, 1).major) && refitted[0] > form[0])
    memcpy(form, refitted, sizeof refitted);
}

/* The lobe's form gives way to the contour's as their widths part, and wholly at twice the limit.
 */
static void hold_to_contour(const double contour[TERMS], double form[TERMS]) {
  const skw_restoring_beam wanted = beam_of(contour, 1), found = beam_of(form, 1);
  if (!isfinite(wanted.major))
    return;
  const double departure =
      fmax(fabs(log(found.major / wanted.major)), fabs(log(found.minor / wanted.minor)));
  const double share = isfinite(found.major) ? fmin(fmax(departure / MOST_DEPARTURE - 1, 0), 1) : 1;
  for (int i = 0; i < TERMS; i++)
    form[i] += share * (contour[i] - form[i]);
}

/* Leaves the beam alone, and gives the reason, if there is no lobe to fit. */
static skw_status fit_lobe(const skw_beam_fit *fit, lobe *found, skw_restoring_beam *beam,
                           const char **problem) {
  const skw_geometry *geometry = found->geometry;
  *problem = "the PSF has no peak at its centre";
  if (!(*found->centre > 0) || !isfinite(*found->centre) || largest_radius(geometry) < 1)
    return SKW_OK;
  double contour[TERMS], form[TERMS];
  SKW_TRY(fit_at_level(CONTOUR_LEVEL, found, contour));
  const bool resolved = found->inside > 1;
  SKW_TRY(fit_at_level(LOBE_LEVEL, found, form));
  *problem = "the pixels are wider than the PSF's main lobe";
  if (found->inside == 1 && fit->theoretical < fmax(geometry->pixel_l, geometry->pixel_m))
    return SKW_OK;
  if (resolved || found->inside > 9)
    hold_to_contour(contour, form);
  const double major = beam_of(form, 1).major;
  *problem = "the PSF's main lobe does not close within the image";
  if (!(major < 2 * largest_radius(geometry)))
    return SKW_OK;
  if (fit->box > 0)
    refit_in_box(fmax(0.5 * fit->box * major, 1.5), found, form);
  *problem = NULL;
  *beam = beam_of(form, geometry->pixel_m);
  return SKW_OK;
}

skw_status skw_beam_fit_psf(skw_context *context, const skw_geometry *geometry, const float *psf,
                            const skw_beam_fit *fit, skw_restoring_beam *beam) {
  lobe found = {.geometry = geometry,
                .centre =
                    psf + (size_t)(geometry->height / 2) * geometry->width + geometry->width / 2};
  const char *problem = NULL;
  *beam = (skw_restoring_beam){fit->theoretical, fit->theoretical, 0};
  const skw_status status = fit_lobe(fit, &found, beam, &problem);
  if (status == SKW_OK && problem)
    skw_log(context, SKW_LOG_WARNING, "no beam can be fitted, since %s; using the theoretical beam",
            problem);
  if (fit->circular) { /* of the same area, so that fluxes keep their scale */
    const double width = sqrt(beam->major * beam->minor);
    *beam = (skw_restoring_beam){width, width, 0};
  }
  skw_release(found.samples);
  return status;
}
