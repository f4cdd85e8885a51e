#include "gridding/tiling/choose.h"

#include <omp.h>
#include <stdlib.h>

#include "gridding/tiling/budget.h"
#include "gridding/tiling/depth.h"
#include "runtime/error.h"
#include "runtime/memory.h"

enum {
  STEP = SKW_TILING_ALIGNMENT,
  MAX_TILE = 128,
  MAX_KEYS = 1 << 26,
  MAX_CANDIDATES = SKW_BY_PRECISION(512, 1024)
};

enum { SHORTLIST = 12 };

/* The planes must suit most tiles, not only the one of mean range in w. */
static const double wider_than_mean = 1.5;

static const uint32_t subgrid_sides[] = {48, 64, 80, 96, 128, 160, 192, 256};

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
static double smear_allowed(const planner *p, const skw_kernel_design *kernel, uint32_t margin) {
  const double decay = -log(SKW_SHARE_MARGIN * p->request->tolerance);
  const double overshoot = 0.85 + 0.25 * kernel->oversampling;
  double low = 0, high = margin;
  for (int step = 0; step < 10; step++) {
    const double smear = (low + high) / 2;
    const double needed = overshoot * smear + decay * (0.3 + 0.33 * pow(smear, 0.4));
    *(needed * p->caution <= margin ? &low : &high) = smear;
  }
  return low;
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
  layout->planes = skw_tile_layout_planes(layout, layout->thickness);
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

/* A narrower subgrid must keep its origin aligned, and be of use to more than a few towers. */
static void add_narrower(const planner *p, skw_tile_layout *layout) {
  const double smear_per_w = skw_field_smear(p->tiling, layout->grid, p->request->tolerance);
  const double reach = 0.5 * layout->w_bins_per_stack * layout->thickness;
  for (size_t s = sizeof subgrid_sides / sizeof *subgrid_sides; s-- > 0;) {
    const uint32_t side = subgrid_sides[s], cut = (layout->subgrid - side) / 2;
    if (side >= layout->subgrid || cut % STEP != 0 || cut >= layout->margin ||
        layout->narrower_count == SKW_TILING_MAX_NARROWER)
      continue;
    const double allowed = smear_allowed(p, layout->kernel, layout->margin - cut) / smear_per_w;
    if (allowed < 0.15 * reach)
      return;
    layout->narrower_side[layout->narrower_count] = side;
    layout->narrower_reach[layout->narrower_count++] = fmin(allowed, reach);
  }
}

static void propose(planner *p, skw_tile_layout layout, double smear_per_w) {
  double stack_limit = INFINITY;
  if (layout.collapsed) {
    layout.margin = (layout.subgrid - layout.tile - (uint32_t)layout.kernel->support + 1) / 2;
    stack_limit = 2 * smear_allowed(p, layout.kernel, layout.margin) / smear_per_w;
  }
  skw_tile_layout_cover(p->survey, &layout);
  if (stack_limit > 0 && cut_w_bins(p, stack_limit, &layout) && p->count < MAX_CANDIDATES)
    p->candidates[p->count++] = layout;
}

static void find_carried(const planner *p, skw_tile_layout *layout) {
  for (int k = 0; k < SKW_TILING_MAX_PLANES; k++)
    layout->carried[k] = skw_w_planes_thickness(k + 1, p->depth_range, p->request->tolerance);
}

static void propose_for_kernel(planner *p, const skw_kernel_design *kernel) {
  const skw_geometry *g = p->tiling->geometry;
  const uint32_t wanted = p->request->subgrid;
  skw_tile_layout layout = {.kernel = kernel,
                            .grid = {skw_grid_side(g->width, kernel->oversampling),
                                     skw_grid_side(g->height, kernel->oversampling)},
                            .subgrid = wanted ? wanted : 96,
                            .span = 1};
  find_carried(p, &layout);
  layout.tile = layout.subgrid - STEP < MAX_TILE ? layout.subgrid - STEP : MAX_TILE;
  propose(p, layout, 0);

  const double smear_per_w = skw_field_smear(p->tiling, layout.grid, p->request->tolerance);
  layout.collapsed = true;
  for (size_t s = 0; s < sizeof subgrid_sides / sizeof *subgrid_sides; s++) {
    layout.subgrid = subgrid_sides[s];
    for (layout.tile = layout.subgrid < 160 ? STEP : 4 * STEP;
         layout.tile < layout.subgrid && layout.tile <= MAX_TILE; layout.tile += STEP)
      if (!wanted || wanted == layout.subgrid)
        propose(p, layout, smear_per_w);
  }
}

/* What one point of a subgrid costs, relative to one of the side that the costs are for. Larger
 * ones leave the cache. */
static double subgrid_penalty(uint32_t side) {
  return 0.8 + 0.2 * pow(side / 128.0, 2.25);
}

static double transform_cost(const skw_tiling_request *request, const skw_tile_layout *layout) {
  return pow(layout->subgrid, 2) * subgrid_penalty(layout->subgrid) * request->costs->subgrid_point;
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
      fmin(fmax(bins / tiles - 1, 0.1) * wider_than_mean, layout->w_bins_per_stack);
  const uint32_t planes = skw_tile_layout_planes(
      layout, layout->w_bins_per_stack > 1 ? range * layout->thickness : layout->thickness);
  return tiles * SKW_TOWER_OVERHEAD + fmax(tiles, bins - tiles / 2) * (planes + SKW_BRICK_OVERHEAD);
}

/* How many boxes hold samples: of a tile and a stack, and of a tile and a bin. */
typedef struct occupancy {
  double tiles, bins;
} occupancy;

static occupancy count_boxes(const planner *p, const skw_tile_layout *layout, uint32_t *table) {
  double per_unit[3] = {(double)layout->grid[0] / layout->tile,
                        (double)layout->grid[1] / layout->tile,
                        layout->thickness > 0 ? 1 / layout->thickness : 0};
  const double bins = skw_tile_survey_occupied(p->survey, per_unit, table);
  per_unit[2] /= layout->w_bins_per_stack;
  return (occupancy){
      layout->w_bins_per_stack == 1 ? bins : skw_tile_survey_occupied(p->survey, per_unit, table),
      bins};
}

static double estimate_cost(const planner *p, const skw_tile_layout *layout, occupancy boxes) {
  const skw_tiling_costs *costs = p->request->costs;
  const skw_geometry *g = p->tiling->geometry;
  const double samples = (double)p->survey->sample_count, support = layout->kernel->support;
  const double keys = (double)skw_tile_layout_keys(layout);
  const double bricks = fmin(boxes.bins, keys);
  const double tiles = fmin(boxes.tiles, keys / layout->w_bins_per_stack);
  const double box_width = box_side(layout, 0), box_height = box_side(layout, 1);
  const double passes = layout->collapsed ? 1 : layout->planes;

  const double spreading = passes * samples * support * support * costs->spread_cell;
  const double bricklaying =
      count_transforms(layout, fmax(tiles, 1), bricks) * transform_cost(p->request, layout);
  const double layer = skw_layer_cost(p->request, layout);
  const double cost = spreading + bricklaying + passes * fmin(layout->stack_count, bricks) * layer;

  const double grid_bytes = box_width * fmax(box_height, g->height) * sizeof(skw_complex);
  return cost * pow(fmax(1, grid_bytes / (double)p->request->max_grid_bytes), 16);
}

static int by_cost(const void *left, const void *right) {
  const double a = ((const skw_tile_layout *)left)->cost,
               b = ((const skw_tile_layout *)right)->cost;
  return (a > b) - (a < b);
}

/* Counting boxes for every candidate would take as long as a small pass. So they are first ranked
 * by power laws, through the counts for a small tile and a large one. */
static void rank_roughly(planner *p, uint32_t *table) {
  enum { SMALL = 2 * STEP, LARGE = 3 * SMALL };
  skw_tile_layout probe = p->candidates[0];
  probe.thickness = probe.carried[SKW_TILING_MAX_PLANES - 1];
  probe.w_bins_per_stack = UINT32_MAX;
  probe.tile = SMALL;
  const occupancy small = count_boxes(p, &probe, table);
  probe.tile = LARGE;
  const occupancy large = count_boxes(p, &probe, table);
  for (skw_tile_layout *each = p->candidates; each < p->candidates + p->count; each++) {
    const double size = (double)each->tile / SMALL * probe.grid[0] / each->grid[0];
    const double place = log(size) / log((double)LARGE / SMALL);
    const double tiles = small.tiles * pow((large.tiles + 1) / (small.tiles + 1), place);
    const double bins = small.bins * pow((large.bins + 1) / (small.bins + 1), place);
    /* Thinner boxes cut a tile's range of w more often. */
    const double cuts =
        each->thickness > 0 ? fdim(bins, tiles) * probe.thickness / each->thickness : 0;
    each->cost = estimate_cost(
        p, each,
        (occupancy){tiles + cuts / each->w_bins_per_stack * (each->stack_count > 1), tiles + cuts});
  }
  qsort(p->candidates, p->count, sizeof *p->candidates, by_cost);
}

static skw_status pick_cheapest(planner *p, int threads, skw_tile_layout *layout) {
  const size_t table_words = SKW_SURVEY_TABLE * p->survey->probe_count;
  uint32_t *tables = skw_allocate((size_t)threads * table_words, sizeof *tables);
  if (!tables)
    return SKW_ERROR_MEMORY;
  rank_roughly(p, tables);
  const size_t count = p->count < SHORTLIST ? p->count : SHORTLIST;
#pragma omp parallel for num_threads(threads)
  for (size_t c = 0; c < count; c++) {
    uint32_t *table = tables + (size_t)omp_get_thread_num() * table_words;
    p->candidates[c].cost =
        estimate_cost(p, &p->candidates[c], count_boxes(p, &p->candidates[c], table));
  }
  skw_release(tables);
  qsort(p->candidates, count, sizeof *p->candidates, by_cost);
  *layout = p->candidates[0];
  return SKW_OK;
}

static double samples_worth_a_transform(const skw_tiling_request *request,
                                        const skw_tile_layout *layout) {
  return transform_cost(request, layout) /
         (pow(layout->kernel->support, 2) * request->costs->spread_cell * request->half_saving);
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
    return skw_fail(SKW_ERROR_ARGUMENT, "%s precision cannot reach a tolerance of %g",
                    SKW_BY_PRECISION("single", "double"), request->tolerance);
  if (p.count == 0)
    return skw_fail(
        SKW_ERROR_ARGUMENT,
        "w reaches %.3g wavelengths, which is %.3g turns of phase across this image: "
        "too many to correct. Make the field smaller, or leave out the longest baselines",
        survey->high[2], survey->high[2] * p.depth_range);
  SKW_TRY(pick_cheapest(&p, threads, layout));
  if (request->narrows && layout->collapsed && layout->thickness > 0)
    add_narrower(&p, layout);
  layout->thins = request->narrows;
  if (request->half_saving > 0)
    layout->dense = samples_worth_a_transform(request, layout);
  return SKW_OK;
}

skw_status skw_tile_layout_loosen(const skw_tiling_request *request, const skw_tiling *tiling,
                                  const skw_tile_survey *survey, skw_tile_layout *layout) {
  const planner p = {request, tiling, survey, skw_field_depth_range(tiling), .caution = 1};
  const skw_geometry *g = tiling->geometry;
  const skw_kernel_design *kernel = skw_kernel_find_within(
      fmin((double)layout->grid[0] / g->width, (double)layout->grid[1] / g->height),
      request->tolerance);
  layout->cost = INFINITY;
  if (!layout->collapsed || !kernel || kernel->support > layout->kernel->support)
    return SKW_OK;
  layout->margin += (uint32_t)(layout->kernel->support - kernel->support) / 2;
  layout->kernel = kernel;
  find_carried(&p, layout);
  if (request->half_saving > 0)
    layout->dense = samples_worth_a_transform(request, layout);
  layout->narrower_count = 0;
  if (layout->thickness > 0)
    add_narrower(&p, layout);
  skw_tile_layout usual = *layout;
  for (uint32_t n = 0; n < layout->narrower_count; n++)
    if (layout->narrower_reach[n] >= 0.5 * layout->w_bins_per_stack * layout->thickness)
      usual.subgrid = layout->narrower_side[n];
  uint32_t *table = skw_allocate(SKW_SURVEY_TABLE * survey->probe_count, sizeof *table);
  if (!table)
    return SKW_ERROR_MEMORY;
  layout->cost = estimate_cost(&p, &usual, count_boxes(&p, layout, table));
  skw_release(table);
  return SKW_OK;
}
