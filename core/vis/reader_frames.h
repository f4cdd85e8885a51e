/* A reader's directions and UVW, turned to J2000. */
#ifndef SKW_VIS_READER_FRAMES_H
#define SKW_VIS_READER_FRAMES_H

#include "vis/reader.h"

/* Gives the reader fields of its own, if the file's are in other frames. */
skw_status skw_reader_turn_fields(skw_reader *reader);

/* The UVW of some rows of a field, as the format gave them. */
void skw_reader_turn_uvw(const skw_reader *reader, const skw_chunk *chunk, double *uvw);

#endif
