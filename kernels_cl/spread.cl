/* Step 1 of tiling.h and its adjoint, shaped for a GPU: a work-group takes a patch. */

#define STAGED (GROUP / LANES) /* samples whose kernels are in local memory at one time */

/* Clenshaw's recurrence, down one column of a table in `polynomials`. */
static inline float chebyshev(__global const float *series, uint terms, float x) {
  float last = 0.0f, before = 0.0f;
  for (uint term = terms - 1; term > 0; term--) {
    const float next = 2.0f * x * last + (series[term * 2 * LANES] - before);
    before = last;
    last = next;
  }
  return x * last + (series[0] - before);
}

static inline float uv_kernel(__global const polynomials *fits, uint terms, uint lane, float x) {
  return chebyshev(&fits->uv[0][0][lane], terms, x);
}

static inline float2 plane_weight(__global const polynomials *fits, uint terms, uint plane,
                                  float t) {
  return complex_of(chebyshev(&fits->plane[0][0][plane], terms, t),
                    chebyshev(&fits->plane[0][1][plane], terms, t));
}

/* The work-items take turns at two roles. In eights they evaluate one sample's kernels into local
 * memory; then each sums all planes of one cell of the footprint in registers. So the only atomics
 * are those of the last flush. */
KERNEL(GROUP, 1)
spread_patches(__global const patch_job *jobs, __global const uint4 *samples,
               __global const polynomials *fits, __global const float2 *sorted,
               __global float *planes, batch_parameters p) {
  __local float along_u[STAGED][BLOCK], along_v[STAGED][BLOCK];
  __local float2 along_w[STAGED][LANES];
  const patch_job job = jobs[p.first_patch + get_group_id(0)];
  const uint item = get_local_id(0);
  const uint slot = item / LANES, lane = item % LANES, x = item % BLOCK, y = item / BLOCK;
  float2 sums[LANES];
#pragma unroll
  for (uint k = 0; k < LANES; k++)
    sums[k] = complex_of(0.0f, 0.0f);

  for (uint done = 0; done < job.sample_count; done += STAGED) {
    const uint staged = min(job.sample_count - done, (uint)STAGED);
    if (slot < staged) {
      const uint s = job.first_sample + done + slot;
      const uint4 sample = samples[s];
      const uint u = patch_cell(sample.x) + lane, v = patch_cell(sample.y) + lane;
      along_u[slot][u] = uv_kernel(fits, p.uv_terms, lane, kernel_argument(sample.x));
      along_v[slot][v] = uv_kernel(fits, p.uv_terms, lane, kernel_argument(sample.y));
      along_u[slot][u ^ LANES] = along_v[slot][v ^ LANES] = 0.0f;
      const uint plane = (p.first_plane + lane) % LANES;
      along_w[slot][lane] =
          times(sorted[s], plane_weight(fits, p.plane_terms, plane, as_float(sample.z)));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint s = 0; s < staged; s++) {
      const float weight = along_u[s][x] * along_v[s][y];
      if (weight == 0.0f)
        continue;
#pragma unroll
      for (uint k = 0; k < LANES; k++)
        if (k < p.planes)
          sums[k] = sums[k] + along_w[s][k] * weight;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  const size_t cell = footprint_start(job, p) + y * p.subgrid + x;
#pragma unroll
  for (uint k = 0; k < LANES; k++)
    if (k < p.planes && (sums[k].x != 0.0f || sums[k].y != 0.0f)) {
      __global float *target = planes + 2 * (cell + k * p.subgrid * p.subgrid);
      atomic_add_float(target, sums[k].x);
      atomic_add_float(target + 1, sums[k].y);
    }
}

/* The group copies the footprint to local memory, then each work-item takes a sample. */
KERNEL(DEGRID_GROUP, 1)
degrid_patches(__global const patch_job *jobs, __global const uint4 *samples,
               __global const polynomials *fits, __global float2 *sorted,
               __global const float2 *planes, batch_parameters p) {
  __local float2 footprint[LANES][FOOTPRINT][FOOTPRINT];
  const patch_job job = jobs[p.first_patch + get_group_id(0)];
  const uint item = get_local_id(0), side = PATCH + p.support - 1, x = item % BLOCK;
  planes += footprint_start(job, p);
  for (uint k = 0; k < p.planes && x < side; k++)
    for (uint y = item / BLOCK; y < side; y += DEGRID_GROUP / BLOCK)
      footprint[k][y][x] = planes[(k * p.subgrid + y) * p.subgrid + x];
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint s = job.first_sample + item; s < job.first_sample + job.sample_count;
       s += DEGRID_GROUP) {
    const uint4 sample = samples[s];
    const uint u = patch_cell(sample.x), v = patch_cell(sample.y);
    float along_u[LANES], along_v[LANES];
#pragma unroll
    for (uint i = 0; i < LANES; i++) {
      along_u[i] = uv_kernel(fits, p.uv_terms, i, kernel_argument(sample.x));
      along_v[i] = uv_kernel(fits, p.uv_terms, i, kernel_argument(sample.y));
    }
    float2 total = sorted[s];
    for (uint k = 0; k < p.planes; k++) {
      float2 plane = complex_of(0.0f, 0.0f);
#pragma unroll
      for (uint j = 0; j < LANES; j++) {
        float2 row = complex_of(0.0f, 0.0f);
#pragma unroll
        for (uint i = 0; i < LANES; i++)
          if (j < p.support && i < p.support)
            row = row + footprint[k][v + j][u + i] * along_u[i];
        plane = plane + row * along_v[j];
      }
      const float2 weight =
          plane_weight(fits, p.plane_terms, p.first_plane + k, as_float(sample.z));
      total = total + times(plane, conjugate(weight));
    }
    sorted[s] = total;
  }
}
