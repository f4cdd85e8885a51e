#include <ctype.h>
#include <math.h>
#include <string.h>

#include "io/text.h"
#include "math/units.h"
#include "runtime/plain_locale.h"
#include "sky/angles.h"
#include "sky/sources.h"

static void print_name(skw_text *text, const char *name) {
  const int quoted = name[strcspn(name, ",\"'#[] ")] != 0;
  skw_text_append(text, "\"", (size_t)quoted);
  for (; *name; name++) {
    skw_text_append(text, "\"", *name == '"');
    skw_text_append(text, iscntrl((unsigned char)*name) ? "_" : name, 1);
  }
  skw_text_append(text, "\"", (size_t)quoted);
}

/* Which columns the list needs beyond WSClean's. */
typedef struct extras {
  bool polarised, absolute, rotating;
} extras;

static void print_source(skw_text *text, const skw_source *source, extras has) {
  const int gaussian = source->major > 0 || source->minor > 0;
  char ra[SKW_ANGLE_TEXT], dec[SKW_ANGLE_TEXT];
  skw_format_ra(source->ra, 9, ra);
  skw_format_dec(source->dec, 8, dec);
  print_name(text, source->name);
  skw_text_print(text, ",%s,%s,%s", gaussian ? "GAUSSIAN" : "POINT", ra, dec);
  double stokes[4];
  memcpy(stokes, source->stokes, sizeof stokes);
  if (source->rotation_measure != 0)
    skw_source_flux(source, source->reference_frequency, stokes);
  for (int i = 0; i < (has.polarised ? 4 : 1); i++)
    skw_text_print(text, ",%.15g", stokes[i]);
  skw_text_print(text, ",[");
  for (int term = 0; term < source->term_count; term++)
    skw_text_print(text, "%s%.15g", term ? "," : "", source->terms[term]);
  skw_text_print(text, "],%s,%.15g", source->logarithmic ? "true" : "false",
                 source->reference_frequency);
  if (gaussian)
    skw_text_print(text, ",%.15g,%.15g,%.15g", source->major / SKW_ARCSEC,
                   source->minor / SKW_ARCSEC, source->angle / SKW_DEGREE);
  else
    skw_text_print(text, ",,,");
  if (has.absolute)
    skw_text_print(text, ",%s", source->angle_is_absolute ? "true" : "false");
  if (has.rotating)
    skw_text_print(text, ",%.15g", source->rotation_measure);
  skw_text_print(text, "\n");
}

skw_status skw_sky_write(const char *path, const skw_sky *sky) {
  extras has = {0};
  for (int stokes = 1; stokes < 4; stokes++)
    has.polarised |= skw_sky_has_stokes(sky, stokes);
  for (size_t i = 0; i < sky->count; i++) {
    has.absolute |= sky->sources[i].angle_is_absolute;
    has.rotating |= has.polarised && sky->sources[i].rotation_measure != 0;
  }

  locale_t before = skw_plain_locale_enter();
  skw_text text = {0};
  skw_text_print(
      &text,
      "Format = Name, Type, Ra, Dec, I, %sSpectralIndex, LogarithmicSI, "
      "ReferenceFrequency='%.15g', MajorAxis, MinorAxis, Orientation%s%s\n",
      has.polarised ? "Q, U, V, " : "", sky->count ? sky->sources->reference_frequency : 0,
      has.absolute ? ", OrientationIsAbsolute" : "", has.rotating ? ", RotationMeasure" : "");
  for (size_t i = 0; i < sky->count; i++)
    print_source(&text, &sky->sources[i], has);
  skw_plain_locale_leave(before);
  return skw_text_save(&text, path);
}
