/* The flags and the log that the subcommands about devices share. */
#ifndef SKW_CLI_DEVICE_FLAGS_H
#define SKW_CLI_DEVICE_FLAGS_H

#include "cli/commands.h"
#include "runtime/context.h"

/* Table entries for a struct whose first field is a skw_context_options. */
// clang-format off
#define SKW_DEVICE_FLAG(name, value, help, kind, field) \
  {name, value, help, kind, offsetof(skw_context_options, field), 0, 0, NULL}
#define SKW_DEVICE_FLAGS \
  SKW_DEVICE_FLAG("backend", "NAME", "Use this backend alone.", SKW_OPTION_TEXT, backend), \
  SKW_DEVICE_FLAG("devices", "LIST", "Use these devices, as in cuda:0,opencl:1,cpu.", SKW_OPTION_TEXT, devices), \
  SKW_DEVICE_FLAG("j", "THREADS", "Threads on the host. Default: all the cores allowed.", SKW_OPTION_INTEGER, threads), \
  SKW_DEVICE_FLAG("gpu-mem", "AMOUNT", "For each device, a fraction or a size. Default: 0.9.", SKW_OPTION_TEXT, gpu_memory), \
  SKW_DEVICE_FLAG("config", "FILE", "Read settings from a YAML file.", SKW_OPTION_TEXT, config), \
  SKW_DEVICE_FLAG("trace", "FILE", "Write a Chrome trace.", SKW_OPTION_TEXT, trace)
// clang-format on

/* Parses the arguments into such a struct, and calls `run` with a context made from it. Warnings go
 * to standard error. */
skw_status skw_run_with_context(const skw_option_table *table, skw_words arguments, void *settings,
                                skw_status (*run)(skw_context *context, void *settings));

#endif
