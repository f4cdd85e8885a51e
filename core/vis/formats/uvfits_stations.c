/* The antenna table of a UVFITS file: its stations, their feeds, and the time system. */
#include <strings.h>

#include "math/units.h"
#include "runtime/memory.h"
#include "vis/formats/uvfits_columns.h"

enum { MAX_STATIONS = 1 << 16 };
enum { EQUATORIAL = 1, PHASED_ARRAY = 6 }; /* MNTSTA; pyuvdata's higher codes do not turn either */

/* Offsets from an array centre have their x axis in its meridian. */
static void read_position(fitsfile *file, size_t row, const double centre[3], double sense,
                          double position[3]) {
  const double longitude = atan2(centre[1], centre[0]);
  const double x = skw_uvfits_cell(file, "STABXYZ", row, 0, 0);
  const double y = skw_uvfits_cell(file, "STABXYZ", row, 1, 0);
  position[0] = centre[0] + x * cos(longitude) - y * sin(longitude);
  position[1] = sense * (centre[1] + x * sin(longitude) + y * cos(longitude));
  position[2] = centre[2] + skw_uvfits_cell(file, "STABXYZ", row, 2, 0);
}

static void read_time_system(skw_set *set) {
  fitsfile *file = set->file;
  char system[SKW_NAME_SIZE];
  skw_uvfits_text(file, "TIMSYS", system);
  if (!system[0])
    skw_uvfits_text(file, "TIMESYS", system);
  if (!system[0] || strcasecmp(system, "UTC") == 0)
    return;
  double lead = skw_fits_number(file, "DATUTC", 0);
  if (lead == 0 && (strcasecmp(system, "IAT") == 0 || strcasecmp(system, "TAI") == 0))
    lead = skw_fits_number(file, "IATUTC", 0);
  if (lead == 0)
    UVFITS_CAUTION(set->info.caution,
                   "its TIMSYS is %s, but without DATUTC or IATUTC its times are taken as UTC",
                   system);
  set->offsets[UVFITS_DATE] -= lead / SKW_SECONDS_A_DAY;
}

typedef struct feeds {
  bool listed, circular;
  double x, y; /* radians; of R and L, for circular ones */
} feeds;

static feeds read_antenna(fitsfile *file, size_t row) {
  char name[SKW_NAME_SIZE] = "", type[SKW_NAME_SIZE] = "", other[SKW_NAME_SIZE] = "";
  skw_uvfits_text_cell(file, "ANNAME", row, name);
  skw_uvfits_text_cell(file, "POLTYA", row, type);
  skw_uvfits_text_cell(file, "POLTYB", row, other);
  const double a = SKW_DEGREE * skw_uvfits_cell(file, "POLAA", row, 0, 0);
  const bool swapped = strcasecmp(type, "Y") == 0, single = !other[strspn(other, " ")];
  const double b = single ? a + (swapped ? -M_PI_2 : M_PI_2)
                          : SKW_DEGREE * skw_uvfits_cell(file, "POLAB", row, 0, 0);
  return (feeds){strcmp(name, "OUT") != 0 && (a != 0 || type[strspn(type, " ")]),
                 strpbrk(type, "RLrl") != NULL, swapped ? b : a, swapped ? a : b};
}

static bool differ(double angle, double other) {
  return fabs(sin((angle - other) / 2)) > 5e-4;
}

static bool is_true(fitsfile *file, const char *key) {
  char text[SKW_NAME_SIZE];
  skw_uvfits_text(file, key, text);
  return strcmp(text, "T") == 0;
}

/* Whether the feeds turn against the sky as the antennas track. pyuvdata once wrote 0 for all. */
static bool mounts_turn(const skw_set *set) {
  const double mount = skw_uvfits_cell(set->file, "MNTSTA", 0, 0, EQUATORIAL);
  return mount != EQUATORIAL && mount < PHASED_ARRAY &&
         (!set->by_pyuvdata || is_true(set->file, "HASMNT"));
}

static void apply_feeds(skw_set *set, feeds common) {
  skw_set_info *info = &set->info, stated = {0};
  const bool vouched = is_true(set->file, "HASFEED");
  const bool right_angled = skw_set_feeds(&stated, common.x, common.y);
  const bool usual = right_angled && !differ(common.x, 0) && !stated.mirrored_feeds;
  if (set->has_orientation && !vouched) {
    /* XORIENT is from the years when pyuvdata wrote 90 and 0 degrees for every array. */
    if (differ(4 * common.x, 0))
      UVFITS_CAUTION(info->feed_caution, "its POLAA disagrees with XORIENT, which is used");
  } else if (!right_angled) {
    UVFITS_CAUTION(info->feed_caution,
                   "its POLAA and POLAB are not applied, since they are not at right angles");
  } else if (!usual && mounts_turn(set) && !vouched) {
    UVFITS_CAUTION(info->feed_caution,
                   "its feed angle (POLAA), %.6g degrees on mounts that turn, is not applied: "
                   "calibration must have taken it out with the parallactic angle",
                   skw_degrees(common.x));
  } else {
    if (set->has_orientation && differ(2 * info->feed_angle, 2 * common.x))
      UVFITS_CAUTION(info->feed_caution, "its XORIENT disagrees with POLAA, which is used");
    else if (!usual && mounts_turn(set))
      UVFITS_CAUTION(info->feed_caution, "its POLAA is applied as an angle on the sky, though its "
                                         "mounts turn: the parallactic angle is not taken out");
    else if (!usual && set->by_pyuvdata && !vouched)
      UVFITS_CAUTION(info->feed_caution,
                     "its POLAA of %.6g degrees is applied, but pyuvdata before 3.2 wrote 90 for "
                     "every array; XORIENT = 'north' would overrule it",
                     skw_degrees(common.x));
    skw_set_feeds(info, common.x, common.y);
  }
}

static void read_feeds(skw_set *set, size_t rows) {
  const bool linear = set->windows->correlations[0] >= SKW_CORR_XX;
  if (set->windows->correlations[0] < SKW_CORR_RR)
    return;
  feeds common = {0};
  for (size_t row = 0; row < rows; row++) {
    const feeds own = read_antenna(set->file, row);
    common = common.listed ? common : own;
    if (!own.listed)
      continue;
    if (!linear && own.circular && differ(own.x, 0)) {
      UVFITS_CAUTION(set->info.feed_caution, "the POLAA of its circular feeds is not applied");
      return;
    }
    if (linear && (differ(own.x, common.x) || differ(own.y, common.y))) {
      UVFITS_CAUTION(set->info.feed_caution,
                     "its POLAA and POLAB are not applied, since they differ between antennas");
      return;
    }
  }
  if (linear && common.listed)
    apply_feeds(set, common);
}

skw_status skw_uvfits_read_stations(skw_set *set) {
  fitsfile *file = set->file;
  const size_t rows = skw_uvfits_find_table(file, "AIPS AN");
  size_t count = 0;
  for (size_t row = 0; row < rows; row++) {
    const size_t number = (size_t)skw_uvfits_whole_cell(file, "NOSTA", row);
    count = number > count && number <= MAX_STATIONS ? number : count;
  }
  set->info.stations = set->stations = skw_allocate_zeroed(count, sizeof *set->stations);
  if (!set->stations)
    return SKW_ERROR_MEMORY;
  set->info.station_count = count;
  if (rows == 0)
    return SKW_OK;

  const double centre[] = {skw_fits_number(file, "ARRAYX", 0), skw_fits_number(file, "ARRAYY", 0),
                           skw_fits_number(file, "ARRAYZ", 0)};
  char hand[SKW_NAME_SIZE];
  skw_uvfits_text(file, "XYZHAND", hand);
  for (size_t row = 0; row < rows; row++) {
    const size_t index = (size_t)skw_uvfits_whole_cell(file, "NOSTA", row) - 1;
    if (index >= count)
      continue;
    skw_station *station = &set->stations[index];
    skw_uvfits_text_cell(file, "ANNAME", row, station->name);
    read_position(file, row, centre, strcasecmp(hand, "LEFT") == 0 ? -1 : 1, station->position);
    station->diameter = skw_uvfits_cell(file, "DIAMETER", row, 0, 0);
  }
  read_time_system(set);
  read_feeds(set, rows);
  return SKW_OK;
}
