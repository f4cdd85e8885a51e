#include "products/earlier/stack.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/flux_unit.h"
#include "io/output_file.h"
#include "products/earlier/band_match.h"
#include "vis/reader.h"
#include "vis/stokes.h"

/* In pixels. A model that is off by a thousandth of one is wrong by about as much at the longest
 * baselines. */
static const double tolerance = 1e-3;

static bool is_model(const skw_stack *stack) {
  return skw_product_origin(stack->product) == SKW_PRODUCT_MODEL;
}

static bool is_one_file(const skw_stack *stack) {
  return stack->channel_part != 0 || stack->names.channels == 1;
}

/* Here `index` has the number of a plane of the stack as its channel. */
static skw_path path_with(const skw_stack *stack, skw_plane_index index, bool preserved) {
  if (stack->channel_part != 0)
    index.channel = stack->channel_part;
  if (stack->in_time)
    index.interval = SKW_INTERVAL_CUBE;
  if (!stack->names_polarizations)
    index.polarization = SKW_UNNAMED;
  return skw_product_path(&stack->names, index, stack->product,
                          preserved ? ".fits.start" : ".fits");
}

static skw_path path_of(const skw_stack *stack, skw_plane_index index) {
  return path_with(stack, index, stack->preserved);
}

typedef skw_status (*file_visitor)(const skw_stack *stack, skw_plane_index index, void *user);

static skw_status for_each_file(const skw_stack *stack, file_visitor visit, void *user) {
  const int channels = is_one_file(stack) ? 1 : (int)stack->bands.count;
  const int polarizations =
      stack->product == SKW_PRODUCT_PSF ? 1 : (int)stack->names.polarization_count;
  const int intervals = stack->in_time ? 1 : (int)stack->names.intervals;
  for (int interval = 0; interval < intervals; interval++)
    for (int channel = 0; channel < channels; channel++)
      for (int p = 0; p < polarizations; p++)
        SKW_TRY(visit(stack, (skw_plane_index){interval, channel, p}, user));
  return SKW_OK;
}

/* A name without an interval, a channel or a polarisation may be left from a job that had one. */
static bool holds_what_its_name_lacks(const skw_stack *layout, const char *path) {
  if (layout->channel_part != SKW_UNNAMED && layout->names_polarizations && !layout->in_time)
    return true;
  skw_fits_image file;
  const bool holds =
      skw_fits_read_series(path, &file) == SKW_OK && (!layout->in_time || file.intervals > 1) &&
      (layout->channel_part != SKW_UNNAMED || file.channels == layout->names.channels) &&
      (layout->names_polarizations || file.polarizations > 1);
  skw_fits_image_release(&file);
  return holds;
}

/* Takes the first way of naming that has a file. If none has, the usual name is the one missed. */
static void choose_names(skw_context *context, const skw_stack_request *request, skw_stack *stack) {
  const bool cube = request->prefers_cube, timed = stack->names.intervals > 1;
  const int parts[] = {cube ? SKW_CHANNEL_CUBE : 0, cube ? 0 : SKW_CHANNEL_CUBE, SKW_UNNAMED};
  stack->channel_part = parts[0];
  stack->names_polarizations = true;
  stack->in_time = timed && request->prefers_time_cube;
  skw_stack layout = *stack;
  struct stat chosen = {0}, other;
  for (int k = 0; k < (timed ? 12 : 6); k++) {
    layout.channel_part = parts[k % 3];
    layout.names_polarizations = k % 6 < 3;
    layout.in_time = timed && request->prefers_time_cube == (k < 6);
    if (layout.in_time && layout.channel_part == 0)
      continue;
    const skw_path path = path_of(&layout, (skw_plane_index){0});
    if (stat(path.text, &other) != 0 || !holds_what_its_name_lacks(&layout, path.text))
      continue;
    if (!chosen.st_mode) {
      *stack = layout;
      chosen = other;
    } else if (other.st_mtime > chosen.st_mtime) {
      skw_log(context, SKW_LOG_WARNING, "%s is read, though %s is newer",
              path_of(stack, (skw_plane_index){0}).text, path.text);
    }
  }
}

static skw_status read_band(const skw_stack *stack, size_t plane, skw_band *band) {
  skw_fits_image file;
  const skw_status status =
      skw_fits_read_cube(path_of(stack, (skw_plane_index){0, (int)plane, 0}).text, &file);
  *band = (skw_band){file.frame.frequency, file.frame.bandwidth};
  skw_fits_image_release(&file);
  return status;
}

static skw_status list_bands(const skw_observation *observation, skw_stack *stack) {
  const char *name = stack->first_path.text;
  if (is_one_file(stack))
    return skw_list_bands(observation, name, stack->first.bands, stack->first.channels,
                          &stack->bands);
  const size_t count = stack->names.channels;
  skw_band *bands = skw_allocate(count, sizeof *bands);
  skw_status status = bands ? SKW_OK : SKW_ERROR_MEMORY;
  for (size_t plane = 0; status == SKW_OK && plane < count; plane++)
    status = read_band(stack, plane, &bands[plane]);
  if (status == SKW_OK)
    status = skw_list_bands(observation, name, bands, count, &stack->bands);
  skw_release(bands);
  return status;
}

skw_status skw_stack_open(const skw_observation *observation, const skw_stack_request *request,
                          skw_stack **opened) {
  skw_stack *stack = *opened = skw_allocate_zeroed(1, sizeof *stack);
  if (!stack)
    return SKW_ERROR_MEMORY;
  stack->names = request->names;
  stack->product = request->product;
  stack->preserved = request->resumes;
  choose_names(observation->context, request, stack);
  if (request->resumes && access(path_of(stack, (skw_plane_index){0}).text, F_OK) != 0) {
    stack->preserved = false;
    choose_names(observation->context, request, stack);
  }
  stack->first_path = path_of(stack, (skw_plane_index){0});
  SKW_TRY(skw_fits_read_series(stack->first_path.text, &stack->first));
  return list_bands(observation, stack);
}

void skw_stack_close(skw_stack *stack) {
  if (!stack)
    return;
  skw_fits_image_release(&stack->first);
  skw_band_list_release(&stack->bands);
  skw_release(stack->planes);
  skw_release(stack);
}

static skw_correlation polarization_of(const skw_stack *stack, skw_plane_index index) {
  return stack->names.polarizations[index.polarization];
}

static skw_status check_header(const skw_stack *stack, skw_plane_index index,
                               const skw_fits_image *file, bool *warned_of_unit) {
  const skw_path path = path_of(stack, index);
  SKW_TRY(skw_fits_check_frame(path.text, file, &stack->frame, tolerance));
  const bool one_file = is_one_file(stack);
  if (file->channels != (one_file ? stack->bands.count : 1))
    return skw_fail(SKW_ERROR_INPUT, "%s has %zu channels, and %zu are needed", path.text,
                    file->channels, one_file ? stack->bands.count : 1);
  if (file->intervals != (stack->in_time ? stack->names.intervals : 1))
    return skw_fail(SKW_ERROR_INPUT, "%s has %zu intervals, and %zu are needed: see -intervals-out",
                    path.text, file->intervals, stack->in_time ? stack->names.intervals : 1);
  const skw_correlation wanted = polarization_of(stack, index);
  size_t place = 0;
  SKW_TRY(skw_fits_find_polarization(path.text, file, wanted, &place));
  const skw_correlation found = skw_correlation_from_fits(file->stokes[place]);
  if (found && found != skw_labelled_as(wanted) && stack->product != SKW_PRODUCT_PSF)
    skw_log(stack->observation->context, SKW_LOG_WARNING,
            "%s is labelled %s, but is used as %s: see -pol", path.text,
            skw_correlation_name(found), skw_polarization_name(wanted));
  if (stack->product != SKW_PRODUCT_PSF && !*warned_of_unit)
    *warned_of_unit = skw_warn_of_unit(stack->observation->context, path.text, file->unit,
                                       stack->observation->unit, is_model(stack));
  return SKW_OK;
}

static skw_status check_file(const skw_stack *stack, skw_plane_index index, void *warned_of_unit) {
  skw_fits_image file;
  skw_status status = skw_fits_read_series(path_of(stack, index).text, &file);
  if (status == SKW_OK)
    status = check_header(stack, index, &file, warned_of_unit);
  skw_fits_image_release(&file);
  return status;
}

skw_status skw_stack_match(skw_stack *stack, const skw_observation *observation,
                           const skw_fits_frame *frame) {
  stack->observation = observation;
  stack->frame = *frame;
  const size_t channels = observation->selection.channels_out;
  SKW_TRY(for_each_file(stack, check_file, &(bool){false}));
  const char *name = stack->first_path.text;
  SKW_TRY(skw_check_bands(observation, name, &stack->bands, stack->first.frame.spectral_frame));
  stack->planes = skw_allocate(channels, sizeof *stack->planes);
  if (!stack->planes)
    return SKW_ERROR_MEMORY;
  bool other_band = false;
  for (size_t c = 0; c < channels; c++) {
    const skw_output_channel *channel = &observation->output_channels[c];
    const skw_listed_band *found = skw_band_for(observation, &stack->bands, c);
    stack->planes[c] = found->plane;
    other_band |= found->band.frequency > 0 && !skw_is_same_band(found->band, channel);
  }
  if (other_band && !is_model(stack))
    skw_log(stack->observation->context, SKW_LOG_WARNING,
            "%s was made for another band than this job's", name);
  return SKW_OK;
}

/* Returns how many were not finite. */
static size_t scale_pixels(skw_context *context, size_t count, float scale, float *pixels) {
  size_t found = 0;
#pragma omp parallel for num_threads(skw_context_threads(context)) reduction(+ : found)
  for (size_t i = 0; i < count; i++) {
    found += !isfinite(pixels[i]);
    pixels[i] = isfinite(pixels[i]) ? scale * pixels[i] : 0;
  }
  return found;
}

static skw_status read_plane(skw_context *context, const skw_stack *stack, const skw_plane *plane,
                             skw_fits_image *image) {
  skw_plane_index index = plane->index;
  index.channel = (int)stack->planes[index.channel];
  const skw_path path = path_of(stack, index);
  SKW_TRY(skw_fits_read_from_series(path.text, stack->in_time ? (size_t)index.interval : 0,
                                    is_one_file(stack) ? (size_t)index.channel : 0,
                                    polarization_of(stack, index), image));
  SKW_TRY(skw_fits_check_frame(path.text, image, &stack->frame, tolerance));
  const double scale =
      stack->product == SKW_PRODUCT_PSF ? 1 : skw_flux_scale(image->unit, stack->observation->unit);
  const size_t bad =
      scale_pixels(context, skw_pixel_count(&stack->frame.geometry), (float)scale, image->pixels);
  const double weight = plane->statistics.weight_sum;
  if (stack->product >= SKW_PRODUCT_MODEL_PB)
    return SKW_OK; /* WSClean blanks it where the beam is below its limit */
  if (bad > 0 && (is_model(stack) || weight > 0))
    return skw_fail(SKW_ERROR_INPUT, "%s has %zu pixels that are not finite", path.text, bad);
  if (!is_model(stack) && image->weight > 0 && fabs(image->weight - weight) > 1e-3 * weight)
    skw_log(context, SKW_LOG_WARNING,
            "%s was made with other weights or flags: their sum was %.5g, and is now %.5g",
            path.text, image->weight, weight);
  return SKW_OK;
}

skw_status skw_stack_read(skw_context *context, const skw_stack *stack, const skw_plane *plane,
                          float **pixels) {
  skw_fits_image file;
  const skw_status status = read_plane(context, stack, plane, &file);
  *pixels = NULL;
  if (status == SKW_OK) {
    *pixels = file.pixels;
    file.pixels = NULL;
  }
  skw_fits_image_release(&file);
  return status;
}

bool skw_stack_is_shuffled(const skw_stack *stack) {
  for (size_t c = 0; !is_one_file(stack) && c < stack->bands.count; c++)
    if (stack->planes[c] != c)
      return true;
  return false;
}

static skw_status preserve_file(const skw_stack *stack, skw_plane_index index, void *unused) {
  (void)unused;
  return skw_output_preserve(path_with(stack, index, false).text,
                             path_with(stack, index, true).text);
}

skw_status skw_stack_preserve(skw_stack *stack, bool links) {
  const bool linked = stack->preserved;
  stack->preserved = true;
  return links && !linked ? for_each_file(stack, preserve_file, NULL) : SKW_OK;
}

static skw_status remove_file(const skw_stack *stack, skw_plane_index index, void *unused) {
  (void)unused;
  (void)unlink(path_with(stack, index, true).text);
  return SKW_OK;
}

void skw_stack_discard_preserved(const skw_stack *stack) {
  if (stack->preserved)
    (void)for_each_file(stack, remove_file, NULL);
}
