/* Settings from the caller, the environment and a YAML file. */
#include <stdlib.h>

#include "runtime/settings.h"
#include "support/support.h"

static skw_settings *settings;

static skw_status resolve(skw_context_options options) {
  settings = test_allocate(1, sizeof *settings);
  return skw_settings_resolve(&options, settings);
}

static skw_status resolve_file(const char *text) {
  return resolve((skw_context_options){.config = test_write_file("s.yaml", text)});
}

Test(settings, flags_then_the_environment_then_the_file) {
  setenv("SKYWEFT_CONFIG",
         test_write_file("s.yaml", "threads: 3\ngpu-mem: 0.3\nmem: 30\nabs-mem: 2\n"), 1);
  setenv("SKYWEFT_THREADS", "5", 1);
  setenv("PIPELINE_GPU_MEMORY_FRACTION", "0.5", 1);
  setenv("PIPELINE_GPU_GRIDDER", "IDG", 1);
  setenv("SKYWEFT_MEM", "", 1);
  ASSERT_OK(resolve((skw_context_options){.threads = 7}));
  cr_assert(settings->threads == 7 && settings->gpu_fraction == 0.5);
  cr_assert(settings->memory_percent == 30 && settings->memory_bytes == 2ULL << 30);
  cr_assert_str_eq(settings->gridder, "idg");
}

Test(settings, amounts_of_device_memory) {
  const struct {
    const char *text;
    double fraction, bytes;
  } good[] = {{"1", 1, 0}, {"75 %", 0.75, 0}, {"6GB", 1, 0x6p30}, {"1.5 mib", 1, 0x3p19}};
  for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
    ASSERT_OK(resolve((skw_context_options){.gpu_memory = good[i].text}));
    cr_assert(settings->gpu_fraction == good[i].fraction && settings->gpu_bytes == good[i].bytes);
  }
  const char *const bad[] = {"0", "8", "-1GB", "nan", "0,5", "6 apples", "1e30GB", "150%"};
  for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
    ASSERT_FAILS(resolve((skw_context_options){.gpu_memory = bad[i]}), SKW_ERROR_ARGUMENT,
                 "-gpu-mem: expected a fraction");
}

Test(settings, a_bad_value_names_its_source) {
  ASSERT_FAILS(resolve((skw_context_options){.threads = -1}), SKW_ERROR_ARGUMENT, "-j: expected");
  ASSERT_FAILS(resolve_file("\nmem: 101"), SKW_ERROR_ARGUMENT, "s.yaml, line 2: mem: expected");
  setenv("PIPELINE_GPU_IDG_MODE", "fast", 1);
  ASSERT_FAILS(resolve((skw_context_options){0}), SKW_ERROR_ARGUMENT,
               "PIPELINE_GPU_IDG_MODE: expected cpu, gpu or hybrid, not 'fast'");
}

Test(settings, of_two_that_contradict_the_stronger_wins) {
  ASSERT_FAILS(resolve((skw_context_options){.backend = "cpu", .idg_mode = "gpu"}),
               SKW_ERROR_ARGUMENT, "-idg-mode 'gpu' contradicts -backend 'cpu'");
  ASSERT_FAILS(resolve((skw_context_options){.idg_mode = "cpu", .devices = "0"}),
               SKW_ERROR_ARGUMENT, "contradicts");
  setenv("PIPELINE_GPU_IDG_MODE", "gpu", 1);
  ASSERT_OK(resolve((skw_context_options){.backend = "cpu"}));
  cr_assert_eq(settings->mode, SKW_MODE_AUTO);
  setenv("PIPELINE_GPU_IDG_MODE", "cpu", 1);
  ASSERT_OK(resolve_file("backend: cuda\ndevices: 1"));
  cr_assert(settings->mode == SKW_MODE_CPU && !settings->backend && !settings->devices);
}

Test(settings, a_file_takes_the_pipelines_names) {
  ASSERT_OK(resolve_file("gpu_enabled: true\ngpu_idg_mode: hybrid\ngpu_device_ids: [0, 1]\n"
                         "gpu_gridder: idg\ngpu_memory_fraction: 0.5"));
  cr_assert(settings->mode == SKW_MODE_HYBRID && settings->gpu_fraction == 0.5);
  cr_assert_str_eq(settings->devices, "0,1");
  cr_assert_str_eq(settings->gridder, "idg");
  ASSERT_OK(resolve_file("gpu_idg_mode: gpu\ngpu_gridder: wgridder"));
  cr_assert_eq(settings->mode, SKW_MODE_CPU);
  ASSERT_OK(resolve_file("idg-mode: gpu\ngridder: wgridder"));
  cr_assert_eq(settings->mode, SKW_MODE_GPU);
  ASSERT_FAILS(resolve_file("idg-mode: gpu\ngpu_idg_mode: cpu"), SKW_ERROR_INPUT, "already set");
  setenv("SKYWEFT_BACKEND", "cpu", 1);
  ASSERT_OK(resolve((skw_context_options){.idg_mode = "hybrid"}));
  cr_assert_null(settings->backend);
}

Test(settings, files_as_people_save_them) {
  const char *const files[] = {
      "backend: opencl\ndevices: 0,1\ngpu-mem: 0.5\n",
      "\xef\xbb\xbf# Mine\r\n\r\nBackend: OpenCL  \r\nDevices: [0, 1]\r\nGPU_MEM: '0.5' # half",
      "---\nbackend: \"opencl\"\nthreads:\nmem: ~\ndevices:\n  - 0\n  - 1\ngpu mem: 50%\n...\n",
      "{\"backend\": \"opencl\", \"devices\": [0, 1], \"gpu-mem\": 0.5}"};
  for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
    ASSERT_OK(resolve_file(files[i]));
    cr_assert_str_eq(settings->backend, "opencl");
    cr_assert_str_eq(settings->devices, "0,1");
    cr_assert(settings->gpu_fraction == 0.5 && settings->threads == 0);
  }
  ASSERT_OK(resolve_file("# nothing yet\n"));
}

Test(settings, a_bad_file_gives_the_line_and_the_cause) {
  ASSERT_FAILS(resolve_file("mem: 5\nthread: 2"), SKW_ERROR_ARGUMENT,
               "line 2: 'thread' is not a setting; they are threads, backend");
  ASSERT_FAILS(resolve_file("mem: 5\n\nMEM: 6"), SKW_ERROR_INPUT, "already set on line 1");
  ASSERT_FAILS(resolve_file("mem: 5\nbackend: 'cpu"), SKW_ERROR_INPUT, "line 2: not valid YAML");
  ASSERT_FAILS(resolve_file("backend:\n  name: cpu"), SKW_ERROR_INPUT, "line 2: expected a plain");
  ASSERT_FAILS(resolve_file("backend = cpu"), SKW_ERROR_INPUT, "of the form 'name: value'");
  ASSERT_FAILS(resolve_file(test_format("devices: %02000d", 1)), SKW_ERROR_INPUT, "too long");
  ASSERT_FAILS(resolve((skw_context_options){.config = test_path("none.yaml")}), SKW_ERROR_INPUT,
               "none.yaml: No such file");
  ASSERT_FAILS(resolve((skw_context_options){.config = test_path("")}), SKW_ERROR_INPUT,
               "Is a directory");
}
