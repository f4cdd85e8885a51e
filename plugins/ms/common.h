/* What every part of the MeasurementSet module shares. Inside it, failures are exceptions. */
#ifndef SKW_MS_COMMON_H
#define SKW_MS_COMMON_H

#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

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
  bool operator<(const CellShape &other) const {
    return std::pair(correlations, channels) < std::pair(other.correlations, other.channels);
  }
};

inline CellShape shape_of(const skw_window &window) {
  return {window.correlation_count, window.channels};
}

struct Cancelled {};

/* One open set, as the owner of locks and the subject of warnings. */
struct Caller {
  const skw_services *services;
  std::string path;

  void warn(const std::string &text) const {
    services->log(services, SKW_LOG_WARNING, "%s: %s", path.c_str(), text.c_str());
  }
  void check_cancelled() const {
    if (services->check_cancelled(services) != SKW_OK)
      throw Cancelled();
  }
};

template <size_t size> void copy_text(char (&to)[size], const std::string &text) {
  to[text.copy(to, size - 1)] = 0;
}

/* Adds a clause to a caution. */
#define MS_CAUTION(caution, ...) skw_caution(caution, sizeof(caution), __VA_ARGS__)

} // namespace ms

#endif
