/* casacore opens all the parts of a concatenation at once, and none unless they have the same
 * columns. Knowing their names, we open each as it is needed. */
#include "layout.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <casacore/casa/Containers/BlockIO.h>
#include <casacore/casa/IO/AipsIO.h>
#include <casacore/casa/OS/Path.h>
#include <casacore/tables/Tables/ColumnDesc.h>
#include <casacore/tables/Tables/TableAttr.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "common.h"

namespace ms {
namespace {

using casacore::AipsIO;
using casacore::String;

std::string next_name(AipsIO &file, const std::string &table) {
  String name;
  file >> name;
  return casacore::Path::addDirectory(name, table);
}

void skip_row_count(AipsIO &file, bool is_long) {
  casacore::uInt64 many = 0;
  unsigned few = 0;
  if (is_long)
    file >> many;
  else
    file >> few;
}

/* The list of data managers follows the description of the columns. */
bool has_forwarding_manager(AipsIO &file) {
  int version = 0, unused = 0;
  unsigned number = 0, count = 0;
  file >> version;
  if (version < 0)
    skip_row_count(file, version < -2);
  if (version < -2)
    file >> unused >> unused;
  for (file >> number >> count; count > 0; count--) {
    String kind;
    file >> kind >> number;
    if (kind.rfind("ForwardColumn", 0) == 0)
      return true;
  }
  return false;
}

/* Far quicker than reading the description of the columns. */
bool mentions_forwarding(const std::string &name) {
  std::ostringstream bytes;
  bytes << std::ifstream(name + "/table.dat").rdbuf();
  return bytes.str().find("ForwardColumn") != std::string::npos;
}

std::vector<std::string> forwarded_to(AipsIO &file, const std::string &name) {
  casacore::TableDesc description;
  description.getFile(file, casacore::TableAttr(name));
  std::vector<std::string> targets;
  for (unsigned c = 0; c < description.ncolumn(); c++) {
    const casacore::TableRecord &keywords = description[c].keywordSet();
    for (int k = 0; k < static_cast<int>(keywords.nfields()); k++) {
      if (keywords.name(k).rfind("_ForwardColumn_TableName", 0) != 0)
        continue;
      const std::string target = casacore::Path::addDirectory(keywords.asString(k), name);
      if (!std::count(targets.begin(), targets.end(), target))
        targets.push_back(target);
    }
  }
  /* A deep copy keeps the keywords, though it has the values itself. */
  if (!targets.empty() && !has_forwarding_manager(file))
    targets.clear();
  return targets;
}

/* Leaves the file at what is particular to the kind. */
String read_kind(AipsIO &file) {
  skip_row_count(file, file.getstart("Table") > 2);
  unsigned byte_order = 0;
  String kind;
  file >> byte_order >> kind;
  return kind;
}

Layout read_nested(const std::string &name, int depth) {
  if (depth > 16)
    throw std::runtime_error("its tables refer to one another in a circle");
  if (!std::filesystem::exists(name + "/table.dat"))
    throw std::runtime_error("it refers to the table " + name + ", which is missing");
  Layout layout;
  std::vector<std::string> others;
  AipsIO file(name + "/table.dat");
  const String kind = read_kind(file);
  if (kind == "ConcatTable") {
    unsigned count = 0;
    file.getstart(kind);
    for (file >> count; count > 0; count--)
      others.push_back(next_name(file, name));
    casacore::Block<String> joined;
    file >> joined;
    layout.joined_subtables.assign(joined.begin(), joined.end());
  } else if (kind == "RefTable") {
    file.getstart(kind);
    others.push_back(next_name(file, name));
    layout.is_selection = true;
  } else if (kind == "PlainTable" && mentions_forwarding(name)) {
    others = forwarded_to(file, name);
  }
  std::vector<std::string> &found = kind == "ConcatTable" ? layout.parts : layout.sources;
  for (const std::string &other : others)
    for (const std::string &part : read_nested(other, depth + 1).parts)
      found.push_back(part);
  if (layout.parts.empty())
    layout.parts.push_back(name);
  return layout;
}

} // namespace

std::string table_name(const std::string &path) {
  std::string name = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  while (name.size() > 1 && name.back() == '/')
    name.pop_back();
  if (casacore::Path(name).absoluteName() != name.c_str())
    throw std::runtime_error("casacore would expand the '$' in this name; rename the set");
  return name;
}

Layout read_layout(const std::string &name) {
  return read_nested(name, 0);
}

} // namespace ms
