#include "products/earlier/drawn_terms.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/flux_unit.h"
#include "math/coordinates.h"

static bool exists(skw_path path) {
  return access(path.text, F_OK) == 0;
}

bool skw_has_only_terms(const skw_names *names) {
  const skw_plane_index cube = {.channel = SKW_CHANNEL_CUBE};
  return names->channels == 1 && names->intervals == 1 && names->polarization_count == 1 &&
         !exists(skw_product_path(names, (skw_plane_index){0}, SKW_PRODUCT_MODEL, ".fits")) &&
         !exists(skw_product_path(names, cube, SKW_PRODUCT_MODEL, ".fits")) &&
         exists(skw_term_path(names, 0));
}

/* Our own files say how many they are, so that none is taken from an earlier drawing. */
static size_t count_terms(const skw_names *names, const skw_fits_image *first) {
  static const char key[] = "SKWTERMS=";
  const char *card = first->notes.chars ? strstr(first->notes.chars, key) : NULL;
  size_t count = card ? strtoul(card + strlen(key), NULL, 10) : 1;
  while (!card && exists(skw_term_path(names, count)))
    count++;
  return count;
}

static skw_status read_terms(const skw_names *names, const skw_fits_frame *frame,
                             skw_drawn_terms *all) {
  for (size_t t = 0; t < all->count; t++) {
    const skw_path path = skw_term_path(names, t);
    SKW_TRY(skw_fits_read(path.text, true, &all->files[t]));
    SKW_TRY(skw_fits_check_frame(path.text, &all->files[t], frame, 1e-3));
    if (!(frame->frequency > 0) || all->files[t].frame.frequency != frame->frequency)
      return skw_fail(SKW_ERROR_INPUT, "%s: all the terms need one frequency (CRVAL3)", path.text);
    if (t == 0)
      all->count = count_terms(names, all->files);
    if (all->count < 1 || all->count > SKW_MAX_MODEL_TERMS)
      return skw_fail(SKW_ERROR_INPUT,
                      "%s is one of %zu terms, and -predict takes 1 to %d: use -predict-sources",
                      path.text, all->count, SKW_MAX_MODEL_TERMS);
  }
  return SKW_OK;
}

/* From a polynomial in f / F - 1 to the same in f / (ratio F) - 1. False if a pixel is not finite.
 */
static bool move_origin(int threads, skw_drawn_terms *all, double scale, double ratio) {
  bool finite = true;
#pragma omp parallel for num_threads(threads) reduction(&& : finite)
  for (size_t i = 0; i < skw_pixel_count(&all->files->frame.geometry); i++) {
    double moved[SKW_MAX_MODEL_TERMS] = {0};
    for (size_t t = all->count; t-- > 0;) {
      for (size_t n = all->count - 1; n > 0; n--)
        moved[n] = moved[n] * (ratio - 1) + moved[n - 1] * ratio;
      moved[0] = moved[0] * (ratio - 1) + all->files[t].pixels[i];
    }
    finite = finite && isfinite(moved[0]);
    for (size_t t = 0; t < all->count; t++)
      all->files[t].pixels[i] = (float)(scale * moved[t]);
  }
  return finite;
}

skw_status skw_drawn_terms_read(const skw_observation *observation, const skw_names *names,
                                const skw_fits_frame *frame, skw_drawn_terms *terms) {
  skw_context *context = observation->context;
  *terms = (skw_drawn_terms){.count = 1};
  SKW_TRY(read_terms(names, frame, terms));
  const char *unit = terms->files->unit, *prefix = names->prefix;
  (void)skw_warn_of_unit(context, skw_term_path(names, 0).text, unit, observation->unit, true);
  if (!move_origin(skw_context_threads(context), terms, skw_flux_scale(unit, observation->unit),
                   observation->band.frequency / frame->frequency))
    return skw_fail(SKW_ERROR_INPUT, "%s-term-*.fits have pixels that are not finite", prefix);
  skw_log(context, SKW_LOG_INFO, "There is no %s-model.fits: predicting %zu of %s-term-*.fits",
          prefix, terms->count, prefix);
  return SKW_OK;
}

void skw_drawn_terms_release(skw_drawn_terms *terms) {
  for (size_t t = 0; t < SKW_MAX_MODEL_TERMS; t++)
    skw_fits_image_release(&terms->files[t]);
}

static skw_status copy_term(void *user, skw_context *context, skw_model_index index,
                            float **pixels) {
  (void)context;
  const skw_fits_image *file = &((const skw_drawn_terms *)user)->files[index.term];
  const size_t bytes = skw_pixel_count(&file->frame.geometry) * sizeof(float);
  *pixels = skw_allocate(bytes, 1);
  if (*pixels)
    memcpy(*pixels, file->pixels, bytes);
  return *pixels ? SKW_OK : SKW_ERROR_MEMORY;
}

skw_model_source skw_drawn_terms_source(skw_drawn_terms *terms) {
  return (skw_model_source){terms->count, copy_term, NULL, terms};
}
