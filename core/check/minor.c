/* Cases for the clean group's work on short lists. */
#include <stdlib.h>

#include "check/rasters.h"

static const double limit = 2e-5;

enum { SIDE = 48, MAX_PLANES = 6, ITERATIONS = 60 };

typedef struct list {
  skw_short_list device;
  size_t channels, planes;
  skw_point *points;
  float *values, *emphasis;
  skw_twin psf;
} list;

/* About half the points of a square, and a lopsided PSF that is smaller than their spread. */
static list draw_list(skw_case *c, uint32_t channels, uint32_t polarizations, uint32_t shift) {
  const skw_raster square = {NULL, SIDE, SIDE, 1, shift};
  list made = {.channels = channels, .planes = (size_t)channels * polarizations};
  made.points = skw_case_array(c, (size_t)SIDE * SIDE, sizeof *made.points);
  size_t count = 0;
  for (size_t i = 0; i < (size_t)SIDE * SIDE; i++)
    if (skw_random_below(&c->random, 2))
      made.points[count++] = skw_raster_point(&square, i);
  made.values = skw_case_noise(c, count * made.planes, -0.9, 1);
  made.emphasis = channels > 1 ? skw_case_noise(c, count, 0.5, 1.5) : NULL;
  made.psf = skw_twin_noise(c, (skw_raster){NULL, 61, 54, channels, shift}, -0.02, 0.02);
  for (size_t channel = 0; channel < channels; channel++)
    made.psf.host[(27UL * 61 + 30) * channels + channel] = 1;
  made.psf.raster.buffer = skw_case_buffer(c, made.psf.host, made.psf.count * sizeof(float));
  made.device = (skw_short_list){
      count, skw_case_buffer(c, made.points, count * sizeof *made.points),
      skw_case_buffer(c, made.values, count * made.planes * sizeof(float)),
      made.emphasis ? skw_case_buffer(c, made.emphasis, count * sizeof(float)) : NULL};
  return made;
}

static void take_off(const list *from, skw_point position, const float *fluxes, int32_t beyond,
                     int32_t reach) {
  for (size_t n = 0; n < from->device.count; n++) {
    const int32_t dx = abs(from->points[n].x - position.x),
                  dy = abs(from->points[n].y - position.y);
    const int32_t distance = dx > dy ? dx : dy;
    for (size_t p = 0; distance > beyond && distance <= reach && p < from->planes; p++)
      from->values[n * from->planes + p] -=
          fluxes[p] *
          (float)skw_twin_between(&from->psf, from->points[n], position, p % from->channels);
  }
}

static double strength_at(const list *of, const skw_joining *joining, size_t n) {
  return skw_true_strength(joining, skw_true_joined(joining, &of->values[n * of->planes]),
                           of->emphasis ? of->emphasis[n] : 1);
}

static size_t strongest(const list *of, const skw_joining *joining) {
  size_t best = 0;
  for (size_t n = 1; n < of->device.count; n++)
    if (strength_at(of, joining, n) > strength_at(of, joining, best))
      best = n;
  return best;
}

static bool must_stop(const list *of, const skw_minor_request *request, size_t k) {
  const double strength = strength_at(of, &request->joining, k);
  return strength <= request->limit || strength > request->ceiling ||
         (request->stop_negative &&
          skw_true_joined(&request->joining, &of->values[k * of->planes]) < 0);
}

/* Holds the fluxes found at point k to the response, and gives the true ones. */
static skw_status check_fluxes(skw_case *c, const list *truth, const float *response, size_t k,
                               const float *found, float fluxes[MAX_PLANES]) {
  const size_t channels = truth->channels;
  for (size_t p = 0; p < truth->planes; p++)
    for (size_t d = 0; d < channels; d++)
      fluxes[p] += response[p % channels * channels + d] *
                   truth->values[k * truth->planes + p / channels * channels + d];
  return skw_case_within(c, "a component's flux", skw_relative_error(found, fluxes, truth->planes),
                         limit);
}

/* Follows the backend's own choice, since rounding may rightly tip a near tie either way. */
static skw_status replay_iteration(skw_case *c, const list *truth, const skw_minor_request *request,
                                   size_t iteration) {
  const size_t k = request->chosen[iteration];
  if (k >= truth->device.count)
    return skw_case_expect(false, "each component is on the list");
  const double peak = strength_at(truth, &request->joining, strongest(truth, &request->joining));
  SKW_TRY(skw_case_within(c, "the peak chosen", peak - strength_at(truth, &request->joining, k),
                          limit));
  SKW_TRY(skw_case_expect(!must_stop(truth, request, k), "the loop stops when it should"));
  float fluxes[MAX_PLANES] = {0};
  SKW_TRY(check_fluxes(c, truth, request->response, k, &request->fluxes[iteration * truth->planes],
                       fluxes));
  take_off(truth, truth->points[k], fluxes, -1, request->reach);
  return SKW_OK;
}

static skw_status run_and_replay(skw_case *c, const list *truth, const skw_minor_request *request) {
  skw_minor_result result = {UINT32_MAX, NAN, NAN};
  SKW_CASE_TRY(c, c->backend->clean->iterate(c->cleaner, request, &result));
  SKW_TRY(skw_case_expect(result.iterations <= request->iterations, "it keeps to its iterations"));
  for (size_t iteration = 0; iteration < result.iterations; iteration++)
    SKW_TRY(replay_iteration(c, truth, request, iteration));
  const size_t k = strongest(truth, &request->joining);
  SKW_TRY(skw_case_expect(result.iterations == request->iterations || must_stop(truth, request, k),
                          "the loop goes on until it must stop"));
  const float found[] = {result.strength, result.joined};
  const float peak[] = {
      (float)strength_at(truth, &request->joining, k),
      (float)skw_true_joined(&request->joining, &truth->values[k * truth->planes])};
  SKW_TRY(skw_case_within(c, "the last peak", skw_relative_error(found, peak, 2), limit));
  return skw_case_compare(c, "the list afterwards", truth->device.values, truth->values,
                          truth->device.count * truth->planes, limit);
}

static skw_minor_request request_for(skw_case *c, const list *of) {
  static const float one[] = {1}, three[] = {0.5F, 0.2F, 0.3F}, gain[] = {0.3F};
  static const float fit[] = {0.25F, 0.1F, -0.05F, 0.08F, 0.1F, 0.12F, -0.04F, 0.09F, 0.25F};
  return (skw_minor_request){
      .struct_size = sizeof(skw_minor_request),
      .joining = {(uint32_t)of->channels, (uint32_t)(of->planes / of->channels),
                  of->channels > 1 ? three : one, 0},
      .list = of->device,
      .psf = of->psf.raster,
      .response = of->channels > 1 ? fit : gain,
      .reach = SKW_CLEAN_EVERYWHERE,
      .ceiling = 100,
      .iterations = ITERATIONS,
      .chosen = skw_case_array(c, ITERATIONS, sizeof(uint32_t)),
      .fluxes = skw_case_array(c, ITERATIONS * of->planes, sizeof(float)),
  };
}

enum { PLAIN, JOINED, NEARBY, POSITIVE, LIMIT, CEILING, NEGATIVE };

static skw_status iterate(skw_case *c, int variant) {
  const list truth =
      variant == JOINED ? draw_list(c, 3, 2, 0) : draw_list(c, 1, 1, variant == NEARBY);
  skw_minor_request request = request_for(c, &truth);
  request.reach = variant == NEARBY ? 22 : request.reach;
  request.joining.positive_only = variant == POSITIVE;
  request.limit = variant == LIMIT ? 0.98F : 0;
  request.ceiling = variant == CEILING ? 1.005F : request.ceiling;
  request.stop_negative = variant == NEGATIVE;
  SKW_TRY(skw_case_cleaner(c));
  /* The second call carries on from the first, and the third only looks. */
  SKW_TRY(run_and_replay(c, &truth, &request));
  SKW_TRY(run_and_replay(c, &truth, &request));
  request.iterations = 0;
  return run_and_replay(c, &truth, &request);
}

static skw_status odd_lists(skw_case *c, int variant) {
  (void)variant;
  const skw_clean_group *group = c->backend->clean;
  list truth = draw_list(c, 1, 1, 0);
  truth.values[1] = NAN;
  truth.values[301] = -2;
  truth.values[302] = truth.values[900] = 2;
  truth.device.values = skw_case_buffer(c, truth.values, truth.device.count * sizeof(float));
  skw_minor_request request = request_for(c, &truth);
  skw_minor_result result = {0};
  request.iterations = 1;
  SKW_TRY(skw_case_cleaner(c));
  SKW_TRY(group->iterate(c->cleaner, &request, &result));
  SKW_TRY(skw_case_expect(result.iterations == 1 && *request.chosen == 301,
                          "the first of equal peaks is taken, and NaN never"));
  request.list.count = 0;
  SKW_TRY(group->iterate(c->cleaner, &request, &result));
  SKW_TRY(skw_case_expect(result.iterations == 0 && result.strength == 0 && result.joined == 0,
                          "an empty list gives zeros"));
  request.required = SKW_UNKNOWN_FEATURE;
  return skw_case_refused(group->iterate(c->cleaner, &request, &result), "iterate");
}

static skw_status subtract(skw_case *c, int joined) {
  enum { COUNT = 23 };
  list truth = joined ? draw_list(c, 3, 2, 0) : draw_list(c, 1, 1, 0);
  truth.psf.raster.shift = joined ? 2 : 0;
  skw_point positions[COUNT];
  int32_t reaches[COUNT];
  skw_subtract_request request = {.struct_size = sizeof request,
                                  .polarizations = joined ? 2 : 1,
                                  .list = truth.device,
                                  .psf = truth.psf.raster,
                                  .count = COUNT,
                                  .positions = positions,
                                  .fluxes = skw_case_noise(c, COUNT * truth.planes, -3, 3),
                                  .reaches = reaches,
                                  .beyond = joined ? 3 : -1};
  for (size_t k = 0; k < COUNT; k++) {
    positions[k] = truth.points[skw_random_below(&c->random, truth.device.count)];
    reaches[k] = k % 2 ? SKW_CLEAN_EVERYWHERE : (int32_t)k;
    take_off(&truth, positions[k], &request.fluxes[k * truth.planes], request.beyond, reaches[k]);
  }
  SKW_TRY(skw_case_cleaner(c));
  SKW_TRY(c->backend->clean->subtract(c->cleaner, &request));
  request.count = 0;
  SKW_TRY(c->backend->clean->subtract(c->cleaner, &request));
  SKW_TRY(skw_case_compare(c, "subtract", truth.device.values, truth.values,
                           truth.device.count * truth.planes, limit));
  request.required = SKW_UNKNOWN_FEATURE;
  return skw_case_refused(c->backend->clean->subtract(c->cleaner, &request), "subtract");
}

/* A fine list, an empty one and a coarse one. One coarse PSF serves all that cross between them. */
enum { LISTS = 3 };

typedef struct round_case {
  list truth[LISTS];
  skw_twin psfs[LISTS][LISTS];
  skw_raster rasters[LISTS][LISTS];
  skw_round_list lists[LISTS];
  skw_round_request request;
  skw_minor_request loop;
} round_case;

static round_case *draw_round(skw_case *c, bool joined) {
  round_case *made = skw_case_array(c, 1, sizeof *made);
  list *truth = made->truth;
  truth[0] = truth[1] = draw_list(c, joined ? 3 : 1, joined ? 2 : 1, 0);
  truth[1].device.count = 0;
  truth[2] = draw_list(c, joined ? 3 : 1, joined ? 2 : 1, 1);
  made->loop = request_for(c, truth);
  const skw_twin cross =
      skw_twin_noise(c, (skw_raster){NULL, 21, 24, (uint32_t)truth->channels, 2}, -0.02, 0.02);
  for (size_t from = 0; from < LISTS; from++) {
    for (size_t to = 0; to < LISTS; to++) {
      made->psfs[from][to] = from == to ? truth[from].psf : cross;
      made->rasters[from][to] = made->psfs[from][to].raster;
    }
    made->lists[from] = (skw_round_list){truth[from].device, from ? 1.02F : 1, made->loop.response,
                                         SKW_CLEAN_EVERYWHERE, made->rasters[from]};
  }
  made->request = (skw_round_request){sizeof made->request, .joining = made->loop.joining,
                                      .list_count = LISTS,  .lists = made->lists,
                                      .depth = 0.03F,       .slack = 0.99F,
                                      .rise = 1.5F};
  return made;
}

static double list_peak(const round_case *of, size_t s) {
  const list *truth = &of->truth[s];
  const skw_joining *joining = &of->request.joining;
  return truth->device.count ? strength_at(truth, joining, strongest(truth, joining)) : 0;
}

static double round_peak(const round_case *of) {
  double peak = 0;
  for (size_t s = 0; s < LISTS; s++)
    peak = fmax(peak, of->lists[s].bias * list_peak(of, s));
  return peak;
}

static skw_status replay_component(skw_case *c, const round_case *of, size_t k,
                                   const float *found) {
  size_t s = 0;
  for (; s < LISTS && k >= of->truth[s].device.count; s++)
    k -= of->truth[s].device.count;
  if (s == LISTS)
    return skw_case_expect(false, "each component is on a list");
  /* Sidelobes may since have lifted points that the backend left out of its search. */
  const double strength = strength_at(&of->truth[s], &of->request.joining, k);
  SKW_TRY(skw_case_expect(strength > 0.9 * list_peak(of, s) &&
                              strength * of->lists[s].bias > of->request.floor - limit,
                          "each component is among the strongest, and above the floor"));
  float fluxes[MAX_PLANES] = {0};
  SKW_TRY(check_fluxes(c, &of->truth[s], of->lists[s].response, k, found, fluxes));
  for (size_t to = 0; to < LISTS; to++) {
    list target = of->truth[to];
    target.psf = of->psfs[s][to];
    take_off(&target, of->truth[s].points[k], fluxes, -1, to == s ? SKW_CLEAN_EVERYWHERE : 25);
  }
  return SKW_OK;
}

static skw_status run_stretch(skw_case *c, const round_case *of, float ceiling,
                              skw_stretch_result *result) {
  int32_t reaches[LISTS * LISTS];
  for (size_t n = 0; n < (size_t)LISTS * LISTS; n++)
    reaches[n] = n / LISTS == n % LISTS ? SKW_CLEAN_EVERYWHERE : 25;
  const skw_stretch_request request = {
      sizeof request, 0, reaches, ceiling, ITERATIONS / 3, of->loop.chosen, of->loop.fluxes};
  SKW_TRY(c->backend->clean->run_stretch(c->cleaner, &request, result));
  SKW_TRY(skw_case_expect(result->iterations <= request.iterations, "it keeps to its iterations"));
  for (size_t i = 0; i < result->iterations; i++)
    SKW_TRY(replay_component(c, of, request.chosen[i], request.fluxes + i * of->truth->planes));
  return skw_case_within(c, "the peak afterwards", fabs(result->peak - round_peak(of)), limit);
}

static skw_status run_round(skw_case *c, int variant) {
  const skw_clean_group *group = c->backend->clean;
  round_case *made = draw_round(c, variant == JOINED);
  if (variant == NEGATIVE)
    made->truth[2].values[7] = -0.995F;
  made->lists[2].list.values = skw_case_buffer(
      c, made->truth[2].values, made->truth[2].device.count * made->truth->planes * sizeof(float));
  made->request.stop_negative = variant == NEGATIVE;
  made->request.floor = (variant == JOINED ? 0.8F : 0.95F) * (float)round_peak(made);
  int accepted = 0;
  SKW_TRY(skw_case_cleaner(c));
  if (SKW_CLEAN_HAS(group, begin_round))
    SKW_TRY(group->begin_round(c->cleaner, &made->request, &accepted));
  c->needless = !accepted;
  if (c->needless)
    return SKW_OK;
  skw_stretch_result result = {.peak = INFINITY};
  for (int stretch = 0; result.peak > made->request.floor && !result.negative; stretch++) {
    SKW_TRY(run_stretch(c, made, variant == CEILING ? 0.5F : INFINITY, &result));
    SKW_TRY(skw_case_expect(result.running_away == (variant == CEILING) && stretch < 100,
                            "it runs away only above the ceiling, and comes to an end"));
    if (result.running_away)
      return skw_case_expect(result.iterations == 0, "nothing is taken above the ceiling");
  }
  return skw_case_expect(result.negative == (variant == NEGATIVE), "only a negative ends it early");
}

const skw_case_entry skw_minor_cases[] = {
    {"clean/minor cycle", iterate, PLAIN},
    {"clean/minor cycle of joined planes", iterate, JOINED},
    {"clean/minor cycle with a short reach", iterate, NEARBY},
    {"clean/minor cycle, positive only", iterate, POSITIVE},
    {"clean/stop at the limit", iterate, LIMIT},
    {"clean/stop at the ceiling", iterate, CEILING},
    {"clean/stop at a negative", iterate, NEGATIVE},
    {"clean/ties, NaN and an empty list", odd_lists, 0},
    {"clean/subtract", subtract, 0},
    {"clean/subtract with interpolation", subtract, 1},
    {"clean/round of several lists", run_round, PLAIN},
    {"clean/round of joined planes", run_round, JOINED},
    {"clean/round that meets its ceiling", run_round, CEILING},
    {"clean/round that meets a negative", run_round, NEGATIVE},
    {0},
};
