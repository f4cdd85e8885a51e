/* A tiling, cut into batches of bricks and into the jobs that work-groups take. */
#ifndef SKW_ACCEL_SCHEDULE_H
#define SKW_ACCEL_SCHEDULE_H

#include "accel.h"

/* Bricks whose planes are on the device together. A tower may be split between batches. */
typedef struct batch {
  batch_parameters p;
  uint32_t patches, bricks, towers;
} batch;

/* The part of a periodic axis of the grid that is stored. */
typedef struct stored_span {
  uint32_t origin, cells;
} stored_span;

typedef struct scheduled_layer {
  double w;
  bool collapsed;
  stored_span columns, rows;
  uint32_t stride; /* a stored row has room for the image's width too */
  size_t first_batch, batch_count;
} scheduled_layer;

typedef struct list {
  void *items;
  size_t count, capacity;
} list;

typedef struct schedule {
  list layers, batches;                   /* these stay on the host */
  list patches, bricks, towers, overlaps; /* these go to the device */
} schedule;

/* `made` starts zeroed, and needs schedule_release whatever the result. */
skw_status schedule_make(const skw_services *services, const skw_tiling *tiling,
                         uint32_t batch_bricks, uint32_t job_samples, schedule *made);
void schedule_release(const skw_services *services, schedule *made);
void list_release(const skw_services *services, list *items);

#endif
