/* Direct access to a column that casacore stores in tiles.
 *
 * casacore says where each row lies; the bytes then go between the file and the caller's array with
 * pread and pwrite. So threads work at once, and neither time nor memory depends on a tile cache.
 */
#ifndef SKW_MS_TILES_H
#define SKW_MS_TILES_H

#include <map>
#include <memory>
#include <vector>

#include "common.h"

namespace casacore {
class DataManager;
class TiledStMan;
class TSMCube;
} // namespace casacore

namespace ms {

class Tiles {
public:
  /* Null unless the manager keeps one column in plain tiled files of this machine's byte order.
   * `item_bits` is 1 for flags, which come out as a byte each. */
  static std::unique_ptr<Tiles> open(casacore::DataManager *manager, size_t item_bits,
                                     bool writable);
  Tiles(casacore::TiledStMan *tiled, size_t bits, bool write);
  Tiles(const Tiles &) = delete;
  Tiles &operator=(const Tiles &) = delete;
  ~Tiles();

  /* False, with nothing moved, if a cell is undefined or has another shape. */
  bool move(const skw_chunk &chunk, CellShape shape, char *cells, bool writing);

  struct Cube {
    int file;
    std::string file_name;
    uint64_t offset, tile_bytes;
    CellShape cell, tile;
    size_t tile_rows;
  };
  struct Place {
    const Cube *cube;
    uint64_t row;
  };

private:
  const Cube *describe(const casacore::TSMCube *cube);
  bool locate(const skw_chunk &chunk, CellShape shape, std::vector<Place> &places);

  casacore::TiledStMan *manager;
  size_t item_bits;
  bool writable;
  const Cube *only_cube = nullptr; /* if it holds every row, in order */
  std::map<const casacore::TSMCube *, Cube> cubes;
};

} // namespace ms

#endif
