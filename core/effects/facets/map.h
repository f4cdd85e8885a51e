/* Which facet each pixel of the image belongs to. No pixel is in two. */
#ifndef SKW_EFFECTS_FACETS_MAP_H
#define SKW_EFFECTS_FACETS_MAP_H

#include "effects/beams/beams.h"
#include "effects/facets/regions.h"

/* A direction in which effects are taken. */
typedef struct skw_sight {
  double l, m;
} skw_sight;

/* Pixels of one row. */
typedef struct skw_facet_span {
  uint32_t first, end, facet;
} skw_facet_span;

/* Zeroed, it is empty. */
typedef struct skw_facet_map {
  skw_geometry geometry;
  size_t listed, count; /* polygons, and those of them that have pixels */
  size_t feather;       /* pixels */
  skw_sight *sights;
  skw_patch *patches; /* of each facet: its pixels, and those that it is feathered into */
  size_t span_count;
  skw_facet_span *spans;
  size_t *row_starts; /* [height + 1], among the spans */
} skw_facet_map;

/* Warns of polygons without pixels, and of overlaps. Release it even after a failure. */
skw_status skw_facet_map_read(skw_context *context, const char *path, const skw_fits_frame *frame,
                              size_t feather, skw_facet_map *map);
void skw_facet_map_release(skw_facet_map *map);

static inline const skw_facet_span *skw_spans_of(const skw_facet_map *map, size_t y) {
  return map->spans + map->row_starts[y];
}

/* `count` for a pixel that is in none. */
size_t skw_facet_at(const skw_facet_map *map, size_t x, size_t y);

/* Multiplies pixels, numbered row after row, by their facets' factors, or by zero. */
void skw_facet_map_scale(const skw_facet_map *map, const float *factors, size_t first, size_t count,
                         float *values);

#endif
