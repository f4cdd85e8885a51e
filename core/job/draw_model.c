/* -draw-model: from a source list to images of its spectral terms. */
#include <math.h>

#include "io/fits_write.h"
#include "io/output_file.h"
#include "job/drawn_terms.h"
#include "job/source_choice.h"
#include "math/coordinates.h"
#include "math/solve.h"
#include "math/wave_fit.h"
#include "sky/draw.h"

/* A window of this sharpness is good to 1e-5. One that an edge cuts below it is blunter. */
enum { SHARPNESS = 12 };

typedef struct drawing {
  skw_sky sky;
  skw_component *components;
  float *fluxes; /* [term][source] */
  float *image;
} drawing;

static double clearance_of(const skw_run *run, const skw_source *source) {
  skw_component component;
  return skw_source_component(source, run->frame.ra, run->frame.dec, &component)
             ? skw_draw_clearance(&run->frame.geometry, &component)
             : -INFINITY;
}

static bool is_inside(const skw_run *run, const skw_source *source) {
  return clearance_of(run, source) > -0.5;
}

static skw_status warn_of_losses(const skw_run *run, const skw_sky *sky) {
  skw_sky cramped = {0};
  skw_status status = SKW_OK;
  bool polarized = false;
  for (const skw_source *s = sky->sources; s < sky->sources + sky->count && status == SKW_OK; s++) {
    polarized |= s->stokes[1] != 0 || s->stokes[2] != 0 || s->stokes[3] != 0;
    if (clearance_of(run, s) < SHARPNESS + 2 * s->major / run->frame.geometry.pixel_m)
      status = skw_sky_add(&cramped, s);
  }
  skw_name_sources(run, SKW_LOG_WARNING, "drawn less accurately, near the image's edge",
                   cramped.sources, cramped.count);
  skw_sky_release(&cramped);
  if (polarized)
    skw_log(run->context, SKW_LOG_WARNING,
            "only Stokes I is drawn; -predict-sources keeps Q, U, V");
  return status;
}

/* The polynomial in f / F - 1 that meets the spectrum at the band's Chebyshev points. */
static skw_status fit_terms(const skw_fits_frame *frame, const skw_source *source, size_t count,
                            double *terms) {
  double matrix[SKW_SOLVE_MOST * SKW_SOLVE_MOST], stokes[4];
  const double half = frame->bandwidth / (2 * frame->frequency);
  for (size_t k = 0; k < count; k++) {
    const double t = skw_chebyshev_point((int)k, (int)count);
    skw_source_flux(source, frame->frequency * (1 + half * t), stokes);
    terms[k] = stokes[0];
    for (size_t n = 0; n < count; n++)
      matrix[k * count + n] = pow(t, (double)n);
  }
  if (!skw_solve(count, matrix, terms))
    return skw_fail(SKW_ERROR_ARGUMENT, "%zu spectral terms cannot be fitted", count);
  for (size_t n = 1; n < count; n++)
    terms[n] /= pow(half, (double)n);
  return SKW_OK;
}

static skw_status prepare(skw_run *run, drawing *d) {
  const skw_job_settings *settings = run->settings;
  const skw_source_settings *wanted = &settings->sources;
  run->frame = (skw_fits_frame){.geometry = {sizeof(skw_geometry), (uint32_t)settings->size[0],
                                             (uint32_t)settings->size[1], settings->scale,
                                             settings->scale, 0, 0},
                                .ra = wanted->centre.ra,
                                .dec = wanted->centre.dec,
                                .frequency = wanted->band[0],
                                .bandwidth = wanted->band[1],
                                .stokes = 1};
  SKW_TRY(skw_geometry_check(&run->frame.geometry));
  if (skw_run_pixels(run) * sizeof *d->image > skw_memory_budget(run->context))
    return skw_fail(SKW_ERROR_MEMORY,
                    "an image of this -size needs %.3g GB, beyond the memory budget",
                    (double)skw_run_pixels(run) * sizeof *d->image / (1 << 30));
  SKW_TRY(skw_sky_load(run->context, wanted->drawn, &d->sky));
  const skw_source_choice choice = {wanted->drawn, wanted->band[0], wanted->band[1], is_inside,
                                    "skipped, outside the image"};
  SKW_TRY(skw_choose_sources(run, &choice, &d->sky));
  SKW_TRY(warn_of_losses(run, &d->sky));
  const size_t count = d->sky.count;
  d->components = skw_allocate(count, sizeof *d->components);
  d->fluxes = skw_allocate(count, wanted->terms * sizeof *d->fluxes);
  d->image = skw_allocate(skw_run_pixels(run), sizeof *d->image);
  if (!d->components || !d->fluxes || !d->image)
    return SKW_ERROR_MEMORY;
  for (size_t s = 0; s < count; s++) {
    double terms[SKW_SOLVE_MOST] = {0};
    skw_source_component(&d->sky.sources[s], run->frame.ra, run->frame.dec, &d->components[s]);
    SKW_TRY(fit_terms(&run->frame, &d->sky.sources[s], wanted->terms, terms));
    for (size_t t = 0; t < wanted->terms; t++)
      d->fluxes[t * count + s] = (float)terms[t];
  }
  return skw_output_check(skw_term_path(settings->name, 0).text);
}

static skw_status save_term(const skw_run *run, size_t term, const float *image) {
  const skw_path path = skw_term_path(run->settings->name, term);
  skw_text header = {0};
  skw_fits_begin_image(&header, &run->frame, 1);
  skw_fits_set_string(&header, "BUNIT", "JY/PIXEL", NULL);
  skw_fits_set_string(&header, "ORIGIN", "skyweft", NULL);
  skw_fits_set_integer(&header, "SKWTERM", (long long)term);
  skw_fits_set_integer(&header, "SKWTERMS", (long long)run->settings->sources.terms);
  skw_fits_add_history(&header, run->settings->command_line);
  const skw_status status = skw_fits_save(path.text, &header, image, skw_run_pixels(run),
                                          skw_context_threads(run->context));
  skw_text_release(&header);
  skw_text_add_entry(&run->record->files, path.text);
  return status;
}

static skw_status draw_term(const skw_run *run, const drawing *d, size_t term) {
  const skw_pen pen = {run->settings->sources.window / 2.0, SHARPNESS};
  SKW_TRY(skw_draw_components(skw_context_services(run->context), &run->frame.geometry, pen,
                              d->sky.count, d->components, d->fluxes + term * d->sky.count,
                              d->image));
  return skw_check_cancelled(run->context);
}

static skw_status draw(skw_run *run, drawing *d) {
  SKW_TRY(SKW_TIMED(run->context, "open", prepare(run, d)));
  for (size_t term = 0; term < run->settings->sources.terms && !run->settings->dry_run; term++) {
    SKW_TRY(SKW_TIMED(run->context, "draw", draw_term(run, d, term)));
    SKW_TRY(SKW_TIMED(run->context, "write", save_term(run, term, d->image)));
  }
  return SKW_OK;
}

skw_status skw_run_draw_model(skw_run *run) {
  drawing d = {0};
  const skw_status status = draw(run, &d);
  skw_sky_release(&d.sky);
  skw_release(d.components);
  skw_release(d.fluxes);
  skw_release(d.image);
  return status;
}
