#include <math.h>

#include "clean/layers.h"
#include "math/units.h"

skw_clean_settings skw_clean_defaults(void) {
  return (skw_clean_settings){.major_cycles = 20,
                              .gain = 0.1,
                              .major_gain = 1,
                              .boosting = 1,
                              .local_rms_strength = 1,
                              .local_rms_window = 25,
                              .scale_bias = 0.6,
                              .scale_gain = 0.2};
}

double skw_clean_radius_squared(const skw_clean_settings *settings) {
  return settings->horizon_mask ? pow(cos(settings->horizon_distance), 2) : 1;
}

static skw_status check_range(const char *flag, double value, bool holds, const char *range) {
  if (holds && isfinite(value))
    return SKW_OK;
  return skw_fail(SKW_ERROR_ARGUMENT, "%s must be %s, not %g", flag, range, value);
}

static skw_status check_fraction(const char *flag, double value) {
  return check_range(flag, value, value > 0 && value <= 1, "above 0 and at most 1");
}

static skw_status check_not_negative(const char *flag, double value) {
  return check_range(flag, value, value >= 0, "0 or more");
}

static skw_status check_scales(const skw_clean_settings *settings) {
  SKW_TRY(check_fraction("-multiscale-gain", settings->scale_gain));
  SKW_TRY(check_range("-multiscale-scale-bias", settings->scale_bias,
                      settings->scale_bias >= 0.01 && settings->scale_bias <= 100,
                      "from 0.01 to 100"));
  if (settings->scale_count > SKW_MAX_SCALES)
    return skw_fail(SKW_ERROR_ARGUMENT, "-multiscale-scales takes at most %d scales",
                    SKW_MAX_SCALES);
  for (size_t s = 0; s < settings->scale_count; s++)
    SKW_TRY(check_not_negative("each of -multiscale-scales", settings->scales[s]));
  return SKW_OK;
}

static skw_status check_spectra(const skw_clean_settings *settings, size_t channels) {
  const char *flag = settings->fit_logarithmic ? "-fit-spectral-log-pol" : "-fit-spectral-pol";
  if (settings->deconvolution_channels > channels)
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "-deconvolution-channels is %zu, but only %zu channels are joined",
                    settings->deconvolution_channels, channels);
  if (settings->fit_terms > SKW_MAX_FIT_TERMS)
    return skw_fail(SKW_ERROR_ARGUMENT, "%s takes at most %d terms", flag, SKW_MAX_FIT_TERMS);
  if (settings->fit_terms > skw_band_count(settings, channels))
    return skw_fail(SKW_ERROR_ARGUMENT,
                    "%s %zu needs as many channels to be cleaned together, not %zu: see "
                    "-channels-out, -join-channels and -deconvolution-channels",
                    flag, settings->fit_terms, skw_band_count(settings, channels));
  return SKW_OK;
}

skw_status skw_clean_check_settings(const skw_clean_settings *settings, size_t channels) {
  SKW_TRY(check_fraction("-gain", settings->gain));
  SKW_TRY(check_fraction("-mgain", settings->major_gain));
  SKW_TRY(check_not_negative("-threshold", settings->threshold));
  SKW_TRY(check_not_negative("-auto-threshold", settings->auto_threshold));
  SKW_TRY(check_not_negative("-auto-mask", settings->auto_mask));
  SKW_TRY(check_range("-auto-mask", settings->auto_mask,
                      settings->auto_mask == 0 || settings->auto_mask > settings->auto_threshold,
                      "above -auto-threshold"));
  SKW_TRY(check_range("-abs-auto-mask", settings->abs_auto_mask,
                      settings->abs_auto_mask == 0 || settings->abs_auto_mask > settings->threshold,
                      "above -abs-threshold"));
  SKW_TRY(check_range("-clean-border", settings->border,
                      settings->border >= 0 && settings->border < 50,
                      "from 0 to under 50 per cent"));
  SKW_TRY(check_range("-local-rms-window", settings->local_rms_window,
                      settings->local_rms_window > 0, "above 0"));
  SKW_TRY(check_range("-horizon-mask", skw_degrees(settings->horizon_distance),
                      settings->horizon_distance >= 0 && settings->horizon_distance < M_PI_2,
                      "from 0 to under 90 degrees"));
  SKW_TRY(check_scales(settings));
  return check_spectra(settings, channels);
}

const char *skw_clean_stop_name(skw_clean_stop stop) {
  static const char *const names[] = {"running",  "threshold", "niter",   "nmiter",
                                      "negative", "stalled",   "diverged"};
  return names[stop];
}

size_t skw_clean_model_terms(const skw_clean_settings *settings) {
  if (settings->fit_terms <= 1)
    return 1;
  return settings->fit_terms == 2 && !settings->fit_logarithmic ? 2 : 3;
}

size_t skw_deconvolver_bytes(const skw_clean_settings *settings, const skw_geometry *geometry,
                             size_t channels, size_t polarizations) {
  const size_t layers = skw_layer_count(channels, skw_band_count(settings, channels),
                                        settings->squared_joining ? 0 : settings->fit_terms);
  const size_t planes = layers * polarizations;
  const size_t image = sizeof(float) * geometry->width * geometry->height;
  size_t images = channels > 1 ? layers : 0; /* the interleaved PSFs */
  if (layers < channels)
    images += planes;
  if (settings->multiscale)
    images += planes + layers + 1;
  if (settings->major_gain == 1)
    images += 4; /* the convolution */
  return images * image + image / 4;
}
