/* The built-in model of a station: its own array factor, and short dipoles over a ground plane. */
#ifndef SKW_EFFECTS_STATIONS_ANALYTIC_H
#define SKW_EFFECTS_STATIONS_ANALYTIC_H

#include "skyweft/beam.h"

/* The layouts must be of a known kind. */
extern const skw_beam_model skw_analytic_stations;

#endif
