/* A table's table.lock, on which programs that use casacore take turns.
 *
 * Its locks are POSIX locks, which belong to the process: closing any descriptor of the file drops
 * them all, whoever took them.
 */
#ifndef SKW_MS_LOCK_FILE_H
#define SKW_MS_LOCK_FILE_H

#include <sys/types.h>

#include <string>

namespace ms {

class LockFile {
public:
  /* With a `borrowed` descriptor, which must outlive it, it closes nothing. */
  explicit LockFile(const std::string &folder, int borrowed = -1);
  LockFile(const LockFile &) = delete;
  LockFile &operator=(const LockFile &) = delete;
  ~LockFile();

  /* A descriptor that this process has on a table's lock file, or -1. */
  static int find_descriptor(const std::string &folder);

  /* Does not wait. It succeeds where there is no file, or its file system has no locks. */
  bool take(bool writing);
  void release() const;

  struct Holder {
    pid_t process; /* zero if there is none, or it is not on this host */
    bool writes;
  };
  /* Of a lock that is in the way of writing. It may be this process. */
  Holder holder() const;

  /* A program that locks automatically gives way when it sees that another has asked. */
  void ask();
  void stop_asking();

  /* casacore's counts of rows, columns and changes, which differ once a writer has flushed. */
  std::string note() const;
  void drop_note() const;

private:
  std::string path;
  int file;
  bool owned, asking = false;
};

} // namespace ms

#endif
