/* How the operator shares out the memory budget. */
#include <math.h>

#include "gridding/tiling/tiling.h"
#include "operator/state.h"

enum {
  MEGABYTE = 1 << 20,
  PROGRAM_BYTES = 56 * MEGABYTE, /* code, libraries, the readers' caches, interpolation matrices */
  THREAD_BYTES = 4 * MEGABYTE,
  FILE_ROW_BYTES = 20, /* a reader's index, and the row numbers of a scan */
  PACKED_ROW_BYTES = 40,
  PLANNED_NODE_BYTES = 24, /* the plan, and what a pass may need beside it */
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
  return skw_grid_memory(&settings->geometry, SKW_GRIDDER_SHARE * settings->tolerance, reach);
}

/* What the job takes however few samples are in memory. */
static double fixed_bytes(const skw_observation *observation, const skw_operator_settings *settings,
                          const skw_weight_grid *grid, double padded_bytes) {
  double bytes = (double)settings->reserved_memory + PROGRAM_BYTES +
                 (double)THREAD_BYTES * skw_context_threads(observation->context);
  for (size_t i = 0; i < observation->input_count; i++)
    bytes += FILE_ROW_BYTES * (double)observation->inputs[i].reader->info->rows;
  /* A residual pass has two padded grids. The density is gone before the first pass. */
  const double grids = (settings->model_terms ? 2 : 1) * padded_bytes;
  return bytes + fmax(grids, (double)skw_weight_grid_peak_bytes(grid));
}

static double least_budget(const skw_observation *observation,
                           const skw_operator_settings *settings, const skw_weight_grid *grid,
                           double reach) {
  return fixed_bytes(observation, settings, grid, padded_grid(settings, reach).least) +
         (double)largest_factors(grid) + least_room(settings);
}

/* Reads all the coordinates. Rephasing or shifting may turn some of w into u and v. */
static skw_status find_reach(const skw_observation *observation, double *reach) {
  skw_survey survey;
  SKW_TRY(skw_observation_survey(observation, &survey));
  *reach = hypot(survey.longest_uv, survey.largest_w);
  return SKW_OK;
}

static skw_status refuse(const skw_operator *op, double needed) {
  return skw_fail(SKW_ERROR_MEMORY,
                  "this job needs %.3f GB of memory for %u x %u pixels, but may use only %.3f GB; "
                  "raise -abs-mem, -mem or ulimit, or lower -size",
                  ceil(1000 * needed / 0x1p30) / 1000, op->settings.geometry.width,
                  op->settings.geometry.height, (double)skw_memory_budget(op->context) / 0x1p30);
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

skw_status skw_operator_divide_budget(skw_operator *op) {
  const skw_observation *observation = op->observation;
  const skw_operator_settings *settings = &op->settings;
  const double budget = (double)skw_memory_budget(op->context);
  const size_t everything = skw_operator_node_bytes(op, observation->rows, observation->samples,
                                                    skw_operator_imaging_payload(op));
  /* The baselines are worth a look only if the budget is neither ample nor hopeless. */
  double reach = INFINITY;
  if (budget < least_budget(observation, settings, &op->band_grid, reach) + (double)everything &&
      budget >= least_budget(observation, settings, &op->band_grid, 0))
    SKW_TRY(find_reach(observation, &reach));
  const double needed = least_budget(observation, settings, &op->band_grid, reach);
  if (needed > budget)
    return refuse(op, needed);
  /* Samples that stay in memory save more time than a roomier grid does. */
  const skw_grid_bytes padded = padded_grid(settings, reach);
  const double padded_bytes = fmin(padded.most, padded.least + (budget - needed) / 8);
  skw_set_grid_budget(op->context, padded_bytes < padded.most ? (size_t)padded_bytes : 0);
  op->room = (size_t)(budget - fixed_bytes(observation, settings, &op->band_grid, padded_bytes));
  const double sure_room = (double)op->room - (double)largest_factors(&op->band_grid);
  op->store.slab_bytes = (size_t)fmin(sure_room / SLABS_IN_ROOM, LARGEST_SLAB);
  return SKW_OK;
}

size_t skw_operator_node_bytes(const skw_operator *op, uint64_t rows, uint64_t nodes,
                               size_t payload) {
  const size_t phasors = skw_is_shifted(&op->settings.geometry) ? 2 * sizeof(skw_complex) : 0;
  const size_t beams = skw_beams_are_gridded(op->settings.beams) ? SKW_BEAM_NODE_BYTES : 0;
  const size_t pairs = op->settings.gridding.screens ? 2 * sizeof(skw_screen_pair) : 0;
  return rows * PACKED_ROW_BYTES + nodes * (payload + PLANNED_NODE_BYTES + pairs + phasors + beams);
}

size_t skw_operator_imaging_payload(const skw_operator *op) {
  const size_t mask = op->polarizations > 1 ? sizeof(float) : 0;
  return op->polarizations * (sizeof(skw_complex) + op->terms * sizeof(float)) + mask;
}

static size_t factor_bytes(const skw_operator *op) {
  size_t bytes = skw_weight_grid_bytes(&op->band_grid);
  for (size_t p = 0; p < skw_range_size(op->group.channels); p++)
    bytes += skw_weight_grid_bytes(&op->planes[p].grid);
  return bytes;
}

size_t skw_operator_free_bytes(const skw_operator *op) {
  const size_t held =
      factor_bytes(op) + op->store.bytes + 2 * op->store.slab_bytes + op->node_bytes;
  return held < op->room ? op->room - held : 0;
}

skw_status skw_operator_check_room(const skw_operator *op) {
  const double shortfall = (double)factor_bytes(op) + least_room(&op->settings) - (double)op->room;
  if (shortfall < 1)
    return SKW_OK;
  return refuse(op, (double)skw_memory_budget(op->context) + shortfall);
}

/* What the samples from the loaded group's first channel up to an output channel would take: as
 * they are read, and as nodes if nothing compresses. */
static skw_status measure(const skw_operator *op, size_t end, skw_extent *extent, size_t *as_read,
                          size_t *as_nodes) {
  const skw_plane_group wider = {op->group.interval, {op->group.channels.first, end}};
  uint64_t rows = 0, samples = 0;
  *extent = skw_operator_extent(op, &wider);
  SKW_TRY(skw_observation_measure(op->observation, *extent, &rows, &samples));
  *as_read = skw_slab_bytes(op->observation, rows, samples);
  *as_nodes = skw_operator_node_bytes(op, rows, samples, skw_operator_imaging_payload(op));
  return SKW_OK;
}

skw_status skw_operator_read_ahead(skw_operator *op) {
  if (skw_store_covers(&op->store, skw_operator_extent(op, &op->group)))
    return SKW_OK;
  skw_store_clear(&op->store);
  const size_t grids =
      op->settings.weighting.multi_frequency ? 1 : skw_range_size(op->group.channels);
  const size_t factors = grids * largest_factors(&op->band_grid);
  const size_t taken = factors + 2 * op->store.slab_bytes;
  const size_t room = op->room > taken ? op->room - taken : 0;

  /* The group's samples make way for its nodes one slab at a time; later channels do not. */
  skw_extent extent;
  size_t as_read = 0, group_nodes = 0, unused = 0;
  SKW_TRY(measure(op, op->group.channels.end, &extent, &as_read, &group_nodes));
  if (as_read <= room / 4 * 3)
    skw_store_keep(&op->store, extent);
  const size_t last = op->observation->division.channels.end;
  for (size_t end = op->group.channels.end + 1; end <= last; end++) {
    SKW_TRY(measure(op, end, &extent, &as_read, &unused));
    if (as_read + group_nodes > room)
      break;
    skw_store_keep(&op->store, extent);
  }
  return SKW_OK;
}
