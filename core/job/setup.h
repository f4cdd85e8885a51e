/* What a task settles before its work, and then keeps constant. Only this folder sees it. */
#ifndef SKW_JOB_SETUP_H
#define SKW_JOB_SETUP_H

#include "effects/beams/choice.h"
#include "effects/facets/solutions.h"
#include "job/settings.h"
#include "operator/settings.h"
#include "report/report.h"

typedef struct skw_job_setup {
  skw_context *context;
  const skw_job_settings *settings;
  const skw_job_options *options;
  skw_ranks *ranks; /* NULL without -mpi */
  skw_names names;
  skw_division division;

  skw_observation *observation;
  skw_fits_frame frame; /* without a band or a polarisation */

  skw_pointings pointings; /* each of these may be empty */
  skw_observed_beam beam;
  struct skw_aterms *aterms;
  skw_effects effects; /* those two, as a list */
  skw_routes routes;
  skw_facet_solutions *solutions;
  skw_facets facets;
} skw_job_setup;

/* The two steps of a task that reads visibilities. If one fails on any rank, it fails on all. */
typedef struct skw_preparation {
  skw_status (*open)(skw_job_setup *setup, void *user);
  skw_status (*prepare)(skw_job_setup *setup, void *user); /* once the ranks have their parts */
  void *user;
  bool joined, holds_all_joined; /* as in skw_workload */
} skw_preparation;

skw_status skw_setup_prepare(skw_job_setup *setup, const skw_preparation *steps,
                             skw_record *record);

/* Opens the observation, in place of any before, and sets the names. */
skw_status skw_setup_open(skw_job_setup *setup, const skw_selection *selection, unsigned access);

/* Sets the frame from -size, -scale and -shift, or from what suits the observation. */
skw_status skw_setup_frame(skw_job_setup *setup);

/* Chooses the primary beam, and adds it to the effects. */
skw_status skw_setup_beam(skw_job_setup *setup);
/* With the frame and the beam: warns if an image that was left to its defaults misses some of a
 * mosaic's pointings, and then or in a dry run, suggests one that covers them. */
void skw_setup_check_mosaic(const skw_job_setup *setup);
/* A step of the next: reads any facets and their solutions, and adds their route. */
skw_status skw_setup_facets(skw_job_setup *setup, size_t *reserved);
/* Needs the frame. Adds any a-terms, sends all the effects on their routes, and chooses the
 * gridder. Fills in the operator's settings but for its model and its memory, and adds to
 * `reserved` what the effects hold. */
skw_status skw_setup_gridding(skw_job_setup *setup, skw_operator_settings *wanted,
                              size_t *reserved);

/* Logs what the job is about to do. */
void skw_setup_announce(const skw_job_setup *setup);

/* After a task's work: rank 0 completes the model column, the record and the report. */
skw_status skw_setup_conclude(const skw_job_setup *setup, skw_record *record);

void skw_setup_release(skw_job_setup *setup);

#endif
