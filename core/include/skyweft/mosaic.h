/* Linear mosaics: finished tiles, joined into one image of true fluxes and a map of its noise. */
#ifndef SKYWEFT_MOSAIC_H
#define SKYWEFT_MOSAIC_H

#include "skyweft/context.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum skw_projection_kind {
  SKW_PROJECTION_AUTO,
  SKW_PROJECTION_SIN,
  SKW_PROJECTION_CEA, /* cylindrical, of equal areas: it holds a strip right round the sky */
  SKW_PROJECTION_ZEA  /* zenithal, of equal areas: it holds a pole */
} skw_projection_kind;

/* Zero leaves a setting at its default. Angles are radians. */
typedef struct skw_mosaic_options {
  size_t struct_size;
  const char *prefix; /* the files are PREFIX-image-pb.fits and PREFIX-noise.fits */
  size_t tile_count;
  const char *const *tiles; /* each is TILE-image-pb.fits, with its beam file beside it */
  double pixel;             /* default: the tiles' finest */
  /* The common resolution, as BMAJ, BMIN and BPA. Default: the finest that all the tiles reach. */
  double beam_major, beam_minor, beam_angle;
  double beam_limit; /* a tile counts where its response is this share of its peak; default 0.1 */
  skw_projection_kind projection;
  int join_bands; /* accept tiles of different frequencies */
  /* NULL, or room for a value for each tile: its noise at the common resolution and at the peak of
   * its response. It is NaN for a tile that was left out. */
  double *tile_noise;
} skw_mosaic_options;

/* Works on the CPU, and holds one tile at a time. A failure leaves older files as they were. */
SKW_EXPORT skw_status skw_mosaic(skw_context *context, const skw_mosaic_options *options);

#ifdef __cplusplus
}
#endif
#endif
