#include "region.h"

#include <algorithm>
#include <cmath>

namespace ms {
namespace {

constexpr Interval all{-INFINITY, INFINITY};

/* The runs of places that pass a test. One that reaches the last place has no end. */
template <typename Test> std::vector<Interval> runs(size_t count, Test passes) {
  std::vector<Interval> found;
  for (size_t i = 0; i < count; i++) {
    if (!passes(i))
      continue;
    if (i == 0 || !passes(i - 1))
      found.push_back({i == 0 ? all.first : static_cast<double>(i), 0});
    found.back().end = i + 1 == count ? all.end : static_cast<double>(i + 1);
  }
  return found;
}

Interval only(size_t place) {
  return {static_cast<double>(place), static_cast<double>(place + 1)};
}

bool overlap(const Box &a, const Box &b) {
  for (int axis = 0; axis < axes; axis++)
    if (a[axis].first >= b[axis].end || b[axis].first >= a[axis].end)
      return false;
  return true;
}

/* Cuts off what lies outside `removed`, axis by axis. */
void keep_outside(Box box, const Box &removed, Region &kept) {
  if (!overlap(box, removed))
    return kept.push_back(box);
  for (int axis = 0; axis < axes; axis++) {
    if (box[axis].first < removed[axis].first) {
      kept.push_back(box);
      kept.back()[axis].end = box[axis].first = removed[axis].first;
    }
    if (box[axis].end > removed[axis].end) {
      kept.push_back(box);
      kept.back()[axis].first = box[axis].end = removed[axis].end;
    }
  }
}

} // namespace

Region region_of(const skw_set_info &info, const skw_column_extent &extent) {
  const Interval times{extent.first_time, std::nextafter(extent.last_time, all.end)};
  const Interval lengths{extent.min_length, std::nextafter(extent.max_length, all.end)};
  const auto fields = runs(info.field_count, [&](size_t f) { return extent.fields[f]; });
  const uint8_t *marks = extent.channels;
  Region region;
  for (size_t w = 0; w < info.window_count; marks += info.windows[w++].channels) {
    const auto is_reached = [&](size_t i) { return extent.correlations[w] >> i & 1; };
    for (const Interval channels :
         runs(info.windows[w].channels, [&](size_t c) { return marks[c]; }))
      for (const Interval correlations : runs(info.windows[w].correlation_count, is_reached))
        for (const Interval some_fields : fields)
          region.push_back({some_fields, only(w), channels, correlations, times, lengths});
  }
  return region;
}

Region whole_column() {
  return {{all, all, all, all, all, all}};
}

Region total_intensity(const skw_set_info &info) {
  Region region;
  for (size_t w = 0; w < info.window_count; w++) {
    const skw_window &window = info.windows[w];
    const auto sees_it = [&](size_t i) {
      const skw_correlation kind = window.correlations[i];
      return kind == SKW_CORR_I || kind == SKW_CORR_RR || kind == SKW_CORR_LL ||
             kind == SKW_CORR_XX || kind == SKW_CORR_YY;
    };
    const std::vector<Interval> found = runs(window.correlation_count, sees_it);
    for (const Interval correlations : found.empty() ? std::vector{all} : found)
      region.push_back({all, only(w), all, correlations, all, all});
  }
  return region;
}

Region without(Region region, const Region &removed) {
  Region kept;
  for (const Box &hole : removed) {
    kept.clear();
    for (const Box &box : region)
      keep_outside(box, hole, kept);
    region.swap(kept);
  }
  return region;
}

} // namespace ms
