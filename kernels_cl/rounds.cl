/* A round of subminor loops, as skyweft/backend_clean.h defines it, in two kernels that take turns.
 *
 * clean_strongest is one work-group. It chooses the list, brings that list's strongest points into
 * registers and local memory, and cleans them there. An iteration has two barriers, and waits for
 * global memory once, for the PSF. renew_lists then takes those components off every list, with the
 * whole device, and finds each list's peak for the next turn. */

#ifndef IN_LOCAL
#define IN_LOCAL __local
/* PoCL 3.1 crashes on a function that is left with a kernel's local variable built into it. */
#define WITH_LOCAL __attribute__((always_inline))
#endif

#define LEVELS 128     /* of the histogram that finds the strongest points */
#define BALLOTS 16     /* words that the work-items' keys are spread over */
#define SLOT_MASK 1023 /* the bits of a key that hold its slot, below those of its strength */
#define CHUNK 4        /* planes that are renewed together */

KERNEL(GROUP, 1)
pack_list(__global const int2 *points, __global const float *values, __global const float *emphasis,
          __global int2 *all_points, __global float *numbers, pack_parameters p) {
  const uint n = get_global_id(0), from = min(n, p.count - 1), to = p.first + n;
  if (n >= (p.count + SLICE - 1) / SLICE * SLICE)
    return;
  all_points[to] = points[from];
  for (uint plane = 0; plane < p.planes; plane++)
    numbers[to * p.planes + plane] = values[from * p.planes + plane];
  numbers[p.all * p.planes + to] = n >= p.count ? 0.0f : emphasis ? emphasis[n] : 1.0f;
}

KERNEL(GROUP, 1) pack_psf(__global const float *psf, __global float *psfs, pack_parameters p) {
  if (get_global_id(0) < p.count)
    psfs[p.first + get_global_id(0)] = psf[get_global_id(0)];
}

/* Goes on with the subminor loop, or begins the next. */
static inline round_progress steer(__global const round_plan *plan,
                                   __global const round_state *state, round_parameters p) {
  round_progress now = state->progress;
  if (p.first)
    now.iterations = now.loops = 0;
  now.subtracted = now.iterations;
  if (now.end || now.iterations == p.iterations || as_float(state->peaks[now.list]) > now.limit)
    return now;
  float peak = 0.0f;
  for (uint list = 0; list < p.lists; list++) {
    const float biased = as_float(state->peaks[list]) * plan->lists[list].bias;
    now.list = biased > peak ? list : now.list;
    peak = max(peak, biased);
  }
  now.limit = INFINITY;
  if (peak > p.ceiling) {
    now.end = ROUND_RUNNING_AWAY;
  } else if (peak > p.floor) {
    const float bias = plan->lists[now.list].bias;
    /* Just under the peak at least, so that rounding cannot leave the loop with nothing to do. */
    now.limit = min(max(p.floor, (1.0f - p.depth) * peak), 0.99999f * peak) / bias;
    now.ceiling = p.rise * peak / bias;
    now.loops++;
  }
  return now;
}

typedef struct workbench {
  uint ballots[2][BALLOTS];
  float values[SLOT_VALUES]; /* [plane][slot] */
  uint points[GROUP * SLOTS];
  uint levels[LEVELS];
  float flux[MOST_PLANES], weights[MOST_PLANES];
  int peak_x, peak_y;
  uint filled;
} workbench;

/* The strengths of some points, and the LEVELS steps between the loop's limit and their peak. */
typedef struct ladder {
  __global const float *strengths;
  uint first, end;
  float limit, steps_per_unit;
} ladder;

/* Counts the points at each level or, given room, seats those from the lowest level up. Loads are
 * made in bunches, so that they wait together. */
WITH_LOCAL static inline void sift(ladder from, uint lowest, uint room, IN_LOCAL workbench *bench) {
  for (uint first = from.first + get_local_id(0); first < from.end; first += 16 * GROUP) {
    float bunch[16];
#pragma unroll
    for (uint k = 0; k < 16; k++)
      bunch[k] = first + k * GROUP < from.end ? from.strengths[first + k * GROUP] : 0.0f;
#pragma unroll
    for (uint k = 0; k < 16; k++) {
      if (!(bunch[k] > from.limit))
        continue;
      const float steps = (bunch[k] - from.limit) * from.steps_per_unit;
      const uint level = steps < LEVELS - 1 ? (uint)steps : LEVELS - 1;
      if (room == 0) {
        atomic_add(&bench->levels[level], 1U);
      } else if (level >= lowest) {
        const uint slot = atomic_add(&bench->filled, 1U);
        if (slot < room)
          bench->points[slot] = first + k * GROUP;
      }
    }
  }
}

/* The lowest level from which all the points fit; or the top one, of which only some will. */
WITH_LOCAL static inline uint lowest_level(IN_LOCAL const workbench *bench, uint room) {
  uint above = 0, lowest = LEVELS - 1;
#pragma unroll 16
  for (int level = LEVELS - 1; level >= 0; level--) {
    above += bench->levels[level];
    lowest = above <= room ? level : lowest;
  }
  return lowest;
}

/* A work-item's points. Its s-th is in slot s * GROUP + its own number. */
typedef struct seats {
  int x[SLOTS], y[SLOTS];
  float emphasis[SLOTS], strength[SLOTS];
} seats;

WITH_LOCAL static inline void take_seats(seats *own, __global const int2 *points,
                                         __global const float *numbers, uint filled, uint room,
                                         IN_LOCAL workbench *bench, round_parameters p) {
  const uint planes = p.polarizations * p.channels;
#pragma unroll
  for (uint s = 0; s < SLOTS; s++) {
    const uint slot = s * GROUP + get_local_id(0), n = slot < filled ? bench->points[slot] : 0;
    own->x[s] = slot < filled ? points[n].x : 1 << 30; /* beyond any reach */
    own->y[s] = points[n].y;
    own->emphasis[s] = numbers[p.count * planes + n];
    own->strength[s] = slot < filled ? numbers[p.count * (planes + 1) + n] : 0.0f;
    for (uint plane = 0; slot < filled && plane < planes; plane++)
      bench->values[plane * room + slot] = numbers[n * planes + plane];
  }
}

/* Keys sort as strengths do, to one part in 8000. It is 0 if no point is above the limit. */
static inline uint best_key(const seats *own, float limit) {
  uint best = 0;
#pragma unroll
  for (uint s = 0; s < SLOTS; s++) {
    const uint slot = s * GROUP + get_local_id(0);
    const uint key = (as_uint(own->strength[s]) | SLOT_MASK) - slot;
    best = max(best, own->strength[s] > limit ? key : 0U);
  }
  return best;
}

WITH_LOCAL static inline float weighted_sum(__global const float *weights,
                                            IN_LOCAL const float *values, uint room,
                                            uint channels) {
  float sum = 0.0f;
  for (uint c = 0; c < channels; c++)
    sum += weights[c] * values[c * room];
  return sum;
}

/* Makes the point in a slot a component: for the other work-items, and in the record. */
WITH_LOCAL static inline void announce(const seats *own, uint slot, __global const float *response,
                                       uint room, IN_LOCAL workbench *bench, __global uint *record,
                                       round_parameters p) {
  const uint item = get_local_id(0), c = item % p.channels;
  if (item < p.polarizations * p.channels) {
    const float flux = weighted_sum(response + c * p.channels,
                                    bench->values + (item - c) * room + slot, room, p.channels);
    bench->flux[item] = flux;
    record[RECORD_HEAD + item] = as_uint(flux);
  }
#pragma unroll
  for (uint s = 0; s < SLOTS; s++)
    if (s * GROUP + item == slot) {
      record[0] = bench->points[slot];
      record[1] = bench->peak_x = own->x[s];
      record[2] = bench->peak_y = own->y[s];
    }
}

WITH_LOCAL static inline void take_component(seats *own, __global const float *psf, raster shape,
                                             int patch, uint room, IN_LOCAL workbench *bench,
                                             round_parameters p) {
  bool near[SLOTS], reached = false;
  __global const float *samples[SLOTS];
  float mean[SLOTS], squares[SLOTS];
#pragma unroll
  for (uint s = 0; s < SLOTS; s++) {
    const int dx = own->x[s] - bench->peak_x, dy = own->y[s] - bench->peak_y;
    const int i = shape.width / 2 + (dx >> shape.shift), j = shape.height / 2 + (dy >> shape.shift);
    near[s] = max(max(dx, -dx), max(dy, -dy)) <= patch && holds(shape, i, j);
    samples[s] = psf + (near[s] ? ((size_t)j * shape.width + i) * p.channels : 0);
    reached |= near[s];
    mean[s] = squares[s] = 0.0f;
  }
  if (!reached)
    return;
  for (uint plane = 0; plane < p.polarizations * p.channels; plane += p.channels) {
#pragma unroll
    for (uint s = 0; s < SLOTS; s++)
      mean[s] = 0.0f;
    for (uint c = 0; c < p.channels; c++) {
      IN_LOCAL float *values = bench->values + (plane + c) * room + get_local_id(0);
      const float flux = bench->flux[plane + c], weight = bench->weights[c];
      float left[SLOTS];
#pragma unroll
      for (uint s = 0; s < SLOTS; s++)
        left[s] = (near[s] ? values[s * GROUP] : 0.0f) - flux * samples[s][c];
#pragma unroll
      for (uint s = 0; s < SLOTS; s++) {
        if (near[s])
          values[s * GROUP] = left[s];
        mean[s] += weight * left[s];
      }
    }
#pragma unroll
    for (uint s = 0; s < SLOTS; s++)
      squares[s] += mean[s] * mean[s];
  }
#pragma unroll
  for (uint s = 0; s < SLOTS; s++)
    if (near[s])
      own->strength[s] = strength_of(p.polarizations == 1 ? mean[s] : sqrt(squares[s]),
                                     own->emphasis[s], p.positive_only);
}

KERNEL(GROUP, 1)
clean_strongest(__global const round_plan *plan, __global const int2 *points,
                __global const float *numbers, __global const float *first_psf,
                __global const float *psfs, __global round_state *state, __global uint *records,
                round_parameters p) {
  __local workbench bench;
  const uint item = get_local_id(0), planes = p.polarizations * p.channels;
  const uint room = min(SLOT_VALUES / planes, (uint)(GROUP * SLOTS));
  round_progress now = steer(plan, state, p);
  const round_list list = plan->lists[now.list];
  const round_psf table = plan->psfs[now.list][now.list];
  __global const float *psf = now.list == 0 ? first_psf : psfs + table.start;
  __global const float *response =
      (__global const float *)(plan + 1) + now.list * p.channels * p.channels;
  const float peak = as_float(state->peaks[now.list]);
  const uint last = now.iterations + min(p.iterations - now.iterations, p.at_once);
  const bool idle = now.end || now.iterations == last || !(peak > now.limit);
  const ladder strengths = {numbers + p.count * (planes + 1), list.first,
                            idle ? list.first : list.end, now.limit, LEVELS / (peak - now.limit)};

  if (item < LEVELS)
    bench.levels[item] = 0;
  if (item < BALLOTS)
    bench.ballots[0][item] = 0;
  if (item < MOST_PLANES)
    bench.weights[item] = plan->weights[item];
  if (item == 0)
    bench.filled = 0;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  sift(strengths, 0, 0, &bench);
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint lowest = lowest_level(&bench, room);
  sift(strengths, lowest, room, &bench);
  barrier(CLK_LOCAL_MEM_FENCE);
  seats own;
  take_seats(&own, points, numbers, min(bench.filled, room), room, &bench, p);
  /* The points left out are under this level, unless even the top one was too full. */
  const float level = now.limit + (peak - now.limit) * lowest / LEVELS;
  const float limit =
      lowest == 0 ? now.limit : max(now.limit, min(p.slack * level, 0.99999f * peak));

  bool stop = false;
  for (uint side = 0; !stop; side ^= 1) {
    const uint key = best_key(&own, limit);
    if (key)
      atomic_max(&bench.ballots[side][item % BALLOTS], key);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint best = 0;
#pragma unroll
    for (uint b = 0; b < BALLOTS; b++)
      best = max(best, bench.ballots[side][b]);
    if (item < BALLOTS)
      bench.ballots[side ^ 1][item] = 0;
    const uint slot = SLOT_MASK - (best & SLOT_MASK);
    if (best && as_float(best & ~SLOT_MASK) > now.ceiling)
      now.end = ROUND_RUNNING_AWAY;
    else if (best && p.stop_negative && p.polarizations == 1 &&
             weighted_sum(plan->weights, bench.values + slot, room, p.channels) < 0.0f)
      now.end = ROUND_NEGATIVE;
    stop = !best || now.end || now.iterations == last;
    if (!stop)
      announce(&own, slot, response, room, &bench,
               records + now.iterations * (RECORD_HEAD + planes), p);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!stop) {
      take_component(&own, psf, table.shape, list.patch, room, &bench, p);
      now.iterations++;
    }
  }

  if (now.end == ROUND_RUNNING_AWAY) /* what led to that is thrown away */
    now.iterations = now.subtracted;
  if (item == 0)
    state->progress = now;
  if (item < p.lists && now.iterations > now.subtracted)
    state->peaks[item] = 0;
}

/* A work-group for each slice of points. Its rows share out the components. */
KERNEL(SLICE, SHARES)
renew_lists(__global const round_plan *plan, __global const int2 *points, __global float *numbers,
            __global const float *first_psf, __global const float *psfs,
            __global round_state *state, __global const uint *records, round_parameters p) {
  __local float sums[SHARES][CHUNK][SLICE], strengths[SLICE];
  const uint first = state->progress.subtracted, end = state->progress.iterations;
  if (first == end && !p.first)
    return;
  const uint n = get_global_id(0), column = get_local_id(0), share = get_local_id(1);
  const uint from = state->progress.list, planes = p.polarizations * p.channels;
  uint to = 0;
  for (uint list = 0; list < p.lists; list++)
    to += n >= plan->lists[list].end;
  const round_psf table = plan->psfs[from][to];
  __global const float *psf = from + to == 0 ? first_psf : psfs + table.start;
  const int2 at = points[n];

  float mean = 0.0f, squares = 0.0f;
  for (uint chunk = 0; chunk < planes; chunk += CHUNK) {
    float sum[CHUNK];
    uint layers[CHUNK];
#pragma unroll
    for (uint k = 0; k < CHUNK; k++) {
      sum[k] = 0.0f;
      layers[k] = (chunk + k) % p.channels;
    }
    for (uint component = first + share; component < end; component += SHARES) {
      __global const uint *record = records + component * (RECORD_HEAD + planes);
      const int dx = at.x - (int)record[1], dy = at.y - (int)record[2];
      if (max(max(dx, -dx), max(dy, -dy)) > table.reach)
        continue;
#pragma unroll
      for (uint k = 0; k < CHUNK; k++)
        if (chunk + k < planes)
          sum[k] += as_float(record[RECORD_HEAD + chunk + k]) *
                    sample_between(psf, table.shape, dx, dy, layers[k]);
    }
#pragma unroll
    for (uint k = 0; k < CHUNK; k++)
      sums[share][k][column] = sum[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint plane = chunk; share == 0 && plane < min(chunk + CHUNK, planes); plane++) {
      const uint c = plane % p.channels;
      float value = numbers[n * planes + plane];
      for (uint other = 0; other < SHARES; other++)
        value -= sums[other][plane - chunk][column];
      numbers[n * planes + plane] = value;
      mean = (c ? mean : 0.0f) + plan->weights[c] * value;
      squares += c + 1 == p.channels ? mean * mean : 0.0f;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  if (share == 0)
    numbers[p.count * (planes + 1) + n] = strengths[column] =
        strength_of(p.polarizations == 1 ? mean : sqrt(squares), numbers[p.count * planes + n],
                    p.positive_only);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (share == 0 && column == 0) {
    float greatest = 0.0f;
    for (uint other = 0; other < SLICE; other++)
      greatest = max(greatest, strengths[other]);
    atomic_max(&state->peaks[to], as_uint(greatest));
  }
}
