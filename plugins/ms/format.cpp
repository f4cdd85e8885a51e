/* The module's table. No exception passes it. */
#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

#include "create.h"
#include "gains.h"
#include "image.h"
#include "set.h"

struct skw_set {
  const skw_services *services;
  ms::Set set;
};

struct skw_new_set {
  const skw_services *services;
  ms::NewSet set;
};

namespace {

/* casacore throws wherever it looks for its settings if HOME is unset, as it is for a service. */
__attribute__((constructor)) void ensure_home() {
  if (getenv("HOME"))
    return;
  const passwd *user = getpwuid(getuid());
  (void)setenv("HOME", user && user->pw_dir ? user->pw_dir : "/", 0);
}

template <typename Work>
skw_status attempt(const skw_services *services, skw_status failure, Work work) noexcept {
  static const bool has_proc = access("/proc/meminfo", R_OK) == 0;
  if (!has_proc)
    return services->fail(failure,
                          "casacore crashes unless it can read /proc/meminfo: mount /proc");
  try {
    work();
    return SKW_OK;
  } catch (const ms::Cancelled &) {
    return services->fail(SKW_ERROR_CANCELLED, "interrupted");
  } catch (const std::bad_alloc &) {
    return services->fail(SKW_ERROR_MEMORY, "out of memory");
  } catch (const std::exception &error) {
    return services->fail(failure, "%s", error.what());
  }
}

skw_status open_set(const skw_services *services, const char *path, skw_set **set,
                    const skw_set_info **info) {
  return attempt(services, SKW_ERROR_INPUT, [&] {
    *set = new skw_set{services, ms::Set(services, path)};
    *info = &(*set)->set.info();
  });
}

void close_set(skw_set *set) {
  delete set;
}

skw_status read_keys(skw_set *set, uint64_t first_row, size_t rows, skw_row_key *keys) {
  return attempt(set->services, SKW_ERROR_INPUT, [&] { set->set.keys(first_row, rows, keys); });
}

skw_status read_rows(skw_set *set, const skw_chunk *chunk, const skw_rows *rows) {
  return attempt(set->services, SKW_ERROR_INPUT, [&] { set->set.read(*chunk, *rows); });
}

skw_status check_column(skw_set *set, const char *column) {
  return attempt(set->services, SKW_ERROR_OUTPUT, [&] { set->set.check_column(column); });
}

skw_status begin_column(skw_set *set, const char *column) {
  return attempt(set->services, SKW_ERROR_OUTPUT, [&] { set->set.begin_column(column); });
}

skw_status write_column(skw_set *set, const skw_chunk *chunk, const skw_complex *cells) {
  return attempt(set->services, SKW_ERROR_OUTPUT, [&] { set->set.write_column(*chunk, cells); });
}

skw_status end_column(skw_set *set) {
  return attempt(set->services, SKW_ERROR_OUTPUT, [&] { set->set.end_column(); });
}

skw_status pause_column(skw_set *set) {
  return attempt(set->services, SKW_ERROR_OUTPUT, [&] { set->set.pause_column(); });
}

skw_status limit_column(skw_set *set, const skw_column_extent *extent) {
  return attempt(set->services, SKW_ERROR_OUTPUT, [&] { set->set.limit_column(extent); });
}

skw_status check_unchanged(skw_set *set) {
  return attempt(set->services, SKW_ERROR_INPUT, [&] { set->set.check_unchanged(); });
}

skw_status check_pointing(skw_set *set, const uint8_t *fields) {
  return attempt(set->services, SKW_ERROR_INPUT, [&] { set->set.check_pointing(fields); });
}

skw_status read_stations(skw_set *set, const char *column, const skw_station_layouts **layouts) {
  return attempt(set->services, SKW_ERROR_INPUT, [&] { *layouts = &set->set.stations_of(column); });
}

skw_status create_set(const skw_services *services, const char *path, const skw_set_info *info,
                      skw_new_set **set) {
  const ms::Lock lock;
  return attempt(services, SKW_ERROR_OUTPUT, [&] {
    *set = new skw_new_set{services, ms::NewSet(path, *info)};
  });
}

skw_status append_rows(skw_new_set *set, const skw_chunk *chunk, const skw_rows *rows) {
  const ms::Lock lock;
  return attempt(set->services, SKW_ERROR_OUTPUT, [&] { set->set.append(*chunk, *rows); });
}

skw_status finish_set(skw_new_set *set, int keep) {
  const ms::Lock lock;
  const std::unique_ptr<skw_new_set> owned(set);
  return keep ? attempt(set->services, SKW_ERROR_OUTPUT, [&] { set->set.keep(); }) : SKW_OK;
}

skw_status read_gains(const skw_services *services, const char *path, const char *part,
                      skw_gain_table *table) {
  if (part)
    return services->fail(SKW_ERROR_ARGUMENT, "a CASA table has no parts to name after a colon");
  return attempt(services, SKW_ERROR_INPUT, [&] { ms::read_gains({services, path}, *table); });
}

skw_status read_mask(const skw_services *services, const char *path, skw_mask_image *mask) {
  return attempt(services, SKW_ERROR_INPUT, [&] { ms::read_mask({services, path}, *mask); });
}

} // namespace

extern "C" SKW_EXPORT const skw_format skyweft_reader = {
    SKW_READER_ABI, sizeof(skw_format), "ms",           "MeasurementSet",
    open_set,       close_set,          read_keys,      read_rows,
    check_column,   begin_column,       write_column,   end_column,
    create_set,     append_rows,        finish_set,     pause_column,
    limit_column,   check_unchanged,    check_pointing, read_gains,
    nullptr,        read_stations,      read_mask,
};
