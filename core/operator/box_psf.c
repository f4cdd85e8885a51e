/* The PSF of a source in the middle of a part of the image. */
#include "devices/images.h"
#include "math/coordinates.h"
#include "operator/facets/plane.h"

typedef struct request {
  skw_operator *op;
  const skw_geometry *box;
  skw_mirror image;
} request;

static skw_status grid_source(const request *wanted, const skw_weighted_nodes *nodes,
                              skw_transform *transform, skw_complex *values) {
  for (size_t n = 0; n < nodes->set.count; n++)
    values[n] = (skw_complex){values[n].re * nodes->weights[0][0][n],
                              values[n].im * nodes->weights[0][0][n]};
  skw_attachment *attached = NULL;
  SKW_TRY(skw_transform_attach_values(transform, values, &attached));
  const skw_status status = skw_transform_image(
      transform,
      &(skw_pass){
          .values = attached, .image = wanted->image.buffer, .scale = 1, .accumulate = true});
  skw_transform_detach(transform, attached);
  return status;
}

static skw_status add_nodes(void *user, skw_weighted_nodes *nodes) {
  const request *wanted = user;
  skw_operator *op = wanted->op;
  skw_transform *transform = NULL;
  skw_complex *values = skw_nodes_centre(op->context, &nodes->set.coordinates, wanted->box);
  const bool doubles = op->settings.gridding.method == SKW_GRIDDING_DOUBLE;
  const skw_gridding gridding = {.method = doubles ? SKW_GRIDDING_DOUBLE : SKW_GRIDDING_W};
  skw_status status =
      values ? skw_transform_create(op->context, wanted->box,
                                    SKW_GRIDDER_SHARE * op->settings.tolerance,
                                    &nodes->set.coordinates, NULL, gridding, &transform)
             : SKW_ERROR_MEMORY;
  if (status == SKW_OK)
    status = grid_source(wanted, nodes, transform, values);
  skw_transform_destroy(transform);
  skw_release(values);
  return status;
}

static skw_status image_nodes(request *wanted, skw_loaded_plane *plane, float *pixels) {
  const skw_processor *primary = wanted->op->primary;
  SKW_TRY(skw_image_create(primary, skw_pixel_count(wanted->box), &wanted->image));
  SKW_TRY(skw_buffer_zero(primary, wanted->image.buffer, wanted->image.bytes));
  SKW_TRY(skw_operator_visit_nodes(wanted->op, plane, add_nodes, wanted));
  return skw_buffer_download(primary, pixels, wanted->image.buffer, wanted->image.bytes);
}

skw_status skw_operator_box_psf(skw_operator *op, size_t channel, const skw_patch *box,
                                float *pixels) {
  skw_loaded_plane *plane = &op->planes[channel - op->load.group.channels.first];
  const skw_facets *facets = op->settings.effects.facets;
  if (plane->statistics->weight_sum <= 0)
    return SKW_OK;
  if (facets) {
    const size_t facet = skw_facet_at(&facets->map, box->x + box->geometry.width / 2,
                                      box->y + box->geometry.height / 2);
    const skw_patch_pass pass = {facet, {1}, .of_unit_source = true};
    return skw_facet_plane_psf(op, plane, &box->geometry, facet < facets->map.count ? &pass : NULL,
                               pixels);
  }
  request wanted = {op, .box = &box->geometry};
  const skw_status status = image_nodes(&wanted, plane, pixels);
  skw_images_release(&wanted.image, 1);
  return status;
}
