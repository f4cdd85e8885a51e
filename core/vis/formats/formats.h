/* The visibility formats: UVFITS is built in, and the others are modules. */
#ifndef SKW_VIS_FORMATS_FORMATS_H
#define SKW_VIS_FORMATS_FORMATS_H

#include "skyweft/reader.h"

/* "ms", "uvfits" or "uvh5". */
skw_status skw_format_find(const char *name, const skw_format **format);

/* An older plugin's table ends before the later calls. */
#define SKW_FORMAT_OFFERS(format, call)                                                            \
  ((format)->struct_size > offsetof(skw_format, call) && (format)->call != NULL)

#endif
