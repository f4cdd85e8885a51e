#include "vis/scan.h"

#include <stdlib.h>
#include <string.h>

/* Windows are stacked up to this width. Beyond it, a slab would be left with too few rows. */
enum { STACKED_CHANNELS = 2048 };

/* A scan of one input. */
typedef struct pass {
  skw_context *context;
  skw_observation *observation;
  const skw_scan *scan;
  skw_input *input;
  uint8_t *windows;  /* those with channels in the extent */
  skw_chunk *chunks; /* room for one batch */
  uint64_t samples_done, samples;
} pass;

static skw_range channels_of(const pass *state, size_t window) {
  return skw_input_channels(state->input, window, state->scan->extent.channels);
}

static int by_first_channel(const void *left, const void *right, void *user) {
  const skw_window_map *maps = ((const pass *)user)->input->maps;
  const uint32_t a = maps[((const skw_chunk *)left)->window].merged[0];
  const uint32_t b = maps[((const skw_chunk *)right)->window].merged[0];
  return (a > b) - (a < b);
}

/* Passes on a slab, if there is one, and leaves NULL in its place. */
static skw_status hand_over(pass *state, skw_slab **slab) {
  skw_slab *full = *slab;
  *slab = NULL;
  if (!full)
    return SKW_OK;
  state->samples_done += full->rows * full->channels;
  state->observation->samples_scanned += full->rows * full->channels;
  SKW_TRY(state->scan->take(state->scan->user, full));
  skw_progress(state->context, state->scan->for_model ? "predicting" : "reading",
               (double)state->samples_done, (double)state->samples);
  return SKW_OK;
}

static skw_status add_chunk(pass *state, const skw_chunk *chunk, skw_slab **stack) {
  skw_slab *next = NULL;
  skw_span_begin(state->context, "read coordinates");
  const skw_slab_request request = {state->observation, state->input, state->scan->extent.channels,
                                    state->scan->columns};
  skw_status status = skw_slab_create(state->context, &request, chunk, &next);
  skw_span_end(state->context);
  SKW_TRY(status);
  if (*stack && (*stack)->channels + next->channels <= STACKED_CHANNELS &&
      skw_slab_can_stack(*stack, next)) {
    status = skw_slab_stack(*stack, next);
    skw_slab_destroy(next);
  } else {
    status = hand_over(state, stack);
    *stack = next;
  }
  return status;
}

static skw_status scan_batch(pass *state, const skw_batch *batch) {
  memcpy(state->chunks, batch->chunks, batch->chunk_count * sizeof *state->chunks);
  qsort_r(state->chunks, batch->chunk_count, sizeof *state->chunks, by_first_channel, state);
  skw_slab *stack = NULL;
  skw_status status = SKW_OK;
  for (size_t c = 0; status == SKW_OK && c < batch->chunk_count; c++)
    status = add_chunk(state, &state->chunks[c], &stack);
  if (status == SKW_OK)
    status = hand_over(state, &stack);
  skw_slab_destroy(stack);
  return status;
}

/* Marks the windows to read, and returns how many rows their slabs may have. */
static size_t choose_windows(pass *state) {
  size_t windows = 0, total = 0, widest_slab = STACKED_CHANNELS;
  for (size_t window = 0; window < state->input->reader->info->window_count; window++) {
    const size_t channels = skw_range_size(channels_of(state, window));
    state->windows[window] = channels > 0;
    windows += channels > 0;
    total += channels;
    widest_slab = channels > widest_slab ? channels : widest_slab;
  }
  const size_t row_bytes =
      skw_slab_bytes(state->observation, state->scan->columns,
                     (skw_amount){windows + 1, total < widest_slab ? total : widest_slab});
  return row_bytes < state->scan->slab_bytes ? state->scan->slab_bytes / row_bytes : 1;
}

static skw_status scan_input(pass *state) {
  const size_t window_count = state->input->reader->info->window_count;
  skw_batches batches = {0};
  state->windows = skw_allocate(window_count, 1);
  state->chunks = skw_allocate(window_count, sizeof *state->chunks);
  skw_status status = state->windows && state->chunks ? SKW_OK : SKW_ERROR_MEMORY;
  if (status == SKW_OK)
    status = skw_input_batches(state->input, state->windows, state->scan->extent.time_steps,
                               choose_windows(state), &batches);
  for (size_t b = 0; status == SKW_OK && b < batches.count; b++)
    status = scan_batch(state, &batches.batches[b]);
  skw_batches_release(&batches);
  skw_release(state->chunks);
  skw_release(state->windows);
  SKW_TRY(status);
  if (state->scan->settle)
    SKW_TRY(state->scan->settle(state->scan->user));
  (void)pthread_rwlock_rdlock(&state->observation->rows_lock);
  status = skw_reader_check_unchanged(state->input->reader);
  (void)pthread_rwlock_unlock(&state->observation->rows_lock);
  return status;
}

skw_status skw_scan_run(skw_context *context, skw_observation *observation, const skw_scan *scan) {
  pass state = {context, observation, scan,
                .samples = skw_observation_measure(observation, scan->extent).samples};
  for (size_t i = 0; i < observation->input_count; i++) {
    state.input = &observation->inputs[i];
    if (!scan->for_model || state.input->takes_model)
      SKW_TRY(scan_input(&state));
  }
  return SKW_OK;
}
