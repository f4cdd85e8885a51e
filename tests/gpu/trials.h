/* What the tests of both GPU backends share. */
#ifndef SKW_TESTS_GPU_TRIALS_H
#define SKW_TESTS_GPU_TRIALS_H

#include "devices/problem.h"
#include "support/support.h"

/* Skips the test if the build left that backend out. */
void require_backend(const char *name);

/* Makes Oclgrind the only OpenCL driver, with an empty cache. */
void choose_oclgrind(void);
/* Version 21.10 does not know an intrinsic that LLVM leaves when it inlines. */
#define OCLGRIND_OPTIONS "-fno-inline"

/* `memory` is as for -gpu-mem, or NULL. */
const skw_processor *open_processor(const char *backend, const char *memory);
/* Without the small image that a device must first make, which takes Oclgrind half a minute. */
const skw_processor *open_unproven(const char *backend);
/* Closes the last one opened. That must happen before the driver's own exit handlers run. */
void close_processor(void);

/* Holds an image, a prediction and a residual to the direct sum. */
void assert_accurate(const skw_processor *processor, const skw_problem *problem, double tolerance);
void assert_shape_accurate(const skw_processor *processor, skw_problem_shape shape,
                           double tolerance);

/* The conformance cases whose names contain `filter` exist, and pass. */
void assert_conforms(const skw_processor *processor, const char *filter);

/* From now on the planner sees these costs and this subgrid, whatever the backend asks for. */
typedef enum layering { COLLAPSED_LAYERS, PLAIN_LAYERS } layering;
void force_layers(const skw_processor *processor, layering kind, uint32_t subgrid);

/* Simulates sky.uvfits; then `skyweft JOB ...` cleans it. */
void simulate_sky(void);
#define JOB "-size 128 128 -scale 10asec -niter 200 -mgain 0.6 -verbose"

/* Of two FITS files in the scratch folder, relative to the second. */
double image_difference(const char *name, const char *other);
/* The relative difference between PREFIX-KIND.fits and the CPU backend's. */
double difference_from_cpu(const char *prefix, const char *flags, const char *kind);

/* The number just before `words` in a log. */
double figure_before(const char *log, const char *words);

#endif
