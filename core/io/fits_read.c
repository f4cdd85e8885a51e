#include "io/fits_read.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "io/fits_file.h"
#include "runtime/coordinates.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/units.h"

enum { MOST_AXES = 8, LONGEST_SIDE = 1 << 20 };

typedef struct source {
  fitsfile *file;
  const char *path;
  long sides[MOST_AXES];
  bool mirrored; /* right ascension grows to the right */
} source;

static skw_status fail_cfitsio(const char *path, int code) {
  if (code == END_OF_FILE || code == READ_ERROR)
    return skw_fail(SKW_ERROR_INPUT, "cannot read %s: it is cut short", path);
  return skw_fits_status(code, SKW_ERROR_INPUT, path);
}

static double number(const source *from, const char *key, double otherwise) {
  return skw_fits_number(from->file, key, otherwise);
}

static const char *string(const source *from, const char *key, char value[static FLEN_VALUE]) {
  int code = 0;
  return fits_read_key_str(from->file, key, value, NULL, &code) == 0 ? value : "";
}

static skw_status read_shape(source *from, skw_geometry *geometry) {
  int code = 0, axes = 0;
  if (fits_get_img_param(from->file, MOST_AXES, NULL, &axes, from->sides, &code))
    return fail_cfitsio(from->path, code);
  if (axes < 2 || axes > MOST_AXES || from->sides[0] < 1 || from->sides[1] < 1)
    return skw_fail(SKW_ERROR_INPUT, "%s holds no image", from->path);
  if (from->sides[0] > LONGEST_SIDE || from->sides[1] > LONGEST_SIDE)
    return skw_fail(SKW_ERROR_INPUT, "%s claims %ld x %ld pixels; a side may have %d at most",
                    from->path, from->sides[0], from->sides[1], LONGEST_SIDE);
  for (int axis = 2; axis < axes; axis++)
    if (from->sides[axis] != 1)
      return skw_fail(SKW_ERROR_INPUT, "%s has %ld planes along axis %d, and one is needed",
                      from->path, from->sides[axis], axis + 1);
  /* Reading the last pixel finds a cut file before memory is spent on what its header claims. */
  float last = 0;
  if (fits_read_img_flt(from->file, 0, from->sides[0] * from->sides[1], 1, 0, &last, NULL, &code))
    return fail_cfitsio(from->path, code);
  *geometry = (skw_geometry){.struct_size = sizeof *geometry,
                             .width = (uint32_t)(from->sides[0] + 1) & ~1U,
                             .height = (uint32_t)(from->sides[1] + 1) & ~1U};
  return SKW_OK;
}

/* What keeps the coordinates from being read as ours, or NULL. */
static const char *wcs_obstacle(const source *from) {
  static const char *const zeros[] = {"CROTA2", "PC1_2", "PC2_1", "PC01_02", "PC02_01",
                                      "CD1_2",  "CD2_1", "PV2_1", "PV2_2"};
  char text[FLEN_VALUE];
  if (strcmp(string(from, "CTYPE1", text), "RA---SIN") != 0 ||
      strcmp(string(from, "CTYPE2", text), "DEC--SIN") != 0)
    return "its axes are not RA---SIN and DEC--SIN";
  for (size_t i = 0; i < sizeof zeros / sizeof *zeros; i++)
    if (number(from, zeros[i], 0) != 0)
      return "it is rotated or skewed";
  if (number(from, "LONPOLE", 180) != 180)
    return "it is rotated by LONPOLE";
  if (number(from, "EQUINOX", number(from, "EPOCH", 2000)) != 2000)
    return "its equinox is not 2000";
  const char *unit = string(from, "CUNIT1", text);
  return *unit && strncasecmp(unit, "deg", 3) != 0 ? "its unit is not degrees" : NULL;
}

static skw_status read_wcs(source *from, skw_fits_frame *frame) {
  const double step_x = number(from, "CD1_1", number(from, "CDELT1", 0) * number(from, "PC1_1", 1));
  const double step_y = number(from, "CD2_2", number(from, "CDELT2", 0) * number(from, "PC2_2", 1));
  frame->ra = number(from, "CRVAL1", NAN) * SKW_DEGREE;
  frame->dec = number(from, "CRVAL2", NAN) * SKW_DEGREE;
  double x = number(from, "CRPIX1", NAN);
  const double y = number(from, "CRPIX2", NAN);
  const char *obstacle = wcs_obstacle(from);
  if (!obstacle && !(isfinite(frame->ra + x + y + step_x + step_y) && fabs(frame->dec) <= M_PI_2))
    obstacle = "CRVAL or CRPIX is missing or out of range";
  if (!obstacle && (step_x == 0 || step_y <= 0))
    obstacle = "it has no pixel size, or north is down";
  if (obstacle)
    return skw_fail(SKW_ERROR_INPUT, "cannot use the coordinates of %s: %s", from->path, obstacle);
  from->mirrored = step_x > 0;
  if (from->mirrored)
    x = (double)from->sides[0] + 1 - x;
  skw_geometry *g = &frame->geometry;
  g->pixel_l = fabs(step_x) * SKW_DEGREE;
  g->pixel_m = step_y * SKW_DEGREE;
  g->centre_l = (x - 1 - 0.5 * g->width) * g->pixel_l;
  g->centre_m = (0.5 * g->height + 1 - y) * g->pixel_m;
  return SKW_OK;
}

skw_status skw_fits_read_wcs(fitsfile *file, const char *path, skw_fits_frame *frame,
                             bool *mirrored) {
  source from = {.file = file, .path = path, .sides = {frame->geometry.width}};
  const skw_status status = read_wcs(&from, frame);
  *mirrored = from.mirrored;
  return status;
}

/* CASA puts Stokes before frequency. */
static void read_band(const source *from, skw_fits_frame *frame) {
  static const char *const keys[2][4] = {{"CTYPE3", "CRVAL3", "CDELT3", "CRPIX3"},
                                         {"CTYPE4", "CRVAL4", "CDELT4", "CRPIX4"}};
  frame->stokes = 1;
  for (int i = 0; i < 2; i++) {
    char text[FLEN_VALUE];
    const char *type = string(from, keys[i][0], text);
    const double step = number(from, keys[i][2], 1);
    const double value = number(from, keys[i][1], 0) + (1 - number(from, keys[i][3], 1)) * step;
    if (strncmp(type, "FREQ", 4) == 0) {
      frame->frequency = value;
      frame->bandwidth = fabs(step);
    } else if (strcmp(type, "STOKES") == 0 && fabs(value) <= 8) {
      frame->stokes = (int)value;
    }
  }
}

static skw_status read_notes(const source *from, skw_text *notes) {
  int code = 0, count = 0;
  fits_get_hdrspace(from->file, &count, NULL, &code);
  for (int i = 1; i <= count; i++) {
    char card[FLEN_CARD];
    if (fits_read_record(from->file, i, card, &code))
      return fail_cfitsio(from->path, code);
    const int class = fits_get_keyclass(card);
    const bool about_observation = !strncmp(card, "DATE-OBS", 8) || !strncmp(card, "BUNIT ", 6);
    if ((class >= TYP_COMM_KEY || about_observation) && strncmp(card, "BTYPE ", 6) != 0 &&
        strncmp(card, "SPECSYS ", 8) != 0)
      skw_text_print(notes, "%-80.80s", card);
  }
  return skw_text_status(notes);
}

static skw_status read_pixels(const source *from, skw_fits_image *image) {
  const size_t width = image->frame.geometry.width;
  const long columns = from->sides[0];
  image->pixels = skw_allocate_zeroed(width * image->frame.geometry.height, sizeof(float));
  if (!image->pixels)
    return SKW_ERROR_MEMORY;
  int code = 0;
  for (long y = 0; y < from->sides[1]; y++) {
    float *row = image->pixels + y * width;
    if (fits_read_img_flt(from->file, 0, 1 + y * columns, columns, 0, row, NULL, &code))
      return fail_cfitsio(from->path, code);
    for (long x = 0; from->mirrored && x < columns / 2; x++) {
      const float left = row[x];
      row[x] = row[columns - 1 - x];
      row[columns - 1 - x] = left;
    }
  }
  return SKW_OK;
}

static skw_status read_image(source *from, bool with_pixels, skw_fits_image *image) {
  char text[FLEN_VALUE];
  SKW_TRY(read_shape(from, &image->frame.geometry));
  image->has_wcs = *string(from, "CTYPE1", text) != 0;
  if (image->has_wcs)
    SKW_TRY(read_wcs(from, &image->frame));
  read_band(from, &image->frame);
  image->major = number(from, "BMAJ", 0) * SKW_DEGREE;
  image->minor = number(from, "BMIN", 0) * SKW_DEGREE;
  image->angle = number(from, "BPA", 0) * SKW_DEGREE;
  image->weight = number(from, "WSCIMGWG", 0);
  SKW_TRY(read_notes(from, &image->notes));
  return with_pixels ? read_pixels(from, image) : SKW_OK;
}

skw_status skw_fits_read(const char *path, bool with_pixels, skw_fits_image *image) {
  *image = (skw_fits_image){0};
  source from = {.path = path};
  SKW_TRY(skw_fits_open(path, &from.file));
  const skw_status status = read_image(&from, with_pixels, image);
  skw_fits_close(from.file);
  fits_clear_errmsg();
  return status;
}

void skw_fits_image_release(skw_fits_image *image) {
  skw_text_release(&image->notes);
  skw_release(image->pixels);
  image->pixels = NULL;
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

skw_status skw_fits_check_frame(const char *path, const skw_fits_image *image,
                                const skw_fits_frame *frame, double tolerance) {
  const skw_geometry *found = &image->frame.geometry, *wanted = &frame->geometry;
  if (found->width != wanted->width || found->height != wanted->height)
    return skw_fail(SKW_ERROR_INPUT, "%s has %u x %u pixels, but the image has %u x %u", path,
                    found->width, found->height, wanted->width, wanted->height);
  double worst = 0;
  for (int corner = 0; image->has_wcs && corner < 4; corner++) {
    const double x = corner & 1 ? wanted->width : 0, y = corner & 2 ? wanted->height : 0;
    double a[3], b[3];
    direction_of(&image->frame, x, y, a);
    direction_of(frame, x, y, b);
    worst = fmax(worst, hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]) / wanted->pixel_m);
  }
  if (worst <= tolerance)
    return SKW_OK;
  return skw_fail(SKW_ERROR_INPUT,
                  "the WCS of %s is up to %.3g pixels from the image's: it has RA %.7f deg, Dec "
                  "%.7f deg and %.6g asec pixels, against %.7f, %.7f and %.6g",
                  path, worst, image->frame.ra / SKW_DEGREE, image->frame.dec / SKW_DEGREE,
                  found->pixel_m / SKW_ARCSEC, frame->ra / SKW_DEGREE, frame->dec / SKW_DEGREE,
                  wanted->pixel_m / SKW_ARCSEC);
}
