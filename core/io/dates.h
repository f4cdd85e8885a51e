/* Calendar dates as text. */
#ifndef SKW_IO_DATES_H
#define SKW_IO_DATES_H

enum { SKW_DATE_TEXT = 32 };

/* The whole second that holds this time, in UTC, by a format of strftime. The text is empty for a
 * time before MJD 0 or beyond the year 9999. */
void skw_format_date(double mjd_seconds, const char *format, char text[SKW_DATE_TEXT]);

#endif
