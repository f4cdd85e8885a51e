/* Which samples of the input to use, and how to split them into image planes. */
#ifndef SKW_VIS_SELECTION_H
#define SKW_VIS_SELECTION_H

#include <stdbool.h>

#include "runtime/range.h"
#include "skyweft/reader.h"

enum { SKW_MAX_POLARIZATIONS = 4 };

/* In time. A table's own is linear for CASA's, and the nearest for an H5parm. */
typedef enum skw_gain_interpolation {
  SKW_INTERPOLATE_OWN,
  SKW_INTERPOLATE_NEAREST,
  SKW_INTERPOLATE_LINEAR
} skw_gain_interpolation;

/* Zeroed, it selects Stokes I of field 0, as one plane. */
typedef struct skw_selection {
  const char *data_column;  /* NULL: CORRECTED_DATA where there is one, else DATA */
  const char *model_column; /* NULL: MODEL_DATA */
  bool subtract_model;      /* image the data column less the model column */
  bool continues_model;     /* the model column is not read, but must not be half written */

  const char *gain_tables; /* paths, separated by commas; the default column is then DATA */
  skw_gain_interpolation gain_interpolation;
  bool keeps_weights;    /* gains do not scale them */
  bool writes_corrected; /* see vis/gains/corrected_column.h; the default column is then DATA */

  bool all_fields;
  size_t field_count; /* 0: field 0, with a warning if that leaves rows out */
  const uint32_t *fields;
  size_t window_count; /* 0: every spectral window */
  const uint32_t *windows;
  skw_range channels;          /* of the merged list; an end of 0 takes them all */
  skw_range time_steps;        /* likewise */
  double min_uvw_m, max_uvw_m; /* baseline length in metres; 0 for no limit */

  size_t channels_out, intervals_out; /* 0 counts as 1 */
  bool divides_at_gaps;               /* output channels end at the widest gaps of the band */
  size_t polarization_count;          /* 0: Stokes I */
  skw_correlation polarizations[SKW_MAX_POLARIZATIONS];

  bool has_phase_centre; /* otherwise it is that of the first field listed, in the first input */
  double ra, dec;        /* J2000, radians */

  bool reopened; /* the job has opened these inputs before, and given their warnings */

  /* For a model column alone. */
  bool own_frames;          /* nothing is rephased: a slab's coordinates are its field's own */
  bool spare_polarizations; /* any but the first may be one that a window does not see */
} skw_selection;

#endif
