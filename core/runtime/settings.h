/* A context's settings: from the caller, then the environment, then a YAML file. */
#ifndef SKW_RUNTIME_SETTINGS_H
#define SKW_RUNTIME_SETTINGS_H

#include <stdbool.h>

#include "skyweft/context.h"

enum { SKW_MOST_THREADS = 4096 };

typedef enum skw_setting_key {
  SKW_SET_THREADS,
  SKW_SET_BACKEND,
  SKW_SET_DEVICES,
  SKW_SET_MODE,
  SKW_SET_GPU_MEMORY,
  SKW_SET_GPU_ENABLED,
  SKW_SET_GRIDDER,
  SKW_SET_MEMORY_PERCENT,
  SKW_SET_MEMORY_BYTES,
  SKW_SET_TOPOLOGY,
  SKW_SETTING_COUNT
} skw_setting_key;

/* From the weakest to the strongest. */
typedef enum skw_setting_source {
  SKW_FROM_DEFAULT,
  SKW_FROM_FILE,
  SKW_FROM_ENVIRONMENT,
  SKW_FROM_CALLER
} skw_setting_source;

typedef struct skw_setting {
  skw_setting_source source;
  char text[1024];  /* trimmed; empty by default */
  char origin[512]; /* for messages: the flag, the variable, or the file and line */
  bool of_pipeline; /* it came under the DSA-110 pipeline's name for it */
} skw_setting;

typedef enum skw_device_mode {
  SKW_MODE_AUTO,
  SKW_MODE_CPU,
  SKW_MODE_GPU,
  SKW_MODE_HYBRID
} skw_device_mode;

typedef struct skw_settings {
  skw_setting given[SKW_SETTING_COUNT];
  /* What the texts mean. Zero or NULL stands for no limit, or no wish. */
  int threads;
  const char *backend, *devices, *gridder, *topology;
  skw_device_mode mode;
  double gpu_fraction, memory_percent;
  uint64_t gpu_bytes, memory_bytes;
} skw_settings;

/* `settings` starts zeroed, and must not move: it points into itself. Where two settings contradict
 * each other, the one from the weaker source is dropped. */
skw_status skw_settings_resolve(const skw_context_options *options, skw_settings *settings);

const skw_settings *skw_context_settings(const skw_context *context);

/* For the file's reader. Names match in any case, with '_' for '-'. */
skw_status skw_settings_find(const char *name, skw_setting_key *key, bool *of_pipeline);
/* Takes the text unless it is blank, or the setting came from a source at least as strong. */
skw_status skw_settings_offer(skw_setting *setting, skw_setting_source source, const char *origin,
                              const char *text);
skw_status skw_settings_read_file(const char *path, skw_settings *settings);

#endif
