/* A gridder: a tiling that lives on the device. */
#ifndef SKW_ACCEL_GRIDDER_H
#define SKW_ACCEL_GRIDDER_H

#include "schedule.h"

typedef enum gridder_table {
  SAMPLES,
  PHASORS, /* NULL unless the image is shifted */
  POLYNOMIALS,
  PATCHES,
  BRICKS,
  TOWERS,
  OVERLAPS,
  DEPTHS,
  PLANE_PHASORS,
  AXES,
  PIXELS, /* NULL unless it is image-domain gridding */
  PAIRS,  /* NULL without screens */
  GAINS,
  GRIDDER_TABLES
} gridder_table;

struct skw_gridder {
  skw_device *device;
  uint32_t width, height, grid_width, grid_height;
  double centre_n;
  size_t sample_count; /* tiled */
  size_t caller_count; /* masked ones too */
  uint32_t batch_lines;
  uint32_t feeds;
  bool without_screens; /* in the current pass */
  schedule schedule;
  skw_buffer *tables[GRIDDER_TABLES];
  size_t work_bytes[WORK_COUNT], fft_work_bytes;
};

/* Batches are rounded up to 2^k or 3 * 2^k, so that a few FFT plans serve them all. */
static inline uint32_t rounded_batch(uint32_t count) {
  uint32_t power = 1;
  while (power < count)
    power *= 2;
  return power >= 4 && count <= power / 4 * 3 ? power / 4 * 3 : power;
}

static inline fft_shape subgrid_ffts(const batch *work, uint32_t count, uint32_t planes) {
  return (fft_shape){work->p.subgrid, work->p.subgrid, rounded_batch(count) * planes};
}

static inline fft_shape line_ffts(uint32_t length, uint32_t count) {
  return (fft_shape){length, 1, rounded_batch(count)};
}

/* Uploads POLYNOMIALS, DEPTHS, PLANE_PHASORS and AXES. */
skw_status gridder_send_tables(skw_gridder *gridder, const skw_tiling *tiling);

/* Image-domain gridding. The first uploads PIXELS, PAIRS and GAINS. The second goes from the sorted
 * values to a batch of subgrids in the uv plane, or back. */
skw_status gridder_send_sums(skw_gridder *gridder, const skw_tiling *tiling);
skw_status gridder_sum_towers(const skw_gridder *gridder, const batch *work, bool imaging);

skw_status gridder_create(skw_device *device, const skw_gridder_request *request,
                          skw_gridder **created);
void gridder_destroy(skw_gridder *gridder);
/* Remakes any workspace that has been given up since, as when a larger gridder failed to fit. */
skw_status gridder_claim_work(skw_gridder *gridder);

#endif
