/* Each allocation of a whole job fails in turn. The sanitizers' run finds what leaks. */
#include <dirent.h>
#include <unistd.h>

#include "job/fixture.h"
#include "skyweft/skyweft.h"
#include "support/allocations.h"

static size_t count_entries(const char *folder) {
  size_t count = 0;
  DIR *listing = opendir(folder);
  cr_assert_not_null(listing);
  while (readdir(listing))
    count++;
  closedir(listing);
  return count;
}

static skw_status run_job(void) {
  static const char *const words[] = {
      "-size",       "16",       "16",  "-scale",  "20asec", "-niter",
      "4",           "-mgain",   "0.2", "-nmiter", "1",      "-j",
      "1",           "-backend", "cpu", "-report", "-png",   "-save-source-list",
      "-checkpoint", "a.uvfits"};
  skw_job *job = NULL;
  SKW_TRY(skw_job_create(sizeof words / sizeof *words, words, NULL, &job));
  const skw_status status = skw_job_run(job);
  skw_job_destroy(job);
  return status;
}

Test(allocations, a_job_reports_each_failure_and_keeps_no_file_open) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.layout = test_write_file("three.csv", "east,north,up\n0,0,0\n300,0,0\n0,400,0\n");
  simulation.times = simulation.channels = 2;
  observe("a.uvfits", &simulation, &(point){WIDTH / 2, HEIGHT / 2, {1}, 0}, 1);
  cr_assert_eq(chdir(test_path("")), 0);
  ASSERT_OK(run_job());
  const size_t descriptors = count_entries("/proc/self/fd"), files = count_entries(".");
  long survived = 0;
  for (bool failed = true; failed; survived++) {
    (void)unlink("wsclean-model.checkpoint");
    allocations_left = survived;
    const skw_status status = run_job();
    failed = allocations_left < 0;
    allocations_left = -1;
    /* A job can do without some things, such as a line of its log. */
    cr_assert(status == SKW_OK || (failed && status == SKW_ERROR_MEMORY), "allocation %ld: %d, %s",
              survived, status, skw_last_error());
    cr_assert_eq(count_entries("/proc/self/fd"), descriptors, "allocation %ld", survived);
  }
  cr_assert_eq(count_entries("."), files);
  cr_assert_gt(survived, 100);
  cr_log_info("%ld allocations failed in turn", survived - 1);
}
