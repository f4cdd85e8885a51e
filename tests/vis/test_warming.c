#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/support.h"
#include "vis/warming.h"

Test(warming, odd_files_do_not_stop_it_and_the_sets_lock_is_kept) {
  test_write_file("table.f0", "short");
  test_write_file("table.f1", "");
  cr_assert(mkfifo(test_path("table.f2"), 0600) == 0 && mkdir(test_path("table.f3"), 0700) == 0);
  const int file = open(test_write_file("table.lock", "lock"), O_RDWR | O_CLOEXEC);
  struct flock lock = {.l_type = F_WRLCK};
  cr_assert_eq(fcntl(file, F_SETLK, &lock), 0);
  skw_warming warming;
  skw_warming_begin(&warming, test_path("."));
  cr_assert(warming.began && pthread_join(warming.thread, NULL) == 0);
  /* Asked in this way, the process's own lock counts as another's. */
  cr_assert(fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_WRLCK);
  close(file);
}
