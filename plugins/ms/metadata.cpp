#include "metadata.h"

#include <cmath>
#include <cstdio>

#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/Table.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableRecord.h>

namespace ms {
namespace {

using casacore::Table;
using casacore::TableColumn;
using casacore::TableRecord;

template <size_t size> void copy_text(char (&to)[size], const std::string &text) {
  to[text.copy(to, size - 1)] = 0;
}

/* A table without rows or columns if there is none. */
Table subtable(const Table &table, const std::string &name, bool required) {
  if (table.keywordSet().isDefined(name))
    return table.keywordSet().asTable(name);
  if (required)
    throw std::runtime_error("it is a table without " + name + ", not a MeasurementSet");
  return Table(Table::Memory);
}

bool has_cell(const Table &table, const char *name, size_t row) {
  return row < table.nrow() && table.tableDesc().isColumn(name) &&
         TableColumn(table, name).isDefined(row);
}

template <typename Item> Item scalar(const Table &table, const char *name, size_t row, Item none) {
  return has_cell(table, name, row) ? casacore::ScalarColumn<Item>(table, name).get(row) : none;
}

std::string text(const Table &table, const char *name, size_t row) {
  return scalar<casacore::String>(table, name, row, "");
}

template <typename Item> std::vector<Item> array(const Table &table, const char *name, size_t row) {
  if (!has_cell(table, name, row))
    return {};
  return casacore::ArrayColumn<Item>(table, name).get(row).tovector();
}

/* The frame of a direction is fixed for its column, or given row by row as a name or a code. */
std::string frame_of(const Table &table, const TableRecord &keywords, size_t row) {
  if (!keywords.isDefined("MEASINFO"))
    return "J2000";
  const TableRecord &measure = keywords.subRecord("MEASINFO");
  if (!measure.isDefined("VarRefCol"))
    return measure.isDefined("Ref") ? measure.asString("Ref") : casacore::String("J2000");
  const TableColumn frames(table, measure.asString("VarRefCol"));
  if (frames.columnDesc().dataType() == casacore::TpString)
    return frames.asString(row);
  const auto code = static_cast<unsigned>(frames.asInt(row));
  if (measure.isDefined("TabRefCodes")) {
    const auto codes = measure.toArrayuInt("TabRefCodes").tovector();
    const auto names = measure.asArrayString("TabRefTypes").tovector();
    for (size_t i = 0; i < codes.size() && i < names.size(); i++)
      if (codes[i] == code)
        return names[i];
  }
  return code == 0 ? "J2000" : code == 21 ? "ICRS" : "number " + std::to_string(code);
}

/* Returns what is wrong with the direction, if anything. */
std::string read_direction(const Table &table, const char *name, size_t row, double &ra,
                           double &dec) {
  const std::vector<double> angles = array<double>(table, name, row);
  if (angles.size() < 2)
    return std::string("it has no ") + name;
  const TableColumn column(table, name);
  const TableRecord &keywords = column.keywordSet();
  const casacore::String frame = upcase(casacore::String(frame_of(table, keywords, row)));
  if (frame != "J2000" && frame != "ICRS")
    return "its direction is in the frame " + frame + "; only J2000 and ICRS are supported";
  const bool degrees = keywords.isDefined("QuantumUnits") &&
                       keywords.asArrayString("QuantumUnits").tovector().at(0) == "deg";
  const double unit = degrees ? M_PI / 180 : 1;
  ra = skw_wrap_ra(angles[0] * unit);
  dec = angles[1] * unit;
  return "";
}

skw_field read_field(const Table &table, size_t row) {
  skw_field field{};
  copy_text(field.name, text(table, "NAME", row));
  copy_text(field.problem, read_direction(table, "PHASE_DIR", row, field.ra, field.dec));
  /* Its PHASE_DIR is then only an offset from a moving body. */
  if (scalar(table, "EPHEMERIS_ID", row, -1) >= 0 && std::hypot(field.ra, field.dec) < 0.1)
    copy_text(field.problem, "it follows an ephemeris, which is not supported");
  field.pointing_ra = field.ra;
  field.pointing_dec = field.dec;
  read_direction(table, "DELAY_DIR", row, field.pointing_ra, field.pointing_dec);
  return field;
}

skw_station read_station(const Table &table, size_t row) {
  skw_station station{};
  copy_text(station.name, text(table, "NAME", row));
  station.diameter = scalar(table, "DISH_DIAMETER", row, 0.0);
  const std::vector<double> position = array<double>(table, "POSITION", row);
  if (position.size() == 3)
    std::copy(position.begin(), position.end(), station.position);
  return station;
}

} // namespace

/* A faulty description gets no channels: that matters only if some row uses it. */
void Metadata::read_windows(const Table &table) {
  const Table descriptions = subtable(table, "DATA_DESCRIPTION", true);
  const Table bands = subtable(table, "SPECTRAL_WINDOW", true);
  const Table products = subtable(table, "POLARIZATION", true);
  windows.resize(descriptions.nrow());
  frequencies.resize(windows.size());
  widths.resize(windows.size());
  for (size_t i = 0; i < windows.size(); i++) {
    skw_window &window = windows[i];
    window.spectral_window = scalar(descriptions, "SPECTRAL_WINDOW_ID", i, -1);
    const std::vector<int> types =
        array<int>(products, "CORR_TYPE", scalar(descriptions, "POLARIZATION_ID", i, -1));
    if (types.size() > SKW_MAX_CORRELATIONS)
      continue;
    for (const int type : types)
      window.correlations[window.correlation_count++] =
          static_cast<skw_correlation>(type >= SKW_CORR_I && type <= SKW_CORR_YY ? type : 0);
    frequencies[i] = array<double>(bands, "CHAN_FREQ", window.spectral_window);
    widths[i] = array<double>(bands, "CHAN_WIDTH", window.spectral_window);
    widths[i].resize(frequencies[i].size());
    for (double &width : widths[i])
      width = std::isfinite(width) ? std::abs(width) : 0;
    window.channels = frequencies[i].size();
    window.frequencies = frequencies[i].data();
    window.widths = widths[i].data();
  }
}

void Metadata::list_columns(const Table &table) {
  columns.clear();
  const casacore::TableDesc &description = table.tableDesc();
  for (unsigned i = 0; i < description.ncolumn(); i++) {
    if (!description[i].isArray() || description[i].dataType() != casacore::TpComplex)
      continue;
    skw_column column{};
    copy_text(column.name, description[i].name());
    column.incomplete = description[i].keywordSet().isDefined(incomplete_mark);
    columns.push_back(column);
  }
  info.column_count = columns.size();
  info.columns = columns.data();
}

void Metadata::read(const Table &table) {
  read_windows(table);
  const Table directions = subtable(table, "FIELD", true);
  for (size_t row = 0; row < directions.nrow(); row++)
    fields.push_back(read_field(directions, row));
  const Table antennas = subtable(table, "ANTENNA", false);
  for (size_t row = 0; row < antennas.nrow(); row++)
    stations.push_back(read_station(antennas, row));
  const Table observation = subtable(table, "OBSERVATION", false);
  copy_text(info.telescope, text(observation, "TELESCOPE_NAME", 0));
  copy_text(info.observer, text(observation, "OBSERVER", 0));

  info.struct_size = sizeof info;
  info.rows = table.nrow();
  info.integration = scalar(table, "INTERVAL", 0, 0.0);
  info.station_count = stations.size();
  info.stations = stations.data();
  info.field_count = fields.size();
  info.fields = fields.data();
  info.window_count = windows.size();
  info.windows = windows.data();
  list_columns(table);
}

} // namespace ms
