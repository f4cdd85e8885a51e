/* Every backend and device on the machine, usable or not. */
#ifndef SKW_DEVICES_INVENTORY_H
#define SKW_DEVICES_INVENTORY_H

#include "devices/processor.h"
#include "runtime/registry.h"

typedef struct skw_plugin {
  const char *name;
  skw_backend backend; /* zeroed if it did not load */
  uint32_t devices;
} skw_plugin;

/* The installed backends and the three that skyweft ships, sorted. */
void skw_backend_names(skw_module_names *names);

/* Fails, with the cause and the remedy, unless the plugin loads and has a device. */
skw_status skw_plugin_load(skw_context *context, const char *name, skw_plugin *plugin);
skw_processor skw_plugin_device(skw_context *context, const skw_plugin *plugin, uint32_t index);

/* Opens in turn the devices that the settings name, or else every usable one. */
skw_status skw_visit_devices(skw_context *context,
                             skw_status (*visit)(void *user, const skw_processor *processor),
                             void *user);

#endif
