/* Steps 2 and 3 of tiling.h and their adjoints. The transforms between them are the library's.
 *
 * `phases` holds e(plane_offsets[k] * subgrid_depth) / subgrid^2 for each plane. */

static inline float2 brick_w_phase(brick_job brick, wide depth) {
  return conjugate(phasor_of(wide_product(brick.w, depth)));
}

/* A work-item for each cell, and a row of groups for each tower. */
KERNEL(GROUP, 1)
collapse_towers(__global const tower_job *towers, __global const brick_job *bricks,
                __global const wide *depths, __global const float2 *phases,
                __global const float2 *planes, __global float2 *subgrids, batch_parameters p) {
  const size_t cell = get_global_id(0), area = p.subgrid * p.subgrid;
  const tower_job tower = towers[p.first_tower + get_global_id(1)];
  float2 total = complex_of(0.0f, 0.0f);
  for (uint b = tower.first_brick; b < tower.first_brick + tower.brick_count; b++) {
    __global const float2 *column = planes + (b - p.first_brick) * p.planes * area + cell;
    float2 sum = complex_of(0.0f, 0.0f);
    for (uint k = 0; k < p.planes; k++)
      sum = sum + times(column[k * area], phases[k * area + cell]);
    total = total + times(sum, brick_w_phase(bricks[b], depths[cell]));
  }
  subgrids[get_global_id(1) * area + cell] = total;
}

KERNEL(GROUP, 1)
raise_towers(__global const tower_job *towers, __global const brick_job *bricks,
             __global const wide *depths, __global const float2 *phases, __global float2 *planes,
             __global const float2 *subgrids, batch_parameters p) {
  const size_t cell = get_global_id(0), area = p.subgrid * p.subgrid;
  const tower_job tower = towers[p.first_tower + get_global_id(1)];
  const float2 base = subgrids[get_global_id(1) * area + cell];
  for (uint b = tower.first_brick; b < tower.first_brick + tower.brick_count; b++) {
    __global float2 *column = planes + (b - p.first_brick) * p.planes * area + cell;
    const float2 value = times(base, conjugate(brick_w_phase(bricks[b], depths[cell])));
    for (uint k = 0; k < p.planes; k++)
      column[k * area] = times(value, conjugate(phases[k * area + cell]));
  }
}

static inline size_t grid_cell(overlap square, batch_parameters p) {
  return (square.row + get_local_id(1)) * p.grid_stride + square.column + get_local_id(0);
}

static inline size_t subgrid_cell(overlap square, batch_parameters p) {
  return square.corner + get_local_id(1) * p.subgrid + get_local_id(0);
}

static inline bool same_place(overlap a, overlap b) {
  return a.column == b.column && a.row == b.row;
}

/* Overlaps are sorted by their place in the grid. The group of the first at each place sums them
 * all, so no two groups write one cell. */
KERNEL(BLOCK, BLOCK)
add_subgrids(__global const overlap *overlaps, __global const float2 *subgrids,
             __global float2 *grid, batch_parameters p) {
  overlaps += p.first_overlap;
  const uint first = get_group_id(0);
  const overlap place = overlaps[first];
  if (first > 0 && same_place(overlaps[first - 1], place))
    return;
  float2 sum = complex_of(0.0f, 0.0f);
  for (uint i = first; i < p.overlap_count && same_place(overlaps[i], place); i++)
    sum = sum + subgrids[subgrid_cell(overlaps[i], p)];
  grid[grid_cell(place, p)] = grid[grid_cell(place, p)] + sum;
}

KERNEL(BLOCK, BLOCK)
cut_subgrids(__global const overlap *overlaps, __global float2 *subgrids,
             __global const float2 *grid, batch_parameters p) {
  const overlap square = overlaps[p.first_overlap + get_group_id(0)];
  subgrids[subgrid_cell(square, p)] = grid[grid_cell(square, p)];
}
