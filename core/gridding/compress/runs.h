/* The arithmetic of a run: the rows of one baseline that one piece of a scheme in time covers. */
#ifndef SKW_GRIDDING_COMPRESS_RUNS_H
#define SKW_GRIDDING_COMPRESS_RUNS_H

#include "gridding/compress/baselines.h"
#include "gridding/compress/scheme.h"
#include "skyweft/simd.h"

typedef struct skw_run_of_rows {
  const skw_baselines *baselines;
  const skw_track_row *rows;
  size_t count;
  const skw_piece *piece;
} skw_run_of_rows;

typedef struct skw_run_loops {
  /* Whether nodes at these uvw give every row's phasor within the tolerance, for a source in any
   * corner. `reach` is the turns that a metre of u, v or w makes there, once u and v are
   * less their `slopes` times w. */
  bool (*holds)(const skw_run_of_rows *run, const double *uvw, const double reach[3],
                const double slopes[2], double tolerance);
  /* From all the rows' floats, `width` of them a node, to those of the piece's rows. */
  void (*compress)(const skw_run_of_rows *run, size_t width, const float *from, float *to);
  /* The transpose, of complex values. */
  void (*expand)(const skw_run_of_rows *run, const float *from, float *to);
} skw_run_loops;
SKW_DECLARE_VARIANTS(const skw_run_loops, skw_run_loops);

#endif
