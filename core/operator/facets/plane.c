#include "operator/facets/plane.h"

#include "effects/facets/feather.h"
#include "math/coordinates.h"
#include "math/solve.h"

enum { ROWS_A_SUM = 128, LEAST_ALLOWANCE = 160 << 20 };

static const skw_facets *facets_of(const skw_operator *op) {
  return op->settings.effects.facets;
}

static skw_status need_powers(const skw_operator *op, skw_facet_plane *own) {
  if (!own->powers)
    own->powers = skw_allocate_zeroed(facets_of(op)->map.count, sizeof *own->powers);
  return own->powers ? SKW_OK : SKW_ERROR_MEMORY;
}

/* Rows stay in the cache for all the facets. */
static void add_powers(const skw_operator *op, const skw_facet_part *part,
                       skw_facet_powers *powers) {
  const skw_part_loops *loops =
      SKW_PICK_VARIANT(skw_context_services(op->context)->isa, skw_part_loops);
  const size_t count = facets_of(op)->map.count, rows = part->rows.rows;
  double *sums = powers[0][0];
#pragma omp parallel for num_threads(skw_context_threads(op->context)) schedule(dynamic) reduction(+ : sums[:count * sizeof *powers / sizeof *sums])
  for (size_t first = 0; first < rows; first += ROWS_A_SUM)
    for (size_t f = 0; f < count; f++)
      loops->add_powers(part, f,
                        (skw_range){first, first + ROWS_A_SUM < rows ? first + ROWS_A_SUM : rows},
                        ((skw_facet_powers *)sums)[f]);
}

/* A pass needs room for one patch's nodes beside the part. */
static size_t bytes_of(const skw_operator *op, const skw_facet_part *part) {
  return part->bytes +
         skw_node_bytes(&op->settings,
                        (skw_amount){part->rows.rows, part->rows.rows * part->rows.channels},
                        SKW_PATCH_NODE_BYTES);
}

skw_status skw_facet_plane_load(skw_operator *op, skw_loaded_plane *plane, const skw_slab *slab,
                                bool *kept) {
  skw_facet_part *part = NULL;
  SKW_TRY(need_powers(op, &plane->facets));
  SKW_TRY(skw_facet_part_of(op->context, facets_of(op), slab, plane->extent.channels, &part));
  skw_span_begin(op->context, "mean gains");
  add_powers(op, part, plane->facets.powers);
  skw_span_end(op->context);
  *kept = op->residence == SKW_RESIDENT && bytes_of(op, part) <= skw_operator_room_left(op);
  if (!*kept) {
    skw_facet_part_destroy(part);
    return SKW_OK;
  }
  op->node_bytes += bytes_of(op, part);
  skw_facet_samples_add(&plane->facets.samples, part);
  return SKW_OK;
}

static size_t mixed_count(const skw_operator *op) {
  return facets_of(op)->hands ? op->polarizations : 1;
}

static double power_of(const skw_operator *op, const skw_facet_plane *own, size_t facet) {
  const size_t count =
      op->observation->selection.polarizations[0] == SKW_CORR_I ? 1 : mixed_count(op);
  double sum = 0;
  for (size_t p = 0; p < count; p++)
    sum += own->powers[facet][p][p];
  return sum / (double)count;
}

/* The mean beam in a facet's own direction, which may be outside the image. */
static float beam_at(const skw_plane_beam *beam, skw_sight sight) {
  const skw_geometry *g = &beam->beams->grid.geometry;
  float value = 0;
  skw_plane_beam_row(beam, (size_t)fmax(0, fmin(g->width - 1, round(skw_pixel_x(g, sight.l)))),
                     (size_t)fmax(0, fmin(g->height - 1, round(skw_pixel_y(g, sight.m)))), 1,
                     (skw_map_use){.to = &value});
  return value;
}

static skw_status respond(const skw_operator *op, skw_loaded_plane *plane) {
  const skw_facets *facets = facets_of(op);
  const skw_response_layout layout = skw_response_layout_of(&op->settings.effects);
  float *response = plane->facets.response = skw_allocate(layout.size, sizeof *response);
  if (!response)
    return SKW_ERROR_MEMORY;
  if (plane->beam.response)
    memcpy(response, plane->beam.response, layout.factors * sizeof *response);
  for (size_t f = 0; f < facets->map.count; f++) {
    const float root = (float)sqrt(power_of(op, &plane->facets, f));
    const float beam = facets->has_beam ? beam_at(&plane->beam, facets->map.sights[f]) : 1;
    response[layout.roots + f] = root;
    response[layout.factors + f] = beam > 0 ? root / beam : 0;
    if (root == 0 && plane->statistics->weight_sum > 0)
      skw_log(op->context, SKW_LOG_WARNING,
              "facet %zu has no gain at %.6g MHz, as when all its solutions are flagged, and is "
              "left at zero",
              f, 1e-6 * plane->channel->frequency);
  }
  return SKW_OK;
}

skw_status skw_facet_plane_finish(skw_operator *op, skw_loaded_plane *plane) {
  SKW_TRY(need_powers(op, &plane->facets));
  double *sums = plane->facets.powers[0][0];
  const size_t count = facets_of(op)->map.count * sizeof(skw_facet_powers) / sizeof *sums;
  SKW_TRY(
      skw_ranks_reduce(skw_same_planes(&op->observation->division), SKW_SUM_DOUBLES, sums, count));
  for (size_t i = 0; plane->statistics->weight_sum > 0 && i < count; i++)
    sums[i] /= plane->statistics->weight_sum;
  SKW_TRY(respond(op, plane));
  if (op->facet_work.facets)
    return SKW_OK;
  SKW_TRY(skw_facet_work_start(op->context, &op->settings, &op->facet_work));
  /* Choosing a facet's nodes again costs less than a pass, so they may not crowd out the samples.
   */
  const size_t wanted = LEAST_ALLOWANCE + op->node_bytes / 8, left = skw_operator_room_left(op);
  if (op->residence == SKW_RESIDENT && op->settings.model_terms)
    op->facet_work.allowance = wanted < left ? wanted : left;
  return SKW_OK;
}

skw_status skw_facet_plane_set_model(skw_operator *op, skw_loaded_plane *plane, size_t polarization,
                                     const skw_plane_model *model) {
  const float *roots = plane->facets.response + skw_response_layout_of(&op->settings.effects).roots;
  SKW_TRY(model->term_count ? skw_mirror_fetch(model->terms[0]) : SKW_OK);
  return SKW_TIMED(op->context, "draw model",
                   skw_facet_model_take(&facets_of(op)->map,
                                        model->term_count ? model->terms[0]->host : NULL, roots,
                                        &plane->facets.models[polarization]));
}

/* One image of a plane. */
typedef struct request {
  skw_operator *op;
  skw_loaded_plane *plane;
  size_t polarization;
  const skw_geometry *psf_patch; /* or NULL */
  const skw_patch_pass *psf_pass;
  float *pixels;
} request;

/* Undoes what the mean gains leak from one polarisation into another. False if nothing is seen. */
static bool find_mix(const request *wanted, skw_patch_pass *pass, double *scale) {
  const skw_facet_plane *own = &wanted->plane->facets;
  const size_t count = mixed_count(wanted->op);
  const double power = power_of(wanted->op, own, pass->facet);
  *scale = 1 / (sqrt(power) * wanted->plane->statistics->weight_sum);
  pass->mix[wanted->polarization] = 1;
  double transposed[SKW_MAX_POLARIZATIONS * SKW_MAX_POLARIZATIONS];
  for (size_t i = 0; i < count * count; i++)
    transposed[i] = own->powers[pass->facet][i % count][i / count] / power;
  return power > 0 && (count == 1 || skw_solve(count, transposed, pass->mix));
}

static skw_status add_samples(const request *wanted) {
  skw_facet_work *work = &wanted->op->facet_work;
  skw_facet_plane *own = &wanted->plane->facets;
  if (!own->samples.parts)
    return SKW_OK;
  if (wanted->psf_patch)
    return skw_facet_samples_psf(work, &own->samples, wanted->psf_patch, wanted->psf_pass,
                                 1 / wanted->plane->statistics->weight_sum, wanted->pixels);
  SKW_TRY(skw_facet_samples_subtract(work, &own->samples, own->models, 1));
  for (size_t f = 0; f < work->facets->map.count; f++) {
    skw_patch_pass pass = {.facet = f};
    double scale = 0;
    if (find_mix(wanted, &pass, &scale))
      SKW_TRY(skw_facet_samples_image(work, &own->samples, &pass, scale, wanted->pixels));
  }
  return SKW_OK;
}

static skw_status flush(const request *wanted) {
  const skw_status status = add_samples(wanted);
  skw_operator_drop_nodes(wanted->op);
  return status;
}

static skw_status stream_slab(void *user, const skw_slab *slab) {
  const request *wanted = user;
  skw_operator *op = wanted->op;
  skw_weight_sums known_already[SKW_MAX_POLARIZATIONS] = {0};
  skw_facet_part *part = NULL;
  if (!skw_operator_weigh(op, wanted->plane, slab, known_already))
    return SKW_OK;
  SKW_TRY(
      skw_facet_part_of(op->context, facets_of(op), slab, wanted->plane->extent.channels, &part));
  const skw_status status =
      bytes_of(op, part) <= skw_operator_room_left(op) ? SKW_OK : flush(wanted);
  op->node_bytes += bytes_of(op, part);
  skw_facet_samples_add(&wanted->plane->facets.samples, part);
  return status;
}

static skw_status add_all(request *wanted) {
  skw_operator *op = wanted->op;
  if (op->residence != SKW_STREAMED)
    return add_samples(wanted);
  SKW_TRY(skw_feed_visit(
      op->load.feed, op->context,
      &(skw_visit){op->load.place, wanted->plane->extent, true, stream_slab, wanted}));
  return flush(wanted);
}

skw_status skw_facet_plane_image(skw_operator *op, skw_loaded_plane *plane, size_t polarization,
                                 float *image) {
  SKW_TRY(add_all(&(request){op, plane, polarization, NULL, NULL, image}));
  return SKW_TIMED(
      op->context, "feather",
      skw_feather_finish(&facets_of(op)->map, skw_context_threads(op->context), image));
}

skw_status skw_facet_plane_psf(skw_operator *op, skw_loaded_plane *plane, const skw_geometry *patch,
                               const skw_patch_pass *pass, float *pixels) {
  return add_all(&(request){op, plane, 0, patch, pass, pixels});
}
