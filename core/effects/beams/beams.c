#include "effects/beams/beams.h"

#include "math/coordinates.h"

/* In the effects' widths: from a pointing set's first pointing, and from its nearest. */
static const double pointing_set_radius = 1, pointing_set_gap = 0.2;
/* Outside a patch, the beams are below this share of the tolerance. */
static const double outside_patch = 0.3;
/* A patch with more of a side than this takes it all, since a centred one is cheaper. */
static const double nearly_all = 0.85;

/* The last row of a rotation is the direction that it turns to. */
static double chord_between(const skw_pointing *a, const skw_pointing *b) {
  const double *one = a->rotation.matrix[2], *other = b->rotation.matrix[2];
  return hypot(hypot(one[0] - other[0], one[1] - other[1]), one[2] - other[2]);
}

static size_t choose_pointing_set(const skw_beams *beams, size_t added, double width) {
  const skw_pointing *pointings = beams->request.pointings->items;
  for (size_t near = 0; near < added; near++) {
    if (chord_between(&pointings[added], &pointings[near]) > pointing_set_gap * width)
      continue;
    size_t first = 0;
    while (beams->pointing_sets[first] != beams->pointing_sets[near])
      first++;
    if (chord_between(&pointings[added], &pointings[first]) <= pointing_set_radius * width)
      return beams->pointing_sets[near];
  }
  return beams->pointing_set_count;
}

static double find_reach(const skw_beams *beams) {
  enum { PROBES = 8 };
  const skw_range channels = beams->observation->band.channels;
  const double *frequencies = beams->observation->frequencies;
  const double lowest = frequencies[channels.first], highest = frequencies[channels.end - 1];
  double nearest = M_PI;
  for (size_t e = 0; skw_beams_are_gridded(beams) && e < beams->effects.count; e++) {
    const skw_effect *effect = &beams->effects.items[e];
    double reach = effect->reach ? 0 : M_PI;
    for (int i = 0; effect->reach && i <= PROBES; i++)
      reach = fmax(reach, effect->reach(effect->user, lowest + (highest - lowest) * i / PROBES,
                                        outside_patch * beams->request.tolerance));
    nearest = fmin(nearest, reach);
  }
  return nearest;
}

/* The pixels along one axis that a set sees. It keeps half of its width even at the image's edge,
 * because its share of the PSF is no wider than they are. */
static skw_range seen_pixels(const skw_beams *beams, size_t set, double reach, int axis) {
  const skw_geometry *g = &beams->grid.geometry;
  const double side = axis ? g->height : g->width;
  double low = INFINITY, high = -INFINITY;
  for (size_t p = 0; p < beams->pointing_count; p++)
    for (int sign = -1; sign <= 1 && beams->pointing_sets[p] == set; sign += 2) {
      const double cosine = beams->request.pointings->items[p].rotation.matrix[2][axis];
      const double angle = asin(fmax(-1, fmin(1, cosine))) + sign * reach;
      const double edge = sin(fmax(-M_PI_2, fmin(M_PI_2, angle)));
      const double pixel = axis ? skw_pixel_y(g, edge) : skw_pixel_x(g, edge);
      low = fmin(low, 2 * floor(pixel / 2));
      high = fmax(high, 2 * floor(pixel / 2) + 2);
    }
  const double fewest = 2 * ceil(reach / (axis ? g->pixel_m : g->pixel_l) / 2);
  low = fmax(0, fmin(low, side - fewest));
  high = fmin(side, fmax(high, low + fewest));
  return high - low > nearly_all * side ? (skw_range){0, (size_t)side}
                                        : (skw_range){(size_t)low, (size_t)high};
}

skw_patch skw_patch_of(const skw_geometry *g, skw_range x, skw_range y) {
  skw_patch patch = {x.first, y.first, *g};
  patch.geometry.width = (uint32_t)skw_range_size(x);
  patch.geometry.height = (uint32_t)skw_range_size(y);
  patch.geometry.centre_l = skw_pixel_l(g, 0.5 * (double)(x.first + x.end));
  patch.geometry.centre_m = skw_pixel_m(g, 0.5 * (double)(y.first + y.end));
  const bool in_sky = hypot(patch.geometry.centre_l, patch.geometry.centre_m) < 0.95;
  return in_sky ? patch : (skw_patch){0, 0, *g};
}

skw_status skw_beams_create(const skw_observation *observation, const skw_geometry *geometry,
                            const skw_effects *effects, const skw_beam_request *request,
                            skw_beams **created) {
  skw_beams *beams = *created = skw_allocate(1, sizeof *beams);
  if (!beams)
    return SKW_ERROR_MEMORY;
  const skw_effect all = skw_effects_summary(effects);
  const size_t count = request->pointings->count;
  /* Cubic interpolation at these steps takes about a tenth of a tolerance of 1e-4. */
  const double refinement = fmin(1, pow(request->tolerance / 1e-4, 0.25));
  const double voltage_band = fmax(all.bandwidth[0], all.bandwidth[1]);
  /* A mean by baseline is dear, and its models are rough, so it is interpolated only to 1e-3. */
  const bool by_baseline = all.shape != SKW_JONES_SCALAR;
  const double step = (by_baseline ? 3 : refinement) / (56 * voltage_band);
  /* A table's corners and edges are as sharp as its maps allow. */
  *beams = (skw_beams){.request = *request,
                       .effects = *effects,
                       .aperture = all.aperture,
                       .by_baseline = by_baseline,
                       .observation = observation,
                       .step = step,
                       .knot_fraction = refinement * (isfinite(all.aperture) ? 0.03 : 0.005),
                       .bandwidth = isfinite(all.aperture) ? 0.15 / step : 0.5 / step,
                       .pointing_count = count,
                       .pointing_sets = skw_allocate(count, sizeof(size_t)),
                       .patches = skw_allocate(count, sizeof(skw_patch))};
  if (!beams->pointing_sets || !beams->patches)
    return SKW_ERROR_MEMORY;
  skw_beam_grid_init(&beams->grid, geometry, step, skw_context_services(observation->context)->isa);
  for (size_t p = 0; p < count; p++) {
    beams->pointing_sets[p] = choose_pointing_set(beams, p, all.width);
    beams->pointing_set_count += beams->pointing_sets[p] == beams->pointing_set_count;
  }
  /* A lone set keeps the whole image, and with it the whole PSF. */
  const double reach = beams->pointing_set_count > 1 ? find_reach(beams) : M_PI;
  for (size_t set = 0; set < beams->pointing_set_count; set++)
    beams->patches[set] = skw_patch_of(geometry, seen_pixels(beams, set, reach, 0),
                                       seen_pixels(beams, set, reach, 1));
  return SKW_OK;
}

void skw_beams_destroy(skw_beams *beams) {
  if (!beams)
    return;
  skw_release(beams->pointing_sets);
  skw_release(beams->patches);
  skw_release(beams);
}

size_t skw_beams_pointing(const skw_beams *beams, const skw_slab *slab) {
  return skw_pointing_of(beams->request.pointings, slab);
}

size_t skw_beams_pointing_set(const skw_beams *beams, const skw_slab *slab) {
  return skw_beams_are_gridded(beams) ? beams->pointing_sets[skw_beams_pointing(beams, slab)] : 0;
}

double skw_beams_delay(const skw_beams *beams) {
  if (!skw_beams_are_gridded(beams))
    return 0;
  double furthest = 0;
  for (size_t p = 0; p < beams->pointing_count; p++) {
    const skw_geometry *g = &beams->patches[beams->pointing_sets[p]].geometry;
    const double *axis = beams->request.pointings->items[p].rotation.matrix[2];
    furthest = fmax(furthest, hypot(axis[0] - g->centre_l, axis[1] - g->centre_m) +
                                  0.5 * hypot(g->width * g->pixel_l, g->height * g->pixel_m));
  }
  return beams->aperture * fmin(1, furthest);
}
