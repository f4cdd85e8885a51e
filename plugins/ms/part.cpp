#include "part.h"

#include <numeric>

#include <casacore/tables/Tables/ColumnDesc.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "columns.h"
#include "model.h"

namespace ms {
namespace {

void conjugate(skw_complex *cells, size_t count) {
  for (size_t i = 0; cells && i < count; i++)
    cells[i].im = -cells[i].im;
}

} // namespace

Part::Part(const Caller &who, const skw_set_info &set, const std::string &name)
    : caller(who), info(set) {
  try {
    {
      const Lock lock;
      store = Store::find(name);
    }
    compare_tiles();
    read_conventions();
    const Use use = store->use(caller, up_to_date);
    const Lock lock;
    rows = use->table().nrow();
    list_columns(use);
    changes.watch(*store);
  } catch (...) {
    const Lock lock;
    store.reset();
    throw;
  }
}

Part::~Part() {
  const Lock lock;
  store.reset();
}

/* Where tiles lie is learnt from members that casacore does not promise to keep as they are. */
void Part::compare_tiles() {
  const Use use = store->use(caller, up_to_date | uncached);
  const Lock lock;
  const std::string column = misread_column(use->table());
  store->tiles_agree = column.empty();
  if (!column.empty())
    caller.warn("the tiles of " + column +
                " are not laid out as expected, so the set is read through casacore, more slowly");
}

void Part::read_conventions() {
  const View table(caller, {store->name});
  clock = Clock(table, "TIME");
  const View::Numbers factors = table.factors("UVW", 0, "m");
  const std::string frame = direction_frame(table, "UVW", 0);
  for (size_t row = table.varies("UVW") ? table.rows() : 0; row-- > 1;)
    if (direction_frame(table, "UVW", row) != frame || table.factors("UVW", row, "m") != factors)
      throw BadMeasure("the unit or the frame of UVW differs from row to row");
  /* pyuvdata then kept its own signs, which are those of UVH5. */
  conjugated = table.keyword("pyuvdata_flip_conj") == "false";
  for (size_t i = 0; i < metres.size(); i++)
    metres[i] = (conjugated ? -1 : 1) * factors[i % factors.size()];
}

void Part::list_columns(const Use &use) {
  const casacore::Table &table = use->table();
  columns.clear();
  for (const casacore::String &name : table.tableDesc().columnNames()) {
    const casacore::ColumnDesc &description = table.tableDesc().columnDesc(name);
    if (description.isArray() && isComplex(description.dataType()))
      columns.push_back({name, description.keywordSet().isDefined(incomplete_mark),
                         description.dataType() == casacore::TpDComplex});
  }
}

Use Part::open(unsigned access) {
  Use use = store->use(caller, access);
  const Lock lock;
  if (use->table().nrow() != rows)
    throw std::runtime_error("another program has changed the number of rows since it was opened");
  return use;
}

void Part::keys(uint64_t first_row, size_t count, skw_row_key *found) {
  const Use use = open(reading);
  const Lock lock;
  use->columns().keys(first_row, count, caller.services->threads, found);
  columns_read.insert({"TIME", "FIELD_ID", "DATA_DESC_ID"});
  for (size_t i = 0; !clock.is_plain() && i < count; i++)
    found[i].time = clock.utc(found[i].time);
}

void Part::to_core(const skw_chunk &chunk, const skw_rows &found) const {
  for (size_t i = 0; found.times && !clock.is_plain() && i < chunk.rows; i++)
    found.times[i] = clock.utc(found.times[i]);
  if (found.uvw && metres != decltype(metres){1, 1, 1})
    for (size_t i = 0; i < 3 * chunk.rows; i++)
      found.uvw[i] *= metres[i % 3];
  if (conjugated)
    for (skw_complex *cells : {found.data, found.model})
      conjugate(cells, chunk.rows * skw_window_cell(&info.windows[chunk.window]));
}

/* A model that is read while it is written is about to be written back, so it needs the lock. */
void Part::read(const skw_chunk &chunk, const skw_rows &wanted, const Model *model) {
  const bool rewrites = model && ((wanted.model && model->column == wanted.model_column) ||
                                  (wanted.data && model->column == wanted.data_column));
  const Use use = rewrites ? open_marked(*model) : open(reading);
  Columns *from = nullptr;
  {
    const Lock lock;
    from = &use->columns();
    const std::pair<const void *, const char *> sources[] = {{wanted.uvw, "UVW"},
                                                             {wanted.stations, "ANTENNA1"},
                                                             {wanted.stations, "ANTENNA2"},
                                                             {wanted.row_flags, "FLAG_ROW"},
                                                             {wanted.flags, "FLAG"},
                                                             {wanted.weights, "WEIGHT_SPECTRUM"},
                                                             {wanted.weights, "WEIGHT"},
                                                             {wanted.data, wanted.data_column},
                                                             {wanted.model, wanted.model_column}};
    for (const auto &[array, column] : sources)
      if (array)
        columns_read.insert(column);
    has_read = true;
  }
  from->read(chunk, info.windows[chunk.window], wanted);
  to_core(chunk, wanted);
}

void Part::check_unchanged(const std::string &written) {
  const Lock lock;
  if (std::exchange(has_read, false))
    changes.check(caller, columns_read, written);
}

uint64_t Part::check_column(const std::string &column) {
  const Use use = open(up_to_date);
  const Lock lock;
  const ModelColumn::Needs needs = ModelColumn(use, info, column).check();
  needs_cells = needs.cells;
  return needs.bytes;
}

/* Between two turns another job may have finished the same cells, and cleared their mark. */
Use Part::open_marked(const Model &model) {
  Use use = open(writing);
  const Lock lock;
  if (marked_turn == store->turns)
    return use;
  ModelColumn(use, info, model.column).add_to_mark(model.region);
  use->columns().prepare_to_write(model.column);
  list_columns(use);
  marked_turn = store->turns;
  return use;
}

void Part::begin_column(const Model &model, bool double_precision) {
  if (needs_cells) {
    Store::unlock_all(caller);
    const Use use = open(writing | uncached);
    const Lock lock;
    ModelColumn(use, info, model.column).make(double_precision, model.region);
    use->unlock();
    needs_cells = false;
  }
  marked_turn = 0;
  open_marked(model);
}

void Part::write_column(const Model &model, const skw_chunk &chunk, const skw_complex *cells) {
  const skw_window &window = info.windows[chunk.window];
  std::vector<skw_complex> stored;
  if (conjugated) {
    stored.assign(cells, cells + chunk.rows * skw_window_cell(&window));
    conjugate(stored.data(), stored.size());
  }
  const Use use = open_marked(model);
  Columns *to = nullptr;
  {
    const Lock lock;
    to = &use->columns();
  }
  to->write(model.column, chunk, window, conjugated ? stored.data() : cells);
}

/* The boxes that hold a cell. No job writes autocorrelations, so those do not count. */
Region Part::with_rows(const Region &region) {
  constexpr size_t step = 4096;
  std::vector<uint64_t> numbers(step);
  std::vector<skw_row_key> row_keys(step);
  std::vector<double> uvw(3 * step);
  std::vector<int32_t> stations(2 * step);
  skw_rows wanted{};
  wanted.uvw = uvw.data();
  wanted.stations = stations.data();
  std::vector<Region> untried(info.window_count);
  for (size_t w = 0; w < info.window_count; w++)
    for (Box box : region) {
      if (!box[window_axis].holds(w) || box[channel_axis].first >= info.windows[w].channels ||
          box[correlation_axis].first >= info.windows[w].correlation_count)
        continue;
      box[window_axis] = {static_cast<double>(w), static_cast<double>(w + 1)};
      untried[w].push_back(box);
    }
  Region found;
  for (uint64_t first = 0; first < rows && !region.empty(); first += step) {
    const size_t count = std::min<uint64_t>(step, rows - first);
    std::iota(numbers.begin(), numbers.end(), first);
    keys(first, count, row_keys.data());
    read({0, 0, count, numbers.data()}, wanted, nullptr);
    for (size_t i = 0; i < count; i++) {
      const double *at = &uvw[3 * i];
      const double length = std::sqrt(at[0] * at[0] + at[1] * at[1] + at[2] * at[2]);
      const auto misses = [&](const Box &box) {
        return !box[field_axis].holds(row_keys[i].field) ||
               !box[time_axis].holds(row_keys[i].time) || !box[length_axis].holds(length) ||
               stations[2 * i] == stations[2 * i + 1];
      };
      Region &boxes = untried.at(row_keys[i].window);
      const auto hits = std::partition(boxes.begin(), boxes.end(), misses);
      found.insert(found.end(), hits, boxes.end());
      boxes.erase(hits, boxes.end());
    }
  }
  return found;
}

void Part::end_column(const Model &model) {
  const Use use = open(writing);
  Region left;
  {
    const Lock lock;
    left = without(ModelColumn(use, info, model.column).unfinished(), model.region);
  }
  left = with_rows(left);
  const Lock lock;
  ModelColumn(use, info, model.column).mark(left);
  list_columns(use);
  use->unlock();
}

} // namespace ms
