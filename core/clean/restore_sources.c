#include "clean/restore_sources.h"

#include <math.h>

#include "math/coordinates.h"

enum { BAND_ROWS = 32, SIGMAS_DRAWN = 6 };

/* A Gaussian in pixel coordinates, with its covariance. */
typedef struct blob {
  double x, y, height;
  double xx, xy, yy;
} blob;

static double determinant(const blob *shape) {
  return shape->xx * shape->yy - shape->xy * shape->xy;
}

/* Adds a covariance in (l, m). The sign is that of l, which grows to the left. */
static void widen(blob *shape, const skw_geometry *geometry, double ll, double lm, double mm) {
  shape->xx += ll / (geometry->pixel_l * geometry->pixel_l);
  shape->xy -= lm / (geometry->pixel_l * geometry->pixel_m);
  shape->yy += mm / (geometry->pixel_m * geometry->pixel_m);
}

static blob blob_of_beam(const skw_geometry *geometry, const skw_restoring_beam *beam) {
  const double along = beam->major * beam->major / (8 * M_LN2),
               across = beam->minor * beam->minor / (8 * M_LN2);
  const double s = sin(beam->angle), c = cos(beam->angle);
  blob shape = {0};
  widen(&shape, geometry, along * s * s + across * c * c, (along - across) * s * c,
        along * c * c + across * s * s);
  return shape;
}

static blob blob_of_source(const skw_fits_frame *frame, const blob *beam,
                           const skw_source *source) {
  const skw_geometry *geometry = &frame->geometry;
  blob shape = *beam;
  skw_component component;
  if (!skw_source_component(source, frame->ra, frame->dec, &component))
    return shape;
  const double to_variance = 1 / (2 * M_PI * M_PI);
  widen(&shape, geometry, component.uu * to_variance, component.uv / 2 * to_variance,
        component.vv * to_variance);
  double stokes[4];
  skw_source_flux(source, frame->frequency, stokes);
  shape.height = stokes[frame->stokes - 1] * sqrt(determinant(beam) / determinant(&shape));
  shape.x = skw_pixel_x(geometry, component.l);
  shape.y = skw_pixel_y(geometry, component.m);
  return shape;
}

/* The pixel at or after `position`, kept between two bounds. */
static size_t clip(double position, size_t least, size_t most) {
  return (size_t)fmin(fmax(ceil(position), (double)least), (double)most);
}

static void draw(const blob *shape, size_t width, size_t first_row, size_t end_row, float *image) {
  const double reach_y = SIGMAS_DRAWN * sqrt(shape->yy);
  if (shape->height == 0 || shape->y + reach_y < (double)first_row ||
      shape->y - reach_y > (double)end_row)
    return;
  /* Along a row it is a Gaussian of this variance, whose centre moves with the row. */
  const double variance = determinant(shape) / shape->yy, reach_x = SIGMAS_DRAWN * sqrt(variance);
  const size_t top = clip(shape->y + reach_y, first_row, end_row);
  for (size_t y = clip(shape->y - reach_y, first_row, end_row); y < top; y++) {
    const double dy = (double)y - shape->y, centre = shape->x + dy * shape->xy / shape->yy;
    const double height = shape->height * exp(-0.5 * dy * dy / shape->yy);
    const size_t right = clip(centre + reach_x, 0, width);
    for (size_t x = clip(centre - reach_x, 0, width); x < right; x++) {
      const double dx = (double)x - centre;
      image[y * width + x] += (float)(height * exp(-0.5 * dx * dx / variance));
    }
  }
}

skw_status skw_restore_sources(skw_context *context, const skw_fits_frame *frame,
                               const skw_restoring_beam *beam, const skw_sky *sky, float *image) {
  blob *blobs = skw_allocate(sky->count, sizeof *blobs);
  if (!blobs)
    return SKW_ERROR_MEMORY;
  const blob beam_blob = blob_of_beam(&frame->geometry, beam);
  const size_t width = frame->geometry.width, height = frame->geometry.height;
#pragma omp parallel num_threads(skw_context_threads(context))
  {
#pragma omp for
    for (size_t i = 0; i < sky->count; i++)
      blobs[i] = blob_of_source(frame, &beam_blob, &sky->sources[i]);
#pragma omp for schedule(dynamic)
    for (size_t first = 0; first < height; first += BAND_ROWS)
      for (size_t i = 0; i < sky->count && skw_check_cancelled(context) == SKW_OK; i++)
        draw(&blobs[i], width, first, first + BAND_ROWS < height ? first + BAND_ROWS : height,
             image);
  }
  skw_release(blobs);
  return skw_check_cancelled(context);
}
