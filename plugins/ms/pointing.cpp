#include "pointing.h"

#include <algorithm>

#include <erfa.h>
#include <erfam.h>

#include "measures.h"

namespace ms {
namespace {

struct Offset {
  double angle;
  const char *column;
};

/* A twentieth of the narrowest beam, which changes the gain at half power by 14%. */
double tolerance_of(const skw_set_info &info) {
  double diameter = 0, frequency = 0;
  for (size_t i = 0; i < info.station_count; i++)
    diameter = std::max(diameter, info.stations[i].diameter);
  for (const skw_window *window = info.windows; window < info.windows + info.window_count; window++)
    frequency = std::max(frequency, window->channels ? window->frequencies[0] : 0);
  return diameter * frequency > 0 ? ERFA_CMPS / frequency / diameter / 20 : 60 * ERFA_DAS2R;
}

/* DIRECTION is compared with the field where they have one frame, and else with TARGET. */
Offset offset_of(const View &table, size_t row, const skw_field &field, skw_direction_frame frame) {
  const View::Numbers direction = table.quantities("DIRECTION", row, "rad");
  const std::string name = direction_frame(table, "DIRECTION", row);
  View::Numbers wanted{field.pointing_ra, field.pointing_dec};
  if (supported_frame(name) != frame)
    wanted = name == direction_frame(table, "TARGET", row) ? table.quantities("TARGET", row, "rad")
                                                           : View::Numbers();
  const auto is_given = [](const View::Numbers &at) { return at.size() > 1 && (at[0] || at[1]); };
  Offset largest{0, "DIRECTION"};
  if (is_given(direction) && is_given(wanted))
    largest.angle = eraSeps(direction[0], direction[1], wanted[0], wanted[1]);
  for (const char *column : {"SOURCE_OFFSET", "POINTING_OFFSET"}) {
    const View::Numbers offset = table.quantities(column, row, "rad");
    if (is_given(offset) && std::hypot(offset[0], offset[1]) > largest.angle)
      largest = {std::hypot(offset[0], offset[1]), column};
  }
  return largest;
}

/* A sample of the rows is enough. A few that are off are stations that slew. */
std::string compare(const Tables &tables, const skw_set_info &info, const uint8_t *fields) {
  constexpr size_t samples = 4001, slewing = 10;
  const View table = tables.subtable("POINTING");
  if (table.rows() == 0)
    return "";
  std::map<double, int> observed;
  tables.for_each_row([&](double time, int field) {
    if (static_cast<size_t>(field) < info.field_count && fields[field])
      observed.try_emplace(time, field);
  });
  const Clock clock(table, "TIME");
  const double tolerance = tolerance_of(info);
  size_t matched = 0, astray = 0;
  Offset largest{0, ""};
  for (size_t i = 0, count = std::min(samples, table.rows()); i < count; i++) {
    const size_t row = i * table.rows() / count;
    const double time = clock.utc(table.number("TIME", row, 0));
    const double reach = (std::max(0.0, table.number("INTERVAL", row, 0)) + info.integration) / 2;
    const auto first = observed.lower_bound(time - reach);
    if (first == observed.end() || first->first > time + reach)
      continue;
    const int last_field = std::prev(observed.upper_bound(time + reach))->second;
    const auto offset_in = [&](int field) {
      return offset_of(table, row, info.fields[field], info.field_notes[field].pointing_frame);
    };
    const Offset offset = std::min(offset_in(first->second), offset_in(last_field),
                                   [](Offset a, Offset b) { return a.angle < b.angle; });
    matched++;
    astray += offset.angle > tolerance;
    largest = offset.angle > largest.angle ? offset : largest;
  }
  char text[256] = "";
  if (astray * slewing > matched)
    MS_CAUTION(
        text,
        "POINTING's %s puts stations up to %.3g arcminutes from their field for %zu%% of the "
        "time, but the primary beam is put at the field's DELAY_DIR",
        largest.column, largest.angle * ERFA_DR2D * 60, 100 * astray / matched);
  return text;
}

} // namespace

std::string pointing_caution(const Tables &tables, const skw_set_info &info,
                             const uint8_t *fields) {
  try {
    return compare(tables, info, fields);
  } catch (const BadMeasure &error) {
    return std::string("POINTING is not used, since ") + error.what();
  }
}

} // namespace ms
