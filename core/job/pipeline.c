/* The stages of an imaging job, and the threads that they run on.
 *
 *     reader -> feed -> runners -> queue -> collector        and then: pending models -> column
 */
#include "devices/pool.h"
#include "devices/runners.h"
#include "io/output_file.h"
#include "job/rank_reports.h"
#include "job/runner.h"
#include "job/selfcal.h"
#include "operator/usable_count.h"
#include "products/collector.h"
#include "products/queue.h"
#include "runtime/placement.h"
#include "vis/model_column.h"

typedef struct runner_state {
  skw_operator *op;
  skw_coverage *coverage; /* with -report */
} runner_state;

/* It only joins the stages, each of which owns its state. */
typedef struct pipeline {
  const skw_imaging *task;
  skw_feed *feed;
  skw_band_weights *band_weights;
  skw_usable_count usable;
  skw_runners runners;
  runner_state *states;
  skw_queue *queue; /* NULL in line */
  bool writes_wait;
  skw_collector *collector;
  skw_pending_models *pending;
  skw_context *reading, *collecting; /* NULL where the stage has no thread of its own */
} pipeline;

static skw_status create_runners(pipeline *line) {
  const skw_imaging *task = line->task;
  skw_operator_settings settings = task->gridding;
  settings.memory = task->shares.runner;
  line->states = skw_allocate_zeroed(task->shares.runners, sizeof *line->states);
  if (!line->states)
    return SKW_ERROR_MEMORY;
  SKW_TRY(skw_runners_create(task->setup->context, task->shares.runners, &line->runners));
  for (size_t r = 0; r < line->runners.count; r++) {
    runner_state *own = &line->states[r];
    SKW_TRY(skw_operator_create(line->runners.contexts[r], task->setup->observation, &settings,
                                &own->op));
    if (!task->products.report)
      continue;
    if (!(own->coverage = skw_allocate_zeroed(1, sizeof *own->coverage)))
      return SKW_ERROR_MEMORY;
    own->coverage->extent = 0.5 / fmin(settings.geometry.pixel_l, settings.geometry.pixel_m);
  }
  return SKW_OK;
}

static skw_status create_pending_models(pipeline *line) {
  const skw_job_setup *setup = line->task->setup;
  if (!skw_job_updates_model(setup->settings))
    return SKW_OK;
  const bool hold_response = skw_beams_are_gridded(setup->routes.beams) || setup->routes.facets;
  const skw_pending_settings settings = {
      .pixels = skw_pixel_count(&setup->frame.geometry),
      .terms = skw_job_model_terms(setup->settings),
      .response_size = hold_response ? skw_response_layout_of(&setup->routes).size : 0,
      .bytes = line->task->shares.model_bytes,
      .beside = line->task->spill_path.text};
  return skw_pending_models_create(setup->observation, &settings, &line->pending);
}

static skw_status create_stages(pipeline *line, skw_record *record) {
  const skw_imaging *task = line->task;
  const skw_shares *shares = &task->shares;
  skw_context *context = task->setup->context;
  skw_observation *observation = task->setup->observation;
  const int threads = skw_context_threads(context);
  SKW_TRY(
      skw_feed_create(observation, task->own_parts, task->group_count, &shares->feed, &line->feed));
  SKW_TRY(skw_band_weights_create(observation, task->groups_an_interval, &line->band_weights));
  SKW_TRY(create_runners(line));
  SKW_TRY(create_pending_models(line));
  if (shares->feed.has_reader)
    SKW_TRY(skw_context_fork(context, threads, &line->reading));
  if (!shares->in_line) {
    line->writes_wait = skw_output_waits(task->spill_path.text);
    SKW_TRY(skw_queue_create(task->group_count, shares->queue_bytes, &line->queue));
    SKW_TRY(skw_fork_on_cpu(context, threads / (int)shares->runners, &line->collecting));
  }
  return skw_collector_create(line->collecting ? line->collecting : context, &task->products,
                              record, &line->collector);
}

/* All but the pending models. */
static void destroy_stages(pipeline *line) {
  for (size_t r = 0; r < line->runners.count; r++) {
    skw_operator_destroy(line->states[r].op);
    skw_release(line->states[r].coverage);
  }
  skw_release(line->states);
  skw_runners_release(&line->runners);
  skw_collector_destroy(line->collector);
  skw_queue_destroy(line->queue);
  skw_band_weights_destroy(line->band_weights);
  skw_feed_destroy(line->feed);
  skw_context_destroy(line->reading);
  skw_context_destroy(line->collecting);
}

/* One collector could not write as fast as many runners compute. A lone runner should go on, unless
 * writing is only work for the same few cores, to which a copy of each image would add. */
static bool saves_its_own(const pipeline *line, const skw_group *group) {
  enum { FEW_THREADS = 4 };
  return !line->queue || line->runners.count > 1 ||
         (skw_grids_on_host(group->primary) && skw_context_threads(group->context) <= FEW_THREADS &&
          !line->writes_wait);
}

static skw_status load_and_run(pipeline *line, const runner_state *own, skw_outlet *outlet,
                               skw_group *group) {
  const skw_selfcal *selfcal = line->task->selfcal;
  const skw_load load = {line->task->own_parts[group->place],
                         line->feed,
                         group->place,
                         line->band_weights,
                         own->coverage,
                         selfcal && selfcal->sky.count ? &selfcal->request : NULL,
                         selfcal ? &selfcal->sums : NULL};
  SKW_TRY(skw_group_allocate(group));
  SKW_TRY(SKW_TIMED(group->context, "read", skw_operator_load(own->op, &load)));
  SKW_TRY(skw_primary(group->context, &group->primary));
  outlet->saves = saves_its_own(line, group);
  SKW_TRY(skw_usable_count_add(&line->usable, group->context, skw_operator_counts(own->op)));
  return selfcal ? skw_run_selfcal(group) : skw_run_group(group);
}

typedef struct lane {
  skw_queue *queue;
  skw_context *context;
  size_t group;
} lane;

static skw_status enqueue(void *user, const skw_delivery *delivery) {
  const lane *own = user;
  return skw_queue_put(own->queue, own->context, own->group, delivery);
}

static skw_status run_group(void *user, size_t runner, size_t place) {
  pipeline *line = user;
  const runner_state *own = &line->states[runner];
  skw_context *context = line->runners.contexts[runner];
  lane way = {line->queue, context, place};
  skw_outlet outlet = {context, &line->task->products, .deliver = enqueue, &way};
  if (!line->queue)
    outlet = (skw_outlet){context, &line->task->products, .deliver = skw_collector_take,
                          line->collector};
  skw_group group = {line->task, place, context, .op = own->op, &outlet, line->pending};
  const skw_status status = load_and_run(line, own, &outlet, &group);
  skw_group_release(&group);
  skw_operator_unload(own->op);
  if (line->queue && status == SKW_OK)
    skw_queue_close(line->queue, place);
  return status;
}

/* From the first group's images on, the column no longer belongs to the images on the disk. */
static skw_status note_delivery(const pipeline *line, size_t group) {
  const bool long_wait = line->pending && group == 0 && line->task->group_count > 1;
  return long_wait ? skw_model_column_mark(line->task->setup->observation) : SKW_OK;
}

/* Where teams have divided an interval's channels, rank 0 completes what spans them all. */
static skw_status run_in_line(pipeline *line, skw_record *record) {
  const skw_imaging *task = line->task;
  const skw_job_setup *setup = task->setup;
  for (size_t g = 0; g < task->group_count; g++) {
    SKW_TRY(run_group(line, 0, g));
    SKW_TRY(note_delivery(line, g));
    if (setup->division.between_teams != SKW_SPLIT_CHANNELS || (g + 1) % task->groups_an_interval)
      continue;
    SKW_TRY(skw_gather_records(setup->context, setup->ranks, &setup->names, record));
    if (skw_division_leads(&setup->division))
      SKW_TRY(skw_collector_gather(line->collector, (int)task->groups[g].interval));
  }
  return skw_division_leads(&setup->division) ? skw_collector_finish(line->collector) : SKW_OK;
}

static skw_status read_all(void *user) {
  const pipeline *line = user;
  skw_placement_spread(skw_context_placement(line->reading), skw_context_threads(line->reading));
  return skw_feed_read(line->feed, line->reading);
}

static skw_status open_devices(void *context) {
  return skw_primary(context, &(const skw_processor *){NULL});
}

static skw_status compute_all(void *user) {
  pipeline *line = user;
  skw_context *first = line->runners.contexts[0];
  if (line->runners.count == 1)
    skw_placement_spread(skw_context_placement(first), skw_context_threads(first));
  return skw_runners_share(&line->runners, line->task->group_count, run_group, line);
}

static skw_status collect_all(const pipeline *line) {
  const size_t groups = line->task->group_count;
  for (size_t g = 0; g < groups; g++) {
    SKW_TRY(skw_queue_drain(line->queue, line->collecting, g, skw_collector_take, line->collector));
    SKW_TRY(note_delivery(line, g));
    if (line->runners.count > 1)
      skw_progress(line->collecting, SKW_STAGE_WHOLE_JOB, (double)g + 1, (double)groups);
  }
  return SKW_OK;
}

static skw_status run_side_by_side(pipeline *line) {
  skw_crew crew = skw_crew_begin(line->collecting);
  skw_status status = skw_crew_add(&crew, open_devices, line->task->setup->context);
  if (status == SKW_OK && line->reading)
    status = skw_crew_add(&crew, read_all, line);
  if (status == SKW_OK)
    status = skw_crew_add(&crew, compute_all, line);
  return skw_crew_end(&crew, status == SKW_OK ? collect_all(line) : status);
}

static skw_status add_up_coverage(pipeline *line, skw_record *record) {
  const size_t cells = (size_t)SKW_COVERAGE_SIDE * SKW_COVERAGE_SIDE;
  record->coverage = line->states->coverage;
  line->states->coverage = NULL;
  for (size_t r = 1; r < line->runners.count; r++)
    for (size_t v = 0; v < SKW_COVERAGE_SIDE; v++)
      for (size_t u = 0; u < SKW_COVERAGE_SIDE; u++)
        record->coverage->weight[v][u] += line->states[r].coverage->weight[v][u];
  return skw_ranks_sum_to_first(line->task->setup->ranks, *record->coverage->weight, cells);
}

static skw_status make_images(pipeline *line, skw_record *record) {
  SKW_TRY(create_stages(line, record));
  SKW_TRY(line->queue ? run_side_by_side(line) : run_in_line(line, record));
  if (line->task->products.report)
    SKW_TRY(add_up_coverage(line, record));
  return skw_usable_count_finish(&line->usable);
}

/* With all the memory that imaging had. */
static skw_status write_model_column(const skw_imaging *task, skw_pending_models *pending) {
  const skw_job_setup *setup = task->setup;
  skw_operator_settings settings = task->gridding;
  settings.model_terms = 0;
  settings.hands = (skw_hand_settings){0};
  const size_t image = skw_pixel_count(&settings.geometry) * sizeof(float);
  const size_t reserved = task->shares.effect_bytes + skw_pending_models_bytes(pending) +
                          skw_prediction_images(&settings) * image;
  SKW_TRY(skw_operator_fit(setup->observation, reserved, &settings));
  const skw_model_source source = skw_pending_models_source(pending);
  return skw_predict_models(setup->context, setup->observation, &settings, &source);
}

skw_status skw_run_pipeline(const skw_imaging *task, skw_record *record) {
  pipeline line = {task, .usable = {task->setup->observation, &task->gridding, task->group_count,
                                    .monitor = SKW_MONITOR_INIT}};
  skw_status status = make_images(&line, record);
  destroy_stages(&line);
  if (status == SKW_OK && line.pending)
    status =
        SKW_TIMED(task->setup->context, "model column", write_model_column(task, line.pending));
  skw_pending_models_destroy(line.pending);
  return status;
}
