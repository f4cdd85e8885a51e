/* FIELD, and the rows of SOURCE that it points to. */
#include <algorithm>

#include <erfa.h>
#include <erfam.h>

#include "measures.h"
#include "metadata.h"

namespace ms {
namespace {

constexpr double milliarcsecond = ERFA_DMAS2R, year = ERFA_DJY * ERFA_DAYSEC;

struct Direction {
  double ra, dec;
  skw_direction_frame frame;
  double drift; /* the farthest that it strays from there while the field is observed */
};

void evaluate(const View::Numbers &terms, double elapsed, double &ra, double &dec) {
  ra = dec = 0;
  for (size_t i = terms.size(); i > 0; i -= 2) {
    ra = ra * elapsed + terms[i - 2];
    dec = dec * elapsed + terms[i - 1];
  }
}

/* A direction is a polynomial in the time since the field's TIME. It is taken half-way through. */
Direction read_direction(const Tables &tables, const View &table, const char *column, size_t row) {
  View::Numbers terms = table.quantities(column, row, "rad");
  if (terms.size() < 2)
    throw BadMeasure(std::string("it has no ") + column);
  const std::string name = direction_frame(table, column, row);
  const auto frame = supported_frame(name);
  if (!frame)
    throw BadMeasure(std::string("its ") + column + " is in the frame " + name +
                     "; only J2000, ICRS, B1950, B1950_VLA and GALACTIC are supported");
  Direction direction{terms[0], terms[1], *frame, 0};
  const size_t order = std::max(0, table.integer("NUM_POLY", row, 0));
  terms.resize(2 * std::min(terms.size() / 2, order + 1));
  if (std::all_of(terms.begin() + 2, terms.end(), [](double term) { return term == 0; }))
    return direction;
  const FieldRows &rows = tables.rows_of(row);
  if (rows.first_time > rows.last_time)
    return direction;
  const double start = rows.first_time - Clock(table, "TIME").utc(table.number("TIME", row, 0));
  const double span = rows.last_time - rows.first_time;
  evaluate(terms, start + span / 2, direction.ra, direction.dec);
  constexpr int steps = 16;
  for (int step = 0; step <= steps; step++) {
    double ra = 0, dec = 0;
    evaluate(terms, start + span * step / steps, ra, dec);
    direction.drift = std::max(direction.drift, eraSeps(ra, dec, direction.ra, direction.dec));
  }
  return direction;
}

void read_centre(const Tables &tables, const View &table, size_t row, skw_field &field,
                 skw_field_notes &notes) {
  if (table.integer("EPHEMERIS_ID", row, -1) >= 0)
    throw BadMeasure("it follows an ephemeris (EPHEMERIS_ID is not -1), which is not supported");
  const Direction centre = read_direction(tables, table, "PHASE_DIR", row);
  field.pointing_ra = field.ra = skw_wrap_ra(centre.ra);
  field.pointing_dec = field.dec = centre.dec;
  notes.centre_frame = notes.pointing_frame = notes.uvw_frame = centre.frame;
  if (centre.drift > milliarcsecond)
    MS_CAUTION(notes.caution,
               "PHASE_DIR is a polynomial (NUM_POLY) that moves by up to %.3g arcseconds; the "
               "image moves with it, and is labelled as at half-time",
               centre.drift / ERFA_DAS2R);
}

void read_pointing(const Tables &tables, const View &table, size_t row, skw_field &field,
                   skw_field_notes &notes) {
  /* No primary beam changes over a smaller angle. */
  constexpr double slight = ERFA_DAS2R;
  if (table.numbers("DELAY_DIR", row).empty())
    return;
  try {
    const Direction pointing = read_direction(tables, table, "DELAY_DIR", row);
    field.pointing_ra = skw_wrap_ra(pointing.ra);
    field.pointing_dec = pointing.dec;
    notes.pointing_frame = pointing.frame;
    if (pointing.drift > slight)
      MS_CAUTION(notes.caution, "DELAY_DIR moves (NUM_POLY), but a primary beam stands still");
  } catch (const BadMeasure &error) {
    MS_CAUTION(notes.caution, "a primary beam is put at the phase centre, since %s", error.what());
  }
}

/* Which of a source's lines the Doppler tracking followed, by DOPPLER_ID and SOURCE_ID. */
std::map<std::pair<int, int>, int> read_transitions(const View &doppler) {
  std::map<std::pair<int, int>, int> transitions;
  for (size_t row = 0; row < doppler.rows(); row++)
    transitions.try_emplace(
        {doppler.integer("DOPPLER_ID", row, -1), doppler.integer("SOURCE_ID", row, -1)},
        doppler.integer("TRANSITION_ID", row, 0));
  return transitions;
}

struct Source {
  double motion = 0;                  /* radians a second */
  std::map<int, View::Numbers> lines; /* by spectral window, or -1 for all */

  double rest_frequency(int band, size_t transition) const {
    const auto found = lines.count(band) ? lines.find(band) : lines.find(-1);
    return found == lines.end() ? 0
                                : found->second[transition < found->second.size() ? transition : 0];
  }
};

void read_source(const View &table, size_t row, Source &source) {
  for (const double rate : table.quantities("PROPER_MOTION", row, "rad/s"))
    source.motion = std::max(source.motion, std::abs(rate));
  const View::Numbers lines = table.quantities("REST_FREQUENCY", row, "Hz");
  if (std::any_of(lines.begin(), lines.end(), [](double line) { return line > 0; }))
    source.lines.try_emplace(table.integer("SPECTRAL_WINDOW_ID", row, -1), lines);
}

} // namespace

void Metadata::read_fields(const Tables &tables) {
  const View table = tables.subtable("FIELD", true);
  /* casacore labels UVW as ITRF unless it is told otherwise. No set means that. */
  const std::string label = direction_frame(tables.first_part, "UVW", 0);
  const bool is_labelled = !label.empty() && label != "ITRF";
  if (is_labelled && !supported_frame(label))
    MS_CAUTION(info.caution, "UVW is labelled %s, and is taken to be in the frame of PHASE_DIR",
               label.c_str());
  fields.resize(table.rows());
  field_notes.resize(table.rows());
  for (size_t row = 0; row < table.rows(); row++) {
    skw_field_notes &notes = field_notes[row];
    copy_text(fields[row].name, table.text("NAME", row));
    try {
      read_centre(tables, table, row, fields[row], notes);
    } catch (const BadMeasure &error) {
      copy_text(fields[row].problem, error.what());
      continue;
    }
    read_pointing(tables, table, row, fields[row], notes);
    if (is_labelled)
      notes.uvw_frame = supported_frame(label).value_or(notes.centre_frame);
    if (table.integer("FLAG_ROW", row, 0))
      MS_CAUTION(notes.caution, "FLAG_ROW of FIELD marks it as invalid, but it is used");
  }
}

void Metadata::read_sources(const Tables &tables) {
  const View table = tables.subtable("SOURCE");
  std::map<int, Source> sources;
  try {
    for (size_t row = 0; row < table.rows(); row++)
      read_source(table, row, sources[table.integer("SOURCE_ID", row, -1)]);
  } catch (const BadMeasure &error) {
    MS_CAUTION(info.caution, "SOURCE is not used, since %s", error.what());
    return;
  }
  const auto is_telling = [](const auto &entry) {
    return entry.second.motion > 0 || !entry.second.lines.empty();
  };
  if (std::none_of(sources.begin(), sources.end(), is_telling))
    return;
  const auto transitions = read_transitions(tables.subtable("DOPPLER"));
  const View directions = tables.subtable("FIELD"), bands = tables.subtable("SPECTRAL_WINDOW");
  std::vector<int> trackings;
  for (const skw_window &window : windows)
    trackings.push_back(bands.integer("DOPPLER_ID", window.spectral_window, -1));
  rest_frequencies.resize(fields.size() * windows.size());
  for (size_t f = 0; f < fields.size(); f++) {
    const int id = directions.integer("SOURCE_ID", f, -1);
    if (id < 0 || !sources.count(id))
      continue;
    if (sources[id].motion * year > 0.01 * milliarcsecond)
      MS_CAUTION(field_notes[f].caution,
                 "its source has a PROPER_MOTION of %.3g mas a year, which is not applied to "
                 "PHASE_DIR",
                 sources[id].motion * year / milliarcsecond);
    for (size_t w = 0; w < windows.size(); w++) {
      const auto tracked = transitions.find({trackings[w], id});
      rest_frequencies[f * windows.size() + w] =
          sources[id].rest_frequency(static_cast<int>(windows[w].spectral_window),
                                     tracked == transitions.end() ? 0 : tracked->second);
    }
  }
}

} // namespace ms
