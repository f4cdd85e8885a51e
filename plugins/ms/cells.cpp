#include "cells.h"

#include <cstring>

#include <casacore/casa/Utilities/ValType.h>
#include <casacore/tables/DataMan/SSMBase.h>
#include <casacore/tables/DataMan/SSMDirColumn.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ColumnDesc.h>
#include <casacore/tables/Tables/Table.h>
#include <casacore/tables/Tables/TableDesc.h>

#include "tiles.h"

namespace ms {
namespace {

using casacore::Complex;
using casacore::DComplex;
using casacore::Table;

template <typename Item> constexpr size_t bits_of = 8 * sizeof(Item);
template <> constexpr size_t bits_of<bool> = 1;

template <typename Item> class StoredCells final : public Cells<Item> {
public:
  StoredCells(const Table &table, const std::string &name, bool past_casacore, bool writable)
      : column(table, name) {
    /* A selection numbers its rows differently from the storage behind it. */
    if (!table.isRootTable())
      return;
    casacore::DataManager *manager = table.findDataManager(name, true);
    if (past_casacore)
      tiles = Tiles::open(manager, bits_of<Item>, writable);
    auto *standard = dynamic_cast<casacore::SSMBase *>(manager);
    if (!standard || bits_of<Item> == 1 ||
        standard->asBigEndian() != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
      return;
    for (unsigned i = 0; i < standard->ncolumn(); i++) {
      casacore::SSMColumn &stored = standard->getColumn(i);
      if (stored.columnName() == name.c_str() && dynamic_cast<casacore::SSMDirColumn *>(&stored)) {
        buckets = standard;
        bucket_column = i;
      }
    }
  }

  /* Not every storage manager can get or put the cells of several rows at once. */
  bool read(const skw_chunk &chunk, CellShape shape, Item *cells) override {
    if (tiles)
      return tiles->move(chunk, shape, reinterpret_cast<char *>(cells), false);
    const Lock lock;
    if (!fits(chunk, shape))
      return false;
    if (buckets) {
      read_buckets(chunk, shape, cells);
      return true;
    }
    casacore::Array<Item> cell(axes_of(shape));
    for (size_t i = 0; i < chunk.rows; i++) {
      column.baseGet(chunk.row_numbers[i], cell);
      std::copy_n(cell.data(), shape.size(), cells + i * shape.size());
    }
    return true;
  }

  bool write(const skw_chunk &chunk, CellShape shape, const Item *cells) override {
    if (tiles)
      return tiles->move(chunk, shape, reinterpret_cast<char *>(const_cast<Item *>(cells)), true);
    const Lock lock;
    if (!fits(chunk, shape))
      return false;
    casacore::Array<Item> cell(axes_of(shape));
    for (size_t i = 0; i < chunk.rows; i++) {
      std::copy_n(cells + i * shape.size(), shape.size(), cell.data());
      column.put(chunk.row_numbers[i], cell);
    }
    return true;
  }

  bool agrees_with_casacore(uint64_t row) {
    if (!tiles || !column.isDefined(row) || column.ndim(row) > 2)
      return true;
    const casacore::Array<Item> theirs = column.get(row);
    const casacore::IPosition &axes = theirs.shape();
    const CellShape shape{static_cast<size_t>(axes[0]),
                          axes.size() == 2 ? static_cast<size_t>(axes[1]) : 0};
    std::vector<char> ours(theirs.size() * sizeof(Item));
    return tiles->move({0, 0, 1, &row}, shape, ours.data(), false) &&
           std::memcmp(ours.data(), static_cast<const void *>(theirs.data()), ours.size()) == 0;
  }

private:
  bool fits(const skw_chunk &chunk, CellShape shape) const {
    const casacore::IPosition axes = axes_of(shape), fixed = column.shapeColumn();
    if (column.columnDesc().isFixedShape() && !fixed.empty())
      return fixed.isEqual(axes);
    for (size_t i = 0; i < chunk.rows; i++)
      if (!column.isDefined(chunk.row_numbers[i]) ||
          !column.shape(chunk.row_numbers[i]).isEqual(axes))
        return false;
    return true;
  }

  /* casacore would look up the bucket for each row. */
  void read_buckets(const skw_chunk &chunk, CellShape shape, Item *cells) {
    const size_t bytes = shape.size() * sizeof(Item);
    for (size_t i = 0; i < chunk.rows;) {
      casacore::rownr_t first = 0, last = 0;
      const char *bucket = buckets->find(chunk.row_numbers[i], bucket_column, first, last,
                                         column.columnDesc().name());
      for (; i < chunk.rows && chunk.row_numbers[i] - first <= last - first; i++)
        std::memcpy(static_cast<void *>(cells + i * shape.size()),
                    bucket + (chunk.row_numbers[i] - first) * bytes, bytes);
    }
  }

  casacore::ArrayColumn<Item> column;
  std::unique_ptr<Tiles> tiles;
  casacore::SSMBase *buckets = nullptr; /* if the cells lie in the standard manager's buckets */
  unsigned bucket_column = 0;
};

template <typename Item, typename Stored> class ConvertedCells final : public Cells<Item> {
public:
  ConvertedCells(const Table &table, const std::string &name, bool past_casacore, bool writable)
      : stored(table, name, past_casacore, writable) {}

  bool read(const skw_chunk &chunk, CellShape shape, Item *cells) override {
    std::vector<Stored> found(chunk.rows * shape.size());
    if (!stored.read(chunk, shape, found.data()))
      return false;
    std::transform(found.begin(), found.end(), cells, [](Stored item) { return Item(item); });
    return true;
  }

  bool write(const skw_chunk &chunk, CellShape shape, const Item *cells) override {
    const std::vector<Stored> converted(cells, cells + chunk.rows * shape.size());
    return stored.write(chunk, shape, converted.data());
  }

private:
  StoredCells<Stored> stored;
};

template <typename Item> struct OtherPrecision;
template <> struct OtherPrecision<float> { using Type = double; };
template <> struct OtherPrecision<double> { using Type = float; };
template <> struct OtherPrecision<Complex> { using Type = DComplex; };

template <typename Item> bool holds(const Table &table, const std::string &name) {
  return table.tableDesc().columnDesc(name).dataType() ==
         casacore::ValType::getType(static_cast<const Item *>(nullptr));
}

template <typename Item> bool is_misread(const Table &table, const std::string &name) {
  if (!holds<Item>(table, name))
    return false;
  StoredCells<Item> cells(table, name, true, false);
  return !cells.agrees_with_casacore(0) || !cells.agrees_with_casacore(table.nrow() - 1);
}

} // namespace

casacore::IPosition axes_of(CellShape shape) {
  casacore::IPosition axes(shape.channels ? 2 : 1, static_cast<ssize_t>(shape.correlations));
  if (shape.channels)
    axes[1] = static_cast<ssize_t>(shape.channels);
  return axes;
}

template <typename Item>
std::unique_ptr<Cells<Item>> Cells<Item>::open(const Table &table, const std::string &name,
                                               bool past_casacore, bool writable) {
  if constexpr (!std::is_same_v<Item, bool>) {
    using Other = typename OtherPrecision<Item>::Type;
    if (holds<Other>(table, name))
      return std::make_unique<ConvertedCells<Item, Other>>(table, name, past_casacore, writable);
  }
  return std::make_unique<StoredCells<Item>>(table, name, past_casacore, writable);
}

template class Cells<bool>;
template class Cells<float>;
template class Cells<double>;
template class Cells<Complex>;

std::string misread_column(const Table &table) {
  const casacore::TableDesc &description = table.tableDesc();
  for (unsigned i = 0; table.nrow() && i < description.ncolumn(); i++) {
    std::string name = description[i].name();
    try {
      if (description[i].isArray() &&
          (is_misread<bool>(table, name) || is_misread<float>(table, name) ||
           is_misread<double>(table, name) || is_misread<Complex>(table, name) ||
           is_misread<DComplex>(table, name)))
        return name;
    } catch (const std::exception &) { /* a damaged column is reported if it is read */
    }
  }
  return "";
}

} // namespace ms
