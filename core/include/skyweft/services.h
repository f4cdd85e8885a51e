/* What the core offers to plugins. A plugin resolves no symbol of libskyweft. */
#ifndef SKYWEFT_SERVICES_H
#define SKYWEFT_SERVICES_H

#include "skyweft/tiling.h"
#include "skyweft/types.h"

#define SKW_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define SKW_EXPORT __attribute__((visibility("default")))

/* Returns from the calling function if `call` fails. */
#define SKW_TRY(call)                                                                              \
  do {                                                                                             \
    const skw_status skw_tried = (call);                                                           \
    if (skw_tried != SKW_OK)                                                                       \
      return skw_tried;                                                                            \
  } while (0)

typedef struct skw_services skw_services;

/* The table outlives everything that a plugin opens with it. */
struct skw_services {
  size_t struct_size;
  int threads; /* how many host threads to use */
  skw_isa isa;

  /* Keeps the message as the calling thread's last error, and returns `status`. */
  skw_status (*fail)(skw_status status, const char *format, ...) SKW_PRINTF(2, 3);
  void (*log)(const skw_services *services, skw_log_level level, const char *format, ...)
      SKW_PRINTF(3, 4);

  /* Nested timers, for the -verbose tree and the trace. `name` must be a string literal. */
  void (*span_begin)(const skw_services *services, const char *name);
  void (*span_end)(const skw_services *services);

  /* Host memory, aligned to 64 bytes and not yet touched, so that the thread that first writes a
   * page gets it on its own NUMA node. NULL comes with the last error set. */
  void *(*allocate)(size_t count, size_t item_size);
  void (*release)(void *memory);

  /* The device-independent half of the w-gridder: see tiling.h. */
  skw_status (*tiling_create)(const skw_services *services, const skw_tiling_request *request,
                              skw_tiling **tiling);
  void (*tiling_destroy)(skw_tiling *tiling);

  /* SKW_ERROR_CANCELLED once the user has interrupted. Cheap: ask between long steps. */
  skw_status (*check_cancelled)(const skw_services *services);

  /* The calling thread's running total of something, for the trace. */
  void (*count)(const skw_services *services, const char *name, double total);

  /* In place of the two above, for code that is compiled with SKW_DOUBLE. */
  skw_status (*double_tiling_create)(const skw_services *services,
                                     const skw_tiling_request *request, skw_tiling **tiling);
  void (*double_tiling_destroy)(skw_tiling *tiling);
};

#endif
