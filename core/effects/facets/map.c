#include "effects/facets/map.h"

#include <stdlib.h>

#include "math/coordinates.h"
#include "math/ordering.h"

enum { NOBODY = UINT16_MAX, SMALLEST_PATCH = 16 };

/* Polygons that share an edge overlap in a few pixels where it is cut at other vertices. */
static const double notable_overlap = 0.01;

typedef struct tally {
  double pixels, sum_x, sum_y, top, bottom;
  skw_range x, y;
  uint32_t facet;
} tally;

typedef struct painter {
  const skw_regions *regions;
  skw_facet_map *map;
  tally *tallies;
  uint16_t *owners; /* of one row */
  double *crossings;
  double overlap;
} painter;

/* Vertices are at whole pixels. An edge has its lower end and not its upper, and is followed
 * upwards, so that the facets on either side agree. */
static size_t cross_edges(const painter *p, const skw_region *region, double y) {
  const skw_place *vertices = p->regions->vertices + region->first;
  size_t count = 0;
  for (size_t i = 0; i < region->count; i++) {
    const skw_place *one = &vertices[i], *next = &vertices[(i + 1) % region->count];
    const skw_place *low = one->y < next->y ? one : next, *high = low == one ? next : one;
    if (low->y <= y && y < high->y)
      p->crossings[count++] = low->x + (y - low->y) * (high->x - low->x) / (high->y - low->y);
  }
  qsort(p->crossings, count, sizeof *p->crossings, skw_compare_doubles);
  return count;
}

static void paint_row(painter *p, size_t y) {
  const double width = p->map->geometry.width;
  memset(p->owners, 0xff, p->map->geometry.width * sizeof *p->owners);
  for (size_t r = 0; r < p->regions->count; r++) {
    if ((double)y < p->tallies[r].bottom || (double)y > p->tallies[r].top)
      continue;
    const size_t count = cross_edges(p, &p->regions->items[r], (double)y);
    for (size_t i = 0; i + 1 < count; i += 2) {
      const size_t end = (size_t)fmax(0, fmin(width, round(p->crossings[i + 1])));
      size_t taken = 0;
      for (size_t x = (size_t)fmax(0, fmin(width, round(p->crossings[i]))); x < end; x++) {
        taken += p->owners[x] != NOBODY;
        p->owners[x] = p->owners[x] == NOBODY ? (uint16_t)r : p->owners[x];
      }
      p->overlap += (double)taken;
    }
  }
}

static void widen(skw_range *range, size_t first, size_t end) {
  *range = range->end ? (skw_range){first < range->first ? first : range->first,
                                    end > range->end ? end : range->end}
                      : (skw_range){first, end};
}

static skw_status add_span(painter *p, size_t y, skw_facet_span span) {
  skw_facet_map *map = p->map;
  skw_facet_span *longer = skw_grow(map->spans, map->span_count + 1, sizeof *longer);
  if (!longer)
    return SKW_ERROR_MEMORY;
  map->spans = longer;
  map->spans[map->span_count++] = span;
  tally *own = &p->tallies[span.facet];
  const double length = span.end - span.first;
  own->pixels += length;
  own->sum_x += length * (span.first + span.end - 1) / 2;
  own->sum_y += length * (double)y;
  widen(&own->x, span.first, span.end);
  widen(&own->y, y, y + 1);
  return SKW_OK;
}

static skw_status paint(painter *p) {
  const skw_geometry *g = &p->map->geometry;
  for (size_t r = 0; r < p->regions->count; r++) {
    const skw_region *region = &p->regions->items[r];
    tally *own = &p->tallies[r];
    *own = (tally){.top = -INFINITY, .bottom = INFINITY};
    for (size_t i = region->first; i < region->first + region->count; i++) {
      skw_place *vertex = &p->regions->vertices[i];
      *vertex = (skw_place){round(vertex->x), round(vertex->y)};
      own->top = fmax(own->top, vertex->y);
      own->bottom = fmin(own->bottom, vertex->y);
    }
  }
  for (size_t y = 0; y < g->height; y++) {
    p->map->row_starts[y] = p->map->span_count;
    paint_row(p, y);
    for (uint32_t x = 0, end = 0; x < g->width; x = end) {
      while (end < g->width && p->owners[end] == p->owners[x])
        end++;
      if (p->owners[x] != NOBODY)
        SKW_TRY(add_span(p, y, (skw_facet_span){x, end, p->owners[x]}));
    }
  }
  p->map->row_starts[g->height] = p->map->span_count;
  return SKW_OK;
}

/* An even number of pixels. */
static skw_range patch_side(skw_range pixels, size_t feather, size_t side) {
  const size_t more =
      skw_range_size(pixels) + 2 * feather < SMALLEST_PATCH ? SMALLEST_PATCH / 2 : feather;
  const size_t end = (pixels.end + more + 1) / 2 * 2;
  return (skw_range){pixels.first > more ? (pixels.first - more) / 2 * 2 : 0,
                     end < side ? end : side};
}

static skw_status settle(skw_context *context, const char *path, const painter *p) {
  skw_facet_map *map = p->map;
  const skw_geometry *g = &map->geometry;
  double covered = 0;
  for (size_t r = 0; r < p->regions->count; r++) {
    const skw_region *region = &p->regions->items[r];
    tally *own = &p->tallies[r];
    if (own->pixels == 0) {
      skw_log(context, SKW_LOG_WARNING, "%s, line %zu: this facet has no pixel of the image", path,
              region->line);
      continue;
    }
    const skw_place at = region->has_point
                             ? region->point
                             : (skw_place){own->sum_x / own->pixels, own->sum_y / own->pixels};
    map->sights[map->count] = (skw_sight){skw_pixel_l(g, at.x), skw_pixel_m(g, at.y)};
    map->patches[map->count] = skw_patch_of(g, patch_side(own->x, map->feather, g->width),
                                            patch_side(own->y, map->feather, g->height));
    own->facet = (uint32_t)map->count++;
    covered += own->pixels;
  }
  if (map->count == 0)
    return skw_fail(SKW_ERROR_INPUT, "%s: no facet lies in the image", path);
  for (size_t s = 0; s < map->span_count; s++)
    map->spans[s].facet = p->tallies[map->spans[s].facet].facet;
  const double all = (double)skw_pixel_count(g);
  if (p->overlap > notable_overlap * covered)
    skw_log(context, SKW_LOG_WARNING,
            "%s: facets overlap in %.0f pixels, each of which goes to the first that has it", path,
            p->overlap);
  if (covered < (1 - notable_overlap) * all)
    skw_log(context, SKW_LOG_INFO,
            "%.1f %% of the image is in no facet: it is left at zero, and is not predicted",
            100 * (1 - covered / all));
  return SKW_OK;
}

static skw_status draw(skw_context *context, const char *path, const skw_regions *regions,
                       skw_facet_map *map) {
  painter p = {regions,
               map,
               skw_allocate(regions->count, sizeof *p.tallies),
               skw_allocate(map->geometry.width, sizeof *p.owners),
               skw_allocate(regions->vertex_count, sizeof *p.crossings),
               0};
  map->listed = regions->count;
  map->sights = skw_allocate(regions->count, sizeof *map->sights);
  map->patches = skw_allocate(regions->count, sizeof *map->patches);
  map->row_starts = skw_allocate(map->geometry.height + 1, sizeof *map->row_starts);
  skw_status status = SKW_ERROR_MEMORY;
  if (p.tallies && p.owners && p.crossings && map->sights && map->patches && map->row_starts)
    status = paint(&p);
  if (status == SKW_OK)
    status = settle(context, path, &p);
  skw_release(p.tallies);
  skw_release(p.owners);
  skw_release(p.crossings);
  return status;
}

skw_status skw_facet_map_read(skw_context *context, const char *path, const skw_fits_frame *frame,
                              size_t feather, skw_facet_map *map) {
  *map = (skw_facet_map){.geometry = frame->geometry, .feather = feather};
  skw_regions regions;
  skw_status status = skw_regions_read(path, frame, &regions);
  if (status == SKW_OK)
    status = draw(context, path, &regions, map);
  skw_regions_release(&regions);
  return status;
}

void skw_facet_map_release(skw_facet_map *map) {
  skw_release(map->sights);
  skw_release(map->patches);
  skw_release(map->spans);
  skw_release(map->row_starts);
  *map = (skw_facet_map){0};
}

size_t skw_facet_at(const skw_facet_map *map, size_t x, size_t y) {
  for (const skw_facet_span *span = skw_spans_of(map, y); span < skw_spans_of(map, y + 1); span++)
    if (span->first <= x && x < span->end)
      return span->facet;
  return map->count;
}

void skw_facet_map_scale(const skw_facet_map *map, const float *factors, size_t first, size_t count,
                         float *values) {
  const size_t width = map->geometry.width, end = first + count;
  size_t done = first;
  for (size_t y = first / width; y * width < end; y++)
    for (const skw_facet_span *span = skw_spans_of(map, y); span < skw_spans_of(map, y + 1);
         span++) {
      const size_t from = y * width + span->first, to = y * width + span->end;
      for (; done < end && done < from; done++)
        values[done - first] = 0;
      for (const float factor = factors[span->facet]; done < end && done < to; done++)
        values[done - first] *= factor;
    }
  memset(values + (done - first), 0, (end - done) * sizeof *values);
}
