#include "cells.h"

#include <cstring>

#include <casacore/tables/DataMan/SSMBase.h>
#include <casacore/tables/DataMan/SSMDirColumn.h>
#include <casacore/tables/Tables/ColumnDesc.h>
#include <casacore/tables/Tables/RefRows.h>
#include <casacore/tables/Tables/Table.h>

namespace ms {
namespace {

casacore::RefRows rows_of(const skw_chunk &chunk) {
  const casacore::Vector<casacore::rownr_t> rows(chunk.row_numbers, chunk.row_numbers + chunk.rows);
  return {rows, false, true};
}

template <typename Item>
casacore::Array<Item> view(const skw_chunk &chunk, CellShape shape, const Item *cells) {
  const casacore::IPosition rows(1, static_cast<ssize_t>(chunk.rows));
  return {axes_of(shape).concatenate(rows), const_cast<Item *>(cells), casacore::SHARE};
}

} // namespace

casacore::IPosition axes_of(CellShape shape) {
  casacore::IPosition axes(shape.channels ? 2 : 1, static_cast<ssize_t>(shape.correlations));
  if (shape.channels)
    axes[1] = static_cast<ssize_t>(shape.channels);
  return axes;
}

template <typename Item>
Cells<Item>::Cells(const casacore::Table &table, const std::string &name, bool writable)
    : column(table, name) {
  /* A selection or a concatenation numbers its rows differently from the storage behind it. */
  if (!table.isRootTable() || table.getPartNames().size() != 1)
    return;
  constexpr bool is_flag = std::is_same_v<Item, bool>;
  casacore::DataManager *manager = table.findDataManager(name, true);
  tiles = Tiles::open(manager, is_flag ? 1 : 8 * sizeof(Item), writable);

  auto *standard = dynamic_cast<casacore::SSMBase *>(manager);
  if (!standard || is_flag || standard->asBigEndian() != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
    return;
  for (unsigned i = 0; i < standard->ncolumn(); i++) {
    casacore::SSMColumn &stored = standard->getColumn(i);
    if (stored.columnName() == name.c_str() && dynamic_cast<casacore::SSMDirColumn *>(&stored)) {
      buckets = standard;
      bucket_column = i;
    }
  }
}

template <typename Item> bool Cells<Item>::fits(const skw_chunk &chunk, CellShape shape) const {
  const casacore::IPosition axes = axes_of(shape);
  if (column.columnDesc().isFixedShape())
    return column.shapeColumn().isEqual(axes);
  for (size_t i = 0; i < chunk.rows; i++)
    if (!column.isDefined(chunk.row_numbers[i]) ||
        !column.shape(chunk.row_numbers[i]).isEqual(axes))
      return false;
  return true;
}

/* getColumnCells would look up the bucket, and build an array, for each row. */
template <typename Item>
void Cells<Item>::read_buckets(const skw_chunk &chunk, CellShape shape, Item *cells) {
  const size_t bytes = shape.size() * sizeof(Item);
  for (size_t i = 0; i < chunk.rows;) {
    casacore::rownr_t first = 0, last = 0;
    const char *bucket =
        buckets->find(chunk.row_numbers[i], bucket_column, first, last, column.columnDesc().name());
    for (; i < chunk.rows && chunk.row_numbers[i] - first <= last - first; i++)
      std::memcpy(static_cast<void *>(cells + i * shape.size()),
                  bucket + (chunk.row_numbers[i] - first) * bytes, bytes);
  }
}

template <typename Item>
bool Cells<Item>::read(const skw_chunk &chunk, CellShape shape, Item *cells) {
  if (tiles)
    return tiles->move(chunk, shape, reinterpret_cast<char *>(cells), false);
  const Lock lock;
  if (!fits(chunk, shape))
    return false;
  if (buckets) {
    read_buckets(chunk, shape, cells);
  } else {
    casacore::Array<Item> array = view(chunk, shape, cells);
    column.getColumnCells(rows_of(chunk), array);
  }
  return true;
}

template <typename Item>
bool Cells<Item>::write(const skw_chunk &chunk, CellShape shape, const Item *cells) {
  if (tiles)
    return tiles->move(chunk, shape, reinterpret_cast<char *>(const_cast<Item *>(cells)), true);
  const Lock lock;
  if (!fits(chunk, shape))
    return false;
  column.putColumnCells(rows_of(chunk), view(chunk, shape, cells));
  return true;
}

template class Cells<bool>;
template class Cells<float>;
template class Cells<double>;
template class Cells<casacore::Complex>;

} // namespace ms
