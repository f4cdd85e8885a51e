#include "mosaic/mosaic.h"

#include <math.h>

#include "runtime/plain_locale.h"
#include "runtime/sized.h"

static skw_status check(const skw_mosaic_options *given) {
  bool named = given->tile_count > 0 && given->tiles;
  for (size_t i = 0; named && i < given->tile_count; i++)
    named = given->tiles[i] != NULL;
  const bool chosen = given->beam_major != 0 || given->beam_minor != 0 || given->beam_angle != 0;
  const struct {
    bool holds;
    const char *rule;
  } rules[] = {
      {given->prefix && *given->prefix, "a name for its files"},
      {named, "tiles, as in TILE-image-pb.fits"},
      {given->pixel >= 0 && given->pixel < 1, "a pixel of a positive size, below a radian"},
      {!chosen || (given->beam_minor > 0 && given->beam_minor <= given->beam_major &&
                   given->beam_major < 1 && isfinite(given->beam_angle)),
       "a beam whose axes are positive and below a radian, with the major one first"},
      {given->beam_limit >= 0 && given->beam_limit < 1, "a beam limit from 0 to below 1"},
      {(unsigned)given->projection <= SKW_PROJECTION_ZEA, "a known projection"}};
  for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
    if (!rules[i].holds)
      return skw_fail(SKW_ERROR_ARGUMENT, "a mosaic needs %s", rules[i].rule);
  return SKW_OK;
}

skw_status skw_mosaic(skw_context *context, const skw_mosaic_options *options) {
  if (!context || !options)
    return skw_fail(SKW_ERROR_ARGUMENT, "skw_mosaic needs a context and options");
  skw_mosaic_options given = {0};
  SKW_TRY(skw_copy_sized("skw_mosaic_options", options, &given, sizeof given));
  SKW_TRY(check(&given));
  if (given.beam_limit == 0)
    given.beam_limit = 0.1;
  locale_t before = skw_plain_locale_enter();
  const skw_status status = skw_mosaic_join(context, &given);
  skw_plain_locale_leave(before);
  return status;
}
