/* What a job is asked to do. The table in flags/job_flags.c says which flag sets each field. */
#ifndef SKW_JOB_SETTINGS_H
#define SKW_JOB_SETTINGS_H

#include <strings.h>

#include "calibrate/settings.h"
#include "clean/deconvolve.h"
#include "clean/restore.h"
#include "effects/aterms/config.h"
#include "effects/stations/settings.h"
#include "vis/selection.h"
#include "vis/weights/weighting.h"

typedef struct skw_index_list {
  bool all;
  size_t count;
  uint32_t *items;
} skw_index_list;

typedef struct skw_sky_position {
  bool given;
  double ra, dec;
} skw_sky_position;

/* For -predict-sources and -draw-model. */
typedef struct skw_source_settings {
  const char *predicted, *drawn; /* the list */
  double min_flux;
  size_t max_count; /* 0 for no limit */
  int method;       /* an skw_sum_method */
  skw_sky_position centre;
  double band[2]; /* the middle and the width, Hz */
  size_t terms;
  int window; /* pixels */
} skw_source_settings;

typedef struct skw_gridding_settings {
  bool use_idg, use_wgridder, direct_ft;
  const char *aterm_config;
  int kernel_size; /* 0 if it is not given */
  skw_aterm_config aterms;
} skw_gridding_settings;

typedef struct skw_facet_settings {
  const char *regions;
  const char *solutions[2]; /* the files, and the tables */
  bool any_directions, scalar_visibilities, diagonal_visibilities, applies_beam;
  int feather; /* pixels; negative for the usual */
} skw_facet_settings;

typedef enum skw_preference { SKW_UNSTATED, SKW_WANTED, SKW_UNWANTED } skw_preference;

typedef struct skw_job_settings {
  const char *const *inputs;
  size_t input_count;
  const char *name, *command_line;

  int size[2];  /* made even; zeros, like a zero scale, take the suggestion */
  double scale; /* radians */
  double tolerance;
  const char *gridder;
  skw_gridding_settings gridding;
  skw_sky_position shift, phase_centre;

  skw_selection selection; /* skw_job_settings_finish copies the lists and the centre into it */
  skw_index_list fields, windows;
  skw_weighting weighting;
  skw_preference mf_weighting;

  skw_clean_settings clean;
  bool join_channels, join_polarizations;
  const char *fits_mask, *casa_mask, *mask_sources, *noise_image;
  double mask_radius; /* radians; 0 to take it from the beam */
  skw_restoring_settings beam;
  skw_selfcal_settings selfcal;

  bool apply_primary_beam, grid_with_beam, reuse_primary_beam, save_psf_pb;
  const char *beam_model;
  double primary_beam_limit;
  skw_station_settings stations;
  skw_facet_settings facets;
  int psf_grid[2];

  bool predict, resume, checkpoint, update_model, dry_run, mpi;
  skw_source_settings sources;
  const char *reuse_psf, *reuse_dirty;
  const char *restore[3], *restore_list[3]; /* residual, model or list, output */

  bool make_psf, psf_only, no_dirty, cube, png, report, source_list;
  bool time_cube, no_images;
  const char *photometry; /* the catalogue */
  bool quiet, verbose, log_time, wants_manual;
  skw_context_options context;
  double memory_bytes;
} skw_job_settings;

skw_job_settings skw_job_settings_defaults(void);

/* Fills in what one flag implies for another, and refuses those that contradict each other. */
skw_status skw_job_settings_finish(skw_job_settings *settings);
/* Its part that settles the gridder, and reads -aterm-config. */
skw_status skw_gridding_settings_finish(skw_job_settings *settings);
void skw_job_settings_release(skw_job_settings *settings);

static inline bool skw_gridder_is(const char *gridder, const char *name) {
  return gridder && strcasecmp(gridder, name) == 0;
}

/* WSClean holds the norm of a Mueller matrix to its limit, and that has the power in two places. */
static inline double skw_least_response(const skw_job_settings *settings) {
  return settings->primary_beam_limit * 0.7071067811865476;
}

static inline bool skw_job_restores_files(const skw_job_settings *settings) {
  return settings->restore[0] || settings->restore_list[0];
}

static inline bool skw_job_takes_sources(const skw_job_settings *settings) {
  return settings->sources.predicted || settings->sources.drawn;
}

static inline bool skw_job_cleans(const skw_job_settings *settings) {
  return settings->clean.iterations > 0;
}

/* Whether the image is a restored one, rather than the dirty one. */
static inline bool skw_job_has_model(const skw_job_settings *settings) {
  return skw_job_cleans(settings) || settings->resume;
}

static inline bool skw_job_updates_model(const skw_job_settings *settings) {
  return skw_job_cleans(settings) && settings->clean.major_gain < 1 && settings->update_model;
}

/* Zero without -dd-psf-grid, or if no PSF is written. */
static inline size_t skw_job_psf_boxes(const skw_job_settings *settings) {
  const size_t count = (size_t)settings->psf_grid[0] * (size_t)settings->psf_grid[1];
  return count > 1 && settings->make_psf && !settings->selfcal.only_solves ? count : 0;
}

static inline bool skw_job_has_beam(const skw_job_settings *settings) {
  return settings->apply_primary_beam || settings->grid_with_beam || settings->facets.applies_beam;
}

/* Whether the images hold a factor that the -pb ones are divided by. */
static inline bool skw_job_has_response(const skw_job_settings *settings) {
  return skw_job_has_beam(settings) || settings->facets.solutions[0];
}

/* A spectral fit includes the beam's slope, which a gridded beam, or a facet's gains, would then
 * apply a second time. */
static inline size_t skw_job_model_terms(const skw_job_settings *settings) {
  return settings->grid_with_beam || settings->facets.regions
             ? 1
             : skw_clean_model_terms(&settings->clean);
}

static inline size_t skw_job_joined_channels(const skw_job_settings *settings) {
  return settings->join_channels ? settings->selection.channels_out : 1;
}

static inline size_t skw_job_joined_polarizations(const skw_job_settings *settings) {
  return settings->join_polarizations ? settings->selection.polarization_count : 1;
}

#endif
