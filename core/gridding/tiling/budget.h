/* How the gridder's tolerance is shared out. The errors are independent, so the squares add. */
#ifndef SKW_GRIDDING_TILING_BUDGET_H
#define SKW_GRIDDING_TILING_BUDGET_H

#define SKW_SHARE_KERNEL 0.5    /* for each axis */
#define SKW_SHARE_PLANES 0.4    /* interpolation along w */
#define SKW_SHARE_MARGIN 0.25   /* what wraps round a subgrid, for each axis */
#define SKW_SHARE_ROUNDING 0.45 /* of the transforms, magnified by the correction */
#define SKW_SHARE_SERIES 0.03   /* each truncated Chebyshev series */

#define SKW_EPSILON SKW_BY_PRECISION(0x1p-24, 0x1p-53) /* of rounding */

#endif
