/* The operator, as a group's leader sees it: the other members of its team do their parts.
 *
 * The leader gives orders, and the others follow them. Models go out and images come back, summed
 * where rows are divided. With one member, each call only forwards to the operator.
 */
#ifndef SKW_JOB_TEAM_H
#define SKW_JOB_TEAM_H

#include "job/group.h"

typedef enum skw_image_kind { SKW_IMAGE_PSF, SKW_IMAGE_DIRTY, SKW_IMAGE_RESIDUAL } skw_image_kind;

/* For every member. Loads its channels of the group. */
skw_status skw_team_load(skw_group *group);
/* Then for the leader, channel by channel: fills in the statistics of that channel's planes, and
 * its map of the beams, if there are any. */
skw_status skw_team_describe(skw_group *group, size_t channel, float *response);

/* Makes the images of so many consecutive planes, on the primary device. */
skw_status skw_team_image(skw_group *group, skw_image_kind kind, size_t first, size_t count,
                          skw_mirror *images);

/* The last order for a group. It writes the models to the model column, if the job does that. */
skw_status skw_team_finish(skw_group *group);

/* All that a member other than the leader does with a group that it has loaded. */
skw_status skw_team_follow(skw_group *group);

#endif
