/* Simulated observations of a known sky, as direct Fourier sums. */
#ifndef SKW_SIMULATE_SIMULATE_H
#define SKW_SIMULATE_SIMULATE_H

#include "sky/sources.h"

typedef enum skw_feeds { SKW_FEEDS_LINEAR, SKW_FEEDS_CIRCULAR } skw_feeds;

/* A source that is brighter for some time steps, from `first` up to but not including `end`. */
typedef struct skw_flare {
  const char *source; /* its name; NULL for no flare */
  double flux;        /* Jy of Stokes I, added at every frequency */
  uint32_t first, end;
} skw_flare;

/* Angles are in radians. The layout supplies what is left at NULL or NaN. */
typedef struct skw_simulation {
  const char *layout; /* small, dsa, low, mid, or the name of a CSV file */
  const char *telescope;
  double latitude, longitude, dish;
  double ra, dec, hour_angle; /* of the phase centre, at time step `times / 2` */
  int drift;                  /* each time step is a field, at that same hour angle */
  uint32_t times;
  double step;                /* seconds */
  uint32_t windows, channels; /* channels in each window */
  double band[2];             /* the outer edges, Hz */
  skw_feeds feeds;
  uint32_t correlations;  /* 2 or 4 */
  int beam;               /* attenuate the sky by the Airy pattern of the dish */
  const char *beam_model; /* or by this model, as in primary_beam.h */
  double noise;           /* Jy, in each part of a correlation of weight 1 */
  double weight_spread;   /* weights are uniform in 1 - spread to 1 + spread */
  double flagged;         /* the fraction of samples; they hold 1e4 Jy of interference */
  uint64_t seed;
  double phase_errors;     /* the standard deviation of each feed's phase */
  double amplitude_errors; /* and of the logarithm of its amplitude */
  double gain_interval;    /* seconds for which the gains hold; 0 for one time step */
  skw_flare flare;
} skw_simulation;

/* The `small` layout (24 dishes within 1 km) at RA 202.78 and Dec +30 degrees: 16 steps of 15
 * minutes, one window of 8 channels from 1.3 to 1.5 GHz, XX and YY, weights of 1, no noise. Its
 * beam is about 40 arcseconds, so that 256 pixels of 10 arcseconds suit it. */
skw_simulation skw_simulation_defaults(void);

/* Writes UVFITS if the name ends in .uvfits or .fits, and else a MeasurementSet. */
skw_status skw_simulate(const skw_services *services, const skw_simulation *simulation,
                        const skw_sky *sky, const char *path);

/* Adds points and Gaussians, by the simulation's seed, that fill `size` pixels of `scale`. */
skw_status skw_sky_add_random(skw_sky *sky, const skw_simulation *simulation, size_t points,
                              size_t gaussians, uint32_t size, double scale);

#endif
