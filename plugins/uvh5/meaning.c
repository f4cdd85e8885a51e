/* What a UVH5 file's visibilities and weights mean. */
#include <strings.h>

#include "uvh5.h"

enum { WORD = 32 };

/* Finds a word in a list that ends with NULL. */
static int is_among(const char *word, const char *const *list) {
  while (*list && strcasecmp(word, *list) != 0)
    list++;
  return *list != NULL;
}

static void read_convention(skw_set *set) {
  char convention[WORD];
  uvh5_text(set, "pol_convention", 0, convention, sizeof convention);
  set->info.summed_hands = strcasecmp(convention, "sum") == 0;
  if (!is_among(convention, (const char *[]){"", "sum", "avg", NULL}))
    UVH5_CAUTION(set->info.caution, "its pol_convention, '%s', is taken to be 'avg'", convention);
}

static void read_orientation(skw_set *set) {
  char orientation[WORD];
  uvh5_text(set, "x_orientation", 0, orientation, sizeof orientation);
  if (is_among(orientation, (const char *[]){"east", "e", "ew", NULL}))
    skw_set_feeds(&set->info, M_PI_2, 0);
  else if (!is_among(orientation, (const char *[]){"", "north", "n", "ns", NULL}))
    UVH5_CAUTION(set->info.feed_caution, "its x_orientation, '%s', is taken to be north",
                 orientation);
}

/* The angles of one antenna's feeds; NaN for one that it lacks. */
typedef struct feeds {
  double x, y, circular;
} feeds;

static feeds read_antenna(const skw_set *set, size_t antenna, size_t count) {
  feeds found = {NAN, NAN, NAN};
  for (size_t item = antenna * count; item < (antenna + 1) * count; item++) {
    char name[WORD];
    uvh5_text(set, "feed_array", item, name, sizeof name);
    const double angle = uvh5_number_at(set, "feed_angle", item, NAN);
    if (is_among(name, (const char *[]){"x", "e", NULL}))
      found.x = angle;
    else if (is_among(name, (const char *[]){"y", "n", NULL}))
      found.y = angle;
    else if (angle != 0)
      found.circular = angle;
  }
  found.x = isnan(found.x) ? found.y - M_PI_2 : found.x;
  found.y = isnan(found.y) ? found.x + M_PI_2 : found.y;
  return found;
}

static int differ(double angle, double other) {
  return fabs(sin((angle - other) / 2)) > 5e-4;
}

static void check_mount(skw_set *set, size_t antenna) {
  char mount[WORD];
  uvh5_text(set, "mount_type", antenna, mount, sizeof mount);
  if (!is_among(mount, (const char *[]){"", "fixed", "phased", "equatorial", "other", NULL}))
    UVH5_CAUTION(set->info.feed_caution,
                 "its feed_angle is applied as an angle on the sky, though its mount_type is %s: "
                 "the parallactic angle is not taken out",
                 mount);
}

/* `used` marks the antennas that have rows. */
static void read_feeds(skw_set *set, const uint8_t *used, size_t count) {
  skw_set_info *info = &set->info;
  const size_t first = (size_t)set->record_stations[0];
  const feeds common = read_antenna(set, first, count);
  for (size_t antenna = 0; antenna < info->station_count; antenna++) {
    const feeds own = used[antenna] ? read_antenna(set, antenna, count) : common;
    if (differ(own.x, common.x) || differ(own.y, common.y) || !isnan(own.circular)) {
      UVH5_CAUTION(info->feed_caution, "its feed_angle is not applied, since %s",
                   isnan(own.circular) ? "it differs between antennas" : "the feeds are circular");
      return;
    }
  }
  const double oriented = info->feed_angle;
  if (isnan(common.x))
    return;
  if (!skw_set_feeds(info, common.x, common.y))
    UVH5_CAUTION(info->feed_caution,
                 "its feed_angle is not applied, since the feeds are not at right angles");
  else if (uvh5_length(set, "x_orientation") > 0 && differ(2 * oriented, 2 * common.x))
    UVH5_CAUTION(info->feed_caution, "its x_orientation disagrees with feed_angle, which is used");
  else if (differ(common.x, 0))
    check_mount(set, first);
}

static skw_status read_feed_angles(skw_set *set) {
  const size_t length = uvh5_length(set, "feed_angle"), stations = set->info.station_count;
  if (length == 0)
    return SKW_OK;
  if (length != uvh5_length(set, "feed_array") || (length != stations && length != 2 * stations)) {
    UVH5_CAUTION(set->info.feed_caution,
                 "its feed_angle is not applied, since it and feed_array do not list each antenna");
    return SKW_OK;
  }
  uint8_t *used = set->services->allocate(stations, 1);
  if (!used)
    return SKW_ERROR_MEMORY;
  memset(used, 0, stations);
  for (size_t end = 0; end < 2 * set->records; end++)
    used[set->record_stations[end]] = 1;
  read_feeds(set, used, length / stations);
  set->services->release(used);
  return SKW_OK;
}

static skw_status read_durations(skw_set *set) {
  if (uvh5_length(set, "integration_time") != set->records)
    return SKW_OK;
  SKW_TRY(uvh5_doubles(set, "integration_time", set->records, &set->durations));
  double shortest = INFINITY, longest = 0;
  for (size_t record = 0; record < set->records; record++) {
    const double duration = set->durations[record];
    shortest = isfinite(duration) ? fmin(shortest, duration) : 0;
    longest = isfinite(duration) ? fmax(longest, duration) : longest;
  }
  if (shortest > 0 && shortest < longest) {
    for (size_t record = 0; record < set->records; record++)
      set->durations[record] /= longest;
    return SKW_OK;
  }
  if (shortest < longest && longest > 0)
    UVH5_CAUTION(set->info.caution,
                 "some of its integration_time is not positive, so the weights are nsamples alone");
  set->services->release(set->durations);
  set->durations = NULL;
  return SKW_OK;
}

static skw_status check_equalization(skw_set *set) {
  const size_t count = uvh5_length(set, "eq_coeffs");
  double *coefficients = NULL;
  const skw_status status = count ? uvh5_doubles(set, "eq_coeffs", count, &coefficients) : SKW_OK;
  size_t ones = 0;
  while (status == SKW_OK && ones < count && coefficients[ones] == 1)
    ones++;
  if (ones < count)
    UVH5_CAUTION(set->info.caution, "its equalisation (eq_coeffs) is not taken out");
  set->services->release(coefficients);
  return status;
}

skw_status uvh5_read_meaning(skw_set *set) {
  char system[WORD];
  uvh5_text(set, "timesys", 0, system, sizeof system);
  if (system[0] && strcasecmp(system, "utc") != 0)
    UVH5_CAUTION(set->info.caution, "its timesys is %s, but its times are taken as UTC", system);
  uvh5_text(set, "vis_units", 0, set->info.unit, sizeof set->info.unit);
  read_convention(set);
  read_orientation(set);
  SKW_TRY(read_feed_angles(set));
  SKW_TRY(read_durations(set));
  return check_equalization(set);
}
