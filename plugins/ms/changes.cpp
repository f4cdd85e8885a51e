#include "changes.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>

#include <casacore/tables/DataMan/DataManager.h>
#include <casacore/tables/Tables/ColumnDesc.h>
#include <casacore/tables/Tables/Table.h>
#include <casacore/tables/Tables/TableDesc.h>

namespace ms {
namespace {

/* A manager's files are table.f7, table.f7i, table.f7_TSM1 and so on, unless all share table.mf. */
std::string stem_of(const casacore::Table &table, const std::string &column) {
  casacore::DataManager *manager = table.findDataManager(column, true);
  return manager->multiFile() ? "table.mf" : "table.f" + std::to_string(manager->sequenceNr());
}

std::multimap<std::string, std::string> files_by_stem(const std::string &folder) {
  std::multimap<std::string, std::string> files;
  for (const auto &entry : std::filesystem::directory_iterator(folder)) {
    const std::string file = entry.path().filename();
    const size_t end = file.find_first_not_of("0123456789", std::strlen("table.f"));
    files.emplace(file.rfind("table.mf", 0) == 0 ? "table.mf" : file.substr(0, end), entry.path());
  }
  return files;
}

} // namespace

std::vector<std::string> files_of(const casacore::Table &table, const std::string &column) {
  const std::string wanted = stem_of(table, column);
  std::vector<std::string> found;
  for (const auto &[stem, path] : files_by_stem(table.tableName()))
    if (stem == wanted)
      found.push_back(path);
  return found;
}

Changes::Stamp Changes::Stamp::of(const std::string &path) {
  struct stat facts {};
  (void)stat(path.c_str(), &facts);
  return {static_cast<int64_t>(facts.st_ino), facts.st_size,
          facts.st_mtim.tv_sec * 1000000000 + facts.st_mtim.tv_nsec};
}

bool Changes::Group::has_changed() const {
  return std::any_of(files.begin(), files.end(), [](const auto &entry) {
    const Stamp then = entry.second, now = Stamp::of(entry.first);
    return now.file != then.file || now.bytes != then.bytes || now.nanoseconds != then.nanoseconds;
  });
}

void Changes::watch(const Store &store) {
  for (const auto &source : store.sources)
    watch(*source);
  if (store.is_selection)
    return;
  const casacore::Table &table = store.table();
  std::map<std::string, Group> by_stem;
  for (const casacore::String &column : table.tableDesc().columnNames()) {
    if (!table.isColumnStored(column)) {
      if (table.findDataManager(column, true)->dataManagerType() != "ForwardColumnEngine")
        computed.insert(column);
      continue;
    }
    Group &group = by_stem[stem_of(table, column)];
    group.columns.insert(column);
    if (isComplex(table.tableDesc().columnDesc(column).dataType()))
      group.visibilities.insert(column);
  }
  for (const auto &[stem, path] : files_by_stem(store.name))
    if (by_stem.count(stem))
      by_stem[stem].files.emplace_back(path, Stamp::of(path));
  for (auto &entry : by_stem)
    groups.push_back(std::move(entry.second));
}

void Changes::check(const Caller &caller, const std::set<std::string> &read,
                    const std::string &written) {
  const auto was_read = [&](const std::string &column) { return read.count(column) > 0; };
  const auto was_written = [&](const std::string &column) { return own.count(column) > 0; };
  own.insert(written);
  const auto engine = std::find_if(computed.begin(), computed.end(), was_read);
  for (const Group &group : groups) {
    const auto column = std::find_if(group.columns.begin(), group.columns.end(), was_read);
    const bool holds_one = column != group.columns.end();
    const bool may_hold_one = engine != computed.end() && group.visibilities.empty();
    if ((!holds_one && !may_hold_one) ||
        std::any_of(group.columns.begin(), group.columns.end(), was_written) ||
        !group.has_changed())
      continue;
    /* A model that is written beside the data does no harm, but cannot be told from what does. */
    if (holds_one && std::all_of(group.visibilities.begin(), group.visibilities.end(), was_read))
      throw std::runtime_error("another program changed " + *column +
                               (group.columns.size() > 1 ? ", or a column stored with it," : "") +
                               " while the set was being read; run again when it has released the "
                               "set's lock");
    if (!std::exchange(warned, true))
      caller.warn("while the set was being read, another program took its lock and wrote to files "
                  "that may hold " +
                  (holds_one ? *column : *engine) + "; the result may mix old and new values");
  }
}

} // namespace ms
