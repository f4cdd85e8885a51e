/* Cases for the clean group's work on whole rasters. */
#include <stdlib.h>
#include <string.h>

#include "check/rasters.h"
#include "math/ordering.h"

static const double limit = 2e-6;

enum { SMOOTH, DECIMATE, INTERLEAVE };

static double filtered_at(const skw_filter_request *request, const skw_twin *in, skw_point point) {
  const int radius = (int)request->radius, step = 1 << in->raster.shift;
  const int x = point.x / step, y = point.y / step;
  const float *tap = request->taps;
  double sum = 0;
  for (int j = -radius; j <= radius; j++)
    for (int i = -radius; i <= radius; i++) {
      const double value = skw_twin_sample(in, x + i, y + j, 0);
      sum += *tap++ * (request->square ? value * value : value);
    }
  return sum;
}

static skw_status filter(skw_case *c, int variant) {
  static const skw_raster outputs[] = {[SMOOTH] = {NULL, 75, 40, 1, 1},
                                       [DECIMATE] = {NULL, 41, 22, 1, 2},
                                       [INTERLEAVE] = {NULL, 50, 47, 3, 1}};
  const skw_twin in = skw_twin_noise(c, (skw_raster){NULL, 70, 43, 1, 1}, -1, 1);
  const skw_twin out = skw_twin_noise(c, outputs[variant], -1, 1);
  skw_filter_request request = {.struct_size = sizeof request,
                                .in = in.raster,
                                .out = out.raster,
                                .layer = variant == INTERLEAVE,
                                .radius = variant == INTERLEAVE ? 0 : 2 + (uint32_t)variant,
                                .taps = skw_case_noise(c, 49, -1, 1),
                                .square = variant == DECIMATE,
                                .accumulate = variant == SMOOTH};
  SKW_TRY(skw_case_cleaner(c));
  SKW_TRY(c->backend->clean->filter(c->cleaner, &request));
  for (size_t i = 0; i < out.count / out.raster.depth; i++) {
    float *truth = &out.host[i * out.raster.depth + request.layer];
    *truth = (request.accumulate ? *truth : 0) +
             (float)filtered_at(&request, &in, skw_raster_point(&out.raster, i));
  }
  SKW_TRY(skw_case_compare(c, "filter", out.raster.buffer, out.host, out.count, limit));
  request.required = SKW_UNKNOWN_FEATURE;
  return skw_case_refused(c->backend->clean->filter(c->cleaner, &request), "filter");
}

static skw_status mix(skw_case *c, int variant) {
  (void)variant;
  static const float weights[2][3] = {{0.5F, 0, -2}, {0.25F, 0, 3}};
  const skw_raster shape = {NULL, 70, 43, 1, 0};
  c->needless = !SKW_CLEAN_HAS(c->backend->clean, mix);
  if (c->needless)
    return SKW_OK;
  const skw_twin first = skw_twin_noise(c, shape, -1, 1), last = skw_twin_noise(c, shape, -1, 1);
  skw_raster ins[] = {first.raster, shape, last.raster}, outs[] = {shape, shape};
  ins[1].buffer = skw_case_buffer(c, NULL, first.count * sizeof(float));
  for (size_t j = 0; j < 2; j++)
    outs[j].buffer = skw_case_buffer(c, NULL, first.count * sizeof(float));
  skw_mix_request request = {sizeof request, 0, 3, 2, ins, outs, *weights};
  SKW_TRY(skw_case_cleaner(c));
  SKW_TRY(c->backend->clean->mix(c->cleaner, &request));
  float *truth = skw_case_array(c, first.count, sizeof *truth);
  for (size_t j = 0; j < 2; j++) {
    for (size_t i = 0; i < first.count; i++)
      truth[i] = weights[j][0] * first.host[i] + weights[j][2] * last.host[i];
    SKW_TRY(skw_case_compare(c, "mix", outs[j].buffer, truth, first.count, limit));
  }
  request.required = SKW_UNKNOWN_FEATURE;
  return skw_case_refused(c->backend->clean->mix(c->cleaner, &request), "mix");
}

enum { PLAIN, RESTRICTED, JOINED };
enum { WIDTH = 70, HEIGHT = 38, SAMPLES = WIDTH * HEIGHT, MAX_PLANES = 6 };

typedef struct field {
  skw_search search;
  skw_raster rasters[MAX_PLANES];
  double joined[SAMPLES], strengths[SAMPLES];
} field;

static bool is_allowed(const skw_search *search, const uint8_t *mask, skw_point at) {
  if (at.x < search->low.x || at.x > search->high.x || at.y < search->low.y ||
      at.y > search->high.y)
    return false;
  const int32_t width = (int32_t)search->mask.width, height = (int32_t)search->mask.height;
  return !mask || mask[(at.y + height / 2) * width + at.x + width / 2];
}

static uint8_t *restrict_search(skw_case *c, skw_search *search, skw_twin *emphasis) {
  const size_t bytes = 4UL * SAMPLES;
  uint8_t *mask = skw_case_array(c, bytes, 1);
  for (size_t i = 0; i < bytes; i++)
    mask[i] = (uint8_t)skw_random_below(&c->random, 3);
  *emphasis = skw_twin_noise(c, (skw_raster){NULL, 21, 13, 1, 3}, 0.5, 2);
  search->mask = (skw_raster){skw_case_buffer(c, mask, bytes), 2 * WIDTH, 2 * HEIGHT, 1, 0};
  search->emphasis = emphasis->raster;
  search->low = (skw_point){-61, -30};
  search->high = (skw_point){50, 33};
  search->joining.positive_only = 1;
  return mask;
}

static field *draw_field(skw_case *c, int variant) {
  static const float one[] = {1}, three[] = {0.5F, 0.2F, 0.3F};
  field *made = skw_case_array(c, 1, sizeof *made);
  skw_search *search = &made->search;
  *search = (skw_search){.struct_size = sizeof *search,
                         .joining = {1, 1, one, 0},
                         .planes = made->rasters,
                         .low = {-WIDTH / 2, -HEIGHT / 2},
                         .high = {WIDTH / 2 - 1, HEIGHT / 2 - 1}};
  if (variant == JOINED)
    search->joining = (skw_joining){3, 2, three, 0};
  skw_twin emphasis = {0};
  const uint8_t *mask = variant == RESTRICTED ? restrict_search(c, search, &emphasis) : NULL;
  const size_t planes = (size_t)search->joining.channels * search->joining.polarizations;
  float *hosts[MAX_PLANES], values[MAX_PLANES] = {0};
  for (size_t p = 0; p < planes; p++) {
    hosts[p] = skw_case_noise(c, SAMPLES, -1, 1.2);
    memset(hosts[p] + 100, 0, 301 * sizeof(float));
    hosts[p][777] = NAN;
    made->rasters[p] = (skw_raster){skw_case_buffer(c, hosts[p], SAMPLES * sizeof(float)), WIDTH,
                                    HEIGHT, 1, variant == RESTRICTED};
  }
  for (size_t i = 0; i < SAMPLES; i++) {
    const skw_point at = skw_raster_point(made->rasters, i);
    for (size_t p = 0; p < planes; p++)
      values[p] = hosts[p][i];
    made->joined[i] = skw_true_joined(&search->joining, values);
    if (is_allowed(search, mask, at))
      made->strengths[i] = skw_true_strength(&search->joining, made->joined[i],
                                             mask ? skw_twin_nearest(&emphasis, at) : 1);
  }
  return made;
}

static double median_of(double *values, size_t count) {
  qsort(values, count, sizeof *values, skw_compare_doubles);
  return values[count / 2];
}

static skw_status check_medians(skw_case *c, const field *truth) {
  double *kept = skw_case_array(c, SAMPLES, sizeof *kept);
  size_t count = 0;
  for (size_t i = 0; i < SAMPLES; i++)
    if (isfinite(truth->joined[i]) && truth->joined[i] != 0)
      kept[count++] = truth->joined[i];
  const double middle = median_of(kept, count);
  for (size_t i = 0; i < count; i++)
    kept[i] = fabs(kept[i] - middle);
  float median = NAN, deviation = NAN;
  SKW_TRY(c->backend->clean->medians(c->cleaner, &truth->search, &median, &deviation));
  SKW_TRY(skw_case_within(c, "median", fabs(median - middle), limit));
  return skw_case_within(c, "deviation", fabs(deviation - median_of(kept, count)), limit);
}

static skw_status check_maxima(skw_case *c, const field *truth) {
  enum { ACROSS = (WIDTH - 1) / SKW_CLEAN_BLOCK + 1, DOWN = (HEIGHT - 1) / SKW_CLEAN_BLOCK + 1 };
  float expected[ACROSS * DOWN] = {0}, found[ACROSS * DOWN];
  memset(found, 0xff, sizeof found);
  for (size_t i = 0; i < SAMPLES; i++) {
    float *block = &expected[i / WIDTH / SKW_CLEAN_BLOCK * ACROSS + i % WIDTH / SKW_CLEAN_BLOCK];
    *block = fmaxf(*block, (float)truth->strengths[i]);
  }
  SKW_TRY(c->backend->clean->maxima(c->cleaner, &truth->search, found));
  return skw_case_within(c, "maxima", skw_relative_error(found, expected, (size_t)ACROSS * DOWN),
                         limit);
}

static skw_status check_selection(skw_case *c, const field *truth) {
  const float threshold = 0.61F;
  skw_point *points = skw_case_array(c, SAMPLES, sizeof *points);
  bool *seen = skw_case_array(c, SAMPLES, sizeof *seen);
  size_t expected = 0, count = 0;
  for (size_t i = 0; i < SAMPLES; i++)
    expected += truth->strengths[i] > threshold;
  SKW_TRY(c->backend->clean->select(c->cleaner, &truth->search, threshold, 5, points, &count));
  SKW_TRY(skw_case_expect(count == expected && points[5].x == 0 && points[5].y == 0,
                          "select counts past its capacity, and writes nothing there"));
  SKW_TRY(
      c->backend->clean->select(c->cleaner, &truth->search, threshold, expected, points, &count));
  SKW_TRY(skw_case_expect(count == expected, "select gives the right count"));
  const int32_t step = 1 << truth->rasters->shift;
  for (size_t n = 0; n < count; n++) {
    const long i = (points[n].y / step + HEIGHT / 2L) * WIDTH + points[n].x / step + WIDTH / 2;
    const bool right = i >= 0 && i < SAMPLES && !seen[i] && truth->strengths[i] > threshold;
    if (!right)
      return skw_case_expect(false, "select gives each point above the limit once");
    seen[i] = true;
  }
  return SKW_OK;
}

static skw_status search(skw_case *c, int variant) {
  field *truth = draw_field(c, variant);
  SKW_TRY(skw_case_cleaner(c));
  SKW_TRY(check_medians(c, truth));
  SKW_TRY(check_maxima(c, truth));
  SKW_TRY(check_selection(c, truth));
  truth->search.required = SKW_UNKNOWN_FEATURE;
  float *maxima = skw_case_array(c, SAMPLES, sizeof *maxima);
  return skw_case_refused(c->backend->clean->maxima(c->cleaner, &truth->search, maxima), "maxima");
}

static skw_status gather(skw_case *c, int variant) {
  (void)variant;
  enum { COUNT = 301, STRIDE = 3, OFFSET = 2 };
  const skw_twin from = skw_twin_noise(c, (skw_raster){NULL, 25, 18, 1, 2}, -1, 1);
  const skw_twin to = skw_twin_noise(c, (skw_raster){NULL, COUNT, 1, STRIDE, 0}, -1, 1);
  skw_point points[COUNT];
  for (size_t n = 0; n < COUNT; n++) {
    points[n].x = (int32_t)skw_random_below(&c->random, 121) - 60;
    points[n].y = (int32_t)skw_random_below(&c->random, 91) - 45;
    to.host[n * STRIDE + OFFSET] = (float)skw_twin_nearest(&from, points[n]);
  }
  const skw_buffer *buffer = skw_case_buffer(c, points, sizeof points);
  const skw_clean_group *group = c->backend->clean;
  SKW_TRY(skw_case_cleaner(c));
  SKW_TRY(group->gather(c->cleaner, &from.raster, buffer, COUNT, to.raster.buffer, STRIDE, OFFSET));
  SKW_TRY(group->gather(c->cleaner, &from.raster, buffer, 0, to.raster.buffer, STRIDE, 0));
  return skw_case_compare(c, "gather", to.raster.buffer, to.host, to.count, 0);
}

static skw_status stamp(skw_case *c, int variant) {
  (void)variant;
  static const skw_point positions[] = {{-35, -19}, {34, -19}, {3, 0}, {-2, 0}, {0, 1}, {34, 18}};
  const skw_twin image = skw_twin_noise(c, (skw_raster){NULL, WIDTH, HEIGHT, 1, 0}, -1, 1);
  const skw_twin shape = skw_twin_noise(c, (skw_raster){NULL, 13, 10, 1, 0}, -1, 1);
  skw_stamp_request request = {
      sizeof request, 0, image.raster, shape.raster, 6, positions, skw_case_noise(c, 6, -2, 2)};
  SKW_TRY(skw_case_cleaner(c));
  SKW_TRY(c->backend->clean->stamp(c->cleaner, &request));
  for (size_t k = 0; k < request.count; k++)
    for (size_t i = 0; i < image.count; i++)
      image.host[i] +=
          request.fluxes[k] *
          (float)skw_twin_between(&shape, skw_raster_point(&image.raster, i), positions[k], 0);
  request.count = 0;
  SKW_TRY(c->backend->clean->stamp(c->cleaner, &request));
  SKW_TRY(skw_case_compare(c, "stamp", image.raster.buffer, image.host, image.count, limit));
  request.required = SKW_UNKNOWN_FEATURE;
  return skw_case_refused(c->backend->clean->stamp(c->cleaner, &request), "stamp");
}

const skw_case_entry skw_search_cases[] = {
    {"clean/filter", filter, SMOOTH},
    {"clean/filter squares to half size", filter, DECIMATE},
    {"clean/filter into a layer", filter, INTERLEAVE},
    {"clean/mix", mix, 0},
    {"clean/search", search, PLAIN},
    {"clean/search with box, mask, emphasis", search, RESTRICTED},
    {"clean/search of joined planes", search, JOINED},
    {"clean/gather", gather, 0},
    {"clean/stamp", stamp, 0},
    {0},
};
