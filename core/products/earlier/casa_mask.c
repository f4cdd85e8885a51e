#include "products/earlier/casa_mask.h"

#include "runtime/context.h"
#include "vis/formats/formats.h"

skw_status skw_casa_mask_read(skw_context *context, const char *path, const skw_fits_frame *frame,
                              double tolerance, uint8_t *open) {
  const skw_format *format = NULL;
  const uint32_t width = frame->geometry.width, height = frame->geometry.height;
  skw_mask_image mask = {sizeof mask, width, height, .open = open};
  skw_status status = skw_format_find("ms", &format);
  if (status == SKW_OK)
    status = SKW_FORMAT_OFFERS(format, read_mask)
                 ? format->read_mask(skw_context_services(context), path, &mask)
                 : skw_fail(SKW_ERROR_UNSUPPORTED, "the plugin 'ms' is too old for CASA's images");
  if (status != SKW_OK)
    return skw_fail(status, "%s: %s", path, skw_last_error());
  const skw_geometry found = {sizeof found,
                              width,
                              height,
                              -mask.step[0],
                              mask.step[1],
                              (0.5 * width - mask.reference_pixel[0]) * mask.step[0],
                              (0.5 * height - mask.reference_pixel[1]) * mask.step[1]};
  const skw_fits_image image = {{found, .ra = mask.reference[0], .dec = mask.reference[1]},
                                .has_wcs = true};
  return skw_fits_check_frame(path, &image, frame, tolerance);
}
