/* What the instrument does to the signal, as a Jones matrix J for each station:
 *
 *     V = J_first B J_second^H
 *
 * Here B is the sky's brightness matrix in the feeds' basis, and J is the product of a list of
 * effects. See docs/dev/effects.md.
 */
#ifndef SKW_GRIDDING_EFFECT_H
#define SKW_GRIDDING_EFFECT_H

#include <stdbool.h>

#include "skyweft/screens.h"

enum { SKW_MAX_EFFECTS = 8 };

/* Each is the number of its elements. Their order is xx, yy; or xx, xy, yx, yy. */
typedef enum skw_jones_shape {
  SKW_JONES_SCALAR = 1,
  SKW_JONES_DIAGONAL = 2,
  SKW_JONES_FULL = 4
} skw_jones_shape;

typedef enum skw_variation {
  SKW_VARIES_STATION = 1,
  SKW_VARIES_POINTING = 2,
  SKW_VARIES_TIME = 4,
  SKW_VARIES_FREQUENCY = 8,
  SKW_VARIES_DIRECTION = 16, /* smoothly */
  SKW_VARIES_FACET = 32      /* with the key's facet */
} skw_variation;

/* J is constant from each start to the next, and the first step also holds all that is before it.
 * With a count of zero, J changes continuously or not at all. */
typedef struct skw_steps {
  size_t count;
  const double *starts; /* ascending */
} skw_steps;

/* Which J is wanted. An effect ignores what it does not vary with. */
typedef struct skw_jones_key {
  size_t station, pointing;
  double time, frequency; /* MJD seconds, and Hz */
  size_t input, field;    /* whose station it is, and which of its fields is pointed at */
  size_t facet;
} skw_jones_key;

typedef struct skw_effect {
  const char *name; /* for messages */
  const void *user; /* constant once made, so any thread may call */
  skw_jones_shape shape;
  unsigned varies;        /* a sum of skw_variation */
  bool unitary;           /* it changes no amplitude, so an image needs no response for it */
  size_t stations;        /* with STATION: it knows those below this number */
  skw_steps slots, bands; /* in time, and in frequency */

  double bandwidth[2]; /* with DIRECTION: its fastest wave, in cycles for a unit of l and of m */
  double width;        /* with POINTING: pointings closer than this angle have much in common */
  /* In metres. Without bands, J J^H changes with frequency no faster than the fringe of a baseline
   * so long that is phased to the pointing. Infinite if it need not be smooth. */
  double aperture;

  /* Fills jones[element][rows][columns], in the frame of the samples' uvw. Elements that are not
   * wanted are NULL, but never all of them. It can fail only for lack of memory. */
  skw_status (*evaluate)(const void *user, const skw_jones_key *key, const skw_lattice *directions,
                         skw_complex *const jones[]);
  /* With POINTING, or NULL: the angle from it beyond which J J^H stays below `level`. */
  double (*reach)(const void *user, double frequency, double level);
} skw_effect;

/* J = items[0] items[1] ..., so the signal meets the last first. Zeroed, J is the unit matrix. */
typedef struct skw_effects {
  size_t count;
  skw_effect items[SKW_MAX_EFFECTS];
} skw_effects;

skw_status skw_effects_add(skw_effects *effects, const skw_effect *effect);

/* What holds for the product: its shape, `varies`, `unitary`, `stations` and limits. It has no
 * name, steps or functions. */
skw_effect skw_effects_summary(const skw_effects *effects);

/* As one effect's `evaluate`, for the product, in the shape of its summary. */
skw_status skw_effects_evaluate(const skw_effects *effects, const skw_jones_key *key,
                                const skw_lattice *directions, skw_complex *const jones[]);

/* For so many matrices, as an array of each element. The factor is no wider than the product. */
void skw_jones_set_unit(skw_jones_shape shape, size_t count, skw_complex *const jones[]);
void skw_jones_multiply(skw_jones_shape shape, size_t count, skw_complex *const product[],
                        skw_jones_shape factor_shape, skw_complex *const factor[]);

/* |J|^2 of scalar effects, along one row of directions. */
skw_status skw_effects_power(const skw_effects *effects, const skw_jones_key *key, size_t count,
                             const double *l, double m, float *power);

/* For a loop on several threads, whose own messages are lost: so many evaluations failed. */
skw_status skw_effects_outcome(size_t failures);

/* The step that holds a value; zero if there are none. */
static inline size_t skw_step_at(skw_steps steps, double value) {
  size_t low = 0, high = steps.count;
  while (high - low > 1) {
    const size_t middle = (low + high) / 2;
    *(steps.starts[middle] <= value ? &low : &high) = middle;
  }
  return low;
}

#endif
