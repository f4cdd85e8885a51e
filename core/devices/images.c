#include "devices/images.h"

skw_status skw_image_create(const skw_processor *processor, size_t pixels, skw_mirror *image) {
  if (image->host)
    return SKW_OK;
  float *values = skw_allocate(pixels, sizeof *values);
  if (!values)
    return SKW_ERROR_MEMORY;
  const skw_status status = skw_mirror_output(processor, values, pixels * sizeof *values, image);
  if (status != SKW_OK)
    skw_images_release(image, 1);
  return status;
}

skw_status skw_image_adopt(const skw_processor *processor, size_t pixels, float *values,
                           skw_mirror *image) {
  skw_images_release(image, 1);
  const skw_status status = skw_mirror_input(processor, values, pixels * sizeof *values, image);
  if (status != SKW_OK)
    skw_images_release(image, 1);
  return status;
}

void skw_images_release(skw_mirror *images, size_t count) {
  for (size_t i = 0; images && i < count; i++) {
    void *values = images[i].host;
    skw_mirror_close(&images[i]);
    skw_release(values);
    images[i] = (skw_mirror){0};
  }
}
