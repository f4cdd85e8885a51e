/* Right ascensions and declinations as text. */
#ifndef SKW_SKY_ANGLES_H
#define SKW_SKY_ANGLES_H

#include "io/lines.h"

enum { SKW_ANGLE_TEXT = 40 };

extern const skw_unit skw_angle_units[];

/* Takes 15h16m43.9s, 15:16:43.9, 15 16 43.9, +17d11m19s, 17°11'19", +17.11.19.4, 229.2deg, 4rad.
 * Colons and spaces mean hours in a right ascension, and degrees in a declination. A bare number
 * is multiplied by `unit`, and refused if that is zero. */
skw_status skw_read_ra(const char *text, double unit, double *ra);
skw_status skw_read_dec(const char *text, double unit, double *dec);
/* As a right ascension, but colons mean degrees, and it keeps its sign. */
skw_status skw_read_longitude(const char *text, double unit, double *longitude);

/* As hh:mm:ss.sss and +dd.mm.ss.sss, with 1 to 9 decimals. */
void skw_format_ra(double ra, int decimals, char text[SKW_ANGLE_TEXT]);
void skw_format_dec(double dec, int decimals, char text[SKW_ANGLE_TEXT]);

#endif
