/* The clean group's operations on short lists. skyweft/backend_clean.h defines them. */

#define NO_POINT 0xffffffffU

typedef struct candidate {
  float strength;
  uint point;
} candidate;

static inline candidate candidate_of(float strength, uint point) {
  candidate c;
  c.strength = strength;
  c.point = point;
  return c;
}

static inline candidate stronger(candidate a, candidate b) {
  return b.strength > a.strength || (b.strength == a.strength && b.point < a.point) ? b : a;
}

static inline int distance_between(int2 a, int2 b) {
  return max(max(a.x - b.x, b.x - a.x), max(a.y - b.y, b.y - a.y));
}

static inline bool within_reach(int low_x, int low_y, int high_x, int high_y, int2 at, int reach) {
  return max(max(low_x - at.x, at.x - high_x), max(low_y - at.y, at.y - high_y)) <= reach;
}

/* The first `channels` of `mixing` are the weights; the response follows. */
typedef struct short_list {
  __global const int2 *points;
  __global float *values;
  __global const float *emphasis, *psf, *mixing;
  __global run_summary *runs;
  __global minor_outcome *outcome;
  __global uint *chosen;
  __global float *fluxes;
} short_list;

/* The loop also records the point at which it stops. Mesa 22 miscompiles a second cast in a row. */
static inline short_list with_records(short_list list, minor_parameters p) {
  list.chosen = (__global uint *)(list.outcome + 1);
  list.fluxes = (__global float *)(list.outcome + 1) + (p.iterations + 1);
  return list;
}

static inline float joined_at(short_list list, uint n, minor_parameters p) {
  __global const float *value = list.values + (size_t)n * p.polarizations * p.channels;
  float mean = 0.0f, squares = 0.0f;
  for (uint polarization = 0; polarization < p.polarizations; polarization++) {
    mean = 0.0f;
    for (uint c = 0; c < p.channels; c++, value++)
      mean += list.mixing[c] * *value * (p.squared ? *value : 1.0f);
    squares += p.squared ? mean : mean * mean;
  }
  return p.polarizations == 1 && !p.squared ? mean : sqrt(squares);
}

static inline run_summary summarise_run(short_list list, uint run, minor_parameters p) {
  run_summary summary = {INT_MAX, INT_MAX, INT_MIN, INT_MIN, -1.0f, 0.0f, NO_POINT};
  for (uint n = run * RUN; n < min(run * RUN + RUN, p.count); n++) {
    const int2 at = list.points[n];
    summary.low_x = min(summary.low_x, at.x);
    summary.low_y = min(summary.low_y, at.y);
    summary.high_x = max(summary.high_x, at.x);
    summary.high_y = max(summary.high_y, at.y);
    const float joined = joined_at(list, n, p);
    const float strength =
        strength_of(joined, list.emphasis ? list.emphasis[n] : 1.0f, p.positive_only);
    if (strength > summary.strength) {
      summary.strength = strength;
      summary.joined = joined;
      summary.point = n;
    }
  }
  return summary;
}

static inline void clean_run(short_list list, uint run, int2 peak, __global const float *flux,
                             minor_parameters p) {
  for (uint n = run * RUN; n < min(run * RUN + RUN, p.count); n++) {
    const int2 at = list.points[n];
    const int i = p.psf.width / 2 + ((at.x - peak.x) >> p.psf.shift);
    const int j = p.psf.height / 2 + ((at.y - peak.y) >> p.psf.shift);
    if (distance_between(at, peak) > p.reach || !holds(p.psf, i, j))
      continue;
    __global float *value = list.values + (size_t)n * p.polarizations * p.channels;
    for (uint plane = 0; plane < p.polarizations * p.channels; plane += p.channels)
      for (uint c = 0; c < p.channels; c++)
        value[plane + c] -= flux[plane + c] * sample_at(list.psf, p.psf, i, j, c);
  }
}

/* Takes the last component, if there is one, off this work-item's runs, and finds their strongest
 * point. Runs beyond its reach keep their summaries. */
static inline candidate sweep_runs(short_list list, uint done, uint item, uint items,
                                   minor_parameters p) {
  candidate best = candidate_of(-1.0f, NO_POINT);
  const int2 peak = list.points[done ? list.chosen[done - 1] : 0];
  for (uint run = item; run * RUN < p.count; run += items) {
    __global run_summary *r = list.runs + run;
    const bool near = done && within_reach(r->low_x, r->low_y, r->high_x, r->high_y, peak, p.reach);
    if (near)
      clean_run(list, run, peak, list.fluxes + (size_t)(done - 1) * p.polarizations * p.channels,
                p);
    if (near || !done)
      *r = summarise_run(list, run, p);
    if (r->strength > best.strength)
      best = candidate_of(r->strength, r->point);
  }
  return best;
}

/* Records the peak as component number `done`, and says whether the loop stops before using it. */
static inline bool take_peak(short_list list, candidate best, uint done, uint item, uint items,
                             minor_parameters p) {
  const uint planes = p.polarizations * p.channels;
  const minor_outcome now = {done, best.strength, list.runs[best.point / RUN].joined};
  __global const float *values = list.values + (size_t)best.point * planes;
  for (uint plane = item; plane < planes; plane += items) {
    const uint c = plane % p.channels;
    float flux = 0.0f;
    for (uint d = 0; d < p.channels; d++)
      flux += list.mixing[(c + 1) * p.channels + d] * values[plane - c + d];
    list.fluxes[(size_t)done * planes + plane] = flux;
  }
  if (item == 0) {
    list.chosen[done] = best.point;
    *list.outcome = now;
  }
  return now.strength <= p.limit || now.strength > p.ceiling ||
         (p.stop_negative && now.joined < 0.0f) || done == p.iterations;
}

static inline void loop_alone(short_list list, minor_parameters p) {
  bool stop = false;
  for (uint done = 0; !stop; done++)
    stop = take_peak(list, sweep_runs(list, done, 0, 1, p), done, 0, 1, p);
}

/* One work-group runs the whole loop, so an iteration costs three barriers and no launch. */
KERNEL(GROUP, 1)
minor_loop(__global const int2 *points, __global float *values, __global const float *emphasis,
           __global const float *psf, __global const float *mixing, __global run_summary *runs,
           __global minor_outcome *outcome, minor_parameters p) {
  const short_list given = {points, values, emphasis, psf, mixing, runs, outcome, 0, 0};
  const short_list list = with_records(given, p);
  const uint item = get_local_id(0);
#if defined(POCL_DEVICE_ADDRESS_BITS) && !defined(__NVPTX__)
  /* For a CPU, PoCL 3.1 compiles this loop's barriers into code that writes out of bounds. */
  if (item == 0)
    loop_alone(list, p);
#else
  __local candidate leaders[GROUP], finalists[BLOCK];
  bool stop = false;
  for (uint done = 0; !stop; done++) {
    candidate best = sweep_runs(list, done, item, GROUP, p);
    leaders[item] = best;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (item < BLOCK) {
      for (uint other = item + BLOCK; other < GROUP; other += BLOCK)
        best = stronger(best, leaders[other]);
      finalists[item] = best;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint other = 0; other < BLOCK; other++)
      best = stronger(best, finalists[other]);
    stop = take_peak(list, best, done, item, GROUP, p);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
#endif
}

static inline float sample_between(__global const float *samples, raster r, int x, int y,
                                   int layer) {
  const int i = r.width / 2 + (x >> r.shift), j = r.height / 2 + (y >> r.shift);
  const float corner = sample_at(samples, r, i, j, layer);
  const int step = 1 << r.shift;
  if (((x | y) & (step - 1)) == 0)
    return corner;
  const float a = (float)(x & (step - 1)) / step, b = (float)(y & (step - 1)) / step;
  return (1.0f - b) * ((1.0f - a) * corner + a * sample_at(samples, r, i + 1, j, layer)) +
         b * ((1.0f - a) * sample_at(samples, r, i, j + 1, layer) +
              a * sample_at(samples, r, i + 1, j + 1, layer));
}

/* A work-item for each point, and a row of groups for each plane. A group's points are neighbours,
 * so it first marks the components that can reach them, GROUP at a time. */
KERNEL(GROUP, 1)
subtract_components(__global const int2 *points, __global float *values, __global const float *psf,
                    __global const int2 *positions, subtract_parameters p) {
  __local int bounds[4];
  __local uint marks[GROUP / 32];
  const uint item = get_local_id(0), n = get_global_id(0);
  const uint plane = get_global_id(1), planes = p.polarizations * p.psf.depth;
  __global const float *fluxes = (__global const float *)(positions + p.components);
  __global const int *reaches = (__global const int *)(fluxes + (size_t)p.components * planes);
  const int2 at = points[min(n, p.count - 1)];
  if (item < 4)
    bounds[item] = item < 2 ? INT_MAX : INT_MIN;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_min(&bounds[0], at.x);
  atomic_min(&bounds[1], at.y);
  atomic_max(&bounds[2], at.x);
  atomic_max(&bounds[3], at.y);

  float sum = 0.0f;
  for (uint first = 0; first < p.components; first += GROUP) {
    if (item < GROUP / 32)
      marks[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (first + item < p.components && within_reach(bounds[0], bounds[1], bounds[2], bounds[3],
                                                    positions[first + item], reaches[first + item]))
      atomic_or(&marks[item / 32], 0x80000000U >> item % 32);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint word = 0; word < GROUP / 32; word++)
      for (uint bits = marks[word]; bits; bits ^= 0x80000000U >> clz(bits)) {
        const uint k = first + 32 * word + clz(bits);
        const int apart = distance_between(at, positions[k]);
        if (apart > p.beyond && apart <= reaches[k])
          sum += fluxes[(size_t)k * planes + plane] *
                 sample_between(psf, p.psf, at.x - positions[k].x, at.y - positions[k].y,
                                plane % p.psf.depth);
      }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (n < p.count)
    values[(size_t)n * planes + plane] -= sum;
}
