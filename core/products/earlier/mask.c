#include "products/earlier/mask.h"

#include <string.h>

#include "clean/deconvolve.h"
#include "io/archive.h"
#include "products/earlier/band_match.h"
#include "products/earlier/casa_mask.h"
#include "products/earlier/source_mask.h"

/* In pixels: a mask need only cover the right ones. */
static const double tolerance = 0.25;

struct skw_mask {
  const skw_observation *observation;
  const char *path; /* NULL if there are only sources */
  bool open_elsewhere;
  skw_source_mask sources;
  size_t pixels;
  skw_fits_image header;
  skw_band_list bands;
  uint8_t *only_plane; /* of a file that has but one */
};

static void add_pixels(skw_context *context, const skw_mask *mask, const float *pixels,
                       uint8_t *allowed) {
#pragma omp parallel for simd num_threads(skw_context_threads(context))
  for (size_t i = 0; i < mask->pixels; i++)
    allowed[i] |= fabsf(pixels[i]) > 0; /* a blank pixel is closed */
}

static skw_status add_plane(skw_context *context, const skw_mask *mask, size_t channel,
                            size_t polarization, uint8_t *allowed) {
  skw_fits_image file;
  skw_status status = skw_fits_read_plane(
      mask->path, channel, mask->observation->selection.polarizations[polarization], &file);
  if (status == SKW_OK &&
      (size_t)file.frame.geometry.width * file.frame.geometry.height != mask->pixels)
    status = skw_fail(SKW_ERROR_INPUT, "%s has changed while the job ran", mask->path);
  if (status == SKW_OK)
    add_pixels(context, mask, file.pixels, allowed);
  skw_fits_image_release(&file);
  return status;
}

static skw_status open_header(skw_mask *mask, const skw_fits_frame *frame) {
  const skw_observation *observation = mask->observation;
  const char *path = mask->path;
  const skw_fits_image *header = &mask->header;
  SKW_TRY(skw_fits_read_cube(path, &mask->header));
  SKW_TRY(skw_fits_check_frame(path, header, frame, tolerance));
  for (size_t p = 0; p < observation->selection.polarization_count; p++)
    SKW_TRY(skw_fits_find_polarization(path, header, observation->selection.polarizations[p],
                                       &(size_t){0}));
  SKW_TRY(skw_list_bands(observation, path, header->bands, header->channels, &mask->bands));
  return skw_check_bands(observation, path, &mask->bands, header->frame.spectral_frame);
}

static skw_status open_image(skw_mask *mask, const skw_mask_request *request,
                             const skw_fits_frame *frame) {
  skw_context *context = mask->observation->context;
  if (!request->is_casa)
    SKW_TRY(open_header(mask, frame));
  if (mask->header.channels * mask->header.polarizations > 1)
    return SKW_OK;
  mask->only_plane = skw_allocate_zeroed(mask->pixels, 1);
  if (!mask->only_plane)
    return SKW_ERROR_MEMORY;
  SKW_TRY(request->is_casa
              ? skw_casa_mask_read(context, mask->path, frame, tolerance, mask->only_plane)
              : add_plane(context, mask, 0, 0, mask->only_plane));
  if (!request->catalogue && !memchr(mask->only_plane, 1, mask->pixels))
    skw_log(context, SKW_LOG_WARNING, "the mask %s is empty, so nothing can be cleaned",
            mask->path);
  return SKW_OK;
}

skw_status skw_mask_open(const skw_observation *observation, const skw_mask_request *request,
                         const skw_fits_frame *frame, skw_mask **opened) {
  skw_mask *mask = *opened = skw_allocate_zeroed(1, sizeof *mask);
  if (!mask)
    return SKW_ERROR_MEMORY;
  *mask = (skw_mask){observation, request->image, request->automatic && !request->image,
                     .pixels = (size_t)frame->geometry.width * frame->geometry.height};
  if (request->catalogue)
    SKW_TRY(skw_source_mask_load(observation->context, request->catalogue, frame, request->radius,
                                 &mask->sources));
  return request->image ? open_image(mask, request, frame) : SKW_OK;
}

void skw_mask_close(skw_mask *mask) {
  if (!mask)
    return;
  skw_fits_image_release(&mask->header);
  skw_band_list_release(&mask->bands);
  skw_release(mask->only_plane);
  skw_release(mask->sources.discs);
  skw_release(mask);
}

static skw_status draw_image(skw_context *context, const skw_mask *mask, skw_range channels,
                             skw_range polarizations, uint8_t **allowed) {
  *allowed = skw_allocate_zeroed(mask->pixels, 1);
  if (!*allowed)
    return SKW_ERROR_MEMORY;
  if (mask->open_elsewhere)
    memset(*allowed, SKW_MASK_OPEN, mask->pixels);
  if (!mask->path)
    return SKW_OK;
  if (mask->only_plane) {
    memcpy(*allowed, mask->only_plane, mask->pixels);
    return SKW_OK;
  }
  if (mask->header.polarizations == 1)
    polarizations.end = polarizations.first + 1;
  const size_t first = skw_bands_within(mask->observation, &mask->bands, channels.first).first;
  const size_t end = skw_bands_within(mask->observation, &mask->bands, channels.end - 1).end;
  for (size_t place = first; place < end; place++)
    for (size_t p = polarizations.first; p < polarizations.end; p++)
      SKW_TRY(add_plane(context, mask, mask->bands.sorted[place].plane, p, *allowed));
  return SKW_OK;
}

skw_status skw_mask_draw(skw_context *context, const skw_mask *mask, skw_range channels,
                         skw_range polarizations, double beam, uint8_t **allowed) {
  SKW_TRY(draw_image(context, mask, channels, polarizations, allowed));
  skw_source_mask_draw(&mask->sources, beam, *allowed);
  return SKW_OK;
}

skw_status skw_mask_checksum(const skw_mask *mask, uint64_t *sum) {
  const skw_selection *selection = &mask->observation->selection;
  const size_t channels = mask->header.channels > 1 ? selection->channels_out : 1;
  const size_t polarizations = mask->header.polarizations > 1 ? selection->polarization_count : 1;
  skw_status status = SKW_OK;
  *sum = skw_checksum(NULL, 0);
  for (size_t k = 0; status == SKW_OK && k < channels * polarizations; k++) {
    const size_t c = k / polarizations, p = k % polarizations;
    uint8_t *allowed = NULL;
    status = draw_image(mask->observation->context, mask, (skw_range){c, c + 1},
                        (skw_range){p, p + 1}, &allowed);
    if (status == SKW_OK)
      skw_checksum_add(sum, allowed, mask->pixels);
    skw_release(allowed);
  }
  skw_source_mask_checksum(&mask->sources, sum);
  return status;
}
