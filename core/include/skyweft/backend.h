/* The interface between the core and a compute backend.
 *
 * A backend is a module that exports one `const skw_backend skyweft_backend`. Signs, units and the
 * meaning of a tolerance are in types.h. A failing call returns services->fail(...). The core calls
 * one device from one thread at a time. A call may return before the device has finished, but it is
 * done with the host pointers it was given, and calls take effect in order.
 *
 * After SKW_ERROR_MEMORY the core frees what it can, or takes less at a time, and tries again. So a
 * pass that fails in that way must not yet have added to an image that it accumulates into.
 *
 * A request's `required` holds feature bits. Refuse those you do not know with
 * SKW_ERROR_UNSUPPORTED: that is how an old plugin avoids ignoring a new field.
 */
#ifndef SKYWEFT_BACKEND_H
#define SKYWEFT_BACKEND_H

#include "skyweft/services.h"
#include "skyweft/types.h"

#define SKW_BACKEND_ABI 1

/* Each backend defines these for itself. */
typedef struct skw_device skw_device;
typedef struct skw_buffer skw_buffer;
typedef struct skw_gridder skw_gridder;

typedef enum skw_device_kind { SKW_DEVICE_CPU, SKW_DEVICE_GPU, SKW_DEVICE_OTHER } skw_device_kind;

/* The core zeroes it and sets struct_size; the backend fills what it knows. */
typedef struct skw_device_info {
  size_t struct_size;
  skw_device_kind kind;
  char name[128];
  char pci_address[16];  /* as 0000:3b:00.0 */
  uint64_t memory_bytes; /* 0 for a device that works in host memory */
  char problem[256];     /* why it cannot be used, and the remedy; empty if it can */
  /* How many more times it may usefully be opened while it is open, each for a thread. */
  uint32_t openings;
} skw_device_info;

typedef struct skw_device_request {
  size_t struct_size;
  uint64_t required;
  uint32_t index;
  uint64_t memory_limit; /* bytes, for buffers and plans together; 0 for no limit */
} skw_device_request;

typedef struct skw_device_group {
  size_t struct_size;
  /* Fails, with the cause and the remedy, if the driver is unusable. */
  skw_status (*count)(const skw_services *services, uint32_t *count);
  skw_status (*describe)(const skw_services *services, uint32_t index, skw_device_info *info);
  skw_status (*open)(const skw_services *services, const skw_device_request *request,
                     skw_device **device);
  void (*close)(skw_device *device);

  skw_status (*allocate)(skw_device *device, size_t bytes, skw_buffer **buffer);
  /* Optional: a buffer that is the host memory itself, which must outlive it. */
  skw_status (*wrap)(skw_device *device, void *host, size_t bytes, skw_buffer **buffer);
  void (*release)(skw_device *device, skw_buffer *buffer);
  skw_status (*upload)(skw_device *device, skw_buffer *to, size_t offset, const void *from,
                       size_t bytes);
  skw_status (*download)(skw_device *device, void *to, const skw_buffer *from, size_t offset,
                         size_t bytes);
  skw_status (*copy)(skw_device *device, skw_buffer *to, const skw_buffer *from, size_t bytes);
  skw_status (*zero)(skw_device *device, skw_buffer *buffer, size_t bytes);
  skw_status (*wait)(skw_device *device);
  /* Optional: the bytes that other programs leave free, or 0 if it cannot tell. */
  uint64_t (*free_bytes)(skw_device *device);
  /* Optional, for a device that works in host memory: where a buffer is. */
  void *(*host_memory)(skw_device *device, const skw_buffer *buffer);
} skw_device_group;

/* Feature bits. The first, in a gridder request, asks for image-domain gridding with the request's
 * screens. The second, in a pass of such a gridder, leaves the screens out, as a PSF needs. */
#define SKW_FEATURE_IDG (1ULL << 0)
#define SKW_FEATURE_WITHOUT_SCREENS (1ULL << 1)
/* In a search, a minor loop or a round: see skw_joining. */
#define SKW_FEATURE_SQUARED_JOINING (1ULL << 2)
/* In a gridder request, and then in each of that gridder's passes: work in double precision, to a
 * tolerance as small as 1e-13. Values, weights and images hold doubles; the mask stays floats. If a
 * backend refuses it, the CPU does the work. */
#define SKW_FEATURE_DOUBLE (1ULL << 3)
/* In a gridder request with the last: see `past_horizon` in plan.h. */
#define SKW_FEATURE_PAST_HORIZON (1ULL << 4)
/* In a gridder request, and only if the group's `features` has it: honour `origin`. */
#define SKW_FEATURE_ORIGIN (1ULL << 5)

/* Attaches sample positions to an image. None of these pointers is needed after the call. */
typedef struct skw_gridder_request {
  size_t struct_size;
  uint64_t required;
  const skw_geometry *geometry;
  double tolerance;
  const skw_coordinates *coordinates;
  /* NULL, or a float for each sample. One with zero may be left out: the caller promises that it
   * adds nothing to an image, and will not read its prediction. */
  const float *mask;
  const skw_screens *screens; /* may be NULL; read it only under SKW_FEATURE_IDG */
  /* NULL, or a gridder of this device whose request differed only by a tighter tolerance. A backend
   * may share its sorted samples, but either gridder may be destroyed first. */
  const skw_gridder *like;
  /* The l and m of the direction whose phase is zero in all the values. At the image's centre, it
   * spares a phasor for each sample. Read it only under SKW_FEATURE_ORIGIN. */
  double origin[2];
} skw_gridder_request;

/* One pass over a gridder's samples. Below, A is the measurement equation of types.h. */
typedef struct skw_gridder_pass {
  size_t struct_size;
  uint64_t required;
  skw_buffer *values;        /* skw_complex for each sample */
  const skw_buffer *weights; /* float for each sample, of either sign */
  const skw_buffer *model;   /* an image to read */
  skw_buffer *image;         /* an image to write */
  double scale;              /* multiplies what goes into `image` */
  int accumulate;            /* add to `image`, rather than replace it */
} skw_gridder_pass;

typedef struct skw_gridder_group {
  size_t struct_size;
  skw_status (*create)(skw_device *device, const skw_gridder_request *request,
                       skw_gridder **gridder);
  void (*destroy)(skw_gridder *gridder);
  /* image = scale Re A^H (weights * values). Either buffer may be NULL, for ones. A value whose
   * weight is zero is ignored, even if it is NaN. */
  skw_status (*image)(skw_gridder *gridder, const skw_gridder_pass *pass);
  /* image = scale Re A^H (values - weights * A model). Here the values come already weighted;
   * NULL stands for zeros. */
  skw_status (*residual)(skw_gridder *gridder, const skw_gridder_pass *pass);
  /* Optional: the bits that are asked only of a backend which names them here. */
  uint64_t (*features)(void);
} skw_gridder_group;

/* A point, or a Gaussian whose visibility falls as exp(-(uu u^2 + uv u v + vv v^2)). */
typedef struct skw_component {
  double l, m;
  double uu, uv, vv;
} skw_component;

typedef struct skw_component_request {
  size_t struct_size;
  uint64_t required;
  double tolerance;
  const skw_block *block;
  size_t component_count;
  const skw_component *components;
  const float *fluxes; /* [component_count][block->channels], Jy */
  skw_buffer *values;  /* replaced: skw_complex for each sample of the block */
} skw_component_request;

typedef struct skw_predict_group {
  size_t struct_size;
  /* values = A model. Goes with the gridder group: a backend has both or neither. */
  skw_status (*from_image)(skw_gridder *gridder, const skw_gridder_pass *pass);
  skw_status (*from_components)(skw_device *device, const skw_component_request *request);
} skw_predict_group;

/* to = factor * from at each element, or with `accumulate`, to += factor * from. */
typedef struct skw_factor_request {
  size_t struct_size;
  uint64_t required;
  const skw_buffer *from;
  skw_buffer *to;            /* not `from` */
  const skw_buffer *factors; /* floats */
  size_t first;              /* where this request's own begin among them */
  int accumulate;
} skw_factor_request;

/* Keeps the terms of a primary beam on a device between its passes. The core does these on the host
 * for a backend without them, so one that works in host memory has no need of the group. */
typedef struct skw_factor_group {
  size_t struct_size;
  /* The factors are a map of (height - 1) / stride + 4 rows of (width - 1) / stride + 4 points.
   * Point (i, j) lies at pixel (i - 1, j - 1) * stride, and a pixel takes the cubics through the
   * 4 x 4 points around it. */
  skw_status (*scale_image)(skw_device *device, const skw_factor_request *request, uint32_t width,
                            uint32_t height, uint32_t stride);
  /* Sample i is a skw_complex, and takes factor places[i]: a uint32_t below `place_count`. */
  skw_status (*scale_samples)(skw_device *device, const skw_factor_request *request, uint32_t count,
                              const skw_buffer *places, uint32_t place_count);
} skw_factor_group;

typedef struct skw_fft_group skw_fft_group;
typedef struct skw_clean_group skw_clean_group;

/* Every group but `device` may be NULL; the core then runs it on the CPU backend and says so. */
typedef struct skw_backend {
  uint32_t abi; /* SKW_BACKEND_ABI; first, so that any version can read it */
  size_t struct_size;
  const char *name;
  const char *description;
  const skw_device_group *device;
  const skw_gridder_group *gridder;
  const skw_predict_group *predict;
  const skw_fft_group *fft;
  const skw_clean_group *clean;
  const skw_factor_group *factor;
} skw_backend;

#include "skyweft/backend_clean.h"
#include "skyweft/backend_fft.h"

#endif
