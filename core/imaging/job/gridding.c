/* Which gridder a job uses, and with what screens. */
#include <strings.h>

#include "imaging/aterms/aterms.h"
#include "imaging/job/run.h"
#include "runtime/settings.h"

enum { USUAL_KERNEL_SIZE = 16 };
static const double many_terms = 1e11;

static bool is_named(const char *gridder, const char *name) {
  return gridder && strcasecmp(gridder, name) == 0;
}

skw_status skw_gridding_settings_finish(skw_job_settings *settings) {
  skw_gridding_settings *own = &settings->gridding;
  if (own->use_idg &&
      (own->direct_ft || (settings->gridder && strncasecmp(settings->gridder, "idg", 3) != 0)))
    return skw_fail(SKW_ERROR_ARGUMENT, "-use-idg contradicts the other choice of gridder");
  if (own->direct_ft && settings->gridder && !is_named(settings->gridder, "direct-ft"))
    return skw_fail(SKW_ERROR_ARGUMENT, "-direct-ft contradicts -gridder %s", settings->gridder);
  if (!settings->gridder && (own->use_idg || own->direct_ft))
    settings->gridder = own->use_idg ? "idg" : "direct-ft";
  if (!own->aterm_config)
    return SKW_OK;
  SKW_TRY(skw_aterm_config_read(own->aterm_config, &own->aterms));
  settings->grid_with_beam |= own->aterms.beam;
  if (own->aterms.term_count == 0)
    return SKW_OK;
  if (!settings->gridder)
    settings->gridder = "idg";
  if (strncasecmp(settings->gridder, "idg", 3) != 0 && !is_named(settings->gridder, "direct-ft"))
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "-gridder %s cannot apply the screens of %s: use idg or direct-ft",
                    settings->gridder, own->aterm_config);
  return SKW_OK;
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
  const char *gridder = run->settings->gridder;
  if (!gridder)
    gridder = skw_context_settings(run->context)->gridder;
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
