/* What every part of the MeasurementSet module shares. Inside it, failures are exceptions. */
#ifndef SKW_MS_COMMON_H
#define SKW_MS_COMMON_H

#include <mutex>
#include <stdexcept>
#include <string>

#include "skyweft/reader.h"

namespace ms {

/* casacore's tables are not thread-safe, and it shares one among all who open the same path. */
class Lock {
  static std::recursive_mutex &mutex() {
    static std::recursive_mutex shared;
    return shared;
  }
  std::lock_guard<std::recursive_mutex> held{mutex()};
};

struct CellShape {
  size_t correlations, channels; /* zero channels for a cell with one axis, such as WEIGHT */

  size_t size() const {
    return correlations * (channels ? channels : 1);
  }
  bool operator==(const CellShape &other) const {
    return correlations == other.correlations && channels == other.channels;
  }
};

inline CellShape shape_of(const skw_window &window) {
  return {window.correlation_count, window.channels};
}

/* The keyword of a column that a run has begun to write and not finished. */
constexpr const char *incomplete_mark = "SKYWEFT_INCOMPLETE";

} // namespace ms

#endif
