#include "vis/formats/formats.h"

#include <string.h>

#include "runtime/registry.h"
#include "vis/formats/uvfits.h"

static const skw_format uvfits = {
    .abi = SKW_READER_ABI,
    .struct_size = sizeof(skw_format),
    .name = "uvfits",
    .description = "UVFITS",
    .open = skw_uvfits_open,
    .close = skw_uvfits_close,
    .keys = skw_uvfits_keys,
    .read = skw_uvfits_read,
    .create = skw_uvfits_create,
    .append = skw_uvfits_append,
    .finish = skw_uvfits_finish,
};

skw_status skw_format_find(const char *name, const skw_format **format) {
  const void *table = &uvfits;
  if (strcmp(name, uvfits.name) != 0)
    SKW_TRY(skw_module_load("reader", name, SKW_READER_ABI, &table));
  *format = table;
  return SKW_OK;
}
