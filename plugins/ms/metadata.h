/* What the subtables of a MeasurementSet say. */
#ifndef SKW_MS_METADATA_H
#define SKW_MS_METADATA_H

#include <vector>

#include "common.h"

namespace casacore {
class Table;
}

namespace ms {

class Metadata {
public:
  void read(const casacore::Table &table);
  void list_columns(const casacore::Table &table);

  skw_set_info info{};

private:
  void read_windows(const casacore::Table &table);

  std::vector<skw_station> stations;
  std::vector<skw_field> fields;
  std::vector<skw_window> windows;
  std::vector<std::vector<double>> frequencies, widths;
  std::vector<skw_column> columns;
};

} // namespace ms

#endif
