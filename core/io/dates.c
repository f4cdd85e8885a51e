#include "io/dates.h"

#include <time.h>

#include "math/units.h"

void skw_format_date(double mjd_seconds, const char *format, char text[SKW_DATE_TEXT]) {
  const double unix_epoch = 40587 * SKW_SECONDS_A_DAY, year_9999 = 2.5e11;
  *text = 0;
  if (!(mjd_seconds >= 0 && mjd_seconds < year_9999))
    return;
  const time_t seconds = (time_t)floor(mjd_seconds - unix_epoch);
  struct tm parts;
  if (!gmtime_r(&seconds, &parts) || strftime(text, SKW_DATE_TEXT, format, &parts) == 0)
    *text = 0;
}
