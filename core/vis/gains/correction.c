#include "vis/gains/correction.h"

#include <omp.h>

#include "vis/gains/gains.h"
#include "vis/gains/loops.h"

/* The inverse gains that are held at once, unless those of one time take more. */
enum { MOST_BYTES = 4 << 20, SUM_ARRAYS = 7 };

/* Some channels of one window. */
typedef struct strip {
  uint32_t window;
  skw_range channels; /* in the file's order */
  size_t count;       /* of a row's numbers in those */
  /* Where a slot has the factors for the first and the second station of a baseline. They differ
   * only if there are cross hands. */
  size_t offsets[2];
} strip;

/* A slot holds the inverse gains of one station at one time, in all the strips. */
typedef struct slot_name {
  int32_t station;
  double time;
} slot_name;

struct skw_correction {
  const skw_observation *observation;
  const skw_input *input;
  const skw_gain_loops *loops;
  size_t slot_floats, widest; /* the latter is a strip's channels, padded */
  size_t capacity, slot_count;
  slot_name *names;
  float *slots, *sums;
  uint32_t *row_slots; /* [rows][2] */
  uint32_t *latest;    /* [station_count + 1]; the last is for numbers beyond the list */
  size_t strip_count;
  strip strips[];
};

skw_status skw_correction_create(const skw_observation *observation, const skw_input *input,
                                 size_t windows, skw_correction **correction) {
  *correction = skw_allocate_zeroed(1, sizeof **correction + windows * sizeof(strip));
  if (!*correction)
    return SKW_ERROR_MEMORY;
  (*correction)->observation = observation;
  (*correction)->input = input;
  (*correction)->loops =
      SKW_PICK_VARIANT(skw_context_services(observation->context)->isa, skw_gain_loops);
  return SKW_OK;
}

void skw_correction_destroy(skw_correction *correction) {
  void *arrays[] = {correction->names,     correction->slots,  correction->sums,
                    correction->row_slots, correction->latest, correction};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    skw_release(arrays[i]);
}

void skw_correction_add(skw_correction *correction, uint32_t window, skw_range channels) {
  const skw_window *own = &correction->input->reader->info->windows[window];
  const uint32_t *order = correction->input->maps[window].file_order;
  skw_range span = order ? (skw_range){own->channels, 0} : channels;
  for (size_t c = channels.first; order && c < channels.end; c++) {
    span.first = order[c] < span.first ? order[c] : span.first;
    span.end = order[c] >= span.end ? order[c] + 1 : span.end;
  }
  bool crossed = false;
  for (uint32_t i = 0; i < own->correlation_count; i++)
    crossed |= skw_is_cross_hand(own->correlations[i]);
  const size_t count = skw_range_size(span) * own->correlation_count;
  const size_t first = correction->slot_floats,
               second = first + (crossed ? SKW_GAIN_PLANES * count : 0);
  correction->strips[correction->strip_count++] = (strip){window, span, count, {first, second}};
  correction->slot_floats = second + SKW_GAIN_PLANES * count;
  const size_t padded = (skw_range_size(span) / SKW_GAIN_PADDING + 1) * SKW_GAIN_PADDING;
  correction->widest = padded > correction->widest ? padded : correction->widest;
}

/* RR, RL, LR and LL are numbered in turn, as are XX, XY, YX and YY. */
static size_t feed_of(skw_correlation correlation, size_t end) {
  return skw_is_stokes(correlation) ? 0 : (size_t)(correlation - SKW_CORR_RR) >> (1 - end) & 1;
}

static void multiply_terms(const skw_correction *correction, const skw_gain_query *query,
                           const skw_gain_sum *sum) {
  const skw_observation *observation = correction->observation;
  for (size_t feed = 0; feed < 2; feed++)
    for (size_t c = 0; c < correction->widest; c++) {
      sum->amplitudes[feed][c] = sum->powers[feed][c] = 1;
      sum->turns[feed][c] = 0;
    }
  for (const skw_applied_table *table = observation->gains ? observation->gains->tables : NULL;
       table; table = table->next)
    for (size_t t = 0; t < table->held.table.term_count; t++)
      skw_gain_match_apply(skw_gain_matches(observation, table, correction->input) + t, query, sum);
}

static void fill_strip(const skw_correction *correction, size_t slot, const strip *own,
                       float *room) {
  const skw_set_info *info = correction->input->reader->info;
  const skw_window *window = &info->windows[own->window];
  const size_t width = correction->widest, channels = skw_range_size(own->channels);
  const skw_gain_sum sum = {{room, room + width},
                            {room + 2 * width, room + 3 * width},
                            {room + 4 * width, room + 5 * width},
                            room + 6 * width};
  const bool keeps_weights = correction->observation->selection.keeps_weights;
  const skw_gain_query query = {info, own->window, own->channels, correction->names[slot].station,
                                correction->names[slot].time};
  multiply_terms(correction, &query, &sum);
  for (size_t feed = 0; feed < 2; feed++)
    correction->loops->invert(channels, sum.amplitudes[feed], sum.turns[feed]);
  for (size_t end = 0; end < (own->offsets[0] == own->offsets[1] ? 1U : 2U); end++)
    for (size_t i = 0; i < window->correlation_count; i++) {
      const size_t feed = feed_of(window->correlations[i], end);
      float *re = correction->slots + slot * correction->slot_floats + own->offsets[end] + i;
      for (size_t c = 0; c < channels; c++, re += window->correlation_count) {
        re[0] = sum.amplitudes[feed][c];
        re[own->count] = sum.turns[feed][c];
        re[2 * own->count] = keeps_weights ? 1 : sum.powers[feed][c];
      }
    }
}

static void fill_slots(skw_context *context, const skw_correction *correction) {
  skw_span_begin(context, "interpolate gains");
#pragma omp parallel for collapse(2) schedule(dynamic, 16) num_threads(skw_context_threads(context))
  for (size_t slot = 0; slot < correction->slot_count; slot++)
    for (size_t s = 0; s < correction->strip_count; s++)
      fill_strip(correction, slot, &correction->strips[s],
                 correction->sums + (size_t)omp_get_thread_num() * SUM_ARRAYS * correction->widest);
  skw_span_end(context);
}

static uint32_t slot_for(skw_correction *correction, int32_t station, double time) {
  const size_t stations = correction->input->reader->info->station_count;
  const bool listed = station >= 0 && (size_t)station < stations;
  const slot_name name = {listed ? station : SKW_UNMATCHED, time};
  uint32_t *latest = &correction->latest[listed ? (size_t)station : stations];
  if (*latest >= correction->slot_count || correction->names[*latest].station != name.station ||
      correction->names[*latest].time != time) {
    *latest = (uint32_t)correction->slot_count++;
    correction->names[*latest] = name;
  }
  return *latest;
}

/* Gives slots to as many rows as there is room for, and returns their end. It stops between two
 * times where it can, so that no time is worked out twice. */
static size_t assign_slots(skw_correction *correction, skw_row_names rows, size_t first) {
  size_t step_start = first, step_slots = 0;
  correction->slot_count = 0;
  for (size_t r = first; r < rows.count; r++) {
    if (r > first && rows.times[r] != rows.times[r - 1]) {
      step_start = r;
      step_slots = correction->slot_count;
    }
    if (correction->slot_count + 2 > correction->capacity) {
      correction->slot_count = step_start > first ? step_slots : correction->slot_count;
      return step_start > first ? step_start : r;
    }
    for (size_t i = 2 * r; i < 2 * r + 2; i++)
      correction->row_slots[i] = slot_for(correction, rows.stations[i], rows.times[r]);
  }
  return rows.count;
}

static skw_status allocate_slots(skw_correction *correction, size_t rows, size_t threads) {
  const size_t stations = correction->input->reader->info->station_count + 1;
  /* They stay small beside the samples that they serve. */
  size_t capacity = MOST_BYTES / (correction->slot_floats * sizeof(float));
  capacity = capacity < rows / 16 ? capacity : rows / 16;
  capacity = capacity > stations + 2 ? capacity : stations + 2;
  correction->capacity = capacity = capacity < 2 * rows ? capacity : 2 * rows;
  correction->names = skw_allocate(capacity, sizeof *correction->names);
  correction->slots = skw_allocate(capacity * correction->slot_floats, sizeof(float));
  correction->sums = skw_allocate(threads * SUM_ARRAYS * correction->widest, sizeof(float));
  correction->row_slots = skw_allocate(rows, 2 * sizeof *correction->row_slots);
  correction->latest = skw_allocate_zeroed(stations, sizeof *correction->latest);
  return correction->names && correction->slots && correction->sums && correction->row_slots &&
                 correction->latest
             ? SKW_OK
             : SKW_ERROR_MEMORY;
}

skw_status skw_correction_run(skw_context *context, skw_correction *correction, skw_row_names rows,
                              size_t row_bytes, skw_rows_work *work, void *user) {
  SKW_TRY(allocate_slots(correction, rows.count, (size_t)skw_context_threads(context)));
  for (skw_range some = {0, 0}; some.first < rows.count; some.first = some.end) {
    some.end = assign_slots(correction, rows, some.first);
    fill_slots(context, correction);
    SKW_TRY(skw_share_rows(context, correction->observation, some, row_bytes, work, user));
  }
  return SKW_OK;
}

void skw_correction_apply(const skw_correction *correction, size_t place, skw_range rows,
                          const skw_rows *cells) {
  const strip *own = &correction->strips[place];
  const skw_window *window = &correction->input->reader->info->windows[own->window];
  size_t at = own->channels.first * window->correlation_count;
  for (size_t r = rows.first; r < rows.end; r++, at += skw_window_cell(window)) {
    const uint32_t *slots = correction->row_slots + 2 * r;
    const skw_gain_row row = {
        .count = own->count,
        .first = correction->slots + slots[0] * correction->slot_floats + own->offsets[0],
        .second = correction->slots + slots[1] * correction->slot_floats + own->offsets[1],
        .model = cells->model ? cells->model + at : NULL,
        .data = cells->data + at,
        .weights = cells->weights + at};
    correction->loops->correct(&row);
  }
}
