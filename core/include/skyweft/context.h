/* A context: the threads, devices and memory that work may use, and where it reports. */
#ifndef SKYWEFT_CONTEXT_H
#define SKYWEFT_CONTEXT_H

#include "skyweft/services.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One thread at a time may use a context. Different contexts are independent. */
typedef struct skw_context skw_context;

/* Zero or NULL leaves a setting to the environment, then to the YAML file, then to its default.
 * The strings are copied. docs/devices.md gives the names in the environment and in the file. */
typedef struct skw_context_options {
  size_t struct_size;
  int threads;            /* default: every core that the CPU mask and the cgroup allow */
  const char *backend;    /* "auto" (default), "cpu", "opencl", "cuda", or any plugin's name */
  const char *devices;    /* "all", "0,1" within the backend, or a mixture: "cuda:0,opencl:1,cpu" */
  const char *idg_mode;   /* "cpu", "gpu" (fails without one), or "hybrid" (GPUs and the CPU) */
  const char *gpu_memory; /* for each device, a fraction (default "0.9") or a size ("6GB") */
  double memory_percent;  /* of the host's memory, or of the cgroup's limit; default 100 */
  uint64_t memory_bytes;  /* of host memory; the smaller of the two limits holds */
  const char *config;     /* a YAML file of settings */
  const char *trace;      /* a Chrome trace is written to this file by skw_context_finish */

  /* Callbacks may come from any thread, but only one at a time. A message has no final newline. */
  void (*log)(void *user, skw_log_level level, const char *message);
  /* `done` runs from 0 to `total` within a stage; a total of 0 means that it is not known. */
  void (*progress)(void *user, const char *stage, double done, double total);
  void *user;

  /* A job's -gridder. "wgridder" means the CPU where only the environment or the file has a mode.
   */
  const char *gridder;
} skw_context_options;

/* Such as "0.1.0". */
SKW_EXPORT const char *skw_version(void);

/* Why the calling thread's last failed call failed. */
SKW_EXPORT const char *skw_last_error(void);

/* `options` may be NULL. Devices are opened when the first work needs them. */
SKW_EXPORT skw_status skw_context_create(const skw_context_options *options, skw_context **context);

/* Writes the trace, if one was asked for. */
SKW_EXPORT skw_status skw_context_finish(skw_context *context);

/* Destroy whatever was made with the context first. NULL is fine. */
SKW_EXPORT void skw_context_destroy(skw_context *context);

/* Makes running and later work return SKW_ERROR_CANCELLED, until skw_context_resume. Safe from a
 * signal handler, a callback or another thread. */
SKW_EXPORT void skw_context_cancel(skw_context *context);
SKW_EXPORT void skw_context_resume(skw_context *context);

#ifdef __cplusplus
}
#endif
#endif
