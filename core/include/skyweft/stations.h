/* What a file says of stations that are phased arrays. Vectors are ITRF, and in metres. */
#ifndef SKYWEFT_STATIONS_H
#define SKYWEFT_STATIONS_H

#include "skyweft/types.h"

typedef enum skw_station_kind {
  SKW_STATIONS_UNKNOWN,
  SKW_STATIONS_LOFAR,        /* LOFAR_ANTENNA_FIELD */
  SKW_STATIONS_PHASED_ARRAY, /* PHASED_ARRAY, as OSKAR and SKA-Low write it */
  SKW_STATIONS_MWA           /* MWA_TILE_POINTING */
} skw_station_kind;

/* The factors of a station's beam. The first two add up to the third. */
typedef enum skw_beam_mode {
  SKW_BEAM_NONE,
  SKW_BEAM_ARRAY_FACTOR,
  SKW_BEAM_ELEMENT,
  SKW_BEAM_FULL
} skw_beam_mode;

typedef struct skw_array_element {
  double offset[3]; /* from the point that its array is phased to */
  double delay;     /* seconds, in an array that does not follow the sky */
  uint8_t works[2]; /* X and Y */
} skw_array_element;

typedef struct skw_station_layout {
  double axes[3][3]; /* unit vectors: two in the ground plane, and then its normal */
  size_t element_count, tile_count;
  const skw_array_element *elements;
  const skw_array_element *tile; /* of which each element is made, if tile_count is not zero */
} skw_station_layout;

/* J2000, radians. The stations themselves follow skw_field's pointing. */
typedef struct skw_field_steering {
  double tile_ra, tile_dec;
  double centre_ra, centre_dec; /* where the data are corrected for the beam, if they are */
} skw_field_steering;

typedef struct skw_station_layouts {
  size_t struct_size;
  skw_station_kind kind;
  size_t count;                       /* the set's station_count; 1 if all are alike; or 0 */
  const skw_station_layout *stations; /* [count] */
  const skw_field_steering *fields;   /* [field_count] */
  skw_beam_mode applied;              /* what the column's own record says it is corrected for */
} skw_station_layouts;

#endif
