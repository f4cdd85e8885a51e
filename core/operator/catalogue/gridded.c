/* Many points at once: an image for each term of their series, and a transform of each. Gaussians
 * are left to the direct sum, which gives them no w-term within their own width. */
#include "gridding/compress.h"
#include "operator/catalogue/view.h"
#include "sky/draw.h"

enum { RINGS = 40, RINGS_AN_OCTAVE = 4, BYTES_A_PIXEL = 24, SMALLEST_SIDE = 64 };

/* In the time of one source at one node of the direct sum. */
static const double cost_of_pixel = 40, cost_of_node = 70, cost_of_drawing = 4000;
static const double cost_of_planning = 2e7;

static const double finest_fringe = 0.4; /* turns a pixel */
static const double widest_square = 0.5; /* in l and m from the centre */

/* The points with at most so many terms, within a square about the field's centre. */
typedef struct choice {
  skw_geometry geometry;
  double radius, saving;
  int terms;
} choice;

typedef struct drawing {
  skw_component *components;
  float *fluxes, *image;
  float *factors; /* of one term, for each channel of a block */
  skw_complex *term;
  skw_transform *transform;
  skw_mirror mirror;
} drawing;

static skw_pen pen_for(double tolerance) {
  const double sharpness = 2.5 - log(tolerance);
  return (skw_pen){1.1 * sharpness / (2 * M_PI * (0.5 - finest_fringe)), sharpness};
}

/* Infinite for a source that cannot be gridded. */
static double radius_of(const skw_seen_source *seen) {
  const skw_component *c = &seen->component;
  const double radius = fmax(fabs(c->l), fabs(c->m));
  const bool suits = seen->route == SKW_ROUTE_NODES && c->uu + c->vv == 0;
  return suits && radius <= widest_square ? radius : INFINITY;
}

/* The largest |u| or |v|, and the largest |w|, in wavelengths. */
static void find_reach(const skw_view *view, const skw_coordinates *coordinates, double reach[2]) {
  double uv = 0, w = 0;
#pragma omp parallel num_threads(skw_context_threads(view->context)) reduction(max : uv, w)
  for (size_t b = 0; b < coordinates->block_count; b++) {
    const double *uvw = coordinates->blocks[b].uvw;
#pragma omp for nowait
    for (size_t r = 0; r < coordinates->blocks[b].rows; r++) {
      uv = fmax(uv, fmax(fabs(uvw[3 * r]), fabs(uvw[3 * r + 1])));
      w = fmax(w, fabs(uvw[3 * r + 2]));
    }
  }
  reach[0] = uv * (view->middle + view->half);
  reach[1] = w * (view->middle + view->half);
}

/* False if no such image fits the memory. Away from the centre, w adds to a fringe's frequency. */
static bool find_geometry(const skw_view *view, const double reach[2], double radius,
                          skw_geometry *geometry) {
  const double margin = pen_for(view->request->tolerance).reach + 2, edge = 1.2 * radius;
  const double fringe = reach[0] + reach[1] * edge / sqrt(1 - 2 * edge * edge);
  const double pixel = fmin(finest_fringe / fringe, (edge - radius) / margin);
  const double side = fmax(SMALLEST_SIDE, 2 * ceil(radius / pixel + margin));
  if (!(side * side * BYTES_A_PIXEL < 0.5 * (double)skw_memory_budget(view->context)))
    return false;
  *geometry = (skw_geometry){sizeof *geometry, (uint32_t)side, (uint32_t)side, pixel, pixel, 0, 0};
  return true;
}

static double ring_radius(double outermost, int ring) {
  return outermost * exp2(-(double)ring / RINGS_AN_OCTAVE);
}

/* counts[ring][terms] is of the points within that ring that have just so many terms. */
static double count_points(const skw_view *view, double counts[RINGS][SKW_VIEW_TERMS + 1]) {
  const skw_seen_source *end = view->sources + view->request->sky->count;
  double outermost = 0;
  for (const skw_seen_source *seen = view->sources; seen < end; seen++)
    if (isfinite(radius_of(seen)))
      outermost = fmax(outermost, radius_of(seen));
  for (const skw_seen_source *seen = view->sources; seen < end; seen++)
    for (int ring = 0; ring < RINGS && radius_of(seen) <= ring_radius(outermost, ring); ring++)
      counts[ring][seen->term_count]++;
  return outermost;
}

static choice choose(const skw_view *view, const skw_coordinates *coordinates) {
  const bool forced = view->request->method == SKW_SUM_GRIDDED;
  const double nodes = (double)skw_coordinates_count(coordinates);
  choice best = {0};
  if (view->request->method == SKW_SUM_DIRECT ||
      (!forced && (double)skw_view_count(view, SKW_ROUTE_NODES) < 2 * cost_of_node))
    return best;
  double counts[RINGS][SKW_VIEW_TERMS + 1] = {0}, reach[2];
  const double outermost = count_points(view, counts);
  find_reach(view, coordinates, reach);
  for (int ring = 0; ring < RINGS && outermost > 0; ring++) {
    choice tried = {.radius = ring_radius(outermost, ring)};
    if (!find_geometry(view, reach, tried.radius, &tried.geometry))
      continue;
    const double pass =
        cost_of_pixel * tried.geometry.width * tried.geometry.height + cost_of_node * nodes;
    double points = 0;
    for (tried.terms = 1; tried.terms <= SKW_VIEW_TERMS; tried.terms++) {
      points += counts[ring][tried.terms];
      const double cost =
          cost_of_planning + cost_of_node * nodes + tried.terms * (pass + points * cost_of_drawing);
      tried.saving = forced ? points : points * nodes - cost;
      if (tried.saving > best.saving)
        best = tried;
    }
  }
  return best;
}

static void add_term(const skw_view *view, const skw_coordinates *coordinates, const drawing *d,
                     int order, skw_complex *values) {
  const skw_complex *term = d->term;
  for (size_t b = 0; b < coordinates->block_count; b++) {
    const skw_block *block = &coordinates->blocks[b];
    for (size_t c = 0; c < block->channels; c++) {
      const double t = skw_view_variable(view, block->wavenumbers[c]);
      d->factors[c] = (float)cos(order * acos(fmax(-1, fmin(1, t))));
    }
#pragma omp parallel for num_threads(skw_context_threads(view->context))
    for (size_t r = 0; r < block->rows; r++)
      for (size_t c = 0, i = r * block->channels; c < block->channels; c++, i++) {
        values[i].re += d->factors[c] * term[i].re;
        values[i].im += d->factors[c] * term[i].im;
      }
    values += block->rows * block->channels;
    term += block->rows * block->channels;
  }
}

static skw_status predict_terms(const skw_view *view, const choice *chosen, drawing *d,
                                const skw_coordinates *coordinates, skw_complex *values) {
  const double tolerance = view->request->tolerance;
  const skw_processor *primary = NULL;
  SKW_TRY(skw_primary(view->context, &primary));
  SKW_TRY(skw_transform_create(view->context, &chosen->geometry, SKW_GRIDDER_SHARE * tolerance,
                               coordinates, NULL, (skw_gridding){0}, &d->transform));
  const size_t pixels = (size_t)chosen->geometry.width * chosen->geometry.height;
  SKW_TRY(skw_mirror_output(primary, d->image, pixels * sizeof *d->image, &d->mirror));
  for (int order = 0; order < chosen->terms; order++) {
    size_t count = 0;
    for (size_t s = 0; s < view->request->sky->count; s++)
      if (view->sources[s].route == SKW_ROUTE_GRID) {
        d->components[count] = view->sources[s].component;
        d->fluxes[count++] = view->sources[s].series[order];
      }
    SKW_TRY(skw_draw_components(skw_context_services(view->context), &chosen->geometry,
                                pen_for(tolerance), count, d->components, d->fluxes, d->image));
    SKW_TRY(skw_mirror_push(&d->mirror));
    SKW_TRY(skw_transform_predict(d->transform, d->mirror.buffer, order ? d->term : values));
    if (order)
      add_term(view, coordinates, d, order, values);
  }
  return SKW_OK;
}

skw_status skw_view_grid(skw_view *view, const skw_coordinates *coordinates, skw_complex *values) {
  const choice chosen = choose(view, coordinates);
  if (chosen.terms == 0)
    return SKW_OK;
  for (size_t s = 0; s < view->request->sky->count; s++)
    if (radius_of(&view->sources[s]) <= chosen.radius &&
        view->sources[s].term_count <= chosen.terms)
      view->sources[s].route = SKW_ROUTE_GRID;
  const size_t count = skw_view_count(view, SKW_ROUTE_GRID);
  const size_t nodes = skw_coordinates_count(coordinates);
  skw_log(view->context, SKW_LOG_VERBOSE, "Gridding %zu points on %u x %u pixels, in %d terms",
          count, chosen.geometry.width, chosen.geometry.height, chosen.terms);
  drawing d = {.components = skw_allocate(count, sizeof *d.components),
               .fluxes = skw_allocate(count, sizeof *d.fluxes),
               .image = skw_allocate(chosen.geometry.height, chosen.geometry.width * sizeof(float)),
               .factors = skw_allocate(nodes, sizeof *d.factors),
               .term = skw_allocate(nodes, sizeof *d.term)};
  const skw_status status = d.components && d.fluxes && d.image && d.factors && d.term
                                ? predict_terms(view, &chosen, &d, coordinates, values)
                                : SKW_ERROR_MEMORY;
  skw_transform_destroy(d.transform);
  skw_mirror_close(&d.mirror);
  void *arrays[] = {d.components, d.fluxes, d.image, d.factors, d.term};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    skw_release(arrays[i]);
  return status;
}
