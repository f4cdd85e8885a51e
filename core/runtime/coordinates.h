/* Checks on the coordinates that callers hand in. */
#ifndef SKW_RUNTIME_COORDINATES_H
#define SKW_RUNTIME_COORDINATES_H

#include "skyweft/types.h"

/* The lowest and the highest wavenumber. Fails unless all are positive and finite. */
skw_status skw_wavenumber_range(const skw_block *block, double ends[2]);

/* Fails unless the sides are even and not absurd, the pixels positive, and the centre in the sky.
 */
skw_status skw_geometry_check(const skw_geometry *geometry);

#endif
