#include "job/team.h"

#include <string.h>

typedef struct order {
  bool finishes;
  skw_image_kind kind;
  size_t first, count; /* planes */
} order;

static const skw_division *division_of(const skw_group *group) {
  return &group->run->division;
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

static skw_plane_group own_range(const skw_group *group) {
  const skw_range channels =
      divides_channels(group) ? division_of(group)->channels : group->range.channels;
  return (skw_plane_group){group->range.interval, channels};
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

skw_status skw_team_load(skw_group *group) {
  const skw_plane_group range = own_range(group);
  return SKW_TIMED(group->run->context, "read", skw_operator_load(group->run->op, &range));
}

skw_status skw_team_describe(skw_group *group, size_t channel, float *response) {
  const skw_run *run = group->run;
  const size_t first = channel - group->range.channels.first;
  for (size_t i = first; i < group->plane_count; i += group->channels) {
    skw_plane_statistics *statistics = &group->planes[i].statistics;
    if (is_own(group, i))
      *statistics = *skw_operator_statistics(run->op, channel, i / group->channels);
    SKW_TRY(pass_back(group, i, statistics, sizeof *statistics));
  }
  if (!run->beams)
    return SKW_OK;
  const size_t bytes = skw_beam_grid_size(&run->beams->grid) * sizeof *response;
  if (is_own(group, first))
    memcpy(response, skw_operator_response(run->op, channel), bytes);
  return pass_back(group, first, response, bytes);
}

/* The leader draws a plane's model into `terms`, and the others get it there. */
static skw_status share_model(skw_group *group, size_t plane, skw_mirror *terms,
                              skw_plane_model *model) {
  const skw_division *division = division_of(group);
  const bool leads = skw_division_leads(division);
  if (leads)
    SKW_TRY(skw_group_model(group, plane, skw_job_model_terms(group->run->settings), terms, model));
  if (!skw_same_planes(division) && !travels(group, plane))
    return SKW_OK;
  SKW_TRY(pass_out(group, plane, &model->term_count, sizeof model->term_count));
  for (size_t t = 0; t < model->term_count; t++) {
    const skw_mirror *term = leads ? skw_group_term(group, plane, terms, model, t) : &terms[t];
    SKW_TRY(leads ? skw_mirror_fetch(term) : skw_image_create(group->run, &terms[t]));
    SKW_TRY(pass_out(group, plane, term->host, term->bytes));
    SKW_TRY(leads ? SKW_OK : skw_mirror_push(term));
    model->terms[t] = term->buffer;
  }
  return SKW_OK;
}

/* Models that a member holds until it has them all, so that nobody waits while another computes. */
typedef struct shelf {
  skw_mirror *terms;       /* [plane_count][SKW_MAX_MODEL_TERMS] */
  skw_plane_model *models; /* [channel][polarization], as the operator takes them */
} shelf;

static skw_plane_model *shelved(const skw_group *group, const shelf *held, size_t plane) {
  const size_t polarizations = group->plane_count / group->channels;
  return &held->models[plane % group->channels * polarizations + plane / group->channels];
}

static skw_status shelve(skw_group *group, shelf *held, size_t plane) {
  skw_plane_model sent;
  if (!is_own(group, plane))
    return travels(group, plane) ? share_model(group, plane, group->terms, &sent) : SKW_OK;
  return share_model(group, plane, held->terms + plane * SKW_MAX_MODEL_TERMS,
                     shelved(group, held, plane));
}

static skw_status image_own_part(skw_group *group, skw_image_kind kind, size_t plane,
                                 const shelf *held, skw_mirror *image) {
  skw_run *run = group->run;
  skw_plane_model model = *shelved(group, held, plane);
  SKW_TRY(skw_check_cancelled(run->context));
  if (kind == SKW_IMAGE_RESIDUAL && !travels(group, plane))
    SKW_TRY(share_model(group, plane, group->terms, &model));
  SKW_TRY(skw_image_create(run, image));
  const size_t channel = channel_of(group, plane);
  SKW_TRY(kind == SKW_IMAGE_PSF ? skw_operator_psf(run->op, channel, image->buffer)
                                : skw_operator_residual(run->op, channel, plane / group->channels,
                                                        &model, image->buffer));
  skw_ranks *sharers = skw_same_planes(&run->division);
  if (!sharers)
    return SKW_OK;
  SKW_TRY(skw_mirror_fetch(image));
  SKW_TRY(skw_ranks_sum_to_first(sharers, image->host, skw_run_pixels(run)));
  return skw_rank(sharers) == 0 ? skw_mirror_push(image) : SKW_OK;
}

static skw_status return_image(skw_group *group, size_t plane, skw_mirror *image) {
  const bool leads = skw_division_leads(division_of(group));
  SKW_TRY(leads ? skw_image_create(group->run, image) : skw_mirror_fetch(image));
  SKW_TRY(pass_back(group, plane, image->host, image->bytes));
  return leads ? skw_mirror_push(image) : SKW_OK;
}

static skw_status make_images(skw_group *group, const order *given, shelf *held,
                              skw_mirror *images) {
  const size_t first = given->first, end = first + given->count;
  /* A member that only adds its rows to each image needs but one. */
  const size_t step = skw_division_leads(division_of(group)) || divides_channels(group);
  for (size_t plane = first; plane < end; plane++)
    if (given->kind == SKW_IMAGE_RESIDUAL && travels(group, plane))
      SKW_TRY(shelve(group, held, plane));
  for (size_t plane = first; plane < end; plane++)
    if (is_own(group, plane))
      SKW_TRY(image_own_part(group, given->kind, plane, held, images + step * (plane - first)));
  for (size_t plane = first; plane < end; plane++)
    if (travels(group, plane))
      SKW_TRY(return_image(group, plane, &images[plane - first]));
  return SKW_OK;
}

static skw_status write_model_column(skw_group *group, shelf *held) {
  skw_images_release(group->residuals, group->set_size);
  for (size_t plane = 0; plane < group->plane_count; plane++)
    SKW_TRY(shelve(group, held, plane));
  skw_images_release(group->terms, SKW_MAX_MODEL_TERMS);
  const skw_plane_group range = own_range(group);
  return skw_operator_predict(
      group->run->op, &range,
      shelved(group, held, range.channels.first - group->range.channels.first));
}

static skw_status carry_out(skw_group *group, const order *given, skw_mirror *images) {
  if (given->finishes && !skw_job_updates_model(group->run->settings))
    return SKW_OK;
  const size_t term_count = group->plane_count * SKW_MAX_MODEL_TERMS;
  shelf held = {skw_allocate_zeroed(term_count, sizeof *held.terms),
                skw_allocate_zeroed(group->plane_count, sizeof *held.models)};
  skw_status status = SKW_ERROR_MEMORY;
  if (held.terms && held.models)
    status = given->finishes ? write_model_column(group, &held)
                             : make_images(group, given, &held, images);
  skw_images_release(held.terms, term_count);
  skw_release(held.terms);
  skw_release(held.models);
  return status;
}

static skw_status command(skw_group *group, order given, skw_mirror *images) {
  SKW_TRY(skw_ranks_broadcast(division_of(group)->team, &given, sizeof given));
  return carry_out(group, &given, images);
}

skw_status skw_team_image(skw_group *group, skw_image_kind kind, size_t first, size_t count,
                          skw_mirror *images) {
  return command(group, (order){false, kind, first, count}, images);
}

skw_status skw_team_finish(skw_group *group) {
  const order last = {.finishes = true};
  if (!skw_job_updates_model(group->run->settings))
    return command(group, last, group->residuals);
  return SKW_TIMED(group->run->context, "model column", command(group, last, group->residuals));
}

skw_status skw_team_follow(skw_group *group) {
  static const char *const stages[] = {"psf", "dirty", "major cycles"};
  const skw_range channels = own_range(group).channels;
  for (size_t channel = channels.first; channel < channels.end; channel++)
    SKW_TRY(skw_team_describe(group, channel, group->response));
  for (order given = {0}; !given.finishes;) {
    SKW_TRY(skw_ranks_broadcast(division_of(group)->team, &given, sizeof given));
    const char *stage = given.finishes ? "model column" : stages[given.kind];
    SKW_TRY(SKW_TIMED(group->run->context, stage, carry_out(group, &given, group->residuals)));
  }
  return SKW_OK;
}
