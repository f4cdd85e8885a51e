/* The summary for pipelines. docs/imaging.md describes its keys. */
#include <math.h>

#include "devices/processor.h"
#include "math/units.h"
#include "report/report.h"

/* A comma is needed unless an object or an array has just begun. */
static void separate(skw_text *json, const char *space) {
  const bool first = json->length == 0 || json->chars[json->length - 1] == '{' ||
                     json->chars[json->length - 1] == '[';
  skw_text_print(json, "%s%s", first ? "" : ",", first && *space == ' ' ? "" : space);
}

static void member(skw_text *json, const char *key, const char *opening) {
  separate(json, "\n  ");
  skw_text_print(json, "\"%s\": %s", key, opening);
}

static void put_key(skw_text *json, const char *key) {
  separate(json, " ");
  skw_text_json(json, key);
  skw_text_print(json, ": ");
}

static void number(skw_text *json, const char *key, double value) {
  put_key(json, key);
  if (isfinite(value))
    skw_text_print(json, "%.15g", value);
  else
    skw_text_print(json, "null");
}

static void string(skw_text *json, const char *key, const char *value) {
  put_key(json, key);
  if (value)
    skw_text_json(json, value);
  else
    skw_text_print(json, "null");
}

static void put_index(skw_text *json, skw_plane_index index, const char *polarization) {
  skw_text_print(json, "{");
  number(json, "interval", index.interval);
  if (index.channel == SKW_CHANNEL_MFS)
    string(json, "channel", "MFS");
  else
    number(json, "channel", index.channel);
  string(json, "polarization", polarization);
}

static void put_plane(skw_text *json, const skw_job_plane *plane) {
  put_index(json, plane->index, plane->polarization);
  number(json, "frequency_hz", plane->frequency);
  number(json, "bandwidth_hz", plane->bandwidth);
  number(json, "weight", plane->weight);
  number(json, "peak_jy", plane->peak);
  number(json, "peak_x", plane->peak_x);
  number(json, "peak_y", plane->peak_y);
  number(json, "noise_jy", plane->noise);
  number(json, "beam_major_deg", skw_degrees(plane->beam_major));
  number(json, "beam_minor_deg", skw_degrees(plane->beam_minor));
  number(json, "beam_angle_deg", skw_degrees(plane->beam_angle));
  number(json, "model_flux_jy", plane->model_flux);
  number(json, "iterations", (double)plane->iterations);
  number(json, "major_cycles", (double)plane->major_cycles);
  string(json, "stop", plane->stop);
  skw_text_print(json, "}");
}

static void put_planes(const skw_summary *summary, skw_text *json) {
  const skw_record *record = summary->record;
  member(json, "main_plane", record->result.main_plane ? "" : "null");
  if (record->result.main_plane)
    put_plane(json, record->result.main_plane);
  member(json, "planes", "[");
  for (size_t i = 0; i < record->result.plane_count; i++) {
    separate(json, "\n    ");
    put_plane(json, &record->planes[i]);
  }
  skw_text_print(json, "]");
  member(json, "cycles", "[");
  for (size_t i = 0; i < record->cycle_count; i++) {
    const skw_cycle_record *cycle = &record->cycles[i];
    separate(json, "\n    ");
    put_index(json, cycle->first, skw_plane_polarization(summary->names, cycle->first));
    number(json, "peak_jy", cycle->report.peak);
    number(json, "noise_jy", cycle->report.noise);
    number(json, "iterations", (double)cycle->report.iterations);
    number(json, "model_flux_jy", cycle->report.flux);
    skw_text_print(json, "}");
  }
  skw_text_print(json, "]");
}

static void put_setting(const skw_summary *summary, skw_text *json) {
  member(json, "program", "{");
  string(json, "name", "skyweft");
  string(json, "version", skw_version());
  string(json, "command", summary->command_line);
  string(json, "devices", skw_device_summary(summary->context));
  number(json, "threads", skw_context_threads(summary->context));
  skw_text_print(json, "}");
  member(json, "image", "{");
  number(json, "width", summary->frame->geometry.width);
  number(json, "height", summary->frame->geometry.height);
  number(json, "scale_deg", skw_degrees(summary->frame->geometry.pixel_m));
  number(json, "ra_deg", skw_degrees(summary->frame->ra));
  number(json, "dec_deg", skw_degrees(summary->frame->dec));
  skw_text_print(json, "}");
}

static void put_samples(const skw_summary *summary, skw_text *json) {
  static const char *const causes[] = {"autocorrelation", "baseline_length", "flagged",
                                       "not_finite",      "no_weight",       "no_correlation",
                                       "beyond_grid",     "uv_limits"};
  _Static_assert(sizeof causes / sizeof *causes == SKW_DROP_CAUSES, "each cause needs a key");
  member(json, "samples", "{");
  number(json, "used", (double)summary->record->result.samples_used);
  number(json, "dropped", (double)summary->record->result.samples_dropped);
  for (int cause = 0; cause < SKW_DROP_CAUSES; cause++)
    number(json, causes[cause], (double)summary->record->counts.dropped[cause]);
  number(json, "rows", summary->observation ? (double)summary->observation->rows : 0);
  number(json, "rows_in_other_fields",
         summary->observation ? (double)summary->observation->rows_in_other_fields : 0);
  skw_text_print(json, "}");
}

static void put_sources(const skw_summary *summary, skw_text *json) {
  member(json, "sources", "{");
  number(json, "listed", (double)summary->record->sources_listed);
  number(json, "used", (double)summary->record->sources_used);
  skw_text_print(json, "}");
}

static void put_times(const skw_summary *summary, skw_text *json) {
  skw_span_total stages[SKW_MOST_STAGES];
  const size_t count = skw_span_totals(summary->context, 0, stages, SKW_MOST_STAGES);
  member(json, "seconds", "{");
  number(json, "total", summary->record->result.seconds);
  for (size_t i = 0; i < count; i++)
    number(json, stages[i].name, stages[i].seconds);
  skw_text_print(json, "}");
}

static void put_list(skw_text *json, const char *key, const skw_text *list) {
  member(json, key, "[");
  for (const char *entry = skw_text_next_entry(list, NULL); entry;
       entry = skw_text_next_entry(list, entry)) {
    separate(json, "\n    ");
    skw_text_json(json, entry);
  }
  skw_text_print(json, "]");
}

void skw_report_json(const skw_summary *summary, skw_text *json) {
  skw_text_print(json, "{");
  put_setting(summary, json);
  put_samples(summary, json);
  put_sources(summary, json);
  put_planes(summary, json);
  put_times(summary, json);
  put_list(json, "warnings", &summary->record->warnings);
  put_list(json, "files", &summary->record->files);
  skw_text_print(json, "\n}\n");
}
