/* Telling people and pipelines what a run does and did. */
#ifndef SKW_JOB_REPORT_H
#define SKW_JOB_REPORT_H

#include "job/plane.h"

enum { SKW_MOST_STAGES = 24 };

/* Three or four digits, in the unit that suits the value. */
skw_label skw_angle_label(double radians);
skw_label skw_flux_label(double jansky);
/* With commas between the thousands. */
skw_label skw_count_label(uint64_t count);

/* A line of the summary, which the log and the page both show. */
typedef struct skw_fact {
  const char *name;
  char text[400];
} skw_fact;

enum { SKW_MOST_FACTS = 8 };

/* Each fills at most SKW_MOST_FACTS, and returns how many. */
size_t skw_opening_facts(const skw_run *run, skw_fact *facts);
size_t skw_closing_facts(const skw_run *run, skw_fact *facts);

void skw_log_opening(const skw_run *run);
void skw_log_cycle(const skw_run *run, const skw_cycle_record *cycle, size_t iterations_before);

/* Completes the record, writes the files of -report, and logs the summary. */
skw_status skw_report(skw_run *run);

void skw_report_json(const skw_run *run, skw_text *json);
void skw_report_page(const skw_run *run, skw_text *page);
/* Peak and noise against major cycles, as SVG. */
void skw_report_convergence(const skw_record *record, skw_text *page);

#endif
