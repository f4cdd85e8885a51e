/* Loads a backend, and refuses a table that lacks something. */
#include <string.h>

#include "devices/processor.h"
#include "runtime/registry.h"

#define END_OF(group, slot) (offsetof(group, slot) + sizeof(void (*)(void)))

/* Every group starts with its size, and then holds only functions. `size` is the group's size in
 * the first ABI: a slot that is added later must be optional, and looked for by its user. */
static bool group_is_whole(const void *group, size_t size, size_t optional_offset) {
  if (*(const size_t *)group < size)
    return false;
  for (size_t offset = sizeof(size_t); offset < size; offset += sizeof(void (*)(void))) {
    void (*slot)(void) = NULL;
    memcpy(&slot, (const char *)group + offset, sizeof slot);
    if (!slot && offset != optional_offset)
      return false;
  }
  return true;
}

static const char *find_flaw(const skw_backend *backend) {
  if (!backend->name || !backend->description)
    return "it has no name or no description";
  if (!backend->device || !group_is_whole(backend->device, END_OF(skw_device_group, wait),
                                          offsetof(skw_device_group, wrap)))
    return "its device group is incomplete";
  if (backend->gridder && !group_is_whole(backend->gridder, END_OF(skw_gridder_group, residual), 0))
    return "its gridder group is incomplete";
  if (backend->predict &&
      !group_is_whole(backend->predict, END_OF(skw_predict_group, from_components), 0))
    return "its predict group is incomplete";
  if (backend->fft && !group_is_whole(backend->fft, END_OF(skw_fft_group, convolve), 0))
    return "its fft group is incomplete";
  if (backend->clean && !group_is_whole(backend->clean, END_OF(skw_clean_group, stamp), 0))
    return "its clean group is incomplete";
  if (backend->factor &&
      !group_is_whole(backend->factor, END_OF(skw_factor_group, scale_samples), 0))
    return "its factor group is incomplete";
  if (!backend->gridder != !backend->predict)
    return "it must have both of the gridder and predict groups, or neither";
  return NULL;
}

skw_status skw_backend_load(const char *name, skw_backend *backend) {
  const void *table = NULL;
  SKW_TRY(skw_module_load("backend", name, SKW_BACKEND_ABI, &table));
  const size_t size = ((const skw_backend *)table)->struct_size;
  *backend = (skw_backend){0};
  memcpy(backend, table, size < sizeof *backend ? size : sizeof *backend);
  const char *flaw = find_flaw(backend);
  if (flaw)
    return skw_fail(SKW_ERROR_UNSUPPORTED, "the backend '%s' is refused: %s", name, flaw);
  return SKW_OK;
}
