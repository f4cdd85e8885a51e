/* Image-domain gridding: the step between the sorted values and a batch of subgrids. */
#include "gridder.h"

_Static_assert(sizeof(subgrid_pixel) == sizeof(skw_subgrid_pixel) &&
                   sizeof(screen_pair) == sizeof(skw_screen_pair),
               "the kernels read the tiling's own arrays");

skw_status gridder_send_sums(skw_gridder *gridder, const skw_tiling *tiling) {
  skw_device *device = gridder->device;
  const size_t area = (size_t)tiling->subgrid * tiling->subgrid;
  gridder->feeds = tiling->feeds;
  SKW_TRY(
      accel_send(device, tiling->pixels, area * sizeof *tiling->pixels, &gridder->tables[PIXELS]));
  if (!tiling->pairs)
    return SKW_OK;
  SKW_TRY(accel_send(device, tiling->pairs, tiling->sample_count * sizeof *tiling->pairs,
                     &gridder->tables[PAIRS]));
  return accel_send(device, tiling->gains,
                    tiling->screen_count * tiling->feeds * area * sizeof *tiling->gains,
                    &gridder->tables[GAINS]);
}

skw_status gridder_sum_towers(const skw_gridder *gridder, const batch *work, bool imaging) {
  skw_device *device = gridder->device;
  skw_buffer *const *tables = gridder->tables, *subgrids = device->work[WORK_SUBGRIDS];
  const skw_buffer *buffers[] = {tables[TOWERS],
                                 tables[BRICKS],
                                 tables[SAMPLES],
                                 gridder->without_screens ? NULL : tables[PAIRS],
                                 tables[PIXELS],
                                 tables[GAINS],
                                 device->work[WORK_SORTED],
                                 subgrids};
  const idg_parameters p = {work->p.first_tower, work->p.subgrid * work->p.subgrid, gridder->feeds};
  const fft_shape shape = subgrid_ffts(work, work->towers, 1);
  if (!imaging)
    SKW_TRY(accel_transform(device, shape, subgrids, -1));
  SKW_TRY(accel_launch(device, imaging ? KERNEL_sum_samples : KERNEL_sum_pixels,
                       imaging ? p.area : IDG_STRIDE, work->towers, buffers,
                       sizeof buffers / sizeof(skw_buffer *), &p, sizeof p));
  return imaging ? accel_transform(device, shape, subgrids, 1) : SKW_OK;
}
