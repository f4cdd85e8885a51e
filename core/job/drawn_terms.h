/* The files of -draw-model, which -predict takes with their spectrum if there is no model file. */
#ifndef SKW_JOB_DRAWN_TERMS_H
#define SKW_JOB_DRAWN_TERMS_H

#include "job/plane.h"

/* PREFIX-term-K.fits */
skw_path skw_term_path(const char *prefix, size_t term);

/* True if they stand in for the job's only model file. */
bool skw_run_has_only_terms(const skw_run *run);

/* Needs the run's frame and operator. */
skw_status skw_run_predict_terms(skw_run *run);

#endif
