#include "targets.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "effects/aterms/config.h"
#include "effects/facets/map.h"
#include "flags/job_flags.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/settings.h"
#include "simulate/layout.h"
#include "sky/sources.h"
#include "vis/reader.h"

#define REQUIRE(condition) require(condition, #condition)

enum { MAX_WORDS = 256, CHUNK_ROWS = 4 };

static void require(bool holds, const char *text) {
  if (holds)
    return;
  (void)fprintf(stderr, "not true: %s\n", text);
  abort();
}

static skw_status read_chunk(skw_reader *reader, const skw_chunk *chunk) {
  const skw_window *window = &reader->info->windows[chunk->window];
  const size_t items = chunk->rows * skw_window_cell(window);
  double uvw[3 * CHUNK_ROWS], times[CHUNK_ROWS];
  int32_t stations[2 * CHUNK_ROWS];
  const skw_rows rows = {.struct_size = sizeof rows,
                         .uvw = uvw,
                         .times = times,
                         .stations = stations,
                         .flags = skw_allocate(items, 1),
                         .weights = skw_allocate(items, sizeof(float)),
                         .data = skw_allocate(items, sizeof(skw_complex)),
                         .data_column = "DATA"};
  REQUIRE(rows.flags && rows.weights && rows.data);
  const skw_status status = skw_reader_read(reader, chunk, &rows);
  skw_release(rows.flags);
  skw_release(rows.weights);
  skw_release(rows.data);
  return status;
}

static void ignore_log(const skw_services *services, skw_log_level level, const char *format, ...) {
  (void)services, (void)level, (void)format;
}

static skw_status never_cancelled(const skw_services *services) {
  (void)services;
  return SKW_OK;
}

static skw_status parse_uvfits(const char *path) {
  static const skw_services services = {.struct_size = sizeof services,
                                        .threads = 1,
                                        .fail = skw_fail,
                                        .log = ignore_log,
                                        .allocate = skw_allocate,
                                        .release = skw_release,
                                        .check_cancelled = never_cancelled};
  skw_reader *reader = NULL;
  skw_batches batches = {0};
  SKW_TRY(skw_reader_open(&services, path, &reader));
  skw_status status =
      skw_reader_batches(reader, &(skw_row_selection){.max_rows = CHUNK_ROWS}, &batches);
  /* The first and the last reach both ends of the data. */
  const size_t step = batches.count > 1 ? batches.count - 1 : 1;
  for (size_t b = 0; status == SKW_OK && b < batches.count; b += step)
    for (size_t c = 0; status == SKW_OK && c < batches.batches[b].chunk_count; c++)
      status = read_chunk(reader, &batches.batches[b].chunks[c]);
  skw_batches_release(&batches);
  skw_reader_close(reader);
  return status;
}

static skw_status parse_sources(const char *path) {
  skw_sky sky = {0};
  const skw_status status = skw_sky_read(path, &sky);
  for (size_t i = 0; status == SKW_OK && i < sky.count; i++) {
    const skw_source *source = &sky.sources[i];
    REQUIRE(isfinite(source->ra) && fabs(source->dec) < 1.5708);
    REQUIRE(isfinite(source->stokes[0]) && isfinite(source->angle));
    REQUIRE(source->major >= 0 && source->minor >= 0 && source->reference_frequency >= 0);
    REQUIRE(source->term_count >= 0 && source->term_count <= SKW_MAX_SPECTRAL_TERMS);
    REQUIRE(memchr(source->name, 0, sizeof source->name) != NULL);
  }
  skw_sky_release(&sky);
  return status;
}

static skw_status parse_layout(const char *path) {
  skw_layout *layout = NULL;
  SKW_TRY(skw_layout_load(path, &layout));
  REQUIRE(layout->count <= SKW_MAX_LAYOUT_STATIONS && isfinite(layout->latitude));
  for (size_t i = 0; i < 3 * layout->count; i++)
    REQUIRE(isfinite(layout->stations[i / 3].position[i % 3]));
  skw_release(layout);
  return SKW_OK;
}

static skw_status parse_settings(const char *path) {
  skw_settings settings = {0};
  const skw_context_options options = {.struct_size = sizeof options, .config = path};
  SKW_TRY(skw_settings_resolve(&options, &settings));
  REQUIRE(settings.threads >= 0 && settings.gpu_fraction >= 0 && settings.gpu_fraction <= 1);
  return SKW_OK;
}

static skw_status parse_aterms(const char *path) {
  skw_aterm_config config = {0};
  const skw_status status = skw_aterm_config_read(path, &config);
  skw_aterm_config_release(&config);
  return status;
}

static void ignore_message(void *user, skw_log_level level, const char *message) {
  (void)user, (void)level, (void)message;
}

static skw_status parse_regions(const char *path) {
  enum { SIDE = 64 };
  static skw_context *context;
  if (!context)
    SKW_TRY(skw_context_create(
        &(skw_context_options){sizeof(skw_context_options), .threads = 1, .log = ignore_message},
        &context));
  const skw_fits_frame frame = {
      {sizeof(skw_geometry), SIDE, SIDE, 1e-3, 1e-3, 0, 0}, .ra = 1, .dec = 0.9};
  skw_facet_map map;
  const skw_status status = skw_facet_map_read(context, path, &frame, 3, &map);
  for (size_t s = 0; status == SKW_OK && s < map.span_count; s++)
    REQUIRE(map.spans[s].first < map.spans[s].end && map.spans[s].end <= SIDE &&
            map.spans[s].facet < map.count);
  for (size_t f = 0; status == SKW_OK && f < map.count; f++)
    REQUIRE(isfinite(map.sights[f].l + map.sights[f].m) &&
            map.patches[f].x + map.patches[f].geometry.width <= SIDE);
  skw_facet_map_release(&map);
  return status;
}

/* The words are parted by spaces and line ends. */
static skw_status parse_options(const uint8_t *bytes, size_t size) {
  char *text = strndup((const char *)bytes, size), *rest = text;
  const char *words[MAX_WORDS], *inputs[MAX_WORDS];
  int count = 0;
  while (rest && count < MAX_WORDS)
    words[count++] = strsep(&rest, " \n");
  skw_job_settings settings = skw_job_settings_defaults();
  settings.inputs = inputs;
  skw_status status = skw_options_parse(&skw_job_flags, (skw_words){words, count}, &settings,
                                        inputs, MAX_WORDS, &settings.input_count);
  if (status == SKW_OK)
    status = skw_job_settings_finish(&settings);
  REQUIRE(status != SKW_OK || (settings.size[0] >= 0 && isfinite(settings.scale) &&
                               settings.tolerance > 0 && settings.selection.channels_out > 0));
  skw_job_settings_release(&settings);
  free(text);
  return status;
}

static skw_status parse_as_file(skw_status (*parse)(const char *), const uint8_t *bytes,
                                size_t size) {
  char path[32];
  const int file = memfd_create("fuzz", MFD_CLOEXEC);
  REQUIRE(file >= 0 && write(file, bytes, size) == (ssize_t)size);
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  const skw_status status = parse(path);
  close(file);
  return status;
}

skw_status fuzz_parse(const char *target, const uint8_t *bytes, size_t size) {
  static const struct {
    const char *name;
    skw_status (*parse)(const char *path);
  } files[] = {{"uvfits", parse_uvfits},  {"sources", parse_sources},
               {"layouts", parse_layout}, {"settings", parse_settings},
               {"aterms", parse_aterms},  {"regions", parse_regions}};
  size_t kind = 0;
  while (kind < SKW_COUNT(files) && strcmp(target, files[kind].name) != 0)
    kind++;
  REQUIRE(kind < SKW_COUNT(files) || strcmp(target, "options") == 0);
  skw_fail(SKW_OK, "%s", "");
  const skw_status status = kind < SKW_COUNT(files) ? parse_as_file(files[kind].parse, bytes, size)
                                                    : parse_options(bytes, size);
  REQUIRE(status == SKW_OK || *skw_last_error());
  return status;
}
