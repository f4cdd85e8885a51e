/* UVFITS, as AIPS memo 117 defines it. The functions are those of skw_format.
 *
 * Each IF of each frequency set-up is a window, and row `group * if_count + IF` is that IF of that
 * group. Sources with other frequency offsets have windows of their own. UVW and visibilities have
 * the same signs as in a MeasurementSet.
 */
#ifndef SKW_VIS_FORMATS_UVFITS_H
#define SKW_VIS_FORMATS_UVFITS_H

#include "skyweft/reader.h"

skw_status skw_uvfits_open(const skw_services *services, const char *path, skw_set **set,
                           const skw_set_info **info);
void skw_uvfits_close(skw_set *set);
skw_status skw_uvfits_keys(skw_set *set, uint64_t first_row, size_t rows, skw_row_key *keys);
skw_status skw_uvfits_read(skw_set *set, const skw_chunk *chunk, const skw_rows *rows);

skw_status skw_uvfits_create(const skw_services *services, const char *path,
                             const skw_set_info *info, skw_new_set **set);
skw_status skw_uvfits_append(skw_new_set *set, const skw_chunk *chunk, const skw_rows *rows);
skw_status skw_uvfits_finish(skw_new_set *set, int keep);

#endif
