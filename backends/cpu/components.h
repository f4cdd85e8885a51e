/* Prediction straight from a list of components. */
#ifndef SKW_CPU_COMPONENTS_H
#define SKW_CPU_COMPONENTS_H

#include "cpu.h"
#include "skyweft/simd.h"

enum { FLUX_OVERLAP = 15 };

/* Each component's row of `fluxes` starts over after its last channel, for FLUX_OVERLAP more. */
typedef void cpu_sum_function(const skw_component_request *request, const float *fluxes,
                              int threads);
SKW_DECLARE_VARIANTS(cpu_sum_function, cpu_sum_components);

#endif
