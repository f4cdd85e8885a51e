/* Lets a residual pass keep both grids in one array. Towers go in order of v, and the image's rows
 * lie a subgrid below the model's, so they replace only rows that earlier towers have read. */
#ifndef SKW_CPU_GRIDDER_SWEEP_H
#define SKW_CPU_GRIDDER_SWEEP_H

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

/* The lowest row of the model that a thread may yet read, without taking a later tower. */
typedef struct sweep_mark {
  _Alignas(64) _Atomic int32_t row;
} sweep_mark;

/* There is a mark for each thread, or NULL where a pass has only one grid. */
static inline void sweep_set(sweep_mark *marks, int32_t row) {
  if (marks)
    marks[omp_get_thread_num()].row = row;
}

/* Before a tower at `row` is written. Those below it have all been begun, and reading is the first
 * thing that a tower does, so this hardly ever waits. */
static inline void sweep_await(const sweep_mark *marks, int32_t row) {
  for (int thread = 0; marks && thread < omp_get_num_threads(); thread++)
    while (marks[thread].row < row)
      (void)sched_yield();
}

#endif
