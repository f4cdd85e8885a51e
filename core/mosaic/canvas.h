/* The mosaic while it is made. Its two unfinished files hold the weighted mean of the sheets so far
 * and that mean's noise, so no part of it stays in memory. */
#ifndef SKW_MOSAIC_CANVAS_H
#define SKW_MOSAIC_CANVAS_H

#include "io/fits_write.h"
#include "mosaic/projection.h"
#include "mosaic/sheet.h"
#include "products/names.h"

typedef enum skw_canvas_file {
  SKW_CANVAS_NOISE,
  SKW_CANVAS_IMAGE,
  SKW_CANVAS_FILES
} skw_canvas_file;

typedef struct skw_canvas {
  skw_context *context;
  const skw_projection *projection;
  skw_fits_writer *files[SKW_CANVAS_FILES];
  float (*taps)[SKW_SHEET_TAPS]; /* for places from one pixel to the next */
} skw_canvas;

skw_path skw_canvas_path(const char *prefix, skw_canvas_file file);

/* It starts blank. Close it even after a failure. */
skw_status skw_canvas_open(skw_context *context, const skw_projection *projection,
                           const char *prefix, const skw_text *header, skw_canvas *canvas);
skw_status skw_canvas_add(const skw_canvas *canvas, const skw_sheet *sheet);
skw_status skw_canvas_commit(const skw_canvas *canvas);
void skw_canvas_close(skw_canvas *canvas);

#endif
