#include "image.h"

#include <casacore/casa/Arrays/Vector.h>
#include <casacore/casa/Quanta/Quantum.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/Table.h>
#include <casacore/tables/Tables/TableRecord.h>

namespace ms {
namespace {

void read_coordinates(const casacore::TableRecord &direction, skw_mask_image &mask) {
  const std::string system = direction.asString("system"),
                    projection = direction.asString("projection");
  if ((system != "J2000" && system != "ICRS") || projection != "SIN")
    throw std::runtime_error("its coordinates are " + system + " in " + projection +
                             ", not J2000 in SIN");
  const casacore::Vector<casacore::String> units(direction.asArrayString("units"));
  const auto pair_of = [&](const char *name) { return direction.toArrayDouble(name).tovector(); };
  for (size_t axis = 0; axis < 2; axis++) {
    const double radians = casacore::Quantity(1, units.tovector().at(axis)).getValue("rad");
    mask.reference[axis] = radians * pair_of("crval").at(axis);
    mask.step[axis] = radians * pair_of("cdelt").at(axis);
    mask.reference_pixel[axis] = pair_of("crpix").at(axis);
  }
}

void read_table(const casacore::Table &table, skw_mask_image &mask) {
  if (!table.tableDesc().isColumn("map") || table.nrow() != 1 ||
      !table.keywordSet().isDefined("coords"))
    throw std::runtime_error("it is a table, but not a CASA image");
  read_coordinates(table.keywordSet().subRecord("coords").subRecord("direction0"), mask);
  const casacore::ArrayColumn<float> map(table, "map");
  const casacore::IPosition shape = map.shape(0);
  if (shape.size() < 2 || static_cast<size_t>(shape[0]) != mask.width ||
      static_cast<size_t>(shape[1]) != mask.height)
    throw std::runtime_error("its shape is " + shape.toString() + ", but the image has " +
                             std::to_string(mask.width) + " x " + std::to_string(mask.height) +
                             " pixels");
  const size_t pixels = mask.width * mask.height;
  casacore::IPosition plane(shape.size(), 1);
  plane.setFirst(shape.getFirst(2));
  for (size_t first = 0; first < static_cast<size_t>(shape.product()); first += pixels) {
    const casacore::Array<float> values = map.getSlice(
        0, casacore::Slicer(casacore::toIPositionInArray(static_cast<long long>(first), shape),
                            plane));
    for (size_t i = 0; i < pixels; i++)
      mask.open[i] |= std::abs(values.data()[i]) > 0;
  }
}

} // namespace

void read_mask(const Caller &caller, skw_mask_image &mask) {
  const Lock lock;
  if (!casacore::Table::isReadable(caller.path))
    throw std::runtime_error("it is not a CASA image");
  read_table(
      casacore::Table(caller.path, casacore::TableLock(casacore::TableLock::AutoNoReadLocking)),
      mask);
}

} // namespace ms
