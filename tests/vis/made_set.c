#include "made_set.h"

#include <complex.h>

#include "vis/formats/formats.h"
#include "vis/reader.h"

const skw_geometry made_geometry = {sizeof made_geometry, 48, 40, 1.2e-4, 1.2e-4, 0, 0};
const made_source made_sky[MADE_SOURCES] = {{30, 25, {3, 0.5, -0.7, 0.2}, 0},
                                            {1, 38, {1, -0.3, 0.1, 0.6}, 0},
                                            {17, 9, {2, 0, 0.4, -0.5}, 0}};
const double made_ra = 4.1, made_dec = -0.6;

static void axes_towards(double ra, double dec, double axes[3][3]) {
  const double towards[3][3] = {{-sin(ra), cos(ra), 0},
                                {-sin(dec) * cos(ra), -sin(dec) * sin(ra), cos(dec)},
                                {cos(dec) * cos(ra), cos(dec) * sin(ra), sin(dec)}};
  memcpy(axes, towards, sizeof towards);
}

static void project(const double baseline[3], double ra, double dec, double uvw[3]) {
  double axes[3][3];
  axes_towards(ra, dec, axes);
  for (int i = 0; i < 3; i++)
    uvw[i] = axes[i][0] * baseline[0] + axes[i][1] * baseline[1] + axes[i][2] * baseline[2];
}

static void pixel_direction(const skw_geometry *geometry, uint32_t x, uint32_t y, double lmn[3]) {
  lmn[0] = geometry->centre_l + (0.5 * geometry->width - x) * geometry->pixel_l;
  lmn[1] = geometry->centre_m + (y - 0.5 * geometry->height) * geometry->pixel_m;
  lmn[2] = sqrt(1 - lmn[0] * lmn[0] - lmn[1] * lmn[1]);
}

static double complex flux_in(const double stokes[4], skw_correlation polarization) {
  const double i = stokes[0], q = stokes[1], u = stokes[2], v = stokes[3];
  const double complex fluxes[] = {i,         q,     u,     v,         i + v,     q + I * u,
                                   q - I * u, i - v, i + q, u + I * v, u - I * v, i - q};
  return fluxes[polarization - SKW_CORR_I];
}

/* `own_w` is the baseline's length towards the phase centre that is wanted. */
static double complex visibility(const made_set *set, size_t row, double own_w, double frequency,
                                 skw_correlation polarization) {
  double uvw[3], lmn[3];
  project(set->baselines + 3 * row, made_ra, made_dec, uvw);
  double complex sum = 0;
  for (const made_source *s = set->shape.sky; s < set->shape.sky + MADE_SOURCES; s++) {
    pixel_direction(&made_geometry, s->x, s->y, lmn);
    const double path = uvw[0] * lmn[0] + uvw[1] * lmn[1] + uvw[2] * lmn[2] - own_w;
    sum += flux_in(s->stokes, polarization) * (1 + s->slope * (frequency / 1.4e9 - 1)) *
           cexp(2 * M_PI * I * path * frequency / SKW_SPEED_OF_LIGHT);
  }
  return sum;
}

static size_t step_of(const made_set *set, size_t row) {
  return row / (set->rows / set->shape.times);
}

static uint32_t field_of(const made_set *set, size_t row) {
  return set->shape.two_fields && step_of(set, row) >= set->shape.times / 2;
}

static made_shape with_defaults(made_shape shape) {
  shape.stations = shape.stations ? shape.stations : 8;
  shape.times = shape.times ? shape.times : 6;
  shape.windows = shape.windows ? shape.windows : 2;
  shape.channels = shape.channels ? shape.channels : 6;
  shape.first_frequency = shape.first_frequency != 0 ? shape.first_frequency : 1.3e9;
  shape.channel_step = shape.channel_step != 0 ? shape.channel_step : 1e7;
  if (shape.window_step == 0)
    shape.window_step = shape.channels * shape.channel_step;
  shape.sky = shape.sky ? shape.sky : made_sky;
  if (shape.correlation_count == 0)
    for (; shape.correlation_count < 4; shape.correlation_count++)
      shape.correlations[shape.correlation_count] = SKW_CORR_XX + shape.correlation_count;
  return shape;
}

/* A dense core with outriggers, so that cells hold very different numbers of samples. */
static void lay_out_rows(made_set *set, skw_random *random) {
  const made_shape *shape = &set->shape;
  double *places = test_allocate(shape->stations, 3 * sizeof *places);
  for (uint32_t i = 0; i < 3 * shape->stations; i++)
    places[i] = skw_random_uniform(random, -1, 1) * (i % 9 < 3 ? 280 : 60);
  const size_t most = (size_t)shape->times * shape->stations * shape->stations;
  set->baselines = test_allocate(most, 3 * sizeof(double));
  set->times = test_allocate(most, sizeof(double));
  set->stations = test_allocate(most, 2 * sizeof(int32_t));
  for (uint32_t t = 0; t < shape->times; t++)
    for (size_t a = 0; a < shape->stations; a++)
      for (size_t b = a + !shape->autocorrelations; b < shape->stations; b++, set->rows++) {
        const double *from = places + 3 * a, *to = places + 3 * b, turn = 2.0 * t / shape->times;
        double *baseline = set->baselines + 3 * set->rows;
        baseline[0] = (to[0] - from[0]) * cos(turn) - (to[1] - from[1]) * sin(turn);
        baseline[1] = (to[0] - from[0]) * sin(turn) + (to[1] - from[1]) * cos(turn);
        baseline[2] = to[2] - from[2];
        set->times[set->rows] = 5e9 + 60.0 * t;
        set->stations[2 * set->rows] = (int32_t)a;
        set->stations[2 * set->rows + 1] = (int32_t)b;
      }
}

static void describe_window(made_set *set, uint32_t w) {
  const made_shape *shape = &set->shape;
  double *frequencies = test_allocate(shape->channels, sizeof *frequencies);
  double *widths = test_allocate(shape->channels, sizeof *widths);
  for (uint32_t c = 0; c < shape->channels; c++) {
    frequencies[c] = shape->first_frequency + w * shape->window_step + c * shape->channel_step;
    widths[c] = fabs(shape->channel_step);
  }
  set->windows[w] =
      (skw_window){w, shape->channels, frequencies, widths, shape->correlation_count, {0}};
  memcpy(set->windows[w].correlations, shape->correlations, sizeof shape->correlations);
}

static void fill_window(made_set *set, uint32_t w, skw_random *random) {
  const skw_window *window = &set->windows[w];
  const size_t cell = skw_window_cell(window), count = set->rows * cell;
  struct made_cells *cells = &set->cells[w];
  *cells = (struct made_cells){
      test_allocate(set->rows, 3 * sizeof(double)), test_allocate(count, sizeof(skw_complex)),
      test_allocate(count, sizeof(float)), test_allocate(count, 1), test_allocate(set->rows, 1)};
  for (size_t row = 0, i = 0; row < set->rows; row++) {
    const skw_field *field = &set->fields[field_of(set, row)];
    project(set->baselines + 3 * row, field->ra, field->dec, cells->uvw + 3 * row);
    for (size_t k = 0; k < cell; k++, i++) {
      const double complex value = visibility(set, row, cells->uvw[3 * row + 2],
                                              window->frequencies[k / window->correlation_count],
                                              window->correlations[k % window->correlation_count]);
      cells->flags[i] = skw_random_uniform(random, 0, 1) < set->shape.flagged;
      cells->weights[i] = (float)skw_random_uniform(random, 0.5, 2);
      cells->data[i] = cells->flags[i] ? (skw_complex){NAN, INFINITY}
                                       : (skw_complex){(float)creal(value), (float)cimag(value)};
    }
  }
}

made_set *made_set_create(made_shape shape) {
  made_set *set = test_allocate(1, sizeof *set);
  skw_random random = {7};
  set->shape = with_defaults(shape);
  const double ra = made_ra + shape.centre_offset;
  set->fields[0] = (skw_field){"first", ra, made_dec, ra, made_dec, ""};
  set->fields[1] = (skw_field){"second", ra + 0.02, made_dec - 0.01, ra, made_dec, ""};
  lay_out_rows(set, &random);
  for (uint32_t w = 0; w < set->shape.windows; w++) {
    describe_window(set, w);
    fill_window(set, w, &random);
  }
  return set;
}

const char *made_set_write(const made_set *set, const char *name) {
  const skw_format *format = NULL;
  ASSERT_OK(skw_format_find("ms", &format));
  const skw_set_info info = {.struct_size = sizeof info,
                             .telescope = "MADE",
                             .rows = set->rows * set->shape.windows,
                             .integration = 60,
                             .station_count = set->shape.stations,
                             .field_count = MADE_FIELDS,
                             .window_count = set->shape.windows,
                             .stations = test_allocate(set->shape.stations, sizeof(skw_station)),
                             .fields = set->fields,
                             .windows = set->windows};
  skw_new_set *file = NULL;
  ASSERT_OK(format->create(skw_context_services(test_context()), test_path(name), &info, &file));
  const size_t step = set->rows / set->shape.times;
  for (size_t row = 0; row < set->rows; row += step)
    for (uint32_t w = 0; w < set->shape.windows; w++) {
      const struct made_cells *cells = &set->cells[w];
      const size_t first = row * skw_window_cell(&set->windows[w]);
      const skw_rows rows = {.struct_size = sizeof rows,
                             .uvw = cells->uvw + 3 * row,
                             .times = set->times + row,
                             .stations = set->stations + 2 * row,
                             .row_flags = cells->row_flags + row,
                             .flags = cells->flags + first,
                             .weights = cells->weights + first,
                             .data = cells->data + first};
      ASSERT_OK(format->append(file, &(skw_chunk){w, field_of(set, row), step, NULL}, &rows));
    }
  ASSERT_OK(format->finish(file, 1));
  return test_path(name);
}

skw_complex *made_set_column(const char *path, const char *column, uint32_t window) {
  skw_reader *reader = NULL;
  skw_batches batches;
  uint8_t windows[MADE_WINDOWS] = {0};
  windows[window] = 1;
  ASSERT_OK(skw_reader_open(skw_context_services(test_context()), path, &reader));
  ASSERT_OK(skw_reader_batches(reader, &(skw_row_selection){.windows = windows, .max_rows = 1000},
                               &batches));
  const size_t cell = skw_window_cell(&reader->info->windows[window]);
  skw_complex *cells = test_allocate(batches.rows * cell, sizeof *cells);
  skw_rows rows = {.struct_size = sizeof rows, .data = cells, .data_column = column};
  for (size_t b = 0; b < batches.count; b++) {
    ASSERT_OK(skw_reader_read(reader, batches.batches[b].chunks, &rows));
    rows.data += batches.batches[b].chunks->rows * cell;
  }
  skw_batches_release(&batches);
  skw_reader_close(reader);
  return cells;
}

/* A polarisation needs the correlations that change with it. Zero if one cannot be used. */
static double own_weight(const made_set *set, uint32_t w, size_t row, uint32_t channel,
                         skw_correlation polarization) {
  const skw_window *window = &set->windows[w];
  const struct made_cells *cells = &set->cells[w];
  double unit[4] = {0}, least = INFINITY;
  if (polarization <= SKW_CORR_V)
    unit[polarization - SKW_CORR_I] = 1;
  int used = 0;
  for (uint32_t k = 0; k < window->correlation_count; k++) {
    const size_t i = (row * window->channels + channel) * window->correlation_count + k;
    if (window->correlations[k] != polarization && flux_in(unit, window->correlations[k]) == 0)
      continue;
    if (cells->flags[i] || !isfinite(cells->data[i].re + cells->data[i].im + cells->weights[i]))
      return 0;
    least = fmin(least, cells->weights[i]);
    used++;
  }
  return used * used * least;
}

static bool takes_row(const made_set *set, uint32_t w, size_t row, const true_choice *choice) {
  const double *uvw = set->cells[w].uvw + 3 * row, length = hypot(hypot(uvw[0], uvw[1]), uvw[2]);
  const size_t step = step_of(set, row);
  return set->stations[2 * row] != set->stations[2 * row + 1] && !set->cells[w].row_flags[row] &&
         isfinite(length) && length >= choice->shortest &&
         (choice->longest == 0 || length <= choice->longest) && step >= choice->time_steps.first &&
         (choice->time_steps.end == 0 || step < choice->time_steps.end);
}

void true_samples_add(true_samples *samples, const made_set *set, true_choice choice) {
  const skw_correlation polarization = choice.polarization ? choice.polarization : SKW_CORR_I;
  true_sample *items = test_allocate(
      samples->count + set->rows * set->shape.windows * set->shape.channels, sizeof *items);
  if (samples->count)
    memcpy(items, samples->items, samples->count * sizeof *items);
  samples->items = items;
  for (uint32_t w = 0; w < set->shape.windows; w++)
    for (size_t row = 0; row < set->rows; row++) {
      double uvw[3];
      project(set->baselines + 3 * row, made_ra + choice.ra_offset, made_dec + choice.dec_offset,
              uvw);
      for (uint32_t c = 0; takes_row(set, w, row, &choice) && c < set->shape.channels; c++) {
        const double f = set->windows[w].frequencies[c], k = f / SKW_SPEED_OF_LIGHT;
        const double weight = own_weight(set, w, row, c, polarization);
        if (weight <= 0 || f < choice.lowest || (choice.highest > 0 && f > choice.highest))
          continue;
        const double complex value = visibility(set, row, uvw[2], f, polarization);
        items[samples->count++] = (true_sample){
            {uvw[0] * k, uvw[1] * k, uvw[2] * k}, creal(value), cimag(value), f, weight, weight};
      }
    }
}

double true_image_error(const true_samples *samples, const skw_geometry *geometry,
                        const float *image, bool psf) {
  enum { PIXELS = 24 };
  float found[PIXELS], truth[PIXELS];
  skw_random random = {3};
  for (uint32_t p = 0; p < PIXELS; p++) {
    uint32_t x = p < 4 ? p % 2 * (geometry->width - 1) : skw_random_below(&random, geometry->width);
    uint32_t y =
        p < 4 ? p / 2 * (geometry->height - 1) : skw_random_below(&random, geometry->height);
    if (p == 4) {
      x = psf ? geometry->width / 2 : made_sky[0].x;
      y = psf ? geometry->height / 2 : made_sky[0].y;
    }
    double lmn[3], from[3] = {0, 0, 1}, sum = 0, weights = 0;
    pixel_direction(geometry, x, y, lmn);
    if (psf)
      pixel_direction(geometry, geometry->width / 2, geometry->height / 2, from);
    for (const true_sample *s = samples->items; s < samples->items + samples->count; s++) {
      const double phase = 2 * M_PI *
                           (s->uvw[0] * (lmn[0] - from[0]) + s->uvw[1] * (lmn[1] - from[1]) +
                            s->uvw[2] * (lmn[2] - from[2]));
      sum += s->weight * (psf ? cos(phase) : s->re * cos(phase) + s->im * sin(phase));
      weights += s->weight;
    }
    truth[p] = (float)(sum / weights);
    found[p] = image[y * geometry->width + x];
  }
  return skw_relative_error(found, truth, PIXELS);
}
