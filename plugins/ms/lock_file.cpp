#include "lock_file.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

namespace ms {
namespace {

/* The file starts with a list of those who wait, in big-endian numbers. The note follows it. */
struct Requests {
  uint32_t count, first_process, first_host;
};
constexpr off_t note_at = 260;

/* The first byte stands for the table's contents. */
struct flock on_contents(short type) {
  struct flock lock {};
  lock.l_type = type;
  lock.l_len = 1;
  return lock;
}

/* A failure only means that nobody hears. */
template <typename Item> bool offer(int file, const Item &item, off_t at) {
  return pwrite(file, &item, sizeof item, at) == sizeof item;
}

} // namespace

LockFile::LockFile(const std::string &folder, int borrowed)
    : path(folder + "/table.lock"), file(borrowed), owned(borrowed < 0) {}

LockFile::~LockFile() {
  stop_asking();
  if (owned && file >= 0)
    close(file);
}

int LockFile::find_descriptor(const std::string &folder) {
  struct stat wanted {};
  if (stat((folder + "/table.lock").c_str(), &wanted) != 0)
    return -1;
  std::error_code absent;
  for (const auto &entry : std::filesystem::directory_iterator("/proc/self/fd", absent)) {
    const int number = std::stoi(entry.path().filename());
    struct stat found {};
    if (fstat(number, &found) == 0 && found.st_ino == wanted.st_ino &&
        found.st_dev == wanted.st_dev)
      return number;
  }
  return -1;
}

bool LockFile::take(bool writing) {
  for (const int mode : {O_RDWR, O_RDONLY})
    if (file < 0)
      file = open(path.c_str(), mode | O_CLOEXEC);
  const struct flock lock = on_contents(writing ? F_WRLCK : F_RDLCK);
  if (file >= 0 && fcntl(file, F_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES))
    return false;
  stop_asking();
  return true;
}

void LockFile::release() const {
  const struct flock lock = on_contents(F_UNLCK);
  if (file >= 0)
    (void)fcntl(file, F_SETLK, &lock);
}

/* Unlike F_GETLK, this query sees the process's own locks. */
LockFile::Holder LockFile::holder() const {
  struct flock lock = on_contents(F_WRLCK);
  if (file < 0 || fcntl(file, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
    return {0, false};
  return {std::max<pid_t>(lock.l_pid, 0), lock.l_type == F_WRLCK};
}

void LockFile::ask() {
  Requests found{};
  if (pread(file, &found, sizeof found, 0) == sizeof found && found.count == 0)
    asking = offer(file, Requests{htonl(1), htonl(getpid()), 0}, 0);
}

void LockFile::stop_asking() {
  Requests found{};
  if (asking && pread(file, &found, sizeof found, 0) == sizeof found && found.count == htonl(1) &&
      found.first_process == htonl(getpid()))
    offer(file, Requests{}, 0);
  asking = false;
}

std::string LockFile::note() const {
  char bytes[4096];
  const ssize_t length = pread(file, bytes, sizeof bytes, note_at);
  return {bytes, static_cast<size_t>(std::max<ssize_t>(length, 0))};
}

/* The note starts with its length. */
void LockFile::drop_note() const {
  offer(file, uint32_t{0}, note_at);
}

} // namespace ms
