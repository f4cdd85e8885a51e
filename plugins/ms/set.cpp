#include "set.h"

#include <filesystem>

#include <casacore/casa/OS/Path.h>
#include <casacore/tables/DataMan/SSMBase.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/Table.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableLock.h>

#include "cells.h"
#include "model.h"

namespace ms {
namespace {

using casacore::Complex;
using casacore::ScalarColumn;
using casacore::Table;

/* The standard manager keeps several columns in each bucket, and by default caches only two. */
void widen_bucket_cache(const Table &table, const char *column) {
  constexpr unsigned bytes = 8U << 20;
  if (!table.isRootTable() || table.getPartNames().size() != 1)
    return;
  auto *manager = dynamic_cast<casacore::SSMBase *>(table.findDataManager(column, true));
  if (!manager)
    return;
  manager->setCacheSize(2, false); /* it knows its bucket size only once it has a cache */
  manager->setCacheSize(std::max(2U, bytes / std::max(1U, manager->getBucketSize())), false);
}

std::runtime_error bad_cells(const std::string &column, const skw_chunk &chunk,
                             const skw_window &window) {
  return std::runtime_error(column + " has cells in window " + std::to_string(chunk.window) +
                            " (spectral window " + std::to_string(window.spectral_window) +
                            ") that were never written, or do not hold " +
                            std::to_string(window.channels) + " channels of " +
                            std::to_string(window.correlation_count) + " correlations");
}

} // namespace

std::string table_name(const std::string &path) {
  std::string name = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  while (name.size() > 1 && name.back() == '/')
    name.pop_back();
  if (casacore::Path(name).absoluteName() != name.c_str())
    throw std::runtime_error("casacore would expand the '$' in this name; rename the set");
  return name;
}

struct Set::Columns {
  explicit Columns(const Table &opened)
      : table(opened), time(table, "TIME"), field(table, "FIELD_ID"), window(table, "DATA_DESC_ID"),
        first(table, "ANTENNA1"), second(table, "ANTENNA2"), row_flag(table, "FLAG_ROW"),
        uvw(table, "UVW"), flags(table, "FLAG"), row_weights(table, "WEIGHT") {
    if (table.tableDesc().isColumn("WEIGHT_SPECTRUM"))
      weights = std::make_unique<Cells<float>>(table, "WEIGHT_SPECTRUM");
    for (const char *column : {"TIME", "ANTENNA1", "UVW"})
      widen_bucket_cache(table, column);
  }

  /* A table that is closed with its lock held is written once more, which a full disk would turn
   * into an abort. Unlocking writes only what has changed, and throws. */
  ~Columns() {
    try {
      if (table.hasLock(true))
        table.unlock();
    } catch (const std::exception &) { /* the column is still marked as incomplete */
    }
  }

  Cells<Complex> &values(const std::string &column, bool writable = false) {
    const Lock lock;
    return value_columns.try_emplace(column, table, column, writable).first->second;
  }

  Table table;
  ScalarColumn<double> time;
  ScalarColumn<int> field, window, first, second;
  ScalarColumn<bool> row_flag;
  Cells<double> uvw;
  Cells<bool> flags;
  Cells<float> row_weights;
  std::unique_ptr<Cells<float>> weights;
  std::map<std::string, Cells<Complex>> value_columns;
};

Set::Set(const std::string &path) : name(table_name(path)) {
  const Lock lock;
  const Table table = open_table(name, false);
  metadata.read(table);
  columns = std::make_unique<Columns>(table);
}

Set::~Set() {
  const Lock lock;
  columns.reset();
}

/* The table is closed and opened again around writing, which may have failed half-way. */
Set::Columns &Set::open() {
  const Lock lock;
  if (!columns)
    columns = std::make_unique<Columns>(open_table(name, false));
  return *columns;
}

/* A scalar's `get` is an inline look into the manager's current bucket. */
void Set::keys(uint64_t first_row, size_t count, skw_row_key *found) {
  const Lock lock;
  const Columns &from = open();
  for (size_t i = 0; i < count; i++)
    found[i] = {from.time(first_row + i), from.field(first_row + i), from.window(first_row + i)};
}

void Set::read_scalars(const skw_chunk &chunk, const skw_rows &rows) {
  const Lock lock;
  const Columns &from = open();
  for (size_t i = 0; i < chunk.rows; i++) {
    const uint64_t row = chunk.row_numbers[i];
    if (rows.times)
      rows.times[i] = from.time(row);
    if (rows.row_flags)
      rows.row_flags[i] = from.row_flag(row);
    if (rows.stations) {
      rows.stations[2 * i] = from.first(row);
      rows.stations[2 * i + 1] = from.second(row);
    }
  }
}

/* A row's WEIGHT stands in where it has no WEIGHT_SPECTRUM. */
void Set::read_weights(const skw_chunk &chunk, float *weights) {
  Columns &from = open();
  const skw_window &window = info().windows[chunk.window];
  const CellShape shape = shape_of(window);
  if (from.weights && from.weights->read(chunk, shape, weights))
    return;
  std::vector<float> for_rows(chunk.rows * shape.correlations);
  if (!from.row_weights.read(chunk, {shape.correlations, 0}, for_rows.data()))
    throw bad_cells("WEIGHT", chunk, window);
  for (size_t i = 0; i < chunk.rows; i++) {
    float *cell = weights + i * shape.size();
    const skw_chunk row{chunk.window, chunk.field, 1, chunk.row_numbers + i};
    if (from.weights && from.weights->read(row, shape, cell))
      continue;
    std::copy_n(&for_rows[i * shape.correlations], shape.correlations, cell);
    for (size_t done = shape.correlations; done < shape.size(); done *= 2)
      std::copy_n(cell, std::min(done, shape.size() - done), cell + done);
  }
}

void Set::read_values(const skw_chunk &chunk, const char *column, skw_complex *cells) {
  const skw_window &window = info().windows[chunk.window];
  if (!open().values(column).read(chunk, shape_of(window), reinterpret_cast<Complex *>(cells)))
    throw bad_cells(column, chunk, window);
}

void Set::read(const skw_chunk &chunk, const skw_rows &rows) {
  const skw_window &window = info().windows[chunk.window];
  if (rows.times || rows.stations || rows.row_flags)
    read_scalars(chunk, rows);
  if (rows.uvw && !open().uvw.read(chunk, {3, 0}, rows.uvw))
    throw std::runtime_error("UVW has cells that do not hold three numbers");
  if (rows.data)
    read_values(chunk, rows.data_column, rows.data);
  if (rows.model)
    read_values(chunk, rows.model_column, rows.model);
  if (rows.flags &&
      !open().flags.read(chunk, shape_of(window), reinterpret_cast<bool *>(rows.flags)))
    throw bad_cells("FLAG", chunk, window);
  if (rows.weights)
    read_weights(chunk, rows.weights);
}

void Set::check_column(const std::string &column) {
  const Lock lock;
  check_model_column(open().table, info(), column);
}

void Set::begin_column(const std::string &column) {
  const Lock lock;
  columns.reset(); /* another process may have added the column since the table was opened */
  check_column(column);
  columns.reset();
  written.clear();
  columns = std::make_unique<Columns>(begin_model_column(name, info(), column));
  columns->values(column, true);
  written = column;
  metadata.list_columns(columns->table);
}

void Set::write_column(const skw_chunk &chunk, const skw_complex *cells) {
  if (written.empty())
    throw std::logic_error("no column was begun");
  const skw_window &window = info().windows[chunk.window];
  if (!open().values(written).write(chunk, shape_of(window),
                                    reinterpret_cast<const Complex *>(cells)))
    throw bad_cells(written, chunk, window);
}

void Set::end_column(bool complete) {
  const Lock lock;
  if (written.empty())
    throw std::logic_error("no column was begun");
  end_model_column(columns->table, written, complete);
  metadata.list_columns(columns->table);
  columns.reset();
  written.clear();
  if (!complete)
    open(); /* now, before the next writer changes the table's description */
}

} // namespace ms
