/* The values that are more than a number or a word. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "flags/job_flags.h"
#include "io/lines.h"
#include "sky/angles.h"
#include "vis/reader.h"

enum { LARGEST_INDEX = 1 << 20 };

static skw_status take_at_least(skw_words *words, skw_option_kind kind, double least,
                                double *value) {
  const skw_option bounds = {.kind = kind, .low = least, .high = INFINITY};
  return skw_option_number(&bounds, skw_words_take(words), value);
}

skw_status skw_read_weighting(skw_words *words, void *field) {
  skw_weighting *weighting = field;
  const char *name = skw_words_take(words);
  if (strcasecmp(name, "natural") == 0 || strcasecmp(name, "uniform") == 0) {
    weighting->scheme = strcasecmp(name, "natural") == 0 ? SKW_WEIGHT_NATURAL : SKW_WEIGHT_UNIFORM;
    return SKW_OK;
  }
  if (strcasecmp(name, "briggs") != 0)
    return skw_fail(SKW_ERROR_ARGUMENT, "'%s' is not natural, uniform or briggs", name);
  weighting->scheme = SKW_WEIGHT_BRIGGS;
  const skw_option bounds = {.kind = SKW_OPTION_NUMBER, .low = -10, .high = 10};
  if (words->left == 0 ||
      skw_option_number(&bounds, skw_words_take(words), &weighting->robustness) != SKW_OK)
    return skw_fail(SKW_ERROR_ARGUMENT, "briggs needs a robustness from -10 to 10, such as 0.5");
  return SKW_OK;
}

skw_status skw_read_wanted(skw_words *words, void *field) {
  (void)words;
  *(skw_preference *)field = SKW_WANTED;
  return SKW_OK;
}

skw_status skw_read_unwanted(skw_words *words, void *field) {
  (void)words;
  *(skw_preference *)field = SKW_UNWANTED;
  return SKW_OK;
}

static bool take_index(const char **at, unsigned long *index) {
  char *end = NULL;
  *at += strspn(*at, " ");
  if (!isdigit((unsigned char)**at))
    return false;
  *index = strtoul(*at, &end, 10);
  *at = end + strspn(end, " ");
  return *index < LARGEST_INDEX;
}

/* Counts the indices of a list such as "0,2~5", and stores them if `items` is not NULL. */
static size_t expand_indices(const char *at, uint32_t *items) {
  size_t count = 0;
  do {
    unsigned long first = 0;
    if (!take_index(&at, &first))
      return 0;
    unsigned long last = first;
    if (*at == '~') {
      at++;
      if (!take_index(&at, &last) || last < first)
        return 0;
    }
    for (unsigned long index = first; items && index <= last; index++)
      *items++ = (uint32_t)index;
    count += last - first + 1;
  } while (*at++ == ',');
  return at[-1] == 0 && count <= LARGEST_INDEX ? count : 0;
}

skw_status skw_read_indices(skw_words *words, void *field) {
  skw_index_list *list = field;
  const char *text = skw_words_take(words);
  skw_release(list->items);
  *list = (skw_index_list){.all = strcasecmp(text, "all") == 0};
  if (list->all)
    return SKW_OK;
  const size_t count = expand_indices(text, NULL);
  if (count == 0)
    return skw_fail(SKW_ERROR_ARGUMENT, "'%s' is not a list such as 0, 0,3,5, 0~23 or all", text);
  list->items = skw_allocate(count, sizeof *list->items);
  if (!list->items)
    return SKW_ERROR_MEMORY;
  list->count = expand_indices(text, list->items);
  return SKW_OK;
}

skw_status skw_read_range(skw_words *words, void *field) {
  double first = 0, end = 0;
  SKW_TRY(take_at_least(words, SKW_OPTION_COUNT, 0, &first));
  SKW_TRY(take_at_least(words, SKW_OPTION_COUNT, 0, &end));
  if (end <= first)
    return skw_fail(SKW_ERROR_ARGUMENT, "%.0f to %.0f is empty: the end is excluded", first, end);
  *(skw_range *)field = (skw_range){(size_t)first, (size_t)end};
  return SKW_OK;
}

skw_status skw_read_polarizations(skw_words *words, void *field) {
  skw_selection *selection = field;
  const char *text = skw_words_take(words);
  unsigned chosen = 0;
  for (const char *at = text + strspn(text, ", /"); *at; at += strspn(at, ", /")) {
    const char *start = at;
    for (skw_correlation c = SKW_CORR_I; c <= SKW_CORR_YY && at == start; c++) {
      const char *name = skw_correlation_name(c);
      if (strncasecmp(at, name, strlen(name)) == 0) {
        chosen |= 1U << c;
        at += strlen(name);
      }
    }
    if (at == start) {
      chosen = 0;
      break;
    }
  }
  /* The image of a cross hand has two parts. */
  const unsigned crossed[] = {3U << SKW_CORR_RL, 3U << SKW_CORR_XY};
  for (size_t i = 0; i < SKW_COUNT(crossed); i++)
    chosen |= chosen & crossed[i] ? crossed[i] : 0;
  if (chosen == 0 || __builtin_popcount(chosen) > SKW_MAX_POLARIZATIONS)
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "'%s' is not one to four of I, Q, U, V, XX, XY, YX, YY, RR, RL, LR and LL",
                    text);
  selection->polarization_count = 0;
  for (skw_correlation c = SKW_CORR_I; c <= SKW_CORR_YY; c++)
    if (chosen >> c & 1)
      selection->polarizations[selection->polarization_count++] = c;
  return SKW_OK;
}

skw_status skw_read_position(skw_words *words, void *field) {
  skw_sky_position *position = field;
  position->given = true;
  SKW_TRY(skw_read_ra(skw_words_take(words), 0, &position->ra));
  return skw_read_dec(skw_words_take(words), 0, &position->dec);
}

skw_status skw_read_gridder(skw_words *words, void *field) {
  const char *name = *(const char **)field = skw_words_take(words);
  if (skw_is_one_of(name, "wgridder tuned-wgridder wstacking idg idg-only direct-ft"))
    return SKW_OK;
  return skw_fail(SKW_ERROR_ARGUMENT,
                  "'%s' is not supported. Use wgridder, idg, idg-only or direct-ft", name);
}

skw_status skw_read_scales(skw_words *words, void *field) {
  skw_clean_settings *clean = field;
  const char *at = skw_words_take(words);
  const skw_option bounds = {.kind = SKW_OPTION_NUMBER, .low = 0, .high = 1e6};
  clean->scale_count = 0;
  do {
    if (clean->scale_count == SKW_MAX_SCALES)
      return skw_fail(SKW_ERROR_ARGUMENT, "there may be %d scales at most", SKW_MAX_SCALES);
    char number[64];
    const size_t length = strcspn(at, ",");
    (void)snprintf(number, sizeof number, "%.*s", (int)length, at);
    SKW_TRY(skw_option_number(&bounds, number, &clean->scales[clean->scale_count++]));
    at += length;
  } while (*at++ == ',');
  return SKW_OK;
}

skw_status skw_read_horizon(skw_words *words, void *field) {
  skw_clean_settings *clean = field;
  const skw_option bounds = {.kind = SKW_OPTION_DEGREES, .low = 0, .high = M_PI_2};
  clean->horizon_mask = true;
  return skw_option_number(&bounds, skw_words_take(words), &clean->horizon_distance);
}

skw_status skw_read_rms_window(skw_words *words, void *field) {
  skw_clean_settings *clean = field;
  clean->local_rms = true;
  return take_at_least(words, SKW_OPTION_NUMBER, SKW_ABOVE_ZERO, &clean->local_rms_window);
}

skw_status skw_read_rms_method(skw_words *words, void *field) {
  skw_clean_settings *clean = field;
  const char *name = skw_words_take(words);
  clean->local_rms = true;
  clean->rms_with_min = strcasecmp(name, "rms-with-min") == 0;
  return clean->rms_with_min || strcasecmp(name, "rms") == 0
             ? SKW_OK
             : skw_fail(SKW_ERROR_ARGUMENT, "'%s' is not rms or rms-with-min", name);
}

skw_status skw_read_polynomial(skw_words *words, void *field) {
  skw_clean_settings *clean = field;
  double terms = 0;
  SKW_TRY(take_at_least(words, SKW_OPTION_INTEGER, 1, &terms));
  clean->fit_terms = (size_t)terms;
  clean->fit_logarithmic = false;
  return SKW_OK;
}

skw_status skw_read_log_polynomial(skw_words *words, void *field) {
  SKW_TRY(skw_read_polynomial(words, field));
  ((skw_clean_settings *)field)->fit_logarithmic = true;
  return SKW_OK;
}

skw_status skw_read_beam_size(skw_words *words, void *field) {
  skw_restoring_settings *beam = field;
  SKW_TRY(take_at_least(words, SKW_OPTION_ARCSEC, 0, &beam->major));
  beam->choice = SKW_RESTORING_GIVEN;
  beam->minor = beam->major;
  beam->angle = 0;
  return SKW_OK;
}

skw_status skw_read_beam_shape(skw_words *words, void *field) {
  skw_restoring_settings *beam = field;
  SKW_TRY(skw_read_beam_size(words, field));
  SKW_TRY(take_at_least(words, SKW_OPTION_ARCSEC, SKW_ABOVE_ZERO, &beam->minor));
  SKW_TRY(skw_parse_quantity(skw_words_take(words), SKW_OPTION_DEGREES, &beam->angle));
  if (beam->minor > beam->major)
    return skw_fail(SKW_ERROR_ARGUMENT, "the major axis comes first, and must not be the shorter");
  beam->angle -= M_PI * floor(beam->angle / M_PI);
  return SKW_OK;
}

skw_status skw_read_fitted_beam(skw_words *words, void *field) {
  (void)words;
  ((skw_restoring_settings *)field)->choice = SKW_RESTORING_FITTED;
  return SKW_OK;
}

skw_status skw_read_theoretical_beam(skw_words *words, void *field) {
  (void)words;
  skw_restoring_settings *beam = field;
  /* Scripts give -no-fit-beam beside -beam-size, in either order. */
  if (beam->choice != SKW_RESTORING_GIVEN)
    beam->choice = SKW_RESTORING_THEORETICAL;
  return SKW_OK;
}
