/* Lists of points and Gaussians, and their files. */
#ifndef SKW_SKY_SOURCES_H
#define SKW_SKY_SOURCES_H

#include "skyweft/backend.h"

#define SKW_MAX_SPECTRAL_TERMS 8

/* With x = frequency / reference_frequency, Stokes I is
 *
 *     I x^(terms[0] + terms[1] log10 x + ...)            if logarithmic,
 *     I + terms[0] (x - 1) + terms[1] (x - 1)^2 + ...    if not.
 *
 * Q, U and V keep their ratios to I. */
typedef struct skw_source {
  char name[64];
  double ra, dec;             /* J2000, radians */
  double stokes[4];           /* I, Q, U, V, in Jy */
  double reference_frequency; /* Hz; zero if the file gave none */
  double terms[SKW_MAX_SPECTRAL_TERMS];
  int term_count, logarithmic;
  double major, minor; /* FWHM, radians; zeros for a point */
  double angle;        /* of the major axis, radians from north through east */
} skw_source;

/* Zeroed, it is an empty list. */
typedef struct skw_sky {
  size_t count, capacity;
  skw_source *sources;
} skw_sky;

skw_status skw_sky_add(skw_sky *sky, const skw_source *source);
void skw_sky_release(skw_sky *sky);

/* Reads a WSClean or DP3 list, or a CSV catalogue, into an empty list. */
skw_status skw_sky_read(const char *path, skw_sky *sky);

/* Writes WSClean's format, with Q, U and V only if some source has them. */
skw_status skw_sky_write(const char *path, const skw_sky *sky);

/* Gives `frequency` to the sources without a reference frequency, as in a catalogue. */
void skw_sky_default_frequency(skw_sky *sky, double frequency);

/* I, Q, U and V at a frequency. */
void skw_source_flux(const skw_source *source, double frequency, double stokes[4]);

/* Position and shape about a phase centre. Returns 0 if it is 90 degrees or more away. */
int skw_source_component(const skw_source *source, double ra, double dec, skw_component *component);

/* The direction at (l, m) from a phase centre, with right ascension in [0, 2 pi). */
void skw_source_place(skw_source *source, double ra, double dec, double l, double m);

#endif
