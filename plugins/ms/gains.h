/* CASA's calibration tables. */
#ifndef SKW_MS_GAINS_H
#define SKW_MS_GAINS_H

#include "common.h"

namespace ms {

/* Those of types K, B, G and T. It throws for any other. */
void read_gains(const Caller &caller, skw_gain_table &gains);

} // namespace ms

#endif
