/* Checking, creating and marking a model column in one table. Call these under the Lock. */
#ifndef SKW_MS_MODEL_H
#define SKW_MS_MODEL_H

#include "region.h"
#include "store.h"

namespace casacore {
class IPosition;
}

namespace ms {

/* The keyword of a column that a run has begun to write and not finished. It holds the region that
 * is unfinished, as a row of first and end values for each box, or else it stands for all. */
constexpr const char *incomplete_mark = "SKYWEFT_INCOMPLETE";

/* Whole cells, and about a megabyte of visibilities unless there are too few rows. */
casacore::IPosition tile_for(CellShape shape, uint64_t rows);

class ModelColumn {
public:
  ModelColumn(const Use &used, const skw_set_info &set, std::string column);

  struct Needs {
    bool cells;     /* the column, or some of its cells, must be made */
    uint64_t bytes; /* by which the table will grow */
  };
  /* Throws unless it can be written. */
  Needs check() const;

  /* The rest need the table to be locked for writing. */

  /* Defines every cell, as zeros. A new column is born with the mark. */
  void make(bool double_precision, const Region &unfinished) const;
  /* Empty if there is no mark. */
  Region unfinished() const;
  /* An empty region removes the mark. */
  void mark(const Region &unfinished) const;
  void add_to_mark(const Region &begun) const;

private:
  void check_storage() const;

  const Use &store;
  casacore::Table &table;
  const skw_set_info &info;
  std::string name;
};

} // namespace ms

#endif
