/* The imaging task: check everything that can be checked, then work through the groups. */
#include <math.h>

#include "job/beam_products.h"
#include "job/checkpoint.h"
#include "job/group.h"
#include "job/mask.h"
#include "job/products.h"
#include "job/report.h"
#include "job/rounds.h"

/* The most that the driver holds beside the operator. */
static size_t reserved_memory(const skw_run *run) {
  const skw_job_settings *settings = run->settings;
  const size_t channels = skw_job_joined_channels(settings);
  const size_t joined = skw_job_joined_polarizations(settings);
  const size_t planes = channels * settings->selection.polarization_count;
  const size_t image_bytes = skw_run_pixels(run) * sizeof(float);
  const size_t held = skw_products_held(settings) + skw_beam_images_held(settings);
  if (!skw_job_has_model(settings))
    return (1 + held) * image_bytes;
  const size_t terms = skw_job_model_terms(settings);
  size_t images = channels * (1 + joined) + terms;
  if (skw_job_updates_model(settings) && planes * terms > images)
    images = planes * terms;
  if (run->division.within_team == SKW_SPLIT_CHANNELS && !skw_division_leads(&run->division))
    images += skw_range_size(run->division.channels) * joined * terms; /* models that wait */
  images += held + (settings->resume ? planes : 0);
  const size_t deconvolvers = skw_job_updates_model(settings) ? planes / channels / joined : 1;
  return images * image_bytes + (settings->fits_mask ? 2 * skw_run_pixels(run) + image_bytes : 0) +
         deconvolvers *
             skw_deconvolver_bytes(&settings->clean, &run->frame.geometry, channels, joined);
}

static skw_status open_stack(skw_run *run, const char *prefix, skw_product product,
                             skw_stack **stack) {
  if (!prefix)
    return SKW_OK;
  SKW_TRY(skw_stack_open(run, prefix, product, run->resumes, stack));
  return skw_stack_match(run, *stack);
}

static skw_status open_earlier_files(skw_run *run) {
  const skw_job_settings *settings = run->settings;
  if (settings->fits_mask && skw_job_cleans(settings))
    SKW_TRY(skw_mask_open(run->observation, settings->fits_mask, &run->frame, &run->mask));
  SKW_TRY(skw_checkpoints_check(run));
  SKW_TRY(
      open_stack(run, settings->resume ? settings->name : NULL, SKW_PRODUCT_MODEL, &run->models));
  SKW_TRY(open_stack(run, settings->reuse_psf, SKW_PRODUCT_PSF, &run->psfs));
  return open_stack(run, settings->reuse_dirty, SKW_PRODUCT_DIRTY, &run->dirty_images);
}

static void warn_of_uneven_cube(const skw_run *run) {
  const skw_output_channel *channels = run->observation->output_channels;
  const size_t last = run->settings->selection.channels_out - 1;
  const double step = (channels[last].frequency - channels[0].frequency) / (double)last;
  double worst = 0;
  for (size_t c = 0; c < last; c++)
    worst = fmax(worst, fabs(channels[c].frequency - channels[0].frequency - (double)c * step));
  if (worst > 0.01 * step)
    skw_log(run->context, SKW_LOG_WARNING,
            "the output channels are unevenly spaced, so a cube's FREQ axis is off by up to %.4g "
            "Hz; its BEAMS table has each plane's true frequency",
            worst);
}

static skw_status prepare(skw_run *run, void *unused) {
  (void)unused;
  const skw_job_settings *settings = run->settings;
  SKW_TRY(
      skw_run_open(run, &settings->selection,
                   SKW_ACCESS_IMAGE | (skw_job_updates_model(settings) ? SKW_ACCESS_MODEL : 0)));
  if (skw_division_leads(&run->division))
    SKW_TRY(skw_check_outputs(run));
  SKW_TRY(skw_run_choose_frame(run));
  skw_expect_images(run->context, run->frame.geometry.width, run->frame.geometry.height);
  skw_log_opening(run);
  SKW_TRY(skw_run_prepare_beams(run));
  if (settings->cube)
    warn_of_uneven_cube(run);
  run->weighting = settings->weighting;
  SKW_TRY(open_earlier_files(run));
  const bool subtracts =
      settings->resume || (skw_job_cleans(settings) && settings->clean.major_gain < 1);
  skw_operator_settings wanted = {.geometry = run->frame.geometry,
                                  .tolerance = settings->tolerance,
                                  .weighting = run->weighting,
                                  .beams = run->beams,
                                  .model_terms = subtracts ? skw_job_model_terms(settings) : 0,
                                  .reserved_memory = reserved_memory(run)};
  SKW_TRY(skw_run_choose_gridding(run, &wanted));
  SKW_TRY(skw_operator_create(run->context, run->observation, &wanted, &run->op));
  SKW_TRY(skw_primary(run->context, &run->primary));
  return skw_products_create(run);
}

skw_status skw_run_imaging(skw_run *run) {
  const skw_job_settings *settings = run->settings;
  const skw_workload work = {settings->selection.intervals_out, settings->selection.channels_out,
                             settings->join_channels,
                             settings->join_channels && skw_job_cleans(settings)};
  SKW_TRY(skw_run_prepare(run, &work, prepare, NULL));
  SKW_TRY(skw_stack_preserve(run, run->models));
  SKW_TRY(skw_stack_preserve(run, run->psfs));
  SKW_TRY(skw_stack_preserve(run, run->dirty_images));
  return skw_run_rounds(run, &(skw_rounds){skw_job_joined_channels(settings),
                                           skw_job_updates_model(settings), .work = skw_run_group});
}
