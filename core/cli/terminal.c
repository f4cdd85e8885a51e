#include "cli/terminal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/context.h"
#include "skyweft/job.h"

enum { BAR_WIDTH = 20 };
static const double live_period = 0.1, log_period = 10;

skw_terminal skw_terminal_open(FILE *out, FILE *errors) {
  const char *kind = getenv("TERM");
  const double now = skw_now();
  return (skw_terminal){.out = out,
                        .errors = errors,
                        .live = isatty(fileno(out)) && !(kind && strcmp(kind, "dumb") == 0),
                        .start = now,
                        .shown = now,
                        .step = {.fraction = -1},
                        .whole = {.fraction = -1}};
}

void skw_terminal_close(skw_terminal *terminal) {
  if (terminal->drawn)
    (void)fputs("\r\033[K", terminal->out);
  (void)fflush(terminal->out);
  terminal->drawn = false;
}

void skw_terminal_log(void *user, skw_log_level level, const char *message) {
  skw_terminal *terminal = user;
  skw_terminal_close(terminal);
  FILE *stream = level == SKW_LOG_WARNING ? terminal->errors : terminal->out;
  (void)fputs(level == SKW_LOG_WARNING ? "skyweft: warning: " : "", stream);
  /* Names come from files, and must not steer the terminal. */
  for (const unsigned char *at = (const unsigned char *)message; *at; at++)
    (void)fputc(*at < ' ' && *at != '\n' && *at != '\t' ? '?' : *at, stream);
  (void)fputc('\n', stream);
  (void)fflush(stream);
}

static void update(skw_meter *meter, double now, double fraction, bool restart) {
  if (restart || meter->fraction < 0)
    *meter = (skw_meter){.first_time = now, .first_fraction = fraction};
  meter->fraction = fraction;
  meter->last_time = now;
}

/* Negative until enough has been done to tell. */
static double seconds_left(const skw_meter *meter, double now) {
  const double done = meter->fraction - meter->first_fraction;
  if (meter->fraction < 0 || done < 0.01)
    return -1;
  return (meter->last_time - meter->first_time) * (1 - meter->fraction) / done -
         (now - meter->last_time);
}

static void print_duration(FILE *out, double seconds) {
  if (seconds < 100)
    (void)fprintf(out, "%.0f s", seconds);
  else if (seconds < 6000)
    (void)fprintf(out, "%.0f min", seconds / 60);
  else
    (void)fprintf(out, "%.1f h", seconds / 3600);
}

/* The whole job's progress once that is known, and until then the step's. */
static void show(skw_terminal *terminal, double now) {
  FILE *out = terminal->out;
  const skw_meter *meter = terminal->whole.fraction > 0 ? &terminal->whole : &terminal->step;
  if (terminal->live) {
    const int filled = (int)(BAR_WIDTH * fmax(0, meter->fraction));
    (void)fprintf(out, "\r[%-*.*s] ", BAR_WIDTH, filled, "====================");
  }
  if (meter->fraction >= 0)
    (void)fprintf(out, "%.0f%%%s", 100 * meter->fraction,
                  meter == &terminal->whole ? ", " : " of ");
  (void)fprintf(out, "%.20s, ", terminal->stage);
  print_duration(out, now - terminal->start);
  const double left = seconds_left(meter, now);
  if (left > 0) {
    (void)fputs(", about ", out);
    print_duration(out, ceil(left));
    (void)fputs(" left", out);
  }
  (void)fputs(terminal->live ? "\033[K" : "\n", out);
  (void)fflush(out);
  terminal->drawn = terminal->live;
  terminal->shown = now;
}

void skw_terminal_advance(skw_terminal *terminal, double now, const char *stage, double done,
                          double total) {
  const double fraction = total > 0 ? fmin(fmax(done / total, 0), 1) : -1;
  if (strcmp(stage, SKW_STAGE_WHOLE_JOB) == 0) {
    update(&terminal->whole, now, fmax(fraction, terminal->whole.fraction), false);
  } else {
    const bool same = strncmp(stage, terminal->stage, sizeof terminal->stage - 1) == 0;
    update(&terminal->step, now, fraction, !same || fraction < terminal->step.fraction);
    (void)snprintf(terminal->stage, sizeof terminal->stage, "%s", stage);
  }
  const double period = !terminal->live ? log_period : terminal->drawn ? live_period : 0;
  if (*terminal->stage && now - terminal->shown >= period)
    show(terminal, now);
}

void skw_terminal_progress(void *user, const char *stage, double done, double total) {
  skw_terminal_advance(user, skw_now(), stage, done, total);
}
