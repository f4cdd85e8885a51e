/* The imaging task's own setup: the constant settings of each of its stages. */
#ifndef SKW_JOB_IMAGING_H
#define SKW_JOB_IMAGING_H

#include "job/checkpoint.h"
#include "job/setup.h"
#include "products/earlier/mask.h"
#include "products/earlier/stack.h"
#include "vis/feed.h"

/* The stages' shares of the machine. */
typedef struct skw_shares {
  bool in_line; /* all the stages run on the caller's thread */
  size_t runners;
  skw_feed_settings feed;
  skw_operator_memory runner;
  size_t queue_bytes, model_bytes;
  size_t effect_bytes; /* held throughout */
} skw_shares;

typedef struct skw_imaging {
  const skw_job_setup *setup;
  skw_record *record;
  skw_product_settings products;
  skw_operator_settings gridding;
  skw_checkpoints checkpoints;
  skw_path spill_path;               /* beside which models wait, if they do not fit in memory */
  struct skw_photometry *photometry; /* or NULL */
  struct skw_selfcal *selfcal;       /* NULL unless this task calibrates its own group */
  skw_fits_image noise_image;        /* of -local-rms-image, or zeroed */
  skw_mask *mask;
  skw_stack *models, *psfs, *dirty_images; /* of earlier runs; each of these four may be NULL */

  /* The groups of this rank's team, and this rank's channels of each. */
  size_t group_count, groups_an_interval;
  skw_plane_group *groups, *own_parts;
  skw_shares shares;
} skw_imaging;

/* Leaves out the frame and the beams' grid, which may not be known yet. Release the cards. */
skw_product_settings skw_settle_products(const skw_job_setup *setup);

/* Adds up what the stages need, and shares out the rest. A job that cannot fit is refused. */
skw_status skw_share_out(skw_imaging *task);

/* Reads, cleans and delivers all the groups, and then writes the model column. */
skw_status skw_run_pipeline(const skw_imaging *task, skw_record *record);

#endif
