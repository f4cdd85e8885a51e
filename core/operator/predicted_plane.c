#include "operator/predicted_plane.h"

#include <string.h>

#include "devices/images.h"
#include "math/coordinates.h"
#include "operator/beam_passes.h"
#include "operator/sparse.h"

enum { ROWS_IN_CACHE = 64 };

static skw_status add_facet_part(skw_predicted_plane *plane, skw_context *context,
                                 const skw_operator_settings *settings, const skw_slab *slab,
                                 size_t *bytes) {
  skw_facet_part *part = NULL;
  SKW_TRY(
      skw_facet_part_of(context, settings->effects.facets, slab, plane->channel->channels, &part));
  *bytes += part->bytes + skw_node_bytes(settings,
                                         (skw_amount){slab->rows, slab->rows * part->rows.channels},
                                         SKW_PATCH_NODE_BYTES);
  skw_facet_samples_add(&plane->facet_samples, part);
  plane->next_samples = plane->facet_samples.parts;
  return SKW_OK;
}

skw_status skw_predicted_plane_add(skw_predicted_plane *plane, skw_context *context,
                                   skw_compressor *compressor,
                                   const skw_operator_settings *settings, const skw_slab *slab,
                                   size_t *bytes) {
  skw_node_part part = {NULL, skw_slab_columns(slab, plane->channel->channels, 0).block};
  if (part.rows.channels == 0)
    return SKW_OK;
  if (settings->effects.facets)
    return add_facet_part(plane, context, settings, slab, bytes);
  if (skw_compressor_may_help(compressor, &part.rows))
    SKW_TRY(skw_packing_create(compressor, &part.rows, &part.packing));
  const skw_coordinates nodes = skw_part_nodes(&part);
  *bytes +=
      skw_node_bytes(settings, (skw_amount){part.packing ? slab->rows : 0, 0}, 0) +
      skw_coordinates_count(&nodes) * plane->polarizations * plane->terms * sizeof(skw_complex);
  SKW_TRY(skw_node_set_add(&plane->set, part));
  return skw_node_beams_add(&plane->set.beams, &plane->beam, slab, &nodes);
}

typedef struct transforming {
  skw_predicted_plane *plane;
  skw_context *context;
  const skw_operator_settings *settings;
  const skw_processor *primary;
  skw_beam_scratch beam_scratch;
  skw_mirror image;
  skw_sparse_model sparse;
} transforming;

static skw_status predict_image(transforming *state, skw_complex *values) {
  skw_predicted_plane *plane = state->plane;
  skw_node_set *set = &plane->set;
  if (!plane->beam.beams)
    SKW_TRY(skw_sparse_find(state->settings, state->settings->tolerance, &state->image,
                            &set->coordinates, &state->sparse));
  if (state->sparse.found)
    return skw_sparse_predict(state->context, &state->sparse, &set->coordinates,
                              state->settings->tolerance, values);
  if (!set->transform && !set->beams.plan)
    SKW_TRY(skw_node_set_plan(set, state->context, state->settings, NULL));
  return plane->beam.beams
             ? skw_beam_predict(set->beams.plan, &state->beam_scratch, state->image.host, values)
             : skw_transform_predict(set->transform, state->image.buffer, values);
}

static skw_status predict_terms(transforming *state, const skw_model_source *source) {
  skw_predicted_plane *plane = state->plane;
  SKW_TRY(skw_primary(state->context, &state->primary));
  SKW_TRY(skw_node_set_close(&plane->set));
  for (size_t k = 0; k < plane->polarizations * plane->terms; k++) {
    skw_complex *values = plane->values + k * plane->set.count;
    skw_model_index index = plane->index;
    index.polarization = k / plane->terms;
    index.term = k % plane->terms;
    float *pixels = NULL;
    skw_images_release(&state->image, 1);
    skw_sparse_release(&state->sparse);
    SKW_TRY(source->read(source->user, state->context, index, &pixels));
    if (!pixels) {
      memset(values, 0, plane->set.count * sizeof *values);
      continue;
    }
    SKW_TRY(skw_image_adopt(state->primary, skw_pixel_count(&state->settings->geometry), pixels,
                            &state->image));
    SKW_TRY(predict_image(state, values));
  }
  return SKW_OK;
}

static skw_status read_facet_models(const skw_predicted_plane *plane, skw_context *context,
                                    const skw_routes *routes, const skw_model_source *source,
                                    skw_facet_model *models) {
  const float *roots = source->response ? source->response(source->user, plane->index.interval,
                                                           plane->index.channel) +
                                              skw_response_layout_of(routes).roots
                                        : NULL;
  skw_status status = SKW_OK;
  for (skw_model_index index = plane->index;
       status == SKW_OK && index.polarization < plane->polarizations; index.polarization++) {
    float *pixels = NULL;
    status = source->read(source->user, context, index, &pixels);
    if (status == SKW_OK)
      status =
          skw_facet_model_take(&routes->facets->map, pixels, roots, &models[index.polarization]);
    skw_release(pixels);
  }
  return status;
}

static skw_status predict_facets(skw_predicted_plane *plane, skw_context *context,
                                 const skw_operator_settings *settings,
                                 const skw_model_source *source) {
  skw_facet_model models[SKW_MAX_POLARIZATIONS] = {0};
  skw_facet_work work;
  skw_status status = skw_facet_work_start(context, settings, &work);
  if (status == SKW_OK)
    status = read_facet_models(plane, context, &settings->effects, source, models);
  if (status == SKW_OK)
    status = skw_facet_samples_subtract(&work, &plane->facet_samples, models, -1);
  skw_facet_samples_drop_nodes(&plane->facet_samples);
  skw_facet_work_clear(&work);
  for (size_t p = 0; p < SKW_MAX_POLARIZATIONS; p++)
    skw_facet_model_clear(&models[p]);
  return status;
}

skw_status skw_predicted_plane_transform(skw_predicted_plane *plane, skw_context *context,
                                         const skw_operator_settings *settings,
                                         const skw_model_source *source) {
  if (plane->facet_samples.parts)
    return predict_facets(plane, context, settings, source);
  if (plane->set.count == 0)
    return SKW_OK;
  plane->values =
      skw_allocate(plane->polarizations * plane->terms * plane->set.count, sizeof *plane->values);
  transforming state = {plane, context, .settings = settings};
  const skw_status status = plane->values ? predict_terms(&state, source) : SKW_ERROR_MEMORY;
  skw_transform_destroy(plane->set.transform);
  plane->set.transform = NULL;
  skw_node_beams_drop_plan(&plane->set.beams);
  skw_sparse_release(&state.sparse);
  skw_images_release(&state.image, 1);
  skw_beam_scratch_clear(&state.beam_scratch);
  return status;
}

/* One step of Horner's rule: some rows become `term` plus themselves times the spectral offset. */
static void add_term(const skw_slab_view *view, skw_range rows, const skw_output_channel *channel,
                     const skw_complex *term) {
  enum { AT_ONCE = 64 };
  const size_t channels = view->block.channels;
  for (size_t first = 0; first < channels; first += AT_ONCE) {
    const size_t floats = 2 * (channels - first < AT_ONCE ? channels - first : AT_ONCE);
    float offsets[2 * AT_ONCE];
    for (size_t i = 0; i < floats; i++)
      offsets[i] = skw_spectral_offset(channel, view->block.wavenumbers[first + i / 2]);
    for (size_t r = rows.first; r < rows.end; r++) {
      float *values = (float *)(view->values + r * view->row_stride + first);
      const float *lower = (const float *)(term + r * channels + first);
#pragma omp simd
      for (size_t i = 0; i < floats; i++)
        values[i] = lower[i] + offsets[i] * values[i];
    }
  }
}

static const skw_complex *nodes_of(const skw_predicted_plane *plane, size_t polarization,
                                   size_t term) {
  return plane->values + (polarization * plane->terms + term) * plane->set.count + plane->next_node;
}

static skw_range rows_from(size_t first, const skw_slab *slab) {
  return (skw_range){first,
                     first + ROWS_IN_CACHE < slab->rows ? first + ROWS_IN_CACHE : slab->rows};
}

static skw_status interpolate(const skw_predicted_plane *plane, const skw_packing *packing,
                              size_t polarization, int threads, const skw_slab *slab) {
  const skw_slab_view view = skw_slab_columns(slab, plane->channel->channels, polarization);
  const size_t channels = view.block.channels;
  size_t term = plane->terms - 1;
  SKW_TRY(skw_packing_expand(packing, nodes_of(plane, polarization, term),
                             &(skw_channel_span){channels, view.row_stride, view.values, NULL}, 1));
  skw_complex *lower = skw_allocate(term ? slab->rows * channels : 0, sizeof *lower);
  skw_status status = lower ? SKW_OK : SKW_ERROR_MEMORY;
  while (status == SKW_OK && term--) {
    status = skw_packing_expand(packing, nodes_of(plane, polarization, term),
                                &(skw_channel_span){channels, channels, lower, NULL}, 1);
#pragma omp parallel for num_threads(threads)
    for (size_t first = 0; first < slab->rows; first += ROWS_IN_CACHE)
      add_term(&view, rows_from(first, slab), plane->channel, lower);
  }
  skw_release(lower);
  return status;
}

/* NULL if the slab has none of the plane's channels. */
static const skw_node_part *part_for(const skw_predicted_plane *plane, const skw_slab *slab) {
  if (plane->next_part == plane->set.part_count)
    return NULL;
  const skw_node_part *part = &plane->set.parts[plane->next_part];
  return part->rows.uvw == slab->uvw ? part : NULL;
}

/* Narrow planes share cache lines, so they all fill a few rows together. */
static void copy_unpacked(const skw_predicted_plane *planes, size_t count, int threads,
                          const skw_slab *slab) {
#pragma omp parallel for num_threads(threads)
  for (size_t first = 0; first < slab->rows; first += ROWS_IN_CACHE)
    for (const skw_predicted_plane *plane = planes; plane < planes + count; plane++) {
      const skw_node_part *part = part_for(plane, slab);
      for (size_t p = 0; part && !part->packing && p < plane->polarizations; p++) {
        const skw_slab_view view = skw_slab_columns(slab, plane->channel->channels, p);
        for (size_t term = plane->terms; term-- > 0;)
          add_term(&view, rows_from(first, slab), plane->channel, nodes_of(plane, p, term));
      }
    }
}

skw_status skw_predicted_planes_expand(skw_predicted_plane *planes, size_t count, int threads,
                                       skw_slab *slab) {
  slab->values = skw_allocate_zeroed((planes->polarizations + skw_slab_more_planes(slab->columns)) *
                                         slab->rows * slab->channels,
                                     sizeof *slab->values);
  if (!slab->values)
    return SKW_ERROR_MEMORY;
  copy_unpacked(planes, count, threads, slab);
  for (skw_predicted_plane *plane = planes; plane < planes + count; plane++) {
    if (plane->next_samples && skw_slab_columns(slab, plane->channel->channels, 0).block.channels) {
      skw_facet_part_return(threads, plane->next_samples, slab, plane->channel->channels);
      plane->next_samples = plane->next_samples->next;
    }
    const skw_node_part *part = part_for(plane, slab);
    if (!part)
      continue;
    for (size_t p = 0; part->packing && p < plane->polarizations; p++)
      SKW_TRY(interpolate(plane, part->packing, p, threads, slab));
    const skw_coordinates nodes = skw_part_nodes(part);
    plane->next_node += skw_coordinates_count(&nodes);
    plane->next_part++;
  }
  return SKW_OK;
}

void skw_predicted_plane_empty(skw_predicted_plane *plane) {
  skw_node_set_clear(&plane->set);
  skw_facet_samples_clear(&plane->facet_samples);
  plane->next_samples = NULL;
  skw_release(plane->values);
  plane->values = NULL;
  plane->next_part = plane->next_node = 0;
}
