/* A pass of one share: whole, or piece by piece. */
#include "devices/share.h"

static size_t batch_start(const skw_share *share, size_t batch) {
  if (batch == 0 || batch == share->batches)
    return batch == 0 ? share->first : share->end;
  return skw_row_start(&share->transform->coordinates,
                       share->first + (share->end - share->first) * batch / share->batches);
}

static uint32_t strip_start(const skw_share *share, size_t strip) {
  return (uint32_t)(share->transform->geometry.height / 2 * strip / share->strips * 2);
}

/* A batch on a strip. */
typedef struct piece {
  size_t first, end;
  uint32_t top, bottom;
} piece;

static size_t slice_blocks(const skw_coordinates *all, const piece *part, skw_block *blocks) {
  size_t count = 0, start = 0;
  for (size_t b = 0; b < all->block_count; b++) {
    const skw_block block = all->blocks[b];
    const size_t stop = start + block.rows * block.channels;
    const size_t from = part->first > start ? part->first : start;
    const size_t to = part->end < stop ? part->end : stop;
    if (from < to)
      blocks[count++] =
          skw_block_rows(block, (from - start) / block.channels, (to - from) / block.channels);
    start = stop;
  }
  return count;
}

/* The gridder of the transform's `like` for the same piece, if there is one. */
static const skw_gridder *gridder_like(const skw_share *share) {
  const skw_transform *like = share->transform->gridding.like;
  if (!like || !skw_share_is_whole(share))
    return NULL;
  const skw_geometry *own = &share->transform->geometry;
  const skw_share *other = like->shares;
  const bool same =
      other->worker == share->worker && other->first == share->first && other->end == share->end &&
      like->geometry.width == own->width && like->geometry.height == own->height &&
      like->geometry.pixel_l == own->pixel_l && like->geometry.pixel_m == own->pixel_m;
  return same ? other->gridder : NULL;
}

static skw_status plan_piece(const skw_share *share, const piece *part, skw_gridder **gridder) {
  const skw_transform *transform = share->transform;
  const skw_processor *processor = &share->worker->processor;
  skw_block *blocks = skw_allocate(transform->coordinates.block_count, sizeof *blocks);
  if (!blocks)
    return SKW_ERROR_MEMORY;
  const skw_coordinates coordinates = {sizeof coordinates,
                                       slice_blocks(&transform->coordinates, part, blocks), blocks};
  skw_geometry strip = transform->geometry;
  strip.centre_m += 0.5 * ((double)part->top + part->bottom - strip.height) * strip.pixel_m;
  strip.height = part->bottom - part->top;
  const skw_gridder_request request = {
      .struct_size = sizeof request,
      .required = (transform->gridding.method == SKW_GRIDDING_IDG ? SKW_FEATURE_IDG : 0) |
                  (transform->gridding.centred ? SKW_FEATURE_ORIGIN : 0),
      .screens = transform->gridding.screens,
      .geometry = &strip,
      .tolerance = transform->tolerance,
      .coordinates = &coordinates,
      .mask = transform->mask ? transform->mask + part->first : NULL,
      .like = gridder_like(share),
      .origin = {transform->geometry.centre_l, transform->geometry.centre_m},
  };
  const skw_status status =
      processor->backend.gridder->create(processor->device, &request, gridder);
  if (status != SKW_OK)
    *gridder = NULL;
  skw_release(blocks);
  return status;
}

skw_status skw_share_settle(skw_share *share) {
  const piece whole = {share->first, share->end, 0, share->transform->geometry.height};
  if (share->gridder || !skw_share_is_whole(share))
    return SKW_OK;
  return plan_piece(share, &whole, &share->gridder);
}

/* What a piece has on the device only while it runs. */
typedef struct piece_buffers {
  skw_gridder *gridder;
  skw_mirror values, weights, predicted;
} piece_buffers;

static skw_status lend_array(const skw_share *share, const piece *part, const skw_attachment *array,
                             skw_mirror *temporary, skw_buffer **buffer) {
  if (!array)
    return SKW_OK;
  /* The mirrors are only a cache, so they may change under a pass that takes the array as const. */
  skw_mirror *mirror = skw_share_is_whole(share)
                           ? (skw_mirror *)&array->mirrors[skw_share_number(share)]
                           : temporary;
  if (!mirror->buffer)
    SKW_TRY(skw_mirror_input(&share->worker->processor,
                             (const char *)array->host + part->first * array->item_size,
                             (part->end - part->first) * array->item_size, mirror));
  *buffer = mirror->buffer;
  return SKW_OK;
}

static skw_status compute_piece(skw_share *share, const piece *part, const skw_task *task,
                                piece_buffers *buffers) {
  const skw_processor *processor = &share->worker->processor;
  SKW_TRY(skw_check_cancelled(processor->context));
  SKW_TRY(skw_share_is_whole(share) ? skw_share_settle(share)
                                    : plan_piece(share, part, &buffers->gridder));
  skw_gridder *gridder = buffers->gridder ? buffers->gridder : share->gridder;
  skw_gridder_pass pass = {.struct_size = sizeof pass,
                           .model = task->pass.model,
                           .image = task->pass.image,
                           .scale = task->pass.scale,
                           .accumulate = task->pass.accumulate};
  if (task->pass.without_screens && share->transform->gridding.screens)
    pass.required = SKW_FEATURE_WITHOUT_SCREENS;
  pass.values = task->resident;
  if (task->operation == SKW_PREDICT && task->resident)
    return processor->backend.predict->from_image(gridder, &pass);
  if (task->operation == SKW_PREDICT) {
    SKW_TRY(skw_mirror_output(processor, task->predicted + part->first,
                              (part->end - part->first) * sizeof(skw_complex),
                              &buffers->predicted));
    pass.values = buffers->predicted.buffer;
    SKW_TRY(processor->backend.predict->from_image(gridder, &pass));
    return skw_mirror_fetch(&buffers->predicted);
  }
  skw_buffer *weights = NULL;
  SKW_TRY(lend_array(share, part, task->pass.values, &buffers->values, &pass.values));
  SKW_TRY(lend_array(share, part, task->pass.weights, &buffers->weights, &weights));
  pass.weights = weights;
  const skw_gridder_group *group = processor->backend.gridder;
  return (task->operation == SKW_IMAGE ? group->image : group->residual)(gridder, &pass);
}

static skw_status run_piece(skw_share *share, const piece *part, const skw_task *task) {
  piece_buffers buffers = {0};
  const skw_status status = compute_piece(share, part, task, &buffers);
  if (buffers.gridder)
    share->worker->processor.backend.gridder->destroy(buffers.gridder);
  skw_mirror_close(&buffers.values);
  skw_mirror_close(&buffers.weights);
  skw_mirror_close(&buffers.predicted);
  return status;
}

static skw_status run_batches(skw_share *share, size_t strip, skw_task task, skw_mirror *model,
                              skw_mirror *image) {
  const skw_processor *processor = &share->worker->processor;
  piece part = {.top = strip_start(share, strip), .bottom = strip_start(share, strip + 1)};
  const size_t width = share->transform->geometry.width, offset = part.top * width;
  const size_t bytes = (part.bottom - part.top) * width * sizeof(float);
  if (task.operation != SKW_IMAGE)
    SKW_TRY(skw_mirror_input(processor, task.host_model + offset, bytes, model));
  if (task.operation != SKW_PREDICT)
    SKW_TRY(skw_mirror_output(processor, task.host_image + offset, bytes, image));
  task.pass.model = model->buffer;
  task.pass.image = image->buffer;
  task.pass.accumulate = false;
  for (size_t batch = 0; batch < share->batches; batch++) {
    part.first = batch_start(share, batch);
    part.end = batch_start(share, batch + 1);
    if (part.first == part.end && share->batches > 1)
      continue;
    SKW_TRY(run_piece(share, &part, &task));
    task.pass.accumulate = true;
  }
  return image->buffer ? skw_mirror_fetch(image) : SKW_OK;
}

static skw_status run_strip(skw_share *share, size_t strip, const skw_task *task) {
  skw_mirror model = {0}, image = {0};
  const skw_status status = run_batches(share, strip, *task, &model, &image);
  skw_mirror_close(&model);
  skw_mirror_close(&image);
  return status;
}

static skw_status image_strips(skw_share *share, const skw_task *task) {
  for (size_t strip = 0; strip < share->strips; strip++)
    SKW_TRY(run_strip(share, strip, task));
  return SKW_OK;
}

/* Every strip adds to every sample. */
static skw_status predict_strips(skw_share *share, skw_task task, skw_complex *sums) {
  task.operation = SKW_PREDICT;
  task.predicted = sums;
  SKW_TRY(run_strip(share, 0, &task));
  /* Only this share's part is ever touched, so the rest takes no memory. */
  skw_complex *more = task.predicted = skw_allocate(share->end, sizeof *more);
  skw_status status = more ? SKW_OK : SKW_ERROR_MEMORY;
  for (size_t strip = 1; strip < share->strips && status == SKW_OK; strip++) {
    status = run_strip(share, strip, &task);
    const size_t end = status == SKW_OK ? share->end : share->first;
#pragma omp parallel for num_threads(skw_context_threads(share->transform->context))
    for (size_t i = share->first; i < end; i++)
      sums[i] = (skw_complex){sums[i].re + more[i].re, sums[i].im + more[i].im};
  }
  skw_release(more);
  return status;
}

void skw_subtract_predictions(const skw_transform *transform, const skw_pass *pass, size_t first,
                              size_t end, skw_complex *predicted) {
  const skw_complex *values = pass->values ? pass->values->host : NULL;
  const float *weights = pass->weights ? pass->weights->host : NULL;
  const float *mask = transform->mask;
#pragma omp parallel for num_threads(skw_context_threads(transform->context))
  for (size_t i = first; i < end; i++) {
    const skw_complex value = values ? values[i] : (skw_complex){0, 0};
    const float weight = weights ? weights[i] : 1;
    predicted[i] = mask && mask[i] == 0 ? (skw_complex){0, 0}
                                        : (skw_complex){value.re - weight * predicted[i].re,
                                                        value.im - weight * predicted[i].im};
  }
}

/* The fused pass needs the whole model at once, so strips take the two steps apart. */
static skw_status residual_of_strips(skw_share *share, skw_task task) {
  skw_complex *residuals = skw_allocate(share->end, sizeof *residuals);
  skw_status status = residuals ? predict_strips(share, task, residuals) : SKW_ERROR_MEMORY;
  if (status == SKW_OK) {
    skw_subtract_predictions(share->transform, &task.pass, share->first, share->end, residuals);
    const skw_attachment values = {.host = residuals, .item_size = sizeof *residuals};
    task.operation = SKW_IMAGE;
    task.pass.values = &values;
    task.pass.weights = NULL;
    status = image_strips(share, &task);
  }
  skw_release(residuals);
  return status;
}

skw_status skw_share_run(skw_share *share, const skw_task *task) {
  if (!task->host_model && !task->host_image) {
    const piece whole = {share->first, share->end, 0, share->transform->geometry.height};
    return run_piece(share, &whole, task);
  }
  if (share->strips == 1)
    return run_strip(share, 0, task);
  if (task->operation == SKW_PREDICT)
    return predict_strips(share, *task, task->predicted);
  return task->operation == SKW_IMAGE ? image_strips(share, task)
                                      : residual_of_strips(share, *task);
}
