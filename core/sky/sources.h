/* Lists of points and Gaussians, and their files. */
#ifndef SKW_SKY_SOURCES_H
#define SKW_SKY_SOURCES_H

#include <stdbool.h>

#include "skyweft/backend.h"
#include "skyweft/context.h"

#define SKW_MAX_SPECTRAL_TERMS 8
#define SKW_MAX_SOURCES 20000000 /* in a file */

/* With x = frequency / reference_frequency, Stokes I is
 *
 *     I x^(terms[0] + terms[1] log10 x + ...)            if logarithmic,
 *     I + terms[0] (x - 1) + terms[1] (x - 1)^2 + ...    if not.
 *
 * Q, U and V keep their ratios to I, and Q + iU is then turned by 2 rotation_measure wavelength^2.
 */
typedef struct skw_source {
  char name[64];
  double ra, dec;             /* J2000, radians */
  double stokes[4];           /* I, Q, U, V, in Jy */
  double reference_frequency; /* Hz; zero if the file gave none */
  double terms[SKW_MAX_SPECTRAL_TERMS];
  int term_count, logarithmic;
  double major, minor;     /* FWHM, radians; zeros for a point */
  double angle;            /* of the major axis, radians from north through east */
  bool angle_is_absolute;  /* it is from north at the source, and else from the image's north */
  double rotation_measure; /* radians a square metre */
} skw_source;

/* Zeroed, it is an empty list. */
typedef struct skw_sky {
  size_t count;
  skw_source *sources;
} skw_sky;

skw_status skw_sky_add(skw_sky *sky, const skw_source *source);
void skw_sky_release(skw_sky *sky);

/* Reads a WSClean or DP3 list, or a catalogue in CSV, ECSV or FITS, into an empty list. What it
 * leaves out or doubts goes to the context's log. */
skw_status skw_sky_load(skw_context *context, const char *path, skw_sky *sky);

/* The same for a list whose positions are what matters. Stokes I is NaN where it gives none, and an
 * empty list is refused. */
skw_status skw_sky_load_positions(skw_context *context, const char *path, skw_sky *sky);

/* As skw_sky_load without a log, for checks of the reader. */
static inline skw_status skw_sky_read(const char *path, skw_sky *sky) {
  return skw_sky_load(NULL, path, sky);
}

/* Whether some source has Q, U or V (1 to 3), at any frequency. */
bool skw_sky_has_stokes(const skw_sky *sky, int stokes);

/* Writes WSClean's format, and DP3's further columns only if some source needs them. A source with
 * a rotation measure must have a reference frequency. */
skw_status skw_sky_write(const char *path, const skw_sky *sky);

/* Gives `frequency` to the sources without a reference frequency, as in a catalogue. */
void skw_sky_default_frequency(skw_sky *sky, double frequency);

/* I, Q, U and V at a frequency. */
void skw_source_flux(const skw_source *source, double frequency, double stokes[4]);

/* Position and shape about a phase centre. Returns 0 if it is 90 degrees or more away. */
int skw_source_component(const skw_source *source, double ra, double dec, skw_component *component);

/* Its zero-based pixel in an image about that centre. False if it is 90 degrees or more away. */
bool skw_source_pixel(const skw_source *source, double ra, double dec, const skw_geometry *geometry,
                      double *x, double *y);

/* The direction at (l, m) from a phase centre, with right ascension in [0, 2 pi). */
void skw_source_place(skw_source *source, double ra, double dec, double l, double m);

#endif
