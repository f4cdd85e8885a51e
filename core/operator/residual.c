#include "operator/residual.h"

#include "devices/pool.h"
#include "operator/sparse.h"

/* In nanoseconds of one core: what a rough pass saves, and what planning it costs on the host. */
static const double saved_a_node = 50, saved_a_pixel = 30, planning_a_node = 30, planning = 1e7;
static const double cores_a_gpu = 300;
/* Errors differ from sample to sample, so a pixel gets this much of the tolerance at most. */
static const double coherence = 0.3;
/* An update takes spectra as flat. A slope shows through the PSF's sidelobes, so it leaves about
 * this much for each unit of the channel's half width over its frequency. */
static const double slope_error = 0.03;

/* Through gridded beams. What the terms leave out is orthogonal to what they keep, so it shows only
 * in second order, and a patch's worst pixels lie in its margin. */
static const double beam_error = 1.5e-3;

/* One of the nodes' transforms, with the arrays of one polarisation. */
typedef struct route {
  const skw_operator *op;
  const skw_weighted_nodes *nodes;
  skw_transform *transform;
  double tolerance;
  const skw_complex *values; /* NULL for zeros */
  float *const *weights;     /* of each term */
  skw_attachment *const *attached_weights;
} route;

/* Takes one term's weighted prediction off the values, and leaves the rest in `*left`. */
static skw_status subtract_on_host(const route *way, size_t term, const skw_mirror *image,
                                   const skw_sparse_model *sparse, skw_complex **left) {
  skw_context *context = way->op->context;
  const skw_weighted_nodes *nodes = way->nodes;
  skw_complex *rest = skw_allocate(nodes->set.count, sizeof *rest);
  if (!rest)
    return SKW_ERROR_MEMORY;
  const skw_status status =
      sparse->found
          ? skw_sparse_predict(context, sparse, &nodes->set.coordinates, way->tolerance, rest)
          : skw_transform_predict(way->transform, image->buffer, rest);
  const skw_complex *values = *left ? *left : way->values;
  const float *weights = way->weights[term];
  const size_t count = status == SKW_OK ? nodes->set.count : 0;
#pragma omp parallel for simd num_threads(skw_context_threads(context)) schedule(dynamic, 1 << 16)
  for (size_t i = 0; i < count; i++) {
    /* A node that is left out of the plan has no weight, and no prediction. */
    const float weight = weights[i];
    const float re = weight != 0 ? weight * rest[i].re : 0,
                im = weight != 0 ? weight * rest[i].im : 0;
    rest[i] = (skw_complex){(values ? values[i].re : 0) - re, (values ? values[i].im : 0) - im};
  }
  skw_release(*left);
  *left = rest;
  return status;
}

/* Where the samples are on the host anyway, one image serves all the terms. Term 0 is left to the
 * fused pass unless it is sparse. Gives the number of terms that remain, the lowest. */
static skw_status subtract_terms(const route *way, const skw_plane_model *model, size_t *remaining,
                                 skw_complex **left) {
  const skw_operator *op = way->op;
  skw_status status = SKW_OK;
  *remaining = model->term_count;
  if (!skw_grids_on_host(op->primary))
    return SKW_OK;
  for (size_t t = model->term_count; status == SKW_OK && t-- > 0;) {
    skw_sparse_model sparse;
    status = skw_sparse_find(&op->settings, way->tolerance, model->terms[t],
                             &way->nodes->set.coordinates, &sparse);
    if (status == SKW_OK && (t > 0 || sparse.found)) {
      status = subtract_on_host(way, t, model->terms[t], &sparse, left);
      *remaining = t;
    }
    skw_sparse_release(&sparse);
  }
  return status;
}

static skw_status grid_terms(const route *way, const skw_plane_model *model, size_t terms,
                             skw_pass pass) {
  if (terms == 0)
    return skw_transform_image(way->transform, &pass);
  for (size_t t = 0; t < terms; t++) {
    pass.model = model->terms[t]->buffer;
    pass.weights = way->attached_weights[t];
    SKW_TRY(skw_transform_residual(way->transform, &pass));
    pass.values = NULL;
    pass.accumulate = true;
  }
  return SKW_OK;
}

static skw_status add_residual(const route *way, const skw_plane_model *model, skw_pass pass) {
  skw_complex *left = NULL;
  skw_attachment *attached = NULL;
  size_t terms = 0;
  skw_status status = subtract_terms(way, model, &terms, &left);
  if (status == SKW_OK && left) {
    status = skw_transform_attach_values(way->transform, left, &attached);
    pass.values = attached;
  }
  if (status == SKW_OK)
    status = grid_terms(way, model, terms, pass);
  skw_transform_detach(way->transform, attached);
  skw_release(left);
  return status;
}

static route exact_route(const skw_operator *op, const skw_weighted_nodes *nodes, size_t p) {
  return (route){op,
                 nodes,
                 nodes->set.transform,
                 op->settings.tolerance,
                 nodes->values[p],
                 nodes->weights[p],
                 nodes->attached_weights[p]};
}

skw_status skw_nodes_residual(skw_operator *op, skw_weighted_nodes *nodes, size_t polarization,
                              const skw_plane_model *model, skw_pass pass) {
  const route way = exact_route(op, nodes, polarization);
  return add_residual(&way, model, pass);
}

/* How many cores the gridding devices are worth. */
static double gridding_cores(skw_context *context) {
  const skw_pool *pool = skw_context_pool(context);
  double cores = skw_context_threads(context);
  for (const skw_worker *worker = pool->workers; worker < pool->workers + pool->count; worker++)
    if (skw_worker_grids(worker) && worker->processor.info.kind != SKW_DEVICE_CPU)
      cores += cores_a_gpu;
  return cores;
}

static size_t rough_bytes(const skw_weighted_nodes *nodes) {
  const skw_beam_plan *beams = nodes->set.beams.plan;
  return beams ? SKW_BEAM_TIER_BYTES * beams->nodes.count : SKW_ROUGH_NODE_BYTES * nodes->set.count;
}

static bool is_worth_planning(const skw_operator *op, const skw_weighted_nodes *nodes) {
  const skw_operator_settings *settings = &op->settings;
  const double count = (double)nodes->set.count;
  const double pixels = (double)settings->geometry.width * settings->geometry.height;
  const double saved =
      (saved_a_node * count + saved_a_pixel * pixels) / gridding_cores(op->context);
  const double spent = (planning_a_node * count + planning) / skw_context_threads(op->context);
  const size_t held = skw_operator_factor_bytes(op) + skw_feed_room_taken(op->load.feed) +
                      op->node_bytes + rough_bytes(nodes);
  return op->residence == SKW_RESIDENT && settings->gridding.method == SKW_GRIDDING_W &&
         settings->tolerance <= 0.1 * SKW_ROUGH_TOLERANCE && saved > spent &&
         held <= settings->memory.room;
}

skw_status skw_nodes_plan_rough(skw_operator *op, skw_weighted_nodes *nodes) {
  if (nodes->rough || !is_worth_planning(op, nodes))
    return SKW_OK;
  op->node_bytes += rough_bytes(nodes);
  skw_gridding gridding = skw_whole_gridding(&op->settings);
  gridding.like = nodes->set.transform;
  SKW_TRY(SKW_TIMED(op->context, "plan",
                    skw_transform_create(op->context, &op->settings.geometry, SKW_ROUGH_TOLERANCE,
                                         &nodes->set.coordinates,
                                         nodes->mask ? nodes->mask : nodes->weights[0][0], gridding,
                                         &nodes->rough)));
  for (size_t p = 0; p < nodes->polarizations; p++)
    SKW_TRY(
        skw_transform_attach_weights(nodes->rough, nodes->weights[p][0], &nodes->rough_weights[p]));
  return SKW_OK;
}

void skw_nodes_allow_tiers(skw_operator *op, skw_weighted_nodes *nodes) {
  if (!nodes->set.beams.plan || !is_worth_planning(op, nodes))
    return;
  op->node_bytes += rough_bytes(nodes);
  nodes->set.beams.plan->has_tiers = true;
}

skw_status skw_nodes_update(skw_operator *op, skw_weighted_nodes *nodes, size_t polarization,
                            const skw_plane_model *change, skw_pass pass) {
  SKW_TRY(skw_nodes_plan_rough(op, nodes));
  route way = exact_route(op, nodes, polarization);
  way.values = NULL;
  pass.values = NULL;
  if (nodes->rough) {
    way.transform = nodes->rough;
    way.tolerance = SKW_ROUGH_TOLERANCE;
    way.attached_weights = &nodes->rough_weights[polarization];
  }
  return add_residual(&way, change, pass);
}

double skw_operator_update_error(const skw_operator *op) {
  if (skw_takes_no_shortcut(&op->settings.gridding) || op->settings.effects.facets)
    return INFINITY;
  if (skw_beams_are_gridded(op->settings.effects.beams)) /* fewer terms save time on any device */
    return op->settings.tolerance <= 0.1 * SKW_ROUGH_TOLERANCE ? beam_error : INFINITY;
  bool rough = false;
  double width = 0;
  for (const skw_loaded_plane *plane = op->planes; plane < op->planes + skw_loaded_planes(op);
       plane++) {
    for (const skw_weighted_nodes *nodes = plane->nodes; nodes; nodes = nodes->next)
      rough |= nodes->rough || is_worth_planning(op, nodes);
    width = fmax(width, plane->channel->bandwidth / plane->channel->frequency);
  }
  if (!rough)
    return INFINITY;
  return coherence * SKW_ROUGH_TOLERANCE + (op->terms > 1 ? slope_error * width / 2 : 0);
}
