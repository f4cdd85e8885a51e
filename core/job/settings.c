#include "job/settings.h"

#include <math.h>

skw_job_settings skw_job_settings_defaults(void) {
  return (skw_job_settings){.name = "wsclean",
                            .tolerance = 1e-4,
                            .selection = {.channels_out = 1,
                                          .intervals_out = 1,
                                          .polarization_count = 1,
                                          .polarizations = {SKW_CORR_I}},
                            .weighting = skw_default_weighting(),
                            .clean = skw_clean_defaults(),
                            .selfcal = {.min_snr = 3},
                            .primary_beam_limit = 0.005,
                            .stations = skw_station_defaults(),
                            .facets = {.feather = -1},
                            .psf_grid = {1, 1},
                            .sources = {.terms = 1, .window = 127},
                            .update_model = true,
                            .context = {.struct_size = sizeof(skw_context_options)}};
}

static void apply_implications(skw_job_settings *settings) {
  skw_selection *selection = &settings->selection;
  selection->all_fields = settings->fields.all;
  selection->field_count = settings->fields.count;
  selection->fields = settings->fields.items;
  selection->window_count = settings->windows.count;
  selection->windows = settings->windows.items;
  selection->has_phase_centre = settings->phase_centre.given;
  selection->ra = settings->phase_centre.ra;
  selection->dec = settings->phase_centre.dec;
  /* -continue subtracts the model images themselves, which the column would only repeat. */
  selection->subtract_model &= !settings->resume;
  /* A job that resumes has left the column half written itself. */
  selection->continues_model = settings->resume && !settings->checkpoint;

  for (int axis = 0; axis < 2; axis++)
    settings->size[axis] += settings->size[axis] % 2;
  settings->predict |= settings->sources.predicted != NULL;

  settings->weighting.multi_frequency = settings->mf_weighting == SKW_UNSTATED
                                            ? settings->join_channels
                                            : settings->mf_weighting == SKW_WANTED;
  if (settings->psf_only) {
    settings->clean.iterations = 0;
    settings->resume = false;
  }
  settings->make_psf |= settings->save_psf_pb || settings->psf_only || settings->reuse_psf ||
                        skw_job_has_model(settings);
  settings->time_cube |= settings->cube && !settings->predict && selection->channels_out == 1 &&
                         selection->intervals_out > 1;
  settings->cube |= settings->time_cube;
  if (settings->clean.fit_rm)
    settings->clean.fit_terms = 0;
  settings->clean.local_rms &= settings->clean.local_rms_strength > 0;
  settings->clean.squared_joining &= settings->join_channels;
  if (settings->source_list)
    settings->clean.shape = SKW_SHAPE_GAUSSIAN;
  settings->context.memory_percent = fmin(settings->context.memory_percent, 100);
  settings->context.memory_bytes = (uint64_t)ceil(fmin(settings->memory_bytes, 0x1p62));
}

static const char *task_conflict(const skw_job_settings *s) {
  const bool restores = skw_job_restores_files(s),
             images = !restores && !s->predict && !s->sources.drawn;
  if (s->wants_manual)
    return "-help and -version belong to the command, not to a job";
  if (s->predict + !!s->restore[0] + !!s->restore_list[0] > 1)
    return "-predict, -restore and -restore-list are separate tasks: give one";
  if (restores && s->input_count > 0)
    return "-restore and -restore-list take three files, and no visibilities";
  if (!restores && !s->sources.drawn && s->input_count == 0)
    return "no input: name a MeasurementSet, UVFITS or UVH5 file after the flags";
  if (!images && (s->source_list || s->resume || s->report))
    return "-continue, -report and -save-source-list go only with imaging";
  if (!images && (s->photometry || s->no_images))
    return "-photometry and -no-images go only with imaging";
  if (s->cube && (restores || skw_job_takes_sources(s)))
    return "-cube goes only with imaging and -predict, and so does -time-cube";
  if (s->mpi && (restores || s->sources.drawn))
    return "-mpi shares out visibilities, which -restore, -restore-list and -draw-model do not "
           "read";
  if (s->predict && (s->png || s->phase_centre.given))
    return "-predict makes no image, and takes its centre from the model: leave out -png and "
           "-phase-centre";
  return NULL;
}

static const char *drawing_conflict(const skw_job_settings *s) {
  if (!s->sources.drawn)
    return NULL;
  if (s->predict || skw_job_restores_files(s))
    return "-draw-model is a task of its own: predict or restore in a second run";
  if (s->input_count > 0 || skw_job_has_beam(s))
    return "-draw-model takes no visibilities and no primary beam: see -predict-sources";
  if (s->size[0] == 0 || s->scale == 0 || !s->sources.centre.given || s->sources.band[0] == 0)
    return "-draw-model needs -size, -scale, -draw-centre and -draw-frequencies";
  if (s->sources.band[1] >= 2 * s->sources.band[0])
    return "-draw-frequencies takes the middle and the width of a band that lies above 0 Hz";
  return NULL;
}

static const char *imaging_conflict(const skw_job_settings *s) {
  const skw_selection *selection = &s->selection;
  if (s->cube && !s->time_cube && !s->predict && selection->channels_out == 1)
    return "-cube needs -channels-out of 2 or more, or -intervals-out";
  if (s->no_images && (s->cube || s->psf_only || s->save_psf_pb))
    return "-no-images leaves -cube, -time-cube, -make-psf-only and -save-psf-pb nothing to write";
  if (s->photometry && s->psf_only)
    return "-make-psf-only leaves -photometry no image to measure";
  if (s->mask_radius > 0 && !s->mask_sources)
    return "-mask-radius is that of -mask-sources: give that too";
  if (s->source_list && !skw_job_cleans(s))
    return "-save-source-list needs cleaning: give -niter";
  if (s->source_list && selection->channels_out > 1 && !s->join_channels)
    return "-save-source-list with -channels-out needs -join-channels";
  if (s->source_list && selection->polarizations[0] != SKW_CORR_I)
    return "-save-source-list lists Stokes I: begin -pol with I";
  if (s->weighting.tukey_taper > 0 && s->weighting.max_uv == 0)
    return "-taper-tukey slopes down to -maxuv-l: give that too";
  if (s->weighting.max_uv > 0 && s->weighting.min_uv >= s->weighting.max_uv)
    return "-minuv-l must be below -maxuv-l";
  return NULL;
}

static const char *cleaning_conflict(const skw_job_settings *s) {
  const skw_correlation *polarizations = s->selection.polarizations;
  if (s->fits_mask && s->casa_mask)
    return "-fits-mask and -casa-mask are two ways to give one mask: give one";
  if (s->noise_image && s->clean.local_rms)
    return "-local-rms-image stands in for -local-rms: give one";
  if (s->clean.fit_rm && (s->selection.polarization_count != 2 || polarizations[0] != SKW_CORR_Q ||
                          polarizations[1] != SKW_CORR_U || !s->join_polarizations ||
                          !s->join_channels || s->selection.channels_out < 2))
    return "-fit-rm needs -pol qu, -join-polarizations, -join-channels and -channels-out of 2 or "
           "more";
  if (s->clean.fit_rm && s->clean.deconvolution_channels > 0 &&
      s->clean.deconvolution_channels < s->selection.channels_out)
    return "-fit-rm needs every output channel: leave out -deconvolution-channels";
  if (s->psf_grid[0] * s->psf_grid[1] > 1 &&
      (s->grid_with_beam || s->gridding.aterms.term_count > 0))
    return "-dd-psf-grid does not see through a gridded beam or screens: give 1 1";
  return NULL;
}

static const char *beam_conflict(const skw_job_settings *s) {
  if (skw_job_has_beam(s) && skw_job_restores_files(s))
    return "-restore and -restore-list take no primary beam";
  if (s->predict && s->apply_primary_beam && !s->grid_with_beam)
    return "-apply-primary-beam corrects images: to predict through the beam, give -grid-with-beam";
  if (!skw_job_has_beam(s) && (s->beam_model || s->save_psf_pb))
    return "-beam-model and -save-psf-pb need -apply-primary-beam, -apply-facet-beam or "
           "-grid-with-beam";
  return NULL;
}

static const char *facet_conflict(const skw_job_settings *s) {
  const skw_facet_settings *own = &s->facets;
  const skw_selection *selection = &s->selection;
  const bool has_gains = own->solutions[0] || own->applies_beam;
  const bool picks_hands = own->scalar_visibilities || own->diagonal_visibilities;
  if (has_gains && !own->regions)
    return "-apply-facet-solutions and -apply-facet-beam need -facet-regions";
  if (picks_hands && !has_gains)
    return "-scalar-visibilities and -diagonal-visibilities need -apply-facet-solutions or "
           "-apply-facet-beam";
  if (own->scalar_visibilities && own->diagonal_visibilities)
    return "-scalar-visibilities and -diagonal-visibilities contradict each other: give one";
  if (picks_hands &&
      (selection->polarization_count > 1 || selection->polarizations[0] != SKW_CORR_I))
    return "-scalar-visibilities and -diagonal-visibilities are for -pol i alone";
  if (own->regions && (skw_job_takes_sources(s) || skw_job_restores_files(s)))
    return "-facet-regions goes only with imaging and -predict";
  if (own->regions && (s->grid_with_beam || s->gridding.aterms.term_count > 0))
    return "-facet-regions takes the beam with -apply-facet-beam: leave out -grid-with-beam and "
           "-aterm-config";
  if (own->regions && s->selfcal.round_count > 0)
    return "-selfcal solves for one direction: leave out -facet-regions";
  return NULL;
}

static const char *gain_conflict(const skw_job_settings *s) {
  const skw_selection *selection = &s->selection;
  const bool corrects = selection->gain_tables || s->selfcal.round_count > 0;
  if (selection->gain_tables && (s->predict || s->sources.drawn || skw_job_restores_files(s)))
    return "-apply-gains corrects data that are imaged: a model is predicted without gains";
  if (selection->gain_interpolation && !selection->gain_tables)
    return "-gain-interpolation is that of -apply-gains: give that too";
  if (!corrects && (selection->keeps_weights || selection->writes_corrected))
    return "-keep-weights and -write-corrected need gains: give -apply-gains or -selfcal";
  return NULL;
}

static const char *selfcal_conflict(const skw_job_settings *s) {
  const skw_selfcal_settings *own = &s->selfcal;
  if (own->round_count == 0)
    return own->model ? "-selfcal-model is where -selfcal starts: give that too" : NULL;
  if (s->predict || s->sources.drawn || skw_job_restores_files(s))
    return "-selfcal goes only with imaging";
  if (!skw_job_cleans(s))
    return "-selfcal needs cleaning: give -niter";
  if (s->mpi)
    return "-selfcal runs in one process: leave out -mpi, or give a later job with -mpi its gains";
  if (s->reuse_psf || s->reuse_dirty || s->reuse_primary_beam)
    return "-selfcal changes the samples and their weights: leave out -reuse-psf, -reuse-dirty and "
           "-reuse-primary-beam";
  if (s->selection.subtract_model)
    return "-selfcal needs the whole sky in the data: leave out -subtract-model";
  if (own->model && s->gridding.aterms.term_count > 0)
    return "-selfcal-model cannot be seen through the screens of -aterm-config: leave it out";
  if (own->max_uv > 0 && own->min_uv >= own->max_uv)
    return "-selfcal-minuv-l must be below -selfcal-maxuv-l";
  return NULL;
}

skw_status skw_job_settings_finish(skw_job_settings *settings) {
  SKW_TRY(skw_gridding_settings_finish(settings));
  apply_implications(settings);
  const char *const conflicts[] = {task_conflict(settings),    drawing_conflict(settings),
                                   imaging_conflict(settings), cleaning_conflict(settings),
                                   beam_conflict(settings),    facet_conflict(settings),
                                   gain_conflict(settings),    selfcal_conflict(settings)};
  for (size_t i = 0; i < sizeof conflicts / sizeof *conflicts; i++)
    if (conflicts[i])
      return skw_fail(SKW_ERROR_ARGUMENT, "%s", conflicts[i]);
  if (!skw_job_cleans(settings) || settings->predict || settings->sources.drawn)
    return SKW_OK;
  return skw_clean_check_settings(&settings->clean, skw_job_joined_channels(settings));
}

void skw_job_settings_release(skw_job_settings *settings) {
  skw_aterm_config_release(&settings->gridding.aterms);
  skw_release(settings->fields.items);
  skw_release(settings->windows.items);
}
