#include "mosaic/tile.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "io/flux_unit.h"
#include "io/pixels.h"
#include "math/coordinates.h"
#include "math/units.h"
#include "vis/reader.h"

/* Janskys of any size become JY/BEAM. Other units of flux stay as they are. */
static skw_status read_unit(skw_context *context, const char *unit, skw_tile *tile) {
  const char *share = unit + strcspn(unit, "/ ");
  share += strspn(share, "/ ");
  if (!*unit)
    skw_log(context, SKW_LOG_WARNING, "%s has no BUNIT, and is taken to be in Jy/beam", tile->path);
  else if (strncasecmp(share, "beam", 4) != 0)
    return skw_fail(SKW_ERROR_INPUT, "%s is in %s, and a tile must be in a flux per beam",
                    tile->path, unit);
  tile->unit_factor = skw_flux_scale(unit, "Jy");
  const bool janskys = skw_flux_scale(unit, "mJy") != tile->unit_factor;
  (void)snprintf(tile->unit, sizeof tile->unit, "%s", janskys ? "JY/BEAM" : unit);
  return SKW_OK;
}

/* An imager that had no samples writes a blank image, without a beam. */
static skw_status check_empty(const char *path) {
  skw_fits_image image;
  skw_status status = skw_fits_read(path, true, &image);
  const skw_geometry *g = &image.frame.geometry;
  if (status == SKW_OK &&
      skw_pixels_peak(&(skw_pixels){image.pixels, g->width, g->height, g->width}, 1).value != 0)
    status = skw_fail(SKW_ERROR_INPUT,
                      "%s has no restoring beam in BMAJ and BMIN: make it with -niter or -make-psf",
                      path);
  skw_fits_image_release(&image);
  return status;
}

static skw_status describe(skw_context *context, const skw_fits_image *header, skw_tile *tile,
                           bool *empty) {
  if (!header->has_wcs)
    return skw_fail(SKW_ERROR_INPUT, "%s has no sky coordinates", tile->path);
  tile->frame = header->frame;
  if (skw_geometry_check(&tile->frame.geometry) != SKW_OK)
    return skw_fail(SKW_ERROR_INPUT, "%s: %s", tile->path, skw_last_error());
  *empty = !(header->major > 0 && header->minor > 0);
  if (*empty)
    return check_empty(tile->path);
  tile->beam = skw_ellipse_of((skw_restoring_beam){header->major, header->minor, header->angle});
  skw_fits_card_string(&header->notes, "TELESCOP", tile->telescope);
  skw_fits_card_string(&header->notes, "DATE-OBS", tile->date);
  skw_fits_card_string(&header->notes, "SKWBEAM", tile->beam_model);
  SKW_TRY(read_unit(context, header->unit, tile));
  return skw_tile_find_response(context, header, tile);
}

skw_status skw_tile_survey(skw_context *context, const char *path, skw_tile *tile, bool *empty) {
  tile->path = path;
  skw_fits_image header;
  skw_status status = skw_fits_read(path, false, &header);
  if (status == SKW_OK)
    status = describe(context, &header, tile, empty);
  skw_fits_image_release(&header);
  return status;
}

static skw_status check_alike(const skw_tile *a, const skw_tile *b) {
  if (a->frame.stokes != b->frame.stokes)
    return skw_fail(SKW_ERROR_INPUT, "%s and %s hold different polarisations, %s and %s", a->path,
                    b->path, skw_correlation_name(skw_correlation_from_fits(a->frame.stokes)),
                    skw_correlation_name(skw_correlation_from_fits(b->frame.stokes)));
  if (strcasecmp(a->unit, b->unit) != 0)
    return skw_fail(SKW_ERROR_INPUT, "%s is in %s, but %s is in %s", a->path, a->unit, b->path,
                    b->unit);
  return SKW_OK;
}

/* Flagging moves a tile's mean frequency a little, but never out of its band. */
static skw_status compare_bands(skw_context *context, const skw_tile *tiles, size_t count,
                                bool join_bands) {
  const skw_tile *low = tiles, *high = tiles, *narrow = tiles, *wide = tiles;
  for (const skw_tile *tile = tiles; tile < tiles + count; tile++) {
    low = tile->frame.frequency < low->frame.frequency ? tile : low;
    high = tile->frame.frequency > high->frame.frequency ? tile : high;
    narrow = tile->frame.bandwidth < narrow->frame.bandwidth ? tile : narrow;
    wide = tile->frame.bandwidth > wide->frame.bandwidth ? tile : wide;
  }
  const double apart = high->frame.frequency - low->frame.frequency;
  if (apart > narrow->frame.bandwidth / 2 && !join_bands)
    return skw_fail(SKW_ERROR_INPUT,
                    "%s is at %.9g MHz, but %s is at %.9g MHz; -join-bands averages them even so",
                    low->path, low->frame.frequency / 1e6, high->path, high->frame.frequency / 1e6);
  if (apart > 0.01 * high->frame.frequency)
    skw_log(context, SKW_LOG_WARNING,
            "frequencies run from %.9g MHz in %s to %.9g MHz in %s: no spectral index is applied",
            low->frame.frequency / 1e6, low->path, high->frame.frequency / 1e6, high->path);
  if (wide->frame.bandwidth > 1.25 * narrow->frame.bandwidth)
    skw_log(context, SKW_LOG_WARNING, "bandwidths run from %.6g MHz in %s to %.6g MHz in %s",
            narrow->frame.bandwidth / 1e6, narrow->path, wide->frame.bandwidth / 1e6, wide->path);
  return SKW_OK;
}

static void compare_spectral_frames(skw_context *context, const skw_tile *tiles, size_t count) {
  const char *first = skw_fits_spectral_frame_name(tiles->frame.spectral_frame);
  for (const skw_tile *tile = tiles; tile < tiles + count; tile++) {
    const char *name = skw_fits_spectral_frame_name(tile->frame.spectral_frame);
    if (strcmp(name, first) != 0) {
      skw_log(context, SKW_LOG_WARNING,
              "the frequency of %s is in %s, but is taken to be in %s, like that of %s", tile->path,
              name, first, tiles->path);
      return;
    }
  }
}

static void compare_beam_models(skw_context *context, const skw_tile *tiles, size_t count) {
  for (const skw_tile *tile = tiles; tile < tiles + count; tile++)
    if (strcmp(tile->beam_model, tiles->beam_model) != 0) {
      skw_log(context, SKW_LOG_WARNING,
              "%s and %s may not share a flux scale: their beam models are %s and %s", tiles->path,
              tile->path, *tiles->beam_model ? tiles->beam_model : "another program's",
              *tile->beam_model ? tile->beam_model : "another program's");
      return;
    }
}

skw_status skw_tiles_compare(skw_context *context, const skw_tile *tiles, size_t count,
                             bool join_bands) {
  for (size_t i = 1; i < count; i++)
    SKW_TRY(check_alike(tiles, &tiles[i]));
  SKW_TRY(compare_bands(context, tiles, count, join_bands));
  compare_spectral_frames(context, tiles, count);
  compare_beam_models(context, tiles, count);
  return SKW_OK;
}
