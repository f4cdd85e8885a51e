#include "sky/sources.h"

#include "math/coordinates.h"
#include "math/rotation.h"
#include "runtime/memory.h"
#include "skyweft/reader.h"

skw_status skw_sky_add(skw_sky *sky, const skw_source *source) {
  skw_source *longer = skw_grow(sky->sources, sky->count + 1, sizeof *longer);
  if (!longer)
    return SKW_ERROR_MEMORY;
  sky->sources = longer;
  sky->sources[sky->count++] = *source;
  return SKW_OK;
}

void skw_sky_release(skw_sky *sky) {
  skw_release(sky->sources);
  *sky = (skw_sky){0};
}

bool skw_sky_has_stokes(const skw_sky *sky, int stokes) {
  for (size_t i = 0; i < sky->count; i++) {
    const skw_source *s = &sky->sources[i];
    if (s->stokes[stokes] != 0 ||
        (stokes < 3 && s->rotation_measure != 0 && s->stokes[3 - stokes] != 0))
      return true;
  }
  return false;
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
  if (source->rotation_measure == 0)
    return;
  const double wavelength = SKW_SPEED_OF_LIGHT / frequency, q = stokes[1], u = stokes[2];
  const double turn = 2 * source->rotation_measure * wavelength * wavelength;
  stokes[1] = q * cos(turn) - u * sin(turn);
  stokes[2] = q * sin(turn) + u * cos(turn);
}

/* The (l, m) of a unit step from the source at a position angle. */
static void step_towards(const skw_source *source, double ra, double dec, double angle,
                         double step[3]) {
  step[0] = sin(angle);
  step[1] = cos(angle);
  step[2] = 0;
  if (!source->angle_is_absolute)
    return;
  const skw_rotation rotation = skw_rotation_between(source->ra, source->dec, ra, dec);
  skw_rotate(&rotation, step);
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
  double a[3], b[3];
  step_towards(source, ra, dec, source->angle, a);
  step_towards(source, ra, dec, source->angle + M_PI_2, b);
  component->uu = major * a[0] * a[0] + minor * b[0] * b[0];
  component->uv = 2 * (major * a[0] * a[1] + minor * b[0] * b[1]);
  component->vv = major * a[1] * a[1] + minor * b[1] * b[1];
  return cos(north) - cos(dec) * sag > 0;
}

bool skw_source_pixel(const skw_source *source, double ra, double dec, const skw_geometry *geometry,
                      double *x, double *y) {
  skw_component at = {0};
  const bool in_front = skw_source_component(source, ra, dec, &at);
  *x = skw_pixel_x(geometry, at.l);
  *y = skw_pixel_y(geometry, at.m);
  return in_front;
}

void skw_source_place(skw_source *source, double ra, double dec, double l, double m) {
  const double n = sqrt(fmax(0, 1 - l * l - m * m));
  const double towards = n * cos(dec) - m * sin(dec);
  source->ra = skw_wrap_ra(ra + atan2(l, towards));
  source->dec = atan2(m * cos(dec) + n * sin(dec), hypot(l, towards));
}
