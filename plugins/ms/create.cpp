#include "create.h"

#include <unistd.h>

#include <cmath>
#include <numeric>

#include <casacore/ms/MeasurementSets/MeasurementSet.h>
#include <casacore/tables/DataMan/IncrementalStMan.h>
#include <casacore/tables/DataMan/StandardStMan.h>
#include <casacore/tables/DataMan/TiledColumnStMan.h>
#include <casacore/tables/Tables/ArrColDesc.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/SetupNewTab.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "cells.h"
#include "layout.h"
#include "model.h"

namespace ms {
namespace {

using casacore::ArrayColumn;
using casacore::Complex;
using casacore::IPosition;
using casacore::ScalarColumn;
using casacore::String;
using casacore::Table;

template <typename Item> void put(const Table &table, const char *name, size_t row, Item value) {
  ScalarColumn<Item>(table, name).put(row, value);
}

template <typename Item>
void put_cell(const Table &table, const char *name, size_t row, CellShape shape,
              const Item *items) {
  casacore::Array<Item> cell(axes_of(shape));
  std::copy_n(items, shape.size(), cell.data());
  ArrayColumn<Item>(table, name).put(row, cell);
}

/* Consecutive rows of the main table. */
struct RowRange {
  const Table &table;
  ssize_t first, count;

  template <typename Item> void cells(const char *name, CellShape shape, const Item *items) const {
    const casacore::Array<Item> array(axes_of(shape).concatenate(IPosition(1, count)),
                                      const_cast<Item *>(items), casacore::SHARE);
    ArrayColumn<Item>(table, name)
        .putColumnRange(casacore::Slicer(IPosition(1, first), IPosition(1, count)), array);
  }

  /* The incremental manager repeats a value until the next is put. */
  template <typename Item, typename Given>
  void scalars(const char *name, const Given *items, ssize_t stride, bool incremental) const {
    ScalarColumn<Item> column(table, name);
    for (ssize_t i = 0; i < count; i++)
      if (!incremental || i == 0 || items[i * stride] != items[(i - 1) * stride])
        column.put(first + i, static_cast<Item>(items[i * stride]));
  }
};

Table add_rows(const Table &table, const char *name, size_t rows) {
  Table part = table.keywordSet().asTable(name);
  part.addRow(rows, true);
  return part;
}

void write_stations(const Table &table, const skw_set_info &info) {
  const Table antennas = add_rows(table, "ANTENNA", info.station_count);
  const Table feeds = add_rows(table, "FEED", info.station_count);
  const bool linear = info.windows->correlations[0] >= SKW_CORR_XX;
  const String receptors[] = {linear ? "X" : "R", linear ? "Y" : "L"};
  const double zeros[4] = {}, angles[] = {0, linear ? M_PI / 2 : 0};
  const Complex identity[] = {1, 0, 0, 1};
  for (size_t i = 0; i < info.station_count; i++) {
    const skw_station &station = info.stations[i];
    put<String>(antennas, "NAME", i, station.name);
    put<String>(antennas, "STATION", i, station.name);
    put<String>(antennas, "TYPE", i, "GROUND-BASED");
    put<String>(antennas, "MOUNT", i, "EQUATORIAL");
    put(antennas, "DISH_DIAMETER", i, station.diameter);
    put_cell(antennas, "POSITION", i, {3, 0}, station.position);
    put(feeds, "ANTENNA_ID", i, static_cast<int>(i));
    put(feeds, "SPECTRAL_WINDOW_ID", i, -1);
    put(feeds, "BEAM_ID", i, -1);
    put(feeds, "NUM_RECEPTORS", i, 2);
    put_cell(feeds, "BEAM_OFFSET", i, {2, 2}, zeros);
    put_cell(feeds, "POL_RESPONSE", i, {2, 2}, identity);
    put_cell(feeds, "POLARIZATION_TYPE", i, {2, 0}, receptors);
    put_cell(feeds, "RECEPTOR_ANGLE", i, {2, 0}, angles);
  }
}

void write_fields(const Table &table, const skw_set_info &info) {
  const Table fields = add_rows(table, "FIELD", info.field_count);
  for (size_t i = 0; i < info.field_count; i++) {
    const skw_field &field = info.fields[i];
    const double centre[] = {field.ra, field.dec};
    const double pointing[] = {field.pointing_ra, field.pointing_dec};
    put<String>(fields, "NAME", i, field.name);
    put(fields, "SOURCE_ID", i, -1);
    put_cell(fields, "PHASE_DIR", i, {2, 1}, centre);
    put_cell(fields, "DELAY_DIR", i, {2, 1}, pointing);
    put_cell(fields, "REFERENCE_DIR", i, {2, 1}, pointing);
  }
}

void write_windows(const Table &table, const skw_set_info &info) {
  constexpr int topocentric = 5;
  const Table bands = add_rows(table, "SPECTRAL_WINDOW", info.window_count);
  const Table descriptions = add_rows(table, "DATA_DESCRIPTION", info.window_count);
  for (size_t i = 0; i < info.window_count; i++) {
    const skw_window &window = info.windows[i];
    put(descriptions, "SPECTRAL_WINDOW_ID", i, static_cast<int>(i));
    put(bands, "NUM_CHAN", i, static_cast<int>(window.channels));
    put(bands, "MEAS_FREQ_REF", i, topocentric);
    put(bands, "REF_FREQUENCY", i, window.frequencies[0]);
    put(bands, "TOTAL_BANDWIDTH", i,
        std::accumulate(window.widths, window.widths + window.channels, 0.0));
    put_cell(bands, "CHAN_FREQ", i, {window.channels, 0}, window.frequencies);
    for (const char *name : {"CHAN_WIDTH", "EFFECTIVE_BW", "RESOLUTION"})
      put_cell(bands, name, i, {window.channels, 0}, window.widths);
  }

  const Table products = add_rows(table, "POLARIZATION", 1);
  const size_t count = info.windows->correlation_count;
  std::vector<int> types(info.windows->correlations, info.windows->correlations + count), pairs;
  for (const int type : types)
    pairs.insert(pairs.end(), {(type - 1) % 4 / 2, (type - 1) % 2});
  put(products, "NUM_CORR", 0, static_cast<int>(count));
  put_cell(products, "CORR_TYPE", 0, {count, 0}, types.data());
  put_cell(products, "CORR_PRODUCT", 0, {2, count}, pairs.data());
}

Table create_table(const std::string &name, const skw_set_info &info) {
  const CellShape cell = shape_of(*info.windows), row{cell.correlations, 0};
  const std::pair<const char *, CellShape> tiled[] = {{"DATA", cell},  {"WEIGHT_SPECTRUM", cell},
                                                      {"FLAG", cell},  {"UVW", {3, 0}},
                                                      {"WEIGHT", row}, {"SIGMA", row}};
  casacore::TableDesc description = casacore::MS::requiredTableDesc();
  casacore::MS::addColumnToDesc(description, casacore::MS::DATA, 2);
  casacore::MS::addColumnToDesc(description, casacore::MS::WEIGHT_SPECTRUM, 2);
  for (const auto &[column, shape] : tiled)
    if (!description[column].isFixedShape())
      description.rwColumnDesc(column).setShape(axes_of(shape));

  casacore::SetupNewTable setup(name, description, Table::NewNoReplace);
  setup.bindAll(casacore::IncrementalStMan());
  const casacore::StandardStMan standard(32768);
  setup.bindColumn("ANTENNA1", standard);
  setup.bindColumn("ANTENNA2", standard);
  for (const auto &[column, shape] : tiled) {
    const IPosition tile = tile_for(shape, std::min<uint64_t>(4096, info.rows));
    setup.bindColumn(column, casacore::TiledColumnStMan(String("Tiled") + column, tile));
  }
  casacore::MeasurementSet set(setup, casacore::TableLock(casacore::TableLock::PermanentLocking));
  set.markForDelete();
  set.createDefaultSubtables(Table::New);
  return set;
}

} // namespace

NewSet::NewSet(const std::string &path, const skw_set_info &set)
    : name(table_name(path)), info(set) {
  for (size_t i = 0; i < info.window_count; i++)
    if (!(shape_of(info.windows[i]) == shape_of(*info.windows)))
      throw std::runtime_error("the windows of a new set must have one shape");
  const std::string draft = name + "." + std::to_string(getpid()) + ".part";
  table = std::make_unique<Table>(create_table(draft, info));
  write_stations(*table, info);
  write_fields(*table, info);
  write_windows(*table, info);
}

NewSet::~NewSet() = default;

void NewSet::append(const skw_chunk &chunk, const skw_rows &rows) {
  const CellShape cell = shape_of(*info.windows), row{cell.correlations, 0};
  const RowRange range{*table, static_cast<ssize_t>(next_row), static_cast<ssize_t>(chunk.rows)};
  table->addRow(chunk.rows);
  range.cells("UVW", {3, 0}, rows.uvw);
  range.cells("DATA", cell, reinterpret_cast<const Complex *>(rows.data));
  range.cells("FLAG", cell, reinterpret_cast<const bool *>(rows.flags));
  range.cells("WEIGHT_SPECTRUM", cell, rows.weights);

  std::vector<float> means(chunk.rows * row.size());
  for (size_t i = 0; i < means.size(); i++) {
    const float *first = rows.weights + i / row.size() * cell.size() + i % row.size();
    for (size_t channel = 0; channel < cell.channels; channel++)
      means[i] += first[channel * row.size()];
    means[i] /= static_cast<float>(cell.channels);
  }
  range.cells("WEIGHT", row, means.data());
  for (float &mean : means)
    mean = mean > 0 ? 1 / std::sqrt(mean) : 0;
  range.cells("SIGMA", row, means.data());

  range.scalars<int>("ANTENNA1", rows.stations, 2, false);
  range.scalars<int>("ANTENNA2", rows.stations + 1, 2, false);
  range.scalars<bool>("FLAG_ROW", rows.row_flags, 1, true);
  range.scalars<double>("TIME", rows.times, 1, true);
  range.scalars<double>("TIME_CENTROID", rows.times, 1, true);
  put(*table, "FIELD_ID", next_row, static_cast<int>(chunk.field));
  put(*table, "DATA_DESC_ID", next_row, static_cast<int>(chunk.window));
  put(*table, "INTERVAL", next_row, info.integration);
  put(*table, "EXPOSURE", next_row, info.integration);
  put(*table, "SCAN_NUMBER", next_row, 1);
  put(*table, "STATE_ID", next_row, -1);
  put(*table, "PROCESSOR_ID", next_row, -1);
  next_row += chunk.rows;
}

void NewSet::keep() {
  {
    const Table observation = add_rows(*table, "OBSERVATION", 1);
    const ScalarColumn<double> times(*table, "TIME");
    const double range[] = {times(0) - info.integration / 2,
                            times(next_row - 1) + info.integration / 2};
    put<String>(observation, "TELESCOPE_NAME", 0, info.telescope);
    put<String>(observation, "OBSERVER", 0, info.observer);
    put_cell(observation, "TIME_RANGE", 0, {2, 0}, range);
  }
  table->flush(false, true);
  table->rename(name, Table::New);
  table->unmarkForDelete();
}

} // namespace ms
