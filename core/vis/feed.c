#include "vis/feed.h"

#include "vis/relay.h"

enum { SLABS_BEFORE_RELAY = 2 }; /* for no more, its threads are not worth starting */
enum { SLABS_AHEAD = 1 };        /* beside those that the relay is reading */

typedef struct kept_slab {
  skw_slab *slab;
  skw_range channels; /* of the merged list, from its lowest to its highest */
  size_t bytes, users;
} kept_slab;

typedef struct reading {
  skw_range groups;
  skw_extent extent;
  size_t bytes;
  enum { TOO_LARGE, WAITING, BEGUN, COMPLETE } state;
  size_t count;
  kept_slab *slabs;
} reading;

typedef struct group_state {
  reading *from;
  bool consumed;
} group_state;

struct skw_feed {
  skw_observation *observation;
  const skw_plane_group *groups;
  skw_feed_settings settings;
  size_t reading_count;
  reading *readings;
  group_state *states;

  skw_monitor monitor; /* for all that changes */
  size_t promised;     /* bytes, to the readings that have begun */
  size_t held;
  size_t reached; /* runners have come to the groups before this */
};

static bool overlap(skw_range a, skw_range b) {
  return a.first < b.end && b.first < a.end;
}

static skw_extent extent_of(const skw_feed *feed, skw_range groups) {
  skw_plane_group all = feed->groups[groups.first];
  all.channels.end = feed->groups[groups.end - 1].channels.end;
  return skw_group_extent(feed->observation, all);
}

static size_t bytes_of(const skw_feed *feed, skw_range groups) {
  return skw_slab_bytes(feed->observation, feed->settings.columns,
                        skw_observation_measure(feed->observation, extent_of(feed, groups)));
}

static reading plan_reading(const skw_feed *feed, size_t first, size_t count) {
  skw_range groups = {first, first + 1};
  while (!feed->settings.shares_room && groups.end < count &&
         feed->groups[groups.end].interval == feed->groups[first].interval &&
         bytes_of(feed, (skw_range){first, groups.end + 1}) <= feed->settings.bytes)
    groups.end++;
  const size_t bytes = bytes_of(feed, groups);
  return (reading){groups, extent_of(feed, groups), bytes,
                   bytes <= feed->settings.bytes ? WAITING : TOO_LARGE, .count = 0};
}

skw_status skw_feed_create(skw_observation *observation, const skw_plane_group *groups,
                           size_t count, const skw_feed_settings *settings, skw_feed **created) {
  skw_feed *feed = *created = skw_allocate(1, sizeof *feed);
  if (!feed)
    return SKW_ERROR_MEMORY;
  *feed = (skw_feed){observation,
                     groups,
                     *settings,
                     .readings = skw_allocate(count, sizeof(reading)),
                     .states = skw_allocate(count, sizeof(group_state)),
                     .monitor = SKW_MONITOR_INIT};
  if (!feed->readings || !feed->states)
    return SKW_ERROR_MEMORY;
  for (size_t g = 0; g < count;) {
    reading *next = &feed->readings[feed->reading_count++];
    *next = plan_reading(feed, g, count);
    while (g < next->groups.end)
      feed->states[g++] = (group_state){next, false};
  }
  return SKW_OK;
}

void skw_feed_destroy(skw_feed *feed) {
  if (!feed)
    return;
  for (size_t r = 0; r < feed->reading_count; r++) {
    for (size_t s = 0; s < feed->readings[r].count; s++)
      skw_slab_destroy(feed->readings[r].slabs[s].slab);
    skw_release(feed->readings[r].slabs);
  }
  skw_release(feed->readings);
  skw_release(feed->states);
  skw_release(feed);
}

/* A scan that keeps its slabs in a reading, or else shows each to a visitor and lets it go. */
typedef struct scanning {
  skw_feed *feed;
  skw_context *context;
  reading *kept;
  const skw_visit *visit;
  bool without_values;
  size_t slabs;
  skw_relay relay; /* without a context while the scan reads each slab itself */
} scanning;

static skw_status append(skw_feed *feed, reading *to, const kept_slab *kept) {
  kept_slab *longer = skw_grow(to->slabs, to->count + 1, sizeof *longer);
  if (!longer)
    return SKW_ERROR_MEMORY;
  to->slabs = longer;
  to->slabs[to->count++] = *kept;
  feed->held += kept->bytes;
  return SKW_OK;
}

static skw_status keep(skw_feed *feed, skw_context *context, reading *to, skw_slab *slab) {
  const skw_amount amount = {slab->rows * slab->part_count, slab->rows * slab->channels};
  kept_slab kept = {slab,
                    {slab->merged[0], (size_t)slab->merged[slab->channels - 1] + 1},
                    skw_slab_bytes(feed->observation, feed->settings.columns, amount),
                    0};
  for (size_t g = to->groups.first; g < to->groups.end; g++)
    kept.users += overlap(kept.channels, extent_of(feed, (skw_range){g, g + 1}).channels);
  skw_monitor_enter(&feed->monitor);
  skw_status status = SKW_OK;
  while (status == SKW_OK && feed->settings.weighs_apart &&
         feed->held >= SLABS_AHEAD * feed->settings.slab_bytes)
    status = skw_monitor_wait(&feed->monitor, context);
  if (status == SKW_OK)
    status = append(feed, to, &kept);
  skw_monitor_leave(&feed->monitor, true);
  return status;
}

static skw_status pass_on(void *user, skw_slab *slab) {
  const scanning *state = user;
  const skw_status status = state->kept ? keep(state->feed, state->context, state->kept, slab)
                                        : state->visit->look(state->visit->user, slab);
  if (status != SKW_OK || !state->kept)
    skw_slab_destroy(slab);
  return status;
}

static skw_status take_slab(void *user, skw_slab *slab) {
  scanning *state = user;
  if (state->slabs++ == SLABS_BEFORE_RELAY && state->kept && state->feed->settings.has_reader) {
    state->relay = (skw_relay){state->context, pass_on, .user = state};
    const skw_status begun = skw_relay_begin(&state->relay);
    if (begun != SKW_OK) {
      skw_slab_destroy(slab);
      return begun;
    }
  }
  if (state->relay.context)
    return skw_relay_put(&state->relay, slab);
  const skw_status status =
      SKW_TIMED(state->context, "read samples", skw_slab_read(state->context, slab));
  if (status == SKW_OK)
    return pass_on(user, slab);
  skw_slab_destroy(slab);
  return status;
}

static skw_status settle(void *user) {
  scanning *state = user;
  return state->relay.context ? skw_relay_drain(&state->relay) : SKW_OK;
}

static skw_status scan(scanning state, skw_extent extent) {
  const skw_feed_settings *settings = &state.feed->settings;
  const unsigned columns = state.without_values ? SKW_SLAB_NO_VALUES : settings->columns;
  const skw_scan pass = {extent, settings->slab_bytes, false, take_slab, &state, columns, settle};
  const skw_status status = skw_scan_run(state.context, state.feed->observation, &pass);
  return state.relay.context ? skw_relay_end(&state.relay, status) : status;
}

static skw_status fill(skw_feed *feed, skw_context *context, reading *begun) {
  SKW_TRY(scan((scanning){feed, context, .kept = begun}, begun->extent));
  skw_monitor_enter(&feed->monitor);
  begun->state = COMPLETE;
  /* Slabs give back what they really took, so a wrong estimate must not stay in the account. */
  for (size_t s = 0; s < begun->count; s++)
    feed->promised += begun->slabs[s].bytes;
  feed->promised -= begun->bytes;
  skw_monitor_leave(&feed->monitor, true);
  return SKW_OK;
}

static void begin(skw_feed *feed, reading *next) {
  next->state = BEGUN;
  feed->promised += next->bytes;
}

skw_status skw_feed_read(skw_feed *feed, skw_context *context) {
  for (reading *next = feed->readings; next < feed->readings + feed->reading_count; next++) {
    if (next->bytes > feed->settings.bytes)
      continue;
    skw_status status = SKW_OK;
    skw_monitor_enter(&feed->monitor);
    while (status == SKW_OK && (feed->promised + next->bytes > feed->settings.bytes ||
                                next->groups.first >= feed->reached + feed->settings.ahead))
      status = skw_monitor_wait(&feed->monitor, context);
    begin(feed, next);
    skw_monitor_leave(&feed->monitor, false);
    SKW_TRY(status);
    SKW_TRY(SKW_TIMED(context, "read ahead", fill(feed, context, next)));
  }
  return SKW_OK;
}

/* The next slab from `place` on that has some of the channels; NULL after the last. */
static skw_status await_slab(skw_feed *feed, skw_context *context, const reading *from,
                             skw_range channels, size_t *place, skw_slab **slab) {
  skw_status status = skw_check_cancelled(context);
  *slab = NULL;
  skw_monitor_enter(&feed->monitor);
  while (status == SKW_OK && !*slab && (*place < from->count || from->state != COMPLETE))
    if (*place == from->count)
      status = skw_monitor_wait(&feed->monitor, context);
    else if (overlap(from->slabs[(*place)++].channels, channels))
      *slab = from->slabs[*place - 1].slab;
  skw_monitor_leave(&feed->monitor, false);
  return status;
}

static void let_go(skw_feed *feed, reading *from, size_t place) {
  skw_slab *spent = NULL;
  skw_monitor_enter(&feed->monitor);
  kept_slab *kept = &from->slabs[place];
  if (--kept->users == 0) {
    spent = kept->slab;
    kept->slab = NULL;
    feed->held -= kept->bytes;
    feed->promised -= kept->bytes;
  }
  skw_monitor_leave(&feed->monitor, spent != NULL);
  skw_slab_destroy(spent);
}

static skw_status show_kept(skw_feed *feed, skw_context *context, reading *from,
                            const skw_visit *visit) {
  for (size_t place = 0;;) {
    skw_slab *slab = NULL;
    SKW_TRY(await_slab(feed, context, from, visit->extent.channels, &place, &slab));
    if (!slab)
      return SKW_OK;
    SKW_TRY(visit->look(visit->user, slab));
    if (visit->consumes)
      let_go(feed, from, place - 1);
  }
}

skw_status skw_feed_visit(skw_feed *feed, skw_context *context, const skw_visit *visit) {
  const skw_feed_settings *settings = &feed->settings;
  group_state *own = &feed->states[visit->group];
  if (settings->weighs_apart && !(visit->consumes && settings->has_reader)) {
    own->consumed |= visit->consumes;
    return scan((scanning){feed, context, .visit = visit, !own->consumed}, visit->extent);
  }
  reading *from = own->from;
  const skw_range wanted = visit->extent.channels, has = from->extent.channels;
  skw_monitor_enter(&feed->monitor);
  const bool kept = from->state != TOO_LARGE && !own->consumed && wanted.first >= has.first &&
                    wanted.end <= has.end;
  const bool reads = kept && from->state == WAITING && !settings->has_reader;
  if (reads)
    begin(feed, from);
  own->consumed |= visit->consumes;
  feed->reached = visit->group < feed->reached ? feed->reached : visit->group + 1;
  skw_monitor_leave(&feed->monitor, true);
  if (!kept)
    return scan((scanning){feed, context, .visit = visit}, visit->extent);
  if (reads)
    SKW_TRY(fill(feed, context, from));
  return show_kept(feed, context, from, visit);
}

size_t skw_feed_room_taken(const skw_feed *feed) {
  return feed->settings.shares_room ? feed->held : 0;
}

bool skw_feed_weighs_apart(const skw_feed *feed) {
  return feed->settings.weighs_apart;
}
