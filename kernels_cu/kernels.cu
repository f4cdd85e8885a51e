/* The OpenCL kernels, compiled as CUDA. */
#include "dialect.h"

#include "../kernels_cl/parameters.h"

#include "../kernels_cl/arithmetic.cl"

#include "../kernels_cl/convolve.cl"
#include "../kernels_cl/factors.cl"
#include "../kernels_cl/idg.cl"
#include "../kernels_cl/lines.cl"
#include "../kernels_cl/rasters.cl"
#include "../kernels_cl/samples.cl"
#include "../kernels_cl/sources.cl"
#include "../kernels_cl/towers.cl"

#include "../kernels_cl/minor.cl"
#include "../kernels_cl/rounds.cl"
#include "../kernels_cl/spread.cl"
