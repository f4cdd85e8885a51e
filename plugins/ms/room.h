/* Making sure of room on the disk before casacore needs it.
 *
 * casacore writes from destructors, where a full disk ends the process.
 */
#ifndef SKW_MS_ROOM_H
#define SKW_MS_ROOM_H

#include <cstdint>
#include <string>

namespace ms {

void check_writable(const std::string &folder);
/* Against the process's limit on the size of a file. */
void check_file_size(uint64_t bytes);

/* For so many bytes, and for the table's description to be written after them. It is tried by a
 * real allocation, which quotas see too, and given back. */
void check_room(const std::string &folder, uint64_t bytes);

/* Gives a file the room for its holes. */
void fill_holes(const std::string &path);

} // namespace ms

#endif
