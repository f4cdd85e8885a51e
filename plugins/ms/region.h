/* Parts of a column, as unions of boxes. */
#ifndef SKW_MS_REGION_H
#define SKW_MS_REGION_H

#include <array>
#include <vector>

#include "common.h"

namespace ms {

/* Sets keep boxes in this order, in the mark of an incomplete column. */
enum Axis { field_axis, window_axis, channel_axis, correlation_axis, time_axis, length_axis, axes };

/* From `first` up to, but not including, `end`. */
struct Interval {
  double first, end;

  bool holds(double value) const {
    return value >= first && value < end;
  }
};
using Box = std::array<Interval, axes>;
using Region = std::vector<Box>;

Region region_of(const skw_set_info &info, const skw_column_extent &extent);
Region whole_column();
/* What a model of Stokes I reaches. It is all that a mark without a region can ask for. */
Region total_intensity(const skw_set_info &info);

Region without(Region region, const Region &removed);

} // namespace ms

#endif
