#include "mosaic/header.h"

#include <stdio.h>
#include <string.h>

/* The band is centred on the tiles' mean frequency, and is as wide as all theirs together. */
static skw_fits_frame frame_of(const skw_projection *projection, const skw_tile *tiles,
                               size_t count) {
  skw_fits_frame frame = tiles->frame;
  double low = INFINITY, high = 0, offsets = 0;
  for (const skw_tile *tile = tiles; tile < tiles + count; tile++) {
    low = fmin(low, tile->frame.frequency - tile->frame.bandwidth / 2);
    high = fmax(high, tile->frame.frequency + tile->frame.bandwidth / 2);
    offsets += tile->frame.frequency - frame.frequency;
    frame.rest_frequency =
        tile->frame.rest_frequency == frame.rest_frequency ? frame.rest_frequency : 0;
  }
  frame.frequency += offsets / (double)count;
  frame.bandwidth = high - low;
  frame.geometry = projection->geometry;
  frame.ra = projection->ra;
  frame.dec = projection->dec;
  return frame;
}

static void describe_projection(skw_projection_kind kind, skw_text *header) {
  char type[16];
  (void)snprintf(type, sizeof type, "RA---%s", skw_projection_name(kind));
  skw_fits_set_string(header, "CTYPE1", type, NULL);
  (void)snprintf(type, sizeof type, "DEC--%s", skw_projection_name(kind));
  skw_fits_set_string(header, "CTYPE2", type, NULL);
  if (kind != SKW_PROJECTION_CEA)
    return;
  skw_fits_set_real(header, "LONPOLE", 0, NULL);
  skw_fits_set_real(header, "LATPOLE", 90, NULL);
  skw_fits_set_real(header, "PV2_1", 1, "a pixel's solid angle is CDELT1 x CDELT2");
}

static void describe_tiles(const skw_tile *tiles, size_t count, skw_text *header) {
  const char *date = "", *telescope = tiles->telescope, *model = tiles->beam_model;
  for (const skw_tile *tile = tiles; tile < tiles + count; tile++) {
    date = *tile->date && (!*date || strcmp(tile->date, date) < 0) ? tile->date : date;
    telescope = strcmp(tile->telescope, telescope) == 0 ? telescope : "";
    model = strcmp(tile->beam_model, model) == 0 ? model : "";
  }
  const char *const cards[][2] = {{"BUNIT", tiles->unit},
                                  {"DATE-OBS", date},
                                  {"TELESCOP", telescope},
                                  {"SKWBEAM", model},
                                  {"ORIGIN", "skyweft"}};
  for (size_t i = 0; i < sizeof cards / sizeof *cards; i++)
    if (*cards[i][1])
      skw_fits_set_string(header, cards[i][0], cards[i][1], NULL);
  skw_fits_set_string(header, "WSCVERSI", skw_version(), "of skyweft");
  skw_fits_add_history(header, "skyweft mosaic, of these tiles:");
  for (const skw_tile *tile = tiles; tile < tiles + count; tile++)
    skw_fits_add_history(header, tile->path);
}

void skw_mosaic_header(const skw_projection *projection, const skw_tile *tiles, size_t count,
                       skw_ellipse beam, skw_text *header) {
  const skw_fits_frame frame = frame_of(projection, tiles, count);
  const skw_restoring_beam shape = skw_ellipse_beam(beam);
  skw_fits_begin_image(header, &frame, 1);
  describe_projection(projection->kind, header);
  skw_fits_set_beam(header, shape.major, shape.minor, shape.angle);
  describe_tiles(tiles, count, header);
}
