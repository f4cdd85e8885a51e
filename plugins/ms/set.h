/* An open MeasurementSet. The methods are those of skw_format. */
#ifndef SKW_MS_SET_H
#define SKW_MS_SET_H

#include "metadata.h"

#include <memory>

namespace ms {

/* An absolute name, in which casacore finds no variable or home folder to expand. */
std::string table_name(const std::string &path);

class Set {
public:
  explicit Set(const std::string &path);
  ~Set();

  const skw_set_info &info() const {
    return metadata.info;
  }
  void keys(uint64_t first_row, size_t count, skw_row_key *found);
  void read(const skw_chunk &chunk, const skw_rows &rows);

  void check_column(const std::string &column);
  void begin_column(const std::string &column);
  void write_column(const skw_chunk &chunk, const skw_complex *cells);
  void end_column(bool complete);

private:
  struct Columns;

  Columns &open();
  void read_scalars(const skw_chunk &chunk, const skw_rows &rows);
  void read_weights(const skw_chunk &chunk, float *weights);
  void read_values(const skw_chunk &chunk, const char *column, skw_complex *cells);

  std::string name, written; /* the column that is being written, if any */
  Metadata metadata;
  std::unique_ptr<Columns> columns;
};

} // namespace ms

#endif
