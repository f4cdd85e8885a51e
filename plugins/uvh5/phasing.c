/* Phasing fields that are fixed to the ground to a point on the sky, with ERFA.
 *
 * Vectors here have x in the site's meridian, y to the east and z at the pole. Refraction and the
 * motion of the pole (under half an arcsecond) are left out.
 */
#include <erfa.h>
#include <erfam.h>

#include "uvh5.h"

typedef struct phaser {
  skw_set *set;
  double dut1; /* UT1 - UTC, seconds */
  int use_positions;
  double sense;           /* -1 if baselines run from the second antenna to the first */
  double date, full_date; /* of the Earth's rotation in `sky`, and of the rest of it */
  eraASTROM sky;
} phaser;

/* From the header, or else from the sidereal time that the writer worked out. */
static double find_dut1(const skw_set *set) {
  const double date = set->dates[0] - ERFA_DJM0, terrestrial = date + 69.2 / ERFA_DAYSEC;
  const double expected = eraGst06a(ERFA_DJM0, date, ERFA_DJM0, terrestrial) + set->longitude;
  const double lead = eraAnpm(uvh5_number(set, "lst_array", expected) - expected) / 7.2921159e-5;
  const double dut1 = uvh5_number(set, "dut1", lead);
  return fabs(dut1) < 1 ? dut1 : 0;
}

static skw_status set_date(phaser *phase, double date) {
  const skw_set *set = phase->set;
  double origins = 0;
  phase->date = phase->full_date = date;
  if (!(date > 2.4e6 && date < 2.6e6) ||
      eraApco13(ERFA_DJM0, date - ERFA_DJM0, phase->dut1, set->longitude, set->latitude,
                set->altitude, 0, 0, 0, 0, 0, 0, &phase->sky, &origins) < 0)
    return set->services->fail(SKW_ERROR_INPUT, "the time %g is not a Julian date", date);
  return SKW_OK;
}

static void turn_earth(phaser *phase, double date) {
  phase->date = date;
  eraAper13(ERFA_DJM0, date - ERFA_DJM0 + phase->dut1 / ERFA_DAYSEC, &phase->sky);
}

static void apparent(phaser *phase, double ra, double dec, double direction[3]) {
  double ra_now = 0, dec_now = 0;
  eraAtciqz(ra, dec, &phase->sky, &ra_now, &dec_now);
  eraS2c(ra_now - phase->sky.eral, dec_now, direction);
}

static void complete_axes(double north[3], double axes[3][3]) {
  double east[3], length = 0;
  eraPxp(north, axes[2], east);
  eraPn(east, &length, axes[0]);
  eraPxp(axes[2], axes[0], axes[1]);
}

/* v points to the J2000 pole, not to today's. */
static void sky_axes(phaser *phase, const skw_field *field, double axes[3][3]) {
  const double step = 1e-3;
  double above[3], below[3], north[3];
  apparent(phase, field->ra, field->dec, axes[2]);
  apparent(phase, field->ra, field->dec + step, above);
  apparent(phase, field->ra, field->dec - step, below);
  eraPmp(above, below, north);
  complete_axes(north, axes);
}

static void ground_axes(const uvh5_centre *centre, double axes[3][3]) {
  double north[3];
  eraS2c(-centre->hour_angle, centre->dec, axes[2]);
  eraS2c(-centre->hour_angle, centre->dec + M_PI_2, north);
  complete_axes(north, axes);
}

static void separation(const skw_set *set, size_t record, double baseline[3]) {
  const int32_t *ends = set->record_stations + 2 * record;
  double global[3];
  eraPmp(set->stations[ends[1]].position, set->stations[ends[0]].position, global);
  baseline[0] = global[0] * cos(set->longitude) + global[1] * sin(set->longitude);
  baseline[1] = global[1] * cos(set->longitude) - global[0] * sin(set->longitude);
  baseline[2] = global[2];
}

/* Positions are the more precise, but some writers leave them wrong, or out. */
static int positions_match_uvw(const skw_set *set) {
  for (size_t record = 0; record < set->records; record++) {
    double baseline[3];
    separation(set, record, baseline);
    const double stored = eraPm(set->uvw + 3 * record);
    if (stored > 0 && fabs(eraPm(baseline) - stored) > 1 + 0.01 * stored)
      return 0;
  }
  return 1;
}

/* Some writers conjugate the other antenna, and their uvw_array shows it. */
static double find_sense(skw_set *set) {
  double ground[3][3], agreement = 0, size = 0;
  ground_axes(&(uvh5_centre){.dec = set->latitude}, ground);
  for (size_t record = 0; record < set->records; record++) {
    const uvh5_centre *centre = &set->centres[set->record_fields[record]];
    double baseline[3], expected[3], *stored = set->uvw + 3 * record;
    if (!centre->drifts || centre->delayed || !isfinite(eraPm(stored)))
      continue;
    separation(set, record, baseline);
    eraRxp(ground, baseline, expected);
    agreement += eraPdp(expected, stored);
    size += eraPdp(stored, stored);
  }
  if (!(agreement < -0.9 * size))
    return 1;
  UVH5_CAUTION(set->info.caution, "its uvw_array is opposite to its antenna_positions, and the "
                                  "visibilities are taken to go with uvw_array");
  return -1;
}

static skw_status aim_field(phaser *phase, size_t index) {
  skw_set *set = phase->set;
  const uvh5_centre *centre = &set->centres[index];
  if (isnan(centre->first))
    return SKW_OK;
  SKW_TRY(set_date(phase, (centre->first + centre->last) / 2));
  skw_field *field = &set->fields[index];
  eraAticq(phase->sky.eral - centre->hour_angle, centre->dec, &phase->sky, &field->ra, &field->dec);
  field->pointing_ra = field->ra = skw_wrap_ra(field->ra);
  field->pointing_dec = field->dec;
  return SKW_OK;
}

static skw_status phase_records(phaser *phase) {
  skw_set *set = phase->set;
  double sky[3][3], ground[3][3];
  int32_t current = -1;
  for (size_t record = 0; record < set->records; record++) {
    const int32_t field = set->record_fields[record];
    const uvh5_centre *centre = &set->centres[field];
    double *uvw = set->uvw + 3 * record, baseline[3];
    set->delays[record] = 0;
    if (!centre->drifts)
      continue;
    if (field != current || set->dates[record] != phase->date) {
      /* Precession and aberration change far too slowly to be worked out again each second. */
      if (current < 0 || !(fabs(set->dates[record] - phase->full_date) < 60 / ERFA_DAYSEC))
        SKW_TRY(set_date(phase, set->dates[record]));
      turn_earth(phase, set->dates[record]);
      sky_axes(phase, &set->fields[field], sky);
      ground_axes(centre, ground);
      current = field;
    }
    if (phase->use_positions) {
      separation(set, record, baseline);
      eraSxp(phase->sense, baseline, baseline);
    } else {
      eraTrxp(ground, uvw, baseline);
    }
    eraRxp(sky, baseline, uvw);
    set->delays[record] = uvw[2] - (centre->delayed ? eraPdp(ground[2], baseline) : 0);
  }
  return SKW_OK;
}

skw_status uvh5_phase(skw_set *set) {
  int drifts = 0;
  for (size_t field = 0; field < set->info.field_count; field++)
    drifts |= set->centres[field].drifts;
  if (!drifts)
    return SKW_OK;
  set->delays = set->services->allocate(set->records, sizeof *set->delays);
  if (!set->delays)
    return SKW_ERROR_MEMORY;
  phaser phase = {.set = set, .dut1 = find_dut1(set), .use_positions = positions_match_uvw(set)};
  phase.sense = phase.use_positions ? find_sense(set) : 1;
  for (size_t field = 0; field < set->info.field_count; field++)
    if (set->centres[field].drifts)
      SKW_TRY(aim_field(&phase, field));
  return phase_records(&phase);
}
