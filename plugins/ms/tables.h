/* The main table of a set, its subtables, and what the rows say of each field. */
#ifndef SKW_MS_TABLES_H
#define SKW_MS_TABLES_H

#include <functional>
#include <map>
#include <set>

#include "layout.h"
#include "view.h"

namespace ms {

struct FieldRows {
  double first_time = INFINITY, last_time = -INFINITY; /* MJD seconds, UTC */
  std::set<int> windows, feeds;
};

class Tables {
public:
  Tables(const Caller &who, const Layout &whole);

  /* One without rows, if there is none and it is not required. */
  View subtable(const std::string &name, bool required = false) const;
  /* Calls `compare` with each further part's own copy of a subtable that is the first part's. */
  void for_each_copy(const std::string &name,
                     const std::function<void(const std::string &, const View &)> &compare) const;

  /* These read several columns of every row, so ask only about what is out of the ordinary. */
  const FieldRows &rows_of(size_t field) const;
  void for_each_row(const std::function<void(double time, int field)> &take) const;

  const View first_part;

private:
  const Caller &caller;
  const Layout &layout;
  mutable std::map<int, FieldRows> survey;
};

} // namespace ms

#endif
