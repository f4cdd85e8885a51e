/* Noticing that another program has written to a table since it was opened.
 *
 * Reading holds no lock, so that it keeps nobody waiting. What it read is sound if the files that
 * hold those columns are still as they were.
 */
#ifndef SKW_MS_CHANGES_H
#define SKW_MS_CHANGES_H

#include <set>

#include "store.h"

namespace ms {

/* Those of the column's storage manager, which may hold other columns too. Under the Lock. */
std::vector<std::string> files_of(const casacore::Table &table, const std::string &column);

class Changes {
public:
  /* Under the Lock: takes in an open table, and those that it is made from. */
  void watch(const Store &store);

  /* Throws if a column that was read has changed, and warns if it may have. The files of the column
   * that is `written` are passed over, since the job's own ranks change them. */
  void check(const Caller &caller, const std::set<std::string> &read, const std::string &written);

private:
  struct Stamp {
    int64_t file, bytes, nanoseconds;
    static Stamp of(const std::string &path);
  };
  /* The columns that share some files. */
  struct Group {
    std::set<std::string> columns, visibilities;
    std::vector<std::pair<std::string, Stamp>> files;
    bool has_changed() const;
  };

  std::vector<Group> groups;
  std::set<std::string> computed; /* columns that an engine makes from others */
  std::set<std::string> own;      /* the columns that this job writes */
  bool warned = false;
};

} // namespace ms

#endif
