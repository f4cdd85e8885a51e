#include "tiles.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include <casacore/casa/IO/BucketFile.h>
#include <casacore/tables/DataMan/TSMCube.h>
#include <casacore/tables/DataMan/TSMFile.h>
#include <casacore/tables/DataMan/TiledStMan.h>

namespace ms {
namespace {

/* Reading a gap of this many bytes costs about as much as another system call. */
constexpr size_t max_gap = 4096;
constexpr size_t max_span = size_t{1} << 18;

/* Only a cube's subclasses are told where it is stored. */
struct CubeStorage : casacore::TSMCube {
  static std::string file_name(const TSMCube &cube) {
    return (cube.*&CubeStorage::filePtr_p)->bucketFile()->name();
  }
  static uint64_t offset(const TSMCube &cube) {
    return cube.*&CubeStorage::fileOffset_p;
  }
};

void transfer(const Tiles::Cube &cube, uint64_t offset, char *bytes, size_t count, bool writing) {
  while (count > 0) {
    const auto at = static_cast<off_t>(offset);
    const ssize_t done =
        writing ? pwrite(cube.file, bytes, count, at) : pread(cube.file, bytes, count, at);
    if (done < 0 && errno == EINTR)
      continue;
    if (done <= 0)
      throw std::runtime_error(cube.file_name + ": " +
                               (done < 0 ? std::strerror(errno) : "the file is cut short"));
    bytes += done;
    offset += done;
    count -= done;
  }
}

void unpack_bits(const char *packed, size_t first, size_t count, char *flags) {
  static const auto spread = [] {
    std::array<std::array<char, 8>, 256> table{};
    for (unsigned byte = 0; byte < 256; byte++)
      for (unsigned bit = 0; bit < 8; bit++)
        table[byte][bit] = static_cast<char>(byte >> bit & 1);
    return table;
  }();
  const auto *bytes = reinterpret_cast<const unsigned char *>(packed);
  const size_t end = first + count;
  for (; first < end && first % 8 != 0; first++)
    *flags++ = spread[bytes[first / 8]][first % 8];
  for (; first + 8 <= end; first += 8, flags += 8)
    std::memcpy(flags, spread[bytes[first / 8]].data(), 8);
  for (; first < end; first++)
    *flags++ = spread[bytes[first / 8]][first % 8];
}

/* Rows of a chunk that lie close together in one layer of tiles. */
struct Span {
  const Tiles::Place *places;
  size_t count, item_bits;
  char *cells;
  bool writing;

  const Tiles::Cube &cube() const {
    return *places->cube;
  }
  size_t stored_rows() const {
    return places[count - 1].row - places->row + 1;
  }

  /* Between item `stored` of the buffer and item `item` of the cells. */
  void copy(char *buffer, size_t stored, size_t item, size_t items) const {
    const size_t size = item_bits / 8;
    if (item_bits == 1)
      unpack_bits(buffer, stored, items, cells + item);
    else if (writing)
      std::memcpy(buffer + stored * size, cells + item * size, items * size);
    else
      std::memcpy(cells + item * size, buffer + stored * size, items * size);
  }

  void copy_tile(char *buffer, size_t skip, size_t correlation, size_t channel) const {
    const CellShape cell = cube().cell, tile = cube().tile;
    size_t width = std::min(tile.correlations, cell.correlations - correlation);
    size_t lines = cell.channels ? std::min(tile.channels, cell.channels - channel) : 1;
    if (tile.correlations == cell.correlations) {
      width *= lines;
      lines = 1;
    }
    for (size_t i = 0; i < count; i++)
      for (size_t line = 0; line < lines; line++)
        copy(buffer, skip + (places[i].row - places->row) * tile.size() + line * tile.correlations,
             i * cell.size() + (channel + line) * cell.correlations + correlation, width);
  }

  void move_tile(uint64_t number, size_t correlation, size_t channel) const {
    const size_t row_bits = cube().tile.size() * item_bits;
    const size_t first_bit = places->row % cube().tile_rows * row_bits, skip = first_bit % 8;
    const uint64_t offset = cube().offset + number * cube().tile_bytes + first_bit / 8;
    const size_t bytes = (skip + stored_rows() * row_bits + 7) / 8;
    const bool as_stored = cube().tile == cube().cell && stored_rows() == count;
    if (as_stored && item_bits > 1)
      return transfer(cube(), offset, cells, bytes, writing);

    thread_local std::vector<char> buffer;
    buffer.resize(std::max(buffer.size(), bytes));
    if (writing)
      copy_tile(buffer.data(), skip, correlation, channel);
    transfer(cube(), offset, buffer.data(), bytes, writing);
    if (as_stored)
      copy(buffer.data(), skip, 0, count * cube().cell.size());
    else if (!writing)
      copy_tile(buffer.data(), skip, correlation, channel);
  }

  void move() const {
    const CellShape cell = cube().cell, tile = cube().tile;
    const size_t across = (cell.correlations + tile.correlations - 1) / tile.correlations;
    const size_t down = cell.channels ? (cell.channels + tile.channels - 1) / tile.channels : 1;
    uint64_t number = places->row / cube().tile_rows * across * down;
    for (size_t y = 0; y < down; y++)
      for (size_t x = 0; x < across; x++)
        move_tile(number++, x * tile.correlations, y * tile.channels);
  }
};

size_t span_length(const Tiles::Place *places, size_t count, size_t item_bits, bool writing) {
  const Tiles::Cube &cube = *places->cube;
  const size_t row_bits = cube.tile.size() * item_bits;
  const uint64_t longest_step = 1 + (writing ? 0 : 8 * max_gap / row_bits);
  const uint64_t end = std::min((places->row / cube.tile_rows + 1) * cube.tile_rows,
                                places->row + 8 * max_span / row_bits);
  size_t length = 1;
  while (length < count && places[length].cube == &cube && places[length].row < end &&
         places[length].row - places[length - 1].row - 1 < longest_step)
    length++;
  return length;
}

CellShape leading_axes(const casacore::IPosition &axes) {
  return {static_cast<size_t>(axes[0]), axes.size() == 3 ? static_cast<size_t>(axes[1]) : 0};
}

} // namespace

std::unique_ptr<Tiles> Tiles::open(casacore::DataManager *manager, size_t item_bits,
                                   bool writable) {
  auto *tiled = dynamic_cast<casacore::TiledStMan *>(manager);
  if (!tiled || tiled->ncolumn() != 1 || tiled->multiFile() ||
      tiled->asBigEndian() != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
    return nullptr;
  const std::string kind = tiled->dataManagerType();
  if (kind != "TiledColumnStMan" && kind != "TiledShapeStMan")
    return nullptr;
  auto tiles = std::make_unique<Tiles>(tiled, item_bits, writable);
  if (kind == "TiledColumnStMan")
    tiles->only_cube = tiles->describe(tiled->singleHypercube());
  return tiles;
}

Tiles::Tiles(casacore::TiledStMan *tiled, size_t bits, bool write)
    : manager(tiled), item_bits(bits), writable(write) {}

Tiles::~Tiles() {
  for (const auto &entry : cubes)
    close(entry.second.file);
}

/* Null for the cube of undefined cells, which has no axes. */
const Tiles::Cube *Tiles::describe(const casacore::TSMCube *cube) {
  const auto known = cubes.find(cube);
  if (known != cubes.end())
    return &known->second;
  const casacore::IPosition &tile = cube->tileShape();
  if (tile.size() < 2 || tile.size() > 3 || tile.product() <= 0)
    return nullptr;
  Cube described{-1,
                 CubeStorage::file_name(*cube),
                 CubeStorage::offset(*cube),
                 cube->bucketSize(),
                 leading_axes(cube->cubeShape()),
                 leading_axes(tile),
                 static_cast<size_t>(tile.last())};
  described.file = ::open(described.file_name.c_str(), (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC);
  if (described.file < 0)
    throw std::runtime_error(described.file_name + ": " + std::strerror(errno));
  /* Threads take turns along the file, and each would otherwise wait for short reads. */
  (void)posix_fadvise(described.file, 0, 0, POSIX_FADV_SEQUENTIAL);
  return &cubes.emplace(cube, described).first->second;
}

bool Tiles::locate(const skw_chunk &chunk, CellShape shape, std::vector<Place> &places) {
  if (only_cube) {
    for (size_t i = 0; i < chunk.rows; i++)
      places[i] = {only_cube, chunk.row_numbers[i]};
    return only_cube->cell == shape;
  }
  const Lock lock;
  casacore::IPosition position;
  for (size_t i = 0; i < chunk.rows; i++) {
    const Cube *cube = describe(manager->getHypercube(chunk.row_numbers[i], position));
    if (!cube || !(cube->cell == shape))
      return false;
    places[i] = {cube, static_cast<uint64_t>(position.last())};
  }
  return true;
}

bool Tiles::move(const skw_chunk &chunk, CellShape shape, char *cells, bool writing) {
  std::vector<Place> places(chunk.rows);
  if (!locate(chunk, shape, places))
    return false;
  const size_t cell_bytes = shape.size() * ((item_bits + 7) / 8);
  for (size_t first = 0, count = 0; first < chunk.rows; first += count) {
    count = span_length(&places[first], chunk.rows - first, item_bits, writing);
    Span{&places[first], count, item_bits, cells + first * cell_bytes, writing}.move();
  }
  return true;
}

} // namespace ms
