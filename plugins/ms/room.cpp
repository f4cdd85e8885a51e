#include "room.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

namespace ms {
namespace {

constexpr uint64_t description_bytes = 1 << 20;

std::string in_megabytes(uint64_t bytes) {
  char text[32];
  (void)snprintf(text, sizeof text, "%.*f MB", bytes >> 20 ? 1 : 3, bytes / 1048576.0);
  return text;
}

uint64_t largest_file() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  (void)getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

/* Closes the file. A file system that cannot allocate ahead is no failure. */
void allocate(int file, uint64_t bytes) {
  if (file < 0)
    return;
  const int cause = fallocate(file, 0, 0, static_cast<off_t>(bytes)) == 0 ? 0 : errno;
  close(file);
  if (cause == ENOSPC || cause == EDQUOT)
    throw std::runtime_error("it needs " + in_megabytes(bytes) + ": " + std::strerror(cause));
}

} // namespace

void check_writable(const std::string &folder) {
  const auto check = [](const std::filesystem::path &path) {
    if (access(path.c_str(), W_OK) != 0 && errno != ENOENT)
      throw std::runtime_error("the set is read-only (" + path.filename().string() + ": " +
                               std::strerror(errno) + ")");
  };
  check(folder);
  for (const auto &entry : std::filesystem::directory_iterator(folder))
    if (entry.path().filename().string().rfind("table.", 0) == 0)
      check(entry.path());
}

void check_file_size(uint64_t bytes) {
  if (bytes > largest_file())
    throw std::runtime_error("it needs a file of " + in_megabytes(bytes) +
                             ", and the limit on file size (ulimit -f) is " +
                             in_megabytes(largest_file()) + ": " + std::strerror(EFBIG));
}

void check_room(const std::string &folder, uint64_t bytes) {
  /* The margin is for the blocks that the file system and casacore add to a column. */
  const uint64_t needed = description_bytes + (bytes ? bytes + bytes / 256 + (128 << 10) : 0);
  struct statvfs disk {};
  const bool known = statvfs(folder.c_str(), &disk) == 0 && disk.f_blocks > 0;
  const uint64_t free = uint64_t{disk.f_bavail} * disk.f_frsize;
  if (known && free < needed)
    throw std::runtime_error("it needs " + in_megabytes(needed) + ", and the disk has " +
                             in_megabytes(free) + " free: " + std::strerror(ENOSPC));
  allocate(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600),
           std::min(needed, largest_file()));
}

void fill_holes(const std::string &path) {
  const uint64_t bytes = std::filesystem::file_size(path);
  allocate(open(path.c_str(), O_WRONLY | O_CLOEXEC), bytes);
}

} // namespace ms
