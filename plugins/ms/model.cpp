#include "model.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include <casacore/tables/DataMan/TiledColumnStMan.h>
#include <casacore/tables/DataMan/TiledShapeStMan.h>
#include <casacore/tables/Tables/ArrColDesc.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableInfo.h>
#include <casacore/tables/Tables/TableLock.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "cells.h"

namespace ms {
namespace {

using casacore::Complex;
using casacore::Table;

/* The shape that each row's cells must have. */
class RowShapes {
public:
  RowShapes(const Table &table, const skw_set_info &set)
      : windows(table, "DATA_DESC_ID"), info(set) {}

  CellShape operator()(uint64_t row) const {
    const auto window = static_cast<size_t>(windows(row));
    if (window >= info.window_count)
      throw std::runtime_error("the set has changed since it was opened");
    return shape_of(info.windows[window]);
  }

  bool all_are(CellShape shape) const {
    const auto same = [&](const skw_window &window) { return shape_of(window) == shape; };
    if (std::all_of(info.windows, info.windows + info.window_count, same))
      return true;
    for (uint64_t row = 0; row < info.rows; row++)
      if (!((*this)(row) == shape))
        return false;
    return true;
  }

  uint64_t items() const {
    if (all_are((*this)(0)))
      return info.rows * (*this)(0).size();
    uint64_t total = 0;
    for (uint64_t row = 0; row < info.rows; row++)
      total += (*this)(row).size();
    return total;
  }

private:
  casacore::ScalarColumn<int> windows;
  const skw_set_info &info;
};

void check_writable(const std::string &folder) {
  const auto check = [](const std::filesystem::path &path) {
    if (access(path.c_str(), W_OK) != 0)
      throw std::runtime_error("the set is read-only (" + path.filename().string() + ": " +
                               std::strerror(errno) + ")");
  };
  check(folder);
  for (const auto &entry : std::filesystem::directory_iterator(folder))
    if (entry.path().filename().string().rfind("table.", 0) == 0)
      check(entry.path());
}

void check_space(const std::string &folder, uint64_t bytes) {
  struct statvfs disk {};
  if (statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0)
    return;
  const uint64_t free = uint64_t{disk.f_bavail} * disk.f_frsize;
  if (free < bytes)
    throw std::runtime_error("it needs " + std::to_string((bytes >> 20) + 1) +
                             " MB, and the disk has " + std::to_string(free >> 20) + " MB free");
}

/* casacore writes a table's description from destructors, where a full disk ends the process. So
 * the room is tried just before each change, by a real allocation, which quotas see too. */
void check_room_for_description(const std::string &folder) {
  constexpr off_t bytes = 1 << 20;
  check_space(folder, bytes);
  const int probe = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
  if (probe < 0)
    return;
  const int cause = fallocate(probe, 0, 0, bytes) == 0 ? 0 : errno;
  close(probe);
  if (cause == ENOSPC || cause == EDQUOT)
    throw std::runtime_error(std::strerror(cause));
}

void check_existing(const Table &table, const RowShapes &shapes, const std::string &name) {
  const casacore::TableColumn column(table, name);
  const casacore::ColumnDesc &description = column.columnDesc();
  if (!description.isArray() || description.dataType() != casacore::TpComplex)
    throw std::runtime_error("the column does not hold visibilities");
  if (!table.isColumnStored(name))
    throw std::runtime_error("the column is virtual");
  if (table.findDataManager(name, true)->dataManagerType() == "DyscoStMan")
    throw std::runtime_error("the column is compressed with Dysco, which would add noise to it");
  bool fits = description.ndim() <= 0 || description.ndim() == 2;
  if (description.isFixedShape()) {
    fits = column.shapeColumn().isEqual(axes_of(shapes(0))) && shapes.all_are(shapes(0));
  } else {
    for (uint64_t row = 0; fits && row < table.nrow(); row++)
      fits = !column.isDefined(row) || column.shape(row).isEqual(axes_of(shapes(row)));
  }
  if (!fits)
    throw std::runtime_error("its cells have another shape than the data; remove the column");
}

/* casacore notes the number of columns in table.dat and then in table.lock, and refuses for ever to
 * lock a table where the two differ. It accepts a lock file without that note, and then takes the
 * number of rows from table.dat, so that is first brought up to date. Closing `lock_file` drops the
 * process's locks, so it must outlive the table. */
void drop_note_of_columns(Table &table, std::fstream &lock_file) {
  constexpr int note_length_at = 260, empty = 0;
  (void)table.rwKeywordSet();
  table.flush();
  lock_file.open(table.tableName() + "/table.lock", std::ios::in | std::ios::out);
  lock_file.seekp(note_length_at);
  lock_file.write(reinterpret_cast<const char *>(&empty), sizeof empty).flush();
}

void add_column(Table &table, const RowShapes &shapes, const std::string &name) {
  std::string manager = "Tiled" + name;
  while (table.tableDesc().isHypercolumn(manager))
    manager += "_";
  casacore::ArrayColumnDesc<Complex> description(name, "The model visibilities", 2);
  description.rwKeywordSet().define(incomplete_mark, true);
  if (shapes.all_are(shapes(0))) {
    description.setShape(axes_of(shapes(0)));
    table.addColumn(description, casacore::TiledColumnStMan(manager, tile_for(shapes(0))));
  } else {
    table.addColumn(description, casacore::TiledShapeStMan(manager, tile_for(shapes(0))));
  }
}

void define_cells(Table &table, const RowShapes &shapes, const std::string &name) {
  casacore::ArrayColumn<Complex> column(table, name);
  if (column.columnDesc().isFixedShape())
    return;
  const bool zeroes = table.findDataManager(name, true)->dataManagerType() == "TiledShapeStMan";
  for (uint64_t row = 0; row < table.nrow(); row++) {
    if (column.isDefined(row))
      continue;
    if (zeroes)
      column.setShape(row, axes_of(shapes(row)), tile_for(shapes(row)));
    else
      column.put(row, casacore::Array<Complex>(axes_of(shapes(row)), Complex()));
  }
}

} // namespace

Table open_table(const std::string &name, bool writing, casacore::TSMOption::Option tiles) {
  constexpr int tries = 600, pause_us = 50000;
  for (int attempt = 0;; attempt++) {
    {
      Table table(name, casacore::TableLock(casacore::TableLock::UserNoReadLocking),
                  writing ? Table::Update : Table::Old, casacore::TSMOption(tiles));
      /* Or casacore would empty table.info and write it again, unchanged, if it lived so long. */
      if (writing)
        table.tableInfo().flush("/dev/null");
      if (!writing || table.lock(true, 1))
        return table;
    }
    /* Closed meanwhile, since casacore cannot follow a table that gains a column. */
    if (attempt == tries || usleep(pause_us) != 0)
      throw std::runtime_error("another program holds the set's lock");
  }
}

casacore::IPosition tile_for(CellShape shape) {
  const size_t rows = std::max<size_t>(1, (size_t{1} << 17) / shape.size());
  return axes_of(shape).concatenate(casacore::IPosition(1, static_cast<ssize_t>(rows)));
}

void check_model_column(const Table &table, const skw_set_info &info, const std::string &column) {
  if (!table.isRootTable() || table.getPartNames().size() != 1)
    throw std::runtime_error("the set only refers to the rows of others");
  check_writable(table.tableName());
  const RowShapes shapes(table, info);
  if (table.tableDesc().isColumn(column))
    check_existing(table, shapes, column);
  else
    check_space(table.tableName(), shapes.items() * sizeof(Complex));
}

Table begin_model_column(const std::string &name, const skw_set_info &info,
                         const std::string &column) {
  check_room_for_description(name);
  {
    std::fstream lock_file;
    /* With mapped tiles casacore extends a file without writing its zeros. */
    Table table = open_table(name, true, casacore::TSMOption::MMap);
    const RowShapes shapes(table, info);
    if (table.tableDesc().isColumn(column)) {
      casacore::TableColumn(table, column).rwKeywordSet().define(incomplete_mark, true);
    } else {
      drop_note_of_columns(table, lock_file);
      add_column(table, shapes, column);
    }
    define_cells(table, shapes, column);
    table.flush();
    table.unlock();
  }
  Table table = open_table(name, true);
  /* Another run may have finished the column between the two locks. */
  casacore::TableColumn marked(table, column);
  if (!marked.keywordSet().isDefined(incomplete_mark)) {
    marked.rwKeywordSet().define(incomplete_mark, true);
    table.flush();
  }
  return table;
}

void end_model_column(Table &table, const std::string &column, bool complete) {
  check_room_for_description(table.tableName());
  table.flush();
  if (complete) {
    casacore::TableColumn(table, column).rwKeywordSet().removeField(incomplete_mark);
    table.flush();
  }
  table.unlock();
}

} // namespace ms
