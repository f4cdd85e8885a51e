#include "operator/beam_terms.h"

#include <string.h>

#include "devices/images.h"
#include "math/coordinates.h"

/* One term at a time, as an image and at the nodes. */
typedef struct term_work {
  skw_beam_plan *plan;
  const skw_beam_terms *terms;
  skw_mirror image;
  skw_complex *values;
} term_work;

/* to = E_k from, or with `adds`, to += E_k from. */
static void apply_map(const term_work *work, size_t k, const float *from, bool adds, float *to) {
  const skw_beam_expansion *expansion = &work->terms->fit->expansion;
  const float *map = expansion->maps + k * skw_beam_grid_size(&expansion->grid);
  const size_t pixels = skw_pixel_count(&expansion->grid.geometry);
#pragma omp parallel for num_threads(skw_context_threads(work->plan->context)) schedule(dynamic, 64)
  for (size_t first = 0; first < pixels; first += SKW_BEAM_SPAN) {
    const size_t count = pixels - first < SKW_BEAM_SPAN ? pixels - first : SKW_BEAM_SPAN;
    float factors[SKW_BEAM_SPAN];
    skw_beam_grid_expand(&expansion->grid, map, first, count, factors);
    if (!adds)
      memset(to + first, 0, count * sizeof *to);
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      to[first + i] += factors[i] * from[first + i];
  }
}

/* to = c_k from, or with `adds`, to += c_k from. */
static void apply_coefficients(const term_work *work, size_t k, const skw_complex *from, bool adds,
                               skw_complex *to) {
  const skw_term_nodes *nodes = &work->plan->nodes;
#pragma omp parallel num_threads(skw_context_threads(work->plan->context))
  for (size_t b = 0; b < nodes->coordinates.block_count; b++) {
    const size_t channels = nodes->blocks[b].channels, first = nodes->places[b].first;
    const float *factors =
        work->terms->fit->coefficients + k * nodes->channels + nodes->places[b].first_channel;
#pragma omp for nowait
    for (size_t r = 0; r < nodes->blocks[b].rows; r++) {
      const skw_complex *in = from + first + r * channels;
      skw_complex *out = to + first + r * channels;
      if (!adds)
        memset(out, 0, channels * sizeof *out);
#pragma omp simd
      for (size_t c = 0; c < channels; c++) {
        out[c].re += factors[c] * in[c].re;
        out[c].im += factors[c] * in[c].im;
      }
    }
  }
}

static skw_status begin(skw_beam_plan *plan, const skw_beam_terms *terms, term_work *work) {
  const skw_processor *primary = NULL;
  *work = (term_work){plan, terms,
                      .values = skw_allocate_zeroed(plan->nodes.count, sizeof *work->values)};
  SKW_TRY(work->values ? skw_primary(plan->context, &primary) : SKW_ERROR_MEMORY);
  return skw_image_create(primary, skw_pixel_count(plan->geometry), &work->image);
}

static skw_status end(term_work *work, skw_status status) {
  skw_images_release(&work->image, 1);
  skw_release(work->values);
  return status;
}

static skw_status predict_term(term_work *work, size_t k, const float *pixels,
                               skw_complex *values) {
  skw_transform *transform = NULL;
  SKW_TRY(skw_beam_plan_transform(work->plan, work->terms, k, &transform));
  apply_map(work, k, pixels, false, work->image.host);
  SKW_TRY(skw_mirror_push(&work->image));
  SKW_TRY(skw_transform_predict(transform, work->image.buffer, work->values));
  apply_coefficients(work, k, work->values, k > 0, values);
  return SKW_OK;
}

skw_status skw_terms_predict(skw_beam_plan *plan, const skw_beam_terms *terms, const float *pixels,
                             skw_complex *values) {
  term_work work;
  skw_status status = begin(plan, terms, &work);
  for (size_t k = 0; status == SKW_OK && k < terms->count; k++)
    status = predict_term(&work, k, pixels, values);
  return end(&work, status);
}

static skw_status grid_values(term_work *work, size_t k, const skw_complex *values, double scale) {
  skw_transform *transform = NULL;
  skw_attachment *attached = NULL;
  SKW_TRY(skw_beam_plan_transform(work->plan, work->terms, k, &transform));
  SKW_TRY(skw_transform_attach_values(transform, values, &attached));
  const skw_status status =
      skw_transform_image(transform, &(skw_pass){.values = attached,
                                                 .image = work->image.buffer,
                                                 .scale = scale,
                                                 .without_screens = !work->terms});
  skw_transform_detach(transform, attached);
  return status == SKW_OK ? skw_mirror_fetch(&work->image) : status;
}

skw_status skw_terms_image(skw_beam_plan *plan, const skw_beam_terms *terms,
                           const skw_complex *values, double scale, float *pixels) {
  term_work work;
  skw_status status = begin(plan, terms, &work);
  if (status == SKW_OK && !terms && (status = grid_values(&work, 0, values, scale)) == SKW_OK)
    memcpy(pixels, work.image.host, work.image.bytes);
  for (size_t k = 0; status == SKW_OK && terms && k < terms->count; k++) {
    apply_coefficients(&work, k, values, false, work.values);
    if ((status = grid_values(&work, k, work.values, scale)) == SKW_OK)
      apply_map(&work, k, work.image.host, k > 0, pixels);
  }
  return end(&work, status);
}
