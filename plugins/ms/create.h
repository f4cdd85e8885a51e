/* A MeasurementSet that is being made. Use it under the Lock. */
#ifndef SKW_MS_CREATE_H
#define SKW_MS_CREATE_H

#include <memory>

#include "common.h"

namespace casacore {
class Table;
}

namespace ms {

class NewSet {
public:
  NewSet(const std::string &path, const skw_set_info &set);
  ~NewSet(); /* deletes the set unless it was kept */

  void append(const skw_chunk &chunk, const skw_rows &rows);
  void keep();

private:
  std::string name;
  const skw_set_info &info;
  std::unique_ptr<casacore::Table> table;
  uint64_t next_row = 0;
};

} // namespace ms

#endif
