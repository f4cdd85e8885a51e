/* The frames of times, directions and frequencies, by casacore's names and codes. */
#ifndef SKW_MS_MEASURES_H
#define SKW_MS_MEASURES_H

#include <optional>

#include "view.h"

namespace ms {

/* The unit and time scale of a column of times. */
class Clock {
public:
  Clock() = default;
  Clock(const View &table, const std::string &column);

  /* MJD seconds. */
  double utc(double stored) const;
  bool is_plain() const {
    return seconds == 1 && scale == Scale::utc;
  }

  std::string unknown_scale; /* the name of one that is taken as UTC for want of better */

private:
  enum class Scale { utc, tai, tt, tcg, tcb };

  double seconds = 1;
  Scale scale = Scale::utc;
};

/* The name of the frame of a column of directions or UVW; empty if it has none. */
std::string direction_frame(const View &table, const std::string &column, size_t row);
std::optional<skw_direction_frame> supported_frame(const std::string &name);

skw_spectral_frame spectral_frame(const View &bands, size_t row);

} // namespace ms

#endif
