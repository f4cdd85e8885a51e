/* The unit of a file's visibilities. */
#ifndef SKW_VIS_UNIT_H
#define SKW_VIS_UNIT_H

typedef enum skw_unit_kind {
  SKW_UNIT_FLUX,
  SKW_UNIT_KELVIN_STERADIAN,
  SKW_UNIT_UNCALIBRATED, /* which many calibrated files say too, so it is taken as Jy */
  SKW_UNIT_OTHER         /* it cannot be converted, and goes into the images */
} skw_unit_kind;

typedef struct skw_sample_unit {
  skw_unit_kind kind;
  double factor; /* to Jy or K sr; 1 for the other kinds */
} skw_sample_unit;

/* An empty text is Jy. */
skw_sample_unit skw_unit_parse(const char *text);

/* What one of it becomes in an image, at so many waves a metre. */
static inline double skw_unit_worth(skw_sample_unit unit, double wavenumber) {
  const double twice_boltzmann = 2 * 1380.649; /* Jy square metres a kelvin */
  return unit.kind == SKW_UNIT_KELVIN_STERADIAN
             ? unit.factor * twice_boltzmann * wavenumber * wavenumber
             : unit.factor;
}

static inline int skw_unit_is_converted(skw_sample_unit unit) {
  return unit.factor != 1 || unit.kind == SKW_UNIT_KELVIN_STERADIAN;
}

#endif
