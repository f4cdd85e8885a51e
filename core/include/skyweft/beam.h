/* The interface between the core and a model of stations' beams. See docs/dev/beam-plugins.md.
 *
 * A model is a module, skyweft-beam-<name>.so, that exports one `const skw_beam_model
 * skyweft_beam`. `-beam-model plugin:<name>` chooses it. The core does the normalising.
 */
#ifndef SKYWEFT_BEAM_H
#define SKYWEFT_BEAM_H

#include "skyweft/reader.h"

#define SKW_BEAM_ABI 1

/* One input file. All that it points to outlives the beam. */
typedef struct skw_beam_input {
  size_t struct_size;
  const char *path;
  const skw_set_info *info;
  const skw_station_layouts *layouts; /* of the unknown kind, if the file has none */
  const char *coefficients;           /* from -mwa-path, or NULL */
} skw_beam_input;

/* The core zeroes it, and `open` fills it. */
typedef struct skw_beam_traits {
  size_t struct_size;
  double aperture;     /* metres across the largest station, which sets how finely it is sampled */
  int stations_differ; /* otherwise only station 0 is asked for */
  char summary[256];   /* for the log: what the model is, and what it leaves out */
} skw_beam_traits;

typedef struct skw_beam_query {
  size_t struct_size;
  size_t station, field;  /* within the counts of the input's `info` */
  double time, frequency; /* MJD seconds of UTC, and Hz */
  skw_beam_mode mode;     /* never SKW_BEAM_NONE */
  double to_earth[3][3];  /* turns a J2000 vector into ITRF at that time */
  size_t count;
  const double *directions; /* [count][3]: J2000 unit vectors */
} skw_beam_query;

typedef struct skw_beam skw_beam; /* each model defines it for itself */

typedef struct skw_beam_model {
  uint32_t abi; /* SKW_BEAM_ABI; first, so that any version can read it */
  size_t struct_size;

  /* A failure returns services->fail(...), and leaves nothing to close. */
  skw_status (*open)(const skw_services *services, const skw_beam_input *input, skw_beam **beam,
                     skw_beam_traits *traits);
  void (*close)(skw_beam *beam);
  /* Any number of threads may be in it at once. Fills jones[count][2][2]: a row for each of the
   * feeds X and Y, and a column for each of J2000's north and east in that direction. An array
   * factor alone is diagonal. Zeros mean that nothing is seen, as below the horizon. */
  void (*evaluate)(const skw_beam *beam, const skw_beam_query *query, skw_complex *jones);
} skw_beam_model;

#endif
