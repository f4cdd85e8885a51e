/* Finding the windows that belong together, and pairing their rows. */
#include "vis/hands.h"

#include <stdlib.h>

#include "vis/band.h"
#include "vis/reader_times.h"

enum { ROWS_AT_ONCE = 512, KIND_BITS = (1 << SKW_MAX_CORRELATIONS) - 1 };

/* The bits of all the Stokes parameters, all circular correlations or all linear ones. */
static uint32_t kind_of(const skw_window *window) {
  const skw_correlation first = window->correlations[0];
  return KIND_BITS << (first >= SKW_CORR_XX   ? SKW_CORR_XX
                       : first >= SKW_CORR_RR ? SKW_CORR_RR
                                              : SKW_CORR_I);
}

/* Zero unless they are some, but not all, of one kind, and each comes once. */
static uint32_t bits_of(const skw_window *window) {
  uint32_t bits = 0;
  for (uint32_t i = 0; i < window->correlation_count; i++)
    bits |= 1U << ((unsigned)window->correlations[i] <= SKW_CORR_YY ? window->correlations[i] : 0);
  const bool distinct = __builtin_popcount(bits) == (int)window->correlation_count;
  return distinct && !(bits & ~kind_of(window)) && bits != kind_of(window) ? bits : 0;
}

static bool match_in_order(const skw_window *a, const skw_window *b, bool reversed) {
  for (uint32_t c = 0; c < a->channels; c++) {
    const uint32_t other = reversed ? b->channels - 1 - c : c;
    if (fabs(a->frequencies[c] - b->frequencies[other]) >
        fmin(skw_channel_slack(a, c), skw_channel_slack(b, other)))
      return false;
  }
  return true;
}

static bool match(const skw_window *a, const skw_window *b) {
  return a->channels == b->channels && kind_of(a) == kind_of(b) &&
         (match_in_order(a, b, false) || match_in_order(a, b, true));
}

/* Marks each window that has a partner with none of its correlations. Returns how many have. */
static size_t mark_partners(const skw_set_info *info, const uint8_t *windows,
                            skw_joined_window *members) {
  uint32_t in_all = UINT32_MAX;
  for (size_t w = 0; w < info->window_count; w++) {
    members[w].correlations = windows[w] ? bits_of(&info->windows[w]) : 0;
    in_all &= members[w].correlations ? members[w].correlations : UINT32_MAX;
  }
  size_t marked = 0;
  for (size_t w = 0; w < info->window_count; w++) {
    bool found = false;
    for (size_t v = 0; !in_all && members[w].correlations && !found && v < info->window_count; v++)
      found = members[v].correlations && !(members[v].correlations & members[w].correlations) &&
              match(&info->windows[v], &info->windows[w]);
    members[w].correlations = found ? members[w].correlations : 0;
    marked += found;
  }
  return marked;
}

static void describe_windows(const skw_set_info *info, skw_hands *hands) {
  for (uint32_t w = 0; w < info->window_count; w++) {
    const skw_window *own = &info->windows[w];
    skw_joined_window *member = &hands->members[w];
    hands->windows[w] = *own;
    member->first = w;
    if (!member->correlations)
      continue;
    for (uint32_t v = 0; v < w && member->first == w; v++)
      if (hands->members[v].correlations && hands->members[v].first == v &&
          match(&info->windows[v], own))
        member->first = v;
    member->reversed = !match_in_order(&info->windows[member->first], own, false);
    skw_window *joined = &hands->windows[member->first];
    for (uint32_t i = 0; i < own->correlation_count; i++) {
      uint32_t place = 0;
      while (place < joined->correlation_count &&
             joined->correlations[place] != own->correlations[i])
        place++;
      if (place == joined->correlation_count)
        joined->correlations[joined->correlation_count++] = own->correlations[i];
    }
  }
}

/* A baseline may come twice at one time, as in subarrays; u then puts each beside its partner. */
typedef struct key {
  uint32_t time;
  int32_t stations[2];
  float u;
  struct skw_hand hand;
} key;

static int by_baseline(const key *a, const key *b) {
  if (a->time != b->time)
    return a->time < b->time ? -1 : 1;
  return memcmp(a->stations, b->stations, sizeof a->stations);
}

static int by_key(const void *left, const void *right) {
  const key *a = left, *b = right;
  const int order = by_baseline(a, b);
  if (order != 0 || a->u != b->u)
    return order ? order : a->u < b->u ? -1 : 1;
  return (a->hand.row > b->hand.row) - (a->hand.row < b->hand.row);
}

static int by_first_row(const void *left, const void *right) {
  const uint32_t a = ((const skw_joined_row *)left)->hands[0].row;
  const uint32_t b = ((const skw_joined_row *)right)->hands[0].row;
  return (a > b) - (a < b);
}

static skw_status read_keys(const skw_reader *reader, skw_chunk chunk, const uint32_t *times,
                            key *keys) {
  double uvw[ROWS_AT_ONCE][3];
  int32_t stations[ROWS_AT_ONCE][2];
  const skw_rows rows = {.struct_size = sizeof rows, .uvw = *uvw, .stations = *stations};
  for (size_t left = chunk.rows; left > 0; left -= chunk.rows, chunk.row_numbers += chunk.rows) {
    chunk.rows = left < ROWS_AT_ONCE ? left : ROWS_AT_ONCE;
    SKW_TRY(reader->format->read(reader->set, &chunk, &rows));
    for (size_t r = 0; r < chunk.rows; r++)
      *keys++ = (key){*times++,
                      {stations[r][0], stations[r][1]},
                      fabs(uvw[r][0]) < 1e30 ? (float)uvw[r][0] : 0,
                      {(uint32_t)chunk.row_numbers[r], chunk.window}};
  }
  return SKW_OK;
}

static void add_hand(skw_joined_row *row, struct skw_hand hand) {
  row->hands[row->count++] = hand;
  if (hand.row < row->hands[0].row) {
    row->hands[row->count - 1] = row->hands[0];
    row->hands[0] = hand;
  }
}

/* Each goes into the first row of its baseline and time that lacks its correlations. */
static void pair_keys(skw_hands *hands, key *keys, size_t count) {
  const size_t first = hands->row_count;
  size_t next[SKW_CORR_YY + 1] = {0};
  qsort(keys, count, sizeof *keys, by_key);
  for (size_t k = 0, start = first; k < count; k++) {
    const uint32_t bits = hands->members[keys[k].hand.window].correlations;
    start = k && by_baseline(&keys[k - 1], &keys[k]) == 0 ? start : hands->row_count;
    size_t place = start;
    for (int c = SKW_CORR_I; c <= SKW_CORR_YY; c++)
      place = bits >> c & 1 && next[c] > place ? next[c] : place;
    for (int c = SKW_CORR_I; c <= SKW_CORR_YY; c++)
      next[c] = bits >> c & 1 ? place + 1 : next[c];
    if (place == hands->row_count)
      hands->rows[hands->row_count++] = (skw_joined_row){.time = keys[k].time};
    add_hand(&hands->rows[place], keys[k].hand);
  }
  qsort(hands->rows + first, hands->row_count - first, sizeof *hands->rows, by_first_row);
}

/* Adds to the table the rows of one field, whose own start at `start` in the reader's index. */
static skw_status join_rows(const skw_reader *reader, uint32_t field, uint32_t first,
                            size_t start) {
  skw_hands *hands = reader->hands;
  const size_t windows = reader->info->window_count;
  const uint64_t *counts = reader->row_counts + field * windows;
  size_t count = 0;
  for (size_t w = first; w < windows; w++)
    count += hands->members[w].first == first ? counts[w] : 0;
  key *keys = skw_allocate(count, sizeof *keys), *next = keys;
  skw_status status = keys ? SKW_OK : SKW_ERROR_MEMORY;
  for (uint32_t w = first; status == SKW_OK && w < windows; start += counts[w++]) {
    if (hands->members[w].first != first)
      continue;
    status = read_keys(reader, (skw_chunk){w, field, counts[w], reader->ordered_rows + start},
                       reader->ordered_times + start, next);
    next += counts[w];
  }
  if (status == SKW_OK)
    pair_keys(hands, keys, count);
  skw_release(keys);
  return status;
}

/* The reader's index, as it is made anew. */
typedef struct row_index {
  size_t rows;
  uint64_t *counts, *numbers;
  uint32_t *times;
} row_index;

static skw_status fill_index(const skw_reader *reader, row_index *made) {
  const skw_hands *hands = reader->hands;
  const size_t windows = reader->info->window_count, groups = reader->info->field_count * windows;
  for (size_t g = 0, start = 0; g < groups; start += reader->row_counts[g++]) {
    const uint32_t w = (uint32_t)(g % windows);
    const size_t before = made->rows, known = hands->row_count;
    if (hands->members[w].correlations && hands->members[w].first == w)
      SKW_TRY(join_rows(reader, (uint32_t)(g / windows), w, start));
    for (size_t j = known; j < hands->row_count; j++) {
      made->numbers[made->rows] = j;
      made->times[made->rows++] = hands->rows[j].time;
    }
    for (size_t i = 0; !hands->members[w].correlations && i < reader->row_counts[g]; i++) {
      made->numbers[made->rows] = reader->ordered_rows[start + i];
      made->times[made->rows++] = reader->ordered_times[start + i];
    }
    made->counts[g] = made->rows - before;
  }
  return SKW_OK;
}

static skw_status replace_index(skw_reader *reader) {
  const skw_set_info *info = reader->info;
  row_index made = {0, skw_allocate(info->field_count * info->window_count, sizeof *made.counts),
                    skw_allocate(info->rows, sizeof *made.numbers),
                    skw_allocate(info->rows, sizeof *made.times)};
  const skw_status status =
      made.counts && made.numbers && made.times ? fill_index(reader, &made) : SKW_ERROR_MEMORY;
  skw_release((void *)reader->row_counts);
  skw_release(reader->ordered_rows);
  skw_release(reader->ordered_times);
  reader->row_counts = made.counts;
  reader->ordered_rows = made.numbers;
  reader->ordered_times = made.times;
  return status == SKW_OK ? skw_reader_index_times(reader) : status;
}

skw_status skw_hands_join(skw_reader *reader, const uint8_t *windows) {
  const skw_set_info *info = reader->info;
  skw_hands *hands = reader->hands = skw_allocate_zeroed(1, sizeof *hands);
  if (!hands)
    return SKW_ERROR_MEMORY;
  hands->members = skw_allocate_zeroed(info->window_count, sizeof *hands->members);
  if (!hands->members)
    return SKW_ERROR_MEMORY;
  if (mark_partners(info, windows, hands->members) == 0)
    return SKW_OK;
  hands->windows = skw_allocate(info->window_count, sizeof *hands->windows);
  hands->rows = skw_allocate(info->rows, sizeof *hands->rows); /* only those in use are touched */
  if (!hands->windows || !hands->rows)
    return SKW_ERROR_MEMORY;
  describe_windows(info, hands);
  reader->own_info.windows = hands->windows;
  const skw_status status = replace_index(reader);
  return status == SKW_OK ? SKW_OK : skw_fail(status, "%s: %s", reader->path, skw_last_error());
}

void skw_hands_destroy(skw_hands *hands) {
  if (!hands)
    return;
  skw_release(hands->members);
  skw_release(hands->windows);
  skw_release(hands->rows);
  skw_release(hands);
}
