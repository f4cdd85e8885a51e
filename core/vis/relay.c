#include "vis/relay.h"

#include "runtime/placement.h"

enum { READERS = 2 };

/* Gives NULL once there are no more. */
static skw_status claim(skw_relay *relay, skw_slab **slab, size_t *turn) {
  skw_status status = SKW_OK;
  skw_monitor_enter(&relay->monitor);
  while (status == SKW_OK && !relay->offered && !relay->closed)
    status = skw_monitor_wait(&relay->monitor, relay->context);
  *slab = relay->offered;
  *turn = relay->claimed;
  relay->claimed += *slab != NULL;
  relay->offered = NULL;
  skw_monitor_leave(&relay->monitor, true);
  return status;
}

static skw_status await_passed(skw_relay *relay, size_t count) {
  skw_status status = SKW_OK;
  skw_monitor_enter(&relay->monitor);
  while (status == SKW_OK && relay->passed < count)
    status = skw_monitor_wait(&relay->monitor, relay->context);
  skw_monitor_leave(&relay->monitor, false);
  return status;
}

static skw_status read_slabs(void *user) {
  skw_relay *relay = user;
  skw_context *context = relay->context;
  skw_placement_spread(skw_context_placement(context), skw_context_threads(context));
  for (;;) {
    skw_slab *slab = NULL;
    size_t turn = 0;
    skw_status status = claim(relay, &slab, &turn);
    if (status == SKW_OK && slab)
      status = SKW_TIMED(context, "read samples", skw_slab_read(context, slab));
    if (status == SKW_OK && slab)
      status = await_passed(relay, turn);
    if (status != SKW_OK || !slab) {
      skw_slab_destroy(slab);
      return status;
    }
    SKW_TRY(relay->take(relay->user, slab));
    skw_monitor_enter(&relay->monitor);
    relay->passed++;
    skw_monitor_leave(&relay->monitor, true);
  }
}

skw_status skw_relay_begin(skw_relay *relay) {
  relay->crew = skw_crew_begin(relay->context);
  relay->monitor = (skw_monitor)SKW_MONITOR_INIT;
  for (int reader = 0; reader < READERS; reader++)
    SKW_TRY(skw_crew_add(&relay->crew, read_slabs, relay));
  return SKW_OK;
}

skw_status skw_relay_put(skw_relay *relay, skw_slab *slab) {
  skw_status status = SKW_OK;
  skw_monitor_enter(&relay->monitor);
  while (status == SKW_OK && relay->offered)
    status = skw_monitor_wait(&relay->monitor, relay->context);
  if (status == SKW_OK) {
    relay->offered = slab;
    relay->given++;
  }
  skw_monitor_leave(&relay->monitor, true);
  if (status != SKW_OK)
    skw_slab_destroy(slab);
  return status;
}

skw_status skw_relay_drain(skw_relay *relay) {
  return await_passed(relay, relay->given);
}

skw_status skw_relay_end(skw_relay *relay, skw_status own) {
  skw_monitor_enter(&relay->monitor);
  relay->closed = true;
  skw_monitor_leave(&relay->monitor, true);
  const skw_status status = skw_crew_end(&relay->crew, own);
  skw_slab_destroy(relay->offered);
  return status;
}
