/* Making a gridder. All that its passes will need is reserved here, so that a lack of memory shows
 * while the core can still choose a smaller batch of samples. */
#include "gridder.h"

typedef struct tuning {
  skw_tiling_costs costs;
  size_t batch_bytes;   /* of planes or of lines */
  uint32_t job_samples; /* a crowded patch is shared among several jobs */
} tuning;

/* Estimated from the bandwidth of a data-centre GPU; not measured. */
static const tuning gpu_tuning = {
    {sizeof(skw_tiling_costs), 0.008, 0.02, 0.02, 0.008}, 256 << 20, 1024};
/* Measured on PoCL. A batch stays in the last-level cache. */
static const tuning cpu_tuning = {{sizeof(skw_tiling_costs), 1, 6, 22, 15}, 8 << 20, 1 << 16};

enum { SUBGRID = 128, MOST_IN_A_BATCH = 1 << 14 };

static uint32_t batch_size(size_t batch_bytes, size_t cells_each) {
  uint32_t count = 1;
  while (count < MOST_IN_A_BATCH && 2 * cells_each * count * sizeof(skw_complex) <= batch_bytes)
    count *= 2;
  return count;
}

static skw_status reserve_work(skw_gridder *gridder, accel_workspace which, size_t cells) {
  gridder->work_bytes[which] = most_of(gridder->work_bytes[which], cells * sizeof(skw_complex));
  return accel_reserve(gridder->device, gridder->work_bytes[which], ON_DEVICE,
                       &gridder->device->work[which]);
}

skw_status gridder_claim_work(skw_gridder *gridder) {
  for (int which = 0; which < WORK_COUNT; which++)
    SKW_TRY(reserve_work(gridder, which, 0));
  return accel_reserve(gridder->device, gridder->fft_work_bytes, ON_DEVICE,
                       &gridder->device->fft_work);
}

static skw_status prepare_fft(skw_gridder *gridder, fft_shape shape) {
  SKW_TRY(accel_prepare_fft(gridder->device, shape));
  gridder->fft_work_bytes = most_of(gridder->fft_work_bytes, gridder->device->plans[0].work_bytes);
  return SKW_OK;
}

static skw_status reserve_ffts(skw_gridder *gridder, accel_workspace which, fft_shape shape,
                               bool planned) {
  SKW_TRY(reserve_work(gridder, which, (size_t)shape.width * shape.height * shape.batch));
  return planned ? prepare_fft(gridder, shape) : SKW_OK;
}

static skw_status reserve_lines(skw_gridder *gridder, uint32_t length, uint32_t lines) {
  const uint32_t full = least_of(lines, gridder->batch_lines), rest = lines % gridder->batch_lines;
  SKW_TRY(reserve_ffts(gridder, WORK_BATCH, line_ffts(length, full), true));
  return rest ? prepare_fft(gridder, line_ffts(length, rest)) : SKW_OK;
}

static skw_status reserve_layer(skw_gridder *gridder, const scheduled_layer *layer) {
  const batch *batches = (batch *)gridder->schedule.batches.items + layer->first_batch;
  for (const batch *work = batches; work < batches + layer->batch_count; work++) {
    if (!gridder->tables[PIXELS])
      SKW_TRY(reserve_ffts(gridder, WORK_BATCH, subgrid_ffts(work, work->bricks, work->p.planes),
                           layer->collapsed));
    if (layer->collapsed)
      SKW_TRY(reserve_ffts(gridder, WORK_SUBGRIDS, subgrid_ffts(work, work->towers, 1), true));
  }
  SKW_TRY(reserve_lines(gridder, gridder->grid_width, layer->rows.cells));
  return reserve_lines(gridder, gridder->grid_height, gridder->width);
}

static skw_status reserve_passes(skw_gridder *gridder) {
  const scheduled_layer *layers = gridder->schedule.layers.items;
  size_t grid_cells = 0;
  for (size_t i = 0; i < gridder->schedule.layers.count; i++) {
    SKW_TRY(reserve_layer(gridder, &layers[i]));
    grid_cells = most_of(grid_cells, (size_t)layers[i].rows.cells * layers[i].stride);
  }
  return reserve_work(gridder, WORK_GRID, grid_cells);
}

static skw_status send_list(skw_gridder *gridder, gridder_table table, list *jobs, size_t size) {
  SKW_TRY(accel_send(gridder->device, jobs->items, jobs->count * size, &gridder->tables[table]));
  list_release(gridder->device->services, jobs);
  return SKW_OK;
}

static skw_status adopt_tiling(skw_gridder *gridder, const skw_tiling *tiling,
                               const tuning *tuned) {
  skw_device *device = gridder->device;
  const size_t batch_bytes = least_of(tuned->batch_bytes, device->limit / 32);
  const size_t planes = tiling->subgrid_depth ? tiling->planes : 1, count = tiling->sample_count;
  gridder->grid_width = tiling->grid_width;
  gridder->grid_height = tiling->grid_height;
  gridder->centre_n = tiling->centre_n;
  gridder->sample_count = count;
  gridder->batch_lines = batch_size(batch_bytes, most_of(tiling->grid_width, tiling->grid_height));

  schedule *jobs = &gridder->schedule;
  SKW_TRY(schedule_make(device->services, tiling,
                        batch_size(batch_bytes, planes * tiling->subgrid * tiling->subgrid),
                        least_of(tuned->job_samples, tiling->burst), jobs));
  SKW_TRY(accel_send(device, tiling->samples, count * sizeof *tiling->samples,
                     &gridder->tables[SAMPLES]));
  if (tiling->phasors)
    SKW_TRY(accel_send(device, tiling->phasors, count * sizeof *tiling->phasors,
                       &gridder->tables[PHASORS]));
  SKW_TRY(reserve_work(gridder, WORK_SORTED, count));
  SKW_TRY(send_list(gridder, PATCHES, &jobs->patches, sizeof(patch_job)));
  SKW_TRY(send_list(gridder, BRICKS, &jobs->bricks, sizeof(brick_job)));
  SKW_TRY(send_list(gridder, TOWERS, &jobs->towers, sizeof(tower_job)));
  SKW_TRY(send_list(gridder, OVERLAPS, &jobs->overlaps, sizeof(overlap)));
  SKW_TRY(gridder_send_tables(gridder, tiling));
  return reserve_passes(gridder);
}

static skw_status plan_gridder(skw_gridder *gridder, const skw_gridder_request *request) {
  const skw_device *device = gridder->device;
  const tuning *tuned = device->traits.is_cpu ? &cpu_tuning : &gpu_tuning;
  const bool idg = request->required & SKW_FEATURE_IDG;
  const double *origin = request->required & SKW_FEATURE_ORIGIN ? request->origin : (double[2]){0};
  const skw_tiling_request wanted = {.struct_size = sizeof wanted,
                                     .geometry = request->geometry,
                                     .tolerance = request->tolerance,
                                     .coordinates = request->coordinates,
                                     .mask = request->mask,
                                     .costs = &tuned->costs,
                                     .patch = PATCH,
                                     .subgrid = SUBGRID,
                                     .image_domain = idg,
                                     .screens = idg ? request->screens : NULL,
                                     .max_grid_bytes = device->limit / 4,
                                     .origin = {origin[0], origin[1]}};
  skw_tiling *tiling = NULL;
  SKW_TRY(device->services->tiling_create(device->services, &wanted, &tiling));
  const skw_status status = adopt_tiling(gridder, tiling, tuned);
  device->services->tiling_destroy(tiling);
  return status;
}

skw_status gridder_create(skw_device *device, const skw_gridder_request *request,
                          skw_gridder **created) {
  SKW_TRY(accel_check_features(device->services,
                               request->required & ~(SKW_FEATURE_IDG | SKW_FEATURE_ORIGIN)));
  skw_gridder *gridder = device->services->allocate(1, sizeof *gridder);
  if (!gridder)
    return SKW_ERROR_MEMORY;
  *gridder = (skw_gridder){.device = device,
                           .width = request->geometry->width,
                           .height = request->geometry->height,
                           .caller_count = skw_coordinates_count(request->coordinates)};
  device->gridders++;
  const skw_status status = plan_gridder(gridder, request);
  if (status == SKW_OK)
    *created = gridder;
  else
    gridder_destroy(gridder);
  return status;
}

void gridder_destroy(skw_gridder *gridder) {
  if (!gridder)
    return;
  skw_device *device = gridder->device;
  for (int table = 0; table < GRIDDER_TABLES; table++)
    accel_release(device, gridder->tables[table]);
  if (--device->gridders == 0)
    for (int which = 0; which < WORK_COUNT; which++) {
      accel_release(device, device->work[which]);
      device->work[which] = NULL;
    }
  schedule_release(device->services, &gridder->schedule);
  device->services->release(gridder);
}
