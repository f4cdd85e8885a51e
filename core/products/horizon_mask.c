#include "products/horizon_mask.h"

#include "io/fits_write.h"

skw_status skw_write_horizon_mask(skw_context *context, const skw_product_settings *settings,
                                  const skw_clean_settings *clean) {
  skw_fits_frame frame = settings->frame;
  const skw_geometry *g = &frame.geometry;
  float *pixels = skw_allocate(skw_pixel_count(g), sizeof *pixels);
  if (!pixels)
    return SKW_ERROR_MEMORY;
  const double limit = skw_clean_radius_squared(clean);
  for (size_t y = 0; y < g->height; y++)
    for (size_t x = 0; x < g->width; x++)
      pixels[y * g->width + x] =
          pow(skw_pixel_l(g, (double)x), 2) + pow(skw_pixel_m(g, (double)y), 2) < limit ? 1 : 0;
  frame.frequency = settings->observation->band.frequency;
  frame.bandwidth = settings->observation->band.bandwidth;
  frame.stokes = 1;
  skw_text header = {0};
  skw_fits_begin_image(&header, &frame, 1);
  skw_status status = skw_text_status(&header);
  if (status == SKW_OK)
    status = skw_fits_save(skw_horizon_mask_path(&settings->names).text, &header, pixels,
                           skw_pixel_count(g), skw_context_threads(context));
  skw_text_release(&header);
  skw_release(pixels);
  return status;
}
