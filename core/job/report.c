#include "job/report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_FILES_LISTED = 8 };

static void log_facts(const skw_run *run, const skw_fact *facts, size_t count) {
  for (size_t i = 0; i < count; i++)
    skw_log(run->context, SKW_LOG_INFO, "%-8s %s", facts[i].name, facts[i].text);
}

void skw_log_opening(const skw_run *run) {
  skw_fact facts[SKW_MOST_FACTS];
  log_facts(run, facts, skw_opening_facts(run, facts));
}

void skw_log_cycle(const skw_run *run, const skw_cycle_record *cycle, size_t iterations_before) {
  const skw_clean_report *report = &cycle->report;
  const skw_job_settings *settings = run->settings;
  const skw_selection *selection = &settings->selection;
  const bool alone = selection->intervals_out == 1 &&
                     selection->channels_out == skw_job_joined_channels(settings) &&
                     selection->polarization_count == skw_job_joined_polarizations(settings);
  skw_label done = {""};
  if (report->iterations != iterations_before)
    (void)snprintf(done.text, sizeof done.text, " -> %.16s in %.20s iterations%s",
                   skw_flux_label(report->flux).text, skw_count_label(report->iterations).text,
                   report->masked ? ", masked" : "");
  skw_log(run->context, SKW_LOG_INFO, "%-8s residual peak %s, noise %s%s",
          alone ? "Clean" : skw_product_label(run, cycle->first, SKW_PRODUCT_IMAGE).text,
          skw_flux_label(report->peak).text, skw_flux_label(report->noise).text, done.text);
}

static void log_files(const skw_run *run) {
  const skw_text *files = &run->record->files;
  size_t count = 0;
  for (const char *file = skw_text_next_entry(files, NULL); file;
       file = skw_text_next_entry(files, file))
    count++;
  const skw_log_level level = count > MOST_FILES_LISTED ? SKW_LOG_VERBOSE : SKW_LOG_INFO;
  if (count > MOST_FILES_LISTED)
    skw_log(run->context, SKW_LOG_INFO, "Wrote    %zu files, %s-*", count, run->settings->name);
  for (const char *file = skw_text_next_entry(files, NULL); file;
       file = skw_text_next_entry(files, file))
    skw_log(run->context, level, "%-8s %s", file == files->chars ? "Wrote" : "", file);
}

static void complete_result(const skw_run *run) {
  skw_record *record = run->record;
  skw_job_result *result = &record->result;
  result->struct_size = sizeof *result;
  result->planes = record->planes;
  for (size_t i = 0; i < result->plane_count; i++)
    if (skw_plane_is_main(run, record->planes[i].index))
      result->main_plane = &record->planes[i];
  result->samples_used = record->counts.used;
  for (int cause = 0; cause < SKW_DROP_CAUSES; cause++)
    result->samples_dropped += record->counts.dropped[cause];
  result->seconds = skw_now() - record->start;
}

/* Such an image is of the short baselines alone. With -maxuv-l, that may be just what is wanted. */
static void warn_of_coarse_pixels(const skw_run *run) {
  const skw_sample_counts *counts = &run->record->counts;
  const uint64_t beyond = counts->dropped[SKW_DROP_BEYOND_GRID];
  const double reach = 0.5 / run->frame.geometry.pixel_m, limit = run->settings->weighting.max_uv;
  if (beyond > counts->used && !(limit > 0 && limit <= reach))
    skw_log(run->context, SKW_LOG_WARNING,
            "the pixels are too coarse for %.0f %% of the samples, which lie beyond %.4g "
            "wavelengths and are left out: lower -scale",
            100 * (double)beyond / (double)(beyond + counts->used), reach);
}

/* The occupied part, mirrored so that east is to the left as in the images. */
static skw_status draw_coverage(const skw_run *run) {
  const int middle = SKW_COVERAGE_SIDE / 2;
  const skw_coverage *coverage = skw_operator_coverage(run->op);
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
                                                &run->record->pictures[SKW_PICTURE_COVERAGE]);
  skw_release(mirrored);
  return status;
}

static skw_status save_report(const skw_run *run) {
  SKW_TRY(draw_coverage(run));
  skw_text text = {0};
  skw_text_append(&text, run->record->json.chars, run->record->json.length);
  SKW_TRY(skw_text_save(&text, skw_report_path(run, ".json").text));
  skw_report_page(run, &text);
  return skw_text_save(&text, skw_report_path(run, ".html").text);
}

skw_status skw_report(skw_run *run) {
  skw_record *record = run->record;
  const bool saves = run->settings->report && !run->settings->dry_run && skw_rank(run->ranks) == 0;
  if (saves) {
    skw_text_add_entry(&record->files, skw_report_path(run, ".json").text);
    skw_text_add_entry(&record->files, skw_report_path(run, ".html").text);
  }
  warn_of_coarse_pixels(run);
  SKW_TRY(skw_text_status(&record->files));
  SKW_TRY(skw_text_status(&record->warnings));
  complete_result(run);
  skw_report_json(run, &record->json);
  SKW_TRY(skw_text_status(&record->json));
  record->result.json = record->json.chars;
  if (saves)
    SKW_TRY(save_report(run));
  skw_log_spans(run->context);
  skw_fact facts[SKW_MOST_FACTS];
  log_facts(run, facts, skw_closing_facts(run, facts));
  log_files(run);
  return SKW_OK;
}
