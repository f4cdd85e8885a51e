#include "cli/bench_report.h"

#include <math.h>

#include "io/json.h"

static json_t *timing_as_json(const skw_bench_device *device, skw_benchmark benchmark,
                              uint32_t side, const skw_timing *timing) {
  json_t *object = json_object();
  skw_json_set(&object, "device", skw_json_string(device->label));
  skw_json_set(&object, "name", skw_json_string(device->name));
  skw_json_set(&object, "operation", json_string(skw_benchmark_name(benchmark)));
  skw_json_set(&object, "size", json_integer(side));
  skw_json_set(&object, "seconds", skw_json_number(timing->seconds, 4));
  skw_json_set(&object, "rate", skw_json_number(timing->rate, 4));
  skw_json_set(&object, "unit", json_sprintf("%s/s", skw_benchmark_unit(benchmark)));
  skw_json_set(&object, "error", skw_json_number(timing->error, 3));
  return object;
}

void skw_bench_json(const skw_bench_results *results, skw_text *text) {
  json_t *timings = json_array();
  for (size_t d = 0; d < results->device_count; d++)
    for (skw_benchmark benchmark = 0; benchmark < SKW_BENCH_COUNT; benchmark++)
      for (size_t size = 0; size < results->sizes.count; size++) {
        const skw_timing *timing = &results->devices[d].timings[benchmark][size];
        if (timing->rate != 0)
          skw_json_append(&timings, timing_as_json(&results->devices[d], benchmark,
                                                   results->sizes.sides[size], timing));
      }
  skw_json_write(json_pack("{ss si so so}", "version", skw_version(), "threads", results->threads,
                           "tolerance", skw_json_number(results->tolerance, 6), "results", timings),
                 text);
}

/* The plot has a panel for each operation, with logarithmic axes, and a legend below. */
enum { COLUMNS = 4, CELL_WIDTH = 300, CELL_HEIGHT = 260, PANEL_WIDTH = 220, PANEL_HEIGHT = 170 };

typedef struct panel {
  const skw_bench_results *results;
  skw_benchmark benchmark;
  int lowest, highest; /* powers of ten */
} panel;

static const char *colour_of(size_t device) {
  static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                        "#e69f00", "#56b4e9", "#444444"};
  return colours[device % (sizeof colours / sizeof *colours)];
}

static double x_of(const skw_bench_sizes *sizes, size_t size) {
  const double first = sizes->sides[0], span = log(sizes->sides[sizes->count - 1] / first);
  return PANEL_WIDTH * (0.1 + 0.8 * (span > 0 ? log(sizes->sides[size] / first) / span : 0.5));
}

static double y_of(const panel *plot, double power) {
  return PANEL_HEIGHT * (plot->highest - power) / (plot->highest - plot->lowest);
}

static bool find_range(panel *plot) {
  double low = INFINITY, high = 0;
  for (size_t d = 0; d < plot->results->device_count; d++)
    for (size_t size = 0; size < plot->results->sizes.count; size++) {
      const double rate = plot->results->devices[d].timings[plot->benchmark][size].rate;
      low = rate > 0 ? fmin(low, rate) : low;
      high = fmax(high, rate);
    }
  if (high == 0)
    return false;
  plot->lowest = (int)floor(log10(low));
  plot->highest = (int)floor(log10(high) + 0.1) + 1;
  return true;
}

static void draw_axes(const panel *plot, skw_text *text) {
  const skw_bench_sizes *sizes = &plot->results->sizes;
  skw_text_print(text,
                 "<text y=\"-12\" font-size=\"13\"><tspan font-weight=\"bold\">%s</tspan>, %s a "
                 "second</text>\n",
                 skw_benchmark_name(plot->benchmark), skw_benchmark_unit(plot->benchmark));
  for (int power = plot->lowest; power <= plot->highest; power++)
    skw_text_print(text,
                   "<path d=\"M0 %.1fh%d\" stroke=\"#ddd\"/>"
                   "<text x=\"-6\" y=\"%.1f\" text-anchor=\"end\">1e%d</text>\n",
                   y_of(plot, power), PANEL_WIDTH, y_of(plot, power) + 4, power);
  for (size_t size = 0; size < sizes->count; size++)
    skw_text_print(text, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%u&#178;</text>\n",
                   x_of(sizes, size), PANEL_HEIGHT + 18, sizes->sides[size]);
}

static void draw_device(const panel *plot, size_t device, skw_text *text) {
  const skw_bench_sizes *sizes = &plot->results->sizes;
  const skw_timing *timings = plot->results->devices[device].timings[plot->benchmark];
  skw_text_print(text, "<g fill=\"%s\">", colour_of(device));
  for (size_t size = 0; size < sizes->count; size++) {
    if (timings[size].rate == 0)
      continue;
    const double x = x_of(sizes, size), y = y_of(plot, log10(timings[size].rate));
    if (size > 0 && timings[size - 1].rate > 0)
      skw_text_print(text, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\" stroke-width=\"2\"/>",
                     x_of(sizes, size - 1), y_of(plot, log10(timings[size - 1].rate)), x, y,
                     colour_of(device));
    skw_text_print(text, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\"/>", x, y);
    if (!isnan(timings[size].error))
      skw_text_print(
          text, "<text x=\"%.1f\" y=\"%.1f\" font-size=\"9\" text-anchor=\"middle\">%.0e</text>", x,
          y - 7, timings[size].error);
  }
  skw_text_print(text, "</g>\n");
}

void skw_bench_svg(const skw_bench_results *results, skw_text *text) {
  const size_t legend = (size_t)(SKW_BENCH_COUNT + COLUMNS - 1) / COLUMNS * CELL_HEIGHT;
  skw_text_print(text,
                 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
                 "font-family=\"sans-serif\" font-size=\"11\">\n"
                 "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                 COLUMNS * CELL_WIDTH, legend + 20 * results->device_count + 30);
  for (skw_benchmark benchmark = 0; benchmark < SKW_BENCH_COUNT; benchmark++) {
    panel plot = {.results = results, .benchmark = benchmark};
    if (!find_range(&plot))
      continue;
    skw_text_print(text, "<g transform=\"translate(%u %u)\">\n",
                   benchmark % COLUMNS * CELL_WIDTH + 55, benchmark / COLUMNS * CELL_HEIGHT + 40);
    draw_axes(&plot, text);
    for (size_t device = 0; device < results->device_count; device++)
      draw_device(&plot, device, text);
    skw_text_print(text, "</g>\n");
  }
  skw_text_print(text,
                 "<text x=\"55\" y=\"%zu\">Pixels, and as many samples, run from left to right. "
                 "Each point is marked with its error. The tolerance is %g.</text>\n",
                 legend, results->tolerance);
  for (size_t device = 0; device < results->device_count; device++) {
    skw_text_print(text, "<text x=\"55\" y=\"%zu\" font-size=\"13\" fill=\"%s\">&#9679; ",
                   legend + 20 * (device + 1), colour_of(device));
    skw_text_html(text, results->devices[device].label);
    skw_text_print(text, ": ");
    skw_text_html(text, results->devices[device].name);
    skw_text_print(text, "</text>\n");
  }
  skw_text_print(text, "</svg>\n");
}
