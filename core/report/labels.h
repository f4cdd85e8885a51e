/* Numbers as people read them. */
#ifndef SKW_REPORT_LABELS_H
#define SKW_REPORT_LABELS_H

#include "products/names.h"
#include "vis/weights/weighting.h"

/* Three or four digits, in the unit that suits the value. */
skw_label skw_angle_label(double radians);
skw_label skw_flux_label(double jansky);
skw_label skw_frequency_label(double hertz);
skw_label skw_decimal_label(int places, double value);
/* With commas between the thousands. */
skw_label skw_count_label(uint64_t count);
/* "uniform", "natural" or "Briggs'(0.5)". */
skw_label skw_weighting_label(const skw_weighting *weighting);

#endif
