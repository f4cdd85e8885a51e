#include "operator/beam_passes.h"

#include <string.h>

#include "devices/images.h"

typedef struct skw_beam_block {
  struct skw_beam_block *next;
  size_t first, rows, channels;
  float coefficients[]; /* [rank][channels] */
} skw_beam_block;

skw_status skw_node_beams_add(skw_node_beams *nodes, skw_plane_beam *plane, const skw_slab *slab,
                              const skw_coordinates *added) {
  if (!skw_beams_are_gridded(plane->beams))
    return SKW_OK;
  const size_t pointing = skw_beams_pointing(plane->beams, slab);
  nodes->pointing_set = plane->beams->pointing_sets[pointing];
  SKW_TRY(skw_plane_beam_expansion(plane, nodes->pointing_set, &nodes->expansion));
  for (const skw_block *from = added->blocks; from < added->blocks + added->block_count; from++) {
    skw_beam_block *block =
        skw_allocate(1, sizeof *block + nodes->expansion->rank * from->channels * sizeof(float));
    if (!block)
      return SKW_ERROR_MEMORY;
    *block = (skw_beam_block){nodes->blocks, nodes->count, from->rows, from->channels};
    skw_beam_expansion_at(nodes->expansion, pointing, from, block->coefficients);
    nodes->blocks = block;
    nodes->count += from->rows * from->channels;
  }
  return SKW_OK;
}

void skw_node_beams_clear(skw_node_beams *nodes) {
  while (nodes->blocks) {
    skw_beam_block *next = nodes->blocks->next;
    skw_release(nodes->blocks);
    nodes->blocks = next;
  }
  *nodes = (skw_node_beams){0};
}

void skw_beam_work_clear(skw_beam_work *work) {
  skw_images_release(&work->term, 1);
  skw_release(work->sum);
  *work = (skw_beam_work){.primary = work->primary};
}

static size_t pixels_of(const skw_plane_beam *plane) {
  return (size_t)plane->beams->grid.geometry.width * plane->beams->grid.geometry.height;
}

static int threads_of(const skw_beam_work *work) {
  return skw_context_threads(work->primary->context);
}

typedef enum image_step { MULTIPLY, ADD_PRODUCT, DIVIDE } image_step;

static void step_span(image_step step, size_t count, const float *map, float limit,
                      const float *term, float *image) {
  if (step == MULTIPLY) {
    for (size_t i = 0; i < count; i++)
      image[i] *= map[i];
  } else if (step == ADD_PRODUCT) {
    for (size_t i = 0; i < count; i++)
      image[i] += map[i] * term[i];
  } else {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      image[i] /= map[i] > limit ? map[i] : INFINITY;
  }
}

static bool is_empty(size_t count, const float *pixels) {
  uint32_t any = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t bits = 0;
    memcpy(&bits, pixels + i, sizeof bits);
    any |= bits;
  }
  return any == 0;
}

/* Takes a step with a map, at every pixel of `image`. Most of a model is empty. */
static void step_image(const skw_beam_work *work, const skw_plane_beam *plane, image_step step,
                       const float *map, float *image) {
  const size_t pixels = pixels_of(plane);
  const float *term = work->term.host;
#pragma omp parallel for num_threads(threads_of(work)) schedule(dynamic, 64)
  for (size_t first = 0; first < pixels; first += SKW_BEAM_SPAN) {
    const size_t count = pixels - first < SKW_BEAM_SPAN ? pixels - first : SKW_BEAM_SPAN;
    float values[SKW_BEAM_SPAN];
    if (step != ADD_PRODUCT && is_empty(count, image + first))
      continue;
    skw_beam_grid_expand(&plane->beams->grid, map, first, count, values);
    step_span(step, count, values, (float)plane->beams->request.limit, term + first, image + first);
  }
}

static const float *map_of(const skw_beam_pass *pass, size_t k) {
  return pass->nodes->expansion->maps + k * skw_beam_grid_size(&pass->plane->beams->grid);
}

/* to = c_k from, or with `adds`, to += c_k from. */
static void scale_nodes(const skw_beam_pass *pass, size_t k, const skw_complex *from, bool adds,
                        skw_complex *to) {
#pragma omp parallel num_threads(threads_of(pass->work))
  for (const skw_beam_block *block = pass->nodes->blocks; block; block = block->next) {
    const float *factors = block->coefficients + k * block->channels;
#pragma omp for nowait
    for (size_t r = 0; r < block->rows; r++) {
      const skw_complex *in = from + block->first + r * block->channels;
      skw_complex *out = to + block->first + r * block->channels;
      if (!adds)
        memset(out, 0, block->channels * sizeof *out);
#pragma omp simd
      for (size_t c = 0; c < block->channels; c++) {
        out[c].re += factors[c] * in[c].re;
        out[c].im += factors[c] * in[c].im;
      }
    }
  }
}

static skw_status predict_terms(const skw_beam_pass *pass, const skw_buffer *model,
                                skw_complex *term_values, skw_complex *values) {
  skw_beam_work *work = pass->work;
  SKW_TRY(skw_image_create(work->primary, pixels_of(pass->plane), &work->term));
  if (pass->nodes->expansion->rank == 0)
    memset(values, 0, pass->nodes->count * sizeof *values);
  for (size_t k = 0; k < pass->nodes->expansion->rank; k++) {
    SKW_TRY(skw_buffer_download(work->primary, work->term.host, model, work->term.bytes));
    step_image(work, pass->plane, MULTIPLY, map_of(pass, k), work->term.host);
    if (pass->plane->response)
      step_image(work, pass->plane, DIVIDE, pass->plane->response, work->term.host);
    SKW_TRY(skw_mirror_push(&work->term));
    SKW_TRY(skw_transform_predict(pass->transform, work->term.buffer, term_values));
    scale_nodes(pass, k, term_values, k > 0, values);
  }
  return SKW_OK;
}

skw_status skw_beam_predict(const skw_beam_pass *pass, const skw_buffer *model,
                            skw_complex *values) {
  skw_complex *term_values = skw_allocate_zeroed(pass->nodes->count, sizeof *term_values);
  const skw_status status =
      term_values ? predict_terms(pass, model, term_values, values) : SKW_ERROR_MEMORY;
  skw_release(term_values);
  return status;
}

skw_status skw_beam_image_begin(skw_beam_work *work, const skw_plane_beam *plane) {
  const skw_geometry *geometry = &plane->beams->grid.geometry;
  if (!work->sum)
    work->sum = skw_allocate(pixels_of(plane), sizeof *work->sum);
  if (!work->sum)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for num_threads(threads_of(work))
  for (size_t y = 0; y < geometry->height; y++)
    memset(work->sum + y * geometry->width, 0, geometry->width * sizeof *work->sum);
  return skw_image_create(work->primary, pixels_of(plane), &work->term);
}

static skw_status add_terms(const skw_beam_pass *pass, const skw_complex *values, double scale,
                            skw_complex *term_values) {
  skw_beam_work *work = pass->work;
  skw_attachment *attached = NULL;
  skw_status status = SKW_OK;
  for (size_t k = 0; status == SKW_OK && k < pass->nodes->expansion->rank; k++) {
    scale_nodes(pass, k, values, false, term_values);
    if (attached)
      skw_transform_refresh(pass->transform, attached);
    else
      status = skw_transform_attach_values(pass->transform, term_values, &attached);
    const skw_pass term = {
        .values = attached, .image = work->term.buffer, .scale = scale / pass->plane->peak_square};
    if (status == SKW_OK)
      status = skw_transform_image(pass->transform, &term);
    if (status == SKW_OK)
      status = skw_mirror_fetch(&work->term);
    if (status == SKW_OK)
      step_image(work, pass->plane, ADD_PRODUCT, map_of(pass, k), work->sum);
  }
  skw_transform_detach(pass->transform, attached);
  return status;
}

/* Turns predictions into what they leave of the weighted values. */
static void subtract(const skw_beam_pass *pass, const skw_complex *values, const float *weights,
                     skw_complex *predicted) {
#pragma omp parallel for simd num_threads(threads_of(pass->work))
  for (size_t i = 0; i < pass->nodes->count; i++) {
    predicted[i].re = values[i].re - weights[i] * predicted[i].re;
    predicted[i].im = values[i].im - weights[i] * predicted[i].im;
  }
}

skw_status skw_beam_image_add(const skw_beam_pass *pass, const skw_complex *values,
                              const float *weights, const skw_buffer *model, double scale) {
  skw_complex *term_values = skw_allocate_zeroed(pass->nodes->count, sizeof *term_values);
  skw_complex *left = skw_allocate(model ? pass->nodes->count : 0, sizeof *left);
  skw_status status = term_values && left ? SKW_OK : SKW_ERROR_MEMORY;
  if (status == SKW_OK && model)
    status = predict_terms(pass, model, term_values, left);
  if (status == SKW_OK && model)
    subtract(pass, values, weights, left);
  if (status == SKW_OK)
    status = add_terms(pass, model ? left : values, scale, term_values);
  skw_release(term_values);
  skw_release(left);
  return status;
}

skw_status skw_beam_image_end(skw_beam_work *work, const skw_plane_beam *plane, skw_buffer *image) {
  step_image(work, plane, DIVIDE, plane->response, work->sum);
  return skw_buffer_upload(work->primary, image, work->sum, work->term.bytes);
}
