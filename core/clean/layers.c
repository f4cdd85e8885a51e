#include "clean/layers.h"

#include <math.h>
#include <string.h>

enum { MOST = SKW_MAX_FIT_TERMS, MOST_NODES = 2 * MOST - 1, HALVINGS = 60 };

/* The recurrence p[n + 1](x) = (x - centres[n]) p[n](x) - spreads[n] p[n - 1](x) of the polynomials
 * that are orthogonal over the bands. The nodes are the roots of p[count]. */
typedef struct quadrature {
  size_t count;
  double centres[MOST_NODES], spreads[MOST_NODES], nodes[MOST_NODES];
} quadrature;

size_t skw_layer_count(size_t channels, size_t bands, size_t terms) {
  /* Over a band of several channels, the mean of a square is not the square of the mean. */
  if (terms == 0 || (terms > 2 && bands < channels))
    return bands;
  return 3 * (2 * terms - 1) <= 2 * bands ? 2 * terms - 1 : bands; /* else mixing costs more */
}

static double place_of(const skw_spectra *spectra, size_t band) {
  return spectra->powers[band * MOST + 1];
}

static double polynomial_at(const quadrature *rule, size_t degree, double x) {
  double before = 0, value = 1;
  for (size_t n = 0; n < degree; n++) {
    const double next = (x - rule->centres[n]) * value - rule->spreads[n] * before;
    before = value;
    value = next;
  }
  return value;
}

/* Stieltjes's procedure. Fails if the weight lies at too few frequencies. */
static bool find_recurrence(const skw_spectra *spectra, quadrature *rule) {
  double last_norm = 1;
  for (size_t n = 0; n < rule->count; n++) {
    double norm = 0, moment = 0;
    for (size_t b = 0; b < spectra->bands; b++) {
      const double x = place_of(spectra, b), value = polynomial_at(rule, n, x);
      norm += spectra->weights[b] * value * value;
      moment += spectra->weights[b] * value * value * x;
    }
    rule->centres[n] = moment / norm;
    rule->spreads[n] = norm / last_norm;
    last_norm = norm;
    if (!(rule->spreads[n] > 1e-4))
      return false;
  }
  return true;
}

/* As many roots lie above x as the sequence of polynomials has changes of sign there. */
static void find_nodes(quadrature *rule) {
  for (size_t node = 0; node < rule->count; node++) {
    double low = -1, high = 1;
    for (int step = 0; step < HALVINGS; step++) {
      const double x = (low + high) / 2;
      size_t above = 0;
      for (size_t n = 0; n < rule->count; n++)
        above += (polynomial_at(rule, n, x) < 0) != (polynomial_at(rule, n + 1, x) < 0);
      *(above > node ? &low : &high) = x;
    }
    rule->nodes[node] = low;
  }
}

/* Lagrange's polynomial, which is 1 at one node and 0 at the others. */
static double part_of_node(const quadrature *rule, size_t node, double x) {
  double part = 1;
  for (size_t n = 0; n < rule->count; n++)
    if (n != node)
      part *= (x - rule->nodes[n]) / (rule->nodes[node] - rule->nodes[n]);
  return part;
}

static void stand_at_node(const skw_spectra *spectra, const quadrature *rule, size_t node,
                          skw_layers *layers) {
  double weight = 0;
  for (size_t b = 0; b < spectra->bands; b++) {
    const double part =
        spectra->weights[b] > 0 ? part_of_node(rule, node, place_of(spectra, b)) : 0;
    layers->to_bands[b * rule->count + node] = (float)part;
    weight += spectra->weights[b] * part;
  }
  layers->weights[node] = (float)weight;
  for (size_t t = 0; t < MOST; t++)
    layers->powers[node * MOST + t] = pow(rule->nodes[node], (double)t);
  for (size_t c = 0; c < spectra->channels; c++) {
    const size_t b = skw_band_of(spectra, c);
    layers->mixing[node * spectra->channels + c] =
        (float)(layers->to_bands[b * rule->count + node] / weight * spectra->weights[b] *
                spectra->shares[c]);
  }
}

static void follow_bands(const skw_spectra *spectra, skw_layers *layers) {
  memcpy(layers->weights, spectra->weights, spectra->bands * sizeof *layers->weights);
  memcpy(layers->powers, spectra->powers, spectra->bands * MOST * sizeof *layers->powers);
  for (size_t c = 0; layers->mixing && c < spectra->channels; c++)
    layers->mixing[skw_band_of(spectra, c) * spectra->channels + c] = spectra->shares[c];
}

skw_status skw_layers_create(const skw_spectra *spectra, skw_layers *layers) {
  quadrature rule = {.count = skw_layer_count(spectra->channels, spectra->bands,
                                              spectra->squared ? 0 : spectra->terms)};
  const bool fewer = rule.count < spectra->bands && find_recurrence(spectra, &rule);
  const size_t count = fewer ? rule.count : spectra->bands;
  const bool mixed = count < spectra->channels;
  *layers = (skw_layers){
      .count = count,
      .weights = skw_allocate(count, sizeof(float)),
      .powers = skw_allocate(count * MOST, sizeof(double)),
      .mixing = mixed ? skw_allocate_zeroed(count * spectra->channels, sizeof(float)) : NULL,
      .to_bands = fewer ? skw_allocate(spectra->bands * count, sizeof(float)) : NULL};
  if (!layers->weights || !layers->powers || (mixed && !layers->mixing) ||
      (fewer && !layers->to_bands))
    return SKW_ERROR_MEMORY;
  if (!fewer) {
    follow_bands(spectra, layers);
    return SKW_OK;
  }
  find_nodes(&rule);
  for (size_t node = 0; node < count; node++)
    stand_at_node(spectra, &rule, node, layers);
  return SKW_OK;
}

void skw_layers_release(skw_layers *layers) {
  skw_release(layers->weights);
  skw_release(layers->powers);
  skw_release(layers->mixing);
  skw_release(layers->to_bands);
}

void skw_layers_response(const skw_spectra *spectra, const skw_layers *layers, const float *heights,
                         double gain, float *response) {
  const skw_spectra as_bands = {.bands = layers->count,
                                .weights = layers->weights,
                                .terms = spectra->terms,
                                .powers = layers->powers};
  skw_spectra_response(&as_bands, heights, gain, response);
}
