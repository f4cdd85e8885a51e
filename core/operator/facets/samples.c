#include "operator/facets/samples.h"

#include "effects/facets/feather.h"
#include "math/coordinates.h"

skw_status skw_facet_work_start(skw_context *context, const skw_operator_settings *settings,
                                skw_facet_work *work) {
  const skw_facets *facets = settings->effects.facets;
  *work = (skw_facet_work){
      .patches = {context, .settings = settings,
                  .loops = SKW_PICK_VARIANT(skw_context_services(context)->isa, skw_part_loops)},
      .facets = facets,
      .compressors = skw_allocate_zeroed(facets->map.count, sizeof(skw_compressor *))};
  return work->compressors ? skw_primary(context, &work->patches.primary) : SKW_ERROR_MEMORY;
}

void skw_facet_work_clear(skw_facet_work *work) {
  for (size_t f = 0; work->compressors && f < work->facets->map.count; f++)
    skw_compressor_destroy(work->compressors[f]);
  skw_release((void *)work->compressors);
  skw_scratch_clear(&work->patches.packed);
  skw_scratch_clear(&work->patches.fewer);
  skw_scratch_clear(&work->pixels);
  *work = (skw_facet_work){0};
}

skw_status skw_facet_part_of(skw_context *context, const skw_facets *facets, const skw_slab *slab,
                             skw_range channels, skw_facet_part **part) {
  const skw_part_request request = {&facets->effects, facets->pointings, facets->hands,
                                    facets->map.count, facets->map.sights};
  const skw_status status = SKW_TIMED(
      context, "look up gains",
      skw_facet_part_create(skw_context_threads(context), &request, slab, channels, part));
  if (status != SKW_OK) {
    skw_facet_part_destroy(*part);
    *part = NULL;
  }
  return status;
}

void skw_facet_samples_add(skw_facet_samples *samples, skw_facet_part *part) {
  *(samples->last ? &samples->last->next : &samples->parts) = part;
  samples->last = part;
}

void skw_facet_samples_drop_nodes(skw_facet_samples *samples) {
  for (size_t f = 0; samples->nodes && f < samples->facet_count; f++)
    skw_patch_nodes_clear(&samples->nodes[f]);
  skw_release(samples->nodes);
  samples->nodes = NULL;
}

void skw_facet_samples_clear(skw_facet_samples *samples) {
  skw_facet_samples_drop_nodes(samples);
  skw_facet_part_destroy(samples->parts);
  for (size_t p = 0; p < SKW_MAX_POLARIZATIONS; p++)
    skw_facet_model_clear(&samples->subtracted[p]);
  *samples = (skw_facet_samples){0};
}

/* A patch's nodes and pixels, for one pass. */
typedef struct visit {
  skw_patch_nodes *nodes;
  bool kept;
  skw_mirror pixels;
} visit;

static skw_status open_pixels(skw_facet_work *work, const skw_geometry *patch, skw_mirror *mirror) {
  float *pixels = skw_scratch_get(&work->pixels, skw_pixel_count(patch), sizeof *pixels);
  if (!pixels)
    return SKW_ERROR_MEMORY;
  return skw_mirror_output(work->patches.primary, pixels, skw_pixel_count(patch) * sizeof *pixels,
                           mirror);
}

static skw_status begin_visit(skw_facet_work *work, skw_facet_samples *samples, size_t facet,
                              visit *v) {
  const skw_geometry *patch = &work->facets->map.patches[facet].geometry;
  SKW_TRY(skw_check_cancelled(work->patches.context));
  samples->facet_count = work->facets->map.count;
  if (!samples->nodes &&
      !(samples->nodes = skw_allocate_zeroed(samples->facet_count, sizeof *samples->nodes)))
    return SKW_ERROR_MEMORY;
  if (!work->compressors[facet])
    SKW_TRY(skw_patch_compressor(&work->patches, patch, &work->compressors[facet]));
  v->nodes = &samples->nodes[facet];
  v->kept = v->nodes->parts;
  if (!v->kept) {
    SKW_TRY(skw_patch_nodes_make(&work->patches, samples->parts, patch, work->compressors[facet],
                                 v->nodes));
    v->kept = v->nodes->bytes <= work->allowance;
    work->allowance -= v->kept ? v->nodes->bytes : 0;
    /* A plan saves less time for its bytes, so the later facets' nodes come first. */
    const size_t later = (samples->facet_count - 1 - facet) * v->nodes->bytes;
    v->nodes->keeps_plan = v->kept && later + v->nodes->plan_bytes <= work->allowance;
    work->allowance -= v->nodes->keeps_plan ? v->nodes->plan_bytes : 0;
  }
  return open_pixels(work, patch, &v->pixels);
}

static skw_status end_visit(visit *v, skw_status status) {
  skw_mirror_close(&v->pixels);
  if (v->nodes && !v->kept)
    skw_patch_nodes_clear(v->nodes);
  else if (v->nodes && !v->nodes->keeps_plan)
    skw_patch_nodes_drop_plan(v->nodes);
  return status;
}

static skw_status subtract_facet(skw_facet_work *work, skw_facet_samples *samples,
                                 const skw_facet_model *models, float sign, size_t facet,
                                 visit *v) {
  const skw_facet_map *map = &work->facets->map;
  for (size_t p = 0; p < samples->parts->polarizations; p++) {
    if (skw_facet_models_agree(&models[p], &samples->subtracted[p], facet))
      continue;
    SKW_TRY(v->nodes ? SKW_OK : begin_visit(work, samples, facet, v));
    memset(v->pixels.host, 0, v->pixels.bytes);
    skw_facet_model_draw(map, &models[p], facet, sign, v->pixels.host);
    skw_facet_model_draw(map, &samples->subtracted[p], facet, -sign, v->pixels.host);
    skw_patch_pass pass = {.facet = facet};
    pass.mix[p] = 1;
    SKW_TRY(skw_patch_subtract(&work->patches, v->nodes, &pass, &v->pixels));
  }
  return SKW_OK;
}

skw_status skw_facet_samples_subtract(skw_facet_work *work, skw_facet_samples *samples,
                                      const skw_facet_model *models, float sign) {
  const skw_facet_map *map = &work->facets->map;
  for (size_t facet = 0; samples->parts && facet < map->count; facet++) {
    visit v = {0};
    SKW_TRY(end_visit(&v, subtract_facet(work, samples, models, sign, facet, &v)));
  }
  for (size_t p = 0; samples->parts && p < samples->parts->polarizations; p++)
    SKW_TRY(skw_facet_model_copy(map, &models[p], &samples->subtracted[p]));
  return SKW_OK;
}

skw_status skw_facet_samples_image(skw_facet_work *work, skw_facet_samples *samples,
                                   const skw_patch_pass *pass, double scale, float *image) {
  skw_context *context = work->patches.context;
  visit v = {0};
  skw_status status = begin_visit(work, samples, pass->facet, &v);
  if (status == SKW_OK)
    status = skw_patch_image(&work->patches, v.nodes, pass, scale, &v.pixels);
  if (status == SKW_OK)
    status = SKW_TIMED(context, "feather",
                       skw_feather_add(&work->facets->map, skw_context_threads(context),
                                       pass->facet, v.pixels.host, image));
  return end_visit(&v, status);
}

skw_status skw_facet_samples_psf(skw_facet_work *work, const skw_facet_samples *samples,
                                 const skw_geometry *patch, const skw_patch_pass *pass,
                                 double scale, float *pixels) {
  skw_compressor *compressor = NULL;
  skw_patch_nodes nodes = {0};
  visit v = {.nodes = &nodes};
  skw_status status = skw_patch_compressor(&work->patches, patch, &compressor);
  if (status == SKW_OK)
    status = skw_patch_nodes_make(&work->patches, samples->parts, patch, compressor, &nodes);
  if (status == SKW_OK)
    status = open_pixels(work, patch, &v.pixels);
  if (status == SKW_OK)
    status = skw_patch_image(&work->patches, &nodes, pass, scale, &v.pixels);
  const size_t count = status == SKW_OK ? skw_pixel_count(patch) : 0;
#pragma omp parallel for simd num_threads(skw_context_threads(work->patches.context))
  for (size_t i = 0; i < count; i++)
    pixels[i] += ((const float *)v.pixels.host)[i];
  (void)end_visit(&v, status);
  skw_compressor_destroy(compressor);
  /* A facet needs far less than the whole image did. */
  skw_scratch_clear(&work->pixels);
  skw_scratch_clear(&work->patches.packed);
  skw_scratch_clear(&work->patches.fewer);
  return status;
}
