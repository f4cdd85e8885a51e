#include "effects/stations/slots.h"

#include <erfa.h>
#include <erfam.h>
#include <stdlib.h>

#include "math/ordering.h"
#include "runtime/memory.h"
#include "vis/input.h"

/* Precession is too slow for the leap seconds to matter. */
static void place_slot(double first, double last, skw_beam_slot *slot) {
  slot->middle = (first + last) / 2;
  const double day = slot->middle / ERFA_DAYSEC;
  eraC2t00b(ERFA_DJM0, day, ERFA_DJM0, day, 0, 0, slot->to_earth);
}

skw_status skw_beam_slots_find(const skw_observation *observation, double seconds,
                               skw_beam_slots *slots) {
  size_t count = 0;
  for (size_t i = 0; i < observation->input_count; i++)
    count += observation->inputs[i].reader->time_count;
  *slots = (skw_beam_slots){0, skw_allocate(count, sizeof(double)),
                            skw_allocate(count, sizeof(skw_beam_slot))};
  if (!slots->starts || !slots->items)
    return SKW_ERROR_MEMORY;
  double *times = slots->starts;
  for (size_t i = 0, at = 0; i < observation->input_count; i++) {
    const skw_reader *reader = observation->inputs[i].reader;
    memcpy(times + at, reader->times, reader->time_count * sizeof *times);
    at += reader->time_count;
  }
  qsort(times, count, sizeof *times, skw_compare_doubles);
  const double rounding = 1e-3;
  for (size_t first = 0, last = 0; first < count; first = ++last) {
    while (last + 1 < count && times[last + 1] < times[first] + seconds - rounding)
      last++;
    place_slot(times[first], times[last], &slots->items[slots->count]);
    slots->starts[slots->count++] = times[first] - rounding;
  }
  return SKW_OK;
}

void skw_beam_slots_release(skw_beam_slots *slots) {
  skw_release(slots->starts);
  skw_release(slots->items);
  *slots = (skw_beam_slots){0};
}
