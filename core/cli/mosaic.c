/* skyweft mosaic: finished tiles, joined. */
#include "skyweft/mosaic.h"

#include "cli/commands.h"
#include "cli/interruptible.h"
#include "flags/job_flags.h"

typedef struct settings {
  skw_mosaic_options mosaic;
  skw_restoring_settings beam;
  double memory;
  int threads;
  bool join_bands;
} settings;

// clang-format off
#define FLAG(name, values, kind, field, low, high, help) \
  {name, values, help, SKW_OPTION_##kind, offsetof(settings, field), low, high, NULL}
#define BEAM(name, values, read, help) \
  {name, values, help, SKW_OPTION_CUSTOM, offsetof(settings, beam), 0, 0, read}
static const skw_option options[] = {
  FLAG("name", "PREFIX", TEXT, mosaic.prefix, 0, 0, "Of the two files. Default: mosaic."),
  FLAG("scale", "ANGLE", DEGREES, mosaic.pixel, SKW_ABOVE_ZERO, 0.1,
       "The pixel. Default: the tiles' finest."),
  BEAM("beam-size", "FWHM", skw_read_beam_size,
       "A round common resolution, in arcseconds. Default: the finest ellipse that all tiles reach."),
  BEAM("beam-shape", "MAJOR MINOR ANGLE", skw_read_beam_shape,
       "An elliptical one: arcseconds, and degrees from north through east."),
  FLAG("primary-beam-limit", "FRACTION", NUMBER, mosaic.beam_limit, SKW_ABOVE_ZERO, 0.999,
       "Use a tile where its response is at least this share of its peak. Default: 0.1."),
  FLAG("projection", "auto|sin|cea|zea", CHOICE, mosaic.projection, 0, 0,
       "Default: sin for tiles within 10 degrees of their middle, and else cea, or zea near a pole."),
  FLAG("join-bands", "", ON, join_bands, 0, 0, "Accept tiles of different frequencies."),
  FLAG("abs-mem", "SIZE", GIGABYTES, memory, SKW_ABOVE_ZERO, 1e18,
       "Refuse tiles that would need more memory than this, in GB."),
  FLAG("j", "THREADS", INTEGER, threads, 0, 0, "Default: all the cores allowed."),
};
// clang-format on

static const skw_option_table table = {
    "skyweft mosaic", "[FLAGS] TILE-image-pb.fits...",
    "Joins finished tiles into PREFIX-image-pb.fits and PREFIX-noise.fits. It brings them to one "
    "resolution, and weights them by their noise and by the beam files that lie beside them.",
    options, SKW_COUNT(options)};

static skw_status join(skw_context *context, const void *mosaic) {
  return skw_mosaic(context, mosaic);
}

static skw_status run_with(skw_words arguments, const char **tiles) {
  settings given = {
      .mosaic = {.struct_size = sizeof given.mosaic, .prefix = "mosaic", .tiles = tiles}};
  skw_mosaic_options *mosaic = &given.mosaic;
  SKW_TRY(skw_options_parse(&table, arguments, &given, tiles, (size_t)arguments.left,
                            &mosaic->tile_count));
  if (given.beam.choice == SKW_RESTORING_GIVEN && given.beam.major == 0)
    return skw_fail(SKW_ERROR_ARGUMENT, "-beam-size must be above zero");
  mosaic->beam_major = given.beam.major;
  mosaic->beam_minor = given.beam.minor;
  mosaic->beam_angle = given.beam.angle;
  mosaic->join_bands = given.join_bands;
  const skw_context_options choices = {.threads = given.threads,
                                       .memory_bytes = (uint64_t)ceil(given.memory)};
  return skw_run_interruptible(choices, mosaic, join);
}

static skw_status run(skw_words arguments) {
  const char **tiles = skw_allocate((size_t)arguments.left, sizeof *tiles);
  const skw_status status = tiles ? run_with(arguments, tiles) : SKW_ERROR_MEMORY;
  skw_release((void *)tiles);
  return status;
}

const skw_command skw_mosaic_command = {"mosaic", "Join finished tiles into one image", &table,
                                        run};
