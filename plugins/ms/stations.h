/* The tables that describe phased-array stations. */
#ifndef SKW_MS_STATIONS_H
#define SKW_MS_STATIONS_H

#include "tables.h"

namespace ms {

/* Owns what `layouts` points to. */
class Stations {
public:
  Stations(const Tables &tables, const skw_set_info &info, const std::string &column);
  Stations(const Stations &) = delete;
  Stations &operator=(const Stations &) = delete;

  skw_station_layouts layouts{};

private:
  using Elements = std::vector<skw_array_element>;
  struct Station {
    View::Numbers axes;
    Elements elements, tile;
  };

  void read_lofar(const View &table, const View &antennas, const skw_set_info &info);
  void read_phased_array(const View &table, const skw_set_info &info);
  void read_mwa(const View &table, const skw_set_info &info);
  void read_steering(const Tables &tables, const skw_set_info &info, const std::string &column);

  std::vector<Station> stations;
  std::vector<skw_station_layout> views;
  std::vector<skw_field_steering> fields;
};

} // namespace ms

#endif
