#include "sky/draw.h"

#include <math.h>
#include <string.h>

#include "math/coordinates.h"
#include "runtime/memory.h"
#include "sky/draw_parts.h"

enum { BAND_ROWS = 64 };

/* In standard deviations: beyond it lies 3e-7 of a Gaussian. */
static const double gaussian_reach = 5.5;
/* In pixels: a Gaussian with a larger deviation can be sampled without aliasing. */
static const double well_sampled = 1.7;

/* The rows that one thread fills. */
typedef struct band {
  const skw_geometry *geometry;
  skw_pen pen;
  long first, end;
  float *image;
} band;

typedef skw_pixel_shape shape;

static shape shape_of(const skw_geometry *geometry, const skw_component *c) {
  shape s = {.x = skw_pixel_x(geometry, c->l), .y = skw_pixel_y(geometry, c->m)};
  if (c->uu + c->vv == 0)
    return s;
  const double unit = 2 * M_PI * M_PI * geometry->pixel_l * geometry->pixel_m;
  const double mean = (c->uu + c->vv) / 2, spread = hypot(c->uu - c->vv, c->uv) / 2;
  const double angle = atan2(-c->uv, c->uu - c->vv) / 2; /* x runs against l */
  s.major = sqrt((mean + spread) / unit);
  s.minor = sqrt(fmax(0, mean - spread) / unit);
  s.cosine = cos(angle);
  s.sine = sin(angle);
  return s;
}

static double clearance(double at, uint32_t size) {
  return fmin(at, size - 1 - at);
}

double skw_draw_clearance(const skw_geometry *geometry, const skw_component *component) {
  const shape s = shape_of(geometry, component);
  return fmin(clearance(s.x, geometry->width), clearance(s.y, geometry->height));
}

void skw_stroke_make(skw_pen pen, double at, uint32_t size, skw_stroke *s) {
  const double reach = fmin(pen.reach, clearance(at, size) + 1), offset = at - round(at);
  const double sharpness = fmin(pen.sharpness, reach);
  if (fabs(offset) < 1e-7 || reach <= 1) {
    s->first = lround(at);
    s->count = 1;
    s->weights[0] = 1;
    return;
  }
  s->first = (long)fmax(0, floor(at - reach) + 1);
  s->count = (long)fmin(size, ceil(at + reach)) - s->first;
  double sum = 0;
  for (long i = 0; i < s->count; i++) {
    const double d = (double)(s->first + i) - at, t = d / reach;
    const double window = exp(sharpness * (sqrt(fmax(0, 1 - t * t)) - 1));
    s->weights[i] = (float)(i % 2 ? window / d : -window / d); /* the sine only changes sign */
    sum += s->weights[i];
  }
  for (long i = 0; i < s->count; i++)
    s->weights[i] = (float)(s->weights[i] / sum);
}

static void draw_point(const band *b, double x, double y, double flux) {
  const uint32_t width = b->geometry->width, height = b->geometry->height;
  if (y + b->pen.reach < (double)b->first || y - b->pen.reach > (double)b->end ||
      !(clearance(x, width) > -0.5 && clearance(y, height) > -0.5))
    return;
  skw_stroke across, up;
  skw_stroke_make(b->pen, x, width, &across);
  skw_stroke_make(b->pen, y, height, &up);
  for (long j = 0; j < up.count; j++) {
    if (up.first + j < b->first || up.first + j >= b->end)
      continue;
    float *row = b->image + (up.first + j) * width + across.first;
    const float share = (float)flux * up.weights[j];
#pragma omp simd
    for (long i = 0; i < across.count; i++)
      row[i] += share * across.weights[i];
  }
}

static void draw_wide(const band *b, const shape *s, double flux) {
  const double reach = gaussian_reach * s->major, width = b->geometry->width;
  const double peak = flux / (2 * M_PI * s->major * s->minor);
  const long left = (long)fmax(0, s->x - reach), right = (long)fmin(width, s->x + reach + 1);
  const long top = (long)fmin((double)b->end, s->y + reach + 1);
  for (long y = (long)fmax((double)b->first, s->y - reach); y < top; y++)
    for (long x = left; x < right; x++) {
      const double dx = (double)x - s->x, dy = (double)y - s->y;
      const double p = (dx * s->cosine + dy * s->sine) / s->major;
      const double q = (dy * s->cosine - dx * s->sine) / s->minor;
      b->image[y * b->geometry->width + x] += (float)(peak * exp(-(p * p + q * q) / 2));
    }
}

static bool is_point(const shape *s) {
  return s->major < 1e-4;
}

static bool is_narrow(const shape *s) {
  return !is_point(s) && s->minor < well_sampled;
}

static void draw_points_and_wide(int threads, const skw_geometry *geometry, skw_pen pen,
                                 size_t count, const skw_component *components, const float *fluxes,
                                 float *image) {
  const long height = geometry->height;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (long first = 0; first < height; first += BAND_ROWS) {
    const band b = {geometry, pen, first, first + BAND_ROWS < height ? first + BAND_ROWS : height,
                    image};
    memset(image + first * geometry->width, 0, (b.end - first) * geometry->width * sizeof *image);
    for (size_t c = 0; c < count; c++) {
      const shape s = shape_of(geometry, &components[c]);
      const double reach = gaussian_reach * s.major + pen.reach;
      if (fluxes[c] == 0 || s.y + reach < (double)first || s.y - reach > (double)b.end)
        continue;
      if (is_point(&s))
        draw_point(&b, s.x, s.y, fluxes[c]);
      else if (!is_narrow(&s))
        draw_wide(&b, &s, fluxes[c]);
    }
  }
}

/* Counts them, and lists them unless `found` is NULL. */
static size_t find_narrow(const skw_geometry *geometry, size_t count,
                          const skw_component *components, const float *fluxes,
                          skw_narrow_gaussian *found) {
  size_t narrow = 0;
  for (size_t c = 0; c < count; c++) {
    const shape s = shape_of(geometry, &components[c]);
    if (fluxes[c] == 0 || !is_narrow(&s))
      continue;
    if (found)
      found[narrow] = (skw_narrow_gaussian){s, fluxes[c]};
    narrow++;
  }
  return narrow;
}

skw_status skw_draw_components(const skw_services *services, const skw_geometry *geometry,
                               skw_pen pen, size_t count, const skw_component *components,
                               const float *fluxes, float *image) {
  draw_points_and_wide(services->threads, geometry, pen, count, components, fluxes, image);
  const size_t narrow = find_narrow(geometry, count, components, fluxes, NULL);
  if (narrow == 0)
    return SKW_OK;
  skw_narrow_gaussian *gaussians = skw_allocate(narrow, sizeof *gaussians);
  if (!gaussians)
    return SKW_ERROR_MEMORY;
  find_narrow(geometry, count, components, fluxes, gaussians);
  const skw_status status = skw_draw_narrow(services, geometry, pen, narrow, gaussians, image);
  skw_release(gaussians);
  return status;
}
