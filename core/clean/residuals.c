#include "clean/residuals.h"

#include <math.h>

#include "math/coordinates.h"
#include "math/units.h"

static bool reaches_horizon(const skw_geometry *geometry, double radius_squared) {
  const double l = fabs(geometry->centre_l) + 0.5 * geometry->width * geometry->pixel_l;
  const double m = fabs(geometry->centre_m) + 0.5 * geometry->height * geometry->pixel_m;
  return l * l + m * m >= radius_squared;
}

static void draw_mask(const skw_clean_problem *problem, double radius_squared, int threads,
                      uint8_t *mask) {
  const skw_geometry *geometry = &problem->geometry;
#pragma omp parallel for num_threads(threads)
  for (uint32_t y = 0; y < geometry->height; y++) {
    const double m = skw_pixel_m(geometry, y);
    for (size_t x = 0, pixel = (size_t)y * geometry->width; x < geometry->width; x++, pixel++) {
      const double l = skw_pixel_l(geometry, (double)x);
      mask[pixel] = l * l + m * m < radius_squared && (!problem->mask || problem->mask[pixel]);
    }
  }
}

static skw_status create_mask(const skw_clean_device *device, const skw_clean_settings *settings,
                              const skw_clean_problem *problem, skw_raster *mask) {
  const double radius_squared = skw_clean_radius_squared(settings);
  if (!problem->mask && !reaches_horizon(&problem->geometry, radius_squared))
    return SKW_OK;
  const size_t pixels = (size_t)device->width * device->height;
  *mask = skw_raster_of_image(device, NULL);
  SKW_TRY(skw_buffer_create(device->processor, pixels, &mask->buffer));
  uint8_t *allowed = skw_allocate(pixels, 1);
  if (!allowed)
    return SKW_ERROR_MEMORY;
  draw_mask(problem, radius_squared, skw_context_threads(device->processor->context), allowed);
  const skw_status status = skw_buffer_upload(device->processor, mask->buffer, allowed, pixels);
  skw_release(allowed);
  return status;
}

skw_status skw_clean_residuals_create(const skw_model_basis *basis,
                                      const skw_clean_settings *settings,
                                      const skw_clean_problem *problem,
                                      skw_clean_residuals *residuals) {
  const skw_clean_device *device = basis->device;
  const skw_spectra *spectra = basis->spectra;
  const size_t planes = skw_basis_layers(basis), inputs = basis->polarizations * spectra->channels;
  *residuals = (skw_clean_residuals){
      .basis = basis,
      .joining = {basis->layers->count, basis->polarizations, basis->layers->weights,
                  settings->no_negative},
      .features = settings->squared_joining ? SKW_FEATURE_SQUARED_JOINING : 0,
      .noise = problem->noise,
      .residuals = skw_allocate(inputs, sizeof(skw_raster)),
      .smoothed = skw_allocate_zeroed(basis->scales->count * planes, sizeof(skw_raster)),
      .border = {(int32_t)lround(device->width * settings->border / 100),
                 (int32_t)lround(device->height * settings->border / 100)},
  };
  if (!residuals->residuals || !residuals->smoothed)
    return SKW_ERROR_MEMORY;
  for (size_t plane = 0; plane < inputs; plane++)
    residuals->residuals[plane] = skw_raster_of_image(device, problem->residuals[plane]);
  if (planes < inputs) {
    residuals->means = skw_allocate_zeroed(planes, sizeof(skw_raster));
    if (!residuals->means)
      return SKW_ERROR_MEMORY;
  }
  return create_mask(device, settings, problem, &residuals->mask);
}

static void release_rasters(const skw_clean_device *device, skw_raster *rasters, size_t count) {
  for (size_t n = 0; rasters && n < count; n++)
    skw_raster_release(device, &rasters[n]);
  skw_release(rasters);
}

void skw_clean_residuals_release(skw_clean_residuals *residuals) {
  if (!residuals->basis)
    return;
  const skw_clean_device *device = residuals->basis->device;
  const size_t planes = skw_basis_layers(residuals->basis);
  release_rasters(device, residuals->means, planes);
  release_rasters(device, residuals->smoothed, residuals->basis->scales->count * planes);
  skw_release(residuals->residuals);
  skw_pyramid_release(device, &residuals->pyramid);
  skw_raster_release(device, &residuals->mask);
  skw_raster_release(device, &residuals->emphasis);
}

skw_status skw_clean_residuals_average(const skw_clean_residuals *residuals) {
  const skw_model_basis *basis = residuals->basis;
  const size_t channels = basis->spectra->channels, layers = basis->layers->count;
  for (size_t p = 0; residuals->means && p < basis->polarizations; p++)
    SKW_TRY(skw_raster_mix(basis->device, channels, residuals->residuals + p * channels,
                           basis->layers->mixing, layers, residuals->means + p * layers));
  return SKW_OK;
}

static const skw_raster *layers_of(const skw_clean_residuals *residuals) {
  return residuals->means ? residuals->means : residuals->residuals;
}

skw_status skw_clean_residuals_smooth(skw_clean_residuals *residuals) {
  const skw_clean_device *device = residuals->basis->device;
  const skw_scales *scales = residuals->basis->scales;
  const size_t planes = skw_basis_layers(residuals->basis);
  for (size_t plane = 0; plane < planes; plane++) {
    SKW_TRY(skw_pyramid_build(device, &layers_of(residuals)[plane],
                              scales->each[scales->count - 1].level, &residuals->pyramid));
    for (size_t s = scales->each[0].size > 0 ? 0 : 1; s < scales->count; s++) {
      const skw_scale *scale = &scales->each[s];
      skw_raster *out = &residuals->smoothed[s * planes + plane];
      SKW_TRY(skw_raster_create(device, 1, scale->shift, SKW_CLEAN_EVERYWHERE, out));
      SKW_TRY(
          skw_scale_smooth(device, scales, s, &residuals->pyramid.levels[scale->level], out, 0));
    }
  }
  return SKW_OK;
}

skw_search skw_clean_residuals_search(const skw_clean_residuals *residuals,
                                      const skw_scale *scale) {
  const skw_model_basis *basis = residuals->basis;
  skw_search search = skw_raster_search(layers_of(residuals), residuals->joining);
  search.required = residuals->features;
  skw_point margin = residuals->border;
  if (scale && scale->size > 0) {
    const int32_t radius = (int32_t)ceil(scale->size / 2);
    margin =
        (skw_point){margin.x > radius ? margin.x : radius, margin.y > radius ? margin.y : radius};
    search.planes = residuals->smoothed + (scale - basis->scales->each) * skw_basis_layers(basis);
  }
  const int32_t width = (int32_t)basis->device->width, height = (int32_t)basis->device->height;
  search.low = (skw_point){margin.x - width / 2, margin.y - height / 2};
  search.high = (skw_point){search.low.x + width - 1 - 2 * margin.x,
                            search.low.y + height - 1 - 2 * margin.y};
  search.mask = residuals->mask;
  search.emphasis = residuals->emphasis;
  return search;
}

skw_status skw_clean_residuals_noise(const skw_clean_residuals *residuals, double *noise,
                                     double *bias) {
  const skw_clean_device *device = residuals->basis->device;
  skw_search search = skw_raster_search(layers_of(residuals), residuals->joining);
  search.required = residuals->features;
  if (!residuals->features)
    search.joining.polarizations = 1;
  *noise = 0;
  for (size_t p = 0; p < residuals->basis->polarizations; p += search.joining.polarizations) {
    float median = 0, deviation = 0;
    SKW_TRY(device->run->medians(device->cleaner, &search, &median, &deviation));
    *noise = hypot(*noise, SKW_SIGMAS_PER_DEVIATION * deviation);
    *bias = residuals->features ? median : 0;
    search.planes += search.joining.channels;
  }
  return SKW_OK;
}

skw_status skw_listed_points(const skw_clean_residuals *residuals,
                             const skw_clean_settings *settings, const skw_clean_problem *problem,
                             skw_components *listed) {
  const skw_geometry *g = &problem->geometry;
  const skw_scale *scale = residuals->basis->scales->each;
  const skw_search search = skw_clean_residuals_search(residuals, scale);
  const int32_t off_grid = (1 << scale->shift) - 1;
  size_t most = 0;
  for (size_t i = 0; i < skw_pixel_count(g); i++)
    most += problem->mask[i] == SKW_MASK_LISTED;
  listed->positions = skw_allocate(most, sizeof *listed->positions);
  if (!listed->positions)
    return SKW_ERROR_MEMORY;
  for (int32_t y = search.low.y; most > 0 && y <= search.high.y; y++)
    for (int32_t x = search.low.x; x <= search.high.x; x++) {
      const uint32_t column = x + g->width / 2, row = y + g->height / 2;
      if (problem->mask[(size_t)row * g->width + column] == SKW_MASK_LISTED &&
          !((x | y) & off_grid) &&
          pow(skw_pixel_l(g, column), 2) + pow(skw_pixel_m(g, row), 2) <
              skw_clean_radius_squared(settings))
        listed->positions[listed->count++] = (skw_point){x, y};
    }
  return SKW_OK;
}
