#include "job/images.h"

/* Releases the pixels if it fails. */
static skw_status adopt(const skw_run *run, float *pixels, bool filled, skw_mirror *image) {
  const size_t bytes = skw_run_pixels(run) * sizeof *pixels;
  const skw_status status = filled ? skw_mirror_input(run->primary, pixels, bytes, image)
                                   : skw_mirror_output(run->primary, pixels, bytes, image);
  if (status != SKW_OK) {
    skw_release(pixels);
    *image = (skw_mirror){0};
  }
  return status;
}

skw_status skw_image_create(const skw_run *run, skw_mirror *image) {
  if (image->host)
    return SKW_OK;
  float *pixels = skw_allocate(skw_run_pixels(run), sizeof *pixels);
  return pixels ? adopt(run, pixels, false, image) : SKW_ERROR_MEMORY;
}

void skw_images_release(skw_mirror *images, size_t count) {
  for (size_t i = 0; images && i < count; i++) {
    void *pixels = images[i].host;
    skw_mirror_close(&images[i]);
    skw_release(pixels);
    images[i] = (skw_mirror){0};
  }
}

skw_status skw_image_load(const skw_run *run, const skw_stack *stack, const skw_plane *plane,
                          skw_mirror *image) {
  skw_images_release(image, 1);
  skw_fits_image file;
  skw_status status = skw_stack_read(run, stack, plane, &file);
  if (status == SKW_OK) {
    status = adopt(run, file.pixels, true, image);
    file.pixels = NULL;
  }
  skw_fits_image_release(&file);
  return status;
}
