#include "stations.h"

#include <strings.h>

#include <algorithm>

#include <erfa.h>
#include <erfam.h>

#include "measures.h"

namespace ms {
namespace {

/* A cell that must have a multiple of so many finite numbers. */
View::Numbers cell_of(const View &table, const char *name, const char *column, size_t row,
                      size_t multiple) {
  View::Numbers found = table.numbers(column, row);
  if (found.empty() || found.size() % multiple != 0 ||
      !std::all_of(found.begin(), found.end(), [](double x) { return std::isfinite(x); }))
    throw std::runtime_error(std::string(name) + " has no usable " + column + " in row " +
                             std::to_string(row));
  return found;
}

View::Numbers axes_of(const View &table, const char *name, size_t row) {
  View::Numbers axes = cell_of(table, name, "COORDINATE_AXES", row, 9);
  for (size_t i = 0; i < 9; i += 3)
    if (std::abs(std::hypot(axes[i], axes[i + 1], axes[i + 2]) - 1) > 1e-2)
      throw std::runtime_error(std::string(name) + "'s COORDINATE_AXES in row " +
                               std::to_string(row) + " are not unit vectors");
  return axes;
}

/* LOFAR lists one element after another, and PHASED_ARRAY one coordinate after another. */
void add_elements(const View &table, const char *name, size_t row, bool by_element,
                  const double shift[3], std::vector<skw_array_element> &elements) {
  const View::Numbers offsets = cell_of(table, name, "ELEMENT_OFFSET", row, 3);
  const size_t count = offsets.size() / 3;
  const View::Numbers flags = cell_of(table, name, "ELEMENT_FLAG", row, 2 * count);
  for (size_t e = 0; e < count; e++) {
    skw_array_element element{};
    for (size_t i = 0; i < 3; i++)
      element.offset[i] = shift[i] + offsets[by_element ? 3 * e + i : i * count + e];
    for (size_t feed = 0; feed < 2; feed++)
      element.works[feed] = flags[by_element ? 2 * e + feed : feed * count + e] == 0;
    elements.push_back(element);
  }
}

skw_beam_mode mode_of(const std::string &column, const std::string &name) {
  static const std::pair<const char *, skw_beam_mode> modes[] = {
      {"", SKW_BEAM_NONE},
      {"None", SKW_BEAM_NONE},
      {"Full", SKW_BEAM_FULL},
      {"Default", SKW_BEAM_FULL},
      {"ArrayFactor", SKW_BEAM_ARRAY_FACTOR},
      {"array_factor", SKW_BEAM_ARRAY_FACTOR},
      {"Element", SKW_BEAM_ELEMENT}};
  for (const auto &[text, mode] : modes)
    if (strcasecmp(text, name.c_str()) == 0)
      return mode;
  throw std::runtime_error(column + "'s LOFAR_APPLIED_BEAM_MODE is '" + name +
                           "', and not None, Full, ArrayFactor or Element");
}

void require_j2000(const std::string &frame, const std::string &what) {
  if (supported_frame(frame) != SKW_DIRECTION_J2000)
    throw std::runtime_error(what + " is in the frame " + frame +
                             ", and a station's beam needs J2000");
}

/* Leaves the angles as they are if there is no such column. */
void read_direction(const View &table, const char *column, size_t row, double &ra, double &dec) {
  const View::Numbers found = table.quantities(column, row, "rad");
  if (found.size() < 2)
    return;
  require_j2000(direction_frame(table, column, row), std::string("FIELD's ") + column);
  ra = found[0];
  dec = found[1];
}

} // namespace

/* A station may have several fields, as when both halves of a core station are joined. */
void Stations::read_lofar(const View &table, const View &antennas, const skw_set_info &info) {
  static const char name[] = "LOFAR_ANTENNA_FIELD";
  layouts.kind = SKW_STATIONS_LOFAR;
  stations.resize(info.station_count);
  for (size_t row = 0; row < table.rows(); row++) {
    const auto index = static_cast<size_t>(table.integer("ANTENNA_ID", row, -1));
    if (index >= stations.size())
      continue;
    Station &station = stations[index];
    View::Numbers shift = cell_of(table, name, "POSITION", row, 3);
    const View::Numbers reference = antennas.numbers("LOFAR_PHASE_REFERENCE", index);
    for (size_t i = 0; i < 3; i++)
      shift[i] -= reference.size() == 3 ? reference[i] : info.stations[index].position[i];
    station.axes = axes_of(table, name, row);
    add_elements(table, name, row, true, shift.data(), station.elements);
    const View::Numbers tile = table.numbers("TILE_ELEMENT_OFFSET", row);
    station.tile.clear();
    for (size_t i = 0; i + 2 < tile.size(); i += 3)
      station.tile.push_back({{tile[i], tile[i + 1], tile[i + 2]}, 0, {1, 1}});
  }
  for (size_t s = 0; s < stations.size(); s++)
    if (stations[s].elements.empty())
      throw std::runtime_error(std::string(name) + " has no row for " + info.stations[s].name);
}

void Stations::read_phased_array(const View &table, const skw_set_info &info) {
  static const char name[] = "PHASED_ARRAY";
  static const double no_shift[3] = {};
  layouts.kind = SKW_STATIONS_PHASED_ARRAY;
  stations.resize(info.station_count);
  for (size_t row = 0; row < stations.size(); row++) {
    stations[row].axes = axes_of(table, name, row);
    add_elements(table, name, row, false, no_shift, stations[row].elements);
  }
}

/* Four rows of four dipoles, from the north-west. The longest delay marks a dead one. */
void Stations::read_mwa(const View &table, const skw_set_info &info) {
  static const char name[] = "MWA_TILE_POINTING";
  constexpr double spacing = 1.1, delay_step = 435e-12, dead = 32;
  layouts.kind = SKW_STATIONS_MWA;
  const View::Numbers delays = cell_of(table, name, "DELAYS", 0, 16);
  for (size_t row = 1; row < table.rows(); row++)
    if (table.numbers("DELAYS", row) != delays)
      throw std::runtime_error(std::string(name) +
                               " has several pointings: split the set into one for each");
  double place[3] = {}, longitude = 0, latitude = 0, height = 0;
  for (size_t s = 0; s < info.station_count; s++)
    for (size_t i = 0; i < 3; i++)
      place[i] += info.stations[s].position[i] / static_cast<double>(info.station_count);
  if (eraGc2gd(ERFA_WGS84, place, &longitude, &latitude, &height) != 0 || !(std::abs(height) < 1e5))
    throw std::runtime_error(
        "ANTENNA's positions are not on the ground, so the tiles have no zenith");
  const double sa = sin(longitude), ca = cos(longitude), sb = sin(latitude), cb = cos(latitude);
  Station &tile = stations.emplace_back();
  tile.axes = {-sa, ca, 0, -sb * ca, -sb * sa, cb, cb * ca, cb * sa, sb};
  for (int row = 0; row < 4; row++)
    for (int column = 0; column < 4; column++) {
      const double steps = delays[tile.elements.size()];
      skw_array_element dipole{{}, steps * delay_step, {steps != dead, steps != dead}};
      for (size_t i = 0; i < 3; i++)
        dipole.offset[i] =
            spacing * ((column - 1.5) * tile.axes[i] + (1.5 - row) * tile.axes[3 + i]);
      tile.elements.push_back(dipole);
    }
}

void Stations::read_steering(const Tables &tables, const skw_set_info &info,
                             const std::string &column) {
  const View table = tables.subtable("FIELD");
  layouts.applied =
      mode_of(column, tables.first_part.column_keyword(column, "LOFAR_APPLIED_BEAM_MODE"));
  View::Direction applied{};
  if (layouts.applied != SKW_BEAM_NONE) {
    applied = tables.first_part.column_direction(column, "LOFAR_APPLIED_BEAM_DIR");
    require_j2000(applied.frame, column + "'s LOFAR_APPLIED_BEAM_DIR");
  }
  for (size_t f = 0; f < info.field_count; f++) {
    const skw_field &field = info.fields[f];
    skw_field_steering own{field.pointing_ra, field.pointing_dec, field.pointing_ra,
                           field.pointing_dec};
    read_direction(table, "LOFAR_TILE_BEAM_DIR", f, own.tile_ra, own.tile_dec);
    read_direction(table, "REFERENCE_DIR", f, own.centre_ra, own.centre_dec);
    if (layouts.applied != SKW_BEAM_NONE) {
      own.centre_ra = applied.longitude;
      own.centre_dec = applied.latitude;
    }
    fields.push_back(own);
  }
}

Stations::Stations(const Tables &tables, const skw_set_info &info, const std::string &column) {
  if (const View lofar = tables.subtable("LOFAR_ANTENNA_FIELD"); lofar.rows())
    read_lofar(lofar, tables.subtable("ANTENNA"), info);
  else if (const View phased = tables.subtable("PHASED_ARRAY"); phased.rows())
    read_phased_array(phased, info);
  else if (const View mwa = tables.subtable("MWA_TILE_POINTING"); mwa.rows())
    read_mwa(mwa, info);
  read_steering(tables, info, column);
  for (const Station &station : stations) {
    views.push_back({{},
                     station.elements.size(),
                     station.tile.size(),
                     station.elements.data(),
                     station.tile.data()});
    for (size_t i = 0; i < 9; i++)
      views.back().axes[i / 3][i % 3] = station.axes[i];
  }
  layouts.struct_size = sizeof layouts;
  layouts.count = views.size();
  layouts.stations = views.data();
  layouts.fields = fields.data();
}

} // namespace ms
