/* Error-bounded compression of nodes along time.
 *
 * A baseline moves smoothly, so its phase is a band-limited function of time, as it is of
 * frequency. A few rows can then stand in for a run of its own. Each run is tried on the image's
 * corners, and keeps its rows if its uvw are too rough for that.
 */
#ifndef SKW_GRIDDING_TRACKS_H
#define SKW_GRIDDING_TRACKS_H

#include "gridding/compress.h"

typedef struct skw_tracks skw_tracks;

/* Leaves the tracks NULL if they would save little, or if the rows lack stations or times. The
 * compressor gives the image and the tolerance. The mask is as in skw_gridder_request. Blocks whose
 * channels are the same should share their wavenumbers, and those must outlive the tracks. */
skw_status skw_tracks_create(skw_compressor *compressor, const skw_coordinates *nodes,
                             const float *mask, skw_tracks **tracks);
/* NULL is fine. */
void skw_tracks_destroy(skw_tracks *tracks);

/* The fewer nodes. Valid as long as the tracks. */
const skw_coordinates *skw_tracks_nodes(const skw_tracks *tracks);

/* Takes weights, or with a width of two floats, weighted values, to the fewer nodes. The
 * coordinates that the tracks were made from must still be valid. */
void skw_tracks_compress(const skw_tracks *tracks, size_t width, const float *from, float *to);
/* The transpose, for predictions. Masked rows get none. */
void skw_tracks_expand(const skw_tracks *tracks, const skw_complex *from, skw_complex *to);
/* Frees what only those two need. */
void skw_tracks_settle(skw_tracks *tracks);

#endif
