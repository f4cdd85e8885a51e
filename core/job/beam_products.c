#include "job/beam_products.h"

#include <string.h>

#include "effects/beams/choice.h"
#include "job/products.h"
#include "operator/beam_passes.h"

skw_status skw_run_prepare_beams(skw_run *run) {
  const skw_job_settings *settings = run->settings;
  if (!skw_job_has_beam(settings))
    return SKW_OK;
  skw_beam_products *own = run->beam_products = skw_allocate_zeroed(1, sizeof *own);
  if (own)
    own->responses =
        skw_allocate_zeroed(run->observation->selection.channels_out + 1, sizeof(float *));
  if (!own || !own->responses)
    return SKW_ERROR_MEMORY;
  own->reuses = settings->reuse_primary_beam && skw_stored_beams_fit(run);
  if (own->reuses)
    return SKW_OK;
  SKW_TRY(skw_observation_beam(run->observation, settings->beam_model, &run->primary_beam));
  const skw_beam_request request = {.model = run->primary_beam,
                                    .use = !settings->grid_with_beam ? SKW_BEAMS_AVERAGED
                                           : settings->predict       ? SKW_BEAMS_PREDICTED
                                                                     : SKW_BEAMS_GRIDDED,
                                    .tolerance = settings->tolerance,
                                    .limit = skw_least_response(settings)};
  return skw_beams_create(run->observation, &run->frame.geometry, &request, &run->beams);
}

void skw_run_release_beams(skw_run *run) {
  skw_beam_products *own = run->beam_products;
  if (own) {
    for (size_t c = 0; own->responses && c <= run->observation->selection.channels_out; c++)
      skw_release(own->responses[c]);
    skw_release(own->responses);
    skw_release(own->stored);
  }
  skw_release(own);
  skw_beams_destroy(run->beams);
  skw_primary_beam_destroy(run->primary_beam);
}

size_t skw_beam_images_held(const skw_job_settings *settings) {
  /* A stored beam is the mean of two files. */
  return settings->grid_with_beam ? SKW_BEAM_WORK_IMAGES : settings->reuse_primary_beam ? 2 : 0;
}

bool skw_beam_product_is_written(const skw_job_settings *settings, skw_product product) {
  switch (product) {
  case SKW_PRODUCT_BEAM:
    return settings->grid_with_beam;
  case SKW_PRODUCT_BEAM_0:
  case SKW_PRODUCT_BEAM_15:
    return settings->apply_primary_beam;
  case SKW_PRODUCT_PSF_PB:
    return settings->save_psf_pb;
  default:
    return skw_job_has_beam(settings) && !settings->psf_only &&
           (product == SKW_PRODUCT_IMAGE_PB || skw_job_has_model(settings));
  }
}

skw_status skw_response_select(skw_run *run, skw_plane_index index) {
  skw_beam_products *own = run->beam_products;
  const bool held =
      own->stored && own->index.interval == index.interval && own->index.channel == index.channel;
  own->index = index;
  if (!own->reuses || held)
    return SKW_OK;
  skw_release(own->stored);
  own->stored = NULL;
  return skw_stored_beam_load(run, index, &own->stored);
}

void skw_response_at(const skw_run *run, size_t first, size_t count, float *response) {
  const skw_beam_products *own = run->beam_products;
  if (own->reuses)
    memcpy(response, own->stored + first, count * sizeof *response);
  else
    skw_beam_grid_expand(&run->beams->grid, own->responses[own->index.channel + 1], first, count,
                         response);
}

typedef struct quotient {
  const skw_run *run;
  const float *pixels; /* NULL for the response itself */
  float below_limit;   /* what they are divided by there */
} quotient;

static void make_quotient(const void *user, size_t first, size_t count, float *values) {
  const quotient *wanted = user;
  const float limit = (float)skw_least_response(wanted->run->settings), low = wanted->below_limit;
  skw_response_at(wanted->run, first, count, values);
  if (!wanted->pixels) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      values[i] = values[i] > 0 ? values[i] : 0; /* interpolation can undershoot at a null */
    return;
  }
  const float *pixels = wanted->pixels + first;
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    values[i] = pixels[i] / (values[i] > limit ? values[i] : low);
}

static skw_status save_quotient(skw_run *run, const skw_plane *plane, skw_product product,
                                const float *pixels) {
  if (!skw_beam_product_is_written(run->settings, product))
    return SKW_OK;
  SKW_TRY(skw_response_select(run, plane->index));
  /* The model stays finite, so that it can be predicted. */
  const quotient wanted = {run, pixels, product == SKW_PRODUCT_MODEL_PB ? INFINITY : NAN};
  return skw_save_source(run, plane, product,
                         &(skw_pixel_source){.make = make_quotient, .user = &wanted});
}

skw_status skw_save_corrected(skw_run *run, const skw_plane *plane, skw_product product,
                              const float *pixels) {
  for (skw_product made = SKW_PRODUCT_PSF_PB; made <= SKW_PRODUCT_IMAGE_PB; made++)
    if (skw_product_origin(made) == product)
      return save_quotient(run, plane, made, pixels);
  return SKW_OK;
}

static skw_status save_response(skw_run *run, const skw_plane *plane) {
  SKW_TRY(save_quotient(run, plane, SKW_PRODUCT_BEAM, NULL));
  SKW_TRY(save_quotient(run, plane, SKW_PRODUCT_BEAM_0, NULL));
  if (!run->settings->apply_primary_beam ||
      skw_save_as_link(run, plane->index, SKW_PRODUCT_BEAM_0, SKW_PRODUCT_BEAM_15))
    return SKW_OK;
  return save_quotient(run, plane, SKW_PRODUCT_BEAM_15, NULL);
}

/* With the weight that its images have in the band's. */
static void add_to_band(const skw_run *run, const float *response,
                        const skw_plane_statistics *more) {
  skw_beam_products *own = run->beam_products;
  skw_statistics_add(&own->band, more);
  const float share =
      own->band.weight_sum > 0 ? (float)(more->weight_sum / own->band.weight_sum) : 1;
  for (size_t i = 0; i < skw_beam_grid_size(&run->beams->grid); i++)
    own->responses[0][i] = (1 - share) * own->responses[0][i] + share * response[i];
}

static skw_status keep_response(skw_run *run, const skw_plane *plane, const float *response) {
  const size_t channel = (size_t)plane->index.channel;
  skw_beam_products *own = run->beam_products;
  const size_t count = skw_beam_grid_size(&run->beams->grid);
  float **mean = own->responses, **kept = own->responses + 1 + channel;
  if (channel == run->division.team_channels.first) {
    own->band = (skw_plane_statistics){0};
  } else if (!run->settings->join_channels) {
    skw_release(kept[-1]);
    kept[-1] = NULL;
  }
  *mean = *mean ? *mean : skw_allocate_zeroed(count, sizeof(float));
  *kept = *kept ? *kept : skw_allocate(count, sizeof(float));
  if (!*mean || !*kept)
    return SKW_ERROR_MEMORY;
  memcpy(*kept, response, count * sizeof(float));
  const skw_plane_statistics statistics = skw_statistics_for_mean(run, plane);
  add_to_band(run, response, &statistics);
  float peak = 0;
  for (size_t i = 0; i < count; i++)
    peak = fmaxf(peak, response[i]);
  if (statistics.weight_sum > 0 && peak <= skw_least_response(run->settings))
    skw_log(run->context, SKW_LOG_WARNING,
            "the primary beam is below -primary-beam-limit all over the image, so the -pb images "
            "will be blank; check the fields' DELAY_DIR");
  return SKW_OK;
}

static skw_status save_band(skw_run *run, int interval) {
  const skw_plane band = {.index = {interval, SKW_CHANNEL_MFS, 0},
                          .statistics = run->beam_products->band};
  return save_response(run, &band);
}

skw_status skw_beam_products_take(skw_run *run, const skw_plane *plane, const float *response) {
  if (!run->beams)
    return SKW_OK;
  const size_t channel = (size_t)plane->index.channel;
  SKW_TRY(keep_response(run, plane, response));
  SKW_TRY(save_response(run, plane));
  const size_t taken = channel + 1 - run->division.team_channels.first;
  if (taken == 1 || taken < run->settings->selection.channels_out)
    return SKW_OK;
  return save_band(run, plane->index.interval);
}

skw_status skw_beam_products_gather(skw_run *run, int interval) {
  if (!run->beams)
    return SKW_OK;
  skw_beam_products *own = run->beam_products;
  const size_t bytes = skw_beam_grid_size(&run->beams->grid) * sizeof(float);
  if (skw_rank(run->ranks) > 0) {
    SKW_TRY(skw_ranks_send(run->ranks, 0, &own->band, sizeof own->band));
    return skw_ranks_send(run->ranks, 0, own->responses[0], bytes);
  }
  float *spent = own->responses[run->division.team_channels.end]; /* of the last own channel */
  for (size_t team = 1; team < run->division.team_count; team++) {
    const size_t leader = skw_division_leader(&run->division, team);
    skw_plane_statistics more;
    SKW_TRY(skw_ranks_receive(run->ranks, leader, &more, sizeof more));
    SKW_TRY(skw_ranks_receive(run->ranks, leader, spent, bytes));
    add_to_band(run, spent, &more);
  }
  return save_band(run, interval);
}
