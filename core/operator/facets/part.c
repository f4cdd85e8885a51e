#include "operator/facets/part.h"

static bool has_weight(const skw_slab_view *view, size_t row) {
  for (size_t c = 0; view->weights && c < view->block.channels; c++)
    if (view->weights[row * view->row_stride + c] > 0)
      return true;
  return !view->weights;
}

static const skw_complex *plane_of(const skw_facet_part *part, const skw_slab *slab,
                                   const skw_slab_view *view, size_t plane) {
  const size_t skipped = part->hands ? part->polarizations : 0;
  return view->values + (skipped + plane) * slab->rows * slab->channels;
}

static void copy_row(skw_facet_part *part, const skw_slab *slab, const skw_slab_view *view,
                     size_t from, size_t to) {
  const size_t channels = part->rows.channels;
  memcpy((double *)part->rows.uvw + 3 * to, view->block.uvw + 3 * from, 3 * sizeof(double));
  memcpy((int32_t *)part->rows.stations + 2 * to, view->block.stations + 2 * from,
         2 * sizeof(int32_t));
  ((double *)part->rows.times)[to] = view->block.times[from];
  float *cells = part->cells + to * part->stride;
  if (!view->weights) {
    memset(cells, 0, part->stride * sizeof *cells);
    return;
  }
  const float *weights = view->weights + from * view->row_stride;
  for (size_t plane = 0; plane < part->planes; plane++, cells += 2 * channels) {
    const skw_complex *values = plane_of(part, slab, view, plane) + from * view->row_stride;
#pragma omp simd
    for (size_t c = 0; c < channels; c++) {
      const skw_complex value = values[c];
      cells[c] = weights[c] > 0 ? value.re : 0;
      cells[channels + c] = weights[c] > 0 ? value.im : 0;
    }
  }
#pragma omp simd
  for (size_t c = 0; c < channels; c++)
    cells[c] = weights[c] > 0 ? weights[c] : 0;
}

static skw_status copy_rows(int threads, const skw_slab *slab, const skw_slab_view *view,
                            size_t *kept, skw_facet_part *part) {
  skw_block *rows = &part->rows;
  for (size_t r = 0; r < view->block.rows; r++)
    if (has_weight(view, r))
      kept[rows->rows++] = r;
  const size_t floats = rows->rows * part->stride;
  double *wavenumbers = skw_allocate_zeroed(rows->channels + SKW_CUBE_PADDING, sizeof *wavenumbers);
  rows->wavenumbers = wavenumbers;
  rows->uvw = skw_allocate(rows->rows, 3 * sizeof *rows->uvw);
  rows->stations = skw_allocate(rows->rows, 2 * sizeof *rows->stations);
  rows->times = skw_allocate(rows->rows, sizeof *rows->times);
  part->cells = skw_allocate(floats + SKW_CUBE_PADDING, sizeof *part->cells);
  if (!wavenumbers || !rows->uvw || !rows->stations || !rows->times || !part->cells)
    return SKW_ERROR_MEMORY;
  part->bytes = floats * sizeof(float) + rows->rows * 5 * sizeof(double);
  memcpy(wavenumbers, view->block.wavenumbers, rows->channels * sizeof *wavenumbers);
  memset(part->cells + floats, 0, SKW_CUBE_PADDING * sizeof *part->cells);
#pragma omp parallel for num_threads(threads) schedule(dynamic, 256)
  for (size_t r = 0; r < rows->rows; r++)
    copy_row(part, slab, view, kept[r], r);
  return SKW_OK;
}

static void find_shares(const skw_slab *slab, skw_facet_part *part) {
  const skw_set_info *info = slab->input->reader->info;
  for (size_t p = 0; p < part->polarizations; p++) {
    part->norms[p] = part->hands ? 0 : 1;
    for (size_t h = 0; h < part->hands; h++) {
      const skw_complex share = part->shares[p].hands[h] =
          skw_polarization_share(info, slab->observation->selection.polarizations[p],
                                 skw_hand_of(&info->windows[slab->parts->window], h));
      part->norms[p] += share.re * share.re + share.im * share.im;
    }
  }
}

skw_status skw_facet_part_create(int threads, const skw_part_request *request, const skw_slab *slab,
                                 skw_range channels, skw_facet_part **created) {
  const skw_slab_view view = skw_slab_columns(slab, channels, 0);
  const size_t polarizations = slab->observation->selection.polarization_count;
  const size_t planes = request->hands ? request->hands : polarizations;
  skw_facet_part *part = *created = skw_allocate(1, sizeof *part);
  if (!part)
    return SKW_ERROR_MEMORY;
  *part = (skw_facet_part){.rows.channels = view.block.channels,
                           .hands = request->hands,
                           .planes = planes,
                           .stride = (2 * planes + (view.weights != NULL)) * view.block.channels,
                           .polarizations = polarizations};
  find_shares(slab, part);
  size_t *kept = skw_allocate(view.block.rows, sizeof *kept);
  const skw_status status = kept ? copy_rows(threads, slab, &view, kept, part) : SKW_ERROR_MEMORY;
  skw_release(kept);
  SKW_TRY(status);
  SKW_TRY(skw_gain_cube_make(threads,
                             &(skw_cube_request){request->effects, request->pointings, slab,
                                                 &part->rows, request->count, request->sights},
                             &part->gains));
  part->bytes += part->gains.bytes;
  return SKW_OK;
}

void skw_facet_part_destroy(skw_facet_part *part) {
  while (part) {
    skw_facet_part *next = part->next;
    const void *const arrays[] = {part->rows.uvw, part->rows.wavenumbers, part->rows.stations,
                                  part->rows.times, part->cells};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
      skw_release((void *)arrays[i]);
    skw_gain_cube_clear(&part->gains);
    skw_release(part);
    part = next;
  }
}

void skw_facet_part_return(int threads, const skw_facet_part *part, const skw_slab *slab,
                           skw_range channels) {
  const skw_slab_view view = skw_slab_columns(slab, channels, 0);
  const size_t count = part->rows.channels;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 256)
  for (size_t r = 0; r < part->rows.rows; r++)
    for (size_t plane = 0; plane < part->planes; plane++) {
      const float *cells = part->cells + r * part->stride + 2 * plane * count;
      skw_complex *values = (skw_complex *)plane_of(part, slab, &view, plane) + r * view.row_stride;
      for (size_t c = 0; c < count; c++)
        values[c] = (skw_complex){cells[c], cells[count + c]};
    }
}
