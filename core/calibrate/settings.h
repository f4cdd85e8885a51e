/* What self-calibration is asked to do. */
#ifndef SKW_CALIBRATE_SETTINGS_H
#define SKW_CALIBRATE_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>

enum { SKW_MOST_ROUNDS = 32 };

typedef struct skw_selfcal_round {
  bool amplitude; /* is solved for, as well as the phase */
  double seconds; /* of a solution interval: 0 for each time step, infinity for all together */
} skw_selfcal_round;

typedef enum skw_gain_shape { SKW_GAINS_DIAGONAL, SKW_GAINS_SCALAR } skw_gain_shape;

typedef struct skw_selfcal_settings {
  size_t round_count;
  skw_selfcal_round rounds[SKW_MOST_ROUNDS];
  const char *model;     /* NULL, or the file that the first solve takes for the sky */
  const char *reference; /* an antenna's name or number; NULL takes the best measured */
  int shape;             /* an skw_gain_shape */
  double min_snr;
  double min_uv, max_uv; /* wavelengths; 0 for no limit */
  bool only_solves;      /* the job makes no product, and serves another that will */
} skw_selfcal_settings;

#endif
