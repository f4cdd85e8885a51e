/* The external names that the gridder and its FFTs have when compiled in double precision. */
#ifndef SKW_CPU_GRIDDER_DOUBLE_NAMES_H
#define SKW_CPU_GRIDDER_DOUBLE_NAMES_H

#define cpu_gridder cpu_gridder_double
#define gridder_scratch gridder_scratch_double
#define lane_fft_free lane_fft_free_double
#define lane_fft_plan lane_fft_plan_double
#define padded_fft_free padded_fft_free_double
#define padded_fft_plan padded_fft_plan_double

#endif
