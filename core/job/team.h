/* The operator, as a group's leader sees it: the other members of its team do their parts.
 *
 * The leader gives orders, and the others follow them. Models go out and images come back, summed
 * where rows are divided. With one member, each call only forwards to the operator.
 */
#ifndef SKW_JOB_TEAM_H
#define SKW_JOB_TEAM_H

#include "job/group.h"

typedef enum skw_image_kind {
  SKW_IMAGE_PSF,
  SKW_IMAGE_DIRTY,
  SKW_IMAGE_SAVED_DIRTY, /* the same, but a cross hand's is of its first correlation alone */
  SKW_IMAGE_RESIDUAL,
  SKW_IMAGE_UPDATE /* the team's last residual, less roughly what the last step has cleaned */
} skw_image_kind;

/* For the leader, channel by channel of the group: fills in the statistics of that channel's
 * planes, and its map of the beams, if there are any. */
skw_status skw_team_describe(skw_group *group, size_t c);

/* Makes the images of some planes, on the primary device. */
skw_status skw_team_image(skw_group *group, skw_image_kind kind, skw_range planes,
                          skw_mirror *images);

/* Those of -dd-psf-grid, if there are any. */
skw_status skw_team_write_box_psfs(skw_group *group);

/* Has whoever reads the samples of some planes keep their models for the model column. */
skw_status skw_team_keep_models(skw_group *group, skw_range planes);

/* The last order for a group. */
skw_status skw_team_dismiss(skw_group *group);

/* All that a member other than the leader does with a group that it has loaded. */
skw_status skw_team_follow(skw_group *group);

#endif
