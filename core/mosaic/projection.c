#include "mosaic/projection.h"

#include <stdlib.h>

#include "math/coordinates.h"
#include "math/ordering.h"
#include "math/units.h"

enum { SIDE_POINTS = 256, LONGEST_SIDE = 1 << 24 };

#define TURN (2 * M_PI)
#define SIN_RADIUS (10 * SKW_DEGREE) /* at which SIN squeezes a tile by 1.5 % */
#define SIN_LIMIT (45 * SKW_DEGREE)

/* The least and the greatest of each coordinate of the plane. NaN if the plane cannot hold it. */
typedef struct extent {
  double low[2], high[2];
} extent;

const char *skw_projection_name(skw_projection_kind kind) {
  static const char *const names[] = {"any", "SIN", "CEA", "ZEA"};
  return names[kind];
}

/* From a tile's l and m to the projection's l, m and n. The horizon stands in for what is beyond.
 */
static void direction_of(const skw_projection *projection, const skw_fits_frame *tile, double l,
                         double m, double direction[3]) {
  const double shrink = 1 / fmax(1, hypot(l, m) / 0.9999);
  direction[0] = shrink * l;
  direction[1] = shrink * m;
  direction[2] = sqrt(1 - shrink * shrink * (l * l + m * m));
  const skw_rotation turn =
      skw_rotation_between(tile->ra, tile->dec, projection->ra, projection->dec);
  (void)skw_rotate(&turn, direction);
}

static void to_plane(const skw_projection *projection, const skw_fits_frame *tile, double l,
                     double m, double plane[2]) {
  double d[3];
  direction_of(projection, tile, l, m, d);
  const double factor = projection->kind == SKW_PROJECTION_CEA   ? 1
                        : projection->kind == SKW_PROJECTION_SIN ? (d[2] > 0 ? 1 : NAN)
                        : d[2] > -0.9                            ? sqrt(2 / (1 + d[2]))
                                                                 : NAN;
  plane[0] = projection->kind == SKW_PROJECTION_CEA ? atan2(d[0], d[2]) : factor * d[0];
  plane[1] = factor * d[1];
}

static bool holds(const skw_fits_frame *tile, double ra, double dec) {
  const skw_geometry *g = &tile->geometry;
  const skw_rotation turn = skw_rotation_between(ra, dec, tile->ra, tile->dec);
  const double x = skw_pixel_x(g, turn.matrix[0][2]), y = skw_pixel_y(g, turn.matrix[1][2]);
  return turn.matrix[2][2] > 0 && x > -1 && x < g->width && y > -1 && y < g->height;
}

/* Its border bounds a tile, unless it holds a point that the projection tears open. */
static extent tile_extent(const skw_projection *projection, const skw_fits_frame *tile) {
  const bool cylinder = projection->kind == SKW_PROJECTION_CEA;
  const extent nowhere = {{NAN, NAN}, {NAN, NAN}};
  if (cylinder ? holds(tile, 0, M_PI_2) || holds(tile, 0, -M_PI_2)
               : holds(tile, projection->ra + M_PI, -projection->dec))
    return nowhere;
  const skw_geometry *g = &tile->geometry;
  double middle[2], at[2];
  to_plane(projection, tile, g->centre_l, g->centre_m, middle);
  extent found = {{middle[0], middle[1]}, {middle[0], middle[1]}};
  for (int side = 0; side < 4; side++)
    for (int point = 0; point <= SIDE_POINTS; point++) {
      const double along = (double)point / SIDE_POINTS, across = side & 1;
      to_plane(projection, tile, skw_pixel_l(g, (side & 2 ? along : across) * (g->width - 1)),
               skw_pixel_m(g, (side & 2 ? across : along) * (g->height - 1)), at);
      if (isnan(at[0]))
        return nowhere;
      if (cylinder)
        at[0] = middle[0] + remainder(at[0] - middle[0], TURN);
      for (int axis = 0; axis < 2; axis++) {
        found.low[axis] = fmin(found.low[axis], at[axis]);
        found.high[axis] = fmax(found.high[axis], at[axis]);
      }
    }
  return found;
}

/* Returns a tile that the projection cannot hold, or NULL. */
static const skw_tile *whole_extent(const skw_projection *projection, const skw_tile *tiles,
                                    size_t count, extent *whole) {
  *whole = (extent){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
  for (const skw_tile *tile = tiles; tile < tiles + count; tile++) {
    const extent part = tile_extent(projection, &tile->frame);
    if (isnan(part.low[0]))
      return tile;
    for (int axis = 0; axis < 2; axis++) {
      whole->low[axis] = fmin(whole->low[axis], part.low[axis]);
      whole->high[axis] = fmax(whole->high[axis], part.high[axis]);
    }
  }
  return NULL;
}

/* On the tiles' mean phase centre, so that tiles of one field keep their pixels. Returns how far
 * the furthest is. */
static double centre_on_tiles(const skw_tile *tiles, size_t count, skw_projection *projection) {
  double sum[3] = {0}, nearest = 1;
  for (const skw_tile *tile = tiles; tile < tiles + count; tile++) {
    const double east = tile->frame.ra - tiles->frame.ra;
    sum[0] += cos(tile->frame.dec) * cos(east);
    sum[1] += cos(tile->frame.dec) * sin(east);
    sum[2] += sin(tile->frame.dec);
  }
  projection->ra = skw_wrap_ra(tiles->frame.ra + atan2(sum[1], sum[0]));
  projection->dec = atan2(sum[2], hypot(sum[0], sum[1]));
  for (const skw_tile *tile = tiles; tile < tiles + count; tile++) {
    double direction[3];
    direction_of(projection, &tile->frame, 0, 0, direction);
    nearest = fmin(nearest, direction[2]);
  }
  return acos(fmax(nearest, -1));
}

/* Cuts the cylinder in the widest gap between the tiles, or at RA 0 if they leave none. */
static skw_status cut_cylinder(const skw_tile *tiles, size_t count, skw_projection *projection) {
  double(*spans)[2] = skw_allocate(count, sizeof *spans);
  if (!spans)
    return SKW_ERROR_MEMORY;
  double reached = -INFINITY, widest = 0, cut = 0;
  for (size_t i = 0; i < count; i++) {
    const extent part = tile_extent(projection, &tiles[i].frame);
    spans[i][0] = isnan(part.low[0]) ? 0 : skw_wrap_ra(part.low[0]);
    spans[i][1] = spans[i][0] + (part.high[0] - part.low[0]);
    reached = fmax(reached, spans[i][1] - TURN);
  }
  qsort(spans, count, sizeof *spans, skw_compare_doubles);
  for (size_t i = 0; i < count; i++) {
    if (spans[i][0] - reached > widest) {
      widest = spans[i][0] - reached;
      cut = reached + widest / 2;
    }
    reached = fmax(reached, spans[i][1]);
  }
  skw_release(spans);
  projection->ra = skw_wrap_ra(cut + M_PI);
  projection->closed = widest == 0;
  return SKW_OK;
}

/* The plane's origin falls on a pixel, or would if the grid reached it. */
static skw_status lay_grid(const extent *whole, const double steps[2], skw_projection *projection) {
  const double rounding = 1e-3;
  double sides[2], firsts[2];
  for (int axis = 0; axis < 2; axis++) {
    firsts[axis] = floor(whole->low[axis] / steps[axis] + rounding);
    sides[axis] =
        2 * ceil((ceil(whole->high[axis] / steps[axis] - rounding) - firsts[axis] + 1) / 2);
  }
  projection->closed |= projection->kind == SKW_PROJECTION_CEA && (sides[0] + 4) * steps[0] > TURN;
  if (projection->closed)
    sides[0] = 2 * ceil(M_PI / steps[0]);
  if (!(sides[0] <= LONGEST_SIDE && sides[1] <= LONGEST_SIDE))
    return skw_fail(SKW_ERROR_INPUT,
                    "the mosaic would have %.0f x %.0f pixels; the limit is %d on a side", sides[0],
                    sides[1], LONGEST_SIDE);
  const double step_l = projection->closed ? TURN / sides[0] : steps[0];
  projection->geometry = (skw_geometry){
      .struct_size = sizeof(skw_geometry),
      .width = (uint32_t)sides[0],
      .height = (uint32_t)sides[1],
      .pixel_l = step_l,
      .pixel_m = steps[1],
      .centre_l = (projection->closed ? -0.5 : firsts[0] + sides[0] / 2 - 1) * step_l,
      .centre_m = (firsts[1] + sides[1] / 2) * steps[1]};
  return SKW_OK;
}

static skw_status fit(const skw_tile *tiles, size_t count, skw_projection_kind kind, double pixel,
                      skw_projection *projection) {
  *projection = (skw_projection){.kind = kind};
  if (kind == SKW_PROJECTION_CEA)
    SKW_TRY(cut_cylinder(tiles, count, projection));
  else if (centre_on_tiles(tiles, count, projection) > SIN_LIMIT && kind == SKW_PROJECTION_SIN)
    return skw_fail(SKW_ERROR_INPUT,
                    "the SIN projection cannot hold tiles over %.0f degrees from their middle",
                    skw_degrees(SIN_LIMIT));
  extent whole;
  const skw_tile *outside = whole_extent(projection, tiles, count, &whole);
  if (outside)
    return skw_fail(SKW_ERROR_INPUT, "the %s projection cannot hold %s, which %s",
                    skw_projection_name(kind), outside->path,
                    kind == SKW_PROJECTION_CEA ? "covers a pole" : "is too far from the others");
  double steps[2] = {pixel, pixel};
  if (kind == SKW_PROJECTION_CEA) {
    const double nearest = fmax(0, fmax(whole.low[1], -whole.high[1]));
    const double furthest = fmax(whole.high[1], -whole.low[1]);
    steps[0] /= sqrt(1 - nearest * nearest);
    steps[1] *= sqrt(1 - furthest * furthest);
  }
  return lay_grid(&whole, steps, projection);
}

skw_status skw_projection_choose(const skw_tile *tiles, size_t count, skw_projection_kind wanted,
                                 double pixel, skw_projection *projection) {
  if (wanted != SKW_PROJECTION_AUTO)
    return fit(tiles, count, wanted, pixel, projection);
  if (centre_on_tiles(tiles, count, projection) <= SIN_RADIUS &&
      fit(tiles, count, SKW_PROJECTION_SIN, pixel, projection) == SKW_OK)
    return SKW_OK;
  /* North is up all over a cylinder, which is worth twice the pixels. */
  skw_projection disc;
  const bool fits_disc = fit(tiles, count, SKW_PROJECTION_ZEA, pixel, &disc) == SKW_OK;
  const skw_status status = fit(tiles, count, SKW_PROJECTION_CEA, pixel, projection);
  if (!fits_disc || status == SKW_ERROR_MEMORY ||
      (status == SKW_OK &&
       skw_pixel_count(&projection->geometry) <= 2 * skw_pixel_count(&disc.geometry)))
    return status;
  *projection = disc;
  return SKW_OK;
}

skw_footprint skw_projection_footprint(const skw_projection *projection,
                                       const skw_fits_frame *tile) {
  const skw_geometry *g = &projection->geometry;
  const extent part = tile_extent(projection, tile);
  double left = floor(skw_pixel_x(g, part.high[0])), right = ceil(skw_pixel_x(g, part.low[0])) + 1;
  if (!projection->closed) {
    left = fmax(left, 0);
    right = fmin(right, g->width);
  }
  return (skw_footprint){(long)left, (long)fmin(right, left + g->width),
                         (long)fmax(floor(skw_pixel_y(g, part.low[1])), 0),
                         (long)fmin(ceil(skw_pixel_y(g, part.high[1])) + 1, g->height)};
}

skw_stretch skw_projection_stretch(const skw_projection *projection, const skw_fits_frame *tile) {
  const double step = 1e-6, l = tile->geometry.centre_l, m = tile->geometry.centre_m;
  skw_stretch stretch;
  for (int axis = 0; axis < 2; axis++) {
    double before[2], after[2];
    to_plane(projection, tile, l - step * (1 - axis), m - step * axis, before);
    to_plane(projection, tile, l + step * (1 - axis), m + step * axis, after);
    const double sine = projection->kind == SKW_PROJECTION_CEA ? (before[1] + after[1]) / 2 : 0;
    const double cosine = sqrt(1 - sine * sine);
    stretch.matrix[0][axis] = remainder(after[0] - before[0], TURN) * cosine / (2 * step);
    stretch.matrix[1][axis] = (after[1] - before[1]) / cosine / (2 * step);
  }
  return stretch;
}

void skw_projection_locate(const skw_projection *projection, const skw_fits_frame *tile, size_t x,
                           size_t y, size_t count, double (*places)[2]) {
  const skw_geometry *g = &projection->geometry, own = tile->geometry;
  const skw_rotation turn =
      skw_rotation_between(projection->ra, projection->dec, tile->ra, tile->dec);
  const double first = skw_pixel_l(g, (double)x), m = skw_pixel_m(g, (double)y);
  /* Along a row of a cylinder, the direction turns by the same angle at each pixel. */
  const double sine = sin(g->pixel_l), cosine = cos(g->pixel_l), radius = sqrt(1 - m * m);
  double east = radius * sin(first), ahead = radius * cos(first);
  for (size_t i = 0; i < count; i++) {
    const double l = first - (double)i * g->pixel_l, square = l * l + m * m;
    double d[3] = {east, m, ahead};
    if (projection->kind == SKW_PROJECTION_CEA) {
      east = d[0] * cosine - d[2] * sine;
      ahead = d[2] * cosine + d[0] * sine;
    } else {
      const bool flat = projection->kind == SKW_PROJECTION_SIN;
      const double root = sqrt(1 - (flat ? square : square / 4));
      d[0] = flat ? l : l * root;
      d[1] = flat ? m : m * root;
      d[2] = flat ? root : 1 - square / 2;
    }
    (void)skw_rotate(&turn, d);
    places[i][0] = d[2] > 0 ? skw_pixel_x(&own, d[0]) : NAN;
    places[i][1] = skw_pixel_y(&own, d[1]);
  }
}
