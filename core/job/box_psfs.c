#include "job/box_psfs.h"

#include "products/files.h"
#include "products/finish.h"
#include "runtime/notice.h"

enum { LEAST_SIDE = 8 };

/* Even, as an image's sides are. */
static skw_range part_of(size_t side, size_t index, size_t count) {
  return (skw_range){side / 2 * index / count * 2, side / 2 * (index + 1) / count * 2};
}

static skw_patch box_of(const skw_job_setup *setup, size_t index) {
  const skw_geometry *g = &setup->frame.geometry;
  const size_t across = (size_t)setup->settings->psf_grid[0],
               down = (size_t)setup->settings->psf_grid[1];
  return skw_patch_of(g, part_of(g->width, index % across, across),
                      part_of(g->height, index / across, down));
}

skw_status skw_box_psfs_check(const skw_job_setup *setup) {
  const skw_geometry *g = &setup->frame.geometry;
  const int *grid = setup->settings->psf_grid;
  const size_t count = skw_job_psf_boxes(setup->settings);
  if (count && (g->width / grid[0] < LEAST_SIDE || g->height / grid[1] < LEAST_SIDE))
    return skw_fail(SKW_ERROR_ARGUMENT, "-dd-psf-grid %d %d leaves boxes of under %d pixels a side",
                    grid[0], grid[1], LEAST_SIDE);
  for (size_t i = 0; i < count; i++) {
    const skw_patch box = box_of(setup, i);
    if (skw_pixel_count(&box.geometry) == skw_pixel_count(g))
      return skw_fail(SKW_ERROR_ARGUMENT,
                      "-dd-psf-grid: the middle of box %zu is at the horizon, or beyond", i);
  }
  if (count && skw_job_cleans(setup->settings))
    skw_log(setup->context, SKW_LOG_NOTICE,
            "The PSFs of -dd-psf-grid are written, but minor cycles use the central one");
  return SKW_OK;
}

static skw_status save(const skw_group *group, skw_plane plane, size_t index,
                       const skw_geometry *box, float *pixels) {
  const size_t count = skw_pixel_count(box);
  const float peak = pixels[(size_t)(box->height / 2) * box->width + box->width / 2];
  for (size_t i = 0; i < count; i++)
    pixels[i] = peak > 0 ? pixels[i] / peak : NAN;
  skw_product_settings settings = group->task->products;
  skw_names_set_box(&settings.names, index);
  settings.frame.geometry = *box;
  settings.cube = settings.time_cube = settings.png = false;
  if (peak > 0)
    SKW_TRY(skw_choose_restoring_beam(&(skw_outlet){group->context, .settings = &settings}, &plane,
                                      pixels));
  return skw_write_files(group->context, &settings,
                         &(skw_delivery){SKW_DELIVER_IMAGE, plane, SKW_PRODUCT_PSF, .count = count,
                                         .pixels.values = pixels});
}

static skw_status write_box(const skw_group *group, size_t c, size_t index, const skw_patch *box,
                            float *pixels) {
  skw_ranks *sharers = skw_same_planes(&group->task->setup->division);
  SKW_TRY(skw_operator_box_psf(group->op, group->range.channels.first + c, box, pixels));
  if (sharers)
    SKW_TRY(skw_ranks_sum_to_first(sharers, pixels, skw_pixel_count(&box->geometry)));
  return skw_rank(sharers) == 0 ? save(group, group->planes[c], index, &box->geometry, pixels)
                                : SKW_OK;
}

skw_status skw_box_psfs_write(const skw_group *group, size_t c) {
  const skw_job_setup *setup = group->task->setup;
  skw_status status = SKW_OK;
  for (size_t index = 0; status == SKW_OK && index < skw_job_psf_boxes(setup->settings); index++) {
    const skw_patch box = box_of(setup, index);
    float *pixels = skw_allocate_zeroed(skw_pixel_count(&box.geometry), sizeof *pixels);
    status = pixels ? write_box(group, c, index, &box, pixels) : SKW_ERROR_MEMORY;
    skw_release(pixels);
  }
  return status;
}
