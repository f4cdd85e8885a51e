#include "buckets.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <future>

#include <casacore/tables/DataMan/SSMBase.h>
#include <casacore/tables/DataMan/SSMDirColumn.h>
#include <casacore/tables/DataMan/SSMIndex.h>
#include <casacore/tables/Tables/TableDesc.h>

namespace ms {
namespace {

constexpr size_t header_bytes = 512, max_span = size_t{1} << 18, rows_a_thread = 1 << 14;

/* Where a column begins in the buckets of the manager's first index; negative if it is elsewhere.
 */
ptrdiff_t offset_of(casacore::SSMBase &manager, const std::string &name, unsigned first_bucket) {
  for (unsigned i = 0; i < manager.ncolumn(); i++) {
    casacore::SSMColumn &column = manager.getColumn(i);
    if (column.columnName() != name.c_str() ||
        (name == "UVW" && !dynamic_cast<casacore::SSMDirColumn *>(&column)))
      continue;
    casacore::rownr_t first = 0, last = 0;
    const auto cells = reinterpret_cast<uintptr_t>(manager.find(0, i, first, last, name));
    const uintptr_t offset = cells - reinterpret_cast<uintptr_t>(manager.getBucket(first_bucket));
    return offset < manager.getBucketSize() ? static_cast<ptrdiff_t>(offset) : -1;
  }
  return -1;
}

} // namespace

/* Calls take(i, bucket, place in the bucket) for each of the rows. */
template <typename RowOf, typename Take>
void Buckets::visit(size_t count, RowOf row_of, Take take) const {
  std::ifstream file(file_name, std::ios::binary);
  thread_local std::vector<char> span;
  for (size_t i = 0; i < count;) {
    if (row_of(i) >= starts.back())
      throw std::runtime_error("row " + std::to_string(row_of(i)) + " is past the table's end");
    const size_t from =
        std::upper_bound(starts.begin(), starts.end(), row_of(i)) - starts.begin() - 1;
    /* The rows that lie in these buckets, which follow each other in the file. */
    size_t to = from, end = i + 1;
    for (; end < count && row_of(end) >= starts[to]; end++) {
      if (row_of(end) < starts[to + 1])
        continue;
      if (to + 1 == numbers.size() || numbers[to + 1] != numbers[to] + 1 ||
          row_of(end) >= starts[to + 2] || (to + 1 - from) * size >= max_span)
        break;
      to++;
    }
    const size_t bytes = (to + 1 - from) * size;
    span.resize(std::max(span.size(), bytes));
    file.seekg(static_cast<std::streamoff>(header_bytes + numbers[from] * size));
    if (!file.read(span.data(), static_cast<std::streamsize>(bytes)))
      throw std::runtime_error(file_name + ": the file is cut short, or cannot be read");
    for (size_t bucket = from; i < end; i++) {
      bucket += row_of(i) >= starts[bucket + 1];
      take(i, span.data() + (bucket - from) * size, row_of(i) - starts[bucket]);
    }
  }
}

template <typename Item> Item Buckets::item(const char *bucket, Column column, size_t place) const {
  Item value{};
  std::memcpy(&value, bucket + offsets[column] + place * sizeof value, sizeof value);
  return value;
}

std::unique_ptr<Buckets> Buckets::open(const casacore::Table &table) {
  if (!table.isRootTable() || table.nrow() == 0)
    return nullptr;
  auto *manager = dynamic_cast<casacore::SSMBase *>(table.findDataManager("TIME", true));
  if (!manager || manager->multiFile() ||
      manager->asBigEndian() != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
    return nullptr;
  manager->setCacheSize(2, false); /* it has an index only once it has a cache */
  auto found = std::make_unique<Buckets>();
  found->file_name = manager->fileName();
  found->size = manager->getBucketSize();
  size_t most_rows = 0;
  for (found->starts = {0}; found->starts.back() < table.nrow();) {
    casacore::rownr_t first_row = 0, last_row = 0;
    manager->getIndex(0).find(found->starts.back(), found->numbers.emplace_back(), first_row,
                              last_row, "TIME");
    most_rows = std::max<size_t>(most_rows, last_row + 1 - found->starts.back());
    found->starts.push_back(last_row + 1);
  }
  const bool plain_uvw = table.tableDesc()["UVW"].dataType() == casacore::TpDouble &&
                         table.tableDesc()["UVW"].shape().isEqual(casacore::IPosition(1, 3));
  for (const auto &[name, bits] : {std::pair("TIME", 64),
                                   {"FIELD_ID", 32},
                                   {"DATA_DESC_ID", 32},
                                   {"ANTENNA1", 32},
                                   {"ANTENNA2", 32},
                                   {"FLAG_ROW", 1},
                                   {"UVW", plain_uvw ? 192 : 0}}) {
    const ptrdiff_t offset = bits ? offset_of(*manager, name, found->numbers[0]) : -1;
    if (offset < 0 || offset + (most_rows * bits + 7) / 8 > found->size)
      break;
    found->offsets.push_back(offset);
  }
  bool agrees = found->offsets.size() > row_flag;
  found->visit(
      agrees ? 2 : 0, [&](size_t i) { return i * (table.nrow() - 1); },
      [&](size_t i, const char *bucket, size_t /*place*/) {
        const char *theirs = manager->getBucket(i ? found->numbers.back() : found->numbers[0]);
        agrees = agrees && std::memcmp(bucket, theirs, found->size) == 0;
      });
  return agrees ? std::move(found) : nullptr;
}

void Buckets::keys(uint64_t first_row, size_t count, int threads, skw_row_key *found) const {
  const size_t parts = std::clamp<size_t>(count / rows_a_thread, 1, threads);
  const auto read_part = [&](size_t part) {
    const size_t start = count * part / parts;
    visit(
        count * (part + 1) / parts - start, [&](size_t i) { return first_row + start + i; },
        [&](size_t i, const char *bucket, size_t place) {
          found[start + i] = {item<double>(bucket, time, place),
                              item<int32_t>(bucket, field, place),
                              item<int32_t>(bucket, description, place)};
        });
  };
  std::vector<std::future<void>> others;
  for (size_t part = 1; part < parts; part++)
    others.push_back(std::async(read_part, part));
  read_part(0);
  for (std::future<void> &other : others)
    other.get();
}

void Buckets::read(const skw_chunk &chunk, const skw_rows &rows) const {
  visit(
      chunk.rows, [&](size_t i) { return chunk.row_numbers[i]; },
      [&](size_t i, const char *bucket, size_t place) {
        if (rows.times)
          rows.times[i] = item<double>(bucket, time, place);
        if (rows.row_flags)
          rows.row_flags[i] = item<uint8_t>(bucket, row_flag, place / 8) >> place % 8 & 1;
        if (rows.stations) {
          rows.stations[2 * i] = item<int32_t>(bucket, first, place);
          rows.stations[2 * i + 1] = item<int32_t>(bucket, second, place);
        }
        for (size_t axis = 0; rows.uvw && has_uvw() && axis < 3; axis++)
          rows.uvw[3 * i + axis] = item<double>(bucket, uvw, 3 * place + axis);
      });
}

} // namespace ms
