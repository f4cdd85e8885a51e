#include "rig.h"

#include "operator/prediction.h"
#include "operator/usable_count.h"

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
    r->reserved = skw_memory_budget(r->context) - (size_t)least - r->spare_memory;
  }
  SKW_TRY(skw_operator_fit(r->observation, r->reserved, &r->settings));
  SKW_TRY(skw_operator_create(r->context, r->observation, &r->settings, &r->op));
  return skw_primary(r->context, &r->primary);
}

static void drop_feed(rig *r) {
  if (r->op)
    skw_operator_unload(r->op);
  skw_band_weights_destroy(r->band_weights);
  skw_feed_destroy(r->feed);
  r->band_weights = NULL;
  r->feed = NULL;
}

void rig_close(rig *r) {
  while (r->mirror_count)
    skw_mirror_close(&r->mirrors[--r->mirror_count]);
  drop_feed(r);
  skw_operator_destroy(r->op);
  skw_observation_close(r->observation);
}

static skw_status make_feed(rig *r, skw_plane_group group) {
  const skw_operator_memory *memory = &r->settings.memory;
  const size_t count = r->by_channel ? r->observation->selection.channels_out : 1;
  cr_assert_leq(count, sizeof r->groups / sizeof *r->groups);
  drop_feed(r);
  for (size_t g = 0; g < count; g++)
    r->groups[g] = r->by_channel ? (skw_plane_group){group.interval, {g, g + 1}} : group;
  const skw_feed_settings settings = {.slab_bytes = memory->slab_bytes,
                                      .bytes = memory->room / 4,
                                      .shares_room = r->spare_memory > 0,
                                      .weighs_apart = r->weighs_apart};
  SKW_TRY(skw_feed_create(r->observation, r->groups, count, &settings, &r->feed));
  return skw_band_weights_create(r->observation, count, &r->band_weights);
}

skw_status rig_load(rig *r, size_t interval, size_t first_channel, size_t end_channel) {
  const skw_plane_group group = {interval, {first_channel, end_channel}};
  const size_t place = r->by_channel ? first_channel : 0;
  if (place == 0)
    SKW_TRY(make_feed(r, group));
  const skw_load load = {group, r->feed, place, r->band_weights, .coverage = r->coverage};
  SKW_TRY(skw_operator_load(r->op, &load));
  skw_usable_count usable = {r->observation, &r->settings,
                             r->observation->selection.channels_out /
                                 skw_range_size(group.channels),
                             .monitor = SKW_MONITOR_INIT};
  SKW_TRY(skw_usable_count_add(&usable, r->context, skw_operator_counts(r->op)));
  return SKW_OK;
}

static skw_mirror *new_mirror(rig *r, float *contents) {
  cr_assert_lt(r->mirror_count, sizeof r->mirrors / sizeof *r->mirrors);
  skw_mirror *mirror = &r->mirrors[r->mirror_count++];
  ASSERT_OK(skw_mirror_input(r->primary, contents, pixels_of(r) * sizeof(float), mirror));
  return mirror;
}

/* Full of NaN, so that a pixel that is not written shows. */
static skw_buffer *new_output(rig *r) {
  float *pixels = test_allocate(pixels_of(r), sizeof *pixels);
  for (size_t i = 0; i < pixels_of(r); i++)
    pixels[i] = NAN;
  return new_mirror(r, pixels)->buffer;
}

static float *take_output(rig *r) {
  skw_mirror *mirror = &r->mirrors[--r->mirror_count];
  float *pixels = mirror->host;
  ASSERT_OK(skw_mirror_fetch(mirror));
  skw_mirror_close(mirror);
  return pixels;
}

float *rig_psf(rig *r, size_t channel) {
  ASSERT_OK(skw_operator_psf(r->op, channel, new_output(r)));
  return take_output(r);
}

float *rig_dirty(rig *r, size_t channel, size_t polarization) {
  ASSERT_OK(
      skw_operator_residual(r->op, channel, polarization, &(skw_plane_model){0}, new_output(r)));
  return take_output(r);
}

float *rig_residual(rig *r, size_t channel, size_t polarization, const skw_plane_model *model) {
  ASSERT_OK(skw_operator_residual(r->op, channel, polarization, model, new_output(r)));
  return take_output(r);
}

static float *draw(const rig *r, const made_source *sky, skw_model_index index, float *pixels) {
  const double ratio = r->observation->output_channels[index.channel].frequency / 1.4e9;
  for (const made_source *s = sky; pixels && s < sky + MADE_SOURCES; s++)
    pixels[s->y * made_geometry.width + s->x] =
        (float)(s->stokes[index.polarization] *
                (index.term ? s->slope * ratio : 1 + s->slope * (ratio - 1)));
  return pixels;
}

skw_plane_model rig_model(rig *r, const made_source *sky, size_t channel, size_t stokes,
                          size_t terms) {
  skw_plane_model model = {.term_count = terms};
  for (size_t t = 0; t < terms; t++)
    model.terms[t] = new_mirror(r, draw(r, sky, (skw_model_index){0, channel, stokes, t},
                                        test_allocate(pixels_of(r), sizeof(float))));
  return model;
}

typedef struct drawn_sky {
  const rig *r;
  const made_source *sky;
  size_t failing;
} drawn_sky;

static skw_status read_model(void *user, skw_context *context, skw_model_index index,
                             float **pixels) {
  (void)context;
  const drawn_sky *drawn = user;
  if (index.interval >= drawn->failing)
    return skw_fail(SKW_ERROR_INPUT, "no such model");
  *pixels =
      draw(drawn->r, drawn->sky, index, skw_allocate_zeroed(pixels_of(drawn->r), sizeof(float)));
  return *pixels ? SKW_OK : SKW_ERROR_MEMORY;
}

skw_status rig_predict(rig *r, const made_source *sky, size_t terms, size_t failing) {
  drawn_sky drawn = {r, sky, failing};
  return skw_predict_models(r->context, r->observation, &r->settings,
                            &(skw_model_source){terms, read_model, NULL, &drawn});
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
