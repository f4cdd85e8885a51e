/* skyweft bench: every device on each operation, over a range of sizes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/bench_report.h"
#include "cli/device_flags.h"
#include "devices/inventory.h"
#include "io/output_file.h"

enum { SMALLEST_SIDE = 64, LARGEST_SIDE = 16384 };

/* Four times the pixels would keep a slow device busy for minutes. */
static const double patience_seconds = 5;

typedef struct benching {
  skw_context_options context;
  const char *name;
  size_t failures;
  skw_bench_results results;
} benching;

static skw_status read_sizes(skw_words *words, void *field) {
  skw_bench_sizes *sizes = field;
  const char *list = skw_words_take(words);
  char *end = NULL;
  sizes->count = 0;
  for (const char *next = list; !end || *end; next = end + 1) {
    const long side = strtol(next, &end, 10);
    if ((*end && *end != ',') || sizes->count == SKW_BENCH_MAX_SIZES || side < SMALLEST_SIDE ||
        side > LARGEST_SIDE || (sizes->count > 0 && side <= sizes->sides[sizes->count - 1]))
      return skw_fail(SKW_ERROR_ARGUMENT, "expected up to %d rising sizes from %d to %d, not '%s'",
                      SKW_BENCH_MAX_SIZES, SMALLEST_SIDE, LARGEST_SIDE, list);
    if (skw_fft_size((uint32_t)side) != side)
      return skw_fail(SKW_ERROR_ARGUMENT, "%ld does not suit every FFT: try %u", side,
                      skw_fft_size((uint32_t)side));
    sizes->sides[sizes->count++] = (uint32_t)side;
  }
  return SKW_OK;
}

static const skw_option options[] = {
    SKW_DEVICE_FLAGS,
    {"sizes", "LIST", "Image sides; there is a sample for each pixel. Default: 256,512,1024,2048.",
     SKW_OPTION_CUSTOM, offsetof(benching, results.sizes), 0, 0, read_sizes},
    {"wgridder-accuracy", "TOLERANCE", "Default: 1e-4.", SKW_OPTION_NUMBER,
     offsetof(benching, results.tolerance), 1e-6, 1e-2, NULL},
    {"name", "PREFIX", "Write PREFIX.json and PREFIX.svg. Default: skyweft-bench.", SKW_OPTION_TEXT,
     offsetof(benching, name), 0, 0, NULL},
};

static const skw_option_table table = {
    "skyweft bench", "[FLAGS]",
    "Times each operation on every usable device, or those named, and gives its error.", options,
    SKW_COUNT(options)};

static void print_timing(skw_benchmark benchmark, const skw_timing *timing) {
  printf("%10.5f %10.3g %-12s", timing->seconds, timing->rate, skw_benchmark_unit(benchmark));
  if (isnan(timing->error))
    printf("       -\n");
  else
    printf("%8.1e\n", timing->error);
}

static void run_sizes(benching *bench, const skw_processor *processor, skw_benchmark benchmark,
                      skw_timing *timings) {
  const skw_bench_sizes *sizes = &bench->results.sizes;
  bool too_slow = false;
  for (size_t size = 0; size < sizes->count; size++) {
    skw_timing timing = {0};
    printf("  %-11s %5u ", skw_benchmark_name(benchmark), sizes->sides[size]);
    (void)fflush(stdout);
    if (too_slow) {
      printf("   skipped: a smaller size took over %g s\n", patience_seconds);
    } else if (skw_benchmark_run(processor, benchmark, sizes->sides[size], bench->results.tolerance,
                                 &timing) == SKW_OK) {
      print_timing(benchmark, &timing);
      timings[size] = timing;
      too_slow = timing.seconds > patience_seconds;
    } else {
      printf("   failed: %s\n", skw_last_error());
      bench->failures++;
    }
  }
}

static skw_status bench_device(void *user, const skw_processor *processor) {
  benching *bench = user;
  if (bench->results.device_count == SKW_BENCH_MAX_DEVICES)
    return skw_fail(SKW_ERROR_ARGUMENT, "there are too many devices: choose some with -devices");
  skw_bench_device *device = &bench->results.devices[bench->results.device_count++];
  memcpy(device->label, processor->label, sizeof device->label);
  memcpy(device->name, processor->info.name, sizeof device->name);
  printf("%s (%s)\n  operation    size    seconds   a second                error\n", device->label,
         device->name);
  for (skw_benchmark benchmark = 0; benchmark < SKW_BENCH_COUNT; benchmark++)
    if (skw_benchmark_applies(benchmark, &processor->backend))
      run_sizes(bench, processor, benchmark, device->timings[benchmark]);
  return SKW_OK;
}

/* Without `write`, it only finds out whether the file can be written. */
static skw_status write_report(const benching *bench, const char *suffix,
                               void (*write)(const skw_bench_results *, skw_text *)) {
  char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%s.%s", bench->name, suffix) >= (int)sizeof path)
    return skw_fail(SKW_ERROR_ARGUMENT, "-name is too long");
  if (!write)
    return skw_output_check(path);
  skw_text text = {0};
  write(&bench->results, &text);
  SKW_TRY(skw_text_save(&text, path));
  printf("Wrote %s\n", path);
  return SKW_OK;
}

static skw_status bench_devices(skw_context *context, void *settings) {
  benching *bench = settings;
  bench->results.threads = skw_context_threads(context);
  SKW_TRY(write_report(bench, "json", NULL));
  SKW_TRY(skw_visit_devices(context, bench_device, bench));
  SKW_TRY(write_report(bench, "json", skw_bench_json));
  SKW_TRY(write_report(bench, "svg", skw_bench_svg));
  if (bench->failures > 0)
    return skw_fail(SKW_ERROR_DEVICE, "%zu of the runs failed", bench->failures);
  return SKW_OK;
}

static skw_status run(skw_words arguments) {
  benching bench = {.name = "skyweft-bench",
                    .results = {.tolerance = 1e-4, .sizes = {4, {256, 512, 1024, 2048}}}};
  return skw_run_with_context(&table, arguments, &bench, bench_devices);
}

const skw_command skw_bench_command = {"bench", "Time the backends, with their errors", &table,
                                       run};
