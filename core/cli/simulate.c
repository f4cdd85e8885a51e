/* skyweft simulate: an observation of a known sky. */
#include <math.h>

#include "cli/commands.h"
#include "cli/interruptible.h"
#include "math/units.h"
#include "runtime/context.h"
#include "simulate/simulate.h"
#include "sky/angles.h"

typedef struct settings {
  skw_simulation simulation;
  double site[2], scale;
  int times, windows, channels, correlations, seed, points, gaussians, size, threads;
  bool drift, beam;
  const char *sky, *saved_sky, *path;
} settings;

static skw_status read_ra(skw_words *words, void *field) {
  return skw_read_ra(skw_words_take(words), SKW_DEGREE, field) ? SKW_ERROR_ARGUMENT : SKW_OK;
}

static skw_status read_dec(skw_words *words, void *field) {
  return skw_read_dec(skw_words_take(words), SKW_DEGREE, field) ? SKW_ERROR_ARGUMENT : SKW_OK;
}

static skw_status read_flare(skw_words *words, void *field) {
  static const skw_option step = {.kind = SKW_OPTION_INTEGER, .high = 1e7};
  skw_flare *flare = field;
  double first = 0, end = 0;
  flare->source = skw_words_take(words);
  SKW_TRY(skw_parse_quantity(skw_words_take(words), SKW_OPTION_FLUX, &flare->flux));
  SKW_TRY(skw_option_number(&step, skw_words_take(words), &first));
  SKW_TRY(skw_option_number(&step, skw_words_take(words), &end));
  flare->first = (uint32_t)first;
  flare->end = (uint32_t)end;
  return SKW_OK;
}

// clang-format off
#define HEADING(title) {.help = (title), .kind = SKW_OPTION_HEADING}
#define FLAG(name, values, kind, field, low, high, help) \
  {name, values, help, SKW_OPTION_##kind, offsetof(settings, field), low, high, NULL}
#define CUSTOM(name, values, read, field, help) \
  {name, values, help, SKW_OPTION_CUSTOM, offsetof(settings, field), 0, 0, read}
static const skw_option options[] = {
  HEADING("The array"),
  FLAG("layout", "NAME", TEXT, simulation.layout, 0, 0,
       "small (default; 24 dishes), dsa (a T with outriggers; 96), low (a dense core; 128), mid "
       "(a core and a halo; 64), or a CSV file of east, north and up in metres."),
  FLAG("site", "LATITUDE LONGITUDE", DEGREES, site, 0, 0, "Default: the layout's."),
  FLAG("dish", "METRES", NUMBER, simulation.dish, 1e-3, 1e4, "The diameter. Default: the layout's."),
  FLAG("telescope", "NAME", TEXT, simulation.telescope, 0, 0, "Default: the layout's."),
  FLAG("feeds", "linear|circular", CHOICE, simulation.feeds, 0, 0, "Default: linear."),
  FLAG("correlations", "COUNT", INTEGER, correlations, 2, 4, "2 (default) or 4."),
  HEADING("The observation"),
  CUSTOM("ra", "ANGLE", read_ra, simulation.ra, "Of the phase centre. Default: 202.78deg."),
  CUSTOM("dec", "ANGLE", read_dec, simulation.dec, "Of the phase centre. Default: 30deg."),
  FLAG("hour-angle", "ANGLE", DEGREES, simulation.hour_angle, 0, 0, "In the middle. Default: 0."),
  FLAG("times", "COUNT", INTEGER, times, 1, 1e7, "Time steps. Default: 16."),
  FLAG("step", "SECONDS", DURATION, simulation.step, 1e-3, 1e6, "Their length. Default: 900."),
  FLAG("drift", "", ON, drift, 0, 0, "Stay at one hour angle, with a field for each time step."),
  FLAG("windows", "COUNT", INTEGER, windows, 1, 4096, "Spectral windows. Default: 1."),
  FLAG("channels", "COUNT", INTEGER, channels, 1, 0x1p20, "In each window. Default: 8."),
  FLAG("band", "LOW HIGH", FREQUENCY, simulation.band, 1e5, 1e15,
       "The outer edges. Default: 1.3GHz 1.5GHz."),
  HEADING("The sky"),
  FLAG("sky", "FILE", TEXT, sky, 0, 0, "A source list or a catalogue."),
  FLAG("points", "COUNT", INTEGER, points, 0, 1e7, "Random points. Default: 20, or none with -sky."),
  FLAG("gaussians", "COUNT", INTEGER, gaussians, 0, 1e7, "Random Gaussians. Default: 0."),
  FLAG("size", "PIXELS", INTEGER, size, 1, 1e6, "The image that they fill. Default: 256."),
  FLAG("scale", "ANGLE", DEGREES, scale, 1e-15, 1, "Its pixel. Default: 10asec."),
  FLAG("save-sky", "FILE", TEXT, saved_sky, 0, 0, "Write the whole sky as a source list."),
  CUSTOM("flare", "SOURCE FLUX START END", read_flare, simulation.flare,
         "Add this flux to the named source, from time step START up to but not including END. "
         "Random sources are named s0, s1..."),
  FLAG("beam", "", ON, beam, 0, 0, "Attenuate the sky by the Airy pattern of the dish."),
  FLAG("beam-model", "MODEL", TEXT, simulation.beam_model, 0, 0,
       "Attenuate it by one of the imager's models instead, such as dsa110-everybeam."),
  HEADING("Imperfections"),
  FLAG("noise", "FLUX", FLUX, simulation.noise, 0, 1e12,
       "In each part of a correlation of weight 1. Default: 0."),
  FLAG("weight-spread", "FRACTION", NUMBER, simulation.weight_spread, 0, 0.999,
       "Draw the weights from 1 - FRACTION to 1 + FRACTION. Default: 0."),
  FLAG("flagged", "FRACTION", NUMBER, simulation.flagged, 0, 1,
       "Flag this share of the samples, and add 1e4 Jy to them. Default: 0."),
  FLAG("phase-errors", "ANGLE", DEGREES, simulation.phase_errors, 0, 2 * M_PI,
       "The standard deviation of each feed's phase. Default: 0."),
  FLAG("amplitude-errors", "FRACTION", NUMBER, simulation.amplitude_errors, 0, 1,
       "The same for its amplitude. Default: 0."),
  FLAG("gain-interval", "SECONDS", DURATION, simulation.gain_interval, 1e-3, 1e12,
       "How long those errors hold. Default: one time step."),
  FLAG("seed", "NUMBER", INTEGER, seed, 0, 0,
       "For the sky, noise, weights, flags and gains. Default: 1."),
  FLAG("j", "THREADS", INTEGER, threads, 0, 0, "Default: all the cores allowed."),
};
// clang-format on

static const skw_option_table table = {
    "skyweft simulate", "[FLAGS] FILE",
    "Writes an observation of a known sky, as a direct Fourier sum: UVFITS if FILE ends in "
    ".uvfits or .fits, and else a MeasurementSet. It replaces only an earlier simulation.",
    options, SKW_COUNT(options)};

static skw_status parse(skw_words arguments, settings *given) {
  skw_simulation *simulation = &given->simulation;
  *simulation = skw_simulation_defaults();
  given->site[0] = given->site[1] = NAN;
  given->scale = 10 * SKW_ARCSEC;
  given->size = 256;
  given->points = -1;
  given->times = (int)simulation->times;
  given->windows = (int)simulation->windows;
  given->channels = (int)simulation->channels;
  given->correlations = (int)simulation->correlations;
  given->seed = (int)simulation->seed;
  size_t operands = 0;
  SKW_TRY(skw_options_parse(&table, arguments, given, &given->path, 1, &operands));
  if (operands == 0)
    return skw_fail(SKW_ERROR_ARGUMENT, "name the file to write, as in `skyweft simulate sim.ms`");
  if (given->points < 0)
    given->points = given->sky ? 0 : 20;
  simulation->latitude = given->site[0];
  simulation->longitude = given->site[1];
  simulation->times = (uint32_t)given->times;
  simulation->windows = (uint32_t)given->windows;
  simulation->channels = (uint32_t)given->channels;
  simulation->correlations = (uint32_t)given->correlations;
  simulation->seed = (uint64_t)given->seed;
  simulation->drift = given->drift;
  simulation->beam = given->beam;
  return SKW_OK;
}

static skw_status simulate(skw_context *context, const settings *given, skw_sky *sky) {
  const skw_simulation *simulation = &given->simulation;
  if (given->sky)
    SKW_TRY(skw_sky_load(context, given->sky, sky));
  skw_sky_default_frequency(sky, (simulation->band[0] + simulation->band[1]) / 2);
  SKW_TRY(skw_sky_add_random(sky, simulation, (size_t)given->points, (size_t)given->gaussians,
                             (uint32_t)given->size, given->scale));
  if (given->saved_sky)
    SKW_TRY(skw_sky_write(given->saved_sky, sky));
  return skw_simulate(skw_context_services(context), simulation, sky, given->path);
}

static skw_status write_simulation(skw_context *context, const void *given) {
  skw_sky sky = {0};
  const skw_status status = simulate(context, given, &sky);
  skw_sky_release(&sky);
  return status;
}

static skw_status run(skw_words arguments) {
  settings given = {0};
  SKW_TRY(parse(arguments, &given));
  SKW_TRY(skw_run_interruptible((skw_context_options){.threads = given.threads}, &given,
                                write_simulation));
  printf("Wrote %s\n", given.path);
  return SKW_OK;
}

const skw_command skw_simulate_command = {"simulate", "Write a simulated observation", &table, run};
