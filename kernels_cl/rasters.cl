/* The clean group's operations on whole rasters. skyweft/backend_clean.h defines them. */

static inline bool holds(raster r, int i, int j) {
  return i >= 0 && i < r.width && j >= 0 && j < r.height;
}

static inline float sample_at(__global const float *samples, raster r, int i, int j, int layer) {
  return holds(r, i, j) ? samples[((size_t)j * r.width + i) * r.depth + layer] : 0.0f;
}

static inline float sample_nearest(__global const float *samples, raster r, int x, int y) {
  const int half_step = (1 << r.shift) / 2;
  return sample_at(samples, r, r.width / 2 + ((x + half_step) >> r.shift),
                   r.height / 2 + ((y + half_step) >> r.shift), 0);
}

static inline int2 point_of(raster r, int i, int j) {
  int2 point;
  point.x = (i - r.width / 2) * (1 << r.shift);
  point.y = (j - r.height / 2) * (1 << r.shift);
  return point;
}

KERNEL(BLOCK, BLOCK)
filter_raster(__global const float *in, __global const float *taps, __global float *out,
              filter_parameters p) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (!holds(p.out, x, y))
    return;
  const int2 point = point_of(p.out, x, y);
  const int column = p.in.width / 2 + (point.x >> p.in.shift);
  const int row = p.in.height / 2 + (point.y >> p.in.shift);
  float sum = 0.0f;
  for (int j = -p.radius; j <= p.radius; j++)
    for (int i = -p.radius; i <= p.radius; i++) {
      const float value = sample_at(in, p.in, column + i, row + j, 0);
      sum += (taps ? *taps++ : p.tap) * (p.square ? value * value : value);
    }
  out += ((size_t)y * p.out.width + x) * p.out.depth + p.layer;
  *out = p.accumulate ? *out + sum : sum;
}

/* `squares` is NULL if no root is taken. The last call leaves `joined` in `mean`. */
KERNEL(GROUP, 1)
join_plane(__global const float *plane, __global float *mean, __global float *squares,
           join_parameters p) {
  const size_t i = get_global_id(0);
  if (i >= p.count)
    return;
  float value =
      p.weight * plane[i] * (p.squared ? plane[i] : 1.0f) + (p.first_channel ? 0.0f : mean[i]);
  if (squares && p.last_channel) {
    squares[i] = (p.squared ? value : value * value) + (p.first_polarization ? 0.0f : squares[i]);
    if (p.last_polarization)
      value = sqrt(squares[i]);
  }
  mean[i] = value;
}

static inline float strength_of(float joined, float emphasis, int positive_only) {
  const float strength = emphasis * (positive_only ? joined : fabs(joined));
  return strength > 0.0f ? strength : 0.0f;
}

static inline float field_strength(__global const float *field, __global const uchar *mask,
                                   __global const float *emphasis, int i, int j,
                                   search_parameters p) {
  const int2 at = point_of(p.field, i, j);
  if (!holds(p.field, i, j) || at.x < p.low_x || at.x > p.high_x || at.y < p.low_y ||
      at.y > p.high_y)
    return 0.0f;
  if (mask && !mask[(size_t)(p.mask.height / 2 + at.y) * p.mask.width + (p.mask.width / 2 + at.x)])
    return 0.0f;
  return strength_of(p.weight * field[(size_t)j * p.field.width + i],
                     emphasis ? sample_nearest(emphasis, p.emphasis, at.x, at.y) : 1.0f,
                     p.positive_only);
}

KERNEL(BLOCK, BLOCK)
block_maxima(__global const float *field, __global const uchar *mask,
             __global const float *emphasis, __global float *maxima, search_parameters p) {
  __local float strengths[BLOCK][BLOCK];
  const uint x = get_local_id(0), y = get_local_id(1);
  strengths[y][x] = field_strength(field, mask, emphasis, get_global_id(0), get_global_id(1), p);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (y == 0)
    for (uint j = 1; j < BLOCK; j++)
      strengths[0][x] = max(strengths[0][x], strengths[j][x]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (x == 0 && y == 0) {
    float greatest = 0.0f;
    for (uint i = 0; i < BLOCK; i++)
      greatest = max(greatest, strengths[0][i]);
    maxima[get_group_id(1) * ((p.field.width + BLOCK - 1) / BLOCK) + get_group_id(0)] = greatest;
  }
}

/* The count is in the first place of `found`, and the points follow. */
KERNEL(BLOCK, BLOCK)
select_points(__global const float *field, __global const uchar *mask,
              __global const float *emphasis, __global int2 *found, search_parameters p) {
  const int i = get_global_id(0), j = get_global_id(1);
  if (field_strength(field, mask, emphasis, i, j, p) > p.limit) {
    const uint place = atomic_add((__global uint *)found, 1U);
    if (place < p.capacity)
      found[place + 1] = point_of(p.field, i, j);
  }
}

/* A key is a float's bits, altered so that they sort as the floats do. */
KERNEL(GROUP, 1)
count_keys(__global const float *field, __global median_search *search, histogram_parameters p) {
  __local uint bins[BINS];
  const uint item = get_local_id(0);
  for (uint bin = item; bin < BINS; bin += GROUP)
    bins[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint prefix = search->prefix, known = search->known;
  const float centre = search->found[0];
  const size_t start = get_group_id(0) * GROUP * KEYS_PER_ITEM + item;
  for (size_t i = start; i < start + GROUP * KEYS_PER_ITEM && i < p.count; i += GROUP) {
    const float joined = fma(p.weight, field[i], 0.0f);
    const uint bits = as_uint(p.deviations ? fabs(joined - centre) : joined);
    const uint key = bits >> 31 ? ~bits : bits | 0x80000000U;
    if ((key & known) == prefix && joined != 0.0f && fabs(joined) < INFINITY)
      atomic_add(&bins[(key >> p.shift) % BINS], 1U);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint bin = item; bin < BINS; bin += GROUP)
    if (bins[bin])
      atomic_add(&search->bins[bin], bins[bin]);
}

/* One work-group. The item whose bins hold the rank adds that digit to the key. */
KERNEL(GROUP, 1) choose_digit(__global median_search *search, histogram_parameters p) {
  __local uint sums[GROUP];
  const uint item = get_local_id(0), each = BINS / GROUP;
  const uint prefix = search->prefix, known = search->known, wanted = search->rank;
  __global uint *bins = search->bins + item * each;
  uint own = 0, before = 0, total = 0;
  for (uint b = 0; b < each; b++)
    own += bins[b];
  sums[item] = own;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  for (uint other = 0; other < GROUP; other++) {
    before += other < item ? sums[other] : 0;
    total += sums[other];
  }
  const uint rank = known ? wanted : total / 2;
  for (uint b = 0; b < each; b++) {
    if (rank >= before && rank - before < bins[b]) {
      const uint key = prefix | (item * each + b) << p.shift;
      search->prefix = p.shift ? key : 0;
      search->known = p.shift ? known | (BINS - 1U) << p.shift : 0;
      search->rank = rank - before;
      if (p.shift == 0)
        search->found[p.deviations] = as_float(key >> 31 ? key & 0x7fffffffU : ~key);
    }
    before += bins[b];
    bins[b] = 0;
  }
}

KERNEL(GROUP, 1)
gather_points(__global const float *from, __global const int2 *points, __global float *values,
              gather_parameters p) {
  const size_t n = get_global_id(0);
  if (n < p.count)
    values[n * p.stride + p.offset] = sample_nearest(from, p.from, points[n].x, points[n].y);
}

/* A work-item for each sample of the shape, for each component. */
KERNEL(GROUP, 1)
stamp_shapes(__global const float *shape, __global const int2 *positions, __global float *image,
             stamp_parameters p) {
  __global const float *fluxes = (__global const float *)(positions + p.total);
  const uint area = p.shape.width * p.shape.height, item = get_global_id(0);
  if (item / area >= p.count)
    return;
  const uint k = p.first + item / area, cell = item % area;
  const int2 offset = point_of(p.shape, cell % p.shape.width, cell / p.shape.width);
  const int x = p.image.width / 2 + positions[k].x + offset.x;
  const int y = p.image.height / 2 + positions[k].y + offset.y;
  if (holds(p.image, x, y) && shape[cell] != 0.0f)
    atomic_add_float(image + (size_t)y * p.image.width + x, fluxes[k] * shape[cell]);
}
