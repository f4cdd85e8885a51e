/* Polarisations, and samples that cannot be used. */
#include <stdlib.h>

#include "rig.h"

static const skw_selection iquv = {
    .polarization_count = 4, .polarizations = {SKW_CORR_V, SKW_CORR_I, SKW_CORR_U, SKW_CORR_Q}};

static void check_polarizations(const made_set *set, const char *path, skw_selection selection) {
  rig r = {.paths = {path}, .selection = selection, .settings.weighting = skw_default_weighting()};
  ASSERT_OK(rig_open(&r));
  ASSERT_OK(rig_load(&r, 0, 0, 1));
  true_samples samples[SKW_MAX_POLARIZATIONS] = {0};
  for (size_t p = 0; p < selection.polarization_count; p++) {
    const skw_correlation *ordered = r.observation->selection.polarizations;
    cr_assert(p == 0 || ordered[p] > ordered[p - 1]);
    true_samples_add(&samples[p], set, (true_choice){.polarization = ordered[p]});
    rig_check(&r, 0, p, &samples[p], &samples[0]);
  }
  rig_close(&r);
}

Test(samples, linear_feeds_give_every_polarisation) {
  const made_set *set = made_set_create((made_shape){.channels = 21, .flagged = 0.1});
  const char *path = made_set_write(set, "a.ms");
  check_polarizations(set, path, iquv);
  check_polarizations(
      set, path,
      (skw_selection){.polarization_count = 2, .polarizations = {SKW_CORR_XX, SKW_CORR_YY}});
}

Test(samples, circular_feeds_in_any_order_give_every_polarisation) {
  const made_set *set = made_set_create(
      (made_shape){.correlation_count = 4,
                   .correlations = {SKW_CORR_LL, SKW_CORR_LR, SKW_CORR_RR, SKW_CORR_RL},
                   .flagged = 0.1});
  const char *path = made_set_write(set, "a.ms");
  check_polarizations(set, path, iquv);
  check_polarizations(set, path,
                      (skw_selection){.polarization_count = 1, .polarizations = {SKW_CORR_LL}});
}

Test(samples, stokes_i_may_be_stored_as_it_is) {
  const made_set *set =
      made_set_create((made_shape){.correlation_count = 1, .correlations = {SKW_CORR_I}});
  rig_check_whole((rig){.paths = {made_set_write(set, "a.ms")}}, set, (true_choice){0});
}

Test(samples, swapping_a_rows_antennas_changes_nothing) {
  made_set *set = made_set_create((made_shape){.windows = 1});
  struct made_cells *cells = set->cells;
  for (size_t row = 0; row < set->rows; row += 2) {
    const int32_t first = set->stations[2 * row];
    set->stations[2 * row] = set->stations[2 * row + 1];
    set->stations[2 * row + 1] = first;
    for (size_t i = 3 * row; i < 3 * row + 3; i++)
      cells->uvw[i] *= -1;
    for (size_t c = row * set->shape.channels; c < (row + 1) * set->shape.channels; c++) {
      skw_complex *cell = cells->data + 4 * c;
      const skw_complex exchanged[4] = {cell[0], cell[2], cell[1], cell[3]};
      for (int k = 0; k < 4; k++)
        cell[k] = (skw_complex){exchanged[k].re, -exchanged[k].im};
    }
  }
  check_polarizations(set, made_set_write(set, "a.ms"), iquv);
}

Test(samples, a_polarisation_that_cannot_be_formed_is_an_error) {
  const made_shape right = {.correlation_count = 1, .correlations = {SKW_CORR_RR}};
  const made_shape left = {.correlation_count = 1, .correlations = {SKW_CORR_LL}};
  rig r = {.paths = {made_set_write(made_set_create(right), "right.ms"),
                     made_set_write(made_set_create(left), "left.ms")}};
  rig_check_refused(r, SKW_ERROR_INPUT, "Stokes I: only RR is present in spectral window 0");
  r.selection = (skw_selection){.polarization_count = 1, .polarizations = {SKW_CORR_RR}};
  rig_check_refused(r, SKW_ERROR_INPUT, "left.ms: cannot use RR: only LL is present");
  r.selection.polarizations[0] = SKW_CORR_XY;
  rig_check_refused(r, SKW_ERROR_INPUT, "cannot use XY");
}

static made_set *damaged_set(void) {
  made_set *set = made_set_create((made_shape){.autocorrelations = true,
                                               .channels = 37,
                                               .channel_step = 2e6,
                                               .correlation_count = 2,
                                               .correlations = {SKW_CORR_XX, SKW_CORR_YY}});
  struct made_cells *cells = set->cells;
  const size_t cell = skw_window_cell(set->windows);
  cells->row_flags[1] = 1;
  cells->data[cell].re = NAN;
  cells->uvw[3 * (size_t)2] = NAN;
  cells->flags[3 * cell] = 1;
  cells->weights[3 * cell] = NAN;
  cells->data[4 * cell + 1].im = INFINITY;
  cells->weights[4 * cell + 2] = INFINITY;
  cells->weights[5 * cell] = 0;
  cells->weights[5 * cell + 73] = -3;
  return set;
}

Test(samples, each_dropped_sample_is_counted_under_its_cause) {
  const made_set *set = damaged_set();
  rig r = {.paths = {made_set_write(set, "a.ms")}};
  rig_check_whole(r, set, (true_choice){0});
  ASSERT_OK(rig_open(&r));
  ASSERT_OK(rig_load(&r, 0, 0, 1));
  const uint64_t wanted[SKW_DROP_CAUSES] = {[SKW_DROP_AUTOCORRELATION] = UINT64_C(8) * 6 * 74,
                                            [SKW_DROP_FLAGGED] = 37 + 1,
                                            [SKW_DROP_NOT_FINITE] = 37 + 2,
                                            [SKW_DROP_NO_WEIGHT] = 2};
  cr_assert_arr_eq(skw_operator_statistics(r.op, 0, 0)->counts.dropped, wanted, sizeof wanted);
  rig_close(&r);
}

Test(samples, every_instruction_set_gives_the_true_image) {
  const made_set *set = damaged_set();
  const char *path = made_set_write(set, "a.ms");
  const char *const names[] = {"portable", "avx2", "avx512"};
  for (size_t isa = 0; isa < 3 && isa <= skw_context_services(test_context())->isa; isa++) {
    setenv("SKYWEFT_ISA", names[isa], 1);
    rig r = {.paths = {path},
             .selection = {.has_phase_centre = true, .ra = made_ra + 4e-4, .dec = made_dec},
             .settings.weighting = skw_default_weighting(),
             .context = test_context_with((skw_context_options){.backend = "cpu", .threads = 3})};
    cr_assert_eq(skw_context_services(r.context)->isa, isa);
    rig_check_whole(r, set, (true_choice){.ra_offset = 4e-4});
  }
}

static void flag_window(made_set *set, size_t window) {
  memset(set->cells[window].flags, 1, set->rows * skw_window_cell(&set->windows[window]));
}

Test(samples, a_flagged_plane_is_blank_and_harms_no_other) {
  made_set *set = made_set_create((made_shape){0});
  flag_window(set, 0);
  rig r = {.paths = {made_set_write(set, "a.ms")},
           .selection.channels_out = 2,
           .settings = {.weighting = skw_default_weighting(), .model_terms = 2}};
  ASSERT_OK(rig_open(&r));
  ASSERT_OK(rig_load(&r, 0, 0, 1));
  const skw_plane_model model = rig_model(&r, made_sky, 0, 0, 2);
  const size_t bytes = sizeof(float) * made_geometry.width * made_geometry.height;
  cr_assert_eq(skw_operator_statistics(r.op, 0, 0)->weight_sum, 0);
  cr_assert_arr_eq(rig_residual(&r, 0, 0, &model), test_allocate(bytes, 1), bytes);
  true_samples samples = {0};
  true_samples_add(&samples, set, (true_choice){0});
  ASSERT_OK(rig_load(&r, 0, 1, 2));
  rig_check(&r, 1, 0, &samples, &samples);
  rig_close(&r);
}

Test(samples, nothing_to_image_is_an_error_that_names_the_causes) {
  made_set *set = made_set_create((made_shape){0});
  rig r = {.paths = {made_set_write(set, "good.ms")},
           .settings.weighting = skw_default_weighting()};
  r.settings.weighting.min_uv = 1e5;
  rig_check_refused(r, SKW_ERROR_INPUT, "2016 outside the uv limits");

  flag_window(set, 0);
  memset(set->cells[1].weights, 0, set->rows * skw_window_cell(set->windows) * sizeof(float));
  r = (rig){.paths = {made_set_write(set, "bad.ms")}};
  const char *causes = "bad.ms: nothing to image; every selected sample was dropped: 1008 flagged, "
                       "1008 with zero or negative weight";
  rig_check_refused(r, SKW_ERROR_INPUT, causes);
  r.selection.channels_out = 4;
  rig_check_refused(r, SKW_ERROR_INPUT, causes);
}
