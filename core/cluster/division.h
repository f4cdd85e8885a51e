/* Which part of an observation each rank of a job takes.
 *
 * Planes that are cleaned apart go to different teams. Where there are more ranks than that needs,
 * a team has several members, who divide its joined channels or else its rows. The first member
 * leads: it cleans and writes. A process that works alone is the leader of the only team.
 */
#ifndef SKW_CLUSTER_DIVISION_H
#define SKW_CLUSTER_DIVISION_H

#include "cluster/ranks.h"
#include "runtime/range.h"

typedef enum skw_split {
  SKW_SPLIT_NOTHING,
  SKW_SPLIT_INTERVALS,
  SKW_SPLIT_CHANNELS,
  SKW_SPLIT_ROWS
} skw_split;

typedef struct skw_division {
  skw_ranks *all, *team;
  size_t team_index, team_count;
  skw_split between_teams, within_team;
  skw_range intervals, team_channels; /* the team's output planes */
  skw_range channels;                 /* those of them that this rank reads */
} skw_division;

/* What a job would divide. */
typedef struct skw_workload {
  size_t intervals, channels;
  bool joined;           /* an interval's channels must stay in one team */
  bool holds_all_joined; /* and the leader has an image of each, so they can be made at once */
} skw_workload;

/* Fills in all but the groups of ranks. */
skw_division skw_division_plan(const skw_workload *work, size_t rank, size_t rank_count);
skw_status skw_division_create(skw_ranks *all, const skw_workload *work, skw_division *division);
void skw_division_release(skw_division *division);

/* A team's leader, numbered among all the ranks. */
size_t skw_division_leader(const skw_division *division, size_t team);
/* The member who reads an output channel, where they are divided. */
size_t skw_division_owner(const skw_division *division, size_t channel);

static inline bool skw_division_leads(const skw_division *division) {
  return skw_rank(division->team) == 0;
}

/* The ranks with other rows of the same planes, and those with other parts of the same interval. */
static inline skw_ranks *skw_same_planes(const skw_division *division) {
  return division->within_team == SKW_SPLIT_ROWS ? division->team : NULL;
}

static inline skw_ranks *skw_same_interval(const skw_division *division) {
  return division->between_teams == SKW_SPLIT_CHANNELS ? division->all : division->team;
}

#endif
