#include "rig.h"

static size_t pixels_of(const rig *r) {
  return (size_t)r->settings.geometry.width * r->settings.geometry.height;
}

skw_status rig_open(rig *r) {
  r->context = r->context ? r->context : test_context();
  if (r->settings.geometry.width == 0)
    r->settings.geometry = made_geometry;
  if (r->settings.weighting.padding == 0) {
    r->settings.weighting = skw_default_weighting();
    r->settings.weighting.scheme = SKW_WEIGHT_NATURAL;
  }
  r->settings.tolerance = RIG_TOLERANCE;
  SKW_TRY(skw_observation_open(r->context, r->paths, r->paths[1] ? 2 : 1, &r->selection,
                               r->access ? r->access : SKW_ACCESS_IMAGE, &r->observation));
  if (r->spare_memory) {
    double least = 0;
    SKW_TRY(skw_operator_least_memory(r->observation, &r->settings, &least));
    r->settings.reserved_memory = skw_memory_budget(r->context) - (size_t)least - r->spare_memory;
  }
  SKW_TRY(skw_operator_create(r->context, r->observation, &r->settings, &r->op));
  return skw_primary(r->context, &r->primary);
}

void rig_close(rig *r) {
  while (r->buffer_count)
    skw_buffer_release(r->primary, r->buffers[--r->buffer_count]);
  skw_operator_destroy(r->op);
  skw_observation_close(r->observation);
}

skw_status rig_load(rig *r, size_t interval, size_t first_channel, size_t end_channel) {
  return skw_operator_load(r->op, &(skw_plane_group){interval, {first_channel, end_channel}});
}

static skw_buffer *new_buffer(rig *r, const float *contents) {
  cr_assert_lt(r->buffer_count, sizeof r->buffers / sizeof(skw_buffer *));
  skw_buffer **buffer = &r->buffers[r->buffer_count++];
  ASSERT_OK(skw_buffer_create(r->primary, pixels_of(r) * sizeof(float), buffer));
  ASSERT_OK(skw_buffer_upload(r->primary, *buffer, contents, pixels_of(r) * sizeof(float)));
  return *buffer;
}

/* Full of NaN, so that a pixel that is not written shows. */
static skw_buffer *new_output(rig *r) {
  float *pixels = test_allocate(pixels_of(r), sizeof *pixels);
  for (size_t i = 0; i < pixels_of(r); i++)
    pixels[i] = NAN;
  return new_buffer(r, pixels);
}

static float *take_output(rig *r) {
  float *pixels = test_allocate(pixels_of(r), sizeof *pixels);
  skw_buffer *buffer = r->buffers[--r->buffer_count];
  ASSERT_OK(skw_buffer_download(r->primary, pixels, buffer, pixels_of(r) * sizeof *pixels));
  skw_buffer_release(r->primary, buffer);
  return pixels;
}

float *rig_psf(rig *r, size_t channel) {
  ASSERT_OK(skw_operator_psf(r->op, channel, new_output(r)));
  return take_output(r);
}

float *rig_dirty(rig *r, size_t channel, size_t polarization) {
  ASSERT_OK(skw_operator_dirty(r->op, channel, polarization, new_output(r)));
  return take_output(r);
}

float *rig_residual(rig *r, size_t channel, size_t polarization, const skw_plane_model *model) {
  ASSERT_OK(skw_operator_residual(r->op, channel, polarization, model, new_output(r)));
  return take_output(r);
}

skw_plane_model rig_model(rig *r, const made_source *sky, size_t channel, size_t stokes,
                          size_t terms) {
  const double ratio = r->observation->output_channels[channel].frequency / 1.4e9;
  skw_plane_model model = {.term_count = terms};
  for (size_t t = 0; t < terms; t++) {
    float *pixels = test_allocate(pixels_of(r), sizeof *pixels);
    for (const made_source *s = sky; s < sky + MADE_SOURCES; s++)
      pixels[s->y * made_geometry.width + s->x] =
          (float)(s->stokes[stokes] * (t ? s->slope * ratio : 1 + s->slope * (ratio - 1)));
    model.terms[t] = new_buffer(r, pixels);
  }
  return model;
}

static void check_statistics(const skw_plane_statistics *found, const true_samples *samples) {
  double imaging = 0, own = 0, largest = 0, longest = 0;
  uint64_t used = 0;
  for (const true_sample *s = samples->items; s < samples->items + samples->count; s++)
    if (s->weight > 0) {
      imaging += s->weight;
      own += s->own_weight;
      largest = fmax(largest, s->weight);
      longest = fmax(longest, hypot(hypot(s->uvw[0], s->uvw[1]), s->uvw[2]));
      used++;
    }
  cr_assert_gt(used, 0);
  cr_assert_eq(found->counts.used, used);
  cr_assert_float_eq(found->weight_sum / imaging, 1, 1e-6);
  cr_assert_float_eq(found->data_weight_sum / own, 1, 1e-6);
  cr_assert_float_eq(found->effective_samples * largest / imaging, 1, 1e-6);
  cr_assert_float_eq(found->longest_baseline / longest, 1, 1e-9);
}

void rig_check(rig *r, size_t channel, size_t polarization, true_samples *samples,
               const true_samples *dense) {
  const skw_geometry *geometry = &r->settings.geometry;
  true_samples_weigh(samples, dense, &r->settings.weighting);
  check_statistics(skw_operator_statistics(r->op, channel, polarization), samples);
  const double error =
      true_image_error(samples, geometry, rig_dirty(r, channel, polarization), false);
  cr_assert_lt(error, RIG_LIMIT, "channel %zu, polarisation %zu: %g", channel, polarization, error);
}

void rig_check_whole(rig r, const made_set *set, true_choice choice) {
  true_samples samples = {0};
  true_samples_add(&samples, set, choice);
  ASSERT_OK(rig_open(&r));
  ASSERT_OK(rig_load(&r, 0, 0, 1));
  rig_check(&r, 0, 0, &samples, &samples);
  const double error = true_image_error(&samples, &r.settings.geometry, rig_psf(&r, 0), true);
  cr_assert_lt(error, RIG_LIMIT, "PSF: %g", error);
  rig_close(&r);
}

void rig_check_refused(rig r, skw_status status, const char *text) {
  const skw_status opened = rig_open(&r);
  ASSERT_FAILS(opened == SKW_OK ? rig_load(&r, 0, 0, 1) : opened, status, text);
  rig_close(&r);
}
