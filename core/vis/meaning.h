/* What an observation's numbers mean: their unit, their spectral frame, and its files' cautions. */
#ifndef SKW_VIS_MEANING_H
#define SKW_VIS_MEANING_H

#include "vis/input.h"

/* Sets the unit, the spectral frame and the rest frequency, once the band is known, and gives each
 * warning once. Fails if the inputs cannot be imaged together. */
skw_status skw_meaning_settle(skw_observation *observation, unsigned access);

#endif
