/* Messages and progress for whoever runs the command: a live line on a terminal, and a plain line
 * now and then in a log. */
#ifndef SKW_CLI_TERMINAL_H
#define SKW_CLI_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

#include "skyweft/types.h"

typedef struct skw_meter {
  double fraction;                   /* negative if it is not known */
  double first_time, first_fraction; /* from which its rate is reckoned */
  double last_time;
} skw_meter;

typedef struct skw_terminal {
  FILE *out, *errors;
  bool live, drawn;
  double start, shown; /* when it began, and when it last showed anything */
  char stage[40];
  skw_meter step, whole;
} skw_terminal;

skw_terminal skw_terminal_open(FILE *out, FILE *errors);
/* Wipes the live line. */
void skw_terminal_close(skw_terminal *terminal);

/* Callbacks for a context or a job, with the terminal as `user`. */
void skw_terminal_log(void *user, skw_log_level level, const char *message);
void skw_terminal_progress(void *user, const char *stage, double done, double total);

/* The second of those, at a given time of skw_now. */
void skw_terminal_advance(skw_terminal *terminal, double now, const char *stage, double done,
                          double total);

#endif
