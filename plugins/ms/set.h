/* An open MeasurementSet. The methods are those of skw_format. */
#ifndef SKW_MS_SET_H
#define SKW_MS_SET_H

#include "metadata.h"
#include "part.h"
#include "stations.h"

namespace ms {

class Set {
public:
  Set(const skw_services *services, const std::string &path);
  Set(const Set &) = delete;
  Set &operator=(const Set &) = delete;
  ~Set();

  const skw_set_info &info() const {
    return metadata.info;
  }
  void keys(uint64_t first_row, size_t count, skw_row_key *found);
  void read(const skw_chunk &chunk, const skw_rows &rows);
  void check_unchanged();
  void check_pointing(const uint8_t *fields) const;
  const skw_station_layouts &stations_of(const std::string &column);

  void check_column(const std::string &column);
  void limit_column(const skw_column_extent *extent);
  void begin_column(const std::string &column);
  void write_column(const skw_chunk &chunk, const skw_complex *cells);
  void pause_column();
  void end_column();

private:
  size_t part_of(uint64_t row) const;
  template <typename Work> void for_each_part(const skw_chunk &chunk, Work work);
  void require_writing() const;
  void list_columns();

  Caller caller;
  Layout layout;
  Metadata metadata;
  std::map<std::string, Stations> stations; /* by column */
  std::vector<std::unique_ptr<Part>> parts;
  std::vector<uint64_t> starts; /* the first row of each part, and then the number of rows */

  Model model{"", whole_column()};
  bool begun = false, writing = false; /* a paused column is begun, but is not being written */
};

} // namespace ms

#endif
