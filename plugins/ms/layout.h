/* Which other tables a table is made from, read without opening any of them. */
#ifndef SKW_MS_LAYOUT_H
#define SKW_MS_LAYOUT_H

#include <string>
#include <vector>

namespace ms {

/* An absolute name, in which casacore finds no variable or home folder to expand. */
std::string table_name(const std::string &path);

struct Layout {
  /* The tables that hold its rows, in order: the parts of a concatenation, or else itself. */
  std::vector<std::string> parts;
  /* Subtables whose rows are those of all the parts. The others are the first part's. */
  std::vector<std::string> joined_subtables;
  /* Unless it is a concatenation: what it selects from, or forwards columns to. */
  std::vector<std::string> sources;
  bool is_selection = false;
};

/* Call it under the Lock. */
Layout read_layout(const std::string &name);

} // namespace ms

#endif
