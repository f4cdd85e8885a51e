/* FEED, and what pyuvdata's keywords say in its place. */
#include <strings.h>

#include <algorithm>

#include <erfam.h>

#include "metadata.h"

namespace ms {
namespace {

constexpr double slack = 1e-3;

struct Feed {
  int id;
  std::string kinds; /* a letter for each receptor, X or R first */
  View::Numbers angles;
  double offset; /* of the beam, in radians */
  bool leaks;

  bool is_linear() const {
    return kinds.find_first_of("XY") != std::string::npos;
  }
  bool is_circular() const {
    return kinds.find_first_of("RL") != std::string::npos;
  }
  /* Writers give the second receptor the first one's angle, or 90 degrees more. */
  bool is_turned() const {
    return (!angles.empty() && std::abs(std::sin(angles[0])) > slack) ||
           (angles.size() > 1 && std::abs(std::sin(2 * angles[1])) > slack);
  }
};

Feed read_feed(const View &table, size_t row) {
  Feed feed{table.integer("FEED_ID", row, 0), "", table.quantities("RECEPTOR_ANGLE", row, "rad"), 0,
            false};
  for (const std::string &kind : table.texts("POLARIZATION_TYPE", row))
    feed.kinds += static_cast<char>(std::toupper(static_cast<unsigned char>(kind.c_str()[0])));
  if (feed.kinds == "YX" || feed.kinds == "LR") {
    std::reverse(feed.kinds.begin(), feed.kinds.end());
    std::reverse(feed.angles.begin(), feed.angles.end());
  }
  const View::Numbers offsets = table.quantities("BEAM_OFFSET", row, "rad");
  for (size_t i = 0; i + 1 < offsets.size(); i += 2)
    feed.offset = std::max(feed.offset, std::hypot(offsets[i], offsets[i + 1]));
  /* It is meant to be in a linear basis, where an ideal circular feed has four equal moduli. */
  const View::Numbers response = table.numbers("POL_RESPONSE", row);
  if (response.size() == 4) {
    const auto [least, most] = std::minmax_element(response.begin(), response.end());
    feed.leaks = std::max(response[1], response[2]) > slack * *most &&
                 !(feed.is_circular() && *least > (1 - slack) * *most);
  }
  return feed;
}

/* A set of ASKAP lists all the beams, and its rows use one. */
void name_offsets(const Tables &tables, const std::vector<Feed> &feeds,
                  std::vector<skw_field_notes> &notes) {
  std::map<int, double> offsets;
  for (const Feed &feed : feeds)
    if (feed.offset > ERFA_DMAS2R)
      offsets[feed.id] = std::max(offsets[feed.id], feed.offset);
  for (size_t f = 0; !offsets.empty() && f < notes.size(); f++) {
    double largest = 0;
    for (const int id : tables.rows_of(f).feeds)
      largest = std::max(largest, offsets.count(id) ? offsets[id] : 0);
    if (largest > 0)
      MS_CAUTION(
          notes[f].caution,
          "FEED has a BEAM_OFFSET of %.3g degrees, which is not added to the field's "
          "direction; if the data are phased to the beam, the image is labelled that far off",
          largest * ERFA_DR2D);
  }
}

/* pyuvdata's angles are those of the data as they are, and the UVH5 reader honours them too. */
bool honour_angles(const std::vector<Feed> &feeds, skw_set_info &info) {
  std::vector<const Feed *> real;
  for (const Feed &feed : feeds)
    /* It fills the rows between its antennas' numbers with zeros. */
    if (std::any_of(feed.angles.begin(), feed.angles.end(), [](double at) { return at != 0; }))
      real.push_back(&feed);
  const auto is_like_first = [&](const Feed *feed) {
    const auto agree = [](double a, double b) { return std::abs(a - b) < slack; };
    return feed->kinds == "XY" && feed->angles.size() == 2 &&
           std::equal(feed->angles.begin(), feed->angles.end(), real[0]->angles.begin(), agree);
  };
  return !real.empty() && std::all_of(real.begin(), real.end(), is_like_first) &&
         skw_set_feeds(&info, real[0]->angles[0], real[0]->angles[1]);
}

bool honour_orientation(const std::string &orientation, skw_set_info &info) {
  const auto is_one_of = [&](std::initializer_list<const char *> words) {
    return std::any_of(words.begin(), words.end(), [&](const char *word) {
      return strcasecmp(orientation.c_str(), word) == 0;
    });
  };
  if (is_one_of({"east", "e", "ew"}))
    return skw_set_feeds(&info, M_PI_2, 0);
  if (!orientation.empty() && !is_one_of({"north", "n", "ns", "none"}))
    MS_CAUTION(info.feed_caution, "pyuvdata_xorient is '%s', and is taken as north",
               orientation.c_str());
  return false;
}

bool has_correlation(const std::vector<skw_window> &windows, int first, int last) {
  return std::any_of(windows.begin(), windows.end(), [&](const skw_window &window) {
    return window.correlations[0] >= first && window.correlations[0] <= last;
  });
}

} // namespace

void Metadata::read_feeds(const Tables &tables) {
  const View table = tables.subtable("FEED");
  std::vector<Feed> feeds;
  try {
    for (size_t row = 0; row < table.rows(); row++)
      feeds.push_back(read_feed(table, row));
  } catch (const BadMeasure &error) {
    MS_CAUTION(info.caution, "FEED is not used, since %s", error.what());
  }
  name_offsets(tables, feeds, field_notes);
  const auto first_that = [&](auto test) -> const Feed * {
    const auto found = std::find_if(feeds.begin(), feeds.end(), std::mem_fn(test));
    return found == feeds.end() ? nullptr : &*found;
  };

  const bool honoured =
      (table.keyword("pyuvdata_has_feed") == "true" && honour_angles(feeds, info)) ||
      honour_orientation(tables.first_part.keyword("pyuvdata_xorient"), info);
  if (const Feed *turned = honoured ? nullptr : first_that(&Feed::is_turned))
    MS_CAUTION(info.feed_caution,
               "FEED has a RECEPTOR_ANGLE of %.4g and %.4g degrees, which is not applied: Q and U "
               "are right only if calibration has removed it",
               turned->angles.front() * ERFA_DR2D, turned->angles.back() * ERFA_DR2D);
  if (first_that(&Feed::leaks))
    MS_CAUTION(info.feed_caution, "FEED's POL_RESPONSE has leakage, which is not applied");
  const bool linear = has_correlation(windows, SKW_CORR_XX, SKW_CORR_YY);
  const bool circular = has_correlation(windows, SKW_CORR_RR, SKW_CORR_LL);
  if (linear != circular && first_that(linear ? &Feed::is_circular : &Feed::is_linear))
    MS_CAUTION(info.feed_caution, "FEED's POLARIZATION_TYPE is %s, but CORR_TYPE is followed",
               linear ? "circular" : "linear");
}

} // namespace ms
