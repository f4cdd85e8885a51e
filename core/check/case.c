#include "check/case.h"

#include <assert.h>
#include <string.h>

enum { ARENA_BYTES = 32 << 20, GUARD_BYTES = 256, GUARD = 0xa5 };

void *skw_case_array(skw_case *c, size_t count, size_t item_size) {
  char *array = c->arena + c->arena_used;
  c->arena_used += (count * item_size + 63) / 64 * 64;
  assert(c->arena_used <= ARENA_BYTES);
  return memset(array, 0, count * item_size);
}

float *skw_case_noise(skw_case *c, size_t count, double low, double high) {
  float *noise = skw_case_array(c, count, sizeof *noise);
  for (size_t i = 0; i < count; i++)
    noise[i] = (float)skw_random_uniform(&c->random, low, high);
  return noise;
}

skw_buffer *skw_case_buffer(skw_case *c, const void *host, size_t bytes) {
  assert(c->buffer_count < SKW_CASE_BUFFERS);
  skw_buffer *buffer = NULL;
  if (c->status == SKW_OK)
    c->status = skw_buffer_create(c->processor, bytes + GUARD_BYTES, &buffer);
  c->buffers[c->buffer_count].buffer = buffer;
  c->buffers[c->buffer_count++].bytes = bytes;
  char *contents = skw_case_array(c, bytes + GUARD_BYTES, 1);
  if (host)
    memcpy(contents, host, bytes);
  else
    memset(contents, 0xff, bytes);
  memset(contents + bytes, GUARD, GUARD_BYTES);
  if (c->status == SKW_OK)
    c->status = skw_buffer_upload(c->processor, buffer, contents, bytes + GUARD_BYTES);
  return buffer;
}

void *skw_case_fetch(skw_case *c, const skw_buffer *buffer) {
  size_t bytes = 0;
  for (size_t i = 0; i < c->buffer_count; i++)
    if (c->buffers[i].buffer == buffer && c->buffers[i].bytes > bytes)
      bytes = c->buffers[i].bytes;
  void *copy = skw_case_array(c, bytes, 1);
  if (c->status == SKW_OK && bytes > 0)
    c->status = skw_buffer_download(c->processor, copy, buffer, bytes);
  return copy;
}

skw_gridder_pass skw_case_pass(skw_case *c) {
  const skw_problem *problem = &c->problem;
  return (skw_gridder_pass){
      .struct_size = sizeof(skw_gridder_pass),
      .values = skw_case_buffer(c, problem->values, problem->samples * sizeof(skw_complex)),
      .weights = skw_case_buffer(c, problem->weights, problem->samples * sizeof(float)),
      .model = skw_case_buffer(c, problem->model, problem->pixels * sizeof(float)),
      .image = skw_case_buffer(c, NULL, problem->pixels * sizeof(float)),
      .scale = 1};
}

skw_status skw_case_within(skw_case *c, const char *what, double error, double limit) {
  SKW_TRY(c->status);
  if (limit > 0 && !(error * c->limit < c->error * limit)) {
    c->error = error;
    c->limit = limit;
  }
  if (error <= limit)
    return SKW_OK;
  return skw_fail(SKW_ERROR_DEVICE, "%s: the error is %.3g, and may be %.3g", what, error, limit);
}

skw_status skw_case_compare(skw_case *c, const char *what, const skw_buffer *buffer,
                            const void *truth, size_t floats, double limit) {
  return skw_case_within(c, what, skw_relative_error(skw_case_fetch(c, buffer), truth, floats),
                         limit);
}

skw_status skw_case_expect(bool holds, const char *what) {
  return holds ? SKW_OK : skw_fail(SKW_ERROR_DEVICE, "it is not true that %s", what);
}

skw_status skw_case_refused(skw_status status, const char *what) {
  if (status == SKW_ERROR_UNSUPPORTED)
    return SKW_OK;
  return skw_fail(SKW_ERROR_DEVICE, "%s must refuse an unknown feature bit as unsupported", what);
}

static skw_status check_guards(const skw_case *c) {
  SKW_CASE_TRY(c, c->backend->device->wait(c->device));
  for (size_t i = 0; i < c->buffer_count; i++) {
    unsigned char guard[GUARD_BYTES];
    SKW_TRY(c->backend->device->download(c->device, guard, c->buffers[i].buffer,
                                         c->buffers[i].bytes, sizeof guard));
    for (size_t at = 0; at < sizeof guard; at++)
      if (guard[at] != GUARD)
        return skw_fail(SKW_ERROR_DEVICE, "byte %zu after a buffer of %zu bytes was overwritten",
                        at, c->buffers[i].bytes);
  }
  return SKW_OK;
}

static void release_case(skw_case *c) {
  if (c->gridder)
    c->backend->gridder->destroy(c->gridder);
  if (c->fft)
    c->backend->fft->destroy(c->fft);
  if (c->convolution)
    c->backend->fft->destroy_convolution(c->convolution);
  if (c->cleaner)
    c->backend->clean->destroy(c->cleaner);
  for (size_t i = 0; i < c->buffer_count; i++)
    skw_buffer_release(c->processor, c->buffers[i].buffer);
  skw_problem_destroy(&c->problem);
}

static skw_finding run_case(skw_case c, const skw_case_entry *entry) {
  skw_status status = entry->run(&c, entry->variant);
  if (status == SKW_OK)
    status = check_guards(&c);
  release_case(&c);
  if (c.needless)
    return (skw_finding){0};
  if (c.absent)
    return (skw_finding){entry->name, SKW_ABSENT, 0, 0, ""};
  return (skw_finding){entry->name, status == SKW_OK ? SKW_PASSED : SKW_FAILED, c.error, c.limit,
                       status == SKW_OK ? "" : skw_last_error()};
}

skw_status skw_check_device(const skw_processor *processor, const char *filter,
                            void (*report)(void *user, const skw_finding *finding), void *user) {
  const skw_backend *backend = &processor->backend;
  const struct {
    const skw_case_entry *cases;
    const void *group;
  } tables[] = {{skw_device_cases, backend->device}, {skw_gridder_cases, backend->gridder},
                {skw_idg_cases, backend->gridder},   {skw_predict_cases, backend->predict},
                {skw_fft_cases, backend->fft},       {skw_search_cases, backend->clean},
                {skw_minor_cases, backend->clean},   {skw_factor_cases, backend->device}};
  const skw_case fresh = {.processor = processor,
                          .backend = backend,
                          .device = processor->device,
                          .random = {1},
                          .arena = skw_allocate(ARENA_BYTES, 1)};
  if (!fresh.arena)
    return SKW_ERROR_MEMORY;
  for (size_t t = 0; t < sizeof tables / sizeof *tables; t++)
    for (const skw_case_entry *entry = tables[t].cases; entry->name; entry++) {
      if (!strstr(entry->name, filter))
        continue;
      const skw_finding finding = tables[t].group
                                      ? run_case(fresh, entry)
                                      : (skw_finding){entry->name, SKW_ABSENT, 0, 0, ""};
      if (finding.name)
        report(user, &finding);
    }
  skw_release(fresh.arena);
  return SKW_OK;
}
