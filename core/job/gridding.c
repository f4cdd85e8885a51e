/* Which gridder a job uses, and with what screens. */
#include <strings.h>

#include "effects/aterms/aterms.h"
#include "job/run.h"
#include "runtime/settings.h"

enum { USUAL_KERNEL_SIZE = 16 };
static const double many_terms = 1e11;

static bool is_named(const char *gridder, const char *name) {
  return gridder && strcasecmp(gridder, name) == 0;
}

static bool is_idg(const char *gridder) {
  return is_named(gridder, "idg") || is_named(gridder, "idg-only");
}

static const char *gridder_conflict(const skw_job_settings *s) {
  const bool screens = s->gridding.aterms.term_count > 0,
             direct = is_named(s->gridder, "direct-ft");
  if ((s->gridding.use_idg && !is_idg(s->gridder)) || (s->gridding.direct_ft && !direct))
    return "-use-idg, -direct-ft and -gridder contradict each other: give one";
  if (screens && !is_idg(s->gridder) && !direct)
    return "the w-gridder cannot apply the screens of -aterm-config: use -gridder idg or direct-ft";
  if ((s->sources.predicted || s->sources.drawn || skw_job_restores_files(s)) &&
      (screens || direct || is_named(s->gridder, "idg-only")))
    return "screens, idg-only and direct-ft go only with imaging and -predict";
  return NULL;
}

skw_status skw_gridding_settings_finish(skw_job_settings *settings) {
  skw_gridding_settings *own = &settings->gridding;
  if (own->aterm_config)
    SKW_TRY(skw_aterm_config_read(own->aterm_config, &own->aterms));
  settings->grid_with_beam |= own->aterms.beam;
  if (!settings->gridder && own->direct_ft)
    settings->gridder = "direct-ft";
  if (!settings->gridder && (own->use_idg || own->aterms.term_count > 0))
    settings->gridder = "idg";
  if (!settings->gridder && own->use_wgridder)
    settings->gridder = "wgridder";
  settings->context.gridder = settings->gridder;
  const char *conflict = gridder_conflict(settings);
  return conflict ? skw_fail(SKW_ERROR_ARGUMENT, "%s", conflict) : SKW_OK;
}

static skw_status load_screens(skw_run *run, skw_operator_settings *wanted) {
  const skw_gridding_settings *own = &run->settings->gridding;
  if (own->aterms.idle_keys.length > 0)
    skw_log(run->context, SKW_LOG_INFO, "In %s, these have no effect:%s", own->aterm_config,
            own->aterms.idle_keys.chars);
  if (own->aterms.term_count == 0) {
    if (own->kernel_size)
      skw_log(run->context, SKW_LOG_INFO,
              "Without screens, this has no effect: -aterm-kernel-size");
    return SKW_OK;
  }
  SKW_TRY(skw_aterms_create(run->observation, &run->frame, &own->aterms,
                            own->kernel_size ? own->kernel_size : USUAL_KERNEL_SIZE, &run->aterms));
  wanted->aterms = run->aterms;
  wanted->gridding.screens = &run->aterms->screens;
  wanted->reserved_memory += skw_aterms_bytes(run->aterms, skw_job_joined_channels(run->settings)) +
                             run->aterms->has_amplitudes * skw_run_pixels(run) * sizeof(float);
  return SKW_OK;
}

skw_status skw_run_choose_gridding(skw_run *run, skw_operator_settings *wanted) {
  const char *gridder = skw_context_settings(run->context)->gridder;
  SKW_TRY(SKW_TIMED(run->context, "a-terms", load_screens(run, wanted)));
  if (is_named(gridder, "direct-ft")) {
    const double terms = (double)run->observation->samples * (double)skw_run_pixels(run);
    wanted->gridding.method = SKW_GRIDDING_DIRECT;
    skw_log(run->context,
            terms > many_terms && !run->settings->predict ? SKW_LOG_WARNING : SKW_LOG_INFO,
            "direct-ft sums up to %.2g terms for each image, on the CPU", terms);
  } else if (is_named(gridder, "idg-only") || run->aterms) {
    wanted->gridding.method = SKW_GRIDDING_IDG;
    skw_log(run->context, SKW_LOG_INFO, "Gridding in the image domain");
  } else if (is_named(gridder, "idg")) {
    skw_log(run->context, SKW_LOG_INFO,
            "No screens differ between stations, so the faster w-gridder stands in for idg; "
            "-gridder idg-only forbids that");
  }
  return SKW_OK;
}
