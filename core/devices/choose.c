/* Which devices the settings mean. What was named runs or fails; the rest is tried in turn. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "devices/inventory.h"
#include "devices/pool.h"
#include "runtime/host.h"
#include "runtime/settings.h"

typedef struct chooser {
  skw_context *context;
  const skw_settings *settings;
  skw_pool *pool;
  bool only_lists;    /* nothing is opened, timed or logged */
  char reasons[1024]; /* why no GPU was found */
} chooser;

#define SAY(choice, ...) ((choice)->only_lists ? (void)0 : skw_log((choice)->context, __VA_ARGS__))

/* False if it was dealt to another process. Those that share one share its memory. */
static bool claim(const skw_gpu_list *dealt, skw_processor *processor) {
  if (dealt->count == 0 || processor->info.kind != SKW_DEVICE_GPU || *processor->info.problem)
    return true;
  for (const skw_listed_gpu *gpu = dealt->items; gpu < dealt->items + dealt->count; gpu++)
    if (gpu->users > 0 && strcmp(gpu->label, processor->label) == 0) {
      processor->memory_limit /= gpu->users;
      return true;
    }
  return false;
}

static bool is_in_pool(const chooser *choice, const skw_processor *processor) {
  const skw_pool *pool = choice->pool;
  for (size_t i = 0; i < pool->count; i++) {
    const skw_processor *other = &pool->workers[i].processor;
    const char *address = processor->info.pci_address;
    const bool one_backend = other->backend.device == processor->backend.device;
    /* Partitions of one card share its address, so that counts only between backends. */
    if (one_backend ? other->index == processor->index
                    : *address && strcasecmp(address, other->info.pci_address) == 0) {
      SAY(choice, SKW_LOG_INFO, "%s is the same device as %s, and counts once", processor->label,
          other->label);
      return true;
    }
  }
  return false;
}

static skw_status add_device(chooser *choice, const skw_plugin *from, uint32_t index) {
  skw_pool *pool = choice->pool;
  if (index >= from->devices)
    return skw_fail(SKW_ERROR_DEVICE, "%s has no device %u: it has %u, counted from 0", from->name,
                    index, from->devices);
  skw_processor processor = skw_plugin_device(choice->context, from, index);
  if (!claim(&pool->dealt, &processor) || is_in_pool(choice, &processor))
    return SKW_OK;
  if (pool->count == SKW_MAX_WORKERS - 1) /* the last place is the CPU's */
    return skw_fail(SKW_ERROR_ARGUMENT, "at most %d devices can be used", SKW_MAX_WORKERS - 1);
  if (!choice->only_lists)
    SKW_TRY(skw_processor_open(&processor));
  const bool expendable = choice->settings->mode == SKW_MODE_HYBRID && !skw_is_cpu(&processor);
  pool->workers[pool->count++] = (skw_worker){.processor = processor, .expendable = expendable};
  return SKW_OK;
}

/* All its GPUs; if it has none, its first usable device. */
static skw_status add_backend(chooser *choice, const char *name) {
  skw_plugin from;
  SKW_TRY(skw_plugin_load(choice->context, name, &from));
  uint32_t usable = from.devices, gpus = 0;
  for (uint32_t index = 0; index < from.devices; index++) {
    const skw_processor processor = skw_plugin_device(choice->context, &from, index);
    if (*processor.info.problem && from.devices > 1)
      SAY(choice, SKW_LOG_WARNING, "%s is left out: %s", processor.label, processor.info.problem);
    if (*processor.info.problem)
      continue;
    usable = usable < index ? usable : index;
    if (processor.info.kind == SKW_DEVICE_GPU) {
      SKW_TRY(add_device(choice, &from, index));
      gpus++;
    }
  }
  return gpus > 0 ? SKW_OK : add_device(choice, &from, usable < from.devices ? usable : 0);
}

/* One item of a list of devices: NAME, NUMBER, NAME:NUMBER or "all". */
typedef struct item {
  char name[SKW_MODULE_NAME_SIZE];
  long index; /* -1 if there is none */
} item;

static const char separators[] = ", ;";

static skw_status take_item(const chooser *choice, const char **list, item *taken) {
  const char *start = *list + strspn(*list, separators), *end = start + strcspn(start, separators);
  const size_t letters = isdigit((unsigned char)*start) ? 0 : strcspn(start, ":, ;");
  const char *number = start + letters + (letters > 0 && start[letters] == ':');
  *list = end + strspn(end, separators);
  (void)snprintf(taken->name, sizeof taken->name, "%.*s", (int)letters, start);
  taken->index = -1;
  if (letters > 0 && start + letters == end)
    return SKW_OK;
  if (number == end || end - number > 6 || number + strspn(number, "0123456789") != end)
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "%s: expected items such as 0, cuda:1, cpu or all, not '%.*s'",
                    choice->settings->given[SKW_SET_DEVICES].origin, (int)(end - start), start);
  taken->index = strtol(number, NULL, 10);
  return SKW_OK;
}

static void note_reason(chooser *choice, const char *reason) {
  const size_t used = strlen(choice->reasons);
  (void)snprintf(choice->reasons + used, sizeof choice->reasons - used, "%s%s", used ? "; " : "",
                 reason);
  SAY(choice, SKW_LOG_VERBOSE, "No GPU here: %s", reason);
}

/* Whether the choice is ours, and the job would end before a driver had started and stopped. */
static bool is_too_short(const chooser *choice) {
  static const double start_up_seconds = 0.5;
  const double seconds = choice->pool->cpu_seconds;
  return choice->settings->mode == SKW_MODE_AUTO && !choice->settings->devices && seconds > 0 &&
         seconds < start_up_seconds;
}

static bool offers_gpu(chooser *choice, const char *name, skw_plugin *loaded) {
  if (strcmp(name, "cpu") == 0)
    return false;
  /* Starting these drivers takes up to a second, only to find nothing. */
  const bool shipped = strcmp(name, "cuda") == 0 || strcmp(name, "opencl") == 0;
  if (shipped && is_too_short(choice)) {
    skw_fail(SKW_ERROR_DEVICE, "%s: the CPU needs only about %.2g s, too little to start a GPU for",
             name, choice->pool->cpu_seconds);
  } else if (shipped && choice->settings->mode != SKW_MODE_GPU && !skw_host_has_gpu("")) {
    skw_fail(SKW_ERROR_DEVICE, "%s: no GPU driver is loaded", name);
  } else if (skw_plugin_load(choice->context, name, loaded) == SKW_OK) {
    for (uint32_t index = 0; index < loaded->devices; index++)
      if (skw_plugin_device(choice->context, loaded, index).info.kind == SKW_DEVICE_GPU)
        return true;
    skw_fail(SKW_ERROR_DEVICE, "%s: none of its devices is a GPU", name);
  }
  note_reason(choice, skw_last_error());
  return false;
}

static void drop_worker(skw_pool *pool, size_t index) {
  skw_processor_close(&pool->workers[index].processor);
  pool->count--;
  memmove(&pool->workers[index], &pool->workers[index + 1],
          (pool->count - index) * sizeof *pool->workers);
}

static void try_gpu(chooser *choice, const skw_plugin *from, uint32_t index) {
  skw_pool *pool = choice->pool;
  const size_t place = pool->count;
  skw_status status = add_device(choice, from, index);
  if (!choice->only_lists && pool->count > place && skw_worker_grids(&pool->workers[place])) {
    status = skw_worker_prove(&pool->workers[place]);
    if (status == SKW_OK && choice->settings->mode == SKW_MODE_AUTO)
      status = skw_worker_measure(&pool->workers[place]);
    if (status != SKW_OK) {
      skw_fail(status, "%s: %s", pool->workers[place].processor.label, skw_last_error());
      drop_worker(pool, place);
    }
  }
  if (status != SKW_OK) {
    SAY(choice, SKW_LOG_WARNING, "a GPU is left out: %s", skw_last_error());
    note_reason(choice, skw_last_error());
  }
}

/* The names are sorted, so CUDA gets a card before OpenCL does. */
static void add_all_gpus(chooser *choice, const skw_module_names *backends) {
  for (size_t i = 0; i < backends->count; i++) {
    skw_plugin from;
    if (!offers_gpu(choice, backends->names[i], &from))
      continue;
    for (uint32_t index = 0; index < from.devices; index++)
      if (skw_plugin_device(choice->context, &from, index).info.kind == SKW_DEVICE_GPU)
        try_gpu(choice, &from, index);
  }
}

/* A built-in GPU may well be slower than the processor around it. */
static skw_status keep_the_faster(chooser *choice) {
  skw_pool *pool = choice->pool;
  double gpus = 0;
  for (size_t i = 0; i < pool->count; i++)
    gpus += pool->workers[i].throughput;
  if (gpus == 0)
    return SKW_OK;
  skw_worker *cpu = NULL;
  SKW_TRY(skw_pool_add_cpu(choice->context, pool, &cpu));
  SKW_TRY(skw_worker_measure(cpu));
  if (gpus >= cpu->throughput) {
    drop_worker(pool, pool->count - 1);
    return SKW_OK;
  }
  SAY(choice, SKW_LOG_INFO,
      "The CPU is faster than the GPU here: %.3g against %.3g million samples a second",
      1e-6 * cpu->throughput, 1e-6 * gpus);
  while (pool->count > 1)
    drop_worker(pool, 0);
  return SKW_OK;
}

static bool is_all(const item *given) {
  return given->index < 0 && strcmp(given->name, "all") == 0;
}

/* The named backend's devices, or else every GPU, of which there may be none. */
static skw_status add_everything(chooser *choice, const skw_module_names *backends) {
  if (choice->settings->backend)
    return add_backend(choice, choice->settings->backend);
  add_all_gpus(choice, backends);
  return SKW_OK;
}

/* Bare numbers belong to `backend`. */
static skw_status add_list(chooser *choice, const skw_module_names *backends, const char *backend) {
  for (const char *list = choice->settings->devices; *list;) {
    item next;
    skw_plugin from;
    SKW_TRY(take_item(choice, &list, &next));
    if (is_all(&next)) {
      SKW_TRY(add_everything(choice, backends));
      continue;
    }
    const char *name = *next.name ? next.name : backend;
    if (!name)
      return skw_fail(SKW_ERROR_DEVICE, "%s: device %ld needs a GPU, and none is usable (%s)",
                      choice->settings->given[SKW_SET_DEVICES].origin, next.index, choice->reasons);
    if (next.index < 0) {
      SKW_TRY(add_backend(choice, name));
      continue;
    }
    SKW_TRY(skw_plugin_load(choice->context, name, &from));
    SKW_TRY(add_device(choice, &from, (uint32_t)next.index));
  }
  return SKW_OK;
}

static skw_status add_listed(chooser *choice, const skw_module_names *backends) {
  const skw_settings *settings = choice->settings;
  bool numbers = false, names = false, names_backend = false;
  for (const char *list = settings->devices; *list;) {
    item next;
    SKW_TRY(take_item(choice, &list, &next));
    *(*next.name ? &names : &numbers) = true;
    names_backend |=
        is_all(&next) || (settings->backend && strcmp(next.name, settings->backend) == 0);
  }
  const skw_setting *given = &settings->given[SKW_SET_DEVICES];
  if (settings->backend && !numbers && !names_backend) {
    if (given->source < settings->given[SKW_SET_BACKEND].source)
      return add_backend(choice, settings->backend);
    if (given->source == settings->given[SKW_SET_BACKEND].source)
      return skw_fail(SKW_ERROR_ARGUMENT, "%s: none is of the backend %s", given->origin,
                      settings->backend);
  }
  const char *backend = settings->backend;
  skw_plugin from;
  for (size_t i = 0; numbers && !backend && i < backends->count; i++)
    if (offers_gpu(choice, backends->names[i], &from))
      backend = backends->names[i];
  /* A pipeline gives the same numbers to its machines with GPUs and without. */
  if (!backend && !names && given->source != SKW_FROM_CALLER) {
    SAY(choice, SKW_LOG_WARNING, "%s lists GPUs, but none is usable", given->origin);
    return SKW_OK;
  }
  const skw_status status = add_list(choice, backends, backend);
  if (status == SKW_OK || names || settings->backend || settings->mode != SKW_MODE_HYBRID)
    return status;
  SAY(choice, SKW_LOG_WARNING, "a GPU is left out: %s", skw_last_error());
  return SKW_OK;
}

static bool has_gpu(const skw_pool *pool) {
  for (size_t i = 0; i < pool->count; i++)
    if (pool->workers[i].processor.info.kind == SKW_DEVICE_GPU)
      return true;
  return false;
}

static skw_status add_chosen(chooser *choice) {
  const skw_settings *settings = choice->settings;
  skw_module_names backends;
  skw_module_list("backend", &backends);
  if (settings->devices)
    return add_listed(choice, &backends);
  if (settings->backend)
    return add_backend(choice, settings->backend);
  if (settings->mode != SKW_MODE_CPU)
    add_all_gpus(choice, &backends);
  return settings->mode == SKW_MODE_AUTO ? keep_the_faster(choice) : SKW_OK;
}

void skw_pool_list_gpus(skw_context *context, skw_gpu_list *list) {
  skw_pool pool = {0};
  (void)add_chosen(&(chooser){context, skw_context_settings(context), &pool, .only_lists = true});
  list->count = 0;
  for (size_t i = 0; i < pool.count; i++) {
    const skw_processor *processor = &pool.workers[i].processor;
    const char *address = processor->info.pci_address;
    if (processor->info.kind != SKW_DEVICE_GPU || *processor->info.problem)
      continue;
    size_t partition = 0;
    for (size_t before = 0; before < i; before++)
      partition += strcmp(pool.workers[before].processor.info.pci_address, address) == 0;
    skw_listed_gpu *gpu = &list->items[list->count++];
    *gpu = (skw_listed_gpu){.numa_node = processor->numa_node};
    (void)snprintf(gpu->label, sizeof gpu->label, "%s", processor->label);
    (void)snprintf(gpu->identity, sizeof gpu->identity, "%s/%u",
                   *address ? address : processor->label, (unsigned)partition);
  }
}

skw_status skw_pool_choose(skw_context *context, skw_pool *pool) {
  const skw_settings *settings = skw_context_settings(context);
  chooser choice = {.context = context, .settings = settings, .pool = pool};
  SKW_TRY(add_chosen(&choice));
  const char *origin = settings->given[SKW_SET_MODE].origin;
  const char *reasons = *choice.reasons ? choice.reasons : "no such device was found or chosen";
  if (settings->mode == SKW_MODE_GPU && !has_gpu(pool))
    return skw_fail(SKW_ERROR_DEVICE, "%s gpu needs a GPU (%s); see `skyweft devices`", origin,
                    reasons);
  if (settings->mode == SKW_MODE_HYBRID && pool->count == 0)
    skw_log(context, SKW_LOG_WARNING, "%s hybrid has no GPU, so the CPU works alone (%s)", origin,
            reasons);
  skw_worker *cpu = NULL;
  if (settings->mode == SKW_MODE_HYBRID || pool->count == 0)
    SKW_TRY(skw_pool_add_cpu(context, pool, &cpu));
  return SKW_OK;
}
