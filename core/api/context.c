/* The public context: the runtime's, with the gridder's plans and the devices wired in. */
#include "devices/pool.h"
#include "gridding/tiling/tiling.h"

skw_status skw_context_create(const skw_context_options *options, skw_context **context) {
  static const skw_context_parts parts = {skw_tiling_create,        skw_tiling_destroy,
                                          skw_tiling_create_double, skw_tiling_destroy_double,
                                          sizeof(skw_pool),         skw_pool_close};
  return skw_context_make(options, &parts, context);
}
