/* The CPU backend's table. */
#include "cpu.h"

static const cpu_gridding *functions_of(const skw_gridder *gridder) {
  return *(const cpu_gridding *const *)gridder;
}

static skw_status create(skw_device *device, const skw_gridder_request *request,
                         skw_gridder **gridder) {
  const cpu_gridding *own =
      request->required & SKW_FEATURE_DOUBLE ? &cpu_gridder_double : &cpu_gridder;
  return own->create(device, request, gridder);
}

static void destroy(skw_gridder *gridder) {
  if (gridder)
    functions_of(gridder)->destroy(gridder);
}

static skw_status image(skw_gridder *gridder, const skw_gridder_pass *pass) {
  return functions_of(gridder)->image(gridder, pass);
}

static skw_status residual(skw_gridder *gridder, const skw_gridder_pass *pass) {
  return functions_of(gridder)->residual(gridder, pass);
}

static skw_status predict(skw_gridder *gridder, const skw_gridder_pass *pass) {
  return functions_of(gridder)->predict(gridder, pass);
}

static uint64_t features(void) {
  return SKW_FEATURE_ORIGIN;
}

static const skw_gridder_group gridder_group = {
    sizeof gridder_group, create, destroy, image, residual, features};

static const skw_predict_group predict_group = {.struct_size = sizeof(skw_predict_group),
                                                .from_image = predict,
                                                .from_components = cpu_predict_components};

SKW_EXPORT const skw_backend skyweft_backend = {
    .abi = SKW_BACKEND_ABI,
    .struct_size = sizeof(skw_backend),
    .name = "cpu",
    .description = "OpenMP threads and vector instructions",
    .device = &cpu_device_group,
    .fft = &cpu_fft_group,
    .clean = &cpu_clean_group,
    .gridder = &gridder_group,
    .predict = &predict_group,
};
