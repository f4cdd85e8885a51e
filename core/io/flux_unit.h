/* BUNIT: a unit of flux, and what it is shared over. */
#ifndef SKW_IO_FLUX_UNIT_H
#define SKW_IO_FLUX_UNIT_H

#include "runtime/context.h"

/* The factor from one unit to another, such as from mJy/pixel to JY; 1 unless both are janskys.
 * What follows a slash plays no part, and an empty unit is Jy. */
double skw_flux_scale(const char *from, const char *to);

/* Warns unless a file's pixels can be scaled to the `wanted` unit, in each pixel for a model and
 * otherwise in each beam. Returns whether it did. */
bool skw_warn_of_unit(skw_context *context, const char *path, const char *unit, const char *wanted,
                      bool is_model);

#endif
