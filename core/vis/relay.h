/* Reads slabs two at a time, and passes them on in order.
 *
 * Read in turn, each slab would end with one thread waiting for the disk and the others for it, and
 * the next one's coordinates would leave the disk idle.
 */
#ifndef SKW_VIS_RELAY_H
#define SKW_VIS_RELAY_H

#include "runtime/crew.h"
#include "vis/slab.h"

/* Set the first three fields. */
typedef struct skw_relay {
  skw_context *context;
  skw_status (*take)(void *user, skw_slab *slab); /* it owns the slab, whatever it returns */
  void *user;

  skw_crew crew;
  skw_monitor monitor; /* for the rest */
  skw_slab *offered;
  size_t given, claimed, passed;
  bool closed;
} skw_relay;

/* Call skw_relay_end whatever it returns. */
skw_status skw_relay_begin(skw_relay *relay);
/* Waits until the last slab has a reader. It owns this one, whatever it returns. */
skw_status skw_relay_put(skw_relay *relay, skw_slab *slab);
/* Waits until all have been passed on. */
skw_status skw_relay_drain(skw_relay *relay);
/* Takes the caller's own status, as skw_crew_end does. */
skw_status skw_relay_end(skw_relay *relay, skw_status own);

#endif
