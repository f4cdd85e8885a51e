#include "vis/meaning.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "io/fits_header.h"

/* One warning, for all the files or fields of which it is true. */
typedef struct notice {
  char text[sizeof((skw_set_info){0}).caution];
  const char *path; /* the first of them */
  size_t field;     /* SIZE_MAX for a whole file */
  size_t others;
} notice;

typedef struct notices {
  size_t count;
  notice *items;
} notices;

static skw_status note(notices *list, const skw_input *input, size_t field, const char *text) {
  if (!text[0])
    return SKW_OK;
  for (size_t i = 0; i < list->count; i++)
    if (strcmp(list->items[i].text, text) == 0) {
      list->items[i].others++;
      return SKW_OK;
    }
  notice *longer = skw_grow(list->items, list->count + 1, sizeof *longer);
  if (!longer)
    return SKW_ERROR_MEMORY;
  list->items = longer;
  notice *added = &longer[list->count++];
  *added = (notice){.path = input->reader->path, .field = field};
  (void)snprintf(added->text, sizeof added->text, "%s", text);
  return SKW_OK;
}

static void give(const skw_observation *observation, const notice *given) {
  char field[32] = "", others[48] = "";
  if (given->field != SIZE_MAX)
    (void)snprintf(field, sizeof field, ": field %zu", given->field);
  if (given->others)
    (void)snprintf(others, sizeof others, " and %zu more", given->others);
  skw_log(observation->context, skw_input_warning_level(&observation->selection), "%s%s%s: %s",
          given->path, field, others, given->text);
}

static bool wants_linear_polarization(const skw_selection *selection) {
  for (size_t p = 0; p < selection->polarization_count; p++)
    if (selection->polarizations[p] == SKW_CORR_Q || selection->polarizations[p] == SKW_CORR_U)
      return true;
  return false;
}

static skw_status note_input(const skw_observation *observation, const skw_input *input,
                             notices *list) {
  const skw_set_info *info = input->reader->info;
  SKW_TRY(note(list, input, SIZE_MAX, info->caution));
  if (input->unit.kind == SKW_UNIT_OTHER) {
    char text[sizeof list->items->text];
    (void)snprintf(text, sizeof text,
                   "the unit of the visibilities is '%s', which cannot be converted to Jy; images, "
                   "thresholds and models are in that unit too",
                   skw_reader_unit(input->reader, input->data_column));
    SKW_TRY(note(list, input, SIZE_MAX, text));
  }
  if (wants_linear_polarization(&observation->selection))
    SKW_TRY(note(list, input, SIZE_MAX, info->feed_caution));
  for (size_t f = 0; info->field_notes && f < info->field_count; f++)
    if (input->fields[f])
      SKW_TRY(note(list, input, f, info->field_notes[f].caution));
  return SKW_OK;
}

static skw_status give_cautions(const skw_observation *observation) {
  notices list = {0};
  skw_status status = SKW_OK;
  for (size_t i = 0; status == SKW_OK && i < observation->input_count; i++)
    status = note_input(observation, &observation->inputs[i], &list);
  for (size_t i = 0; status == SKW_OK && i < list.count; i++)
    give(observation, &list.items[i]);
  skw_release(list.items);
  return status;
}

static const char *unit_of(const skw_input *input) {
  const char *unit = skw_reader_unit(input->reader, input->data_column);
  return *unit ? unit : "Jy";
}

static bool is_unconvertible(const skw_input *input) {
  return input->unit.kind == SKW_UNIT_OTHER;
}

static bool units_agree(const skw_input *a, const skw_input *b) {
  if (is_unconvertible(a) || is_unconvertible(b))
    return strcasecmp(unit_of(a), unit_of(b)) == 0;
  return (a->unit.kind == SKW_UNIT_UNCALIBRATED) == (b->unit.kind == SKW_UNIT_UNCALIBRATED);
}

static skw_status settle_unit(skw_observation *observation, unsigned access) {
  const skw_input *first = observation->inputs, *end = first + observation->input_count;
  const skw_input *differing = NULL, *converted = NULL;
  observation->unit = is_unconvertible(first) ? unit_of(first) : "JY";
  for (const skw_input *input = first; input < end; input++) {
    converted = !converted && skw_unit_is_converted(input->unit) ? input : converted;
    if (!(access & SKW_ACCESS_IMAGE) || units_agree(first, input))
      continue;
    if (is_unconvertible(first) || is_unconvertible(input))
      return skw_fail(SKW_ERROR_INPUT,
                      "%s: its unit is '%s', and that of %s is '%s'; they cannot make one image",
                      input->reader->path, unit_of(input), first->reader->path, unit_of(first));
    differing = differing ? differing : input;
  }
  if (differing)
    skw_log(observation->context, SKW_LOG_WARNING,
            "%s: its unit is '%s', and that of %s is '%s'; uncalibrated numbers are taken as Jy",
            differing->reader->path, unit_of(differing), first->reader->path, unit_of(first));
  if (converted && !observation->selection.reopened)
    skw_log(observation->context, SKW_LOG_INFO, "%s is in %s; images and models are in Jy",
            converted->reader->path, unit_of(converted));
  return SKW_OK;
}

static void settle_spectral_frame(skw_observation *observation) {
  const skw_reader *first = NULL;
  for (size_t i = 0; i < observation->input_count; i++) {
    const skw_input *input = &observation->inputs[i];
    const skw_set_info *info = input->reader->info;
    for (size_t w = 0; info->spectral_frames && w < info->window_count; w++) {
      const skw_spectral_frame frame = info->spectral_frames[w];
      if (frame == SKW_SPECTRAL_UNKNOWN || frame == observation->spectral_frame ||
          !skw_input_reaches(input, w, observation->band.channels))
        continue;
      if (first) {
        skw_log(observation->context, skw_input_warning_level(&observation->selection),
                "%s: spectral window %u is in the %s spectral frame, and the first of %s in the %s "
                "frame; frequencies are not converted, and images name the first",
                input->reader->path, info->windows[w].spectral_window,
                skw_fits_spectral_frame_name(frame), first->path,
                skw_fits_spectral_frame_name(observation->spectral_frame));
        return;
      }
      first = input->reader;
      observation->spectral_frame = frame;
    }
  }
}

/* Windows on different lines have no one rest frequency, and a wrong one is worse than none. */
static void settle_rest_frequency(skw_observation *observation) {
  double lowest = INFINITY, highest = 0;
  for (size_t i = 0; i < observation->input_count; i++) {
    const skw_input *input = &observation->inputs[i];
    const skw_set_info *info = input->reader->info;
    for (size_t k = 0; info->rest_frequencies && k < info->field_count * info->window_count; k++) {
      const double rest = info->rest_frequencies[k];
      if (!(rest > 0) || isinf(rest) || !input->fields[k / info->window_count] ||
          !input->reader->row_counts[k] ||
          !skw_input_reaches(input, k % info->window_count, observation->band.channels))
        continue;
      lowest = fmin(lowest, rest);
      highest = fmax(highest, rest);
    }
  }
  if (highest <= lowest * (1 + 1e-6))
    observation->rest_frequency = highest;
  else if (!observation->selection.reopened)
    skw_log(observation->context, SKW_LOG_INFO,
            "The rest frequencies run from %.9g to %.9g MHz, so images name none; see -spws",
            lowest / 1e6, highest / 1e6);
}

skw_status skw_meaning_settle(skw_observation *observation, unsigned access) {
  SKW_TRY(settle_unit(observation, access));
  settle_spectral_frame(observation);
  settle_rest_frequency(observation);
  return give_cautions(observation);
}
