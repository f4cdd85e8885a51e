#include "operator/sparse.h"

#include <stdatomic.h>
#include <string.h>

#include "devices/pool.h"
#include "math/coordinates.h"

/* What a predicting pass of the CPU's gridder costs at the least, in terms of the direct sum: for
 * each pixel and for each node, at each decade of tolerance. */
static const double pixel_cost = 2.5, node_cost = 15;
/* What the sum costs for each node before its first term. */
static const double start_cost = 24;

enum { NODES_A_THREAD = 1 << 18, LISTED_AT_ONCE = 1 << 13, PROBES = 251 };

/* Counts the lit pixels of each row, but gives up once there are more than `most` in all. */
static size_t count_pixels(const skw_geometry *g, const float *pixels, size_t most, int threads,
                           uint32_t *counts) {
  atomic_size_t total = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 16)
  for (size_t y = 0; y < g->height; y++) {
    const size_t width = total > most ? 0 : g->width;
    const float *row = pixels + y * width;
    uint32_t count = 0;
#pragma omp simd reduction(+ : count)
    for (size_t x = 0; x < width; x++)
      count += row[x] != 0;
    counts[y] = count;
    if (count)
      total += count;
  }
  return total;
}

static skw_status list_pixels(const skw_geometry *g, const float *pixels, const uint32_t *counts,
                              size_t total, skw_sparse_model *model) {
  model->components = skw_allocate(total, sizeof *model->components);
  model->fluxes = skw_allocate(total, sizeof *model->fluxes);
  if (!model->components || !model->fluxes)
    return SKW_ERROR_MEMORY;
  for (size_t y = 0; y < g->height; y++, pixels += g->width)
    for (size_t x = 0; counts[y] && x < g->width; x++)
      if (pixels[x] != 0) {
        model->fluxes[model->count] = pixels[x];
        model->components[model->count++] =
            (skw_component){.l = skw_pixel_l(g, (double)x), .m = skw_pixel_m(g, (double)y)};
      }
  model->found = true;
  return SKW_OK;
}

/* The positions of some nodes, in wavelengths. */
static void list_positions(const skw_coordinates *nodes, skw_range wanted, double *positions) {
  const skw_block *block = nodes->blocks;
  for (size_t start = 0, i = wanted.first; i < wanted.end; block++) {
    const size_t channels = block->channels, stop = start + block->rows * channels;
    const size_t end = stop < wanted.end ? stop : wanted.end;
    for (size_t row = i < end ? (i - start) / channels : 0; i < end; row++)
      for (size_t c = i - start - row * channels; c < channels && i < end; c++, i++) {
        const double *uvw = block->uvw + 3 * row, wavenumber = block->wavenumbers[c];
        *positions++ = uvw[0] * wavenumber;
        *positions++ = uvw[1] * wavenumber;
        *positions++ = uvw[2] * wavenumber;
      }
    start = stop;
  }
}

/* How many times its least a pass costs for each pixel. Bricks add to that with the turns of the
 * w-term across the image, and with the part of the uv plane that is reached. */
static double w_factor(const skw_geometry *g, const skw_coordinates *nodes) {
  const size_t count = skw_coordinates_count(nodes);
  double reach = 0, w = 0;
  for (size_t i = 0; i < count; i += count / PROBES + 1) {
    double uvw[3] = {0};
    list_positions(nodes, (skw_range){i, i + 1}, uvw);
    reach = fmax(reach, 2 * hypot(uvw[0] * g->pixel_l, uvw[1] * g->pixel_m));
    w = fmax(w, fabs(uvw[2]));
  }
  const double turns = w * (pow(g->width * g->pixel_l, 2) + pow(g->height * g->pixel_m, 2)) / 8;
  return fmin(1 + 0.5 * turns * fmin(reach * reach, 1), 5);
}

skw_status skw_sparse_find(const skw_operator_settings *settings, double tolerance,
                           const skw_mirror *image, const skw_coordinates *nodes,
                           skw_sparse_model *model) {
  *model = (skw_sparse_model){0};
  if (!settings->sums_sparse_models || !skw_grids_on_host(image->processor))
    return SKW_OK;
  const size_t count = skw_coordinates_count(nodes);
  const double pixels =
      (double)skw_pixel_count(&settings->geometry) * w_factor(&settings->geometry, nodes);
  const double decade = node_cost + pixel_cost * pixels / (double)(count + 64);
  const size_t most = (size_t)fmin(fdim(-log10(tolerance) * decade, start_cost), 1 << 16);
  uint32_t *counts = skw_allocate(settings->geometry.height, sizeof *counts);
  if (!counts)
    return SKW_ERROR_MEMORY;
  const size_t total = count_pixels(&settings->geometry, image->host, most,
                                    skw_context_threads(image->processor->context), counts);
  const skw_status status =
      total <= most ? list_pixels(&settings->geometry, image->host, counts, total, model) : SKW_OK;
  skw_release(counts);
  return status;
}

void skw_sparse_release(skw_sparse_model *model) {
  skw_release(model->components);
  skw_release(model->fluxes);
  *model = (skw_sparse_model){0};
}

/* A backend takes one block at a time, and most of the nodes' own are too small to share among
 * threads. So they go as long blocks of one channel. */
skw_status skw_sparse_predict(skw_context *context, const skw_sparse_model *model,
                              const skw_coordinates *nodes, double tolerance, skw_complex *values) {
  const size_t count = skw_coordinates_count(nodes), threads = (size_t)skw_context_threads(context);
  if (model->count == 0) {
    memset(values, 0, count * sizeof *values);
    return SKW_OK;
  }
  const size_t longest = count < threads * NODES_A_THREAD ? count : threads * NODES_A_THREAD;
  double *positions = skw_allocate(longest, 3 * sizeof *positions);
  skw_block block = {.channels = 1, .uvw = positions, .wavenumbers = &(const double){1}};
  const skw_component_request request = {.struct_size = sizeof request,
                                         .tolerance = tolerance,
                                         .block = &block,
                                         .component_count = model->count,
                                         .components = model->components,
                                         .fluxes = model->fluxes};
  skw_status status = positions ? SKW_OK : SKW_ERROR_MEMORY;
  skw_span_begin(context, "sum components");
  for (size_t first = 0; status == SKW_OK && first < count; first += longest) {
    block.rows = count - first < longest ? count - first : longest;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t from = 0; from < block.rows; from += LISTED_AT_ONCE) {
      const size_t to = block.rows - from < LISTED_AT_ONCE ? block.rows : from + LISTED_AT_ONCE;
      list_positions(nodes, (skw_range){first + from, first + to}, positions + 3 * from);
    }
    status = skw_predict_components(context, &request, values + first);
  }
  skw_release(positions);
  return skw_end_stage(context, status);
}
