#include "clean/spectra.h"

#include <math.h>

#include "math/solve.h"

enum { MOST = SKW_MAX_FIT_TERMS, NEWTON_STEPS = 20 };

/* A power law may change by e^4 from the middle of the band to an edge. Steeper ones are noise. */
#define STEEPEST 4.0

size_t skw_band_count(const skw_clean_settings *settings, size_t channels) {
  const size_t wanted = settings->deconvolution_channels;
  return wanted > 0 && wanted < channels ? wanted : channels;
}

size_t skw_band_of(const skw_spectra *spectra, size_t channel) {
  return channel * spectra->bands / spectra->channels;
}

size_t skw_band_start(const skw_spectra *spectra, size_t band) {
  return (band * spectra->channels + spectra->bands - 1) / spectra->bands;
}

static void weigh_band(const skw_clean_channel *channels, double total, size_t band,
                       skw_spectra *spectra) {
  const size_t first = skw_band_start(spectra, band), end = skw_band_start(spectra, band + 1);
  double weight = 0;
  for (size_t c = first; c < end; c++)
    weight += channels[c].weight;
  if (weight <= 0)
    return;
  spectra->live_bands++;
  spectra->weights[band] = (float)(weight / total);
  for (size_t c = first; c < end; c++) {
    const double x = (channels[c].frequency / spectra->reference - 1) / spectra->span;
    spectra->shares[c] = (float)(channels[c].weight / weight);
    for (size_t t = 0; t < MOST; t++)
      spectra->powers[band * MOST + t] += channels[c].weight / weight * pow(x, (double)t);
  }
}

skw_status skw_spectra_create(const skw_clean_settings *settings, const skw_clean_problem *problem,
                              skw_spectra *spectra) {
  const size_t channels = problem->channel_count, bands = skw_band_count(settings, channels);
  *spectra = (skw_spectra){.channels = channels,
                           .bands = bands,
                           .frequencies = skw_allocate(channels, sizeof(double)),
                           .shares = skw_allocate_zeroed(channels, sizeof(float)),
                           .weights = skw_allocate_zeroed(bands, sizeof(float)),
                           .span = 1e-12,
                           .logarithmic = settings->fit_logarithmic,
                           .squared = settings->squared_joining,
                           .powers = skw_allocate_zeroed(bands * MOST, sizeof(double))};
  if (!spectra->frequencies || !spectra->shares || !spectra->weights || !spectra->powers)
    return SKW_ERROR_MEMORY;
  double total = 0, moment = 0;
  for (size_t c = 0; c < channels; c++) {
    spectra->frequencies[c] = problem->channels[c].frequency;
    total += problem->channels[c].weight;
    moment += problem->channels[c].weight * spectra->frequencies[c];
  }
  spectra->reference = total > 0 ? moment / total : spectra->frequencies[0];
  for (size_t c = 0; c < channels; c++)
    spectra->span = fmax(spectra->span, fabs(spectra->frequencies[c] / spectra->reference - 1));
  for (size_t band = 0; band < bands; band++)
    weigh_band(problem->channels, total, band, spectra);
  spectra->terms =
      settings->fit_terms < spectra->live_bands ? settings->fit_terms : spectra->live_bands;
  return SKW_OK;
}

void skw_spectra_release(skw_spectra *spectra) {
  skw_release(spectra->frequencies);
  skw_release(spectra->shares);
  skw_release(spectra->weights);
  skw_release(spectra->powers);
}

/* Replaces weighted moments by the polynomial that has them when it is multiplied by `heights`.
 * Bands that cannot tell the terms apart give fewer terms. */
static void solve_moments(const skw_spectra *spectra, size_t terms, const float *heights,
                          double moments[MOST]) {
  for (; terms > 0; terms--) {
    double matrix[MOST * MOST] = {0};
    for (size_t b = 0; b < spectra->bands; b++) {
      const double *powers = spectra->powers + b * MOST;
      const double weight = spectra->weights[b] * (heights ? heights[b] : 1);
      for (size_t i = 0; i < terms; i++)
        for (size_t j = 0; j < terms; j++)
          matrix[i * terms + j] += weight * powers[i] * powers[j];
    }
    if (skw_solve(terms, matrix, moments))
      return;
    moments[terms - 1] = 0;
  }
}

void skw_spectra_response(const skw_spectra *spectra, const float *heights, double gain,
                          float *response) {
  const size_t bands = spectra->bands;
  for (size_t from = 0; from < bands; from++) {
    double terms[MOST] = {0};
    for (size_t t = 0; t < spectra->terms; t++)
      terms[t] = spectra->weights[from] * spectra->powers[from * MOST + t];
    solve_moments(spectra, spectra->terms, heights, terms);
    for (size_t to = 0; to < bands; to++) {
      double flux = !spectra->terms && to == from && spectra->weights[to] > 0 ? 1 / heights[to] : 0;
      for (size_t t = 0; t < spectra->terms; t++)
        flux += terms[t] * spectra->powers[to * MOST + t];
      response[to * bands + from] = (float)(gain * flux);
    }
  }
}

/* One step of Newton's method towards exp(sum of law[t] (ln x / span)^t) having the moments. */
static double newton_step(const skw_spectra *spectra, size_t terms, const double *moments,
                          double law[MOST]) {
  double slopes[MOST * MOST] = {0}, step[MOST], largest = 0;
  for (size_t t = 0; t < terms; t++)
    step[t] = moments[t] / moments[0];
  for (size_t c = 0; c < spectra->channels; c++) {
    const size_t band = skw_band_of(spectra, c);
    const double x = log(spectra->frequencies[c] / spectra->reference) / spectra->span;
    double exponent = 0;
    for (size_t t = terms; t-- > 0;)
      exponent = exponent * x + law[t];
    if (!(fabs(exponent) < 2 * STEEPEST))
      return NAN;
    const double flux = spectra->weights[band] * spectra->shares[c] * exp(exponent);
    for (size_t i = 0; i < terms; i++) {
      double slope = flux * spectra->powers[band * MOST + i];
      step[i] -= slope;
      for (size_t j = 0; j < terms; j++) {
        slopes[i * terms + j] += slope;
        slope *= x;
      }
    }
  }
  if (!skw_solve(terms, slopes, step))
    return NAN;
  for (size_t t = 0; t < terms; t++) {
    law[t] += step[t];
    largest = fmax(largest, fabs(step[t]));
  }
  return largest;
}

/* The minor loop fits polynomials, which is linear. A power law with the same moments stands in
 * for their sum, so the two differ only by what the minor loop cannot see. */
static bool fit_power_law(const skw_spectra *spectra, size_t terms, const double *moments,
                          double law[MOST]) {
  double change = moments[0] != 0 ? 1 : NAN, steepness = 0;
  for (int step = 0; step < NEWTON_STEPS && change > 1e-6; step++)
    change = newton_step(spectra, terms, moments, law);
  for (size_t t = 1; t < terms; t++)
    steepness += fabs(law[t]);
  law[0] = moments[0] * exp(law[0]);
  return change <= 1e-6 && steepness <= STEEPEST;
}

skw_spectrum skw_spectrum_fit(const skw_spectra *spectra, size_t terms, const float *fluxes) {
  skw_spectrum polynomial = {0}, law = {.logarithmic = true}, *fit = &law;
  for (size_t b = 0; b < spectra->bands; b++)
    for (size_t t = 0; t < terms; t++)
      polynomial.terms[t] += spectra->powers[b * MOST + t] * spectra->weights[b] * fluxes[b];
  if (!spectra->logarithmic || !fit_power_law(spectra, terms, polynomial.terms, law.terms)) {
    fit = &polynomial;
    solve_moments(spectra, terms, NULL, fit->terms);
  }
  double unit = 1;
  for (size_t t = 0; t < terms; t++) {
    fit->terms[t] /= unit;
    unit *= spectra->span;
  }
  return *fit;
}

double skw_spectrum_term(const skw_spectra *spectra, const skw_spectrum *spectrum, double frequency,
                         size_t term) {
  const double ratio = frequency / spectra->reference;
  const double x = spectrum->logarithmic ? log(ratio) : ratio - 1;
  double value = 0, slope = 0, bend = 0; /* the polynomial's Taylor series about x */
  for (size_t t = spectra->terms; t-- > 0;) {
    bend = bend * x + slope;
    slope = slope * x + value;
    value = value * x + (spectrum->logarithmic && t == 0 ? 0 : spectrum->terms[t]);
  }
  if (!spectrum->logarithmic)
    return term == 0 ? value : term == 1 ? slope * ratio : bend * ratio * ratio;
  const double flux = spectrum->terms[0] * exp(value);
  return term == 0 ? flux : term == 1 ? flux * slope : flux * (bend + slope * (slope - 1) / 2);
}
