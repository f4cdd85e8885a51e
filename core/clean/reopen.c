#include <math.h>

#include "clean/deconvolver.h"

void skw_deconvolver_reopen(skw_deconvolver *deconvolver, skw_clean_report *report) {
  skw_clean_health *health = &deconvolver->health;
  *health =
      (skw_clean_health){.best = health->best, .best_peak = INFINITY, .lowest_peak = INFINITY};
  deconvolver->first_peak = 0;
  deconvolver->finished = false;
  deconvolver->report = (skw_clean_report){0};
  *report = (skw_clean_report){.wants_major_cycle = report->wants_major_cycle};
}
