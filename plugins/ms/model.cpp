#include "model.h"

#include <cstring>
#include <filesystem>
#include <map>

#include <casacore/casa/Arrays/Matrix.h>
#include <casacore/tables/DataMan/TiledColumnStMan.h>
#include <casacore/tables/DataMan/TiledShapeStMan.h>
#include <casacore/tables/Tables/ArrColDesc.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ColumnSet.h>
#include <casacore/tables/Tables/PlainColumn.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/Table.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "cells.h"
#include "changes.h"
#include "lock_file.h"
#include "room.h"

namespace ms {
namespace {

using casacore::Complex;
using casacore::DComplex;
using casacore::Table;
using casacore::TableColumn;

/* The shape that each row's cells must have. */
class RowShapes {
public:
  RowShapes(const Table &table, const skw_set_info &set)
      : windows(table, "DATA_DESC_ID"), info(set) {
    const auto is_like_first = [&](const skw_window &window) {
      return shape_of(window) == shape_of(*info.windows);
    };
    if (table.nrow() && std::all_of(info.windows, info.windows + info.window_count, is_like_first))
      counts[shape_of(*info.windows)] = table.nrow();
    else
      for (uint64_t row = 0; row < table.nrow(); row++)
        counts[(*this)(row)]++;
  }

  CellShape operator()(uint64_t row) const {
    const auto window = static_cast<size_t>(windows(row));
    if (window >= info.window_count)
      throw std::runtime_error("the set has changed since it was opened");
    if (!skw_window_cell(&info.windows[window]))
      throw std::runtime_error("window " + std::to_string(window) +
                               " has rows, but lacks its channels or its correlations");
    return shape_of(info.windows[window]);
  }

  std::map<CellShape, uint64_t> counts; /* of rows */

private:
  casacore::ScalarColumn<int> windows;
  const skw_set_info &info;
};

/* Tells other processes that have the table open to drop their caches when they next lock it.
 * casacore does so only for what was written through it, and has no call for anything else. */
struct ChangeNotice : TableColumn {
  struct Plain : casacore::PlainColumn {
    static casacore::ColumnSet &set_of(const PlainColumn &column) {
      return *(column.*&Plain::colSetPtr_p);
    }
  };

  static void give(const TableColumn &column) {
    const casacore::BaseColumn *base = column.*&ChangeNotice::baseColPtr_p;
    Plain::set_of(dynamic_cast<const casacore::PlainColumn &>(*base)).dataManChanged() = true;
  }
};

void set_mark(casacore::TableRecord &keywords, const Region &region) {
  if (keywords.isDefined(incomplete_mark))
    keywords.removeField(incomplete_mark);
  if (region.empty())
    return;
  casacore::Matrix<double> numbers(2 * axes, region.size());
  std::memcpy(numbers.data(), region.data(), region.size() * sizeof(Box));
  keywords.define(incomplete_mark, numbers);
}

void check_room_for_description(const Table &table, const Region &mark, uint64_t other_bytes) {
  constexpr uint64_t column_description = 2048;
  check_file_size(std::filesystem::file_size(std::string(table.tableName()) + "/table.dat") +
                  column_description + mark.size() * sizeof(Box));
  check_room(table.tableName(), other_bytes);
}

/* Each shape has a file of whole tiles. Where there are several, a list says which row is where. */
uint64_t size_of_new_column(const RowShapes &shapes, size_t item_bytes) {
  constexpr uint64_t entry_bytes = 12;
  uint64_t total = 0;
  for (const auto &[shape, rows] : shapes.counts) {
    const uint64_t tile_rows = tile_for(shape, rows).last();
    const uint64_t bytes =
        (rows + tile_rows - 1) / tile_rows * tile_rows * shape.size() * item_bytes;
    check_file_size(bytes);
    total += bytes + (shapes.counts.size() > 1 ? rows * entry_bytes : 0);
  }
  return total;
}

template <typename Item>
void add_column(Table &table, const RowShapes &shapes, const std::string &name,
                const Region &unfinished) {
  std::string manager = "Tiled" + name;
  const auto is_taken = [&] {
    for (const casacore::String &column : table.tableDesc().columnNames())
      if (table.findDataManager(column, true)->dataManagerName() == manager.c_str())
        return true;
    return table.tableDesc().isHypercolumn(manager);
  };
  while (is_taken())
    manager += "_";
  const bool corrected = name == "CORRECTED_DATA";
  casacore::ArrayColumnDesc<Item> description(
      name, corrected ? "The corrected visibilities" : "The model visibilities", 2);
  if (corrected && table.tableDesc().isColumn("DATA")) {
    const casacore::TableRecord &data = table.tableDesc().columnDesc("DATA").keywordSet();
    for (const char *unit : {"QuantumUnits", "UNIT"})
      if (data.isDefined(unit))
        description.rwKeywordSet().mergeField(data, unit);
  }
  set_mark(description.rwKeywordSet(), unfinished);
  const CellShape shape = table.nrow() ? shapes(0) : CellShape{1, 1};
  if (shapes.counts.size() == 1) {
    description.setShape(axes_of(shape));
    table.addColumn(description,
                    casacore::TiledColumnStMan(manager, tile_for(shape, table.nrow())));
  } else {
    table.addColumn(description, casacore::TiledShapeStMan(manager, tile_for(shape, table.nrow())));
  }
}

template <typename Item>
void define_cells(Table &table, const RowShapes &shapes, const std::string &name) {
  casacore::ArrayColumn<Item> column(table, name);
  if (column.columnDesc().isFixedShape())
    return;
  const bool zeroes = table.findDataManager(name, true)->dataManagerType() == "TiledShapeStMan";
  for (uint64_t row = 0; row < table.nrow(); row++) {
    if (column.isDefined(row))
      continue;
    const CellShape shape = shapes(row);
    if (zeroes)
      column.setShape(row, axes_of(shape), tile_for(shape, shapes.counts.at(shape)));
    else
      column.put(row, casacore::Array<Item>(axes_of(shape), Item()));
  }
}

/* Storage that would not give back the numbers that it was given. */
void check_faithful(const Table &table, const std::string &name) {
  const std::string kind = table.findDataManager(name, true)->dataManagerType();
  const casacore::TableRecord &keywords = TableColumn(table, name).keywordSet();
  const bool scales_itself = keywords.isDefined("_CompressComplex_AutoScale") &&
                             keywords.asBool("_CompressComplex_AutoScale");
  if (kind == "DyscoStMan")
    throw std::runtime_error("the column is compressed with Dysco, which would add noise to it");
  if (!table.isColumnStored(name) && kind != "ForwardColumnEngine" &&
      kind.rfind("MappedArrayEngine", 0) != 0 && !(kind == "CompressComplex" && scales_itself))
    throw std::runtime_error("the column is virtual, and its " + kind +
                             " would not keep the model's values; remove the column");
}

} // namespace

casacore::IPosition tile_for(CellShape shape, uint64_t rows) {
  rows = std::max<uint64_t>(1, std::min<uint64_t>(rows, (1 << 17) / shape.size()));
  return axes_of(shape).concatenate(casacore::IPosition(1, static_cast<ssize_t>(rows)));
}

ModelColumn::ModelColumn(const Use &used, const skw_set_info &set, std::string column)
    : store(used), table(used->table()), info(set), name(std::move(column)) {}

void ModelColumn::check_storage() const {
  const casacore::ColumnDesc &description = table.tableDesc().columnDesc(name);
  if (!description.isArray() || !isComplex(description.dataType()))
    throw std::runtime_error("the column does not hold visibilities");
  check_faithful(table, name);
  for (const auto &source : store->sources) {
    if (table.isColumnStored(name) || !source->table().tableDesc().isColumn(name))
      continue;
    check_writable(source->name);
    check_faithful(source->table(), name);
  }
}

ModelColumn::Needs ModelColumn::check() const {
  if (store->is_selection)
    throw std::runtime_error("the set only refers to the rows of others");
  check_writable(table.tableName());
  const RowShapes shapes(table, info);
  if (!table.tableDesc().isColumn(name))
    return {true, size_of_new_column(shapes, sizeof(Complex))};
  check_storage();
  const TableColumn column(table, name);
  const casacore::ColumnDesc &description = column.columnDesc();
  const size_t item_bytes =
      description.dataType() == casacore::TpComplex ? sizeof(Complex) : sizeof(DComplex);
  /* It keeps one cell for all the rows that are alike, as those of a new model seldom are. */
  const bool grows = table.findDataManager(name, true)->dataManagerType() == "IncrementalStMan";
  const bool fixed = description.isFixedShape() && !column.shapeColumn().empty();
  bool fits = description.ndim() <= 0 || description.ndim() == 2;
  Needs needs{false, 0};
  for (const auto &[shape, rows] : shapes.counts) {
    fits = fits && (!fixed || column.shapeColumn().isEqual(axes_of(shape)));
    needs.bytes += grows ? rows * shape.size() * item_bytes : 0;
  }
  for (uint64_t row = 0; fits && !fixed && row < table.nrow(); row++) {
    if (column.isDefined(row))
      fits = column.shape(row).isEqual(axes_of(shapes(row)));
    else
      needs = {true, needs.bytes + shapes(row).size() * item_bytes};
  }
  if (!fits)
    throw std::runtime_error("its cells have another shape than the data; remove the column");
  for (const std::string &file : files_of(table, name))
    check_file_size(std::filesystem::file_size(file) + needs.bytes);
  return needs;
}

void ModelColumn::make(bool double_precision, const Region &unfinished) const {
  const RowShapes shapes(table, info);
  if (table.tableDesc().isColumn(name)) {
    check_room_for_description(table, unfinished, check().bytes);
    add_to_mark(unfinished);
  } else {
    check_room_for_description(
        table, unfinished,
        size_of_new_column(shapes, double_precision ? sizeof(DComplex) : sizeof(Complex)));
    /* casacore notes the number of columns in table.dat and then in table.lock, and refuses for
     * ever to lock a table where the two differ. It accepts a lock file without that note, and then
     * takes the number of rows from table.dat, so that is first brought up to date. */
    (void)table.rwKeywordSet();
    table.flush();
    store->lock_file().drop_note();
    (double_precision ? add_column<DComplex> : add_column<Complex>)(table, shapes, name,
                                                                    unfinished);
  }
  const bool is_double = table.tableDesc().columnDesc(name).dataType() == casacore::TpDComplex;
  (is_double ? define_cells<DComplex> : define_cells<Complex>)(table, shapes, name);
  table.flush();
  for (const std::string &file : files_of(table, name))
    if (file.find("_TSM", file.rfind('/')) != std::string::npos)
      fill_holes(file);
}

Region ModelColumn::unfinished() const {
  if (!table.tableDesc().isColumn(name))
    return {};
  const casacore::TableRecord &keywords = TableColumn(table, name).keywordSet();
  if (!keywords.isDefined(incomplete_mark))
    return {};
  if (keywords.dataType(incomplete_mark) != casacore::TpArrayDouble)
    return total_intensity(info);
  const casacore::Array<double> &numbers = keywords.asArrayDouble(incomplete_mark);
  if (numbers.ndim() != 2 || numbers.shape()[0] != 2 * axes || numbers.empty())
    return total_intensity(info);
  Region region(numbers.shape()[1]);
  std::memcpy(region.data(), numbers.data(), region.size() * sizeof(Box));
  return region;
}

void ModelColumn::mark(const Region &unfinished) const {
  check_room_for_description(table, unfinished, 0);
  table.flush();
  TableColumn column(table, name);
  set_mark(column.rwKeywordSet(), unfinished);
  ChangeNotice::give(column);
  table.flush();
}

void ModelColumn::add_to_mark(const Region &begun) const {
  const Region before = unfinished();
  if (without(begun, before).empty())
    return;
  Region after = without(before, begun);
  after.insert(after.end(), begun.begin(), begun.end());
  mark(after);
}

} // namespace ms
