#include "components.h"

skw_status cpu_predict_components(skw_device *device, const skw_component_request *request) {
  const skw_services *services = device->services;
  SKW_TRY(cpu_check_features(services, request->required));
  const size_t channels = request->block->channels, pitch = channels + FLUX_OVERLAP;
  if (channels == 0)
    return SKW_OK;
  float *fluxes = services->allocate(request->component_count, pitch * sizeof *fluxes);
  if (!fluxes)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for num_threads(services->threads)
  for (size_t c = 0; c < request->component_count; c++) {
    float *row = fluxes + c * pitch;
    memcpy(row, request->fluxes + c * channels, channels * sizeof *row);
    for (size_t i = channels; i < pitch; i++)
      row[i] = row[i - channels];
  }
  SKW_PICK_VARIANT(services->isa, cpu_sum_components)(request, fluxes, services->threads);
  services->release(fluxes);
  return SKW_OK;
}
