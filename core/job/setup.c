#include "job/setup.h"

#include <string.h>

#include "cluster/neighbours.h"
#include "effects/aterms/aterms.h"
#include "job/rank_reports.h"
#include "vis/gains/corrected_column.h"
#include "vis/model_column.h"

skw_status skw_setup_prepare(skw_job_setup *setup, const skw_preparation *steps,
                             skw_record *record) {
  skw_context *context = setup->context;
  SKW_TRY(skw_share_host(context, setup->ranks));
  SKW_TRY(
      skw_ranks_agree(setup->ranks, SKW_TIMED(context, "open", steps->open(setup, steps->user))));
  const skw_selection *selection = &setup->observation->selection;
  const skw_workload work = {selection->intervals_out, selection->channels_out, steps->joined,
                             steps->holds_all_joined};
  SKW_TRY(skw_division_create(setup->ranks, &work, &setup->division));
  skw_observation_divide(setup->observation, &setup->division);
  SKW_TRY(skw_ranks_agree(setup->ranks,
                          SKW_TIMED(context, "open", steps->prepare(setup, steps->user))));
  skw_log_division(context, &setup->division);
  return skw_gather_records(context, setup->ranks, &setup->names, record);
}

skw_status skw_setup_open(skw_job_setup *setup, const skw_selection *selection, unsigned access) {
  const skw_job_settings *settings = setup->settings;
  skw_observation_close(setup->observation);
  SKW_TRY(skw_observation_open(setup->context, settings->inputs, settings->input_count, selection,
                               access, &setup->observation));
  const skw_selection *completed = &setup->observation->selection;
  setup->names.intervals = settings->selection.intervals_out;
  setup->names.channels = settings->selection.channels_out;
  setup->names.polarization_count = completed->polarization_count;
  memcpy(setup->names.polarizations, completed->polarizations, sizeof completed->polarizations);
  return SKW_OK;
}

static skw_summary summary_of(const skw_job_setup *setup, skw_record *record) {
  const skw_job_settings *settings = setup->settings;
  return (skw_summary){.context = setup->context,
                       .observation = setup->observation,
                       .frame = &setup->frame,
                       .names = &setup->names,
                       .weighting = settings->predict ? NULL : &settings->weighting,
                       .command_line = settings->command_line,
                       .record = record};
}

void skw_setup_announce(const skw_job_setup *setup) {
  const skw_summary summary = summary_of(setup, NULL);
  skw_log_opening(&summary);
}

skw_status skw_setup_conclude(const skw_job_setup *setup, skw_record *record) {
  const bool first = skw_rank(setup->ranks) == 0;
  if (skw_rank_count(setup->ranks) > 1) {
    SKW_TRY(skw_gather_records(setup->context, setup->ranks, &setup->names, record));
    SKW_TRY(skw_log_ranks(setup->context, setup->ranks, setup->observation->samples_scanned));
    SKW_TRY(first ? skw_model_column_finish(setup->observation) : SKW_OK);
  }
  if (setup->settings->selection.writes_corrected && !setup->settings->dry_run)
    SKW_TRY(SKW_TIMED(setup->context, "corrected column",
                      skw_corrected_column_write(setup->context, setup->observation)));
  const skw_summary summary = summary_of(setup, record);
  return skw_report(&summary, setup->settings->report && !setup->settings->dry_run && first);
}

void skw_setup_release(skw_job_setup *setup) {
  skw_routes_release(&setup->routes);
  skw_facet_solutions_destroy(setup->solutions);
  skw_facet_map_release(&setup->facets.map);
  skw_observed_beam_release(&setup->beam);
  skw_pointings_release(&setup->pointings);
  skw_aterms_destroy(setup->aterms);
  skw_observation_close(setup->observation);
  skw_division_release(&setup->division);
}
