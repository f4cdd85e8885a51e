#include "operator/beam_terms.h"

#include "devices/pool.h"
#include "math/coordinates.h"

enum { PIECE = 1 << 16 }; /* of pixels or nodes, that a thread takes at once */

/* A device that grids alone, and can apply the factors, keeps everything from the first term to the
 * last. Otherwise only the term's pixels have a buffer, and the host applies the factors. */
typedef struct term_work {
  const skw_term_pass *pass;
  const skw_processor *primary;
  bool resident;
  skw_mirror pixels, term_pixels, values, term_values;
  skw_mirror maps, coefficients, places;
} term_work;

static int threads_of(const term_work *work) {
  return skw_context_threads(work->pass->plan->context);
}

static void map_on_host(const term_work *work, size_t k, const float *from, bool adds, float *to) {
  const skw_beam_expansion *expansion = &work->pass->terms->fit->expansion;
  const float *map = expansion->maps + k * skw_beam_grid_size(&expansion->grid);
  const size_t pixels = skw_pixel_count(&expansion->grid.geometry);
#pragma omp parallel for num_threads(threads_of(work)) schedule(dynamic)
  for (size_t first = 0; first < pixels; first += PIECE)
    skw_beam_grid_apply(&expansion->grid, map, first,
                        pixels - first < PIECE ? pixels - first : PIECE,
                        (skw_map_use){to + first, from + first, .adds = adds});
}

/* to = E_k from, or with `adds`, to += E_k from. */
static skw_status apply_map(const term_work *work, size_t k, const skw_mirror *from, bool adds,
                            const skw_mirror *to) {
  const skw_beam_grid *grid = &work->pass->terms->fit->expansion.grid;
  const skw_factor_request request = {sizeof request,
                                      0,
                                      from->buffer,
                                      to->buffer,
                                      work->maps.buffer,
                                      k * skw_beam_grid_size(grid),
                                      adds};
  if (work->resident)
    return work->primary->backend.factor->scale_image(work->primary->device, &request,
                                                      grid->geometry.width, grid->geometry.height,
                                                      (uint32_t)grid->stride);
  SKW_TRY(from->buffer ? skw_mirror_fetch(from) : SKW_OK);
  map_on_host(work, k, from->host, adds, to->host);
  return to->buffer ? skw_mirror_push(to) : SKW_OK;
}

static void coefficients_on_host(const term_work *work, size_t k, const skw_complex *from,
                                 bool adds, skw_complex *to) {
  const skw_term_nodes *nodes = &work->pass->plan->nodes;
  const float *coefficients = work->pass->terms->fit->coefficients + k * nodes->channels;
#pragma omp parallel num_threads(threads_of(work))
  for (size_t b = 0; b < nodes->coordinates.block_count; b++) {
    const size_t channels = nodes->blocks[b].channels, first = nodes->places[b].first;
    const float *factors = coefficients + nodes->places[b].first_channel;
#pragma omp for schedule(dynamic, PIECE / channels + 1) nowait
    for (size_t r = 0; r < nodes->blocks[b].rows; r++) {
      const skw_complex *in = from + first + r * channels;
      skw_complex *out = to + first + r * channels;
#pragma omp simd
      for (size_t c = 0; c < (adds ? channels : 0); c++) {
        out[c].re += factors[c] * in[c].re;
        out[c].im += factors[c] * in[c].im;
      }
#pragma omp simd
      for (size_t c = 0; c < (adds ? 0 : channels); c++) {
        out[c].re = factors[c] * in[c].re;
        out[c].im = factors[c] * in[c].im;
      }
    }
  }
}

/* to = c_k from, or with `adds`, to += c_k from. */
static skw_status apply_coefficients(const term_work *work, size_t k, const skw_mirror *from,
                                     bool adds, const skw_mirror *to) {
  const skw_term_nodes *nodes = &work->pass->plan->nodes;
  const skw_factor_request request = {
      sizeof request,      0,   from->buffer, to->buffer, work->coefficients.buffer,
      k * nodes->channels, adds};
  if (work->resident)
    return work->primary->backend.factor->scale_samples(work->primary->device, &request,
                                                        (uint32_t)nodes->count, work->places.buffer,
                                                        (uint32_t)nodes->channels);
  coefficients_on_host(work, k, from->host, adds, to->host);
  return SKW_OK;
}

/* Where each node's coefficient is, among those of one term. */
static void list_places(const term_work *work, uint32_t *places) {
  const skw_term_nodes *nodes = &work->pass->plan->nodes;
#pragma omp parallel for num_threads(threads_of(work)) schedule(dynamic)
  for (size_t b = 0; b < nodes->coordinates.block_count; b++) {
    uint32_t *place = places + nodes->places[b].first;
    for (size_t r = 0; r < nodes->blocks[b].rows; r++)
      for (size_t c = 0; c < nodes->blocks[b].channels; c++)
        *place++ = (uint32_t)(nodes->places[b].first_channel + c);
  }
}

static skw_status give_buffer(const term_work *work, skw_mirror *array) {
  return skw_mirror_output(work->primary, array->host, array->bytes, array);
}

static skw_status send_factors(term_work *work) {
  const skw_term_pass *pass = work->pass;
  const skw_term_fit *fit = pass->terms->fit;
  const skw_term_nodes *nodes = &pass->plan->nodes;
  const size_t term_bytes = pass->terms->count * sizeof(float);
  uint32_t *places = (uint32_t *)pass->spare_values;
  list_places(work, places);
  SKW_TRY(skw_mirror_input(work->primary, places, nodes->count * sizeof *places, &work->places));
  SKW_TRY(skw_mirror_input(work->primary, fit->expansion.maps,
                           term_bytes * skw_beam_grid_size(&fit->expansion.grid), &work->maps));
  return skw_mirror_input(work->primary, fit->coefficients, term_bytes * nodes->channels,
                          &work->coefficients);
}

static skw_status begin(term_work *work) {
  const skw_term_pass *pass = work->pass;
  const size_t image_bytes = skw_pixel_count(pass->plan->geometry) * sizeof(float);
  const size_t value_bytes = pass->plan->nodes.count * sizeof(skw_complex);
  work->pixels = (skw_mirror){.host = pass->pixels, .bytes = image_bytes};
  work->term_pixels =
      (skw_mirror){.host = pass->terms ? pass->spare_pixels : pass->pixels, .bytes = image_bytes};
  work->values = (skw_mirror){.host = pass->values, .bytes = value_bytes};
  work->term_values = (skw_mirror){.host = pass->spare_values, .bytes = value_bytes};
  SKW_TRY(give_buffer(work, &work->term_pixels));
  if (!work->resident)
    return SKW_OK;
  SKW_TRY(give_buffer(work, &work->pixels));
  SKW_TRY(give_buffer(work, &work->values));
  SKW_TRY(give_buffer(work, &work->term_values));
  return send_factors(work);
}

static void end(term_work *work) {
  skw_mirror *const all[] = {&work->pixels, &work->term_pixels,  &work->values, &work->term_values,
                             &work->maps,   &work->coefficients, &work->places};
  for (size_t i = 0; i < sizeof all / sizeof(skw_mirror *); i++)
    skw_mirror_close(all[i]);
}

static skw_status predict(term_work *work, double scale) {
  const skw_term_pass *pass = work->pass;
  (void)scale;
  SKW_TRY(work->resident ? skw_mirror_push(&work->pixels) : SKW_OK);
  for (size_t k = 0; k < pass->terms->count; k++) {
    skw_transform *transform = NULL;
    const skw_buffer *model = work->term_pixels.buffer;
    SKW_TRY(skw_beam_plan_transform(pass->plan, pass->terms, k, &transform));
    SKW_TRY(apply_map(work, k, &work->pixels, false, &work->term_pixels));
    SKW_TRY(work->resident
                ? skw_transform_predict_resident(transform, model, work->term_values.buffer)
                : skw_transform_predict(transform, model, work->term_values.host));
    SKW_TRY(apply_coefficients(work, k, &work->term_values, k > 0, &work->values));
  }
  return work->resident ? skw_mirror_fetch(&work->values) : SKW_OK;
}

static skw_status grid_values(const term_work *work, size_t k, const skw_mirror *values,
                              double scale) {
  skw_transform *transform = NULL;
  skw_attachment *attached = NULL;
  skw_pass pass = {
      .image = work->term_pixels.buffer, .scale = scale, .without_screens = !work->pass->terms};
  SKW_TRY(skw_beam_plan_transform(work->pass->plan, work->pass->terms, k, &transform));
  if (work->resident)
    return skw_transform_image_resident(transform, &pass, values->buffer);
  SKW_TRY(skw_transform_attach_values(transform, values->host, &attached));
  pass.values = attached;
  const skw_status status = skw_transform_image(transform, &pass);
  skw_transform_detach(transform, attached);
  return status;
}

static skw_status make_image(term_work *work, double scale) {
  if (!work->pass->terms) {
    SKW_TRY(grid_values(work, 0, &work->values, scale));
    return skw_mirror_fetch(&work->term_pixels);
  }
  SKW_TRY(work->resident ? skw_mirror_push(&work->values) : SKW_OK);
  for (size_t k = 0; k < work->pass->terms->count; k++) {
    SKW_TRY(apply_coefficients(work, k, &work->values, false, &work->term_values));
    SKW_TRY(grid_values(work, k, &work->term_values, scale));
    SKW_TRY(apply_map(work, k, &work->term_pixels, k > 0, &work->pixels));
  }
  return work->resident ? skw_mirror_fetch(&work->pixels) : SKW_OK;
}

typedef skw_status term_loop(term_work *work, double scale);

static skw_status attempt(term_work work, term_loop *loop, double scale) {
  skw_status status = begin(&work);
  if (status == SKW_OK)
    status = loop(&work, scale);
  end(&work);
  return status;
}

/* If the device runs out of room, the host takes the factors back, and the samples go in batches.
 */
static skw_status run(const skw_term_pass *pass, term_loop *loop, double scale) {
  term_work work = {.pass = pass};
  skw_transform *first = NULL;
  SKW_TRY(skw_primary(pass->plan->context, &work.primary));
  SKW_TRY(skw_beam_plan_transform(pass->plan, pass->terms, 0, &first));
  work.resident = pass->terms && work.primary->backend.factor && skw_transform_is_resident(first);
  const skw_status status = attempt(work, loop, scale);
  if (status != SKW_ERROR_MEMORY || !work.resident)
    return status;
  work.resident = false;
  return attempt(work, loop, scale);
}

skw_status skw_terms_predict(const skw_term_pass *pass) {
  return run(pass, predict, 1);
}

skw_status skw_terms_image(const skw_term_pass *pass, double scale) {
  return run(pass, make_image, scale);
}
