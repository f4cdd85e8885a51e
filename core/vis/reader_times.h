/* A reader's rows by time, so that some time steps cost the same however many others there are. */
#ifndef SKW_VIS_READER_TIMES_H
#define SKW_VIS_READER_TIMES_H

#include <stdbool.h>

#include "vis/reader.h"

/* Call it whenever the ordered rows have changed. */
skw_status skw_reader_index_times(skw_reader *reader);
void skw_reader_release_times(skw_reader *reader);

/* The fields that may have rows in some time steps. The steps may reach past the last. */
skw_range skw_reader_fields_in(const skw_reader *reader, skw_range steps);

/* The places of one field's and window's rows in those steps: in reader->by_time, or where there is
 * none, in the ordered rows themselves. */
skw_range skw_reader_places_in(const skw_reader *reader, size_t field, size_t window,
                               skw_range steps);

#endif
