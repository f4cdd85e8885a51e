/* The clean group's operations on one short list. */
#include <string.h>

#include "cleaner.h"

/* Of one launch, so that it ends well within a display driver's watchdog. Work is points times
 * planes times components, and the minor loop has only one work-group to do it. */
enum { MOST_ITERATIONS = 2048, MOST_LOOP_WORK = 1 << 26, MOST_SUBTRACTED = 1 << 30 };

/* Adds what one launch does to the result. */
static skw_status run_loop(skw_cleaner *cleaner, const skw_minor_request *request,
                           const minor_parameters *p, skw_minor_result *result) {
  const size_t planes = (size_t)p->channels * p->polarizations, records = p->iterations + 1;
  const size_t bytes = sizeof(minor_outcome) + records * (1 + planes) * sizeof(float);
  SKW_TRY(reserve(cleaner, RESULTS, bytes));
  const skw_buffer *buffers[] = {request->list.points,     request->list.values,
                                 request->list.emphasis,   request->psf.buffer,
                                 cleaner->scratch[GIVEN],  cleaner->scratch[RUNS],
                                 cleaner->scratch[RESULTS]};
  const kernel_id kernel =
      cleaner->device->traits.is_cpu ? KERNEL_minor_loop_alone : KERNEL_minor_loop;
  SKW_TRY(accel_launch(cleaner->device, kernel, 1, 1, buffers,
                       sizeof buffers / sizeof(skw_buffer *), p, sizeof *p));
  minor_outcome *outcome = accel_parcel(cleaner, bytes);
  if (!outcome)
    return SKW_ERROR_MEMORY;
  SKW_TRY(fetch(cleaner, RESULTS, outcome, bytes));
  const uint32_t *chosen = (const uint32_t *)(outcome + 1), done = result->iterations;
  if (outcome->iterations > 0) {
    memcpy(request->chosen + done, chosen, outcome->iterations * sizeof *chosen);
    memcpy(request->fluxes + done * planes, chosen + records,
           outcome->iterations * planes * sizeof(float));
  }
  *result = (skw_minor_result){done + outcome->iterations, outcome->strength, outcome->joined};
  return SKW_OK;
}

skw_status accel_iterate(skw_cleaner *cleaner, const skw_minor_request *request,
                         skw_minor_result *result) {
  SKW_TRY(accel_check_features(cleaner->device->services,
                               request->required & ~SKW_FEATURE_SQUARED_JOINING));
  *result = (skw_minor_result){0};
  if (request->list.count == 0)
    return SKW_OK;
  const skw_joining *joining = &request->joining;
  const size_t row = joining->channels * sizeof(float);
  const size_t work = request->list.count * joining->channels * joining->polarizations;
  const size_t at_once = least_of(pieces_of(MOST_LOOP_WORK, work), MOST_ITERATIONS);
  SKW_TRY(reserve(cleaner, GIVEN, (joining->channels + 1) * row));
  SKW_TRY(SEND(cleaner, GIVEN, {joining->weights, row},
               {request->response, request->iterations > 0 ? joining->channels * row : 0}));
  SKW_TRY(reserve(cleaner, RUNS, pieces_of(request->list.count, RUN) * sizeof(run_summary)));
  minor_parameters p = {.psf = shape_of(&request->psf),
                        .count = request->list.count,
                        .channels = joining->channels,
                        .polarizations = joining->polarizations,
                        .positive_only = joining->positive_only,
                        .squared = request->required != 0,
                        .stop_negative = request->stop_negative,
                        .reach = request->reach,
                        .limit = request->limit,
                        .ceiling = request->ceiling};
  size_t asked = 0;
  do {
    p.iterations = least_of(request->iterations - asked, at_once);
    asked += p.iterations;
    SKW_TRY(run_loop(cleaner, request, &p, result));
  } while (result->iterations == asked && asked < request->iterations);
  return SKW_OK;
}

skw_status accel_subtract(skw_cleaner *cleaner, const skw_subtract_request *request) {
  SKW_TRY(accel_check_features(cleaner->device->services, request->required));
  const size_t planes = (size_t)request->polarizations * request->psf.depth;
  const size_t at_once = pieces_of(MOST_SUBTRACTED, most_of(request->list.count * planes, 1));
  for (size_t first = 0; first < request->count; first += at_once) {
    const size_t count = least_of(request->count - first, at_once);
    SKW_TRY(SEND(cleaner, GIVEN, {request->positions + first, count * sizeof(skw_point)},
                 {request->fluxes + first * planes, count * planes * sizeof(float)},
                 {request->reaches + first, count * sizeof(int32_t)}));
    const subtract_parameters p = {shape_of(&request->psf), request->list.count, count,
                                   request->polarizations, request->beyond};
    SKW_TRY(LAUNCH(cleaner->device, subtract_components, p.count, planes, p, request->list.points,
                   request->list.values, request->psf.buffer, cleaner->scratch[GIVEN]));
  }
  return SKW_OK;
}
