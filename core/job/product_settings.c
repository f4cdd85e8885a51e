/* From a job's flags to the settings of its products. */
#include <string.h>

#include "io/archive.h"
#include "job/imaging.h"

static void describe_range(skw_text *header, const char *first, const char *end, skw_range range) {
  if (range.end == 0)
    return;
  skw_fits_set_real(header, first, (double)range.first, NULL);
  skw_fits_set_real(header, end, (double)range.end, NULL);
}

static void describe_settings(const skw_job_settings *settings, skw_text *header) {
  const skw_clean_settings *clean = &settings->clean;
  skw_fits_set_string(header, "WSCWEIGH", skw_weighting_label(&settings->weighting).text, NULL);
  skw_fits_set_real(header, "WSCNITER", (double)clean->iterations, NULL);
  skw_fits_set_real(header, "WSCTHRES", clean->threshold, NULL);
  skw_fits_set_real(header, "WSCGAIN", clean->gain, NULL);
  skw_fits_set_real(header, "WSCMGAIN", clean->major_gain, NULL);
  skw_fits_set_real(header, "WSCNEGCM", !clean->no_negative, NULL);
  skw_fits_set_real(header, "WSCNEGST", clean->stop_negative, NULL);
  skw_fits_set_real(header, "WSCGKRNL", 7, "for readers that expect it; see SKWTOLER");
  skw_fits_set_real(header, "WSCNWLAY", 1, "likewise");
  skw_fits_set_real(header, "SKWTOLER", settings->tolerance, "relative error allowed in gridding");
  describe_range(header, "WSCCHANS", "WSCCHANE", settings->selection.channels);
  describe_range(header, "WSCTIMES", "WSCTIMEE", settings->selection.time_steps);
}

static bool is_written(const skw_job_settings *settings, skw_product product) {
  switch (product) {
  case SKW_PRODUCT_PSF:
    return settings->make_psf;
  case SKW_PRODUCT_PSF_PB:
    return settings->save_psf_pb;
  case SKW_PRODUCT_DIRTY:
    return !settings->psf_only && !settings->no_dirty;
  case SKW_PRODUCT_BEAM:
    return settings->grid_with_beam || settings->facets.solutions[0] ||
           settings->facets.applies_beam;
  case SKW_PRODUCT_MODEL_FPB:
    return settings->facets.applies_beam && skw_job_has_model(settings);
  case SKW_PRODUCT_BEAM_0:
  case SKW_PRODUCT_BEAM_15:
    return settings->apply_primary_beam || settings->facets.applies_beam;
  default:
    return !settings->psf_only &&
           (product <= SKW_PRODUCT_IMAGE || skw_job_has_response(settings)) &&
           (skw_product_origin(product) == SKW_PRODUCT_IMAGE || skw_job_has_model(settings));
  }
}

static uint64_t beam_recipe(const skw_job_setup *setup) {
  const skw_job_settings *settings = setup->settings;
  const skw_label weighting = skw_weighting_label(&settings->weighting);
  const char *const texts[] = {settings->beam_model ? settings->beam_model
                                                    : setup->observation->telescope,
                               settings->grid_with_beam ? "gridded" : "averaged", weighting.text};
  uint64_t sum = skw_checksum(NULL, 0);
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
    skw_checksum_add(&sum, texts[i], strlen(texts[i]) + 1);
  const skw_station_settings *own = &settings->stations;
  const int choices[] = {(int)own->mode, (int)own->norm, own->differential};
  if (choices[0] || choices[1] || choices[2])
    skw_checksum_add(&sum, choices, sizeof choices);
  return sum;
}

skw_product_settings skw_settle_products(const skw_job_setup *setup) {
  const skw_job_settings *settings = setup->settings;
  skw_product_settings products = {
      .names = setup->names,
      .observation = setup->observation,
      .command_line = settings->command_line,
      .cube = settings->cube,
      .time_cube = settings->time_cube,
      .no_fits = settings->no_images || setup->options->no_fits_files,
      .png = settings->png,
      .report = settings->report,
      .source_list = settings->source_list,
      .joined = settings->join_channels,
      .fitted_spectra = skw_job_cleans(settings) && skw_job_model_terms(settings) > 1,
      .restoring = settings->beam,
      .response = {.limit = skw_least_response(settings), "stored", beam_recipe(setup)},
      .caller = setup->options};
  for (skw_product product = 0; product < SKW_PRODUCTS; product++)
    products.written[product] = is_written(settings, product);
  describe_settings(settings, &products.cards);
  return products;
}
