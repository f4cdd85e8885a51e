/* The columns of an open main table. Construct and destroy it under the Lock; read without. */
#ifndef SKW_MS_COLUMNS_H
#define SKW_MS_COLUMNS_H

#include <map>

#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/Table.h>

#include "buckets.h"
#include "cells.h"

namespace ms {

class Columns {
public:
  Columns(const casacore::Table &opened, bool tiles_agree, bool is_shared);

  /* Values are as they are stored. */
  void keys(uint64_t first_row, size_t count, int threads, skw_row_key *found) const;
  void read(const skw_chunk &chunk, const skw_window &window, const skw_rows &rows);
  void write(const std::string &column, const skw_chunk &chunk, const skw_window &window,
             const skw_complex *cells);

  /* Under the Lock. */
  void prepare_to_write(const std::string &column);
  /* Under the Lock. A table that is not busy gives up its caches. */
  void set_busy(bool is_busy);

private:
  using Values = Cells<casacore::Complex>;

  Values &values(const std::string &column);
  void read_scalars(const skw_chunk &chunk, const skw_rows &rows) const;
  void read_weights(const skw_chunk &chunk, const skw_window &window, float *found);

  casacore::Table table;
  bool past_casacore, shared, busy = false;
  casacore::ScalarColumn<double> time;
  casacore::ScalarColumn<int> field, description, first, second;
  casacore::ScalarColumn<bool> row_flag;
  std::unique_ptr<Buckets> buckets; /* or null */
  std::unique_ptr<Cells<double>> uvw;
  std::unique_ptr<Cells<bool>> flags;
  std::unique_ptr<Cells<float>> row_weights, weights;
  std::map<std::string, std::unique_ptr<Values>> read_only, writable;
};

} // namespace ms

#endif
