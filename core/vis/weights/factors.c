/* From the density of the weight grid to its factors: the scheme, the rank filter, the tapers. */
#include <math.h>
#include <string.h>

#include "vis/weights/grid.h"

static double *row_of(const skw_weight_grid *grid, int32_t y) {
  return grid->density + (size_t)y * (size_t)grid->width;
}

/* Briggs's f squared. */
static double briggs_softening(const skw_weight_grid *grid) {
  double sum = 0, squares = 0;
#pragma omp parallel for num_threads(skw_context_threads(grid->context)) reduction(+ : sum, squares)
  for (int32_t y = grid->box.bottom; y < grid->box.top; y++) {
    const double *row = row_of(grid, y);
#pragma omp simd reduction(+ : sum, squares)
    for (int32_t x = grid->box.left; x < grid->box.right; x++) {
      sum += row[x];
      squares += row[x] * row[x];
    }
  }
  const double strength = 5 * pow(10, -grid->weighting.robustness);
  return squares > 0 ? strength * strength * sum / squares : 0;
}

/* Replaces the density by the scheme's factor. */
static void apply_scheme(const skw_weight_grid *grid, skw_cell_box box) {
  const double softening = grid->weighting.scheme == SKW_WEIGHT_BRIGGS ? briggs_softening(grid) : 0;
  /* Natural weights gather no density, so that every cell looks empty. */
  const double empty =
      grid->weighting.scheme == SKW_WEIGHT_NATURAL || grid->weighting.counts_empty_cells;
#pragma omp parallel for num_threads(skw_context_threads(grid->context))
  for (int32_t y = box.bottom; y < box.top; y++) {
    double *row = row_of(grid, y);
    if (grid->weighting.scheme == SKW_WEIGHT_UNIFORM)
      for (int32_t x = box.left; x < box.right; x++)
        row[x] = row[x] > 0 ? 1 / row[x] : 0;
    else
      for (int32_t x = box.left; x < box.right; x++)
        row[x] = row[x] > 0 ? 1 / (1 + row[x] * softening) : empty;
  }
}

static double rising_slope(double distance, double width) {
  if (distance < 0 || distance >= width)
    return distance < 0 ? 0 : 1;
  const double sine = sin(M_PI_2 * distance / width);
  return sine * sine;
}

/* The cuts and tapers, at a cell's corner. */
static double taper(const skw_weight_grid *grid, int32_t x, int32_t y) {
  const skw_weighting *weighting = &grid->weighting;
  const double u = (x - 0.5 * grid->width) / grid->scale_u, v = y / grid->scale_v;
  const double length = sqrt(u * u + v * v), spread = M_PI * weighting->gaussian_taper * length;
  double factor = rising_slope(length - weighting->min_uv, weighting->inner_taper);
  if (weighting->max_uv > 0)
    factor *= rising_slope(weighting->max_uv - length, weighting->tukey_taper);
  return spread > 0 ? factor * exp(-spread * spread / (4 * M_LN2)) : factor;
}

/* The factors that are not zero, in part of the rank filter's window. */
typedef struct tally {
  double sum, count;
} tally;

/* The rank filter's window reaches from `reach` cells below a cell to one fewer above it. */
typedef struct filter {
  const skw_weight_grid *grid;
  int32_t reach;
  skw_cell_box seen; /* all the cells in the windows of the grid's box */
  tally *columns;    /* [grid->width], over the rows of the present window */
} filter;

static void slide_rows(const filter *window, int32_t y, double sign) {
  if (y < window->seen.bottom || y >= window->seen.top)
    return;
  const double *row = row_of(window->grid, y);
  for (int32_t x = window->seen.left; x < window->seen.right; x++) {
    window->columns[x].sum += sign * row[x];
    window->columns[x].count += row[x] != 0 ? sign : 0;
  }
}

static void slide_columns(const filter *window, int32_t x, double sign, tally *total) {
  if (x < window->seen.left || x >= window->seen.right)
    return;
  total->sum += sign * window->columns[x].sum;
  total->count += sign * window->columns[x].count;
}

static void filter_row(const filter *window, int32_t y, float *factors) {
  const skw_weight_grid *grid = window->grid;
  const double *row = row_of(grid, y), level = grid->weighting.rank_filter_level;
  const bool tapered = skw_weighting_has_tapers(&grid->weighting);
  tally total = {0, 0};
  for (int32_t x = grid->box.left - window->reach; x < grid->box.left + window->reach; x++)
    slide_columns(window, x, 1, &total);
  for (int32_t x = grid->box.left; x < grid->box.right; x++) {
    double factor = row[x];
    if (total.sum > 0 && factor * total.count > level * total.sum)
      factor = level * total.sum / total.count;
    *factors++ = (float)(tapered && factor != 0 ? factor * taper(grid, x, y) : factor);
    slide_columns(window, x + window->reach, 1, &total);
    slide_columns(window, x - window->reach, -1, &total);
  }
}

static void filter_rows(const filter *window, int32_t bottom, int32_t top) {
  const skw_weight_grid *grid = window->grid;
  const size_t width = (size_t)(grid->box.right - grid->box.left);
  memset(window->columns, 0, (size_t)grid->width * sizeof *window->columns);
  for (int32_t y = bottom - window->reach; y < bottom + window->reach; y++)
    slide_rows(window, y, 1);
  for (int32_t y = bottom; y < top; y++) {
    filter_row(window, y, grid->factors + (size_t)(y - grid->box.bottom) * width);
    slide_rows(window, y + window->reach, 1);
    slide_rows(window, y - window->reach, -1);
  }
}

static filter plan_filter(const skw_weight_grid *grid) {
  const skw_weighting *weighting = &grid->weighting;
  const bool wanted = weighting->rank_filter_level >= 1 && weighting->scheme != SKW_WEIGHT_NATURAL;
  const double reach =
      wanted ? fmin(floor(weighting->rank_filter_size / 2.0), fmax(grid->width, grid->height)) : 0;
  const skw_cell_box box = grid->box;
  return (filter){
      grid,
      (int32_t)reach,
      {(int32_t)fmax(box.left - reach, 0), (int32_t)fmin(box.right + reach, grid->width),
       (int32_t)fmax(box.bottom - reach, 0), (int32_t)fmin(box.top + reach, grid->height)},
      NULL};
}

skw_status skw_weight_grid_finish(skw_weight_grid *grid) {
  if (!grid->density)
    return SKW_OK;
  const int threads = skw_context_threads(grid->context);
  const skw_cell_box box = grid->box;
  const int64_t rows = box.top - box.bottom;
  grid->factors = skw_allocate((size_t)rows * (size_t)(box.right - box.left), sizeof(float));
  tally *columns = skw_allocate((size_t)threads * (size_t)grid->width, sizeof *columns);
  const bool allocated = grid->factors && columns;
  if (allocated) {
    const filter plan = plan_filter(grid);
    apply_scheme(grid, plan.seen);
#pragma omp parallel for num_threads(threads)
    for (int band = 0; band < threads; band++) {
      filter window = plan;
      window.columns = columns + (size_t)band * (size_t)grid->width;
      filter_rows(&window, box.bottom + (int32_t)(rows * band / threads),
                  box.bottom + (int32_t)(rows * (band + 1) / threads));
    }
  }
  skw_release(columns);
  skw_release(grid->density);
  grid->density = NULL;
  return allocated ? SKW_OK : SKW_ERROR_MEMORY;
}
