#include "set.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "pointing.h"
#include "room.h"

namespace ms {
namespace {

template <typename Item> Item *after(Item *array, size_t count) {
  return array ? array + count : nullptr;
}

skw_rows from_row(skw_rows rows, size_t first, size_t cell) {
  rows.uvw = after(rows.uvw, 3 * first);
  rows.times = after(rows.times, first);
  rows.stations = after(rows.stations, 2 * first);
  rows.row_flags = after(rows.row_flags, first);
  rows.flags = after(rows.flags, first * cell);
  rows.weights = after(rows.weights, first * cell);
  rows.data = after(rows.data, first * cell);
  rows.model = after(rows.model, first * cell);
  return rows;
}

} // namespace

Set::Set(const skw_services *services, const std::string &path) : caller{services, path} {
  {
    const Lock lock;
    layout = read_layout(table_name(path));
  }
  starts.push_back(0);
  for (const std::string &name : layout.parts) {
    parts.push_back(std::make_unique<Part>(caller, info(), name));
    starts.push_back(starts.back() + parts.back()->rows);
  }
  metadata.read(Tables(caller, layout));
  metadata.info.rows = starts.back();
  list_columns();
}

Set::~Set() {
  try {
    Store::unlock_all(caller);
  } catch (const std::exception &) { /* the column is still marked as incomplete */
  }
}

/* A column that only some parts have is listed, so that nobody reads another in its place. */
void Set::list_columns() {
  std::vector<skw_column> listed;
  for (const auto &part : parts)
    for (const VisibilityColumn &column : part->columns) {
      auto entry = std::find_if(listed.begin(), listed.end(),
                                [&](const skw_column &other) { return column.name == other.name; });
      if (entry == listed.end())
        entry = listed.insert(entry, skw_column{});
      copy_text(entry->name, column.name);
      entry->incomplete |= column.incomplete;
    }
  metadata.set_columns(Tables(caller, layout), std::move(listed));
}

size_t Set::part_of(uint64_t row) const {
  return std::upper_bound(starts.begin(), starts.end(), row) - starts.begin() - 1;
}

/* Calls `work` with a part, its rows of the chunk, and how many rows come before them. */
template <typename Work> void Set::for_each_part(const skw_chunk &chunk, Work work) {
  if (parts.size() == 1)
    return work(*parts[0], chunk, 0);
  std::vector<uint64_t> own;
  for (size_t done = 0; done < chunk.rows; done += own.size()) {
    const size_t part = part_of(chunk.row_numbers[done]);
    own.clear();
    for (size_t i = done; i < chunk.rows && chunk.row_numbers[i] < starts.at(part + 1); i++)
      own.push_back(chunk.row_numbers[i] - starts[part]);
    work(*parts[part], {chunk.window, chunk.field, own.size(), own.data()}, done);
  }
}

void Set::keys(uint64_t first_row, size_t count, skw_row_key *found) {
  for (uint64_t row = first_row, end = first_row + count; row < end;) {
    const size_t part = part_of(row);
    const uint64_t stop = std::min(end, starts.at(part + 1));
    parts[part]->keys(row - starts[part], stop - row, found + (row - first_row));
    row = stop;
  }
}

void Set::read(const skw_chunk &chunk, const skw_rows &rows) {
  const size_t cell = skw_window_cell(&info().windows[chunk.window]);
  for_each_part(chunk, [&](Part &part, const skw_chunk &own, size_t before) {
    part.read(own, from_row(rows, before, cell), writing ? &model : nullptr);
  });
}

void Set::check_unchanged() {
  for (const auto &part : parts)
    part->check_unchanged(model.column);
}

void Set::check_pointing(const uint8_t *fields) const {
  const std::string finding = pointing_caution(Tables(caller, layout), info(), fields);
  if (!finding.empty())
    caller.warn(finding);
}

const skw_station_layouts &Set::stations_of(const std::string &column) {
  return stations.try_emplace(column, Tables(caller, layout), info(), column).first->second.layouts;
}

/* The parts on one disk need their room together, or only some would get the column. */
void Set::check_column(const std::string &column) {
  std::map<dev_t, std::pair<std::string, uint64_t>> disks;
  for (const auto &part : parts) {
    const uint64_t bytes = part->check_column(column);
    struct stat facts {};
    (void)stat(part->name().c_str(), &facts);
    disks.try_emplace(facts.st_dev, part->name(), 0).first->second.second += bytes;
  }
  for (const auto &disk : disks)
    check_room(disk.second.first, disk.second.second);
  begun = begun && column == model.column;
  model.column = column;
}

void Set::limit_column(const skw_column_extent *extent) {
  model.region = extent ? region_of(info(), *extent) : whole_column();
}

/* A paused column needs nothing: each part is locked when it is next written. */
void Set::begin_column(const std::string &column) {
  writing = false;
  if (!begun || column != model.column) {
    check_column(column);
    /* casacore opens a concatenation only if its parts agree in the type. */
    bool double_precision = false;
    for (const auto &part : parts)
      for (const VisibilityColumn &present : part->columns)
        double_precision |= present.name == column && present.double_precision;
    for (const auto &part : parts)
      part->begin_column(model, double_precision);
    list_columns();
  }
  begun = writing = true;
}

void Set::require_writing() const {
  if (!writing)
    throw std::logic_error("no column was begun");
}

void Set::write_column(const skw_chunk &chunk, const skw_complex *cells) {
  require_writing();
  const size_t cell = skw_window_cell(&info().windows[chunk.window]);
  for_each_part(chunk, [&](Part &part, const skw_chunk &own, size_t before) {
    part.write_column(model, own, cells + before * cell);
  });
}

void Set::pause_column() {
  require_writing();
  writing = false;
  Store::unlock_all(caller);
}

void Set::end_column() {
  require_writing();
  writing = begun = false;
  for (const auto &part : parts)
    part->end_column(model);
  list_columns();
}

} // namespace ms
