#include "io/fits_sky.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "math/coordinates.h"
#include "math/units.h"
#include "runtime/error.h"

/* NaN if it is no unit of angle. */
static double radians_in(const char *unit) {
  if (!*unit || strncasecmp(unit, "deg", 3) == 0)
    return SKW_DEGREE;
  if (strncasecmp(unit, "rad", 3) == 0)
    return 1;
  return strcasecmp(unit, "arcmin") == 0   ? 60 * SKW_ARCSEC
         : strcasecmp(unit, "arcsec") == 0 ? SKW_ARCSEC
         : strcasecmp(unit, "mas") == 0    ? 1e-3 * SKW_ARCSEC
                                           : NAN;
}

static const char *frame_obstacle(fitsfile *file) {
  char system[FLEN_VALUE], equinox[FLEN_VALUE];
  if (!*skw_fits_string(file, "RADESYS", system))
    (void)skw_fits_string(file, "RADECSYS", system);
  if (*system && strcasecmp(system, "FK5") != 0 && strcasecmp(system, "ICRS") != 0)
    return "its RADESYS is not FK5 or ICRS, so its equinox is not 2000";
  if (!*skw_fits_string(file, "EQUINOX", equinox))
    (void)skw_fits_string(file, "EPOCH", equinox);
  /* Some write 'J2000', against the standard. */
  const char *year = equinox + strspn(equinox, " Jj");
  return *equinox && strtod(year, NULL) != 2000 ? "its equinox is not 2000" : NULL;
}

static const char *projection_obstacle(fitsfile *file, const skw_fits_axis axes[2], double dec) {
  if (strcmp(axes[0].type, "RA---SIN") != 0 || strcmp(axes[1].type, "DEC--SIN") != 0)
    return "its axes are not RA---SIN and DEC--SIN";
  if (skw_fits_is_rotated(file))
    return "it is rotated or skewed";
  static const char *const slants[] = {"PV2_1", "PV2_2", "PROJP1", "PROJP2"};
  for (size_t i = 0; i < sizeof slants / sizeof *slants; i++)
    if (skw_fits_number(file, slants[i], 0) != 0)
      return "its projection is slanted by PV2_1 or PV2_2";
  if (skw_fits_number(file, "PV1_1", 0) != 0 || skw_fits_number(file, "PV1_2", 90) != 90)
    return "PV1_1 or PV1_2 moves its reference point";
  /* At the north pole, the standard's default turns the sky round. */
  const double pole = skw_fits_number(file, "LONPOLE", dec >= M_PI_2 ? 0 : 180);
  return fabs(skw_fits_number(file, "PV1_3", pole)) != 180 ? "it is rotated by LONPOLE" : NULL;
}

skw_status skw_fits_read_sky(fitsfile *file, const char *path, size_t columns,
                             skw_fits_frame *frame, bool *mirrored) {
  const skw_fits_axis axes[2] = {skw_fits_read_axis(file, 1), skw_fits_read_axis(file, 2)};
  const double unit_x = radians_in(axes[0].unit), unit_y = radians_in(axes[1].unit);
  const double step_x = axes[0].step * unit_x, step_y = axes[1].step * unit_y;
  frame->ra = skw_fits_number(file, "CRVAL1", NAN) * unit_x;
  frame->dec = skw_fits_number(file, "CRVAL2", NAN) * unit_y;
  const char *obstacle = projection_obstacle(file, axes, frame->dec);
  if (!obstacle)
    obstacle = frame_obstacle(file);
  if (!obstacle && isnan(unit_x + unit_y))
    obstacle = "CUNIT1 or CUNIT2 is no unit of angle";
  if (!obstacle && !(isfinite(frame->ra + axes[0].pixel + axes[1].pixel + step_x + step_y) &&
                     fabs(frame->dec) <= M_PI_2))
    obstacle = "CRVAL or CRPIX is missing or out of range";
  if (!obstacle && (step_x == 0 || step_y <= 0))
    obstacle = "it has no pixel size, or north is down";
  if (obstacle)
    return skw_fail(SKW_ERROR_INPUT, "cannot use the coordinates of %s: %s", path, obstacle);
  *mirrored = step_x > 0;
  const double x = *mirrored ? (double)columns + 1 - axes[0].pixel : axes[0].pixel;
  skw_geometry *g = &frame->geometry;
  g->pixel_l = fabs(step_x);
  g->pixel_m = step_y;
  g->centre_l = (x - 1 - 0.5 * g->width) * g->pixel_l;
  g->centre_m = (0.5 * g->height + 1 - axes[1].pixel) * g->pixel_m;
  return SKW_OK;
}

/* The unit vector towards a pixel, with the horizon standing in for what lies beyond it. */
static void direction_of(const skw_fits_frame *frame, double x, double y, double direction[3]) {
  const skw_geometry *g = &frame->geometry;
  const double l = skw_pixel_l(g, x);
  const double m = skw_pixel_m(g, y);
  const double n = sqrt(fmax(0, 1 - l * l - m * m));
  const double outwards = n * cos(frame->dec) - m * sin(frame->dec);
  direction[0] = outwards * cos(frame->ra) - l * sin(frame->ra);
  direction[1] = outwards * sin(frame->ra) + l * cos(frame->ra);
  direction[2] = n * sin(frame->dec) + m * cos(frame->dec);
}

double skw_fits_frames_apart(const skw_fits_frame *found, const skw_fits_frame *wanted) {
  const skw_geometry *g = &wanted->geometry;
  double worst = 0;
  for (int corner = 0; corner < 4; corner++) {
    const double x = corner & 1 ? g->width : 0, y = corner & 2 ? g->height : 0;
    double a[3], b[3];
    direction_of(found, x, y, a);
    direction_of(wanted, x, y, b);
    worst = fmax(worst, hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]) / g->pixel_m);
  }
  return worst;
}
