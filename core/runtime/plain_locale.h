/* Numbers in files and flags have a decimal point, whatever locale the calling program has chosen.
 */
#ifndef SKW_RUNTIME_PLAIN_LOCALE_H
#define SKW_RUNTIME_PLAIN_LOCALE_H

#include <locale.h>

/* Puts the calling thread in the C locale, and returns the one to go back to. */
locale_t skw_plain_locale_enter(void);
void skw_plain_locale_leave(locale_t before);

/* strtod in the C locale. */
double skw_plain_strtod(const char *text, char **end);

#endif
