/* Which plane of a model or a mask goes with which channel of the data: that of its frequency. */
#ifndef SKW_PRODUCTS_EARLIER_BAND_MATCH_H
#define SKW_PRODUCTS_EARLIER_BAND_MATCH_H

#include "io/band_list.h"
#include "vis/observation.h"

/* As skw_band_list_create, at the resolution of the observation's channels. */
skw_status skw_list_bands(const skw_observation *observation, const char *name,
                          const skw_band *bands, size_t count, skw_band_list *list);

/* Divides the observation's band anew, so that the channels of each part have one plane. */
skw_status skw_split_at_bands(skw_observation *observation, const skw_band_list *list);

/* Fails if planes that go by number are not as many as the output channels. Warns of those, of
 * channels that no plane covers, and of another spectral frame where that matters. */
skw_status skw_check_bands(const skw_observation *observation, const char *name,
                           const skw_band_list *list, skw_spectral_frame frame);

bool skw_is_same_band(skw_band band, const skw_output_channel *channel);

/* The places in the list of the planes that an output channel's channels have. */
skw_range skw_bands_within(const skw_observation *observation, const skw_band_list *list,
                           size_t output);
/* The one in the middle of it. */
const skw_listed_band *skw_band_for(const skw_observation *observation, const skw_band_list *list,
                                    size_t output);

#endif
