#include <ctype.h>
#include <math.h>
#include <string.h>

#include "io/text.h"
#include "runtime/plain_locale.h"
#include "runtime/units.h"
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

static void print_source(skw_text *text, const skw_source *source, int polarised) {
  const int gaussian = source->major > 0 || source->minor > 0;
  char ra[SKW_ANGLE_TEXT], dec[SKW_ANGLE_TEXT];
  skw_format_ra(source->ra, 9, ra);
  skw_format_dec(source->dec, 8, dec);
  print_name(text, source->name);
  skw_text_print(text, ",%s,%s,%s", gaussian ? "GAUSSIAN" : "POINT", ra, dec);
  for (int i = 0; i < (polarised ? 4 : 1); i++)
    skw_text_print(text, ",%.15g", source->stokes[i]);
  skw_text_print(text, ",[");
  for (int term = 0; term < source->term_count; term++)
    skw_text_print(text, "%s%.15g", term ? "," : "", source->terms[term]);
  skw_text_print(text, "],%s,%.15g", source->logarithmic ? "true" : "false",
                 source->reference_frequency);
  if (gaussian)
    skw_text_print(text, ",%.15g,%.15g,%.15g\n", source->major / SKW_ARCSEC,
                   source->minor / SKW_ARCSEC, source->angle / SKW_DEGREE);
  else
    skw_text_print(text, ",,,\n");
}

skw_status skw_sky_write(const char *path, const skw_sky *sky) {
  int polarised = 0;
  for (size_t i = 0; i < sky->count; i++)
    for (int part = 1; part < 4; part++)
      polarised |= sky->sources[i].stokes[part] != 0;

  locale_t before = skw_plain_locale_enter();
  skw_text text = {0};
  skw_text_print(&text,
                 "Format = Name, Type, Ra, Dec, I, %sSpectralIndex, LogarithmicSI, "
                 "ReferenceFrequency='%.15g', MajorAxis, MinorAxis, Orientation\n",
                 polarised ? "Q, U, V, " : "", sky->count ? sky->sources->reference_frequency : 0);
  for (size_t i = 0; i < sky->count; i++)
    print_source(&text, &sky->sources[i], polarised);
  skw_plain_locale_leave(before);
  return skw_text_save(&text, path);
}
