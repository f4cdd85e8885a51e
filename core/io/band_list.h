/* The bands of a file's planes, and which of them serves a frequency. */
#ifndef SKW_IO_BAND_LIST_H
#define SKW_IO_BAND_LIST_H

#include "io/fits_spectrum.h"

typedef struct skw_listed_band {
  skw_band band;
  size_t plane;
} skw_listed_band;

typedef struct skw_band_list {
  size_t count;
  skw_listed_band *sorted; /* by frequency; by plane if they go by number */
  bool by_number;          /* the planes have no frequencies, or all have one */
} skw_band_list;

/* Planes that all lie within `resolution` Hz have one frequency. It is an error, which calls them
 * `name`, if only some lack one or share one. */
skw_status skw_band_list_create(const char *name, const skw_band *bands, size_t count,
                                double resolution, skw_band_list *list);
void skw_band_list_release(skw_band_list *list);

/* The place in `sorted` of the band that holds a frequency, or else of the nearest. */
size_t skw_band_list_find(const skw_band_list *list, double frequency);

/* Whether that band holds it. One that claims to be narrower is taken to reach half-way to its
 * nearer neighbour, since many programs write any width. */
bool skw_band_list_covers(const skw_band_list *list, size_t place, double frequency);

#endif
