#include "mosaic/resolution.h"

#include <stdlib.h>

#include "math/ordering.h"
#include "math/units.h"

/* Pixels across a beam. With fewer, a point's sum depends on where it falls in the mosaic, and
 * interpolating a tile changes its peak by over 1.5 %. */
#define LEAST_SAMPLING 2.0
#define GOOD_SAMPLING 2.5

skw_ellipse skw_resolution_in_tile(const skw_projection *projection, const skw_tile *tile,
                                   skw_ellipse beam) {
  return skw_ellipse_stretched(
      beam, skw_stretch_inverse(skw_projection_stretch(projection, &tile->frame)));
}

/* One poor tile blurs them all. */
static skw_status warn_of_widest(skw_context *context, const skw_tile *tiles, size_t count) {
  double *areas = skw_allocate(count, sizeof *areas);
  if (!areas)
    return SKW_ERROR_MEMORY;
  size_t widest = 0;
  for (size_t i = 0; i < count; i++) {
    areas[i] = skw_ellipse_area(tiles[i].beam);
    widest = areas[i] > areas[widest] ? i : widest;
  }
  qsort(areas, count, sizeof *areas, skw_compare_doubles);
  const double ratio = areas[count - 1] / areas[(count - 1) / 2];
  if (ratio > 2)
    skw_log(context, SKW_LOG_WARNING,
            "the restoring beam of %s has %.3g times the median area, and sets the resolution",
            tiles[widest].path, ratio);
  skw_release(areas);
  return SKW_OK;
}

static skw_status check_reachable(const skw_tile *tiles, const skw_ellipse *beams, size_t count,
                                  skw_ellipse wanted) {
  const double rounding = 1e-3; /* of a beam that was copied from a log */
  for (size_t i = 0; i < count; i++)
    if (skw_ellipse_excess(beams[i], wanted) > 1 + rounding) {
      const skw_restoring_beam least = skw_ellipse_beam(skw_ellipses_enclose(beams, count));
      return skw_fail(SKW_ERROR_ARGUMENT,
                      "the chosen beam does not enclose that of %s; the finest that suits every "
                      "tile is %.5g x %.5g asec at %.2f deg",
                      tiles[i].path, least.major / SKW_ARCSEC, least.minor / SKW_ARCSEC,
                      skw_degrees(least.angle));
    }
  return SKW_OK;
}

static skw_status check_sampling(skw_context *context, double pixel, const skw_tile *tiles,
                                 size_t count, skw_ellipse beam) {
  const skw_tile *worst = tiles;
  double fewest = INFINITY, finest = INFINITY;
  for (const skw_tile *tile = tiles; tile < tiles + count; tile++) {
    const skw_geometry *g = &tile->frame.geometry;
    const double across = skw_ellipse_beam(tile->beam).minor / fmax(g->pixel_l, g->pixel_m);
    worst = across < fewest ? tile : worst;
    fewest = fmin(fewest, across);
    finest = fmin(finest, fmin(g->pixel_l, g->pixel_m));
  }
  const double minor = skw_ellipse_beam(beam).minor;
  if (pixel > 1.001 * finest && minor < 0.999 * LEAST_SAMPLING * pixel)
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "pixels of %.4g asec would lose flux from a beam of %.4g asec: give a smaller "
                    "-scale, or a -beam-size of at least %.4g asec",
                    pixel / SKW_ARCSEC, minor / SKW_ARCSEC, LEAST_SAMPLING * pixel / SKW_ARCSEC);
  if (fewest < 0.999 * GOOD_SAMPLING)
    skw_log(context, SKW_LOG_WARNING,
            "%s has only %.2g pixels across its restoring beam, so regridding lowers its peaks",
            worst->path, fewest);
  return SKW_OK;
}

skw_status skw_resolution_choose(skw_context *context, const skw_mosaic_options *options,
                                 const skw_projection *projection, const skw_tile *tiles,
                                 size_t count, skw_ellipse *beam) {
  skw_ellipse *beams = skw_allocate(count, sizeof *beams);
  if (!beams)
    return SKW_ERROR_MEMORY;
  for (size_t i = 0; i < count; i++)
    beams[i] =
        skw_ellipse_stretched(tiles[i].beam, skw_projection_stretch(projection, &tiles[i].frame));
  const skw_restoring_beam given = {options->beam_major, options->beam_minor, options->beam_angle};
  *beam = given.major > 0 ? skw_ellipse_of(given) : skw_ellipses_enclose(beams, count);
  const skw_status status = given.major > 0 ? check_reachable(tiles, beams, count, *beam)
                                            : warn_of_widest(context, tiles, count);
  skw_release(beams);
  return status == SKW_OK ? check_sampling(context, options->pixel, tiles, count, *beam) : status;
}
