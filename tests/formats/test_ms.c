/* MeasurementSets as they come, and their model columns. */
#include <unistd.h>

#include "formats/pattern.h"

static void check_storage(void) {
  static const char *const regular[] = {"time.ms/", "baseline.ms", "window.ms", "shuffled.ms",
                                        "split-tiles.ms"};
  for (size_t i = 0; i < sizeof regular / sizeof *regular; i++)
    check_pattern(open_sample(regular[i]), 840, 1, 1e-6);
  check_pattern(open_sample("gaps.ms"), 833, 1, 1e-6);
  check_pattern(open_sample("mixed-tiled.ms"), 920, 1, 1e-6);
  check_pattern(open_sample("mixed-standard.ms"), 920, 1, 1e-6);
  check_pattern(open_sample("row-weights.ms"), 320, 1, 1e-6);
  check_pattern(open_sample("some-spectra.ms"), 320, 1, 1e-6);
  check_pattern(open_sample("reference.ms"), 320, 1, 1e-6);
  check_pattern(open_sample("dysco.ms"), 280, 1, 1e-3);
}

static size_t aligned_rows(const char *name, skw_row_selection selection) {
  skw_reader *reader = open_sample(name);
  skw_batches batches;
  ASSERT_OK(skw_reader_batches(reader, &selection, &batches));
  size_t aligned = 0;
  for (const skw_batch *batch = batches.batches; batch < batches.batches + batches.count; batch++) {
    const skw_chunk *first = batch->chunks;
    const skw_rows wanted = rows_for(reader, first);
    ASSERT_OK(skw_reader_read(reader, first, &wanted));
    for (const skw_chunk *chunk = first; chunk < first + batch->chunk_count; chunk++) {
      const skw_rows found = rows_for(reader, chunk);
      ASSERT_OK(skw_reader_read(reader, chunk, &found));
      cr_assert_leq(chunk->rows, selection.max_rows);
      int same = chunk->rows == first->rows;
      for (size_t i = 0; same && i < 3 * chunk->rows; i++)
        same = found.uvw[i] == wanted.uvw[i];
      aligned += same ? chunk->rows : 0;
    }
  }
  skw_batches_release(&batches);
  skw_reader_close(reader);
  return aligned;
}

static void check_batches(void) {
  const skw_row_selection all = {.max_rows = 16};
  cr_assert_eq(aligned_rows("time.ms", all), 120);
  cr_assert_eq(aligned_rows("baseline.ms", all), 120);
  cr_assert_eq(aligned_rows("window.ms", all), 120);
  /* One missing row spoils only its own time step of its own window. */
  cr_assert_eq(aligned_rows("gaps.ms", all), 110);
  cr_assert_eq(aligned_rows("gaps.ms", (skw_row_selection){.max_rows = 4}), 110);
  const skw_row_selection some = {
      .windows = (uint8_t[]){1, 0, 1}, .first_time = 1, .end_time = 3, .max_rows = 16};
  cr_assert_eq(aligned_rows("baseline.ms", some), 40);
  cr_assert_eq(
      aligned_rows("time.ms", (skw_row_selection){.fields = (uint8_t[]){0}, .max_rows = 1}), 0);
}

/* Copies DATA into every other chunk of the column. */
static void write_model(skw_reader *reader, const char *column) {
  size_t count = 0;
  const skw_chunk *chunks = all_chunks(reader, 7, &count);
  ASSERT_OK(skw_reader_begin_column(reader, column));
  for (size_t c = 0; c < count; c += 2) {
    const skw_rows rows = rows_for(reader, &chunks[c]);
    ASSERT_OK(skw_reader_read(reader, &chunks[c], &rows));
    ASSERT_OK(skw_reader_write_column(reader, &chunks[c], rows.data));
  }
}

static void check_model(const char *name, size_t samples) {
  skw_reader *reader = open_sample(name);
  ASSERT_OK(skw_reader_check_column(reader, "MODEL_DATA"));
  cr_assert_null(skw_reader_column(reader, "MODEL_DATA"));
  write_model(reader, "MODEL_DATA");
  skw_reader_close(reader);

  reader = open_sample(name);
  cr_assert(skw_reader_column(reader, "MODEL_DATA")->incomplete);
  write_model(reader, "MODEL_DATA");
  ASSERT_OK(skw_reader_end_column(reader));
  cr_assert_not(skw_reader_column(reader, "MODEL_DATA")->incomplete);
  size_t count = 0;
  const skw_chunk *chunks = all_chunks(reader, 7, &count);
  for (size_t c = 0; c < count; c++) {
    skw_rows rows = rows_for(reader, &chunks[c]);
    rows.model = rows_for(reader, &chunks[c]).data;
    rows.model_column = "MODEL_DATA";
    ASSERT_OK(skw_reader_read(reader, &chunks[c], &rows));
    int wrong = 0;
    for (size_t i = 0;
         i < chunks[c].rows * skw_window_cell(&reader->info->windows[chunks[c].window]); i++)
      wrong += rows.model[i].re != (c % 2 ? 0 : rows.data[i].re) ||
               rows.model[i].im != (c % 2 ? 0 : rows.data[i].im);
    cr_assert_eq(wrong, 0, "%s", name);
  }
  check_pattern(reader, samples, 1, 1e-6);
}

/* casacore itself must see what was written past it, in a new column and in split tiles. */
static void check_models(void) {
  check_model("baseline.ms", 840);
  check_model("mixed-tiled.ms", 920);
  skw_reader *reader = open_sample("split-tiles.ms");
  write_model(reader, "DATA");
  ASSERT_OK(skw_reader_end_column(reader));
  check_pattern(reader, 840, 1, 1e-6);
  test_write_file(
      "look.py",
      "from casacore.tables import table\n"
      "for name in 'baseline.ms', 'mixed-tiled.ms':\n"
      "    t = table(name, ack=False)\n"
      "    pairs = [(r['DATA'], r['MODEL_DATA']) for r in t.row(['DATA', 'MODEL_DATA'])]\n"
      "    print(sum((d == m).all() for d, m in pairs),\n"
      "          sum(not m.any() for _, m in pairs), t.colkeywordnames('MODEL_DATA'))\n");
  cr_assert_str_eq(test_shell_ok("/usr/bin/python3 look.py").out, "61 59 []\n61 59 []\n");
}

static void check_refusals(void) {
  size_t count = 0;
  skw_reader *reader = open_sample("columns.ms");
  const skw_chunk *chunks = all_chunks(reader, 100, &count);
  skw_rows rows = rows_for(reader, chunks);
  rows.data_column = skw_reader_default_column(reader);
  ASSERT_OK(skw_reader_read(reader, &chunks[0], &rows));
  ASSERT_FAILS(skw_reader_read(reader, &chunks[1], &rows), SKW_ERROR_INPUT,
               "columns.ms: CORRECTED_DATA has cells in window 1");
  rows.data_column = "MISSING";
  ASSERT_FAILS(skw_reader_read(reader, chunks, &rows), SKW_ERROR_INPUT, "no column MISSING");
  ASSERT_FAILS(skw_reader_check_column(reader, "MODEL_DATA"), SKW_ERROR_OUTPUT, "another shape");
  ASSERT_FAILS(skw_reader_check_column(reader, "FLAG"), SKW_ERROR_OUTPUT, "not hold visibilities");
  ASSERT_FAILS(skw_reader_check_column(reader, "a/b"), SKW_ERROR_ARGUMENT, "letters");
  write_model(reader, "CORRECTED_DATA");
  ASSERT_OK(skw_reader_end_column(reader));
  rows.data_column = "CORRECTED_DATA";
  ASSERT_OK(skw_reader_read(reader, &chunks[1], &rows));
  skw_reader_close(reader);

  reader = open_sample("reference.ms");
  ASSERT_FAILS(skw_reader_check_column(reader, "NEW"), SKW_ERROR_OUTPUT, "only refers");
  skw_reader_close(reader);

  reader = open_sample("horizontal.ms");
  rows.data_column = "DATA";
  ASSERT_FAILS(skw_reader_read(reader, all_chunks(reader, 9, &count), &rows), SKW_ERROR_INPUT,
               "frame AZEL");
  skw_reader_close(reader);

  test_shell_ok("truncate -s 1000 window.ms/table.f0_TSM0");
  reader = open_sample("window.ms");
  chunks = all_chunks(reader, 100, &count);
  rows = rows_for(reader, chunks);
  ASSERT_FAILS(skw_reader_read(reader, chunks, &rows), SKW_ERROR_INPUT, "cut short");
  skw_reader_close(reader);
  ASSERT_FAILS(try_open("time.ms/ANTENNA", &reader), SKW_ERROR_INPUT, "not a MeasurementSet");
}

static void check_read_only(void) {
  const uid_t user = getuid(), nobody = user == 0 ? 65534 : user;
  test_shell_ok("chmod a+x . .. && chmod -R a-w,a+rX time.ms");
  cr_assert_eq(setresuid(nobody, nobody, user), 0);
  skw_reader *reader = open_sample("time.ms");
  ASSERT_FAILS(skw_reader_check_column(reader, "MODEL_DATA"), SKW_ERROR_OUTPUT, "read-only");
  check_pattern(reader, 840, 1, 1e-6);
  cr_assert_eq(setresuid(user, user, user), 0);
  test_shell_ok("chmod -R u+w time.ms");
}

/* One test, since making the samples takes most of the time. */
Test(ms, as_they_come) {
  make_samples("ms");
  check_storage();
  check_batches();
  check_models();
  check_refusals();
  check_read_only();
}
