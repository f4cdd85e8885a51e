/* A round is a series of subminor loops. A subminor loop cleans the list with the strongest point
 * until its peak has fallen by a set part, using only the PSF's inner patch. Its components are
 * then merged, since many fall on the same points, and taken off all the lists as far out as each
 * one matters. */
#include <string.h>

#include "clean/subminor.h"

enum {
  CHEAP_ENOUGH = 1 << 16, /* components times points: so few are subtracted everywhere */
  WORTH_PRUNING = 2048    /* points */
};

/* Lists are pruned each time that the peak has fallen to the first of these parts. They keep the
 * points above the second part of the floor. */
#define PRUNING_STEP 0.9F
#define PRUNING_MARGIN 0.8F
/* Under extended components, a point may fade only to come back with the other sign. So lists are
 * not pruned once those have had this part of the iterations. */
#define MOSTLY_POINTS 0.1

typedef struct subminor {
  size_t scale, count; /* of merged components */
  int32_t patch;
  uint32_t *chosen;
  float *steps;    /* the fluxes of each iteration */
  uint32_t *slots; /* for each point of the list, its merged component */

  skw_point *positions;
  float *fluxes;
  int32_t *reaches;
  double pairs;    /* of components and points, roughly, in all the loops so far */
  size_t extended; /* iterations so far at scales above 0 */
} subminor;

static skw_minor_request request_for(const skw_minor_round *round, size_t scale) {
  return (skw_minor_request){.struct_size = sizeof(skw_minor_request),
                             .required = round->residuals->features,
                             .joining = round->residuals->joining,
                             .list = round->lists[scale].view,
                             .psf = skw_psfs_pair(round->psfs, scale, scale)->table,
                             .response = skw_psfs_response(round->psfs, scale),
                             .ceiling = INFINITY};
}

skw_status skw_round_peak(const skw_minor_round *round, float *peak, size_t *scale) {
  const skw_model_basis *basis = round->residuals->basis;
  *peak = 0;
  *scale = 0;
  for (size_t s = 0; s < basis->scales->count; s++) {
    const skw_minor_request request = request_for(round, s);
    skw_minor_result result = {0};
    if (request.list.count > 0)
      SKW_TRY(basis->device->run->iterate(basis->device->cleaner, &request, &result));
    if (result.strength * basis->scales->each[s].bias > *peak) {
      *peak = result.strength * basis->scales->each[s].bias;
      *scale = s;
    }
  }
  return SKW_OK;
}

/* In the list's order, so that neighbours share their reads of the PSF. */
static void merge(size_t iterations, size_t planes, skw_components *found, subminor *work) {
  work->count = 0;
  memset(work->slots, 0, found->count * sizeof *work->slots);
  for (size_t i = 0; i < iterations; i++)
    work->slots[work->chosen[i]] = 1;
  for (size_t point = 0; point < found->count; point++)
    if (work->slots[point]) {
      work->positions[work->count] = found->positions[point];
      work->slots[point] = work->count++;
    }
  memset(work->fluxes, 0, work->count * planes * sizeof(float));
  for (size_t i = 0; i < iterations; i++) {
    const uint32_t point = work->chosen[i];
    for (size_t p = 0; p < planes; p++) {
      work->fluxes[work->slots[point] * planes + p] += work->steps[i * planes + p];
      found->fluxes[point * planes + p] += work->steps[i * planes + p];
    }
  }
}

/* Returns the longest. */
static int32_t choose_reaches(const skw_minor_round *round, size_t target, subminor *work) {
  const skw_model_basis *basis = round->residuals->basis;
  const size_t planes = skw_basis_layers(basis);
  const bool cheap = work->count * round->lists[target].view.count <= CHEAP_ENOUGH;
  const double side = fmax(basis->device->width, basis->device->height);
  int32_t longest = 0;
  for (size_t k = 0; k < work->count; k++) {
    float flux = 0;
    for (size_t p = 0; p < planes; p++)
      flux = fmaxf(flux, fabsf(work->fluxes[k * planes + p]));
    work->reaches[k] =
        cheap ? SKW_CLEAN_EVERYWHERE : skw_component_reach(round, work->scale, target, flux);
    work->pairs += (double)round->lists[target].view.count * fmin(2 * work->reaches[k] / side, 1);
    longest = work->reaches[k] > longest ? work->reaches[k] : longest;
  }
  return longest;
}

static skw_status subtract_everywhere(const skw_minor_round *round, subminor *work) {
  const skw_model_basis *basis = round->residuals->basis;
  for (size_t target = 0; target < basis->scales->count; target++) {
    const skw_subtract_request request = {
        .struct_size = sizeof request,
        .polarizations = basis->polarizations,
        .list = round->lists[target].view,
        .psf = skw_psfs_pair(round->psfs, work->scale, target)->table,
        .count = work->count,
        .positions = work->positions,
        .fluxes = work->fluxes,
        .reaches = work->reaches,
        .beyond = target == work->scale ? work->patch : -1};
    if (work->count > 0 && request.list.count > 0 &&
        choose_reaches(round, target, work) > request.beyond)
      SKW_TRY(basis->device->run->subtract(basis->device->cleaner, &request));
  }
  return SKW_OK;
}

/* Sets round->end if the round must end here. A subminor loop that runs away is thrown away. */
static skw_status run_subminor(skw_minor_round *round, float peak, subminor *work) {
  const skw_model_basis *basis = round->residuals->basis;
  const float bias = basis->scales->each[work->scale].bias;
  const float depth = skw_subminor_depth(round);
  const size_t left = round->allowed - round->iterations;
  skw_minor_request request = request_for(round, work->scale);
  request.reach = work->patch = skw_subminor_patch(round, work->scale);
  /* Just under the peak at least, so that rounding cannot leave the subminor loop with nothing to
   * do. */
  request.limit = fminf(fmaxf(round->floor, (1 - depth) * peak), 0.99999F * peak) / bias;
  request.ceiling = SKW_SUBMINOR_CEILING * peak / bias;
  request.stop_negative = round->settings->stop_negative;
  request.iterations = left < SKW_SUBMINOR_ITERATIONS ? left : SKW_SUBMINOR_ITERATIONS;
  request.chosen = work->chosen;
  request.fluxes = work->steps;

  skw_minor_result result;
  SKW_TRY(basis->device->run->iterate(basis->device->cleaner, &request, &result));
  if (result.strength > request.ceiling) {
    round->end = SKW_ROUND_RISING;
    return SKW_OK;
  }
  round->iterations += result.iterations;
  work->extended += basis->scales->each[work->scale].size > 0 ? result.iterations : 0;
  merge(result.iterations, skw_basis_layers(basis), &round->lists[work->scale].found, work);
  if (request.stop_negative && result.joined < 0 && result.strength > request.limit)
    round->end = SKW_ROUND_NEGATIVE;
  else if (round->iterations == round->allowed)
    round->end = SKW_ROUND_SPENT;
  return round->end == SKW_ROUND_REACHED ? subtract_everywhere(round, work) : SKW_OK;
}

static skw_status prune_lists(const skw_minor_round *round) {
  const skw_scales *scales = round->residuals->basis->scales;
  for (size_t s = 0; s < scales->count; s++)
    if (round->lists[s].view.count > WORTH_PRUNING)
      SKW_TRY(skw_list_prune(round->residuals, PRUNING_MARGIN * round->floor / scales->each[s].bias,
                             &round->lists[s]));
  return SKW_OK;
}

static skw_status run_subminors(skw_minor_round *round, subminor *work) {
  const skw_model_basis *basis = round->residuals->basis;
  skw_descent descent = {INFINITY, 0};
  float pruned_at = 0;
  while (round->end == SKW_ROUND_REACHED) {
    float peak = 0;
    SKW_TRY(skw_check_cancelled(basis->device->processor->context));
    SKW_TRY(skw_round_peak(round, &peak, &work->scale));
    if (round->budget > 0 && work->pairs > round->budget)
      round->floor = fmaxf(round->floor, peak);
    if (!skw_round_goes_on(round, &descent, peak, 1))
      break;
    if (pruned_at == 0)
      pruned_at = peak;
    if (round->prunes && peak < PRUNING_STEP * pruned_at &&
        (double)work->extended <= MOSTLY_POINTS * (double)round->iterations) {
      pruned_at = peak;
      SKW_TRY(prune_lists(round));
    }
    SKW_TRY(run_subminor(round, peak, work));
  }
  return SKW_OK;
}

skw_status skw_round_subtract(const skw_minor_round *round, const skw_model *components) {
  for (size_t s = 0; s < round->residuals->basis->scales->count; s++) {
    const skw_components *found = &components->scales[s];
    subminor work = {.scale = s,
                     .count = found->count,
                     .patch = -1,
                     .positions = found->positions,
                     .fluxes = found->fluxes,
                     .reaches = skw_allocate(found->count, sizeof(int32_t))};
    const skw_status status = work.reaches ? subtract_everywhere(round, &work) : SKW_ERROR_MEMORY;
    skw_release(work.reaches);
    SKW_TRY(status);
  }
  return SKW_OK;
}

static skw_status run_loop_by_loop(skw_minor_round *round) {
  const size_t planes = skw_basis_layers(round->residuals->basis);
  size_t longest = 0;
  for (size_t s = 0; s < round->residuals->basis->scales->count; s++)
    longest = round->lists[s].view.count > longest ? round->lists[s].view.count : longest;
  subminor work = {.chosen = skw_allocate(SKW_SUBMINOR_ITERATIONS, sizeof(uint32_t)),
                   .steps = skw_allocate(SKW_SUBMINOR_ITERATIONS * planes, sizeof(float)),
                   .slots = skw_allocate(longest, sizeof(uint32_t)),

                   .positions = skw_allocate(SKW_SUBMINOR_ITERATIONS, sizeof(skw_point)),
                   .fluxes = skw_allocate(SKW_SUBMINOR_ITERATIONS * planes, sizeof(float)),
                   .reaches = skw_allocate(SKW_SUBMINOR_ITERATIONS, sizeof(int32_t))};
  void *const arrays[] = {work.chosen,    work.steps,  work.slots,
                          work.positions, work.fluxes, work.reaches};
  skw_status status = SKW_OK;
  for (size_t n = 0; n < sizeof arrays / sizeof *arrays; n++)
    status = arrays[n] ? status : SKW_ERROR_MEMORY;
  if (status == SKW_OK)
    status = run_subminors(round, &work);
  for (size_t n = 0; n < sizeof arrays / sizeof *arrays; n++)
    skw_release(arrays[n]);
  return status;
}

skw_status skw_round_run(skw_minor_round *round) {
  round->iterations = 0;
  round->end = SKW_ROUND_REACHED;
  bool done = false;
  SKW_TRY(skw_round_run_in_stretches(round, &done));
  return done ? SKW_OK : run_loop_by_loop(round);
}
