/* A table that holds rows of a set: the set itself, or a part of a concatenation. */
#ifndef SKW_MS_PART_H
#define SKW_MS_PART_H

#include <array>

#include "changes.h"
#include "measures.h"
#include "region.h"

namespace ms {

struct VisibilityColumn {
  std::string name;
  bool incomplete, double_precision;
};

/* What is being written. */
struct Model {
  std::string column;
  Region region;
};

/* Rows are numbered from its own first. Use it without the Lock. */
class Part {
public:
  Part(const Caller &who, const skw_set_info &set, const std::string &name);
  Part(const Part &) = delete;
  Part &operator=(const Part &) = delete;
  ~Part();

  const std::string &name() const {
    return store->name;
  }
  void keys(uint64_t first_row, size_t count, skw_row_key *found);
  /* `model` is null unless a column is being written. */
  void read(const skw_chunk &chunk, const skw_rows &wanted, const Model *model);
  void check_unchanged(const std::string &written);

  /* Returns the bytes that it will need. */
  uint64_t check_column(const std::string &column);
  void begin_column(const Model &model, bool double_precision);
  void write_column(const Model &model, const skw_chunk &chunk, const skw_complex *cells);
  void end_column(const Model &model);

  uint64_t rows = 0;
  std::vector<VisibilityColumn> columns;

private:
  void compare_tiles();
  void read_conventions();
  void list_columns(const Use &use);
  Use open(unsigned access);
  Use open_marked(const Model &model);
  void to_core(const skw_chunk &chunk, const skw_rows &found) const;
  Region with_rows(const Region &region);

  const Caller &caller;
  const skw_set_info &info;
  std::shared_ptr<Store> store;
  Clock clock;
  std::array<double, 3> metres{1, 1, 1}; /* of each component of UVW */
  bool conjugated = false;
  Changes changes;
  std::set<std::string> columns_read;
  bool has_read = false; /* since it was last checked for changes */
  bool needs_cells = true;
  uint64_t marked_turn = 0;
};

} // namespace ms

#endif
