#include "gridding/compress/compressor.h"

#include <string.h>

#include "gridding/tiling/depth.h"
#include "math/coordinates.h"
#include "runtime/error.h"
#include "runtime/memory.h"

enum { CLASSES_AN_OCTAVE = 6 }; /* as skw_class_of_turns assumes */

/* Along frequency, and again along time. With the gridder's share, the squares add up to less than
 * one. */
static const double share_of_tolerance = 0.3;

/* The turns of phase across the band that the first class allows. */
static const double fewest_turns = 1.0 / 16;

static double depth_at(double l, double m) {
  return -skw_n_less_one(fmin(1, l * l + m * m));
}

skw_status skw_compressor_create(const skw_services *services, const skw_geometry *geometry,
                                 double tolerance, skw_compression compression,
                                 skw_compressor **compressor) {
  *compressor = skw_allocate(1, sizeof **compressor);
  if (!*compressor)
    return SKW_ERROR_MEMORY;
  const double half_l = 0.5 * geometry->width * geometry->pixel_l, l = fabs(geometry->centre_l);
  const double half_m = 0.5 * geometry->height * geometry->pixel_m, m = fabs(geometry->centre_m);
  const double deepest = depth_at(l + half_l, m + half_m);
  const double shallowest = depth_at(fmax(0, l - half_l), fmax(0, m - half_m));
  **compressor =
      (skw_compressor){.services = services,
                       .compression = compression,
                       .extreme = {fmin(1, l + half_l), fmin(1, m + half_m), deepest},
                       .range = {fmin(2, 2 * half_l), fmin(2, 2 * half_m), deepest - shallowest}};
  skw_bases_start(&(*compressor)->bases, share_of_tolerance * tolerance);
  return SKW_OK;
}

void skw_compressor_allow(skw_compressor *compressor, double delay) {
  /* A residual meets the factor on its way out and on its way back. */
  compressor->factor_delay = compressor->compression == SKW_COMPRESS_RESIDUALS ? 2 * delay : delay;
}

skw_status skw_compressor_nest(skw_compressor *compressor, const skw_geometry *geometry) {
  skw_tiling field = {0};
  SKW_TRY(skw_field_start(geometry, &field));
  compressor->nested = true;
  compressor->slopes[0] = geometry->centre_l / field.centre_n;
  compressor->slopes[1] = geometry->centre_m / field.centre_n;
  compressor->extreme[0] = 0.5 * geometry->width * geometry->pixel_l;
  compressor->extreme[1] = 0.5 * geometry->height * geometry->pixel_m;
  compressor->extreme[2] = skw_field_depth_range(&field);
  return SKW_OK;
}

void skw_channel_list_destroy(skw_channel_list *list) {
  if (!list)
    return;
  for (int c = 0; c < SKW_ROW_CLASSES; c++)
    skw_scheme_free(&list->schemes[c]);
  skw_release(list->wavenumbers);
  skw_release(list);
}

void skw_compressor_forget(skw_compressor *compressor) {
  while (compressor->lists) {
    skw_channel_list *list = compressor->lists;
    compressor->lists = list->next;
    skw_channel_list_destroy(list);
  }
}

void skw_compressor_destroy(skw_compressor *compressor) {
  if (!compressor)
    return;
  skw_compressor_forget(compressor);
  skw_bases_free(&compressor->bases);
  skw_release(compressor);
}

skw_status skw_channel_list_create(const skw_block *rows, skw_channel_list **list) {
  const size_t bytes = rows->channels * sizeof *rows->wavenumbers;
  double ends[2];
  SKW_TRY(skw_wavenumber_range(rows, ends));
  skw_channel_list *made = skw_allocate_zeroed(1, sizeof *made);
  double *wavenumbers = skw_allocate(bytes, 1);
  if (!made || !wavenumbers) {
    skw_release(made);
    skw_release(wavenumbers);
    return SKW_ERROR_MEMORY;
  }
  made->channels = rows->channels;
  made->wavenumbers = memcpy(wavenumbers, rows->wavenumbers, bytes);
  made->width = ends[1] - ends[0];
  *list = made;
  return SKW_OK;
}

skw_status skw_compressor_list(skw_compressor *compressor, const skw_block *rows,
                               skw_channel_list **list) {
  const size_t bytes = rows->channels * sizeof *rows->wavenumbers;
  for (*list = compressor->lists; *list; *list = (*list)->next)
    if ((*list)->channels == rows->channels &&
        memcmp((const void *)(*list)->wavenumbers, (const void *)rows->wavenumbers, bytes) == 0)
      return SKW_OK;
  SKW_TRY(skw_channel_list_create(rows, list));
  (*list)->next = compressor->lists;
  compressor->lists = *list;
  return SKW_OK;
}

static double path_bound(const double extent[3], const double uvw[3]) {
  return fabs(uvw[0]) * extent[0] + fabs(uvw[1]) * extent[1] + fabs(uvw[2]) * extent[2];
}

int skw_class_of_turns(double turns) {
  /* The exponent of its sixth power costs less than a logarithm. */
  const double ratio = turns / fewest_turns, cube = ratio * ratio * ratio, power = cube * cube;
  if (!(power < 0x1p126))
    return SKW_CLASS_UNCOMPRESSED;
  uint64_t bits = 0;
  memcpy(&bits, &power, sizeof bits);
  return power > 1 ? (int)(bits >> 52) - 1022 : 0;
}

int skw_compressor_class(const skw_compressor *compressor, const skw_channel_list *list,
                         const double uvw[3]) {
  const double sheared[3] = {uvw[0] - compressor->slopes[0] * uvw[2],
                             uvw[1] - compressor->slopes[1] * uvw[2], uvw[2]};
  double delay = path_bound(compressor->extreme, sheared);
  /* In a residual, the weights carry a source in one corner to a pixel in the other. */
  if (compressor->compression == SKW_COMPRESS_RESIDUALS)
    delay = fmax(delay, path_bound(compressor->range, uvw));
  delay += compressor->factor_delay;
  return skw_class_of_turns(delay * list->width);
}

skw_status skw_compressor_scheme(skw_compressor *compressor, skw_channel_list *list, int row_class,
                                 const skw_scheme **scheme) {
  skw_scheme *kept = &list->schemes[row_class];
  *scheme = kept;
  if (kept->pieces)
    return SKW_OK;
  const double turns = fewest_turns * exp2((double)row_class / CLASSES_AN_OCTAVE);
  const double delay = row_class == SKW_CLASS_UNCOMPRESSED ? INFINITY : turns / list->width;
  const skw_status status =
      skw_scheme_design(&compressor->bases, list->wavenumbers, list->channels, delay, kept);
  if (status != SKW_OK)
    skw_scheme_free(kept);
  return status;
}
