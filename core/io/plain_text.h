/* A text file as an editor or a spreadsheet saved it, read as plain characters. */
#ifndef SKW_IO_PLAIN_TEXT_H
#define SKW_IO_PLAIN_TEXT_H

#include "skyweft/types.h"

/* Takes UTF-8 or UTF-16. Every line ending becomes \n, and typographic quotes, dashes and spaces
 * become ASCII. An empty or binary file is refused. Release the text with skw_release. */
skw_status skw_plain_text_read(const char *path, char **chars);

#endif
