#include "view.h"

#include <algorithm>

#include <casacore/casa/Quanta/Quantum.h>
#include <casacore/tables/DataMan/DataManager.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ColumnDesc.h>
#include <casacore/tables/Tables/Table.h>
#include <casacore/tables/Tables/TableAttr.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableRecord.h>

namespace ms {
namespace {

using casacore::String;
using casacore::Table;
using casacore::TableColumn;
using casacore::TableRecord;

template <typename Item> View::Numbers array_of(const TableColumn &column, size_t row) {
  View::Numbers found;
  for (const Item &item : casacore::ArrayColumn<Item>(column).get(row)) {
    if constexpr (std::is_arithmetic_v<Item>)
      found.push_back(item);
    else
      found.push_back(std::abs(item));
  }
  return found;
}

View::Numbers numbers_of(const TableColumn &column, size_t row) {
  const casacore::DataType type = column.columnDesc().dataType();
  if (!column.isDefined(row) || type == casacore::TpString)
    return {};
  if (column.columnDesc().isScalar())
    return {type == casacore::TpBool ? column.asBool(row) : column.asdouble(row)};
  switch (type) {
  case casacore::TpBool:
    return array_of<bool>(column, row);
  case casacore::TpInt:
    return array_of<int>(column, row);
  case casacore::TpFloat:
    return array_of<float>(column, row);
  case casacore::TpComplex:
    return array_of<casacore::Complex>(column, row);
  case casacore::TpDComplex:
    return array_of<casacore::DComplex>(column, row);
  default:
    return array_of<double>(column, row);
  }
}

View::Texts texts_of(const TableColumn &column, size_t row) {
  if (!column.isDefined(row) || column.columnDesc().dataType() != casacore::TpString)
    return {};
  if (column.columnDesc().isScalar())
    return {column.asString(row)};
  const casacore::Array<String> cell = casacore::ArrayColumn<String>(column).get(row);
  return {cell.begin(), cell.end()};
}

View::Texts texts_of(const TableRecord &keywords, const char *name) {
  if (!keywords.isDefined(name))
    return {};
  if (keywords.dataType(name) == casacore::TpString)
    return {keywords.asString(name)};
  if (keywords.dataType(name) != casacore::TpArrayString)
    return {};
  return {keywords.asArrayString(name).begin(), keywords.asArrayString(name).end()};
}

const TableRecord &measure_of(const TableColumn &column) {
  static const TableRecord none;
  const TableRecord &keywords = column.keywordSet();
  return keywords.isDefined("MEASINFO") ? keywords.subRecord("MEASINFO") : none;
}

std::string name_of_code(const TableRecord &measure, double code, const View::Texts &names) {
  if (measure.isDefined("TabRefCodes")) {
    const View::Texts own_names = texts_of(measure, "TabRefTypes");
    size_t i = 0;
    for (const double listed : measure.toArrayDouble("TabRefCodes")) {
      if (listed == code && i < own_names.size())
        return own_names[i];
      i++;
    }
  }
  if (code >= 0 && code < static_cast<double>(names.size()))
    return names[static_cast<size_t>(code)];
  return "number " + std::to_string(static_cast<long>(code));
}

/* Beside casacore's own spellings, those that converters copy from FITS. */
double factor_of(const std::string &column, const std::string &text, const char *unit) {
  static const std::pair<const char *, const char *> spellings[] = {
      {"m", "m"},        {"meter", "m"}, {"metre", "m"}, {"sec", "s"},      {"second", "s"},
      {"day", "d"},      {"hz", "Hz"},   {"khz", "kHz"}, {"ghz", "GHz"},    {"rad", "rad"},
      {"radian", "rad"}, {"deg", "deg"}, {"km", "km"},   {"degree", "deg"}, {"s", "s"}};
  String spelt = text;
  spelt.trim();
  const String lower = downcase(spelt);
  for (const auto &[other, own] : spellings)
    if (lower == other || (lower.size() > 3 && lower == String(other) + "s"))
      spelt = own;
  if (spelt.empty() || spelt == unit)
    return 1;
  if (!casacore::UnitVal::check(spelt) || !casacore::Quantity(1, spelt).isConform(unit))
    throw BadMeasure("the unit of " + column + " is '" + text + "', which is not one like " + unit);
  return casacore::Quantity(1, spelt).getValue(unit);
}

} // namespace

View::View(const Caller &who, const Texts &names) : caller(who) {
  try {
    for (const std::string &name : names) {
      {
        const Lock lock;
        stores.push_back(Store::find(name));
      }
      const Use use = stores.back()->use(caller, up_to_date);
      const Lock lock;
      ends.push_back(rows() + use->table().nrow());
    }
  } catch (...) {
    const Lock lock;
    stores.clear();
    throw;
  }
}

View::~View() {
  const Lock lock;
  stores.clear();
}

/* Calls `work` with the table that has a row, the column there, and the row's number there. A row
 * past the end leads to the last table. */
template <typename Result, typename Work>
Result View::at(const std::string &column, size_t row, Work work) const {
  if (stores.empty())
    return {};
  const size_t part = std::upper_bound(ends.begin(), ends.end() - 1, row) - ends.begin();
  const Use use = stores[part]->use(caller);
  const Lock lock;
  const Table &table = use->table();
  if (!table.tableDesc().isColumn(column))
    return {};
  return work(table, TableColumn(table, column), row - (part ? ends[part - 1] : 0));
}

bool View::has(const std::string &column) const {
  return at<bool>(column, 0, [](auto &&...) { return true; });
}

bool View::is_tiled(const std::string &column) const {
  return at<bool>(column, 0, [&](const Table &table, auto &&...) {
    return table.findDataManager(column, true)->dataManagerType().startsWith("Tiled");
  });
}

View::Numbers View::numbers(const std::string &column, size_t row) const {
  return at<Numbers>(column, row, [](const Table &table, const TableColumn &cells, size_t own) {
    return own < table.nrow() ? numbers_of(cells, own) : Numbers();
  });
}

View::Texts View::texts(const std::string &column, size_t row) const {
  return at<Texts>(column, row, [](const Table &table, const TableColumn &cells, size_t own) {
    return own < table.nrow() ? texts_of(cells, own) : Texts();
  });
}

double View::number(const std::string &column, size_t row, double none) const {
  const Numbers found = numbers(column, row);
  return found.empty() ? none : found[0];
}

int View::integer(const std::string &column, size_t row, int none) const {
  const double found = number(column, row, none);
  return std::abs(found) <= INT32_MAX ? static_cast<int>(found) : none;
}

std::string View::text(const std::string &column, size_t row) const {
  const Texts found = texts(column, row);
  return found.empty() ? "" : found[0];
}

std::vector<std::complex<float>> View::complexes(const std::string &column, size_t row) const {
  using Found = std::vector<std::complex<float>>;
  return at<Found>(column, row, [](const Table &table, const TableColumn &cells, size_t own) {
    return own < table.nrow() && cells.isDefined(own)
               ? casacore::ArrayColumn<casacore::Complex>(cells).get(own).tovector()
               : Found();
  });
}

View::Numbers View::range(const std::string &column, size_t first_row, size_t count) const {
  Numbers found;
  count = std::min(count, rows() - first_row);
  const auto append = [&](const Table &table, const TableColumn &cells, size_t own) {
    const size_t before = found.size();
    for (; own < table.nrow() && found.size() < count; own++)
      found.push_back(cells.asdouble(own));
    return found.size() > before;
  };
  while (found.size() < count)
    if (!at<bool>(column, first_row + found.size(), append))
      found.resize(count);
  return found;
}

View::Texts View::units(const std::string &column, size_t row) const {
  return at<Texts>(column, row, [](const Table &table, const TableColumn &cells, size_t own) {
    const Texts holder = texts_of(cells.keywordSet(), "VariableUnits");
    if (!holder.empty())
      return own < table.nrow() ? texts_of(TableColumn(table, holder[0]), own) : Texts();
    const Texts found = texts_of(cells.keywordSet(), "QuantumUnits");
    return found.empty() ? texts_of(cells.keywordSet(), "UNIT") : found;
  });
}

View::Numbers View::factors(const std::string &column, size_t row, const char *unit) const {
  Numbers found;
  for (const std::string &text : units(column, row)) {
    const Lock lock;
    found.push_back(factor_of(column, text, unit));
  }
  return found.empty() ? Numbers{1} : found;
}

View::Numbers View::quantities(const std::string &column, size_t row, const char *unit) const {
  Numbers found = numbers(column, row);
  const Numbers scales = found.empty() ? found : factors(column, row, unit);
  for (size_t i = 0; i < found.size(); i++)
    found[i] *= scales[i % scales.size()];
  return found;
}

/* It is fixed for the column, or given row by row as a name or a code. */
std::string View::frame(const std::string &column, size_t row, const Texts &names) const {
  return at<std::string>(
      column, row, [&](const Table &table, const TableColumn &cells, size_t own) -> std::string {
        const TableRecord &measure = measure_of(cells);
        if (measure.isDefined("RefOffMsr") || measure.isDefined("RefOffCol"))
          throw BadMeasure(column + " is counted from an offset (RefOff), which is not supported");
        const Texts holder = texts_of(measure, "VarRefCol");
        Texts found = texts_of(measure, "Ref");
        if (!holder.empty() && own < table.nrow()) {
          if (!table.tableDesc().isColumn(holder[0]))
            throw BadMeasure("the frame of " + column + " is in " + holder[0] +
                             ", which is missing");
          const TableColumn frames(table, holder[0]);
          const Numbers codes = numbers_of(frames, own);
          found =
              codes.empty() ? texts_of(frames, own) : Texts{name_of_code(measure, codes[0], names)};
        }
        return found.empty() ? String() : upcase(String(found[0]));
      });
}

bool View::varies(const std::string &column) const {
  return at<bool>(column, 0, [](const Table &, const TableColumn &cells, size_t) {
    return cells.keywordSet().isDefined("VariableUnits") ||
           measure_of(cells).isDefined("VarRefCol");
  });
}

std::string View::keyword(const std::string &name) const {
  if (stores.empty())
    return "";
  const Use use = stores[0]->use(caller);
  const Lock lock;
  const TableRecord &keywords = use->table().keywordSet();
  if (keywords.isDefined(name) && keywords.dataType(name) == casacore::TpBool)
    return keywords.asBool(name) ? "true" : "false";
  const Texts found = texts_of(keywords, name.c_str());
  return found.empty() ? "" : found[0];
}

std::string View::column_keyword(const std::string &column, const std::string &name) const {
  return at<std::string>(column, 0, [&](const Table &, const TableColumn &cells, size_t) {
    const Texts found = texts_of(cells.keywordSet(), name.c_str());
    return found.empty() ? "" : found[0];
  });
}

View::Direction View::column_direction(const std::string &column, const std::string &name) const {
  return at<Direction>(column, 0, [&](const Table &, const TableColumn &cells, size_t) {
    if (!cells.keywordSet().isDefined(name))
      throw BadMeasure(column + " has no " + name);
    const TableRecord &measure = cells.keywordSet().subRecord(name);
    const auto angle = [&](const char *part) {
      const TableRecord &quantity = measure.subRecord(part);
      return quantity.asDouble("value") * factor_of(name, quantity.asString("unit"), "rad");
    };
    return Direction{upcase(measure.asString("refer")), angle("m0"), angle("m1")};
  });
}

View::Texts View::kind() const {
  const Use use = stores.at(0)->use(caller);
  const Lock lock;
  return {use->table().tableInfo().type(), use->table().tableInfo().subType()};
}

std::string View::subtable(const std::string &name) const {
  const Use use = stores.at(0)->use(caller);
  const Lock lock;
  const TableRecord &keywords = use->table().keywordSet();
  if (!keywords.isDefined(name) || keywords.dataType(name) != casacore::TpTable)
    return "";
  const String path = keywords.tableAttributes(name).name();
  return Table::isReadable(path) ? path : String();
}

} // namespace ms
