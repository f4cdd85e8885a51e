/* A subgrid's margin holds three spreads: the taper's, the screens' and the residual w-term's. The
 * last is what the cost model trades against the number of layers. */
#include "gridding/tiling/idg.h"

#include "gridding/screen_index.h"
#include "gridding/tiling/budget.h"
#include "gridding/tiling/tiling.h"
#include "runtime/error.h"
#include "runtime/memory.h"

enum { TILE = SKW_TILING_ALIGNMENT, LARGEST_SIDE = 256, MAX_KEYS = 1 << 26 };

static const uint32_t sides[] = {32, 48, 64, 80, 96, 128, 160, 192, LARGEST_SIDE};
static const double oversamplings[] = {1.2, 1.3, 1.4, 1.5, 1.6, 1.8, 2, 2.25, 2.5, 3, 4};

/* What the sums and the transforms add in single precision, before the correction magnifies it. */
static const double rounding_error = 2.5e-7;
/* Nearer the horizon than this n, the w-term is too steep for any subgrid. */
static const double lowest_n = 0.2;
/* One pixel's term for one sample, in units of skw_tiling_costs.subgrid_point. */
static const double term_cost = 0.4;

/* A kernel two cells wide puts no offset between a sample and its place in the tile. */
static const skw_kernel_design centred = {.support = 2};

/* A Kaiser window less its value at the edge. Its spectrum ends beta / pi cells from the middle. */
static double taper(double beta, double x) {
  const double quarter_square = beta * beta * (0.25 - x * x);
  double sum = 0, term = 1;
  for (int k = 1; k < 60; k++)
    sum += term *= quarter_square / (k * k);
  return sum;
}

/* Measured: half a cell beyond the spectrum's end, what wraps round the subgrid is under 0.5 in the
 * units of taper(). So the taper must be large at the image's edge. */
static double beta_for(double oversampling, double tolerance) {
  double beta = 4;
  while (0.5 / taper(beta, 0.5 / oversampling) > SKW_SHARE_MARGIN * tolerance)
    beta += 0.1;
  return beta;
}

/* How many cells one wavelength of w moves a sample, anywhere in the padded field. */
static double smear_per_w(const skw_tiling *tiling, const uint32_t grid[2]) {
  const skw_geometry *g = tiling->geometry;
  const double span_l = grid[0] * g->pixel_l, span_m = grid[1] * g->pixel_m;
  double smear = 0;
  for (int j = -1; j <= 1; j++)
    for (int i = -1; i <= 1; i++) {
      const double l = g->centre_l + 0.5 * i * span_l, m = g->centre_m + 0.5 * j * span_m;
      const double n = sqrt(fmax(0, 1 - l * l - m * m));
      if (n < lowest_n)
        return INFINITY;
      smear = fmax(smear, fmax(span_l * fabs(l / n - g->centre_l / tiling->centre_n),
                               span_m * fabs(m / n - g->centre_m / tiling->centre_n)));
    }
  return smear;
}

/* A baseline's screen is a product of two, so it has twice their bandwidth. */
static double screen_reach(const skw_tiling_request *request, const uint32_t grid[2]) {
  const skw_screens *screens = request->screens;
  return screens ? 2 * fmax(screens->bandwidth[0] * grid[0] * request->geometry->pixel_l,
                            screens->bandwidth[1] * grid[1] * request->geometry->pixel_m)
                 : 0;
}

/* Infinite if nothing is left of the margin for w. */
static double cost_of(const skw_tiling_request *request, const skw_tile_survey *survey, double beta,
                      double smear, skw_tile_layout *layout) {
  const double room = layout->margin - beta / M_PI - 0.5 - screen_reach(request, layout->grid);
  const double range = survey->high[2] - survey->low[2];
  const double layers = fmax(1, ceil(0.5 * range * smear / room));
  const double tiles = (double)layout->tile_count[0] * layout->tile_count[1];
  if (!(room > 0) || layers * tiles > MAX_KEYS)
    return INFINITY;
  layout->stack_count = (uint32_t)layers;
  layout->thickness = range / layers;
  const double samples = (double)survey->sample_count;
  const double transforms = fmin(samples, tiles) * 3;
  return (term_cost * samples + transforms) * layout->subgrid * layout->subgrid *
             request->costs->subgrid_point +
         fmin(layers, samples) * skw_layer_cost(request, layout);
}

static skw_status choose_side(const skw_tiling_request *request, const skw_tiling *tiling,
                              const skw_tile_survey *survey, double beta, skw_tile_layout *best) {
  const double smear = smear_per_w(tiling, best->grid);
  if (isinf(smear))
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "image-domain gridding pads this image to near the horizon, where it cannot "
                    "follow the w-term: make the field smaller, or use the w-gridder");
  best->cost = INFINITY;
  for (size_t s = 0; s < sizeof sides / sizeof *sides; s++) {
    skw_tile_layout layout = *best;
    layout.subgrid = sides[s];
    layout.margin = (sides[s] - TILE) / 2;
    skw_tile_layout_cover(survey, &layout);
    layout.cost = cost_of(request, survey, beta, smear, &layout);
    if (layout.cost < best->cost)
      *best = layout;
  }
  if (isinf(best->cost))
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "no subgrid of up to %d cells holds both the screens, which reach %.0f cells, "
                    "and a w of %.3g wavelengths: lower -aterm-kernel-size, or the field's size",
                    LARGEST_SIDE, screen_reach(request, best->grid), survey->high[2]);
  return SKW_OK;
}

static const float *corrections(double beta, uint32_t pixels, uint32_t grid) {
  float *values = skw_allocate(pixels, sizeof *values);
  const double peak = taper(beta, 0);
  for (uint32_t x = 0; values && x < pixels; x++)
    values[x] = (float)(peak / taper(beta, (x - 0.5 * pixels) / grid));
  return values;
}

/* Where a pixel of the subgrid's image lies in the padded field, from -1/2 to 1/2. */
static double position_of(size_t i, size_t side) {
  return (double)i / (double)side - (2 * i >= side);
}

static const skw_subgrid_pixel *subgrid_pixels(const skw_tiling *tiling, double beta,
                                               double thickness) {
  const size_t side = tiling->subgrid;
  skw_subgrid_pixel *pixels = skw_allocate(side * side, sizeof *pixels);
  /* The alternating sign moves a sample from the subgrid's first cell to its middle. */
  double along[LARGEST_SIDE];
  for (size_t i = 0; i < side; i++)
    along[i] = (i % 2 ? -1 : 1) * taper(beta, position_of(i, side)) / taper(beta, 0) / (double)side;
  for (size_t j = 0; pixels && j < side; j++)
    for (size_t i = 0; i < side; i++) {
      const double x = position_of(i, side), y = position_of(j, side);
      const double depth =
          skw_tiling_depth(tiling, x * tiling->grid_width, y * tiling->grid_height);
      pixels[j * side + i] = (skw_subgrid_pixel){
          (float)x, (float)y, (float)(0.5 * thickness * depth), (float)(along[i] * along[j])};
    }
  return pixels;
}

/* The least padding at which the correction does not magnify rounding errors too much. */
double skw_idg_padding(double tolerance) {
  for (size_t i = 0; i < sizeof oversamplings / sizeof *oversamplings; i++) {
    const double beta = beta_for(oversamplings[i], tolerance);
    const double edge = taper(beta, 0) / taper(beta, 0.5 / oversamplings[i]);
    if (rounding_error * edge * edge <= SKW_SHARE_ROUNDING * tolerance)
      return oversamplings[i];
  }
  return 0;
}

skw_status skw_idg_design(const skw_tiling_request *request, const skw_tile_survey *survey,
                          skw_tile_layout *layout, skw_tiling *tiling) {
  const skw_geometry *g = tiling->geometry;
  const double oversampling = skw_idg_padding(request->tolerance);
  if (oversampling == 0)
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "image-domain gridding cannot be so exact in single precision: ask for a "
                    "tolerance of 3e-6 or more");
  const double beta = beta_for(oversampling, request->tolerance);
  *layout = (skw_tile_layout){
      .kernel = &centred,
      .grid = {skw_grid_side(g->width, oversampling), skw_grid_side(g->height, oversampling)},
      .tile = TILE,
      .collapsed = true,
      .first_w = survey->low[2],
      .planes = 1,
      .span = 1,
      .w_bins_per_stack = 1};
  SKW_TRY(choose_side(request, tiling, survey, beta, layout));
  tiling->grid_width = layout->grid[0];
  tiling->grid_height = layout->grid[1];
  tiling->tile = TILE;
  tiling->margin = layout->margin;
  tiling->subgrid = layout->subgrid;
  tiling->correction_x = corrections(beta, g->width, layout->grid[0]);
  tiling->correction_y = corrections(beta, g->height, layout->grid[1]);
  tiling->pixels = subgrid_pixels(tiling, beta, layout->thickness);
  return tiling->correction_x && tiling->correction_y && tiling->pixels ? SKW_OK : SKW_ERROR_MEMORY;
}

static skw_status tabulate(const skw_services *services, const skw_screen_index *index,
                           skw_tiling *tiling) {
  const skw_geometry *g = tiling->geometry;
  const size_t side = tiling->subgrid;
  skw_screen_pair *pairs = skw_allocate(tiling->sample_count, sizeof *pairs);
  tiling->pairs = pairs;
  tiling->feeds = index->screens->feeds;
  tiling->screen_count = index->count;
  tiling->gains = skw_allocate(index->count, tiling->feeds * side * side * sizeof(skw_complex));
  if (!pairs || !tiling->gains)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for num_threads(services->threads)
  for (size_t i = 0; i < tiling->sample_count; i++) {
    const skw_screen_pair pair = index->pairs[tiling->samples[i].index];
    const bool mirrored = tiling->samples[i].u & SKW_TILED_CONJUGATE;
    pairs[i] = mirrored ? (skw_screen_pair){pair.second, pair.first} : pair;
  }
  double l[LARGEST_SIDE], m[LARGEST_SIDE];
  for (size_t i = 0; i < side; i++) {
    l[i] = g->centre_l - position_of(i, side) * tiling->grid_width * g->pixel_l;
    m[i] = g->centre_m + position_of(i, side) * tiling->grid_height * g->pixel_m;
  }
  return skw_screen_index_evaluate(index, &(skw_lattice){side, side, l, m}, services,
                                   tiling->gains);
}

skw_status skw_idg_add_screens(const skw_services *services, const skw_tiling_request *request,
                               skw_tiling *tiling) {
  if (!request->screens)
    return SKW_OK;
  skw_screen_index index;
  skw_status status = skw_screen_index_make(request->screens, request->coordinates, request->mask,
                                            services->threads, &index);
  if (status == SKW_OK)
    status = tabulate(services, &index, tiling);
  skw_screen_index_release(&index);
  return status;
}

uint32_t skw_idg_usual_side(double cycles) {
  const double oversampling = 2, taper_and_w = 16;
  return (uint32_t)(TILE + 2 * (2 * oversampling * cycles + taper_and_w));
}
