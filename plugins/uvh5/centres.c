/* The phase centres of a UVH5 file, as each version of the format states them. */
#include <erfa.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "uvh5.h"

enum { MAX_CENTRES = 1 << 20 };

typedef struct entry {
  char type[32], frame[32];
  double longitude, latitude, epoch;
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

static void interpret(skw_set *set, size_t index, const entry *given) {
  skw_field *field = &set->fields[index];
  uvh5_centre *centre = &set->centres[index];
  if (strcmp(given->type, "unprojected") == 0 || strcmp(given->type, "drift") == 0) {
    centre->drifts = 1;
    centre->dec = set->latitude;
    read_meridian_pointing(set, centre);
  } else if (strcmp(given->type, "driftscan") == 0) {
    centre->drifts = centre->delayed = 1;
    eraAe2hd(given->longitude, given->latitude, set->latitude, &centre->hour_angle, &centre->dec);
  } else if (strcmp(given->type, "sidereal") != 0 && strcmp(given->type, "phased") != 0) {
    (void)snprintf(field->problem, sizeof field->problem,
                   "its phase centre is of the type '%s', which is not supported", given->type);
  } else if (given->frame[0] && strcasecmp(given->frame, "icrs") != 0 &&
             (strcasecmp(given->frame, "fk5") != 0 || fabs(given->epoch - 2000) > 1e-3)) {
    (void)snprintf(field->problem, sizeof field->problem,
                   "its direction is in the frame %s (%.6g); only J2000 and ICRS are supported",
                   given->frame, given->epoch);
  } else {
    field->pointing_ra = field->ra = skw_wrap_ra(given->longitude);
    field->pointing_dec = field->dec = given->latitude;
  }
}

static void read_only_centre(skw_set *set) {
  entry given = {.longitude = uvh5_number(set, "phase_center_ra", NAN),
                 .latitude = uvh5_number(set, "phase_center_dec", NAN),
                 .epoch = uvh5_number(set, "phase_center_epoch", 2000)};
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
  entry given = {.longitude = NAN, .latitude = NAN, .epoch = 2000};
  member(set, path, json, "cat_id", NULL, 0, &number);
  member(set, path, json, "cat_name", name, SKW_NAME_SIZE, NULL);
  member(set, path, json, "cat_type", given.type, sizeof given.type, NULL);
  member(set, path, json, "cat_frame", given.frame, sizeof given.frame, NULL);
  member(set, path, json, "cat_lon", NULL, 0, &given.longitude);
  member(set, path, json, "cat_lat", NULL, 0, &given.latitude);
  member(set, path, json, "cat_epoch", NULL, 0, &given.epoch);
  set->centres[index].number = fabs(number) < 2e9 ? (int)number : -1;
  interpret(set, index, &given);
}

/* HDF5 lists "10" before "2"; fields go by number. */
static void sort_last(skw_set *set, size_t last) {
  for (size_t i = last; i > 0 && set->centres[i - 1].number > set->centres[i].number; i--) {
    const skw_field field = set->fields[i];
    const uvh5_centre centre = set->centres[i];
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
  if (!set->fields || !set->centres)
    return SKW_ERROR_MEMORY;
  set->info.field_count = count;
  memset(set->fields, 0, count * sizeof *set->fields);
  memset(set->centres, 0, count * sizeof *set->centres);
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

skw_status uvh5_read_centres(skw_set *set) {
  const hid_t catalogue = H5Gopen2(set->file, "Header/phase_center_catalog", H5P_DEFAULT);
  H5G_info_t contents = {0};
  H5Gget_info(catalogue, &contents);
  const skw_status status = read_catalogue(set, catalogue, contents.nlinks);
  H5Gclose(catalogue);
  return status;
}
