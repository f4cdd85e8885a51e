/* A round on a device that chooses each subminor loop's scale itself. The host hears from it only
 * after each stretch of loops, to take their components and to see that all is going well. */
#include "clean/subminor.h"

/* The point cleaned may be this much weaker than the strongest, which is about one iteration. */
#define SLACK 0.9F

typedef struct stretch {
  uint32_t *chosen;
  float *fluxes;
  /* Each scale's greatest flux in the last stretch that had any. Fluxes fall, so the next stretch
   * need reach no farther than that one would. */
  float greatest[SKW_MAX_SCALES];
} stretch;

static bool has_rounds(const skw_clean_group *group) {
  return SKW_CLEAN_HAS(group, begin_round) && SKW_CLEAN_HAS(group, run_stretch);
}

skw_status skw_device_steers(const skw_clean_residuals *residuals, bool *steers) {
  const skw_clean_device *device = residuals->basis->device;
  const skw_round_request empty = {
      .struct_size = sizeof empty, .required = residuals->features, .joining = residuals->joining};
  int accepted = 0;
  if (has_rounds(device->run))
    SKW_TRY(device->run->begin_round(device->cleaner, &empty, &accepted));
  *steers = accepted;
  return SKW_OK;
}

static skw_status begin(const skw_minor_round *round, int *accepted) {
  const skw_model_basis *basis = round->residuals->basis;
  const size_t count = basis->scales->count;
  skw_round_list lists[SKW_MAX_SCALES];
  skw_raster psfs[SKW_MAX_SCALES][SKW_MAX_SCALES];
  for (size_t s = 0; s < count; s++) {
    for (size_t target = 0; target < count; target++)
      psfs[s][target] = skw_psfs_pair(round->psfs, s, target)->table;
    lists[s] =
        (skw_round_list){round->lists[s].view, basis->scales->each[s].bias,
                         skw_psfs_response(round->psfs, s), skw_subminor_patch(round, s), psfs[s]};
  }
  const skw_round_request request = {.struct_size = sizeof request,
                                     .required = round->residuals->features,
                                     .joining = round->residuals->joining,
                                     .list_count = count,
                                     .lists = lists,
                                     .floor = round->floor,
                                     .depth = skw_subminor_depth(round),
                                     .slack = round->settings->stop_negative ? 1 : SLACK,
                                     .rise = SKW_SUBMINOR_CEILING,
                                     .stop_negative = round->settings->stop_negative};
  return basis->device->run->begin_round(basis->device->cleaner, &request, accepted);
}

static void choose_reaches(const skw_minor_round *round, const stretch *work, int32_t *reaches) {
  const size_t count = round->residuals->basis->scales->count;
  for (size_t s = 0; s < count; s++)
    for (size_t target = 0; target < count; target++) {
      /* An iteration takes only a part of what a subminor loop takes from one point. */
      const float flux =
          work->greatest[s] * fmaxf(skw_subminor_depth(round) / (float)round->settings->gain, 1);
      const int32_t least = s == target ? skw_subminor_patch(round, s) : 0;
      const int32_t reach =
          flux > 0 ? skw_component_reach(round, s, target, flux) : SKW_CLEAN_EVERYWHERE;
      *reaches++ = reach > least ? reach : least;
    }
}

static void take_components(skw_minor_round *round, size_t count, stretch *work) {
  const size_t planes = skw_basis_layers(round->residuals->basis);
  float greatest[SKW_MAX_SCALES] = {0};
  for (size_t i = 0; i < count; i++) {
    size_t s = 0, point = work->chosen[i];
    while (point >= round->lists[s].found.count)
      point -= round->lists[s++].found.count;
    for (size_t p = 0; p < planes; p++) {
      round->lists[s].found.fluxes[point * planes + p] += work->fluxes[i * planes + p];
      greatest[s] = fmaxf(greatest[s], fabsf(work->fluxes[i * planes + p]));
    }
  }
  for (size_t s = 0; s < SKW_MAX_SCALES; s++)
    work->greatest[s] = greatest[s] > 0 ? greatest[s] : work->greatest[s];
  round->iterations += count;
}

static skw_status run_stretches(skw_minor_round *round, stretch *work) {
  const skw_clean_device *device = round->residuals->basis->device;
  skw_descent descent = {INFINITY, 0};
  skw_stretch_result result;
  do {
    SKW_TRY(skw_check_cancelled(device->processor->context));
    int32_t reaches[SKW_MAX_SCALES * SKW_MAX_SCALES];
    choose_reaches(round, work, reaches);
    const size_t left = round->allowed - round->iterations;
    const skw_stretch_request request = {
        .struct_size = sizeof request,
        .reaches = reaches,
        .ceiling = SKW_ROUND_CEILING * descent.lowest,
        .iterations = left < SKW_SUBMINOR_ITERATIONS ? left : SKW_SUBMINOR_ITERATIONS,
        .chosen = work->chosen,
        .fluxes = work->fluxes};
    SKW_TRY(device->run->run_stretch(device->cleaner, &request, &result));
    take_components(round, result.iterations, work);
    round->end = result.running_away         ? SKW_ROUND_RISING
                 : result.negative           ? SKW_ROUND_NEGATIVE
                 : result.iterations == left ? SKW_ROUND_SPENT
                                             : SKW_ROUND_REACHED;
  } while (round->end == SKW_ROUND_REACHED &&
           skw_round_goes_on(round, &descent, result.peak, result.loops + 1));
  return SKW_OK;
}

skw_status skw_round_run_in_stretches(skw_minor_round *round, bool *accepted) {
  const skw_model_basis *basis = round->residuals->basis;
  int begun = 0;
  if (has_rounds(basis->device->run))
    SKW_TRY(begin(round, &begun));
  *accepted = begun;
  if (!begun)
    return SKW_OK;
  stretch work = {
      .chosen = skw_allocate(SKW_SUBMINOR_ITERATIONS, sizeof(uint32_t)),
      .fluxes = skw_allocate(SKW_SUBMINOR_ITERATIONS * skw_basis_layers(basis), sizeof(float))};
  const skw_status status =
      work.chosen && work.fluxes ? run_stretches(round, &work) : SKW_ERROR_MEMORY;
  skw_release(work.chosen);
  skw_release(work.fluxes);
  return status;
}
