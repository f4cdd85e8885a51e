/* Whether a mosaic's image holds all its pointings, and the image that would. */
#include <math.h>
#include <stdio.h>

#include "job/setup.h"
#include "math/coordinates.h"
#include "math/units.h"
#include "sky/sources.h"

/* Beyond the outer pointings, in widths of the beam: as much as a lone pointing's image has. */
static const double border = 0.75;

/* The least and the greatest l and m of the pointings. False if some are behind the centre. */
static bool find_bounds(const skw_pointings *pointings, const skw_source *centre,
                        double bounds[2][2]) {
  bool in_front = true;
  bounds[0][0] = bounds[1][0] = INFINITY;
  bounds[0][1] = bounds[1][1] = -INFINITY;
  for (const skw_pointing *p = pointings->items; p < pointings->items + pointings->count; p++) {
    const skw_rotation seen = skw_rotation_between(p->ra, p->dec, centre->ra, centre->dec);
    in_front &= seen.matrix[2][2] > 0;
    for (int axis = 0; axis < 2; axis++) {
      bounds[axis][0] = fmin(bounds[axis][0], seen.matrix[axis][2]);
      bounds[axis][1] = fmax(bounds[axis][1], seen.matrix[axis][2]);
    }
  }
  return in_front;
}

/* Goes from the pointings' mean to the middle of their bounds. */
static bool find_centre(const skw_pointings *pointings, skw_source *centre, double bounds[2][2]) {
  double x = 0, y = 0, z = 0;
  for (const skw_pointing *p = pointings->items; p < pointings->items + pointings->count; p++) {
    x += cos(p->dec) * cos(p->ra);
    y += cos(p->dec) * sin(p->ra);
    z += sin(p->dec);
  }
  *centre = (skw_source){.ra = atan2(y, x), .dec = atan2(z, hypot(x, y))};
  for (int step = 0; step < 4; step++) {
    find_bounds(pointings, centre, bounds);
    skw_source_place(centre, centre->ra, centre->dec, (bounds[0][0] + bounds[0][1]) / 2,
                     (bounds[1][0] + bounds[1][1]) / 2);
  }
  return find_bounds(pointings, centre, bounds);
}

static void suggest(const skw_job_setup *setup, char *text, size_t size) {
  const skw_observation *observation = setup->observation;
  const skw_range band = observation->band.channels;
  const double scale = setup->frame.geometry.pixel_l;
  const double width = setup->beam.effect.width * observation->frequencies[band.end - 1] /
                       observation->frequencies[band.first];
  skw_source centre;
  double bounds[2][2], sides[2];
  const bool in_front = find_centre(&setup->pointings, &centre, bounds);
  for (int axis = 0; axis < 2; axis++) {
    const double half = fmin(1, fmax(-bounds[axis][0], bounds[axis][1]) + border * width);
    sides[axis] = 32 * ceil(2 * half / scale / 32);
  }
  if (in_front && fmax(sides[0], sides[1]) <= SKW_LONGEST_SIDE)
    (void)snprintf(text, size,
                   "To cover all %zu pointings, give -phase-centre %.5fdeg %+.5fdeg -size %.0f "
                   "%.0f -scale %.6gasec",
                   setup->pointings.count, skw_degrees(centre.ra), skw_degrees(centre.dec),
                   sides[0], sides[1], scale / SKW_ARCSEC);
  else
    (void)snprintf(text, size, "No image of this scale can cover all %zu pointings: choose fewer",
                   setup->pointings.count);
}

static bool is_in_image(const skw_geometry *g, const skw_pointing *pointing) {
  const double *direction = pointing->rotation.matrix[2];
  return direction[2] > 0 && fabs(direction[0] - g->centre_l) <= 0.5 * g->width * g->pixel_l &&
         fabs(direction[1] - g->centre_m) <= 0.5 * g->height * g->pixel_m;
}

void skw_setup_check_mosaic(const skw_job_setup *setup) {
  const skw_job_settings *settings = setup->settings;
  const skw_pointings *pointings = &setup->pointings;
  if (!settings->grid_with_beam || settings->predict || pointings->count < 2)
    return;
  size_t missed = 0;
  for (size_t p = 0; p < pointings->count; p++)
    missed += !is_in_image(&setup->frame.geometry, &pointings->items[p]);
  const bool chosen = (settings->phase_centre.given || settings->shift.given) && settings->size[0];
  char advice[256];
  suggest(setup, advice, sizeof advice);
  if (missed > 0 && !chosen)
    skw_log(setup->context, SKW_LOG_WARNING, "the image misses %zu of the pointings. %s", missed,
            advice);
  else if (settings->dry_run)
    skw_log(setup->context, SKW_LOG_INFO, "%s", advice);
}
