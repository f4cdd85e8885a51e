#include "clean/faraday.h"

#include <complex.h>
#include <omp.h>

#include "math/units.h"

enum { STEPS_A_LOBE = 4, MOST_STEPS_A_CHANNEL = 32, REFINEMENTS = 24 };

/* The rotation measures from -reach to reach steps. */
typedef struct search {
  const skw_spectra *spectra;
  double *squares;       /* twice the squares of the wavelengths, less their middle */
  double complex *turns; /* of each channel, for one step */
  double step;
  size_t reach;
} search;

static void plan(search *s) {
  const size_t channels = s->spectra->channels;
  double closest = INFINITY;
  for (size_t c = 0; c < channels; c++) {
    s->squares[c] = 2 * pow(SKW_SPEED_OF_LIGHT / s->spectra->frequencies[c], 2);
    closest = c ? fmin(closest, fabs(s->squares[c] - s->squares[c - 1])) : closest;
  }
  const double span = fabs(s->squares[0] - s->squares[channels - 1]),
               middle = (s->squares[0] + s->squares[channels - 1]) / 2;
  s->step = span > 0 ? 2 * M_PI / span / STEPS_A_LOBE : 0;
  s->reach = span > 0
                 ? (size_t)fmin(M_PI / closest / s->step, (double)(MOST_STEPS_A_CHANNEL * channels))
                 : 0;
  for (size_t c = 0; c < channels; c++) {
    s->squares[c] -= middle;
    s->turns[c] = cexp(-I * s->step * s->squares[c]);
  }
}

static double complex derotated(const search *s, const float *fluxes, size_t c, double measure) {
  return s->spectra->weights[c] * (fluxes[c] + I * fluxes[s->spectra->channels + c]) *
         cexp(-I * measure * s->squares[c]);
}

static double complex amplitude_at(const search *s, const float *fluxes, double measure) {
  double complex sum = 0;
  for (size_t c = 0; c < s->spectra->channels; c++)
    sum += derotated(s, fluxes, c, measure);
  return sum;
}

/* `terms` has room for the channels. */
static double coarse_best(const search *s, const float *fluxes, double complex *terms) {
  const double first = -(double)s->reach * s->step;
  for (size_t c = 0; c < s->spectra->channels; c++)
    terms[c] = derotated(s, fluxes, c, first);
  double best = 0, greatest = 0;
  for (size_t i = 0; i <= 2 * s->reach; i++) {
    double complex sum = 0;
    for (size_t c = 0; c < s->spectra->channels; c++) {
      sum += terms[c];
      terms[c] *= s->turns[c];
    }
    if (cabs(sum) > greatest) {
      greatest = cabs(sum);
      best = first + (double)i * s->step;
    }
  }
  return best;
}

static void fit(const search *s, float *fluxes, double complex *terms) {
  double measure = coarse_best(s, fluxes, terms), step = s->step;
  for (int i = 0; i < REFINEMENTS; i++) {
    step *= 0.6;
    const double above = cabs(amplitude_at(s, fluxes, measure + step / 4));
    measure += above > cabs(amplitude_at(s, fluxes, measure - step / 4)) ? step : -step;
  }
  const double complex amplitude = amplitude_at(s, fluxes, measure);
  for (size_t c = 0; c < s->spectra->channels; c++) {
    const double complex value = amplitude * cexp(I * measure * s->squares[c]);
    fluxes[c] = (float)creal(value);
    fluxes[s->spectra->channels + c] = (float)cimag(value);
  }
}

skw_status skw_fit_rotation_measures(const skw_spectra *spectra, int threads, size_t count,
                                     float *fluxes) {
  const size_t channels = spectra->channels;
  search s = {spectra, skw_allocate(channels, sizeof(double)),
              .turns = skw_allocate((1 + (size_t)threads) * channels, sizeof(double complex))};
  const bool allocated = s.squares && s.turns;
  if (allocated) {
    plan(&s);
#pragma omp parallel for num_threads(threads) schedule(dynamic, 8)
    for (size_t n = 0; n < count; n++)
      fit(&s, fluxes + 2 * n * channels, s.turns + (1 + (size_t)omp_get_thread_num()) * channels);
  }
  skw_release(s.squares);
  skw_release(s.turns);
  return allocated ? SKW_OK : SKW_ERROR_MEMORY;
}
