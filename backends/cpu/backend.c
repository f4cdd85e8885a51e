/* The CPU backend's table. */
#include "cpu.h"

SKW_EXPORT const skw_backend skyweft_backend = {
    .abi = SKW_BACKEND_ABI,
    .struct_size = sizeof(skw_backend),
    .name = "cpu",
    .description = "OpenMP threads and vector instructions",
    .device = &cpu_device_group,
    .fft = &cpu_fft_group,
    .clean = &cpu_clean_group,
};
