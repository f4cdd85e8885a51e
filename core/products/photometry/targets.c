#include "products/photometry/targets.h"

#include <stdlib.h>
#include <string.h>

#include "math/rotation.h"
#include "math/units.h"
#include "products/photometry/sampler.h"
#include "runtime/context.h"

static bool locate(const skw_fits_frame *frame, skw_target *target) {
  const skw_geometry *g = &frame->geometry;
  double x = 0, y = 0;
  if (!skw_source_pixel(&target->source, frame->ra, frame->dec, g, &x, &y))
    return false;
  target->x = skw_sampler_round(x);
  target->y = skw_sampler_round(y);
  return target->x >= 0 && target->y >= 0 && target->x <= g->width - 1 &&
         target->y <= g->height - 1;
}

static void add_listing(const skw_source *source, skw_text *cells, skw_listing *listing) {
  listing->name = cells->length;
  skw_text_csv(cells, source->name);
  skw_text_append(cells, "", 1);
  listing->position = cells->length;
  skw_text_print(cells, "%.12g,%.12g", skw_degrees(skw_wrap_ra(source->ra)),
                 skw_degrees(source->dec));
  skw_text_append(cells, "", 1);
}

static skw_status list_all(const skw_sky *sky, const skw_fits_frame *frame, skw_targets *targets) {
  size_t inside = 0;
  for (size_t s = 0; s < sky->count; s++)
    inside += locate(frame, &(skw_target){.source = sky->sources[s]});
  targets->listings = skw_allocate(sky->count, sizeof *targets->listings);
  targets->each = skw_allocate(inside, sizeof *targets->each);
  if (!targets->listings || !targets->each)
    return SKW_ERROR_MEMORY;
  for (size_t s = 0; s < sky->count; s++) {
    skw_target target = {.source = sky->sources[s]};
    skw_listing *listing = &targets->listings[targets->listed++];
    add_listing(&target.source, &targets->cells, listing);
    listing->target = locate(frame, &target) ? (ptrdiff_t)targets->count++ : -1;
    if (listing->target >= 0)
      targets->each[listing->target] = target;
  }
  return skw_text_status(&targets->cells);
}

static int by_name(const void *left, const void *right) {
  return strcmp(((const skw_source *)left)->name, ((const skw_source *)right)->name);
}

/* Whoever groups the rows by name would mix their light curves. This reorders the sky. */
static void warn_of_namesakes(skw_context *context, const char *path, skw_sky *sky) {
  qsort(sky->sources, sky->count, sizeof *sky->sources, by_name);
  for (size_t s = 1; s < sky->count; s++)
    if (by_name(&sky->sources[s - 1], &sky->sources[s]) == 0) {
      skw_log(context, SKW_LOG_WARNING,
              "%s: some sources share a name, such as '%s'; only ra_deg and dec_deg tell their "
              "rows apart",
              path, sky->sources[s].name);
      return;
    }
}

skw_status skw_targets_load(skw_context *context, const char *path, const skw_fits_frame *frame,
                            double frequency, skw_targets *targets) {
  skw_sky sky = {0};
  SKW_TRY(skw_sky_load_positions(context, path, &sky));
  skw_sky_default_frequency(&sky, frequency);
  const skw_status status = list_all(&sky, frame, targets);
  warn_of_namesakes(context, path, &sky);
  skw_sky_release(&sky);
  if (status == SKW_OK && targets->count == 0)
    skw_log(context, SKW_LOG_WARNING, "none of the %zu positions in %s lies in the image",
            targets->listed, path);
  return status;
}

void skw_targets_release(skw_targets *targets) {
  skw_release(targets->listings);
  skw_release(targets->each);
  skw_text_release(&targets->cells);
}
