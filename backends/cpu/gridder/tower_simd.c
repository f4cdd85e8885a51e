/* Between a tower's bricks and the padded grid: the planes collapse in a small image. */
#include "gridder/steps.h"
#include "lanes/screened_fft.h"

/* The part of a brick's memory that its samples reach. Columns are in whole vectors. */
typedef struct reach {
  size_t first_row, end_row, first_column, end_column;
  size_t banks;
} reach;

/* Of the bricks from `brick` up to `end`, which have the same planes. */
static reach reach_of(const skw_tiling *tiling, size_t brick, size_t end) {
  const size_t across = tiling->tile / tiling->patch, inset = brick_shape_of(tiling).inset;
  const uint32_t *ends = tiling->patch_ends + brick * across * across;
  size_t top = across, bottom = 0, left = across, right = 0;
  for (size_t b = brick; b < end; b++)
    for (size_t row = 0, before = 0; row < across; row++)
      for (size_t column = 0; column < across; column++, before = *ends++) {
        if (*ends == before)
          continue;
        top = row < top ? row : top;
        bottom = row < bottom ? bottom : row + 1;
        left = column < left ? column : left;
        right = column < right ? right : column + 1;
      }
  const size_t patch = tiling->patch, beyond = skw_tiling_overhang(tiling);
  return (reach){top * patch, bottom * patch + beyond,
                 (inset + left * patch) / SKW_LANES * SKW_LANES,
                 (inset + right * patch + beyond + SKW_LANES - 1) / SKW_LANES * SKW_LANES,
                 banks_for(tiling->thin_bricks[brick].planes)};
}

/* Exchanges, in place, between a plane in each lane and a column in each lane. */
static void turn_sheet(brick_cell *cells, size_t pitch, size_t parts, reach box) {
  for (size_t row = box.first_row; row < box.end_row; row++)
    for (size_t column = box.first_column; column < box.end_column; column += SKW_LANES)
      for (size_t part = 0; part < parts; part++) {
        brick_cell *run = cells + row * pitch + column;
        skw_floats square[SKW_LANES];
        SKW_UNROLL
        for (size_t i = 0; i < SKW_LANES; i++)
          square[i] = run[i].parts[part];
        skw_transpose(square);
        SKW_UNROLL
        for (size_t i = 0; i < SKW_LANES; i++)
          run[i].parts[part] = square[i];
      }
}

static void turn_cells(const skw_tiling *tiling, brick_cell *cells, reach box) {
  for (size_t sheet = 0; sheet < sheets_used(box.banks); sheet++)
    turn_sheet(cells + sheet * sheet_cells(tiling), brick_shape_of(tiling).pitch,
               parts_used(box.banks), box);
}

static void clear_cells(const skw_tiling *tiling, brick_cell *cells, reach box) {
  const size_t pitch = brick_shape_of(tiling).pitch;
  for (size_t sheet = 0; sheet < sheets_used(banks_for(tiling->planes));
       sheet++, cells += sheet_cells(tiling))
    for (size_t row = box.first_row; row < box.end_row; row++)
      memset(cells + row * pitch + box.first_column, 0,
             (box.end_column - box.first_column) * sizeof *cells);
}

/* Where turn_cells leaves one of a cell's numbers, for a run of SKW_LANES columns. */
SKW_INLINE skw_floats *turned(brick_cell *run, size_t component) {
  return &run[component % SKW_LANES].parts[component / SKW_LANES];
}

/* One plane's value, for a run of columns; and it leaves zeros. */
SKW_INLINE skw_complexes take_turned(brick_cell *run, size_t real) {
  const skw_complexes value = {*turned(run, real), *turned(run, real + BANK_PLANES)};
  *turned(run, real) = *turned(run, real + BANK_PLANES) = skw_splat(0);
  return value;
}

SKW_INLINE void put_turned(brick_cell *run, size_t real, const skw_complexes *value) {
  *turned(run, real) = value->re;
  *turned(run, real + BANK_PLANES) = value->im;
}

/* Moves a run of columns of one plane into a whole line of the subgrid, and leaves zeros. */
static void plane_to_line(const skw_tiling *tiling, brick_cell *cells, reach box, size_t column,
                          size_t plane, skw_complexes *line) {
  const size_t pitch = brick_shape_of(tiling).pitch, margin = tiling->margin;
  const size_t real = real_part_of(plane) % CELL_REALS;
  cells += real_part_of(plane) / CELL_REALS * sheet_cells(tiling);
  lane_zero(line, margin + box.first_row);
  skw_complexes handed_down = {0};
  for (size_t row = box.first_row; row < box.end_row; row++) {
    brick_cell *run = cells + row * pitch + column;
    const skw_complexes own = take_turned(run, real);
    line[margin + row].re = own.re + handed_down.re;
    line[margin + row].im = own.im + handed_down.im;
    if (pairs_rows(box.banks))
      handed_down = take_turned(run, BANK_REALS + real);
  }
  lane_zero(line + margin + box.end_row, tiling->subgrid - margin - box.end_row);
}

static void line_to_plane(const skw_tiling *tiling, brick_cell *cells, reach box, size_t column,
                          size_t plane, const skw_complexes *line) {
  const size_t pitch = brick_shape_of(tiling).pitch, margin = tiling->margin;
  const size_t real = real_part_of(plane) % CELL_REALS;
  cells += real_part_of(plane) / CELL_REALS * sheet_cells(tiling);
  for (size_t row = box.first_row; row < box.end_row; row++) {
    brick_cell *run = cells + row * pitch + column;
    put_turned(run, real, line + margin + row);
    if (pairs_rows(box.banks) && row > box.first_row)
      put_turned(run - pitch, BANK_REALS + real, line + margin + row);
  }
}

/* The first half of a subgrid's transform, for one run of columns, and its adjoint. Each band of
 * the image has so many `columns`. */
static void line_to_image(const lane_fft *fft, skw_complexes *line, skw_complexes *image,
                          size_t columns) {
  SKW_VARIANT(lane_fft_forward)(fft, line);
  for (size_t y = 0; y < fft->length; y += SKW_LANES)
    lane_transpose(image + y / SKW_LANES * columns, line + y);
}

static void image_to_line(const lane_fft *fft, skw_complexes *line, const skw_complexes *image,
                          size_t columns) {
  for (size_t y = 0; y < fft->length; y += SKW_LANES)
    lane_transpose(line + y, image + y / SKW_LANES * columns);
  SKW_VARIANT(lane_fft_backward)(fft, line);
}

/* gain * exp(-2 pi i w depth) for `count` vectors of depths. */
static void make_w_phase(const double *depth, double w, skw_real gain, size_t count,
                         skw_complexes *phase) {
  for (size_t i = 0; i < count; i++, depth += SKW_LANES) {
    skw_real turns[SKW_LANES];
#pragma omp simd
    for (size_t lane = 0; lane < SKW_LANES; lane++)
      turns[lane] = (skw_real)(skw_round(w * depth[lane]) - w * depth[lane]);
    const skw_complexes phasor = skw_phasor(skw_load(turns));
    phase[i].re = gain * phasor.re;
    phase[i].im = gain * phasor.im;
  }
}

/* Along a row of the subgrid. Unless the image is shifted that way, its two halves are alike. */
static size_t distinct_depths(const skw_tiling *tiling) {
  return tiling->geometry->centre_l == 0 ? tiling->subgrid / 2 + 1 : tiling->subgrid;
}

/* to = or += from times the brick's own phase, with the normalisation of the tower's inverse
 * transform. */
static void apply_brick_w_phase(const skw_gridder *gridder, double w, skw_complexes *to,
                                const skw_complexes *from, bool add, skw_complexes *line) {
  const size_t side = gridder->tiling->subgrid;
  const size_t distinct = distinct_depths(gridder->tiling);
  const skw_real gain = 1 / (skw_real)(side * side);
  for (size_t i = 0; w == 0 && i < side; i++)
    line[i] = (skw_complexes){skw_splat(gain), skw_splat(0)};
  for (size_t start = 0; start < subgrid_vectors(gridder->tiling); start += side) {
    if (w != 0)
      make_w_phase(gridder->subgrid_depth + start * SKW_LANES, w, gain, distinct, line);
    for (size_t i = 0; i < side; i++) {
      const skw_complexes term = skw_multiply(from[start + i], line[gridder->depth_places[i]]);
      to[start + i].re = add ? to[start + i].re + term.re : term.re;
      to[start + i].im = add ? to[start + i].im + term.im : term.im;
    }
  }
}

/* A w plane and its mirror have conjugate phases, so they go through the cache together. The
 * middle one of an odd number is alone. */
typedef struct plane_pair {
  size_t count, planes[2];
  size_t first, columns; /* those of the subgrid that the brick reaches */
  skw_complexes *halves[2];
  const skw_complexes *phases;
} plane_pair;

static plane_pair pair_of(const skw_gridder *gridder, size_t planes, size_t plane, reach box,
                          const workspace *work) {
  const skw_tiling *tiling = gridder->tiling;
  const size_t mirror = planes - 1 - plane, columns = box.end_column - box.first_column;
  return (plane_pair){plane < mirror ? 2 : 1,
                      {plane, mirror},
                      brick_shape_of(tiling).first_column + box.first_column,
                      columns,
                      {work->halves, work->halves + tiling->subgrid / SKW_LANES * columns},
                      (const skw_complexes *)gridder->w_plane_phases[planes - 1] +
                          plane * subgrid_vectors(tiling)};
}

static lane_window window_of(const plane_pair *pair, size_t k, size_t band) {
  return (lane_window){pair->halves[k] + band * pair->columns, pair->first, pair->columns};
}

static void collapse_band(const lane_fft *fft, const plane_pair *pair, size_t band, bool add,
                          const workspace *work) {
  const size_t start = band * fft->length;
  for (size_t k = 0; k < pair->count; k++)
    SKW_VARIANT(screened_fft_forward)
  (fft, window_of(pair, k, band),
   (lane_screen){pair->phases + start, k == 1, work->brick_sum + start}, add || k == 1, work->line);
}

static void expand_band(const lane_fft *fft, const plane_pair *pair, size_t band,
                        const workspace *work) {
  const size_t start = band * fft->length;
  for (size_t k = 0; k < pair->count; k++)
    SKW_VARIANT(screened_fft_backward)
  (fft, (lane_screen){pair->phases + start, k == 1, work->brick_sum + start},
   window_of(pair, k, band), work->line);
}

static void collapse_brick(const skw_gridder *gridder, size_t brick, reach box, bool add,
                           const workspace *work) {
  const skw_tiling *tiling = gridder->tiling;
  const lane_fft *fft = &gridder->subgrid_fft;
  const skw_thin_brick *thin = &tiling->thin_bricks[brick];
  for (size_t plane = 0; 2 * plane < thin->planes; plane++) {
    const plane_pair pair = pair_of(gridder, thin->planes, plane, box, work);
    for (size_t u = 0; u < pair.columns; u += SKW_LANES)
      for (size_t k = 0; k < pair.count; k++) {
        plane_to_line(tiling, work->target, box, box.first_column + u, pair.planes[k], work->line);
        line_to_image(fft, work->line, pair.halves[k] + u, pair.columns);
      }
    for (size_t band = 0; band < fft->length / SKW_LANES; band++)
      collapse_band(fft, &pair, band, plane > 0, work);
  }
  apply_brick_w_phase(gridder, thin->w, work->image_tower, work->brick_sum, add, work->line);
}

static void expand_brick(const skw_gridder *gridder, size_t brick, reach box,
                         const workspace *work) {
  const skw_tiling *tiling = gridder->tiling;
  const lane_fft *fft = &gridder->subgrid_fft;
  const skw_thin_brick *thin = &tiling->thin_bricks[brick];
  apply_brick_w_phase(gridder, -thin->w, work->brick_sum, work->model_tower, false, work->line);
  for (size_t plane = 0; 2 * plane < thin->planes; plane++) {
    const plane_pair pair = pair_of(gridder, thin->planes, plane, box, work);
    for (size_t band = 0; band < fft->length / SKW_LANES; band++)
      expand_band(fft, &pair, band, work);
    for (size_t u = 0; u < pair.columns; u += SKW_LANES)
      for (size_t k = 0; k < pair.count; k++) {
        image_to_line(fft, work->line, pair.halves[k] + u, pair.columns);
        line_to_plane(tiling, work->source, box, box.first_column + u, pair.planes[k], work->line);
      }
  }
}

SKW_INLINE size_t band_of(const padded_grid *grid, const skw_tower *tower, size_t u) {
  return ((size_t)(tower->u - grid->layer->u) + u) / SKW_LANES;
}

/* The grid under the subgrid's columns from `u`. */
static skw_complexes *under(const padded_grid *grid, const skw_tower *tower, size_t u) {
  return grid->cells + band_of(grid, tower, u) * grid->pitch + (tower->v - grid->layer->v);
}

static void add_line_to_grid(const padded_grid *grid, const skw_tower *tower, size_t u,
                             const skw_complexes *line, size_t side) {
  skw_complexes *cells = under(grid, tower, u);
  omp_lock_t *lock = &grid->bands[band_of(grid, tower, u)].lock;
  omp_set_lock(lock);
  clear_band(grid, band_of(grid, tower, u), (size_t)(tower->v - grid->layer->v) + side);
  for (size_t v = 0; v < side; v++) {
    cells[v].re += line[v].re;
    cells[v].im += line[v].im;
  }
  omp_unset_lock(lock);
}

static void load_tower(const lane_fft *fft, const skw_tower *tower, const padded_grid *grid,
                       const workspace *work) {
  const size_t side = fft->length;
  for (size_t u = 0; u < side; u += SKW_LANES) {
    memcpy(work->line, under(grid, tower, u), side * sizeof *work->line);
    line_to_image(fft, work->line, work->model_tower + u, side);
  }
  for (size_t band = 0; band < side / SKW_LANES; band++)
    SKW_VARIANT(lane_fft_forward)(fft, work->model_tower + band * side);
}

static void store_tower(const lane_fft *fft, const skw_tower *tower, const padded_grid *grid,
                        const workspace *work) {
  const size_t side = fft->length;
  for (size_t band = 0; band < side / SKW_LANES; band++)
    SKW_VARIANT(lane_fft_backward)(fft, work->image_tower + band * side);
  for (size_t u = 0; u < side; u += SKW_LANES) {
    image_to_line(fft, work->line, work->image_tower + u, side);
    add_line_to_grid(grid, tower, u, work->line, side);
  }
}

/* With no collapse, one plane of the brick is a piece of the grid. */
static void load_w_plane(const skw_tiling *tiling, const skw_tower *tower, const padded_grid *grid,
                         reach box, const workspace *work) {
  const brick_shape shape = brick_shape_of(tiling);
  clear_cells(tiling, work->source, box);
  for (size_t column = box.first_column; column < box.end_column; column += SKW_LANES)
    line_to_plane(tiling, work->source, box, column, (size_t)grid->layer->plane,
                  under(grid, tower, shape.first_column + column));
}

static void store_w_plane(const skw_tiling *tiling, const skw_tower *tower, const padded_grid *grid,
                          reach box, const workspace *work) {
  for (size_t column = box.first_column; column < box.end_column; column += SKW_LANES) {
    plane_to_line(tiling, work->target, box, column, (size_t)grid->layer->plane, work->line);
    add_line_to_grid(grid, tower, brick_shape_of(tiling).first_column + column, work->line,
                     tiling->subgrid);
  }
  clear_cells(tiling, work->target, box);
}

/* Bricks that have the same planes are transformed together. Gives the next that has others. */
static size_t process_bricks(const gridder_pass *pass, const skw_tower *tower, size_t first,
                             const workspace *work) {
  const skw_tiling *tiling = pass->gridder->tiling;
  const size_t end = first + 1 + tiling->thin_bricks[first].followers;
  const reach box = reach_of(tiling, first, end);
  if (pass->model) {
    expand_brick(pass->gridder, first, box, work);
    turn_cells(tiling, work->source, box);
  }
  for (size_t brick = first; brick < end; brick++)
    visit_samples(pass, brick, false, work);
  if (pass->image) {
    turn_cells(tiling, work->target, box);
    collapse_brick(pass->gridder, first, box, first > tower->first_brick, work);
  }
  return end;
}

/* Such a tower has one brick. */
static void process_w_plane(const gridder_pass *pass, const skw_tower *tower, int32_t row,
                            const padded_grid *model, const padded_grid *image,
                            const workspace *work) {
  const skw_tiling *tiling = pass->gridder->tiling;
  const reach box = reach_of(tiling, tower->first_brick, tower->first_brick + 1);
  if (pass->model) {
    load_w_plane(tiling, tower, model, box, work);
    turn_cells(tiling, work->source, box);
  }
  sweep_set(model->marks, INT32_MAX);
  visit_samples(pass, tower->first_brick, model->layer->plane > 0, work);
  sweep_await(image->marks, row);
  if (pass->image) {
    turn_cells(tiling, work->target, box);
    store_w_plane(tiling, tower, image, box, work);
  }
}

void process_tower(const gridder_pass *pass, const skw_tower *tower, int32_t row,
                   const padded_grid *model, const padded_grid *image, const workspace *work) {
  const skw_gridder *gridder = pass->gridder;
  if (model->layer->plane >= 0) {
    process_w_plane(pass, tower, row, model, image, work);
    return;
  }
  if (pass->model)
    load_tower(&gridder->subgrid_fft, tower, model, work);
  sweep_set(model->marks, INT32_MAX);
  if (HAS_IDG && gridder->tiling->pixels)
    sum_tower(pass, tower, work);
  else
    for (size_t brick = tower->first_brick; brick < tower->first_brick + tower->brick_count;)
      brick = process_bricks(pass, tower, brick, work);
  sweep_await(image->marks, row);
  if (pass->image)
    store_tower(&gridder->subgrid_fft, tower, image, work);
}

static void make_plane_phase(const skw_gridder *gridder, double w, skw_complexes *phase) {
  const size_t side = gridder->tiling->subgrid;
  skw_complexes line[LARGEST_SUBGRID];
  for (size_t start = 0; start < subgrid_vectors(gridder->tiling); start += side) {
    make_w_phase(gridder->subgrid_depth + start * SKW_LANES, w, 1, distinct_depths(gridder->tiling),
                 line);
    for (size_t i = 0; i < side; i++)
      lane_copy(phase + start + i, line + gridder->depth_places[i], 1);
  }
}

skw_status SKW_VARIANT(gridder_prepare_phases)(skw_gridder *gridder) {
  const skw_tiling *tiling = gridder->tiling;
  const size_t side = tiling->subgrid, vectors = subgrid_vectors(tiling);
  double *depth = gridder->subgrid_depth = gridder->services->allocate(side * side, sizeof *depth);
  if (!depth)
    return SKW_ERROR_MEMORY;
  const uint32_t *position = gridder->subgrid_fft.position;
  for (size_t y = 0; y < side; y++) {
    double *lane = depth + position[y] / SKW_LANES * side * SKW_LANES + position[y] % SKW_LANES;
    for (size_t x = 0; x < side; x++)
      lane[x * SKW_LANES] = tiling->subgrid_depth[y * side + x];
    gridder->depth_places[position[y]] = (uint8_t)(y < distinct_depths(tiling) ? y : side - y);
  }
  for (size_t s = 0; s < tiling->planes; s++) {
    const skw_plane_set *set = &tiling->plane_sets[s];
    const size_t pairs = set->terms ? s / 2 + 1 : 0;
    skw_complexes *phases = gridder->w_plane_phases[s] =
        gridder->services->allocate(pairs * vectors, sizeof *phases);
    if (!phases)
      return SKW_ERROR_MEMORY;
    for (size_t plane = 0; plane < pairs; plane++)
      make_plane_phase(gridder, set->offsets[plane], phases + plane * vectors);
  }
  return SKW_OK;
}
