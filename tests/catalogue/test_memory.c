/* Each allocation of a prediction fails in turn. The sanitized build shows that nothing leaks. */
#include <stdatomic.h>

#include "operator/catalogue/catalogue.h"
#include "simulate/simulate.h"
#include "support/support.h"

static atomic_long countdown = -1;

void *__real_skw_allocate(size_t count, size_t item_size);

void *__wrap_skw_allocate(size_t count, size_t item_size) {
  return countdown-- == 0 ? NULL : __real_skw_allocate(count, item_size);
}

Test(memory, every_failed_allocation_is_reported) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 1;
  simulation.channels = 2;
  skw_sky sky = {0};
  ASSERT_OK(skw_sky_add_random(&sky, &simulation, 8, 1, 16, 5e-5));
  const char *path = test_path("a.ms");
  ASSERT_OK(skw_simulate(skw_context_services(test_context()), &simulation, &sky, path));
  skw_observation *observation = NULL;
  ASSERT_OK(skw_observation_open(test_context(), &path, 1, &(skw_selection){.own_frames = true},
                                 SKW_ACCESS_MODEL, &observation));
  const skw_catalogue_request request = {&sky, &(skw_effects){0}, &(skw_pointings){0},
                                         1e-2, SKW_SUM_GRIDDED,   &(skw_job_options){0}};
  skw_catalogue_tally tally;
  ASSERT_OK(skw_catalogue_predict(observation, &request, &tally));
  cr_assert_gt(tally.gridded_terms, 0);
  long survived = 0;
  for (bool failed = true; failed; survived++) {
    countdown = survived;
    const skw_status status = skw_catalogue_predict(observation, &request, &tally);
    failed = countdown < 0;
    cr_assert_eq(status, failed ? SKW_ERROR_MEMORY : SKW_OK, "allocation %ld", survived);
  }
  countdown = -1;
  cr_assert_gt(survived, 15);
  skw_observation_close(observation);
  skw_sky_release(&sky);
}
