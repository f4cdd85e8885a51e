#include "vis/weights/grid.h"

#include <math.h>

#include "vis/weights/tiles.h"

static skw_status check_weighting(const skw_weighting *weighting) {
  if (!(weighting->padding >= 1))
    return skw_fail(SKW_ERROR_ARGUMENT, "-padding must be at least 1");
  if (!(weighting->super_weight > 0))
    return skw_fail(SKW_ERROR_ARGUMENT, "-super-weight must be positive");
  if (weighting->scheme == SKW_WEIGHT_BRIGGS && !(fabs(weighting->robustness) <= 10))
    return skw_fail(SKW_ERROR_ARGUMENT, "the robustness of -weight briggs must be from -10 to 10");
  if (weighting->tukey_taper > 0 && weighting->max_uv <= 0)
    return skw_fail(SKW_ERROR_ARGUMENT, "-taper-tukey needs -maxuv-l, where its slope ends");
  if (weighting->max_uv > 0 && weighting->max_uv < weighting->min_uv)
    return skw_fail(SKW_ERROR_ARGUMENT, "-maxuv-l is less than -minuv-l");
  return SKW_OK;
}

static double cells_across(const skw_weighting *weighting, uint32_t pixels) {
  const double padded = 4 * ceil(ceil(weighting->padding * pixels) / 4);
  return fmax(2, 2 * ceil(round(padded / weighting->super_weight) / 2));
}

skw_status skw_weight_grid_init(skw_context *context, const skw_weighting *weighting,
                                const skw_geometry *geometry, skw_weight_grid *grid) {
  SKW_TRY(check_weighting(weighting));
  const double width = cells_across(weighting, geometry->width);
  const double height = cells_across(weighting, geometry->height);
  if (!(width * height / 2 < INT32_MAX))
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "a weight grid of %.0f x %.0f cells is more than the 65534 x 65534 that can be "
                    "used; lower -size or -padding, or raise -super-weight",
                    width, height);
  *grid = (skw_weight_grid){.context = context,
                            .weighting = *weighting,
                            .width = (int32_t)width,
                            .height = (int32_t)height / 2,
                            .scale_u = width * geometry->pixel_l,
                            .scale_v = height * geometry->pixel_m};
  skw_weight_grid_clear(grid);
  return SKW_OK;
}

void skw_weight_grid_clear(skw_weight_grid *grid) {
  skw_release(grid->density);
  skw_release(grid->factors);
  grid->density = NULL;
  grid->factors = NULL;
  grid->box = (skw_cell_box){0, grid->width, 0, grid->height};
}

bool skw_weight_grid_needs_samples(const skw_weight_grid *grid) {
  return grid->weighting.scheme != SKW_WEIGHT_NATURAL || skw_weighting_has_tapers(&grid->weighting);
}

size_t skw_weight_grid_peak_bytes(const skw_weight_grid *grid) {
  if (!skw_weight_grid_needs_samples(grid))
    return 0;
  return (size_t)grid->width * (size_t)grid->height * (sizeof(double) + sizeof(float));
}

size_t skw_weight_grid_bytes(const skw_weight_grid *grid) {
  const skw_cell_box box = grid->box;
  if (!grid->factors)
    return 0;
  return (size_t)(box.right - box.left) * (size_t)(box.top - box.bottom) * sizeof(float);
}

/* How a view is cut into tiles. */
typedef struct tiling {
  size_t rows, channels; /* of a whole tile */
  size_t across, count;
} tiling;

static tiling cut(const skw_block *block) {
  if (block->channels == 0)
    return (tiling){1, 1, 1, 0};
  const bool wide = block->channels >= SKW_WEIGHT_TILE_SAMPLES;
  const size_t channels = wide ? SKW_WEIGHT_TILE_SAMPLES : block->channels;
  const size_t rows = wide ? 1 : SKW_WEIGHT_TILE_SAMPLES / channels;
  const size_t across = (block->channels + channels - 1) / channels;
  return (tiling){rows, channels, across, across * ((block->rows + rows - 1) / rows)};
}

static skw_slab_view tile_of(const skw_slab_view *view, tiling tiles, size_t index) {
  const size_t row = index / tiles.across * tiles.rows;
  const size_t column = index % tiles.across * tiles.channels;
  const size_t rows = view->block.rows - row, channels = view->block.channels - column;
  return (skw_slab_view){
      .block = {.rows = rows < tiles.rows ? rows : tiles.rows,
                .channels = channels < tiles.channels ? channels : tiles.channels,
                .uvw = view->block.uvw + 3 * row,
                .wavenumbers = view->block.wavenumbers + column},
      .row_stride = view->row_stride,
      .weights = view->weights + row * view->row_stride + column};
}

static const skw_weight_loops *loops_for(const skw_weight_grid *grid) {
  return SKW_PICK_VARIANT(skw_context_services(grid->context)->isa, skw_weight_loops);
}

/* Widens the box to hold a block, with a cell to spare for rounding. */
static void widen_box(skw_weight_grid *grid, const skw_block *block) {
  double u_reach = 0, v_reach = 0;
#pragma omp parallel for num_threads(skw_context_threads(grid->context))                           \
    reduction(max                                                                                  \
              : u_reach, v_reach)
  for (size_t r = 0; r < block->rows; r++) {
    const double u = fabs(block->uvw[3 * r]), v = fabs(block->uvw[3 * r + 1]);
    u_reach = u > u_reach ? u : u_reach;
    v_reach = v > v_reach ? v : v_reach;
  }
  const double wavenumber = block->wavenumbers[block->channels - 1], middle = 0.5 * grid->width;
  const double half_width = fmin(floor(u_reach * grid->scale_u * wavenumber) + 2, middle);
  const double top = fmin(floor(v_reach * grid->scale_v * wavenumber) + 2, grid->height);
  grid->box.left = (int32_t)fmin(grid->box.left, middle - half_width);
  grid->box.right = (int32_t)fmax(grid->box.right, middle + half_width);
  grid->box.top = (int32_t)fmax(grid->box.top, top);
}

skw_status skw_weight_grid_add(skw_weight_grid *grid, const skw_slab_view *view) {
  if (view->block.channels == 0)
    return SKW_OK;
  if (!grid->density) {
    grid->density = skw_allocate_zeroed((size_t)grid->width * (size_t)grid->height, sizeof(double));
    if (!grid->density)
      return SKW_ERROR_MEMORY;
    grid->box = (skw_cell_box){grid->width / 2, grid->width / 2, 0, 0};
  }
  widen_box(grid, &view->block);
  if (grid->weighting.scheme == SKW_WEIGHT_NATURAL)
    return SKW_OK;
  const skw_weight_loops *loops = loops_for(grid);
  const tiling tiles = cut(&view->block);
#pragma omp parallel for num_threads(skw_context_threads(grid->context)) schedule(dynamic, 16)
  for (size_t t = 0; t < tiles.count; t++) {
    const skw_slab_view tile = tile_of(view, tiles, t);
    loops->add(grid, &tile);
  }
  return SKW_OK;
}

void skw_weight_grid_apply(const skw_weight_grid *grid, const skw_slab_view *view,
                           skw_weight_sums *sums) {
  const skw_weight_loops *loops = loops_for(grid);
  const tiling tiles = cut(&view->block);
#pragma omp parallel num_threads(skw_context_threads(grid->context))
  {
    skw_weight_sums own = {0};
#pragma omp for schedule(dynamic, 16) nowait
    for (size_t t = 0; t < tiles.count; t++) {
      const skw_slab_view tile = tile_of(view, tiles, t);
      loops->apply(grid, &tile, &own);
    }
#pragma omp critical(skw_weight_sums)
    {
      sums->imaging += own.imaging;
      sums->data += own.data;
      sums->wavenumbers += own.wavenumbers;
      sums->largest = fmax(sums->largest, own.largest);
      sums->longest_baseline = fmax(sums->longest_baseline, own.longest_baseline);
      skw_sample_counts_add(&sums->counts, &own.counts);
    }
  }
}
