/* Measurements wait in a file without a name, where each plane has its own place. So planes may
 * come from any thread and in any order, and a long job needs the memory of only one. */
#ifndef SKW_PRODUCTS_PHOTOMETRY_STORE_H
#define SKW_PRODUCTS_PHOTOMETRY_STORE_H

#include "cluster/ranks.h"
#include "io/output_file.h"
#include "products/names.h"

/* The first two are as the image shows them, before any correction for the beam. */
typedef struct skw_measurement {
  float peak, noise, response;
} skw_measurement;

typedef struct skw_measured_plane {
  bool stored, has_samples;
  double frequency;      /* Hz, as in the plane's header */
  double mean_frequency; /* where its fluxes hold */
  double beam;           /* radians: the width of a circle of the beam's area */
} skw_measured_plane;

typedef struct skw_store {
  const skw_names *names;
  size_t targets;
  skw_measured_plane *planes;
  skw_output file;
} skw_store;

/* The file lies beside `path`. Close the store even after a failure. */
skw_status skw_store_open(const char *path, const skw_names *names, size_t targets,
                          skw_store *store);
void skw_store_close(skw_store *store);

skw_status skw_store_put(const skw_store *store, skw_plane_index index, skw_measured_plane plane,
                         const skw_measurement *values);
const skw_measured_plane *skw_store_plane(const skw_store *store, skw_plane_index index);
/* Those of some targets. */
skw_status skw_store_get(const skw_store *store, skw_plane_index index, skw_range targets,
                         skw_measurement *values);

/* Rank 0 takes the others' planes. Those that have none need not have opened their stores. */
skw_status skw_store_gather(const skw_store *store, skw_ranks *ranks);

#endif
