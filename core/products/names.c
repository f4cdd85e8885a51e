#include "products/names.h"

#include <stdio.h>

#include "vis/stokes.h"

const char *skw_product_name(skw_product product) {
  static const char *const names[SKW_PRODUCTS] = {
      "psf",      "dirty",    "residual",  "model", "image",  "psf-pb", "residual-pb",
      "model-pb", "image-pb", "model-fpb", "beam",  "beam-0", "beam-15"};
  return names[product];
}

skw_product skw_product_origin(skw_product product) {
  static const skw_product origins[] = {SKW_PRODUCT_PSF, SKW_PRODUCT_RESIDUAL, SKW_PRODUCT_MODEL,
                                        SKW_PRODUCT_IMAGE, SKW_PRODUCT_MODEL};
  if (product >= SKW_PRODUCT_BEAM)
    return SKW_PRODUCT_BEAM;
  return product < SKW_PRODUCT_PSF_PB ? product : origins[product - SKW_PRODUCT_PSF_PB];
}

const char *skw_plane_polarization(const skw_names *names, skw_plane_index index) {
  return skw_polarization_name(names->polarizations[index.polarization]);
}

static skw_label interval_label(const skw_names *names, int interval) {
  skw_label label = {""};
  if (names->intervals > 1 && interval != SKW_INTERVAL_CUBE)
    (void)snprintf(label.text, sizeof label.text, "t%04d-", interval);
  return label;
}

skw_label skw_product_label(const skw_names *names, skw_plane_index index, skw_product product) {
  char channel[16] = "";
  if (index.channel == SKW_CHANNEL_MFS && index.interval == SKW_INTERVAL_CUBE)
    (void)snprintf(channel, sizeof channel, "MFS-cube-");
  else if (index.channel == SKW_CHANNEL_MFS || index.channel == SKW_CHANNEL_CUBE)
    (void)snprintf(channel, sizeof channel, index.channel == SKW_CHANNEL_MFS ? "MFS-" : "cube-");
  else if (names->channels > 1 && index.channel != SKW_UNNAMED)
    (void)snprintf(channel, sizeof channel, "%04d-", index.channel);
  const skw_product origin = skw_product_origin(product);
  const bool named = names->polarization_count > 1 && index.polarization != SKW_UNNAMED &&
                     origin != SKW_PRODUCT_PSF && origin != SKW_PRODUCT_BEAM;
  skw_label label;
  (void)snprintf(label.text, sizeof label.text, "%.16s%.8s%s%s%s%s",
                 interval_label(names, index.interval).text, names->box, channel,
                 named ? skw_plane_polarization(names, index) : "", named ? "-" : "",
                 skw_product_name(product));
  return label;
}

static skw_path join(const char *prefix, const char *label, const char *ending) {
  skw_path path;
  (void)snprintf(path.text, sizeof path.text, "%s-%s%s", prefix, label, ending);
  return path;
}

skw_path skw_product_path(const skw_names *names, skw_plane_index index, skw_product product,
                          const char *extension) {
  return join(names->prefix, skw_product_label(names, index, product).text, extension);
}

skw_path skw_source_list_path(const skw_names *names, int interval, bool corrected) {
  return join(names->prefix, interval_label(names, interval).text,
              corrected ? "sources-pb.txt" : "sources.txt");
}

skw_path skw_term_path(const skw_names *names, size_t term) {
  skw_label label;
  (void)snprintf(label.text, sizeof label.text, "term-%zu", term);
  return join(names->prefix, label.text, ".fits");
}

void skw_names_set_box(skw_names *names, size_t box) {
  (void)snprintf(names->box, sizeof names->box, "d%04zu-", box % 10000);
}

skw_path skw_horizon_mask_path(const skw_names *names) {
  return join(names->prefix, "horizon-mask", ".fits");
}

skw_path skw_report_path(const skw_names *names, const char *extension) {
  return join(names->prefix, "report", extension);
}

skw_path skw_photometry_path(const skw_names *names, bool means) {
  return join(names->prefix, means ? "MFS-photometry" : "photometry", ".csv");
}

bool skw_plane_is_main(const skw_names *names, skw_plane_index index) {
  return index.interval == 0 && index.polarization == 0 &&
         (index.channel == SKW_CHANNEL_MFS || names->channels == 1);
}
