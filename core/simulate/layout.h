/* Where the stations of an array stand. */
#ifndef SKW_SIMULATE_LAYOUT_H
#define SKW_SIMULATE_LAYOUT_H

#include "skyweft/reader.h"

enum { SKW_MAX_LAYOUT_STATIONS = 2047 };

typedef struct skw_layout {
  const char *telescope;
  double latitude, longitude; /* geodetic, radians */
  double dish;                /* metres */
  size_t count;
  skw_station stations[SKW_MAX_LAYOUT_STATIONS]; /* here positions are east, north and up */
} skw_layout;

/* `name` is small, dsa, low or mid, or else a file. Release the layout with skw_release. */
skw_status skw_layout_load(const char *name, skw_layout **layout);

/* Adds a file's stations. Positions on the globe also set the site. */
skw_status skw_layout_read(const char *path, skw_layout *layout);

/* The ITRF position of a place on the WGS84 ellipsoid, and its east, north and up. */
void skw_site_frame(double latitude, double longitude, double origin[3], double axes[3][3]);

#endif
