/* A gridder's plans, and its three kinds of pass. */
#include "gridder/gridder.h"

/* Measured on one Zen 5 core with AVX-512; narrower vectors slow all the steps about alike. */
static const skw_tiling_costs costs = {.struct_size = sizeof costs,
                                       .spread_cell = SKW_BY_PRECISION(0.35, 2.0),
                                       .subgrid_point = SKW_BY_PRECISION(0.5, 1.1),
                                       .grid_point = SKW_BY_PRECISION(1.0, 2.0),
                                       .pixel = SKW_BY_PRECISION(1.0, 3.0)};

/* A bank that is not in use is passed over, or else it takes the next row. */
static double saving_of_a_bank(skw_isa isa) {
  return SKW_BY_PRECISION(isa == SKW_ISA_AVX512 ? 0.35 : 0.45, ((void)isa, 0.25));
}

enum { PATCH = 8 };
static const uint64_t precision = SKW_BY_PRECISION(0, SKW_FEATURE_DOUBLE);

static void drop_scratch(skw_device *device) {
  device->services->release(device->scratch);
  device->scratch = NULL;
  device->scratch_bytes = 0;
}

void *gridder_scratch(const skw_gridder *gridder, size_t bytes) {
  skw_device *device = gridder->device;
  if (bytes > device->scratch_bytes) {
    drop_scratch(device);
    device->scratch = device->services->allocate(bytes, 1);
    device->scratch_bytes = device->scratch ? bytes : 0;
  }
  return device->scratch;
}

static void free_subgrid(skw_gridder *gridder) {
  lane_fft_free(gridder->services, &gridder->subgrid_fft);
  gridder->services->release(gridder->subgrid_depth);
  for (size_t set = 0; set < SKW_TILING_MAX_PLANES; set++)
    gridder->services->release(gridder->w_plane_phases[set]);
}

static void destroy_gridder(skw_gridder *gridder) {
  if (!gridder)
    return;
  const skw_services *services = gridder->services;
  if (--gridder->device->gridders == 0)
    drop_scratch(gridder->device);
  for (uint32_t n = 0; gridder->narrower && n < gridder->tiling->narrower_count; n++)
    free_subgrid(&gridder->narrower[n].gridder);
  services->release(gridder->narrower);
  services->SKW_BY_PRECISION(tiling_destroy, double_tiling_destroy)(gridder->tiling);
  free_subgrid(gridder);
  for (int axis = 0; axis < 2; axis++)
    padded_fft_free(services, &gridder->grid_fft[axis]);
  services->release(gridder->subgrid_pixels);
  services->release(gridder->pixel_places);
  services->release(gridder);
}

static skw_status plan_axes(skw_gridder *gridder) {
  const skw_tiling *tiling = gridder->tiling;
  uint32_t width = 0, height = 0;
  for (const skw_layer *layer = tiling->layers; layer < tiling->layers + tiling->layer_count;
       layer++) {
    width = layer->width > width ? layer->width : width;
    height = layer->height > height ? layer->height : height;
  }
  SKW_TRY(padded_fft_plan(gridder->services, tiling->grid_width, width, tiling->geometry->width,
                          &gridder->grid_fft[0]));
  return padded_fft_plan(gridder->services, tiling->grid_height, height, tiling->geometry->height,
                         &gridder->grid_fft[1]);
}

static skw_status plan_subgrid(skw_gridder *gridder) {
  const skw_services *services = gridder->services;
  SKW_TRY(lane_fft_plan(services, gridder->tiling->subgrid, &gridder->subgrid_fft));
  if (HAS_IDG && gridder->tiling->pixels)
    return SKW_PICK_VARIANT(services->isa, gridder_prepare_sums)(gridder);
  return SKW_PICK_VARIANT(services->isa, gridder_prepare_phases)(gridder);
}

static skw_status plan_narrower(skw_gridder *gridder) {
  const skw_tiling *tiling = gridder->tiling;
  narrow_gridder *narrower = gridder->services->allocate(tiling->narrower_count, sizeof *narrower);
  if (!narrower)
    return SKW_ERROR_MEMORY;
  for (uint32_t n = 0; n < tiling->narrower_count; n++) {
    narrower[n] =
        (narrow_gridder){{.services = gridder->services, .tiling = &narrower[n].tiling}, *tiling};
    narrower[n].tiling.subgrid = tiling->narrower[n].subgrid;
    narrower[n].tiling.margin = tiling->narrower[n].margin;
    narrower[n].tiling.subgrid_depth = tiling->narrower[n].subgrid_depth;
  }
  gridder->narrower = narrower;
  for (uint32_t n = 0; n < tiling->narrower_count; n++)
    SKW_TRY(plan_subgrid(&narrower[n].gridder));
  return SKW_OK;
}

static skw_status plan(skw_gridder *gridder, const skw_gridder_request *request) {
  const skw_services *services = gridder->services;
  const bool idg = request->required & SKW_FEATURE_IDG;
  const skw_gridder *like =
      request->struct_size > offsetof(skw_gridder_request, like) ? request->like : NULL;
  const double *origin = request->required & SKW_FEATURE_ORIGIN ? request->origin : (double[2]){0};
  const skw_tiling_request wanted = {.struct_size = sizeof wanted,
                                     .geometry = request->geometry,
                                     .tolerance = request->tolerance,
                                     .coordinates = request->coordinates,
                                     .mask = request->mask,
                                     .costs = &costs,
                                     .patch = PATCH,
                                     .image_domain = idg,
                                     .screens = idg ? request->screens : NULL,
                                     .narrows = true,
                                     .half_saving = saving_of_a_bank(services->isa),
                                     .past_horizon =
                                         (request->required & SKW_FEATURE_PAST_HORIZON) != 0,
                                     .like = like ? like->tiling : NULL,
                                     .origin = {origin[0], origin[1]}};
  SKW_TRY(services->SKW_BY_PRECISION(tiling_create, double_tiling_create)(services, &wanted,
                                                                          &gridder->tiling));
  const skw_tiling *tiling = gridder->tiling;
  SKW_TRY(plan_axes(gridder));
  if (!tiling->subgrid_depth && !idg)
    return SKW_OK;
  SKW_TRY(plan_subgrid(gridder));
  return plan_narrower(gridder);
}

static skw_status create_gridder(skw_device *device, const skw_gridder_request *request,
                                 skw_gridder **created) {
  SKW_TRY(cpu_check_features(
      device->services, request->required & ~(SKW_FEATURE_IDG | SKW_FEATURE_ORIGIN | precision |
                                              SKW_BY_PRECISION(0, SKW_FEATURE_PAST_HORIZON))));
  skw_gridder *gridder = device->services->allocate(1, sizeof *gridder);
  if (!gridder)
    return SKW_ERROR_MEMORY;
  device->gridders++;
  *gridder = (skw_gridder){.functions = &cpu_gridder,
                           .device = device,
                           .services = device->services,
                           .value_count = skw_coordinates_count(request->coordinates)};
  const skw_status status = plan(gridder, request);
  if (status == SKW_OK)
    *created = gridder;
  else
    destroy_gridder(gridder);
  return status;
}

static skw_status run(const skw_gridder *gridder, const skw_gridder_pass *request,
                      const skw_buffer *model, const skw_buffer *image) {
  SKW_TRY(cpu_check_features(gridder->services,
                             request->required & ~(SKW_FEATURE_WITHOUT_SCREENS | precision)));
  const gridder_pass pass = {.gridder = gridder,
                             .values = cpu_data(request->values),
                             .weights = cpu_data(request->weights),
                             .model = cpu_data(model),
                             .image = cpu_data(image),
                             .scale = (skw_real)request->scale,
                             .accumulate = request->accumulate,
                             .without_screens = request->required & SKW_FEATURE_WITHOUT_SCREENS};
  return SKW_PICK_VARIANT(gridder->services->isa, gridder_run)(&pass);
}

static skw_status make_image(skw_gridder *gridder, const skw_gridder_pass *pass) {
  return run(gridder, pass, NULL, pass->image);
}

static skw_status predict(skw_gridder *gridder, const skw_gridder_pass *pass) {
  return run(gridder, pass, pass->model, NULL);
}

/* Where planes go to the grid one at a time, a prediction is whole only after the last of them. */
static skw_status residual_in_two_passes(skw_gridder *gridder, const skw_gridder_pass *request) {
  const skw_tiling *tiling = gridder->tiling;
  const skw_complex *values = cpu_data(request->values);
  const skw_real *weights = cpu_data(request->weights);
  skw_complex *left = gridder->services->allocate(gridder->value_count, sizeof *left);
  if (!left)
    return SKW_ERROR_MEMORY;
  skw_gridder_pass pass = *request;
  pass.values = &(skw_buffer){.data = left};
  pass.weights = NULL;
  skw_status status = predict(gridder, &pass);
  if (status == SKW_OK) {
#pragma omp parallel for num_threads(gridder->services->threads)
    for (size_t s = 0; s < tiling->sample_count; s++) {
      const uint32_t i = tiling->samples[s].index;
      const skw_complex value = values ? values[i] : (skw_complex){0, 0};
      const skw_real weight = weights ? weights[i] : 1;
      left[i] = (skw_complex){value.re - weight * left[i].re, value.im - weight * left[i].im};
    }
    status = make_image(gridder, &pass);
  }
  gridder->services->release(left);
  return status;
}

static skw_status make_residual(skw_gridder *gridder, const skw_gridder_pass *pass) {
  if (!gridder->tiling->subgrid_depth && gridder->tiling->planes > 1)
    return residual_in_two_passes(gridder, pass);
  return run(gridder, pass, pass->model, pass->image);
}

const cpu_gridding cpu_gridder = {create_gridder, destroy_gridder, make_image, make_residual,
                                  predict};
