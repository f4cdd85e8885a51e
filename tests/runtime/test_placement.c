/* NUMA placement, on a recorded machine with two sockets and a GPU on each, and on the real one. */
#include <hwloc.h>
#include <stdlib.h>

#include "runtime/placement.h"
#include "runtime/rig.h"

#define TWO_SOCKETS SKW_SOURCE_DIR "/tests/runtime/two_sockets.xml"

Test(placement, each_gpu_gets_the_cpus_of_its_socket) {
  fake_install("fake")->count = 2;
  setenv("SKYWEFT_TOPOLOGY", TWO_SOCKETS, 1);
  skw_context *context = test_context_with((skw_context_options){.backend = "fake"});
  rig_set_speeds(context, (double[]){1e6, 1e6});
  ASSERT_OK(rig_run(context));
  for (int gpu = 0; gpu < 2; gpu++) {
    const int node = skw_context_pool(context)->workers[gpu].processor.numa_node;
    cpu_set_t cpus;
    cr_assert(node == gpu && skw_placement_cpus(skw_context_placement(context), node, &cpus));
    cr_assert(CPU_COUNT(&cpus) == 4 && CPU_ISSET(4 * gpu, &cpus));
  }
  ASSERT_CONTAINS(test_shell_ok("skyweft devices -backend cpu").out, "0000:01:00.0, NUMA node 0");
  cr_assert_eq(skw_placement_node_of_device(skw_context_placement(context), "0000:42:00.0"), -1);
}

Test(placement, teams_spread_evenly_and_small_ones_stay_free) {
  skw_placement *placement = NULL;
  ASSERT_OK(skw_placement_create(TWO_SOCKETS, &placement));
  for (int thread = 0; thread < 6; thread++)
    cr_assert_eq(skw_placement_node_of_thread(placement, thread, 6), thread / 3);
  cr_assert_eq(skw_placement_node_of_thread(placement, 1, 3), -1);
  skw_placement_destroy(placement);
  ASSERT_FAILS(skw_placement_create(test_write_file("bad.xml", "<no"), &placement), SKW_ERROR_INPUT,
               "bad.xml");
}

/* One CPU in each node. */
static void write_machine(int nodes) {
  hwloc_topology_t topology = NULL;
  cr_assert(hwloc_topology_init(&topology) == 0 &&
            hwloc_topology_set_synthetic(topology, test_format("pack:%d [numa] pu:1", nodes)) ==
                0 &&
            hwloc_topology_load(topology) == 0 &&
            hwloc_topology_export_xml(topology, test_path("machine.xml"), 0) == 0);
  hwloc_topology_destroy(topology);
}

/* With HWLOC_THISSYSTEM a recorded machine binds for real. */
Test(placement, binding_stays_inside_the_mask_and_is_undone) {
  cpu_set_t before, during, after;
  cr_assert(sched_getaffinity(0, sizeof before, &before) == 0);
  int first = 0;
  while (!CPU_ISSET(first, &before))
    first++;
  write_machine(first + 2);
  setenv("HWLOC_THISSYSTEM", "1", 1);
  skw_placement *placement = NULL;
  ASSERT_OK(skw_placement_create(test_path("machine.xml"), &placement));
  skw_binding binding;
  skw_placement_enter(placement, first, &binding);
  cr_assert(sched_getaffinity(0, sizeof during, &during) == 0);
  cr_assert(CPU_COUNT(&during) == 1 && CPU_ISSET(first, &during));

  /* Now the mask is that one CPU, so the next node is out of bounds. */
  skw_placement *narrow = NULL;
  ASSERT_OK(skw_placement_create(test_path("machine.xml"), &narrow));
  cr_assert(!skw_placement_cpus(narrow, first + 1, &after));
  skw_placement_destroy(narrow);

  skw_placement_leave(&binding);
  cr_assert(sched_getaffinity(0, sizeof after, &after) == 0 && CPU_EQUAL(&before, &after));
  skw_placement_destroy(placement);
}
