/* Solved gains: applied from memory, and again from the H5parm that they are written to. */
#include <complex.h>

#include "rig.h"
#include "vis/gains/solutions.h"
#include "vis/input.h"

enum { STATIONS = 8, INTERVALS = 3, CHANNELS = 2, FEEDS = 2, FLAGGED_STATION = 5 };

/* One time step, then four, then one: the middles of these would claim each other's steps. */
static const size_t first_steps[INTERVALS + 1] = {0, 1, 5, 6};
static const double frequencies[CHANNELS] = {1.32e9, 1.39e9};

typedef struct scene {
  made_set *set;
  const char *path;
  skw_time_span intervals[INTERVALS];
  const char *antennas[STATIONS];
  skw_complex values[INTERVALS][STATIONS][CHANNELS][FEEDS];
  uint8_t flags[INTERVALS][STATIONS][CHANNELS][FEEDS];
  skw_solutions solutions;
} scene;

static double complex gain_of(size_t interval, int32_t station, size_t channel, size_t feed) {
  const double seed = (double)(((interval * STATIONS + (size_t)station) * 2 + channel) * 2 + feed);
  return (1 + 0.5 * sin(7 * seed)) * cexp(I * seed * seed);
}

/* Multiplies a row by its gains. With `undone`, it leaves the values, and does to the weights and
 * flags what correcting should. */
static void corrupt_row(made_set *set, size_t window, size_t row, size_t interval, bool undone) {
  const skw_window *own = &set->windows[window];
  const int32_t *pair = set->stations + 2 * row;
  struct made_cells *cells = &set->cells[window];
  for (size_t k = 0, i = row * skw_window_cell(own); k < skw_window_cell(own); k++, i++) {
    const size_t channel = own->frequencies[k / 4] > (frequencies[0] + frequencies[1]) / 2;
    const double complex gain = gain_of(interval, pair[0], channel, k % 4 / 2) *
                                conj(gain_of(interval, pair[1], channel, k % 2));
    const double complex value = gain * (cells->data[i].re + I * cells->data[i].im);
    if (undone) {
      cells->weights[i] *= (float)creal(gain * conj(gain));
      cells->flags[i] |=
          interval == 1 && (pair[0] == FLAGGED_STATION || pair[1] == FLAGGED_STATION);
    } else {
      cells->data[i] = (skw_complex){(float)creal(value), (float)cimag(value)};
    }
  }
}

static void corrupt(scene *s, bool undone) {
  for (size_t w = 0; w < s->set->shape.windows; w++)
    for (size_t row = 0, k = 0; row < s->set->rows; row++) {
      k += s->set->times[row] > s->intervals[k].last;
      corrupt_row(s->set, w, row, k, undone);
    }
}

static scene *make_scene(void) {
  scene *s = test_allocate(1, sizeof *s);
  s->set = made_set_create((made_shape){.flagged = 0.05});
  const size_t step = s->set->rows / s->set->shape.times;
  for (size_t k = 0; k < INTERVALS; k++) {
    s->intervals[k] = (skw_time_span){s->set->times[first_steps[k] * step],
                                      s->set->times[first_steps[k + 1] * step - 1]};
    for (int32_t a = 0; a < STATIONS; a++)
      for (size_t i = 0; i < (size_t)CHANNELS * FEEDS; i++) {
        const double complex gain = gain_of(k, a, i / FEEDS, i % FEEDS);
        s->values[k][a][i / FEEDS][i % FEEDS] =
            (skw_complex){(float)creal(gain), (float)cimag(gain)};
        s->flags[k][a][i / FEEDS][i % FEEDS] = k == 1 && a == FLAGGED_STATION;
      }
  }
  corrupt(s, false);
  s->path = made_set_write(s->set, "raw.ms");
  corrupt(s, true);
  s->solutions = (skw_solutions){INTERVALS,   STATIONS,    CHANNELS,     FEEDS,      s->intervals,
                                 s->antennas, frequencies, ***s->values, ***s->flags};
  return s;
}

static void open_scene(scene *s, rig *r) {
  ASSERT_OK(rig_open(r));
  for (size_t a = 0; a < STATIONS; a++)
    s->antennas[a] = r->observation->inputs->reader->info->stations[a].name;
}

static void check_and_close(const scene *s, rig *r, skw_correlation polarization) {
  true_samples samples = {0};
  true_samples_add(&samples, s->set, (true_choice){.polarization = polarization});
  ASSERT_OK(rig_load(r, 0, 0, 1));
  rig_check(r, 0, 0, &samples, &samples);
  rig_close(r);
}

Test(solutions, give_the_true_image_from_memory_with_each_instruction_set) {
  scene *s = make_scene();
  static const char *const sets[] = {"portable", "avx2", ""};
  for (size_t i = 0; i < sizeof sets / sizeof *sets; i++) {
    cr_assert_eq(setenv("SKYWEFT_ISA", sets[i], 1), 0);
    rig r = {{s->path},
             {.polarization_count = 1, .polarizations = {SKW_CORR_U}},
             .context = test_context_with((skw_context_options){0})};
    open_scene(s, &r);
    const skw_solutions twice[] = {s->solutions, s->solutions};
    ASSERT_OK(skw_observation_use_solutions(r.observation, twice, 2));
    ASSERT_OK(skw_observation_use_solutions(r.observation, twice, 1));
    check_and_close(s, &r, SKW_CORR_U);
  }
}

Test(solutions, give_the_true_image_from_their_file) {
  scene *s = make_scene();
  rig writer = {.paths = {s->path}};
  open_scene(s, &writer);
  ASSERT_FAILS(skw_solutions_check_output(test_path("no/g.h5")), SKW_ERROR_OUTPUT, "no/g.h5");
  ASSERT_OK(skw_solutions_write(writer.observation, &s->solutions, test_path("g.h5")));
  rig_close(&writer);
  rig r = {.paths = {s->path}, .selection = {.gain_tables = test_path("g.h5")}};
  ASSERT_OK(rig_open(&r));
  check_and_close(s, &r, SKW_CORR_I);
  cr_assert_null(strstr(test_log(), "warning"), "%s", test_log());
}
