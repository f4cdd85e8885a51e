/* Times each operation of a device, with its error against double precision. */
#ifndef SKW_CHECK_BENCH_H
#define SKW_CHECK_BENCH_H

#include "devices/processor.h"

typedef enum skw_benchmark {
  SKW_BENCH_PLAN,
  SKW_BENCH_IMAGE,
  SKW_BENCH_PREDICT,
  SKW_BENCH_RESIDUAL,
  SKW_BENCH_COMPONENTS,
  SKW_BENCH_FFT,
  SKW_BENCH_CLEAN,
  SKW_BENCH_COUNT
} skw_benchmark;

const char *skw_benchmark_name(skw_benchmark benchmark);
/* What its rate counts, such as "samples". */
const char *skw_benchmark_unit(skw_benchmark benchmark);
bool skw_benchmark_applies(skw_benchmark benchmark, const skw_backend *backend);

typedef struct skw_timing {
  double seconds; /* the best of a few calls, with the data already on the device */
  double rate;    /* units a second */
  double error;   /* relative L2, on a sample of the results; NaN for planning */
} skw_timing;

/* On an image of `side` pixels each way, with as many samples as pixels. The side is at least 64,
 * and a size that skw_fft_size gives. */
skw_status skw_benchmark_run(const skw_processor *processor, skw_benchmark benchmark, uint32_t side,
                             double tolerance, skw_timing *timing);

#endif
