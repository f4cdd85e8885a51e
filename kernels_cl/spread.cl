/* Step 1 of tiling.h and its adjoint, shaped for a GPU: a work-group takes a patch, and LANES
 * work-items evaluate each sample's kernels together. */

#define STAGED (GROUP / LANES) /* samples whose kernels are in local memory at one time */

/* One lane of a sample's three kernels. */
typedef struct kernel_lane {
  float u, v;
  float2 w;
} kernel_lane;

typedef struct clenshaw {
  float last, before;
} clenshaw;

static inline clenshaw clenshaw_step(clenshaw sum, float twice_x, float coefficient) {
  const clenshaw next = {twice_x * sum.last + (coefficient - sum.before), sum.last};
  return next;
}

/* The four recurrences share each load, and hide each other's latency. */
static inline kernel_lane kernels_at(__global const polynomials *fits, uint4 sample, uint lane,
                                     batch_parameters p) {
  __global const float4 *series = (__global const float4 *)fits->by_lane + lane;
  const float x = kernel_argument(sample.x), y = kernel_argument(sample.y), t = as_float(sample.z);
  clenshaw u = {0.0f, 0.0f}, v = u, re = u, im = u;
  for (uint term = max(p.uv_terms, p.plane_terms) - 1; term > 0; term--) {
    const float4 c = series[term * LANES];
    u = clenshaw_step(u, 2.0f * x, c.x);
    v = clenshaw_step(v, 2.0f * y, c.x);
    re = clenshaw_step(re, 2.0f * t, c.y);
    im = clenshaw_step(im, 2.0f * t, c.z);
  }
  const float4 c = series[0];
  const kernel_lane found = {
      clenshaw_step(u, x, c.x).last, clenshaw_step(v, y, c.x).last,
      complex_of(clenshaw_step(re, t, c.y).last, clenshaw_step(im, t, c.z).last)};
  return found;
}

/* A kernel along the footprint's side, with zeros around it. */
typedef union footprint_line {
  float cells[BLOCK];
  float4 quads[BLOCK / 4];
} footprint_line;

static inline void add_quad(float2 *sums, float2 value, float4 weights) {
  sums[0] = sums[0] + value * weights.x;
  sums[1] = sums[1] + value * weights.y;
  sums[2] = sums[2] + value * weights.z;
  sums[3] = sums[3] + value * weights.w;
}

/* The work-items take turns at two roles. They put some samples' kernels into local memory; then
 * each sums one column of one plane of the footprint in registers. So the only atomics are those of
 * the last flush. Neighbours have the same few columns, and so skip the same samples. */
KERNEL(SPREAD_GROUP, 1)
spread_patches(__global const patch_job *jobs, __global const uint4 *samples,
               __global const polynomials *fits, __global const float2 *sorted,
               __global float *planes, batch_parameters p) {
  __local footprint_line along_u[STAGED], along_v[STAGED];
  __local float2 along_w[STAGED][LANES];
  const patch_job job = jobs[p.first_patch + get_group_id(0)];
  const uint lane = get_local_id(0) % LANES, x = get_local_id(0) / LANES;
  float2 sums[BLOCK];
#pragma unroll
  for (uint y = 0; y < BLOCK; y++)
    sums[y] = complex_of(0.0f, 0.0f);

  for (uint done = 0; done < job.sample_count; done += STAGED) {
    const uint staged = min(job.sample_count - done, (uint)STAGED);
    for (uint slot = x; slot < staged; slot += BLOCK) {
      const uint s = job.first_sample + done + slot;
      const uint4 sample = samples[s];
      const float2 value = sorted[s];
      const uint u = patch_cell(sample.x) + lane, v = patch_cell(sample.y) + lane;
      const kernel_lane kernels = kernels_at(fits, sample, lane, p);
      along_u[slot].cells[u] = kernels.u;
      along_v[slot].cells[v] = kernels.v;
      along_u[slot].cells[u ^ LANES] = along_v[slot].cells[v ^ LANES] = 0.0f;
      along_w[slot][lane] = times(value, kernels.w);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint s = 0; s < staged; s++) {
      const float weight = along_u[s].cells[x];
      if (weight == 0.0f)
        continue;
      const float2 value = along_w[s][lane] * weight;
      add_quad(sums, value, along_v[s].quads[0]);
      add_quad(sums + 4, value, along_v[s].quads[1]);
      add_quad(sums + 8, value, along_v[s].quads[2]);
      if (PATCH + p.support - 1 > 12)
        add_quad(sums + 12, value, along_v[s].quads[3]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  const uint plane = lane - p.first_plane;
  if (plane >= p.planes)
    return;
  planes += 2 * (footprint_start(job, p) + plane * p.subgrid * p.subgrid + x);
#pragma unroll
  for (uint y = 0; y < FOOTPRINT; y++)
    if (sums[y].x != 0.0f || sums[y].y != 0.0f) {
      atomic_add_float(planes + 2 * y * p.subgrid, sums[y].x);
      atomic_add_float(planes + 2 * y * p.subgrid + 1, sums[y].y);
    }
}

/* The group copies the footprint to local memory. Then each work-item takes one plane of a sample.
 * The padding after a cell's planes spreads the cells over the banks. */
KERNEL(GROUP, 1)
degrid_patches(__global const patch_job *jobs, __global const uint4 *samples,
               __global const polynomials *fits, __global float2 *sorted,
               __global const float2 *planes, batch_parameters p) {
  __local float2 footprint[FOOTPRINT][FOOTPRINT][LANES + 1];
  __local float2 along_uv[STAGED][LANES], terms[STAGED][LANES];
  const patch_job job = jobs[p.first_patch + get_group_id(0)];
  const uint item = get_local_id(0), side = PATCH + p.support - 1;
  const uint x = item % BLOCK, y = item / BLOCK, slot = item / LANES, lane = item % LANES;
  planes += footprint_start(job, p) + y * p.subgrid + x;
  if (x < side && y < side) {
#pragma unroll
    for (uint k = 0; k < LANES; k++)
      footprint[y][x][k] = k - p.first_plane < p.planes
                               ? planes[(k - p.first_plane) * p.subgrid * p.subgrid]
                               : complex_of(0.0f, 0.0f);
  }

  for (uint done = 0; done < job.sample_count; done += STAGED) {
    const bool busy = done + slot < job.sample_count;
    const uint s = job.first_sample + (busy ? done + slot : 0);
    const uint4 sample = samples[s];
    kernel_lane kernels = {0.0f, 0.0f, complex_of(0.0f, 0.0f)};
    if (busy)
      kernels = kernels_at(fits, sample, lane, p);
    along_uv[slot][lane] = complex_of(kernels.u, kernels.v);
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint u = patch_cell(sample.x), v = patch_cell(sample.y);
    float2 sum = complex_of(0.0f, 0.0f);
    float along_u[LANES];
#pragma unroll
    for (uint i = 0; i < LANES; i++)
      along_u[i] = along_uv[slot][i].x;
    for (uint j = 0; busy && j < p.support; j++) {
      float2 row = complex_of(0.0f, 0.0f);
#pragma unroll
      for (uint i = 0; i < LANES; i++)
        if (i < p.support)
          row = row + footprint[v + j][u + i][lane] * along_u[i];
      sum = sum + row * along_uv[slot][j].y;
    }
    terms[slot][lane] = times(sum, conjugate(kernels.w));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (busy && lane == 0) {
      sum = sorted[s];
#pragma unroll
      for (uint k = 0; k < LANES; k++)
        sum = sum + terms[slot][k];
      sorted[s] = sum;
    }
  }
}
