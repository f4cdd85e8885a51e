#include "job/source_choice.h"

#include <math.h>
#include <stdlib.h>

enum { NAMES_A_LINE = 10 };

/* Sums of many such fluxes still fit a float. */
static const double absurd_flux = 1e30;

typedef enum verdict { KEPT, OUT_OF_VIEW, NOT_FINITE, FAINT, VERDICTS } verdict;

void skw_name_sources(const skw_job_setup *setup, skw_log_level level, const char *what,
                      const skw_source *sources, size_t count) {
  for (size_t first = 0; first < count; first += NAMES_A_LINE) {
    skw_text line = {0};
    for (size_t s = first; s < count && s < first + NAMES_A_LINE; s++)
      skw_text_print(&line, "%s%s", s > first ? ", " : "", sources[s].name);
    const char *names = line.chars ? line.chars : "";
    const bool hidden = count > NAMES_A_LINE && !setup->settings->verbose;
    if (first == 0)
      skw_log(setup->context, level, "%zu source%s %s: %s%s", count, count == 1 ? "" : "s", what,
              names, hidden ? ", ... (-verbose names them all)" : "");
    else
      skw_log(setup->context, SKW_LOG_VERBOSE, "  and %s", names);
    skw_text_release(&line);
  }
}

static double brightness(const skw_source *source, double frequency) {
  double stokes[4];
  skw_source_flux(source, frequency, stokes);
  return fabs(stokes[0]);
}

static verdict judge(const skw_job_setup *setup, const skw_source_choice *choice,
                     const skw_source *source) {
  if (!choice->is_in_view(setup, source))
    return OUT_OF_VIEW;
  for (int side = -1; side <= 1; side++) {
    double stokes[4];
    skw_source_flux(source, choice->frequency + side * choice->bandwidth / 2, stokes);
    if (!(fabs(stokes[0]) + fabs(stokes[1]) + fabs(stokes[2]) + fabs(stokes[3]) < absurd_flux))
      return NOT_FINITE;
  }
  return brightness(source, choice->frequency) < setup->settings->sources.min_flux ? FAINT : KEPT;
}

static int brighter_first(const void *left, const void *right, void *frequency) {
  const double a = brightness(left, *(double *)frequency);
  const double b = brightness(right, *(double *)frequency);
  return (a < b) - (a > b);
}

static void keep_brightest(const skw_job_setup *setup, double frequency, skw_sky *sky) {
  const size_t most = setup->settings->sources.max_count;
  if (most == 0 || sky->count <= most)
    return;
  qsort_r(sky->sources, sky->count, sizeof *sky->sources, brighter_first, &frequency);
  skw_name_sources(setup, SKW_LOG_INFO, "skipped, beyond -max-sources", sky->sources + most,
                   sky->count - most);
  sky->count = most;
}

static void give_frequency(const skw_job_setup *setup, double frequency, skw_sky *sky) {
  size_t count = 0;
  for (size_t s = 0; s < sky->count; s++)
    count += sky->sources[s].reference_frequency == 0 && sky->sources[s].terms[0] != 0;
  if (count > 0)
    skw_log(setup->context, SKW_LOG_INFO,
            "Fluxes with a spectral index but no reference frequency (%zu) are taken at %.6g MHz",
            count, 1e-6 * frequency);
  skw_sky_default_frequency(sky, frequency);
}

skw_status skw_choose_sources(const skw_job_setup *setup, const skw_source_choice *choice,
                              skw_sky *sky, skw_record *record) {
  const char *const reasons[VERDICTS] = {[OUT_OF_VIEW] = choice->out_of_view,
                                         [NOT_FINITE] = "skipped, with no finite flux in the band",
                                         [FAINT] = "skipped, below -min-flux"};
  skw_sky skipped[VERDICTS] = {0};
  skw_status status = SKW_OK;
  const size_t listed = sky->count;
  give_frequency(setup, choice->frequency, sky);
  sky->count = 0;
  for (size_t s = 0; s < listed && status == SKW_OK; s++) {
    const verdict found = judge(setup, choice, &sky->sources[s]);
    if (found == KEPT)
      sky->sources[sky->count++] = sky->sources[s];
    else
      status = skw_sky_add(&skipped[found], &sky->sources[s]);
  }
  for (verdict v = OUT_OF_VIEW; v < VERDICTS; v++) {
    skw_name_sources(setup, v == FAINT ? SKW_LOG_INFO : SKW_LOG_WARNING, reasons[v],
                     skipped[v].sources, skipped[v].count);
    skw_sky_release(&skipped[v]);
  }
  SKW_TRY(status);
  keep_brightest(setup, choice->frequency, sky);
  if (sky->count == 0)
    return skw_fail(SKW_ERROR_INPUT, "%s: none of its %zu sources is left to use", choice->path,
                    listed);
  record->sources_listed = listed;
  record->sources_used = sky->count;
  skw_log(setup->context, SKW_LOG_INFO, "Using %zu of the %zu sources in %s", sky->count, listed,
          choice->path);
  return SKW_OK;
}
