/* Source lists through the command. The truth is the simulator's data, a direct sum in double
 * precision that shares no code with the prediction but the reading of the list. */
#include <math.h>

#include "io/fits_read.h"
#include "support/support.h"
#include "vis/reader.h"

#define HEADER                                                                                     \
  "format = Name, Type, Ra, Dec, I, Q, U, V, SpectralIndex, LogarithmicSI, "                       \
  "ReferenceFrequency='1400000000', MajorAxis, MinorAxis, Orientation\n"
#define DRAW "-size 256 256 -scale 6asec -draw-centre 13h31m07.2s +30d00m00s -name p "
#define WIDE "-times 2 -windows 2 -channels 64 "

static const char mixed[] =
    HEADER "a,POINT,13h31m20.13s,+30d03m11.4s,2,0.3,-0.2,0.1,[-0.7],[false],,,,\n"
           "b,POINT,13h30m41.7s,+29d54m02.9s,1,0,0.4,0,[0.5,-3],false,,,,\n"
           "c,POINT,13h31m37s,+29d57m20s,0.5,0,0,0,[-2,1.5],true,,,,\n"
           "d,GAUSSIAN,13h31m01s,+30d01m30s,3,0,0,0.5,[0.3],true,,90,40,30\n"
           "e,GAUSSIAN,13h31m12s,+29d58m00s,1.5,0,0,0,[],true,,25,4,110\n";

static test_result run(const char *arguments) {
  return test_shell_ok("skyweft -j 2 -backend cpu %s", arguments);
}

static void assert_refused(const char *arguments, const char *text) {
  test_assert_refused(test_shell("skyweft -j 2 -backend cpu %s", arguments), text);
}

/* Of MODEL_DATA against DATA, in every row and correlation of a.ms. */
static double column_error(void) {
  skw_reader *reader = NULL;
  ASSERT_OK(skw_reader_open(skw_context_services(test_context()), test_path("a.ms"), &reader));
  const skw_set_info *info = reader->info;
  const size_t cell = skw_window_cell(info->windows), count = info->rows * cell;
  skw_complex *data = test_allocate(count, sizeof *data),
              *model = test_allocate(count, sizeof *data);
  skw_batches batches = {0};
  ASSERT_OK(skw_reader_batches(reader, &(skw_row_selection){.max_rows = info->rows}, &batches));
  size_t done = 0;
  for (size_t b = 0; b < batches.count; b++)
    for (size_t c = 0; c < batches.batches[b].chunk_count; c++) {
      const skw_chunk *chunk = &batches.batches[b].chunks[c];
      const skw_rows rows = {.struct_size = sizeof rows,
                             .data = data + done,
                             .model = model + done,
                             .data_column = "DATA",
                             .model_column = "MODEL_DATA"};
      ASSERT_OK(skw_reader_read(reader, chunk, &rows));
      done += chunk->rows * cell;
    }
  cr_assert_eq(done, count);
  skw_batches_release(&batches);
  skw_reader_close(reader);
  return skw_relative_error(&model->re, &data->re, 2 * count);
}

static void assert_error_below(double limit) {
  const double error = column_error();
  cr_assert_lt(error, limit, "the error is %g", error);
}

static void simulate(const char *flags) {
  test_write_file("mixed.txt", mixed);
  test_shell_ok("rm -rf a.ms; skyweft simulate -j 2 -save-sky sky.txt %s a.ms", flags);
}

Test(sources, every_correlation_of_either_feed) {
  const char *const feeds[] = {"-correlations 4", "-correlations 4 -feeds circular", ""};
  for (int i = 0; i < 3; i++) {
    simulate(test_format("-times 2 -sky mixed.txt %s", feeds[i]));
    ASSERT_CONTAINS(run("-predict-sources mixed.txt a.ms").out, "by the direct sum");
    assert_error_below(1e-5);
  }
}

Test(sources, faraday_rotation_slow_and_fast_at_every_channel) {
  const char *list = "format = Name, Ra, Dec, I, Q, U, RotationMeasure, ReferenceFrequency='1e9'\n";
  for (int i = 0; i < 12; i++)
    list = test_format("%ss,13h31m%ds,30d0%dm,1,0.5,0,%d\n", list, i, i % 7, i * i * i);
  test_write_file("rm.txt", list);
  simulate(WIDE "-correlations 4 -sky rm.txt");
  run("-predict-sources sky.txt a.ms");
  assert_error_below(1e-4);
}

Test(sources, each_field_in_its_own_frame_however_far_apart) {
  simulate("-drift -times 4 -step 2400 -sky mixed.txt");
  run("-predict-sources mixed.txt a.ms");
  assert_error_below(1e-5);
}

Test(sources, compression_keeps_spectra_and_shapes_over_an_octave) {
  simulate(WIDE "-band 0.9GHz 1.8GHz -sky mixed.txt -points 10 -gaussians 5");
  ASSERT_CONTAINS(run("-v -predict-sources sky.txt a.ms").out, "Compression along frequency");
  assert_error_below(1e-4);
  run("-wgridder-accuracy 1e-6 -predict-sources sky.txt a.ms");
  assert_error_below(3e-6); /* the list's digits and the simulator's floats add theirs */
}

Test(sources, gridding_agrees_and_leaves_gaussians_to_the_sum) {
  simulate(WIDE "-correlations 4 -sky mixed.txt -points 15 -scale 40asec");
  ASSERT_CONTAINS(run("-predict-method gridded -predict-sources sky.txt a.ms").out, "by gridding");
  assert_error_below(1e-4);
}

Test(sources, a_long_list_is_gridded_unasked) {
  simulate("-times 32 -channels 3 -points 4000 -size 64");
  ASSERT_CONTAINS(run("-predict-sources sky.txt a.ms").out, "by gridding");
  assert_error_below(1e-4);
}

Test(sources, through_the_beam_of_each_pointing) {
  simulate(WIDE "-drift -step 200 -beam -dish 4.65 -telescope DSA_110 -points 30 -scale 80asec");
  for (int gridded = 0; gridded < 2; gridded++) {
    run(test_format("-grid-with-beam -predict-method %s -predict-sources sky.txt a.ms",
                    gridded ? "gridded" : "direct"));
    assert_error_below(1e-4);
  }
  run("-predict-sources sky.txt a.ms");
  cr_assert_gt(column_error(), 0.5);
}

Test(sources, through_the_ripples_of_everybeam) {
  simulate(WIDE "-drift -step 200 -beam-model dsa110-everybeam -points 30 -scale 80asec");
  run("-grid-with-beam -beam-model dsa110-everybeam -predict-sources sky.txt a.ms");
  assert_error_below(1e-4);
  run("-grid-with-beam -beam-model dsa110 -predict-sources sky.txt a.ms");
  cr_assert_gt(column_error(), 0.005);
}

Test(sources, a_catalogue_is_trimmed_and_the_skipped_are_named) {
  static const char kept[] = "name,ra_deg,dec_deg,flux_mjy,spectral_index\n"
                             "first,202.8,30.1,900,-0.7\nsecond,202.7,29.9,400,0.2\n";
  test_write_file("kept.csv", kept);
  test_write_file("all.csv", test_format("%sthird,202.9,30,100,0\nfaint,202.6,30,2,0\n"
                                         "behind,22,-30,5000,0\n",
                                         kept));
  simulate("-times 2 -sky kept.csv");
  assert_refused("-predict-sources all.csv -min-flux 9 a.ms", "none of its 5 sources");
  const char *log =
      run("-predict-sources all.csv -min-flux 5mJy -max-sources 2 -pol Q a.ms 2>&1").out;
  ASSERT_CONTAINS(log, "from every field: behind");
  ASSERT_CONTAINS(log, "below -min-flux: faint");
  ASSERT_CONTAINS(log, "beyond -max-sources: third");
  ASSERT_CONTAINS(log, "no effect: -pol");
  assert_error_below(1e-5);
}

Test(drawing, its_terms_predict_as_the_list_does) {
  simulate("-times 4 -points 12 -size 160 -scale 6asec");
  run(DRAW "-draw-model sky.txt -draw-frequencies 1.39e9 2.2e8 -draw-spectral-terms 4");
  test_shell_ok("fitsverify p-term-0.fits p-term-3.fits");
  run("-predict -name p a.ms");
  assert_error_below(1e-4);
}

Test(drawing, a_renamed_term_predicts_points_and_gaussians) {
  test_write_file("flat.txt", HEADER "a,POINT,13h31m20.13s,+30d03m11.4s,1,0,0,0,[],true,,,,\n"
                                     "b,GAUSSIAN,13h31m06s,+30d00m20s,3,0,0,0,[],true,,60,30,30\n"
                                     "c,GAUSSIAN,13h31m08s,+29d59m50s,2,0,0,0,[],true,,25,4,110\n");
  simulate("-times 4 -sky flat.txt");
  run(DRAW "-draw-model flat.txt -draw-frequencies 1.3e9 1e7 -draw-spectral-terms 2");
  test_shell_ok("mv p-term-0.fits p-model.fits");
  run("-predict -name p a.ms");
  assert_error_below(1e-4);
}

Test(drawing, keeps_the_flux_at_an_edge_and_names_what_is_outside) {
  test_write_file("edge.csv",
                  "name,ra_deg,dec_deg,flux_jy\nrim,202.78,30.207,2\nfar,202.78,31,1\n");
  const char *log = run(DRAW "-draw-model edge.csv -draw-frequencies 1.4GHz 1MHz").err;
  ASSERT_CONTAINS(log, "outside the image: far");
  ASSERT_CONTAINS(log, "edge: rim");
  skw_fits_image image;
  ASSERT_OK(skw_fits_read(test_path("p-term-0.fits"), true, &image));
  double sum = 0;
  for (int i = 0; i < 256 * 256; i++)
    sum += image.pixels[i];
  skw_fits_image_release(&image);
  cr_assert_float_eq(sum, 2, 1e-5);
  assert_refused(DRAW "-draw-model edge.csv", "-draw-frequencies");
  assert_refused(DRAW "-draw-model edge.csv -draw-frequencies 1e8 1e9", "above 0 Hz");
  assert_refused(DRAW "-draw-model none.csv -draw-frequencies 1e9 1e8", "none.csv");
}
