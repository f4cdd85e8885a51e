/* The phase that each sample has at the centre of a shifted image, beyond its phase at the origin.
 */
#ifndef SKW_GRIDDING_TILING_PHASORS_H
#define SKW_GRIDDING_TILING_PHASORS_H

#include "skyweft/simd.h"
#include "skyweft/tiling.h"

/* `turns` is scratch, with a number for each of the coordinates' samples. */
typedef void skw_phasor_function(int threads, const skw_coordinates *coordinates,
                                 const double origin[2], const skw_tiling *tiling, skw_real *turns,
                                 skw_complex *phasors);
SKW_DECLARE_VARIANTS(skw_phasor_function, skw_fill_phasors);

#endif
