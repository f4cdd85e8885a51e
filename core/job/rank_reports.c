#include "job/rank_reports.h"

#include <stdio.h>
#include <string.h>

#include "devices/processor.h"
#include "report/labels.h"

void skw_log_division(skw_context *context, const skw_division *own) {
  static const char *const axes[] = {"", "intervals", "output channels", "rows"};
  const size_t ranks = skw_rank_count(own->all);
  if (!own->all || skw_rank(own->all) > 0)
    return;
  if (ranks == 1)
    skw_log(context, SKW_LOG_INFO, "Ranks    only this one; start more with mpirun -n");
  else if (own->team_count == 1 || own->team_count == ranks)
    skw_log(context, SKW_LOG_INFO, "Ranks    %zu share the %s", ranks,
            axes[own->team_count == 1 ? own->within_team : own->between_teams]);
  else
    skw_log(context, SKW_LOG_INFO, "Ranks    %zu share the %s, in %zu teams", ranks,
            axes[own->between_teams], own->team_count);
}

/* What goes before a record's lists. */
typedef struct heading {
  skw_sample_counts counts;
  size_t planes, cycles, file_bytes, warning_bytes;
} heading;

/* A plane's texts are pointers, which mean nothing in another process. */
typedef struct packed_plane {
  skw_job_plane plane;
  skw_clean_stop stop;
} packed_plane;

static void pack_lists(const skw_record *record, skw_text *lists) {
  for (size_t i = 0; i < record->result.plane_count; i++) {
    packed_plane packed = {record->planes[i], SKW_CLEAN_DIVERGED};
    while (packed.stop != SKW_CLEAN_RUNNING &&
           skw_clean_stop_name(packed.stop) != packed.plane.stop)
      packed.stop--;
    skw_text_append(lists, &packed, sizeof packed);
  }
  const struct {
    const void *data;
    size_t bytes;
  } rest[] = {{record->cycles, record->cycle_count * sizeof *record->cycles},
              {record->files.chars, record->files.length},
              {record->warnings.chars, record->warnings.length}};
  for (size_t i = 0; i < sizeof rest / sizeof *rest; i++)
    if (rest[i].bytes > 0)
      skw_text_append(lists, rest[i].data, rest[i].bytes);
}

static skw_status send_record(skw_ranks *ranks, skw_record *record) {
  SKW_TRY(skw_text_status(&record->files));
  SKW_TRY(skw_text_status(&record->warnings));
  const heading top = {record->counts, record->result.plane_count, record->cycle_count,
                       record->files.length, record->warnings.length};
  skw_text lists = {0};
  pack_lists(record, &lists);
  skw_status status = skw_text_status(&lists);
  if (status == SKW_OK)
    status = skw_ranks_send(ranks, 0, &top, sizeof top);
  if (status == SKW_OK)
    status = skw_ranks_send(ranks, 0, lists.chars, lists.length);
  skw_text_release(&lists);
  skw_record_release(record);
  *record = (skw_record){.start = record->start};
  return status;
}

/* Most warnings are about the input or the flags, and every rank has them. */
static bool is_known(const skw_text *warnings, const char *warning) {
  const size_t length = strlen(warning);
  for (const char *known = NULL; (known = skw_text_next_entry(warnings, known));)
    if (strlen(known) >= length && strcmp(known + strlen(known) - length, warning) == 0)
      return true;
  return false;
}

typedef struct gathering {
  skw_context *context;
  skw_ranks *ranks;
  const skw_names *names;
  skw_record *record;
} gathering;

static skw_status unpack_lists(const gathering *into, size_t rank, const heading *top,
                               const char *next) {
  skw_record *record = into->record;
  for (size_t i = 0; i < top->planes; i++, next += sizeof(packed_plane)) {
    packed_plane packed;
    memcpy(&packed, next, sizeof packed);
    packed.plane.polarization = skw_plane_polarization(into->names, packed.plane.index);
    packed.plane.stop = packed.stop == SKW_CLEAN_RUNNING ? NULL : skw_clean_stop_name(packed.stop);
    SKW_TRY(skw_record_plane(record, &packed.plane));
  }
  for (size_t i = 0; i < top->cycles; i++, next += sizeof(skw_cycle_record)) {
    skw_cycle_record cycle;
    memcpy(&cycle, next, sizeof cycle);
    SKW_TRY(skw_record_cycle(record, &cycle));
  }
  for (const char *end = next + top->file_bytes; next < end; next += strlen(next) + 1)
    skw_text_add_entry(&record->files, next);
  for (const char *end = next + top->warning_bytes; next < end; next += strlen(next) + 1)
    if (!is_known(&record->warnings, next))
      skw_log(into->context, SKW_LOG_WARNING, "rank %zu: %s", rank, next);
  return SKW_OK;
}

static skw_status receive_record(const gathering *into, size_t rank) {
  heading top;
  SKW_TRY(skw_ranks_receive(into->ranks, rank, &top, sizeof top));
  skw_sample_counts_add(&into->record->counts, &top.counts);
  const size_t bytes = top.planes * sizeof(packed_plane) + top.cycles * sizeof(skw_cycle_record) +
                       top.file_bytes + top.warning_bytes;
  char *lists = skw_allocate(bytes, 1);
  skw_status status = lists ? skw_ranks_receive(into->ranks, rank, lists, bytes) : SKW_ERROR_MEMORY;
  if (status == SKW_OK)
    status = unpack_lists(into, rank, &top, lists);
  skw_release(lists);
  return status;
}

skw_status skw_gather_records(skw_context *context, skw_ranks *ranks, const skw_names *names,
                              skw_record *record) {
  if (skw_rank(ranks) > 0)
    return send_record(ranks, record);
  for (size_t rank = 1; rank < skw_rank_count(ranks); rank++)
    SKW_TRY(receive_record(&(gathering){context, ranks, names, record}, rank));
  return SKW_OK;
}

typedef struct account {
  skw_traffic traffic;
  char devices[128];
  int threads;
  uint64_t samples;
} account;

skw_status skw_log_ranks(skw_context *context, skw_ranks *ranks, uint64_t samples) {
  account own = {*skw_ranks_traffic(ranks), .threads = skw_context_threads(context),
                 .samples = samples};
  account *all = NULL;
  (void)snprintf(own.devices, sizeof own.devices, "%s", skw_device_summary(context));
  const skw_status status = skw_ranks_gather(ranks, &own, sizeof own, (void **)&all);
  const size_t shown = status == SKW_OK && skw_rank(ranks) == 0 ? skw_rank_count(ranks) : 0;
  for (size_t r = 0; r < shown; r++)
    skw_log(context, SKW_LOG_INFO,
            "Rank %-3zu %s, %s, %d thread%s: %s samples visited, %.1f MB exchanged, %.2f s waited",
            r, all[r].traffic.host, all[r].devices, all[r].threads, all[r].threads == 1 ? "" : "s",
            skw_count_label(all[r].samples).text, 1e-6 * (double)all[r].traffic.bytes,
            all[r].traffic.seconds);
  skw_release(all);
  return status;
}
