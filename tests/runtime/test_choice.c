/* Which devices are used, and what happens when they fail. */
#include <stdlib.h>
#include <unistd.h>

#include "runtime/host.h"
#include "runtime/rig.h"

static fake_machine *machine;

static void set_up(void) {
  /* Hides any real GPU. */
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  setenv("OCL_ICD_VENDORS", test_path(""), 1);
  machine = fake_install("fake");
}

TestSuite(choice, .init = set_up);
TestSuite(faults, .init = set_up);

/* The devices chosen, or the error. */
static const char *choose(skw_context_options options) {
  skw_context *context = test_context_with(options);
  const skw_processor *primary = NULL;
  const char *result = skw_primary(context, &primary) == SKW_OK
                           ? test_format("%s", skw_device_summary(context))
                           : test_format("error: %s", skw_last_error());
  skw_pool_close(skw_context_pool(context));
  return result;
}

#define CHOOSE(...) choose((skw_context_options){__VA_ARGS__})

static void assert_choice(const char *found, const char *expected) {
  cr_assert(strcmp(found, expected) == 0, "\"%s\", not \"%s\"", found, expected);
}

Test(choice, auto_takes_every_fast_gpu_once_and_says_so) {
  machine->count = fake_install("twin")->count = 2;
  assert_choice(CHOOSE(0), "fake:0, fake:1");
  ASSERT_CONTAINS(test_log(), "Using fake:1 (Fake \"card\", up to 0.9 GB)");
  ASSERT_CONTAINS(test_log(), "twin:0 is the same device as fake:0");
  assert_choice(CHOOSE(.devices = "twin:1 fake:1;fake:0,fake:0"), "twin:1, fake:0");
}

Test(choice, auto_prefers_the_cpu_to_a_slower_gpu) {
  machine->cards[0].is_slow = true;
  assert_choice(CHOOSE(.threads = 1), "cpu");
  ASSERT_CONTAINS(test_log(), "The CPU is faster");
}

Test(choice, a_cpu_behind_another_backend_is_used_only_by_name) {
  machine->cards[0].is_not_a_gpu = true;
  assert_choice(CHOOSE(0), "cpu");
  assert_choice(CHOOSE(.backend = "Fake"), "fake:0");
  ASSERT_CONTAINS(CHOOSE(.idg_mode = "gpu"), "fake: none of its devices is a GPU");
  ASSERT_CONTAINS(CHOOSE(.backend = "fake", .idg_mode = "gpu"), "-idg-mode gpu needs a GPU");
}

Test(choice, auto_loads_no_gpu_library_without_a_gpu) {
  machine->count = 0;
  assert_choice(CHOOSE(0), "cpu");
  const char *maps = test_shell_ok("cat /proc/%d/maps", (int)getpid()).out;
  ASSERT_CONTAINS(maps, "skyweft-backend-cpu");
  cr_assert(skw_host_has_gpu("") || (!strstr(maps, "libOpenCL") && !strstr(maps, "libcuda")));
}

Test(choice, auto_starts_no_driver_for_a_short_job) {
  test_shell_ok("skyweft simulate -times 1 sky.uvfits");
  const char *job =
      "FAKE_CARDS=0 skyweft -dry-run -verbose -j 1 -scale 5asec -size %s sky.uvfits 2>&1";
  ASSERT_CONTAINS(test_shell_ok(job, "256 256").out, "too little to start a GPU for");
  cr_assert_null(strstr(test_shell_ok(job, "4096 4096 -niter 9 -mgain 0.8").out, "too little"));
}

Test(choice, the_modes) {
  assert_choice(CHOOSE(.idg_mode = "cpu"), "cpu");
  assert_choice(CHOOSE(.idg_mode = "gpu"), "fake:0");
  assert_choice(CHOOSE(.idg_mode = "hybrid"), "fake:0, cpu");
  machine->count = 0;
  ASSERT_CONTAINS(CHOOSE(.idg_mode = "gpu"), "the fake driver is too old");
  cr_assert_null(strstr(test_log(), "warning"));
  assert_choice(CHOOSE(.idg_mode = "hybrid"), "cpu");
  ASSERT_CONTAINS(test_log(), "warning: -idg-mode hybrid has no GPU");
}

Test(choice, lists_of_devices) {
  machine->count = 2;
  assert_choice(CHOOSE(.devices = "1"), "fake:1");
  assert_choice(CHOOSE(.backend = "fake", .devices = "1, 0, cpu"), "fake:1, fake:0, cpu");
  ASSERT_CONTAINS(CHOOSE(.devices = "2"), "fake has no device 2");
  const char *const malformed[] = {"fake:", "1x", "fake:-1", ":1", ",", "99999999999"};
  for (size_t i = 0; i < sizeof malformed / sizeof *malformed; i++)
    ASSERT_CONTAINS(CHOOSE(.devices = malformed[i]), "error: -devices: expected items");
  ASSERT_CONTAINS(CHOOSE(.backend = "fake", .devices = "cpu"), "none is of the backend");
  machine->count = 0;
  ASSERT_CONTAINS(CHOOSE(.devices = "0"), "error: -devices: device 0 needs a GPU");
}

Test(choice, all_is_every_gpu_however_slow) {
  machine->count = 2;
  machine->cards[0].is_slow = machine->cards[1].is_slow = true;
  assert_choice(CHOOSE(.devices = "all,cpu"), "fake:0, fake:1, cpu");
  assert_choice(CHOOSE(.devices = "all", .backend = "cpu"), "cpu");
  setenv("PIPELINE_GPU_DEVICES", "All", 1);
  assert_choice(CHOOSE(.config = test_write_file("s.yaml", "devices: 1")), "fake:0, fake:1");
  assert_choice(CHOOSE(.backend = "fake"), "fake:0, fake:1");
  assert_choice(CHOOSE(.idg_mode = "hybrid"), "fake:0, fake:1, cpu");
  assert_choice(CHOOSE(.idg_mode = "cpu"), "cpu");
  machine->count = 0;
  assert_choice(CHOOSE(0), "cpu");
  cr_assert_null(strstr(test_log(), "warning"));
}

Test(choice, the_pipeline_falls_back_to_the_cpu_by_its_gridder) {
  setenv("PIPELINE_GPU_DEVICES", "0", 1);
  setenv("PIPELINE_GPU_GRIDDER", "idg", 1);
  setenv("PIPELINE_GPU_IDG_MODE", "gpu", 1);
  assert_choice(CHOOSE(0), "fake:0");
  assert_choice(CHOOSE(.gridder = "wgridder"), "cpu");
  assert_choice(CHOOSE(.gridder = "wgridder", .idg_mode = "gpu"), "fake:0");
  assert_choice(CHOOSE(.gridder = "wgridder", .devices = "0"), "fake:0");
  assert_choice(CHOOSE(.gridder = "wgridder", .backend = "fake"), "fake:0");
  setenv("PIPELINE_GPU_GRIDDER", "wstacking", 1);
  assert_choice(CHOOSE(0), "cpu");
  assert_choice(CHOOSE(.gridder = "idg"), "fake:0");
  setenv("SKYWEFT_IDG_MODE", "gpu", 1);
  assert_choice(CHOOSE(0), "fake:0");
  machine->cards[0].is_not_a_gpu = true;
  assert_choice(CHOOSE(.backend = "fake"), "fake:0");
  test_shell_ok("skyweft simulate -times 1 -channels 1 a.ms");
  for (int i = 0; i < 2; i++)
    test_shell_ok("skyweft -size 32 32 -scale 9asec %s a.ms",
                  i ? "-use-wgridder" : "-gridder wgridder");
}

Test(choice, the_pipelines_variables) {
  machine->count = 2;
  setenv("PIPELINE_GPU_DEVICES", "1", 1);
  setenv("PIPELINE_GPU_IDG_MODE", "hybrid", 1);
  assert_choice(CHOOSE(0), "fake:1, cpu");
  assert_choice(CHOOSE(.backend = "cpu"), "cpu");
  setenv("PIPELINE_GPU_ENABLED", "False", 1);
  assert_choice(CHOOSE(0), "cpu");
  assert_choice(CHOOSE(.backend = "fake"), "fake:0, fake:1");
  setenv("PIPELINE_GPU_ENABLED", "true", 1);
  machine->count = 0;
  assert_choice(CHOOSE(0), "cpu");
  ASSERT_CONTAINS(test_log(), "warning: PIPELINE_GPU_DEVICES lists GPUs, but none is usable");
}

Test(faults, a_named_backend_opens_or_fails) {
  ASSERT_CONTAINS(CHOOSE(.backend = "absent"), "'absent' is not installed");
  machine->cards[0].fails_to_open = true;
  assert_choice(CHOOSE(.backend = "fake"), "error: fake:0: the fake device is busy");
  assert_choice(CHOOSE(.backend = "fake", .idg_mode = "hybrid"),
                "error: fake:0: the fake device is busy");
  machine->cards[0].problem = "no kernel image for this card";
  assert_choice(CHOOSE(.backend = "fake"), "error: fake:0: no kernel image for this card");
}

Test(faults, auto_warns_of_a_gpu_that_does_not_work) {
  machine->count = 2;
  machine->cards[0].fails_to_open = true;
  machine->cards[1].launches_to_failure = 1;
  assert_choice(CHOOSE(0), "cpu");
  ASSERT_CONTAINS(test_log(), "warning: a GPU is left out: fake:0: the fake device is busy");
  ASSERT_CONTAINS(test_log(), "warning: a GPU is left out: fake:1: the launch failed");
}

Test(faults, a_named_backend_fails_with_its_device) {
  skw_context *context = test_context_with((skw_context_options){.backend = "fake"});
  for (int launch = 1; launch <= 4; launch++) {
    machine->cards[0].launches_to_failure = launch;
    ASSERT_FAILS(rig_run(context), SKW_ERROR_DEVICE, "fake:0: the launch failed");
  }
}

Test(faults, gpu_mode_fails_if_one_of_two_is_lost) {
  machine->count = 2;
  skw_context *context = test_context_with((skw_context_options){.idg_mode = "gpu"});
  rig_set_speeds(context, (double[]){1e6, 1e6});
  machine->cards[1].launches_to_loss = 2;
  ASSERT_FAILS(rig_run(context), SKW_ERROR_DEVICE, "fake:1: the device was lost");
}

static void survive_in_hybrid_mode(const char *cause, int *countdown, int calls) {
  skw_context *context = test_context_with((skw_context_options){.idg_mode = "hybrid"});
  const size_t logged = strlen(test_log());
  rig_set_speeds(context, (double[]){2e6, 1e6});
  *countdown = calls;
  ASSERT_OK(rig_run(context));
  ASSERT_CONTAINS(
      test_log() + logged,
      test_format("warning: fake:0 failed, and the work goes on without it: %s", cause));
  assert_choice(skw_device_summary(context), "cpu");
  skw_pool_close(skw_context_pool(context));
  machine->cards[0].lost = false;
}

Test(faults, hybrid_mode_carries_on) {
  for (int launch = 1; launch <= 3; launch++)
    survive_in_hybrid_mode("the device was lost", &machine->cards[0].launches_to_loss, launch);
  survive_in_hybrid_mode("the launch failed", &machine->cards[0].launches_to_failure, 2);
}

Test(faults, hybrid_mode_carries_on_without_device_memory) {
  skw_context *context = test_context_with((skw_context_options){.idg_mode = "hybrid"});
  rig_set_speeds(context, (double[]){2e6, 1e6});
  machine->cards[0].taken_by_others = machine->cards[0].limit;
  ASSERT_OK(rig_run(context));
  ASSERT_CONTAINS(test_log(), "goes on without it: the fake device is full");
}
