#include "runtime/placement.h"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <omp.h>

#include "runtime/host.h"

struct skw_placement {
  hwloc_topology_t topology;
  cpu_set_t mask, whole_mask; /* they differ once it has been narrowed */
  bool real, narrowed;
  int spread_threads;
};

static bool load_topology(skw_placement *placement, const char *file) {
  if (hwloc_topology_init(&placement->topology) != 0)
    return false;
  hwloc_topology_t topology = placement->topology;
  /* These would load every vendor's driver. Devices are matched by PCI address instead. */
  static const char *const slow[] = {"opencl", "gl", "cuda", "nvml", "rsmi", "levelzero"};
  for (size_t i = 0; !file && i < sizeof slow / sizeof *slow; i++)
    (void)hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                        slow[i]);
  (void)hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  if ((file && hwloc_topology_set_xml(topology, file) != 0) || hwloc_topology_load(topology) != 0)
    return false;
  placement->real = hwloc_topology_is_thissystem(topology);
  if (placement->real)
    return sched_getaffinity(0, sizeof placement->mask, &placement->mask) == 0;
  return hwloc_cpuset_to_glibc_sched_affinity(topology, hwloc_topology_get_allowed_cpuset(topology),
                                              &placement->mask, sizeof placement->mask) == 0;
}

skw_status skw_placement_create(const char *topology, skw_placement **placement) {
  *placement = NULL;
  if (!topology && !skw_host_has_numa(""))
    return SKW_OK;
  skw_placement *created = skw_allocate_zeroed(1, sizeof *created);
  if (!created)
    return SKW_ERROR_MEMORY;
  if (load_topology(created, topology)) {
    *placement = created;
    return SKW_OK;
  }
  skw_placement_destroy(created);
  if (topology)
    return skw_fail(SKW_ERROR_INPUT, "cannot read the hwloc topology in %s", topology);
  return SKW_OK; /* the kernel's own placement will do */
}

void skw_placement_destroy(skw_placement *placement) {
  if (!placement)
    return;
  if (placement->narrowed) {
    placement->mask = placement->whole_mask;
    (void)sched_setaffinity(0, sizeof placement->mask, &placement->mask);
  }
  if (placement->spread_threads > 0) {
#pragma omp parallel num_threads(placement->spread_threads)
    if (omp_get_thread_num() > 0)
      (void)sched_setaffinity(0, sizeof placement->mask, &placement->mask);
  }
  if (placement->topology)
    hwloc_topology_destroy(placement->topology);
  skw_release(placement);
}

static int allowed_cpus(const skw_placement *placement, hwloc_obj_t node, cpu_set_t *cpus) {
  (void)hwloc_cpuset_to_glibc_sched_affinity(placement->topology, node->cpuset, cpus, sizeof *cpus);
  CPU_AND(cpus, cpus, &placement->mask);
  return CPU_COUNT(cpus);
}

bool skw_placement_cpus(const skw_placement *placement, int node, cpu_set_t *cpus) {
  if (!placement || node < 0)
    return false;
  hwloc_obj_t found = hwloc_get_numanode_obj_by_os_index(placement->topology, (unsigned)node);
  return found && allowed_cpus(placement, found, cpus) > 0;
}

static hwloc_obj_t next_node(const skw_placement *placement, hwloc_obj_t node) {
  return hwloc_get_next_obj_by_type(placement->topology, HWLOC_OBJ_NUMANODE, node);
}

void skw_placement_mask(const skw_placement *placement, cpu_set_t *cpus) {
  CPU_ZERO(cpus);
  if (placement)
    *cpus = placement->mask;
  else
    (void)sched_getaffinity(0, sizeof *cpus, cpus);
}

uint64_t skw_placement_nodes(const skw_placement *placement) {
  if (!placement)
    return UINT64_MAX;
  uint64_t nodes = 0;
  cpu_set_t cpus;
  for (hwloc_obj_t node = NULL; (node = next_node(placement, node));)
    if (node->os_index < 64 && allowed_cpus(placement, node, &cpus) > 0)
      nodes |= (uint64_t)1 << node->os_index;
  return nodes;
}

void skw_placement_narrow(skw_placement *placement, size_t part, size_t parts) {
  if (!placement || parts == 1 || omp_get_proc_bind() != omp_proc_bind_false)
    return;
  /* Positions along the mask, in units of 1 / parts of a CPU. */
  const size_t total = (size_t)CPU_COUNT(&placement->mask), first = part * total;
  size_t position = 0;
  cpu_set_t cpus, seen, kept;
  CPU_ZERO(&seen);
  CPU_ZERO(&kept);
  for (hwloc_obj_t node = NULL; (node = next_node(placement, node));) {
    (void)allowed_cpus(placement, node, &cpus);
    CPU_OR(&seen, &seen, &cpus); /* two kinds of memory may have the same CPUs */
    const size_t end = parts * (size_t)CPU_COUNT(&seen);
    if (end > position && end > first && position < first + total)
      CPU_OR(&kept, &kept, &cpus);
    position = end;
  }
  if (CPU_COUNT(&kept) == 0)
    return;
  placement->whole_mask = placement->mask;
  placement->mask = kept;
  placement->narrowed = placement->real;
  if (!placement->real)
    return;
  (void)sched_setaffinity(0, sizeof kept, &kept);
#pragma omp parallel num_threads(placement->spread_threads)
  (void)sched_setaffinity(0, sizeof kept, &kept);
}

int skw_placement_node_of_thread(const skw_placement *placement, int thread, int threads) {
  if (!placement)
    return -1;
  cpu_set_t cpus;
  int total = 0, nodes = 0;
  for (hwloc_obj_t node = NULL; (node = next_node(placement, node));) {
    const int count = allowed_cpus(placement, node, &cpus);
    total += count;
    nodes += count > 0;
  }
  /* The few threads of many processes would all crowd on to the same few nodes. */
  if (nodes < 2 || threads < 2 * nodes)
    return -1;
  double position = (thread + 0.5) * total / threads;
  for (hwloc_obj_t node = NULL; (node = next_node(placement, node));) {
    position -= allowed_cpus(placement, node, &cpus);
    if (position < 0)
      return (int)node->os_index;
  }
  return -1;
}

void skw_placement_spread(skw_placement *placement, int threads) {
  if (!placement || omp_get_proc_bind() != omp_proc_bind_false)
    return; /* the user has placed the threads already */
  if (placement->real && threads > placement->spread_threads)
    placement->spread_threads = threads;
#pragma omp parallel num_threads(threads)
  {
    const int thread = omp_get_thread_num();
    skw_binding binding;
    if (thread > 0)
      skw_placement_enter(placement, skw_placement_node_of_thread(placement, thread, threads),
                          &binding);
  }
}

int skw_placement_node_of_device(const skw_placement *placement, const char *pci_address) {
  if (!placement || !*pci_address)
    return -1;
  hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(placement->topology, pci_address);
  if (!device)
    return -1;
  hwloc_obj_t parent = hwloc_get_non_io_ancestor_obj(placement->topology, device);
  /* A device that hangs from the whole machine is near no node in particular. */
  return parent->parent ? hwloc_bitmap_first(parent->nodeset) : -1;
}

void skw_placement_enter(const skw_placement *placement, int node, skw_binding *binding) {
  cpu_set_t cpus;
  binding->moved = skw_placement_cpus(placement, node, &cpus) && placement->real &&
                   sched_getaffinity(0, sizeof binding->before, &binding->before) == 0 &&
                   sched_setaffinity(0, sizeof cpus, &cpus) == 0;
}

void skw_placement_leave(const skw_binding *binding) {
  if (binding->moved)
    (void)sched_setaffinity(0, sizeof binding->before, &binding->before);
}
