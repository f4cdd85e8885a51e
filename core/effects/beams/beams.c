#include "effects/beams/beams.h"

/* In the effects' widths: from a pointing set's first pointing, and from its nearest. */
static const double pointing_set_radius = 1, pointing_set_gap = 0.2;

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
  *beams = (skw_beams){.request = *request,
                       .effects = *effects,
                       .aperture = all.aperture,
                       .observation = observation,
                       .knot_fraction = refinement * (isfinite(all.aperture) ? 0.03 : 0.005),
                       .pointing_count = count,
                       .pointing_sets = skw_allocate(count, sizeof(size_t))};
  if (!beams->pointing_sets)
    return SKW_ERROR_MEMORY;
  skw_beam_grid_init(&beams->grid, geometry,
                     refinement / (56 * fmax(all.bandwidth[0], all.bandwidth[1])));
  for (size_t p = 0; p < count; p++) {
    beams->pointing_sets[p] = choose_pointing_set(beams, p, all.width);
    beams->pointing_set_count += beams->pointing_sets[p] == beams->pointing_set_count;
  }
  return SKW_OK;
}

void skw_beams_destroy(skw_beams *beams) {
  if (beams)
    skw_release(beams->pointing_sets);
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
  const skw_geometry *g = &beams->grid.geometry;
  double furthest = 0;
  for (size_t p = 0; p < beams->pointing_count; p++) {
    const double *axis = beams->request.pointings->items[p].rotation.matrix[2];
    furthest = fmax(furthest, hypot(axis[0] - g->centre_l, axis[1] - g->centre_m));
  }
  const double corner = 0.5 * hypot(g->width * g->pixel_l, g->height * g->pixel_m);
  return beams->aperture * fmin(1, furthest + corner);
}
