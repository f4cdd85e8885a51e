/* Image-domain gridding: a subgrid's image is a direct sum over its tower's samples.
 *
 * All the work-items of a group read the same sample, or the same pixel, at the same step. */

/* A tower's samples follow one another. Its bricks count samples here, not patches. */
static inline uint tower_start(tower_job tower, __global const brick_job *bricks) {
  return bricks[tower.first_brick].first_patch;
}

static inline uint tower_end(tower_job tower, __global const brick_job *bricks) {
  const brick_job last = bricks[tower.first_brick + tower.brick_count - 1];
  return last.first_patch + last.patch_count;
}

static inline float cells_from_middle(uint position) {
  const int middle = BLOCK << (FRACTION_BITS - 1);
  return (float)((int)(position & ~CONJUGATE_BIT) - middle) * (1.0f / (1 << FRACTION_BITS));
}

/* Of the measurement equation's sign. */
static inline float2 fringe_at(uint4 sample, subgrid_pixel pixel) {
  const float turns = cells_from_middle(sample.x) * pixel.x +
                      cells_from_middle(sample.y) * pixel.y + as_float(sample.z) * pixel.depth;
  return phasor_of(wide_of(turns, 0.0f));
}

static inline float2 baseline_gain(__global const float2 *gains, screen_pair pair, size_t cell,
                                   idg_parameters p) {
  const size_t pitch = (size_t)p.feeds * p.area;
  __global const float2 *first = gains + pair.first * pitch + cell;
  __global const float2 *second = gains + pair.second * pitch + cell;
  const float2 gain = times(first[0], conjugate(second[0]));
  return p.feeds == 1 ? gain : (gain + times(first[p.area], conjugate(second[p.area]))) * 0.5f;
}

/* A work-item for each pixel, and a row of groups for each tower. `pairs` is null without screens.
 */
KERNEL(GROUP, 1)
sum_samples(__global const tower_job *towers, __global const brick_job *bricks,
            __global const uint4 *samples, __global const screen_pair *pairs,
            __global const subgrid_pixel *pixels, __global const float2 *gains,
            __global const float2 *sorted, __global float2 *subgrids, idg_parameters p) {
  const size_t cell = get_global_id(0);
  const tower_job tower = towers[p.first_tower + get_global_id(1)];
  const subgrid_pixel pixel = pixels[cell];
  const uint end = tower_end(tower, bricks);
  float2 total = complex_of(0.0f, 0.0f), run = total;
  for (uint s = tower_start(tower, bricks); s < end; s++) {
    run = run + times(sorted[s], conjugate(fringe_at(samples[s], pixel)));
    const bool same_baseline = s + 1 < end && (!pairs || (pairs[s + 1].first == pairs[s].first &&
                                                          pairs[s + 1].second == pairs[s].second));
    if (same_baseline && s % IDG_RUN != 0)
      continue;
    total = total + (pairs ? times(run, conjugate(baseline_gain(gains, pairs[s], cell, p))) : run);
    run = complex_of(0.0f, 0.0f);
  }
  subgrids[get_global_id(1) * p.area + cell] = total * pixel.taper;
}

/* The adjoint. A row of groups for each tower, whose work-items share out its samples. */
KERNEL(IDG_RUN, 1)
sum_pixels(__global const tower_job *towers, __global const brick_job *bricks,
           __global const uint4 *samples, __global const screen_pair *pairs,
           __global const subgrid_pixel *pixels, __global const float2 *gains,
           __global float2 *sorted, __global const float2 *subgrids, idg_parameters p) {
  const tower_job tower = towers[p.first_tower + get_global_id(1)];
  const uint end = tower_end(tower, bricks);
  subgrids += get_global_id(1) * p.area;
  for (uint s = tower_start(tower, bricks) + (uint)get_global_id(0); s < end; s += IDG_STRIDE) {
    const uint4 sample = samples[s];
    float2 total = complex_of(0.0f, 0.0f);
    for (uint start = 0; start < p.area; start += IDG_RUN) {
      float2 sum = complex_of(0.0f, 0.0f);
      for (uint cell = start; cell < start + IDG_RUN; cell++) {
        float2 flux = subgrids[cell] * pixels[cell].taper;
        if (pairs)
          flux = times(flux, baseline_gain(gains, pairs[s], cell, p));
        sum = sum + times(flux, fringe_at(sample, pixels[cell]));
      }
      total = total + sum;
    }
    sorted[s] = total;
  }
}
