/* Fits a share into its device's memory, and makes room when that runs out. */
#include "devices/share.h"

/* Rough needs on a device. If they are too low, it runs out of memory and the pieces shrink. */
enum {
  BYTES_PER_SAMPLE = 48, /* its place in the plan, a phasor, value, weight and prediction */
  BYTES_PER_PIXEL = 32,  /* the model, the image and a padded grid */
  SMALLEST_BATCH = 256,
  THINNEST_STRIP = 16
};

size_t skw_row_start(const skw_coordinates *coordinates, size_t sample) {
  size_t start = 0;
  for (size_t b = 0; b < coordinates->block_count; b++) {
    const skw_block *block = &coordinates->blocks[b];
    if (sample < start + block->rows * block->channels)
      return sample - (sample - start) % block->channels;
    start += block->rows * block->channels;
  }
  return start;
}

static double batch_bytes(const skw_share *share) {
  return BYTES_PER_SAMPLE * (double)(share->end - share->first) / (double)share->batches;
}

static double strip_bytes(const skw_share *share) {
  const skw_geometry *geometry = &share->transform->geometry;
  return (double)BYTES_PER_PIXEL * geometry->width * geometry->height / (double)share->strips;
}

/* Halves whichever takes more room. */
static bool shrink(skw_share *share) {
  const bool batch_can = (share->end - share->first) / share->batches >= 2UL * SMALLEST_BATCH;
  const bool strip_can = share->transform->geometry.height / share->strips >= 2UL * THINNEST_STRIP;
  if (strip_can && (!batch_can || strip_bytes(share) > batch_bytes(share)))
    share->strips *= 2;
  else if (batch_can)
    share->batches *= 2;
  return batch_can || strip_can;
}

void skw_share_fit(skw_share *share) {
  const skw_processor *processor = &share->worker->processor;
  const skw_pool *pool = skw_context_pool(processor->context);
  share->batches = share->strips = 1;
  if (processor->memory_limit == 0)
    return;
  const double room = (double)processor->memory_limit -
                      (processor == pool->primary ? (double)skw_pool_reserve(pool) : 0);
  while (batch_bytes(share) + strip_bytes(share) > room && shrink(share))
    ;
  if (!skw_share_is_whole(share))
    skw_log(processor->context, SKW_LOG_VERBOSE, "%s takes %zu batches of samples on %zu strips",
            processor->label, share->batches, share->strips);
}

void skw_share_evict(skw_share *share) {
  if (share->gridder)
    share->worker->processor.backend.gridder->destroy(share->gridder);
  share->gridder = NULL;
  for (skw_attachment *each = share->transform->attachments; each; each = each->next)
    skw_mirror_close(&each->mirrors[skw_share_number(share)]);
}

static bool evict_others(const skw_share *share) {
  bool evicted = false;
  for (skw_transform *other = skw_context_pool(share->transform->context)->transforms; other;
       other = other->next)
    for (skw_share *rival = other->shares; rival < other->shares + other->share_count; rival++)
      if (rival != share && rival->worker == share->worker && rival->gridder) {
        skw_share_evict(rival);
        evicted = true;
      }
  return evicted;
}

bool skw_share_make_room(skw_share *share) {
  const skw_processor *processor = &share->worker->processor;
  if (processor->memory_limit == 0)
    return false;
  if (evict_others(share))
    return true;
  skw_share_evict(share);
  if (!shrink(share))
    return false;
  skw_log(processor->context, SKW_LOG_INFO,
          "%s ran out of memory; trying %zu batches of samples on %zu strips of the image",
          processor->label, share->batches, share->strips);
  return true;
}
