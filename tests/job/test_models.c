#include "job/fixture.h"

TestSuite(models, .init = observe_two_points);

Test(models, the_column_holds_the_final_model_only_when_it_should) {
  image(FRAME "-niter 20 -name p a.ms");
  image(FRAME "-niter 20 -mgain 0.5 -no-update-model-required -name p a.ms");
  assert_refused(FRAME "-data-column MODEL_DATA a.ms", "MODEL_DATA");
  image(FRAME "-niter 20 -mgain 0.5 -name p a.ms");
  image(FRAME "-subtract-model -name q a.ms");
  cr_assert_lt(difference("p-residual.fits", "q-dirty.fits"), 3e-4);
}

Test(models, predict_fills_a_named_column) {
  image(FRAME "-name p a.ms");
  float *model = test_allocate(PIXELS, sizeof *model);
  for (int i = 0; i < 2; i++)
    model[two_points[i].y * WIDTH + two_points[i].x] = (float)two_points[i].stokes[0];
  write_like("m-model.fits", "p-image.fits", model, 0);
  image("-predict -model-column MINE -name m a.ms");
  image(FRAME "-data-column MINE -name q a.ms");
  cr_assert_lt(difference("p-dirty.fits", "q-dirty.fits"), 3e-4);
  model[0] = NAN;
  write_like("m-model.fits", "p-image.fits", model, 0);
  assert_refused("-predict -name m a.ms", "1 pixels that are not finite");
}

Test(models, continuing_adds_to_the_model) {
  image(FRAME "-niter 8 -mgain 0.8 -no-update-model-required -name p a.ms");
  test_shell_ok("cp p-residual.fits before.fits; cp p-image.fits image.fits");
  image(FRAME "-continue -name p a.ms");
  cr_assert_lt(difference("p-image.fits", "image.fits"), 3e-4);
  image(FRAME CLEAN "-continue -name p a.ms");
  cr_assert_lt(difference("p-dirty.fits", "before.fits"), 3e-4);
  cr_assert_float_eq(pixel("p-model.fits", 40, 60), 2, 2e-3);
  assert_refused(FRAME CLEAN "-scale 11asec -continue -name p a.ms", "the WCS of p-model.fits");
}

Test(models, earlier_images_are_reused) {
  image(FRAME "-make-psf -name p a.ms");
  float *doubled = read_pixels("p-dirty.fits", PIXELS);
  for (int i = 0; i < PIXELS; i++)
    doubled[i] *= 2;
  write_like("d-dirty.fits", "p-dirty.fits", doubled, 0);
  const test_result run =
      image(FRAME "-niter 300 -weight natural -reuse-psf p -reuse-dirty d -name q a.ms");
  ASSERT_CONTAINS(run.err, "p-psf.fits was made with other weights");
  cr_assert_eq(difference("q-psf.fits", "p-psf.fits"), 0);
  cr_assert_float_eq(pixel("q-image.fits", 40, 60), 4, 0.05);
}

Test(models, restoring_a_model_or_its_list_gives_the_image_again) {
  image(FRAME CLEAN "-multiscale -multiscale-scales 0,8 -save-source-list -name p a.ms");
  image("-restore p-residual.fits p-model.fits again.fits");
  image("-png -restore-list p-residual.fits p-sources.txt listed.fits");
  cr_assert_lt(difference("p-image.fits", "again.fits"), 1e-5);
  cr_assert_lt(difference("p-image.fits", "listed.fits"), 2e-3);
  cr_assert_str_eq(read_string("again.fits", "DATE-OBS"), read_string("p-image.fits", "DATE-OBS"));
  test_shell_ok("test -s listed.png && fitsverify again.fits listed.fits");
  image(FRAME "-name q a.ms");
  assert_refused("-restore q-image.fits p-model.fits out.fits", "has no beam");
}

Test(models, a_listed_gaussian_is_restored_along_its_axis) {
  image(FRAME "-name p a.ms");
  write_like("zero.fits", "p-image.fits", test_allocate(PIXELS, sizeof(float)), 0);
  test_write_file("sky.txt", "Format = Name, Type, Ra, Dec, I, MajorAxis, MinorAxis, Orientation\n"
                             "g,GAUSSIAN,13:31:07.2,+30.00.00.0,5,120,0.001,45\n");
  image("-beam-size 50 -restore-list zero.fits sky.txt out.fits");
  const double peak = 5 * 50 / 130.0, offset = 40 * M_SQRT2;
  cr_assert_float_eq(pixel("out.fits", 64, 48), peak, 1e-4);
  cr_assert_float_eq(pixel("out.fits", 60, 52), peak * exp2(-4 * pow(offset / 130, 2)), 1e-4);
  cr_assert_float_eq(pixel("out.fits", 68, 52), peak * exp2(-4 * pow(offset / 50, 2)), 1e-4);
}
