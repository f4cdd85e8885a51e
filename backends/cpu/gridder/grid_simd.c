/* Between a layer's padded grid and the image. Only occupied bands are transformed along v, and
 * only the image's own rows along u. */
#include "gridder/steps.h"

/* With up to so many columns of a model lit in a band of rows, their sum beats the FFT. */
enum { FEW_COLUMNS = 24 };
enum { AHEAD = 64 }; /* pixels */

SKW_INLINE size_t lanes_left(size_t first, size_t count) {
  return count - first < SKW_LANES ? count - first : SKW_LANES;
}

/* A square of pixels from (x, y). */
typedef struct square {
  size_t x, y, columns, rows;
} square;

static square first_square(const skw_tiling *tiling, size_t y) {
  return (square){.y = y, .rows = lanes_left(y, tiling->geometry->height)};
}

SKW_INLINE void store_square(const gridder_pass *pass, const square *s, const skw_floats *columns,
                             bool add) {
  const size_t width = pass->gridder->tiling->geometry->width;
  skw_floats pixels[SKW_LANES];
  SKW_UNROLL
  for (size_t column = 0; column < SKW_LANES; column++)
    pixels[column] = columns[column];
  skw_transpose(pixels);
  for (size_t row = 0; row < s->rows; row++) {
    skw_real *to = pass->image + (s->y + row) * width + s->x;
    /* There are too many rows for the processor to follow. */
    __builtin_prefetch(to + AHEAD, 1, 2);
    if (s->columns == SKW_LANES)
      skw_store(to, add ? skw_load(to) + pixels[row] : pixels[row]);
    else
      for (size_t column = 0; column < s->columns; column++)
        to[column] = (add ? to[column] : 0) + pixels[row][column];
  }
}

/* Gives zero for each column whose pixels all are, as most of a clean model's are. */
SKW_INLINE skw_ints load_square(const gridder_pass *pass, const square *s, skw_floats *pixels) {
  const size_t width = pass->gridder->tiling->geometry->width;
  skw_ints bits = {0};
  for (size_t row = 0; row < SKW_LANES; row++) {
    const size_t start = (s->y + row) * width + s->x;
    pixels[row] = skw_splat(0);
    if (row < s->rows)
      __builtin_prefetch(pass->model + start + AHEAD, 0, 2);
    if (row < s->rows && s->columns == SKW_LANES)
      pixels[row] = skw_load(pass->model + start);
    else if (row < s->rows)
      memcpy(&pixels[row], pass->model + start, s->columns * sizeof(skw_real));
    bits |= (skw_ints)pixels[row];
  }
  return bits;
}

SKW_INLINE bool any_set(skw_ints bits) {
  __typeof__(bits[0] | 0) any = 0;
#pragma omp simd reduction(| : any)
  for (size_t lane = 0; lane < SKW_LANES; lane++)
    any |= bits[lane];
  return any != 0;
}

/* The occupied rows of one band. */
static cell_runs runs_down(const padded_grid *grid, size_t band) {
  const size_t low = grid->bands[band].low, high = grid->bands[band].high;
  return (cell_runs){grid->cells + band * grid->pitch + low, SKW_LANES, (high - low) / SKW_LANES,
                     grid->layer->v + (int64_t)low, NULL};
}

/* The occupied columns of SKW_LANES rows of the image, once the bands have been turned. */
static cell_runs runs_across(const padded_grid *grid, size_t y) {
  return (cell_runs){grid->turned + y, grid->pitch, grid->layer->width / SKW_LANES, grid->layer->u,
                     grid->occupied};
}

static void band_forward(const padded_fft *fft, const padded_grid *grid, size_t band,
                         skw_complexes *line) {
  const size_t height = fft->pixels;
  const cell_runs runs = runs_down(grid, band);
  skw_complexes *cells = grid->turned + band * grid->pitch;
  clear_band(grid, band, grid->bands[band].high);
  for (size_t part = 0; part < fft->parts; part++)
    SKW_VARIANT(padded_fft_forward)(fft, &runs, part, line + part * fft->part.length);
  for (size_t y = 0; y < height; y += SKW_LANES) {
    skw_complexes rows[SKW_LANES];
    for (size_t row = 0; row < SKW_LANES; row++)
      rows[row] = line[fft->position[y + row < height ? y + row : y]];
    lane_transpose(cells + y, rows);
  }
}

static void band_backward(const padded_fft *fft, const padded_grid *grid, size_t band,
                          skw_complexes *line) {
  const size_t height = fft->pixels;
  const cell_runs runs = runs_down(grid, band);
  const skw_complexes *cells = grid->turned + band * grid->pitch;
  lane_zero(line, fft->length);
  for (size_t y = 0; y < height; y += SKW_LANES) {
    skw_complexes rows[SKW_LANES];
    lane_transpose(rows, cells + y);
    for (size_t row = 0; row < lanes_left(y, height); row++)
      line[fft->position[y + row]] = rows[row];
  }
  SKW_VARIANT(padded_fft_backward)(fft, line, &runs);
}

/* Each part leaves only its real pixels behind, so that the line stays in the cache. */
static void rows_forward(const gridder_pass *pass, const padded_grid *grid, const w_term *term,
                         size_t y, bool add, const workspace *work) {
  const padded_fft *fft = &pass->gridder->grid_fft[0];
  const size_t width = fft->pixels, parts = fft->parts;
  const cell_runs runs = runs_across(grid, y);
  w_term_rows rows;
  w_term_start_rows(term, y, pass->scale, &rows);
  for (size_t part = 0; part < parts; part++) {
    SKW_VARIANT(padded_fft_forward)(fft, &runs, part, work->line);
    const size_t start = part * fft->part.length;
    for (size_t x = (part + width / 2) % parts; x < width; x += parts)
      work->pixels[x] =
          skw_multiply(work->line[fft->position[x] - start], w_term_at(term, &rows, x)).re;
  }
  for (size_t x = width; x % SKW_LANES; x++)
    work->pixels[x] = skw_splat(0);
  for (square s = first_square(term->tiling, y); s.x < width; s.x += SKW_LANES) {
    s.columns = lanes_left(s.x, width);
    store_square(pass, &s, work->pixels + s.x, add);
  }
}

/* The lit columns of a band of rows: in a list while they are few, and then in the line. */
typedef struct lit_columns {
  size_t count;
  uint32_t pixels[FEW_COLUMNS];
  skw_complexes values[FEW_COLUMNS];
} lit_columns;

SKW_INLINE void add_column(const padded_fft *fft, size_t x, skw_complexes value, lit_columns *lit,
                           skw_complexes *line) {
  if (lit->count == FEW_COLUMNS) {
    lane_zero(line, fft->length);
    for (size_t i = 0; i < FEW_COLUMNS; i++)
      line[fft->position[lit->pixels[i]]] = lit->values[i];
  }
  if (lit->count < FEW_COLUMNS) {
    lit->pixels[lit->count] = (uint32_t)x;
    lit->values[lit->count] = value;
  } else {
    line[fft->position[x]] = value;
  }
  lit->count++;
}

static void rows_backward(const gridder_pass *pass, const padded_grid *grid, const w_term *term,
                          size_t y, skw_complexes *line) {
  const padded_fft *fft = &pass->gridder->grid_fft[0];
  const size_t width = fft->pixels;
  lit_columns lit;
  lit.count = 0;
  w_term_rows rows;
  w_term_start_rows(term, y, 1, &rows);
  for (square s = first_square(term->tiling, y); s.x < width; s.x += SKW_LANES) {
    s.columns = lanes_left(s.x, width);
    skw_floats pixels[SKW_LANES];
    const skw_ints bits = load_square(pass, &s, pixels);
    if (!any_set(bits))
      continue;
    skw_transpose(pixels);
    for (size_t column = 0; column < s.columns; column++) {
      if (bits[column] == 0)
        continue;
      /* Other imagers leave NaN beyond the horizon. */
      const skw_complexes phase = w_term_at(term, &rows, s.x + column);
      const skw_floats flux =
          skw_select((phase.re != 0) | (phase.im != 0), pixels[column], skw_splat(0));
      add_column(fft, s.x + column, (skw_complexes){flux * phase.re, -flux * phase.im}, &lit, line);
    }
  }
  const cell_runs runs = runs_across(grid, y);
  if (lit.count > FEW_COLUMNS)
    SKW_VARIANT(padded_fft_backward)(fft, line, &runs);
  else
    SKW_VARIANT(padded_fft_sum)(fft, lit.count, lit.pixels, lit.values, &runs);
}

void grid_to_image(const gridder_pass *pass, const padded_grid *grid, bool add,
                   const workspace *work) {
  const w_term term = w_term_start(pass->gridder->tiling, grid->layer->w, work->w_columns);
#pragma omp for schedule(dynamic)
  for (size_t band = 0; band < grid->layer->width / SKW_LANES; band++)
    if (grid->occupied[band])
      band_forward(&pass->gridder->grid_fft[1], grid, band, work->line);
#pragma omp for schedule(dynamic)
  for (size_t y = 0; y < pass->gridder->tiling->geometry->height; y += SKW_LANES)
    rows_forward(pass, grid, &term, y, add, work);
}

void image_to_grid(const gridder_pass *pass, const padded_grid *grid, const workspace *work) {
  const w_term term = w_term_start(pass->gridder->tiling, grid->layer->w, work->w_columns);
#pragma omp for schedule(dynamic)
  for (size_t y = 0; y < pass->gridder->tiling->geometry->height; y += SKW_LANES)
    rows_backward(pass, grid, &term, y, work->line);
#pragma omp for schedule(dynamic)
  for (size_t band = 0; band < grid->layer->width / SKW_LANES; band++)
    if (grid->occupied[band])
      band_backward(&pass->gridder->grid_fft[1], grid, band, work->line);
}
