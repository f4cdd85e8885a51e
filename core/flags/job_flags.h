/* The flags of a job: WSClean's, and a few more. */
#ifndef SKW_FLAGS_JOB_FLAGS_H
#define SKW_FLAGS_JOB_FLAGS_H

#include "flags/options.h"
#include "job/settings.h"

/* Fills a skw_job_settings. It also drives --help and the list in docs/wsclean.md. */
extern const skw_option_table skw_job_flags;

/* The flags' own readers, each with the type of its field. */
typedef skw_status skw_flag_reader(skw_words *words, void *field);
skw_flag_reader skw_read_weighting;     /* skw_weighting */
skw_flag_reader skw_read_wanted;        /* skw_preference */
skw_flag_reader skw_read_unwanted;      /* skw_preference */
skw_flag_reader skw_read_indices;       /* skw_index_list */
skw_flag_reader skw_read_range;         /* skw_range */
skw_flag_reader skw_read_polarizations; /* skw_selection */
skw_flag_reader skw_read_position;      /* skw_sky_position */
skw_flag_reader skw_read_gridder;       /* const char * */
skw_flag_reader skw_read_rounds;        /* skw_selfcal_settings */
skw_flag_reader skw_read_scales;        /* skw_clean_settings, like the next four */
skw_flag_reader skw_read_horizon;
skw_flag_reader skw_read_rms_window;
skw_flag_reader skw_read_rms_method;
skw_flag_reader skw_read_polynomial;
skw_flag_reader skw_read_log_polynomial;
skw_flag_reader skw_read_beam_size; /* skw_beam_settings, like the next three */
skw_flag_reader skw_read_beam_shape;
skw_flag_reader skw_read_fitted_beam;
skw_flag_reader skw_read_theoretical_beam;

/* Logs the flags among `words` that have no effect, always or with these settings. */
void skw_log_idle_flags(skw_context *context, skw_words words, const skw_job_settings *settings);

#endif
