/* The CPU backend's device and buffers, and the groups of its table. */
#ifndef SKW_CPU_H
#define SKW_CPU_H

#include <stdbool.h>

#include "skyweft/backend.h"

struct skw_device {
  const skw_services *services;
  /* The passes' memory is kept while any gridder lives: fresh pages cost a tenth of a pass. */
  size_t gridders, scratch_bytes;
  void *scratch;
};

struct skw_buffer {
  void *data;
  bool owned;
};

static inline void *cpu_data(const skw_buffer *buffer) {
  return buffer ? buffer->data : NULL;
}

/* Refuses any bit: callers take off those that they know. */
skw_status cpu_check_features(const skw_services *services, uint64_t required);

extern const skw_device_group cpu_device_group;
extern const skw_fft_group cpu_fft_group;
extern const skw_clean_group cpu_clean_group;

/* The gridder in one precision. Each that it creates starts with a pointer to this. */
typedef skw_status cpu_pass_function(skw_gridder *gridder, const skw_gridder_pass *pass);
typedef struct cpu_gridding {
  skw_status (*create)(skw_device *device, const skw_gridder_request *request,
                       skw_gridder **gridder);
  void (*destroy)(skw_gridder *gridder);
  cpu_pass_function *image, *residual, *predict;
} cpu_gridding;
extern const cpu_gridding cpu_gridder, cpu_gridder_double;

skw_status cpu_predict_components(skw_device *device, const skw_component_request *request);

#endif
