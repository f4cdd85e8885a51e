#include "gridding/tiling/choose.h"

#include <omp.h>

#include "gridding/tiling/budget.h"
#include "gridding/tiling/depth.h"
#include "runtime/error.h"
#include "runtime/memory.h"

enum { STEP = SKW_TILING_ALIGNMENT, MAX_TILE = 128, MAX_KEYS = 1 << 26, MAX_CANDIDATES = 256 };

#define WIDER_THAN_MEAN 1.5

static const uint32_t subgrid_sides[] = {64, 96, 128, 192, 256};

typedef struct planner {
  const skw_tiling_request *request;
  const skw_tiling *tiling;
  const skw_tile_survey *survey;
  double depth_range, caution;
  size_t count;
  skw_tile_layout candidates[MAX_CANDIDATES];
} planner;

uint32_t skw_grid_side(uint32_t pixels, double oversampling) {
  for (uint32_t steps = (uint32_t)ceil(pixels * oversampling / STEP);; steps++) {
    uint32_t rest = steps;
    for (uint32_t factor = 2; factor <= 5; factor++)
      while (rest % factor == 0)
        rest /= factor;
    if (rest == 1)
      return steps * STEP;
  }
}

/* How many cells of smear fit in a margin, with the tails. The formula is fitted to measurements;
 * the layout that wins is then measured itself. */
static double smear_allowed(const planner *p, const skw_tile_layout *layout) {
  const double decay = -log(SKW_SHARE_MARGIN * p->request->tolerance);
  const double overshoot = 0.85 + 0.25 * layout->kernel->oversampling;
  double low = 0, high = layout->margin;
  for (int step = 0; step < 10; step++) {
    const double smear = (low + high) / 2;
    const double needed = overshoot * smear + decay * (0.3 + 0.33 * pow(smear, 0.4));
    *(needed * p->caution <= layout->margin ? &low : &high) = smear;
  }
  return low;
}

static uint32_t planes_for(const skw_tile_layout *layout, double thickness) {
  uint32_t planes = 1;
  while (planes < SKW_TILING_MAX_PLANES && layout->carried[planes - 1] < thickness)
    planes++;
  return planes;
}

/* Cuts the range of w into equal bins, and those into stacks no thicker than `stack_limit`. */
static bool cut_w_bins(const planner *p, double stack_limit, skw_tile_layout *layout) {
  const double range = p->survey->high[2] - p->survey->low[2];
  const double w_bin_limit = layout->carried[SKW_TILING_MAX_PLANES - 1];
  const double stacks = fmax(1, ceil(range / (layout->collapsed ? stack_limit : w_bin_limit)));
  const double w_bins = layout->collapsed ? fmax(1, ceil(range / stacks / w_bin_limit)) : 1;
  if (stacks * w_bins * layout->tile_count[0] * layout->tile_count[1] > MAX_KEYS)
    return false;
  layout->stack_count = (uint32_t)stacks;
  layout->w_bins_per_stack = (uint32_t)w_bins;
  layout->first_w = p->survey->low[2];
  layout->thickness = range / (stacks * w_bins);
  layout->planes = planes_for(layout, layout->thickness);
  return true;
}

void skw_tile_layout_cover(const skw_tile_survey *survey, skw_tile_layout *layout) {
  for (int axis = 0; axis < 2; axis++) {
    const double offset = skw_tile_layout_offset(layout);
    const double first = (survey->low[axis] * layout->grid[axis] + offset) / layout->tile;
    const double last = (survey->high[axis] * layout->grid[axis] + offset) / layout->tile;
    layout->first_tile[axis] = (int32_t)floor(first);
    layout->tile_count[axis] = (uint32_t)(floor(last) - floor(first)) + 1;
  }
}

static void propose(planner *p, skw_tile_layout layout, double smear_per_w) {
  double stack_limit = INFINITY;
  if (layout.collapsed) {
    layout.margin = (layout.subgrid - layout.tile - (uint32_t)layout.kernel->support + 1) / 2;
    stack_limit = 2 * smear_allowed(p, &layout) / smear_per_w;
  }
  skw_tile_layout_cover(p->survey, &layout);
  if (stack_limit > 0 && cut_w_bins(p, stack_limit, &layout) && p->count < MAX_CANDIDATES)
    p->candidates[p->count++] = layout;
}

static void propose_for_kernel(planner *p, const skw_kernel_design *kernel) {
  const skw_geometry *g = p->tiling->geometry;
  const uint32_t wanted = p->request->subgrid;
  skw_tile_layout layout = {.kernel = kernel,
                            .grid = {skw_grid_side(g->width, kernel->oversampling),
                                     skw_grid_side(g->height, kernel->oversampling)},
                            .subgrid = wanted ? wanted : 96,
                            .span = 1};
  for (int k = 0; k < SKW_TILING_MAX_PLANES; k++)
    layout.carried[k] = skw_w_planes_thickness(k + 1, p->depth_range, p->request->tolerance);
  layout.tile = layout.subgrid - STEP < MAX_TILE ? layout.subgrid - STEP : MAX_TILE;
  propose(p, layout, 0);

  const double smear_per_w = skw_field_smear(p->tiling, layout.grid, p->request->tolerance);
  layout.collapsed = true;
  for (size_t s = 0; s < sizeof subgrid_sides / sizeof *subgrid_sides; s++) {
    layout.subgrid = subgrid_sides[s];
    for (layout.tile = layout.subgrid < 192 ? STEP : 4 * STEP;
         layout.tile < layout.subgrid && layout.tile <= MAX_TILE; layout.tile += STEP)
      if (!wanted || wanted == layout.subgrid)
        propose(p, layout, smear_per_w);
  }
}

/* What it costs to transform one point of a subgrid, relative to one that stays in the cache. */
static double subgrid_penalty(uint32_t side) {
  return side <= 128 ? 1 : 1.3;
}

static double box_side(const skw_tile_layout *layout, int axis) {
  return (layout->tile_count[axis] - 1.0) * layout->tile + layout->subgrid;
}

double skw_layer_cost(const skw_tiling_request *request, const skw_tile_layout *layout) {
  const skw_geometry *g = request->geometry;
  const double points = box_side(layout, 0) * layout->grid[1] + (double)g->height * layout->grid[0];
  return points * request->costs->grid_point + (double)g->width * g->height * request->costs->pixel;
}

/* The transforms of all the subgrids. Bins that start at a fixed w would give a tile one brick, and
 * one more for each thickness in its range of w: that tells the range. */
static double count_transforms(const skw_tile_layout *layout, double tiles, double bins) {
  if (!layout->collapsed)
    return 2 * bins * layout->planes;
  const double range =
      fmin(fmax(bins / tiles - 1, 0.1) * WIDER_THAN_MEAN, layout->w_bins_per_stack);
  const uint32_t planes = planes_for(
      layout, layout->w_bins_per_stack > 1 ? range * layout->thickness : layout->thickness);
  return tiles * SKW_TOWER_OVERHEAD + fmax(tiles, bins - tiles / 2) * (planes + SKW_BRICK_OVERHEAD);
}

static double estimate_cost(const planner *p, const skw_tile_layout *layout, uint32_t *table) {
  const skw_tiling_costs *costs = p->request->costs;
  const skw_geometry *g = p->tiling->geometry;
  const double samples = (double)p->survey->sample_count, support = layout->kernel->support;
  double per_unit[3] = {(double)layout->grid[0] / layout->tile,
                        (double)layout->grid[1] / layout->tile,
                        layout->thickness > 0 ? 1 / layout->thickness : 0};
  const double keys = (double)skw_tile_layout_keys(layout);
  const double bricks = fmin(skw_tile_survey_occupied(p->survey, per_unit, table), keys);
  per_unit[2] /= layout->w_bins_per_stack;
  const double tiles = layout->w_bins_per_stack == 1
                           ? bricks
                           : fmin(skw_tile_survey_occupied(p->survey, per_unit, table),
                                  keys / layout->w_bins_per_stack);
  const double box_width = box_side(layout, 0), box_height = box_side(layout, 1);
  const double passes = layout->collapsed ? 1 : layout->planes;
  const double area = (double)layout->subgrid * layout->subgrid;

  const double spreading = passes * samples * support * support * costs->spread_cell;
  const double bricklaying = count_transforms(layout, fmax(tiles, 1), bricks) * area *
                             subgrid_penalty(layout->subgrid) * costs->subgrid_point;
  const double layer = skw_layer_cost(p->request, layout);
  const double cost = spreading + bricklaying + passes * fmin(layout->stack_count, bricks) * layer;

  const double grid_bytes = box_width * fmax(box_height, g->height) * sizeof(skw_complex);
  return cost * pow(fmax(1, grid_bytes / (double)p->request->max_grid_bytes), 16);
}

static skw_status pick_cheapest(planner *p, int threads, skw_tile_layout *layout) {
  const size_t table_words = SKW_SURVEY_TABLE * p->survey->probe_count;
  uint32_t *tables = skw_allocate((size_t)threads * table_words, sizeof *tables);
  if (!tables)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for num_threads(threads)
  for (size_t c = 0; c < p->count; c++)
    p->candidates[c].cost =
        estimate_cost(p, &p->candidates[c], tables + (size_t)omp_get_thread_num() * table_words);
  skw_release(tables);
  *layout = p->candidates[0];
  for (size_t c = 1; c < p->count; c++)
    if (p->candidates[c].cost < layout->cost)
      *layout = p->candidates[c];
  return SKW_OK;
}

skw_status skw_tile_layout_choose(const skw_tiling_request *request, const skw_tiling *tiling,
                                  const skw_tile_survey *survey, double caution, int threads,
                                  skw_tile_layout *layout) {
  planner p = {.request = request,
               .tiling = tiling,
               .survey = survey,
               .depth_range = skw_field_depth_range(tiling),
               .caution = caution};
  bool reachable = false;
  for (int support = 1; support <= SKW_TILING_MAX_SUPPORT; support++) {
    const skw_kernel_design *kernel = skw_kernel_find(support, request->tolerance);
    if (kernel)
      propose_for_kernel(&p, kernel);
    reachable |= kernel != NULL;
  }
  if (!reachable)
    return skw_fail(SKW_ERROR_ARGUMENT, "single precision cannot reach a tolerance of %g",
                    request->tolerance);
  if (p.count == 0)
    return skw_fail(
        SKW_ERROR_ARGUMENT,
        "w reaches %.3g wavelengths, which is %.3g turns of phase across this image: "
        "too many to correct. Make the field smaller, or leave out the longest baselines",
        survey->high[2], survey->high[2] * p.depth_range);
  return pick_cheapest(&p, threads, layout);
}
