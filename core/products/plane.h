/* One plane of a job, and the settings that say what becomes of it. */
#ifndef SKW_PRODUCTS_PLANE_H
#define SKW_PRODUCTS_PLANE_H

#include "clean/deconvolve.h"
#include "clean/restore.h"
#include "effects/routes.h"
#include "io/fits_header.h"
#include "io/pixels.h"
#include "math/coordinates.h"
#include "operator/statistics.h"
#include "products/names.h"
#include "products/photometry/lobe.h"
#include "vis/observation.h"

typedef struct skw_plane {
  skw_plane_index index;
  skw_plane_statistics statistics;
  skw_restoring_beam beam;
  skw_lobe lobe; /* of the PSF, with -photometry */
  skw_clean_report cleaning;
  skw_peak peak; /* these three are of the restored image */
  double noise, model_flux;
  const float *response; /* as in skw_response_layout, or NULL */
} skw_plane;

/* For the -pb images and the beam's own files. */
typedef struct skw_response_settings {
  const skw_beam_grid *grid; /* NULL without a beam, and if it is `reused` from earlier files */
  bool reused;
  double limit;                /* where the beam is below it, -pb images are blank */
  const char *name;            /* of the model */
  uint64_t recipe;             /* a checksum of the model, its use and the weighting */
  const skw_facet_map *facets; /* NULL unless they have gains or a beam */
  skw_response_layout layout;
} skw_response_settings;

typedef struct skw_product_settings {
  skw_names names;
  const skw_observation *observation;
  skw_fits_frame frame; /* without a band or a polarisation */
  skw_text cards;       /* that state the job's settings in every header */
  const char *command_line;
  bool written[SKW_PRODUCTS];
  bool cube, png, report, source_list;
  bool time_cube;      /* the cubes hold all the intervals */
  bool no_fits;        /* -no-images, or the caller's wish */
  bool joined;         /* the channels are cleaned together */
  bool fitted_spectra; /* and their models are drawn from a fit */
  skw_restoring_settings restoring;
  skw_response_settings response;
  const struct skw_photometry *photometry; /* or NULL */
  const skw_job_options *caller;
} skw_product_settings;

static inline bool skw_has_response(const skw_product_settings *settings) {
  return settings->response.grid || settings->response.reused || settings->response.facets;
}

static inline skw_pixels skw_image_view(const skw_geometry *geometry, const float *values) {
  return (skw_pixels){values, geometry->width, geometry->height, geometry->width};
}

static inline const skw_output_channel *skw_plane_band(const skw_observation *observation,
                                                       int channel) {
  return channel < 0 ? &observation->band : &observation->output_channels[channel];
}

/* MJD seconds. */
static inline double skw_interval_middle(const skw_observation *observation, int interval) {
  const skw_interval *own = &observation->intervals[interval];
  return (own->first_time + own->last_time) / 2;
}

/* The middle of a channel's band, as in WSClean; but for the mean of the channels, their mean by
 * weight, which is where its fluxes hold. */
static inline double skw_plane_frequency(const skw_observation *observation,
                                         const skw_plane *plane) {
  return plane->index.channel == SKW_CHANNEL_MFS && plane->statistics.mean_frequency > 0
             ? plane->statistics.mean_frequency
             : skw_plane_band(observation, plane->index.channel)->frequency;
}

#endif
