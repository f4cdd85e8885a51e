#include "sky/tables/celestial.h"

#include <ctype.h>

#include "io/lines.h"
#include "runtime/error.h"

skw_status skw_celestial_read(const char *text, skw_celestial *frame) {
  static const char *const names[] = {[SKW_SYSTEM_ICRS] = "icrs",
                                      [SKW_SYSTEM_FK5] = "fk5",
                                      [SKW_SYSTEM_FK4] = "fk4",
                                      [SKW_SYSTEM_GALACTIC] = "galactic"};
  for (skw_system system = SKW_SYSTEM_ICRS; system <= SKW_SYSTEM_GALACTIC; system++)
    if (skw_is_one_of(text, names[system])) {
      frame->system = system;
      return SKW_OK;
    }
  const int letter = toupper((unsigned char)*text), lettered = letter == 'J' || letter == 'B';
  double year = 0;
  if (skw_read_number(text + lettered, &year) && year > 1700 && year < 2300) {
    frame->equinox = year;
    if (lettered)
      frame->system = letter == 'J' ? SKW_SYSTEM_FK5 : SKW_SYSTEM_FK4;
    return SKW_OK;
  }
  if (skw_is_one_of(text, "sun moon mercury venus mars jupiter saturn uranus neptune pluto"))
    return skw_fail(SKW_ERROR_INPUT,
                    "a source that moves with '%s' is not supported; give its J2000 position",
                    text);
  return skw_fail(SKW_ERROR_INPUT,
                  "the frame or equinox '%s' is not J2000, B1950, ICRS, FK5, FK4 or Galactic",
                  text);
}

skw_status skw_celestial_to_j2000(skw_celestial frame, double longitude, double latitude,
                                  skw_j2000 *direction) {
  if (!frame.system)
    frame.system = frame.equinox > 0 && frame.equinox < 1984 ? SKW_SYSTEM_FK4 : SKW_SYSTEM_FK5;
  if (frame.system == SKW_SYSTEM_FK4 && frame.equinox > 0 && fabs(frame.equinox - 1950) > 1e-6)
    return skw_fail(SKW_ERROR_INPUT, "FK4 is supported at the equinox B1950, not at %.6g",
                    frame.equinox);
  if (frame.system == SKW_SYSTEM_FK4)
    *direction = skw_j2000_from_fk4(longitude, latitude, frame.epoch > 0 ? frame.epoch : 1950);
  else if (frame.system == SKW_SYSTEM_GALACTIC)
    *direction = skw_j2000_from(SKW_DIRECTION_GALACTIC, longitude, latitude);
  else if (frame.system == SKW_SYSTEM_FK5 && frame.equinox > 0 && frame.equinox != 2000)
    *direction = skw_j2000_from_fk5(longitude, latitude, frame.equinox);
  else
    *direction = (skw_j2000){longitude, latitude, 0};
  return SKW_OK;
}
