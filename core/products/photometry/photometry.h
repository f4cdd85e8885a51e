/* -photometry: the flux at each listed position, in every plane. docs/photometry.md has the method.
 */
#ifndef SKW_PRODUCTS_PHOTOMETRY_PHOTOMETRY_H
#define SKW_PRODUCTS_PHOTOMETRY_PHOTOMETRY_H

#include "math/units.h"
#include "products/photometry/store.h"
#include "products/photometry/targets.h"
#include "products/plane.h"
#include "products/record.h"

typedef struct skw_photometry {
  const skw_product_settings *settings;
  const char *catalogue;
  skw_targets targets;
  skw_sampler sampler;
  skw_store store;
} skw_photometry;

/* Needs the settings' frame. They must outlive it. Close it even after a failure. */
skw_status skw_photometry_open(skw_context *context, const skw_product_settings *settings,
                               const char *catalogue, skw_photometry **opened);
/* NULL is fine, here and in the next two. */
void skw_photometry_close(skw_photometry *photometry);
/* About the most memory that it takes. */
size_t skw_photometry_bytes(const skw_photometry *photometry);

/* On every rank, once all planes are measured. Rank 0 writes the tables, and sums them up. */
skw_status skw_photometry_finish(skw_context *context, const skw_photometry *photometry,
                                 skw_record *record);

/* Any thread may call it. `model` is NULL if the residual is the dirty image. */
skw_status skw_photometry_measure(skw_context *context, const skw_photometry *photometry,
                                  const skw_plane *plane, const float *residual,
                                  const float *model);

/* Why a measurement gives no flux, or NULL if it does. It is NULL itself outside the image. */
const char *skw_photometry_reason(const skw_photometry *photometry, const skw_measured_plane *plane,
                                  const skw_measurement *value);

/* The middle of an interval, as a Modified Julian Date. */
static inline double skw_photometry_date(const skw_photometry *photometry, int interval) {
  return skw_interval_middle(photometry->settings->observation, interval) / SKW_SECONDS_A_DAY;
}

/* The two parts of skw_photometry_finish. */
skw_status skw_photometry_write(skw_context *context, const skw_photometry *photometry, bool means,
                                skw_text *files);
skw_status skw_photometry_sum_up(const skw_photometry *photometry, skw_photometry_summary *summary);

#endif
