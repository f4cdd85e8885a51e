/* A job's primary beam: each plane's response, its files, and the images divided by it. */
#ifndef SKW_JOB_BEAM_PRODUCTS_H
#define SKW_JOB_BEAM_PRODUCTS_H

#include "job/plane.h"

struct skw_beam_products {
  /* Maps for the band's mean and then for each output channel, of the interval at hand. */
  float **responses;
  skw_plane_statistics band; /* the weight and the frequency of that mean */

  bool reuses;           /* the responses are an earlier run's files instead */
  float *stored;         /* all the pixels of one of those */
  skw_plane_index index; /* which one */
};

/* Chooses the beam, if the job has any, once the run has its observation and its frame. */
skw_status skw_run_prepare_beams(skw_run *run);
void skw_run_release_beams(skw_run *run);

/* The images that the beams may hold beside the operator's own. */
size_t skw_beam_images_held(const skw_job_settings *settings);

/* For the products that only a job with a beam has. */
bool skw_beam_product_is_written(const skw_job_settings *settings, skw_product product);

/* Takes the response of a channel that has just been loaded, and writes its files. */
skw_status skw_beam_products_take(skw_run *run, const skw_plane *plane, const float *response);
/* For the leaders of teams that have divided the channels: rank 0 completes the band's. */
skw_status skw_beam_products_gather(skw_run *run, int interval);

/* Saves the -pb product that goes with an image, if there is one. */
skw_status skw_save_corrected(skw_run *run, const skw_plane *plane, skw_product product,
                              const float *pixels);

/* A plane's response: select it, then ask for pixels, numbered row after row, from any thread. */
skw_status skw_response_select(skw_run *run, skw_plane_index index);
void skw_response_at(const skw_run *run, size_t first, size_t count, float *response);

/* WSClean holds the norm of a Mueller matrix to its limit, and that has the power in two places. */
static inline double skw_least_response(const skw_job_settings *settings) {
  return settings->primary_beam_limit * 0.7071067811865476;
}

/* beam_reuse.c. Adds the cards that say what a beam file was made from. */
void skw_describe_beam(const skw_run *run, int interval, skw_text *header);
/* Whether every beam file of the job is there and fits it. Logs why not. */
bool skw_stored_beams_fit(const skw_run *run);
skw_status skw_stored_beam_load(const skw_run *run, skw_plane_index index, float **pixels);

/* beam_sources.c. Divides a list of the first polarisation by the beam, and saves it. */
skw_status skw_save_corrected_sources(skw_run *run, int interval, skw_sky *sky);

#endif
