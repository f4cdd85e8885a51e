#include "products/record.h"

#include "calibrate/calibration.h"

skw_status skw_record_plane(skw_record *record, const skw_job_plane *plane) {
  skw_job_plane *planes = skw_grow(record->planes, record->result.plane_count + 1, sizeof *plane);
  if (!planes)
    return SKW_ERROR_MEMORY;
  planes[record->result.plane_count++] = *plane;
  record->planes = planes;
  return SKW_OK;
}

skw_status skw_record_cycle(skw_record *record, const skw_cycle_record *cycle) {
  skw_cycle_record *cycles = skw_grow(record->cycles, record->cycle_count + 1, sizeof *cycle);
  if (!cycles)
    return SKW_ERROR_MEMORY;
  cycles[record->cycle_count++] = *cycle;
  record->cycles = cycles;
  return SKW_OK;
}

void skw_record_release(skw_record *record) {
  skw_release(record->planes);
  skw_release(record->cycles);
  skw_release(record->coverage);
  skw_calibration_destroy(record->calibration);
  skw_photometry_summary_release(&record->photometry);
  skw_text_release(&record->files);
  skw_text_release(&record->warnings);
  skw_text_release(&record->json);
  for (int i = 0; i < SKW_PICTURES; i++)
    skw_text_release(&record->pictures[i].png);
}
