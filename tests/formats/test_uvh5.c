/* UVH5 of each version, and phasing against astropy. */
#include <complex.h>

#include "formats/pattern.h"
#include "sky/sources.h"

static void check_versions(void) {
  check_pattern(open_sample("old.uvh5"), 1280, 1, 1e-6);
  check_pattern(open_sample("integers.uvh5"), 1280, 0x1p20, 2e-6);
  for (int json = 0; json < 2; json++) {
    skw_reader *reader = open_sample(json ? "json.uvh5" : "catalogue.uvh5");
    cr_assert(reader->info->field_count == 2 && reader->info->window_count == 2);
    cr_assert_str_eq(reader->info->fields[1].name, "other");
    cr_assert_eq(skw_reader_field_rows(reader, 1), 40);
    cr_assert_str_eq(reader->info->stations[3].name, "dish3");
    check_pattern(reader, 1280, 1, 1e-6);
  }
}

/* The file holds 1 Jy at a known place. The limit allows for the motion of the pole. */
static void check_phasing(const char *name, double dec) {
  skw_reader *reader = open_sample(name);
  const skw_field *field = reader->info->fields;
  const skw_window *window = reader->info->windows;
  skw_component at;
  skw_source_component(&(skw_source){.ra = 2.33, .dec = dec + 0.03}, field->ra, field->dec, &at);
  cr_assert(fabs(field->dec - dec) < 3e-3 && fabs(at.l) < 0.1, "%s: %g %g", name, field->ra,
            field->dec);
  size_t count = 0;
  const skw_chunk *chunk = all_chunks(reader, 100, &count);
  const skw_rows rows = rows_for(reader, chunk);
  ASSERT_OK(skw_reader_read(reader, chunk, &rows));
  double worst = 0;
  for (size_t i = 0; i < chunk->rows * window->channels; i++) {
    const double *uvw = rows.uvw + 3 * (i / window->channels);
    const double path =
        uvw[0] * at.l + uvw[1] * at.m + uvw[2] * (sqrt(1 - at.l * at.l - at.m * at.m) - 1);
    const double turns = path * window->frequencies[i % window->channels] / SKW_SPEED_OF_LIGHT;
    const double error =
        cabs(rows.data[2 * i].re + I * rows.data[2 * i].im - cexp(2 * M_PI * I * turns));
    worst = error < worst ? worst : error;
  }
  cr_assert_lt(worst, 4e-3, "%s: %g", name, worst);
  skw_reader_close(reader);
}

static void check_refusals(void) {
  skw_reader *reader = open_sample("gcrs.uvh5");
  ASSERT_CONTAINS(reader->info->fields->problem, "frame gcrs");
  skw_reader_close(reader);
  ASSERT_FAILS(try_open("short.uvh5", &reader), SKW_ERROR_INPUT, "time_array has 1 values, not 40");
  test_shell_ok("head -c 9000 old.uvh5 > cut.uvh5");
  const test_result result = test_shell("skyweft info cut.uvh5");
  cr_assert_eq(result.status, 1);
  ASSERT_CONTAINS(result.err, "cut.uvh5: cannot read it as HDF5: truncated file");
  cr_assert_null(strstr(result.err, "HDF5-DIAG"));
}

Test(uvh5, versions_and_phasing) {
  make_samples("uvh5");
  check_versions();
  check_phasing("zenith.uvh5", 37 * M_PI / 180);
  check_phasing("no-positions.uvh5", 37 * M_PI / 180);
  check_phasing("meridian.uvh5", 0.3);
  check_phasing("driftscan.uvh5", 0.3);
  check_refusals();
}
