/* Passes on coarser pixels than the caller's, which are then interpolated. The transforms of the
 * padded grid shrink with the pixels, and they are most of a pass over few samples. */
#include <string.h>

#include "devices/share.h"

/* Below these, the interpolation's margins or its taps cost more than the pixels save. */
enum { FEWEST_PIXELS = 1 << 20, LEAST_SAVING = 3, MOST_TAPS = 24 };
static const double tightest = 1e-5;

/* Of the tolerance: the squares add up to one. */
static const double each_axis = 0.2, gridders_share = 0.959;

skw_status skw_transform_coarsen(skw_transform *transform) {
  const skw_processor *primary = skw_context_pool(transform->context)->primary;
  const size_t pixels = (size_t)transform->geometry.width * transform->geometry.height;
  if (!skw_grids_on_host(primary) || !SKW_DEVICE_OFFERS(primary->backend.device, host_memory) ||
      pixels < FEWEST_PIXELS || transform->tolerance < tightest)
    return SKW_OK;
  skw_coarse_image *coarse = &transform->coarse;
  const skw_coarse_request request = {.fine = &transform->geometry,
                                      .nodes = &transform->coordinates,
                                      .mask = transform->mask,
                                      .tolerance = each_axis * transform->tolerance,
                                      .most_taps = MOST_TAPS};
  SKW_TRY(skw_coarse_image_create(skw_context_threads(transform->context), &request, coarse));
  if ((size_t)LEAST_SAVING * coarse->geometry.width * coarse->geometry.height > pixels) {
    skw_coarse_image_clear(coarse);
    return SKW_OK;
  }
  transform->geometry = coarse->geometry;
  transform->tolerance *= gridders_share;
  skw_log(transform->context, SKW_LOG_VERBOSE,
          "%u x %u larger pixels hold all that the samples show", coarse->geometry.width,
          coarse->geometry.height);
  return SKW_OK;
}

/* A tile's rows lie too far apart for the processor to foresee the next. */
static void prefetch_below(const float *pixels, size_t width, size_t count) {
  enum { ROWS_AHEAD = 4, LINE = 16 };
  const uintptr_t below = (uintptr_t)pixels + ROWS_AHEAD * width * sizeof *pixels;
  for (size_t i = 0; i < count; i += LINE)
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may be beyond the image
    __builtin_prefetch((const void *)(below + i * sizeof *pixels), 0, 2);
}

typedef struct image_pair {
  const skw_resampler *axes;
  const float *from;
  float *to;
  bool adds;
} image_pair;

/* Most of a model is empty. */
// NOLINTNEXTLINE(readability-non-const-parameter): the callback's type
static const float *load(const void *user, size_t x, size_t y, size_t count, float *spare) {
  (void)spare;
  const image_pair *pair = user;
  const float *pixels = pair->from + y * pair->axes[0].inputs + x;
  prefetch_below(pixels, pair->axes[0].inputs, count);
  return *pixels == 0 && memcmp((const void *)pixels, (const void *)(pixels + 1),
                                (count - 1) * sizeof *pixels) == 0
             ? NULL
             : pixels;
}

static void store(const void *user, size_t x, size_t y, size_t count, const float *values) {
  const image_pair *pair = user;
  float *pixels = pair->to + y * pair->axes[0].outputs + x;
  prefetch_below(pixels, pair->axes[0].outputs, count);
  if (!pair->adds) {
    memcpy(pixels, values, count * sizeof *values);
    return;
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    pixels[i] += values[i];
}

static skw_status resample(const skw_processor *cpu, const skw_resampler *axes,
                           const skw_buffer *from, const skw_buffer *to, bool adds) {
  const image_pair pair = {axes, skw_buffer_on_host(cpu, from), skw_buffer_on_host(cpu, to), adds};
  return SKW_TIMED(cpu->context, "resample",
                   skw_resample(skw_context_services(cpu->context),
                                &(skw_resampling){axes, load, store, &pair}));
}

static skw_status run_with(skw_transform *transform, skw_task task, skw_buffer **model,
                           skw_buffer **image) {
  const skw_processor *cpu = skw_context_pool(transform->context)->primary;
  const size_t bytes = sizeof(float) * transform->geometry.width * transform->geometry.height;
  const skw_pass fine = task.pass;
  if (task.operation != SKW_IMAGE) {
    SKW_TRY(skw_buffer_create(cpu, bytes, model));
    SKW_TRY(resample(cpu, transform->coarse.coarsen, fine.model, *model, false));
  }
  if (task.operation != SKW_PREDICT)
    SKW_TRY(skw_buffer_create(cpu, bytes, image));
  task.pass.model = *model;
  task.pass.image = *image;
  task.pass.accumulate = false;
  SKW_TRY(skw_transform_run_gridded(transform, &task));
  return *image ? resample(cpu, transform->coarse.refine, *image, fine.image, fine.accumulate)
                : SKW_OK;
}

skw_status skw_transform_run_coarse(skw_transform *transform, const skw_task *task) {
  const skw_processor *cpu = skw_context_pool(transform->context)->primary;
  skw_buffer *model = NULL, *image = NULL;
  const skw_status status = run_with(transform, *task, &model, &image);
  skw_buffer_release(cpu, model);
  skw_buffer_release(cpu, image);
  return status;
}
