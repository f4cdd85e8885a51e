#include "formats/pattern.h"

#include <complex.h>

#define START (57200 * 86400.0 + 80000)

void make_samples(const char *format) {
  test_shell_ok("/usr/bin/python3 '%s/tests/formats/samples.py' %s .", SKW_SOURCE_DIR, format);
}

skw_status try_open(const char *name, skw_reader **reader) {
  return skw_reader_open(skw_context_services(test_context()), test_path(name), reader);
}

skw_reader *open_sample(const char *name) {
  skw_reader *reader = NULL;
  ASSERT_OK(try_open(name, &reader));
  return reader;
}

skw_rows rows_for(const skw_reader *reader, const skw_chunk *chunk) {
  const size_t items = chunk->rows * skw_window_cell(&reader->info->windows[chunk->window]);
  return (skw_rows){.struct_size = sizeof(skw_rows),
                    .uvw = test_allocate(3 * chunk->rows, sizeof(double)),
                    .times = test_allocate(chunk->rows, sizeof(double)),
                    .stations = test_allocate(2 * chunk->rows, sizeof(int32_t)),
                    .row_flags = test_allocate(chunk->rows, 1),
                    .flags = test_allocate(items, 1),
                    .weights = test_allocate(items, sizeof(float)),
                    .data = test_allocate(items, sizeof(skw_complex)),
                    .data_column = "DATA"};
}

const skw_chunk *all_chunks(const skw_reader *reader, size_t max_rows, size_t *count) {
  skw_batches batches;
  ASSERT_OK(skw_reader_batches(reader, &(skw_row_selection){.max_rows = max_rows}, &batches));
  cr_assert_eq(batches.rows, reader->info->rows);
  skw_chunk *chunks = test_allocate(batches.count * reader->info->window_count, sizeof *chunks);
  *count = 0;
  for (size_t b = 0; b < batches.count; b++)
    for (size_t c = 0; c < batches.batches[b].chunk_count; c++)
      chunks[(*count)++] = batches.batches[b].chunks[c];
  skw_batches_release(&batches);
  return chunks;
}

/* Returns how many things are wrong with a row. */
static int check_row(const skw_reader *reader, const skw_window *window, const skw_rows *rows,
                     size_t row, double scale, double tolerance) {
  const long t = lround(rows->times[row] - START);
  const long a = rows->stations[2 * row], b = rows->stations[2 * row + 1];
  const double uvw[] = {30 * (b - a) + t, 11 * a - 2 * t, 40 * (a + b) - 100};
  const double path = 0.02 * uvw[0] - 0.01 * uvw[1] + (sqrt(1 - 0.0005) - 1) * uvw[2];
  int wrong = !(fabs(rows->times[row] - START - t) < 1e-3);
  wrong += rows->row_flags[row] != (b == 4 && strcmp(reader->format->name, "ms") == 0);
  for (size_t axis = 0; axis < 3; axis++)
    wrong += !(fabs(rows->uvw[3 * row + axis] - uvw[axis]) < 1e-6);
  for (size_t i = 0; i < skw_window_cell(window); i++) {
    const size_t item = row * skw_window_cell(window) + i;
    const double frequency = window->frequencies[i / window->correlation_count];
    const long kind = window->correlations[i % window->correlation_count];
    const long mhz = lround(frequency / 1e6);
    const double complex wanted =
        (1 + 0.1 * kind + 0.3 * I) * cexp(2 * M_PI * I * path * frequency / SKW_SPEED_OF_LIGHT);
    wrong += !(cabs((rows->data[item].re + I * rows->data[item].im) / scale - wanted) < tolerance);
    wrong += rows->weights[item] != 1 + (a + 2 * b + mhz + kind) % 5;
    wrong += rows->flags[item] != ((a + b + t + mhz + kind) % 7 == 0);
  }
  return wrong;
}

void check_pattern(skw_reader *reader, size_t samples, double scale, double tolerance) {
  const skw_field *field = reader->info->fields;
  cr_assert(fabs(field->ra - 4) < 1e-12 && fabs(field->dec + 0.5) < 1e-12, "%s", reader->path);
  cr_assert_str_eq(field->name, "target");
  cr_assert_str_eq(reader->info->telescope, "TEST");
  cr_assert_eq(reader->time_count, 4, "%s", reader->path);
  for (size_t max_rows = 7; max_rows < 100; max_rows *= 10) {
    size_t count = 0, seen = 0;
    const skw_chunk *chunks = all_chunks(reader, max_rows, &count);
    skw_rows *rows = test_allocate(count, sizeof *rows);
    for (size_t c = 0; c < count; c++)
      rows[c] = rows_for(reader, &chunks[c]);
    int failures = 0, wrong = 0;
#pragma omp parallel for num_threads(3) schedule(static, 1) reduction(+ : failures)
    for (size_t c = 0; c < count; c++)
      failures += skw_reader_read(reader, &chunks[c], &rows[c]) != SKW_OK;
    cr_assert_eq(failures, 0, "%s: %s", reader->path, skw_last_error());
    for (size_t c = 0; c < count; c++) {
      const skw_window *window = &reader->info->windows[chunks[c].window];
      for (size_t row = 0; row < chunks[c].rows; row++)
        wrong += check_row(reader, window, &rows[c], row, scale, tolerance);
      seen += chunks[c].rows * window->channels;
    }
    cr_assert_eq(wrong, 0, "%s has %d wrong values", reader->path, wrong);
    cr_assert_eq(seen, samples, "%s has %zu samples", reader->path, seen);
  }
  skw_reader_close(reader);
}
