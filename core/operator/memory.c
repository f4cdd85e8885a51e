/* How the operator shares out the memory budget. */
#include <math.h>

#include "gridding/tiling/tiling.h"
#include "operator/hand_loops.h"
#include "operator/residual.h"
#include "vis/gains/gains.h"
#include "vis/weights/grid.h"

enum {
  MEGABYTE = 1 << 20,
  PROGRAM_BYTES = 56 * MEGABYTE, /* code, libraries, the readers' caches, interpolation matrices */
  THREAD_BYTES = 4 * MEGABYTE,
  FILE_ROW_BYTES = 20,   /* a reader's index, and the row numbers of a scan */
  PACKED_ROW_BYTES = 56, /* with its stations and its time */
  HAND_ROW_BYTES = sizeof(skw_hand_row),
  PLANNED_NODE_BYTES = 24, /* the plan, and what a pass may need beside it */
  DOUBLE_NODE_BYTES = 48,  /* more for both, and a value and a weight that are widened */
  LARGEST_SLAB = 48 * MEGABYTE,
  SLABS_IN_ROOM = 12 /* so that the nodes of one always fit beside it */
};

static double pixels_of(const skw_operator_settings *settings) {
  return (double)settings->geometry.width * settings->geometry.height;
}

/* Every piece of a streamed image pays for a transform of the whole image, so tiny pieces would
 * take for ever. */
static double least_room(const skw_operator_settings *settings) {
  return fmax(MEGABYTE, 3 * pixels_of(settings));
}

static size_t largest_factors(const skw_weight_grid *grid) {
  return skw_weight_grid_peak_bytes(grid) / 3;
}

static skw_grid_bytes padded_grid(const skw_operator_settings *settings, double reach) {
  if (settings->gridding.method == SKW_GRIDDING_IDG)
    return skw_idg_grid_memory(&settings->geometry, SKW_GRIDDER_SHARE * settings->tolerance, reach);
  if (settings->gridding.method == SKW_GRIDDING_DOUBLE) {
    const skw_grid_bytes grid =
        skw_grid_memory_double(&settings->geometry, SKW_GRIDDER_SHARE * settings->tolerance, reach);
    const double widened = (sizeof(double) + sizeof(float)) * pixels_of(settings);
    return (skw_grid_bytes){grid.least + widened, grid.most + widened};
  }
  return skw_grid_memory(&settings->geometry, SKW_GRIDDER_SHARE * settings->tolerance, reach);
}

static double program_bytes(const skw_observation *observation) {
  double bytes = PROGRAM_BYTES + (double)THREAD_BYTES * skw_context_threads(observation->context);
  for (size_t i = 0; i < observation->input_count; i++)
    bytes += FILE_ROW_BYTES * (double)observation->inputs[i].reader->info->rows;
  return bytes + (double)skw_gains_bytes(observation);
}

/* A residual pass may have two padded grids. The density is gone before the first pass. */
static double grid_bytes(const skw_operator_settings *settings, const skw_weight_grid *grid,
                         double padded_bytes) {
  return fmax((settings->model_terms ? 2 : 1) * padded_bytes,
              (double)skw_weight_grid_peak_bytes(grid));
}

static double least_budget(const skw_observation *observation,
                           const skw_operator_settings *settings, const skw_weight_grid *grid,
                           double reach) {
  return program_bytes(observation) +
         grid_bytes(settings, grid, padded_grid(settings, reach).least) +
         (double)largest_factors(grid) + least_room(settings);
}

/* Reads all the coordinates. Rephasing or shifting may turn some of w into u and v. */
static skw_status find_reach(const skw_observation *observation, double *reach) {
  skw_survey survey;
  SKW_TRY(skw_observation_survey(observation, &survey));
  *reach = hypot(survey.longest_uv, survey.largest_w);
  return SKW_OK;
}

static skw_status refuse(const skw_context *context, const skw_operator_settings *settings,
                         double needed) {
  return skw_fail(SKW_ERROR_MEMORY,
                  "this job needs %.3f GB of memory for %u x %u pixels, but may use only %.3f GB; "
                  "raise -abs-mem, -mem or ulimit, or lower -size",
                  ceil(1000 * needed / 0x1p30) / 1000, settings->geometry.width,
                  settings->geometry.height, (double)skw_memory_budget(context) / 0x1p30);
}

skw_status skw_operator_least_memory(const skw_observation *observation,
                                     const skw_operator_settings *settings, double *bytes) {
  skw_weight_grid grid;
  double reach = 0;
  SKW_TRY(
      skw_weight_grid_init(observation->context, &settings->weighting, &settings->geometry, &grid));
  SKW_TRY(find_reach(observation, &reach));
  *bytes = least_budget(observation, settings, &grid, reach);
  return SKW_OK;
}

skw_status skw_operator_fit(const skw_observation *observation, size_t reserved,
                            skw_operator_settings *settings) {
  skw_context *context = observation->context;
  skw_weight_grid grid;
  SKW_TRY(skw_weight_grid_init(context, &settings->weighting, &settings->geometry, &grid));
  const double budget = (double)skw_memory_budget(context) - (double)reserved;
  const size_t everything =
      skw_node_bytes(settings, (skw_amount){observation->rows, observation->samples},
                     skw_imaging_payload(settings, observation->selection.polarization_count));
  /* The baselines are worth a look only if the budget is neither ample nor hopeless. */
  double reach = INFINITY;
  if (budget < least_budget(observation, settings, &grid, reach) + (double)everything &&
      budget >= least_budget(observation, settings, &grid, 0))
    SKW_TRY(find_reach(observation, &reach));
  const double needed = least_budget(observation, settings, &grid, reach);
  if (needed > budget)
    return refuse(context, settings, needed + (double)reserved);
  /* Samples that stay in memory save more time than a roomier grid does. */
  const skw_grid_bytes padded = padded_grid(settings, reach);
  const double padded_bytes = fmin(padded.most, padded.least + (budget - needed) / 8);
  const double grids = grid_bytes(settings, &grid, padded_bytes);
  const double room = budget - program_bytes(observation) - grids;
  const double sure_room = room - (double)largest_factors(&grid);
  settings->memory =
      (skw_operator_memory){.room = (size_t)room,
                            .slab_bytes = (size_t)fmin(sure_room / SLABS_IN_ROOM, LARGEST_SLAB),
                            .grid_limit = padded_bytes < padded.most ? (size_t)padded_bytes : 0,
                            .grids = (size_t)grids,
                            .factors = largest_factors(&grid)};
  return SKW_OK;
}

size_t skw_node_bytes(const skw_operator_settings *settings, skw_amount nodes, size_t payload) {
  const size_t phasors = skw_is_shifted(&settings->geometry) ? 2 * sizeof(skw_complex) : 0;
  const bool gridded = skw_beams_are_gridded(settings->effects.beams);
  const size_t beams = gridded ? SKW_BEAM_NODE_BYTES : 0;
  const size_t pairs = settings->gridding.screens ? 2 * sizeof(skw_screen_pair) : 0;
  const size_t hands = settings->hands.axes ? HAND_ROW_BYTES : 0;
  const size_t doubles =
      settings->gridding.method == SKW_GRIDDING_DOUBLE ? DOUBLE_NODE_BYTES + phasors : 0;
  return nodes.rows * (PACKED_ROW_BYTES + hands + (gridded ? SKW_BEAM_ROW_BYTES : 0)) +
         nodes.samples * (payload + PLANNED_NODE_BYTES + pairs + phasors + beams + doubles);
}

/* The gains are put at one matrix of each facet for every so many samples. */
static size_t facet_payload(const skw_facets *facets, size_t polarizations) {
  enum { SAMPLES_A_GAIN = 32 };
  const size_t gains = facets->map.count * skw_effects_summary(&facets->effects).shape;
  return ((facets->hands ? facets->hands : polarizations) + gains / SAMPLES_A_GAIN + 1) *
             sizeof(skw_complex) +
         sizeof(float) + SKW_PATCH_NODE_BYTES;
}

size_t skw_imaging_payload(const skw_operator_settings *settings, size_t polarizations) {
  if (settings->effects.facets)
    return facet_payload(settings->effects.facets, polarizations);
  const size_t mask = polarizations > 1 ? sizeof(float) : 0;
  const size_t terms = settings->model_terms ? settings->model_terms : 1;
  const size_t plain = polarizations * (sizeof(skw_complex) + terms * sizeof(float)) + mask;
  if (!settings->hands.axes)
    return plain;
  /* All of that again as it was loaded; a mask; and for the solve, values and weights. */
  const size_t values = (settings->hands.axes->feeds == 2 ? 3 : 1) + (terms > 1);
  return 2 * plain + values * sizeof(skw_complex) + 2 * sizeof(float);
}

size_t skw_operator_ample_room(const skw_observation *observation,
                               const skw_operator_settings *settings, skw_amount amount,
                               size_t planes) {
  const size_t looser = skw_beams_are_gridded(settings->effects.beams) ? SKW_BEAM_TIER_BYTES
                        : settings->model_terms                        ? SKW_ROUGH_NODE_BYTES
                                                                       : 0;
  const size_t payload =
      skw_imaging_payload(settings, observation->selection.polarization_count) + looser;
  size_t nodes =
      skw_node_bytes(settings, (skw_amount){planes * amount.rows, amount.samples}, payload);
  const skw_beams *beams = settings->effects.beams;
  for (size_t set = 0; beams && set < beams->pointing_set_count; set++)
    nodes += planes * skw_beam_plan_bytes(beams, set);
  return (settings->weighting.multi_frequency ? 1 : planes) * settings->memory.factors +
         (size_t)fmax((double)nodes, least_room(settings));
}

skw_status skw_operator_check_room(skw_context *context, const skw_operator_settings *settings,
                                   size_t factors) {
  const double shortfall = (double)factors + least_room(settings) - (double)settings->memory.room;
  if (shortfall < 1)
    return SKW_OK;
  return refuse(context, settings, (double)skw_memory_budget(context) + shortfall);
}
