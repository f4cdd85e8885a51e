/* Prediction from a list of components. */
#include <math.h>

#include "accel.h"

/* Of one launch, so that it ends well within a display driver's watchdog. */
static const size_t MOST_TERMS = (size_t)1 << 32, MOST_SAMPLES = (size_t)1 << 28;
/* The root-mean-square error of a phase in float pairs, relative to the largest of its terms. */
static const double PAIR_PRECISION = 0x1p-47;

enum { UVW, WAVENUMBERS, SOURCES, FLUXES, TABLE_COUNT };

/* Uploads doubles as float pairs, and finds their greatest magnitude. */
static skw_status send_widened(skw_device *device, const double *values, size_t count,
                               skw_buffer **buffer, double *greatest) {
  wide *pairs = device->services->allocate(count, sizeof *pairs);
  if (!pairs)
    return SKW_ERROR_MEMORY;
  double most = 0;
#pragma omp parallel for num_threads(device->services->threads)                                    \
    reduction(max                                                                                  \
              : most) if (count > 65536)
  for (size_t i = 0; i < count; i++) {
    pairs[i] = widen(values[i]);
    most = fmax(most, fabs(values[i]));
  }
  *greatest = most;
  const skw_status status = accel_send(device, pairs, count * sizeof *pairs, buffer);
  device->services->release(pairs);
  return status;
}

/* The Gaussian's exponent becomes a sum of squares, which floats can add without cancelling. */
static source_terms terms_of(const skw_component *component) {
  const double squared = component->l * component->l + component->m * component->m;
  const double a = sqrt(fmax(component->uu, 0)), b = a > 0 ? component->uv / (2 * a) : 0;
  return (source_terms){.l = widen(component->l),
                        .m = widen(component->m),
                        .n = widen(-squared / (1 + sqrt(fmax(1 - squared, 0)))),
                        .a = widen(a),
                        .b = widen(b),
                        .c = (float)sqrt(fmax(component->vv - b * b, 0))};
}

static skw_status send_sources(skw_device *device, const skw_component_request *request,
                               skw_buffer **buffer, double *furthest) {
  source_terms *terms = device->services->allocate(request->component_count, sizeof *terms);
  if (!terms)
    return SKW_ERROR_MEMORY;
  for (size_t s = 0; s < request->component_count; s++) {
    terms[s] = terms_of(&request->components[s]);
    *furthest = fmax(*furthest, hypot(request->components[s].l, request->components[s].m));
  }
  const skw_status status =
      accel_send(device, terms, request->component_count * sizeof *terms, buffer);
  device->services->release(terms);
  return status;
}

static skw_status predict(skw_device *device, const skw_component_request *request,
                          skw_buffer **tables) {
  const skw_block *block = request->block;
  const size_t fluxes = request->component_count * block->channels;
  double baseline = 0, wavenumber = 0, offset = 0;
  SKW_TRY(send_widened(device, block->uvw, 3 * block->rows, &tables[UVW], &baseline));
  SKW_TRY(
      send_widened(device, block->wavenumbers, block->channels, &tables[WAVENUMBERS], &wavenumber));
  SKW_TRY(send_sources(device, request, &tables[SOURCES], &offset));
  SKW_TRY(accel_send(device, request->fluxes, fluxes * sizeof(float), &tables[FLUXES]));
  const double turns = baseline * wavenumber * offset;
  if (2 * M_PI * turns * PAIR_PRECISION > request->tolerance)
    return device->services->fail(SKW_ERROR_UNSUPPORTED,
                                  "the %s backend cannot hold phases of %.1e turns to a tolerance "
                                  "of %g; use the cpu backend",
                                  driver_name, turns, request->tolerance);

  const size_t step = most_of(least_of(MOST_TERMS / fluxes, MOST_SAMPLES / block->channels), 1);
  for (size_t row = 0; row < block->rows; row += step) {
    const source_parameters p = {row, least_of(step, block->rows - row), block->channels,
                                 request->component_count};
    SKW_TRY(LAUNCH(device, predict_sources, p.rows * pieces_of(p.channels, CHANNELS_PER_ITEM), 1, p,
                   tables[UVW], tables[WAVENUMBERS], tables[SOURCES], tables[FLUXES],
                   request->values));
  }
  return SKW_OK;
}

skw_status accel_predict_components(skw_device *device, const skw_component_request *request) {
  SKW_TRY(accel_check_features(device->services, request->required));
  const size_t bytes = request->block->rows * request->block->channels * sizeof(skw_complex);
  SKW_TRY(accel_check_size(device, request->values, bytes));
  if (bytes == 0 || request->component_count == 0)
    return accel_zero(device, request->values, bytes);
  skw_buffer *tables[TABLE_COUNT] = {0};
  const skw_status status = predict(device, request, tables);
  for (int table = 0; table < TABLE_COUNT; table++)
    accel_release(device, tables[table]);
  return status;
}
