#include "job/drawn_terms.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/images.h"

typedef struct terms {
  size_t count;
  skw_fits_image files[SKW_MAX_MODEL_TERMS];
  skw_mirror mirrors[SKW_MAX_MODEL_TERMS];
} terms;

skw_path skw_term_path(const char *prefix, size_t term) {
  skw_path path;
  (void)snprintf(path.text, sizeof path.text, "%s-term-%zu.fits", prefix, term);
  return path;
}

static bool has_term(const skw_run *run, size_t term) {
  return access(skw_term_path(run->settings->name, term).text, F_OK) == 0;
}

bool skw_run_has_only_terms(const skw_run *run) {
  const skw_job_settings *settings = run->settings;
  const skw_selection *selection = &settings->selection;
  const skw_path model =
      skw_product_path(run, settings->name, (skw_plane_index){0}, SKW_PRODUCT_MODEL, ".fits");
  const skw_path cube =
      skw_product_path(run, settings->name, (skw_plane_index){.channel = SKW_CHANNEL_CUBE},
                       SKW_PRODUCT_MODEL, ".fits");
  return !settings->grid_with_beam && selection->channels_out == 1 &&
         selection->intervals_out == 1 && selection->polarization_count == 1 &&
         access(model.text, F_OK) != 0 && access(cube.text, F_OK) != 0 && has_term(run, 0);
}

/* Our own files say how many they are, so that none is taken from an earlier drawing. */
static size_t count_terms(const skw_run *run, const skw_fits_image *first) {
  static const char key[] = "SKWTERMS=";
  const char *card = first->notes.chars ? strstr(first->notes.chars, key) : NULL;
  size_t count = card ? strtoul(card + strlen(key), NULL, 10) : 1;
  while (!card && has_term(run, count))
    count++;
  return count;
}

static skw_status read_terms(const skw_run *run, terms *all) {
  for (size_t t = 0; t < all->count; t++) {
    const skw_path path = skw_term_path(run->settings->name, t);
    SKW_TRY(skw_fits_read(path.text, true, &all->files[t]));
    SKW_TRY(skw_fits_check_frame(path.text, &all->files[t], &run->frame, 1e-3));
    if (!(run->frame.frequency > 0) || all->files[t].frame.frequency != run->frame.frequency)
      return skw_fail(SKW_ERROR_INPUT, "%s: all the terms need one frequency (CRVAL3)", path.text);
    if (t == 0)
      all->count = count_terms(run, all->files);
    if (all->count < 1 || all->count > SKW_MAX_MODEL_TERMS)
      return skw_fail(SKW_ERROR_INPUT,
                      "%s is one of %zu terms, and -predict takes 1 to %d: use -predict-sources",
                      path.text, all->count, SKW_MAX_MODEL_TERMS);
  }
  return SKW_OK;
}

/* From a polynomial in f / F - 1 to the same in f / (ratio F) - 1. False if a pixel is not finite.
 */
static bool move_origin(const skw_run *run, terms *all, double ratio) {
  bool finite = true;
#pragma omp parallel for num_threads(skw_context_threads(run->context)) reduction(&& : finite)
  for (size_t i = 0; i < skw_run_pixels(run); i++) {
    double moved[SKW_MAX_MODEL_TERMS] = {0};
    for (size_t t = all->count; t-- > 0;) {
      for (size_t n = all->count - 1; n > 0; n--)
        moved[n] = moved[n] * (ratio - 1) + moved[n - 1] * ratio;
      moved[0] = moved[0] * (ratio - 1) + all->files[t].pixels[i];
    }
    finite = finite && isfinite(moved[0]);
    for (size_t t = 0; t < all->count; t++)
      all->files[t].pixels[i] = (float)moved[t];
  }
  return finite;
}

static skw_status predict(skw_run *run, terms *all) {
  const char *name = run->settings->name;
  SKW_TRY(SKW_TIMED(run->context, "read", read_terms(run, all)));
  if (!move_origin(run, all, run->observation->output_channels->frequency / run->frame.frequency))
    return skw_fail(SKW_ERROR_INPUT, "%s-term-*.fits have pixels that are not finite", name);
  skw_log(run->context, SKW_LOG_INFO, "There is no %s-model.fits: predicting %zu of %s-term-*.fits",
          name, all->count, name);
  if (run->settings->dry_run)
    return SKW_OK;
  skw_plane_model model = {.term_count = all->count};
  for (size_t t = 0; t < all->count; t++) {
    SKW_TRY(skw_mirror_input(run->primary, all->files[t].pixels,
                             skw_run_pixels(run) * sizeof(float), &all->mirrors[t]));
    model.terms[t] = all->mirrors[t].buffer;
  }
  const skw_plane_group whole = {0, {0, 1}};
  return SKW_TIMED(run->context, "model column", skw_operator_predict(run->op, &whole, &model));
}

skw_status skw_run_predict_terms(skw_run *run) {
  terms all = {.count = 1};
  const skw_status status = predict(run, &all);
  for (size_t t = 0; t < SKW_MAX_MODEL_TERMS; t++) {
    skw_mirror_close(&all.mirrors[t]);
    skw_fits_image_release(&all.files[t]);
  }
  return status;
}
