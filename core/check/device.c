/* Cases for the device group. */
#include <string.h>

#include "check/case.h"

enum { FLOATS = 10007, BYTES = FLOATS * sizeof(float) };

static skw_status transfers(skw_case *c, int variant) {
  (void)variant;
  const skw_device_group *group = c->backend->device;
  float *truth = skw_case_noise(c, FLOATS, -1, 1), *patch = skw_case_noise(c, 100, 2, 3);
  skw_buffer *buffer = skw_case_buffer(c, truth, BYTES);
  SKW_TRY(skw_case_compare(c, "upload and download", buffer, truth, FLOATS, 0));

  memcpy(truth + 33, patch, 100 * sizeof *patch);
  SKW_TRY(group->upload(c->device, buffer, 33 * sizeof *patch, patch, 100 * sizeof *patch));
  memset(patch, 0, 100 * sizeof *patch); /* the call must be done with it */
  SKW_TRY(skw_case_compare(c, "upload at an offset", buffer, truth, FLOATS, 0));
  SKW_TRY(group->download(c->device, patch, buffer, 90 * sizeof *patch, 100 * sizeof *patch));
  return skw_case_within(c, "download at an offset", skw_relative_error(patch, truth + 90, 100), 0);
}

static skw_status copy_and_zero(skw_case *c, int variant) {
  (void)variant;
  float *truth = skw_case_noise(c, FLOATS, -1, 1);
  skw_buffer *from = skw_case_buffer(c, truth, BYTES), *to = skw_case_buffer(c, NULL, BYTES);
  SKW_CASE_TRY(c, skw_buffer_copy(c->processor, to, from, BYTES));
  SKW_TRY(skw_buffer_zero(c->processor, from, 501 * sizeof *truth));
  SKW_TRY(skw_case_compare(c, "copy", to, truth, FLOATS, 0));
  memset(truth, 0, 501 * sizeof *truth);
  return skw_case_compare(c, "zero", from, truth, FLOATS, 0);
}

static skw_status mirrors(skw_case *c, int variant) {
  (void)variant;
  float *host = skw_case_noise(c, FLOATS, -1, 1);
  skw_buffer *copy = skw_case_buffer(c, NULL, BYTES);
  skw_mirror mirror;
  SKW_CASE_TRY(c, skw_mirror_input(c->processor, host, BYTES, &mirror));
  c->status = skw_buffer_copy(c->processor, copy, mirror.buffer, BYTES);
  c->status = skw_case_compare(c, "reading host memory", copy, host, FLOATS, 0);
  if (c->status == SKW_OK)
    c->status = skw_buffer_zero(c->processor, mirror.buffer, BYTES);
  if (c->status == SKW_OK)
    c->status = skw_mirror_fetch(&mirror);
  skw_mirror_close(&mirror);
  return skw_case_within(c, "writing host memory",
                         skw_relative_error(host, skw_case_array(c, BYTES, 1), FLOATS), 0);
}

static skw_status limits(skw_case *c, int variant) {
  (void)variant;
  skw_buffer *buffer = NULL;
  SKW_TRY(skw_buffer_create(c->processor, 0, &buffer));
  skw_buffer_release(c->processor, buffer);
  const skw_status status = skw_buffer_create(c->processor, (size_t)1 << 63, &buffer);
  skw_buffer_release(c->processor, buffer);
  return skw_case_expect(status == SKW_ERROR_MEMORY, "an absurd size gives SKW_ERROR_MEMORY");
}

static skw_status features(skw_case *c, int variant) {
  (void)variant;
  const skw_device_request request = {sizeof request, SKW_UNKNOWN_FEATURE, c->processor->index, 0};
  skw_device *device = NULL;
  const skw_status status =
      c->backend->device->open(skw_context_services(c->processor->context), &request, &device);
  if (status == SKW_OK)
    c->backend->device->close(device);
  return skw_case_refused(status, "open");
}

const skw_case_entry skw_device_cases[] = {
    {"device/transfers", transfers, 0},       {"device/copy and zero", copy_and_zero, 0},
    {"device/host memory", mirrors, 0},       {"device/empty and absurd sizes", limits, 0},
    {"device/unknown features", features, 0}, {0},
};
