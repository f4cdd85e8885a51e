#include "effects/beams/beams.h"

/* In widths at half power: from a pointing set's first pointing, and from its nearest. */
static const double pointing_set_radius = 1, pointing_set_gap = 0.2;

static size_t find(const skw_beams *beams, const skw_field *field) {
  size_t p = 0;
  while (p < beams->pointing_count && (beams->pointings[p].ra != field->pointing_ra ||
                                       beams->pointings[p].dec != field->pointing_dec))
    p++;
  return p;
}

/* The last row of a rotation is the direction that it turns to. */
static double chord_between(const skw_pointing *a, const skw_pointing *b) {
  const double *one = a->rotation.matrix[2], *other = b->rotation.matrix[2];
  return hypot(hypot(one[0] - other[0], one[1] - other[1]), one[2] - other[2]);
}

static size_t choose_pointing_set(const skw_beams *beams, const skw_pointing *added, double width) {
  for (size_t p = 0; p < beams->pointing_count; p++) {
    const skw_pointing *near = &beams->pointings[p], *first = beams->pointings;
    if (chord_between(added, near) > pointing_set_gap * width)
      continue;
    while (first->pointing_set != near->pointing_set)
      first++;
    if (chord_between(added, first) <= pointing_set_radius * width)
      return near->pointing_set;
  }
  return beams->pointing_set_count;
}

static skw_status add_pointings(skw_beams *beams, const skw_input *input, double width) {
  const skw_set_info *info = input->reader->info;
  skw_pointing *longer =
      skw_reallocate(beams->pointings, beams->pointing_count + info->field_count, sizeof *longer);
  if (!longer)
    return SKW_ERROR_MEMORY;
  beams->pointings = longer;
  for (size_t f = 0; f < info->field_count; f++) {
    const skw_field *field = &info->fields[f];
    if (!input->fields[f] || find(beams, field) < beams->pointing_count)
      continue;
    if (!isfinite(field->pointing_ra + field->pointing_dec))
      return skw_fail(SKW_ERROR_INPUT, "%s: field %zu has no finite pointing for the primary beam",
                      input->reader->path, f);
    skw_pointing added = {field->pointing_ra, field->pointing_dec,
                          skw_pointing_from(beams->observation->ra, beams->observation->dec,
                                            field->pointing_ra, field->pointing_dec),
                          0};
    added.pointing_set = choose_pointing_set(beams, &added, width);
    beams->pointing_set_count += added.pointing_set == beams->pointing_set_count;
    beams->pointings[beams->pointing_count++] = added;
  }
  return SKW_OK;
}

skw_status skw_beams_create(const skw_observation *observation, const skw_geometry *geometry,
                            const skw_beam_request *request, skw_beams **created) {
  skw_beams *beams = *created = skw_allocate_zeroed(1, sizeof *beams);
  if (!beams)
    return SKW_ERROR_MEMORY;
  beams->request = *request;
  beams->observation = observation;
  const double highest = observation->frequencies[observation->band.channels.end - 1];
  const double width = 100 * skw_primary_beam_step(request->model, highest);
  /* Cubic interpolation at these steps takes about a tenth of a tolerance of 1e-4. */
  const double refinement = fmin(1, pow(request->tolerance / 1e-4, 0.25));
  skw_beam_grid_init(&beams->grid, geometry,
                     refinement * skw_primary_beam_refinement(request->model) * width / 28);
  beams->knot_fraction =
      refinement * (isfinite(skw_primary_beam_aperture(request->model)) ? 0.03 : 0.005);
  for (size_t i = 0; i < observation->input_count; i++)
    SKW_TRY(add_pointings(beams, &observation->inputs[i], width));
  return SKW_OK;
}

void skw_beams_destroy(skw_beams *beams) {
  if (beams)
    skw_release(beams->pointings);
  skw_release(beams);
}

size_t skw_beams_pointing(const skw_beams *beams, const skw_slab *slab) {
  return find(beams, &slab->input->reader->info->fields[slab->field]);
}

size_t skw_beams_pointing_set(const skw_beams *beams, const skw_slab *slab) {
  return skw_beams_are_gridded(beams)
             ? beams->pointings[skw_beams_pointing(beams, slab)].pointing_set
             : 0;
}

double skw_beams_delay(const skw_beams *beams) {
  if (!skw_beams_are_gridded(beams))
    return 0;
  const skw_geometry *g = &beams->grid.geometry;
  double furthest = 0;
  for (size_t p = 0; p < beams->pointing_count; p++) {
    const double *axis = beams->pointings[p].rotation.matrix[2];
    furthest = fmax(furthest, hypot(axis[0] - g->centre_l, axis[1] - g->centre_m));
  }
  const double corner = 0.5 * hypot(g->width * g->pixel_l, g->height * g->pixel_m);
  return skw_primary_beam_aperture(beams->request.model) * fmin(1, furthest + corner);
}
