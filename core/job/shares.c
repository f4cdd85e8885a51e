/* How the memory budget and the threads are shared among the stages.
 *
 * One runner's needs come first. Only if its group then fits whatever happens is the rest shared:
 * among more runners, the queue, the models that wait, and reading ahead.
 */
#include "devices/runners.h"
#include "io/fits_file.h"
#include "job/imaging.h"
#include "operator/beam_passes.h"
#include "products/collector.h"

enum { MEGABYTE = 1 << 20, IMAGES_QUEUED = 5, SMALL_QUEUE = 64 * MEGABYTE, TYPICAL_BEAM_TERMS = 4 };

static size_t least(size_t a, size_t b) {
  return a < b ? a : b;
}

static size_t image_bytes(const skw_imaging *task) {
  return skw_pixel_count(&task->setup->frame.geometry) * sizeof(float);
}

/* The most that a runner holds beside its operator. */
static size_t runner_bytes(const skw_imaging *task) {
  const skw_job_settings *settings = task->setup->settings;
  const skw_division *own = &task->setup->division;
  const size_t channels = skw_job_joined_channels(settings);
  const size_t joined = skw_job_joined_polarizations(settings);
  /* A stored beam is the mean of two files. */
  size_t images = settings->grid_with_beam || settings->facets.regions ? SKW_BEAM_WORK_IMAGES
                  : task->products.response.reused                     ? 2
                                                                       : 0;
  if (!skw_job_has_model(settings))
    return (images + 1) * image_bytes(task);
  const size_t terms = skw_job_model_terms(settings);
  images += channels * (1 + joined) + terms;
  if (own->within_team == SKW_SPLIT_CHANNELS && !skw_division_leads(own))
    images += skw_range_size(own->channels) * joined * terms; /* models that wait */
  images += settings->resume ? channels * settings->selection.polarization_count : 0;
  return images * image_bytes(task) + (task->mask ? image_bytes(task) * 3 / 2 : 0) +
         skw_deconvolver_bytes(&settings->clean, &task->setup->frame.geometry, channels, joined);
}

static skw_amount largest_group(const skw_imaging *task) {
  const skw_observation *observation = task->setup->observation;
  skw_amount most = {0, 0};
  for (size_t g = 0; g < task->group_count; g++) {
    const skw_amount own =
        skw_observation_measure(observation, skw_group_extent(observation, task->own_parts[g]));
    most.rows = own.rows > most.rows ? own.rows : most.rows;
    most.samples = own.samples > most.samples ? own.samples : most.samples;
  }
  return most;
}

/* A group's samples make way for its nodes one slab at a time, in the same room. */
static void share_tightly(skw_shares *shares, size_t planes, size_t slabs) {
  const skw_operator_memory *runner = &shares->runner;
  const size_t taken = planes * runner->factors + slabs * runner->slab_bytes;
  shares->feed.shares_room = true;
  shares->feed.bytes = runner->room > taken ? (runner->room - taken) / 4 * 3 : 0;
  shares->model_bytes = MEGABYTE; /* which the program's own allowance has to spare */
}

static skw_status share_the_rest(const skw_imaging *task, size_t samples, size_t spare,
                                 skw_shares *shares) {
  const size_t each = runner_bytes(task) + shares->runner.grids + shares->runner.room + samples +
                      SKW_RECYCLED_BYTES;
  if (!shares->in_line)
    SKW_TRY(skw_runners_wanted(task->setup->context, task->group_count, (double)each,
                               &shares->runners));
  shares->runners = least(shares->runners, 1 + spare / 2 / each);
  spare -= shares->runners > 1 ? (shares->runners - 1) * each + SKW_RECYCLED_BYTES : 0;
  const size_t queue = shares->runners > 1 ? IMAGES_QUEUED * shares->runners : 2;
  if (!shares->in_line)
    shares->queue_bytes = least(spare / 8, queue * image_bytes(task) + SMALL_QUEUE);
  if (skw_job_updates_model(task->setup->settings))
    shares->model_bytes = spare / 8 + MEGABYTE;
  shares->feed.bytes = shares->runners * samples + spare / 4 * 3;
  shares->feed.ahead = shares->runners;
  /* Snapshots share no rows, so their runners read side by side. */
  shares->feed.has_reader =
      !shares->in_line && (shares->runners == 1 || task->groups_an_interval > 1);
  return SKW_OK;
}

/* Reading the weights twice takes about as long as finding memory for all the samples does. It is
 * worth it where those would be most of the job's memory. */
static bool weighs_apart(const skw_imaging *task, size_t samples) {
  enum { LEAST_SLABS = 8 };
  const skw_observation *observation = task->setup->observation;
  const skw_operator_settings *settings = &task->gridding;
  bool apart = task->group_count == 1 && skw_range_size(task->own_parts->channels) == 1 &&
               settings->weighting.scheme != SKW_WEIGHT_NATURAL &&
               !settings->weighting.multi_frequency && !settings->hands.axes &&
               !settings->effects.facets && !observation->gains &&
               skw_rank_count(task->setup->ranks) == 1;
  for (size_t i = 0; i < observation->input_count; i++)
    apart &= observation->inputs[i].reader->info->weights_apart != 0;
  return apart && samples > runner_bytes(task) + LEAST_SLABS * settings->memory.slab_bytes;
}

/* A typical clean has some five major cycles, each of two passes. */
static void expect_work(const skw_imaging *task, skw_amount group) {
  const skw_job_setup *setup = task->setup;
  const skw_job_settings *settings = setup->settings;
  const double cycles =
      task->gridding.model_terms ? 10 * (1 + (double)settings->selfcal.round_count) : 0;
  const double passes = (1 + settings->make_psf + cycles + skw_job_updates_model(settings)) *
                        (double)(task->group_count * setup->names.polarization_count) *
                        (settings->grid_with_beam ? TYPICAL_BEAM_TERMS : 1);
  const size_t pixels = skw_pixel_count(&setup->frame.geometry);
  skw_expect_work(setup->context, passes * (double)group.samples,
                  passes * (double)(pixels * skw_range_size(task->own_parts->channels)));
}

skw_status skw_share_out(skw_imaging *task) {
  const skw_job_setup *setup = task->setup;
  skw_shares *shares = &task->shares;
  const size_t reserved = shares->effect_bytes + runner_bytes(task) +
                          skw_collector_images(&task->products) * image_bytes(task);
  SKW_TRY(skw_operator_fit(setup->observation, reserved, &task->gridding));
  /* Ranks must make their collective calls in one order. */
  shares->in_line = skw_context_threads(setup->context) == 1 || skw_rank_count(setup->ranks) > 1 ||
                    !skw_fits_suits_threads();
  shares->runners = 1;
  shares->runner = task->gridding.memory;
  shares->feed.columns =
      skw_operator_columns(&task->gridding) |
      (skw_follows_tracks(&task->gridding) ? SKW_SLAB_STATIONS | SKW_SLAB_TIMES : 0);
  const skw_amount group = largest_group(task);
  expect_work(task, group);
  /* Otherwise they open while the input is read. */
  if (shares->in_line || setup->settings->dry_run)
    SKW_TRY(skw_primary(setup->context, &(const skw_processor *){NULL}));
  const size_t planes = skw_range_size(task->own_parts->channels);
  const size_t samples = skw_slab_bytes(setup->observation, shares->feed.columns, group);
  shares->feed.slab_bytes = shares->runner.slab_bytes;
  shares->feed.weighs_apart = weighs_apart(task, samples);
  /* Only a reading that feeds several groups can have larger slabs than a group has. */
  const size_t slab = least(shares->runner.slab_bytes, samples);
  const size_t slabs = skw_operator_slabs(&task->gridding);
  const size_t ample =
      skw_operator_ample_room(setup->observation, &task->gridding, group, planes) + slabs * slab;
  if (shares->runner.room < ample + samples) {
    share_tightly(shares, task->gridding.weighting.multi_frequency ? 1 : planes, slabs);
  } else {
    const size_t spare = shares->runner.room - ample - samples;
    shares->runner.room = ample;
    shares->runner.slab_bytes = slab;
    SKW_TRY(share_the_rest(task, samples, spare, shares));
  }
  skw_log(setup->context, SKW_LOG_VERBOSE,
          "%zu runner%s for %zu group%s; up to %.4g MB of samples are read ahead, and %.4g MB of "
          "images wait to be written",
          shares->runners, shares->runners == 1 ? "" : "s", task->group_count,
          task->group_count == 1 ? "" : "s", 1e-6 * (double)shares->feed.bytes,
          1e-6 * (double)shares->queue_bytes);
  if (shares->feed.weighs_apart)
    skw_log(setup->context, SKW_LOG_VERBOSE,
            "The weights are read first, so no samples wait for them");
  return SKW_OK;
}
