/* A run's settings and outcome, in words. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "math/units.h"
#include "report/report.h"

static skw_fact *begin(skw_fact **next, const char *name) {
  **next = (skw_fact){.name = name};
  return (*next)++;
}

SKW_PRINTF(2, 3) static void say(skw_fact *fact, const char *format, ...) {
  const size_t used = strlen(fact->text);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(fact->text + used, sizeof fact->text - used, format, arguments);
  va_end(arguments);
}

static void describe_image(const skw_summary *summary, skw_fact *fact) {
  const skw_geometry *geometry = &summary->frame->geometry;
  const skw_selection *selection = &summary->observation->selection;
  say(fact, "%u x %u pixels of %s,", geometry->width, geometry->height,
      skw_angle_label(geometry->pixel_m).text);
  for (int p = 0; p < (int)selection->polarization_count; p++)
    say(fact, " %s", skw_plane_polarization(summary->names, (skw_plane_index){.polarization = p}));
  if (selection->channels_out > 1)
    say(fact, ", %zu channels", selection->channels_out);
  if (selection->intervals_out > 1)
    say(fact, ", %zu intervals", selection->intervals_out);
  if (summary->weighting)
    say(fact, ", %s weights", skw_weighting_label(summary->weighting).text);
}

size_t skw_opening_facts(const skw_summary *summary, skw_fact *facts) {
  const skw_observation *observation = summary->observation;
  skw_fact *next = facts, *data = begin(&next, "Data");
  if (observation->telescope && *observation->telescope)
    say(data, "%s, ", observation->telescope);
  say(data, "%s rows, %s samples", skw_count_label(observation->rows).text,
      skw_count_label(observation->samples).text);
  if (summary->weighting)
    say(data, " of %s", observation->data_column);
  say(data, ", %s wide at %s", skw_frequency_label(observation->band.bandwidth).text,
      skw_frequency_label(observation->band.frequency).text);
  if (summary->frame->geometry.width == 0)
    return 1;
  skw_fact *centre = begin(&next, "Centre");
  say(centre, "RA %.6f deg, Dec %+.6f deg", skw_degrees(observation->ra),
      skw_degrees(observation->dec));
  if (observation->object && *observation->object)
    say(centre, " (%s)", observation->object);
  describe_image(summary, begin(&next, summary->weighting ? "Image" : "Model"));
  return (size_t)(next - facts);
}

static void describe_plane(const skw_job_plane *plane, skw_fact **next) {
  say(begin(next, "Peak"), "%s/beam at pixel (%u, %u)", skw_flux_label(plane->peak).text,
      plane->peak_x, plane->peak_y);
  skw_fact *noise = begin(next, "Noise");
  say(noise, "%s/beam", skw_flux_label(plane->noise).text);
  if (plane->noise > 0)
    say(noise, "; the peak is %.0f times that", fabs(plane->peak) / plane->noise);
  if (plane->beam_major > 0)
    say(begin(next, "Beam"), "%s x %s at %.1f deg", skw_angle_label(plane->beam_major).text,
        skw_angle_label(plane->beam_minor).text, skw_degrees(plane->beam_angle));
  if (plane->stop)
    say(begin(next, "Cleaned"), "%s in %s iterations and %s major cycle%s; stop: %s",
        skw_flux_label(plane->model_flux).text, skw_count_label(plane->iterations).text,
        skw_count_label(plane->major_cycles).text, plane->major_cycles == 1 ? "" : "s",
        plane->stop);
}

static void describe_samples(const skw_record *record, skw_fact *fact) {
  say(fact, "%s used, %s dropped", skw_count_label(record->result.samples_used).text,
      skw_count_label(record->result.samples_dropped).text);
  const char *separator = ":";
  for (skw_drop_cause cause = 0; cause < SKW_DROP_CAUSES; cause++)
    if (record->counts.dropped[cause] > 0) {
      say(fact, "%s %s %s", separator, skw_count_label(record->counts.dropped[cause]).text,
          skw_drop_cause_name(cause));
      separator = ",";
    }
}

static void describe_photometry(const skw_photometry_summary *summary, skw_fact *fact) {
  const skw_agreement *all = &summary->overall;
  say(fact, "%s of %s positions measured", skw_count_label(all->measured).text,
      skw_count_label(summary->listed).text);
  if (all->bright > 0)
    say(fact, "; %s of %s bright sources found, at %.3f times the catalogue's flux",
        skw_count_label(all->detected).text, skw_count_label(all->bright).text, all->ratio);
}

static void describe_time(const skw_summary *summary, skw_fact *fact) {
  skw_span_total stages[SKW_MOST_STAGES];
  const size_t count = skw_span_totals(summary->context, 0, stages, SKW_MOST_STAGES);
  say(fact, "%.2f s", summary->record->result.seconds);
  for (size_t i = 0; i < count; i++)
    say(fact, "%s %s %.2f", i == 0 ? ":" : ",", stages[i].name, stages[i].seconds);
}

size_t skw_closing_facts(const skw_summary *summary, skw_fact *facts) {
  const skw_record *record = summary->record;
  skw_fact *next = facts;
  if (record->result.main_plane)
    describe_plane(record->result.main_plane, &next);
  if (record->result.samples_used > 0)
    describe_samples(record, begin(&next, "Samples"));
  if (record->photometry.catalogue)
    describe_photometry(&record->photometry, begin(&next, "Fluxes"));
  describe_time(summary, begin(&next, "Time"));
  return (size_t)(next - facts);
}
