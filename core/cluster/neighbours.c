#include "cluster/neighbours.h"

#include <string.h>

#include "runtime/placement.h"

static skw_listed_gpu *find_gpu(skw_neighbour *rank, const skw_listed_gpu *wanted) {
  for (size_t i = 0; i < rank->gpus.count; i++)
    if (strcmp(rank->gpus.items[i].identity, wanted->identity) == 0)
      return &rank->gpus.items[i];
  return NULL;
}

static size_t count_held(const skw_neighbour *rank) {
  size_t held = 0;
  for (size_t i = 0; i < rank->gpus.count; i++)
    held += rank->gpus.items[i].users > 0;
  return held;
}

static size_t count_users(skw_neighbour *ranks, size_t count, const skw_listed_gpu *gpu) {
  size_t users = 0;
  for (size_t r = 0; r < count; r++) {
    const skw_listed_gpu *seen = find_gpu(&ranks[r], gpu);
    users += seen && seen->users > 0;
  }
  return users;
}

static bool is_far(const skw_neighbour *rank, const skw_listed_gpu *gpu) {
  return gpu->numa_node >= 0 && gpu->numa_node < 64 && !(rank->nodes >> gpu->numa_node & 1);
}

/* To a rank that holds so many, and is near it unless `far` will do. */
static void give_away(skw_neighbour *ranks, size_t count, const skw_listed_gpu *gpu, size_t held,
                      bool far) {
  for (size_t r = 0; r < count; r++) {
    skw_listed_gpu *seen = find_gpu(&ranks[r], gpu);
    if (seen && count_held(&ranks[r]) == held && (far || !is_far(&ranks[r], gpu))) {
      seen->users = 1;
      return;
    }
  }
}

static void deal_round(skw_neighbour *ranks, size_t count, size_t held, bool far) {
  for (size_t r = 0; r < count; r++)
    for (size_t i = 0; i < ranks[r].gpus.count; i++)
      if (count_users(ranks, count, &ranks[r].gpus.items[i]) == 0)
        give_away(ranks, count, &ranks[r].gpus.items[i], held, far);
}

static void share_least_used(skw_neighbour *ranks, size_t count, skw_neighbour *rank) {
  skw_listed_gpu *best = NULL;
  size_t least = SIZE_MAX;
  for (size_t i = 0; i < rank->gpus.count; i++) {
    skw_listed_gpu *gpu = &rank->gpus.items[i];
    const size_t cost = 2 * count_users(ranks, count, gpu) + is_far(rank, gpu);
    if (cost < least) {
      least = cost;
      best = gpu;
    }
  }
  if (best)
    best->users = 1;
}

/* Round by round, so that no rank goes without while another has two. */
void skw_deal_gpus(skw_neighbour *ranks, size_t count) {
  for (size_t held = 0; held < SKW_MAX_WORKERS; held++) {
    deal_round(ranks, count, held, false);
    deal_round(ranks, count, held, true);
  }
  for (size_t r = 0; r < count; r++)
    if (count_held(&ranks[r]) == 0)
      share_least_used(ranks, count, &ranks[r]);
  for (size_t r = 0; r < count; r++)
    for (skw_listed_gpu *gpu = ranks[r].gpus.items; gpu < ranks[r].gpus.items + ranks[r].gpus.count;
         gpu++)
      gpu->users = gpu->users ? count_users(ranks, count, gpu) : 0;
}

/* Ranks with the same CPU mask were not placed by the launcher, so they divide it themselves. */
static skw_status share_cores_and_memory(skw_context *context, skw_ranks *host) {
  cpu_set_t own, *masks = NULL;
  skw_placement_mask(skw_context_placement(context), &own);
  const skw_status status = skw_ranks_gather(host, &own, sizeof own, (void **)&masks);
  size_t part = 0, parts = 0;
  for (size_t r = 0; status == SKW_OK && r < skw_rank_count(host); r++) {
    parts += CPU_EQUAL(&own, &masks[r]) != 0;
    part += CPU_EQUAL(&own, &masks[r]) && r < skw_rank(host);
  }
  skw_release(masks);
  if (status == SKW_OK)
    skw_context_narrow(context, part, parts, skw_rank_count(host));
  return status;
}

static skw_status share_gpus(skw_context *context, skw_ranks *host) {
  skw_neighbour own = {.nodes = skw_placement_nodes(skw_context_placement(context))}, *ranks = NULL;
  skw_pool_list_gpus(context, &own.gpus);
  const skw_status status = skw_ranks_gather(host, &own, sizeof own, (void **)&ranks);
  if (status == SKW_OK) {
    skw_deal_gpus(ranks, skw_rank_count(host));
    skw_context_pool(context)->dealt = ranks[skw_rank(host)].gpus;
  }
  skw_release(ranks);
  return status;
}

skw_status skw_share_host(skw_context *context, skw_ranks *all) {
  skw_ranks *host = NULL;
  skw_status status = skw_ranks_split(all, SKW_SAME_HOST, &host);
  if (status == SKW_OK && skw_rank_count(host) > 1)
    status = share_cores_and_memory(context, host);
  if (status == SKW_OK && skw_rank_count(host) > 1)
    status = share_gpus(context, host);
  skw_ranks_leave(host);
  return status;
}
