#include "vis/reader_survey.h"

#include "math/units.h"
#include "runtime/error.h"

enum { ROWS_AT_ONCE = 1024, SMALLEST_SIZE = 256, LARGEST_SIZE = 4096, SIZE_WITHOUT_DISH = 1024 };

static skw_status add_chunk(skw_survey *survey, skw_reader *reader, const skw_chunk *chunk) {
  double uvw[ROWS_AT_ONCE][3];
  int32_t stations[ROWS_AT_ONCE][2];
  uint8_t flags[ROWS_AT_ONCE];
  const skw_rows rows = {
      .struct_size = sizeof rows, .uvw = *uvw, .stations = *stations, .row_flags = flags};
  SKW_TRY(skw_reader_read(reader, chunk, &rows));

  const skw_window *window = &reader->info->windows[chunk->window];
  double highest = 0;
  for (uint32_t channel = 0; channel < window->channels; channel++) {
    const double frequency = window->frequencies[channel];
    if (!(frequency > 0) || isinf(frequency))
      continue;
    highest = fmax(highest, frequency);
    if (survey->lowest_frequency == 0 || frequency < survey->lowest_frequency)
      survey->lowest_frequency = frequency;
  }
  survey->highest_frequency = fmax(survey->highest_frequency, highest);

  double uv_squared = 0, w = 0;
  for (size_t i = 0; i < chunk->rows; i++) {
    const double squared = uvw[i][0] * uvw[i][0] + uvw[i][1] * uvw[i][1];
    if (flags[i] || stations[i][0] == stations[i][1] || !isfinite(squared + uvw[i][2]))
      continue;
    uv_squared = squared > uv_squared ? squared : uv_squared;
    w = fabs(uvw[i][2]) > w ? fabs(uvw[i][2]) : w;
  }
  survey->longest_uv = fmax(survey->longest_uv, sqrt(uv_squared) * highest / SKW_SPEED_OF_LIGHT);
  survey->largest_w = fmax(survey->largest_w, w * highest / SKW_SPEED_OF_LIGHT);
  return SKW_OK;
}

skw_status skw_survey_add(skw_survey *survey, skw_reader *reader, const uint8_t *fields) {
  for (size_t i = 0; i < reader->info->station_count; i++) {
    const double dish = reader->info->stations[i].diameter;
    if (dish > 0 && (survey->smallest_dish == 0 || dish < survey->smallest_dish))
      survey->smallest_dish = dish;
  }
  const skw_row_selection selection = {.fields = fields, .max_rows = ROWS_AT_ONCE};
  skw_batches batches;
  skw_status status = skw_reader_batches(reader, &selection, &batches);
  for (size_t b = 0; b < batches.count; b++)
    for (size_t c = 0; status == SKW_OK && c < batches.batches[b].chunk_count; c++)
      status = add_chunk(survey, reader, &batches.batches[b].chunks[c]);
  skw_batches_release(&batches);
  return status;
}

/* Two figures, in arcminutes or a decimal fraction of an arcsecond, so that it can be typed. */
static double round_down(double angle) {
  const double unit = angle >= 60 * SKW_ARCSEC ? 60 * SKW_ARCSEC : SKW_ARCSEC;
  const double step = unit * pow(10, floor(log10(angle / unit)) - 1);
  return step * floor(angle / step);
}

skw_status skw_survey_suggest(const skw_survey *survey, uint32_t *size, double *scale) {
  if (!(survey->longest_uv > 0))
    return skw_fail(SKW_ERROR_INPUT, "no unflagged baseline is left to choose an image size from");
  const double whole_sky = 2;
  if (*scale == 0)
    *scale = round_down(fmin(1 / (3 * survey->longest_uv), whole_sky / SMALLEST_SIZE));
  if (*size != 0)
    return SKW_OK;
  /* Half as much again as the primary beam's width at half power. */
  double pixels = SIZE_WITHOUT_DISH;
  if (survey->smallest_dish > 0)
    pixels = 1.5 * SKW_SPEED_OF_LIGHT / (survey->lowest_frequency * survey->smallest_dish * *scale);
  /* With very long baselines the source is compact, and the primary beam is no guide. */
  if (pixels > 50 * LARGEST_SIZE)
    pixels = SIZE_WITHOUT_DISH;
  pixels = fmin(fmin(fmax(pixels, SMALLEST_SIZE), LARGEST_SIZE), whole_sky / *scale);
  *size = 32 * (uint32_t)fmax(1, ceil(pixels / 32));
  return SKW_OK;
}
