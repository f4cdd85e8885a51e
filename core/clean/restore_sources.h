/* Restoring a source list, with each source at its exact position. */
#ifndef SKW_CLEAN_RESTORE_SOURCES_H
#define SKW_CLEAN_RESTORE_SOURCES_H

#include "clean/restore.h"
#include "io/fits_header.h"
#include "sky/sources.h"

/* Adds the sources as the beam sees them, at the frame's frequency and in its Stokes parameter,
 * which must be I, Q, U or V. The beam must have a width. */
skw_status skw_restore_sources(skw_context *context, const skw_fits_frame *frame,
                               const skw_restoring_beam *beam, const skw_sky *sky, float *image);

#endif
