#include "vis/slab.h"

#include <string.h>

#include "math/rotation.h"
#include "vis/pieces.h"

/* Farther than any antenna has been from another. Files hold such numbers in flagged rows. */
static const double absurd_baseline = 1e12;

skw_chunk skw_slab_chunk(const skw_slab *slab, const skw_slab_part *part, skw_range rows) {
  return (skw_chunk){part->window, slab->field, skw_range_size(rows),
                     part->row_numbers + rows.first};
}

static skw_drop_cause judge_row(const skw_selection *selection, const int32_t stations[2],
                                bool flagged, double uvw[3]) {
  const double length = sqrt(uvw[0] * uvw[0] + uvw[1] * uvw[1] + uvw[2] * uvw[2]);
  const bool placed = length < absurd_baseline;
  if (!placed)
    uvw[0] = uvw[1] = uvw[2] = 0;
  if (stations[0] == stations[1])
    return SKW_DROP_AUTOCORRELATION;
  if (!placed)
    return SKW_DROP_NOT_FINITE;
  if (length < selection->min_uvw_m || (selection->max_uvw_m > 0 && length > selection->max_uvw_m))
    return SKW_DROP_BASELINE_LENGTH;
  return flagged ? SKW_DROP_FLAGGED : SKW_DROP_CAUSES;
}

static skw_status read_coordinates(void *user, skw_range rows, void *scratch) {
  skw_slab *slab = user;
  const skw_observation *observation = slab->observation;
  const skw_chunk chunk = skw_slab_chunk(slab, slab->parts, rows);
  uint8_t *causes = slab->parts->row_causes + rows.first;
  const skw_rows read = {.struct_size = sizeof read,
                         .uvw = slab->uvw + 3 * rows.first,
                         .stations = slab->stations ? slab->stations + 2 * rows.first : scratch,
                         .times = slab->times ? slab->times + rows.first : NULL,
                         .row_flags = causes};
  SKW_TRY(skw_reader_read(slab->input->reader, &chunk, &read));
  const skw_field *field = &slab->input->reader->info->fields[slab->field];
  const skw_rotation rotation =
      skw_rotation_between(field->ra, field->dec, observation->ra, observation->dec);
  for (size_t r = 0; r < chunk.rows; r++) {
    causes[r] = (uint8_t)judge_row(&observation->selection, read.stations + 2 * r, causes[r],
                                   read.uvw + 3 * r);
    if (slab->paths)
      slab->paths[rows.first + r] = skw_rotate(&rotation, read.uvw + 3 * r);
  }
  return SKW_OK;
}

/* Gains go by station and time, whether or not the consumer asks for those. */
static unsigned columns_held(const skw_observation *observation, unsigned asked) {
  return asked | (observation->gains ? SKW_SLAB_STATIONS | SKW_SLAB_TIMES : 0);
}

static skw_status fill_slab(skw_context *context, skw_slab *slab, const skw_chunk *chunk,
                            skw_range channels, unsigned columns) {
  const skw_observation *observation = slab->observation;
  const skw_field *field = &slab->input->reader->info->fields[slab->field];
  const bool rephased = !observation->selection.own_frames &&
                        (field->ra != observation->ra || field->dec != observation->dec);
  slab->parts = skw_allocate(1, sizeof *slab->parts);
  if (!slab->parts)
    return SKW_ERROR_MEMORY;
  skw_slab_part *part = &slab->parts[slab->part_count++];
  *part = (skw_slab_part){chunk->window, channels, 0, skw_allocate(slab->rows, sizeof(uint64_t)),
                          skw_allocate(slab->rows, 1)};
  slab->uvw = skw_allocate(slab->rows, 3 * sizeof *slab->uvw);
  slab->paths = rephased ? skw_allocate(slab->rows, sizeof *slab->paths) : NULL;
  slab->wavenumbers = skw_allocate(slab->channels, sizeof *slab->wavenumbers);
  slab->merged = skw_allocate(slab->channels, sizeof *slab->merged);
  if (!part->row_numbers || !part->row_causes || !slab->uvw || (rephased && !slab->paths) ||
      !slab->wavenumbers || !slab->merged)
    return SKW_ERROR_MEMORY;

  if (columns & SKW_SLAB_STATIONS &&
      !(slab->stations = skw_allocate(slab->rows, 2 * sizeof *slab->stations)))
    return SKW_ERROR_MEMORY;
  if (columns & SKW_SLAB_TIMES && !(slab->times = skw_allocate(slab->rows, sizeof *slab->times)))
    return SKW_ERROR_MEMORY;
  memcpy(part->row_numbers, chunk->row_numbers, slab->rows * sizeof *part->row_numbers);
  /* The window's own frequencies, which may differ by rounding from those of the merged list. */
  const skw_window_map *map = &slab->input->maps[chunk->window];
  const double *frequencies = slab->input->reader->info->windows[chunk->window].frequencies;
  for (size_t c = 0, own = channels.first; c < slab->channels; c++, own++) {
    slab->merged[c] = map->merged[own];
    slab->wavenumbers[c] =
        frequencies[map->file_order ? map->file_order[own] : own] / SKW_SPEED_OF_LIGHT;
  }
  return skw_share_rows(context, observation, (skw_range){0, slab->rows}, 2 * sizeof(int32_t),
                        read_coordinates, slab);
}

skw_status skw_slab_create(skw_context *context, const skw_slab_request *request,
                           const skw_chunk *chunk, skw_slab **slab) {
  const skw_range own = skw_input_channels(request->input, chunk->window, request->channels);
  *slab = skw_allocate(1, sizeof **slab);
  if (!*slab)
    return SKW_ERROR_MEMORY;
  **slab = (skw_slab){.observation = request->observation,
                      .input = request->input,
                      .field = chunk->field,
                      .columns = request->columns,
                      .rows = chunk->rows,
                      .channels = skw_range_size(own)};
  const skw_status status =
      fill_slab(context, *slab, chunk, own, columns_held(request->observation, request->columns));
  if (status != SKW_OK) {
    skw_slab_destroy(*slab);
    *slab = NULL;
  }
  return status;
}

void skw_slab_destroy(skw_slab *slab) {
  while (slab) {
    skw_slab *next = slab->next;
    for (size_t p = 0; p < slab->part_count; p++) {
      skw_release(slab->parts[p].row_numbers);
      skw_release(slab->parts[p].row_causes);
    }
    void *arrays[] = {slab->parts,  slab->uvw,     slab->paths,    slab->wavenumbers, slab->merged,
                      slab->values, slab->weights, slab->stations, slab->times,       slab};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
      skw_release(arrays[i]);
    slab = next;
  }
}

static bool same_identities(const skw_slab *a, const skw_slab *b) {
  return (!a->stations ||
          memcmp(a->stations, b->stations, 2 * a->rows * sizeof *a->stations) == 0) &&
         (!a->times || memcmp(a->times, b->times, a->rows * sizeof *a->times) == 0);
}

bool skw_slab_can_stack(const skw_slab *below, const skw_slab *above) {
  return below->rows == above->rows && below->merged[below->channels - 1] < above->merged[0] &&
         memcmp(below->uvw, above->uvw, 3 * below->rows * sizeof *below->uvw) == 0 &&
         same_identities(below, above);
}

/* Returns the longer array. If memory runs out it returns the old one, and clears `appended`. */
static void *append(void *array, size_t count, const void *more, size_t more_count, size_t size,
                    bool *appended) {
  char *longer = skw_reallocate(array, count + more_count, size);
  if (!longer) {
    *appended = false;
    return array;
  }
  memcpy(longer + count * size, more, more_count * size);
  return longer;
}

skw_status skw_slab_stack(skw_slab *below, skw_slab *above) {
  bool appended = true;
  below->wavenumbers = append(below->wavenumbers, below->channels, above->wavenumbers,
                              above->channels, sizeof *below->wavenumbers, &appended);
  below->merged = append(below->merged, below->channels, above->merged, above->channels,
                         sizeof *below->merged, &appended);
  below->parts = append(below->parts, below->part_count, above->parts, above->part_count,
                        sizeof *below->parts, &appended);
  if (!appended)
    return SKW_ERROR_MEMORY;
  for (; above->part_count; above->part_count--)
    below->parts[below->part_count++].column += below->channels;
  below->channels += above->channels;
  above->channels = 0;
  return SKW_OK;
}

skw_slab_view skw_slab_columns(const skw_slab *slab, skw_range channels, size_t polarization) {
  const skw_range columns = skw_channels_within(slab->merged, slab->channels, channels);
  const size_t offset = polarization * slab->rows * slab->channels + columns.first;
  return (skw_slab_view){
      .block = {.rows = slab->rows,
                .channels = skw_range_size(columns),
                .uvw = slab->uvw,
                .stations = slab->columns & SKW_SLAB_STATIONS ? slab->stations : NULL,
                .times = slab->columns & SKW_SLAB_TIMES ? slab->times : NULL,
                .wavenumbers = slab->wavenumbers + columns.first},
      .row_stride = slab->channels,
      .values = slab->values ? slab->values + offset : NULL,
      .weights = slab->weights ? slab->weights + offset : NULL};
}

size_t skw_slab_bytes(const skw_observation *observation, unsigned columns, skw_amount amount) {
  columns = columns_held(observation, columns);
  const size_t row = 4 * sizeof(double) + sizeof(uint64_t) + 1 +
                     (columns & SKW_SLAB_STATIONS ? 2 * sizeof(int32_t) : 0) +
                     (columns & SKW_SLAB_TIMES ? sizeof(double) : 0);
  const size_t sample = sizeof(skw_complex) + sizeof(float);
  const size_t more = skw_slab_more_planes(columns) * sizeof(skw_complex);
  return amount.rows * row +
         amount.samples * (observation->selection.polarization_count * sample + more);
}
