#include "operator/catalogue/through_jones.h"

#include <omp.h>

#include "math/coordinates.h"
#include "operator/facets/part.h"
#include "runtime/context.h"
#include "vis/input.h"

enum { BATCH = 16, STOKES = 4 }; /* the sources whose gains are held at once */

typedef struct batch {
  const skw_part_loops *loops;
  skw_facet_part *part;
  size_t count, padded;
  skw_sight sights[BATCH];
  skw_component components[BATCH];
  bool shines[BATCH][STOKES];
  float *fluxes;       /* [BATCH][STOKES][padded], of each of the slab's polarisations */
  skw_complex *values; /* [threads][padded] */
} batch;

static void add_source(batch *b, const skw_source *source, const skw_selection *selection) {
  const size_t s = b->count++;
  b->sights[s] = (skw_sight){b->components[s].l, b->components[s].m};
  memset(b->shines[s], 0, sizeof b->shines[s]);
  for (size_t c = 0; c < b->part->rows.channels; c++) {
    double stokes[STOKES];
    skw_source_flux(source, b->part->rows.wavenumbers[c] * SKW_SPEED_OF_LIGHT, stokes);
    for (size_t p = 0; p < selection->polarization_count; p++) {
      const double flux = stokes[selection->polarizations[p] - SKW_CORR_I];
      b->fluxes[(s * STOKES + p) * b->padded + c] = (float)flux;
      b->shines[s][p] |= flux != 0;
    }
  }
}

/* The loops subtract, so the fluxes go in negated. */
static void add_to_row(const batch *b, size_t s, size_t row, skw_complex *values) {
  const skw_block *rows = &b->part->rows;
  const skw_component *at = &b->components[s];
  const double u = rows->uvw[3 * row], v = rows->uvw[3 * row + 1],
               square = at->l * at->l + at->m * at->m;
  const double width = at->uu * u * u + at->uv * u * v + at->vv * v * v;
  for (size_t p = 0; p < b->part->polarizations; p++) {
    if (!b->shines[s][p])
      continue;
    const float *fluxes = b->fluxes + (s * STOKES + p) * b->padded;
    for (size_t c = 0; c < rows->channels; c++)
      values[c].re = -fluxes[c];
    for (size_t c = 0; width > 0 && c < rows->channels; c++)
      values[c].re *= expf((float)(-width * rows->wavenumbers[c] * rows->wavenumbers[c]));
    const skw_part_view view = {
        b->part, s, 0, b->part->shares[p], {at->l, at->m, skw_n_less_one(square)}};
    b->loops->scatter(&view, row, values);
  }
}

static skw_status flush(skw_context *context, const skw_catalogue_request *request,
                        const skw_slab *slab, batch *b) {
  const int threads = skw_context_threads(context);
  SKW_TRY(skw_check_cancelled(context));
  skw_gain_cube_clear(&b->part->gains);
  SKW_TRY(skw_gain_cube_make(threads,
                             &(skw_cube_request){request->effects, request->pointings, slab,
                                                 &b->part->rows, b->count, b->sights},
                             &b->part->gains));
#pragma omp parallel for num_threads(threads) schedule(dynamic, 64)
  for (size_t row = 0; row < b->part->rows.rows; row++)
    for (size_t s = 0; s < b->count; s++)
      add_to_row(b, s, row, b->values + (size_t)omp_get_thread_num() * b->padded);
  b->count = 0;
  return SKW_OK;
}

static skw_status sum_sources(skw_context *context, const skw_catalogue_request *request,
                              const skw_slab *slab, batch *b) {
  const skw_field *field = &slab->input->reader->info->fields[slab->field];
  b->padded = b->part->rows.channels + SKW_CUBE_PADDING;
  b->fluxes = skw_allocate((size_t)BATCH * STOKES * b->padded, sizeof *b->fluxes);
  b->values =
      skw_allocate_zeroed((size_t)skw_context_threads(context) * b->padded, sizeof *b->values);
  if (!b->fluxes || !b->values)
    return SKW_ERROR_MEMORY;
  for (const skw_source *source = request->sky->sources;
       source < request->sky->sources + request->sky->count; source++) {
    if (skw_source_component(source, field->ra, field->dec, &b->components[b->count]))
      add_source(b, source, &slab->observation->selection);
    if (b->count == BATCH)
      SKW_TRY(flush(context, request, slab, b));
  }
  return b->count ? flush(context, request, slab, b) : SKW_OK;
}

skw_status skw_sum_through_jones(skw_context *context, const skw_catalogue_request *request,
                                 const skw_slab *slab) {
  const int threads = skw_context_threads(context);
  const skw_range channels = slab->observation->whole.channels;
  batch b = {.loops = SKW_PICK_VARIANT(skw_context_services(context)->isa, skw_part_loops)};
  skw_status status = skw_facet_part_create(
      threads,
      &(skw_part_request){request->effects, request->pointings, .hands = SKW_MAX_CORRELATIONS},
      slab, channels, &b.part);
  if (status == SKW_OK)
    status = sum_sources(context, request, slab, &b);
  if (status == SKW_OK)
    skw_facet_part_return(threads, b.part, slab, channels);
  skw_facet_part_destroy(b.part);
  skw_release(b.fluxes);
  skw_release(b.values);
  return status;
}
