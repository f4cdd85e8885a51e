/* Jobs on two and three ranks of this machine, against the same jobs in one process. */
#include <stdlib.h>

#include "job/fixture.h"

/* Open MPI keeps memory until the process ends. */
#define MPIRUN                                                                                     \
  "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 timeout 100 mpirun --allow-run-as-root "              \
  "--oversubscribe --bind-to none --mca btl self,vader --mca pml ob1 --mca oob_tcp_if_include lo " \
  "--mca plm_rsh_agent false --mca odls_base_sigkill_timeout 0 "
#define PYTHON "OMP_NUM_THREADS=1 /usr/bin/python3 "
/* Further down, where peaks are all alike, rounding alone would choose other components. */
#define SHALLOW "-niter 70 -mgain 0.8 "
#define MEASURE "-photometry sky.csv "
#define SHARED "skyweft -mpi -backend cpu "

static const point sky[] = {{40, 60, {2, -0.4, 0.3, 0.1}, -0.7},
                            {90, 30, {0.5, 0.2, 0.1, -0.1}, 1}};

static skw_simulation usual(void) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 8;
  simulation.step = 1800;
  simulation.windows = 2;
  simulation.channels = 3;
  simulation.weight_spread = 0.5;
  simulation.flagged = 0.1;
  return simulation;
}

static void observe_usual(void) {
  const skw_simulation simulation = usual();
  observe("a.ms", &simulation, sky, 2);
  test_write_file("sky.csv", "ra,dec\n202.857,30.0333\n202.697,29.95\n0,0\n");
}

/* Runs the job in copies of the scratch folder: alone, and on each number of ranks in the list.
 * Returns the log of the last. */
static const char *assert_matches(const char *counts, const char *flags) {
  test_shell_ok(
      "rm -rf runs; files=$(ls); for n in 1 %s; do mkdir -p runs/$n; cp -r $files runs/$n; "
      "done; cd runs/1; skyweft -backend cpu %s",
      counts, flags);
  const char *log = test_shell_ok("for n in %s; do (cd runs/$n && " MPIRUN "-n $n " SHARED
                                  "%s) >runs/log || exit; done; cat runs/log",
                                  counts, flags)
                        .out;
  test_shell_ok("cd runs; " PYTHON "'" SKW_SOURCE_DIR "/tests/mpi/compare.py' 1 %s", counts);
  return log;
}

static int count_of(const char *text, const char *part) {
  int count = 0;
  for (; (text = strstr(text, part)); text++)
    count++;
  return count;
}

Test(ranks, rows_of_one_plane_are_shared_and_each_is_read_once) {
  observe_usual();
  const char *log = assert_matches("2 3", FRAME SHALLOW MEASURE "-weight briggs 0 -report a.ms");
  ASSERT_CONTAINS(log, "3 share the rows");
  /* 13,248 samples, read once for the images and visited once more for the model column. */
  cr_assert_eq(count_of(log, ": 8,832 samples visited"), 3, "%s", log);
  cr_assert_eq(count_of(log, "Peak "), 1);
}

Test(ranks, joined_channels_are_gridded_apart_and_cleaned_together) {
  skw_simulation simulation = usual();
  simulation.correlations = 4;
  observe("a.ms", &simulation, sky, 2);
  const char *log =
      assert_matches("2 3", FRAME SHALLOW "-channels-out 3 -join-channels -pol iq "
                                          "-join-polarizations -fit-spectral-pol 2 "
                                          "-apply-primary-beam -beam-model airy -report a.ms");
  ASSERT_CONTAINS(log, "3 share the output channels");
  cr_assert_eq(count_of(log, ": 8,832 samples visited"), 3, "%s", log);
  ASSERT_CONTAINS(assert_matches("3", FRAME SHALLOW "-channels-out 2 -join-channels -pol iq a.ms"),
                  "3 share the rows");
}

Test(ranks, separate_channels_come_together_in_means_and_cubes) {
  observe_usual();
  ASSERT_CONTAINS(assert_matches("2 3", FRAME SHALLOW MEASURE
                                 "-channels-out 5 -cube -mf-weighting -pol xx,yy "
                                 "-apply-primary-beam -beam-model airy -report a.ms"),
                  "3 share the output channels");
  ASSERT_CONTAINS(assert_matches("3", FRAME SHALLOW "-channels-out 2 -png a.ms"), "in 2 teams");
  ASSERT_CONTAINS(assert_matches("3", FRAME MEASURE
                                 "-channels-out 3 -intervals-out 2 -make-psf -time-cube a.ms"),
                  "3 share the output channels");
}

Test(ranks, intervals_come_together_in_time_cubes_and_light_curves) {
  observe_usual();
  const char *flags = FRAME MEASURE "-intervals-out 4 -channels-out 2 -no-dirty -time-cube a.ms";
  ASSERT_CONTAINS(assert_matches("3", flags), "3 share the intervals");
}

Test(ranks, intervals_are_shared_evenly_or_not) {
  observe_usual();
  ASSERT_CONTAINS(assert_matches("2 3", FRAME SHALLOW "-intervals-out 4 -report a.ms"),
                  "3 share the intervals");
  ASSERT_CONTAINS(assert_matches("3",
                                 FRAME SHALLOW "-intervals-out 2 -channels-out 2 -join-channels "
                                               "-save-source-list -checkpoint a.ms"),
                  "3 share the intervals, in 2 teams");
}

Test(ranks, a_drift_scan_is_gridded_through_its_beams) {
  skw_simulation simulation = usual();
  simulation.drift = simulation.beam = true;
  simulation.step = 10;
  observe("a.ms", &simulation, sky, 2);
  assert_matches("3", FRAME SHALLOW "-field all -phase-centre 202.78deg 30deg "
                                    "-grid-with-beam -beam-model airy a.ms");
}

Test(ranks, gain_screens_are_averaged_over_all_the_rows) {
  skw_simulation simulation = skw_simulation_defaults();
  simulation.times = 4;
  simulation.windows = simulation.channels = 2;
  observe("a.ms", &simulation, two_points, 2);
  test_shell_ok(PYTHON "'" SKW_SOURCE_DIR "/tests/job/screens.py' observe gain");
  test_write_file("a.cfg", "aterms = [gain]\ngain.type = diagonal\ngain.images = [gain.fits]\n");
  assert_matches("2", FRAME "-weight natural -aterm-config a.cfg a.ms");
}

Test(ranks, models_are_predicted_and_continued) {
  observe_usual();
  image(FRAME "-niter 20 -channels-out 2 -no-update-model-required a.ms");
  assert_matches("3", "-predict -channels-out 2 a.ms");
  assert_matches("2", FRAME SHALLOW "-continue -channels-out 2 -join-channels a.ms");
  test_write_file("list.csv", "name,ra_deg,dec_deg,flux_jy\na,202.8,30.1,2\nb,202.7,29.9,1\n");
  assert_matches("3", "-predict-sources list.csv a.ms");
}

static void flag_rows(const char *condition) {
  test_shell_ok(PYTHON "-c 'import casacore.tables as t; "
                       "t.taql(\"update a.ms set FLAG = T where %s\")'",
                condition);
}

Test(ranks, a_rank_may_have_nothing_but_flags) {
  observe_usual();
  flag_rows("TIME < [select gmean(TIME) from a.ms][0] or DATA_DESC_ID = 0");
  assert_matches("3", FRAME SHALLOW "-weight uniform a.ms");
  assert_matches("2", FRAME SHALLOW "-channels-out 4 a.ms");
}

/* The job ends with one message, and without a hang. */
static void assert_ends_with(const char *command, const char *message) {
  const test_result result = test_shell(MPIRUN "%s", command);
  cr_assert(result.status == 1 || result.status == 2, "status %d\n%s", result.status, result.err);
  ASSERT_CONTAINS(result.err, message);
  cr_assert_eq(count_of(result.err, "skyweft: error:"), 1, "%s", result.err);
}

Test(failures, what_is_refused_is_said_once) {
  observe_usual();
  assert_ends_with("-n 3 " SHARED "b.ms", "skyweft: error: b.ms: No such file");
  test_shell_ok("mkdir elsewhere");
  assert_ends_with("-n 1 " SHARED "a.ms : -n 1 -wdir elsewhere " SHARED "a.ms",
                   "error: rank 1 on ");
  flag_rows("T");
  assert_ends_with("-n 2 " SHARED FRAME "-channels-out 4 a.ms", "dropped: 13248 flagged");
  cr_assert_str_eq(test_shell("ls").out, "a.ms\nelsewhere\nsky.csv\n");
  assert_refused("-mpi -restore a b c", "-mpi shares out visibilities");
}

Test(failures, one_rank_that_fails_at_work_ends_them_all) {
  observe_usual();
  /* Only the last rank lacks a model that can be used, which shows when it reads the pixels. */
  image(FRAME "-niter 20 -channels-out 3 -no-update-model-required a.ms");
  float *pixels = test_allocate(PIXELS, sizeof *pixels);
  pixels[7] = NAN;
  write_like("wsclean-0002-model.fits", "wsclean-0002-image.fits", pixels, 0);
  assert_ends_with("-n 3 " SHARED "-predict -channels-out 3 a.ms", "error: rank 2 on ");
  /* The others may have written their parts, but never so that the column passes for whole. */
  const test_result after = test_shell("skyweft " FRAME "-subtract-model a.ms");
  cr_assert(strstr(after.err, "half written") || strstr(after.err, "no column MODEL_DATA"), "%s",
            after.err);
  assert_ends_with("-n 3 " SHARED FRAME "-continue -model-column OTHER -channels-out 3 a.ms",
                   "wsclean-0002-model.fits has 1 pixels that are not finite");
}

Test(hosts, each_rank_takes_the_gpu_of_its_socket) {
  observe_usual();
  setenv("SKYWEFT_TOPOLOGY", SKW_SOURCE_DIR "/tests/runtime/two_sockets.xml", 1);
  setenv("SKYWEFT_PLUGIN_PATH", SKW_BUILD_DIR "/tests/runtime/fake", 1);
  setenv("FAKE_CARDS", "2", 1);
  const char *log =
      test_shell_ok(MPIRUN "-n 3 skyweft -mpi -backend fake -verbose " FRAME SHALLOW "a.ms").out;
  ASSERT_CONTAINS(log, "\nUsing fake:0 (Fake \"card\", up to 0.9 GB, NUMA node 0)");
  ASSERT_CONTAINS(log, "[1] Using fake:1 (Fake \"card\", up to 0.45 GB, NUMA node 1)");
  ASSERT_CONTAINS(log, "[2] Using fake:1 (Fake \"card\", up to 0.45 GB, NUMA node 1)");
  cr_assert_eq(count_of(log, "Using fake"), 3);
  image(FRAME SHALLOW "-name alone a.ms");
  cr_assert_lt(difference("wsclean-image.fits", "alone-image.fits"), 4e-4);
}

Test(hosts, a_batch_job_needs_no_home_folder) {
  test_shell_ok("env -u HOME skyweft simulate -times 2 a.ms && env -u HOME skyweft " FRAME
                "-backend cpu " SHALLOW "a.ms && test -s wsclean-image.fits");
}

/* The peak of the residual that the first major cycle made, by an update. */
static double updated_peak(const char *log) {
  ASSERT_CONTAINS(log, "only updated");
  return strtod(strstr(strstr(log, "only updated"), "residual peak") + strlen("residual peak"),
                NULL);
}

Test(ranks, update_a_residual_as_one_process_does) {
  observe_usual();
  const char *flags = "-size 768 640 -scale 10asec -niter 70 -mgain 0.8 -channels-out 2 "
                      "-join-channels -no-update-model-required -verbose a.ms";
  const double alone = updated_peak(image(flags).out);
  for (int ranks = 2; ranks <= 3; ranks++) {
    const char *log = test_shell_ok(MPIRUN "-n %d " SHARED "%s", ranks, flags).out;
    ASSERT_CONTAINS(log, ranks == 2 ? "2 share the output channels" : "3 share the rows");
    cr_assert_float_eq(updated_peak(log), alone, 0.01 * alone);
  }
}
