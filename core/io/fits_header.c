#include "io/fits_header.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "io/dates.h"
#include "math/units.h"

enum { KEY_LENGTH = 8, VALUE_LENGTH = 70 };

const char *skw_fits_key(char key[SKW_FITS_KEY], const char *stem, size_t number) {
  (void)snprintf(key, SKW_FITS_KEY, "%s%zu", stem, number);
  return key;
}

static char printable(char c) {
  return (char)(c >= ' ' && c <= '~' ? c : '?');
}

static void set_card(skw_text *header, const char *key, const char *value, const char *comment) {
  char card[3 * SKW_FITS_CARD];
  (void)snprintf(card, sizeof card, "%-8s= %*s%s%-80s", key, *value == '\'' ? -20 : 20, value,
                 comment ? " / " : "", comment ? comment : "");
  for (size_t at = 0; at < header->length; at += SKW_FITS_CARD)
    if (memcmp(header->chars + at, card, KEY_LENGTH) == 0) {
      memcpy(header->chars + at, card, SKW_FITS_CARD);
      return;
    }
  skw_text_append(header, card, SKW_FITS_CARD);
}

void skw_fits_set_string(skw_text *header, const char *key, const char *value,
                         const char *comment) {
  char quoted[VALUE_LENGTH + 1] = "'";
  size_t length = 1;
  for (; *value && length + (*value == '\'') < VALUE_LENGTH - 1; value++) {
    if (*value == '\'')
      quoted[length++] = '\'';
    quoted[length++] = printable(*value);
  }
  while (length <= KEY_LENGTH)
    quoted[length++] = ' ';
  quoted[length] = '\'';
  set_card(header, key, quoted, comment);
}

void skw_fits_set_real(skw_text *header, const char *key, double value, const char *comment) {
  char number[32];
  value = isfinite(value) ? value : 0;
  /* Seventeen digits, since a VLBI pixel can be 1e-12 of a right ascension. */
  const bool whole = value == floor(value) && fabs(value) < 1e15;
  const bool exact = strncmp(key, "CRVAL", 5) == 0;
  (void)snprintf(number, sizeof number, whole ? "%.*f" : "%#.*G",
                 whole   ? 1
                 : exact ? 17
                         : 15,
                 value);
  set_card(header, key, number, comment);
}

void skw_fits_set_integer(skw_text *header, const char *key, long long value) {
  char number[32];
  (void)snprintf(number, sizeof number, "%lld", value);
  set_card(header, key, number, NULL);
}

void skw_fits_set_true(skw_text *header, const char *key) {
  set_card(header, key, "T", NULL);
}

void skw_fits_add_history(skw_text *header, const char *history) {
  while (*history) {
    char card[SKW_FITS_CARD] = "HISTORY ";
    for (size_t i = KEY_LENGTH; i < SKW_FITS_CARD; i++)
      card[i] = (char)(*history ? printable(*history++) : ' ');
    skw_text_append(header, card, SKW_FITS_CARD);
  }
}

void skw_fits_card_string(const skw_text *header, const char *key,
                          char value[static SKW_FITS_VALUE]) {
  char start[KEY_LENGTH + 3];
  (void)snprintf(start, sizeof start, "%-8.8s= ", key);
  size_t length = 0;
  for (size_t at = 0; at < header->length && length == 0; at += SKW_FITS_CARD) {
    const char *card = header->chars + at, *end = card + SKW_FITS_CARD;
    const char *c = memcmp(card, start, KEY_LENGTH + 2) ? NULL : memchr(card, '\'', SKW_FITS_CARD);
    /* A quote ends the text, unless it is doubled. */
    while (c && ++c < end && (*c != '\'' || (++c < end && *c == '\'')))
      value[length++] = *c;
  }
  while (length > 0 && value[length - 1] == ' ')
    length--;
  value[length] = 0;
}

const char *skw_fits_spectral_frame_name(skw_spectral_frame frame) {
  static const char *const names[] = {"TOPOCENT", "TOPOCENT", "GEOCENTR", "BARYCENT",
                                      "HELIOCEN", "LSRK",     "LSRD",     "GALACTOC",
                                      "LOCALGRP", "CMBDIPOL", "SOURCE"};
  return names[frame <= SKW_SPECTRAL_SOURCE ? frame : SKW_SPECTRAL_UNKNOWN];
}

typedef struct axis {
  size_t length;
  const char *type, *unit;
  double pixel, value, step;
} axis;

void skw_fits_begin_image(skw_text *header, const skw_fits_frame *frame, size_t planes) {
  skw_fits_begin_series(header, frame, planes, (skw_fits_times){0});
}

void skw_fits_begin_series(skw_text *header, const skw_fits_frame *frame, size_t planes,
                           skw_fits_times times) {
  const size_t count = times.count > 0 ? 5 : 4;
  const double midnight = floor(times.first / SKW_SECONDS_A_DAY);
  const skw_geometry *g = &frame->geometry;
  const double ra = fmod(fmod(skw_degrees(frame->ra), 360) + (frame->ra < 0 ? 360 : 0), 360);
  const axis axes[5] = {
      {g->width, "RA---SIN", "deg", 0.5 * g->width + 1 + g->centre_l / g->pixel_l, ra,
       -skw_degrees(g->pixel_l)},
      {g->height, "DEC--SIN", "deg", 0.5 * g->height + 1 - g->centre_m / g->pixel_m,
       skw_degrees(frame->dec), skw_degrees(g->pixel_m)},
      {planes, "FREQ", "Hz", 1, frame->frequency, frame->bandwidth},
      {1, "STOKES", "", 1, frame->stokes, 1},
      {times.count, "TIME", "s", 1, times.first - midnight * SKW_SECONDS_A_DAY, times.step}};
  char key[SKW_FITS_KEY];
  skw_fits_set_true(header, "SIMPLE");
  skw_fits_set_integer(header, "BITPIX", -32);
  skw_fits_set_integer(header, "NAXIS", (long long)count);
  for (size_t i = 0; i < count; i++)
    skw_fits_set_integer(header, skw_fits_key(key, "NAXIS", i + 1), (long long)axes[i].length);
  skw_fits_set_true(header, "EXTEND");
  skw_fits_set_real(header, "BSCALE", 1, NULL);
  skw_fits_set_real(header, "BZERO", 0, NULL);
  skw_fits_set_string(header, "BTYPE", "Intensity", NULL);
  skw_fits_set_real(header, "EQUINOX", 2000, "J2000");
  /* The default turns the sky round for a field at the north pole. */
  skw_fits_set_real(header, "LONPOLE", 180, NULL);
  for (size_t i = 0; i < count; i++) {
    skw_fits_set_string(header, skw_fits_key(key, "CTYPE", i + 1), axes[i].type, NULL);
    skw_fits_set_real(header, skw_fits_key(key, "CRPIX", i + 1), axes[i].pixel, NULL);
    skw_fits_set_real(header, skw_fits_key(key, "CRVAL", i + 1), axes[i].value, NULL);
    skw_fits_set_real(header, skw_fits_key(key, "CDELT", i + 1), axes[i].step ? axes[i].step : 1,
                      NULL);
    skw_fits_set_string(header, skw_fits_key(key, "CUNIT", i + 1), axes[i].unit, NULL);
  }
  if (times.count > 0) {
    skw_fits_set_string(header, "TIMESYS", "UTC", NULL);
    skw_fits_set_real(header, "MJDREF", midnight, "the zero of the TIME axis");
  }
  skw_fits_set_string(header, "SPECSYS", skw_fits_spectral_frame_name(frame->spectral_frame), NULL);
  if (frame->rest_frequency > 0)
    skw_fits_set_real(header, "RESTFRQ", frame->rest_frequency, "Hz");
}

void skw_fits_set_beam(skw_text *header, double major, double minor, double angle) {
  skw_fits_set_real(header, "BMAJ", skw_degrees(major), NULL);
  skw_fits_set_real(header, "BMIN", skw_degrees(minor), NULL);
  skw_fits_set_real(header, "BPA", skw_degrees(angle), NULL);
}

void skw_fits_set_date(skw_text *header, const char *key, double mjd_seconds) {
  const double tenths = round(10 * mjd_seconds), whole = floor(tenths / 10);
  char date[SKW_DATE_TEXT], value[2 * SKW_DATE_TEXT];
  skw_format_date(whole, "%FT%T", date);
  if (!*date || mjd_seconds <= 0)
    return;
  (void)snprintf(value, sizeof value, "%s.%d", date, (int)(tenths - 10 * whole));
  skw_fits_set_string(header, key, value, NULL);
}
