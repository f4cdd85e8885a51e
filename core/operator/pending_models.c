#include "operator/pending_models.h"

#include <errno.h>
#include <string.h>

#include "io/output_file.h"

enum { SPAN = 30 };

typedef struct span {
  size_t first;
  float pixels[SPAN];
} span;

typedef struct term {
  size_t count;
  span *spans;  /* NULL if they are in the file */
  off_t offset; /* there */
} term;

struct skw_pending_models {
  const skw_observation *observation;
  skw_pending_settings settings;
  size_t plane_count, term_count;
  term *terms;
  float **responses;
  skw_monitor monitor; /* for the rest */
  size_t bytes;
  skw_output file; /* never committed */
};

static size_t plane_of(const skw_pending_models *models, size_t interval, size_t channel) {
  const skw_division *own = &models->observation->division;
  return (interval - own->intervals.first) * skw_range_size(own->channels) + channel -
         own->channels.first;
}

static term *term_of(const skw_pending_models *models, skw_model_index index) {
  const size_t plane = plane_of(models, index.interval, index.channel);
  const size_t polarizations = models->observation->selection.polarization_count;
  return &models->terms[(plane * polarizations + index.polarization) * models->settings.terms +
                        index.term];
}

skw_status skw_pending_models_create(const skw_observation *observation,
                                     const skw_pending_settings *settings,
                                     skw_pending_models **created) {
  skw_pending_models *models = *created = skw_allocate(1, sizeof *models);
  if (!models)
    return SKW_ERROR_MEMORY;
  const skw_division *own = &observation->division;
  const size_t planes = skw_range_size(own->intervals) * skw_range_size(own->channels);
  const size_t terms = planes * observation->selection.polarization_count * settings->terms;
  *models = (skw_pending_models){observation,
                                 *settings,
                                 planes,
                                 terms,
                                 skw_allocate_zeroed(terms, sizeof(term)),
                                 skw_allocate_zeroed(planes, sizeof(float *)),
                                 .monitor = SKW_MONITOR_INIT};
  return models->terms && models->responses ? SKW_OK : SKW_ERROR_MEMORY;
}

void skw_pending_models_destroy(skw_pending_models *models) {
  if (!models)
    return;
  for (size_t t = 0; models->terms && t < models->term_count; t++)
    skw_release(models->terms[t].spans);
  for (size_t p = 0; models->responses && p < models->plane_count; p++)
    skw_release(models->responses[p]);
  skw_output_discard(&models->file);
  skw_release(models->terms);
  skw_release(models->responses);
  skw_release(models);
}

static size_t length_from(const skw_pending_models *models, size_t first) {
  return models->settings.pixels - first < SPAN ? models->settings.pixels - first : SPAN;
}

static bool is_occupied(const skw_pending_models *models, const float *pixels, size_t first) {
  static const float zeros[SPAN];
  return memcmp((const void *)(pixels + first), (const void *)zeros,
                length_from(models, first) * sizeof *pixels) != 0;
}

/* The next occupied span from `first` on, which must exist. */
static span next_span(const skw_pending_models *models, const float *pixels, const bool *occupied,
                      size_t *first) {
  while (!occupied[*first / SPAN])
    *first += SPAN;
  span found = {*first, {0}};
  memcpy(found.pixels, pixels + *first, length_from(models, *first) * sizeof *pixels);
  *first += SPAN;
  return found;
}

static skw_status spill(skw_pending_models *models, const float *pixels, const bool *occupied,
                        term *kept) {
  if (!models->file.stream)
    SKW_TRY(skw_output_begin(models->settings.beside, &models->file));
  FILE *stream = models->file.stream;
  kept->offset = ftello(stream);
  for (size_t n = 0, first = 0; n < kept->count; n++) {
    const span found = next_span(models, pixels, occupied, &first);
    (void)fwrite(&found, sizeof found, 1, stream);
  }
  if (fflush(stream) == 0 && !ferror(stream))
    return SKW_OK;
  return skw_fail(SKW_ERROR_OUTPUT, "cannot keep the models beside %s: %s", models->settings.beside,
                  strerror(errno));
}

static skw_status keep(skw_pending_models *models, const float *pixels, const bool *occupied,
                       term *kept) {
  const size_t count = kept->count;
  skw_monitor_enter(&models->monitor);
  const bool fits = models->bytes + count * sizeof(span) <= models->settings.bytes;
  models->bytes += fits ? count * sizeof(span) : 0;
  const skw_status status = fits ? SKW_OK : spill(models, pixels, occupied, kept);
  skw_monitor_leave(&models->monitor, false);
  if (!fits)
    return status;
  if (!(kept->spans = skw_allocate(count, sizeof(span))))
    return SKW_ERROR_MEMORY;
  for (size_t n = 0, first = 0; n < count; n++)
    kept->spans[n] = next_span(models, pixels, occupied, &first);
  return SKW_OK;
}

skw_status skw_pending_models_put(skw_pending_models *models, skw_context *context,
                                  skw_model_index index, const float *pixels) {
  bool *occupied = skw_allocate(models->settings.pixels / SPAN + 1, sizeof *occupied);
  if (!occupied)
    return SKW_ERROR_MEMORY;
  size_t count = 0;
#pragma omp parallel for num_threads(skw_context_threads(context)) reduction(+ : count)
  for (size_t first = 0; first < models->settings.pixels; first += SPAN)
    count += occupied[first / SPAN] = is_occupied(models, pixels, first);
  term *kept = term_of(models, index);
  kept->count = count;
  const skw_status status = keep(models, pixels, occupied, kept);
  skw_release(occupied);
  return status;
}

skw_status skw_pending_models_put_response(skw_pending_models *models, size_t interval,
                                           size_t channel, const float *response) {
  const size_t bytes = models->settings.response_size * sizeof *response;
  float *kept = models->responses[plane_of(models, interval, channel)] = skw_allocate(bytes, 1);
  if (kept && bytes > 0)
    memcpy(kept, response, bytes);
  return kept ? SKW_OK : SKW_ERROR_MEMORY;
}

size_t skw_pending_models_bytes(const skw_pending_models *models) {
  return models->bytes + models->plane_count * models->settings.response_size * sizeof(float);
}

static void draw(const skw_pending_models *models, const span *from, float *pixels) {
  memcpy(pixels + from->first, from->pixels, length_from(models, from->first) * sizeof *pixels);
}

static bool draw_from_file(skw_pending_models *models, const term *kept, float *pixels) {
  skw_monitor_enter(&models->monitor);
  bool whole = fseeko(models->file.stream, kept->offset, SEEK_SET) == 0;
  for (size_t n = 0; whole && n < kept->count; n++) {
    span next;
    whole = fread(&next, sizeof next, 1, models->file.stream) == 1;
    if (whole)
      draw(models, &next, pixels);
  }
  skw_monitor_leave(&models->monitor, false);
  return whole;
}

static skw_status read_term(void *user, skw_context *context, skw_model_index index,
                            float **pixels) {
  skw_pending_models *models = user;
  const term *kept = term_of(models, index);
  *pixels = NULL;
  if (kept->count == 0)
    return SKW_OK;
  if (!(*pixels = skw_allocate_zeroed(models->settings.pixels, sizeof(float))))
    return SKW_ERROR_MEMORY;
  const size_t count = kept->spans ? kept->count : 0;
  /* Fresh pages are the cost. */
#pragma omp parallel for num_threads(skw_context_threads(context))
  for (size_t n = 0; n < count; n++)
    draw(models, &kept->spans[n], *pixels);
  if (kept->spans || draw_from_file(models, kept, *pixels))
    return SKW_OK;
  skw_release(*pixels);
  *pixels = NULL;
  return skw_fail(SKW_ERROR_OUTPUT, "cannot read back the models kept beside %s",
                  models->settings.beside);
}

static const float *response_of(void *user, size_t interval, size_t channel) {
  const skw_pending_models *models = user;
  return models->responses[plane_of(models, interval, channel)];
}

skw_model_source skw_pending_models_source(skw_pending_models *models) {
  return (skw_model_source){models->settings.terms, read_term,
                            models->settings.response_size ? response_of : NULL, models};
}
