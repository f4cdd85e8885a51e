#include "api/plan_pixels.h"

#include <float.h>
#include <string.h>
#include <tgmath.h>

/* Pixels beyond the horizon take no part in a transform, so any finite factor will do for them. */
static void divide_row(const skw_geometry *g, uint32_t y, skw_real *row) {
  const double m = g->centre_m + (y - 0.5 * g->height) * g->pixel_m, rest = 1 - m * m;
  const double first = g->centre_l + 0.5 * g->width * g->pixel_l, step = g->pixel_l;
  const int width = (int)g->width;
#pragma omp simd
  for (int x = 0; x < width; x++) {
    const double l = first - x * step;
    row[x] /= sqrt(fabs((skw_real)(rest - l * l)) + FLT_MIN);
  }
}

void skw_pixels_from_caller(skw_pixel_form form, const void *from, skw_real *to) {
  const size_t width = form.geometry->width;
#pragma omp parallel for num_threads(form.threads)
  for (uint32_t y = 0; y < form.geometry->height; y++) {
    if (form.narrow)
      for (size_t i = y * width; i < (y + 1) * width; i++)
        to[i] = ((const float *)from)[i];
    else
      memcpy(to + y * width, (const skw_real *)from + y * width, width * sizeof *to);
    if (form.divide_by_n)
      divide_row(form.geometry, y, to + y * width);
  }
}

void skw_pixels_to_caller(skw_pixel_form form, skw_real *from, void *to) {
  const size_t width = form.geometry->width;
#pragma omp parallel for num_threads(form.threads)
  for (uint32_t y = 0; y < form.geometry->height; y++) {
    if (form.divide_by_n)
      divide_row(form.geometry, y, from + y * width);
    if (form.narrow)
      for (size_t i = y * width; i < (y + 1) * width; i++)
        ((float *)to)[i] = (float)from[i];
  }
}
