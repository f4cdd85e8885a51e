/* The rules of a major cycle: how deep to clean, when to fix the mask, and when to stop.
 *
 * A cycle has one round of minor iterations, unless the short lists cannot hold its whole depth.
 * Between rounds, and in place of the major cycle with -mgain 1, a convolution renews the residual.
 */
#include <math.h>

#include "clean/deconvolver.h"
#include "clean/faraday.h"

enum {
  LONG_LIST = 1 << 17,
  SHORTEST_LIST = 1 << 13,
  POINTS_PER_ITERATION = 16, /* for a beam of up to two pixels */
  /* Lists that are pruned may be longer, to spare a convolution, which costs about as much for each
   * pixel as taking a component off some points. */
  PIXELS_PER_POINT = 24,
  POINTS_PER_CONVOLVED_PIXEL = 48,
  IDLE_CYCLES = 3
};

/* The lowest part of its peak that a round may clean to. Cross-scale PSFs, and polynomials that
 * stand in for power laws, are good to a few per cent. */
#define DEEPEST_APPROXIMATE 0.1F
#define DEEPEST_EXACT 1e-4F
/* How far, for each unit of -mgain, a cycle may go beyond its limit to reach the threshold. */
#define STRETCH 0.6
/* One scale's components lift points of the others, so their lists start below the floor. */
#define MULTISCALE_MARGIN 0.8F

/* The greatest biased strength of each scale, and of all. */
typedef struct peaks {
  float each[SKW_MAX_SCALES], all;
} peaks;

static bool has_major_cycles(const skw_deconvolver *self) {
  return self->settings.major_gain < 1;
}

static skw_minor_round round_of(skw_deconvolver *self) {
  return (skw_minor_round){.residuals = &self->residuals,
                           .psfs = &self->psfs,
                           .settings = &self->settings,
                           .lists = self->lists,
                           .allowed = self->settings.iterations - self->report.iterations};
}

/* The report's peak ignores the local noise, whose map changes from cycle to cycle. */
static skw_status measure(skw_deconvolver *self) {
  SKW_TRY(skw_clean_residuals_average(&self->residuals));
  skw_search search = skw_clean_residuals_search(&self->residuals, NULL);
  search.emphasis = (skw_raster){0};
  float peak = 0;
  SKW_TRY(skw_raster_maxima(&self->device, &search, NULL, &peak));
  self->report.peak = peak;
  self->earlier_noise = self->report.iterations > 0 ? self->report.noise : INFINITY;
  return skw_clean_residuals_noise(&self->residuals, &self->report.noise, &self->bias);
}

static skw_status revisit_lists(skw_deconvolver *self) {
  for (size_t s = 0; s < self->scales.count; s++)
    SKW_TRY(skw_list_revisit(&self->residuals, s, &self->model.scales[s],
                             s == 0 ? &self->listed : &(skw_components){0}, &self->lists[s]));
  return SKW_OK;
}

/* In the masked stage this also loads the lists. `pixel_peak` is that of `measure`, or NaN. */
static skw_status find_peaks(skw_deconvolver *self, float pixel_peak, peaks *found) {
  *found = (peaks){0};
  if (self->report.masked) {
    SKW_TRY(revisit_lists(self));
    const skw_minor_round round = round_of(self);
    size_t scale = 0;
    return skw_round_peak(&round, &found->all, &scale);
  }
  for (size_t s = 0; s < self->scales.count; s++) {
    const skw_scale *scale = &self->scales.each[s];
    const skw_search search = skw_clean_residuals_search(&self->residuals, scale);
    if (!self->psfs.visible[s])
      continue;
    if (scale->size == 0 && !search.emphasis.buffer && !isnan(pixel_peak))
      found->each[s] = pixel_peak;
    else
      SKW_TRY(skw_raster_maxima(&self->device, &search, NULL, &found->each[s]));
    found->each[s] *= scale->bias;
    found->all = fmaxf(found->all, found->each[s]);
  }
  return SKW_OK;
}

/* Hands the changed model to a major cycle, or does its work by convolution. */
static skw_status renew_residuals(skw_deconvolver *self) {
  if (!has_major_cycles(self))
    return skw_deconvolver_correct(self);
  self->report.wants_major_cycle = true;
  self->report.major_cycles++;
  return SKW_OK;
}

/* Stops for good, and goes back to the best model if the present one is worse. */
static skw_status give_up(skw_deconvolver *self, skw_clean_stop stop) {
  const skw_clean_health *health = &self->health;
  skw_log(self->context, SKW_LOG_WARNING,
          "cleaning %s at a peak of %.4g Jy; keeping the best model, of %zu iterations. %s",
          skw_clean_stop_name(stop), self->report.peak, health->best_iterations,
          stop == SKW_CLEAN_DIVERGED
              ? "A mask, a larger image, or a lower -mgain or -gain may help"
              : "The threshold may lie below what the calibration, the mask or the scales allow");
  self->report.stop = stop;
  self->finished = true;
  if (health->best_iterations == self->report.iterations)
    return SKW_OK;
  self->report.iterations = health->best_iterations;
  SKW_TRY(skw_model_copy(&self->basis, &self->model, &health->best));
  return renew_residuals(self);
}

/* A peak may rise harmlessly: as the sidelobes that hid it go, or far under the noise in a tight
 * mask. After the last cycle there is no later one to show a trend, so the test is stricter. */
static bool has_diverged(const skw_clean_health *health, const skw_clean_report *report) {
  const double allowed = report->noise < health->best_noise ? 4 : 2;
  if (report->peak > allowed * health->best_peak && report->peak > report->noise)
    return true;
  return report->stop != SKW_CLEAN_RUNNING && report->noise > 1.2 * health->best_noise;
}

/* Keeps the model if its residual is about the best so far, and gives up if it is far worse. */
static skw_status judge(skw_deconvolver *self) {
  skw_clean_health *health = &self->health;
  const skw_clean_report *report = &self->report;
  if (report->peak <= 1.1 * health->best_peak ||
      (report->peak <= 1.5 * health->best_peak && report->noise <= health->best_noise)) {
    health->best_peak = fmin(health->best_peak, report->peak);
    health->best_noise = report->noise;
    health->best_iterations = report->iterations;
    SKW_TRY(skw_model_copy(&self->basis, &health->best, &self->model));
  } else if (has_diverged(health, report)) {
    return give_up(self, SKW_CLEAN_DIVERGED);
  }
  if (report->stop == SKW_CLEAN_STALLED || report->stop == SKW_CLEAN_DIVERGED)
    return give_up(self, report->stop);
  self->finished = report->stop != SKW_CLEAN_RUNNING;
  return SKW_OK;
}

/* A cycle must take the peak a tenth of the way that -mgain asks, or it was idle. */
static bool has_stalled(skw_deconvolver *self, float peak) {
  skw_clean_health *health = &self->health;
  if (peak < health->lowest_peak * (1 - 0.1 * self->settings.major_gain)) {
    health->lowest_peak = peak;
    health->idle_cycles = 0;
    return false;
  }
  return ++health->idle_cycles >= IDLE_CYCLES;
}

static skw_status select_lists(skw_deconvolver *self, const peaks *found, bool first,
                               skw_minor_round *round) {
  const double pixels = (double)self->geometry.width * self->geometry.height;
  /* In a deeper round, a point that fades may be a source that is coming out from a sidelobe. One
   * that rises again after the mask has been fixed without it would never be cleaned. */
  round->prunes = !self->steered && !self->fixes_mask && has_major_cycles(self) &&
                  round->floor >= 0.99F * DEEPEST_APPROXIMATE * found->all;
  const double longest = fmax(LONG_LIST, first && round->prunes ? pixels / PIXELS_PER_POINT : 0);
  const double useful =
      (double)round->allowed * POINTS_PER_ITERATION * fmax(self->beam * self->beam / 4, 1);
  const size_t most = (size_t)fmax(fmin(useful, longest), SHORTEST_LIST);
  const float margin = self->scales.count > 1 ? MULTISCALE_MARGIN : 1;
  for (size_t s = 0; s < self->scales.count; s++) {
    float floor = margin * round->floor;
    SKW_TRY(skw_list_select(&self->residuals, s, most, found->each[s], &floor, &self->lists[s]));
    round->floor = fmaxf(round->floor, floor);
    if (self->lists[s].view.count > LONG_LIST && longest > LONG_LIST)
      round->budget = POINTS_PER_CONVOLVED_PIXEL * pixels;
  }
  return SKW_OK;
}

static skw_status add_found(skw_deconvolver *self) {
  skw_model_release(&self->last_round);
  for (size_t s = 0; s < self->scales.count; s++) {
    skw_components *own = &self->last_round.scales[s];
    SKW_TRY(skw_components_add(own, skw_basis_layers(&self->basis), &self->lists[s].found));
    if (self->settings.fit_rm)
      SKW_TRY(skw_fit_rotation_measures(&self->spectra, skw_context_threads(self->context),
                                        own->count, own->fluxes));
  }
  return skw_model_add_round(&self->basis, &self->model, &self->last_round);
}

static skw_status clean_lists(skw_deconvolver *self, skw_minor_round *round) {
  skw_span_begin(self->context, "minor iterations");
  const skw_status status = skw_round_run(round);
  skw_span_end(self->context);
  SKW_TRY(status);
  self->report.iterations += round->iterations;
  SKW_TRY(add_found(self));
  for (size_t s = 0; s < self->scales.count; s++)
    skw_log(self->context, SKW_LOG_VERBOSE, "scale %.1f: %zu points listed, %zu components so far",
            self->scales.each[s].size, self->lists[s].view.count, self->model.scales[s].count);
  return SKW_OK;
}

/* A round towards the report's limit, as far as it may go from a peak. */
static skw_minor_round round_from(skw_deconvolver *self, float peak) {
  const bool exact =
      !self->settings.multiscale && !self->settings.fit_logarithmic && !self->settings.fit_rm;
  const float deepest = peak * (exact ? DEEPEST_EXACT : DEEPEST_APPROXIMATE);
  skw_minor_round round = round_of(self);
  round.floor = self->report.limit < 0.99F * deepest ? deepest : (float)self->report.limit;
  return round;
}

static skw_status run_round(skw_deconvolver *self, const peaks *found, bool first,
                            skw_minor_round *round) {
  *round = round_from(self, found->all);
  if (!self->report.masked)
    SKW_TRY(select_lists(self, found, first, round));
  return clean_lists(self, round);
}

/* The cycle that fixes the mask spends the rest of its depth inside the mask, which often saves a
 * major cycle. The residual does not yet know of the last round, so the new lists are told. */
static skw_status go_on_in_mask(skw_deconvolver *self, float peak, skw_minor_round *round) {
  *round = round_from(self, peak);
  SKW_TRY(revisit_lists(self));
  SKW_TRY(skw_round_subtract(round, &self->last_round));
  return clean_lists(self, round);
}

/* Rounds down to the report's limit. Without major cycles each round stands for one. */
static skw_status run_rounds(skw_deconvolver *self, peaks *found, skw_minor_round *last) {
  for (bool first = true;; first = false) {
    SKW_TRY(run_round(self, found, first, last));
    if (last->end != SKW_ROUND_REACHED || last->floor <= (float)self->report.limit ||
        !has_major_cycles(self))
      return SKW_OK;
    const float before = found->all;
    SKW_TRY(skw_deconvolver_correct_layers(self));
    SKW_TRY(skw_clean_residuals_smooth(&self->residuals));
    SKW_TRY(find_peaks(self, NAN, found));
    if (found->all >= before)
      return SKW_OK;
  }
}

/* Where the present stage ends, and where all cleaning does. */
typedef struct thresholds {
  double stage, last;
} thresholds;

static skw_status find_thresholds(skw_deconvolver *self, thresholds *levels) {
  const skw_clean_settings *settings = &self->settings;
  double noise = self->report.noise, bias = self->bias;
  if ((settings->local_rms || self->residuals.noise) && !self->report.masked) {
    /* The rms of joined squares is about their bias. */
    const double whole = hypot(noise, bias);
    double least = whole;
    SKW_TRY(skw_clean_residuals_weigh_locally(&self->residuals, settings,
                                              settings->local_rms_window * self->beam, &least));
    noise = bias > 0 ? least * noise / whole : least;
    bias = bias > 0 ? least * bias / whole : 0;
  }
  levels->last = fmax(settings->threshold,
                      settings->auto_threshold > 0 ? bias + settings->auto_threshold * noise : 0);
  const double mask = fmax(settings->abs_auto_mask,
                           settings->auto_mask > 0 ? bias + settings->auto_mask * noise : 0);
  levels->stage = fmax(levels->last, self->report.masked ? 0 : mask);
  return SKW_OK;
}

static bool noise_has_settled(const skw_deconvolver *self) {
  return self->report.masked || self->report.noise > 0.9 * self->earlier_noise;
}

/* A mosaic's noise is at first the sidelobes of its many sources, and those near its edge are
 * faint. A mask that was fixed by that noise would leave them, and their sidelobes, in the
 * residual. So it lasts for just one cycle at a time, until the noise has settled. */
static bool mask_waits(const skw_deconvolver *self, const thresholds *levels) {
  return self->mosaic && levels->stage > levels->last && has_major_cycles(self) &&
         !noise_has_settled(self);
}

/* The first cycle counts as `boosting` of them, and the second as halfway between that and one. */
static double cycle_gain(const skw_deconvolver *self) {
  const size_t done = self->report.major_cycles;
  if (done >= 2 || self->settings.boosting == 1)
    return self->settings.major_gain;
  return 1 -
         pow(1 - self->settings.major_gain, 1 + (self->settings.boosting - 1) / (double)(done + 1));
}

/* A cycle that would end just above the threshold goes on to it, since the rest is not worth a
 * major cycle. Not so while the noise is falling and may yet bring the threshold down to more
 * sources. */
static double cycle_limit(const skw_deconvolver *self, float peak, double threshold) {
  const double gain = cycle_gain(self), limit = (1 - gain) * peak;
  return limit > threshold * (noise_has_settled(self) ? 1 + STRETCH * gain : 1) ? limit : threshold;
}

static void end_stage(skw_deconvolver *self, const thresholds *levels) {
  if (levels->stage <= levels->last) {
    self->report.stop = SKW_CLEAN_THRESHOLD;
    return;
  }
  self->report.masked = true;
  self->unmasked_cycles = self->report.major_cycles;
  self->health.lowest_peak = INFINITY;
  skw_raster_release(&self->device, &self->residuals.emphasis);
}

static void note_progress(skw_deconvolver *self, float peak, const thresholds *levels) {
  skw_clean_report *report = &self->report;
  self->first_peak = fmaxf(self->first_peak, peak);
  double progress = (double)report->iterations / (double)self->settings.iterations;
  if (levels->last > 0 && report->limit > 0 && has_major_cycles(self))
    progress = fmax(progress,
                    log(self->first_peak / report->limit) / log(self->first_peak / levels->last));
  if (self->settings.major_cycles > 0)
    progress = fmax(progress, (double)report->major_cycles / (double)self->settings.major_cycles);
  report->progress = fmin(fmax(report->progress, progress), 1);
}

static skw_clean_stop stop_after(const skw_deconvolver *self, skw_round_end end, bool changed) {
  const bool major_cycle_may_help = has_major_cycles(self) && changed;
  if (end == SKW_ROUND_SPENT)
    return SKW_CLEAN_ITERATIONS;
  if (end == SKW_ROUND_NEGATIVE)
    return SKW_CLEAN_NEGATIVE;
  if (end == SKW_ROUND_RISING && !major_cycle_may_help)
    return SKW_CLEAN_DIVERGED;
  if (end == SKW_ROUND_STUCK)
    return SKW_CLEAN_STALLED;
  if (has_major_cycles(self) && self->report.major_cycles + 1 == self->settings.major_cycles)
    return SKW_CLEAN_MAJOR_CYCLES;
  if (has_major_cycles(self) && self->report.masked && self->settings.masked_cycles > 0 &&
      self->report.major_cycles + 1 >= self->unmasked_cycles + self->settings.masked_cycles)
    return SKW_CLEAN_MAJOR_CYCLES;
  return SKW_CLEAN_RUNNING;
}

static skw_status clean_cycle(skw_deconvolver *self) {
  skw_clean_report *report = &self->report;
  thresholds levels;
  peaks found;
  SKW_TRY(skw_clean_residuals_smooth(&self->residuals));
  for (;;) {
    SKW_TRY(find_thresholds(self, &levels));
    SKW_TRY(find_peaks(self, (float)report->peak, &found));
    report->limit = cycle_limit(self, found.all, levels.stage);
    if (found.all > (float)levels.stage)
      break;
    end_stage(self, &levels);
    self->finished = report->stop != SKW_CLEAN_RUNNING;
    if (self->finished)
      return SKW_OK;
  }
  if (has_stalled(self, found.all))
    return give_up(self, SKW_CLEAN_STALLED);

  self->fixes_mask = levels.stage > levels.last && report->limit <= levels.stage;
  const size_t before = report->iterations;
  const float peak = found.all;
  skw_minor_round round;
  SKW_TRY(run_rounds(self, &found, &round));
  if (round.end == SKW_ROUND_REACHED && round.floor <= (float)levels.stage) {
    const bool waits = mask_waits(self, &levels);
    end_stage(self, &levels);
    self->unmasked_cycles++;
    const skw_mask_cycle mode = self->settings.mask_cycle;
    if (report->stop == SKW_CLEAN_RUNNING && has_major_cycles(self) &&
        mode != SKW_MASK_CYCLE_SINGLE) {
      report->limit =
          mode == SKW_MASK_CYCLE_FULL ? levels.last : cycle_limit(self, peak, levels.last);
      SKW_TRY(go_on_in_mask(self, found.all, &round));
    }
    report->masked &= !waits;
  }
  if (report->stop == SKW_CLEAN_RUNNING)
    report->stop = stop_after(self, round.end, report->iterations > before);
  if (report->iterations > before)
    SKW_TRY(renew_residuals(self));
  note_progress(self, peak, &levels);
  return SKW_OK;
}

static skw_status step(skw_deconvolver *self) {
  skw_clean_report *report = &self->report;
  report->wants_major_cycle = report->convolved = false;
  if (self->settings.iterations == 0)
    report->stop = SKW_CLEAN_ITERATIONS;
  do {
    SKW_TRY(measure(self));
    SKW_TRY(skw_model_copy(&self->basis, &self->subtracted, &self->model));
    if (self->finished)
      break;
    SKW_TRY(judge(self));
    if (report->stop == SKW_CLEAN_RUNNING)
      SKW_TRY(clean_cycle(self));
  } while (!report->wants_major_cycle && (!self->finished || !has_major_cycles(self)));
  report->flux = skw_model_flux(&self->basis, &self->model);
  if (!report->wants_major_cycle)
    report->progress = 1;
  return SKW_OK;
}

skw_status skw_deconvolver_step(skw_deconvolver *deconvolver, skw_clean_report *report) {
  skw_span_begin(deconvolver->context, "clean");
  const skw_status status = step(deconvolver);
  skw_span_end(deconvolver->context);
  *report = deconvolver->report;
  return status;
}
