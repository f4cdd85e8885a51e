/* Telling people and pipelines what a run does and did. */
#ifndef SKW_REPORT_REPORT_H
#define SKW_REPORT_REPORT_H

#include "io/fits_header.h"
#include "io/json.h"
#include "products/record.h"
#include "report/labels.h"
#include "vis/observation.h"

enum { SKW_MOST_STAGES = 24 };

typedef struct skw_summary {
  skw_context *context;
  const skw_observation *observation; /* NULL if the job reads no visibilities */
  const skw_fits_frame *frame;        /* of no size if it has no image */
  const skw_names *names;
  const skw_weighting *weighting; /* NULL if it predicts */
  const char *command_line;
  skw_record *record;
} skw_summary;

/* A line of the summary, which the log and the page both show. */
typedef struct skw_fact {
  const char *name;
  char text[400];
} skw_fact;

enum { SKW_MOST_FACTS = 12 };

/* Each fills at most SKW_MOST_FACTS, and returns how many. The first needs no record. */
size_t skw_opening_facts(const skw_summary *summary, skw_fact *facts);
size_t skw_closing_facts(const skw_summary *summary, skw_fact *facts);

void skw_log_opening(const skw_summary *summary);
void skw_log_cycle(skw_context *context, const char *title, const skw_clean_report *report,
                   size_t iterations_before);

/* Completes the record, `saves` the files of -report, and logs the summary. */
skw_status skw_report(const skw_summary *summary, bool saves);

void skw_report_json(const skw_summary *summary, skw_text *json);
void skw_report_page(const skw_summary *summary, skw_text *page);
/* Their parts for -selfcal. Without it the first gives null, and the second nothing. */
json_t *skw_selfcal_json(const struct skw_calibration *calibration);
void skw_selfcal_page(const struct skw_calibration *calibration, skw_text *page);
/* Their parts for -photometry. Without it the first gives null, and the second nothing. */
json_t *skw_photometry_json(const skw_photometry_summary *summary);
void skw_photometry_page(const skw_photometry_summary *summary, skw_text *page);
/* Peak and noise against major cycles, as SVG. */
void skw_report_convergence(const skw_record *record, skw_text *page);

#endif
