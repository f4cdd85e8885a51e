/* The results of skyweft bench, as JSON and as a plot. */
#ifndef SKW_CLI_BENCH_REPORT_H
#define SKW_CLI_BENCH_REPORT_H

#include "check/bench.h"
#include "io/text.h"

enum { SKW_BENCH_MAX_SIZES = 8, SKW_BENCH_MAX_DEVICES = 32 };

typedef struct skw_bench_sizes {
  size_t count;
  uint32_t sides[SKW_BENCH_MAX_SIZES]; /* ascending */
} skw_bench_sizes;

typedef struct skw_bench_device {
  char label[sizeof((skw_processor *)0)->label], name[sizeof((skw_device_info *)0)->name];
  skw_timing timings[SKW_BENCH_COUNT][SKW_BENCH_MAX_SIZES]; /* zeros for what did not run */
} skw_bench_device;

typedef struct skw_bench_results {
  double tolerance;
  int threads;
  skw_bench_sizes sizes;
  size_t device_count;
  skw_bench_device devices[SKW_BENCH_MAX_DEVICES];
} skw_bench_results;

void skw_bench_json(const skw_bench_results *results, skw_text *text);
void skw_bench_svg(const skw_bench_results *results, skw_text *text);

#endif
