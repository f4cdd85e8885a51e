#include "io/fits_read.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "io/fits_sky.h"
#include "io/fits_table_check.h"
#include "math/units.h"
#include "runtime/error.h"
#include "runtime/memory.h"

enum { MOST_AXES = 8, LONGEST_SIDE = 1 << 20 };

typedef struct request {
  bool one_plane, bands, pixels;
  size_t channel;
  skw_correlation polarization; /* zero for the first */
  bool timed;
  size_t interval;
} request;

typedef struct source {
  fitsfile *file;
  const char *path;
  int axes;
  long sides[MOST_AXES];
  bool mirrored;                                     /* right ascension grows to the right */
  int spectral_axis;                                 /* from 1; 0 if there is none */
  size_t channel_stride, stokes_stride, time_stride; /* pixels */
  size_t polarization;                               /* the place of the one that is wanted */
} source;

static skw_status fail_cfitsio(const char *path, int code) {
  if (code == END_OF_FILE || code == READ_ERROR)
    return skw_fail(SKW_ERROR_INPUT, "cannot read %s: it is cut short", path);
  return skw_fits_status(code, SKW_ERROR_INPUT, path);
}

static double number(const source *from, const char *key, double otherwise) {
  return skw_fits_number(from->file, key, otherwise);
}

/* A compressed image, like some others, follows an empty primary header. */
static skw_status find_image(source *from) {
  int code = 0, kind = IMAGE_HDU;
  if (fits_get_img_dim(from->file, &from->axes, &code) == 0 && from->axes == 0 &&
      (!skw_fits_next_header(from->file) || fits_get_hdu_type(from->file, &kind, &code) != 0 ||
       kind != IMAGE_HDU))
    return skw_fail(SKW_ERROR_INPUT, "%s holds no image", from->path);
  if (fits_get_img_param(from->file, MOST_AXES, NULL, &from->axes, from->sides, &code))
    return fail_cfitsio(from->path, code);
  return SKW_OK;
}

static skw_status read_shape(source *from, skw_geometry *geometry) {
  SKW_TRY(find_image(from));
  double pixels = from->axes < 2 || from->axes > MOST_AXES ? 0 : 1;
  for (int axis = 0; pixels > 0 && axis < from->axes; axis++) {
    if (from->sides[axis] > LONGEST_SIDE)
      return skw_fail(SKW_ERROR_INPUT, "%s claims %ld pixels along axis %d; the limit is %d",
                      from->path, from->sides[axis], axis + 1, LONGEST_SIDE);
    pixels *= (double)from->sides[axis];
  }
  if (pixels < 1 || pixels > 0x1p50)
    return skw_fail(SKW_ERROR_INPUT, "%s holds no image of a usable size", from->path);
  /* Reading the last pixel finds a cut file before memory is spent on what its header claims. */
  float last = 0;
  int code = 0;
  if (fits_read_img_flt(from->file, 0, (LONGLONG)pixels, 1, 0, &last, NULL, &code))
    return fail_cfitsio(from->path, code);
  *geometry = (skw_geometry){.struct_size = sizeof *geometry,
                             .width = (uint32_t)(from->sides[0] + 1) & ~1U,
                             .height = (uint32_t)(from->sides[1] + 1) & ~1U};
  return SKW_OK;
}

static void read_stokes(const skw_fits_axis *axis, skw_fits_image *image) {
  for (size_t p = 0; p < image->polarizations; p++) {
    const double place = (double)p + 1 - (isnan(axis->pixel) ? 1 : axis->pixel);
    const double code = axis->value + place * (axis->step != 0 ? axis->step : 1);
    image->stokes[p] = fabs(code) <= 8 ? (int)lround(code) : 0;
  }
}

static bool is_spectral(const char *type) {
  static const char *const kinds[] = {"FREQ", "VRAD", "VOPT", "VELO", "FELO", "WAVE"};
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
    if (strncmp(type, kinds[i], 4) == 0)
      return true;
  return false;
}

/* The axes may come in any order, and a header may describe one that the array lacks. Planes along
 * an axis without a type are channels of unknown frequency. */
static skw_status read_planes(source *from, bool timed, skw_fits_image *image) {
  size_t stride = (size_t)(from->sides[0] * from->sides[1]);
  image->intervals = image->channels = image->polarizations = 1;
  image->stokes[0] = 1;
  for (int a = 2; a < from->axes || a < 4; a++) {
    const skw_fits_axis axis = skw_fits_read_axis(from->file, a + 1);
    const size_t length = a < from->axes ? (size_t)from->sides[a] : 1;
    if (strcasecmp(axis.type, "STOKES") == 0 && image->polarizations == 1 &&
        length <= SKW_FITS_MOST_STOKES) {
      image->polarizations = length;
      from->stokes_stride = stride;
      read_stokes(&axis, image);
    } else if ((is_spectral(axis.type) || (!*axis.type && length > 1)) && image->channels == 1) {
      image->channels = length;
      from->channel_stride = stride;
      from->spectral_axis = a + 1;
    } else if (timed && strcmp(axis.type, "TIME") == 0 && image->intervals == 1) {
      image->intervals = length;
      from->time_stride = stride;
    } else if (length > 1) {
      return skw_fail(
          SKW_ERROR_INPUT,
          "%s has %zu planes along axis %d, '%s': only one spectral axis and up to four "
          "Stokes planes are read",
          from->path, length, a + 1, axis.type);
    }
    stride *= length;
  }
  return SKW_OK;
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
        strncmp(card, "SPECSYS ", 8) != 0 && strncmp(card, "RESTFRQ ", 8) != 0)
      skw_text_print(notes, "%-80.80s", card);
  }
  return skw_text_status(notes);
}

static skw_status read_pixels(const source *from, const request *wanted, skw_fits_image *image) {
  const size_t width = image->frame.geometry.width;
  const long columns = from->sides[0];
  image->pixels = skw_allocate_zeroed(width * image->frame.geometry.height, sizeof(float));
  if (!image->pixels)
    return SKW_ERROR_MEMORY;
  const LONGLONG first =
      1 + (LONGLONG)(wanted->interval * from->time_stride + wanted->channel * from->channel_stride +
                     from->polarization * from->stokes_stride);
  int code = 0, blanks = 0;
  for (long y = 0; y < from->sides[1]; y++) {
    float *row = image->pixels + y * width;
    if (fits_read_img_flt(from->file, 0, first + y * columns, columns, NAN, row, &blanks, &code))
      return fail_cfitsio(from->path, code);
    for (long x = 0; from->mirrored && x < columns / 2; x++) {
      const float left = row[x];
      row[x] = row[columns - 1 - x];
      row[columns - 1 - x] = left;
    }
  }
  return SKW_OK;
}

static skw_status find_plane(source *from, const request *wanted, const skw_fits_image *image) {
  const size_t planes = image->channels * image->polarizations;
  if (wanted->one_plane && planes > 1)
    return skw_fail(SKW_ERROR_INPUT, "%s has %zu planes, and one is needed", from->path, planes);
  if (wanted->channel >= image->channels)
    return skw_fail(SKW_ERROR_INPUT, "%s has no channel %zu", from->path, wanted->channel);
  if (wanted->interval >= image->intervals)
    return skw_fail(SKW_ERROR_INPUT, "%s has no interval %zu", from->path, wanted->interval);
  return wanted->polarization ? skw_fits_find_polarization(from->path, image, wanted->polarization,
                                                           &from->polarization)
                              : SKW_OK;
}

static skw_status read_image(source *from, const request *wanted, skw_fits_image *image) {
  char text[FLEN_VALUE];
  skw_fits_frame *frame = &image->frame;
  SKW_TRY(read_shape(from, &frame->geometry));
  SKW_TRY(read_planes(from, wanted->timed, image));
  SKW_TRY(find_plane(from, wanted, image));
  image->has_wcs = *skw_fits_string(from->file, "CTYPE1", text) != 0;
  if (image->has_wcs)
    SKW_TRY(
        skw_fits_read_sky(from->file, from->path, (size_t)from->sides[0], frame, &from->mirrored));
  const skw_fits_spectrum spectrum = skw_fits_read_spectrum(from->file, from->spectral_axis);
  const skw_band band = skw_fits_band(&spectrum, wanted->channel);
  frame->frequency = band.frequency;
  frame->bandwidth = band.bandwidth;
  frame->spectral_frame = spectrum.frame;
  frame->rest_frequency = spectrum.rest_frequency;
  frame->stokes = image->stokes[from->polarization];
  (void)skw_fits_string(from->file, "BUNIT", image->unit);
  image->major = number(from, "BMAJ", 0) * SKW_DEGREE;
  image->minor = number(from, "BMIN", 0) * SKW_DEGREE;
  image->angle = number(from, "BPA", 0) * SKW_DEGREE;
  image->weight = number(from, "WSCIMGWG", 0);
  SKW_TRY(read_notes(from, &image->notes));
  if (!wanted->bands)
    return wanted->pixels ? read_pixels(from, wanted, image) : SKW_OK;
  image->bands = skw_allocate(image->channels, sizeof *image->bands);
  if (image->bands)
    skw_fits_read_bands(from->file, &spectrum, image->channels, image->bands);
  return image->bands ? SKW_OK : SKW_ERROR_MEMORY;
}

static skw_status read_file(const char *path, request wanted, skw_fits_image *image) {
  *image = (skw_fits_image){0};
  source from = {.path = path};
  SKW_TRY(skw_fits_open(path, &from.file));
  const skw_status status = read_image(&from, &wanted, image);
  skw_fits_close(from.file);
  fits_clear_errmsg();
  return status;
}

skw_status skw_fits_read(const char *path, bool with_pixels, skw_fits_image *image) {
  return read_file(path, (request){.one_plane = true, .pixels = with_pixels}, image);
}

skw_status skw_fits_read_cube(const char *path, skw_fits_image *image) {
  return read_file(path, (request){.bands = true}, image);
}

skw_status skw_fits_read_plane(const char *path, size_t channel, skw_correlation polarization,
                               skw_fits_image *image) {
  return read_file(path, (request){false, false, true, channel, polarization, false, 0}, image);
}

skw_status skw_fits_read_series(const char *path, skw_fits_image *image) {
  return read_file(path, (request){.bands = true, .timed = true}, image);
}

skw_status skw_fits_read_from_series(const char *path, size_t interval, size_t channel,
                                     skw_correlation polarization, skw_fits_image *image) {
  return read_file(path, (request){false, false, true, channel, polarization, true, interval},
                   image);
}

void skw_fits_image_release(skw_fits_image *image) {
  skw_text_release(&image->notes);
  skw_release(image->pixels);
  skw_release(image->bands);
  image->pixels = NULL;
  image->bands = NULL;
}

skw_status skw_fits_find_polarization(const char *path, const skw_fits_image *image,
                                      skw_correlation wanted, size_t *polarization) {
  for (*polarization = 0; *polarization < image->polarizations; ++*polarization)
    if (image->polarizations == 1 ||
        skw_correlation_from_fits(image->stokes[*polarization]) == wanted)
      return SKW_OK;
  return skw_fail(SKW_ERROR_INPUT, "the STOKES axis of %s lacks a polarisation of -pol", path);
}

skw_status skw_fits_check_frame(const char *path, const skw_fits_image *image,
                                const skw_fits_frame *frame, double tolerance) {
  const skw_geometry *found = &image->frame.geometry, *wanted = &frame->geometry;
  if (found->width != wanted->width || found->height != wanted->height)
    return skw_fail(SKW_ERROR_INPUT, "%s has %u x %u pixels, but the image has %u x %u", path,
                    found->width, found->height, wanted->width, wanted->height);
  const double worst = image->has_wcs ? skw_fits_frames_apart(&image->frame, frame) : 0;
  if (worst <= tolerance)
    return SKW_OK;
  return skw_fail(SKW_ERROR_INPUT,
                  "the WCS of %s is up to %.3g pixels from the image's: it has RA %.7f deg, Dec "
                  "%.7f deg and %.6g asec pixels, against %.7f, %.7f and %.6g",
                  path, worst, image->frame.ra / SKW_DEGREE, image->frame.dec / SKW_DEGREE,
                  found->pixel_m / SKW_ARCSEC, frame->ra / SKW_DEGREE, frame->dec / SKW_DEGREE,
                  wanted->pixel_m / SKW_ARCSEC);
}
