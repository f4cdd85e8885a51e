/* Which gridder the flags ask for. */
#include "devices/transform.h"
#include "job/settings.h"

static bool is_idg(const char *gridder) {
  return skw_gridder_is(gridder, "idg") || skw_gridder_is(gridder, "idg-only");
}

static const char *gridder_conflict(const skw_job_settings *s) {
  const bool screens = s->gridding.aterms.term_count > 0,
             direct = skw_gridder_is(s->gridder, "direct-ft");
  if ((s->gridding.use_idg && !is_idg(s->gridder)) || (s->gridding.direct_ft && !direct))
    return "-use-idg, -direct-ft and -gridder contradict each other: give one";
  if (screens && !is_idg(s->gridder) && !direct)
    return "the w-gridder cannot apply the screens of -aterm-config: use -gridder idg or direct-ft";
  if ((s->sources.predicted || s->sources.drawn || skw_job_restores_files(s)) &&
      (screens || direct || skw_gridder_is(s->gridder, "idg-only")))
    return "screens, idg-only and direct-ft go only with imaging and -predict";
  if (s->tolerance < SKW_SINGLE_TOLERANCE &&
      (skw_job_takes_sources(s) || s->selfcal.model || s->grid_with_beam || s->facets.regions))
    return "source lists, gridded beams and facets have only single precision: give a "
           "-wgridder-accuracy of 1e-6 or more";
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
