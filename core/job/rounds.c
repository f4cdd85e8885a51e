#include "job/rounds.h"

#include "cluster/neighbours.h"
#include "job/beam_products.h"
#include "job/cubes.h"
#include "job/products.h"
#include "job/rank_reports.h"
#include "vis/model_column.h"

skw_status skw_run_prepare(skw_run *run, const skw_workload *work,
                           skw_status (*prepare)(skw_run *run, void *user), void *user) {
  SKW_TRY(skw_share_host(run->context, run->ranks));
  SKW_TRY(skw_division_create(run->ranks, work, &run->division));
  SKW_TRY(skw_ranks_agree(run->ranks, SKW_TIMED(run->context, "open", prepare(run, user))));
  skw_log_division(run);
  return skw_gather_records(run);
}

skw_status skw_run_open(skw_run *run, const skw_selection *selection, unsigned access) {
  const skw_job_settings *settings = run->settings;
  SKW_TRY(skw_observation_open(run->context, settings->inputs, settings->input_count, selection,
                               access, &run->observation));
  skw_observation_divide(run->observation, &run->division);
  return SKW_OK;
}

/* Where teams have divided an interval's channels, rank 0 completes what spans them all. */
static skw_status join_band(skw_run *run, size_t interval) {
  SKW_TRY(skw_gather_records(run));
  if (!skw_division_leads(&run->division))
    return SKW_OK;
  SKW_TRY(skw_beam_products_gather(run, (int)interval));
  SKW_TRY(skw_cubes_gather(run, (int)interval));
  return skw_products_gather(run);
}

static size_t most_of(size_t planes, const skw_division *division, skw_split axis) {
  const size_t teams = division->between_teams == axis ? division->team_count : 1;
  return (planes + teams - 1) / teams;
}

/* All teams make as many rounds as the busiest, since they write the model column in turn. */
skw_status skw_run_rounds(skw_run *run, const skw_rounds *rounds) {
  const skw_division *own = &run->division;
  const skw_selection *selection = &run->observation->selection;
  const size_t intervals = most_of(selection->intervals_out, own, SKW_SPLIT_INTERVALS);
  const size_t channels = most_of(selection->channels_out, own, SKW_SPLIT_CHANNELS);
  for (size_t i = 0; i < intervals && !run->settings->dry_run; i++) {
    const size_t interval = own->intervals.first + i;
    for (size_t c = 0; c < channels; c += rounds->channels) {
      const size_t first = own->team_channels.first + c;
      const skw_plane_group group = {interval, {first, first + rounds->channels}};
      if (interval < own->intervals.end && first < own->team_channels.end)
        SKW_TRY(rounds->work(run, &group, rounds->user));
      else if (rounds->writes_model)
        SKW_TRY(skw_model_column_end_pass(run->observation, false));
    }
    if (own->between_teams == SKW_SPLIT_CHANNELS && run->products)
      SKW_TRY(join_band(run, interval));
  }
  return SKW_OK;
}

skw_range skw_run_position(const skw_run *run, const skw_plane_group *group) {
  const skw_division *own = &run->division;
  const size_t size = skw_range_size(group->channels), across = skw_range_size(own->team_channels);
  const size_t before = (group->interval - own->intervals.first) * across + group->channels.first -
                        own->team_channels.first;
  return (skw_range){before / size, skw_range_size(own->intervals) * across / size};
}

skw_status skw_run_conclude(skw_run *run) {
  if (skw_rank_count(run->ranks) == 1)
    return SKW_OK;
  if (run->op)
    SKW_TRY(skw_operator_combine_ranks(run->op));
  SKW_TRY(skw_gather_records(run));
  SKW_TRY(skw_log_ranks(run));
  return skw_rank(run->ranks) == 0 ? skw_model_column_finish(run->observation) : SKW_OK;
}
