/* One device's part of a transform: a run of whole rows, and the whole image.
 *
 * A share that fits is resident: its plan and its arrays stay on the device. Otherwise each pass
 * takes it through in pieces, each a batch of the samples on a strip of the image.
 */
#ifndef SKW_DEVICES_SHARE_H
#define SKW_DEVICES_SHARE_H

#include "devices/pool.h"
#include "gridding/coarse_image.h"

struct skw_attachment {
  skw_attachment *next;
  const void *host;
  size_t item_size;
  skw_mirror mirrors[SKW_MAX_WORKERS]; /* of each resident share's part, once it has been used */
};

typedef struct skw_share {
  skw_transform *transform;
  skw_worker *worker;
  size_t first, end; /* samples */
  size_t batches, strips;
  skw_gridder *gridder; /* only while resident */
  double seconds;       /* of the last pass; 0 if that tells nothing */
} skw_share;

struct skw_transform {
  skw_context *context;
  skw_transform *next;
  skw_geometry geometry;   /* that is gridded */
  skw_coarse_image coarse; /* empty if that is the caller's */
  double tolerance;
  skw_gridding gridding;
  skw_coordinates coordinates;
  const float *mask;
  size_t samples;
  skw_attachment *attachments;
  skw_share shares[SKW_MAX_WORKERS];
  size_t share_count;
  int redivisions;
  const skw_processor *double_processor; /* for SKW_GRIDDING_DOUBLE, which has no shares */
  skw_gridder *double_gridder;
};

typedef enum skw_operation { SKW_IMAGE, SKW_RESIDUAL, SKW_PREDICT } skw_operation;

/* A pass. Its images are buffers of the share's device if it has them, or else host memory. */
typedef struct skw_task {
  skw_operation operation;
  skw_pass pass;
  const float *host_model;
  float *host_image;
  skw_complex *predicted; /* for all the transform's samples */
  skw_buffer *resident;   /* for a lone share: in place of those, or of the pass's values */
} skw_task;

/* The first sample of the row that holds `sample`. */
size_t skw_row_start(const skw_coordinates *coordinates, size_t sample);

/* Chooses the batches and strips from the device's memory limit. */
void skw_share_fit(skw_share *share);
/* Plans a share that is in one piece, unless that has been done. */
skw_status skw_share_settle(skw_share *share);
/* Frees all that it holds on its device. */
void skw_share_evict(skw_share *share);
/* After the device's memory ran out. False if there is nothing more to try. */
bool skw_share_make_room(skw_share *share);

static inline size_t skw_share_number(const skw_share *share) {
  return (size_t)(share - share->transform->shares);
}

static inline bool skw_share_is_whole(const skw_share *share) {
  return share->batches == 1 && share->strips == 1;
}

/* One attempt. Only a whole share can take its images as buffers. */
skw_status skw_share_run(skw_share *share, const skw_task *task);

/* predicted = values - weights * predicted for a range of samples, and zero where masked. */
void skw_subtract_predictions(const skw_transform *transform, const skw_pass *pass, size_t first,
                              size_t end, skw_complex *predicted);

/* For SKW_GRIDDING_DIRECT, which has no shares. */
skw_status skw_transform_run_direct(const skw_transform *transform, const skw_task *task);

/* Gives the transform coarser pixels, if that pays. */
skw_status skw_transform_coarsen(skw_transform *transform);
skw_status skw_transform_run_coarse(skw_transform *transform, const skw_task *task);
/* On images of the transform's own geometry. */
skw_status skw_transform_run_gridded(skw_transform *transform, const skw_task *task);

/* A pass in double precision, with its arrays on the host. Any may be NULL. */
typedef struct skw_double_task {
  skw_operation operation;
  double *values, *image;
  const double *weights, *model;
  double scale;
  bool accumulate;
} skw_double_task;

skw_status skw_transform_plan_double(skw_transform *transform);
skw_status skw_transform_run_double(const skw_transform *transform, const skw_double_task *task);
/* Widens the floats of an ordinary pass, and rounds its result. */
skw_status skw_transform_run_widened(const skw_transform *transform, const skw_task *task);

/* Divides the samples among the workers by their throughput. */
skw_status skw_transform_divide(skw_transform *transform);
/* Runs all the shares at once, and sums their images on the host. */
skw_status skw_transform_run_shared(skw_transform *transform, const skw_task *task);

#endif
