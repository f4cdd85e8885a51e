#include "cluster/division.h"

/* The part that skw_range_part puts an item in. */
static size_t part_holding(size_t item, size_t items, size_t parts) {
  return ((item + 1) * parts - 1) / items;
}

/* In units of one plane on one rank. Dividing rows leaves each member the whole image to transform,
 * so it is taken to gain only half of what it might. */
static double cost_with(size_t planes, size_t rank_count) {
  const size_t rounds = (planes + rank_count - 1) / rank_count, members = rank_count / planes;
  return (members > 1 ? 0.5 + 0.5 / (double)members : (double)rounds) / (double)planes;
}

skw_division skw_division_plan(const skw_workload *work, size_t rank, size_t rank_count) {
  skw_division division = {.intervals = {0, work->intervals}, .team_channels = {0, work->channels}};
  const bool by_channel = !work->joined && cost_with(work->channels, rank_count) <
                                               cost_with(work->intervals, rank_count);
  const size_t planes = by_channel ? work->channels : work->intervals;
  const size_t teams = division.team_count = planes < rank_count ? planes : rank_count;
  const size_t team = division.team_index = part_holding(rank, rank_count, teams);
  if (teams > 1) {
    division.between_teams = by_channel ? SKW_SPLIT_CHANNELS : SKW_SPLIT_INTERVALS;
    skw_range *divided = by_channel ? &division.team_channels : &division.intervals;
    *divided = skw_range_part(*divided, team, teams);
  }
  const skw_range members = skw_range_part((skw_range){0, rank_count}, team, teams);
  const size_t member_count = skw_range_size(members);
  division.channels = division.team_channels;
  if (member_count <= 1)
    return division;
  const bool enough_channels = work->holds_all_joined && work->channels >= member_count;
  division.within_team = enough_channels ? SKW_SPLIT_CHANNELS : SKW_SPLIT_ROWS;
  if (enough_channels)
    division.channels = skw_range_part(division.channels, rank - members.first, member_count);
  return division;
}

skw_status skw_division_create(skw_ranks *all, const skw_workload *work, skw_division *division) {
  *division = skw_division_plan(work, skw_rank(all), skw_rank_count(all));
  division->all = all;
  return skw_ranks_split(all, (int)division->team_index, &division->team);
}

void skw_division_release(skw_division *division) {
  skw_ranks_leave(division->team);
  division->team = NULL;
}

size_t skw_division_leader(const skw_division *division, size_t team) {
  return skw_range_part((skw_range){0, skw_rank_count(division->all)}, team, division->team_count)
      .first;
}

size_t skw_division_owner(const skw_division *division, size_t channel) {
  if (division->within_team != SKW_SPLIT_CHANNELS)
    return skw_rank(division->team);
  return part_holding(channel, division->team_channels.end, skw_rank_count(division->team));
}
