#include <math.h>

#include "flags/job_flags.h"
#include "support/support.h"

static const double degree = M_PI / 180;
static skw_job_settings settings;

static void release(void) {
  skw_job_settings_release(&settings);
}

TestSuite(flags, .fini = release);

static skw_status parse(const char *line) {
  static const char *words[64], *inputs[64];
  int count = 0;
  for (char *word = strtok(test_format("%s", line), " "); word; word = strtok(NULL, " "))
    words[count++] = word;
  release();
  settings = skw_job_settings_defaults();
  SKW_TRY(skw_options_parse(&skw_job_flags, (skw_words){words, count}, &settings, inputs, 64,
                            &settings.input_count));
  settings.inputs = inputs;
  return skw_job_settings_finish(&settings);
}

Test(flags, the_dsa110_tile_line_is_read) {
  ASSERT_OK(parse(
      "-name 2025-01-01T00:00:00.5 --size 2100 2000 -scale 6.000arcsec -data-column CORRECTED_DATA "
      "-weight briggs -0.5 -niter 5 -niter 1e3 -abs-threshold 5mJy -minuv-l 1000 -gridder wgridder "
      "-reorder -auto-mask 5.0 -auto-threshold 1.0 -mgain 0.8 -j 4 -abs-mem 16 -pol I a.ms -- "
      "-b.ms"));
  cr_assert(settings.size[0] == 2100 && settings.size[1] == 2000);
  cr_assert_float_eq(settings.scale, degree / 600, 1e-18);
  cr_assert_eq(settings.weighting.robustness, -0.5);
  cr_assert_eq(settings.clean.iterations, 1000);
  cr_assert_float_eq(settings.clean.threshold, 0.005, 1e-15);
  cr_assert_eq(settings.context.memory_bytes, 16ULL << 30);
  cr_assert_str_eq(settings.inputs[1], "-b.ms");
}

Test(flags, lists_units_and_old_spellings) {
  ASSERT_OK(parse(
      "-field 6,0~2 -pol VI -channelsout 4 -joinchannels -nonegative -scale 0.5 -taper-gaussian 36 "
      "-multiscale-scales 0,5.5 -shift -01h00m00s -00d30m00s -beam-size 1amin -no-fit-beam a.ms"));
  cr_assert_arr_eq(settings.selection.fields, ((uint32_t[]){6, 0, 1, 2}), 4 * sizeof(uint32_t));
  cr_assert(settings.selection.polarizations[0] == SKW_CORR_I &&
            settings.selection.polarizations[1] == SKW_CORR_V);
  cr_assert(settings.weighting.multi_frequency && settings.clean.no_negative);
  cr_assert_float_eq(settings.scale, degree / 2, 1e-15);
  cr_assert_float_eq(settings.weighting.gaussian_taper, degree / 100, 1e-15);
  cr_assert_eq(settings.clean.scales[1], 5.5);
  cr_assert_float_eq(sin(settings.shift.ra), sin(-15 * degree), 1e-12);
  cr_assert_float_eq(settings.shift.dec, -degree / 2, 1e-12);
  cr_assert_eq(settings.beam.choice, SKW_RESTORING_GIVEN);
  ASSERT_OK(parse("-no-mf-weighting -join-channels -field 1 -field all a.ms"));
  cr_assert(!settings.weighting.multi_frequency && settings.selection.all_fields);
}

Test(flags, each_mistake_is_named) {
  static const char *const cases[][2] = {
      {"-nitre 5 a", "did you mean -niter?"},
      {"--auto-treshold 5 a", "did you mean -auto-threshold?"},
      {"-zzzzzz a", "unknown flag -zzzzzz"},
      {"a -size 5", "-size: it needs WIDTH HEIGHT"},
      {"-size 512 a.ms", "'a.ms' is not a number"},
      {"-size 1e30 2 a", "at most"},
      {"-niter 1.5 a", "whole number"},
      {"-niter -1 a", "at least 0"},
      {"-scale 0 a", "above zero"},
      {"-scale 3parsec a", "not an angle"},
      {"-mgain nan a", "not a number"},
      {"-weight briggs a.ms", "needs a robustness"},
      {"-field 3~1 a", "not a list"},
      {"-field 1, a", "not a list"},
      {"-pol ip a", "not one to four"},
      {"-channel-range 4 4 a", "is empty"},
      {"-multiscale-shape round a", "tapered-quadratic|gaussian"},
      {"-multiscale-scales 0,,4 a", "not a number"},
      {"-gridder facets a", "'facets' is not supported"},
      {"-save-model-column MODEL_DATA a", "-save-model-column: not supported"},
      {"-niter 5", "no input"},
      {"-cube a", "-channels-out"},
      {"-taper-tukey 10 a", "-maxuv-l"},
      {"-niter 5 -auto-mask 1 -auto-threshold 3 a", "-auto-mask"},
      {"-predict -restore a b c", "separate tasks"}};
  for (size_t i = 0; i < SKW_COUNT(cases); i++)
    ASSERT_FAILS(parse(cases[i][0]), SKW_ERROR_ARGUMENT, cases[i][1]);
}

Test(flags, those_without_effect_are_logged) {
  ASSERT_OK(parse("-niter 5 -reorder -multiscale-gain 0.1 -gain 0.2 a"));
  const char *words[] = {"-niter", "5", "-reorder", "-multiscale-gain", "0.1", "-gain", "0.2"};
  skw_log_idle_flags(test_context(), (skw_words){words, SKW_COUNT(words)}, &settings);
  ASSERT_CONTAINS(test_log(), "Accepted, with no effect: -reorder\n");
  ASSERT_CONTAINS(test_log(), "Without -multiscale, these have no effect: -multiscale-gain\n");
  cr_assert_null(strstr(test_log(), " -gain"));
}
