/* Checking, creating and marking a model column. Call these under the Lock. */
#ifndef SKW_MS_MODEL_H
#define SKW_MS_MODEL_H

#include <casacore/tables/Tables/Table.h>

#include "common.h"

namespace ms {

/* Reading takes no lock, so that any number of runs may share a set. Writing takes the table's. */
casacore::Table open_table(const std::string &name, bool writing,
                           casacore::TSMOption::Option tiles = casacore::TSMOption::Cache);

/* Whole cells, and about a megabyte of visibilities. */
casacore::IPosition tile_for(CellShape shape);

void check_model_column(const casacore::Table &table, const skw_set_info &info,
                        const std::string &column);

/* Returns the table, locked for writing, with every cell of the column defined. */
casacore::Table begin_model_column(const std::string &name, const skw_set_info &info,
                                   const std::string &column);
/* Unlocks the table. Unless the column is complete, its mark stays. */
void end_model_column(casacore::Table &table, const std::string &column, bool complete);

} // namespace ms

#endif
