/* Finding and reading the primary beam by which a tile was divided. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "math/coordinates.h"
#include "mosaic/tile.h"
#include "products/header.h"
#include "vis/reader.h"

static skw_path path_of(const skw_tile *tile, int stem, const char *kind) {
  skw_path path;
  (void)snprintf(path.text, sizeof path.text, "%.*s%s.fits", stem, tile->path, kind);
  return path;
}

/* The polarisations of a job share their beam files, whose names have no such part as Q-. */
static int without_polarization(const skw_tile *tile, int stem) {
  char part[16];
  const int length = snprintf(part, sizeof part, "-%s-",
                              skw_correlation_name(skw_correlation_from_fits(tile->frame.stokes)));
  return stem > length && strncmp(tile->path + stem - length, part, (size_t)length) == 0
             ? stem - length + 1
             : stem;
}

static skw_status check_header(const skw_tile *tile, const skw_fits_image *header, const char *path,
                               bool is_beam, const skw_fits_image *file) {
  SKW_TRY(skw_fits_check_frame(path, file, &tile->frame, 0.1));
  if (file->frame.frequency > 0 && tile->frame.frequency > 0 &&
      fabs(file->frame.frequency - tile->frame.frequency) > tile->frame.bandwidth / 2)
    return skw_fail(SKW_ERROR_INPUT, "%s is for another band", path);
  char wanted[FLEN_VALUE], found[FLEN_VALUE];
  skw_fits_card_string(&header->notes, SKW_FINGERPRINT_KEY, wanted);
  skw_fits_card_string(&file->notes, SKW_FINGERPRINT_KEY, found);
  if (is_beam && *found && strcmp(found, wanted) != 0)
    return skw_fail(SKW_ERROR_INPUT, "%s is from another run", path);
  return SKW_OK;
}

static skw_status check_file(const skw_tile *tile, const skw_fits_image *header, const char *path,
                             bool is_beam) {
  skw_fits_image file;
  skw_status status = skw_fits_read(path, false, &file);
  if (status == SKW_OK)
    status = check_header(tile, header, path, is_beam, &file);
  skw_fits_image_release(&file);
  return status;
}

/* The second hand's file may be missing, or be the first one under another name. */
static skw_status check_candidate(const skw_tile *tile, const skw_fits_image *header,
                                  skw_tile_response *response, bool *exists) {
  struct stat first, second;
  const skw_path path = path_of(tile, response->stem, response->kinds[0]);
  *exists = stat(path.text, &first) == 0;
  if (!*exists)
    return SKW_OK;
  SKW_TRY(check_file(tile, header, path.text, !response->is_uncorrected));
  if (!response->kinds[1])
    return SKW_OK;
  const skw_path other = path_of(tile, response->stem, response->kinds[1]);
  if (stat(other.text, &second) == 0 &&
      (first.st_dev != second.st_dev || first.st_ino != second.st_ino))
    return check_file(tile, header, other.text, true);
  response->kinds[1] = NULL;
  return SKW_OK;
}

skw_status skw_tile_find_response(skw_context *context, const skw_fits_image *header,
                                  skw_tile *tile) {
  const int stem = (int)strlen(tile->path) - (int)strlen(SKW_TILE_ENDING);
  if (stem < 0 || strcmp(tile->path + stem, SKW_TILE_ENDING) != 0)
    return skw_fail(SKW_ERROR_INPUT,
                    "%s is no beam-corrected tile: its name does not end in -" SKW_TILE_ENDING,
                    tile->path);
  const skw_correlation hand = skw_correlation_from_fits(tile->frame.stokes);
  const char *first = hand == SKW_CORR_YY ? "beam-15" : "beam-0";
  const char *second = hand == SKW_CORR_YY || hand == SKW_CORR_XX ? NULL : "beam-15";
  const int shared = without_polarization(tile, stem);
  const skw_tile_response candidates[] = {{stem, {first, second}, false},
                                          {stem, {"beam"}, false},
                                          {shared, {first, second}, false},
                                          {shared, {"beam"}, false},
                                          {stem, {"image"}, true}};
  char obstacle[1024] = "";
  for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++) {
    bool exists = false;
    tile->response = candidates[i];
    if (check_candidate(tile, header, &tile->response, &exists) != SKW_OK) {
      if (!*obstacle)
        (void)snprintf(obstacle, sizeof obstacle, "%s", skw_last_error());
    } else if (exists) {
      if (*obstacle)
        skw_log(context, SKW_LOG_WARNING, "%s; the response comes from %s instead", obstacle,
                path_of(tile, tile->response.stem, tile->response.kinds[0]).text);
      return SKW_OK;
    }
  }
  if (*obstacle)
    return skw_fail(SKW_ERROR_INPUT, "%s has no beam file that fits it: %s", tile->path, obstacle);
  return skw_fail(SKW_ERROR_INPUT, "%s has no beam file: it needs %s, %s or %s", tile->path,
                  path_of(tile, shared, first).text, path_of(tile, shared, "beam").text,
                  path_of(tile, stem, "image").text);
}

static skw_status read_pixels(const skw_tile *tile, const char *kind, float **pixels) {
  const skw_path path = path_of(tile, tile->response.stem, kind);
  skw_fits_image file;
  skw_status status = skw_fits_read(path.text, true, &file);
  if (status == SKW_OK)
    status = skw_fits_check_frame(path.text, &file, &tile->frame, 0.1);
  *pixels = file.pixels;
  file.pixels = NULL;
  skw_fits_image_release(&file);
  return status;
}

skw_status skw_tile_read_response(const skw_tile *tile, const float *pixels, float **response) {
  const size_t count = skw_pixel_count(&tile->frame.geometry);
  SKW_TRY(read_pixels(tile, tile->response.kinds[0], response));
  float *values = *response, *other_hand = NULL;
  /* A pixel that happens to be zero gives no ratio, and takes its neighbour's. */
  for (size_t i = 0; tile->response.is_uncorrected && i < count; i++)
    values[i] = pixels[i] != 0            ? values[i] / pixels[i]
                : i && pixels[i - 1] != 0 ? values[i - 1]
                                          : 0;
  if (!tile->response.kinds[1])
    return SKW_OK;
  const skw_status status = read_pixels(tile, tile->response.kinds[1], &other_hand);
  for (size_t i = 0; status == SKW_OK && i < count; i++)
    values[i] = 0.5F * (values[i] + other_hand[i]);
  skw_release(other_hand);
  return status;
}
