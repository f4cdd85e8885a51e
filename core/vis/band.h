/* The channels of every input and window, as one list in order of frequency. */
#ifndef SKW_VIS_BAND_H
#define SKW_VIS_BAND_H

#include "vis/input.h"

/* Sets the observation's channel_count, frequencies and widths, and its inputs' channel maps.
 * Channels whose frequencies differ only by rounding count as one. */
skw_status skw_band_merge(skw_observation *observation);

skw_output_channel skw_band_describe(const skw_observation *observation, skw_range channels);

/* Into so many output channels: evenly, or at the widest gaps if the selection says so. */
skw_status skw_band_divide(const skw_observation *observation, skw_range whole, size_t parts,
                           skw_output_channel *outputs);

/* How far, in Hz, another channel's centre may be for the two to be one: a hundredth of its width,
 * or the rounding of single precision up to a fifth of it. */
double skw_channel_slack(const skw_window *window, uint32_t c);

#endif
