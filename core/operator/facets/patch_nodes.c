#include "operator/facets/patch_nodes.h"

#include "math/coordinates.h"
#include "operator/sparse.h"
#include "vis/cells.h"

/* A row's places in a packing and in the tracks; its coordinates; a node's place in a plan. */
enum { PLACE_BYTES = 25, UVW_BYTES = 24, COORDINATE_BYTES = 40, NODE_BYTES = 24 };

skw_status skw_patch_compressor(const skw_patch_work *work, const skw_geometry *patch,
                                skw_compressor **compressor) {
  const bool exact = skw_takes_no_shortcut(&work->settings->gridding);
  SKW_TRY(skw_compressor_create(skw_context_services(work->context), patch,
                                work->settings->tolerance,
                                exact ? SKW_COMPRESS_NOTHING : SKW_COMPRESS_ONE_WAY, compressor));
  return skw_compressor_nest(*compressor, patch);
}

static skw_status pack(const skw_facet_part *parts, skw_compressor *compressor,
                       skw_patch_nodes *nodes) {
  size_t rows = 0;
  for (const skw_facet_part *part = parts; part; part = part->next) {
    skw_packing *packing = NULL;
    SKW_TRY(skw_packing_create(compressor, &part->rows, &packing));
    SKW_TRY(skw_node_set_add(&nodes->set, (skw_node_part){.packing = packing}));
    rows += part->rows.rows;
  }
  SKW_TRY(skw_node_set_close(&nodes->set));
  SKW_TRY(skw_tracks_create(compressor, &nodes->set.coordinates, NULL, &nodes->tracks));
  nodes->coordinates = nodes->tracks ? skw_tracks_nodes(nodes->tracks) : &nodes->set.coordinates;
  nodes->plan_bytes = NODE_BYTES * skw_coordinates_count(nodes->coordinates);
  nodes->bytes = rows * (nodes->tracks ? PLACE_BYTES : sizeof(size_t) + COORDINATE_BYTES);
  for (size_t b = 0; nodes->tracks && b < nodes->coordinates->block_count; b++)
    nodes->bytes += UVW_BYTES * nodes->coordinates->blocks[b].rows;
  for (size_t p = 0; nodes->tracks && p < nodes->set.part_count; p++)
    skw_packing_forget_rows(nodes->set.parts[p].packing);
  return SKW_OK;
}

skw_status skw_patch_nodes_make(const skw_patch_work *work, const skw_facet_part *parts,
                                const skw_geometry *patch, skw_compressor *compressor,
                                skw_patch_nodes *nodes) {
  *nodes = (skw_patch_nodes){parts, .settings = *work->settings};
  nodes->settings.geometry = *patch;
  return SKW_TIMED(work->context, "choose nodes", pack(parts, compressor, nodes));
}

void skw_patch_nodes_drop_plan(skw_patch_nodes *nodes) {
  skw_transform_destroy(nodes->set.transform);
  nodes->set.transform = NULL;
}

void skw_patch_nodes_clear(skw_patch_nodes *nodes) {
  skw_node_set_clear(&nodes->set);
  skw_tracks_destroy(nodes->tracks);
  *nodes = (skw_patch_nodes){0};
}

static skw_status need_transform(const skw_patch_work *work, skw_patch_nodes *nodes) {
  const skw_operator_settings *settings = &nodes->settings;
  if (nodes->set.transform)
    return SKW_OK;
  return SKW_TIMED(work->context, "plan",
                   skw_transform_create(work->context, &settings->geometry,
                                        SKW_GRIDDER_SHARE * settings->tolerance, nodes->coordinates,
                                        NULL, settings->gridding, &nodes->set.transform));
}

/* The arrays of a pass. Without tracks, they are one. */
typedef struct arrays {
  skw_complex *packed, *fewer;
} arrays;

static skw_status find_arrays(skw_patch_work *work, const skw_patch_nodes *nodes, arrays *found) {
  found->packed = found->fewer =
      skw_scratch_get(&work->packed, nodes->set.count, sizeof(skw_complex));
  if (nodes->tracks)
    found->fewer = skw_scratch_get(&work->fewer, skw_coordinates_count(nodes->coordinates),
                                   sizeof(skw_complex));
  return found->packed && found->fewer ? SKW_OK : SKW_ERROR_MEMORY;
}

/* Imaging divides each polarisation by its norm, and so undoes what a unit of it gives. */
static skw_part_view view_of(const skw_facet_part *part, const skw_geometry *patch,
                             const skw_patch_pass *pass, bool images) {
  skw_part_view view = {.part = part};
  skw_centre_direction(patch, view.centre);
  for (size_t p = 0; pass && p < part->polarizations; p++) {
    const float amount = (float)pass->mix[p] / (images ? part->norms[p] : 1);
    view.direction = pass->facet;
    view.plane = amount != 0 ? p : view.plane;
    for (size_t h = 0; h < part->hands; h++) {
      view.sky.hands[h].re += amount * part->shares[p].hands[h].re;
      view.sky.hands[h].im += amount * part->shares[p].hands[h].im;
    }
  }
  return view;
}

static skw_status visit_parts(const skw_patch_work *work, const skw_patch_nodes *nodes,
                              const skw_patch_pass *pass, bool images, skw_complex *values) {
  const skw_part_loops *loops = work->loops;
  const skw_node_part *packed = nodes->set.parts;
  for (const skw_facet_part *part = nodes->parts; part; part = part->next, packed++) {
    const skw_part_view view = view_of(part, &nodes->settings.geometry, pass, images);
    const skw_row_port port = {!images                ? loops->scatter
                               : !pass                ? loops->weigh
                               : pass->of_unit_source ? loops->weigh_powers
                                                      : loops->gather,
                               &view};
    SKW_TRY(images ? skw_packing_compress_from(packed->packing, &port, values)
                   : skw_packing_expand_to(packed->packing, values, &port));
    values += skw_packing_size(packed->packing);
  }
  return SKW_OK;
}

static skw_status grid(skw_transform *transform, const skw_complex *values, double scale,
                       const skw_mirror *image) {
  skw_attachment *attached = NULL;
  SKW_TRY(skw_transform_attach_values(transform, values, &attached));
  const skw_status status = skw_transform_image(
      transform, &(skw_pass){.values = attached, .image = image->buffer, .scale = scale});
  skw_transform_detach(transform, attached);
  return status == SKW_OK ? skw_mirror_fetch(image) : status;
}

skw_status skw_patch_image(skw_patch_work *work, skw_patch_nodes *nodes, const skw_patch_pass *pass,
                           double scale, const skw_mirror *image) {
  arrays values;
  SKW_TRY(find_arrays(work, nodes, &values));
  SKW_TRY(SKW_TIMED(work->context, "gains", visit_parts(work, nodes, pass, true, values.packed)));
  skw_span_begin(work->context, "compress in time");
  if (nodes->tracks)
    skw_tracks_compress(nodes->tracks, 2, (const float *)values.packed, (float *)values.fewer);
  skw_nodes_turn(work->context, nodes->coordinates, &nodes->settings.geometry, 1, values.fewer);
  skw_span_end(work->context);
  SKW_TRY(need_transform(work, nodes));
  return grid(nodes->set.transform, values.fewer, scale, image);
}

static skw_status predict(const skw_patch_work *work, skw_patch_nodes *nodes,
                          const skw_mirror *model, skw_complex *values) {
  const skw_operator_settings *settings = &nodes->settings;
  skw_sparse_model sparse;
  skw_status status =
      skw_sparse_find(settings, settings->tolerance, model, nodes->coordinates, &sparse);
  if (status == SKW_OK && sparse.found)
    status =
        skw_sparse_predict(work->context, &sparse, nodes->coordinates, settings->tolerance, values);
  const bool summed = sparse.found;
  skw_sparse_release(&sparse);
  if (status != SKW_OK || summed)
    return status;
  SKW_TRY(need_transform(work, nodes));
  SKW_TRY(skw_mirror_push(model));
  return skw_transform_predict(nodes->set.transform, model->buffer, values);
}

skw_status skw_patch_subtract(skw_patch_work *work, skw_patch_nodes *nodes,
                              const skw_patch_pass *pass, const skw_mirror *model) {
  arrays values;
  SKW_TRY(find_arrays(work, nodes, &values));
  SKW_TRY(predict(work, nodes, model, values.fewer));
  skw_span_begin(work->context, "expand in time");
  skw_nodes_turn(work->context, nodes->coordinates, &nodes->settings.geometry, -1, values.fewer);
  if (nodes->tracks)
    skw_tracks_expand(nodes->tracks, values.fewer, values.packed);
  skw_span_end(work->context);
  return SKW_TIMED(work->context, "gains", visit_parts(work, nodes, pass, false, values.packed));
}
