#include "effects/aterms/aterms.h"

#include <math.h>

#include "math/units.h"
#include "vis/input.h"

enum { FIT_PROBES = 32 };

static const double worrying_misfit = 0.02;

/* The product of the terms at the waves' points: the real parts, then the imaginary ones. */
static void true_gains(const skw_aterms *aterms, size_t screen, size_t feed, double *values) {
  const size_t area = aterms->waves.points * aterms->waves.points, bands = aterms->band_count;
  const size_t band = screen % bands, slot = screen / bands / aterms->stations;
  const size_t station = screen / bands % aterms->stations;
  double *re = values, *im = values + area;
  for (size_t i = 0; i < area; i++) {
    re[i] = 1;
    im[i] = 0;
  }
  for (size_t t = 0; t < aterms->term_count; t++) {
    const skw_screen_files *term = &aterms->terms[t];
    const bool tec = term->kind == SKW_ATERM_TEC;
    const size_t layer = station % term->stations * term->elements + (tec ? 0 : 2 * feed);
    const float *from =
        aterms->screen_values[(slot * bands + band) * aterms->term_count + t] + layer * area;
    for (size_t i = 0; i < area; i++) {
      const double phase = SKW_TEC_PHASE / aterms->frequencies[band] * from[i], before = re[i];
      const double a = tec ? cos(phase) : from[i], b = tec ? sin(phase) : from[area + i];
      re[i] = before * a - im[i] * b;
      im[i] = before * b + im[i] * a;
    }
  }
}

static size_t screen_of(const skw_aterms *aterms, const skw_jones_key *key) {
  const size_t slot = skw_step_at(aterms->effect.slots, key->time);
  const size_t station = aterms->stations > 1 ? key->station : 0;
  return (slot * aterms->stations + station) * aterms->band_count +
         skw_step_at(aterms->effect.bands, key->frequency);
}

static skw_status evaluate(const void *user, const skw_jones_key *key, const skw_lattice *lattice,
                           skw_complex *const jones[]) {
  const skw_aterms *aterms = user;
  const skw_geometry *g = &aterms->geometry;
  const size_t area = aterms->waves.points * aterms->waves.points;
  const size_t columns = lattice->columns, rows = lattice->rows;
  double *values = skw_allocate(2 * area + columns + rows, sizeof *values);
  if (!values)
    return SKW_ERROR_MEMORY;
  double *x = values + 2 * area, *y = x + columns;
  for (size_t i = 0; i < columns; i++)
    x[i] = (lattice->l[i] - g->centre_l) / (g->width * g->pixel_l);
  for (size_t i = 0; i < rows; i++)
    y[i] = (lattice->m[i] - g->centre_m) / (g->height * g->pixel_m);
  skw_status status = SKW_OK;
  for (size_t feed = 0; status == SKW_OK && feed < aterms->effect.shape; feed++) {
    if (!jones[feed])
      continue;
    true_gains(aterms, screen_of(aterms, key), feed, values);
    status = skw_waves_resample(&aterms->waves, values, &(skw_lattice){columns, rows, x, y},
                                jones[feed]);
  }
  skw_release(values);
  return status;
}

/* The largest relative RMS error among a few screens, spread evenly over all of them. */
static skw_status measure_fit(const skw_aterms *aterms, double *worst) {
  const skw_waves *waves = &aterms->waves;
  const size_t area = waves->points * waves->points;
  const size_t count = aterms->slot_count * aterms->stations * aterms->band_count;
  const size_t probes = count < FIT_PROBES ? count : FIT_PROBES;
  const skw_lattice points = {waves->points, waves->points, waves->positions, waves->positions};
  double *values = skw_allocate(2 * area, sizeof *values);
  skw_complex *fitted = skw_allocate(area, sizeof *fitted);
  skw_status status = values && fitted ? SKW_OK : SKW_ERROR_MEMORY;
  for (size_t p = 0; status == SKW_OK && p < probes; p++) {
    const size_t screen = p * count / probes, feed = p % aterms->effect.shape;
    true_gains(aterms, screen, feed, values);
    status = skw_waves_resample(waves, values, &points, fitted);
    true_gains(aterms, screen, feed, values);
    double errors = 0, squares = 1e-300;
    for (size_t i = 0; status == SKW_OK && i < area; i++) {
      errors += pow(fitted[i].re - values[i], 2) + pow(fitted[i].im - values[area + i], 2);
      squares += pow(values[i], 2) + pow(values[area + i], 2);
    }
    *worst = fmax(*worst, sqrt(errors / squares));
  }
  skw_release(values);
  skw_release(fitted);
  return status;
}

static skw_status log_fit(const skw_aterms *aterms, int kernel_size) {
  skw_context *context = aterms->observation->context;
  double misfit = 0;
  SKW_TRY(measure_fit(aterms, &misfit));
  skw_log(
      context, SKW_LOG_INFO,
      "A-terms: screens for %zu stations, %zu times and %zu bands, fitted to %.1e with a kernel "
      "size of %d",
      aterms->stations, aterms->slot_count, aterms->band_count, misfit, kernel_size);
  if (misfit > worrying_misfit)
    skw_log(context, SKW_LOG_WARNING,
            "smoothing changes a screen by %.0f %%: raise -aterm-kernel-size", 100 * misfit);
  return SKW_OK;
}

static skw_status add_term(skw_aterms *aterms, const skw_fits_frame *frame,
                           const skw_aterm_files *files) {
  skw_screen_files *term = &aterms->terms[aterms->term_count++];
  SKW_TRY(skw_screen_files_open(files, frame, aterms->waves.positions, aterms->waves.points, term));
  if (term->kind == SKW_ATERM_DIAGONAL) {
    aterms->effect.shape = SKW_JONES_DIAGONAL;
    aterms->effect.unitary = false;
  }
  for (size_t i = 0; term->stations > 1 && i < aterms->observation->input_count; i++) {
    const skw_reader *reader = aterms->observation->inputs[i].reader;
    aterms->stations = term->stations;
    if (reader->info->station_count != term->stations)
      return skw_fail(SKW_ERROR_INPUT, "%s has screens for %zu antennas, but %s has %zu",
                      files->paths, term->stations, reader->path, reader->info->station_count);
  }
  return SKW_OK;
}

skw_status skw_aterms_create(const skw_observation *observation, const skw_fits_frame *frame,
                             const skw_aterm_config *config, int kernel_size,
                             skw_aterms **created) {
  skw_aterms *aterms = *created = skw_allocate(1, sizeof *aterms);
  if (!aterms)
    return SKW_ERROR_MEMORY;
  const skw_geometry *g = &frame->geometry;
  const size_t harmonics = ((size_t)kernel_size + 1) / 2;
  *aterms = (skw_aterms){
      .effect = {.name = "the a-terms",
                 .user = aterms,
                 .shape = SKW_JONES_SCALAR,
                 .varies = SKW_VARIES_DIRECTION | SKW_VARIES_TIME | SKW_VARIES_FREQUENCY,
                 .unitary = true,
                 .bandwidth = {0.5 * (double)harmonics / (g->width * g->pixel_l),
                               0.5 * (double)harmonics / (g->height * g->pixel_m)},
                 .evaluate = evaluate},
      .observation = observation,
      .geometry = *g,
      .stations = 1};
  SKW_TRY(skw_waves_create(harmonics, &aterms->waves));
  for (size_t t = 0; t < config->term_count; t++)
    SKW_TRY(add_term(aterms, frame, &config->terms[t]));
  SKW_TRY(skw_aterms_divide(aterms));
  aterms->effect.varies |= aterms->stations > 1 ? SKW_VARIES_STATION : 0;
  aterms->effect.stations = aterms->stations;
  aterms->effect.slots = (skw_steps){aterms->slot_count, aterms->slot_starts};
  aterms->effect.bands = (skw_steps){aterms->band_count, aterms->band_starts};
  return log_fit(aterms, kernel_size);
}

void skw_aterms_destroy(skw_aterms *aterms) {
  if (!aterms)
    return;
  for (size_t t = 0; t < aterms->term_count; t++)
    skw_screen_files_close(&aterms->terms[t]);
  skw_waves_release(&aterms->waves);
  skw_release(aterms->slot_starts);
  skw_release(aterms->band_starts);
  skw_release(aterms->frequencies);
  skw_release((void *)aterms->screen_values);
  skw_release(aterms);
}

size_t skw_aterms_bytes(const skw_aterms *aterms) {
  size_t bytes = 0;
  for (size_t t = 0; t < aterms->term_count; t++)
    bytes += aterms->terms[t].bytes;
  return bytes;
}
