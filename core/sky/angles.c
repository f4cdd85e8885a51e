#include "sky/angles.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "math/units.h"
#include "runtime/error.h"
#include "skyweft/reader.h"

#define HOUR (M_PI / 12)

const skw_unit skw_angle_units[] = {{"deg degree degrees d dms ° º \xb0", SKW_DEGREE},
                                    {"h hr hrs hour hours hourangle hms", HOUR},
                                    {"rad radian radians", 1},
                                    {"arcmin amin arcminute arcminutes", SKW_DEGREE / 60},
                                    {"arcsec asec arcsecond arcseconds", SKW_ARCSEC},
                                    {"mas masec milliarcsec", 1e-3 * SKW_ARCSEC},
                                    {"uas", 1e-6 * SKW_ARCSEC},
                                    {"mrad", 1e-3},
                                    {0}};

/* Up to three numbers, each with the mark that follows it. */
typedef struct parts {
  size_t count;
  double values[3];
  char marks[3][12];
  int dotted;
} parts;

static int take_number(const char **text, int whole, double *value) {
  char digits[64];
  size_t length = strspn(*text, whole ? "0123456789" : "0123456789.,");
  const char *exponent = *text + length;
  if (!whole && tolower((unsigned char)*exponent) == 'e' && exponent[1])
    length += 2 + strspn(exponent + 2, "0123456789");
  if (length >= sizeof digits)
    return 0;
  memcpy(digits, *text, length);
  digits[length] = 0;
  *text += length;
  return skw_read_number(digits, value);
}

static int split_angle(const char *text, parts *found) {
  found->dotted = strchr(text, '.') != strrchr(text, '.');
  for (; *text && found->count < 3; found->count++) {
    if (!take_number(&text, found->dotted && found->count < 2, &found->values[found->count]))
      return 0;
    char *mark = found->marks[found->count];
    for (size_t length = 0; *text && !isdigit((unsigned char)*text); text++) {
      if (length + 1 == sizeof found->marks[0])
        return 0;
      if (*text != ' ')
        mark[length++] = *text;
    }
  }
  return *text == 0 && found->count > 0;
}

static int is_sexagesimal(const parts *found) {
  static const char *const marks[] = {"", "m min ' : .", "s sec \" ''"};
  for (size_t i = 1; i < found->count && i < 3; i++)
    if (found->values[i - 1] != floor(found->values[i - 1]) || found->values[i] > 60 ||
        (i == 1 && found->values[i] == 60) ||
        (found->marks[i][0] && !skw_is_one_of(found->marks[i], marks[i])))
      return 0;
  return 1;
}

static skw_status read_angle(const char *text, const char *what, double bare, double colons,
                             double *angle) {
  parts found = {0};
  const char *digits = text + (*text == '-' || *text == '+');
  double unit = 0;
  if (split_angle(digits + strspn(digits, " "), &found) && is_sexagesimal(&found)) {
    const char *mark = found.marks[0];
    if (found.count == 1 && !mark[0] && bare == 0)
      return skw_fail(SKW_ERROR_INPUT, "the %s '%s' needs a unit, such as deg or rad", what, text);
    if (!mark[0] || strcmp(mark, ":") == 0)
      unit = found.count == 1 && !mark[0] ? bare : colons;
    if (found.dotted && strcmp(mark, ".") == 0)
      unit = SKW_DEGREE;
    for (const skw_unit *known = skw_angle_units; known->names; known++)
      unit = skw_is_one_of(mark, known->names) ? known->factor : unit;
  }
  if (unit == 0)
    return skw_fail(SKW_ERROR_INPUT, "'%s' is not a %s", text, what);
  const double size = found.values[0] + found.values[1] / 60 + found.values[2] / 3600;
  *angle = (*text == '-' ? -size : size) * unit;
  return SKW_OK;
}

skw_status skw_read_ra(const char *text, double unit, double *ra) {
  SKW_TRY(read_angle(text, "right ascension", unit, HOUR, ra));
  if (fabs(*ra) > 2 * M_PI + 1e-9)
    return skw_fail(SKW_ERROR_INPUT, "the right ascension '%s' is more than a full turn", text);
  *ra = skw_wrap_ra(*ra);
  return SKW_OK;
}

skw_status skw_read_longitude(const char *text, double unit, double *longitude) {
  SKW_TRY(read_angle(text, "longitude", unit, SKW_DEGREE, longitude));
  if (fabs(*longitude) > 2 * M_PI + 1e-9)
    return skw_fail(SKW_ERROR_INPUT, "the longitude '%s' is more than a full turn", text);
  return SKW_OK;
}

skw_status skw_read_dec(const char *text, double unit, double *dec) {
  SKW_TRY(read_angle(text, "declination", unit, SKW_DEGREE, dec));
  if (fabs(*dec) > M_PI_2 + 1e-9)
    return skw_fail(SKW_ERROR_INPUT, "the declination '%s' is beyond the pole", text);
  return SKW_OK;
}

/* Rounds first, so that 59.9999 seconds carry into the minutes. */
static void format_parts(const char *sign, double size, long long wrap, char mark, int decimals,
                         char text[SKW_ANGLE_TEXT]) {
  const long long second = llround(pow(10, decimals));
  const long long ticks = isfinite(size) ? llround(fmin(size, 360) * 3600 * (double)second) : 0;
  const long long seconds = ticks / second;
  (void)snprintf(text, SKW_ANGLE_TEXT, "%s%02d%c%02d%c%02d.%0*d", sign,
                 (int)(seconds / 3600 % wrap), mark, (int)(seconds / 60 % 60), mark,
                 (int)(seconds % 60), decimals, (int)(ticks % second));
}

void skw_format_ra(double ra, int decimals, char text[SKW_ANGLE_TEXT]) {
  format_parts("", skw_wrap_ra(ra) / HOUR, 24, ':', decimals, text);
}

void skw_format_dec(double dec, int decimals, char text[SKW_ANGLE_TEXT]) {
  format_parts(dec < 0 ? "-" : "+", fabs(dec) / SKW_DEGREE, 360, '.', decimals, text);
}
