#include "metadata.h"

#include <strings.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include <erfa.h>
#include <erfam.h>

#include "measures.h"

namespace ms {
namespace {

/* casacore gives a place on the ellipsoid as a vector whose length is the height. Many sets that
 * say WGS84 have geocentric positions all the same, which are far longer. */
void read_position(const View &antennas, size_t row, double (&position)[3]) {
  constexpr double highest_site = 1e5;
  View::Numbers xyz = antennas.quantities("POSITION", row, "m");
  if (xyz.size() != 3)
    return;
  std::copy(xyz.begin(), xyz.end(), position);
  double longitude = 0, latitude = 0, height = 0;
  eraP2s(xyz.data(), &longitude, &latitude, &height);
  if (height > 0 && height < highest_site &&
      antennas.frame("POSITION", row, {"ITRF", "WGS84"}) == "WGS84")
    eraGd2gc(ERFA_WGS84, longitude, latitude, height, position);
}

bool differ(const View::Numbers &a, const View::Numbers &b) {
  const auto agree = [](double x, double y) {
    return !(std::abs(x - y) > 1e-9 * std::max(1.0, std::abs(x)));
  };
  return !std::equal(a.begin(), a.end(), b.begin(), b.end(), agree);
}

/* applycal scales WEIGHT for CORRECTED_DATA, and leaves SIGMA to describe DATA. */
bool has_calibrated_weights(const View &table) {
  constexpr size_t rows_tried = 8;
  for (size_t k = 0; k < rows_tried && table.has("CORRECTED_DATA"); k++) {
    const size_t row = (2 * k + 1) * table.rows() / (2 * rows_tried);
    const double weight = table.number("WEIGHT", row, 0), noise = table.number("SIGMA", row, 0);
    if (weight > 0 && noise > 0 && std::abs(weight * noise * noise - 1) > 1e-3)
      return true;
  }
  return false;
}

} // namespace

/* A faulty description gets no channels: that matters only if some row uses it. */
void Metadata::read_windows(const Tables &tables) {
  const View descriptions = tables.subtable("DATA_DESCRIPTION", true);
  const View bands = tables.subtable("SPECTRAL_WINDOW", true);
  const View products = tables.subtable("POLARIZATION", true);
  windows.resize(descriptions.rows());
  spectral_frames.resize(windows.size());
  frequencies.resize(windows.size());
  widths.resize(windows.size());
  for (size_t i = 0; i < windows.size(); i++) {
    skw_window &window = windows[i];
    const size_t band = window.spectral_window = descriptions.integer("SPECTRAL_WINDOW_ID", i, -1);
    const size_t product = descriptions.integer("POLARIZATION_ID", i, -1);
    const View::Numbers types = products.numbers("CORR_TYPE", product);
    if (types.size() > SKW_MAX_CORRELATIONS)
      continue;
    for (const double type : types)
      window.correlations[window.correlation_count++] = static_cast<skw_correlation>(
          type >= SKW_CORR_I && type <= SKW_CORR_YY ? static_cast<int>(type) : 0);
    frequencies[i] = bands.quantities("CHAN_FREQ", band, "Hz");
    widths[i] = bands.quantities("CHAN_WIDTH", band, "Hz");
    widths[i].resize(frequencies[i].size());
    for (double &width : widths[i])
      width = std::isfinite(width) ? std::abs(width) : 0;
    window.channels = frequencies[i].size();
    window.frequencies = frequencies[i].data();
    window.widths = widths[i].data();
    spectral_frames[i] = spectral_frame(bands, band);

    const char *invalid = descriptions.integer("FLAG_ROW", i, 0)     ? "DATA_DESCRIPTION"
                          : bands.integer("FLAG_ROW", band, 0)       ? "SPECTRAL_WINDOW"
                          : products.integer("FLAG_ROW", product, 0) ? "POLARIZATION"
                                                                     : nullptr;
    for (size_t f = 0; invalid && f < fields.size(); f++)
      if (tables.rows_of(f).windows.count(static_cast<int>(i)))
        MS_CAUTION(field_notes[f].caution,
                   "FLAG_ROW of %s marks spectral window %zu as invalid, but it is used", invalid,
                   band);
  }
}

/* Little depends on these, so a unit that is not understood only makes them unknown. */
void Metadata::read_stations(const Tables &tables) {
  const View antennas = tables.subtable("ANTENNA");
  stations.resize(antennas.rows());
  std::string fault;
  for (size_t row = 0; row < stations.size(); row++) {
    copy_text(stations[row].name, antennas.text("NAME", row));
    try {
      const View::Numbers diameter = antennas.quantities("DISH_DIAMETER", row, "m");
      stations[row].diameter = diameter.empty() ? 0 : diameter[0];
      read_position(antennas, row, stations[row].position);
    } catch (const BadMeasure &error) {
      fault = error.what();
    }
  }
  if (!fault.empty())
    MS_CAUTION(info.caution, "in ANTENNA, %s, so it is taken as unknown", fault.c_str());
}

void Metadata::read_main_table(const Tables &tables) {
  const View &table = tables.first_part;
  if (table.has("ANTENNA3"))
    throw std::runtime_error("it has ANTENNA3, so its data are triple products, not visibilities");
  const View::Numbers interval = table.quantities("INTERVAL", 0, "s");
  info.integration = interval.empty() ? 0 : interval[0];
  const std::string scale = Clock(table, "TIME").unknown_scale;
  if (!scale.empty())
    MS_CAUTION(info.caution, "TIME is in the time scale %s, and is taken as UTC", scale.c_str());

  info.conjugated = table.keyword("pyuvdata_flip_conj") == "false";
  info.calibrated_weights = has_calibrated_weights(table);
  info.weights_apart = table.is_tiled("DATA") && table.is_tiled("FLAG") &&
                       (table.is_tiled("WEIGHT_SPECTRUM") || !table.has("WEIGHT_SPECTRUM"));
  const std::string convention = table.keyword("pyuvdata_polconv");
  info.summed_hands = strcasecmp(convention.c_str(), "sum") == 0;
  if (!convention.empty() && !info.summed_hands && strcasecmp(convention.c_str(), "avg") != 0)
    MS_CAUTION(info.caution, "pyuvdata_polconv is '%s', and is taken as 'avg'", convention.c_str());

  const View::Numbers noise =
      table.has("WEIGHT_SPECTRUM") ? View::Numbers() : table.numbers("SIGMA_SPECTRUM", 0);
  const size_t step = noise.empty() ? 0 : table.numbers("WEIGHT", 0).size();
  if (step < noise.size() && !std::equal(noise.begin() + step, noise.end(), noise.begin()))
    MS_CAUTION(info.caution, "SIGMA_SPECTRUM varies with the channel, but is not used: there is no "
                             "WEIGHT_SPECTRUM, so the weights are those of WEIGHT");
}

void Metadata::check_frequency_offsets(const Tables &tables) {
  const View offsets = tables.subtable("FREQ_OFFSET");
  double largest = 0;
  for (const double offset : offsets.range("OFFSET", 0, offsets.rows()))
    largest = std::max(largest, std::abs(offset));
  if (largest > 0)
    MS_CAUTION(info.caution, "FREQ_OFFSET shifts frequencies by up to %g Hz, and is not applied",
               largest * offsets.factors("OFFSET", 0, "Hz")[0]);
}

/* casacore concatenates any tables with the same columns, such as the sets of several sub-bands. */
void Metadata::compare_parts(const Tables &tables) {
  const std::pair<const char *, const char *> meanings[] = {
      {"FIELD", "PHASE_DIR"},
      {"SPECTRAL_WINDOW", "CHAN_FREQ"},
      {"POLARIZATION", "CORR_TYPE"},
      {"DATA_DESCRIPTION", "SPECTRAL_WINDOW_ID"}};
  for (const auto &meaning : meanings) {
    std::string differing;
    tables.for_each_copy(meaning.first, [&](const std::string &part, const View &copy) {
      const View used = tables.subtable(meaning.first);
      for (size_t row = 0; differing.empty() && row < std::min(copy.rows(), used.rows()); row++)
        if (differ(copy.numbers(meaning.second, row), used.numbers(meaning.second, row)))
          differing = part.substr(part.rfind('/') + 1);
    });
    if (!differing.empty())
      MS_CAUTION(info.caution,
                 "the part %s has another %s in its %s table than the first part, whose table is "
                 "used for all; to use each part's own, name the parts in place of the whole",
                 differing.c_str(), meaning.second, meaning.first);
  }
}

void Metadata::read(const Tables &tables) {
  read_fields(tables);
  read_windows(tables);
  read_stations(tables);
  read_sources(tables);
  read_feeds(tables);
  read_main_table(tables);
  check_frequency_offsets(tables);
  compare_parts(tables);
  const View observation = tables.subtable("OBSERVATION");
  copy_text(info.telescope, observation.text("TELESCOPE_NAME", 0));
  copy_text(info.observer, observation.text("OBSERVER", 0));

  info.struct_size = sizeof info;
  info.station_count = stations.size();
  info.stations = stations.data();
  info.field_count = fields.size();
  info.fields = fields.data();
  info.field_notes = field_notes.data();
  info.window_count = windows.size();
  info.windows = windows.data();
  info.spectral_frames = spectral_frames.data();
  info.rest_frequencies = rest_frequencies.empty() ? nullptr : rest_frequencies.data();
}

/* Calibration gives Jy. Any other column that names no unit has that of the data. */
void Metadata::set_columns(const Tables &tables, std::vector<skw_column> listed) {
  const View &table = tables.first_part;
  for (const char *other : {"FLOAT_DATA", "LAG_DATA"})
    if (listed.empty() && table.has(other))
      throw std::runtime_error(std::string("it has ") + other +
                               ", but no column of complex visibilities by frequency");
  const auto unit_of = [&](const std::string &column, const std::string &otherwise) {
    const View::Texts named = table.units(column, 0);
    return named.empty() || named[0].empty() ? otherwise : named[0];
  };
  const std::string usual = unit_of(table.has("CORRECTED_DATA") ? "CORRECTED_DATA" : "DATA", "");
  copy_text(info.unit, usual);
  columns = std::move(listed);
  units.clear();
  unit_texts.clear();
  for (const skw_column &column : columns)
    units.push_back(unit_of(column.name, std::strcmp(column.name, "DATA") == 0 ? "" : usual));
  for (const std::string &unit : units)
    unit_texts.push_back(unit.c_str());
  info.column_count = columns.size();
  info.columns = columns.data();
  info.column_units = unit_texts.data();
}

} // namespace ms
