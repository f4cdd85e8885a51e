/* A mosaic's tiles, as their headers describe them. */
#ifndef SKW_MOSAIC_TILE_H
#define SKW_MOSAIC_TILE_H

#include <limits.h>
#include <sys/stat.h>

#include "io/fits_read.h"
#include "mosaic/ellipse.h"
#include "skyweft/mosaic.h"

#define SKW_TILE_ENDING "image-pb.fits"

/* Where a tile's response is: TILE-`kinds[0]`.fits, or its mean with that of `kinds[1]`. */
typedef struct skw_tile_response {
  int stem; /* the length of TILE- in the tile's path */
  const char *kinds[2];
  bool is_uncorrected; /* the file is the tile times its response */
} skw_tile_response;

typedef struct skw_tile {
  const char *path;
  size_t place; /* among the arguments */
  dev_t device;
  ino_t inode;
  skw_fits_frame frame;
  skw_ellipse beam; /* the restoring beam */
  double unit_factor;
  char unit[FLEN_VALUE], telescope[FLEN_VALUE], date[FLEN_VALUE], beam_model[FLEN_VALUE];
  skw_tile_response response;
} skw_tile;

/* Reads the header, and finds the response. A tile that is `empty` has nothing to give. */
skw_status skw_tile_survey(skw_context *context, const char *path, skw_tile *tile, bool *empty);

/* Fails unless the tiles measure the same thing, and warns of lesser differences. */
skw_status skw_tiles_compare(skw_context *context, const skw_tile *tiles, size_t count,
                             bool join_bands);

skw_status skw_tile_find_response(skw_context *context, const skw_fits_image *header,
                                  skw_tile *tile);
/* The response at each of the tile's pixels. Release it even after a failure. */
skw_status skw_tile_read_response(const skw_tile *tile, const float *pixels, float **response);

#endif
