/* skyweft devices: what can compute here, and why the rest cannot. */
#include "cli/device_flags.h"
#include "devices/inventory.h"
#include "io/json.h"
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

static json_t *text_or_null(const char *value) {
  return skw_json_string(value && *value ? value : NULL);
}

static json_t *device_as_json(const skw_processor *device) {
  const skw_device_info *info = &device->info;
  json_t *object = json_object();
  skw_json_set(&object, "id", text_or_null(device->label));
  skw_json_set(&object, "name", text_or_null(info->name));
  skw_json_set(&object, "kind", text_or_null(kind_name(info->kind)));
  skw_json_set(&object, "pci_address", text_or_null(info->pci_address));
  skw_json_set(&object, "memory_bytes", json_integer((json_int_t)info->memory_bytes));
  skw_json_set(&object, "numa_node",
               device->numa_node >= 0 ? json_integer(device->numa_node) : json_null());
  skw_json_set(&object, "problem", text_or_null(info->problem));
  return object;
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

static const char *problem_of(skw_status status) {
  return status == SKW_OK ? NULL : skw_last_error();
}

static const char *reader_problem(const char *name) {
  return problem_of(skw_module_load("reader", name, SKW_READER_ABI, &(const void *){NULL}));
}

static const char *choice_problem(skw_context *context) {
  return problem_of(skw_primary(context, &(const skw_processor *){NULL}));
}

static json_t *backend_as_json(skw_context *context, const char *name) {
  skw_plugin plugin;
  json_t *problem = text_or_null(problem_of(skw_plugin_load(context, name, &plugin)));
  json_t *devices = json_array();
  for (uint32_t index = 0; index < plugin.devices; index++) {
    const skw_processor device = skw_plugin_device(context, &plugin, index);
    skw_json_append(&devices, device_as_json(&device));
  }
  return json_pack("{so so so so}", "name", text_or_null(name), "description",
                   text_or_null(plugin.backend.description), "problem", problem, "devices",
                   devices);
}

static void backend_as_text(skw_text *text, skw_context *context, const char *name) {
  skw_plugin plugin;
  const char *problem = problem_of(skw_plugin_load(context, name, &plugin));
  const char *description = plugin.backend.description;
  skw_text_print(text, "%s%s%s\n", name, description ? ": " : "", description ? description : "");
  if (problem)
    skw_text_print(text, "  unusable: %s\n", problem);
  for (uint32_t index = 0; index < plugin.devices; index++) {
    const skw_processor device = skw_plugin_device(context, &plugin, index);
    device_as_text(text, &device);
  }
}

typedef struct modules {
  skw_module_names backends, readers;
} modules;

static void list_as_json(skw_text *text, skw_context *context, const modules *found) {
  json_t *backends = json_array(), *readers = json_array();
  for (size_t i = 0; i < found->backends.count; i++)
    skw_json_append(&backends, backend_as_json(context, found->backends.names[i]));
  for (size_t i = 0; i < found->readers.count; i++) {
    const char *name = found->readers.names[i];
    json_t *problem = text_or_null(reader_problem(name));
    skw_json_append(&readers, json_pack("{so so}", "name", text_or_null(name), "problem", problem));
  }
  const char *problem = choice_problem(context);
  json_t *whole = json_pack("{so so}", "backends", backends, "readers", readers);
  skw_json_set(&whole, "threads", json_integer(skw_context_threads(context)));
  skw_json_set(&whole, "memory_bytes", json_integer((json_int_t)skw_memory_budget(context)));
  skw_json_set(&whole, "chosen", text_or_null(problem ? NULL : skw_device_summary(context)));
  skw_json_set(&whole, "problem", text_or_null(problem));
  skw_json_write(whole, text);
}

static void list_as_text(skw_text *text, skw_context *context, const modules *found) {
  for (size_t i = 0; i < found->backends.count; i++)
    backend_as_text(text, context, found->backends.names[i]);
  for (size_t i = 0; i < found->readers.count; i++) {
    const char *problem = reader_problem(found->readers.names[i]);
    skw_text_print(text, "%s: file reader\n", found->readers.names[i]);
    if (problem)
      skw_text_print(text, "  unusable: %s\n", problem);
  }
  const char *problem = choice_problem(context);
  if (problem)
    skw_text_print(text, "\nA job would fail: %s\n", problem);
  else
    skw_text_print(text, "\nA job would use %s, with %d threads and up to %.3g GB on the host.\n",
                   skw_device_summary(context), skw_context_threads(context),
                   (double)skw_memory_budget(context) * 0x1p-30);
}

static skw_status list_devices(skw_context *context, void *settings) {
  modules found;
  skw_backend_names(&found.backends);
  skw_module_list("reader", &found.readers);
  skw_text text = {0};
  (((const listing *)settings)->json ? list_as_json : list_as_text)(&text, context, &found);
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
