/* WSClean's imaging weights, written for clarity alone. */
#include "made_set.h"

typedef struct plane {
  int width, height; /* of the whole grid, of which half is used */
  double *cells;
} plane;

static int side(const skw_weighting *weighting, uint32_t pixels) {
  int cells = (int)ceil(weighting->padding * pixels);
  while (cells % 4)
    cells++;
  cells = (int)round(cells / weighting->super_weight);
  return cells + cells % 2;
}

static bool find_cell(plane grid, const true_sample *sample, int *i, int *j) {
  const double sign = sample->uvw[1] < 0 ? -1 : 1;
  *i = (int)floor(sign * sample->uvw[0] * grid.width * made_geometry.pixel_l + grid.width / 2.0);
  *j = (int)floor(sign * sample->uvw[1] * grid.height * made_geometry.pixel_m);
  return *i >= 0 && *i < grid.width && *j < grid.height / 2;
}

static void density_to_factors(plane grid, const skw_weighting *weighting) {
  const int count = grid.width * grid.height / 2;
  double sum = 0, squares = 0;
  for (int k = 0; k < count; k++) {
    sum += grid.cells[k];
    squares += grid.cells[k] * grid.cells[k];
  }
  const double f2 = pow(5 * pow(10, -weighting->robustness), 2) * sum / squares;
  for (int k = 0; k < count; k++) {
    if (weighting->scheme == SKW_WEIGHT_UNIFORM)
      grid.cells[k] = grid.cells[k] > 0 ? 1 / grid.cells[k] : 0;
    else if (weighting->scheme == SKW_WEIGHT_BRIGGS)
      grid.cells[k] = grid.cells[k] > 0 ? 1 / (1 + grid.cells[k] * f2) : 0;
    else
      grid.cells[k] = 1;
  }
}

static double filtered(plane grid, const skw_weighting *weighting, int i, int j) {
  const int reach = (int)weighting->rank_filter_size / 2;
  const double factor = grid.cells[j * grid.width + i];
  double sum = 0, count = 0;
  for (int y = j - reach; y < j + reach; y++)
    for (int x = i - reach; x < i + reach; x++)
      if (x >= 0 && x < grid.width && y >= 0 && y < grid.height / 2) {
        sum += grid.cells[y * grid.width + x];
        count += grid.cells[y * grid.width + x] != 0;
      }
  if (weighting->rank_filter_level == 0 || count == 0)
    return factor;
  return fmin(factor, weighting->rank_filter_level * sum / count);
}

static double slope(double position) {
  return pow(sin(M_PI / 2 * fmin(fmax(position, 0), 1)), 2);
}

static double taper(const skw_weighting *weighting, double q) {
  if (q < weighting->min_uv || (weighting->max_uv > 0 && q > weighting->max_uv))
    return 0;
  double factor = exp(-pow(M_PI * weighting->gaussian_taper * q, 2) / (4 * log(2)));
  if (weighting->tukey_taper > 0)
    factor *= slope((weighting->max_uv - q) / weighting->tukey_taper);
  if (weighting->inner_taper > 0)
    factor *= slope((q - weighting->min_uv) / weighting->inner_taper);
  return factor;
}

void true_samples_weigh(true_samples *samples, const true_samples *dense,
                        const skw_weighting *weighting) {
  plane grid = {side(weighting, made_geometry.width), side(weighting, made_geometry.height), NULL};
  grid.cells = test_allocate((size_t)grid.width * (size_t)grid.height, sizeof *grid.cells);
  int i = 0, j = 0;
  for (const true_sample *s = dense->items; s < dense->items + dense->count; s++)
    if (find_cell(grid, s, &i, &j))
      grid.cells[j * grid.width + i] += s->own_weight;
  density_to_factors(grid, weighting);
  for (true_sample *s = samples->items; s < samples->items + samples->count; s++) {
    const bool inside = find_cell(grid, s, &i, &j);
    const double q = hypot((i - grid.width / 2.0) / (grid.width * made_geometry.pixel_l),
                           j / (grid.height * made_geometry.pixel_m));
    s->weight = inside ? s->own_weight * filtered(grid, weighting, i, j) * taper(weighting, q) : 0;
  }
}
