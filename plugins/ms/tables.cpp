#include "tables.h"

#include <algorithm>
#include <filesystem>

#include "measures.h"

namespace ms {
namespace {

constexpr size_t rows_at_once = 4096;

bool is_joined(const Layout &layout, const std::string &name) {
  return std::count(layout.joined_subtables.begin(), layout.joined_subtables.end(), name) > 0;
}

/* Calls `work` with a part, the first of some of its rows, and their times. */
template <typename Work>
void for_each_block(const Caller &caller, const Layout &layout, Work work) {
  for (const std::string &name : layout.parts) {
    const View part(caller, {name});
    const Clock clock(part, "TIME");
    for (size_t first = 0; first < part.rows(); first += rows_at_once) {
      caller.check_cancelled();
      View::Numbers times = part.range("TIME", first, rows_at_once);
      for (double &time : times)
        time = clock.utc(time);
      work(part, first, times);
    }
  }
}

} // namespace

Tables::Tables(const Caller &who, const Layout &whole)
    : first_part(who, {whole.parts[0]}), caller(who), layout(whole) {}

View Tables::subtable(const std::string &name, bool required) const {
  View::Texts paths{first_part.subtable(name)};
  for (size_t part = 1; is_joined(layout, name) && part < layout.parts.size(); part++)
    paths.push_back(View(caller, {layout.parts[part]}).subtable(name));
  paths.erase(std::remove(paths.begin(), paths.end(), ""), paths.end());
  if (paths.empty() && required)
    throw std::runtime_error("it is a table without " + name + ", not a MeasurementSet");
  return {caller, paths};
}

void Tables::for_each_copy(
    const std::string &name,
    const std::function<void(const std::string &, const View &)> &compare) const {
  for (size_t part = 1; !is_joined(layout, name) && part < layout.parts.size(); part++) {
    const std::string copy = layout.parts[part] + "/" + name;
    std::error_code absent;
    if (std::filesystem::exists(copy + "/table.dat") &&
        !std::filesystem::equivalent(copy, layout.parts[0] + "/" + name, absent))
      compare(layout.parts[part], View(caller, {copy}));
  }
}

const FieldRows &Tables::rows_of(size_t field) const {
  const auto take = [&](const View &part, size_t first, const View::Numbers &times) {
    const auto column = [&](const char *name) { return part.range(name, first, times.size()); };
    const View::Numbers fields = column("FIELD_ID"), windows = column("DATA_DESC_ID");
    const View::Numbers first_feeds = column("FEED1"), second_feeds = column("FEED2");
    for (size_t i = 0; i < times.size(); i++) {
      FieldRows &rows = survey[static_cast<int>(fields[i])];
      rows.first_time = std::min(rows.first_time, times[i]);
      rows.last_time = std::max(rows.last_time, times[i]);
      rows.windows.insert(static_cast<int>(windows[i]));
      rows.feeds.insert({static_cast<int>(first_feeds[i]), static_cast<int>(second_feeds[i])});
    }
  };
  if (survey.empty())
    for_each_block(caller, layout, take);
  return survey[static_cast<int>(field)];
}

void Tables::for_each_row(const std::function<void(double, int)> &take) const {
  for_each_block(caller, layout, [&](const View &part, size_t first, const View::Numbers &times) {
    const View::Numbers fields = part.range("FIELD_ID", first, times.size());
    for (size_t i = 0; i < times.size(); i++)
      take(times[i], static_cast<int>(fields[i]));
  });
}

} // namespace ms
