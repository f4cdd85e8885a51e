#include "effects/screens/screens.h"

#include <math.h>
#include <stdlib.h>

#include "gridding/tiling/tiling.h"
#include "math/coordinates.h"
#include "math/ordering.h"
#include "runtime/error.h"
#include "runtime/memory.h"

enum { MOST_SCREENS = 1 << 28 };

static uint32_t of_station(const void *user, int32_t station, double time) {
  const skw_effect_screens *self = user;
  const size_t own = self->same_for_all ? 0 : (uint32_t)station;
  const size_t slot = skw_step_at(self->slots, time);
  return own < self->stations ? (uint32_t)((slot * self->stations + own) * self->bands.count)
                              : SKW_NO_SCREEN;
}

static uint32_t of_channel(const void *user, double wavenumber) {
  const skw_effect_screens *self = user;
  return (uint32_t)skw_step_at(self->bands, wavenumber * SKW_SPEED_OF_LIGHT);
}

static skw_status evaluate(const void *user, uint32_t screen, const skw_lattice *lattice,
                           skw_complex *gains) {
  const skw_effect_screens *self = user;
  const size_t bands = self->bands.count;
  const skw_jones_key key = {.station = screen / bands % self->stations,
                             .time = self->slots.starts[screen / bands / self->stations],
                             .frequency = self->bands.starts[screen % bands]};
  skw_complex *jones[SKW_JONES_DIAGONAL] = {0};
  for (size_t feed = 0; feed < self->screens.feeds; feed++)
    jones[self->first_feed + feed] = gains + feed * lattice->rows * lattice->columns;
  return skw_effects_evaluate(&self->effects, &key, lattice, jones);
}

static skw_steps steps_of(const skw_effect *effect, skw_variation axis) {
  return axis == SKW_VARIES_TIME ? effect->slots : effect->bands;
}

static skw_status merge_steps(const skw_effects *effects, skw_variation axis, skw_steps *merged) {
  size_t count = 0;
  for (size_t e = 0; e < effects->count; e++)
    count += steps_of(&effects->items[e], axis).count;
  double *starts = skw_allocate_zeroed(count + 1, sizeof *starts);
  if (!starts)
    return SKW_ERROR_MEMORY;
  for (size_t e = 0, next = 0; e < effects->count; e++) {
    const skw_steps own = steps_of(&effects->items[e], axis);
    for (size_t i = 0; i < own.count; i++)
      starts[next++] = own.starts[i];
  }
  qsort(starts, count, sizeof *starts, skw_compare_doubles);
  *merged = (skw_steps){1, starts};
  for (size_t i = 1; i < count; i++)
    if (starts[i] != starts[merged->count - 1])
      starts[merged->count++] = starts[i];
  return SKW_OK;
}

/* Gains that differ between the feeds would mix the Stokes parameters, which are imaged apart. */
static skw_status choose_feeds(skw_effect_screens *self, const skw_correlation *polarizations,
                               size_t count) {
  const skw_correlation wanted = polarizations[0];
  const bool first = wanted == SKW_CORR_XX || wanted == SKW_CORR_RR;
  const bool second = wanted == SKW_CORR_YY || wanted == SKW_CORR_LL;
  self->screens.feeds = wanted == SKW_CORR_I ? 2 : 1;
  self->first_feed = second;
  if (count > 1 || !(first || second || wanted == SKW_CORR_I))
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "diagonal gain screens take one -pol at a time: I, XX, YY, RR or LL");
  return SKW_OK;
}

skw_status skw_effect_screens_create(const skw_effects *effects, const skw_geometry *geometry,
                                     const skw_correlation *polarizations, size_t count,
                                     skw_effect_screens **created) {
  skw_effect_screens *self = *created = skw_allocate(1, sizeof *self);
  if (!self)
    return SKW_ERROR_MEMORY;
  const skw_effect all = skw_effects_summary(effects);
  const bool same_for_all = !(all.varies & SKW_VARIES_STATION);
  *self = (skw_effect_screens){.screens = {.struct_size = sizeof self->screens,
                                           .user = self,
                                           .feeds = 1,
                                           .bandwidth = {all.bandwidth[0], all.bandwidth[1]},
                                           .of_station = of_station,
                                           .of_channel = of_channel,
                                           .evaluate = evaluate},
                               .effects = *effects,
                               .geometry = *geometry,
                               .stations = same_for_all ? 1 : all.stations,
                               .same_for_all = same_for_all,
                               .unitary = all.unitary};
  if (all.shape == SKW_JONES_DIAGONAL)
    SKW_TRY(choose_feeds(self, polarizations, count));
  SKW_TRY(merge_steps(effects, SKW_VARIES_TIME, &self->slots));
  SKW_TRY(merge_steps(effects, SKW_VARIES_FREQUENCY, &self->bands));
  const size_t screens = self->slots.count * self->stations * self->bands.count;
  if (screens > MOST_SCREENS)
    return skw_fail(SKW_ERROR_ARGUMENT, "%s would need %zu screens: image less at a time",
                    effects->items->name, screens);
  self->screens.count = (uint32_t)screens;
  return SKW_OK;
}

void skw_effect_screens_destroy(skw_effect_screens *screens) {
  if (!screens)
    return;
  skw_release((void *)screens->slots.starts);
  skw_release((void *)screens->bands.starts);
  skw_release(screens);
}

size_t skw_effect_screens_bytes(const skw_effect_screens *screens, double share) {
  const skw_geometry *g = &screens->geometry;
  const double *bandwidth = screens->screens.bandwidth;
  const size_t side = skw_idg_usual_side(fmaxf((float)(bandwidth[0] * g->width * g->pixel_l),
                                               (float)(bandwidth[1] * g->height * g->pixel_m)));
  const size_t at_once = 1 + (size_t)(share * screens->screens.count);
  return at_once * screens->screens.feeds * side * side * sizeof(skw_complex) +
         (screens->unitary ? 0 : skw_pixel_count(g) * sizeof(float));
}
