/* Values between the caller's order and the tiling's. A sample is a skw_tiled_sample as a uint4. */

static inline float2 to_tiling(float2 value, uint4 sample, __global const float2 *phasors,
                               size_t s) {
  if (phasors)
    value = times(value, phasors[s]);
  return sample.x & CONJUGATE_BIT ? conjugate(value) : value;
}

static inline float2 from_tiling(float2 value, uint4 sample, __global const float2 *phasors,
                                 size_t s) {
  if (sample.x & CONJUGATE_BIT)
    value = conjugate(value);
  return phasors ? times(value, conjugate(phasors[s])) : value;
}

/* sorted = weights * values, or with `subtract`, values - weights * sorted. */
KERNEL(GROUP, 1)
load_samples(__global const uint4 *samples, __global const float2 *phasors,
             __global const float2 *values, __global const float *weights, __global float2 *sorted,
             sample_parameters p) {
  const size_t s = get_global_id(0);
  if (s >= p.count)
    return;
  const uint4 sample = samples[s];
  const float weight = weights ? weights[sample.w] : 1.0f;
  float2 value = values ? values[sample.w] : complex_of(p.subtract ? 0.0f : 1.0f, 0.0f);
  if (p.subtract)
    value = value - from_tiling(sorted[s], sample, phasors, s) * weight;
  else
    value = weight == 0.0f ? complex_of(0.0f, 0.0f) : value * weight;
  sorted[s] = to_tiling(value, sample, phasors, s);
}

KERNEL(GROUP, 1)
store_samples(__global const uint4 *samples, __global const float2 *phasors,
              __global const float2 *sorted, __global float2 *values, sample_parameters p) {
  const size_t s = get_global_id(0);
  if (s < p.count)
    values[samples[s].w] = from_tiling(sorted[s], samples[s], phasors, s);
}

/* For a fixed-point u or v: the cell within its patch, and the kernel's argument. */
static inline uint patch_cell(uint position) {
  return (position >> FRACTION_BITS) % PATCH;
}

static inline float kernel_argument(uint position) {
  return (float)(position % (1U << FRACTION_BITS)) * (2.0f / (1U << FRACTION_BITS)) - 1.0f;
}

/* Where a patch's footprint starts in a batch of planes. */
static inline size_t footprint_start(patch_job job, batch_parameters p) {
  return (size_t)job.brick * p.planes * p.subgrid * p.subgrid + job.corner;
}
