/* Between a tower's bricks and the padded grid: the planes collapse in a small image. */
#include "gridder/steps.h"

/* The part of a brick's memory that its samples reach. Columns are in whole vectors. */
typedef struct reach {
  size_t first_row, end_row, first_column, end_column;
} reach;

static reach reach_of(const skw_tiling *tiling, size_t brick) {
  const size_t across = tiling->tile / tiling->patch, inset = brick_shape_of(tiling).inset;
  const uint32_t *ends = tiling->patch_ends + brick * across * across;
  size_t top = across, bottom = 0, left = across, right = 0;
  for (size_t row = 0, before = 0; row < across; row++)
    for (size_t column = 0; column < across; column++, before = *ends++) {
      if (*ends == before)
        continue;
      top = row < top ? row : top;
      bottom = row + 1;
      left = column < left ? column : left;
      right = column < right ? right : column + 1;
    }
  const size_t patch = tiling->patch, beyond = tiling->support - 1;
  return (reach){top * patch, bottom * patch + beyond,
                 (inset + left * patch) / SKW_LANES * SKW_LANES,
                 (inset + right * patch + beyond + SKW_LANES - 1) / SKW_LANES * SKW_LANES};
}

/* Exchanges, in place, between a plane in each lane and a column in each lane. */
static void turn_cells(brick_cell *cells, size_t pitch, reach box) {
  for (size_t row = box.first_row; row < box.end_row; row++)
    for (size_t column = box.first_column; column < box.end_column; column += SKW_LANES)
      for (size_t part = 0; part < CELL_PARTS; part++) {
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

static void clear_cells(brick_cell *cells, size_t pitch, reach box) {
  for (size_t row = box.first_row; row < box.end_row; row++)
    memset(cells + row * pitch + box.first_column, 0,
           (box.end_column - box.first_column) * sizeof *cells);
}

/* Where turn_cells leaves one of a cell's floats, for a run of SKW_LANES columns. */
SKW_INLINE skw_floats *turned(brick_cell *run, size_t component) {
  return &run[component % SKW_LANES].parts[component / SKW_LANES];
}

/* Copies a run of columns of one plane into a whole line of the subgrid. */
static void plane_to_line(const skw_tiling *tiling, brick_cell *cells, reach box, size_t column,
                          size_t plane, skw_complexes *line) {
  const size_t pitch = brick_shape_of(tiling).pitch, margin = tiling->margin;
  lane_zero(line, margin + box.first_row);
  for (size_t row = box.first_row; row < box.end_row; row++) {
    brick_cell *run = cells + row * pitch + column;
    line[margin + row].re = *turned(run, plane);
    line[margin + row].im = *turned(run, SKW_TILING_MAX_PLANES + plane);
  }
  lane_zero(line + margin + box.end_row, tiling->subgrid - margin - box.end_row);
}

static void line_to_plane(const skw_tiling *tiling, brick_cell *cells, reach box, size_t column,
                          size_t plane, const skw_complexes *line) {
  const size_t pitch = brick_shape_of(tiling).pitch, margin = tiling->margin;
  for (size_t row = box.first_row; row < box.end_row; row++) {
    brick_cell *run = cells + row * pitch + column;
    *turned(run, plane) = line[margin + row].re;
    *turned(run, SKW_TILING_MAX_PLANES + plane) = line[margin + row].im;
  }
}

/* The first half of a subgrid's transform, for the columns from `u`, and its adjoint. */
static void line_to_image(const lane_fft *fft, skw_complexes *line, size_t u,
                          skw_complexes *image) {
  SKW_VARIANT(lane_fft_forward)(fft, line);
  for (size_t y = 0; y < fft->length; y += SKW_LANES)
    lane_transpose(image + y / SKW_LANES * fft->length + u, line + y);
}

static void image_to_line(const lane_fft *fft, skw_complexes *line, size_t u,
                          const skw_complexes *image) {
  for (size_t y = 0; y < fft->length; y += SKW_LANES)
    lane_transpose(line + y, image + y / SKW_LANES * fft->length + u);
  SKW_VARIANT(lane_fft_backward)(fft, line);
}

/* to = or += from * phase, with the phase's imaginary part times `sign`. */
SKW_INLINE void apply_w_phase(skw_complexes *to, const skw_complexes *from,
                              const skw_complexes *phase, float sign, size_t count, bool add) {
  for (size_t i = 0; i < count; i++) {
    const skw_complexes term =
        skw_multiply(from[i], (skw_complexes){phase[i].re, sign * phase[i].im});
    to[i].re = add ? to[i].re + term.re : term.re;
    to[i].im = add ? to[i].im + term.im : term.im;
  }
}

/* gain * exp(-2 pi i w depth) for `count` vectors of depths. */
static void make_w_phase(const double *depth, double w, float gain, size_t count,
                         skw_complexes *phase) {
  for (size_t i = 0; i < count; i++, depth += SKW_LANES) {
    float turns[SKW_LANES];
#pragma omp simd
    for (size_t lane = 0; lane < SKW_LANES; lane++)
      turns[lane] = (float)(skw_round(w * depth[lane]) - w * depth[lane]);
    const skw_complexes phasor = skw_phasor(skw_load(turns));
    phase[i].re = gain * phasor.re;
    phase[i].im = gain * phasor.im;
  }
}

static const skw_complexes *w_plane_phase(const skw_gridder *gridder, size_t plane, float *sign) {
  const size_t mirror = gridder->tiling->planes - 1 - plane;
  *sign = plane <= mirror ? 1 : -1;
  return (const skw_complexes *)gridder->w_plane_phases +
         (plane <= mirror ? plane : mirror) * subgrid_vectors(gridder->tiling);
}

/* The brick's own phase, with the normalisation of the tower's inverse transform. */
static void apply_brick_w_phase(const skw_gridder *gridder, double w, skw_complexes *to,
                                const skw_complexes *from, bool add, skw_complexes *line) {
  const size_t side = gridder->tiling->subgrid;
  for (size_t start = 0; start < subgrid_vectors(gridder->tiling); start += side) {
    make_w_phase(gridder->subgrid_depth + start * SKW_LANES, w, 1 / (float)(side * side), side,
                 line);
    apply_w_phase(to + start, from + start, line, 1, side, add);
  }
}

static void collapse_brick(const skw_gridder *gridder, size_t brick, reach box, bool add,
                           const workspace *work) {
  const skw_tiling *tiling = gridder->tiling;
  const size_t side = tiling->subgrid, origin = brick_shape_of(tiling).first_column;
  for (size_t plane = 0; plane < tiling->planes; plane++) {
    for (size_t column = box.first_column; column < box.end_column; column += SKW_LANES) {
      plane_to_line(tiling, work->target, box, column, plane, work->line);
      line_to_image(&gridder->subgrid_fft, work->line, origin + column, work->plane);
    }
    float sign = 0;
    const skw_complexes *phase = w_plane_phase(gridder, plane, &sign);
    for (size_t start = 0; start < subgrid_vectors(tiling); start += side) {
      skw_complexes *line = work->plane + start;
      lane_zero(line, origin + box.first_column);
      lane_zero(line + origin + box.end_column, side - origin - box.end_column);
      SKW_VARIANT(lane_fft_forward)(&gridder->subgrid_fft, line);
      apply_w_phase(work->brick_sum + start, line, phase + start, sign, side, plane > 0);
    }
  }
  apply_brick_w_phase(gridder, tiling->bricks[brick].w, work->image_tower, work->brick_sum, add,
                      work->line);
}

static void expand_brick(const skw_gridder *gridder, size_t brick, reach box,
                         const workspace *work) {
  const skw_tiling *tiling = gridder->tiling;
  const size_t side = tiling->subgrid, origin = brick_shape_of(tiling).first_column;
  apply_brick_w_phase(gridder, -tiling->bricks[brick].w, work->brick_sum, work->model_tower, false,
                      work->line);
  for (size_t plane = 0; plane < tiling->planes; plane++) {
    float sign = 0;
    const skw_complexes *phase = w_plane_phase(gridder, plane, &sign);
    for (size_t start = 0; start < subgrid_vectors(tiling); start += side) {
      apply_w_phase(work->plane + start, work->brick_sum + start, phase + start, -sign, side,
                    false);
      SKW_VARIANT(lane_fft_backward)(&gridder->subgrid_fft, work->plane + start);
    }
    for (size_t column = box.first_column; column < box.end_column; column += SKW_LANES) {
      image_to_line(&gridder->subgrid_fft, work->line, origin + column, work->plane);
      line_to_plane(tiling, work->source, box, column, plane, work->line);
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
    line_to_image(fft, work->line, u, work->model_tower);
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
    image_to_line(fft, work->line, u, work->image_tower);
    add_line_to_grid(grid, tower, u, work->line, side);
  }
}

/* With no collapse, one plane of the brick is a piece of the grid. */
static void load_w_plane(const skw_tiling *tiling, const skw_tower *tower, const padded_grid *grid,
                         reach box, const workspace *work) {
  const brick_shape shape = brick_shape_of(tiling);
  clear_cells(work->source, shape.pitch, box);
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
}

void process_tower(const gridder_pass *pass, const skw_tower *tower, const padded_grid *model,
                   const padded_grid *image, const workspace *work) {
  const skw_gridder *gridder = pass->gridder;
  const skw_tiling *tiling = gridder->tiling;
  const size_t pitch = brick_shape_of(tiling).pitch;
  const int32_t plane = model->layer->plane;
  if (pass->model && plane < 0)
    load_tower(&gridder->subgrid_fft, tower, model, work);
  if (tiling->pixels)
    sum_tower(pass, tower, work);
  for (size_t b = 0; !tiling->pixels && b < tower->brick_count; b++) {
    const size_t brick = tower->first_brick + b;
    const reach box = reach_of(tiling, brick);
    if (pass->model) {
      if (plane < 0)
        expand_brick(gridder, brick, box, work);
      else
        load_w_plane(tiling, tower, model, box, work);
      turn_cells(work->source, pitch, box);
    }
    visit_samples(pass, brick, plane > 0, work);
    if (pass->image) {
      turn_cells(work->target, pitch, box);
      if (plane < 0)
        collapse_brick(gridder, brick, box, b > 0, work);
      else
        store_w_plane(tiling, tower, image, box, work);
      clear_cells(work->target, pitch, box);
    }
  }
  if (pass->image && plane < 0)
    store_tower(&gridder->subgrid_fft, tower, image, work);
}

skw_status SKW_VARIANT(gridder_prepare_phases)(skw_gridder *gridder) {
  const skw_tiling *tiling = gridder->tiling;
  const size_t side = tiling->subgrid, vectors = subgrid_vectors(tiling);
  const size_t screen_count = (tiling->planes + 1) / 2;
  double *depth = gridder->subgrid_depth = gridder->services->allocate(side * side, sizeof *depth);
  skw_complexes *phases = gridder->w_plane_phases =
      gridder->services->allocate(screen_count * vectors, sizeof *phases);
  if (!depth || !phases)
    return SKW_ERROR_MEMORY;
  const uint32_t *position = gridder->subgrid_fft.position;
  for (size_t y = 0; y < side; y++) {
    double *lane = depth + position[y] / SKW_LANES * side * SKW_LANES + position[y] % SKW_LANES;
    for (size_t x = 0; x < side; x++)
      lane[(size_t)position[x] * SKW_LANES] = tiling->subgrid_depth[y * side + x];
  }
  for (size_t plane = 0; plane < screen_count; plane++)
    make_w_phase(depth, tiling->plane_offsets[plane], 1, vectors, phases + plane * vectors);
  return SKW_OK;
}
