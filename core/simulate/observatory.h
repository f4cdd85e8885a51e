/* The instrument and the schedule of a simulation: its metadata, times and baselines. */
#ifndef SKW_SIMULATE_OBSERVATORY_H
#define SKW_SIMULATE_OBSERVATORY_H

#include "simulate/layout.h"
#include "simulate/simulate.h"

/* The observer of every simulated set. */
#define SKW_SIMULATED_OBSERVER "skyweft simulate"

typedef struct skw_observatory {
  const skw_simulation *simulation;
  skw_set_info info;
  skw_layout *layout; /* its positions have become ITRF */
  skw_field *fields;
  skw_window *windows;
  double *frequencies; /* of all the windows in turn */
  double *widths;
  double middle_time;
  size_t baselines;
} skw_observatory;

/* Release it even if this fails. */
skw_status skw_observatory_create(const skw_simulation *simulation, skw_observatory *observatory);
void skw_observatory_release(skw_observatory *observatory);

/* Fills the uvw, times, stations and row flags of every baseline. */
void skw_observatory_rows(const skw_observatory *observatory, uint32_t step, const skw_rows *rows);

#endif
