/* The tiling service of skyweft/tiling.h. */
#ifndef SKW_RUNTIME_TILING_H
#define SKW_RUNTIME_TILING_H

#include "skyweft/services.h"

skw_status skw_tiling_create(const skw_services *services, const skw_tiling_request *request,
                             skw_tiling **tiling);
void skw_tiling_destroy(skw_tiling *tiling);

#endif
