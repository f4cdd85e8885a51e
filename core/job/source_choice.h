/* Which sources of a list a job uses. Each that it leaves out is named in the log. */
#ifndef SKW_JOB_SOURCE_CHOICE_H
#define SKW_JOB_SOURCE_CHOICE_H

#include "job/setup.h"
#include "sky/sources.h"

typedef struct skw_source_choice {
  const char *path;
  double frequency, bandwidth; /* Hz: the middle and the width of the band */
  bool (*is_in_view)(const skw_job_setup *setup, const skw_source *source);
  const char *out_of_view; /* why the others are skipped */
} skw_source_choice;

/* Keeps the sources that are in view and have a finite flux, then applies -min-flux and
 * -max-sources. It is an error if none is left. */
skw_status skw_choose_sources(const skw_job_setup *setup, const skw_source_choice *choice,
                              skw_sky *sky, skw_record *record);

/* Logs "N sources WHAT: names". The names after the first few need -verbose. */
void skw_name_sources(const skw_job_setup *setup, skw_log_level level, const char *what,
                      const skw_source *sources, size_t count);

#endif
