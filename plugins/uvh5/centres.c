/* The phase centres of a UVH5 file, as each version of the format states them. */
#include <erfa.h>
#include <erfam.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "uvh5.h"

enum { MAX_CENTRES = 1 << 20 };

typedef struct entry {
  char type[32], frame[32];
  double longitude, latitude, epoch; /* the epoch is NaN if it is not given */
  double motion[2], distance;        /* milliarcseconds a year, and parsecs */
} entry;

/* The DSA-110 correlator marks its files as unphased, but stops the fringes towards its pointing,
 * which it gives in these keywords. */
static void read_meridian_pointing(const skw_set *set, uvh5_centre *centre) {
  const double dec = uvh5_number(set, "extra_keywords/phase_center_dec", NAN);
  const double hour_angle = uvh5_number(set, "extra_keywords/ha_phase_center", NAN);
  if (isnan(dec + hour_angle))
    return;
  centre->hour_angle = hour_angle;
  centre->dec = dec;
  centre->delayed = 1;
}

static int is(const char *text, const char *name) {
  return strcasecmp(text, name) == 0;
}

static void read_frame(const entry *given, skw_field *field, skw_field_notes *notes) {
  if (is(given->frame, "fk5"))
    notes->equinox = given->epoch > 0 ? given->epoch : 0;
  else if (is(given->frame, "fk4") && !(fabs(given->epoch - 1950) > 1e-3))
    notes->centre_frame = SKW_DIRECTION_B1950;
  else if (is(given->frame, "galactic"))
    notes->centre_frame = SKW_DIRECTION_GALACTIC;
  else if (given->frame[0] && !is(given->frame, "icrs"))
    (void)snprintf(field->problem, sizeof field->problem,
                   "its direction is in the frame %s (%.6g), not ICRS, FK5, FK4 (1950) or Galactic",
                   given->frame, given->epoch);
  else if (!given->frame[0] && fabs(given->epoch - 2000) > 1e-3)
    UVH5_CAUTION(notes->caution, "it has the epoch %.6g but no frame, and is taken to be in ICRS",
                 given->epoch);
  notes->pointing_frame = notes->uvw_frame = notes->centre_frame;
}

static void read_motion(const entry *given, uvh5_centre *centre, skw_field_notes *notes) {
  centre->epoch = given->epoch > 0 ? given->epoch : 2000;
  for (size_t axis = 0; axis < 2; axis++)
    centre->motion[axis] = isfinite(given->motion[axis]) ? given->motion[axis] * ERFA_DMAS2R : 0;
  if ((centre->motion[0] != 0 || centre->motion[1] != 0) && fabs(centre->epoch - 2000) > 1e-3)
    UVH5_CAUTION(notes->caution,
                 "its proper motion is counted from cat_epoch, %.6g, but pyuvdata counts from 2000",
                 centre->epoch);
  if (given->distance > 0 && given->distance < 1e3)
    UVH5_CAUTION(notes->caution,
                 "its parallax (cat_dist), up to %.2g arcseconds, is left out of its position",
                 1 / given->distance);
}

static void interpret(skw_set *set, size_t index, const entry *given) {
  skw_field *field = &set->fields[index];
  skw_field_notes *notes = &set->notes[index];
  uvh5_centre *centre = &set->centres[index];
  if (is(given->type, "unknown"))
    UVH5_CAUTION(notes->caution, "its phase_type is 'unknown', and it is taken to be unphased");
  if (is(given->type, "unprojected") || is(given->type, "drift") || is(given->type, "unknown")) {
    centre->drifts = 1;
    centre->dec = set->latitude;
    read_meridian_pointing(set, centre);
  } else if (is(given->type, "driftscan")) {
    centre->drifts = centre->delayed = 1;
    eraAe2hd(given->longitude, given->latitude, set->latitude, &centre->hour_angle, &centre->dec);
  } else if (is(given->type, "sidereal") || is(given->type, "phased")) {
    field->pointing_ra = field->ra = skw_wrap_ra(given->longitude);
    field->pointing_dec = field->dec = given->latitude;
    read_frame(given, field, notes);
    read_motion(given, centre, notes);
  } else {
    (void)snprintf(field->problem, sizeof field->problem,
                   "its phase centre is of the type '%s', which is not supported", given->type);
  }
  char ground[16];
  uvh5_text(set, "telescope_frame", 0, ground, sizeof ground);
  if (centre->drifts && ground[0] && !is(ground, "itrs") && !is(ground, "itrf")) {
    (void)snprintf(field->problem, sizeof field->problem,
                   "it is unphased, and its telescope_frame, %s, is not the Earth's", ground);
    centre->drifts = 0;
  }
}

static void read_only_centre(skw_set *set) {
  entry given = {.longitude = uvh5_number(set, "phase_center_ra", NAN),
                 .latitude = uvh5_number(set, "phase_center_dec", NAN),
                 .epoch = uvh5_number(set, "phase_center_epoch", NAN)};
  uvh5_text(set, "phase_type", 0, given.type, sizeof given.type);
  uvh5_text(set, "phase_center_frame", 0, given.frame, sizeof given.frame);
  uvh5_text(set, "object_name", 0, set->fields->name, SKW_NAME_SIZE);
  interpret(set, 0, &given);
}

/* A catalogue entry is a group named by its number, or in version 1.0 a flat JSON object. */
static void member(const skw_set *set, const char *path, const char *json, const char *key,
                   char *text, size_t size, double *number) {
  char name[256];
  if (!json[0]) {
    (void)snprintf(name, sizeof name, "%s/%s", path, key);
    if (text)
      uvh5_text(set, name, 0, text, size);
    else
      *number = uvh5_number(set, name, *number);
    return;
  }
  (void)snprintf(name, sizeof name, "\"%s\"", key);
  const char *value = strstr(json, name);
  if (!value)
    return;
  value += strlen(name);
  value += strspn(value, ": \"");
  char *end = NULL;
  const double found = strtod(value, &end);
  if (text)
    (void)snprintf(text, size, "%.*s", (int)strcspn(value, "\","), value);
  else if (end != value)
    *number = found;
}

static void read_entry(skw_set *set, hid_t catalogue, size_t index) {
  char *name = set->fields[index].name, path[128], json[4096];
  H5Lget_name_by_idx(catalogue, ".", H5_INDEX_NAME, H5_ITER_INC, index, name, SKW_NAME_SIZE,
                     H5P_DEFAULT);
  (void)snprintf(path, sizeof path, "phase_center_catalog/%s", name);
  uvh5_text(set, path, 0, json, sizeof json);
  double number = strtod(name, NULL);
  entry given = {.longitude = NAN, .latitude = NAN, .epoch = NAN};
  member(set, path, json, "cat_id", NULL, 0, &number);
  member(set, path, json, "cat_name", name, SKW_NAME_SIZE, NULL);
  member(set, path, json, "cat_type", given.type, sizeof given.type, NULL);
  member(set, path, json, "cat_frame", given.frame, sizeof given.frame, NULL);
  member(set, path, json, "cat_lon", NULL, 0, &given.longitude);
  member(set, path, json, "cat_lat", NULL, 0, &given.latitude);
  member(set, path, json, "cat_epoch", NULL, 0, &given.epoch);
  member(set, path, json, "cat_pm_ra", NULL, 0, &given.motion[0]);
  member(set, path, json, "cat_pm_dec", NULL, 0, &given.motion[1]);
  member(set, path, json, "cat_dist", NULL, 0, &given.distance);
  set->centres[index].number = fabs(number) < 2e9 ? (int)number : -1;
  interpret(set, index, &given);
}

/* HDF5 lists "10" before "2"; fields go by number. */
static void sort_last(skw_set *set, size_t last) {
  for (size_t i = last; i > 0 && set->centres[i - 1].number > set->centres[i].number; i--) {
    const skw_field field = set->fields[i];
    const uvh5_centre centre = set->centres[i];
    const skw_field_notes notes = set->notes[i];
    set->notes[i] = set->notes[i - 1];
    set->notes[i - 1] = notes;
    set->fields[i] = set->fields[i - 1];
    set->centres[i] = set->centres[i - 1];
    set->fields[i - 1] = field;
    set->centres[i - 1] = centre;
  }
}

static skw_status number_records(skw_set *set) {
  SKW_TRY(uvh5_integers(set, "phase_center_id_array", set->records, &set->record_fields));
  for (size_t record = 0, field = 0; record < set->records; record++) {
    const int32_t number = set->record_fields[record];
    for (size_t tried = 0; set->centres[field].number != number;
         field = (field + 1) % set->info.field_count)
      if (++tried == set->info.field_count)
        return set->services->fail(SKW_ERROR_INPUT, "phase centre %d is not in its catalogue",
                                   number);
    set->record_fields[record] = (int32_t)field;
  }
  return SKW_OK;
}

static skw_status read_catalogue(skw_set *set, hid_t catalogue, size_t entries) {
  const size_t count = entries ? entries : 1;
  if (count > MAX_CENTRES)
    return set->services->fail(SKW_ERROR_INPUT, "it claims %zu phase centres", count);
  set->info.fields = set->fields = set->services->allocate(count, sizeof *set->fields);
  set->centres = set->services->allocate(count, sizeof *set->centres);
  set->info.field_notes = set->notes = set->services->allocate(count, sizeof *set->notes);
  if (!set->fields || !set->centres || !set->notes)
    return SKW_ERROR_MEMORY;
  set->info.field_count = count;
  memset(set->fields, 0, count * sizeof *set->fields);
  memset(set->centres, 0, count * sizeof *set->centres);
  memset(set->notes, 0, count * sizeof *set->notes);
  if (entries == 0)
    read_only_centre(set);
  for (size_t i = 0; i < entries; i++) {
    read_entry(set, catalogue, i);
    sort_last(set, i);
  }
  if (count > 1)
    return number_records(set);
  set->record_fields = set->services->allocate(set->records, sizeof *set->record_fields);
  if (!set->record_fields)
    return SKW_ERROR_MEMORY;
  memset(set->record_fields, 0, set->records * sizeof *set->record_fields);
  return SKW_OK;
}

static void find_dates(skw_set *set) {
  for (size_t field = 0; field < set->info.field_count; field++)
    set->centres[field].first = set->centres[field].last = NAN;
  for (size_t record = 0; record < set->records; record++) {
    uvh5_centre *centre = &set->centres[set->record_fields[record]];
    centre->first = fmin(centre->first, set->dates[record]);
    centre->last = fmax(centre->last, set->dates[record]);
  }
}

/* pyuvdata phases to where a centre is on the day, and takes that day for FK4's epoch. */
static void bring_to_date(skw_set *set, size_t index) {
  const uvh5_centre *centre = &set->centres[index];
  skw_field *field = &set->fields[index];
  skw_field_notes *notes = &set->notes[index];
  const double date = (centre->first + centre->last) / 2, years = eraEpj(date, 0) - centre->epoch;
  if (centre->drifts || !(date > 2.4e6 && date < 2.6e6))
    return;
  notes->epoch = eraEpb(date, 0);
  if (centre->motion[0] == 0 && centre->motion[1] == 0)
    return;
  const double speed = hypot(centre->motion[0] * cos(field->dec), centre->motion[1]);
  const double moved = speed * (centre->last - centre->first) / ERFA_DJY * ERFA_DR2AS;
  if (moved > 1e-3)
    UVH5_CAUTION(notes->caution, "its centre moves by %.2g arcseconds (cat_pm_ra, cat_pm_dec)",
                 moved);
  double direction[3];
  eraPmpx(field->ra, field->dec, centre->motion[0], centre->motion[1], 0, 0, years, (double[3]){0},
          direction);
  eraC2s(direction, &field->ra, &field->dec);
  field->pointing_ra = field->ra = skw_wrap_ra(field->ra);
  field->pointing_dec = field->dec;
}

skw_status uvh5_read_centres(skw_set *set) {
  const hid_t catalogue = H5Gopen2(set->file, "Header/phase_center_catalog", H5P_DEFAULT);
  H5G_info_t contents = {0};
  H5Gget_info(catalogue, &contents);
  const skw_status status = read_catalogue(set, catalogue, contents.nlinks);
  H5Gclose(catalogue);
  SKW_TRY(status);
  find_dates(set);
  for (size_t field = 0; field < set->info.field_count; field++)
    bring_to_date(set, field);
  return SKW_OK;
}
