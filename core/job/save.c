/* Where a finished image goes. */
#include <math.h>

#include "io/output_file.h"
#include "job/beam_products.h"
#include "job/cubes.h"

enum { PNG_SIDE = 2048, REPORT_SIDE = 1024, PSF_BEAMS_SHOWN = 24, FEWEST_PIXELS_SHOWN = 32 };

static bool is_written(const skw_job_settings *settings, skw_product product) {
  if (product >= SKW_PRODUCT_PSF_PB)
    return skw_beam_product_is_written(settings, product);
  if (product == SKW_PRODUCT_PSF)
    return settings->make_psf;
  if (settings->psf_only)
    return false;
  if (product == SKW_PRODUCT_DIRTY)
    return !settings->no_dirty;
  return product == SKW_PRODUCT_IMAGE || skw_job_has_model(settings);
}

static bool goes_into_cube(const skw_run *run, skw_plane_index index) {
  return run->settings->cube && index.channel >= 0;
}

static bool has_png(const skw_run *run, skw_plane_index index, skw_product product) {
  return run->settings->png && !goes_into_cube(run, index) &&
         product == (run->settings->psf_only ? SKW_PRODUCT_PSF : SKW_PRODUCT_IMAGE);
}

static skw_path fits_path(const skw_run *run, skw_plane_index index, skw_product product) {
  if (goes_into_cube(run, index))
    index.channel = SKW_CHANNEL_CUBE;
  return skw_product_path(run, run->settings->name, index, product, ".fits");
}

static skw_status check_plane(const skw_run *run, skw_plane_index index) {
  for (skw_product product = 0; product < SKW_PRODUCTS; product++) {
    if (is_written(run->settings, product) && !run->options->no_fits_files)
      SKW_TRY(skw_output_check(fits_path(run, index, product).text));
    if (has_png(run, index, product))
      SKW_TRY(skw_output_check(
          skw_product_path(run, run->settings->name, index, product, ".png").text));
  }
  return skw_check_cancelled(run->context);
}

skw_status skw_check_outputs(const skw_run *run) {
  const skw_selection *selection = &run->settings->selection;
  const int first = selection->channels_out > 1 ? SKW_CHANNEL_MFS : 0;
  const int end = run->settings->cube ? 1 : (int)selection->channels_out;
  for (int interval = 0; interval < (int)selection->intervals_out; interval++) {
    for (int channel = first; channel < end; channel++)
      for (int p = 0; p < (int)selection->polarization_count; p++)
        SKW_TRY(check_plane(run, (skw_plane_index){interval, channel, p}));
    if (run->settings->source_list)
      SKW_TRY(skw_output_check(skw_source_list_path(run, interval).text));
    if (run->settings->source_list && skw_job_has_beam(run->settings))
      SKW_TRY(skw_output_check(skw_corrected_list_path(run, interval).text));
  }
  if (!run->settings->report)
    return SKW_OK;
  SKW_TRY(skw_output_check(skw_report_path(run, ".json").text));
  return skw_output_check(skw_report_path(run, ".html").text);
}

static skw_status save_fits(skw_run *run, const skw_plane *plane, skw_product product,
                            const skw_text *header, const skw_pixel_source *pixels) {
  if (run->options->no_fits_files)
    return SKW_OK;
  if (goes_into_cube(run, plane->index))
    return skw_cube_put(run, plane, product, pixels);
  const skw_path path = fits_path(run, plane->index, product);
  skw_text_add_entry(&run->record->files, path.text);
  return skw_fits_save_source(path.text, header, pixels, skw_run_pixels(run),
                              skw_context_threads(run->context));
}

static skw_status hand_to_caller(const skw_run *run, skw_plane_index index, skw_product product,
                                 const skw_text *header, const float *pixels) {
  if (!run->options->image)
    return SKW_OK;
  const skw_label label = skw_product_label(run, index, product);
  const skw_job_image image = {.struct_size = sizeof image,
                               .name = label.text,
                               .kind = skw_product_name(product),
                               .index = index,
                               .width = run->frame.geometry.width,
                               .height = run->frame.geometry.height,
                               .pixels = pixels,
                               .header = header->chars};
  const skw_status status = run->options->image(run->options->user, &image);
  return status == SKW_OK ? SKW_OK
                          : skw_fail(status, "the image callback failed on %s", label.text);
}

skw_status skw_save_png(skw_run *run, const char *path, const float *pixels) {
  const skw_pixels view = skw_run_view(run, pixels);
  skw_preview preview;
  skw_status status =
      skw_preview_create(&view, PNG_SIDE, skw_context_threads(run->context), &preview);
  if (status == SKW_OK)
    status = skw_text_save(&preview.png, path);
  skw_text_release(&preview.png);
  skw_text_add_entry(&run->record->files, path);
  return status;
}

static skw_pixels centre_of_psf(const skw_run *run, const skw_plane *plane, skw_pixels view) {
  const double wanted = PSF_BEAMS_SHOWN * plane->beam.major / run->frame.geometry.pixel_m;
  const double most = (double)(view.width < view.height ? view.width : view.height);
  const size_t half = (size_t)(fmin(fmax(wanted, FEWEST_PIXELS_SHOWN), most) / 2);
  view.values += (view.height / 2 - half) * view.stride + view.width / 2 - half;
  view.width = view.height = 2 * half;
  return view;
}

static skw_status keep_picture(skw_run *run, const skw_plane *plane, skw_product product,
                               const float *pixels) {
  const skw_picture picture = product == SKW_PRODUCT_IMAGE      ? SKW_PICTURE_IMAGE
                              : product == SKW_PRODUCT_RESIDUAL ? SKW_PICTURE_RESIDUAL
                              : product == SKW_PRODUCT_PSF      ? SKW_PICTURE_PSF
                                                                : SKW_PICTURES;
  if (!run->settings->report || picture == SKW_PICTURES || !skw_plane_is_main(run, plane->index))
    return SKW_OK;
  skw_pixels view = skw_run_view(run, pixels);
  if (product == SKW_PRODUCT_PSF)
    view = centre_of_psf(run, plane, view);
  return skw_preview_create(&view, REPORT_SIDE, skw_context_threads(run->context),
                            &run->record->pictures[picture]);
}

static skw_status deliver(skw_run *run, const skw_plane *plane, skw_product product,
                          const skw_text *header, const float *pixels) {
  SKW_TRY(skw_text_status(header));
  SKW_TRY(save_fits(run, plane, product, header, &(skw_pixel_source){.values = pixels}));
  SKW_TRY(hand_to_caller(run, plane->index, product, header, pixels));
  if (has_png(run, plane->index, product)) {
    const skw_path path = skw_product_path(run, run->settings->name, plane->index, product, ".png");
    SKW_TRY(skw_save_png(run, path.text, pixels));
  }
  return keep_picture(run, plane, product, pixels);
}

static float *create_blank(const skw_run *run) {
  const size_t count = skw_run_pixels(run);
  float *blank = skw_allocate(count, sizeof *blank);
  if (blank) {
#pragma omp parallel for num_threads(skw_context_threads(run->context))
    for (size_t i = 0; i < count; i++)
      blank[i] = NAN;
  }
  return blank;
}

skw_status skw_save_product(skw_run *run, const skw_plane *plane, skw_product product,
                            const float *pixels) {
  SKW_TRY(skw_check_cancelled(run->context));
  /* Zeros would pass for a measurement. The model stays finite, so that it can be predicted. */
  float *blank = NULL;
  if (plane->statistics.weight_sum <= 0 && product != SKW_PRODUCT_MODEL) {
    pixels = blank = create_blank(run);
    if (!blank)
      return SKW_ERROR_MEMORY;
  }
  skw_text header = {0};
  skw_plane_header(run, plane, product, &header);
  skw_status status =
      SKW_TIMED(run->context, "write", deliver(run, plane, product, &header, pixels));
  skw_text_release(&header);
  if (status == SKW_OK)
    status = skw_save_corrected(run, plane, product, pixels);
  skw_release(blank);
  return status;
}

static skw_status deliver_source(skw_run *run, const skw_plane *plane, skw_product product,
                                 const skw_text *header, const skw_pixel_source *source) {
  SKW_TRY(skw_text_status(header));
  if (!run->options->image)
    return save_fits(run, plane, product, header, source);
  const size_t width = run->frame.geometry.width, height = run->frame.geometry.height;
  float *pixels = skw_allocate(width * height, sizeof *pixels);
  if (!pixels)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for num_threads(skw_context_threads(run->context))
  for (size_t y = 0; y < height; y++)
    source->make(source->user, y * width, width, pixels + y * width);
  const skw_status status = deliver(run, plane, product, header, pixels);
  skw_release(pixels);
  return status;
}

skw_status skw_save_source(skw_run *run, const skw_plane *plane, skw_product product,
                           const skw_pixel_source *source) {
  SKW_TRY(skw_check_cancelled(run->context));
  skw_text header = {0};
  skw_plane_header(run, plane, product, &header);
  const skw_status status =
      SKW_TIMED(run->context, "primary beam", deliver_source(run, plane, product, &header, source));
  skw_text_release(&header);
  return status;
}

bool skw_save_as_link(skw_run *run, skw_plane_index index, skw_product equal, skw_product product) {
  const skw_path path = fits_path(run, index, product);
  if (run->options->no_fits_files || run->options->image || goes_into_cube(run, index) ||
      !skw_output_link(fits_path(run, index, equal).text, path.text))
    return false;
  skw_text_add_entry(&run->record->files, path.text);
  return true;
}
