#include "operator/tilted_image.h"

#include "math/coordinates.h"
#include "vis/cells.h"

enum { PROBES = 8192, EDGE_STEPS = 32 };

/* It pays where the w-term smears a sample over so many cells, and takes off most of that. */
static const double least_smear = 8, least_gain = 3;
/* The least cosine of a pixel's angle from either pole, and the most that the pixels may grow. */
static const double lowest_n = 0.5, most_growth = 1.5;

/* Fills positions in wavelengths, from rows that are in use. */
static size_t pick_probes(const skw_coarse_request *request, double (*probes)[3]) {
  const skw_coordinates *nodes = request->nodes;
  size_t rows = 0, count = 0;
  for (size_t b = 0; b < nodes->block_count; b++)
    rows += nodes->blocks[b].rows;
  const size_t stride = rows / PROBES + 1;
  for (size_t b = 0, first = 0, r = 0; b < nodes->block_count; b++) {
    const skw_block *block = &nodes->blocks[b];
    for (const size_t c = block->channels / 2; r < block->rows; r += stride) {
      if (request->mask && request->mask[first + r * block->channels + c] == 0)
        continue;
      for (int i = 0; i < 3; i++)
        probes[count][i] = block->uvw[3 * r + i] * block->wavenumbers[c];
      count++;
    }
    r -= block->rows;
    first += block->rows * block->channels;
  }
  return count;
}

static double height_above(const double slopes[2], const double uvw[3]) {
  return uvw[2] - slopes[0] * uvw[0] - slopes[1] * uvw[1];
}

/* Finds w = slopes . (u, v), and returns the largest w of the probes, before and after. */
static void fit_plane(size_t count, double (*probes)[3], double slopes[2], double largest[2]) {
  double sums[2][3] = {0};
  for (size_t p = 0; p < count; p++)
    for (int i = 0; i < 6; i++)
      sums[i / 3][i % 3] += probes[p][i / 3] * probes[p][i % 3];
  const double ridge = 1e-6 * (sums[0][0] + sums[1][1]) + 1e-30; /* for an array along a line */
  const double uu = sums[0][0] + ridge, vv = sums[1][1] + ridge, uv = sums[0][1];
  slopes[0] = (vv * sums[0][2] - uv * sums[1][2]) / (uu * vv - uv * uv);
  slopes[1] = (uu * sums[1][2] - uv * sums[0][2]) / (uu * vv - uv * uv);

  /* The array rocks about an axis as the Earth turns, and the gridder mirrors a sample whose w is
   * negative. A plane beyond one end of the rocking therefore leaves half of the grid empty. */
  double shared[2] = {0}, fourths[2] = {1e-30, 1e-30};
  for (size_t p = 0; p < count; p++)
    for (int axis = 0; axis < 2; axis++) {
      const double square = probes[p][axis] * probes[p][axis];
      shared[axis] += square * pow(height_above(slopes, probes[p]), 2);
      fourths[axis] += square * square;
    }
  const int axis = shared[1] * shared[1] / fourths[1] > shared[0] * shared[0] / fourths[0];
  slopes[axis] -= 2 * sqrt(shared[axis] / fourths[axis]);
  largest[0] = largest[1] = 0;
  for (size_t p = 0; p < count; p++) {
    largest[0] = fmax(largest[0], fabs(probes[p][2]));
    largest[1] = fmax(largest[1], fabs(height_above(slopes, probes[p])));
  }
}

static void set_normal(const double a[3], const double b[3], double normal[3]) {
  for (int i = 0; i < 3; i++)
    normal[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
  const double length = hypot(hypot(normal[0], normal[1]), normal[2]);
  for (int i = 0; i < 3; i++)
    normal[i] /= length;
}

/* The image's longer axis keeps its direction, so that its bounds grow the least. */
static skw_rotation rotation_to(const double slopes[2], const skw_geometry *g) {
  const double n = sqrt(1 - g->centre_l * g->centre_l - g->centre_m * g->centre_m);
  skw_rotation to;
  set_normal((double[]){1, 0, slopes[0]}, (double[]){0, 1, slopes[1]}, to.matrix[2]);
  if (g->width * g->pixel_l >= g->height * g->pixel_m) {
    set_normal(to.matrix[2], (double[]){n, 0, -g->centre_l}, to.matrix[1]);
    set_normal(to.matrix[1], to.matrix[2], to.matrix[0]);
  } else {
    set_normal((double[]){0, n, -g->centre_m}, to.matrix[2], to.matrix[0]);
    set_normal(to.matrix[2], to.matrix[0], to.matrix[1]);
  }
  return to;
}

/* The tilted l of the coarse columns, at one tilted m. */
static skw_warp_line row_line(const skw_rotation *to, const skw_geometry *coarse, double m) {
  const double along = to->matrix[0][0], up = to->matrix[2][0], both = along * along + up * up;
  return (skw_warp_line){.first = skw_pixel_l(coarse, 0) - to->matrix[1][0] * m,
                         .step = -coarse->pixel_l,
                         .slope = along / both,
                         .factor = -up / both,
                         .square = both * (1 - m * m)};
}

/* The tilted m of the coarse rows, at one coarse l. */
static skw_warp_line column_line(const skw_rotation *to, const skw_geometry *coarse, double l) {
  const double *axis = to->matrix[1];
  return (skw_warp_line){
      skw_pixel_m(coarse, 0), coarse->pixel_m, axis[0] * l, axis[1], axis[2], 1 - l * l};
}

/* What some lines reach, how slowly they may move, and how near they come to a horizon. */
typedef struct extent {
  double low, high, least_rate, least_n;
} extent;

static void extend(extent *all, const skw_warp_line *line, size_t outputs) {
  for (int i = 0; i <= EDGE_STEPS; i++) {
    const double t = line->first + line->step * (double)outputs * i / EDGE_STEPS;
    const double root = sqrt(fmax(line->square - t * t, 1e-30));
    const double place = line->offset + line->slope * t + line->factor * root;
    *all = (extent){fmin(all->low, place), fmax(all->high, place),
                    fmin(all->least_rate, line->slope - line->factor * t / root),
                    fmin(all->least_n, root)};
  }
}

/* With room for the taps, and for what lies between the steps of the extent. */
static bool cover(extent all, double pixel, uint32_t *count, double *centre) {
  const double pixels = 2 * ceil(1.001 * (all.high - all.low) / pixel / 2) + SKW_WARP_TAPS + 4;
  *centre = (all.low + all.high) / 2;
  *count = (uint32_t)fmin(pixels, SKW_LONGEST_SIDE);
  return pixels <= SKW_LONGEST_SIDE && all.least_rate > lowest_n && all.least_n > lowest_n;
}

/* Each tilted row is interpolated by itself, so it need hold only its own waves. The columns that
 * come of that have the waves of the coarse image, foreshortened. */
static bool find_geometry(int threads, const skw_coarse_request *request,
                          const skw_coarse_image *coarse, skw_tilted_image *tilted) {
  const skw_geometry *from = &coarse->geometry;
  const double allowed = skw_resampler_band(SKW_WARP_TAPS, request->tolerance);
  const extent none = {INFINITY, -INFINITY, INFINITY, INFINITY};
  skw_geometry *g = &tilted->geometry;
  extent rows = none, columns = none;
  for (int i = 0; i <= EDGE_STEPS; i++) {
    const skw_warp_line line = column_line(&tilted->rotation, from,
                                           skw_pixel_l(from, (double)from->width * i / EDGE_STEPS));
    extend(&rows, &line, from->height);
  }
  *g = (skw_geometry){
      sizeof *g, .pixel_m = fmin(allowed * rows.least_rate / coarse->bands[1], 2 * from->pixel_m)};
  if (!(g->pixel_m > 0 && cover(rows, g->pixel_m, &g->height, &g->centre_m)))
    return false;
  for (int i = 0; i <= EDGE_STEPS; i++) {
    const skw_warp_line line =
        row_line(&tilted->rotation, from, skw_pixel_m(g, (double)g->height * i / EDGE_STEPS));
    extend(&columns, &line, from->width);
  }
  g->pixel_l = from->pixel_l;
  if (!cover(columns, g->pixel_l, &g->width, &g->centre_l))
    return false;
  double bands[2];
  skw_find_bands(threads,
                 &(skw_coarse_request){g, &tilted->nodes, request->mask,
                                       .bandwidth = request->bandwidth / lowest_n},
                 bands);
  g->pixel_l = fmin(allowed / bands[0], 2 * from->pixel_l);
  return g->pixel_l > 0 && cover(columns, g->pixel_l, &g->width, &g->centre_l) &&
         hypot(fabs(g->centre_l) + 0.5 * g->width * g->pixel_l,
               fabs(g->centre_m) + 0.5 * g->height * g->pixel_m) < sqrt(1 - lowest_n * lowest_n);
}

static skw_status rotate_nodes(int threads, const skw_coordinates *nodes,
                               skw_tilted_image *tilted) {
  size_t rows = 0;
  for (size_t b = 0; b < nodes->block_count; b++)
    rows += nodes->blocks[b].rows;
  tilted->blocks = skw_allocate(nodes->block_count, sizeof *tilted->blocks);
  double *next = tilted->uvw = skw_allocate(rows, 3 * sizeof *tilted->uvw);
  if (!tilted->blocks || !next)
    return SKW_ERROR_MEMORY;
  for (size_t b = 0; b < nodes->block_count; next += 3 * nodes->blocks[b++].rows) {
    tilted->blocks[b] = nodes->blocks[b];
    tilted->blocks[b].uvw = next;
  }
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (size_t b = 0; b < nodes->block_count; b++) {
    double *uvw = tilted->uvw + (tilted->blocks[b].uvw - tilted->uvw);
    memcpy(uvw, nodes->blocks[b].uvw, 3 * nodes->blocks[b].rows * sizeof *uvw);
    for (size_t r = 0; r < nodes->blocks[b].rows; r++)
      skw_rotate(&tilted->rotation, uvw + 3 * r);
  }
  tilted->nodes = (skw_coordinates){sizeof tilted->nodes, nodes->block_count, tilted->blocks};
  return SKW_OK;
}

/* From a direction cosine to a pixel, which is `origin` where that is zero. */
static skw_warp_line in_pixels(skw_warp_line line, double origin, double pixel) {
  line.offset = origin + line.offset / pixel;
  line.slope /= pixel;
  line.factor /= pixel;
  return line;
}

static skw_status make_warps(const skw_geometry *coarse, double tolerance,
                             skw_tilted_image *tilted) {
  const skw_geometry *g = &tilted->geometry;
  SKW_TRY(skw_warp_create(g->height, g->width, coarse->width, tolerance, &tilted->warps[0]));
  SKW_TRY(skw_warp_create(coarse->width, g->height, coarse->height, tolerance, &tilted->warps[1]));
  for (uint32_t y = 0; y < g->height; y++)
    tilted->warps[0].lines[y] = in_pixels(row_line(&tilted->rotation, coarse, skw_pixel_m(g, y)),
                                          skw_pixel_x(g, 0), -g->pixel_l);
  for (uint32_t x = 0; x < coarse->width; x++)
    tilted->warps[1].lines[x] =
        in_pixels(column_line(&tilted->rotation, coarse, skw_pixel_l(coarse, x)), skw_pixel_y(g, 0),
                  g->pixel_m);
  return SKW_OK;
}

skw_status skw_tilted_image_create(int threads, const skw_coarse_request *request,
                                   const skw_coarse_image *coarse, size_t most_pixels,
                                   skw_tilted_image *tilted) {
  *tilted = (skw_tilted_image){0};
  if (!isfinite(coarse->bands[1]))
    return SKW_OK;
  double(*probes)[3] = skw_allocate(PROBES, sizeof *probes), slopes[2], largest[2];
  if (!probes)
    return SKW_ERROR_MEMORY;
  fit_plane(pick_probes(request, probes), probes, slopes, largest);
  skw_release(probes);
  const skw_geometry *g = &coarse->geometry;
  const double field = fmax(g->width * g->pixel_l, g->height * g->pixel_m);
  if (!(0.7 * largest[0] * field * field > least_smear && largest[0] > least_gain * largest[1]))
    return SKW_OK;
  tilted->rotation = rotation_to(slopes, g);
  SKW_TRY(rotate_nodes(threads, request->nodes, tilted));
  if (find_geometry(threads, request, coarse, tilted) &&
      (double)skw_pixel_count(&tilted->geometry) <=
          fmin((double)most_pixels, most_growth * (double)skw_pixel_count(g)))
    return make_warps(g, request->tolerance, tilted);
  skw_tilted_image_clear(tilted);
  return SKW_OK;
}

void skw_tilted_image_clear(skw_tilted_image *tilted) {
  skw_release(tilted->blocks);
  skw_release(tilted->uvw);
  skw_warp_clear(&tilted->warps[0]);
  skw_warp_clear(&tilted->warps[1]);
  *tilted = (skw_tilted_image){0};
}

size_t skw_tilted_image_room(const skw_tilted_image *tilted) {
  const skw_warp *rows = &tilted->warps[0], *columns = &tilted->warps[1];
  return (rows->inputs > rows->outputs ? rows->inputs : rows->outputs) *
         (columns->inputs > columns->outputs ? columns->inputs : columns->outputs);
}

void skw_tilted_image_warp(skw_context *context, const skw_tilted_image *tilted, bool transposed,
                           float *pixels, float *spare) {
  if (!tilted->blocks)
    return;
  const skw_services *services = skw_context_services(context);
  skw_span_begin(context, "warp");
  skw_warp_apply(services, &tilted->warps[transposed], transposed, pixels, spare);
  skw_warp_apply(services, &tilted->warps[!transposed], transposed, spare, pixels);
  skw_span_end(context);
}

void skw_tilted_image_rephase(skw_context *context, const skw_tilted_image *tilted, double sign,
                              skw_complex *values) {
  const skw_cell_loops *loops =
      SKW_PICK_VARIANT(skw_context_services(context)->isa, skw_cell_loops);
  const double(*matrix)[3] = tilted->rotation.matrix;
  double centre[3] = {0};
  if (tilted->centred)
    skw_centre_direction(&tilted->geometry, centre);
  const double way[3] = {matrix[0][2] - centre[0], matrix[1][2] - centre[1],
                         matrix[2][2] - 1 - centre[2]};
#pragma omp parallel num_threads(skw_context_threads(context))
  for (size_t b = 0, first = 0; b < tilted->nodes.block_count; b++) {
    const skw_block *block = &tilted->blocks[b];
#pragma omp for nowait
    for (size_t r = 0; r < block->rows; r++) {
      const double *uvw = block->uvw + 3 * r;
      const double path = uvw[0] * way[0] + uvw[1] * way[1] + uvw[2] * way[2];
      loops->turn(block->channels, sign * path, block->wavenumbers,
                  values + first + r * block->channels);
    }
    first += block->rows * block->channels;
  }
}
