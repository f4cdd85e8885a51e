#include "math/frames.h"

#include <erfa.h>

static const double b1950_epoch = 1950, vla_epoch = 1979.9;

typedef void conversion(double longitude, double latitude, double year, double *ra, double *dec);

static void from_galactic(double longitude, double latitude, double year, double *ra, double *dec) {
  (void)year;
  eraG2icrs(longitude, latitude, ra, dec);
}

static void from_equinox(double longitude, double latitude, double year, double *ra, double *dec) {
  double day = 0, fraction = 0, bias[3][3], precession[3][3], both[3][3], then[3], now[3];
  eraEpj2jd(year, &day, &fraction);
  eraBp06(day, fraction, bias, precession, both);
  eraS2c(longitude, latitude, then);
  eraTrxp(precession, then, now);
  eraC2s(now, ra, dec);
}

static skw_j2000 convert(conversion *apply, double longitude, double latitude, double year) {
  const double step = 1e-4; /* along the meridian, which stays a great circle */
  double ra = 0, dec = 0, north_ra = 0, north_dec = 0;
  apply(longitude, latitude, year, &ra, &dec);
  apply(longitude, latitude + step, year, &north_ra, &north_dec);
  return (skw_j2000){skw_wrap_ra(ra), dec, eraPas(ra, dec, north_ra, north_dec)};
}

skw_j2000 skw_j2000_from_fk4(double ra, double dec, double epoch) {
  return convert(eraFk45z, ra, dec, epoch);
}

skw_j2000 skw_j2000_from_fk5(double ra, double dec, double equinox) {
  if (equinox == 2000)
    return (skw_j2000){skw_wrap_ra(ra), dec, 0};
  return convert(from_equinox, ra, dec, equinox);
}

skw_j2000 skw_j2000_from(skw_direction_frame frame, double longitude, double latitude) {
  switch (frame) {
  case SKW_DIRECTION_B1950:
    return skw_j2000_from_fk4(longitude, latitude, b1950_epoch);
  case SKW_DIRECTION_B1950_VLA:
    return skw_j2000_from_fk4(longitude, latitude, vla_epoch);
  case SKW_DIRECTION_GALACTIC:
    return convert(from_galactic, longitude, latitude, 0);
  default:
    return (skw_j2000){skw_wrap_ra(longitude), latitude, 0};
  }
}

double skw_frame_north(skw_direction_frame frame, double ra, double dec) {
  double longitude = ra, latitude = dec, motion[2];
  if (frame == SKW_DIRECTION_GALACTIC)
    eraIcrs2g(ra, dec, &longitude, &latitude);
  else if (frame != SKW_DIRECTION_J2000)
    eraFk54z(ra, dec, frame == SKW_DIRECTION_B1950 ? b1950_epoch : vla_epoch, &longitude, &latitude,
             &motion[0], &motion[1]);
  /* At a pole, north goes by the right ascension, which need not come back as it was given. */
  const skw_j2000 back = skw_j2000_from(frame, longitude, latitude);
  return frame == SKW_DIRECTION_J2000 ? 0 : eraAnpm(back.north - sin(dec) * eraAnpm(back.ra - ra));
}

const char *skw_frame_name(skw_direction_frame frame) {
  static const char *const names[] = {"J2000", "B1950", "B1950_VLA", "Galactic"};
  return (unsigned)frame <= SKW_DIRECTION_GALACTIC ? names[frame] : "?";
}
