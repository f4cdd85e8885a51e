/* The summary for pipelines. docs/imaging.md describes its keys. */
#include "io/json.h"

#include "devices/processor.h"
#include "math/units.h"
#include "report/report.h"

static void number(json_t **object, const char *key, double value) {
  skw_json_set(object, key, skw_json_number(value, 15));
}

static void count(json_t **object, const char *key, uint64_t value) {
  skw_json_set(object, key, json_integer((json_int_t)value));
}

static json_t *index_of(skw_plane_index index, const char *polarization) {
  json_t *channel =
      index.channel == SKW_CHANNEL_MFS ? json_string("MFS") : json_integer(index.channel);
  return json_pack("{si so so}", "interval", index.interval, "channel", channel, "polarization",
                   skw_json_string(polarization));
}

static json_t *plane_of(const skw_job_plane *plane) {
  if (!plane)
    return json_null();
  json_t *object = index_of(plane->index, plane->polarization);
  number(&object, "frequency_hz", plane->frequency);
  number(&object, "bandwidth_hz", plane->bandwidth);
  number(&object, "weight", plane->weight);
  number(&object, "peak_jy", plane->peak);
  count(&object, "peak_x", plane->peak_x);
  count(&object, "peak_y", plane->peak_y);
  number(&object, "noise_jy", plane->noise);
  number(&object, "beam_major_deg", skw_degrees(plane->beam_major));
  number(&object, "beam_minor_deg", skw_degrees(plane->beam_minor));
  number(&object, "beam_angle_deg", skw_degrees(plane->beam_angle));
  number(&object, "model_flux_jy", plane->model_flux);
  count(&object, "iterations", plane->iterations);
  count(&object, "major_cycles", plane->major_cycles);
  skw_json_set(&object, "stop", skw_json_string(plane->stop));
  return object;
}

static json_t *planes_of(const skw_record *record) {
  json_t *planes = json_array();
  for (size_t i = 0; i < record->result.plane_count; i++)
    skw_json_append(&planes, plane_of(&record->planes[i]));
  return planes;
}

static json_t *cycles_of(const skw_summary *summary) {
  json_t *cycles = json_array();
  for (size_t i = 0; i < summary->record->cycle_count; i++) {
    const skw_cycle_record *cycle = &summary->record->cycles[i];
    json_t *object = index_of(cycle->first, skw_plane_polarization(summary->names, cycle->first));
    number(&object, "peak_jy", cycle->report.peak);
    number(&object, "noise_jy", cycle->report.noise);
    count(&object, "iterations", cycle->report.iterations);
    number(&object, "model_flux_jy", cycle->report.flux);
    skw_json_append(&cycles, object);
  }
  return cycles;
}

static json_t *program_of(const skw_summary *summary) {
  return json_pack("{ss ss so so si}", "name", "skyweft", "version", skw_version(), "command",
                   skw_json_string(summary->command_line), "devices",
                   skw_json_string(skw_device_summary(summary->context)), "threads",
                   skw_context_threads(summary->context));
}

static json_t *image_of(const skw_fits_frame *frame) {
  json_t *object = json_object();
  count(&object, "width", frame->geometry.width);
  count(&object, "height", frame->geometry.height);
  number(&object, "scale_deg", skw_degrees(frame->geometry.pixel_m));
  number(&object, "ra_deg", skw_degrees(frame->ra));
  number(&object, "dec_deg", skw_degrees(frame->dec));
  return object;
}

static json_t *samples_of(const skw_record *record, const skw_observation *observation) {
  static const char *const causes[] = {"autocorrelation", "baseline_length", "flagged",
                                       "not_finite",      "no_weight",       "no_correlation",
                                       "no_gain",         "beyond_grid",     "uv_limits"};
  _Static_assert(sizeof causes / sizeof *causes == SKW_DROP_CAUSES, "each cause needs a key");
  json_t *object = json_object();
  count(&object, "used", record->result.samples_used);
  count(&object, "dropped", record->result.samples_dropped);
  for (int cause = 0; cause < SKW_DROP_CAUSES; cause++)
    count(&object, causes[cause], record->counts.dropped[cause]);
  count(&object, "rows", observation ? observation->rows : 0);
  count(&object, "rows_in_other_fields", observation ? observation->rows_in_other_fields : 0);
  return object;
}

static json_t *sources_of(const skw_record *record) {
  json_t *object = json_object();
  count(&object, "listed", record->sources_listed);
  count(&object, "used", record->sources_used);
  return object;
}

static json_t *seconds_of(const skw_summary *summary) {
  skw_span_total stages[SKW_MOST_STAGES];
  const size_t stage_count = skw_span_totals(summary->context, 0, stages, SKW_MOST_STAGES);
  json_t *object = json_object();
  number(&object, "total", summary->record->result.seconds);
  for (size_t i = 0; i < stage_count; i++)
    number(&object, stages[i].name, stages[i].seconds);
  return object;
}

static json_t *list_of(const skw_text *list) {
  json_t *entries = json_array();
  for (const char *entry = skw_text_next_entry(list, NULL); entry;
       entry = skw_text_next_entry(list, entry))
    skw_json_append(&entries, skw_json_string(entry));
  return entries;
}

void skw_report_json(const skw_summary *summary, skw_text *json) {
  const skw_record *record = summary->record;
  json_t *report = json_object();
  skw_json_set(&report, "program", program_of(summary));
  skw_json_set(&report, "image", image_of(summary->frame));
  skw_json_set(&report, "samples", samples_of(record, summary->observation));
  skw_json_set(&report, "sources", sources_of(record));
  skw_json_set(&report, "main_plane", plane_of(record->result.main_plane));
  skw_json_set(&report, "planes", planes_of(record));
  skw_json_set(&report, "cycles", cycles_of(summary));
  skw_json_set(&report, "selfcal", skw_selfcal_json(record->calibration));
  skw_json_set(&report, "photometry", skw_photometry_json(&record->photometry));
  skw_json_set(&report, "seconds", seconds_of(summary));
  skw_json_set(&report, "warnings", list_of(&record->warnings));
  skw_json_set(&report, "files", list_of(&record->files));
  skw_json_write(report, json);
}
