/* An array column of the main table, by the fastest way that its storage allows. */
#ifndef SKW_MS_CELLS_H
#define SKW_MS_CELLS_H

#include <memory>

#include <casacore/casa/Arrays/IPosition.h>
#include <casacore/casa/BasicSL/Complex.h>

#include "common.h"

namespace casacore {
class Table;
}

namespace ms {

casacore::IPosition axes_of(CellShape shape);

/* Open and destroy it under the Lock; use it without. The column may have the other precision. */
template <typename Item> class Cells {
public:
  /* Unless `past_casacore`, tiles too are left to casacore. */
  static std::unique_ptr<Cells> open(const casacore::Table &table, const std::string &name,
                                     bool past_casacore, bool writable = false);
  virtual ~Cells() = default;

  /* Both return false if a cell is undefined or has another shape. */
  virtual bool read(const skw_chunk &chunk, CellShape shape, Item *cells) = 0;
  virtual bool write(const skw_chunk &chunk, CellShape shape, const Item *cells) = 0;
};

extern template class Cells<bool>;
extern template class Cells<float>;
extern template class Cells<double>;
extern template class Cells<casacore::Complex>;

/* The first tiled column, if any, whose first or last cell differs when it is read past casacore.
 * Call it under the Lock. */
std::string misread_column(const casacore::Table &table);

} // namespace ms

#endif
