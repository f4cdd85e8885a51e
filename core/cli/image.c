/* The command without a subcommand: a job, with messages on the terminal and a way to stop it. */
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/time.h>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "flags/job_flags.h"
#include "runtime/error.h"
#include "skyweft/job.h"

/* How long a cancelled job has to clean up, before the signal takes its usual course. Unfinished
 * files have no name, and an unfinished model column is marked, so nothing is lost by that. */
static const struct itimerval grace = {.it_value = {.tv_sec = 1, .tv_usec = 500000}};

static skw_job *_Atomic running;
static atomic_int caught;

static void handle(int number, void (*handler)(int)) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
  (void)sigaction(number, &action, NULL);
}

static void die_of_signal(int unused) {
  (void)unused;
  handle(caught, SIG_DFL);
  (void)raise(caught);
}

static void cancel(int number) {
  if (atomic_exchange(&caught, number))
    return;
  skw_job *job = running;
  if (job)
    skw_job_cancel(job);
  handle(SIGALRM, die_of_signal);
  (void)setitimer(ITIMER_REAL, &grace, NULL);
}

static skw_status run(skw_words arguments) {
  skw_terminal terminal = skw_terminal_open(stdout, stderr);
  terminal.live &= !getenv("OMPI_COMM_WORLD_SIZE"); /* mpirun feigns a terminal, even for a log */
  const skw_job_options options = {.struct_size = sizeof options,
                                   .log = skw_terminal_log,
                                   .progress = skw_terminal_progress,
                                   .user = &terminal};
  skw_job *job = NULL;
  SKW_TRY(skw_job_create(arguments.left, arguments.next, &options, &job));
  running = job;
  handle(SIGINT, cancel);
  handle(SIGTERM, cancel);
  handle(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error that names the file */
  const skw_status status = skw_job_run(job);
  running = NULL;
  skw_terminal_close(&terminal);
  const bool speaks = skw_job_rank(job) == 0; /* any error here is one that all the ranks have */
  skw_job_destroy(job);
  if (caught) {
    (void)fprintf(stderr, "skyweft: stopped by %s\n", caught == SIGINT ? "SIGINT" : "SIGTERM");
    die_of_signal(0);
  }
  return speaks || status == SKW_OK ? status : skw_fail(status, "%s", "");
}

const skw_command skw_image_command = {"image", "image and clean; the default", &skw_job_flags,
                                       run};
