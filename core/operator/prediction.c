#include "operator/prediction.h"

#include <string.h>

#include "devices/runners.h"
#include "math/coordinates.h"
#include "operator/predicted_plane.h"
#include "vis/model_column.h"
#include "vis/scan.h"

/* Runners take whole intervals if there are enough, and otherwise an interval's planes. */
typedef struct prediction {
  skw_observation *observation;
  const skw_operator_settings *settings;
  const skw_model_source *source;
  skw_runners runners;
  bool by_interval;
  size_t room; /* for each interval in hand */
} prediction;

typedef struct interval_pass {
  const prediction *whole;
  skw_context *context;
  skw_runners runners;
  skw_compressor *compressor;
  size_t plane_count;
  skw_predicted_plane *planes;
  skw_slab *waiting, **tail;
  size_t bytes;
  size_t pointing_set; /* of the waiting slabs' beams */
} interval_pass;

static void empty(interval_pass *pass) {
  for (size_t p = 0; p < pass->plane_count; p++)
    skw_predicted_plane_empty(&pass->planes[p]);
  skw_slab_destroy(pass->waiting);
  pass->waiting = NULL;
  pass->tail = &pass->waiting;
  pass->bytes = 0;
}

static skw_status transform_plane(void *user, size_t runner, size_t plane) {
  const interval_pass *pass = user;
  return skw_predicted_plane_transform(&pass->planes[plane], pass->runners.contexts[runner],
                                       pass->whole->settings, pass->whole->source);
}

static skw_status flush(interval_pass *pass) {
  SKW_TRY(skw_runners_share(&pass->runners, pass->plane_count, transform_plane, pass));
  for (skw_slab *slab = pass->waiting; slab; slab = slab->next) {
    SKW_TRY(skw_predicted_planes_expand(pass->planes, pass->plane_count,
                                        skw_context_threads(pass->context), slab));
    SKW_TRY(skw_model_column_write(pass->context, pass->whole->observation, slab));
    skw_release(slab->values);
    slab->values = NULL;
  }
  empty(pass);
  return SKW_OK;
}

/* What the slabs that wait would take while they are flushed. */
static size_t peak_bytes(const interval_pass *pass, size_t *most_nodes) {
  *most_nodes = 0;
  for (size_t p = 0; p < pass->plane_count; p++)
    *most_nodes = pass->planes[p].set.count > *most_nodes ? pass->planes[p].set.count : *most_nodes;
  return pass->bytes + skw_node_bytes(pass->whole->settings,
                                      (skw_amount){0, pass->runners.count * *most_nodes}, 0);
}

static skw_status take_slab(void *user, skw_slab *slab) {
  interval_pass *pass = user;
  const skw_operator_settings *settings = pass->whole->settings;
  const size_t pointing_set = skw_beams_pointing_set(settings->effects.beams, slab);
  const skw_status flushed = pointing_set == pass->pointing_set ? SKW_OK : flush(pass);
  pass->pointing_set = pointing_set;
  *pass->tail = slab;
  pass->tail = &slab->next;
  SKW_TRY(flushed);
  size_t nodes = 0;
  const size_t before = peak_bytes(pass, &nodes);
  pass->bytes += skw_slab_bytes(slab->observation, skw_operator_columns(settings),
                                (skw_amount){slab->rows * slab->part_count, 0});
  for (size_t p = 0; p < pass->plane_count; p++)
    SKW_TRY(skw_predicted_plane_add(&pass->planes[p], pass->context, pass->compressor, settings,
                                    slab, &pass->bytes));
  const size_t with_another = 2 * peak_bytes(pass, &nodes) - before;
  const bool full = with_another + 2 * settings->memory.slab_bytes > pass->whole->room;
  return full || nodes > SKW_MAX_SAMPLES / 2 ? flush(pass) : SKW_OK;
}

static skw_status take_beam(const interval_pass *pass, skw_predicted_plane *plane) {
  const skw_beams *beams = pass->whole->settings->effects.beams;
  const skw_model_source *source = pass->whole->source;
  if (!skw_beams_are_gridded(beams))
    return SKW_OK;
  skw_plane_beam_init(pass->context, &plane->beam, beams, plane->channel);
  if (!source->response)
    return SKW_OK;
  const size_t bytes = skw_beam_grid_size(&beams->grid) * sizeof(float);
  if (!(plane->beam.response = skw_allocate(bytes, 1)))
    return SKW_ERROR_MEMORY;
  memcpy(plane->beam.response,
         source->response(source->user, plane->index.interval, plane->index.channel), bytes);
  return SKW_OK;
}

static skw_status run_pass(interval_pass *pass, size_t interval) {
  const prediction *whole = pass->whole;
  skw_observation *observation = whole->observation;
  const skw_plane_group group = {interval, observation->division.channels};
  for (size_t c = group.channels.first; c < group.channels.end; c++) {
    skw_predicted_plane *plane = &pass->planes[pass->plane_count++];
    *plane = (skw_predicted_plane){.index = {interval, c, 0, 0},
                                   .channel = &observation->output_channels[c],
                                   .polarizations = observation->selection.polarization_count,
                                   .terms = whole->source->terms};
    SKW_TRY(take_beam(pass, plane));
  }
  SKW_TRY(
      skw_node_compressor(pass->context, whole->settings, SKW_COMPRESS_ONE_WAY, &pass->compressor));
  const skw_scan scan = {skw_group_extent(observation, group),
                         whole->settings->memory.slab_bytes,
                         true,
                         take_slab,
                         pass,
                         .columns = skw_operator_columns(whole->settings)};
  SKW_TRY(skw_scan_run(pass->context, observation, &scan));
  return flush(pass);
}

static skw_status predict_interval(const prediction *whole, skw_context *context, size_t interval) {
  const size_t planes = skw_range_size(whole->observation->division.channels);
  interval_pass pass = {whole, context,
                        whole->by_interval ? (skw_runners){1, &context} : whole->runners,
                        .planes = skw_allocate(planes, sizeof *pass.planes), .tail = &pass.waiting};
  const skw_status status = pass.planes ? run_pass(&pass, interval) : SKW_ERROR_MEMORY;
  empty(&pass);
  for (size_t p = 0; p < pass.plane_count; p++)
    skw_plane_beam_clear(&pass.planes[p].beam);
  skw_release(pass.planes);
  skw_compressor_destroy(pass.compressor);
  return status;
}

static skw_status run_interval(void *user, size_t runner, size_t item) {
  const prediction *whole = user;
  return predict_interval(whole, whole->runners.contexts[runner],
                          whole->observation->division.intervals.first + item);
}

/* Ranks write in turn, so they all make as many passes as the busiest. */
static skw_status take_turns(const prediction *whole, skw_context *context) {
  const skw_division *own = &whole->observation->division;
  const size_t teams = own->between_teams == SKW_SPLIT_INTERVALS ? own->team_count : 1;
  const size_t passes = (whole->observation->selection.intervals_out + teams - 1) / teams;
  for (size_t i = 0; i < passes; i++) {
    if (i < skw_range_size(own->intervals))
      SKW_TRY(predict_interval(whole, context, own->intervals.first + i));
    SKW_TRY(skw_model_column_end_pass(whole->observation, i + 1 == passes));
  }
  return SKW_OK;
}

/* Each further runner needs its own grid and images, which may take half of the room. */
static skw_status choose_runners(prediction *whole, skw_context *context) {
  const skw_operator_settings *settings = whole->settings;
  const skw_division *own = &whole->observation->division;
  const size_t planes = skw_range_size(own->channels);
  const size_t intervals = skw_rank_count(own->all) == 1 ? skw_range_size(own->intervals) : 1;
  const size_t images = skw_prediction_images(settings) * skw_pixel_count(&settings->geometry);
  const size_t each = settings->memory.grids + images * sizeof(float) + SKW_RECYCLED_BYTES;
  size_t count = 1;
  SKW_TRY(
      skw_runners_wanted(context, planes > intervals ? planes : intervals, (double)each, &count));
  const size_t fitting = 1 + settings->memory.room / 2 / (each + 4 * settings->memory.slab_bytes);
  count = count < fitting ? count : fitting;
  whole->by_interval = count > 1 && intervals >= count;
  whole->room = (settings->memory.room - (count - 1) * each) / (whole->by_interval ? count : 1);
  SKW_TRY(skw_runners_create(context, count, &whole->runners));
  for (size_t r = 0; r < count; r++)
    skw_set_grid_budget(whole->runners.contexts[r], settings->memory.grid_limit);
  return SKW_OK;
}

static skw_status predict_all(prediction *whole, skw_context *context) {
  SKW_TRY(skw_primary(context, &(const skw_processor *){NULL}));
  SKW_TRY(choose_runners(whole, context));
  if (!whole->by_interval)
    return take_turns(whole, context);
  SKW_TRY(skw_runners_share(&whole->runners, skw_range_size(whole->observation->division.intervals),
                            run_interval, whole));
  return skw_model_column_end_pass(whole->observation, true);
}

skw_status skw_predict_models(skw_context *context, skw_observation *observation,
                              const skw_operator_settings *settings,
                              const skw_model_source *source) {
  prediction whole = {observation, settings, .source = source};
  const skw_status status = predict_all(&whole, context);
  skw_runners_release(&whole.runners);
  skw_set_grid_budget(context, 0);
  return status;
}
