/* skyweft devices: what can compute here, and why the rest cannot. */
#include "cli/device_flags.h"
#include "devices/inventory.h"
#include "io/text.h"
#include "skyweft/reader.h"

typedef struct listing {
  skw_context_options context;
  bool json;
} listing;

static const skw_option options[] = {
    {"json", "", "Print JSON.", SKW_OPTION_ON, offsetof(listing, json), 0, 0, NULL},
    SKW_DEVICE_FLAGS,
    SKW_DEVICE_FLAG("idg-mode", "MODE", "cpu, gpu or hybrid.", SKW_OPTION_TEXT, idg_mode),
};

static const skw_option_table table = {
    "skyweft devices", "[FLAGS]",
    "Lists the plugins and their devices, with the cause and the remedy for any that is unusable, "
    "and shows which devices a job with these flags would use.",
    options, SKW_COUNT(options)};

static const char *kind_name(skw_device_kind kind) {
  return kind == SKW_DEVICE_CPU ? "cpu" : kind == SKW_DEVICE_GPU ? "gpu" : "other";
}

/* An empty value is null. */
static void add_member(skw_text *text, const char *before, const char *name, const char *value) {
  skw_text_print(text, "%s\"%s\": ", before, name);
  if (value && *value)
    skw_text_json(text, value);
  else
    skw_text_print(text, "null");
}

static void device_as_json(skw_text *text, const skw_processor *device) {
  add_member(text, device->index ? ",\n      {" : "\n      {", "id", device->label);
  add_member(text, ", ", "name", device->info.name);
  add_member(text, ", ", "kind", kind_name(device->info.kind));
  add_member(text, ", ", "pci_address", device->info.pci_address);
  skw_text_print(text, ", \"memory_bytes\": %llu, \"numa_node\": ",
                 (unsigned long long)device->info.memory_bytes);
  if (device->numa_node >= 0)
    skw_text_print(text, "%d", device->numa_node);
  else
    skw_text_print(text, "null");
  add_member(text, ", ", "problem", device->info.problem);
  skw_text_print(text, "}");
}

static void device_as_text(skw_text *text, const skw_processor *device) {
  const skw_device_info *info = &device->info;
  skw_text_print(text, "  %-10s %s: %s", device->label, kind_name(info->kind), info->name);
  if (info->memory_bytes)
    skw_text_print(text, ", %.3g GB", (double)info->memory_bytes * 0x1p-30);
  if (*info->pci_address)
    skw_text_print(text, ", PCI %s", info->pci_address);
  if (device->numa_node >= 0)
    skw_text_print(text, ", NUMA node %d", device->numa_node);
  if (*info->problem)
    skw_text_print(text, "\n  %-10s unusable: %s", "", info->problem);
  skw_text_print(text, "\n");
}

static void add_backend(skw_text *text, skw_context *context, const char *name, bool json) {
  skw_plugin plugin;
  const char *problem = skw_plugin_load(context, name, &plugin) == SKW_OK ? NULL : skw_last_error();
  const char *description = plugin.backend.description;
  if (json) {
    add_member(text, "\n    {", "name", name);
    add_member(text, ", ", "description", description);
    add_member(text, ", ", "problem", problem);
    skw_text_print(text, ", \"devices\": [");
  } else {
    skw_text_print(text, "%s%s%s\n", name, description ? ": " : "", description ? description : "");
    if (problem)
      skw_text_print(text, "  unusable: %s\n", problem);
  }
  for (uint32_t index = 0; index < plugin.devices; index++) {
    const skw_processor device = skw_plugin_device(context, &plugin, index);
    (json ? device_as_json : device_as_text)(text, &device);
  }
  if (json)
    skw_text_print(text, "]}");
}

static void add_readers(skw_text *text, bool json) {
  skw_module_names names;
  skw_module_list("reader", &names);
  for (size_t i = 0; i < names.count; i++) {
    const void *format = NULL;
    const bool loads = skw_module_load("reader", names.names[i], SKW_READER_ABI, &format) == SKW_OK;
    if (json) {
      add_member(text, i ? ",\n    {" : "\n    {", "name", names.names[i]);
      add_member(text, ", ", "problem", loads ? NULL : skw_last_error());
      skw_text_print(text, "}");
    } else {
      skw_text_print(text, "%s: file reader%s%s\n", names.names[i],
                     loads ? "" : "\n  unusable: ", loads ? "" : skw_last_error());
    }
  }
}

static void add_choice(skw_text *text, skw_context *context, bool json) {
  const skw_processor *primary = NULL;
  const char *problem = skw_primary(context, &primary) == SKW_OK ? NULL : skw_last_error();
  const size_t budget = skw_memory_budget(context);
  if (json) {
    skw_text_print(text, "  \"threads\": %d,\n  \"memory_bytes\": %zu,\n",
                   skw_context_threads(context), budget);
    add_member(text, "  ", "chosen", problem ? NULL : skw_device_summary(context));
    add_member(text, ",\n  ", "problem", problem);
  } else if (problem) {
    skw_text_print(text, "\nA job would fail: %s\n", problem);
  } else {
    skw_text_print(text, "\nA job would use %s, with %d threads and up to %.3g GB on the host.\n",
                   skw_device_summary(context), skw_context_threads(context),
                   (double)budget * 0x1p-30);
  }
}

static skw_status list_devices(skw_context *context, void *settings) {
  const bool json = ((const listing *)settings)->json;
  skw_module_names names;
  skw_backend_names(&names);
  skw_text text = {0};
  skw_text_print(&text, "%s", json ? "{\n  \"backends\": [" : "");
  for (size_t i = 0; i < names.count; i++) {
    skw_text_print(&text, "%s", json && i ? "," : "");
    add_backend(&text, context, names.names[i], json);
  }
  skw_text_print(&text, "%s", json ? "],\n  \"readers\": [" : "");
  add_readers(&text, json);
  skw_text_print(&text, "%s", json ? "],\n" : "");
  add_choice(&text, context, json);
  skw_text_print(&text, "%s", json ? "\n}\n" : "");
  const skw_status status = skw_text_status(&text);
  if (status == SKW_OK)
    (void)fputs(text.chars, stdout);
  skw_text_release(&text);
  return status;
}

static skw_status run(skw_words arguments) {
  return skw_run_with_context(&table, arguments, &(listing){0}, list_devices);
}

const skw_command skw_devices_command = {"devices", "List plugins and devices", &table, run};
