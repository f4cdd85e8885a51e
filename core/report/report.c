#include "report/report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_FILES_LISTED = 8 };

static void log_facts(const skw_summary *summary, const skw_fact *facts, size_t count) {
  for (size_t i = 0; i < count; i++)
    skw_log(summary->context, SKW_LOG_INFO, "%-8s %s", facts[i].name, facts[i].text);
}

void skw_log_opening(const skw_summary *summary) {
  skw_fact facts[SKW_MOST_FACTS];
  log_facts(summary, facts, skw_opening_facts(summary, facts));
}

void skw_log_cycle(skw_context *context, const char *title, const skw_clean_report *report,
                   size_t iterations_before) {
  skw_label done = {""};
  if (report->iterations != iterations_before)
    (void)snprintf(done.text, sizeof done.text, " -> %.16s in %.20s iterations%s",
                   skw_flux_label(report->flux).text, skw_count_label(report->iterations).text,
                   report->masked ? ", masked" : "");
  skw_log(context, SKW_LOG_INFO, "%-8s residual peak %s, noise %s%s", title,
          skw_flux_label(report->peak).text, skw_flux_label(report->noise).text, done.text);
}

static void log_files(const skw_summary *summary) {
  const skw_text *files = &summary->record->files;
  size_t count = 0;
  for (const char *file = skw_text_next_entry(files, NULL); file;
       file = skw_text_next_entry(files, file))
    count++;
  const skw_log_level level = count > MOST_FILES_LISTED ? SKW_LOG_VERBOSE : SKW_LOG_INFO;
  if (count > MOST_FILES_LISTED)
    skw_log(summary->context, SKW_LOG_INFO, "Wrote    %zu files, %s-*", count,
            summary->names->prefix);
  for (const char *file = skw_text_next_entry(files, NULL); file;
       file = skw_text_next_entry(files, file))
    skw_log(summary->context, level, "%-8s %s", file == files->chars ? "Wrote" : "", file);
}

static void complete_result(const skw_summary *summary) {
  skw_record *record = summary->record;
  skw_job_result *result = &record->result;
  result->struct_size = sizeof *result;
  result->planes = record->planes;
  for (size_t i = 0; i < result->plane_count; i++)
    if (skw_plane_is_main(summary->names, record->planes[i].index))
      result->main_plane = &record->planes[i];
  result->samples_used = record->counts.used;
  for (int cause = 0; cause < SKW_DROP_CAUSES; cause++)
    result->samples_dropped += record->counts.dropped[cause];
  result->seconds = skw_now() - record->start;
}

/* Such an image is of the short baselines alone. With -maxuv-l, that may be just what is wanted. */
static void warn_of_coarse_pixels(const skw_summary *summary) {
  const skw_sample_counts *counts = &summary->record->counts;
  const uint64_t beyond = counts->dropped[SKW_DROP_BEYOND_GRID];
  const double reach = 0.5 / summary->frame->geometry.pixel_m, limit = summary->weighting->max_uv;
  if (beyond > counts->used && !(limit > 0 && limit <= reach))
    skw_log(summary->context, SKW_LOG_WARNING,
            "the pixels are too coarse for %.0f %% of the samples, which lie beyond %.4g "
            "wavelengths and are left out: lower -scale",
            100 * (double)beyond / (double)(beyond + counts->used), reach);
}

/* The occupied part, mirrored so that east is to the left as in the images. */
static skw_status draw_coverage(const skw_summary *summary) {
  const int middle = SKW_COVERAGE_SIDE / 2;
  const skw_coverage *coverage = summary->record->coverage;
  double reach = 0;
  for (int v = 0; v < SKW_COVERAGE_SIDE; v++)
    for (int u = 0; u < SKW_COVERAGE_SIDE; u++)
      if (coverage->weight[v][u] > 0)
        reach = fmax(reach, fmax(abs(u - middle), abs(v - middle)));
  const size_t half = (size_t)fmin(1.1 * reach + 4, middle), side = 2 * half;
  float *mirrored = skw_allocate(side * side, sizeof *mirrored);
  if (!mirrored)
    return SKW_ERROR_MEMORY;
  for (size_t i = 0; i < side * side; i++)
    mirrored[i] = coverage->weight[middle - half + i / side][middle + half - 1 - i % side];
  const skw_status status = skw_preview_density(&(skw_pixels){mirrored, side, side, side},
                                                &summary->record->pictures[SKW_PICTURE_COVERAGE]);
  skw_release(mirrored);
  return status;
}

static skw_status save_report(const skw_summary *summary) {
  SKW_TRY(draw_coverage(summary));
  skw_text text = {0};
  skw_text_append(&text, summary->record->json.chars, summary->record->json.length);
  SKW_TRY(skw_text_save(&text, skw_report_path(summary->names, ".json").text));
  skw_report_page(summary, &text);
  return skw_text_save(&text, skw_report_path(summary->names, ".html").text);
}

skw_status skw_report(const skw_summary *summary, bool saves) {
  skw_record *record = summary->record;
  if (saves) {
    skw_text_add_entry(&record->files, skw_report_path(summary->names, ".json").text);
    skw_text_add_entry(&record->files, skw_report_path(summary->names, ".html").text);
  }
  if (summary->weighting)
    warn_of_coarse_pixels(summary);
  SKW_TRY(skw_text_status(&record->files));
  SKW_TRY(skw_text_status(&record->warnings));
  complete_result(summary);
  skw_report_json(summary, &record->json);
  SKW_TRY(skw_text_status(&record->json));
  record->result.json = record->json.chars;
  if (saves)
    SKW_TRY(save_report(summary));
  skw_log_spans(summary->context);
  skw_fact facts[SKW_MOST_FACTS];
  log_facts(summary, facts, skw_closing_facts(summary, facts));
  log_files(summary);
  return SKW_OK;
}
