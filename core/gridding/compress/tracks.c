#include "gridding/tracks.h"

#include <math.h>

#include "gridding/compress/compressor.h"
#include "gridding/compress/runs.h"
#include "math/coordinates.h"
#include "runtime/error.h"
#include "runtime/memory.h"

enum { CURVE_POINTS = 4, RETRY_CLASSES = 2, TRACKS_A_JOB = 32 };

/* Of the nodes, to pay for copying them: before one or two passes, and before many. */
static const double least_saving = 0.15, least_saving_in_cycles = 0.05;
/* The nodes carry a little more than the fastest phase, and so many turns beyond that, for the
 * bend of the track. */
static const double speed_margin = 1.06, bend_turns = 0.02;

/* The rows of one baseline that have the same channels. */
typedef struct track {
  uint32_t first, count;
  int speed;        /* its class */
  size_t kept, row; /* how many rows stand for it, and the first of them in its kind's block */
} track;

struct skw_tracks {
  skw_compressor *compressor;
  const skw_run_loops *loops;
  skw_baselines baselines;
  skw_channel_list *steps; /* the times, as if they were channels */
  size_t count;
  track *items;
  bool *replaced;      /* beside the baselines' rows; set at the first of each run that is */
  size_t *block_of;    /* for each kind, in the next */
  size_t *first_nodes; /* of each of these: */
  skw_block *blocks;
  skw_coordinates nodes;
  double *uvw;
};

static uint32_t kind_of(const skw_tracks *tracks, const track *t) {
  return tracks->baselines.rows[t->first].kind;
}

/* Only counts them until they have their memory. */
static void cut_tracks(skw_tracks *tracks) {
  const skw_baselines *all = &tracks->baselines;
  tracks->count = 0;
  for (uint32_t b = 0, first = 0; b < all->count; first = all->ends[b++])
    for (uint32_t end = first; first < all->ends[b] && all->rows[first].kind != SKW_MASKED_KIND;
         first = end) {
      while (end < all->ends[b] && all->rows[end].kind == all->rows[first].kind)
        end++;
      if (tracks->items)
        tracks->items[tracks->count] = (track){.first = first, .count = end - first};
      tracks->count++;
    }
}

/* The turns that a metre of u, v or w can make, at the track's highest frequency. */
static void find_reach(const skw_tracks *tracks, const track *t, double reach[3]) {
  const skw_compressor *compressor = tracks->compressor;
  const skw_block *block = &tracks->baselines.blocks[kind_of(tracks, t)];
  const bool both_ways = compressor->compression == SKW_COMPRESS_RESIDUALS;
  double highest = 0;
  for (size_t c = 0; c < block->channels; c++)
    highest = block->wavenumbers[c] > highest ? block->wavenumbers[c] : highest;
  for (int axis = 0; axis < 3; axis++)
    reach[axis] =
        highest * fmax(compressor->extreme[axis], both_ways ? compressor->range[axis] : 0);
}

/* It is only an estimate, since every run is tried. */
static int speed_of(const skw_tracks *tracks, const track *t) {
  const skw_baselines *all = &tracks->baselines;
  const skw_track_row *rows = all->rows + t->first;
  if (t->count <= CURVE_POINTS || rows[t->count - 1].step == SKW_NO_STEP)
    return SKW_CLASS_UNCOMPRESSED;
  double reach[3], fastest = 0;
  find_reach(tracks, t, reach);
  const uint32_t stride = 1 + t->count / 16;
  for (uint32_t i = 0; i + stride < t->count; i += stride) {
    const double *from = skw_row_uvw(all, &rows[i]), *to = skw_row_uvw(all, &rows[i + stride]);
    const double *slopes = tracks->compressor->slopes, w = to[2] - from[2];
    const double turns = fabs(to[0] - from[0] - slopes[0] * w) * reach[0] +
                         fabs(to[1] - from[1] - slopes[1] * w) * reach[1] + fabs(w) * reach[2];
    const double speed = turns / (all->times[rows[i + stride].step] - all->times[rows[i].step]);
    fastest = speed > fastest ? speed : fastest;
  }
  return skw_class_of_turns(speed_margin * fastest * tracks->steps->width + bend_turns);
}

static skw_run_of_rows start_runs(const skw_tracks *tracks, const track *t) {
  return (skw_run_of_rows){&tracks->baselines, tracks->baselines.rows + t->first, 0,
                           tracks->steps->schemes[t->speed].pieces};
}

static bool next_run(const skw_tracks *tracks, const track *t, skw_run_of_rows *run) {
  run->rows += run->count;
  const size_t left = (size_t)(tracks->baselines.rows + t->first + t->count - run->rows);
  run->count = left;
  if (left == 0 || t->speed == SKW_CLASS_UNCOMPRESSED)
    return left > 0;
  while (run->piece->first_channel + run->piece->channels <= run->rows->step)
    run->piece++;
  const size_t end = run->piece->first_channel + run->piece->channels;
  for (run->count = 1; run->count < left && run->rows[run->count].step < end;)
    run->count++;
  return true;
}

static bool may_shrink(const skw_run_of_rows *run) {
  return run->piece->to_nodes && run->count > run->piece->nodes && run->count >= CURVE_POINTS;
}

static bool *replaced_flag(const skw_tracks *tracks, const skw_run_of_rows *run) {
  return &tracks->replaced[run->rows - tracks->baselines.rows];
}

/* Each node lies on the cubic through the rows around it. */
static void place_nodes(const skw_tracks *tracks, const track *t, const skw_run_of_rows *run,
                        double *uvw) {
  const double *steps = tracks->steps->wavenumbers;
  const double *times = tracks->steps->schemes[t->speed].wavenumbers + run->piece->first_node;
  const skw_track_row *near = run->rows, *last = run->rows + run->count - CURVE_POINTS;
  for (size_t j = 0; j < run->piece->nodes; j++, uvw += 3) {
    while (near < last && steps[near[2].step] < times[j])
      near++;
    uvw[0] = uvw[1] = uvw[2] = 0;
    for (int i = 0; i < CURVE_POINTS; i++) {
      double above = 1, below = 1;
      for (int other = 1; other < CURVE_POINTS; other++) {
        const double time = steps[near[(i + other) % CURVE_POINTS].step];
        above *= times[j] - time;
        below *= steps[near[i].step] - time;
      }
      const double *own = skw_row_uvw(run->baselines, &near[i]), weight = above / below;
      for (int axis = 0; axis < 3; axis++)
        uvw[axis] += weight * own[axis];
    }
  }
}

/* Sets how many rows stand for the track: if `tries`, truly, and otherwise at the best. */
static void count_kept(const skw_tracks *tracks, track *t, bool tries) {
  double reach[3], uvw[3 * SKW_FIT_MAX_NODES];
  find_reach(tracks, t, reach);
  t->kept = 0;
  for (skw_run_of_rows run = start_runs(tracks, t); next_run(tracks, t, &run);) {
    bool replaced = may_shrink(&run);
    if (replaced && tries) {
      place_nodes(tracks, t, &run, uvw);
      replaced = tracks->loops->holds(&run, uvw, reach, tracks->compressor->slopes,
                                      tracks->compressor->bases.tolerance);
    }
    *replaced_flag(tracks, &run) = replaced;
    t->kept += replaced ? run.piece->nodes : run.count;
  }
}

/* A long track bends more than the margins allow for, and may hold with more nodes. */
static int next_speed(int speed) {
  return speed + RETRY_CLASSES < SKW_CLASS_UNCOMPRESSED ? speed + RETRY_CLASSES : speed;
}

static void try_track(const skw_tracks *tracks, track *t) {
  const size_t best = t->kept;
  count_kept(tracks, t, true);
  if (t->kept == best)
    return;
  const track first = *t;
  t->speed = next_speed(t->speed);
  count_kept(tracks, t, true);
  if (t->kept > first.kept) {
    *t = first;
    count_kept(tracks, t, true);
  }
}

static bool saves_enough(const skw_tracks *tracks, bool tries) {
  double saved = 0, all = 0;
#pragma omp parallel for num_threads(tracks->compressor->services->threads)                        \
    schedule(dynamic, TRACKS_A_JOB) reduction(+ : saved, all)
  for (size_t i = 0; i < tracks->count; i++) {
    track *t = &tracks->items[i];
    const double channels = (double)tracks->baselines.blocks[kind_of(tracks, t)].channels;
    if (tries)
      try_track(tracks, t);
    else
      count_kept(tracks, t, false);
    saved += channels * (double)(t->count - t->kept);
    all += channels * t->count;
  }
  const bool cycles = tracks->compressor->compression == SKW_COMPRESS_RESIDUALS;
  return saved > (cycles ? least_saving_in_cycles : least_saving) * all;
}

/* From a near origin, so that the nodes between them keep their precision. */
static skw_status list_steps(skw_tracks *tracks) {
  skw_baselines *all = &tracks->baselines;
  const double origin = all->times[0] - 1;
  for (size_t i = 0; i < all->step_count; i++)
    all->times[i] -= origin;
  return skw_channel_list_create(
      &(skw_block){.channels = all->step_count, .wavenumbers = all->times}, &tracks->steps);
}

static skw_status design(skw_tracks *tracks, bool *pays) {
  skw_compressor *compressor = tracks->compressor;
  SKW_TRY(list_steps(tracks));
  cut_tracks(tracks);
  tracks->items = skw_allocate(tracks->count, sizeof *tracks->items);
  tracks->replaced =
      skw_allocate(tracks->baselines.ends[tracks->baselines.count - 1], sizeof *tracks->replaced);
  if (!tracks->items || !tracks->replaced)
    return SKW_ERROR_MEMORY;
  cut_tracks(tracks);
#pragma omp parallel for num_threads(compressor->services->threads) schedule(dynamic, TRACKS_A_JOB)
  for (size_t i = 0; i < tracks->count; i++)
    tracks->items[i].speed = speed_of(tracks, &tracks->items[i]);
  for (const track *t = tracks->items; t < tracks->items + tracks->count; t++) {
    const skw_scheme *scheme = NULL;
    SKW_TRY(skw_compressor_scheme(compressor, tracks->steps, t->speed, &scheme));
    SKW_TRY(skw_compressor_scheme(compressor, tracks->steps, next_speed(t->speed), &scheme));
  }
  if (!saves_enough(tracks, false))
    return SKW_OK;
#pragma omp parallel for num_threads(compressor->services->threads) schedule(dynamic)
  for (int speed = 0; speed < SKW_ROW_CLASSES; speed++)
    if (tracks->steps->schemes[speed].pieces)
      skw_scheme_fill(&compressor->bases, tracks->steps->wavenumbers,
                      &tracks->steps->schemes[speed]);
  *pays = saves_enough(tracks, true);
  return SKW_OK;
}

static void place_rows(const skw_tracks *tracks, const track *t) {
  const skw_block *block = &tracks->blocks[tracks->block_of[kind_of(tracks, t)]];
  double *uvw = tracks->uvw + (block->uvw - tracks->uvw) + 3 * t->row;
  for (skw_run_of_rows run = start_runs(tracks, t); next_run(tracks, t, &run);)
    if (*replaced_flag(tracks, &run)) {
      place_nodes(tracks, t, &run, uvw);
      uvw += 3 * run.piece->nodes;
    } else {
      for (size_t i = 0; i < run.count; i++, uvw += 3)
        memcpy(uvw, skw_row_uvw(run.baselines, &run.rows[i]), 3 * sizeof *uvw);
    }
}

/* A block for each kind. */
static skw_status lay_out(skw_tracks *tracks, size_t old_blocks) {
  tracks->block_of = skw_allocate(old_blocks, sizeof *tracks->block_of);
  tracks->first_nodes = skw_allocate(old_blocks, sizeof *tracks->first_nodes);
  skw_block *blocks = tracks->blocks = skw_allocate_zeroed(old_blocks, sizeof *blocks);
  if (!tracks->block_of || !tracks->first_nodes || !blocks)
    return SKW_ERROR_MEMORY;
  size_t rows = 0, count = 0;
  for (track *t = tracks->items; t < tracks->items + tracks->count; t++) {
    t->row = blocks[kind_of(tracks, t)].rows;
    blocks[kind_of(tracks, t)].rows += t->kept;
    rows += t->kept;
  }
  if (!(tracks->uvw = skw_allocate(rows, 3 * sizeof *tracks->uvw)))
    return SKW_ERROR_MEMORY;
  for (size_t kind = 0, row = 0, node = 0; kind < old_blocks; kind++) {
    const skw_block *old = &tracks->baselines.blocks[kind];
    const size_t own = blocks[kind].rows;
    if (own == 0)
      continue;
    tracks->block_of[kind] = count;
    tracks->first_nodes[count] = node;
    blocks[count++] =
        (skw_block){own, old->channels, tracks->uvw + 3 * row, old->wavenumbers, NULL, NULL};
    row += own;
    node += own * old->channels;
  }
  tracks->nodes = (skw_coordinates){sizeof tracks->nodes, count, blocks};
#pragma omp parallel for num_threads(tracks->compressor->services->threads)                        \
    schedule(dynamic, TRACKS_A_JOB)
  for (size_t i = 0; i < tracks->count; i++)
    place_rows(tracks, &tracks->items[i]);
  return SKW_OK;
}

skw_status skw_tracks_create(skw_compressor *compressor, const skw_coordinates *nodes,
                             const float *mask, skw_tracks **tracks) {
  *tracks = NULL;
  if (compressor->compression == SKW_COMPRESS_NOTHING)
    return SKW_OK;
  skw_tracks *made = skw_allocate_zeroed(1, sizeof *made);
  if (!made)
    return SKW_ERROR_MEMORY;
  made->compressor = compressor;
  made->loops = SKW_PICK_VARIANT(compressor->services->isa, skw_run_loops);
  bool pays = false;
  skw_status status =
      skw_baselines_sort(compressor->services->threads, nodes, mask, &made->baselines);
  if (status == SKW_OK && made->baselines.count)
    status = design(made, &pays);
  if (status == SKW_OK && pays)
    status = lay_out(made, nodes->block_count);
  if (status == SKW_OK && pays)
    *tracks = made;
  else
    skw_tracks_destroy(made);
  return status;
}

void skw_tracks_settle(skw_tracks *tracks) {
  skw_baselines_clear(&tracks->baselines);
  skw_channel_list_destroy(tracks->steps);
  tracks->steps = NULL;
  skw_release(tracks->items);
  skw_release(tracks->replaced);
  tracks->items = NULL;
  tracks->replaced = NULL;
}

void skw_tracks_destroy(skw_tracks *tracks) {
  if (!tracks)
    return;
  skw_tracks_settle(tracks);
  skw_release(tracks->block_of);
  skw_release(tracks->first_nodes);
  skw_release(tracks->blocks);
  skw_release(tracks->uvw);
  skw_release(tracks);
}

const skw_coordinates *skw_tracks_nodes(const skw_tracks *tracks) {
  return &tracks->nodes;
}

static void compress_track(const skw_tracks *tracks, const track *t, size_t width,
                           const float *from, float *to) {
  const size_t block = tracks->block_of[kind_of(tracks, t)];
  const size_t length = width * tracks->blocks[block].channels;
  to += width * tracks->first_nodes[block] + t->row * length;
  for (skw_run_of_rows run = start_runs(tracks, t); next_run(tracks, t, &run);)
    if (*replaced_flag(tracks, &run)) {
      tracks->loops->compress(&run, width, from, to);
      to += run.piece->nodes * length;
    } else {
      for (size_t i = 0; i < run.count; i++, to += length)
        memcpy(to, from + width * skw_row_node(run.baselines, &run.rows[i]), length * sizeof *to);
    }
}

void skw_tracks_compress(const skw_tracks *tracks, size_t width, const float *from, float *to) {
#pragma omp parallel for num_threads(tracks->compressor->services->threads)                        \
    schedule(dynamic, TRACKS_A_JOB)
  for (size_t i = 0; i < tracks->count; i++)
    compress_track(tracks, &tracks->items[i], width, from, to);
}

static void expand_track(const skw_tracks *tracks, const track *t, const skw_complex *from,
                         skw_complex *to) {
  const size_t block = tracks->block_of[kind_of(tracks, t)],
               length = tracks->blocks[block].channels;
  from += tracks->first_nodes[block] + t->row * length;
  for (skw_run_of_rows run = start_runs(tracks, t); next_run(tracks, t, &run);)
    if (*replaced_flag(tracks, &run)) {
      tracks->loops->expand(&run, (const float *)from, (float *)to);
      from += run.piece->nodes * length;
    } else {
      for (size_t i = 0; i < run.count; i++, from += length)
        memcpy(to + skw_row_node(run.baselines, &run.rows[i]), from, length * sizeof *to);
    }
}

void skw_tracks_expand(const skw_tracks *tracks, const skw_complex *from, skw_complex *to) {
#pragma omp parallel for num_threads(tracks->compressor->services->threads)                        \
    schedule(dynamic, TRACKS_A_JOB)
  for (size_t i = 0; i < tracks->count; i++)
    expand_track(tracks, &tracks->items[i], from, to);
}
