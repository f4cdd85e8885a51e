#include "operator/facets/model.h"

static size_t count_lit(const float *pixels, size_t count) {
  uint32_t lit = 0;
#pragma omp simd reduction(+ : lit)
  for (size_t i = 0; i < count; i++)
    lit += fabsf(pixels[i]) > 0; /* other imagers leave NaN beyond the horizon */
  return lit;
}

/* Each facet's start moves on as its pixels are listed, and so becomes the next one's. */
static void list_span(const skw_facet_map *map, const float *row, size_t y,
                      const skw_facet_span *span, float root, skw_facet_model *model) {
  const skw_patch *patch = &map->patches[span->facet];
  for (uint32_t x = span->first; x < span->end; x++)
    if (fabsf(row[x]) > 0)
      model->pixels[model->starts[span->facet + 1]++] = (skw_lit_pixel){
          x - (uint32_t)patch->x, (uint32_t)(y - patch->y), root > 0 ? row[x] / root : 0};
}

skw_status skw_facet_model_take(const skw_facet_map *map, const float *image, const float *roots,
                                skw_facet_model *model) {
  skw_facet_model_clear(model);
  if (!image)
    return SKW_OK;
  const size_t width = map->geometry.width;
  size_t *starts = model->starts = skw_allocate_zeroed(map->count + 2, sizeof *starts);
  bool *lit = skw_allocate(map->span_count, sizeof *lit);
  for (size_t y = 0; starts && lit && y < map->geometry.height; y++)
    for (const skw_facet_span *span = skw_spans_of(map, y); span < skw_spans_of(map, y + 1);
         span++) {
      const size_t count = count_lit(image + y * width + span->first, span->end - span->first);
      starts[span->facet + 2] += count;
      lit[span - map->spans] = count > 0;
    }
  for (size_t f = 2; starts && f < map->count + 2; f++)
    starts[f] += starts[f - 1];
  model->pixels =
      starts && lit ? skw_allocate(starts[map->count + 1], sizeof *model->pixels) : NULL;
  for (size_t y = 0; model->pixels && y < map->geometry.height; y++)
    for (const skw_facet_span *span = skw_spans_of(map, y); span < skw_spans_of(map, y + 1); span++)
      if (lit[span - map->spans])
        list_span(map, image + y * width, y, span, roots ? roots[span->facet] : 1, model);
  skw_release(lit);
  return model->pixels ? SKW_OK : SKW_ERROR_MEMORY;
}

skw_status skw_facet_model_copy(const skw_facet_map *map, const skw_facet_model *from,
                                skw_facet_model *to) {
  skw_facet_model_clear(to);
  if (!from->pixels)
    return SKW_OK;
  const size_t count = from->starts[map->count];
  if (!(to->starts = skw_allocate(map->count + 1, sizeof *to->starts)) ||
      !(to->pixels = skw_allocate(count, sizeof *to->pixels)))
    return SKW_ERROR_MEMORY;
  memcpy(to->starts, from->starts, (map->count + 1) * sizeof *to->starts);
  memcpy(to->pixels, from->pixels, count * sizeof *to->pixels);
  return SKW_OK;
}

void skw_facet_model_clear(skw_facet_model *model) {
  skw_release(model->starts);
  skw_release(model->pixels);
  *model = (skw_facet_model){0};
}

static skw_range pixels_of(const skw_facet_model *model, size_t facet) {
  return model->pixels ? (skw_range){model->starts[facet], model->starts[facet + 1]}
                       : (skw_range){0, 0};
}

bool skw_facet_models_agree(const skw_facet_model *one, const skw_facet_model *other,
                            size_t facet) {
  const skw_range a = pixels_of(one, facet), b = pixels_of(other, facet);
  bool same = skw_range_size(a) == skw_range_size(b);
  for (size_t i = 0; same && i < skw_range_size(a); i++) {
    const skw_lit_pixel p = one->pixels[a.first + i], q = other->pixels[b.first + i];
    same = p.x == q.x && p.y == q.y && p.flux == q.flux;
  }
  return same;
}

void skw_facet_model_draw(const skw_facet_map *map, const skw_facet_model *model, size_t facet,
                          float factor, float *patch) {
  const skw_range own = pixels_of(model, facet);
  for (size_t i = own.first; i < own.end; i++) {
    const skw_lit_pixel lit = model->pixels[i];
    patch[(size_t)lit.y * map->patches[facet].geometry.width + lit.x] += factor * lit.flux;
  }
}
