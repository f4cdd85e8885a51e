#include "vis/reader_frames.h"

#include "math/frames.h"
#include "runtime/memory.h"

static skw_j2000 to_j2000(const skw_field_notes *notes, skw_direction_frame frame, double longitude,
                          double latitude) {
  if (frame == SKW_DIRECTION_J2000 && notes->equinox != 0)
    return skw_j2000_from_fk5(longitude, latitude, notes->equinox);
  if (frame == SKW_DIRECTION_B1950 && notes->epoch != 0)
    return skw_j2000_from_fk4(longitude, latitude, notes->epoch);
  return skw_j2000_from(frame, longitude, latitude);
}

/* Returns the position angle of its v axis. */
static double turn_field(const skw_field_notes *notes, skw_field *field) {
  const skw_j2000 centre = to_j2000(notes, notes->centre_frame, field->ra, field->dec);
  const skw_j2000 pointing =
      to_j2000(notes, notes->pointing_frame, field->pointing_ra, field->pointing_dec);
  field->ra = centre.ra;
  field->dec = centre.dec;
  field->pointing_ra = pointing.ra;
  field->pointing_dec = pointing.dec;
  return notes->uvw_frame == notes->centre_frame
             ? centre.north
             : skw_frame_north(notes->uvw_frame, centre.ra, centre.dec);
}

skw_status skw_reader_turn_fields(skw_reader *reader) {
  skw_set_info *info = &reader->own_info;
  if (!info->field_notes)
    return SKW_OK;
  reader->fields = skw_allocate(info->field_count, sizeof *reader->fields);
  reader->v_angles = skw_allocate_zeroed(info->field_count, sizeof *reader->v_angles);
  if (!reader->fields || !reader->v_angles)
    return SKW_ERROR_MEMORY;
  for (size_t f = 0; f < info->field_count; f++) {
    reader->fields[f] = info->fields[f];
    if (!info->fields[f].problem[0])
      reader->v_angles[f] = turn_field(&info->field_notes[f], &reader->fields[f]);
  }
  info->fields = reader->fields;
  return SKW_OK;
}

void skw_reader_turn_uvw(const skw_reader *reader, const skw_chunk *chunk, double *uvw) {
  const double angle = reader->v_angles ? reader->v_angles[chunk->field] : 0;
  if (angle == 0)
    return;
  const double sine = sin(angle), cosine = cos(angle);
  for (double *row = uvw; row < uvw + 3 * chunk->rows; row += 3) {
    const double u = row[0], v = row[1];
    row[0] = u * cosine + v * sine;
    row[1] = v * cosine - u * sine;
  }
}
