/* What a run leaves behind for its summary, its report and its caller. */
#ifndef SKW_PRODUCTS_RECORD_H
#define SKW_PRODUCTS_RECORD_H

#include "clean/deconvolve.h"
#include "io/preview.h"
#include "operator/statistics.h"
#include "products/photometry/summary.h"
#include "skyweft/job.h"

typedef struct skw_cycle_record {
  skw_plane_index first; /* of the planes that were cleaned together */
  skw_clean_report report;
} skw_cycle_record;

typedef enum skw_picture {
  SKW_PICTURE_IMAGE,
  SKW_PICTURE_RESIDUAL,
  SKW_PICTURE_PSF,
  SKW_PICTURE_COVERAGE,
  SKW_PICTURES
} skw_picture;

typedef struct skw_record {
  double start;
  skw_job_result result;
  skw_sample_counts counts;
  size_t sources_listed, sources_used;
  skw_job_plane *planes; /* result.plane_count of them */
  skw_cycle_record *cycles;
  size_t cycle_count;
  skw_text files, warnings; /* lists of entries */
  skw_text json;
  skw_photometry_summary photometry;
  struct skw_calibration *calibration; /* with -selfcal */
  skw_coverage *coverage;              /* with -report */
  skw_preview pictures[SKW_PICTURES];  /* of the main plane, with -report */
} skw_record;

skw_status skw_record_plane(skw_record *record, const skw_job_plane *plane);
skw_status skw_record_cycle(skw_record *record, const skw_cycle_record *cycle);
void skw_record_release(skw_record *record);

#endif
