#include "effects/facets/solutions.h"

#include <stdlib.h>

#include "effects/facets/solution_match.h"
#include "io/text.h"
#include "math/ordering.h"
#include "math/units.h"

enum { MOST_TABLES = 4 };

struct skw_facet_solutions {
  const skw_observation *observation;
  size_t file_count, table_count;
  skw_held_table *held;        /* [file_count][table_count] */
  skw_solution_match *matches; /* [input_count][table_count] */
  skw_effect effect;
};

static size_t count_items(const char *list) {
  size_t count = 1;
  for (; *list; list++)
    count += *list == ',';
  return count;
}

static double phase_of(const skw_gain_term *term, double value, double frequency) {
  if (term->kind == SKW_GAIN_DELAY)
    return 2 * M_PI * value * (frequency - term->bands->pivot);
  return term->kind == SKW_GAIN_TEC ? SKW_TEC_PHASE * value / frequency : value;
}

/* A table with fewer elements multiplies each row of the matrix. False if it lacks the station. */
static bool add_table(const skw_solution_match *match, const skw_jones_key *key, size_t elements,
                      float *amplitudes, double *phases) {
  const skw_gain_term *term = match->stations.term;
  const int32_t antenna = match->stations.antennas[key->station];
  if (antenna == SKW_UNMATCHED)
    return false;
  const skw_gain_band *band = term->bands;
  const skw_gain_series *series = &band->series[antenna];
  const size_t slot = skw_nearest(series->times, series->count, key->time);
  const float *values =
      series->values + skw_nearest(band->frequencies, band->channels, key->frequency) +
      (slot * term->direction_count + match->directions[key->facet]) * term->feeds * band->channels;
  for (size_t e = 0; e < elements; e++) {
    const float value = values[e * term->feeds / elements * band->channels];
    if (term->kind == SKW_GAIN_AMPLITUDE)
      amplitudes[e] *= value;
    else
      phases[e] += phase_of(term, value, key->frequency);
  }
  return true;
}

static skw_status evaluate(const void *user, const skw_jones_key *key,
                           const skw_lattice *directions, skw_complex *const jones[]) {
  const skw_facet_solutions *all = user;
  const skw_set_info *info = all->observation->inputs[key->input].reader->info;
  const size_t elements = all->effect.shape;
  float amplitudes[SKW_JONES_FULL] = {1, 1, 1, 1};
  double phases[SKW_JONES_FULL] = {0};
  bool mixes = false;
  for (size_t t = 0; t < all->table_count && key->station < info->station_count; t++) {
    const skw_solution_match *match = &all->matches[key->input * all->table_count + t];
    mixes |= add_table(match, key, elements, amplitudes, phases) &&
             match->stations.term->feeds == SKW_JONES_FULL &&
             match->stations.term->kind == SKW_GAIN_AMPLITUDE;
  }
  if (elements == SKW_JONES_FULL && !mixes)
    amplitudes[1] = amplitudes[2] = 0;
  for (size_t e = 0; e < elements; e++) {
    const double phase = info->conjugated ? -phases[e] : phases[e];
    const skw_complex gain =
        isfinite(amplitudes[e] + phase)
            ? (skw_complex){amplitudes[e] * (float)cos(phase), amplitudes[e] * (float)sin(phase)}
            : (skw_complex){0, 0};
    for (size_t i = 0; jones[e] && i < directions->columns * directions->rows; i++)
      jones[e][i] = gain;
  }
  return SKW_OK;
}

static skw_status read_table(const skw_observation *observation, const char *file,
                             const char *table, skw_held_table *held) {
  skw_text name = {0};
  skw_text_print(&name, "%.*s:%.*s", (int)strcspn(file, ","), file, (int)strcspn(table, ","),
                 table);
  skw_status status = skw_text_status(&name);
  if (status == SKW_OK)
    status = skw_held_table_read(observation->context, name.chars, name.length, held);
  skw_text_release(&name);
  SKW_TRY(status);
  if (held->table.term_count != 1 || !held->table.terms->directions)
    return skw_fail(SKW_ERROR_INPUT, "%s is not one table of an H5parm", held->name);
  return SKW_OK;
}

/* Of one file. */
static skw_status check_tables(const skw_held_table *held, size_t count, const skw_facet_map *map,
                               bool any_directions) {
  const skw_held_table *full = NULL;
  unsigned full_kinds = 0;
  for (const skw_held_table *own = held; own < held + count; own++) {
    const skw_gain_term *term = own->table.terms;
    if (!any_directions && term->direction_count != map->listed &&
        term->direction_count != map->count)
      return skw_fail(SKW_ERROR_INPUT,
                      "%s: the axis 'dir' has %zu directions, for %zu facets; with "
                      "-no-solution-directions-check, each facet takes the nearest",
                      own->name, term->direction_count, map->listed);
    for (const skw_held_table *before = held; before < own; before++)
      if (before->table.terms->kind == term->kind)
        return skw_fail(SKW_ERROR_INPUT, "%s and %s are of one type", before->name, own->name);
    full = term->feeds == SKW_JONES_FULL ? own : full;
    full_kinds |= term->feeds == SKW_JONES_FULL ? 1U << term->kind : 0;
  }
  if (full && full_kinds != (1U << SKW_GAIN_AMPLITUDE | 1U << SKW_GAIN_PHASE))
    return skw_fail(
        SKW_ERROR_INPUT,
        "%s: the axis 'pol' has 4 elements, and full Jones matrices need one such table "
        "of amplitudes and one of phases",
        full->name);
  return SKW_OK;
}

/* J may step midway between any two neighbours of any table. */
static skw_status list_steps(skw_facet_solutions *all, bool in_time, skw_steps *steps) {
  const skw_held_table *end = all->held + all->file_count * all->table_count;
  size_t count = 1;
  for (const skw_held_table *held = all->held; held < end; held++)
    count += in_time ? held->table.terms->bands->series->count : held->table.terms->bands->channels;
  double *starts = skw_held_allocate(all->held, count, sizeof *starts);
  if (!starts)
    return SKW_ERROR_MEMORY;
  count = 1;
  for (const skw_held_table *held = all->held; held < end; held++) {
    const skw_gain_band *band = held->table.terms->bands;
    const double *values = in_time ? band->series->times : band->frequencies;
    for (size_t i = 1; i < (in_time ? band->series->count : band->channels); i++)
      starts[count++] = skw_between(values[i - 1], values[i]);
  }
  qsort(starts, count, sizeof *starts, skw_compare_doubles);
  *steps = (skw_steps){0, starts};
  for (size_t i = 0; i < count; i++)
    if (i == 0 || starts[i] != starts[steps->count - 1])
      starts[steps->count++] = starts[i];
  return SKW_OK;
}

static skw_status describe(skw_facet_solutions *all) {
  skw_effect *effect = &all->effect;
  *effect = (skw_effect){.name = "the facets' solutions",
                         .user = all,
                         .shape = SKW_JONES_SCALAR,
                         .varies = SKW_VARIES_STATION | SKW_VARIES_TIME | SKW_VARIES_FREQUENCY |
                                   SKW_VARIES_FACET,
                         .stations = SIZE_MAX,
                         .aperture = INFINITY,
                         .evaluate = evaluate};
  bool stepped = true;
  for (size_t i = 0; i < all->file_count * all->table_count; i++) {
    const skw_gain_term *term = all->held[i].table.terms;
    effect->shape = term->feeds > effect->shape ? (skw_jones_shape)term->feeds : effect->shape;
    stepped &= term->kind == SKW_GAIN_AMPLITUDE || term->kind == SKW_GAIN_PHASE;
  }
  SKW_TRY(list_steps(all, true, &effect->slots));
  return stepped ? list_steps(all, false, &effect->bands) : SKW_OK;
}

static skw_status read_all(skw_facet_solutions *all, const skw_facet_map *map,
                           const skw_solution_request *request) {
  const skw_observation *observation = all->observation;
  const size_t tables = all->table_count;
  const char *file = request->files;
  for (size_t f = 0; f < all->file_count; f++, file += strcspn(file, ",") + 1) {
    const char *table = request->tables;
    for (size_t t = 0; t < tables; t++, table += strcspn(table, ",") + 1) {
      all->held[f * tables + t] = skw_held_table_begin();
      SKW_TRY(read_table(observation, file, table, &all->held[f * tables + t]));
    }
    SKW_TRY(check_tables(all->held + f * tables, tables, map, request->any_directions));
  }
  for (size_t i = 0; i < observation->input_count * tables; i++)
    SKW_TRY(skw_solution_match_find(observation, &observation->inputs[i / tables], map,
                                    &all->held[all->file_count > 1 ? i : i % tables],
                                    &all->matches[i]));
  return describe(all);
}

skw_status skw_facet_solutions_read(const skw_observation *observation, const skw_facet_map *map,
                                    const skw_solution_request *request,
                                    skw_facet_solutions **solutions) {
  const size_t files = count_items(request->files), tables = count_items(request->tables);
  *solutions = NULL;
  if (files > 1 && files != observation->input_count)
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "-apply-facet-solutions names %zu files for %zu inputs: give one for all, or "
                    "one for each",
                    files, observation->input_count);
  if (tables > MOST_TABLES)
    return skw_fail(SKW_ERROR_ARGUMENT, "-apply-facet-solutions takes up to %d tables",
                    MOST_TABLES);
  skw_facet_solutions *all = *solutions = skw_allocate(1, sizeof *all);
  if (!all)
    return SKW_ERROR_MEMORY;
  *all = (skw_facet_solutions){
      observation, files, tables, skw_allocate_zeroed(files * tables, sizeof *all->held),
      .matches = skw_allocate_zeroed(observation->input_count * tables, sizeof *all->matches)};
  return all->held && all->matches ? read_all(all, map, request) : SKW_ERROR_MEMORY;
}

void skw_facet_solutions_destroy(skw_facet_solutions *solutions) {
  if (!solutions)
    return;
  for (size_t i = 0; solutions->held && i < solutions->file_count * solutions->table_count; i++)
    skw_held_table_release(&solutions->held[i]);
  skw_release(solutions->held);
  skw_release(solutions->matches);
  skw_release(solutions);
}

const skw_effect *skw_facet_solutions_effect(const skw_facet_solutions *solutions) {
  return &solutions->effect;
}

size_t skw_facet_solutions_bytes(const skw_facet_solutions *solutions) {
  size_t bytes = 0;
  for (size_t i = 0; solutions && i < solutions->file_count * solutions->table_count; i++)
    bytes += solutions->held[i].bytes;
  return bytes;
}
