#include "schedule.h"

#include <stdlib.h>
#include <string.h>

typedef struct scheduler {
  const skw_services *services;
  const skw_tiling *tiling;
  uint32_t batch_bricks, job_samples;
  schedule *made;
  scheduled_layer layer; /* being filled */
  batch open;            /* likewise */
} scheduler;

void list_release(const skw_services *services, list *items) {
  services->release(items->items);
  *items = (list){0};
}

void schedule_release(const skw_services *services, schedule *made) {
  list *const lists[] = {&made->layers, &made->batches, &made->patches,
                         &made->bricks, &made->towers,  &made->overlaps};
  for (size_t i = 0; i < sizeof lists / sizeof(list *); i++)
    list_release(services, lists[i]);
}

static skw_status append(const scheduler *s, list *to, const void *item, size_t size) {
  if (to->count == UINT32_MAX)
    return s->services->fail(SKW_ERROR_MEMORY, "the samples need too many jobs for one gridder");
  if (to->count == to->capacity) {
    const list grown = {s->services->allocate(2 * to->count + 64, size), to->count,
                        2 * to->count + 64};
    if (!grown.items)
      return SKW_ERROR_MEMORY;
    if (to->count)
      memcpy(grown.items, to->items, to->count * size);
    list_release(s->services, to);
    *to = grown;
  }
  memcpy((char *)to->items + to->count++ * size, item, size);
  return SKW_OK;
}

static uint32_t modulo(int64_t value, uint32_t period) {
  return (uint32_t)((value % period + period) % period);
}

static skw_status add_brick(scheduler *s, size_t index) {
  const skw_tiling *tiling = s->tiling;
  const skw_brick *brick = &tiling->bricks[index];
  if (tiling->pixels) {
    const brick_job whole = {widen(0), brick->first_sample, brick->sample_count};
    s->open.bricks++;
    return append(s, &s->made->bricks, &whole, sizeof whole);
  }
  const uint32_t across = tiling->tile / PATCH, first_patch = s->made->patches.count;
  const uint32_t *ends = tiling->patch_ends + index * across * across;
  for (uint32_t patch = 0, start = 0; patch < across * across; start = ends[patch++]) {
    const uint32_t u = tiling->margin + patch % across * PATCH;
    const uint32_t v = tiling->margin + patch / across * PATCH;
    for (; start < ends[patch]; start += s->job_samples) {
      const patch_job job = {brick->first_sample + start,
                             least_of(ends[patch] - start, s->job_samples), s->open.bricks,
                             v * tiling->subgrid + u};
      SKW_TRY(append(s, &s->made->patches, &job, sizeof job));
    }
  }
  const brick_job job = {widen(brick->w), first_patch, s->made->patches.count - first_patch};
  s->open.patches += job.patch_count;
  s->open.bricks++;
  return append(s, &s->made->bricks, &job, sizeof job);
}

static skw_status add_overlaps(scheduler *s, const skw_tower *tower) {
  const uint32_t side = s->tiling->subgrid;
  for (uint32_t y = 0; y < side; y += BLOCK)
    for (uint32_t x = 0; x < side; x += BLOCK) {
      const overlap square = {
          modulo((int64_t)tower->u + x - s->layer.columns.origin, s->tiling->grid_width),
          modulo((int64_t)tower->v + y - s->layer.rows.origin, s->tiling->grid_height),
          (s->open.towers * side + y) * side + x};
      SKW_TRY(append(s, &s->made->overlaps, &square, sizeof square));
      s->open.p.overlap_count++;
    }
  return SKW_OK;
}

static int by_place(const void *left, const void *right) {
  const overlap *a = left, *b = right;
  if (a->row != b->row)
    return a->row < b->row ? -1 : 1;
  if (a->column != b->column)
    return a->column < b->column ? -1 : 1;
  return (a->corner > b->corner) - (a->corner < b->corner);
}

static void open_batch(scheduler *s) {
  s->open.patches = s->open.bricks = s->open.towers = s->open.p.overlap_count = 0;
  s->open.p.first_patch = s->made->patches.count;
  s->open.p.first_brick = s->made->bricks.count;
  s->open.p.first_tower = s->made->towers.count;
  s->open.p.first_overlap = s->made->overlaps.count;
}

static skw_status close_batch(scheduler *s) {
  if (s->open.bricks == 0)
    return SKW_OK;
  SKW_TRY(append(s, &s->made->batches, &s->open, sizeof s->open));
  s->layer.batch_count++;
  open_batch(s);
  return SKW_OK;
}

static skw_status add_tower(scheduler *s, const skw_tower *tower) {
  for (uint32_t done = 0; done < tower->brick_count;) {
    const tower_job job = {s->made->bricks.count,
                           least_of(tower->brick_count - done, s->batch_bricks - s->open.bricks)};
    for (uint32_t b = 0; b < job.brick_count; b++)
      SKW_TRY(add_brick(s, tower->first_brick + done++));
    SKW_TRY(add_overlaps(s, tower));
    SKW_TRY(append(s, &s->made->towers, &job, sizeof job));
    s->open.towers++;
    if (s->open.bricks == s->batch_bricks)
      SKW_TRY(close_batch(s));
  }
  return SKW_OK;
}

static skw_status add_layer(scheduler *s, const skw_layer *layer) {
  const skw_tiling *tiling = s->tiling;
  s->layer = (scheduled_layer){
      .w = layer->w,
      .collapsed = layer->plane < 0,
      .columns = {modulo(layer->u, tiling->grid_width), least_of(layer->width, tiling->grid_width)},
      .rows = {modulo(layer->v, tiling->grid_height), least_of(layer->height, tiling->grid_height)},
      .first_batch = s->made->batches.count};
  s->layer.stride = most_of(s->layer.columns.cells, tiling->geometry->width);
  s->open.p = (batch_parameters){.subgrid = tiling->subgrid,
                                 .support = tiling->support,
                                 .first_plane = s->layer.collapsed ? 0 : (uint32_t)layer->plane,
                                 .planes = s->layer.collapsed ? tiling->planes : 1,
                                 .uv_terms = tiling->kernel_terms,
                                 .plane_terms = tiling->plane_terms,
                                 .grid_stride = s->layer.stride};
  open_batch(s);
  for (uint32_t t = 0; t < layer->tower_count; t++)
    SKW_TRY(add_tower(s, &tiling->towers[layer->first_tower + t]));
  SKW_TRY(close_batch(s));
  return append(s, &s->made->layers, &s->layer, sizeof s->layer);
}

skw_status schedule_make(const skw_services *services, const skw_tiling *tiling,
                         uint32_t batch_bricks, uint32_t job_samples, schedule *made) {
  scheduler s = {services, tiling, batch_bricks, job_samples, .made = made};
  for (size_t layer = 0; layer < tiling->layer_count; layer++)
    SKW_TRY(add_layer(&s, &tiling->layers[layer]));
  const batch *batches = made->batches.items;
#pragma omp parallel for num_threads(services->threads) schedule(dynamic)
  for (size_t b = 0; b < made->batches.count; b++)
    qsort((overlap *)made->overlaps.items + batches[b].p.first_overlap, batches[b].p.overlap_count,
          sizeof(overlap), by_place);
  return SKW_OK;
}
