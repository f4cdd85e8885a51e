#include "effects/made_effect.h"

#include <math.h>

#include "math/coordinates.h"

static const double bandwidth = 12;

typedef struct made {
  skw_effect effect;
  uint64_t seed;
  double slots[2], bands[2];
} made;

static double between(skw_random *random, double low, double high) {
  return low + (high - low) * (double)skw_random_below(random, 1000) / 1000;
}

static skw_status evaluate(const void *user, const skw_jones_key *key, const skw_lattice *at,
                           skw_complex *const jones[]) {
  const made *self = user;
  const skw_effect *effect = &self->effect;
  const size_t station = effect->varies & SKW_VARIES_STATION ? key->station : 0;
  const size_t step =
      2 * skw_step_at(effect->slots, key->time) + skw_step_at(effect->bands, key->frequency);
  for (size_t e = 0; e < effect->shape; e++) {
    skw_random random = {((self->seed * MADE_STATIONS + station) * 4 + step) * 4 + e};
    const double amplitude = between(&random, 0.5, 1.5), turn = between(&random, 0, 1);
    const double u = between(&random, -bandwidth, bandwidth),
                 v = between(&random, -bandwidth, bandwidth);
    for (size_t i = 0; jones[e] && i < at->rows * at->columns; i++) {
      const double phase =
          2 * M_PI * (turn + u * at->l[i % at->columns] + v * at->m[i / at->columns]);
      jones[e][i] =
          (skw_complex){(float)(amplitude * (0.5 + cos(phase))), (float)(amplitude * sin(phase))};
    }
  }
  return SKW_OK;
}

const skw_effect *made_effect(skw_jones_shape shape, unsigned varies, uint64_t seed) {
  made *self = test_allocate(1, sizeof *self);
  const double cut = 0.5 + (double)(seed % 3);
  *self = (made){.effect = {.name = "the made effect",
                            .user = self,
                            .shape = shape,
                            .varies = varies,
                            .stations = MADE_STATIONS,
                            .slots = {varies & SKW_VARIES_TIME ? 2 : 0, self->slots},
                            .bands = {varies & SKW_VARIES_FREQUENCY ? 2 : 0, self->bands},
                            .bandwidth = {bandwidth, bandwidth},
                            .evaluate = evaluate},
                 .seed = seed,
                 .slots = {0, cut},
                 .bands = {0, (1 + 0.01 * cut) * SKW_SPEED_OF_LIGHT}};
  return &self->effect;
}

skw_problem *made_problem(void) {
  skw_problem *problem = test_allocate(1, sizeof *problem);
  ASSERT_OK(skw_problem_create((skw_problem_shape){32, 24, 0.05, 200, 160, 7}, problem));
  skw_block *block = problem->blocks;
  int32_t *stations = test_allocate(2 * block->rows, sizeof *stations);
  double *times = test_allocate(block->rows, sizeof *times);
  for (size_t row = 0; row < block->rows; row++) {
    stations[2 * row] = (int32_t)(row % MADE_STATIONS);
    stations[2 * row + 1] = (int32_t)((row + 1 + row % 3) % MADE_STATIONS);
    times[row] = (double)(row % 4);
  }
  for (size_t c = 0; c < block->channels; c++)
    problem->wavenumbers[c] = 1 + 0.01 * (double)c;
  block->stations = stations;
  block->times = times;
  problem->coordinates.block_count = 1;
  problem->samples = block->rows * block->channels;
  return problem;
}

skw_lattice lattice_of(const skw_geometry *geometry) {
  double *l = test_allocate(geometry->width, sizeof *l),
         *m = test_allocate(geometry->height, sizeof *m);
  for (uint32_t x = 0; x < geometry->width; x++)
    l[x] = skw_pixel_l(geometry, x);
  for (uint32_t y = 0; y < geometry->height; y++)
    m[y] = skw_pixel_m(geometry, y);
  return (skw_lattice){geometry->width, geometry->height, l, m};
}
