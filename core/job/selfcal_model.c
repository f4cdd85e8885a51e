/* -selfcal-model: a source list, or a model image whose pixels are taken as one. That way an image
 * may have any size and centre, and sources beyond the job's own image count too. */
#include <stdlib.h>
#include <sys/stat.h>

#include "io/fits_read.h"
#include "io/flux_unit.h"
#include "job/selfcal.h"
#include "job/source_choice.h"

enum { MOST_PIXELS = 1000000 };

static bool is_image(const char *path) {
  char start[SKW_FITS_CARD * 3 + 1] = "";
  struct stat facts;
  FILE *file = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "rbe") : NULL;
  if (!file)
    return false;
  const bool whole = fread(start, sizeof start - 1, 1, file) == 1;
  (void)fclose(file);
  /* The third card counts the axes, and a catalogue's first part has none, or one. */
  const char *axes = start + (size_t)2 * SKW_FITS_CARD;
  return whole && strncmp(start, "SIMPLE  =", 9) == 0 && strncmp(axes, "NAXIS   =", 9) == 0 &&
         strtol(axes + 9, NULL, 10) >= 2;
}

static skw_status list_pixels(const skw_job_setup *setup, const char *path,
                              const skw_fits_image *image, skw_sky *sky) {
  const skw_geometry *g = &image->frame.geometry;
  if (!image->has_wcs)
    return skw_fail(SKW_ERROR_INPUT, "%s has no sky coordinates (CTYPE1)", path);
  size_t lit = 0;
  for (size_t i = 0; i < skw_pixel_count(g); i++)
    lit += isfinite(image->pixels[i]) && image->pixels[i] != 0;
  if (lit == 0 || lit > MOST_PIXELS)
    return skw_fail(SKW_ERROR_INPUT,
                    "%s has %zu pixels with flux, and -selfcal-model takes 1 to %d: give a model, "
                    "such as PREFIX-model.fits, and not a restored image",
                    path, lit, MOST_PIXELS);
  (void)skw_warn_of_unit(setup->context, path, image->unit, setup->observation->unit, true);
  const double scale = skw_flux_scale(image->unit, setup->observation->unit);
  for (size_t i = 0; i < skw_pixel_count(g); i++) {
    const size_t x = i % g->width, y = i / g->width;
    const double l = skw_pixel_l(g, (double)x), m = skw_pixel_m(g, (double)y);
    if (!isfinite(image->pixels[i]) || image->pixels[i] == 0 || l * l + m * m >= 1)
      continue;
    skw_source source = {.stokes = {scale * image->pixels[i]}};
    (void)snprintf(source.name, sizeof source.name, "pixel %zu %zu", x, y);
    skw_source_place(&source, image->frame.ra, image->frame.dec, l, m);
    SKW_TRY(skw_sky_add(sky, &source));
  }
  return SKW_OK;
}

static skw_status read_image(const skw_job_setup *setup, const char *path, skw_sky *sky) {
  skw_fits_image image;
  skw_status status = skw_fits_read(path, true, &image);
  if (status == SKW_OK)
    status = list_pixels(setup, path, &image, sky);
  skw_fits_image_release(&image);
  return status;
}

static bool is_in_view(const skw_job_setup *setup, const skw_source *source) {
  return skw_source_component(source, setup->observation->ra, setup->observation->dec,
                              &(skw_component){0});
}

/* Imagers give these names to what the beam has dimmed already. */
static bool is_apparent(const char *path) {
  static const char *const endings[] = {"-model.fits", "-sources.txt"};
  for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
    if (strlen(path) >= strlen(endings[i]) &&
        strcmp(path + strlen(path) - strlen(endings[i]), endings[i]) == 0)
      return true;
  return false;
}

skw_status skw_selfcal_load_model(const skw_job_setup *setup, skw_selfcal *selfcal,
                                  skw_record *record) {
  const skw_job_settings *settings = setup->settings;
  const char *path = settings->selfcal.model;
  SKW_TRY(is_image(path) ? read_image(setup, path, &selfcal->sky)
                         : skw_sky_load(setup->context, path, &selfcal->sky));
  const skw_source_choice choice = {path, setup->observation->band.frequency,
                                    setup->observation->band.bandwidth, is_in_view,
                                    "skipped, 90 degrees or more from the phase centre"};
  SKW_TRY(skw_choose_sources(setup, &choice, &selfcal->sky, record));
  if (!is_apparent(path))
    selfcal->effects = setup->effects;
  if (selfcal->effects.count && setup->beam.stations)
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "%s cannot be seen through the stations' beam in a solve: give a model of "
                    "apparent fluxes, or leave out -selfcal-model",
                    path);
  if (skw_job_has_beam(settings))
    skw_log(setup->context, SKW_LOG_INFO,
            is_apparent(path) ? "By its name, %s has the primary beam in it already"
                              : "%s is taken as the true sky, and seen through the primary beam",
            path);
  selfcal->request = (skw_catalogue_request){&selfcal->sky,
                                             &selfcal->effects,
                                             &setup->pointings,
                                             settings->tolerance,
                                             (skw_sum_method)settings->sources.method,
                                             setup->options};
  return settings->dry_run ? SKW_OK : skw_gain_sums_reset(&selfcal->sums);
}
