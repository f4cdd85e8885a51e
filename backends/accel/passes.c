/* The steps of tiling.h in both directions. A pass only queues work: nothing crosses the bus. */
#include "gridder.h"

/* Which way the work goes, as the sign of the padded grid's transform. */
typedef enum direction { IMAGING = -1, PREDICTING = 1 } direction;

/* On a CPU a pass takes seconds, so the host does not run ahead of it. */
static skw_status check_cancelled(skw_device *device) {
  if (device->traits.is_cpu)
    SKW_TRY(accel_wait(device));
  return device->services->check_cancelled(device->services);
}

/* Step 1, between the sorted values and a batch of planes. */
static skw_status convolve_samples(const skw_gridder *gridder, const batch *work, direction way) {
  skw_device *device = gridder->device;
  skw_buffer *const *tables = gridder->tables;
  const skw_buffer *buffers[] = {
      tables[BRICKS],      tables[PATCHES],           tables[SAMPLES],
      tables[POLYNOMIALS], device->work[WORK_SORTED], device->work[WORK_BATCH]};
  const size_t count = sizeof buffers / sizeof(skw_buffer *);
  if (device->traits.is_cpu)
    return accel_launch(device, way == IMAGING ? KERNEL_spread_bricks : KERNEL_degrid_bricks,
                        work->bricks, 1, buffers, count, &work->p, sizeof work->p);
  const kernel_id kernel = way == IMAGING ? KERNEL_spread_patches : KERNEL_degrid_patches;
  return accel_launch(device, kernel, (size_t)work->patches * accel_kernels[kernel].group[0], 1,
                      buffers + 1, count - 1, &work->p, sizeof work->p);
}

/* Step 2, between the planes and the subgrids. The adjoint has the same signs in the same order. */
static skw_status move_along_w(const skw_gridder *gridder, const batch *work, direction way) {
  skw_device *device = gridder->device;
  skw_buffer *const *tables = gridder->tables;
  skw_buffer *const ends[] = {device->work[WORK_BATCH], device->work[WORK_SUBGRIDS]};
  const fft_shape shapes[] = {subgrid_ffts(work, work->bricks, work->p.planes),
                              subgrid_ffts(work, work->towers, 1)};
  const skw_buffer *buffers[] = {tables[TOWERS],        tables[BRICKS], tables[DEPTHS],
                                 tables[PLANE_PHASORS], ends[0],        ends[1]};
  const int from = way == IMAGING ? 0 : 1, to = 1 - from;
  SKW_TRY(accel_transform(device, shapes[from], ends[from], -1));
  SKW_TRY(accel_launch(device, way == IMAGING ? KERNEL_collapse_towers : KERNEL_raise_towers,
                       (size_t)work->p.subgrid * work->p.subgrid, work->towers, buffers,
                       sizeof buffers / sizeof(skw_buffer *), &work->p, sizeof work->p));
  return accel_transform(device, shapes[to], ends[to], 1);
}

static skw_status grid_batch(const skw_gridder *gridder, const batch *work, bool collapsed) {
  skw_device *device = gridder->device;
  const size_t cells = (size_t)work->bricks * work->p.planes * work->p.subgrid * work->p.subgrid;
  SKW_TRY(check_cancelled(device));
  if (gridder->tables[PIXELS]) {
    SKW_TRY(gridder_sum_towers(gridder, work, true));
  } else {
    SKW_TRY(accel_zero(device, device->work[WORK_BATCH], cells * sizeof(skw_complex)));
    SKW_TRY(convolve_samples(gridder, work, IMAGING));
    if (collapsed)
      SKW_TRY(move_along_w(gridder, work, IMAGING));
  }
  return LAUNCH(device, add_subgrids, (size_t)work->p.overlap_count * BLOCK, BLOCK, work->p,
                gridder->tables[OVERLAPS], device->work[collapsed ? WORK_SUBGRIDS : WORK_BATCH],
                device->work[WORK_GRID]);
}

static skw_status degrid_batch(const skw_gridder *gridder, const batch *work, bool collapsed) {
  skw_device *device = gridder->device;
  SKW_TRY(check_cancelled(device));
  SKW_TRY(LAUNCH(device, cut_subgrids, (size_t)work->p.overlap_count * BLOCK, BLOCK, work->p,
                 gridder->tables[OVERLAPS], device->work[collapsed ? WORK_SUBGRIDS : WORK_BATCH],
                 device->work[WORK_GRID]));
  if (gridder->tables[PIXELS])
    return gridder_sum_towers(gridder, work, false);
  if (collapsed)
    SKW_TRY(move_along_w(gridder, work, PREDICTING));
  return convolve_samples(gridder, work, PREDICTING);
}

static skw_status pad_lines(skw_device *device, line_parameters p, stored_span span) {
  p.origin = span.origin;
  p.cells = span.cells;
  return LAUNCH(device, pad_lines, p.length, p.lines, p, device->work[WORK_GRID],
                device->work[WORK_BATCH]);
}

static skw_status crop_lines(skw_device *device, line_parameters p, stored_span span) {
  p.origin = span.origin;
  p.cells = span.cells;
  return LAUNCH(device, crop_lines, p.cells, p.lines, p, device->work[WORK_GRID],
                device->work[WORK_BATCH]);
}

/* Turns each stored row from the box's columns into the image's, or back, in place. */
static skw_status transform_rows(const skw_gridder *gridder, const scheduled_layer *layer,
                                 direction way) {
  skw_device *device = gridder->device;
  const stored_span pixels = {gridder->grid_width - gridder->width / 2, gridder->width};
  line_parameters p = {
      .length = gridder->grid_width, .line_stride = layer->stride, .cell_stride = 1};
  for (; p.first_line < layer->rows.cells; p.first_line += p.lines) {
    SKW_TRY(check_cancelled(device));
    p.lines = least_of(layer->rows.cells - p.first_line, gridder->batch_lines);
    SKW_TRY(pad_lines(device, p, way == IMAGING ? layer->columns : pixels));
    SKW_TRY(accel_transform(device, line_ffts(p.length, p.lines), device->work[WORK_BATCH], way));
    SKW_TRY(crop_lines(device, p, way == IMAGING ? pixels : layer->columns));
  }
  return SKW_OK;
}

static skw_status transform_columns(const skw_gridder *gridder, const scheduled_layer *layer,
                                    const skw_gridder_pass *pass, direction way) {
  skw_device *device = gridder->device;
  skw_buffer *lines = device->work[WORK_BATCH], *axes = gridder->tables[AXES];
  line_parameters p = {
      .length = gridder->grid_height, .line_stride = 1, .cell_stride = layer->stride};
  screen_parameters screen = {.length = p.length,
                              .width = gridder->width,
                              .height = gridder->height,
                              .accumulate =
                                  pass->accumulate || layer != gridder->schedule.layers.items,
                              .scale = (float)pass->scale,
                              .w = widen(layer->w),
                              .centre_n = widen(gridder->centre_n),
                              .centre_n_squared = widen(gridder->centre_n * gridder->centre_n)};
  for (; p.first_line < gridder->width; p.first_line += p.lines) {
    SKW_TRY(check_cancelled(device));
    screen.first_line = p.first_line;
    screen.lines = p.lines = least_of(gridder->width - p.first_line, gridder->batch_lines);
    SKW_TRY(way == IMAGING ? pad_lines(device, p, layer->rows)
                           : LAUNCH(device, image_to_lines, p.length, p.lines, screen, axes, lines,
                                    pass->model));
    SKW_TRY(accel_transform(device, line_ffts(p.length, p.lines), lines, way));
    SKW_TRY(way == IMAGING ? LAUNCH(device, lines_to_image, screen.height, p.lines, screen, axes,
                                    lines, pass->image)
                           : crop_lines(device, p, layer->rows));
  }
  return SKW_OK;
}

static size_t image_bytes(const skw_gridder *gridder) {
  return (size_t)gridder->width * gridder->height * sizeof(float);
}

static skw_status image_layers(const skw_gridder *gridder, const skw_gridder_pass *pass,
                               bool subtract) {
  skw_device *device = gridder->device;
  const scheduled_layer *layers = gridder->schedule.layers.items;
  const batch *batches = gridder->schedule.batches.items;
  if (gridder->schedule.layers.count == 0 && !pass->accumulate)
    return accel_zero(device, pass->image, image_bytes(gridder));
  const sample_parameters p = {gridder->sample_count, subtract};
  SKW_TRY(LAUNCH(device, load_samples, p.count, 1, p, gridder->tables[SAMPLES],
                 gridder->tables[PHASORS], pass->values, pass->weights, device->work[WORK_SORTED]));
  for (size_t i = 0; i < gridder->schedule.layers.count; i++) {
    const scheduled_layer *layer = &layers[i];
    SKW_TRY(accel_zero(device, device->work[WORK_GRID],
                       (size_t)layer->rows.cells * layer->stride * sizeof(skw_complex)));
    for (size_t b = 0; b < layer->batch_count; b++)
      SKW_TRY(grid_batch(gridder, &batches[layer->first_batch + b], layer->collapsed));
    SKW_TRY(transform_rows(gridder, layer, IMAGING));
    SKW_TRY(transform_columns(gridder, layer, pass, IMAGING));
  }
  return SKW_OK;
}

/* A driver that allocates lazily can run out here. The core would take that as a reason to repeat
 * the pass, and so add part of it twice. */
static skw_status image_from_values(const skw_gridder *gridder, const skw_gridder_pass *pass,
                                    bool subtract) {
  const skw_status status = image_layers(gridder, pass, subtract);
  if (status != SKW_ERROR_MEMORY || !pass->accumulate)
    return status;
  return gridder->device->services->fail(
      SKW_ERROR_DEVICE, "the %s device ran out of memory in the middle of a pass; lower -gpu-mem",
      driver_name);
}

/* Leaves the prediction in WORK_SORTED. */
static skw_status predict_sorted(const skw_gridder *gridder, const skw_gridder_pass *pass) {
  skw_device *device = gridder->device;
  const scheduled_layer *layers = gridder->schedule.layers.items;
  const batch *batches = gridder->schedule.batches.items;
  SKW_TRY(
      accel_zero(device, device->work[WORK_SORTED], gridder->sample_count * sizeof(skw_complex)));
  for (size_t i = 0; pass->model && i < gridder->schedule.layers.count; i++) {
    const scheduled_layer *layer = &layers[i];
    SKW_TRY(transform_columns(gridder, layer, pass, PREDICTING));
    SKW_TRY(transform_rows(gridder, layer, PREDICTING));
    for (size_t b = 0; b < layer->batch_count; b++)
      SKW_TRY(degrid_batch(gridder, &batches[layer->first_batch + b], layer->collapsed));
  }
  return SKW_OK;
}

static skw_status begin_pass(skw_gridder *gridder, const skw_gridder_pass *pass) {
  const skw_device *device = gridder->device;
  SKW_TRY(accel_check_features(device->services, pass->required & ~SKW_FEATURE_WITHOUT_SCREENS));
  gridder->without_screens = pass->required & SKW_FEATURE_WITHOUT_SCREENS;
  SKW_TRY(accel_check_size(device, pass->values, gridder->caller_count * sizeof(skw_complex)));
  SKW_TRY(accel_check_size(device, pass->weights, gridder->caller_count * sizeof(float)));
  SKW_TRY(accel_check_size(device, pass->model, image_bytes(gridder)));
  SKW_TRY(accel_check_size(device, pass->image, image_bytes(gridder)));
  return gridder_claim_work(gridder);
}

static skw_status make_image(skw_gridder *gridder, const skw_gridder_pass *pass) {
  SKW_TRY(begin_pass(gridder, pass));
  return image_from_values(gridder, pass, false);
}

static skw_status make_residual(skw_gridder *gridder, const skw_gridder_pass *pass) {
  SKW_TRY(begin_pass(gridder, pass));
  SKW_TRY(predict_sorted(gridder, pass));
  return image_from_values(gridder, pass, true);
}

static skw_status predict_from_image(skw_gridder *gridder, const skw_gridder_pass *pass) {
  skw_device *device = gridder->device;
  SKW_TRY(begin_pass(gridder, pass));
  SKW_TRY(predict_sorted(gridder, pass));
  if (gridder->sample_count < gridder->caller_count)
    SKW_TRY(accel_zero(device, pass->values, gridder->caller_count * sizeof(skw_complex)));
  const sample_parameters p = {gridder->sample_count, 0};
  return LAUNCH(device, store_samples, p.count, 1, p, gridder->tables[SAMPLES],
                gridder->tables[PHASORS], device->work[WORK_SORTED], pass->values);
}

static uint64_t features(void) {
  return SKW_FEATURE_ORIGIN;
}

const skw_gridder_group accel_gridder_group = {
    .struct_size = sizeof(skw_gridder_group),
    .features = features,
    .create = gridder_create,
    .destroy = gridder_destroy,
    .image = make_image,
    .residual = make_residual,
};

const skw_predict_group accel_predict_group = {
    .struct_size = sizeof(skw_predict_group),
    .from_image = predict_from_image,
    .from_components = accel_predict_components,
};
