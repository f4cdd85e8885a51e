/* For the sections of the page. */
#ifndef SKW_REPORT_PAGE_H
#define SKW_REPORT_PAGE_H

#include "io/text.h"

/* Adds a part of page.html, with the values, up to a NULL, in its slots. They stay text. */
void skw_page_part(skw_text *page, const char *name, const char *const *values);

#define SKW_VALUES(...) ((const char *const[]){__VA_ARGS__, NULL})

#endif
