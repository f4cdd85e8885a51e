#include "products/files.h"

#include "io/output_file.h"
#include "io/preview.h"
#include "products/header.h"

enum { PNG_SIDE = 2048 };

static bool has_png(const skw_product_settings *settings, skw_plane_index index,
                    skw_product product) {
  const bool in_spectrum = settings->cube && index.channel >= 0 && settings->names.channels > 1;
  return settings->png && !in_spectrum &&
         product == (settings->written[SKW_PRODUCT_IMAGE] ? SKW_PRODUCT_IMAGE : SKW_PRODUCT_PSF);
}

static bool has_fits(const skw_product_settings *settings, skw_plane_index index) {
  return !settings->no_fits && !skw_goes_into_cube(settings, index);
}

static skw_status check_plane(const skw_product_settings *settings, skw_plane_index index) {
  const skw_plane_index file = skw_file_index(settings, index);
  for (skw_product product = 0; product < SKW_PRODUCTS; product++) {
    if (settings->written[product] && !settings->no_fits)
      SKW_TRY(skw_output_check(skw_product_path(&settings->names, file, product, ".fits").text));
    if (has_png(settings, index, product))
      SKW_TRY(skw_output_check(skw_product_path(&settings->names, index, product, ".png").text));
  }
  return SKW_OK;
}

skw_status skw_check_outputs(skw_context *context, const skw_product_settings *settings) {
  const skw_names *names = &settings->names;
  const int first = names->channels > 1 ? SKW_CHANNEL_MFS : 0;
  const int end = settings->cube ? 1 : (int)names->channels;
  for (int interval = 0; interval < (int)names->intervals; interval++) {
    for (int channel = first; channel < end; channel++)
      for (int p = 0; p < (int)names->polarization_count; p++)
        SKW_TRY(check_plane(settings, (skw_plane_index){interval, channel, p}));
    for (int pb = 0; settings->source_list && pb <= settings->written[SKW_PRODUCT_IMAGE_PB]; pb++)
      SKW_TRY(skw_output_check(skw_source_list_path(names, interval, pb).text));
    SKW_TRY(skw_check_cancelled(context));
  }
  if (!settings->report)
    return SKW_OK;
  SKW_TRY(skw_output_check(skw_report_path(names, ".json").text));
  return skw_output_check(skw_report_path(names, ".html").text);
}

skw_status skw_save_png(skw_context *context, const char *path, const skw_pixels *pixels) {
  skw_preview preview;
  skw_status status = skw_preview_create(pixels, PNG_SIDE, skw_context_threads(context), &preview);
  if (status == SKW_OK)
    status = skw_text_save(&preview.png, path);
  skw_text_release(&preview.png);
  return status;
}

static skw_status write_fits(skw_context *context, const skw_product_settings *settings,
                             const skw_delivery *image) {
  const skw_plane_index index = image->plane.index;
  const skw_path path = skw_product_path(&settings->names, index, image->product, ".fits");
  if (image->product == SKW_PRODUCT_BEAM_15 &&
      skw_output_link(skw_product_path(&settings->names, index, SKW_PRODUCT_BEAM_0, ".fits").text,
                      path.text))
    return SKW_OK;
  skw_text header = {0};
  skw_plane_header(settings, &image->plane, image->product, &header);
  skw_status status = skw_text_status(&header);
  if (status == SKW_OK)
    status = skw_fits_save_source(path.text, &header, &image->pixels, image->count,
                                  skw_context_threads(context));
  skw_text_release(&header);
  return status;
}

bool skw_has_files(const skw_product_settings *settings, const skw_delivery *image) {
  return has_fits(settings, image->plane.index) ||
         has_png(settings, image->plane.index, image->product);
}

skw_status skw_write_files(skw_context *context, const skw_product_settings *settings,
                           const skw_delivery *image) {
  const skw_plane_index index = image->plane.index;
  if (has_fits(settings, index))
    SKW_TRY(write_fits(context, settings, image));
  if (!has_png(settings, index, image->product))
    return SKW_OK;
  const skw_pixels view = skw_image_view(&settings->frame.geometry, image->pixels.values);
  return skw_save_png(
      context, skw_product_path(&settings->names, index, image->product, ".png").text, &view);
}

static skw_status open_fits(const skw_product_settings *settings, const skw_delivery *image,
                            skw_fits_writer **writer) {
  skw_text header = {0};
  skw_plane_header(settings, &image->plane, image->product, &header);
  const skw_path path =
      skw_product_path(&settings->names, image->plane.index, image->product, ".fits");
  const skw_status status = skw_fits_writer_open(path.text, &header, image->count, 1, writer);
  skw_text_release(&header);
  return status;
}

skw_status skw_write_together(skw_context *context, const skw_product_settings *settings,
                              size_t count, skw_delivery *images) {
  skw_fits_writer *writers[SKW_FILES_AT_ONCE] = {0};
  skw_pixel_source pixels[SKW_FILES_AT_ONCE];
  size_t files = 0;
  skw_status status = SKW_OK;
  for (skw_delivery *image = images; status == SKW_OK && image < images + count; image++) {
    const skw_plane_index index = image->plane.index;
    image->saved = image->pixels.values && has_fits(settings, index) &&
                   !has_png(settings, index, image->product);
    if (image->saved) {
      pixels[files] = image->pixels;
      status = open_fits(settings, image, &writers[files++]);
    }
  }
  if (status == SKW_OK && files > 0)
    status = skw_fits_writers_put(files, writers, pixels, skw_context_threads(context));
  for (size_t f = 0; f < files; f++) {
    if (status == SKW_OK)
      status = skw_fits_writer_commit(writers[f]);
    skw_fits_writer_close(writers[f]);
  }
  return status;
}

void skw_list_files(const skw_product_settings *settings, const skw_delivery *image,
                    skw_text *list) {
  const skw_plane_index index = image->plane.index;
  if (has_fits(settings, index))
    skw_text_add_entry(list,
                       skw_product_path(&settings->names, index, image->product, ".fits").text);
  if (has_png(settings, index, image->product))
    skw_text_add_entry(list,
                       skw_product_path(&settings->names, index, image->product, ".png").text);
}
