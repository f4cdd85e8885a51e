/* Every kernel under Oclgrind, which finds races and accesses out of bounds. It interprets them, so
 * the problems are tiny. */
#include <stdlib.h>

#include "../../backends/accel/accel.h"
#include "trials.h"

enum { SUBGRID = 64 }; /* the smallest, as most of the time goes on interpreting its FFTs */

static void watch_for_races(void) {
  choose_oclgrind();
  setenv("OCLGRIND_DATA_RACES", "1", 1);
  setenv("OCLGRIND_MAX_ERRORS", "1000000000", 1);
}

TestSuite(oclgrind, .init = watch_for_races, .fini = close_processor);

/* Its findings change no status. Those in VkFFT's kernels are let pass: they work in place with
 * only local fences, which is sound because what they load goes through local memory first. */
static const char *findings(void) {
  return test_shell_ok("awk '/^[^ \\t]/ { finding = $0; getline; "
                       "if (finding !~ /^Read-write data race at global/ || $2 != \"VkFFT_main\") "
                       "print finding, $0 }' oclgrind.log")
      .out;
}

static void assert_nothing_found(const skw_processor *processor) {
  ASSERT_CONTAINS(processor->info.name, "Oclgrind");
  const char *ours = findings();
  cr_assert_str_empty(ours, "%.2000s", ours);
}

static void grid_and_degrid(const skw_processor *processor, layering kind, double depth) {
  skw_problem problem;
  force_layers(processor, kind, SUBGRID);
  ASSERT_OK(skw_problem_create((skw_problem_shape){20, 18, 0.1, depth, 80, 1}, &problem));
  for (size_t row = 0; row < problem.rows; row++) { /* one tile, and one crowded patch */
    double *uvw = problem.uvw + 3 * row;
    uvw[0] = 30 + 0.6 * fabs(uvw[0]);
    uvw[1] = 30 + 0.6 * fabs(uvw[1]);
    uvw[2] = fabs(uvw[2]) + 1;
  }
  assert_accurate(processor, &problem, 1e-2);
  skw_problem_destroy(&problem);
}

Test(oclgrind, the_gridder_has_no_races) {
  const skw_processor *processor = open_unproven("opencl");
  grid_and_degrid(processor, COLLAPSED_LAYERS, 20);
  ASSERT_CONTAINS(test_log(), "collapsed layers");
  assert_nothing_found(processor);
}

Test(oclgrind, image_domain_gridding_has_no_races) {
  const skw_processor *processor = open_unproven("opencl");
  force_layers(processor, COLLAPSED_LAYERS, SUBGRID);
  assert_conforms(processor, "idg/a few");
  assert_nothing_found(processor);
}

Test(oclgrind, the_other_groups_have_no_races) {
  static const char *const cases[] = {"predict/Gaussians",
                                      "fft/small kernel",
                                      "filter squares",
                                      "search of joined",
                                      "gather",
                                      "stamp",
                                      "ties",
                                      "stop at a negative",
                                      "subtract with",
                                      "round that meets a"};
  const skw_processor *processor = open_unproven("opencl");
  for (size_t c = 0; c < sizeof cases / sizeof *cases; c++)
    assert_conforms(processor, cases[c]);
  assert_nothing_found(processor);
}

Test(oclgrind, the_kernels_for_a_cpu_have_no_races) {
  setenv("SKYWEFT_OPENCL_SHAPES", "cpu", 1);
  const skw_processor *processor = open_unproven("opencl");
  cr_assert(processor->device->traits.is_cpu);
  grid_and_degrid(processor, PLAIN_LAYERS, 20);
  assert_conforms(processor, "stop at a negative");
  assert_nothing_found(processor);
}

/* Proves that the set-up above would report a fault. */
Test(oclgrind, a_write_out_of_bounds_is_found) {
  const skw_processor *processor = open_unproven("opencl");
  skw_buffer *buffer = NULL;
  ASSERT_OK(skw_buffer_create(processor, 1024, &buffer));
  buffer->bytes += 16;
  ASSERT_OK(skw_buffer_zero(processor, buffer, buffer->bytes));
  ASSERT_OK(processor->backend.device->wait(processor->device));
  skw_buffer_release(processor, buffer);
  ASSERT_CONTAINS(findings(), "zero_words");
}
