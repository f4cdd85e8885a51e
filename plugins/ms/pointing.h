/* POINTING, which can be long, and matters only to a primary beam. */
#ifndef SKW_MS_POINTING_H
#define SKW_MS_POINTING_H

#include "tables.h"

namespace ms {

/* Empty unless the stations pointed well away from some marked field while they observed it. */
std::string pointing_caution(const Tables &tables, const skw_set_info &info, const uint8_t *fields);

} // namespace ms

#endif
