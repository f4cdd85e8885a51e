/* The channels of every input and window, as one list in order of frequency. */
#ifndef SKW_VIS_BAND_H
#define SKW_VIS_BAND_H

#include "vis/input.h"

/* Sets the observation's channel_count, frequencies and widths, and its inputs' channel maps.
 * Channels of the same frequency count as one. */
skw_status skw_band_merge(skw_observation *observation);

skw_output_channel skw_band_describe(const skw_observation *observation, skw_range channels);

#endif
