/* Effects of any shape, made up from a formula. */
#ifndef SKW_TESTS_EFFECTS_MADE_EFFECT_H
#define SKW_TESTS_EFFECTS_MADE_EFFECT_H

#include "devices/problem.h"
#include "gridding/direct_effects.h"
#include "support/support.h"

enum { MADE_STATIONS = 5 };

/* Each element is a constant plus a wave of its own amplitude, phase and slope. The times of any
 * slots are below 4, and any bands start among the problem's channels. Neither is the same for two
 * seeds. */
const skw_effect *made_effect(skw_jones_shape shape, unsigned varies, uint64_t seed);

/* A small problem whose rows have stations and times. */
skw_problem *made_problem(void);

/* The directions of all its pixels. */
skw_lattice lattice_of(const skw_geometry *geometry);

#endif
