/* Who gets which planes, which rows and which GPUs. */
#include <stdio.h>

#include "cluster/division.h"
#include "cluster/neighbours.h"
#include "support/support.h"
#include "vis/reader_times.h"

enum { MOST = 7 };

static void assert_covers(const skw_workload *work, size_t ranks) {
  size_t readers[MOST][MOST] = {0}, row_sharers[MOST][MOST] = {0};
  for (size_t rank = 0; rank < ranks; rank++) {
    const skw_division own = skw_division_plan(work, rank, ranks);
    cr_assert(skw_range_size(own.intervals) > 0 && skw_range_size(own.channels) > 0);
    cr_assert(!work->joined || skw_range_size(own.team_channels) == work->channels);
    for (size_t i = own.intervals.first; i < own.intervals.end; i++)
      for (size_t c = own.channels.first; c < own.channels.end; c++)
        (own.within_team == SKW_SPLIT_ROWS ? row_sharers : readers)[i][c]++;
  }
  for (size_t i = 0; i < work->intervals; i++)
    for (size_t c = 0; c < work->channels; c++)
      cr_assert(row_sharers[i][c] ? row_sharers[i][c] > 1 && !readers[i][c] : readers[i][c] == 1);
}

Test(division, every_rank_has_work_and_every_plane_one_reader_or_team) {
  for (size_t intervals = 1; intervals <= MOST; intervals++)
    for (size_t channels = 1; channels <= MOST; channels++)
      for (size_t ranks = 1; ranks <= 20; ranks++)
        for (int joining = 0; joining < 3; joining++)
          assert_covers(&(skw_workload){intervals, channels, joining > 0, joining > 1}, ranks);
}

/* A bit for each row of a part, in a file where two fields have different numbers in each window.
 */
static unsigned rows_of_part(const uint8_t windows[2], size_t part) {
  static const skw_set_info info = {.rows = 12, .field_count = 2, .window_count = 2};
  static const uint64_t counts[] = {5, 1, 1, 5};
  static uint64_t rows[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  static uint32_t times[12];
  skw_reader reader = {.info = &info,
                       .time_count = 1,
                       .row_counts = counts,
                       .ordered_rows = rows,
                       .ordered_times = times};
  const skw_row_selection wanted = {.windows = windows, .max_rows = 4, .part = part, .parts = 3};
  skw_batches batches;
  ASSERT_OK(skw_reader_index_times(&reader));
  ASSERT_OK(skw_reader_batches(&reader, &wanted, &batches));
  unsigned found = 0;
  for (const skw_batch *batch = batches.batches; batch < batches.batches + batches.count; batch++)
    for (size_t c = 0; c < batch->chunk_count; c++)
      for (size_t r = 0; r < batch->chunks[c].rows; r++)
        found |= 1U << batch->chunks[c].row_numbers[r];
  skw_batches_release(&batches);
  skw_reader_release_times(&reader);
  return found;
}

Test(division, a_rank_has_the_same_rows_whichever_windows_it_reads_together) {
  unsigned all = 0;
  for (size_t part = 0; part < 3; part++) {
    const unsigned own = rows_of_part((uint8_t[]){1, 1}, part);
    cr_assert_eq(own,
                 rows_of_part((uint8_t[]){1, 0}, part) | rows_of_part((uint8_t[]){0, 1}, part));
    cr_assert_eq(__builtin_popcount(own), 4);
    all |= own;
  }
  cr_assert_eq(all, 0xfff);
}

/* `nodes` has a digit for each rank, and `gpus` one for each card. Returns, rank by rank, a word
 * with the number of users of each card. */
static const char *deal(const char *nodes, const char *gpus) {
  const size_t count = strlen(nodes), cards = strlen(gpus);
  skw_neighbour *ranks = test_allocate(count, sizeof *ranks);
  for (size_t r = 0; r < count; r++) {
    ranks[r] = (skw_neighbour){1U << (nodes[r] - '0'), .gpus.count = cards};
    for (size_t g = 0; g < cards; g++) {
      ranks[r].gpus.items[g].numa_node = gpus[g] == '?' ? -1 : gpus[g] - '0';
      ranks[r].gpus.items[g].identity[0] = (char)('a' + g);
    }
  }
  skw_deal_gpus(ranks, count);
  const char *words = "";
  for (size_t r = 0; r < count; r++)
    for (size_t g = 0; g < cards; g++)
      words = test_format("%s%s%zu", words, r && !g ? " " : "", ranks[r].gpus.items[g].users);
  return words;
}

Test(gpus, go_to_near_ranks_and_none_is_idle) {
  cr_assert_str_eq(deal("10", "01"), "01 10");
  cr_assert_str_eq(deal("01", "0011"), "1100 0011");
  cr_assert_str_eq(deal("0011", "01"), "20 20 02 02");
  cr_assert_str_eq(deal("00", "01"), "10 01");
  cr_assert_str_eq(deal("01", "00"), "10 01");
  cr_assert_str_eq(deal("00", "???"), "101 010");
}

Test(gpus, that_only_one_rank_sees_are_its_own) {
  skw_neighbour *ranks = test_allocate(2, sizeof *ranks);
  for (int r = 0; r < 2; r++) {
    ranks[r].gpus.count = 2;
    for (int g = 0; g < 2; g++)
      ranks[r].gpus.items[g].identity[0] = (char)('a' + 2 * r + g);
  }
  skw_deal_gpus(ranks, 2);
  for (int i = 0; i < 4; i++)
    cr_assert_eq(ranks[i / 2].gpus.items[i % 2].users, 1);
}
