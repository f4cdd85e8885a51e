#include "measures.h"

#include <algorithm>
#include <map>

#include <erfa.h>
#include <erfam.h>

namespace ms {
namespace {

/* TAI less UTC, in seconds. */
double leap_seconds(double mjd_seconds) {
  int year = 0, month = 0, day = 0;
  double fraction = 0, leap = 0;
  if (eraJd2cal(ERFA_DJM0, mjd_seconds / ERFA_DAYSEC, &year, &month, &day, &fraction) != 0 ||
      eraDat(year, month, day, fraction, &leap) < 0)
    return 0;
  return leap;
}

} // namespace

/* UT1 is within a second of UTC, and TDB within two milliseconds of TT. */
Clock::Clock(const View &table, const std::string &column)
    : seconds(table.factors(column, 0, "s")[0]) {
  static const View::Texts names = {"LAST", "LMST", "GMST1", "GAST", "UT1", "UT2",
                                    "UTC",  "TAI",  "TDT",   "TCG",  "TDB", "TCB"};
  static const std::map<std::string, Scale> scales = {
      {"", Scale::utc},   {"UTC", Scale::utc}, {"UT1", Scale::utc}, {"UT2", Scale::utc},
      {"UT", Scale::utc}, {"TAI", Scale::tai}, {"IAT", Scale::tai}, {"TDT", Scale::tt},
      {"TT", Scale::tt},  {"ET", Scale::tt},   {"TDB", Scale::tt},  {"TCG", Scale::tcg},
      {"TCB", Scale::tcb}};
  const std::string name = table.frame(column, 0, names);
  if (scales.count(name))
    scale = scales.at(name);
  else
    unknown_scale = name;
  for (size_t row = table.varies(column) ? table.rows() : 0; row-- > 1;)
    if (table.frame(column, row, names) != name || table.factors(column, row, "s")[0] != seconds)
      throw BadMeasure("the unit or the time scale of " + column + " differs from row to row");
}

double Clock::utc(double stored) const {
  const double time = stored * seconds;
  if (scale == Scale::utc || !std::isfinite(time))
    return time;
  const double rate = scale == Scale::tcg ? ERFA_ELG : scale == Scale::tcb ? ERFA_ELB : 0;
  const double since_1977 = time - ERFA_DJM77 * ERFA_DAYSEC;
  const double tai = scale == Scale::tai ? time : time - rate * since_1977 - ERFA_TTMTAI;
  return tai - leap_seconds(tai - leap_seconds(tai));
}

std::string direction_frame(const View &table, const std::string &column, size_t row) {
  static const View::Texts names = {
      "J2000",     "JMEAN",     "JTRUE",    "APP",    "B1950",   "B1950_VLA", "BMEAN", "BTRUE",
      "GALACTIC",  "HADEC",     "AZEL",     "AZELSW", "AZELGEO", "AZELSWGEO", "JNAT",  "ECLIPTIC",
      "MECLIPTIC", "TECLIPTIC", "SUPERGAL", "ITRF",   "TOPO",    "ICRS"};
  return table.frame(column, row, names);
}

std::optional<skw_direction_frame> supported_frame(const std::string &name) {
  static const std::map<std::string, skw_direction_frame> frames = {
      {"", SKW_DIRECTION_J2000},
      {"J2000", SKW_DIRECTION_J2000},
      {"ICRS", SKW_DIRECTION_J2000},
      {"B1950", SKW_DIRECTION_B1950},
      {"B1950_VLA", SKW_DIRECTION_B1950_VLA},
      {"GALACTIC", SKW_DIRECTION_GALACTIC}};
  const auto found = frames.find(name);
  return found == frames.end() ? std::nullopt : std::optional(found->second);
}

/* CHAN_FREQ usually names MEAS_FREQ_REF as the holder of its frame. */
skw_spectral_frame spectral_frame(const View &bands, size_t row) {
  static const View::Texts names = {"REST", "LSRK",    "LSRD",   "BARY", "GEO",
                                    "TOPO", "GALACTO", "LGROUP", "CMB"};
  static const skw_spectral_frame frames[] = {
      SKW_SPECTRAL_SOURCE,         SKW_SPECTRAL_LSRK,        SKW_SPECTRAL_LSRD,
      SKW_SPECTRAL_BARYCENTRIC,    SKW_SPECTRAL_GEOCENTRIC,  SKW_SPECTRAL_TOPOCENTRIC,
      SKW_SPECTRAL_GALACTOCENTRIC, SKW_SPECTRAL_LOCAL_GROUP, SKW_SPECTRAL_CMB};
  const std::string name = bands.frame("CHAN_FREQ", row, names);
  const size_t code = name.empty() ? bands.integer("MEAS_FREQ_REF", row, -1)
                                   : std::find(names.begin(), names.end(), name) - names.begin();
  return code < names.size() ? frames[code] : SKW_SPECTRAL_UNKNOWN;
}

} // namespace ms
