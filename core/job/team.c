#include "job/team.h"

#include <string.h>

#include "job/box_psfs.h"
#include "vis/stokes.h"

typedef struct order {
  enum { MAKE_IMAGES, WRITE_BOX_PSFS, KEEP_MODELS, DISMISS } task;
  skw_image_kind kind;
  skw_range planes;
} order;

static const skw_division *division_of(const skw_group *group) {
  return &group->task->setup->division;
}

static bool divides_channels(const skw_group *group) {
  return division_of(group)->within_team == SKW_SPLIT_CHANNELS;
}

static size_t channel_of(const skw_group *group, size_t plane) {
  return group->range.channels.first + plane % group->channels;
}

static size_t owner_of(const skw_group *group, size_t plane) {
  return skw_division_owner(division_of(group), channel_of(group, plane));
}

static bool is_own(const skw_group *group, size_t plane) {
  return owner_of(group, plane) == skw_rank(division_of(group)->team);
}

/* Whether this member is at one end of the plane's way between the leader and another owner. */
static bool travels(const skw_group *group, size_t plane) {
  return divides_channels(group) && is_own(group, plane) != skw_division_leads(division_of(group));
}

/* From the leader to whoever has samples of the plane. */
static skw_status pass_out(const skw_group *group, size_t plane, void *data, size_t bytes) {
  const skw_division *division = division_of(group);
  if (!travels(group, plane))
    return skw_ranks_broadcast(skw_same_planes(division), data, bytes);
  return skw_division_leads(division)
             ? skw_ranks_send(division->team, owner_of(group, plane), data, bytes)
             : skw_ranks_receive(division->team, 0, data, bytes);
}

static skw_status pass_back(const skw_group *group, size_t plane, void *data, size_t bytes) {
  const skw_division *division = division_of(group);
  if (!travels(group, plane))
    return SKW_OK;
  return skw_division_leads(division)
             ? skw_ranks_receive(division->team, owner_of(group, plane), data, bytes)
             : skw_ranks_send(division->team, 0, data, bytes);
}

skw_status skw_team_describe(skw_group *group, size_t c) {
  const size_t channel = channel_of(group, c);
  for (size_t i = c; i < group->plane_count; i += group->channels) {
    skw_plane_statistics *statistics = &group->planes[i].statistics;
    if (is_own(group, i))
      *statistics = *skw_operator_statistics(group->op, channel, i / group->channels);
    SKW_TRY(pass_back(group, i, statistics, sizeof *statistics));
  }
  if (group->response_size == 0)
    return SKW_OK;
  float *response = group->responses + c * group->response_size;
  const size_t bytes = group->response_size * sizeof *response;
  if (is_own(group, c))
    memcpy(response, skw_operator_response(group->op, channel), bytes);
  return pass_back(group, c, response, bytes);
}

static bool takes_model(skw_image_kind kind) {
  return kind == SKW_IMAGE_RESIDUAL || kind == SKW_IMAGE_UPDATE;
}

static skw_status draw_model(skw_group *group, skw_image_kind kind, size_t plane, skw_mirror *terms,
                             skw_plane_model *model) {
  if (kind != SKW_IMAGE_UPDATE)
    return skw_group_model(group, plane, skw_job_model_terms(group->task->setup->settings), terms,
                           model);
  *model = (skw_plane_model){1, {terms}};
  SKW_TRY(skw_group_model_image(group, terms));
  return SKW_TIMED(
      group->context, "draw model",
      skw_deconvolver_draw_change(group->deconvolver, plane % group->set_size, terms->buffer));
}

/* The leader draws a plane's model into `terms`, and the others get it there. */
static skw_status share_model(skw_group *group, skw_image_kind kind, size_t plane,
                              skw_mirror *terms, skw_plane_model *model) {
  const skw_division *division = division_of(group);
  const bool leads = skw_division_leads(division);
  if (leads)
    SKW_TRY(draw_model(group, kind, plane, terms, model));
  if (!skw_same_planes(division) && !travels(group, plane))
    return SKW_OK;
  SKW_TRY(pass_out(group, plane, &model->term_count, sizeof model->term_count));
  for (size_t t = 0; t < model->term_count; t++) {
    const skw_mirror *term = model->terms[t] = leads ? model->terms[t] : &terms[t];
    SKW_TRY(leads ? skw_mirror_fetch(term)
                  : skw_image_create(group->primary, group->pixels, &terms[t]));
    SKW_TRY(pass_out(group, plane, term->host, term->bytes));
    SKW_TRY(leads ? SKW_OK : skw_mirror_push(term));
  }
  return SKW_OK;
}

/* A member holds its models until it has them all, so that nobody waits while another computes. */
typedef struct received_model {
  skw_mirror terms[SKW_MAX_MODEL_TERMS];
  skw_plane_model model;
} received_model;

static skw_status operate(skw_group *group, skw_image_kind kind, size_t plane,
                          const skw_plane_model *model, const skw_mirror *image) {
  const size_t channel = channel_of(group, plane), polarization = plane / group->channels;
  if (kind == SKW_IMAGE_PSF)
    return skw_operator_psf(group->op, channel, image->buffer);
  if (kind == SKW_IMAGE_SAVED_DIRTY &&
      skw_is_cross_hand(group->task->setup->names.polarizations[polarization]))
    return skw_operator_lone_hand(group->op, channel, polarization, image->buffer);
  if (kind != SKW_IMAGE_UPDATE)
    return skw_operator_residual(group->op, channel, polarization, model, image->buffer);
  /* Where rows are divided, the leader has the last residual, and the others add to it. */
  if (!skw_division_leads(division_of(group)) && !divides_channels(group))
    SKW_TRY(skw_buffer_zero(group->primary, image->buffer, image->bytes));
  return skw_operator_update(group->op, channel, polarization, model, image->buffer);
}

static skw_status image_own_part(skw_group *group, skw_image_kind kind, size_t plane,
                                 skw_plane_model model, skw_mirror *image) {
  SKW_TRY(skw_check_cancelled(group->context));
  if (takes_model(kind) && !travels(group, plane))
    SKW_TRY(share_model(group, kind, plane, group->terms, &model));
  SKW_TRY(skw_image_create(group->primary, group->pixels, image));
  SKW_TRY(operate(group, kind, plane, &model, image));
  skw_ranks *sharers = skw_same_planes(division_of(group));
  if (!sharers)
    return SKW_OK;
  SKW_TRY(skw_mirror_fetch(image));
  SKW_TRY(skw_ranks_sum_to_first(sharers, image->host, group->pixels));
  return skw_rank(sharers) == 0 ? skw_mirror_push(image) : SKW_OK;
}

static skw_status note_model(skw_group *group, size_t plane, skw_plane_model model) {
  if (!travels(group, plane))
    SKW_TRY(share_model(group, SKW_IMAGE_RESIDUAL, plane, group->terms, &model));
  return skw_operator_note_model(group->op, channel_of(group, plane), plane / group->channels,
                                 &model);
}

static skw_status return_image(skw_group *group, size_t plane, skw_mirror *image) {
  const bool leads = skw_division_leads(division_of(group));
  SKW_TRY(leads ? skw_image_create(group->primary, group->pixels, image) : skw_mirror_fetch(image));
  SKW_TRY(pass_back(group, plane, image->host, image->bytes));
  return leads ? skw_mirror_push(image) : SKW_OK;
}

static skw_status make_images(skw_group *group, const order *given, received_model *received,
                              skw_mirror *images) {
  const size_t first = given->planes.first, count = skw_range_size(given->planes);
  const bool leads = skw_division_leads(division_of(group));
  /* A member that only adds its rows to each image needs but one. */
  const size_t step = leads || divides_channels(group);
  for (size_t i = 0; i < count; i++)
    if (takes_model(given->kind) && travels(group, first + i))
      SKW_TRY(share_model(group, given->kind, first + i, leads ? group->terms : received[i].terms,
                          &received[i].model));
  for (size_t i = 0; takes_model(given->kind) && skw_operator_mixes(group->op) && i < count; i++)
    if (is_own(group, first + i))
      SKW_TRY(note_model(group, first + i, received[i].model));
  for (size_t i = 0; i < count; i++)
    if (is_own(group, first + i))
      SKW_TRY(image_own_part(group, given->kind, first + i, received[i].model, images + step * i));
  for (size_t i = 0; i < count; i++)
    if (travels(group, first + i))
      SKW_TRY(return_image(group, first + i, &images[i]));
  return SKW_OK;
}

static skw_status keep_model(skw_group *group, size_t plane) {
  skw_plane_model model = {0};
  if (is_own(group, plane) || travels(group, plane))
    SKW_TRY(share_model(group, SKW_IMAGE_RESIDUAL, plane, group->terms, &model));
  if (!is_own(group, plane))
    return SKW_OK;
  skw_model_index index = {group->range.interval, channel_of(group, plane), plane / group->channels,
                           0};
  for (; index.term < model.term_count; index.term++) {
    const skw_mirror *term = model.terms[index.term];
    SKW_TRY(skw_mirror_fetch(term));
    SKW_TRY(skw_pending_models_put(group->pending, group->context, index, term->host));
  }
  if (index.polarization > 0)
    return SKW_OK;
  return skw_pending_models_put_response(group->pending, index.interval, index.channel,
                                         group->planes[plane].response);
}

static skw_status carry_out(skw_group *group, const order *given, skw_mirror *images) {
  for (size_t plane = given->planes.first; given->task == KEEP_MODELS && plane < given->planes.end;
       plane++)
    SKW_TRY(keep_model(group, plane));
  for (size_t c = 0; given->task == WRITE_BOX_PSFS && c < group->channels; c++)
    if (is_own(group, c))
      SKW_TRY(skw_box_psfs_write(group, c));
  if (given->task != MAKE_IMAGES)
    return SKW_OK;
  const size_t count = skw_range_size(given->planes);
  received_model *received = skw_allocate_zeroed(count, sizeof *received);
  if (!received)
    return SKW_ERROR_MEMORY;
  const skw_status status = make_images(group, given, received, images);
  for (size_t i = 0; i < count; i++)
    skw_images_release(received[i].terms, SKW_MAX_MODEL_TERMS);
  skw_release(received);
  return status;
}

static skw_status command(skw_group *group, order given, skw_mirror *images) {
  SKW_TRY(skw_ranks_broadcast(division_of(group)->team, &given, sizeof given));
  return carry_out(group, &given, images);
}

skw_status skw_team_image(skw_group *group, skw_image_kind kind, skw_range planes,
                          skw_mirror *images) {
  return command(group, (order){MAKE_IMAGES, kind, planes}, images);
}

skw_status skw_team_write_box_psfs(skw_group *group) {
  if (skw_job_psf_boxes(group->task->setup->settings) == 0)
    return SKW_OK;
  return SKW_TIMED(group->context, "psf",
                   command(group, (order){.task = WRITE_BOX_PSFS}, group->residuals));
}

skw_status skw_team_keep_models(skw_group *group, skw_range planes) {
  return command(group, (order){KEEP_MODELS, .planes = planes}, group->residuals);
}

skw_status skw_team_dismiss(skw_group *group) {
  return command(group, (order){.task = DISMISS}, group->residuals);
}

skw_status skw_team_follow(skw_group *group) {
  static const char *const stages[] = {"psf", "dirty", "dirty", "major cycles", "major cycles"};
  const skw_range own = group->task->own_parts[group->place].channels;
  for (size_t channel = own.first; channel < own.end; channel++)
    SKW_TRY(skw_team_describe(group, channel - group->range.channels.first));
  for (;;) {
    order given;
    SKW_TRY(skw_ranks_broadcast(division_of(group)->team, &given, sizeof given));
    if (given.task == DISMISS)
      return SKW_OK;
    const char *stage = given.task == KEEP_MODELS ? "model column" : stages[given.kind];
    SKW_TRY(SKW_TIMED(group->context, stage, carry_out(group, &given, group->residuals)));
  }
}
