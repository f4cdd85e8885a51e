/* What a deconvolver carries from one major cycle to the next. A change here, or in what these
 * fields mean, needs a new version of the checkpoint. */
#include "clean/deconvolver.h"

static skw_status misfit(const char *what) {
  return skw_fail(SKW_ERROR_INPUT, "its %s do not fit this job", what);
}

static bool is_inside(const skw_geometry *geometry, skw_point point) {
  return (uint32_t)point.x + geometry->width / 2 < geometry->width &&
         (uint32_t)point.y + geometry->height / 2 < geometry->height;
}

static skw_status exchange_components(const skw_deconvolver *self, skw_archive *archive,
                                      skw_components *components) {
  const size_t flux_bytes = skw_basis_planes(&self->basis) * sizeof(float);
  const double count = skw_archive_number(archive, (double)components->count);
  if (count == 0)
    return SKW_OK;
  if (archive->reading) {
    if (!(count > 0 && count * (double)flux_bytes <= (double)(archive->end - archive->at)))
      return misfit("components");
    components->positions = skw_allocate((size_t)count, sizeof(skw_point));
    components->fluxes = skw_allocate((size_t)count, flux_bytes);
    if (!components->positions || !components->fluxes)
      return SKW_ERROR_MEMORY;
    components->count = (size_t)count;
  }
  skw_archive_bytes(archive, components->positions, components->count * sizeof(skw_point));
  skw_archive_bytes(archive, components->fluxes, components->count * flux_bytes);
  for (size_t n = 0; archive->reading && n < components->count; n++)
    if (!is_inside(&self->geometry, components->positions[n]))
      return misfit("components");
  return SKW_OK;
}

static void exchange_progress(skw_deconvolver *self, skw_archive *archive) {
  SKW_ARCHIVE_FIELD(archive, self->health.best_iterations);
  SKW_ARCHIVE_FIELD(archive, self->health.best_peak);
  SKW_ARCHIVE_FIELD(archive, self->health.best_noise);
  SKW_ARCHIVE_FIELD(archive, self->health.lowest_peak);
  SKW_ARCHIVE_FIELD(archive, self->health.idle_cycles);
  SKW_ARCHIVE_FIELD(archive, self->first_peak);
  SKW_ARCHIVE_FIELD(archive, self->finished);
  SKW_ARCHIVE_FIELD(archive, self->report.stop);
  SKW_ARCHIVE_FIELD(archive, self->report.iterations);
  SKW_ARCHIVE_FIELD(archive, self->report.major_cycles);
  SKW_ARCHIVE_FIELD(archive, self->report.noise);
  SKW_ARCHIVE_FIELD(archive, self->report.limit);
  SKW_ARCHIVE_FIELD(archive, self->report.masked);
  SKW_ARCHIVE_FIELD(archive, self->report.progress);
  if (self->settings.masked_cycles) /* as no job had, when the format was fixed */
    SKW_ARCHIVE_FIELD(archive, self->unmasked_cycles);
}

static skw_status exchange(skw_deconvolver *self, skw_archive *archive) {
  if (skw_archive_number(archive, (double)self->scales.count) != (double)self->scales.count)
    return misfit("scales");
  for (size_t s = 0; s < self->scales.count; s++) {
    const float size = (float)self->scales.each[s].size;
    if ((float)skw_archive_number(archive, size) != size)
      return misfit("scales");
    SKW_TRY(exchange_components(self, archive, &self->model.scales[s]));
    SKW_TRY(exchange_components(self, archive, &self->health.best.scales[s]));
  }
  exchange_progress(self, archive);
  return SKW_OK;
}

skw_status skw_deconvolver_save(skw_deconvolver *deconvolver, skw_archive *archive) {
  return exchange(deconvolver, archive);
}

skw_status skw_deconvolver_resume(skw_deconvolver *deconvolver, skw_archive *archive,
                                  skw_clean_report *report) {
  SKW_TRY(exchange(deconvolver, archive));
  if (archive->overrun || archive->at != archive->end ||
      deconvolver->report.stop > SKW_CLEAN_DIVERGED ||
      deconvolver->report.iterations > deconvolver->settings.iterations)
    return misfit("contents");
  *report = deconvolver->report;
  report->wants_major_cycle = deconvolver->settings.major_gain < 1;
  return report->wants_major_cycle ? SKW_OK : skw_deconvolver_correct(deconvolver);
}
