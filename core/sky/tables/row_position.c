/* A row's direction, in J2000. */
#include <string.h>

#include "math/units.h"
#include "sky/angles.h"
#include "sky/tables/row.h"

/* The minutes and seconds are the roles that follow. "-00" is negative too. */
static skw_status add_parts(const skw_row *row, skw_role role, double unit, double *angle) {
  double minutes = 0, seconds = 0;
  SKW_TRY(skw_row_number(row, role + 1, 1, &minutes));
  SKW_TRY(skw_row_number(row, role + 2, 1, &seconds));
  if (fabs(minutes) >= 60 || fabs(seconds) > 60)
    return skw_fail(SKW_ERROR_INPUT, "the minutes or seconds of an angle are above 60");
  *angle += (minutes / 60 + seconds / 3600) * (*row->texts[role] == '-' ? -unit : unit);
  return SKW_OK;
}

static skw_status read_coordinate(const skw_row *row, skw_role role, double *angle) {
  const skw_table_column *column = row->columns[role];
  const char *text = row->texts[role];
  const double part = skw_column_is(column, SKW_TITLE_HOURS)     ? 15 * SKW_DEGREE
                      : skw_column_is(column, SKW_TITLE_DEGREES) ? SKW_DEGREE
                                                                 : 0;
  /* In a list, DP3 takes a bare number for radians, and other tools take it for degrees. */
  const double bare = row->in->table.is_list ? 0 : SKW_DEGREE;
  const double unit = part != 0 ? part : column->unit != 0 ? column->unit : bare;
  if (role == SKW_ROLE_DEC)
    SKW_TRY(skw_read_dec(text, unit, angle));
  else if (skw_column_is(column, SKW_TITLE_GALACTIC | SKW_TITLE_DEGREES))
    SKW_TRY(skw_read_longitude(text, unit, angle));
  else
    SKW_TRY(skw_read_ra(text, unit, angle));
  return add_parts(row, role, part, angle);
}

/* The cells say most, then the titles, then the file's header. */
static skw_status find_frame(const skw_row *row, skw_celestial *frame) {
  const skw_table_column *ra = row->columns[SKW_ROLE_RA], *dec = row->columns[SKW_ROLE_DEC];
  if ((ra->known->traits ^ dec->known->traits) & (SKW_TITLE_B1950 | SKW_TITLE_GALACTIC))
    return skw_fail(SKW_ERROR_INPUT, "the columns '%s' and '%s' are of different frames", ra->title,
                    dec->title);
  *frame = ra->frame;
  if (skw_column_is(ra, SKW_TITLE_GALACTIC))
    frame->system = SKW_SYSTEM_GALACTIC;
  else if (skw_column_is(ra, SKW_TITLE_B1950))
    frame->system = SKW_SYSTEM_FK4;
  if (frame->system || skw_column_is(ra, SKW_TITLE_J2000))
    return SKW_OK;
  /* An epoch is mostly a date, but old catalogues use the word for the equinox. */
  const char *epoch = row->texts[SKW_ROLE_EPOCH];
  if (!row->texts[SKW_ROLE_FRAME] && !row->texts[SKW_ROLE_EQUINOX]) {
    *frame = row->in->frame;
    return epoch && skw_is_one_of(epoch, "b1950 b1950.0 1950 1950.0")
               ? skw_celestial_read("B1950", frame)
               : SKW_OK;
  }
  for (skw_role role = SKW_ROLE_FRAME; role <= SKW_ROLE_EQUINOX; role++)
    if (row->texts[role])
      SKW_TRY(skw_celestial_read(row->texts[role], frame));
  return SKW_OK;
}

skw_status skw_row_position(const skw_row *row, skw_source *source, double *north) {
  double longitude = 0, latitude = 0;
  SKW_TRY(read_coordinate(row, SKW_ROLE_RA, &longitude));
  SKW_TRY(read_coordinate(row, SKW_ROLE_DEC, &latitude));
  const char *sign = row->texts[SKW_ROLE_DEC_SIGN];
  if (sign && !skw_is_one_of(sign, "+ - +1 1 -1"))
    return skw_fail(SKW_ERROR_INPUT, "the declination's sign '%s' is not + or -", sign);
  if (sign && *sign == '-')
    latitude = -fabs(latitude);
  if (fabs(latitude) > M_PI_2 + 1e-9)
    return skw_fail(SKW_ERROR_INPUT, "the declination is beyond the pole");
  skw_celestial frame = {0};
  skw_j2000 direction = {0};
  SKW_TRY(find_frame(row, &frame));
  SKW_TRY(skw_celestial_to_j2000(frame, skw_wrap_ra(longitude), latitude, &direction));
  source->ra = direction.ra;
  source->dec = direction.dec;
  *north = direction.north;
  return SKW_OK;
}
