#include "products/earlier/source_mask.h"

#include <math.h>
#include <string.h>

#include "clean/deconvolve.h"
#include "io/archive.h"
#include "runtime/range.h"

enum { DEFAULT_BEAMS = 2 };

/* Some pixel is always this near. */
static const double least_radius = 0.7072;

static skw_status place_discs(const skw_sky *sky, const skw_fits_frame *frame,
                              skw_source_mask *mask, size_t *inside) {
  const skw_geometry *g = &frame->geometry;
  mask->discs = skw_allocate(sky->count, sizeof *mask->discs);
  if (!mask->discs)
    return SKW_ERROR_MEMORY;
  /* A source beyond an edge may still reach into the image. */
  for (const skw_source *source = sky->sources; source < sky->sources + sky->count; source++) {
    skw_mask_disc disc = {.size = fmax(source->major, source->minor)};
    if (!skw_source_pixel(source, frame->ra, frame->dec, g, &disc.x, &disc.y))
      continue;
    mask->discs[mask->count++] = disc;
    *inside +=
        disc.x > -0.5 && disc.y > -0.5 && disc.x < g->width - 0.5 && disc.y < g->height - 0.5;
  }
  return SKW_OK;
}

skw_status skw_source_mask_load(skw_context *context, const char *path, const skw_fits_frame *frame,
                                double radius, skw_source_mask *mask) {
  *mask = (skw_source_mask){frame->geometry, radius, 0, NULL};
  skw_sky sky = {0};
  size_t inside = 0;
  SKW_TRY(skw_sky_load_positions(context, path, &sky));
  const skw_status status = place_discs(&sky, frame, mask, &inside);
  if (status == SKW_OK && inside == 0)
    skw_log(context, SKW_LOG_WARNING, "none of the %zu sources of the mask %s lies in the image",
            sky.count, path);
  else if (status == SKW_OK)
    skw_log(context, SKW_LOG_INFO, "Mask     %zu of the %zu sources in %s lie in the image", inside,
            sky.count, path);
  skw_sky_release(&sky);
  return status;
}

/* The pixels of an axis that lie within `half` of `middle`. */
static skw_range pixels_about(double middle, double half, uint32_t length) {
  const double first = fmin(fmax(ceil(middle - half), 0), length);
  return (skw_range){(size_t)first, (size_t)fmax(fmin(floor(middle + half) + 1, length), first)};
}

void skw_source_mask_draw(const skw_source_mask *mask, double beam, uint8_t *pixels) {
  const skw_geometry *g = &mask->geometry;
  const double margin = mask->radius > 0 ? mask->radius : DEFAULT_BEAMS * beam;
  for (size_t d = 0; d < mask->count; d++) {
    const skw_mask_disc *disc = &mask->discs[d];
    const double radius = fmax(margin + disc->size, least_radius * fmax(g->pixel_l, g->pixel_m));
    const skw_range rows = pixels_about(disc->y, radius / g->pixel_m, g->height);
    for (size_t y = rows.first; y < rows.end; y++) {
      const double north = ((double)y - disc->y) * g->pixel_m;
      const double half = sqrt(fmax(radius * radius - north * north, 0)) / g->pixel_l;
      const skw_range run = pixels_about(disc->x, half, g->width);
      memset(pixels + y * g->width + run.first, SKW_MASK_LISTED, skw_range_size(run));
    }
  }
}

/* In any order, and rounded, since another machine's sines may differ in their last bits. */
void skw_source_mask_checksum(const skw_source_mask *mask, uint64_t *sum) {
  if (!mask->discs)
    return;
  const double parts = 64, angle = parts / mask->geometry.pixel_m;
  uint64_t total = (uint64_t)llrint(mask->radius * angle);
  for (const skw_mask_disc *disc = mask->discs; disc < mask->discs + mask->count; disc++) {
    const long long rounded[] = {llrint(disc->x * parts), llrint(disc->y * parts),
                                 llrint(disc->size * angle)};
    total += skw_checksum(rounded, sizeof rounded);
  }
  skw_checksum_add(sum, &total, sizeof total);
}
