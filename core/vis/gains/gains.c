#include "vis/gains/gains.h"

#include <sys/stat.h>

skw_status skw_gains_add(skw_observation *observation, skw_applied_table **table) {
  if (!observation->gains && !(observation->gains = skw_allocate_zeroed(1, sizeof(skw_gains))))
    return SKW_ERROR_MEMORY;
  if (!(*table = skw_allocate(1, sizeof **table)))
    return SKW_ERROR_MEMORY;
  **table = (skw_applied_table){skw_held_table_begin(), NULL, observation->gains->tables};
  observation->gains->tables = *table;
  return SKW_OK;
}

static void remove_first(skw_gains *gains) {
  skw_applied_table *first = gains->tables;
  gains->tables = first->next;
  skw_held_table_release(&first->held);
  skw_release(first);
}

void skw_gains_close(skw_gains *gains) {
  while (gains && gains->tables)
    remove_first(gains);
  skw_release(gains);
}

void skw_gains_remove_own(skw_observation *observation) {
  skw_gains *gains = observation->gains;
  while (gains && gains->tables && !gains->tables->held.name)
    remove_first(gains);
  if (gains && !gains->tables) {
    skw_gains_close(gains);
    observation->gains = NULL;
  }
}

size_t skw_gains_bytes(const skw_observation *observation) {
  size_t bytes = 0;
  for (const skw_applied_table *table = observation->gains ? observation->gains->tables : NULL;
       table; table = table->next)
    bytes += table->held.bytes;
  return bytes;
}

skw_status skw_gains_match(const skw_observation *observation, skw_applied_table *table) {
  skw_held_table *held = &table->held;
  const size_t terms = held->table.term_count;
  const skw_gain_interpolation chosen =
      held->name ? observation->selection.gain_interpolation : SKW_INTERPOLATE_OWN;
  table->matches =
      skw_held_allocate(held, observation->input_count * terms, sizeof *table->matches);
  if (!table->matches)
    return SKW_ERROR_MEMORY;
  for (size_t i = 0; i < observation->input_count * terms; i++) {
    const skw_input *input = &observation->inputs[i / terms];
    table->matches[i] = (skw_gain_match){
        .linear_in_time = chosen ? chosen == SKW_INTERPOLATE_LINEAR : held->table.interpolated,
        .linear_in_frequency = held->table.interpolated,
        .averages_weights = held->table.averages_weights,
        .conjugated = held->name && input->reader->info->conjugated};
    SKW_TRY(skw_gain_match_find(input, &held->table.terms[i % terms], held, &table->matches[i]));
  }
  return SKW_OK;
}

static bool is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                               first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

static skw_status check_term(const char *name, const skw_gain_term *term) {
  if (term->feeds > 2)
    return skw_fail(
        SKW_ERROR_UNSUPPORTED,
        "%s: it has full Jones matrices, and -apply-gains takes only scalar and diagonal gains",
        name);
  if (term->direction_count != 1)
    return skw_fail(SKW_ERROR_UNSUPPORTED,
                    "%s: it has solutions for %zu directions, and -apply-gains takes just one: see "
                    "-apply-facet-solutions",
                    name, term->direction_count);
  for (size_t feed = 0; feed < term->feeds; feed++)
    if (skw_gain_feed_is_solved(term, feed))
      return SKW_OK;
  return skw_fail(SKW_ERROR_INPUT, "%s: it has no solution that is not flagged", name);
}

static skw_status open_table(skw_observation *observation, const char *name, size_t length) {
  skw_applied_table *table = NULL;
  SKW_TRY(skw_gains_add(observation, &table));
  SKW_TRY(skw_held_table_read(observation->context, name, length, &table->held));
  const skw_held_table *held = &table->held;
  for (size_t t = 0; t < held->table.term_count; t++)
    SKW_TRY(check_term(held->name, &held->table.terms[t]));
  for (const skw_applied_table *earlier = table->next; earlier; earlier = earlier->next)
    if (is_same_file(earlier->held.name, held->name))
      return skw_fail(SKW_ERROR_ARGUMENT, "-apply-gains names %s twice", held->name);
  SKW_TRY(skw_gains_match(observation, table));
  for (const skw_input *input = observation->inputs;
       input < observation->inputs + observation->input_count; input++)
    SKW_TRY(skw_gain_check_coverage(observation, input, held,
                                    skw_gain_matches(observation, table, input)));
  skw_log(observation->context, observation->selection.reopened ? SKW_LOG_VERBOSE : SKW_LOG_INFO,
          "Gains    %s (%s), %s in time", held->name, held->table.description,
          table->matches->linear_in_time ? "linear" : "nearest");
  return SKW_OK;
}

static bool has_amplitudes(const skw_gains *gains) {
  for (const skw_applied_table *table = gains->tables; table; table = table->next)
    for (size_t t = 0; t < table->held.table.term_count; t++)
      if (table->held.table.terms[t].kind == SKW_GAIN_AMPLITUDE)
        return true;
  return false;
}

/* applycal starts again from SIGMA, which no reader gives. */
static void warn_of_scaled_weights(const skw_observation *observation) {
  if (observation->selection.keeps_weights || !has_amplitudes(observation->gains))
    return;
  for (size_t i = 0; i < observation->input_count; i++) {
    const skw_input *input = &observation->inputs[i];
    if (input->reader->info->calibrated_weights &&
        strcmp(input->data_column, SKW_CORRECTED_COLUMN) != 0)
      skw_log(observation->context, skw_input_warning_level(&observation->selection),
              "%s: its weights are not those of SIGMA, as after applycal; if they have been scaled "
              "by these gains already, give -keep-weights",
              input->reader->path);
  }
}

skw_status skw_gains_open(skw_observation *observation) {
  const char *name = observation->selection.gain_tables;
  if (!name)
    return SKW_OK;
  for (bool more = true; more; more = *name++ == ',') {
    name += strspn(name, " ");
    size_t length = strcspn(name, ",");
    const char *end = name + length;
    while (length > 1 && (name[length - 1] == '/' || name[length - 1] == ' '))
      length--;
    if (length == 0)
      return skw_fail(SKW_ERROR_ARGUMENT, "-apply-gains: a name is missing from the list '%s'",
                      observation->selection.gain_tables);
    SKW_TRY(open_table(observation, name, length));
    name = end;
  }
  warn_of_scaled_weights(observation);
  return SKW_OK;
}
