/* What the keywords and subtables of a MeasurementSet say. */
#ifndef SKW_MS_METADATA_H
#define SKW_MS_METADATA_H

#include "tables.h"

namespace ms {

class Metadata {
public:
  /* All but the number of rows, and the columns. */
  void read(const Tables &tables);
  void set_columns(const Tables &tables, std::vector<skw_column> listed);

  skw_set_info info{};

private:
  void read_windows(const Tables &tables);
  void read_stations(const Tables &tables);
  void read_main_table(const Tables &tables);
  void check_frequency_offsets(const Tables &tables);
  void compare_parts(const Tables &tables);
  /* In fields.cpp. */
  void read_fields(const Tables &tables);
  void read_sources(const Tables &tables);
  /* In feeds.cpp. */
  void read_feeds(const Tables &tables);

  std::vector<skw_station> stations;
  std::vector<skw_field> fields;
  std::vector<skw_field_notes> field_notes;
  std::vector<skw_window> windows;
  std::vector<skw_spectral_frame> spectral_frames;
  std::vector<std::vector<double>> frequencies, widths;
  std::vector<double> rest_frequencies;
  std::vector<skw_column> columns;
  std::vector<std::string> units;
  std::vector<const char *> unit_texts;
};

} // namespace ms

#endif
