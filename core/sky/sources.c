#include "sky/sources.h"

#include "runtime/memory.h"
#include "skyweft/reader.h"

skw_status skw_sky_add(skw_sky *sky, const skw_source *source) {
  if (sky->count == sky->capacity) {
    const size_t capacity = 2 * sky->capacity + 16;
    skw_source *sources = skw_reallocate(sky->sources, capacity, sizeof *sources);
    if (!sources)
      return SKW_ERROR_MEMORY;
    sky->sources = sources;
    sky->capacity = capacity;
  }
  sky->sources[sky->count++] = *source;
  return SKW_OK;
}

void skw_sky_release(skw_sky *sky) {
  skw_release(sky->sources);
  *sky = (skw_sky){0};
}

void skw_sky_default_frequency(skw_sky *sky, double frequency) {
  for (size_t i = 0; i < sky->count; i++)
    if (sky->sources[i].reference_frequency == 0)
      sky->sources[i].reference_frequency = frequency;
}

void skw_source_flux(const skw_source *source, double frequency, double stokes[4]) {
  const double ratio =
      source->reference_frequency > 0 ? frequency / source->reference_frequency : 1;
  const double x = source->logarithmic ? log10(ratio) : ratio - 1;
  double series = 0;
  for (int term = source->term_count - 1; term >= 0; term--)
    series = (series + source->terms[term]) * x;
  const double intensity = source->stokes[0];
  const double factor = source->logarithmic ? exp(series * M_LN10)
                        : intensity != 0    ? 1 + series / intensity
                                            : 1;
  for (int i = 0; i < 4; i++)
    stokes[i] = source->stokes[i] * factor;
  if (!source->logarithmic)
    stokes[0] = intensity + series;
}

int skw_source_component(const skw_source *source, double ra, double dec,
                         skw_component *component) {
  /* In differences, which keep their precision on a field of microarcseconds. */
  const double east = source->ra - ra, north = source->dec - dec;
  const double sag = 2 * sin(east / 2) * sin(east / 2) * cos(source->dec);
  component->l = cos(source->dec) * sin(east);
  component->m = sin(north) + sin(dec) * sag;

  const double fade = M_PI * M_PI / (4 * M_LN2);
  const double major = fade * source->major * source->major;
  const double minor = fade * source->minor * source->minor;
  const double sine = sin(source->angle), cosine = cos(source->angle);
  component->uu = major * sine * sine + minor * cosine * cosine;
  component->uv = 2 * (major - minor) * sine * cosine;
  component->vv = major * cosine * cosine + minor * sine * sine;
  return cos(north) - cos(dec) * sag > 0;
}

void skw_source_place(skw_source *source, double ra, double dec, double l, double m) {
  const double n = sqrt(fmax(0, 1 - l * l - m * m));
  const double towards = n * cos(dec) - m * sin(dec);
  source->ra = skw_wrap_ra(ra + atan2(l, towards));
  source->dec = atan2(m * cos(dec) + n * sin(dec), hypot(l, towards));
}
