#include "store.h"

#include <link.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <map>
#include <optional>
#include <utility>

#include <casacore/tables/Tables/PlainTable.h>
#include <casacore/tables/Tables/Table.h>
#include <casacore/tables/Tables/TableInfo.h>
#include <casacore/tables/Tables/TableLock.h>

#include "columns.h"
#include "layout.h"
#include "lock_file.h"

namespace ms {
namespace {

using casacore::FileLocker;
using casacore::Table;
using casacore::TableLock;

/* Each open table costs memory too, and the latest few have large caches. */
constexpr size_t max_open = 64, max_busy = 4;

struct Registry {
  std::map<std::string, std::weak_ptr<Store>> all;
  std::vector<Store *> open; /* the one that was used last comes last */
  /* Tables that could not be flushed. Their destructors would try again, and end the process. */
  std::vector<Table> abandoned;
};

Registry &registry() {
  static auto *const only = new Registry;
  return *only;
}

/* At most: casacore opens each file once, and we open those of tiles once more. */
size_t count_files(const std::string &folder) {
  size_t count = 0;
  for (const auto &entry : std::filesystem::directory_iterator(folder)) {
    const std::string file = entry.path().filename();
    count += (file.rfind("table.", 0) == 0) + (file.find("_TSM") != std::string::npos);
  }
  return count;
}

/* The name under which another part of the program has the table open in our casacore. */
std::optional<std::string> name_in_program(const std::string &key) {
  for (const casacore::String &name : casacore::PlainTable::tableCache().getTableNames()) {
    const auto is_ours = [&](const Store *store) { return store->name == name.c_str(); };
    std::error_code gone;
    if (std::none_of(registry().open.begin(), registry().open.end(), is_ours) &&
        std::filesystem::equivalent(name.c_str(), key, gone))
      return name;
  }
  return std::nullopt;
}

/* Python wheels bring their own. */
bool has_other_casacore() {
  int copies = 0;
  const auto count = [](dl_phdr_info *library, size_t, void *total) {
    *static_cast<int *>(total) += std::strstr(library->dlpi_name, "libcasa_tables") != nullptr;
    return 0;
  };
  dl_iterate_phdr(count, &copies);
  return copies > 1;
}

bool is_lock_of_ours(const std::string &folder) {
  return std::any_of(registry().open.begin(), registry().open.end(), [&](const Store *store) {
    std::error_code gone;
    return std::filesystem::equivalent(store->name + "/table.lock", folder + "/table.lock", gone);
  });
}

} // namespace

struct Store::Opened {
  std::optional<LockFile> lock_file;
  std::vector<Use> sources;
  Table table;
  std::unique_ptr<Columns> columns;
  std::string note; /* of the lock file, when the table was last up to date */
  bool uncached = false;
  bool shared = false, had_read_lock = false, had_write_lock = false;
  bool in_other_casacore = false; /* which the program has loaded beside ours */

  /* Leaves a shared table with the locks that it had, or with a read lock if reading needs one. */
  void restore_locks(bool still_reading) {
    if (had_write_lock)
      return;
    const bool keeps = had_read_lock || (still_reading && table.lockOptions().readLocking());
    if (table.hasLock(FileLocker::Write) || !keeps)
      table.unlock();
    if (keeps && !table.hasLock(FileLocker::Read))
      table.lock(FileLocker::Read, 1);
  }
};

/* One call's wait for locks. */
class Store::Wait {
public:
  Wait(const Caller &who, unsigned how) : caller(who), access(how) {}

  void on(Store &blocker) const {
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    LockFile::Holder holder{};
    if (blocker.opened) {
      blocker.opened->lock_file->ask();
      holder = blocker.opened->lock_file->holder();
    }
    /* Opening a table again may well meet another rank of the same job. */
    if (seconds > (access == reading ? 10 : 0.2) && !blocker.announced)
      announce(blocker, holder);
    /* A table that was left open for reading may never be closed. */
    if (holder.writes || blocker.users || blocker.writer)
      last_writer = seconds;
    if (seconds - last_writer > long_wait)
      throw std::runtime_error("another program has the set open, and holds its lock for reading");
    /* Locks that are taken in order of name cannot form a circle, but others know no such order. */
    for (Store *held : registry().open)
      if (held->writer == &caller && !held->users &&
          (held->key > blocker.key || seconds > long_wait))
        held->unlock();
  }

private:
  using Clock = std::chrono::steady_clock;
  static constexpr double long_wait = 30;

  void announce(Store &blocker, LockFile::Holder holder) const {
    blocker.announced = true;
    caller.warn(std::string("waiting for the ") + (holder.writes ? "write " : "") + "lock that " +
                (holder.process ? "process " + std::to_string(holder.process) : "another program") +
                " holds on " + blocker.name);
  }

  const Caller &caller;
  unsigned access;
  Clock::time_point start = Clock::now();
  mutable double last_writer = 0;
};

Use::Use(Store &used) : store(&used) {
  store->users++;
}

Use::~Use() {
  if (!store)
    return;
  const Lock lock;
  if (--store->users == 0 && store->opened->uncached)
    store->close();
}

std::shared_ptr<Store> Store::find(const std::string &name) {
  const std::string key = std::filesystem::weakly_canonical(name);
  std::shared_ptr<Store> store = registry().all[key].lock();
  if (store)
    return store;
  store = std::make_shared<Store>(name, key);
  const Layout layout = read_layout(name);
  store->is_selection = layout.is_selection;
  for (const std::string &source : layout.sources)
    store->sources.push_back(find(source));
  registry().all[key] = store;
  return store;
}

Store::Store(std::string given, std::string canonical)
    : name(std::move(given)), key(std::move(canonical)) {}

Store::~Store() {
  close();
  registry().all.erase(key);
}

Table &Store::table() const {
  return opened->table;
}

const LockFile &Store::lock_file() const {
  return *opened->lock_file;
}

bool Store::is_shared() const {
  return opened->shared;
}

Columns &Store::columns() {
  if (!opened->columns)
    opened->columns = std::make_unique<Columns>(opened->table, tiles_agree, opened->shared);
  return *opened->columns;
}

Use Store::use(const Caller &caller, unsigned access) {
  constexpr useconds_t pause_us = 20000;
  for (const Wait wait(caller, access);; usleep(pause_us)) {
    {
      const Lock lock;
      Store *blocker = enter(caller, access);
      if (!blocker)
        return Use(*this);
      wait.on(*blocker);
    }
    caller.check_cancelled();
  }
}

/* Whether the table will do as it is open, if no other process has changed it. */
bool Store::serves(unsigned access) const {
  if (!opened || opened->table.isNull())
    return false;
  if (opened->shared)
    return true;
  if (!(access & writing))
    return !opened->uncached || access & uncached;
  return opened->table.isWritable() && opened->uncached == bool(access & uncached);
}

Store *Store::enter(const Caller &caller, unsigned access) {
  if (access & writing && writer && writer != &caller)
    return this;
  /* While this process holds the lock, no other has changed anything. */
  if (!serves(access) || (access & (up_to_date | writing) && !writer)) {
    std::vector<Use> behind;
    for (const auto &source : sources) {
      const bool follows = access & writing && Table::isWritable(source->name);
      if (Store *blocker = source->enter(caller, follows ? writing : up_to_date))
        return blocker;
      behind.emplace_back(*source);
    }
    if (!opened)
      start_opening(caller);
    try {
      if (Store *blocker = opened->shared ? enter_shared(access) : enter_own(caller, access))
        return blocker;
    } catch (...) {
      if (!users)
        close();
      throw;
    }
    opened->sources.swap(behind);
    announced = false;
    if (access & writing) {
      writer = &caller;
      turns++;
    }
  }
  mark_as_latest();
  return nullptr;
}

/* casacore cannot follow a table that gains a column, so one that has changed is opened anew. Both
 * opening and closing drop the process's lock. */
Store *Store::enter_own(const Caller &caller, unsigned access) {
  for (;;) {
    if (!opened->lock_file->take(access & writing || writer))
      return this;
    if (serves(access) && opened->note == opened->lock_file->note())
      break;
    if (opened->table.isNull()) {
      opened->note = opened->lock_file->note();
      opened->uncached = access & uncached;
      /* When it extends a file, casacore writes out whatever else a longer buffer holds. */
      const casacore::TSMOption tiles(
          opened->uncached ? casacore::TSMOption::Buffer : casacore::TSMOption::Cache, 1);
      opened->table = Table(name, TableLock(TableLock::UserNoReadLocking),
                            access & writing ? Table::Update : Table::Old, tiles);
      /* Or casacore would empty table.info and write it again, unchanged, if it lived so long. */
      if (access & writing)
        opened->table.tableInfo().flush("/dev/null");
      continue;
    }
    if (!writer)
      opened->lock_file->release();
    if (!vacate())
      return this;
    start_opening(caller);
    if (opened->shared)
      return enter_shared(access);
  }
  if (!(access & writing))
    opened->lock_file->release();
  else if (!opened->table.lock(FileLocker::Write, 1))
    throw std::runtime_error("its file system does not let it be locked");
  if (access & writing && std::exchange(opened->in_other_casacore, false))
    caller.warn("this program has the set open with another copy of casacore, which will see the "
                "model only once it has closed the set and opened it again");
  return nullptr;
}

Store *Store::enter_shared(unsigned access) {
  Table &shared = opened->table;
  if (access & writing)
    shared.reopenRW();
  const FileLocker::LockType type = access & writing ? FileLocker::Write : FileLocker::Read;
  if (!shared.hasLock(type) && !shared.lock(type, 1))
    return this;
  opened->lock_file->stop_asking();
  if (shared.isWritable() && shared.hasLock(FileLocker::Write))
    shared.flush();
  if (!(access & writing))
    opened->restore_locks(true);
  return nullptr;
}

void Store::start_opening(const Caller &caller) {
  files = count_files(name);
  make_room(caller);
  auto fresh = std::make_unique<Opened>();
  const auto other = name_in_program(key);
  const int descriptor = other || has_other_casacore() ? LockFile::find_descriptor(name) : -1;
  if (other) {
    fresh->shared = true;
    fresh->table = Table(*other);
    fresh->had_read_lock = fresh->table.hasLock(FileLocker::Read);
    fresh->had_write_lock = fresh->table.hasLock(FileLocker::Write);
  } else if (descriptor >= 0 && !is_lock_of_ours(name)) {
    /* We could not flush its data, and would take its lock from it unnoticed. */
    const LockFile::Holder holder = LockFile(name, descriptor).holder();
    if (holder.writes && holder.process == getpid())
      throw std::runtime_error("this program holds the write lock of " + name +
                               " with another copy of casacore; unlock or close that table first");
    fresh->in_other_casacore = true;
  }
  fresh->lock_file.emplace(name, fresh->shared ? descriptor : -1);
  registry().open.push_back(this);
  opened = std::move(fresh);
}

/* Half of the process's descriptors are left to the rest of it. */
void Store::make_room(const Caller &caller) const {
  rlimit limit{};
  (void)getrlimit(RLIMIT_NOFILE, &limit);
  const std::vector<Store *> &open = registry().open;
  for (;;) {
    size_t total = files;
    for (const Store *store : open)
      total += store->files;
    const auto idle = std::find_if(open.begin(), open.end(), [&](const Store *store) {
      return !store->users && (!store->writer || store->writer == &caller);
    });
    if (idle == open.end() || (total <= limit.rlim_cur / 2 && open.size() < max_open))
      return;
    (*idle)->vacate();
  }
}

void Store::mark_as_latest() {
  std::vector<Store *> &open = registry().open;
  if (open.back() != this) {
    const auto place = std::find(open.begin(), open.end(), this);
    std::rotate(place, place + 1, open.end());
  }
  if (open.size() > max_busy)
    if (const auto &columns = open[open.size() - 1 - max_busy]->opened->columns)
      columns->set_busy(false);
  if (opened->columns)
    opened->columns->set_busy(true);
}

/* Closes the table unless it is in use. An idle table that is made from it is no such use. */
bool Store::vacate() {
  const std::vector<Store *> open = registry().open;
  const auto is_this = [&](const auto &source) { return source.get() == this; };
  for (Store *other : open)
    if (std::any_of(other->sources.begin(), other->sources.end(), is_this))
      other->vacate();
  if (users)
    return false;
  unlock();
  close();
  return true;
}

/* A table that is closed with its lock held is written once more, by a destructor. */
void Store::unlock() {
  if (!std::exchange(writer, nullptr))
    return;
  try {
    opened->table.flush();
  } catch (const std::exception &) {
    registry().abandoned.push_back(opened->table);
    opened->lock_file->release();
    throw;
  }
  opened->note = opened->lock_file->note();
  if (opened->shared)
    opened->restore_locks(true);
  else
    opened->table.unlock();
  for (const auto &source : sources)
    source->unlock();
}

void Store::unlock_all(const Caller &caller) {
  const Lock lock;
  for (const bool is_source : {false, true})
    for (Store *store : registry().open)
      if (store->writer == &caller && (is_source || !store->sources.empty()))
        store->unlock();
}

void Store::close() noexcept {
  if (!opened)
    return;
  try {
    unlock();
    if (opened->shared)
      opened->restore_locks(false);
  } catch (const std::exception &) { /* the column is still marked as incomplete */
  }
  std::vector<Store *> &open = registry().open;
  open.erase(std::find(open.begin(), open.end(), this));
  opened.reset();
}

} // namespace ms
