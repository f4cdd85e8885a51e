/* Cells and keywords of any table, one at a time, in plain types. Use it without the Lock. */
#ifndef SKW_MS_VIEW_H
#define SKW_MS_VIEW_H

#include <complex>

#include "store.h"

namespace ms {

/* A column whose numbers cannot be understood. */
struct BadMeasure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class View {
public:
  using Numbers = std::vector<double>;
  using Texts = std::vector<std::string>;

  /* The rows of these tables, one after another. Keywords are the first one's. */
  View(const Caller &who, const Texts &names);
  View(const View &) = delete;
  View &operator=(const View &) = delete;
  ~View();

  size_t rows() const {
    return ends.empty() ? 0 : ends.back();
  }
  bool has(const std::string &column) const;
  bool is_tiled(const std::string &column) const;

  /* Empty if there is no such column, row or cell. Complex numbers give their moduli. */
  Numbers numbers(const std::string &column, size_t row) const;
  Texts texts(const std::string &column, size_t row) const;
  double number(const std::string &column, size_t row, double none) const;
  int integer(const std::string &column, size_t row, int none) const;
  std::string text(const std::string &column, size_t row) const;
  /* Both parts of each number of a cell. */
  std::vector<std::complex<float>> complexes(const std::string &column, size_t row) const;
  /* A scalar column in so many rows, or in as many as are left. */
  Numbers range(const std::string &column, size_t first_row, size_t count) const;

  /* As the column's keywords spell them: none, one, or one for each component. */
  Texts units(const std::string &column, size_t row) const;
  /* What turns each component into `unit`, in which a column without units is taken to be. */
  Numbers factors(const std::string &column, size_t row, const char *unit) const;
  Numbers quantities(const std::string &column, size_t row, const char *unit) const;

  /* In capitals; empty if the column does not say. `names` are casacore's, by their codes. */
  std::string frame(const std::string &column, size_t row, const Texts &names) const;
  /* Whether its unit or its frame is given row by row. */
  bool varies(const std::string &column) const;

  /* A table's keyword that is a text, or "true" or "false". Empty otherwise. */
  std::string keyword(const std::string &name) const;
  /* A column's keyword that is a text. Empty otherwise. */
  std::string column_keyword(const std::string &column, const std::string &name) const;
  /* One that is a measure. Angles are in radians, and the frame is in capitals. */
  struct Direction {
    std::string frame;
    double longitude, latitude;
  };
  Direction column_direction(const std::string &column, const std::string &name) const;
  /* What its table.info calls it: the type and the subtype. */
  Texts kind() const;
  /* The path of a subtable, if it is there. */
  std::string subtable(const std::string &name) const;

private:
  template <typename Result, typename Work>
  Result at(const std::string &column, size_t row, Work work) const;

  const Caller &caller;
  std::vector<std::shared_ptr<Store>> stores;
  std::vector<size_t> ends;
};

} // namespace ms

#endif
