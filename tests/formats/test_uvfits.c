/* UVFITS dialects, damaged files, and names that cfitsio must take plainly. */
#include <unistd.h>

#include "formats/pattern.h"
#include "io/fits_file.h"

static void check_dialects(void) {
  check_pattern(open_sample("plain.uvfits"), 120, 1, 1e-6);
  check_pattern(open_sample("encodings.uvfits"), 72, 1, 1e-6);
  static const char *const with_ifs[] = {"ifs.uvfits", "axes.uvfits", "integers.uvfits",
                                         "cards.uvfits"};
  for (size_t i = 0; i < sizeof with_ifs / sizeof *with_ifs; i++)
    check_pattern(open_sample(with_ifs[i]), 240, 1, 1e-6);

  skw_reader *reader = open_sample("sources.uvfits");
  const skw_set_info *info = reader->info;
  cr_assert(info->field_count == 2 && info->window_count == 4 && info->station_count == 5);
  cr_assert_arr_eq(reader->row_counts, ((uint64_t[]){20, 20, 0, 0, 0, 0, 20, 20}), 64);
  cr_assert_str_eq(info->fields[1].name, "other");
  cr_assert_float_eq(info->fields[1].dec, 20 * M_PI / 180, 1e-12);
  cr_assert_str_eq(info->stations[4].name, "five");
  cr_assert_eq(info->stations[1].diameter, 25);
  ASSERT_CONTAINS(info->caution, "flag table");
  ASSERT_FAILS(skw_reader_check_column(reader, "MODEL_DATA"), SKW_ERROR_OUTPUT, "this is UVFITS");
  check_pattern(reader, 240, 1, 1e-6);

  reader = open_sample("pointed.uvfits");
  cr_assert_float_eq(reader->info->fields->pointing_dec, -29 * M_PI / 180, 1e-12);
  skw_reader_close(reader);
}

static void check_refusals(void) {
  skw_reader *reader = open_sample("b1900.uvfits");
  ASSERT_CONTAINS(reader->info->fields->problem, "FK4 (1900)");
  skw_reader_close(reader);
  ASSERT_FAILS(try_open("ncp.uvfits", &reader), SKW_ERROR_INPUT, "NCP");
  ASSERT_FAILS(try_open("claims.uvfits", &reader), SKW_ERROR_INPUT, "claims 208000000000 bytes");
  ASSERT_FAILS(try_open("scale.uvfits", &reader), SKW_ERROR_INPUT, "PSCAL2 is not a number");
  test_shell_ok(
      "LC_ALL=C sed -E 's/TFIELDS = .{19}1/TFIELDS =             90000000/' sources.uvfits >wide");
  ASSERT_FAILS(try_open("wide", &reader), SKW_ERROR_INPUT, "claims 9e+07 columns");
  test_shell_ok(
      "LC_ALL=C sed 's/NAXIS   =  *2/------------------------------/' sources.uvfits >torn");
  ASSERT_FAILS(try_open("torn", &reader), SKW_ERROR_INPUT, "damaged where NAXIS should be");
  test_shell_ok("LC_ALL=C sed -E 's/TTYPE1  = .{70}/TTYPE1  = %070d/' sources.uvfits >long", 0);
  ASSERT_FAILS(try_open("long", &reader), SKW_ERROR_INPUT, "where a column's name should be");
  test_shell_ok("head -c 14400 ifs.uvfits > cut; head -c 100 ifs.uvfits > stub; : > empty;"
                "gzip -k plain.uvfits; echo words > text; mkdir folder; mkfifo pipe");
  static const char *const cases[][2] = {
      {"cut", "cut short"},   {"stub", "cut short"},
      {"empty", "is empty"},  {"plain.uvfits.gz", "unpack"},
      {"text", "not a Meas"}, {"folder", "no table.dat"},
      {"pipe", "neither"},    {"absent", "absent: No such file"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    ASSERT_FAILS(try_open(cases[i][0], &reader), SKW_ERROR_INPUT, cases[i][1]);
}

/* Any outcome but a crash or a leak will do, so long as some files pass and some fail. */
static void check_damage(void) {
  size_t size = 0, opened = 0;
  const char *whole = test_read_file(test_path("sources.uvfits"), &size);
  char *copy = test_allocate(size, 1);
  skw_random random = {5};
  for (int trial = 0; trial < 400; trial++) {
    memcpy(copy, whole, size);
    for (int i = 0; i < 12; i++) {
      const size_t card = skw_random_below(&random, size / 80);
      copy[80 * card + 26 + skw_random_below(&random, 4)] =
          "0123456789-.' E"[skw_random_below(&random, 15)];
    }
    FILE *file = fopen(test_path("damaged"), "wb");
    cr_assert(file && fwrite(copy, 1, size, file) == size && fclose(file) == 0);
    skw_reader *reader = NULL;
    if (try_open("damaged", &reader) != SKW_OK)
      continue;
    size_t count = 0;
    const skw_chunk *chunks = all_chunks(reader, 100, &count);
    const skw_rows rows = rows_for(reader, &chunks[count - 1]);
    opened += skw_reader_read(reader, &chunks[count - 1], &rows) == SKW_OK;
    skw_reader_close(reader);
  }
  cr_assert(opened > 10 && opened < 390, "%zu", opened);
}

Test(uvfits, dialects_and_damage) {
  make_samples("uvfits");
  check_dialects();
  check_refusals();
  check_damage();
}

static void start_image(const char *name, skw_fits_output *output, int *code) {
  ASSERT_OK(skw_fits_create(name, output));
  fits_create_img(output->file, FLOAT_IMG, 2, (long[]){2, 1}, code);
  fits_write_img(output->file, TFLOAT, 1, 2, (float[]){3, 4}, code);
}

Test(fits_file, a_name_is_only_a_name) {
  test_shell_ok("mkdir mem: '~'");
  cr_assert_eq(chdir(test_path("")), 0);
  static const char *const names[] = {"a[1].fits",   "!b.fits", " c 12:30.fits", "mem://d",
                                      "e(f).fits+1", "-",       "~/g.fits",      "h.fits.gz"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    skw_fits_output output;
    int code = 0;
    start_image(names[i], &output, &code);
    cr_assert_not(test_exists(names[i]));
    ASSERT_OK(skw_fits_commit(&output, code));
    cr_assert(test_exists(names[i]));
    fitsfile *file = NULL;
    float pixels[2] = {0};
    ASSERT_OK(skw_fits_open(names[i], &file));
    fits_read_img(file, TFLOAT, 1, 2, NULL, pixels, NULL, &code);
    cr_assert(code == 0 && pixels[0] == 3 && pixels[1] == 4);
    skw_fits_close(file);
  }
  fitsfile *file = NULL;
  ASSERT_FAILS(skw_fits_open("h.fits", &file), SKW_ERROR_INPUT, "No such file");
}

Test(fits_file, a_failed_write_keeps_the_old_file) {
  const char *path = test_write_file("old.fits", "old");
  skw_fits_output output;
  int code = 0;
  start_image(path, &output, &code);
  skw_fits_discard(&output);
  start_image(path, &output, &code);
  ASSERT_FAILS(skw_fits_commit(&output, WRITE_ERROR), SKW_ERROR_OUTPUT, "cannot write");
  cr_assert_str_eq(test_read_file(path, NULL), "old");
  cr_assert_null(strstr(test_shell_ok("ls -A").out, "part"));
  ASSERT_FAILS(skw_fits_create(test_path("no/file"), &output), SKW_ERROR_OUTPUT, "No such file");
}
