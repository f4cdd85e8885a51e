/* An array column of the main table, by the fastest way that its storage allows. */
#ifndef SKW_MS_CELLS_H
#define SKW_MS_CELLS_H

#include <casacore/tables/Tables/ArrayColumn.h>

#include "tiles.h"

namespace casacore {
class SSMBase;
}

namespace ms {

casacore::IPosition axes_of(CellShape shape);

/* Construct and destroy it under the Lock; use it without. */
template <typename Item> class Cells {
public:
  Cells(const casacore::Table &table, const std::string &name, bool writable = false);

  /* Both return false if a cell is undefined or has another shape. */
  bool read(const skw_chunk &chunk, CellShape shape, Item *cells);
  bool write(const skw_chunk &chunk, CellShape shape, const Item *cells);

private:
  bool fits(const skw_chunk &chunk, CellShape shape) const;
  void read_buckets(const skw_chunk &chunk, CellShape shape, Item *cells);

  casacore::ArrayColumn<Item> column;
  std::unique_ptr<Tiles> tiles;
  casacore::SSMBase *buckets = nullptr; /* if the cells lie in the standard manager's buckets */
  unsigned bucket_column = 0;
};

extern template class Cells<bool>;
extern template class Cells<float>;
extern template class Cells<double>;
extern template class Cells<casacore::Complex>;

} // namespace ms

#endif
