#include "vis/store.h"

typedef struct tour {
  skw_slab_store *store;
  const skw_visit *visit;
  skw_slab **tail; /* where the next slab to be kept goes; NULL if none are */
} tour;

void skw_store_clear(skw_slab_store *store) {
  skw_slab_destroy(store->slabs);
  *store = (skw_slab_store){.observation = store->observation, .slab_bytes = store->slab_bytes};
}

void skw_store_keep(skw_slab_store *store, skw_extent extent) {
  skw_store_clear(store);
  store->kept = extent;
}

bool skw_store_covers(const skw_slab_store *store, skw_extent extent) {
  const skw_extent *kept = &store->kept;
  return extent.time_steps.first == kept->time_steps.first &&
         extent.time_steps.end == kept->time_steps.end &&
         extent.channels.first >= kept->channels.first && extent.channels.end <= kept->channels.end;
}

static size_t bytes_of(const skw_slab *slab) {
  return skw_slab_bytes(slab->observation, slab->rows * slab->part_count,
                        slab->rows * slab->channels);
}

/* Shows a slab to the visitor, then keeps or destroys it. */
static skw_status show(tour *state, skw_slab *slab) {
  const skw_visit *visit = state->visit;
  const skw_status status = visit->look(visit->user, slab);
  const bool spent =
      visit->consumes && slab->merged[slab->channels - 1] < visit->extent.channels.end;
  if (state->tail && !spent) {
    *state->tail = slab;
    state->tail = &slab->next;
    state->store->bytes += bytes_of(slab);
  } else {
    skw_slab_destroy(slab);
  }
  return status;
}

static skw_status read_and_show(void *user, skw_slab *slab) {
  tour *state = user;
  skw_span_begin(slab->observation->context, "read samples");
  const skw_status status = skw_slab_read(slab);
  skw_span_end(slab->observation->context);
  if (status == SKW_OK)
    return show(state, slab);
  skw_slab_destroy(slab);
  return status;
}

static skw_status show_kept(tour *state) {
  skw_slab *waiting = state->store->slabs;
  state->store->slabs = NULL;
  skw_status status = SKW_OK;
  while (waiting && status == SKW_OK) {
    skw_slab *slab = waiting;
    waiting = slab->next;
    slab->next = NULL;
    state->store->bytes -= bytes_of(slab);
    status = show(state, slab);
    if (status == SKW_OK)
      status = skw_check_cancelled(state->store->observation->context);
  }
  skw_slab_destroy(waiting);
  return status;
}

skw_status skw_store_visit(skw_slab_store *store, const skw_visit *visit) {
  const bool covered = skw_store_covers(store, visit->extent);
  tour state = {store, visit, covered ? &store->slabs : NULL};
  const skw_scan scan = {.extent = covered ? store->kept : visit->extent,
                         .slab_bytes = store->slab_bytes,
                         .take = read_and_show,
                         .user = &state};
  const skw_status status =
      covered && store->filled ? show_kept(&state) : skw_scan_run(store->observation, &scan);
  if (status != SKW_OK) {
    skw_store_clear(store);
  } else if (covered) {
    store->filled = true;
    if (visit->consumes)
      store->kept.channels.first = visit->extent.channels.end;
  }
  return status;
}
