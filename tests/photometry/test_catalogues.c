/* What -photometry makes of a catalogue: its names, its gaps, and the reports' comparison. */
#include "io/json.h"
#include "photometry/curves.h"

Test(catalogues, positions_need_no_fluxes_in_any_format) {
  const char *const texts[] = {
      "ra,dec\n10,20\n",
      "My targets\n\nName;RA (deg);Dec (deg);Flux (mJy)\r\na;10,0;20,0;n/a\r\nTotal;;;\r\n",
      "Format = Name, Type, Ra, Dec\na, POINT, 00:40:00, +20.00.00\n",
      ("# %ECSV 1.0\n# ---\n# datatype:\n# - {name: ra, unit: deg, datatype: float64}\n"
       "# - {name: dec, unit: deg, datatype: float64}\nra dec\n10 20\n")};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
    skw_sky sky = {0};
    const char *path = test_write_file("list.txt", texts[i]);
    cr_assert_neq(skw_sky_read(path, &sky), SKW_OK, "a model still needs fluxes");
    ASSERT_OK(skw_sky_load_positions(NULL, path, &sky));
    cr_assert(sky.count == 1 && isnan(sky.sources->stokes[0]));
    cr_assert_float_eq(sky.sources->ra, 36000 * ARCSEC, 1e-12);
    cr_assert_float_eq(sky.sources->dec, 72000 * ARCSEC, 1e-12);
    skw_sky_release(&sky);
  }
}

Test(catalogues, names_stay_text) {
  observe_two_points();
  test_write_file("sky.csv", "name,ra,dec\n\"a, \"\"b\"\"\",202.78,30\n=1+1,202.78,30\n"
                             "<i>\xc3\xa9,202.78,30\n007,22.78,-30\n007,0,0\n");
  const test_result run = image(FRAME "-photometry sky.csv -intervals-out 2 -report -name p a.ms");
  ASSERT_CONTAINS(run.err, "share a name, such as '007'");
  const char *text = test_read_file(test_path("p-photometry.csv"), NULL);
  for (const char *const *row =
           (const char *[]){"\n\"a, \"\"b\"\"\",", "\n'=1+1,", "\n<i>\xc3\xa9,", "\n007,",
                            ",outside_image,22.78,-30,1,0\n", NULL};
       *row; row++)
    ASSERT_CONTAINS(text, *row);
  const char *page = test_read_file(test_path("p-report.html"), NULL);
  ASSERT_CONTAINS(page, "&#60;i&#62;\xc3\xa9");
  cr_assert_null(strstr(page, "<i>"));
}

Test(catalogues, what_cannot_be_measured_is_refused_before_any_work) {
  observe_two_points();
  test_write_file("sky.csv", "name,ra,dec\na,202.78,30\n");
  test_write_file("empty.csv", "name,ra,dec\n");
  test_write_file("bad.csv", "name,ra,dec\na,202.78,north\n");
  assert_refused(FRAME "-photometry none.csv a.ms", "none.csv");
  assert_refused(FRAME "-photometry empty.csv a.ms", "empty.csv lists no source");
  assert_refused(FRAME "-photometry bad.csv a.ms", "bad.csv, line 2");
  assert_refused(FRAME "-photometry sky.csv -no-images -name none/p a.ms", "p-photometry.csv");
  assert_refused("-predict -photometry sky.csv a.ms", "only with imaging");
  assert_refused(FRAME "-make-psf-only -photometry sky.csv a.ms", "no image to measure");
  assert_refused(FRAME "-no-images -time-cube a.ms", "nothing to write");
}

static double value(const json_t *object, const char *key) {
  cr_assert(json_is_number(json_object_get(object, key)), "%s is no number", key);
  return json_number_value(json_object_get(object, key));
}

/* The second set follows the first in time, and one of its sources has doubled. */
Test(catalogues, the_report_compares_fluxes_and_finds_the_flare) {
  spot sky[] = {{30.5, 20, 4}, {90, 30.3, 1}, {40.2, 70, 0.5},
                {100, 75, 0},  {64, 48, 0},   {-9, 0, 0}};
  skw_simulation simulation = short_track();
  simulation.noise = 0.1;
  observe_catalogue("a.ms", &simulation, write_catalogue("sky.csv", sky, 6));
  sky[2].flux = 1;
  observe_catalogue("b.ms", &simulation, write_catalogue("sky.csv", sky, 6));
  test_shell_ok("/usr/bin/python3 -c \"from casacore.tables import table; "
                "a, b = table('a.ms', readonly=False), table('b.ms'); n = a.nrows() // 4; "
                "a.putcol('DATA', b.getcol('DATA', 2 * n, n), 2 * n, n)\"");
  /* It is a quarter too bright, and has a source that is gone, and one without a flux. */
  const double listed[] = {5, 1.25, 0.625, 1, NAN, 1};
  for (size_t i = 0; i < 6; i++)
    sky[i].flux = listed[i];
  write_catalogue("sky.csv", sky, 6);
  image(FRAME "-niter 999 -mgain 0.8 -auto-threshold 3 -no-update-model-required -intervals-out 4 "
              "-photometry sky.csv -no-images -report -name p a.ms");
  json_t *report = json_load_file(test_path("p-report.json"), 0, NULL);
  const json_t *all = json_object_get(report, "photometry");
  cr_assert(value(all, "listed") == 6 && value(all, "in_image") == 5 && value(all, "bright") == 4);
  cr_assert_eq(value(all, "completeness"), 0.75);
  cr_assert_float_eq(value(all, "flux_ratio"), 0.8, 0.01);
  const json_t *last = json_array_get(json_object_get(all, "intervals"), 3);
  cr_assert_eq(value(last, "detected"), 3);
  cr_assert_eq(value(last, "time_mjd"), number(read_table("p-photometry.csv"), 18, "time_mjd"));
  const json_t *curves = json_object_get(all, "most_variable"), *flare = json_array_get(curves, 0);
  cr_assert_str_eq(json_string_value(json_object_get(flare, "name")), "s2");
  for (size_t i = 0; i < 4; i++)
    cr_assert_float_eq(json_number_value(json_array_get(json_object_get(flare, "flux_jy"), i)),
                       i == 2 ? 1 : 0.5, 0.025);
  cr_assert_float_eq(value(flare, "modulation"), 0.4, 0.02);
  cr_assert_gt(value(flare, "reduced_chi_square"), 100);
  cr_assert_lt(value(json_array_get(curves, 1), "reduced_chi_square"), 5);
  json_decref(report);
  ASSERT_CONTAINS(test_read_file(test_path("p-report.html"), NULL), "a completeness of 75.0 %");
}
