/* The frame of a table's coordinates, as its header, titles and cells name it. */
#ifndef SKW_SKY_TABLES_CELESTIAL_H
#define SKW_SKY_TABLES_CELESTIAL_H

#include "math/frames.h"

typedef enum skw_system {
  SKW_SYSTEM_UNSTATED,
  SKW_SYSTEM_ICRS,
  SKW_SYSTEM_FK5,
  SKW_SYSTEM_FK4,
  SKW_SYSTEM_GALACTIC
} skw_system;

typedef struct skw_celestial {
  skw_system system;
  double equinox, epoch; /* years; zero if they are not stated */
} skw_celestial;

/* Takes a system (FK4), an equinox (1950.0) or both (B1950), and leaves the rest as it was. */
skw_status skw_celestial_read(const char *text, skw_celestial *frame);

/* As in FITS, an equinox before 1984 means FK4 where no system is stated. */
skw_status skw_celestial_to_j2000(skw_celestial frame, double longitude, double latitude,
                                  skw_j2000 *direction);

#endif
