#include "simulate/simulate.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "effects/beams/airy.h"
#include "effects/beams/primary_beam.h"
#include "math/random.h"
#include "runtime/context.h"
#include "simulate/gain_errors.h"
#include "simulate/observatory.h"
#include "simulate/synthesis.h"
#include "vis/formats/formats.h"

enum { TILE_ITEMS = SKW_SUM_CHANNELS * SKW_MAX_CORRELATIONS };

/* What I, Q, U and V add to each correlation, in the order of skw_correlation from RR. */
static const skw_complex responses[8][4] = {
    {{1, 0}, {0, 0}, {0, 0}, {1, 0}},  {{0, 0}, {1, 0}, {0, 1}, {0, 0}},
    {{0, 0}, {1, 0}, {0, -1}, {0, 0}}, {{1, 0}, {0, 0}, {0, 0}, {-1, 0}},
    {{1, 0}, {1, 0}, {0, 0}, {0, 0}},  {{0, 0}, {0, 0}, {1, 0}, {0, 1}},
    {{0, 0}, {0, 0}, {1, 0}, {0, -1}}, {{1, 0}, {-1, 0}, {0, 0}, {0, 0}}};

typedef struct simulator {
  const skw_services *services;
  const skw_simulation *given;
  const skw_sky *sky;
  const skw_synthesis *loops;
  skw_observatory observatory;
  skw_primary_beam *beam;        /* of a named model */
  size_t stokes_count, channels; /* 1 or 4; and those of all windows */
  skw_component *components;
  double *fluxes; /* [stokes_count][sources][channels], as seen in the current field */
  skw_rows rows;  /* one time step of one window */
  skw_complex *gains;
  const skw_source *flaring;
} simulator;

/* Part of a window's rows and channels. */
typedef struct tile {
  uint32_t window;
  size_t first_row, rows, first_channel, channels;
} tile;

static double beam_power(const simulator *run, const skw_component *at, double frequency) {
  if (run->beam) {
    static const skw_rotation ahead = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    float power = 0;
    skw_primary_beam_power(run->beam, &ahead, frequency, 1, &at->l, &at->m, &power);
    return power;
  }
  if (!run->given->beam)
    return 1;
  const skw_set_info *info = &run->observatory.info;
  const double dish = info->stations->diameter;
  const double blockage =
      strncasecmp(info->telescope, "DSA_", 4) == 0 ? dish * SKW_DSA_BLOCKAGE / SKW_DSA_DISH : 0;
  return skw_airy_power(hypot(at->l, at->m), frequency, dish, blockage);
}

static skw_status choose_beam(simulator *run) {
  if (!run->given->beam_model)
    return SKW_OK;
  SKW_TRY(skw_primary_beam_create(run->given->beam_model, NULL,
                                  run->observatory.info.stations->diameter, &run->beam));
  const double *frequencies = run->observatory.frequencies;
  return skw_primary_beam_check_band(run->beam, frequencies[0], frequencies[run->channels - 1]);
}

static skw_status find_flare(simulator *run) {
  const char *name = run->given->flare.source;
  size_t found = 0;
  for (size_t s = 0; name && s < run->sky->count; s++)
    if (strcmp(run->sky->sources[s].name, name) == 0) {
      run->flaring = &run->sky->sources[s];
      found++;
    }
  if (name && found != 1)
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "the flare needs one source named '%s', and the sky has %zu", name, found);
  return SKW_OK;
}

static double flare_flux(const skw_flare *flare, uint32_t step) {
  return step >= flare->first && step < flare->end ? flare->flux : 0;
}

static void view_sky(simulator *run, const skw_field *field, double flare) {
  const skw_simulation *given = run->given;
  const size_t sources = run->sky->count;
#pragma omp parallel for num_threads(run->services->threads)
  for (size_t s = 0; s < sources; s++) {
    skw_source source = run->sky->sources[s];
    if (source.reference_frequency == 0)
      source.reference_frequency = (given->band[0] + given->band[1]) / 2;
    skw_component *at = &run->components[s];
    const int visible = skw_source_component(&source, field->ra, field->dec, at);
    for (size_t c = 0; c < run->channels; c++) {
      const double frequency = run->observatory.frequencies[c];
      const double gain = beam_power(run, at, frequency);
      double stokes[4];
      skw_source_flux(&source, frequency, stokes);
      stokes[0] += &run->sky->sources[s] == run->flaring ? flare : 0;
      for (size_t part = 0; part < run->stokes_count; part++)
        run->fluxes[(part * sources + s) * run->channels + c] = visible ? gain * stokes[part] : 0;
    }
  }
}

static size_t first_item(const simulator *run, const tile *part, size_t row) {
  const size_t sample = (part->first_row + row) * run->given->channels + part->first_channel;
  return sample * run->given->correlations;
}

static void add_sky(const simulator *run, const tile *part, size_t stokes) {
  const skw_window *window = &run->observatory.windows[part->window];
  const size_t channel = (size_t)part->window * window->channels + part->first_channel;
  skw_sum_request request = {
      .wavenumber = run->observatory.frequencies[channel] / SKW_SPEED_OF_LIGHT,
      .step = window->widths[0] / SKW_SPEED_OF_LIGHT,
      .channels = part->channels,
      .component_count = run->sky->count,
      .flux_stride = run->channels,
      .components = run->components,
      .fluxes = run->fluxes + stokes * run->sky->count * run->channels + channel};
  for (size_t i = 0; i < 3 * part->rows; i++)
    request.uvw[i % 3][i / 3] = run->rows.uvw[3 * part->first_row + i];
  _Alignas(64) skw_sums sums[SKW_SUM_CHANNELS];
  run->loops->sum(&request, sums);

  for (size_t c = 0; c < window->correlation_count; c++) {
    const skw_complex gain = responses[window->correlations[c] - SKW_CORR_RR][stokes];
    for (size_t row = 0; row < part->rows; row++) {
      skw_complex *value = run->rows.data + first_item(run, part, row) + c;
      for (size_t i = 0; i < part->channels; i++, value += window->correlation_count) {
        const float re = (float)sums[i].re[row], im = (float)sums[i].im[row];
        value->re += gain.re * re - gain.im * im;
        value->im += gain.re * im + gain.im * re;
      }
    }
  }
}

/* Starts a row with its noise, weights and flags, which depend on nothing but the seed. */
static void start_row(const simulator *run, const tile *part, size_t row, skw_random random) {
  const skw_simulation *given = run->given;
  float re[TILE_ITEMS], im[TILE_ITEMS];
  run->loops->noise(skw_random_bits(&random), part->channels * given->correlations, re, im);
  size_t item = first_item(run, part, row), drawn = 0;
  for (size_t i = 0; i < part->channels; i++) {
    const float weight = (float)(1 + given->weight_spread * skw_random_uniform(&random, -1, 1));
    const int flagged = skw_random_uniform(&random, 0, 1) < given->flagged;
    const float sigma = (float)given->noise / sqrtf(weight), interference = 1e4F * (float)flagged;
    for (size_t c = 0; c < given->correlations; c++, item++, drawn++) {
      run->rows.data[item] = (skw_complex){sigma * re[drawn] + interference, sigma * im[drawn]};
      run->rows.weights[item] = weight;
      run->rows.flags[item] = (uint8_t)flagged;
    }
  }
}

static size_t smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

static void fill_window(const simulator *run, uint32_t step, uint32_t window) {
  const size_t rows = run->observatory.baselines, channels = run->given->channels;
  const uint64_t seed = skw_random_bits(&(skw_random){run->given->seed});
#pragma omp parallel for collapse(2) schedule(dynamic) num_threads(run->services->threads)
  for (size_t row = 0; row < rows; row += SKW_SUM_ROWS) {
    for (size_t channel = 0; channel < channels; channel += SKW_SUM_CHANNELS) {
      const tile part = {window, row, smaller(rows - row, SKW_SUM_ROWS), channel,
                         smaller(channels - channel, SKW_SUM_CHANNELS)};
      for (size_t i = 0; i < part.rows; i++) {
        const uint64_t sample =
            (step * rows + row + i) * run->channels + window * channels + channel;
        start_row(run, &part, i, (skw_random){skw_random_bits(&(skw_random){seed + sample})});
      }
      for (size_t stokes = 0; stokes < run->stokes_count; stokes++)
        add_sky(run, &part, stokes);
    }
  }
  if (skw_has_gain_errors(run->given))
    skw_gain_errors_apply(run->gains, &run->observatory.windows[window], rows, &run->rows,
                          run->services->threads);
}

static skw_status allocate_arrays(simulator *run) {
  run->stokes_count = 1;
  for (int part = 1; part < 4; part++)
    run->stokes_count = skw_sky_has_stokes(run->sky, part) ? 4 : run->stokes_count;
  run->channels = (size_t)run->given->windows * run->given->channels;
  const size_t count = run->observatory.baselines;
  const size_t items = count * skw_window_cell(run->observatory.windows);
  const size_t fluxes = run->stokes_count * run->sky->count * run->channels;
  const double bytes = 13.0 * (double)items + 8.0 * (double)fluxes;
  if (bytes > (double)skw_memory_budget(skw_context_of(run->services)))
    return skw_fail(SKW_ERROR_MEMORY,
                    "a time step needs %.3g GB of memory; use more windows, "
                    "with fewer channels in each",
                    bytes / 0x1p30);
  run->components = skw_allocate(run->sky->count, sizeof *run->components);
  run->fluxes = skw_allocate(fluxes, sizeof *run->fluxes);
  run->gains = skw_allocate(2 * run->observatory.info.station_count, sizeof *run->gains);
  skw_rows *rows = &run->rows;
  *rows = (skw_rows){.struct_size = sizeof *rows,
                     .uvw = skw_allocate(3 * count, sizeof(double)),
                     .times = skw_allocate(count, sizeof(double)),
                     .stations = skw_allocate(2 * count, sizeof(int32_t)),
                     .row_flags = skw_allocate(count, 1),
                     .flags = skw_allocate(items, 1),
                     .weights = skw_allocate(items, sizeof(float)),
                     .data = skw_allocate(items, sizeof(skw_complex))};
  return run->components && run->fluxes && run->gains && rows->uvw && rows->times &&
                 rows->stations && rows->row_flags && rows->flags && rows->weights && rows->data
             ? SKW_OK
             : SKW_ERROR_MEMORY;
}

static skw_status observe(simulator *run, const skw_format *format, skw_new_set *set) {
  const skw_simulation *given = run->given;
  skw_context *context = skw_context_of(run->services);
  for (uint32_t step = 0; step < given->times; step++) {
    const uint32_t field = given->drift ? step : 0;
    const double flare = flare_flux(&given->flare, step);
    if (step == 0 || given->drift || flare != flare_flux(&given->flare, step - 1))
      view_sky(run, &run->observatory.fields[field], flare);
    skw_gain_errors_draw(given, step, run->observatory.info.station_count, run->gains);
    skw_observatory_rows(&run->observatory, step, &run->rows);
    for (uint32_t window = 0; window < given->windows; window++) {
      SKW_TRY(skw_check_cancelled(context));
      fill_window(run, step, window);
      const skw_chunk chunk = {window, field, run->observatory.baselines, NULL};
      SKW_TRY(format->append(set, &chunk, &run->rows));
    }
    skw_progress(context, "simulating", step + 1, given->times);
  }
  return SKW_OK;
}

/* An observation cannot be made again, so only an earlier simulation is ever replaced. */
static skw_status check_replaceable(const skw_services *services, const skw_format *format,
                                    const char *path) {
  struct stat facts;
  if (lstat(path, &facts) != 0)
    return SKW_OK;
  skw_set *set = NULL;
  const skw_set_info *info = NULL;
  int simulated = 0;
  if (format->open(services, path, &set, &info) == SKW_OK) {
    simulated = strcmp(info->observer, SKW_SIMULATED_OBSERVER) == 0;
    format->close(set);
  }
  return simulated ? SKW_OK
                   : skw_fail(SKW_ERROR_OUTPUT, "it exists, and is not an earlier simulation");
}

static skw_status write_set(simulator *run, const char *path) {
  const char *ending = strrchr(path, '.') ? strrchr(path, '.') : "";
  if (strcasecmp(ending, ".uvh5") == 0)
    return skw_fail(SKW_ERROR_ARGUMENT, "a simulation is a MeasurementSet or UVFITS, not UVH5");
  const int uvfits = strcasecmp(ending, ".uvfits") == 0 || strcasecmp(ending, ".fits") == 0;
  const skw_format *format = NULL;
  skw_new_set *set = NULL;
  SKW_TRY(skw_format_find(uvfits ? "uvfits" : "ms", &format));
  SKW_TRY(check_replaceable(run->services, format, path));
  SKW_TRY(allocate_arrays(run));
  SKW_TRY(choose_beam(run));
  SKW_TRY(find_flare(run));
  SKW_TRY(format->create(run->services, path, &run->observatory.info, &set));
  const skw_status status = observe(run, format, set);
  const skw_status finished = format->finish(set, status == SKW_OK);
  return status == SKW_OK ? finished : status;
}

skw_status skw_simulate(const skw_services *services, const skw_simulation *simulation,
                        const skw_sky *sky, const char *path) {
  simulator run = {.services = services,
                   .given = simulation,
                   .sky = sky,
                   .loops = SKW_PICK_VARIANT(services->isa, skw_synthesis)};
  skw_status status = skw_observatory_create(simulation, &run.observatory);
  if (status == SKW_OK) {
    status = write_set(&run, path);
    if (status != SKW_OK && !strstr(skw_last_error(), path))
      skw_fail(status, "%s: %s", path, skw_last_error());
  }
  void *arrays[] = {run.components,    run.fluxes,         run.rows.uvw,   run.rows.times,
                    run.rows.stations, run.rows.row_flags, run.rows.flags, run.rows.weights,
                    run.rows.data,     run.gains};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    skw_release(arrays[i]);
  skw_primary_beam_destroy(run.beam);
  skw_observatory_release(&run.observatory);
  return status;
}
