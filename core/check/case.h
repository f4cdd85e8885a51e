/* What a case of the conformance suite works with. All that it takes is released after it. */
#ifndef SKW_CHECK_CASE_H
#define SKW_CHECK_CASE_H

#include "check/check.h"
#include "devices/problem.h"
#include "gridding/direct.h"
#include "math/random.h"

/* No version of the interface will ever define this one. */
#define SKW_UNKNOWN_FEATURE (1ULL << 63)

enum { SKW_CASE_BUFFERS = 64 };

typedef struct skw_case {
  const skw_processor *processor;
  const skw_backend *backend;
  skw_device *device;
  skw_random random;
  skw_status status; /* the first failure of a helper below */
  double error, limit;
  bool absent; /* the backend refused a feature that it need not have */
  bool
      needless; /* the case is for a short cut that the backend does without, and is not reported */

  char *arena;
  size_t arena_used, buffer_count;
  struct {
    skw_buffer *buffer;
    size_t bytes;
  } buffers[SKW_CASE_BUFFERS];
  skw_problem problem;
  skw_gridder *gridder;
  skw_fft *fft;
  skw_convolution *convolution;
  skw_cleaner *cleaner;
} skw_case;

/* A table of these ends with a NULL name. */
typedef struct skw_case_entry {
  const char *name;
  skw_status (*run)(skw_case *c, int variant);
  int variant;
} skw_case_entry;

extern const skw_case_entry skw_device_cases[], skw_gridder_cases[], skw_idg_cases[],
    skw_predict_cases[], skw_fft_cases[], skw_search_cases[], skw_minor_cases[], skw_factor_cases[];

/* Makes a call only if the helpers have not failed. */
#define SKW_CASE_TRY(c, call) SKW_TRY((c)->status != SKW_OK ? (c)->status : (call))

/* Zeroed host memory, and floats drawn from a range. These cannot fail. */
void *skw_case_array(skw_case *c, size_t count, size_t item_size);
float *skw_case_noise(skw_case *c, size_t count, double low, double high);

/* A device buffer with these contents, or full of NaN if `host` is NULL. Guard bytes follow it. */
skw_buffer *skw_case_buffer(skw_case *c, const void *host, size_t bytes);
/* A host copy of the whole of such a buffer. */
void *skw_case_fetch(skw_case *c, const skw_buffer *buffer);

/* A pass with buffers for all of the case's problem. */
skw_gridder_pass skw_case_pass(skw_case *c);

skw_status skw_case_within(skw_case *c, const char *what, double error, double limit);
/* Holds a buffer of floats to the truth, in the relative L2 norm. */
skw_status skw_case_compare(skw_case *c, const char *what, const skw_buffer *buffer,
                            const void *truth, size_t floats, double limit);
skw_status skw_case_expect(bool holds, const char *what);
/* `status` is what a request with SKW_UNKNOWN_FEATURE returned. */
skw_status skw_case_refused(skw_status status, const char *what);

#endif
