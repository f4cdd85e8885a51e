#include "effects/aterms/screen_files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/fits_sky.h"
#include "math/coordinates.h"
#include "math/ordering.h"
#include "math/rotation.h"
#include "math/units.h"
#include "runtime/error.h"
#include "runtime/memory.h"

enum { MATRIX, ANTENNA, FREQ, TIME, KNOWN_AXES, MOST_AXES = 8, LONGEST_AXIS = 1 << 20 };

/* How far, in its own pixels, a screen may be carried on beyond its outermost ones. */
static const double most_overhang = 1.5;

typedef struct cube_axis {
  size_t length, stride;
  double first, step;
} cube_axis;

struct skw_screen_file {
  const char *path;
  size_t width, height;
  cube_axis axes[KNOWN_AXES];
  double (*places)[2];   /* of the sample points, in zero-based pixels */
  float **screen_values; /* [time][frequency], NULL until read */
};

static skw_status read_axis(fitsfile *file, int number, cube_axis shape, skw_screen_file *cube) {
  static const char *const names[] = {"MATRIX", "ANTENNA", "FREQ", "TIME"};
  static const char *const units[] = {"", "", "Hz", "s"};
  const skw_fits_axis found = skw_fits_read_axis(file, number);
  int which = 0;
  while (which < KNOWN_AXES && strcasecmp(found.type, names[which]) != 0)
    which++;
  if (shape.length == 1 && which != TIME)
    return SKW_OK;
  if (which == KNOWN_AXES || cube->axes[which].length > 1)
    return skw_fail(
        SKW_ERROR_INPUT,
        "%s: axis %d is '%s'; a screen may have MATRIX, ANTENNA, FREQ and TIME, once each",
        cube->path, number, found.type);
  shape.step = found.step;
  shape.first = found.value + (isnan(found.pixel) ? 0 : 1 - found.pixel) * found.step;
  const bool placed = isfinite(shape.first) && (shape.length == 1 || shape.step != 0) &&
                      (!*found.unit || strcasecmp(found.unit, units[which]) == 0);
  if (which >= FREQ && !placed)
    return skw_fail(SKW_ERROR_INPUT, "%s: its %s axis needs CRVAL%d and CDELT%d in %s", cube->path,
                    names[which], number, number, units[which]);
  cube->axes[which] = shape;
  return SKW_OK;
}

static skw_status read_shape(fitsfile *file, skw_screen_file *cube) {
  long sides[MOST_AXES];
  int code = 0, count = 0;
  fits_get_img_param(file, MOST_AXES, NULL, &count, sides, &code);
  SKW_TRY(skw_fits_status(code, SKW_ERROR_INPUT, cube->path));
  double pixels = count < 2 || count > MOST_AXES ? 0 : 1;
  for (int a = 0; pixels > 0 && a < count; a++)
    pixels *= sides[a] > 0 && sides[a] <= LONGEST_AXIS ? (double)sides[a] : 0;
  if (pixels == 0 || pixels > 0x1p50)
    return skw_fail(SKW_ERROR_INPUT, "%s holds no image of a usable size", cube->path);
  /* Reading the last pixel finds a cut file before memory is spent on what its header claims. */
  float last = 0;
  if (fits_read_img_flt(file, 0, (LONGLONG)pixels, 1, 0, &last, NULL, &code))
    return skw_fail(SKW_ERROR_INPUT, "cannot read %s: it is cut short", cube->path);
  cube->width = (size_t)sides[0];
  cube->height = (size_t)sides[1];
  for (int which = 0; which < KNOWN_AXES; which++)
    cube->axes[which].length = 1;
  size_t stride = cube->width * cube->height;
  for (int a = 2; a < count; stride *= (size_t)sides[a++])
    SKW_TRY(read_axis(file, a + 1, (cube_axis){(size_t)sides[a], stride, 0, 0}, cube));
  return SKW_OK;
}

static bool clamp_to_axis(double *place, size_t length) {
  const double inside = fmin(fmax(*place, 0), (double)length - 1), overhang = fabs(*place - inside);
  *place = inside;
  return overhang <= most_overhang;
}

static skw_status place_points(fitsfile *file, const skw_fits_frame *frame, const double *positions,
                               size_t points, skw_screen_file *cube) {
  skw_fits_frame own = {
      .geometry = {.width = (uint32_t)cube->width, .height = (uint32_t)cube->height}};
  bool mirrored = false;
  SKW_TRY(skw_fits_read_sky(file, cube->path, cube->width, &own, &mirrored));
  const skw_rotation rotation = skw_rotation_between(frame->ra, frame->dec, own.ra, own.dec);
  const skw_geometry *g = &frame->geometry, *screen = &own.geometry;
  for (size_t i = 0; i < points * points; i++) {
    const double l = g->centre_l + positions[i % points] * g->width * g->pixel_l;
    const double m = g->centre_m + positions[i / points] * g->height * g->pixel_m;
    double towards[3] = {l, m, sqrt(fmax(0, 1 - l * l - m * m))}, *place = cube->places[i];
    skw_rotate(&rotation, towards);
    const double x = skw_pixel_x(screen, towards[0]);
    place[0] = mirrored ? screen->width - 1 - x : x;
    place[1] = skw_pixel_y(screen, towards[1]);
    if (towards[2] < 0 || !clamp_to_axis(place, cube->width) ||
        !clamp_to_axis(place + 1, cube->height))
      return skw_fail(
          SKW_ERROR_INPUT,
          "%s does not cover the image: it spans %.4g x %.4g degrees, with its reference "
          "point at %.4f, %.4f",
          cube->path, skw_degrees(screen->width * screen->pixel_l),
          skw_degrees(screen->height * screen->pixel_m), skw_degrees(own.ra), skw_degrees(own.dec));
  }
  return SKW_OK;
}

static size_t plane_count(const skw_screen_file *cube) {
  return cube->axes[TIME].length * cube->axes[FREQ].length;
}

static skw_status add_file(skw_screen_files *cubes, const skw_fits_frame *frame,
                           const double *positions, fitsfile *file, skw_screen_file *cube) {
  SKW_TRY(read_shape(file, cube));
  if (cube->axes[MATRIX].length != cubes->elements)
    return skw_fail(SKW_ERROR_INPUT, "%s has %zu MATRIX elements, and a %s screen needs %zu",
                    cube->path, cube->axes[MATRIX].length,
                    cubes->kind == SKW_ATERM_TEC ? "TEC" : "diagonal", cubes->elements);
  cubes->stations = cubes->files->axes[ANTENNA].length;
  if (cube->axes[ANTENNA].length != cubes->stations)
    return skw_fail(SKW_ERROR_INPUT, "%s has %zu antennas, but %s has %zu", cube->path,
                    cube->axes[ANTENNA].length, cubes->files->path, cubes->stations);
  const cube_axis *time = &cube->axes[TIME];
  double *times = skw_grow(cubes->times, cubes->time_count + time->length, sizeof *times);
  cubes->times = times ? times : cubes->times;
  cube->screen_values = skw_allocate_zeroed(plane_count(cube), sizeof *cube->screen_values);
  cube->places = skw_allocate(cubes->points * cubes->points, sizeof *cube->places);
  if (!times || !cube->screen_values || !cube->places)
    return SKW_ERROR_MEMORY;
  for (size_t t = 0; t < time->length; t++)
    times[cubes->time_count++] = time->first + (double)t * time->step;
  return place_points(file, frame, positions, cubes->points, cube);
}

skw_status skw_screen_files_open(const skw_aterm_files *files, const skw_fits_frame *frame,
                                 const double *positions, size_t points, skw_screen_files *cubes) {
  *cubes = (skw_screen_files){.kind = files->kind,
                              .elements = files->kind == SKW_ATERM_TEC ? 1 : 4,
                              .points = points,
                              .files = skw_allocate_zeroed(files->count, sizeof *cubes->files)};
  if (!cubes->files)
    return SKW_ERROR_MEMORY;
  for (const char *path = files->paths; cubes->file_count < files->count;
       path += strlen(path) + 1) {
    skw_screen_file *cube = &cubes->files[cubes->file_count++];
    fitsfile *file = NULL;
    SKW_TRY(skw_fits_open(cube->path = path, &file));
    const skw_status status = add_file(cubes, frame, positions, file, cube);
    skw_fits_close(file);
    SKW_TRY(status);
  }
  qsort(cubes->times, cubes->time_count, sizeof *cubes->times, skw_compare_doubles);
  for (size_t t = 1; t < cubes->time_count; t++)
    if (cubes->times[t] == cubes->times[t - 1])
      return skw_fail(SKW_ERROR_INPUT,
                      "%s and the files after it have two screens for the time %.1f s: they must "
                      "follow one another in time",
                      files->paths, cubes->times[t]);
  return SKW_OK;
}

void skw_screen_files_close(skw_screen_files *cubes) {
  for (size_t f = 0; f < cubes->file_count; f++) {
    const skw_screen_file *cube = &cubes->files[f];
    for (size_t i = 0; cube->screen_values && i < plane_count(cube); i++)
      skw_release(cube->screen_values[i]);
    skw_release((void *)cube->screen_values);
    skw_release(cube->places);
  }
  skw_release(cubes->files);
  skw_release(cubes->times);
}

static float interpolate(const skw_screen_file *cube, const float *pixels, const double place[2]) {
  const size_t x = (size_t)place[0], y = (size_t)place[1];
  const double right = place[0] - (double)x, up = place[1] - (double)y;
  const float *low = pixels + y * cube->width + x, *high = low + (up > 0) * cube->width;
  return (float)((1 - up) * ((1 - right) * low[0] + right * low[right > 0]) +
                 up * ((1 - right) * high[0] + right * high[right > 0]));
}

static skw_status sample_plane(const skw_screen_files *cubes, const skw_screen_file *cube,
                               fitsfile *file, size_t offset, float *pixels, float *plane) {
  const size_t area = cube->width * cube->height;
  for (size_t i = 0; i < cubes->stations * cubes->elements; i++) {
    const size_t first = offset + i / cubes->elements * cube->axes[ANTENNA].stride +
                         i % cubes->elements * cube->axes[MATRIX].stride;
    int code = 0;
    fits_read_img_flt(file, 0, (LONGLONG)first + 1, (LONGLONG)area, 0, pixels, NULL, &code);
    SKW_TRY(skw_fits_status(code, SKW_ERROR_INPUT, cube->path));
    for (size_t p = 0; p < cubes->points * cubes->points; p++)
      if (!isfinite(*plane++ = interpolate(cube, pixels, cube->places[p])))
        return skw_fail(SKW_ERROR_INPUT,
                        "%s: a screen of antenna %zu is not finite inside the image", cube->path,
                        i / cubes->elements);
  }
  return SKW_OK;
}

static skw_status read_plane(skw_screen_files *cubes, const skw_screen_file *cube, size_t offset,
                             float **plane) {
  const size_t count = cubes->stations * cubes->elements * cubes->points * cubes->points;
  float *pixels = skw_allocate(cube->width * cube->height, sizeof *pixels);
  fitsfile *file = NULL;
  *plane = skw_allocate(count, sizeof **plane);
  cubes->bytes += count * sizeof **plane;
  skw_status status = pixels && *plane ? skw_fits_open(cube->path, &file) : SKW_ERROR_MEMORY;
  if (status == SKW_OK) {
    status = sample_plane(cubes, cube, file, offset, pixels, *plane);
    skw_fits_close(file);
  }
  skw_release(pixels);
  return status;
}

static size_t nearest(const cube_axis *axis, double value) {
  return axis->length == 1 ? 0
                           : (size_t)fmin(fmax(rint((value - axis->first) / axis->step), 0),
                                          (double)axis->length - 1);
}

static double distance(const cube_axis *axis, double value) {
  return fabs(axis->first + (double)nearest(axis, value) * axis->step - value);
}

skw_status skw_screen_files_plane(skw_screen_files *cubes, double time, double frequency,
                                  const float **plane) {
  const skw_screen_file *cube = cubes->files;
  for (const skw_screen_file *other = cube + 1; other < cubes->files + cubes->file_count; other++)
    if (distance(&other->axes[TIME], time) < distance(&cube->axes[TIME], time))
      cube = other;
  const size_t t = nearest(&cube->axes[TIME], time), f = nearest(&cube->axes[FREQ], frequency);
  float **kept = &cube->screen_values[t * cube->axes[FREQ].length + f];
  if (!*kept)
    SKW_TRY(
        read_plane(cubes, cube, t * cube->axes[TIME].stride + f * cube->axes[FREQ].stride, kept));
  *plane = *kept;
  return SKW_OK;
}
