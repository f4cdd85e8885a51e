/* The kernels that need another shape on a CPU: one work-item to a group, with no barriers or
 * atomics. CUDA leaves this file out. */

/* A cell's planes, real parts first. */
typedef union lanes16 {
  float16 vector;
  float lane[2 * LANES];
} lanes16;

static inline float16 chebyshev16(__global const float *series, uint terms, float16 x) {
  __global const float16 *rows = (__global const float16 *)series;
  float16 last = 0.0f, before = 0.0f;
  for (uint term = terms - 1; term > 0; term--) {
    const float16 next = 2.0f * x * last + (rows[term] - before);
    before = last;
    last = next;
  }
  return x * last + (rows[0] - before);
}

/* The kernel along u, then along v. */
static inline float16 uv_kernels(__global const polynomials *fits, uint terms, uint4 sample) {
  const float8 u = kernel_argument(sample.x), v = kernel_argument(sample.y);
  return chebyshev16(fits->uv[0][0], terms, (float16)(u, v));
}

static inline float16 plane_weights(__global const polynomials *fits, uint terms, uint4 sample) {
  return chebyshev16(fits->plane[0][0], terms, (float16)(as_float(sample.z)));
}

static inline float lane_sum(float8 lanes) {
  const float4 folded = lanes.lo + lanes.hi;
  return (folded.x + folded.y) + (folded.z + folded.w);
}

/* As spread_patches, but a work-item takes a whole brick. */
KERNEL(1, 1)
spread_bricks(__global const brick_job *bricks, __global const patch_job *jobs,
              __global const uint4 *samples, __global const polynomials *fits,
              __global const float2 *sorted, __global float2 *planes, batch_parameters p) {
  const brick_job brick = bricks[p.first_brick + get_global_id(0)];
  const uint side = PATCH + p.support - 1;
  lanes16 footprint[FOOTPRINT][FOOTPRINT];
  for (uint patch = 0; patch < brick.patch_count; patch++) {
    const patch_job job = jobs[brick.first_patch + patch];
    for (uint y = 0; y < side; y++)
      for (uint x = 0; x < FOOTPRINT; x++)
        footprint[y][x].vector = 0.0f;
    for (uint s = job.first_sample; s < job.first_sample + job.sample_count; s++) {
      const uint4 sample = samples[s];
      const lanes16 along = {uv_kernels(fits, p.uv_terms, sample)};
      const float16 w = plane_weights(fits, p.plane_terms, sample);
      const float16 value = w * sorted[s].x + (float16)(-w.hi, w.lo) * sorted[s].y;
      for (uint j = 0; j < p.support; j++) {
        lanes16 *row = &footprint[patch_cell(sample.y) + j][patch_cell(sample.x)];
        const float16 term = value * along.lane[LANES + j];
#pragma unroll
        for (uint i = 0; i < LANES; i++)
          if (i < p.support)
            row[i].vector += term * along.lane[i];
      }
    }
    __global float2 *plane = planes + footprint_start(job, p);
    for (uint k = p.first_plane; k < p.first_plane + p.planes; k++, plane += p.subgrid * p.subgrid)
      for (uint y = 0; y < side; y++)
        for (uint x = 0; x < side; x++)
          plane[y * p.subgrid + x] +=
              complex_of(footprint[y][x].lane[k], footprint[y][x].lane[LANES + k]);
  }
}

KERNEL(1, 1)
degrid_bricks(__global const brick_job *bricks, __global const patch_job *jobs,
              __global const uint4 *samples, __global const polynomials *fits,
              __global float2 *sorted, __global const float2 *planes, batch_parameters p) {
  const brick_job brick = bricks[p.first_brick + get_global_id(0)];
  const uint side = PATCH + p.support - 1;
  lanes16 footprint[FOOTPRINT][FOOTPRINT];
  for (uint y = 0; y < side; y++)
    for (uint x = 0; x < FOOTPRINT; x++)
      footprint[y][x].vector = 0.0f;
  for (uint patch = 0; patch < brick.patch_count; patch++) {
    const patch_job job = jobs[brick.first_patch + patch];
    __global const float2 *plane = planes + footprint_start(job, p);
    for (uint k = p.first_plane; k < p.first_plane + p.planes; k++, plane += p.subgrid * p.subgrid)
      for (uint y = 0; y < side; y++)
        for (uint x = 0; x < side; x++) {
          footprint[y][x].lane[k] = plane[y * p.subgrid + x].x;
          footprint[y][x].lane[LANES + k] = plane[y * p.subgrid + x].y;
        }
    for (uint s = job.first_sample; s < job.first_sample + job.sample_count; s++) {
      const uint4 sample = samples[s];
      const lanes16 along = {uv_kernels(fits, p.uv_terms, sample)};
      float16 total = 0.0f;
      for (uint j = 0; j < p.support; j++) {
        const lanes16 *row = &footprint[patch_cell(sample.y) + j][patch_cell(sample.x)];
        float16 sum = 0.0f;
#pragma unroll
        for (uint i = 0; i < LANES; i++)
          if (i < p.support)
            sum += row[i].vector * along.lane[i];
        total += sum * along.lane[LANES + j];
      }
      const float16 w = plane_weights(fits, p.plane_terms, sample);
      sorted[s] += complex_of(lane_sum(total.lo * w.lo + total.hi * w.hi),
                              lane_sum(total.hi * w.lo - total.lo * w.hi));
    }
  }
}

/* Barriers would only cost time here. */
KERNEL(1, 1)
minor_loop_alone(__global const int2 *points, __global float *values,
                 __global const float *emphasis, __global const float *psf,
                 __global const float *mixing, __global run_summary *runs,
                 __global minor_outcome *outcome, minor_parameters p) {
  const short_list given = {points, values, emphasis, psf, mixing, runs, outcome, 0, 0};
  loop_alone(with_records(given, p), p);
}
