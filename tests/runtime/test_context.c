/* Contexts: options, log, timers, cancelling, and the limits that the host sets. */
#include <stdlib.h>

#include "runtime/host.h"
#include "support/support.h"

Test(context, defaults_need_no_options) {
  skw_context *context = NULL;
  ASSERT_OK(skw_context_create(NULL, &context));
  cr_assert_geq(skw_context_threads(context), 1);
  cr_assert_eq(skw_memory_budget(context), skw_host_memory(""));
  cr_assert_eq(skw_context_of(skw_context_services(context)), context);
  skw_context_destroy(context);
}

Test(context, options_may_be_shorter_or_longer) {
  struct {
    skw_context_options known;
    int unknown;
  } newer = {.known = {.struct_size = sizeof newer, .threads = 3}};
  skw_context *context = NULL;
  ASSERT_OK(skw_context_create(&newer.known, &context));
  skw_context_destroy(context);
  newer.unknown = 1;
  ASSERT_FAILS(skw_context_create(&newer.known, &context), SKW_ERROR_UNSUPPORTED, "newer");

  const skw_context_options older = {
      .struct_size = offsetof(skw_context_options, backend), .threads = 3, .gpu_memory = "unread"};
  ASSERT_OK(skw_context_create(&older, &context));
  cr_assert_eq(skw_context_threads(context), 3);
  skw_context_destroy(context);
  ASSERT_FAILS(skw_context_create(&(skw_context_options){0}, &context), SKW_ERROR_ARGUMENT,
               "struct_size");
}

Test(context, the_smaller_memory_limit_holds) {
  cr_assert_eq(skw_memory_budget(test_context_with(
                   (skw_context_options){.memory_percent = 50, .memory_bytes = 1 << 20})),
               1 << 20);
  cr_assert_eq(skw_memory_budget(test_context_with(
                   (skw_context_options){.memory_percent = 50, .memory_bytes = 1ULL << 60})),
               skw_host_memory("") / 2);
}

Test(context, cancelling_lasts_until_resumed) {
  const skw_services *services = skw_context_services(test_context());
  ASSERT_OK(services->check_cancelled(services));
  skw_context_cancel(test_context());
  ASSERT_FAILS(services->check_cancelled(services), SKW_ERROR_CANCELLED, "interrupted");
  skw_context_resume(test_context());
  ASSERT_OK(skw_check_cancelled(test_context()));
}

static void run_spans(skw_context *context) {
  for (int cycle = 0; cycle < 3; cycle++) {
    skw_span_begin(context, "clean");
    skw_span_end(context);
    skw_span_begin(context, "grid");
    skw_span_end(context);
  }
  skw_span_begin(context, "clean");
  skw_span_begin(context, "\"grid\"");
  skw_span_end(context);
  skw_span_end(context);
}

Test(spans, add_up_in_a_tree) {
  run_spans(test_context());
  skw_span_total totals[4];
  cr_assert_eq(skw_span_totals(test_context(), 0, totals, 4), 2);
  cr_assert(totals[0].calls == 4 && totals[1].calls == 3);
  cr_assert_eq(skw_span_totals(test_context(), 9, totals, 4), 3);
  cr_assert(totals[1].depth == 1 && totals[1].calls == 1 && totals[1].seconds <= totals[0].seconds);
  skw_log_spans(test_context());
  ASSERT_CONTAINS(test_log(), "1 x    \"grid\"");
}

Test(spans, the_trace_is_json) {
  skw_context *context = test_context_with((skw_context_options){.trace = test_path("t.json")});
  run_spans(context);
  ASSERT_OK(skw_context_finish(context));
  cr_assert_str_eq(test_shell_ok("python3 -c \"import json; print(sum(e['ph'] == 'X' for e in "
                                 "json.load(open('t.json'))['traceEvents']))\"")
                       .out,
                   "8\n");
}

Test(spans, a_trace_that_cannot_be_written_is_an_error) {
  skw_context_options options = {.struct_size = sizeof options, .trace = test_path("no/t.json")};
  skw_context *context = NULL;
  ASSERT_FAILS(skw_context_create(&options, &context), SKW_ERROR_OUTPUT, "no/t.json");
  context = test_context_with((skw_context_options){.trace = "/dev/full"});
  ASSERT_FAILS(skw_context_finish(context), SKW_ERROR_OUTPUT, "No space left");
}

Test(host, a_vector_path_can_be_forced) {
  skw_isa isa = SKW_ISA_AVX2;
  setenv("SKYWEFT_ISA", "Portable", 1);
  ASSERT_OK(skw_host_isa(&isa));
  cr_assert_eq(isa, SKW_ISA_PORTABLE);
  setenv("SKYWEFT_ISA", "mmx", 1);
  ASSERT_FAILS(skw_host_isa(&isa), SKW_ERROR_ARGUMENT, "SKYWEFT_ISA=mmx");
}

Test(host, cgroup_2_limits_come_from_any_ancestor) {
  test_shell_ok("mkdir -p proc/self sys/fs/cgroup/job/step && echo 0::/job/step >proc/self/cgroup "
                "&& cd sys/fs/cgroup/job && echo 50000000 >memory.max && echo max >step/memory.max "
                "&& echo max 100000 >cpu.max && echo 50000 100000 >step/cpu.max");
  cr_assert_eq(skw_host_memory(test_path("")), 50000000);
  cr_assert_eq(skw_host_threads(test_path("")), 1);
}

Test(host, cgroup_1_limits_inside_a_container) {
  test_shell_ok("mkdir -p proc/self sys/fs/cgroup/memory sys/fs/cgroup/cpu,cpuacct && "
                "printf '4:memory:/docker/a\\n3:cpu,cpuacct:/docker/a\\n' >proc/self/cgroup && "
                "cd sys/fs/cgroup && echo 70000000 >memory/memory.limit_in_bytes && cd cpu* && "
                "echo 100000 >cpu.cfs_quota_us && echo 100000 >cpu.cfs_period_us");
  cr_assert_eq(skw_host_memory(test_path("")), 70000000);
  cr_assert_eq(skw_host_threads(test_path("")), 1);
}

Test(host, gpus_and_nodes_are_seen_from_their_files) {
  test_shell_ok("mkdir -p dev/dri sys/devices/system/node && touch dev/dri/card0 && "
                "echo 0 >sys/devices/system/node/online");
  cr_assert(!skw_host_has_gpu(test_path("")) && !skw_host_has_numa(test_path("")));
  test_shell_ok("touch dev/dri/renderD128 && echo 0-1 >sys/devices/system/node/online");
  cr_assert(skw_host_has_gpu(test_path("")) && skw_host_has_numa(test_path("")));
}
