/* Residuals, the model column, and jobs that do not fit in memory. */
#include "rig.h"

static const made_source sloped_sky[MADE_SOURCES] = {{30, 25, {3, 0.5, -0.7, 0.2}, -0.8},
                                                     {0, 39, {1, -0.3, 0.1, 0.6}, 2},
                                                     {17, 9, {2, 0, 0.4, -0.5}, -3}};
static const skw_selection iquv = {
    .polarization_count = 4, .polarizations = {SKW_CORR_I, SKW_CORR_Q, SKW_CORR_U, SKW_CORR_V}};
static const size_t pixels = (size_t)48 * 40;

static double norm(const float *image) {
  double sum = 0;
  for (size_t i = 0; i < pixels; i++)
    sum += (double)image[i] * image[i];
  return sqrt(sum);
}

static double column_error(const made_set *set, const char *path, const char *column) {
  double worst = 0;
  for (uint32_t w = 0; w < set->shape.windows; w++)
    worst = fmax(worst, skw_relative_error((const float *)made_set_column(path, column, w),
                                           (const float *)set->cells[w].data,
                                           2 * set->rows * skw_window_cell(&set->windows[w])));
  return worst;
}

static size_t calls_of(skw_context *context, const char *span) {
  skw_span_total totals[64];
  const size_t count = skw_span_totals(context, 0, totals, 64);
  for (size_t i = 0; i < count; i++)
    if (strcmp(totals[i].name, span) == 0)
      return totals[i].calls;
  return 0;
}

static void predict_whole(rig r, const made_source *sky) {
  r.access = SKW_ACCESS_MODEL;
  ASSERT_OK(rig_open(&r));
  ASSERT_OK(rig_predict(&r, sky, 2, SIZE_MAX));
  rig_close(&r);
}

Test(models, a_sloped_spectrum_leaves_no_residual_in_any_plane) {
  const made_set *set = made_set_create((made_shape){
      .stations = 16, .channels = 32, .channel_step = 4e6, .flagged = 0.2, .sky = sloped_sky});
  rig r = {.paths = {made_set_write(set, "a.ms")},
           .selection = iquv,
           .settings = {.weighting = skw_default_weighting(), .model_terms = 2}};
  r.selection.channels_out = 2;
  ASSERT_OK(rig_open(&r));
  ASSERT_OK(rig_load(&r, 0, 0, 2));
  for (size_t i = 0; i < 8; i++) {
    const size_t k = i / 4, p = i % 4;
    const skw_plane_model sloped = rig_model(&r, sloped_sky, k, p, 2);
    const skw_plane_model flat = {1, {sloped.terms[0]}};
    const double dirty = norm(rig_dirty(&r, k, p));
    cr_assert_lt(norm(rig_residual(&r, k, p, &sloped)), RIG_LIMIT * dirty);
    cr_assert_gt(norm(rig_residual(&r, k, p, &flat)), 30 * RIG_LIMIT * dirty);
  }
  rig_close(&r);
}

Test(models, a_few_pixels_are_summed_directly_to_the_same_residual_and_column) {
  const made_set *set = made_set_create((made_shape){.stations = 16, .sky = sloped_sky});
  rig r = {.paths = {made_set_write(set, "a.ms")},
           .selection = iquv,
           .context = test_context_with((skw_context_options){.threads = 1}),
           .access = SKW_ACCESS_IMAGE | SKW_ACCESS_MODEL,
           .settings = {.model_terms = 2, .sums_sparse_models = true}};
  ASSERT_OK(rig_open(&r));
  ASSERT_OK(rig_load(&r, 0, 0, 1));
  const skw_plane_model model = rig_model(&r, sloped_sky, 0, 1, 2);
  cr_assert_lt(norm(rig_residual(&r, 0, 1, &model)), RIG_LIMIT * norm(rig_dirty(&r, 0, 1)));
  ASSERT_OK(rig_predict(&r, sloped_sky, 2, SIZE_MAX));
  cr_assert_gt(calls_of(r.context, "sum components"), 0);
  rig_close(&r);
  cr_assert_lt(column_error(set, r.paths[0], "MODEL_DATA"), RIG_LIMIT);
}

Test(models, the_column_gets_every_correlation_in_each_rows_own_frame) {
  const made_shape shapes[] = {
      {.stations = 24, .channels = 32, .channel_step = 4e6, .two_fields = true, .sky = sloped_sky},
      {.first_frequency = 1.5e9,
       .channel_step = -1e7,
       .correlation_count = 4,
       .correlations = {SKW_CORR_RR, SKW_CORR_LL, SKW_CORR_RL, SKW_CORR_LR},
       .two_fields = true,
       .sky = sloped_sky}};
  for (size_t i = 0; i < 2; i++) {
    const made_set *set = made_set_create(shapes[i]);
    rig r = {.paths = {made_set_write(set, test_format("%zu.ms", i))}, .selection = iquv};
    r.selection.all_fields = true;
    r.selection.channels_out = 3;
    predict_whole(r, sloped_sky);
    cr_assert_lt(column_error(set, r.paths[0], "MODEL_DATA"), RIG_LIMIT);
    cr_assert_eq(column_error(set, r.paths[0], "DATA"), 0);
  }
}

Test(models, the_column_is_marked_until_the_last_interval_has_been_written) {
  const made_set *set = made_set_create((made_shape){.sky = sloped_sky});
  const rig fresh = {
      .paths = {made_set_write(set, "a.ms")},
      .selection = {.model_column = "SKY",
                    .channels_out = 3,
                    .intervals_out = 2,
                    .polarization_count = 4,
                    .polarizations = {SKW_CORR_I, SKW_CORR_Q, SKW_CORR_U, SKW_CORR_V}},
      .access = SKW_ACCESS_MODEL};
  const rig subtracting = {.paths = {fresh.paths[0]},
                           .selection = {.model_column = "SKY", .subtract_model = true}};
  rig stopped = fresh;
  stopped.context = test_context_with((skw_context_options){.threads = 1});
  ASSERT_OK(rig_open(&stopped));
  ASSERT_FAILS(rig_predict(&stopped, sloped_sky, 2, 1), SKW_ERROR_INPUT, "no such model");
  rig_close(&stopped);
  rig_check_refused(subtracting, SKW_ERROR_INPUT, "column SKY is half written");
  predict_whole(fresh, sloped_sky);
  cr_assert_lt(column_error(set, fresh.paths[0], "SKY"), RIG_LIMIT);
  rig r = subtracting;
  ASSERT_OK(rig_open(&r));
  ASSERT_OK(rig_load(&r, 0, 0, 1));
  cr_assert_lt(norm(rig_dirty(&r, 0, 0)), 10 * RIG_LIMIT);
  rig_close(&r);
}

Test(models, stokes_i_clears_the_cross_hands_and_leaves_what_is_not_selected) {
  const made_source unpolarized[MADE_SOURCES] = {{5, 6, {2}, 0}, {40, 3, {1}, 0}, {9, 9, {1}, 0}};
  made_shape shape = {.windows = 1, .two_fields = true, .autocorrelations = true, .flagged = 0.3};
  rig r = {.paths = {made_set_write(made_set_create(shape), "a.ms")}, .selection = iquv};
  r.selection.all_fields = true;
  predict_whole(r, made_sky);
  const skw_complex *before = made_set_column(r.paths[0], "MODEL_DATA", 0);
  r.selection = (skw_selection){.channels = {0, 4}};
  predict_whole(r, unpolarized);

  shape.flagged = 0;
  shape.sky = unpolarized;
  made_set *wanted = made_set_create(shape);
  const size_t cell = skw_window_cell(wanted->windows);
  for (size_t i = 0; i < wanted->rows * cell; i++) {
    const int32_t *stations = wanted->stations + 2 * (i / cell);
    if (stations[0] == stations[1] || i / cell >= wanted->rows / 2 || i % cell / 4 >= 4)
      wanted->cells->data[i] = before[i];
  }
  cr_assert_eq(before[0].re, 0);
  cr_assert_lt(column_error(wanted, r.paths[0], "MODEL_DATA"), RIG_LIMIT);
}

Test(models, the_column_being_imaged_is_never_overwritten) {
  rig_check_refused((rig){.paths = {made_set_write(made_set_create((made_shape){0}), "a.ms")},
                          .selection.model_column = "DATA",
                          .access = SKW_ACCESS_IMAGE | SKW_ACCESS_MODEL},
                    SKW_ERROR_ARGUMENT, "would overwrite DATA");
}

/* Channels too far apart to compress, so that the nodes take several times the least room. */
static const made_shape large = {.stations = 40,
                                 .times = 16,
                                 .channels = 3,
                                 .first_frequency = 0.9e9,
                                 .channel_step = 1.5e8,
                                 .correlation_count = 2,
                                 .correlations = {SKW_CORR_XX, SKW_CORR_YY},
                                 .sky = sloped_sky};

Test(memory, a_streamed_job_gives_the_same_images_and_column) {
  const made_set *set = made_set_create(large);
  const char *path = made_set_write(set, "a.ms");
  float *images[2][3];
  for (size_t streamed = 0; streamed < 2; streamed++) {
    rig r = {.paths = {path},
             .selection = {.polarization_count = 2, .polarizations = {SKW_CORR_I, SKW_CORR_Q}},
             .access = SKW_ACCESS_IMAGE | SKW_ACCESS_MODEL,
             .settings = {.weighting = skw_default_weighting(), .model_terms = 2},
             .spare_memory = streamed};
    ASSERT_OK(rig_open(&r));
    ASSERT_OK(rig_load(&r, 0, 0, 1));
    cr_assert_eq(strstr(test_log(), "read again") != NULL, streamed);
    const skw_plane_model other = rig_model(&r, made_sky, 0, 0, 2);
    images[streamed][0] = rig_psf(&r, 0);
    images[streamed][1] = rig_dirty(&r, 0, 1);
    images[streamed][2] = rig_residual(&r, 0, 1, &other);
    if (streamed)
      ASSERT_OK(rig_predict(&r, sloped_sky, 2, SIZE_MAX));
    rig_close(&r);
  }
  for (size_t i = 0; i < 3; i++)
    cr_assert_lt(skw_relative_error(images[1][i], images[0][i], pixels), RIG_LIMIT);
  cr_assert_lt(column_error(set, path, "MODEL_DATA"), RIG_LIMIT);
}

Test(memory, a_cube_is_read_once_where_it_fits_and_is_the_same_where_it_does_not) {
  const char *path = made_set_write(made_set_create(large), "a.ms");
  const size_t spare[] = {0, 1 << 20, 1};
  float *roomy[6];
  for (size_t i = 0; i < 3; i++) {
    rig r = {.paths = {path},
             .selection.channels_out = 6,
             .settings.weighting = skw_default_weighting(),
             .spare_memory = spare[i],
             .by_channel = true};
    r.settings.weighting.multi_frequency = true;
    ASSERT_OK(rig_open(&r));
    for (size_t k = 0; k < 6; k++) {
      ASSERT_OK(rig_load(&r, 0, k, k + 1));
      float *dirty = rig_dirty(&r, k, 0);
      if (i == 0)
        roomy[k] = dirty;
      cr_assert_lt(skw_relative_error(dirty, roomy[k], pixels), RIG_LIMIT);
    }
    cr_assert_eq(calls_of(r.context, "read samples") == 1, i == 0);
    rig_close(&r);
  }
}

Test(memory, a_job_that_cannot_fit_is_refused_with_the_figure) {
  rig r = {.paths = {made_set_write(made_set_create((made_shape){0}), "a.ms")},
           .context = test_context_with((skw_context_options){.memory_bytes = 1 << 30}),
           .reserved = (size_t)3 << 30};
  rig_check_refused(r, SKW_ERROR_MEMORY, "needs 3.");
}
