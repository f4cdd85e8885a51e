/* The whole job: from visibility files to FITS images, or from models to a model column.
 *
 *     const char *arguments[] = {"-size", "2048", "2048", "-scale", "3asec", "-niter", "1000",
 *                                "-mgain", "0.8", "-name", "field", "field.ms"};
 *     skw_job *job = NULL;
 *     if (skw_job_create(12, arguments, NULL, &job) != SKW_OK || skw_job_run(job) != SKW_OK)
 *       puts(skw_last_error());
 *     else
 *       printf("noise %g Jy\n", skw_job_results(job)->main_plane->noise);
 *     skw_job_destroy(job);
 */
#ifndef SKYWEFT_JOB_H
#define SKYWEFT_JOB_H

#include "skyweft/services.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct skw_job skw_job;

/* The channel of a plane that is the weighted mean of all the output channels. */
#define SKW_CHANNEL_MFS (-1)

/* The stage of the progress callback that stands for the job as a whole. */
#define SKW_STAGE_WHOLE_JOB "job"

/* Which of a job's planes. */
typedef struct skw_plane_index {
  int interval, channel;
  int polarization; /* among those of -pol, in their usual order */
} skw_plane_index;

/* One image, as it goes into its FITS file. The pointers last only for the call. */
typedef struct skw_job_image {
  size_t struct_size;
  const char *name; /* what follows the prefix, such as "0002-Q-residual" */
  const char *kind; /* "psf", "dirty", "residual", "model", "image", "image-pb", "beam-0"... */
  skw_plane_index index;
  uint32_t width, height;
  const float *pixels;
  const char *header; /* cards of 80 characters, with no line ends and no END */
} skw_job_image;

/* Some rows of one window of a MeasurementSet, as -predict-sources would put them in a new model
 * column, in Jy. The pointers last only for the call. */
typedef struct skw_job_model {
  size_t struct_size;
  size_t input; /* among the job's files */
  uint64_t input_rows;
  size_t rows, channels, correlations;
  const uint64_t *row_numbers;
  const skw_complex *values; /* [rows][channels][correlations], in the file's order */
} skw_job_model;

/* Only one of a job's callbacks runs at a time, so a slow one holds up the job. */
typedef struct skw_job_options {
  size_t struct_size;
  /* As in skw_context_options, but subject to -quiet, -verbose and -log-time. */
  void (*log)(void *user, skw_log_level level, const char *message);
  void (*progress)(void *user, const char *stage, double done, double total);
  /* Called on the thread that runs the job. Any status but SKW_OK ends it. */
  skw_status (*image)(void *user, const skw_job_image *image);
  void *user;
  int no_fits_files; /* images go only to `image` */
  /* If it is set, -predict-sources gives its values to this, and leaves the inputs as they are. Any
   * status but SKW_OK ends the job. */
  skw_status (*model)(void *user, const skw_job_model *model);
  /* If it is set, it gets the messages that name settings without effect in this job, which would
   * otherwise go to `log` as SKW_LOG_INFO. Like those, they are subject to -quiet. */
  void (*notice)(void *user, const char *message);
} skw_job_options;

/* What one restored image holds. A plane without samples has a weight of 0. */
typedef struct skw_job_plane {
  skw_plane_index index;
  const char *polarization;                  /* such as "I" or "XX" */
  double frequency, bandwidth;               /* Hz */
  double weight;                             /* the sum of the imaging weights */
  double peak;                               /* the value furthest from zero, Jy/beam */
  uint32_t peak_x, peak_y;                   /* zero-based */
  double noise;                              /* from the residual's median absolute deviation */
  double beam_major, beam_minor, beam_angle; /* radians; zeros if no PSF was made */
  double model_flux;                         /* Jy */
  uint64_t iterations, major_cycles;
  const char *stop; /* why cleaning ended, such as "threshold" or "diverged"; NULL without any */
} skw_job_plane;

/* What -selfcal found, at each time step of the data. A baseline's data are
 * gain[first antenna] conj(gain[second antenna]) times the truth. */
typedef struct skw_job_gains {
  size_t struct_size;
  size_t time_count, antenna_count;
  size_t feeds;        /* 1 for both alike; or 2: X and Y, or R and L */
  const double *times; /* MJD seconds */
  const char *const *antennas;
  const skw_complex *values; /* [time][antenna][feed]; NaN where a solution failed */
} skw_job_gains;

typedef struct skw_job_result {
  size_t struct_size;
  size_t plane_count;
  const skw_job_plane *planes;
  /* The whole band in the first interval and polarisation; NULL if nothing was imaged. */
  const skw_job_plane *main_plane;
  uint64_t samples_used, samples_dropped; /* in the first polarisation */
  double seconds;
  const char *json;           /* all this and more, as -report writes it */
  const skw_job_gains *gains; /* NULL without -selfcal */
} skw_job_result;

/* The arguments are the command's flags and files, without the program's name; they are copied.
 * `options` may be NULL. No input is opened yet. */
SKW_EXPORT skw_status skw_job_create(int count, const char *const *arguments,
                                     const skw_job_options *options, skw_job **job);

/* A job runs once. Files that were complete before a failure stay; no other is left.
 *
 * With -mpi, every rank creates and runs the same job. If the flags, the inputs or the outputs are
 * refused, all return the same error. A later failure or cancelling on any rank would leave the
 * others waiting, so this once the library prints the message and ends them all. */
SKW_EXPORT skw_status skw_job_run(skw_job *job);

/* 0 without -mpi. Only rank 0 has the results, the log and the progress; each gets the images that
 * it writes. */
SKW_EXPORT int skw_job_rank(const skw_job *job);

/* Makes skw_job_run return SKW_ERROR_CANCELLED soon. Safe from a signal handler, a callback or
 * another thread. */
SKW_EXPORT void skw_job_cancel(skw_job *job);

/* NULL until a run has succeeded. It belongs to the job. */
SKW_EXPORT const skw_job_result *skw_job_results(const skw_job *job);

/* NULL is fine. */
SKW_EXPORT void skw_job_destroy(skw_job *job);

#ifdef __cplusplus
}
#endif
#endif
