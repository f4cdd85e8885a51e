/* Step 4 of tiling.h and its adjoint. Only the occupied box of the grid is stored: its rows, and
 * then the image's columns, are padded to full length a batch at a time for the library's FFT.
 *
 * Dimension 0 runs along a line and dimension 1 across the batch. Square groups keep both sides of
 * a transposing copy within a few cache lines. */

/* For a < 2 * length. */
static inline uint wrapped(uint a, uint length) {
  return a < length ? a : a - length;
}

static inline size_t stored_cell(uint line, uint cell, line_parameters p) {
  return (size_t)(p.first_line + line) * p.line_stride + (size_t)cell * p.cell_stride;
}

KERNEL(BLOCK, BLOCK)
pad_lines(__global const float2 *grid, __global float2 *lines, line_parameters p) {
  const uint place = get_global_id(0), line = get_global_id(1);
  if (place >= p.length || line >= p.lines)
    return;
  const uint cell = wrapped(place + p.length - p.origin, p.length);
  lines[(size_t)line * p.length + place] =
      cell < p.cells ? grid[stored_cell(line, cell, p)] : complex_of(0.0f, 0.0f);
}

KERNEL(BLOCK, BLOCK)
crop_lines(__global float2 *grid, __global const float2 *lines, line_parameters p) {
  const uint cell = get_global_id(0), line = get_global_id(1);
  if (cell < p.cells && line < p.lines)
    grid[stored_cell(line, cell, p)] =
        lines[(size_t)line * p.length + wrapped(p.origin + cell, p.length)];
}

/* skw_tiling_depth in float pairs. The change in n is the root of d^2 + 2 n0 d + growth = 0: a
 * first guess in floats, and one step of Newton's method. */
static inline wide pixel_depth(axis_terms column, axis_terms row, screen_parameters p) {
  const wide growth = wide_sum(column.growth, row.growth);
  const float n =
      sqrt(fmax(wide_value(wide_sum(p.centre_n_squared, wide_negative(growth))), 1e-14f));
  const wide guess = wide_of(-wide_value(growth) / (n + p.centre_n.hi), 0.0f);
  const wide span = wide_sum(guess, wide_of(2.0f * p.centre_n.hi, 2.0f * p.centre_n.lo));
  const float miss = wide_value(wide_sum(wide_product(guess, span), growth));
  return wide_sum(wide_of(guess.hi, -0.5f * miss / n),
                  wide_negative(wide_sum(column.slope, row.slope)));
}

/* The corrections times e(-w * depth). `axes` holds the columns' terms, then the rows'. */
static inline float2 w_phase(__global const axis_terms *axes, uint x, uint y, screen_parameters p) {
  const axis_terms column = axes[x], row = axes[p.width + y];
  return phasor_of(wide_product(p.w, pixel_depth(column, row, p))) *
         (column.correction * row.correction);
}

static inline bool above_horizon(__global const axis_terms *row, uint x) {
  return x >= row->first_visible && x < row->end_visible;
}

KERNEL(BLOCK, BLOCK)
lines_to_image(__global const axis_terms *axes, __global const float2 *lines, __global float *image,
               screen_parameters p) {
  const uint y = get_global_id(0), line = get_global_id(1), x = p.first_line + line;
  if (y >= p.height || line >= p.lines)
    return;
  const size_t pixel = (size_t)y * p.width + x;
  float sum = p.accumulate ? image[pixel] : 0.0f;
  if (above_horizon(axes + p.width + y, x)) {
    const uint place = wrapped(y + p.length - p.height / 2, p.length);
    const float2 value = lines[(size_t)line * p.length + place];
    const float2 phase = w_phase(axes, x, y, p);
    sum += p.scale * (value.x * phase.x + value.y * phase.y);
  }
  image[pixel] = sum;
}

KERNEL(BLOCK, BLOCK)
image_to_lines(__global const axis_terms *axes, __global float2 *lines, __global const float *image,
               screen_parameters p) {
  const uint place = get_global_id(0), line = get_global_id(1), x = p.first_line + line;
  if (place >= p.length || line >= p.lines)
    return;
  const uint y = wrapped(place + p.height / 2, p.length);
  const float flux = y < p.height ? image[(size_t)y * p.width + x] : 0.0f;
  lines[(size_t)line * p.length + place] = flux != 0.0f && above_horizon(axes + p.width + y, x)
                                               ? w_phase(axes, x, y, p) * flux
                                               : complex_of(0.0f, 0.0f);
}
