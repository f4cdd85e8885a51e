/* A FITS header as text: cards of 80 characters, without the END card. */
#ifndef SKW_IO_FITS_HEADER_H
#define SKW_IO_FITS_HEADER_H

#include "io/text.h"
#include "skyweft/reader.h"

enum { SKW_FITS_CARD = 80, SKW_FITS_BLOCK = 2880, SKW_FITS_KEY = 32, SKW_FITS_VALUE = 71 };

/* Writes a key such as CTYPE3, and returns it. */
const char *skw_fits_key(char key[SKW_FITS_KEY], const char *stem, size_t number);

/* Where an image lies on the sky, in the SIN projection, and in frequency and polarisation. */
typedef struct skw_fits_frame {
  skw_geometry geometry;
  double ra, dec;              /* of the phase centre, radians */
  double frequency, bandwidth; /* Hz, of the first plane */
  int stokes;                  /* as FITS numbers them */
  skw_spectral_frame spectral_frame;
  double rest_frequency; /* Hz; zero if it is unknown */
} skw_fits_frame;

/* As SPECSYS spells it. Frequencies in no stated frame are taken to be as they were observed. */
const char *skw_fits_spectral_frame_name(skw_spectral_frame frame);

/* Each replaces the key's card if there is one. `comment` may be NULL. A string is cut to fit, and
 * its characters outside printable ASCII become '?'. A number that is not finite becomes zero. */
void skw_fits_set_string(skw_text *header, const char *key, const char *value, const char *comment);
void skw_fits_set_real(skw_text *header, const char *key, double value, const char *comment);
void skw_fits_set_integer(skw_text *header, const char *key, long long value);
void skw_fits_set_true(skw_text *header, const char *key);
void skw_fits_add_history(skw_text *header, const char *history);

/* The text of a key among the cards; empty if it is missing. */
void skw_fits_card_string(const skw_text *header, const char *key,
                          char value[static SKW_FITS_VALUE]);

/* The opening cards and the coordinates of a float image with `planes` frequencies. */
void skw_fits_begin_image(skw_text *header, const skw_fits_frame *frame, size_t planes);

/* A fifth axis, unless the count is 0. MJD seconds. */
typedef struct skw_fits_times {
  size_t count;
  double first, step;
} skw_fits_times;

void skw_fits_begin_series(skw_text *header, const skw_fits_frame *frame, size_t planes,
                           skw_fits_times times);

/* FWHM and position angle, in radians. */
void skw_fits_set_beam(skw_text *header, double major, double minor, double angle);
void skw_fits_set_date(skw_text *header, const char *key, double mjd_seconds);

#endif
