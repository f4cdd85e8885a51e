/* The keys and coordinates of rows, read past casacore where its standard manager keeps them all in
 * the same buckets. casacore would fetch those one by one, for one thread at a time. */
#ifndef SKW_MS_BUCKETS_H
#define SKW_MS_BUCKETS_H

#include <memory>
#include <vector>

#include <casacore/tables/Tables/Table.h>

#include "common.h"

namespace ms {

class Buckets {
public:
  /* Under the Lock. Null if the columns are stored otherwise, or the file differs from casacore's
   * view of it. */
  static std::unique_ptr<Buckets> open(const casacore::Table &table);

  bool has_uvw() const {
    return offsets.size() > uvw;
  }
  void keys(uint64_t first_row, size_t count, int threads, skw_row_key *found) const;
  /* Times, stations, row flags, and UVW if they are here. */
  void read(const skw_chunk &chunk, const skw_rows &rows) const;

private:
  enum Column { time, field, description, first, second, row_flag, uvw };

  template <typename RowOf, typename Take> void visit(size_t count, RowOf row_of, Take take) const;
  template <typename Item> Item item(const char *bucket, Column column, size_t place) const;

  std::string file_name;
  size_t size = 0;               /* of a bucket */
  std::vector<size_t> offsets;   /* of each column in a bucket */
  std::vector<uint64_t> starts;  /* the first row of each bucket, and then the number of rows */
  std::vector<unsigned> numbers; /* of each bucket in the file */
};

} // namespace ms

#endif
