/* The PSF, the dirty image and the residual of a loaded plane. */
#include <string.h>

#include "math/coordinates.h"
#include "operator/beam_passes.h"
#include "operator/facets/plane.h"
#include "operator/residual.h"
#include "operator/state.h"
#include "vis/stokes.h"

typedef struct request {
  skw_operator *op;
  skw_loaded_plane *plane;
  size_t polarization;
  const skw_plane_model *model; /* NULL for the PSF */
  skw_buffer *image;
  bool begun;     /* the image holds part of the sum */
  bool updates;   /* the model is a change, and the data are in the image already */
  bool lone_hand; /* see skw_operator_lone_hand */
  float *patches; /* with gridded beams or facets, the sum so far */
} request;

static skw_status add_through_beams(const request *wanted, const skw_weighted_nodes *nodes,
                                    const skw_complex *values) {
  const size_t p = wanted->polarization;
  const skw_plane_model *model = wanted->model;
  const skw_beam_pass pass = {.scratch = &wanted->op->beam_scratch,
                              .values = wanted->updates ? NULL : values,
                              .weights = nodes->weights[p][0],
                              .model = model && model->term_count ? model->terms[0]->host : NULL,
                              .care = wanted->updates ? SKW_BEAMS_ROUGH : SKW_BEAMS_EXACT,
                              .scale = 1 / wanted->plane->statistics[p].weight_sum,
                              .image = wanted->patches};
  return (model ? skw_beam_image : skw_beam_psf)(nodes->set.beams.plan, &pass);
}

static skw_status add_values(request *wanted, skw_weighted_nodes *nodes, const skw_complex *values,
                             skw_attachment *attached) {
  if (wanted->patches)
    return add_through_beams(wanted, nodes, values);
  const size_t p = wanted->polarization;
  skw_pass pass = {.image = wanted->image,
                   .scale = 1 / wanted->plane->statistics[p].weight_sum,
                   .accumulate = wanted->begun,
                   .without_screens = !wanted->model};
  wanted->begun = true;
  pass.values = wanted->model ? attached : nodes->attached_centre;
  pass.weights = wanted->model ? NULL : nodes->attached_weights[p][0];
  if (!wanted->model || wanted->model->term_count == 0)
    return skw_transform_image(nodes->set.transform, &pass);
  return (wanted->updates ? skw_nodes_update : skw_nodes_residual)(wanted->op, nodes, p,
                                                                   wanted->model, pass);
}

/* The correlation is its real part's samples plus i times its imaginary part's. */
static skw_status add_lone_hand(request *wanted, skw_weighted_nodes *nodes) {
  const size_t p = wanted->polarization;
  const bool imaginary = skw_is_imaginary_part(wanted->op->observation->selection.polarizations[p]);
  const skw_complex *own = nodes->values[p], *other = nodes->values[imaginary ? p - 1 : p + 1];
  const float sign = imaginary ? -1 : 1;
  skw_complex *values = skw_allocate(nodes->set.count, sizeof *values);
  if (!values)
    return SKW_ERROR_MEMORY;
  for (size_t n = 0; n < nodes->set.count; n++)
    values[n] = (skw_complex){own[n].re - sign * other[n].im, own[n].im + sign * other[n].re};
  skw_attachment *attached = NULL;
  skw_status status = wanted->patches
                          ? SKW_OK
                          : skw_transform_attach_values(nodes->set.transform, values, &attached);
  if (status == SKW_OK)
    status = add_values(wanted, nodes, values, attached);
  if (attached)
    skw_transform_detach(nodes->set.transform, attached);
  skw_release(values);
  return status;
}

static skw_status add_image(void *user, skw_weighted_nodes *nodes) {
  request *wanted = user;
  const size_t p = wanted->polarization;
  return wanted->lone_hand ? add_lone_hand(wanted, nodes)
                           : add_values(wanted, nodes, nodes->values[p], nodes->attached_values[p]);
}

static skw_status add_through_facets(const request *wanted) {
  skw_operator *op = wanted->op;
  if (!wanted->model)
    return skw_facet_plane_psf(op, wanted->plane, &op->settings.geometry, NULL, wanted->patches);
  SKW_TRY(skw_facet_plane_set_model(op, wanted->plane, wanted->polarization, wanted->model));
  return skw_facet_plane_image(op, wanted->plane, wanted->polarization, wanted->patches);
}

static skw_status add_all(request *wanted) {
  if (wanted->op->settings.effects.facets)
    return add_through_facets(wanted);
  return skw_operator_visit_nodes(wanted->op, wanted->plane, add_image, wanted);
}

static skw_status add_patches(request *wanted) {
  skw_operator *op = wanted->op;
  const skw_geometry *g = &op->settings.geometry;
  const size_t bytes = skw_pixel_count(g) * sizeof(float);
  if (wanted->model && wanted->model->term_count)
    SKW_TRY(skw_mirror_fetch(wanted->model->terms[0]));
  float *in_place = skw_buffer_on_host(op->primary, wanted->image);
  wanted->patches = in_place ? in_place : skw_scratch_get(&op->beam_scratch.whole_pixels, bytes, 1);
  if (!wanted->patches)
    return SKW_ERROR_MEMORY;
  if (wanted->updates) {
    if (!in_place)
      SKW_TRY(skw_buffer_download(op->primary, wanted->patches, wanted->image, bytes));
  } else {
#pragma omp parallel for num_threads(skw_context_threads(op->context))
    for (size_t y = 0; y < g->height; y++)
      memset(wanted->patches + y * g->width, 0, g->width * sizeof(float));
  }
  SKW_TRY(add_all(wanted));
  return in_place ? SKW_OK : skw_buffer_upload(op->primary, wanted->image, wanted->patches, bytes);
}

static skw_status make_image(request wanted, size_t channel) {
  skw_operator *op = wanted.op;
  const size_t polarization = wanted.polarization;
  const skw_range loaded = op->load.group.channels;
  if (op->residence == SKW_UNLOADED || channel < loaded.first || channel >= loaded.end ||
      polarization >= op->polarizations)
    return skw_fail(SKW_ERROR_ARGUMENT, "output channel %zu, polarisation %zu is not loaded",
                    channel, polarization);
  wanted.plane = &op->planes[channel - loaded.first];
  wanted.begun = wanted.updates;
  if (wanted.plane->statistics[polarization].weight_sum > 0) {
    if (skw_beams_are_gridded(op->settings.effects.beams) || op->settings.effects.facets)
      return add_patches(&wanted);
    SKW_TRY(add_all(&wanted)); /* they may all be on other ranks */
  }
  const size_t pixels = skw_pixel_count(&op->settings.geometry);
  return wanted.begun ? SKW_OK : skw_buffer_zero(op->primary, wanted.image, pixels * sizeof(float));
}

skw_status skw_operator_psf(skw_operator *op, size_t channel, skw_buffer *image) {
  return make_image((request){op, .image = image}, channel);
}

static skw_status image_data(request wanted, size_t channel) {
  skw_operator *op = wanted.op;
  SKW_TRY(make_image(wanted, channel));
  return skw_response_divide(&op->planes[channel - op->load.group.channels.first].response,
                             op->primary, wanted.image);
}

skw_status skw_operator_lone_hand(skw_operator *op, size_t channel, size_t polarization,
                                  skw_buffer *image) {
  return image_data(
      (request){op, NULL, polarization, &(skw_plane_model){0}, image, .lone_hand = true}, channel);
}

skw_status skw_operator_residual(skw_operator *op, size_t channel, size_t polarization,
                                 const skw_plane_model *model, skw_buffer *image) {
  if (model->term_count > op->settings.model_terms)
    return skw_fail(SKW_ERROR_ARGUMENT, "the model has %zu terms, but %zu were prepared for",
                    model->term_count, op->settings.model_terms);
  return image_data((request){op, NULL, polarization, model, .image = image}, channel);
}

bool skw_operator_mixes(const skw_operator *op) {
  return op->settings.effects.facets && op->settings.effects.facets->hands && op->polarizations > 1;
}

skw_status skw_operator_note_model(skw_operator *op, size_t channel, size_t polarization,
                                   const skw_plane_model *model) {
  return skw_facet_plane_set_model(op, &op->planes[channel - op->load.group.channels.first],
                                   polarization, model);
}

skw_status skw_operator_update(skw_operator *op, size_t channel, size_t polarization,
                               const skw_plane_model *change, skw_buffer *image) {
  return make_image((request){op, NULL, polarization, change, image, .updates = true}, channel);
}
