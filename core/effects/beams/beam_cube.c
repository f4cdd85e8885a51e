#include "effects/beams/beam_cube.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "io/fits_file.h"
#include "math/units.h"
#include "runtime/error.h"
#include "runtime/memory.h"

enum { MOST_AXES = 6 };

static bool is_usable(const skw_fits_axis *found, const char *unit) {
  return isfinite(found->pixel + found->value + found->step) && found->step != 0 &&
         (!*found->unit || strncasecmp(found->unit, unit, strlen(unit)) == 0);
}

static skw_status read_axes(const char *path, fitsfile *file, int count, const long *sides,
                            skw_beam_cube *cube) {
  for (int a = 0; a < 2; a++) {
    const skw_fits_axis found = skw_fits_read_axis(file, a + 1);
    if (count < 2 || sides[a] < 2 || !is_usable(&found, "deg"))
      return skw_fail(SKW_ERROR_INPUT, "%s: a beam needs axis %d in degrees, with CRPIX and CDELT",
                      path, a + 1);
    const bool celestial = !strncmp(found.type, "RA", 2) || !strncmp(found.type, "DEC", 3);
    cube->sides[a] = (size_t)sides[a];
    cube->centre[a] = found.pixel - 1 - (celestial ? 0 : found.value / found.step);
    cube->steps[a] = found.step * SKW_DEGREE;
  }
  if (skw_fits_is_rotated(file))
    return skw_fail(SKW_ERROR_INPUT, "%s: a beam cannot be rotated or skewed", path);
  cube->planes = 1;
  for (int a = 2; a < count; a++) {
    const skw_fits_axis found = skw_fits_read_axis(file, a + 1);
    if (strncmp(found.type, "FREQ", 4) == 0 && is_usable(&found, "Hz") && cube->interval == 0 &&
        sides[a] > 0) {
      cube->planes = (size_t)sides[a];
      cube->frequency = found.value + (1 - found.pixel) * found.step;
      cube->interval = found.step;
    } else if (sides[a] != 1) {
      return skw_fail(SKW_ERROR_INPUT,
                      "%s: axis %d of a beam must be FREQ, in Hz, or have a length of 1", path,
                      a + 1);
    }
  }
  return SKW_OK;
}

/* Also turns blank pixels into zeros. */
static skw_status measure_width(const char *path, skw_beam_cube *cube) {
  const size_t count = cube->sides[0] * cube->sides[1];
  cube->width = INFINITY;
  for (size_t plane = 0; plane < cube->planes; plane++) {
    float *power = cube->power + plane * count, peak = 0;
    for (size_t i = 0; i < count; i++) {
      power[i] = isfinite(power[i]) && power[i] > 0 ? power[i] : 0;
      peak = power[i] > peak ? power[i] : peak;
    }
    if (peak == 0)
      return skw_fail(SKW_ERROR_INPUT, "%s: plane %zu of the beam has no positive pixel", path,
                      plane + 1);
    double area = 0;
    for (size_t i = 0; i < count; i++)
      area += power[i] >= peak / 2;
    cube->width = fmin(cube->width, sqrt(area * fabs(cube->steps[0] * cube->steps[1]) * 4 / M_PI));
  }
  return SKW_OK;
}

static skw_status read_open(const char *path, fitsfile *file, skw_beam_cube *cube) {
  int code = 0, bits = 0, count = 0;
  long sides[MOST_AXES] = {0};
  fits_get_img_param(file, MOST_AXES, &bits, &count, sides, &code);
  SKW_TRY(skw_fits_status(code, SKW_ERROR_INPUT, path));
  if (count > MOST_AXES)
    return skw_fail(SKW_ERROR_INPUT, "%s has too many axes for a beam", path);
  SKW_TRY(read_axes(path, file, count, sides, cube));
  const double pixels = (double)cube->sides[0] * (double)cube->sides[1] * (double)cube->planes;
  if (pixels > 0x1p36)
    return skw_fail(SKW_ERROR_INPUT, "%s has too many pixels for a beam", path);
  cube->power = skw_allocate((size_t)pixels, sizeof *cube->power);
  if (!cube->power)
    return SKW_ERROR_MEMORY;
  fits_read_img(file, TFLOAT, 1, (LONGLONG)pixels, &(float){NAN}, cube->power, &(int){0}, &code);
  SKW_TRY(skw_fits_status(code, SKW_ERROR_INPUT, path));
  return measure_width(path, cube);
}

skw_status skw_beam_cube_read(const char *path, skw_beam_cube *cube) {
  fitsfile *file = NULL;
  *cube = (skw_beam_cube){0};
  SKW_TRY(skw_fits_open(path, &file));
  const skw_status status = read_open(path, file, cube);
  skw_fits_close(file);
  return status;
}

static double in_plane(const skw_beam_cube *cube, size_t plane, double x, double y) {
  const size_t width = cube->sides[0], height = cube->sides[1];
  const double left = fmin(floor(x), (double)width - 2), low = fmin(floor(y), (double)height - 2);
  const float *at = cube->power + (plane * height + (size_t)low) * width + (size_t)left;
  const double below = at[0] + (x - left) * (at[1] - at[0]);
  const double above = at[width] + (x - left) * (at[width + 1] - at[width]);
  return below + (y - low) * (above - below);
}

double skw_beam_cube_power(const skw_beam_cube *cube, double frequency, double l, double m) {
  const double x = cube->centre[0] + l / cube->steps[0], y = cube->centre[1] + m / cube->steps[1];
  if (!(x >= 0 && y >= 0 && x <= (double)cube->sides[0] - 1 && y <= (double)cube->sides[1] - 1))
    return 0;
  if (cube->planes == 1)
    return in_plane(cube, 0, x, y);
  const double last = (double)cube->planes - 1;
  const double z = fmin(fmax((frequency - cube->frequency) / cube->interval, 0), last);
  const double low = fmin(floor(z), last - 1), lower = in_plane(cube, (size_t)low, x, y);
  return lower + (z - low) * (in_plane(cube, (size_t)low + 1, x, y) - lower);
}
