/* Complex gains that depend on direction, and differ between stations, times and frequencies.
 *
 * With screens, each term of the measurement equation of types.h is multiplied by
 *
 *     G(l, m) = mean over the feeds of  g_first(l, m) * conj(g_second(l, m))
 *
 * where the two g are the screens of the row's stations. Imaging takes the conjugate of G.
 */
#ifndef SKYWEFT_SCREENS_H
#define SKYWEFT_SCREENS_H

#include "skyweft/types.h"

#define SKW_NO_SCREEN UINT32_MAX

/* Every combination of an l and an m, with l varying fastest. */
typedef struct skw_lattice {
  size_t columns, rows;
  const double *l, *m;
} skw_lattice;

/* The functions may be called from several threads at once. */
typedef struct skw_screens {
  size_t struct_size;
  const void *user;
  uint32_t count; /* screens are numbered from zero */
  uint32_t feeds; /* 1 or 2 */
  /* No screen has a wave of more cycles than this for a unit of l, or of m. Outside the image a
   * screen must stay about as small as it is inside. */
  double bandwidth[2];

  /* A sample's screen is the sum of these two. The first is SKW_NO_SCREEN for an unknown station.
   */
  uint32_t (*of_station)(const void *user, int32_t station, double time);
  uint32_t (*of_channel)(const void *user, double wavenumber);
  /* Fills gains[feeds][rows][columns]. It can fail only for lack of memory. */
  skw_status (*evaluate)(const void *user, uint32_t screen, const skw_lattice *lattice,
                         skw_complex *gains);
} skw_screens;

#endif
