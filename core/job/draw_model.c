/* -draw-model: from a source list to images of its spectral terms. */
#include <math.h>

#include "io/fits_write.h"
#include "io/output_file.h"
#include "job/source_choice.h"
#include "job/tasks.h"
#include "math/coordinates.h"
#include "math/solve.h"
#include "math/wave_fit.h"
#include "sky/draw.h"

/* A window of this sharpness is good to 1e-5. One that an edge cuts below it is blunter. */
enum { SHARPNESS = 12 };

typedef struct drawing {
  skw_record *record;
  skw_sky sky;
  skw_component *components;
  float *fluxes; /* [term][source] */
  float *image;
} drawing;

static double clearance_of(const skw_job_setup *setup, const skw_source *source) {
  skw_component component;
  return skw_source_component(source, setup->frame.ra, setup->frame.dec, &component)
             ? skw_draw_clearance(&setup->frame.geometry, &component)
             : -INFINITY;
}

static bool is_inside(const skw_job_setup *setup, const skw_source *source) {
  return clearance_of(setup, source) > -0.5;
}

static skw_status warn_of_losses(const skw_job_setup *setup, const skw_sky *sky) {
  skw_sky cramped = {0};
  skw_status status = SKW_OK;
  bool polarized = false;
  for (const skw_source *s = sky->sources; s < sky->sources + sky->count && status == SKW_OK; s++) {
    polarized |= s->stokes[1] != 0 || s->stokes[2] != 0 || s->stokes[3] != 0;
    if (clearance_of(setup, s) < SHARPNESS + 2 * s->major / setup->frame.geometry.pixel_m)
      status = skw_sky_add(&cramped, s);
  }
  skw_name_sources(setup, SKW_LOG_WARNING, "drawn less accurately, near the image's edge",
                   cramped.sources, cramped.count);
  skw_sky_release(&cramped);
  if (polarized)
    skw_log(setup->context, SKW_LOG_WARNING,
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

static skw_status prepare(skw_job_setup *setup, drawing *d) {
  const skw_job_settings *settings = setup->settings;
  const skw_source_settings *wanted = &settings->sources;
  setup->frame = (skw_fits_frame){.geometry = {sizeof(skw_geometry), (uint32_t)settings->size[0],
                                               (uint32_t)settings->size[1], settings->scale,
                                               settings->scale, 0, 0},
                                  .ra = wanted->centre.ra,
                                  .dec = wanted->centre.dec,
                                  .frequency = wanted->band[0],
                                  .bandwidth = wanted->band[1],
                                  .stokes = 1};
  SKW_TRY(skw_geometry_check(&setup->frame.geometry));
  if (skw_pixel_count(&setup->frame.geometry) * sizeof *d->image >
      skw_memory_budget(setup->context))
    return skw_fail(SKW_ERROR_MEMORY,
                    "an image of this -size needs %.3g GB, beyond the memory budget",
                    (double)skw_pixel_count(&setup->frame.geometry) * sizeof *d->image / (1 << 30));
  SKW_TRY(skw_sky_load(setup->context, wanted->drawn, &d->sky));
  const skw_source_choice choice = {wanted->drawn, wanted->band[0], wanted->band[1], is_inside,
                                    "skipped, outside the image"};
  SKW_TRY(skw_choose_sources(setup, &choice, &d->sky, d->record));
  SKW_TRY(warn_of_losses(setup, &d->sky));
  const size_t count = d->sky.count;
  d->components = skw_allocate(count, sizeof *d->components);
  d->fluxes = skw_allocate(count, wanted->terms * sizeof *d->fluxes);
  d->image = skw_allocate(skw_pixel_count(&setup->frame.geometry), sizeof *d->image);
  if (!d->components || !d->fluxes || !d->image)
    return SKW_ERROR_MEMORY;
  for (size_t s = 0; s < count; s++) {
    double terms[SKW_SOLVE_MOST] = {0};
    skw_source_component(&d->sky.sources[s], setup->frame.ra, setup->frame.dec, &d->components[s]);
    SKW_TRY(fit_terms(&setup->frame, &d->sky.sources[s], wanted->terms, terms));
    for (size_t t = 0; t < wanted->terms; t++)
      d->fluxes[t * count + s] = (float)terms[t];
  }
  return skw_output_check(skw_term_path(&setup->names, 0).text);
}

static skw_status save_term(const skw_job_setup *setup, const drawing *d, size_t term) {
  const skw_path path = skw_term_path(&setup->names, term);
  skw_text header = {0};
  skw_fits_begin_image(&header, &setup->frame, 1);
  skw_fits_set_string(&header, "BUNIT", "JY/PIXEL", NULL);
  skw_fits_set_string(&header, "ORIGIN", "skyweft", NULL);
  skw_fits_set_integer(&header, "SKWTERM", (long long)term);
  skw_fits_set_integer(&header, "SKWTERMS", (long long)setup->settings->sources.terms);
  skw_fits_add_history(&header, setup->settings->command_line);
  const skw_status status =
      skw_fits_save(path.text, &header, d->image, skw_pixel_count(&setup->frame.geometry),
                    skw_context_threads(setup->context));
  skw_text_release(&header);
  skw_text_add_entry(&d->record->files, path.text);
  return status;
}

static skw_status draw_term(const skw_job_setup *setup, const drawing *d, size_t term) {
  const skw_pen pen = {setup->settings->sources.window / 2.0, SHARPNESS};
  SKW_TRY(skw_draw_components(skw_context_services(setup->context), &setup->frame.geometry, pen,
                              d->sky.count, d->components, d->fluxes + term * d->sky.count,
                              d->image));
  return skw_check_cancelled(setup->context);
}

static skw_status draw(skw_job_setup *setup, drawing *d) {
  SKW_TRY(SKW_TIMED(setup->context, "open", prepare(setup, d)));
  for (size_t term = 0; term < setup->settings->sources.terms && !setup->settings->dry_run;
       term++) {
    SKW_TRY(SKW_TIMED(setup->context, "draw", draw_term(setup, d, term)));
    SKW_TRY(SKW_TIMED(setup->context, "write", save_term(setup, d, term)));
  }
  return SKW_OK;
}

skw_status skw_task_draw_model(skw_job_setup *setup, skw_record *record) {
  drawing d = {.record = record};
  const skw_status status = draw(setup, &d);
  skw_sky_release(&d.sky);
  skw_release(d.components);
  skw_release(d.fluxes);
  skw_release(d.image);
  return status == SKW_OK ? skw_setup_conclude(setup, record) : status;
}
