/* The CSV files: a row for each listed source in each plane. */
#include <stdio.h>
#include <string.h>

#include "products/photometry/photometry.h"
#include "runtime/plain_locale.h"

/* Printing numbers costs as much as measuring them, so threads take some rows each. */
enum { ROWS_A_PART = 2048, PARTS = 16 };

static const char titles[] = "name,time_mjd,frequency_hz,polarization,flux_jy,error_jy,noise_jy,"
                             "beam_response,reason,ra_deg,dec_deg,interval,channel\n";

typedef struct table {
  skw_context *context;
  const skw_photometry *photometry;
  skw_output file;
  skw_text parts[PARTS];

  const skw_measured_plane *plane; /* the one in hand, with the cells that all its rows share */
  skw_measurement *values;
  skw_label before, after;
} table;

static void put_row(const table *self, const skw_listing *listing, skw_text *text) {
  const char *cells = self->photometry->targets.cells.chars;
  const skw_measurement *value = listing->target < 0 ? NULL : &self->values[listing->target];
  const char *reason = skw_photometry_reason(self->photometry, self->plane, value);
  char numbers[96] = ",,,";
  if (value && !reason)
    (void)snprintf(numbers, sizeof numbers, "%.7g,%.4g,%.4g,%.6g", value->peak / value->response,
                   value->noise / value->response, value->noise, value->response);
  else if (value && self->plane->has_samples && isfinite(value->response))
    (void)snprintf(numbers, sizeof numbers, ",,,%.6g", value->response);
  const char *const row[] = {cells + listing->name, self->before.text,         numbers,
                             reason ? reason : "",  cells + listing->position, self->after.text};
  for (size_t i = 0, count = sizeof row / sizeof *row; i < count; i++) {
    skw_text_append(text, row[i], strlen(row[i]));
    skw_text_append(text, i + 1 < count ? "," : "\n", 1);
  }
}

static skw_status put_rows(table *self, size_t first) {
  const skw_targets *targets = &self->photometry->targets;
  const size_t left = (targets->listed - first + ROWS_A_PART - 1) / ROWS_A_PART;
  const size_t parts = left < PARTS ? left : PARTS;
#pragma omp parallel for num_threads(skw_context_threads(self->context)) if (parts > 1)
  for (size_t part = 0; part < parts; part++) {
    locale_t before = skw_plain_locale_enter();
    skw_text text = self->parts[part]; /* its neighbours share a cache line with it */
    const size_t start = first + part * ROWS_A_PART;
    text.length = 0;
    for (size_t row = start; row < start + ROWS_A_PART && row < targets->listed; row++)
      put_row(self, &targets->listings[row], &text);
    self->parts[part] = text;
    skw_plain_locale_leave(before);
  }
  for (const skw_text *part = self->parts; part < self->parts + parts; part++) {
    SKW_TRY(skw_text_status(part));
    (void)fwrite(part->chars, 1, part->length, self->file.stream);
  }
  return skw_check_cancelled(self->context);
}

static skw_status put_plane(table *self, skw_plane_index index) {
  const skw_photometry *photometry = self->photometry;
  self->plane = skw_store_plane(&photometry->store, index);
  SKW_TRY(skw_store_get(&photometry->store, index, (skw_range){0, photometry->targets.count},
                        self->values));
  (void)snprintf(self->before.text, sizeof self->before.text, "%.15g,%.13g,%s",
                 skw_photometry_date(photometry, index.interval), self->plane->frequency,
                 skw_plane_polarization(&photometry->settings->names, index));
  (void)snprintf(self->after.text, sizeof self->after.text,
                 index.channel == SKW_CHANNEL_MFS ? "%d,MFS" : "%d,%d", index.interval,
                 index.channel);
  /* Committing the file reports a failed write. */
  for (size_t first = 0; first < photometry->targets.listed && !ferror(self->file.stream);
       first += (size_t)PARTS * ROWS_A_PART)
    SKW_TRY(put_rows(self, first));
  return SKW_OK;
}

static skw_status write_table(table *self, const char *path, bool means) {
  const skw_names *names = &self->photometry->settings->names;
  const int first = means ? SKW_CHANNEL_MFS : 0, end = means ? first + 1 : (int)names->channels;
  SKW_TRY(skw_output_begin(path, &self->file));
  (void)fputs(titles, self->file.stream);
  for (int interval = 0; interval < (int)names->intervals; interval++)
    for (int channel = first; channel < end; channel++)
      for (int p = 0; p < (int)names->polarization_count; p++)
        SKW_TRY(put_plane(self, (skw_plane_index){interval, channel, p}));
  return skw_output_commit(&self->file);
}

skw_status skw_photometry_write(skw_context *context, const skw_photometry *photometry, bool means,
                                skw_text *files) {
  const skw_path path = skw_photometry_path(&photometry->settings->names, means);
  table self = {context, photometry,
                .values = skw_allocate(photometry->targets.count, sizeof(skw_measurement))};
  const skw_status status = self.values ? write_table(&self, path.text, means) : SKW_ERROR_MEMORY;
  if (status == SKW_OK)
    skw_text_add_entry(files, path.text);
  skw_output_discard(&self.file);
  for (size_t part = 0; part < PARTS; part++)
    skw_text_release(&self.parts[part]);
  skw_release(self.values);
  return status;
}
