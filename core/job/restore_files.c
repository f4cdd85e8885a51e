/* -restore and -restore-list: a residual file and a model become a restored image. */
#include <stdio.h>
#include <string.h>

#include "clean/restore_sources.h"
#include "io/fits_read.h"
#include "io/flux_unit.h"
#include "job/tasks.h"
#include "products/files.h"

typedef struct restoring {
  skw_record *record;
  const char *const *paths; /* residual, model or list, output */
  skw_fits_image residual, model;
  skw_sky sky;
  skw_restoring_beam beam;
  skw_text header;
} restoring;

static skw_status read_residual(skw_job_setup *setup, restoring *task) {
  const skw_fits_image *residual = &task->residual;
  SKW_TRY(skw_fits_read(task->paths[0], true, &task->residual));
  if (!residual->has_wcs)
    return skw_fail(SKW_ERROR_INPUT, "%s has no sky coordinates (CTYPE1)", task->paths[0]);
  setup->frame = residual->frame;
  const skw_restoring_settings *given = &setup->settings->beam;
  task->beam = given->choice == SKW_RESTORING_GIVEN
                   ? (skw_restoring_beam){given->major, given->minor, given->angle}
                   : (skw_restoring_beam){residual->major, residual->minor, residual->angle};
  if (!(task->beam.major > 0 && task->beam.minor > 0))
    return skw_fail(SKW_ERROR_INPUT, "%s has no beam (BMAJ, BMIN): give -beam-size or -beam-shape",
                    task->paths[0]);
  return SKW_OK;
}

static skw_status add_model(skw_job_setup *setup, restoring *task) {
  SKW_TRY(skw_fits_read(task->paths[1], true, &task->model));
  SKW_TRY(skw_fits_check_frame(task->paths[1], &task->model, &setup->frame, 0.01));
  (void)skw_warn_of_unit(setup->context, task->paths[1], task->model.unit,
                         *task->residual.unit ? task->residual.unit : "JY", true);
  if (task->model.frame.stokes != setup->frame.stokes)
    skw_log(setup->context, SKW_LOG_WARNING, "%s and %s differ in their STOKES axes",
            task->paths[0], task->paths[1]);
  const skw_fits_frame *own = &task->model.frame;
  if (own->frequency > 0 && setup->frame.frequency > 0 &&
      fabs(own->frequency - setup->frame.frequency) >
          fmax(own->bandwidth, setup->frame.bandwidth) / 2)
    skw_log(setup->context, SKW_LOG_WARNING, "%s is at %.9g MHz, and %s at %.9g MHz",
            task->paths[0], 1e-6 * setup->frame.frequency, task->paths[1], 1e-6 * own->frequency);
  const float scale = (float)skw_flux_scale(task->model.unit, task->residual.unit);
  for (size_t i = 0; scale != 1 && i < skw_pixel_count(&setup->frame.geometry); i++)
    task->model.pixels[i] *= scale;
  return skw_restore(setup->context, &setup->frame.geometry, &task->beam, task->model.pixels,
                     task->residual.pixels);
}

static skw_status add_list(skw_job_setup *setup, restoring *task) {
  if (setup->frame.stokes < 1 || setup->frame.stokes > 4)
    return skw_fail(SKW_ERROR_INPUT, "%s is not Stokes I, Q, U or V, as a source list is",
                    task->paths[0]);
  if (!(setup->frame.frequency > 0))
    return skw_fail(SKW_ERROR_INPUT, "%s has no FREQ axis to take the sources' fluxes at",
                    task->paths[0]);
  const char *unit = task->residual.unit;
  if (skw_flux_scale(unit, "JY") != 1)
    return skw_fail(SKW_ERROR_INPUT, "%s is in %s, and a source list in Jy", task->paths[0], unit);
  (void)skw_warn_of_unit(setup->context, task->paths[0], unit, "JY", false);
  SKW_TRY(skw_sky_load(setup->context, task->paths[1], &task->sky));
  skw_sky_default_frequency(&task->sky, setup->frame.frequency);
  return skw_restore_sources(setup->context, &setup->frame, &task->beam, &task->sky,
                             task->residual.pixels);
}

static skw_status save(skw_job_setup *setup, restoring *task) {
  skw_text *header = &task->header;
  skw_fits_begin_image(header, &setup->frame, 1);
  skw_text_append(header, task->residual.notes.chars, task->residual.notes.length);
  skw_fits_set_beam(header, task->beam.major, task->beam.minor, task->beam.angle);
  skw_fits_add_history(header, setup->settings->command_line);
  const char *output = task->paths[2];
  SKW_TRY(skw_fits_save(output, header, task->residual.pixels,
                        skw_pixel_count(&setup->frame.geometry),
                        skw_context_threads(setup->context)));
  skw_text_add_entry(&task->record->files, output);
  if (!setup->settings->png)
    return SKW_OK;
  const char *dot = strrchr(output, '.');
  const size_t stem = dot && strcmp(dot, ".fits") == 0 ? (size_t)(dot - output) : strlen(output);
  skw_path png;
  (void)snprintf(png.text, sizeof png.text, "%.*s.png", (int)stem, output);
  skw_text_add_entry(&task->record->files, png.text);
  const skw_pixels view = skw_image_view(&setup->frame.geometry, task->residual.pixels);
  return skw_save_png(setup->context, png.text, &view);
}

static skw_status restore(skw_job_setup *setup, restoring *task) {
  SKW_TRY(SKW_TIMED(setup->context, "read", read_residual(setup, task)));
  SKW_TRY(SKW_TIMED(setup->context, "restore",
                    setup->settings->restore[0] ? add_model(setup, task) : add_list(setup, task)));
  return setup->settings->dry_run ? SKW_OK : SKW_TIMED(setup->context, "write", save(setup, task));
}

skw_status skw_task_restore(skw_job_setup *setup, skw_record *record) {
  const skw_job_settings *settings = setup->settings;
  restoring task = {record,
                    .paths = settings->restore[0] ? settings->restore : settings->restore_list};
  const skw_status status = restore(setup, &task);
  skw_fits_image_release(&task.residual);
  skw_fits_image_release(&task.model);
  skw_sky_release(&task.sky);
  skw_text_release(&task.header);
  return status == SKW_OK ? skw_setup_conclude(setup, record) : status;
}
