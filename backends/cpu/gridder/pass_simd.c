/* One pass over the layers: its memory, and the order of its steps. */
#include "gridder/steps.h"

typedef struct pass_memory {
  size_t band_count, pitch;
  grid_band *bands;
  bool *occupied;
  skw_complexes *cells;
  size_t model_row; /* where a band has the model's grid */
  sweep_mark *marks;
  char *workspaces;
  size_t workspace_bytes;
} pass_memory;

SKW_INLINE size_t larger(size_t a, size_t b) {
  return a > b ? a : b;
}

SKW_INLINE size_t brick_cells(const skw_tiling *tiling) {
  return sheets_used(banks_for(tiling->planes)) * sheet_cells(tiling);
}

SKW_INLINE size_t burst_cells(const skw_tiling *tiling) {
  return (tiling->patch + tiling->support) * brick_shape_of(tiling).pitch;
}

SKW_INLINE size_t line_length(const skw_tiling *tiling) {
  return larger(larger(tiling->grid_width, tiling->grid_height), tiling->subgrid);
}

/* In whole cache lines of w_term_column, too. */
SKW_INLINE size_t padded_width(const skw_tiling *tiling) {
  return ((size_t)tiling->geometry->width + 15) / 16 * 16;
}

static size_t workspace_bytes(const skw_tiling *tiling) {
  const size_t vectors =
      5 * (size_t)tiling->subgrid * tiling->subgrid / SKW_LANES + line_length(tiling);
  return (2 * brick_cells(tiling) + burst_cells(tiling)) * sizeof(brick_cell) +
         vectors * sizeof(skw_complexes) +
         padded_width(tiling) * (sizeof(skw_floats) + sizeof(w_term_column));
}

static workspace start_workspace(const gridder_pass *pass, void *memory) {
  const skw_tiling *tiling = pass->gridder->tiling;
  const size_t subgrid = (size_t)tiling->subgrid * tiling->subgrid / SKW_LANES;
  workspace work = {.source = memory};
  work.target = work.source + brick_cells(tiling);
  work.burst = work.target + brick_cells(tiling);
  work.model_tower = (skw_complexes *)(work.burst + burst_cells(tiling));
  work.image_tower = work.model_tower + subgrid;
  work.brick_sum = work.image_tower + subgrid;
  work.halves = work.brick_sum + subgrid;
  work.line = work.halves + 2 * subgrid;
  work.pixels = (skw_floats *)(work.line + line_length(tiling));
  work.w_columns = (w_term_column *)(work.pixels + padded_width(tiling));
  /* Planes that are not in use are still read, with a weight of zero. */
  if (pass->model)
    memset(work.source, 0, brick_cells(tiling) * sizeof(brick_cell));
  if (pass->image)
    memset(work.target, 0, (brick_cells(tiling) + burst_cells(tiling)) * sizeof(brick_cell));
  return work;
}

static skw_status allocate(const gridder_pass *pass, pass_memory *memory) {
  const skw_services *services = pass->gridder->services;
  const skw_tiling *tiling = pass->gridder->tiling;
  size_t rows = ((size_t)tiling->geometry->height + SKW_LANES - 1) / SKW_LANES * SKW_LANES;
  const bool both = pass->model && pass->image;
  memory->model_row = both ? tiling->subgrid : 0;
  for (size_t l = 0; l < tiling->layer_count; l++) {
    memory->band_count = larger(memory->band_count, tiling->layers[l].width / SKW_LANES);
    rows = larger(rows, memory->model_row + tiling->layers[l].height);
  }
  memory->pitch = rows + SKW_LANES + 1; /* not a power of two, for the cache's sake */
  memory->workspace_bytes = workspace_bytes(tiling);
  const size_t cells = memory->band_count * memory->pitch;
  memory->bands = services->allocate(memory->band_count, sizeof *memory->bands);
  memory->occupied = services->allocate(memory->band_count, sizeof *memory->occupied);
  const size_t work_bytes = (size_t)services->threads * memory->workspace_bytes;
  memory->workspaces = gridder_scratch(pass->gridder, work_bytes + cells * sizeof(skw_complexes));
  memory->marks = both ? services->allocate((size_t)services->threads, sizeof(sweep_mark)) : NULL;
  if (!memory->bands || !memory->occupied || !memory->workspaces || (both && !memory->marks))
    return SKW_ERROR_MEMORY;
  memory->cells = (skw_complexes *)(memory->workspaces + work_bytes);
  return SKW_OK;
}

static void find_occupied_rows(const skw_tiling *tiling, const skw_layer *layer,
                               const pass_memory *memory) {
  grid_band *bands = memory->bands;
  for (size_t band = 0; band < layer->width / SKW_LANES; band++) {
    bands[band].low = UINT32_MAX;
    bands[band].high = 0;
    memory->occupied[band] = false;
  }
  /* Towers come in order of v. */
  for (size_t t = 0; t < layer->tower_count; t++) {
    const skw_tower *tower = &tiling->towers[layer->first_tower + t];
    const uint32_t low = (uint32_t)(tower->v - layer->v);
    grid_band *first = bands + (tower->u - layer->u) / SKW_LANES;
    for (grid_band *band = first; band < first + tiling->subgrid / SKW_LANES; band++) {
      band->cleared = band->low = band->low < low ? band->low : low;
      band->high = low + tiling->subgrid;
      memory->occupied[band - bands] = true;
    }
  }
}

static void begin_step(const skw_services *services, const char *name) {
  if (omp_get_thread_num() == 0)
    services->span_begin(services, name);
}

static void end_step(const skw_services *services) {
  if (omp_get_thread_num() == 0)
    services->span_end(services);
}

static void process_in_narrowest(gridder_pass pass, skw_tower tower, const padded_grid *model,
                                 const padded_grid *image, const workspace *work) {
  const skw_gridder *usual = pass.gridder;
  const skw_tiling *tiling = usual->tiling;
  const skw_brick *bricks = tiling->bricks + tower.first_brick;
  const double reach = fmax(-bricks[0].w, bricks[tower.brick_count - 1].w);
  for (uint32_t n = 0; n < tiling->narrower_count && reach <= tiling->narrower[n].reach; n++)
    pass.gridder = &usual->narrower[n].gridder;
  const int32_t inset = (int32_t)(tiling->margin - pass.gridder->tiling->margin);
  tower.u += inset;
  tower.v += inset;
  process_tower(&pass, &tower, tower.v - inset, model, image, work);
  sweep_set(model->marks, tower.v - inset);
}

static void process_layer(const gridder_pass *pass, const pass_memory *memory, size_t index,
                          const workspace *work) {
  const skw_services *services = pass->gridder->services;
  const skw_tiling *tiling = pass->gridder->tiling;
  const skw_layer *layer = &tiling->layers[index];
  const padded_grid model = {layer,
                             memory->bands,
                             memory->occupied,
                             memory->pitch,
                             memory->cells + memory->model_row,
                             memory->cells,
                             memory->marks};
  const padded_grid image = {layer,         memory->bands, memory->occupied, memory->pitch,
                             memory->cells, memory->cells, memory->marks};
  /* One thread decides, so that they all stop at the same layer. */
  bool cancelled = false;
#pragma omp single copyprivate(cancelled)
  {
    cancelled = services->check_cancelled(services) != SKW_OK;
    find_occupied_rows(tiling, layer, memory);
  }
  if (cancelled)
    return;
  sweep_set(memory->marks, INT32_MIN);
  if (pass->model) {
    begin_step(services, "image to grid");
    image_to_grid(pass, &model, work);
    end_step(services);
  }
  begin_step(services, "towers");
#pragma omp for schedule(monotonic : dynamic) nowait
  for (size_t t = 0; t < layer->tower_count; t++)
    if (services->check_cancelled(services) == SKW_OK)
      process_in_narrowest(*pass, tiling->towers[layer->first_tower + t], &model, &image, work);
  sweep_set(memory->marks, INT32_MAX);
#pragma omp barrier
  end_step(services);
  if (pass->image) {
    begin_step(services, "grid to image");
    grid_to_image(pass, &image, pass->accumulate || index > 0, work);
    end_step(services);
  }
}

static void process_layers(const gridder_pass *pass, const pass_memory *memory) {
  const skw_tiling *tiling = pass->gridder->tiling;
  if (tiling->layer_count == 0 && pass->image && !pass->accumulate)
    memset(pass->image, 0, sizeof(skw_real) * tiling->geometry->width * tiling->geometry->height);
  for (size_t band = 0; band < memory->band_count; band++)
    omp_init_lock(&memory->bands[band].lock);
#pragma omp parallel num_threads(pass->gridder->services->threads)
  {
    const workspace work = start_workspace(pass, memory->workspaces + (size_t)omp_get_thread_num() *
                                                                          memory->workspace_bytes);
    for (size_t index = 0; index < tiling->layer_count; index++)
      process_layer(pass, memory, index, &work);
  }
  for (size_t band = 0; band < memory->band_count; band++)
    omp_destroy_lock(&memory->bands[band].lock);
}

skw_status SKW_VARIANT(gridder_run)(const gridder_pass *pass) {
  const skw_services *services = pass->gridder->services;
  pass_memory memory = {0};
  const skw_status status = allocate(pass, &memory);
  if (status == SKW_OK)
    process_layers(pass, &memory);
  services->release(memory.bands);
  services->release(memory.occupied);
  services->release(memory.marks);
  return status == SKW_OK ? services->check_cancelled(services) : status;
}
