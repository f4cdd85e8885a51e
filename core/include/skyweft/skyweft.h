/* skyweft: radio-interferometric imaging. This is the one header that a caller includes.
 *
 * Every call that can fail returns a skw_status and leaves a message for skw_last_error. The
 * library never prints and never exits. Signs and units are in types.h.
 */
#ifndef SKYWEFT_SKYWEFT_H
#define SKYWEFT_SKYWEFT_H

#include "skyweft/context.h"
#include "skyweft/flags.h"
#include "skyweft/job.h"
#include "skyweft/mosaic.h"
#include "skyweft/plan.h"

#endif
