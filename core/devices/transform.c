#include "devices/share.h"
#include "runtime/placement.h"

/* The share that can work on the primary device's own buffers, if there is only that one. */
static skw_share *lone_share(skw_transform *transform) {
  skw_share *share = transform->shares;
  const bool lone = transform->share_count == 1 && skw_share_is_whole(share) &&
                    &share->worker->processor == skw_context_pool(transform->context)->primary;
  return lone ? share : NULL;
}

/* Without a task it only plans. A lack of memory may leave the work to the shared path. */
static skw_status run_alone(skw_transform *transform, const skw_task *task, bool *done) {
  for (skw_share *share = NULL; (share = lone_share(transform));) {
    skw_binding binding;
    skw_placement_enter(skw_context_placement(transform->context),
                        share->worker->processor.numa_node, &binding);
    const skw_status status = task ? skw_share_run(share, task) : skw_share_settle(share);
    skw_placement_leave(&binding);
    *done = status == SKW_OK;
    if (*done)
      break;
    if (status != SKW_ERROR_MEMORY || !skw_share_make_room(share))
      return skw_worker_failed(share->worker, status);
  }
  return SKW_OK;
}

skw_status skw_transform_run_gridded(skw_transform *transform, const skw_task *task) {
  bool done = false;
  SKW_TRY(run_alone(transform, task, &done));
  return done ? SKW_OK : skw_transform_run_shared(transform, task);
}

static skw_status run(skw_transform *transform, const skw_task *task) {
  if (transform->gridding.method == SKW_GRIDDING_DIRECT)
    return skw_transform_run_direct(transform, task);
  if (transform->gridding.method == SKW_GRIDDING_DOUBLE)
    return skw_transform_run_widened(transform, task);
  return transform->coarse.refine->outputs ? skw_transform_run_coarse(transform, task)
                                           : skw_transform_run_gridded(transform, task);
}

static skw_status plan(skw_transform *transform) {
  if (transform->gridding.method == SKW_GRIDDING_DIRECT)
    return SKW_OK;
  if (transform->gridding.method == SKW_GRIDDING_DOUBLE)
    return skw_transform_plan_double(transform);
  if (transform->gridding.method == SKW_GRIDDING_W && transform->gridding.coarsens)
    SKW_TRY(skw_transform_coarsen(transform));
  SKW_TRY(skw_transform_divide(transform));
  return run_alone(transform, NULL, &(bool){false});
}

bool skw_transform_can_centre(skw_context *context, skw_gridding gridding) {
  const skw_pool *pool = skw_context_pool(context);
  bool can = gridding.method == SKW_GRIDDING_W;
  for (const skw_worker *worker = pool->workers; worker < pool->workers + pool->count; worker++) {
    const skw_gridder_group *group = worker->processor.backend.gridder;
    can &= !group || skw_gridder_offers(group, SKW_FEATURE_ORIGIN);
  }
  return can;
}

skw_status skw_transform_create(skw_context *context, const skw_geometry *geometry,
                                double tolerance, const skw_coordinates *coordinates,
                                const float *mask, skw_gridding gridding,
                                skw_transform **transform) {
  const skw_processor *primary = NULL;
  *transform = NULL;
  SKW_TRY(skw_primary(context, &primary));
  skw_pool *pool = skw_context_pool(context);
  skw_transform *created = skw_allocate(1, sizeof *created);
  if (!created)
    return SKW_ERROR_MEMORY;
  *created = (skw_transform){.context = context,
                             .next = pool->transforms,
                             .geometry = *geometry,
                             .tolerance = tolerance,
                             .gridding = gridding,
                             .coordinates = *coordinates,
                             .mask = mask,
                             .samples = skw_coordinates_count(coordinates)};
  pool->transforms = created;
  const skw_status status = plan(created);
  created->gridding.like = NULL;
  if (status == SKW_OK)
    *transform = created;
  else
    skw_transform_destroy(created);
  return status;
}

void skw_transform_destroy(skw_transform *transform) {
  if (!transform)
    return;
  for (size_t i = 0; i < transform->share_count; i++)
    skw_share_evict(&transform->shares[i]);
  if (transform->double_gridder)
    transform->double_processor->backend.gridder->destroy(transform->double_gridder);
  while (transform->attachments)
    skw_transform_detach(transform, transform->attachments);
  skw_transform **link = &skw_context_pool(transform->context)->transforms;
  while (*link != transform)
    link = &(*link)->next;
  *link = transform->next;
  skw_coarse_image_clear(&transform->coarse);
  skw_release(transform);
}

bool skw_transform_needs_inputs(const skw_transform *transform) {
  const skw_share *share = lone_share((skw_transform *)transform);
  return !share || share->worker->processor.memory_limit != 0;
}

static skw_status attach(skw_transform *transform, const void *host, size_t item_size,
                         skw_attachment **attachment) {
  *attachment = skw_allocate(1, sizeof **attachment);
  if (!*attachment)
    return SKW_ERROR_MEMORY;
  **attachment =
      (skw_attachment){.next = transform->attachments, .host = host, .item_size = item_size};
  transform->attachments = *attachment;
  return SKW_OK;
}

skw_status skw_transform_attach_values(skw_transform *transform, const skw_complex *values,
                                       skw_attachment **attachment) {
  return attach(transform, values, sizeof *values, attachment);
}

skw_status skw_transform_attach_weights(skw_transform *transform, const float *weights,
                                        skw_attachment **attachment) {
  return attach(transform, weights, sizeof *weights, attachment);
}

void skw_transform_refresh(skw_transform *transform, skw_attachment *attachment) {
  for (size_t i = 0; i < transform->share_count; i++)
    skw_mirror_close(&attachment->mirrors[i]);
}

void skw_transform_detach(skw_transform *transform, skw_attachment *attachment) {
  if (!attachment)
    return;
  skw_transform_refresh(transform, attachment);
  skw_attachment **link = &transform->attachments;
  while (*link != attachment)
    link = &(*link)->next;
  *link = attachment->next;
  skw_release(attachment);
}

skw_status skw_transform_image(skw_transform *transform, const skw_pass *pass) {
  return run(transform, &(skw_task){.operation = SKW_IMAGE, .pass = *pass});
}

skw_status skw_transform_residual(skw_transform *transform, const skw_pass *pass) {
  return run(transform, &(skw_task){.operation = SKW_RESIDUAL, .pass = *pass});
}

skw_status skw_transform_predict(skw_transform *transform, const skw_buffer *model,
                                 skw_complex *values) {
  const skw_pass pass = {.model = model, .scale = 1};
  return run(transform, &(skw_task){.operation = SKW_PREDICT, .pass = pass, .predicted = values});
}

bool skw_transform_is_resident(skw_transform *transform) {
  return lone_share(transform) != NULL && !transform->coarse.refine->outputs;
}

static skw_status run_resident(skw_transform *transform, const skw_task *task) {
  bool done = false;
  SKW_TRY(run_alone(transform, task, &done));
  return done ? SKW_OK : skw_fail(SKW_ERROR_MEMORY, "the samples do not all fit on one device");
}

skw_status skw_transform_image_resident(skw_transform *transform, const skw_pass *pass,
                                        skw_buffer *values) {
  return run_resident(transform, &(skw_task){SKW_IMAGE, *pass, .resident = values});
}

skw_status skw_transform_predict_resident(skw_transform *transform, const skw_buffer *model,
                                          skw_buffer *values) {
  return run_resident(transform,
                      &(skw_task){SKW_PREDICT, {.model = model, .scale = 1}, .resident = values});
}
