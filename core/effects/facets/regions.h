/* The polygons of a DS9 region file, in an image's pixels. */
#ifndef SKW_EFFECTS_FACETS_REGIONS_H
#define SKW_EFFECTS_FACETS_REGIONS_H

#include "io/fits_header.h"

enum { SKW_MAX_FACETS = 4096, SKW_MAX_VERTICES = 1 << 20 };

typedef struct skw_place {
  double x, y; /* zero-based */
} skw_place;

typedef struct skw_region {
  size_t line;
  size_t first, count; /* of its vertices */
  bool has_point;      /* that came after it, and gives its direction */
  skw_place point;
} skw_region;

/* Zeroed, it is empty. */
typedef struct skw_regions {
  size_t count, vertex_count;
  skw_region *items;
  skw_place *vertices;
} skw_regions;

/* Errors name the file and the line. Release them even after a failure. */
skw_status skw_regions_read(const char *path, const skw_fits_frame *frame, skw_regions *regions);
void skw_regions_release(skw_regions *regions);

#endif
