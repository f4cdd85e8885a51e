/* The index of a reader's rows by field, window and time. */
#ifndef SKW_VIS_READER_INDEX_H
#define SKW_VIS_READER_INDEX_H

#include "vis/reader.h"

/* Fills the times, the counts and the ordered rows, and checks the fields that rows refer to. */
skw_status skw_reader_index(const skw_services *services, skw_reader *reader);

#endif
