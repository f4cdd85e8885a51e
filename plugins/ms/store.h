/* A table on disk, which all the sets of the process share.
 *
 * It is open only while there is room, so that any number of them fit the limit on open files.
 * Opening waits for a writer in another process; reading then holds no lock.
 */
#ifndef SKW_MS_STORE_H
#define SKW_MS_STORE_H

#include <memory>
#include <vector>

#include "common.h"

namespace casacore {
class Table;
}

namespace ms {

class Columns;
class LockFile;
class Use;

/* A sum of these says how a table is to be used. */
enum Access : unsigned {
  reading = 0,
  up_to_date = 1, /* with all that other processes have written */
  writing = 2,    /* up to date, and locked until Store::unlock_all */
  uncached = 4    /* casacore reads no whole tiles, and extends files without filling them */
};

class Store {
public:
  /* Call it under the Lock, and release what it returns under the Lock too. */
  static std::shared_ptr<Store> find(const std::string &name);
  Store(std::string given, std::string canonical);
  ~Store();

  /* Call it without the Lock, since it may wait. */
  Use use(const Caller &caller, unsigned access = reading);
  /* Flushes and unlocks whatever the caller has been writing. */
  static void unlock_all(const Caller &caller);

  /* These are for use under the Lock, while there is a Use. */
  casacore::Table &table() const;
  Columns &columns();
  const LockFile &lock_file() const;
  void unlock();
  /* The program that called us has it open too, and shares casacore's caches with us. */
  bool is_shared() const;

  const std::string name;
  bool is_selection = false;
  std::vector<std::shared_ptr<Store>> sources; /* see Layout */
  bool tiles_agree = true;                     /* read past casacore, they give what it gives */
  uint64_t turns = 0;                          /* how often it has been locked for writing */

private:
  friend class Use;
  class Wait;
  struct Opened;

  /* Returns the table whose lock is in the way, if any. */
  Store *enter(const Caller &caller, unsigned access);
  Store *enter_own(const Caller &caller, unsigned access);
  Store *enter_shared(unsigned access);
  bool serves(unsigned access) const;
  bool vacate();
  void start_opening(const Caller &caller);
  void make_room(const Caller &caller) const;
  void mark_as_latest();
  void close() noexcept;

  const std::string key;
  std::unique_ptr<Opened> opened;
  size_t users = 0, files = 0;
  const Caller *writer = nullptr;
  bool announced = false; /* the present wait for it */
};

/* Keeps a table open. */
class Use {
public:
  explicit Use(Store &used); /* under the Lock */
  Use(Use &&other) noexcept : store(other.store) {
    other.store = nullptr;
  }
  ~Use();

  Store *operator->() const {
    return store;
  }

private:
  Store *store;
};

} // namespace ms

#endif
