/* Rounds of subminor loops that the device steers itself: see kernels_cl/rounds.cl.
 *
 * A kernel cannot be told which buffer to read, so the lists are copied into one pair of buffers,
 * and the PSFs, but for the large first one, into another. */
#include <math.h>
#include <string.h>

#include "cleaner.h"

enum {
  /* A turn is one launch of each kernel. Those after the round's end do nothing, so stretches start
   * short and grow. */
  FEWEST_TURNS = 8,
  MOST_TURNS = 128,
  /* Of one turn, so that it ends well within a display driver's watchdog. Work is points times
   * planes times iterations. */
  MOST_ITERATIONS = 1024,
  MOST_WORK = 1 << 30
};

static size_t samples_of(const skw_raster *psf) {
  return (size_t)psf->width * psf->height * psf->depth;
}

static size_t planes_of(const round_parameters *p) {
  return (size_t)p->channels * p->polarizations;
}

/* Returns how many points the lists take. */
static size_t lay_out_lists(const skw_round_request *request, accel_round *round) {
  size_t count = 0, given = 0;
  for (uint32_t s = 0; s < request->list_count; s++) {
    const skw_round_list *list = &request->lists[s];
    const size_t end = count + pieces_of(list->list.count, SLICE) * SLICE;
    round->plan.lists[s] = (round_list){count, end, list->bias, list->patch};
    round->padding[s] = count - given;
    given += list->list.count;
    count = end;
  }
  return count;
}

static bool is_used(const skw_round_request *request, uint32_t from, uint32_t to) {
  return request->lists[from].list.count > 0 && request->lists[to].list.count > 0;
}

/* Whether the PSF takes room of its own among the copies. */
static bool is_copied(const skw_round_request *request, uint32_t from, uint32_t to) {
  if (!is_used(request, from, to) || from + to == 0)
    return false;
  return from <= to || request->lists[from].psfs[to].buffer != request->lists[to].psfs[from].buffer;
}

/* Returns how many floats the copies take. */
static size_t lay_out_psfs(const skw_round_request *request, round_plan *plan) {
  size_t floats = 0;
  for (uint32_t from = 0; from < request->list_count; from++)
    for (uint32_t to = 0; to < request->list_count; to++) {
      const skw_raster *psf = &request->lists[from].psfs[to];
      const bool copied = is_copied(request, from, to);
      plan->psfs[from][to] =
          (round_psf){shape_of(psf), copied ? floats : plan->psfs[to][from].start, 0};
      floats += copied ? samples_of(psf) : 0;
    }
  return floats;
}

static skw_status reserve_copies(skw_cleaner *cleaner, size_t points, size_t numbers,
                                 size_t psf_samples) {
  skw_device *device = cleaner->device;
  skw_buffer **own = cleaner->scratch;
  SKW_TRY(accel_reserve(device, points * sizeof(skw_point), ON_DEVICE, &own[ROUND_POINTS]));
  SKW_TRY(accel_reserve(device, numbers * sizeof(float), ON_DEVICE, &own[ROUND_NUMBERS]));
  return accel_reserve(device, psf_samples * sizeof(float), ON_DEVICE, &own[ROUND_PSFS]);
}

static skw_status copy_lists_and_psfs(skw_cleaner *cleaner, const skw_round_request *request) {
  const accel_round *round = &cleaner->round;
  skw_buffer *const *own = cleaner->scratch;
  for (uint32_t from = 0; from < request->list_count; from++) {
    const skw_round_list *source = &request->lists[from];
    const pack_parameters p = {round->plan.lists[from].first, source->list.count, round->p.count,
                               planes_of(&round->p)};
    SKW_TRY(LAUNCH(cleaner->device, pack_list, p.count, 1, p, source->list.points,
                   source->list.values, source->list.emphasis, own[ROUND_POINTS],
                   own[ROUND_NUMBERS]));
    for (uint32_t to = 0; to < request->list_count; to++) {
      const pack_parameters q = {round->plan.psfs[from][to].start, samples_of(&source->psfs[to]), 0,
                                 0};
      if (is_copied(request, from, to))
        SKW_TRY(LAUNCH(cleaner->device, pack_psf, q.count, 1, q, source->psfs[to].buffer,
                       own[ROUND_PSFS]));
    }
  }
  return SKW_OK;
}

static skw_status send_plan(skw_cleaner *cleaner, const skw_round_request *request) {
  const size_t channels = request->joining.channels;
  round_plan *plan = &cleaner->round.plan;
  memcpy(plan->weights, request->joining.weights, channels * sizeof(float));
  host_array arrays[1 + MOST_LISTS] = {{plan, sizeof *plan}};
  for (uint32_t s = 0; s < request->list_count; s++)
    arrays[1 + s] = (host_array){request->lists[s].response, channels * channels * sizeof(float)};
  SKW_TRY(accel_send_together(cleaner, ROUND_PLAN, 1 + request->list_count, arrays));
  const round_state start = {.progress.limit = INFINITY};
  return SEND(cleaner, ROUND_STATE, {&start, sizeof start});
}

static skw_status launch(skw_cleaner *cleaner, kernel_id kernel, size_t width, bool first) {
  skw_buffer *const *own = cleaner->scratch;
  const skw_buffer *buffers[] = {
      own[ROUND_PLAN], own[ROUND_POINTS], own[ROUND_NUMBERS], cleaner->round.first_psf,
      own[ROUND_PSFS], own[ROUND_STATE],  own[RESULTS]};
  round_parameters *p = &cleaner->round.p;
  p->first = first;
  return accel_launch(cleaner->device, kernel, width, 1, buffers,
                      sizeof buffers / sizeof(skw_buffer *), p, sizeof *p);
}

skw_status accel_begin_round(skw_cleaner *cleaner, const skw_round_request *request,
                             int *accepted) {
  SKW_TRY(accel_check_features(cleaner->device->services,
                               request->required & ~SKW_FEATURE_SQUARED_JOINING));
  const skw_joining *joining = &request->joining;
  const size_t planes = (size_t)joining->channels * joining->polarizations;
  accel_round *round = &cleaner->round;
  *accepted = 0;
  if (request->required) /* squares are joined only in the host's own loops */
    return SKW_OK;
  /* A CPU answers at once, and is faster with a list's summaries than with a group's barriers. */
  if (cleaner->device->traits.is_cpu || request->list_count > MOST_LISTS || planes > MOST_PLANES)
    return SKW_OK;
  const size_t count = lay_out_lists(request, round), numbers = count * (planes + 2);
  const size_t psf_samples = lay_out_psfs(request, &round->plan);
  if (most_of(numbers, psf_samples) > INT32_MAX)
    return SKW_OK;
  const skw_status status = reserve_copies(cleaner, count, numbers, psf_samples);
  if (status != SKW_OK)
    return status == SKW_ERROR_MEMORY ? SKW_OK : status;

  round->first_psf = request->list_count ? request->lists->psfs->buffer : NULL;
  round->turns = FEWEST_TURNS;
  round->p = (round_parameters){
      .lists = request->list_count,
      .count = count,
      .channels = joining->channels,
      .polarizations = joining->polarizations,
      .positive_only = joining->positive_only,
      .stop_negative = request->stop_negative,
      .floor = request->floor,
      .depth = request->depth,
      .slack = request->slack,
      .rise = request->rise,
      .at_once = least_of(pieces_of(MOST_WORK, most_of(count * planes, 1)), MOST_ITERATIONS)};
  SKW_TRY(copy_lists_and_psfs(cleaner, request));
  SKW_TRY(send_plan(cleaner, request));
  *accepted = 1;
  return launch(cleaner, KERNEL_renew_lists, count, true);
}

static skw_status send_reaches(skw_cleaner *cleaner, const int32_t *reaches) {
  accel_round *round = &cleaner->round;
  for (uint32_t from = 0; from < round->p.lists; from++)
    for (uint32_t to = 0; to < round->p.lists; to++) {
      round_psf *psf = &round->plan.psfs[from][to];
      const size_t extent = (most_of(psf->shape.width, psf->shape.height) / 2 + 1)
                            << psf->shape.shift;
      psf->reach = (int)least_of(*reaches++, extent);
    }
  return accel_upload(cleaner->device, cleaner->scratch[ROUND_PLAN], 0, round->plan.psfs,
                      round->p.lists * sizeof *round->plan.psfs);
}

static skw_status fetch_records(skw_cleaner *cleaner, const skw_stretch_request *request,
                                size_t count) {
  const accel_round *round = &cleaner->round;
  const size_t planes = planes_of(&round->p), words = RECORD_HEAD + planes;
  uint32_t *record = accel_parcel(cleaner, count * words * sizeof *record);
  if (!record)
    return SKW_ERROR_MEMORY;
  SKW_TRY(fetch(cleaner, RESULTS, record, count * words * sizeof *record));
  for (size_t i = 0; i < count; i++, record += words) {
    uint32_t list = 0;
    while (list + 1 < round->p.lists && *record >= round->plan.lists[list].end)
      list++;
    request->chosen[i] = *record - round->padding[list];
    memcpy(request->fluxes + i * planes, record + RECORD_HEAD, planes * sizeof(float));
  }
  return SKW_OK;
}

skw_status accel_run_stretch(skw_cleaner *cleaner, const skw_stretch_request *request,
                             skw_stretch_result *result) {
  SKW_TRY(accel_check_features(cleaner->device->services, request->required));
  accel_round *round = &cleaner->round;
  round->p.ceiling = request->ceiling;
  round->p.iterations = request->iterations;
  SKW_TRY(reserve(cleaner, RESULTS,
                  request->iterations * (RECORD_HEAD + planes_of(&round->p)) * sizeof(uint32_t)));
  SKW_TRY(send_reaches(cleaner, request->reaches));
  for (uint32_t turn = 0; turn < round->turns; turn++) {
    SKW_TRY(launch(cleaner, KERNEL_clean_strongest, 1, turn == 0));
    SKW_TRY(launch(cleaner, KERNEL_renew_lists, round->p.count, false));
  }

  round_state state;
  SKW_TRY(fetch(cleaner, ROUND_STATE, &state, sizeof state));
  const round_progress *now = &state.progress;
  *result = (skw_stretch_result){now->iterations, now->loops, 0, now->end == ROUND_NEGATIVE,
                                 now->end == ROUND_RUNNING_AWAY};
  for (uint32_t s = 0; s < round->p.lists; s++) {
    float strength;
    memcpy(&strength, &state.peaks[s], sizeof strength);
    result->peak = fmaxf(result->peak, strength * round->plan.lists[s].bias);
  }
  if (now->iterations < request->iterations)
    round->turns = least_of(2 * (size_t)round->turns, MOST_TURNS);
  return now->iterations > 0 ? fetch_records(cleaner, request, now->iterations) : SKW_OK;
}
