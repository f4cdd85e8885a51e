/* cfitsio trusts a table's header as soon as it moves there: it allocates for a count of columns
 * that may be absurd or unread, and copies their names unchecked. So the cards are read beside it.
 */
#ifndef SKW_IO_FITS_TABLE_CHECK_H
#define SKW_IO_FITS_TABLE_CHECK_H

#include "io/fits_file.h"

/* Call it at the primary header, before any move. It leaves the file at some later header. */
skw_status skw_fits_check_tables(fitsfile *file);

/* Moves on by one header, if there is one and no table after this one is damaged. */
bool skw_fits_next_header(fitsfile *file);

#endif
