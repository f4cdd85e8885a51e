/* The CPU backend's table. */
#include "cpu.h"

static const skw_predict_group predict_group = {.struct_size = sizeof(skw_predict_group),
                                                .from_image = cpu_predict_image,
                                                .from_components = cpu_predict_components};

SKW_EXPORT const skw_backend skyweft_backend = {
    .abi = SKW_BACKEND_ABI,
    .struct_size = sizeof(skw_backend),
    .name = "cpu",
    .description = "OpenMP threads and vector instructions",
    .device = &cpu_device_group,
    .fft = &cpu_fft_group,
    .clean = &cpu_clean_group,
    .gridder = &cpu_gridder_group,
    .predict = &predict_group,
};
