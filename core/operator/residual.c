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

/* One of the nodes' transforms, with the arrays of one polarisation. */
typedef struct route {
  const skw_operator *op;
  const skw_node_set *set;
  skw_transform *transform;
  double tolerance;
  const skw_complex *values; /* NULL for zeros */
  float *const *weights;     /* of each term */
  skw_attachment *const *attached_weights;
} route;

/* Takes one term's weighted prediction off the values. */
static skw_status subtract_sum(const route *way, size_t term, const skw_sparse_model *sparse,
                               skw_complex *left) {
  skw_context *context = way->op->context;
  const size_t count = way->set->count;
  skw_complex *predicted = term ? skw_allocate(count, sizeof *predicted) : left;
  if (!predicted)
    return SKW_ERROR_MEMORY;
  const skw_status status =
      skw_sparse_predict(context, sparse, &way->set->coordinates, way->tolerance, predicted);
  const skw_complex *values = term ? left : way->values;
  const float *weights = way->weights[term];
#pragma omp parallel for num_threads(skw_context_threads(context))
  for (size_t i = 0; i < count; i++) {
    const skw_complex value = values ? values[i] : (skw_complex){0, 0};
    left[i] = (skw_complex){value.re - weights[i] * predicted[i].re,
                            value.im - weights[i] * predicted[i].im};
  }
  if (term)
    skw_release(predicted);
  return status;
}

static skw_status image_less_sums(const route *way, const skw_sparse_model *sparse, size_t terms,
                                  skw_pass pass) {
  skw_complex *left = skw_allocate(way->set->count, sizeof *left);
  skw_attachment *attached = NULL;
  skw_status status = left ? SKW_OK : SKW_ERROR_MEMORY;
  for (size_t t = 0; status == SKW_OK && t < terms; t++)
    status = subtract_sum(way, t, &sparse[t], left);
  if (status == SKW_OK)
    status = skw_transform_attach_values(way->transform, left, &attached);
  pass.values = attached;
  if (status == SKW_OK)
    status = skw_transform_image(way->transform, &pass);
  skw_transform_detach(way->transform, attached);
  skw_release(left);
  return status;
}

static skw_status grid_residual(const route *way, const skw_plane_model *model, skw_pass pass) {
  for (size_t t = 0; t < model->term_count; t++) {
    pass.model = model->terms[t]->buffer;
    pass.weights = way->attached_weights[t];
    SKW_TRY(skw_transform_residual(way->transform, &pass));
    pass.values = NULL;
    pass.accumulate = true;
  }
  return SKW_OK;
}

static skw_status add_residual(const route *way, const skw_plane_model *model, skw_pass pass) {
  const size_t terms = model->term_count;
  skw_sparse_model sparse[SKW_MAX_MODEL_TERMS] = {0};
  skw_status status = SKW_OK;
  for (size_t t = 0; status == SKW_OK && t < terms && (t == 0 || sparse[t - 1].found); t++)
    status = skw_sparse_find(&way->op->settings, way->tolerance, model->terms[t],
                             &way->set->coordinates, &sparse[t]);
  if (status == SKW_OK)
    status = sparse[terms - 1].found ? image_less_sums(way, sparse, terms, pass)
                                     : grid_residual(way, model, pass);
  for (size_t t = 0; t < terms; t++)
    skw_sparse_release(&sparse[t]);
  return status;
}

static route exact_route(const skw_operator *op, const skw_weighted_nodes *nodes, size_t p) {
  return (route){op,
                 &nodes->set,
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

static bool is_worth_planning(const skw_operator *op, const skw_weighted_nodes *nodes) {
  const skw_operator_settings *settings = &op->settings;
  const double count = (double)nodes->set.count;
  const double pixels = (double)settings->geometry.width * settings->geometry.height;
  const double saved =
      (saved_a_node * count + saved_a_pixel * pixels) / gridding_cores(op->context);
  const double spent = (planning_a_node * count + planning) / skw_context_threads(op->context);
  const size_t held = skw_operator_factor_bytes(op) + skw_feed_room_taken(op->load.feed) +
                      op->node_bytes + SKW_ROUGH_NODE_BYTES * nodes->set.count;
  return op->residence == SKW_RESIDENT && settings->gridding.method == SKW_GRIDDING_W &&
         settings->tolerance <= 0.1 * SKW_ROUGH_TOLERANCE && saved > spent &&
         held <= settings->memory.room;
}

skw_status skw_nodes_plan_rough(skw_operator *op, skw_weighted_nodes *nodes) {
  if (nodes->rough || !is_worth_planning(op, nodes))
    return SKW_OK;
  op->node_bytes += SKW_ROUGH_NODE_BYTES * nodes->set.count;
  SKW_TRY(SKW_TIMED(op->context, "plan",
                    skw_transform_create(op->context, &op->settings.geometry, SKW_ROUGH_TOLERANCE,
                                         &nodes->set.coordinates,
                                         nodes->mask ? nodes->mask : nodes->weights[0][0],
                                         op->settings.gridding, &nodes->rough)));
  for (size_t p = 0; p < nodes->polarizations; p++)
    SKW_TRY(
        skw_transform_attach_weights(nodes->rough, nodes->weights[p][0], &nodes->rough_weights[p]));
  return SKW_OK;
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
  if (skw_beams_are_gridded(op->settings.effects.beams) || op->settings.effects.screens)
    return INFINITY;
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
