#include "runtime/settings.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/error.h"

/* Where both variables are set, skyweft's own comes first. The second, and the aliases in a file,
 * are the DSA-110 pipeline's. */
static const struct {
  const char *name, *flag, *variables[2], *aliases[2];
} names[SKW_SETTING_COUNT] = {
    [SKW_SET_THREADS] = {"threads", "-j", {"SKYWEFT_THREADS"}, {NULL}},
    [SKW_SET_BACKEND] = {"backend", "-backend", {"SKYWEFT_BACKEND"}, {NULL}},
    [SKW_SET_DEVICES] = {"devices",
                         "-devices",
                         {"SKYWEFT_DEVICES", "PIPELINE_GPU_DEVICES"},
                         {"gpu-devices", "gpu-device-ids"}},
    [SKW_SET_MODE] = {"idg-mode",
                      "-idg-mode",
                      {"SKYWEFT_IDG_MODE", "PIPELINE_GPU_IDG_MODE"},
                      {"gpu-idg-mode"}},
    [SKW_SET_GPU_MEMORY] = {"gpu-mem",
                            "-gpu-mem",
                            {"SKYWEFT_GPU_MEM", "PIPELINE_GPU_MEMORY_FRACTION"},
                            {"gpu-memory-fraction"}},
    [SKW_SET_GPU_ENABLED] = {"gpu-enabled",
                             NULL,
                             {"SKYWEFT_GPU_ENABLED", "PIPELINE_GPU_ENABLED"},
                             {NULL}},
    [SKW_SET_GRIDDER] = {"gridder",
                         "-gridder",
                         {"SKYWEFT_GRIDDER", "PIPELINE_GPU_GRIDDER"},
                         {"gpu-gridder"}},
    [SKW_SET_MEMORY_PERCENT] = {"mem", "-mem", {"SKYWEFT_MEM"}, {NULL}},
    [SKW_SET_MEMORY_BYTES] = {"abs-mem", "-abs-mem", {"SKYWEFT_ABS_MEM"}, {NULL}},
    [SKW_SET_TOPOLOGY] = {"topology", NULL, {"SKYWEFT_TOPOLOGY"}, {NULL}},
};

static bool same_name(const char *typed, const char *name) {
  for (; *typed && *name; typed++, name++)
    if ((*typed == '_' || *typed == ' ' ? '-' : tolower((unsigned char)*typed)) != *name)
      return false;
  return *typed == *name;
}

static bool is_alias(const char *name, skw_setting_key key) {
  const char *const *aliases = names[key].aliases;
  return (aliases[0] && same_name(name, aliases[0])) || (aliases[1] && same_name(name, aliases[1]));
}

skw_status skw_settings_find(const char *name, skw_setting_key *key, bool *of_pipeline) {
  char known[256] = "";
  for (*key = 0; *key < SKW_SETTING_COUNT; ++*key) {
    *of_pipeline = is_alias(name, *key);
    if (*of_pipeline || same_name(name, names[*key].name))
      return SKW_OK;
    const size_t used = strlen(known);
    (void)snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", names[*key].name);
  }
  return skw_fail(SKW_ERROR_ARGUMENT, "'%s' is not a setting; they are %s", name, known);
}

skw_status skw_settings_offer(skw_setting *setting, skw_setting_source source, const char *origin,
                              const char *text) {
  if (!text || setting->source >= source)
    return SKW_OK;
  while (isspace((unsigned char)*text))
    text++;
  size_t length = strlen(text);
  while (length > 0 && isspace((unsigned char)text[length - 1]))
    length--;
  if (length == 0)
    return SKW_OK;
  if (length >= sizeof setting->text)
    return skw_fail(SKW_ERROR_ARGUMENT, "%s: the value is too long", origin);
  setting->source = source;
  (void)snprintf(setting->text, sizeof setting->text, "%.*s", (int)length, text);
  (void)snprintf(setting->origin, sizeof setting->origin, "%s", origin);
  return SKW_OK;
}

static skw_status gather(const skw_context_options *options, skw_settings *settings) {
  char threads[16], percent[32], bytes[32];
  (void)snprintf(threads, sizeof threads, "%d", options->threads);
  (void)snprintf(percent, sizeof percent, "%.10g", options->memory_percent);
  (void)snprintf(bytes, sizeof bytes, "%lluB", (unsigned long long)options->memory_bytes);
  const char *const given[SKW_SETTING_COUNT] = {
      [SKW_SET_THREADS] = options->threads ? threads : NULL,
      [SKW_SET_BACKEND] = options->backend,
      [SKW_SET_DEVICES] = options->devices,
      [SKW_SET_MODE] = options->idg_mode,
      [SKW_SET_GPU_MEMORY] = options->gpu_memory,
      [SKW_SET_GRIDDER] = options->gridder,
      [SKW_SET_MEMORY_PERCENT] = options->memory_percent != 0 ? percent : NULL,
      [SKW_SET_MEMORY_BYTES] = options->memory_bytes ? bytes : NULL,
  };
  for (skw_setting_key key = 0; key < SKW_SETTING_COUNT; key++) {
    skw_setting *setting = &settings->given[key];
    SKW_TRY(skw_settings_offer(setting, SKW_FROM_CALLER, names[key].flag, given[key]));
    for (int i = 0; i < 2 && names[key].variables[i] && !setting->source; i++) {
      SKW_TRY(skw_settings_offer(setting, SKW_FROM_ENVIRONMENT, names[key].variables[i],
                                 getenv(names[key].variables[i])));
      setting->of_pipeline = i == 1;
    }
  }
  const char *path = options->config ? options->config : getenv("SKYWEFT_CONFIG");
  return path && *path ? skw_settings_read_file(path, settings) : SKW_OK;
}

static skw_status refuse(const skw_setting *setting, const char *expected) {
  return skw_fail(SKW_ERROR_ARGUMENT, "%s: expected %s, not '%s'", setting->origin, expected,
                  setting->text);
}

/* The leading number, with `unit` left at what follows it and any spaces. */
static double read_number(const char *text, const char **unit) {
  char *end = NULL;
  const double number = strtod(text, &end);
  *unit = end + strspn(end, " ");
  return isfinite(number) ? number : 0;
}

/* Bytes in a unit such as B, G, GB or GiB, in powers of 1024; 0 if it is none. */
static double unit_bytes(const char *unit) {
  static const char prefixes[] = "kmgt";
  const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
  if (!prefix)
    return same_name(unit, "b");
  const bool whole = !unit[1] || same_name(unit + 1, "b") || same_name(unit + 1, "ib");
  return whole ? ldexp(1024, 10 * (int)(prefix - prefixes)) : 0;
}

static skw_status read_amounts(skw_settings *settings) {
  const char *unit = NULL;
  const skw_setting *setting = &settings->given[SKW_SET_THREADS];
  double number = read_number(setting->text, &unit);
  if (setting->source &&
      (*unit || number < 1 || number > SKW_MOST_THREADS || number != floor(number)))
    return refuse(setting, "a number of threads from 1 to 4096");
  settings->threads = (int)number;

  setting = &settings->given[SKW_SET_MEMORY_PERCENT];
  number = read_number(setting->source ? setting->text : "100", &unit);
  if ((*unit && !same_name(unit, "%")) || number <= 0 || number > 100)
    return refuse(setting, "a percentage above 0 and up to 100");
  settings->memory_percent = number;

  setting = &settings->given[SKW_SET_MEMORY_BYTES];
  number = read_number(setting->text, &unit);
  number *= unit_bytes(*unit ? unit : "GB");
  if (setting->source && (number < 1 || number > 0x1p62))
    return refuse(setting, "gigabytes, or a size such as 512MB");
  settings->memory_bytes = (uint64_t)number;

  setting = &settings->given[SKW_SET_GPU_MEMORY];
  number = read_number(setting->source ? setting->text : "0.9", &unit);
  const double fraction = !*unit ? number : same_name(unit, "%") ? number / 100 : 0;
  const double bytes = number * unit_bytes(unit);
  if ((fraction <= 0 || fraction > 1) && (bytes < 1 || bytes > 0x1p62))
    return refuse(setting, "a fraction up to 1, or a size such as 6GB");
  settings->gpu_fraction = fraction > 0 ? fraction : 1;
  settings->gpu_bytes = (uint64_t)bytes;
  return SKW_OK;
}

/* The position of the setting's text among `words`, which end with NULL; or -1. */
static int find_word(const skw_setting *setting, const char *const *words) {
  for (int i = 0; words[i]; i++)
    if (same_name(setting->text, words[i]))
      return i;
  return -1;
}

static void drop(skw_setting *setting) {
  setting->source = SKW_FROM_DEFAULT;
  setting->text[0] = 0;
}

/* Turning GPUs off overrides every wish for one that is no stronger. */
static skw_status apply_gpu_switch(skw_settings *settings) {
  static const char *const words[] = {"false", "no", "off", "0",    "true", "yes",
                                      "on",    "1",  "",    "auto", NULL};
  const skw_setting *enabled = &settings->given[SKW_SET_GPU_ENABLED];
  const int word = find_word(enabled, words);
  if (word < 0)
    return refuse(enabled, "true or false");
  if (word >= 4)
    return SKW_OK;
  for (skw_setting_key key = SKW_SET_BACKEND; key <= SKW_SET_MODE; key++)
    if (settings->given[key].source <= enabled->source)
      drop(&settings->given[key]);
  return skw_settings_offer(&settings->given[SKW_SET_MODE], enabled->source, enabled->origin,
                            "cpu");
}

static skw_status drop_weaker(skw_setting *a, skw_setting *b) {
  if (a->source == b->source)
    return skw_fail(SKW_ERROR_ARGUMENT, "%s '%s' contradicts %s '%s'", a->origin, a->text,
                    b->origin, b->text);
  drop(a->source < b->source ? a : b);
  return SKW_OK;
}

static bool is(const skw_setting *setting, const char *word) {
  return same_name(setting->text, word);
}

/* Pipelines keep their list of GPUs while they switch to the CPU. On one command line, to give
 * both is a mistake, unless the list is "all". */
static skw_status settle_devices(skw_setting *choice, skw_setting *devices) {
  if (!is(choice, "cpu") || !devices->source || is(devices, "cpu"))
    return SKW_OK;
  if (choice->source != devices->source ||
      (choice->source == SKW_FROM_CALLER && !is(devices, "all")))
    return drop_weaker(choice, devices);
  drop(devices);
  return SKW_OK;
}

static skw_status settle_contradictions(skw_settings *settings) {
  skw_setting *backend = &settings->given[SKW_SET_BACKEND], *mode = &settings->given[SKW_SET_MODE],
              *devices = &settings->given[SKW_SET_DEVICES];
  if (is(backend, "auto"))
    drop(backend);
  SKW_TRY(settle_devices(backend, devices));
  SKW_TRY(settle_devices(mode, devices));
  if (is(mode, "cpu") && backend->source && !is(backend, "cpu"))
    SKW_TRY(drop_weaker(mode, backend));
  if (is(mode, "gpu") && is(backend, "cpu"))
    SKW_TRY(drop_weaker(mode, backend));
  if (is(mode, "gpu") && is(devices, "cpu"))
    SKW_TRY(drop_weaker(mode, devices));
  /* What a stronger source has named is used, even if it is no GPU. */
  if (is(mode, "gpu") && backend->source > mode->source)
    drop(mode);
  if (is(mode, "hybrid") && is(backend, "cpu") && backend->source < mode->source)
    drop(backend);
  if (is(mode, "hybrid") && is(devices, "cpu") && devices->source < mode->source)
    drop(devices);
  return SKW_OK;
}

/* To WSClean and the pipeline, the mode is IDG's alone, and the other gridders mean the CPU: that
 * is how the pipeline falls back. Here they may use a GPU too, if one is asked for as strongly. */
static skw_status settle_gridder(skw_settings *settings) {
  static const char *const gridders[] = {"wgridder", "tuned-wgridder", "wstacking", "direct-ft",
                                         NULL};
  skw_setting *given = settings->given, *mode = &given[SKW_SET_MODE],
              *devices = &given[SKW_SET_DEVICES];
  const skw_setting *gridder = &given[SKW_SET_GRIDDER];
  if (find_word(gridder, gridders) < 0 || !(is(mode, "gpu") || is(mode, "hybrid")) ||
      mode->source > gridder->source || (mode->source == gridder->source && !mode->of_pipeline))
    return SKW_OK;
  drop(mode);
  if (given[SKW_SET_BACKEND].source || devices->source > gridder->source ||
      (devices->source == gridder->source && !devices->of_pipeline))
    return SKW_OK;
  drop(devices);
  return skw_settings_offer(mode, gridder->source, gridder->origin, "cpu");
}

static const char *lower_case_or_null(skw_setting *setting) {
  for (char *letter = setting->text; *letter; letter++)
    *letter = (char)tolower((unsigned char)*letter);
  return setting->source ? setting->text : NULL;
}

skw_status skw_settings_resolve(const skw_context_options *options, skw_settings *settings) {
  static const char *const modes[] = {"", "cpu", "gpu", "hybrid", NULL};
  skw_setting *given = settings->given;
  SKW_TRY(gather(options, settings));
  SKW_TRY(read_amounts(settings));
  if (find_word(&given[SKW_SET_MODE], modes) < 0)
    return refuse(&given[SKW_SET_MODE], "cpu, gpu or hybrid");
  SKW_TRY(apply_gpu_switch(settings));
  SKW_TRY(settle_contradictions(settings));
  SKW_TRY(settle_gridder(settings));
  settings->mode = (skw_device_mode)find_word(&given[SKW_SET_MODE], modes);
  settings->backend = lower_case_or_null(&given[SKW_SET_BACKEND]);
  settings->devices = lower_case_or_null(&given[SKW_SET_DEVICES]);
  settings->gridder = lower_case_or_null(&given[SKW_SET_GRIDDER]);
  settings->topology = given[SKW_SET_TOPOLOGY].source ? given[SKW_SET_TOPOLOGY].text : NULL;
  return SKW_OK;
}
