#include "io/fits_write.h"
#include "job/fixture.h"

static skw_fits_frame frame_of(uint32_t width, uint32_t height) {
  return (skw_fits_frame){.geometry = {sizeof(skw_geometry), width, height, 2 * ARCSEC, 2 * ARCSEC,
                                       30 * ARCSEC, -8 * ARCSEC},
                          .ra = -1,
                          .dec = 0.5,
                          .frequency = 1.4e9,
                          .bandwidth = 1e6,
                          .stokes = -5};
}

static skw_text header_of(uint32_t width, uint32_t height) {
  const skw_fits_frame frame = frame_of(width, height);
  skw_text header = {0};
  skw_fits_begin_image(&header, &frame, 1);
  return header;
}

/* Each pixel holds its own number. */
static const char *save(const char *name, skw_text *header, size_t count) {
  float *pixels = test_allocate(count, sizeof *pixels);
  for (size_t i = 0; i < count; i++)
    pixels[i] = (float)i;
  ASSERT_OK(skw_fits_save(test_path(name), header, pixels, count, 2));
  skw_text_release(header);
  return test_path(name);
}

static void assert_unreadable(const char *path, const char *text) {
  skw_fits_image found;
  ASSERT_FAILS(skw_fits_read(path, true, &found), SKW_ERROR_INPUT, text);
  ASSERT_CONTAINS(skw_last_error(), path);
  skw_fits_image_release(&found);
}

Test(fits, an_image_of_several_chunks_comes_back_under_any_name) {
  const char *name = "a[1] :b(c).fits";
  const size_t count = (size_t)700 * 500;
  skw_text header = header_of(700, 500);
  skw_fits_image found;
  ASSERT_OK(skw_fits_read(save(name, &header, count), true, &found));
  size_t wrong = 0;
  for (size_t i = 0; i < count; i++)
    wrong += found.pixels[i] != (float)i;
  cr_assert_eq(wrong, 0);
  const skw_fits_frame frame = frame_of(700, 500);
  ASSERT_OK(skw_fits_check_frame(name, &found, &frame, 1e-6));
  cr_assert_eq(found.frame.stokes, -5);
  cr_assert_float_eq(read_number(name, "CRVAL1"), 360 - 180 / M_PI, 1e-12);
  cr_assert_float_eq(read_number(name, "CRPIX1"), 351 + 15, 1e-9);
  cr_assert_float_eq(read_number(name, "CRPIX2"), 251 + 4, 1e-9);
  skw_fits_image_release(&found);
}

Test(fits, any_text_stays_inside_its_card) {
  skw_text header = header_of(2, 2);
  skw_fits_set_string(&header, "OBJECT", "Hoag's / \n\xc3\xa9", NULL);
  skw_fits_set_string(&header, "OBSERVER", test_format("%067d'''", 0), "no room");
  skw_fits_set_real(&header, "BMAJ", NAN, NULL);
  skw_fits_set_real(&header, "BMIN", 1e-20, NULL);
  skw_fits_set_date(&header, "DATE-OBS", 60000 * 86400.0 + 59.96);
  skw_fits_add_history(&header, test_format("%072dEND\t%0100d", 0, 0));
  save("a.fits", &header, 4);
  cr_assert_str_eq(read_string("a.fits", "OBJECT"), "Hoag's / ???");
  cr_assert_str_eq(read_string("a.fits", "DATE-OBS"), "2023-02-25T00:01:00.0");
  cr_assert_eq(read_number("a.fits", "BMIN"), 1e-20);
  test_shell_ok("fitsverify a.fits");
}

Test(fits, an_odd_mirrored_image_keeps_its_place_on_the_sky) {
  skw_text header = header_of(3, 3);
  skw_fits_set_real(&header, "CDELT1", 2 / 3600.0, NULL);
  skw_fits_set_real(&header, "CRPIX1", 1, NULL);
  skw_fits_image found;
  ASSERT_OK(skw_fits_read(save("a.fits", &header, 9), true, &found));
  const float wanted[16] = {2, 1, 0, 0, 5, 4, 3, 0, 8, 7, 6};
  cr_assert_arr_eq(found.pixels, wanted, sizeof wanted);
  cr_assert_float_eq(found.frame.geometry.centre_l, 0, 1e-15);
  skw_fits_image_release(&found);
}

Test(fits, what_cannot_be_used_is_refused_with_its_cause) {
  skw_text header = header_of(40, 40);
  skw_fits_set_real(&header, "CROTA2", 10, NULL);
  assert_unreadable(save("turned.fits", &header, 1600), "rotated");
  header = header_of(40, 40);
  skw_fits_set_string(&header, "CTYPE1", "RA---TAN", NULL);
  assert_unreadable(save("tan.fits", &header, 1600), "RA---SIN");
  header = header_of(40, 40);
  skw_fits_set_integer(&header, "NAXIS3", 2);
  assert_unreadable(save("cube.fits", &header, 3200), "2 planes");
  header = header_of(100000, 100000);
  assert_unreadable(save("cut.fits", &header, 1600), "cut short");
  assert_unreadable(test_write_file("text.fits", "not FITS"), "not a FITS file");
  assert_unreadable(test_path("missing.fits"), "No such file");
}

Test(fits, another_frame_or_projection_is_refused_however_it_is_stated) {
  static const char *const cards[][3] = {
      {"RADESYS", "FK4", "RADESYS"},   {"RADECSYS", "GAPPT", "RADESYS"},
      {"EQUINOX", "B1950", "equinox"}, {"CUNIT2", "m", "CUNIT"},
      {"PC001002", "0.1", "rotated"},  {"PV2_2", "1.7", "slanted"},
      {"PV1_2", "0", "PV1_2"},         {"LONPOLE", "0", "LONPOLE"}};
  for (size_t i = 0; i < sizeof cards / sizeof *cards; i++) {
    skw_text header = header_of(4, 4);
    skw_fits_set_string(&header, cards[i][0], cards[i][1], NULL);
    assert_unreadable(save("a.fits", &header, 16), cards[i][2]);
  }
}

Test(fits, axes_are_read_as_wcslib_reads_them) {
  char *lines =
      (char *)test_shell_ok("/usr/bin/python3 '%s/tests/job/headers.py'", SKW_SOURCE_DIR).out;
  cr_assert_str_not_empty(lines);
  while (*lines) {
    char *line = strsep(&lines, "\n");
    const char *path = test_path(strsep(&line, " "));
    skw_fits_image cube, plane;
    ASSERT_OK(skw_fits_read_cube(path, &cube));
    cr_assert_eq(cube.channels, 3);
    const double degree = M_PI / 180;
    const double found[] = {
        cube.frame.ra / degree,  cube.frame.dec / degree, cube.frame.geometry.pixel_m / degree,
        cube.bands[0].frequency, cube.bands[1].frequency, cube.bands[2].frequency};
    for (int i = 0; i < 6; i++) {
      const double wanted = strtod(line, &line);
      cr_assert_float_eq(found[i] / wanted, 1, 1e-8, "%s: number %d", path, i);
    }
    ASSERT_OK(skw_fits_read_plane(path, 2, SKW_CORR_I, &plane));
    cr_assert_eq(plane.pixels[5], 37);
    skw_fits_image_release(&cube);
    skw_fits_image_release(&plane);
  }
}

Test(fits, a_blank_integer_is_not_a_number) {
  test_shell_ok(
      "/usr/bin/python3 -c \"import numpy; from astropy.io import fits; "
      "fits.writeto('a.fits', numpy.int16([[-99, 1]] * 2), fits.Header({'BLANK': -99}))\"");
  skw_fits_image found;
  ASSERT_OK(skw_fits_read(test_path("a.fits"), true, &found));
  cr_assert(isnan(found.pixels[0]));
  cr_assert_eq(found.pixels[1], 1);
  skw_fits_image_release(&found);
}

Test(fits, an_unfinished_file_leaves_the_old_one_alone) {
  test_write_file("a.fits", "old");
  skw_text header = header_of(2, 2);
  skw_fits_writer *writer = NULL;
  ASSERT_OK(skw_fits_writer_open(test_path("a.fits"), &header, 4, 1, &writer));
  ASSERT_OK(skw_fits_writer_put(
      writer, 0, &(skw_pixel_source){.values = (const float[]){1, 2, 3, 4}}, NULL, 1));
  skw_fits_writer_close(writer);
  skw_text_release(&header);
  cr_assert_str_eq(list_files("*"), "a.fits ");
  cr_assert_str_eq(test_read_file(test_path("a.fits"), NULL), "old");
}
