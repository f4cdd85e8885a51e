#include "effects/pointings.h"

static skw_pointing unrotated(const skw_observation *observation, const skw_field *field) {
  const bool own = observation->selection.own_frames;
  return (skw_pointing){.ra = field->pointing_ra,
                        .dec = field->pointing_dec,
                        .frame_ra = own ? field->ra : observation->ra,
                        .frame_dec = own ? field->dec : observation->dec};
}

static bool is_same(const skw_pointing *a, const skw_pointing *b) {
  return a->ra == b->ra && a->dec == b->dec && a->frame_ra == b->frame_ra &&
         a->frame_dec == b->frame_dec;
}

static size_t find(const skw_pointings *pointings, const skw_pointing *wanted) {
  size_t p = 0;
  while (p < pointings->count && !is_same(&pointings->items[p], wanted))
    p++;
  return p;
}

static skw_status add_fields(const skw_observation *observation, const skw_input *input,
                             skw_pointings *pointings) {
  const skw_set_info *info = input->reader->info;
  skw_pointing *longer =
      skw_grow(pointings->items, pointings->count + info->field_count, sizeof *longer);
  if (!longer)
    return SKW_ERROR_MEMORY;
  pointings->items = longer;
  for (size_t f = 0; f < info->field_count; f++) {
    skw_pointing added = unrotated(observation, &info->fields[f]);
    if (!input->fields[f] || find(pointings, &added) < pointings->count)
      continue;
    if (!isfinite(added.ra + added.dec))
      return skw_fail(SKW_ERROR_INPUT, "%s: field %zu has no finite pointing for the primary beam",
                      input->reader->path, f);
    added.rotation = skw_rotation_between(added.frame_ra, added.frame_dec, added.ra, added.dec);
    pointings->items[pointings->count++] = added;
  }
  return SKW_OK;
}

skw_status skw_pointings_list(const skw_observation *observation, skw_pointings *pointings) {
  *pointings = (skw_pointings){0};
  for (size_t i = 0; i < observation->input_count; i++)
    SKW_TRY(add_fields(observation, &observation->inputs[i], pointings));
  return SKW_OK;
}

void skw_pointings_release(skw_pointings *pointings) {
  skw_release(pointings->items);
  *pointings = (skw_pointings){0};
}

size_t skw_pointing_of(const skw_pointings *pointings, const skw_slab *slab) {
  const skw_pointing wanted =
      unrotated(slab->observation, &slab->input->reader->info->fields[slab->field]);
  return find(pointings, &wanted);
}
