#include "gains.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <numeric>

#include "layout.h"
#include "measures.h"

namespace ms {
namespace {

using std::runtime_error;
using std::to_string;

/* The rows of one window, by antenna and time. A later row replaces one of the same time. */
using WindowRows = std::vector<std::map<double, size_t>>;

/* Where a row's solutions go: delays alone, or amplitudes and then phases. */
struct Cell {
  const std::vector<size_t> *order;
  float *first, *second;
};

class GainReader {
public:
  GainReader(const Caller &who, skw_gain_table &into)
      : caller(who), gains(into), table(who, {name_of(who.path)}), type(checked_type()),
        is_delay(type == "K Jones"), feeds(type == "T Jones" ? 1 : 2),
        windows(who, {subtable("SPECTRAL_WINDOW")}), antennas(who, {subtable("ANTENNA")}) {}

  void read();

private:
  static std::string name_of(const std::string &path) {
    const Lock lock;
    return table_name(path);
  }
  template <typename Item> Item *allocate(size_t count) {
    void *memory = gains.allocate(&gains, count, sizeof(Item));
    if (!memory)
      throw std::bad_alloc();
    return static_cast<Item *>(memory);
  }
  const char *keep(const std::string &text) {
    return static_cast<char *>(
        std::memcpy(allocate<char>(text.size() + 1), text.data(), text.size()));
  }

  std::string checked_type() const;
  std::string subtable(const std::string &name) const;
  std::map<size_t, WindowRows> sort_rows() const;
  std::vector<size_t> describe_band(size_t window, skw_gain_band &band);
  void widen_if_combined(const std::map<size_t, WindowRows> &solved, skw_gain_band &band) const;
  void read_cell(size_t row, const Cell &cell, const View::Numbers &flags) const;
  void read_cells() const;
  void lay_out_band(size_t window, const WindowRows &rows, skw_gain_band &first,
                    skw_gain_band *second);

  const Caller &caller;
  skw_gain_table &gains;
  const View table;
  const std::string type;
  const bool is_delay;
  const size_t feeds;
  const View windows, antennas;
  std::map<size_t, std::vector<size_t>> orders; /* of each window's channels */
  std::map<size_t, Cell> cells;                 /* by row */
};

std::string GainReader::checked_type() const {
  const View::Texts kind = table.kind();
  const std::string named = table.keyword("VisCal");
  if (kind[0] != "Calibration" && named.empty())
    throw runtime_error(kind[0].empty() ? "it is not a calibration table"
                                        : "it is a " + kind[0] + ", not a calibration table");
  std::string found = named.empty() ? kind[1] : named;
  if (found != "K Jones" && found != "B Jones" && found != "G Jones" && found != "T Jones")
    throw runtime_error("its type is '" + found + "', and only K, B, G and T tables are supported");
  if (table.has("CAL_DESC_ID"))
    throw runtime_error("it has the layout of CASA 3.3 or earlier, which is not supported");
  for (const char *column :
       {"TIME", "SPECTRAL_WINDOW_ID", "ANTENNA1", "FLAG", found == "K Jones" ? "FPARAM" : "CPARAM"})
    if (!table.has(column))
      throw runtime_error(std::string("it has no column ") + column);
  return found;
}

std::string GainReader::subtable(const std::string &name) const {
  std::string path = table.subtable(name);
  if (path.empty())
    throw runtime_error("it has no " + name + " table");
  return path;
}

std::map<size_t, WindowRows> GainReader::sort_rows() const {
  const View::Numbers times = table.range("TIME", 0, table.rows());
  const View::Numbers window_ids = table.range("SPECTRAL_WINDOW_ID", 0, table.rows());
  const View::Numbers antenna_ids = table.range("ANTENNA1", 0, table.rows());
  const Clock clock(table, "TIME");
  const auto check = [](size_t row, double number, const View &list, const char *what) {
    if (!(number >= 0 && number < static_cast<double>(list.rows())))
      throw runtime_error("row " + to_string(row) + " is of " + what + " " +
                          to_string(std::lround(number)) + ", which it does not list");
    return static_cast<size_t>(number);
  };
  std::map<size_t, WindowRows> sorted;
  for (size_t row = 0; row < table.rows(); row++) {
    if (!std::isfinite(times[row]))
      throw runtime_error("row " + to_string(row) + " has no time");
    WindowRows &rows = sorted[check(row, window_ids[row], windows, "spectral window")];
    rows.resize(antennas.rows());
    rows[check(row, antenna_ids[row], antennas, "antenna")][clock.utc(times[row])] = row;
  }
  return sorted;
}

/* Returns the table's channels in ascending order of frequency. */
std::vector<size_t> GainReader::describe_band(size_t window, skw_gain_band &band) {
  const View::Numbers centres = windows.quantities("CHAN_FREQ", window, "Hz");
  View::Numbers widths = windows.quantities("CHAN_WIDTH", window, "Hz");
  widths.resize(centres.size());
  if (centres.empty() ||
      !std::all_of(centres.begin(), centres.end(), [](double f) { return std::isfinite(f); }))
    throw runtime_error("spectral window " + to_string(window) + " lacks its frequencies");
  std::vector<size_t> order(centres.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return centres[a] < centres[b]; });
  auto *frequencies = allocate<double>(order.size());
  band = {static_cast<uint32_t>(window), order.size(), frequencies, INFINITY, 0, 0, nullptr};
  for (const size_t c : order) {
    const double half = std::fmax(std::abs(widths[c]) / 2, 1);
    *frequencies++ = centres[c];
    band.low = std::min(band.low, centres[c] - half);
    band.high = std::max(band.high, centres[c] + half);
  }
  /* Delays turned about the window's reference frequency until CASA 5.3 began to sign its tables.
   */
  const View::Numbers reference = windows.quantities("REF_FREQUENCY", window, "Hz");
  band.pivot = table.keyword("CASA_Version").empty() && !reference.empty()
                   ? reference[0]
                   : centres[centres.size() / 2];
  return order;
}

/* combine='spw' files a solution under the first of its windows, with that one's width and
 * reference frequency, but at the mean frequency of them all. The others are listed without
 * solutions. */
void GainReader::widen_if_combined(const std::map<size_t, WindowRows> &solved,
                                   skw_gain_band &band) const {
  const auto hertz = [&](const char *column, size_t window) {
    const View::Numbers found = windows.quantities(column, window, "Hz");
    return found.size() == 1 ? std::abs(found[0]) : NAN;
  };
  const double centre = *band.frequencies, half = (band.high - band.low) / 2;
  const double moved = std::abs(centre - hertz("REF_FREQUENCY", band.spectral_window));
  double reach = half;
  bool combined = false;
  for (size_t w = band.spectral_window + 1; band.channels == 1 && w < windows.rows(); w++) {
    const double distance = std::abs(hertz("CHAN_FREQ", w) - centre),
                 width = hertz("CHAN_WIDTH", w);
    if (solved.count(w) || !(distance <= moved + 0.501 * width))
      continue;
    reach = std::max(reach, distance + width / 2);
    /* Its own window could not hold it so far from the reference, or so close to another. */
    combined |= moved > 1.001 * std::max(width, 2 * half) || distance < 0.501 * width;
  }
  if (combined) {
    band.low = centre - reach;
    band.high = centre + reach;
  }
}

void GainReader::read_cell(size_t row, const Cell &cell, const View::Numbers &flags) const {
  const std::vector<size_t> &order = *cell.order;
  const View::Numbers delays = is_delay ? table.numbers("FPARAM", row) : View::Numbers();
  const auto values = is_delay ? std::vector<std::complex<float>>(delays.begin(), delays.end())
                               : table.complexes("CPARAM", row);
  const size_t stored = values.size() / order.size();
  if (stored == 0 || stored > feeds || values.size() != stored * order.size() ||
      flags.size() != values.size())
    throw runtime_error("row " + to_string(row) + " has " + to_string(values.size()) +
                        " values and " + to_string(flags.size()) + " flags for " +
                        to_string(order.size()) + " channels");
  for (size_t feed = 0, i = 0; feed < feeds; feed++)
    for (size_t c = 0; c < order.size(); c++, i++) {
      const size_t place = order[c] * stored + feed % stored;
      const float size = is_delay ? 1e-9F * values[place].real() : std::abs(values[place]);
      const bool usable = flags[place] == 0 && std::isfinite(size);
      cell.first[i] = usable ? size : NAN;
      if (cell.second)
        cell.second[i] = usable ? std::arg(values[place]) : NAN;
    }
}

/* Rows go in order, and a column at a time, or each cell would refill casacore's one buffer. */
void GainReader::read_cells() const {
  constexpr size_t rows_at_once = 256;
  for (auto cell = cells.begin(); cell != cells.end();) {
    caller.check_cancelled();
    std::vector<View::Numbers> flags;
    for (auto ahead = cell; ahead != cells.end() && flags.size() < rows_at_once; ++ahead)
      flags.push_back(table.numbers("FLAG", ahead->first));
    for (const View::Numbers &own : flags) {
      read_cell(cell->first, cell->second, own);
      ++cell;
    }
  }
}

void GainReader::lay_out_band(size_t window, const WindowRows &rows, skw_gain_band &first,
                              skw_gain_band *second) {
  const std::vector<size_t> &order = orders[window] = describe_band(window, first);
  const size_t size = feeds * order.size(), terms = second ? 2 : 1;
  auto *series = allocate<skw_gain_series>(terms * rows.size());
  first.series = series;
  if (second) {
    *second = first;
    second->series = series + rows.size();
  }
  for (size_t a = 0; a < rows.size(); a++) {
    const size_t count = rows[a].size();
    auto *times = allocate<double>(count);
    auto *values = allocate<float>(terms * count * size);
    for (size_t t = 0; t < terms; t++)
      series[t * rows.size() + a] = {count, times, values + t * count * size};
    for (const auto &[time, row] : rows[a]) {
      *times++ = time;
      cells[row] = {&order, values, second ? values + count * size : nullptr};
      values += size;
    }
  }
}

void GainReader::read() {
  constexpr size_t most = size_t{1} << 26;
  if (table.rows() > most || antennas.rows() > most / std::max<size_t>(windows.rows(), 1))
    throw runtime_error("it has " + to_string(table.rows()) + " rows, for " +
                        to_string(antennas.rows()) + " antennas in " + to_string(windows.rows()) +
                        " windows; the limit is " + to_string(most) +
                        " rows, and as many antennas times windows");
  const std::map<size_t, WindowRows> sorted = sort_rows();
  auto *names = allocate<const char *>(antennas.rows());
  for (size_t a = 0; a < antennas.rows(); a++)
    names[a] = keep(antennas.text("NAME", a).substr(0, SKW_NAME_SIZE - 1));
  gains.description = keep(type);
  gains.interpolated = gains.averages_weights = 1;
  gains.term_count = is_delay ? 1 : 2;
  auto *terms = allocate<skw_gain_term>(gains.term_count);
  auto *bands = allocate<skw_gain_band>(gains.term_count * sorted.size());
  gains.terms = terms;
  for (size_t t = 0; t < gains.term_count; t++) {
    const skw_gain_kind kind = is_delay ? SKW_GAIN_DELAY : t ? SKW_GAIN_PHASE : SKW_GAIN_AMPLITUDE;
    terms[t] = {kind,          feeds, antennas.rows(), 1,
                sorted.size(), names, nullptr,         bands + t * sorted.size()};
  }
  for (const auto &[window, rows] : sorted) {
    lay_out_band(window, rows, *bands, is_delay ? nullptr : bands + sorted.size());
    for (size_t t = 0; t < gains.term_count; t++)
      widen_if_combined(sorted, bands[t * sorted.size()]);
    bands++;
  }
  read_cells();
}

} // namespace

void read_gains(const Caller &caller, skw_gain_table &gains) {
  GainReader(caller, gains).read();
}

} // namespace ms
