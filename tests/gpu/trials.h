/* What the tests of both GPU backends share. */
#ifndef SKW_TESTS_GPU_TRIALS_H
#define SKW_TESTS_GPU_TRIALS_H

#include "runtime/problem.h"
#include "support/support.h"

/* Skips the test if the build left that backend out. */
void require_backend(const char *name);

/* `memory` is as for -gpu-mem, or NULL. */
const skw_processor *open_processor(const char *backend, const char *memory);

/* Holds an image, a prediction and a residual to the direct sum. */
void assert_accurate(const skw_processor *processor, const skw_problem *problem, double tolerance);
void assert_shape_accurate(const skw_processor *processor, skw_problem_shape shape,
                           double tolerance);

/* The number just before `words` in a log. */
double figure_before(const char *log, const char *words);

#endif
