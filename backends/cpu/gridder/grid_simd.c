/* Between a layer's padded grid and the image. Only occupied bands are transformed along v, and
 * only the image's own rows along u. */
#include "gridder/steps.h"

SKW_INLINE size_t wrapped(int64_t cell, size_t cells) {
  return (size_t)((cell % (int64_t)cells + (int64_t)cells) % (int64_t)cells);
}

SKW_INLINE size_t lanes_left(size_t first, size_t count) {
  return count - first < SKW_LANES ? count - first : SKW_LANES;
}

/* The box may reach past the periodic grid's end, and even overlap itself. */
static void fold_into_line(skw_complexes *line, size_t length, size_t place,
                           const skw_complexes *cells, size_t count) {
  for (size_t i = 0; i < count; i++, place = place + 1 < length ? place + 1 : 0) {
    line[place].re += cells[i].re;
    line[place].im += cells[i].im;
  }
}

static void unfold_from_line(const skw_complexes *line, size_t length, size_t place,
                             skw_complexes *cells, size_t count) {
  for (size_t i = 0; i < count; i++, place = place + 1 < length ? place + 1 : 0) {
    cells[i].re = line[place].re;
    cells[i].im = line[place].im;
  }
}

/* A square of pixels from (x, y), with a row in each lane. */
typedef struct square {
  size_t x, y, columns, rows;
  skw_floats correction_y;
} square;

static square first_square(const skw_tiling *tiling, size_t y, float scale) {
  square s = {.y = y, .rows = lanes_left(y, tiling->geometry->height)};
  for (size_t row = 0; row < s.rows; row++)
    s.correction_y[row] = scale * tiling->correction_y[y + row];
  return s;
}

typedef float square_turns[SKW_LANES][SKW_LANES];

/* Minus w times depth, within half a turn of zero; NaN beyond the horizon. */
static void exact_turns(const skw_tiling *tiling, double w, const square *s, square_turns turns) {
  const int32_t top = (int32_t)s->y - (int32_t)(tiling->geometry->height / 2);
  const double left = (double)s->x - 0.5 * tiling->geometry->width;
  for (size_t column = 0; column < s->columns; column++) {
#pragma omp simd
    for (int32_t row = 0; row < SKW_LANES; row++) {
      const double phase = w * skw_tiling_depth(tiling, left + (double)column, top + row);
      turns[column][row] = (float)(skw_round(phase) - phase);
    }
  }
}

/* The same with no root or division for each pixel: along a row, n is a series in the growth of
 * l squared since the square's first column. False if three terms are too few. */
SKW_INLINE bool series_turns(const skw_tiling *tiling, double w, const square *s,
                             square_turns turns) {
  const skw_geometry *g = tiling->geometry;
  const int32_t top = (int32_t)s->y - (int32_t)(g->height / 2);
  const double left = (double)s->x - 0.5 * g->width, step = g->pixel_l;
  const double l = g->centre_l - left * step, reach = SKW_LANES * step;
  const double most = reach * (2 * fabs(l) + reach);
  double terms[4][SKW_LANES];
  int64_t poor = 0;
#pragma omp simd reduction(| : poor)
  for (int32_t row = 0; row < SKW_LANES; row++) {
    const double depth = skw_tiling_depth(tiling, left, top + row);
    const double n =
        tiling->centre_n + depth + tiling->slope_x * left + tiling->slope_y * (top + row);
    const double inverse = 1 / n, ratio = most * inverse * inverse;
    terms[0][row] = w * depth;
    terms[1][row] = -0.5 * w * inverse;
    terms[2][row] = 0.25 * terms[1][row] * inverse * inverse;
    terms[3][row] = 0.5 * terms[2][row] * inverse * inverse;
    poor |= !((1 + fabs(w)) * (ratio * ratio) * (ratio * ratio) < 1e-7);
  }
  for (int32_t column = 0; !poor && column < (int32_t)s->columns; column++) {
    const double growth = column * step * (column * step - 2 * l);
    const double tilt = w * tiling->slope_x * column;
#pragma omp simd
    for (int32_t row = 0; row < SKW_LANES; row++) {
      const double phase =
          terms[0][row] - tilt +
          growth * (terms[1][row] + growth * (terms[2][row] + growth * terms[3][row]));
      turns[column][row] = (float)(skw_round(phase) - phase);
    }
  }
  return !poor;
}

/* The correction times the layer's w-term, and zero beyond the horizon. */
SKW_INLINE void w_phases(const skw_tiling *tiling, double w, const square *s,
                         skw_complexes phases[SKW_LANES]) {
  square_turns turns;
  if (!series_turns(tiling, w, s, turns))
    exact_turns(tiling, w, s, turns);
  for (size_t column = 0; column < s->columns; column++) {
    const skw_floats angle = skw_load(turns[column]), zero = skw_splat(0);
    const skw_ints in_sky = angle < 1;
    const skw_complexes phasor = skw_phasor(skw_select(in_sky, angle, zero));
    const skw_floats gain =
        skw_select(in_sky, tiling->correction_x[s->x + column] * s->correction_y, zero);
    phases[column] = (skw_complexes){gain * phasor.re, gain * phasor.im};
  }
}

static void store_square(const gridder_pass *pass, const square *s, skw_floats *pixels, bool add) {
  const size_t width = pass->gridder->tiling->geometry->width;
  skw_transpose(pixels);
  for (size_t row = 0; row < s->rows; row++) {
    float *to = pass->image + (s->y + row) * width + s->x;
    if (s->columns == SKW_LANES)
      skw_store(to, add ? skw_load(to) + pixels[row] : pixels[row]);
    else
      for (size_t column = 0; column < s->columns; column++)
        to[column] = (add ? to[column] : 0) + pixels[row][column];
  }
}

/* False if every pixel is zero, as most of a clean model's are. */
static bool load_square(const gridder_pass *pass, const square *s, skw_floats *pixels) {
  const size_t width = pass->gridder->tiling->geometry->width;
  skw_ints bits = {0};
  for (size_t row = 0; row < SKW_LANES; row++) {
    const size_t start = (s->y + row) * width + s->x;
    pixels[row] = skw_splat(0);
    if (row < s->rows && s->columns == SKW_LANES)
      pixels[row] = skw_load(pass->model + start);
    else if (row < s->rows)
      memcpy(&pixels[row], pass->model + start, s->columns * sizeof(float));
    bits |= (skw_ints)pixels[row];
  }
  int32_t any = 0;
  for (size_t lane = 0; lane < SKW_LANES; lane++)
    any |= bits[lane];
  if (any)
    skw_transpose(pixels);
  return any != 0;
}

static void band_forward(const skw_gridder *gridder, const padded_grid *grid, size_t band,
                         skw_complexes *line) {
  const size_t length = gridder->tiling->grid_height, height = gridder->tiling->geometry->height;
  const size_t low = grid->bands[band].low, high = grid->bands[band].high;
  skw_complexes *cells = grid->cells + band * grid->pitch;
  lane_zero(line, length);
  fold_into_line(line, length, wrapped(grid->layer->v + (int64_t)low, length), cells + low,
                 high - low);
  SKW_VARIANT(lane_fft_forward)(&gridder->grid_fft[1], line);
  for (size_t y = 0; y < height; y += SKW_LANES) {
    skw_complexes rows[SKW_LANES];
    for (size_t row = 0; row < SKW_LANES; row++)
      rows[row] = line[gridder->pixel_position[1][y + row < height ? y + row : y]];
    lane_transpose(cells + y, rows);
  }
}

static void band_backward(const skw_gridder *gridder, const padded_grid *grid, size_t band,
                          skw_complexes *line) {
  const size_t length = gridder->tiling->grid_height, height = gridder->tiling->geometry->height;
  const size_t low = grid->bands[band].low, high = grid->bands[band].high;
  skw_complexes *cells = grid->cells + band * grid->pitch;
  lane_zero(line, length);
  for (size_t y = 0; y < height; y += SKW_LANES) {
    skw_complexes rows[SKW_LANES];
    lane_transpose(rows, cells + y);
    for (size_t row = 0; row < lanes_left(y, height); row++)
      line[gridder->pixel_position[1][y + row]] = rows[row];
  }
  SKW_VARIANT(lane_fft_backward)(&gridder->grid_fft[1], line);
  unfold_from_line(line, length, wrapped(grid->layer->v + (int64_t)low, length), cells + low,
                   high - low);
}

SKW_INLINE bool occupied(const padded_grid *grid, size_t band) {
  return grid->bands[band].low < grid->bands[band].high;
}

static void rows_forward(const gridder_pass *pass, const padded_grid *grid, size_t y, bool add,
                         skw_complexes *line) {
  const skw_gridder *gridder = pass->gridder;
  const skw_tiling *tiling = gridder->tiling;
  const size_t length = tiling->grid_width, width = tiling->geometry->width;
  lane_zero(line, length);
  for (size_t band = 0; band < grid->layer->width / SKW_LANES; band++)
    if (occupied(grid, band))
      fold_into_line(line, length, wrapped(grid->layer->u + (int64_t)band * SKW_LANES, length),
                     grid->cells + band * grid->pitch + y, SKW_LANES);
  SKW_VARIANT(lane_fft_forward)(&gridder->grid_fft[0], line);
  for (square s = first_square(tiling, y, pass->scale); s.x < width; s.x += SKW_LANES) {
    s.columns = lanes_left(s.x, width);
    skw_complexes phases[SKW_LANES];
    skw_floats pixels[SKW_LANES];
    for (size_t column = s.columns; column < SKW_LANES; column++)
      pixels[column] = skw_splat(0);
    for (size_t row = 0; row < s.rows; row++)
      __builtin_prefetch(pass->image + (s.y + row) * width + s.x, 1, 2);
    w_phases(tiling, grid->layer->w, &s, phases);
    for (size_t column = 0; column < s.columns; column++)
      pixels[column] =
          skw_multiply(line[gridder->pixel_position[0][s.x + column]], phases[column]).re;
    store_square(pass, &s, pixels, add);
  }
}

static void rows_backward(const gridder_pass *pass, const padded_grid *grid, size_t y,
                          skw_complexes *line) {
  const skw_gridder *gridder = pass->gridder;
  const skw_tiling *tiling = gridder->tiling;
  const size_t length = tiling->grid_width, width = tiling->geometry->width;
  bool anything = false;
  lane_zero(line, length);
  for (square s = first_square(tiling, y, 1); s.x < width; s.x += SKW_LANES) {
    s.columns = lanes_left(s.x, width);
    skw_complexes phases[SKW_LANES];
    skw_floats pixels[SKW_LANES];
    if (!load_square(pass, &s, pixels))
      continue;
    anything = true;
    w_phases(tiling, grid->layer->w, &s, phases);
    for (size_t column = 0; column < s.columns; column++) {
      /* Other imagers leave NaN beyond the horizon. */
      const skw_complexes phase = phases[column];
      const skw_floats flux =
          skw_select((phase.re != 0) | (phase.im != 0), pixels[column], skw_splat(0));
      line[gridder->pixel_position[0][s.x + column]] =
          (skw_complexes){flux * phase.re, -flux * phase.im};
    }
  }
  if (anything)
    SKW_VARIANT(lane_fft_backward)(&gridder->grid_fft[0], line);
  for (size_t band = 0; band < grid->layer->width / SKW_LANES; band++)
    if (occupied(grid, band))
      unfold_from_line(line, length, wrapped(grid->layer->u + (int64_t)band * SKW_LANES, length),
                       grid->cells + band * grid->pitch + y, SKW_LANES);
}

void grid_to_image(const gridder_pass *pass, const padded_grid *grid, bool add,
                   skw_complexes *line) {
#pragma omp for schedule(dynamic)
  for (size_t band = 0; band < grid->layer->width / SKW_LANES; band++)
    if (occupied(grid, band))
      band_forward(pass->gridder, grid, band, line);
#pragma omp for schedule(dynamic)
  for (size_t y = 0; y < pass->gridder->tiling->geometry->height; y += SKW_LANES)
    rows_forward(pass, grid, y, add, line);
}

void image_to_grid(const gridder_pass *pass, const padded_grid *grid, skw_complexes *line) {
#pragma omp for schedule(dynamic)
  for (size_t y = 0; y < pass->gridder->tiling->geometry->height; y += SKW_LANES)
    rows_backward(pass, grid, y, line);
#pragma omp for schedule(dynamic)
  for (size_t band = 0; band < grid->layer->width / SKW_LANES; band++)
    if (occupied(grid, band))
      band_backward(pass->gridder, grid, band, line);
}
