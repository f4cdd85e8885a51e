#include "products/photometry/store.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Each interval has the mean of its channels before them. */
static size_t place_of(const skw_names *names, skw_plane_index index) {
  const size_t means = names->channels > 1, channel = (size_t)index.channel + means;
  return ((size_t)index.interval * (names->channels + means) + channel) *
             names->polarization_count +
         (size_t)index.polarization;
}

static size_t places_of(const skw_names *names) {
  return names->intervals * (names->channels + (names->channels > 1)) * names->polarization_count;
}

skw_status skw_store_open(const char *path, const skw_names *names, size_t targets,
                          skw_store *store) {
  store->names = names;
  store->targets = targets;
  store->planes = skw_allocate_zeroed(places_of(names), sizeof *store->planes);
  return store->planes ? skw_output_begin(path, &store->file) : SKW_ERROR_MEMORY;
}

void skw_store_close(skw_store *store) {
  skw_output_discard(&store->file);
  skw_release(store->planes);
}

static skw_status transfer(const skw_store *store, bool writes, size_t place, skw_range targets,
                           skw_measurement *values) {
  const size_t bytes = skw_range_size(targets) * sizeof *values;
  const size_t start = (place * store->targets + targets.first) * sizeof *values;
  const int error = skw_output_transfer(&store->file, writes, start, values, bytes);
  if (error)
    return skw_fail(SKW_ERROR_OUTPUT, "cannot keep the measurements for %s: %s", store->file.path,
                    strerror(error));
  return SKW_OK;
}

skw_status skw_store_put(const skw_store *store, skw_plane_index index, skw_measured_plane plane,
                         const skw_measurement *values) {
  const size_t place = place_of(store->names, index);
  plane.stored = true;
  store->planes[place] = plane;
  return transfer(store, true, place, (skw_range){0, store->targets}, (skw_measurement *)values);
}

const skw_measured_plane *skw_store_plane(const skw_store *store, skw_plane_index index) {
  return &store->planes[place_of(store->names, index)];
}

skw_status skw_store_get(const skw_store *store, skw_plane_index index, skw_range targets,
                         skw_measurement *values) {
  return transfer(store, false, place_of(store->names, index), targets, values);
}

/* What goes before a plane's values. One that is not `stored` ends a rank's planes. */
typedef struct heading {
  size_t place;
  skw_measured_plane plane;
} heading;

static skw_status send_planes(const skw_store *store, skw_ranks *ranks, skw_measurement *values) {
  for (size_t place = 0; store->planes && place < places_of(store->names); place++) {
    if (!store->planes[place].stored)
      continue;
    SKW_TRY(transfer(store, false, place, (skw_range){0, store->targets}, values));
    SKW_TRY(skw_ranks_send(ranks, 0, &(heading){place, store->planes[place]}, sizeof(heading)));
    SKW_TRY(skw_ranks_send(ranks, 0, values, store->targets * sizeof *values));
  }
  return skw_ranks_send(ranks, 0, &(heading){0}, sizeof(heading));
}

static skw_status receive_planes(const skw_store *store, skw_ranks *ranks,
                                 skw_measurement *values) {
  for (size_t rank = 1; rank < skw_rank_count(ranks);) {
    heading next;
    SKW_TRY(skw_ranks_receive(ranks, rank, &next, sizeof next));
    if (!next.plane.stored) {
      rank++;
      continue;
    }
    store->planes[next.place] = next.plane;
    SKW_TRY(skw_ranks_receive(ranks, rank, values, store->targets * sizeof *values));
    SKW_TRY(transfer(store, true, next.place, (skw_range){0, store->targets}, values));
  }
  return SKW_OK;
}

skw_status skw_store_gather(const skw_store *store, skw_ranks *ranks) {
  skw_measurement *values = skw_allocate(store->targets, sizeof *values);
  if (!values)
    return SKW_ERROR_MEMORY;
  const skw_status status =
      (skw_rank(ranks) > 0 ? send_planes : receive_planes)(store, ranks, values);
  skw_release(values);
  return status;
}
