#include "columns.h"

#include <utility>

#include <casacore/tables/DataMan/SSMBase.h>
#include <casacore/tables/Tables/TableDesc.h>

namespace ms {
namespace {

using casacore::Complex;

std::runtime_error bad_cells(const std::string &column, const skw_chunk &chunk,
                             const skw_window &window) {
  return std::runtime_error(column + " has cells in window " + std::to_string(chunk.window) +
                            " (spectral window " + std::to_string(window.spectral_window) +
                            ") that were never written, or do not hold " +
                            std::to_string(window.channels) + " channels of " +
                            std::to_string(window.correlation_count) + " correlations");
}

} // namespace

Columns::Columns(const casacore::Table &opened, bool tiles_agree, bool is_shared)
    : table(opened), past_casacore(tiles_agree), shared(is_shared), time(table, "TIME"),
      field(table, "FIELD_ID"), description(table, "DATA_DESC_ID"), first(table, "ANTENNA1"),
      second(table, "ANTENNA2"), row_flag(table, "FLAG_ROW"),
      buckets(past_casacore && !shared ? Buckets::open(table) : nullptr),
      uvw(Cells<double>::open(table, "UVW", past_casacore)),
      flags(Cells<bool>::open(table, "FLAG", past_casacore)),
      row_weights(Cells<float>::open(table, "WEIGHT", past_casacore)) {
  if (table.tableDesc().isColumn("WEIGHT_SPECTRUM"))
    weights = Cells<float>::open(table, "WEIGHT_SPECTRUM", past_casacore);
  set_busy(true);
}

/* The standard manager keeps several columns in each bucket, and by default caches only two. */
void Columns::set_busy(bool is_busy) {
  constexpr unsigned bytes = 8U << 20;
  if (std::exchange(busy, is_busy) == is_busy || shared || !table.isRootTable())
    return;
  for (const char *column : {"TIME", "ANTENNA1", "UVW"}) {
    auto *manager = dynamic_cast<casacore::SSMBase *>(table.findDataManager(column, true));
    if (!manager)
      continue;
    manager->setCacheSize(2, false); /* it knows its bucket size only once it has a cache */
    if (busy)
      manager->setCacheSize(std::max(2U, bytes / std::max(1U, manager->getBucketSize())), false);
  }
}

/* The caches of a shared table would not see what was written past them. */
void Columns::prepare_to_write(const std::string &column) {
  if (!writable.count(column))
    writable.emplace(column, Values::open(table, column, past_casacore && !shared, true));
}

Columns::Values &Columns::values(const std::string &column) {
  const Lock lock;
  if (writable.count(column))
    return *writable[column];
  if (!table.tableDesc().isColumn(column))
    throw std::runtime_error("there is no column " + column + " in " + table.tableName().c_str());
  if (!read_only.count(column))
    read_only.emplace(column, Values::open(table, column, past_casacore));
  return *read_only[column];
}

/* A scalar's `get` is an inline look into the manager's current bucket. */
void Columns::keys(uint64_t first_row, size_t count, int threads, skw_row_key *found) const {
  if (buckets)
    return buckets->keys(first_row, count, threads, found);
  const Lock lock;
  for (size_t i = 0; i < count; i++)
    found[i] = {time(first_row + i), field(first_row + i), description(first_row + i)};
}

void Columns::read_scalars(const skw_chunk &chunk, const skw_rows &rows) const {
  const Lock lock;
  for (size_t i = 0; i < chunk.rows; i++) {
    const uint64_t row = chunk.row_numbers[i];
    if (rows.times)
      rows.times[i] = time(row);
    if (rows.row_flags)
      rows.row_flags[i] = row_flag(row);
    if (rows.stations) {
      rows.stations[2 * i] = first(row);
      rows.stations[2 * i + 1] = second(row);
    }
  }
}

/* A row's WEIGHT stands in where it has no WEIGHT_SPECTRUM. */
void Columns::read_weights(const skw_chunk &chunk, const skw_window &window, float *found) {
  const CellShape shape = shape_of(window);
  if (weights && weights->read(chunk, shape, found))
    return;
  std::vector<float> for_rows(chunk.rows * shape.correlations);
  if (!row_weights->read(chunk, {shape.correlations, 0}, for_rows.data()))
    throw bad_cells("WEIGHT", chunk, window);
  for (size_t i = 0; i < chunk.rows; i++) {
    float *cell = found + i * shape.size();
    const skw_chunk row{chunk.window, chunk.field, 1, chunk.row_numbers + i};
    if (weights && weights->read(row, shape, cell))
      continue;
    std::copy_n(&for_rows[i * shape.correlations], shape.correlations, cell);
    for (size_t done = shape.correlations; done < shape.size(); done *= 2)
      std::copy_n(cell, std::min(done, shape.size() - done), cell + done);
  }
}

void Columns::read(const skw_chunk &chunk, const skw_window &window, const skw_rows &rows) {
  const bool scalars = rows.times || rows.stations || rows.row_flags;
  const bool uvw_in_buckets = rows.uvw && buckets && buckets->has_uvw();
  if (buckets && (scalars || uvw_in_buckets))
    buckets->read(chunk, rows);
  else if (scalars)
    read_scalars(chunk, rows);
  if (rows.uvw && !uvw_in_buckets && !uvw->read(chunk, {3, 0}, rows.uvw))
    throw std::runtime_error("UVW has cells that do not hold three numbers");
  for (const auto &[cells, column] :
       {std::pair(rows.data, rows.data_column), std::pair(rows.model, rows.model_column)})
    if (cells && !values(column).read(chunk, shape_of(window), reinterpret_cast<Complex *>(cells)))
      throw bad_cells(column, chunk, window);
  if (rows.flags && !flags->read(chunk, shape_of(window), reinterpret_cast<bool *>(rows.flags)))
    throw bad_cells("FLAG", chunk, window);
  if (rows.weights)
    read_weights(chunk, window, rows.weights);
}

void Columns::write(const std::string &column, const skw_chunk &chunk, const skw_window &window,
                    const skw_complex *cells) {
  if (!values(column).write(chunk, shape_of(window), reinterpret_cast<const Complex *>(cells)))
    throw bad_cells(column, chunk, window);
}

} // namespace ms
