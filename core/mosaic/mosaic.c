/* All the headers are read and checked first. Then one tile after another is loaded and added. */
#include "mosaic/mosaic.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "math/units.h"
#include "mosaic/canvas.h"
#include "mosaic/header.h"
#include "mosaic/resolution.h"

typedef struct mosaic {
  skw_context *context;
  skw_mosaic_options options;
  skw_tile *tiles;
  size_t count, used;
  skw_projection projection;
  skw_ellipse beam;
  skw_smoother smoother;
  skw_canvas canvas;
} mosaic;

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int by_file(const void *left, const void *right) {
  const skw_tile *a = left, *b = right;
  return 4 * ORDER(a->device, b->device) + 2 * ORDER(a->inode, b->inode) +
         ORDER(a->place, b->place);
}

/* Neighbours follow each other while their part of the files is still cached, and the order of the
 * arguments changes no bit. */
static int by_position(const void *left, const void *right) {
  const skw_tile *a = left, *b = right;
  return 4 * ORDER(a->frame.ra, b->frame.ra) + 2 * ORDER(a->frame.dec, b->frame.dec) +
         ORDER(strcmp(a->path, b->path), 0);
}

static skw_status identify_files(mosaic *run) {
  const skw_path output = skw_canvas_path(run->options.prefix, SKW_CANVAS_IMAGE);
  struct stat older, facts;
  const bool replaces = stat(output.text, &older) == 0;
  for (size_t i = 0; i < run->options.tile_count; i++) {
    const char *path = run->options.tiles[i];
    if (stat(path, &facts) != 0)
      return skw_fail(SKW_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (replaces && facts.st_dev == older.st_dev && facts.st_ino == older.st_ino)
      return skw_fail(SKW_ERROR_ARGUMENT, "%s is both a tile and the mosaic that would be written",
                      path);
    run->tiles[i] =
        (skw_tile){.path = path, .place = i, .device = facts.st_dev, .inode = facts.st_ino};
    if (run->options.tile_noise)
      run->options.tile_noise[i] = NAN;
  }
  qsort(run->tiles, run->options.tile_count, sizeof *run->tiles, by_file);
  return SKW_OK;
}

static skw_status survey(mosaic *run) {
  SKW_TRY(identify_files(run));
  skw_tile last = {0};
  for (size_t i = 0; i < run->options.tile_count; i++) {
    SKW_TRY(skw_check_cancelled(run->context));
    skw_tile tile = run->tiles[i];
    if (i > 0 && tile.device == last.device && tile.inode == last.inode) {
      skw_log(run->context, SKW_LOG_WARNING, "%s is given twice, and counts once", tile.path);
      continue;
    }
    last = tile;
    bool empty = false;
    SKW_TRY(skw_tile_survey(run->context, tile.path, &tile, &empty));
    if (empty)
      skw_log(run->context, SKW_LOG_WARNING, "%s is blank, and is left out", tile.path);
    else
      run->tiles[run->count++] = tile;
  }
  if (run->count == 0)
    return skw_fail(SKW_ERROR_INPUT, "every tile is blank");
  qsort(run->tiles, run->count, sizeof *run->tiles, by_position);
  return skw_tiles_compare(run->context, run->tiles, run->count, run->options.join_bands);
}

static skw_status check_memory(const mosaic *run) {
  for (const skw_tile *tile = run->tiles; tile < run->tiles + run->count; tile++) {
    const size_t bytes =
        skw_sheet_bytes(tile, skw_resolution_in_tile(&run->projection, tile, run->beam));
    if (bytes > skw_memory_budget(run->context))
      return skw_fail(SKW_ERROR_MEMORY, "%s needs %.3g GB of memory, and the limit is %.3g GB",
                      tile->path, (double)bytes / 0x1p30,
                      (double)skw_memory_budget(run->context) / 0x1p30);
  }
  return SKW_OK;
}

static skw_status plan(mosaic *run) {
  double finest = INFINITY;
  for (const skw_tile *tile = run->tiles; tile < run->tiles + run->count; tile++)
    finest = fmin(finest, fmin(tile->frame.geometry.pixel_l, tile->frame.geometry.pixel_m));
  run->options.pixel = run->options.pixel > 0 ? run->options.pixel : finest;
  SKW_TRY(skw_projection_choose(run->tiles, run->count, run->options.projection, run->options.pixel,
                                &run->projection));
  SKW_TRY(skw_resolution_choose(run->context, &run->options, &run->projection, run->tiles,
                                run->count, &run->beam));
  SKW_TRY(check_memory(run));
  const skw_geometry *g = &run->projection.geometry;
  const skw_restoring_beam beam = skw_ellipse_beam(run->beam);
  skw_log(run->context, SKW_LOG_INFO,
          "Mosaic: %u x %u pixels of %.4g asec in the %s projection, in two files of %.3g GB\n"
          "Common resolution: %.5g x %.5g asec at %.2f deg",
          g->width, g->height, run->options.pixel / SKW_ARCSEC,
          skw_projection_name(run->projection.kind), 4.0 * g->width * g->height / 0x1p30,
          beam.major / SKW_ARCSEC, beam.minor / SKW_ARCSEC, skw_degrees(beam.angle));
  return SKW_OK;
}

static skw_status open_canvas(mosaic *run) {
  skw_text header = {0};
  skw_mosaic_header(&run->projection, run->tiles, run->count, run->beam, &header);
  const skw_status status =
      skw_canvas_open(run->context, &run->projection, run->options.prefix, &header, &run->canvas);
  skw_text_release(&header);
  return status;
}

static skw_status add_tile(mosaic *run, const skw_tile *tile, skw_sheet *sheet) {
  SKW_TRY(skw_sheet_load(&run->smoother, tile,
                         skw_resolution_in_tile(&run->projection, tile, run->beam),
                         run->options.beam_limit, sheet));
  if (!(sheet->noise > 0)) {
    skw_log(run->context, SKW_LOG_WARNING,
            "%s has no usable pixel within the beam limit, and is left out", tile->path);
    return SKW_OK;
  }
  skw_log(run->context, SKW_LOG_INFO, "%s: noise %.4g %s", tile->path, sheet->noise, tile->unit);
  if (run->options.tile_noise)
    run->options.tile_noise[tile->place] = sheet->noise;
  run->used++;
  return skw_canvas_add(&run->canvas, sheet);
}

static skw_status join(mosaic *run) {
  SKW_TRY(survey(run));
  SKW_TRY(plan(run));
  SKW_TRY(skw_smoother_open(run->context, &run->smoother));
  SKW_TRY(open_canvas(run));
  for (size_t i = 0; i < run->count; i++) {
    skw_sheet sheet;
    const skw_status status = add_tile(run, &run->tiles[i], &sheet);
    skw_sheet_release(&sheet);
    SKW_TRY(status);
    skw_progress(run->context, "joining tiles", (double)i + 1, (double)run->count);
  }
  if (run->used == 0)
    return skw_fail(SKW_ERROR_INPUT, "no tile has a usable pixel");
  SKW_TRY(skw_canvas_commit(&run->canvas));
  skw_log(run->context, SKW_LOG_INFO, "Wrote %s and %s, from %zu of %zu tiles",
          skw_canvas_path(run->options.prefix, SKW_CANVAS_IMAGE).text,
          skw_canvas_path(run->options.prefix, SKW_CANVAS_NOISE).text, run->used,
          run->options.tile_count);
  return SKW_OK;
}

skw_status skw_mosaic_join(skw_context *context, const skw_mosaic_options *options) {
  mosaic run = {.context = context,
                .options = *options,
                .tiles = skw_allocate(options->tile_count, sizeof *run.tiles)};
  const skw_status status = run.tiles ? join(&run) : SKW_ERROR_MEMORY;
  skw_canvas_close(&run.canvas);
  skw_smoother_close(&run.smoother);
  skw_release(run.tiles);
  return status;
}
